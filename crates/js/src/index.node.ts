// `tollgate` in Node.

import { readFileSync } from "node:fs";

import { runner } from "./instance.js";

export * from "./api.js";

runner.compiled = new WebAssembly.Module(readFileSync(new URL("./tollgate.wasm", import.meta.url)));
