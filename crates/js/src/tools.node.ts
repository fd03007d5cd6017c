// `tollgate/tools` in Node.

import { readFileSync } from "node:fs";

import "./index.node.js";
import { analyser } from "./instance.js";

export * from "./tools/api.js";

analyser.compiled = new WebAssembly.Module(readFileSync(new URL("./tollgate-tools.wasm", import.meta.url)));
