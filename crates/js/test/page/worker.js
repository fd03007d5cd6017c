import { work } from "./work.js";

postMessage(await work(() => import("tollgate/tools")));
