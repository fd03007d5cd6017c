// All that `tollgate/tools` exports. It is frozen once released.

export * from "./analysis.js";
export * from "./entries.js";
export * from "./programs.js";
