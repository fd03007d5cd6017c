// Runs each program in `../programs` with the meter on, beside its Lua twin under wasmoon with no limit, and prints the ratios.
// Both times include compiling. Arguments choose programs by name.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Engine } from "tollgate";
import { LuaFactory } from "wasmoon";
import { best } from "./timing.js";

const ROUNDS = Number(process.env.ROUNDS ?? 3);

const read = (name) => readFileSync(new URL(`../programs/${name}`, import.meta.url), "utf8");
const words = process.argv.slice(2);
const sizes = Object.entries(JSON.parse(read("sizes.json")));
const chosen = sizes.filter(([name]) => words.length === 0 || words.some((word) => name.includes(word)));
const factory = new LuaFactory();

console.log("".padEnd(18), "ms".padStart(6), "wasmoon".padStart(8), "ratio".padStart(6));
let logs = 0;
for (const [name, size] of chosen) {
  const [source, twin] = [read(`${name}.toll`), read(`${name}.lua`)];
  const prelude = `arg = {"${size}"}; local printed = {}
    local function print(...) printed[#printed + 1] = table.concat({...}, "\\t") .. "\\n" end `;
  const states = await Promise.all(Array.from({ length: ROUNDS }, () => factory.createEngine()));
  const unused = [...states];
  const outputs = new Set();
  const [ours, theirs] = best(
    [
      () => outputs.add(new Engine().compile(source).run(size, { limit: Infinity }).output),
      () => outputs.add(unused.pop().doStringSync(`${prelude}${twin}\nreturn table.concat(printed)`)),
    ],
    { rounds: ROUNDS },
  );
  for (const state of states) state.global.close();
  assert.equal(outputs.size, 1, `${name} does not print what its twin prints`);
  logs += Math.log(ours / theirs);
  console.log(
    name.padEnd(18),
    ours.toFixed(0).padStart(6),
    theirs.toFixed(0).padStart(8),
    (ours / theirs).toFixed(2).padStart(6),
  );
}
console.log(
  "geometric mean".padEnd(34),
  Math.exp(logs / chosen.length)
    .toFixed(2)
    .padStart(6),
);
