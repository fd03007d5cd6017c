// Builds `dist`: the two WebAssembly modules, and the JavaScript with its types.
// It gets Rust's target from rustup and builds wasm-bindgen's command, unless they are there.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import binaryen from "binaryen";

const TARGET = "wasm32-unknown-unknown";
const MODULES = { "tollgate.wasm": [], "tollgate-tools.wasm": ["--features", "tools"] };

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// `npm pack` keeps its standard output for the name of the package.
const run = (command, ...words) => execFileSync(command, words, { stdio: ["ignore", 2, 2] });
const read = (command, ...words) => spawnSync(command, words, { encoding: "utf8", maxBuffer: Infinity }).stdout?.trim();

const libraries = read("rustc", "--print", "target-libdir", "--target", TARGET);
if (!libraries) throw new Error("building this package needs Rust: see https://rustup.rs");
if (!existsSync(libraries)) run("rustup", "target", "add", TARGET);

const output = JSON.parse(read("cargo", "metadata", "--no-deps", "--format-version=1")).target_directory;

/** The command must be of the very release that the crate is. */
function bindgen() {
  const version = read("cargo", "pkgid", "--locked", "wasm-bindgen").split("@").at(-1);
  const root = join(output, "wasm-bindgen");
  const built = join(root, "bin", "wasm-bindgen");
  const found = ["wasm-bindgen", built].find((command) => read(command, "--version")?.split(" ")[1] === version);
  if (found) return found;
  const options = ["--locked", "--debug", "--no-default-features", "--bin", "wasm-bindgen", "--root", root];
  run("cargo", "install", ...options, `wasm-bindgen-cli@${version}`);
  return built;
}

/** Puts similar functions side by side, within the 32 KB that gzip looks back. Binaryen's optimisations add nothing to that. */
function sortedByName(bytes) {
  const module = binaryen.readBinary(bytes);
  module.runPasses(["reorder-functions-by-name", "strip-debug", "strip-producers"]);
  return module.emitBinary();
}

const command = bindgen();
const scratch = join(output, "js");
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const [name, features] of Object.entries(MODULES)) {
  run("cargo", "build", "--locked", "--profile", "wasm", "--target", TARGET, ...features);
  // Only numbers cross, so the JavaScript that it also writes is not needed.
  run(command, "--no-typescript", "--out-dir", scratch, join(output, TARGET, "wasm", "tollgate_js.wasm"));
  writeFileSync(join("dist", name), sortedByName(readFileSync(join(scratch, "tollgate_js_bg.wasm"))));
}
run(process.execPath, createRequire(import.meta.url).resolve("typescript/bin/tsc"));
