// What a host says of its functions.

import { checkOptions, count, text } from "./checks.js";
import { usage } from "./errors.js";
import { type SchemaLike, writeOptionalSchema } from "./schema.js";
import type { Writer } from "./wire/writer.js";

/** A number of units, or `base + perChunk × ⌈size / chunk⌉`, where the size counts bytes and items. */
export type Price = number | { base?: number | undefined; perChunk: number; chunk?: number | undefined };

export interface Parameter {
  name: string;
  /** An argument that does not fit is a `type` error in the script, and the host never sees the call. */
  schema?: SchemaLike | undefined;
  /** Whether a call may leave it out. */
  optional?: boolean | undefined;
  /** Whether it stands for any number of further arguments. */
  rest?: boolean | undefined;
}

export interface FunctionOptions {
  /** What each call pays first. Aim at a unit for each nanosecond that it takes. */
  price: Price;
  /** What a reply costs. */
  replyPrice?: Price | undefined;
  /** Without these, a call gives exactly the body's `length` of arguments, or none if there is no body. */
  parameters?: readonly (string | Parameter)[] | undefined;
  /** What it replies, for checks and bounds. */
  returns?: SchemaLike | undefined;
  /** What it does, for a script's author. */
  help?: string | undefined;
}

/** The call in progress, which a host function that is declared `withCall` gets before its arguments. */
export interface Call<State = unknown> {
  /** How many calls came before it. It is the same when the run is restored. */
  readonly id: number;
  /** The `state` in the options of the run. */
  readonly state: State;
  /** What the run has cost so far. */
  readonly cost: number;
  /** How much more may be charged. */
  readonly remaining: number;
  /** Aborts if the run stops while the function's promise is pending. */
  readonly signal: AbortSignal;
  /** Pays for more work, before it is done and before any `await`. It throws if the script cannot pay. */
  charge(units: number): void;
}

/** @internal */
export const FUNCTION_OPTIONS = ["price", "replyPrice", "parameters", "returns", "help"];

function writePrice(out: Writer, price: Price, name: string): void {
  const parts = typeof price === "object" ? price : { base: price, perChunk: 0 };
  checkOptions(parts, ["base", "perChunk", "chunk"]);
  for (const part of [parts.base ?? 0, parts.perChunk, parts.chunk ?? 1]) out.number(count(part, name));
}

/** The source of a function whose parameters are plain names, if any, and then a rest. */
const ENDS_IN_REST = /^[^(=]*\([\p{ID_Continue}$\s,]*\.\.\./u;

/** @internal The parameters of a body that has none declared. One that has a default is the host's, and no script can pass it. */
export function parametersOf(body: (...values: never[]) => unknown, withCall: boolean): Parameter[] {
  const required = Array.from({ length: Math.max(0, body.length - Number(withCall)) }, () => ({ name: "" }));
  return ENDS_IN_REST.test(Function.prototype.toString.call(body)) ? [...required, { name: "", rest: true }] : required;
}

/** @internal */
export function writeDeclaration(out: Writer, options: FunctionOptions, otherwise: readonly Parameter[]): Writer {
  if (!("price" in options) || (options.price as unknown) === undefined) throw usage("a host function needs a `price`");
  writePrice(out, options.price, "price");
  writePrice(out, options.replyPrice ?? 0, "replyPrice");
  writeOptionalSchema(out.text(text(options.help ?? "", "help")), options.returns);
  const parameters = options.parameters ?? otherwise;
  if (!Array.isArray(parameters)) throw usage("`parameters` must be an array");
  let last = 0;
  return out.list<string | Parameter>(parameters, (given) => {
    const parameter = typeof given === "string" ? { name: given } : given;
    checkOptions(parameter, ["name", "schema", "optional", "rest"]);
    const sort = parameter.rest ? 2 : Number(parameter.optional === true);
    if (sort < last || last === 2)
      throw usage("the required parameters come first, then the optional, then one `rest`");
    last = sort;
    writeOptionalSchema(out.byte(sort).text(text(parameter.name, "name")), parameter.schema);
  });
}
