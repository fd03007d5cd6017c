// All that `tollgate` exports. It is frozen once released.

export { Engine, type EngineOptions, type HandleOptions, type Member } from "./engine.js";
export type { Modules, Resolver } from "./environment.js";
export { type ErrorKind, HostError, TollgateError } from "./errors.js";
export type { Call, FunctionOptions, Parameter, Price } from "./functions.js";
export { Journal } from "./journal.js";
export { type CompileOptions, Program } from "./program.js";
export type * from "./reports.js";
export type { Callback } from "./running/callbacks.js";
export type { AsyncOptions, Limits, RunOptions, SessionOptions, VmOptions } from "./running/settings.js";
export { Schema, type SchemaLike, type SchemaOptions } from "./schema.js";
export { Session } from "./session.js";
export { Decimal, Json } from "./values.js";
export { Vm } from "./vm.js";
