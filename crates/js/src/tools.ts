// `tollgate/tools` in a browser or a worker.

import { download } from "./download.js";
import "./index.js";
import { analyser } from "./instance.js";

export * from "./tools/api.js";

analyser.compiled = await download(new URL("./tollgate-tools.wasm", import.meta.url));
