// `tollgate` in a browser or a worker. Bundlers know this way of naming a file.

import { download } from "./download.js";
import { runner } from "./instance.js";

export * from "./api.js";

runner.compiled = await download(new URL("./tollgate.wasm", import.meta.url));
