// Builds the playground, and first whatever it needs and lacks, then serves it.

import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const { values } = parseArgs({ options: { port: { type: "string", default: "4173" } } });
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function npm(words, cwd) {
  // `npm start --prefix` passes its prefix on, which would send every command to this folder.
  execSync(`npm ${words} --prefix .`, { cwd, stdio: "inherit" });
}

const INSTALL = "ci --ignore-scripts --no-audit --no-fund --loglevel error";
if (!existsSync("../js/dist/tools.js")) {
  console.log("Building Tollgate for WebAssembly. This takes some minutes, once.");
  npm(INSTALL, "../js");
  npm("run build", "../js");
}
if (!existsSync("node_modules/.package-lock.json")) npm(INSTALL, ".");

const { build, preview } = await import("vite");
await build({ logLevel: "warn" });
const server = await preview({ preview: { port: Number(values.port) } });
console.log(`The playground is at ${server.resolvedUrls.local[0]}`);
