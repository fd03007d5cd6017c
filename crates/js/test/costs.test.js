// The costs that Rust's tests have pinned, to the unit.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { test } from "node:test";
import { Engine, Json, TollgateError, Vm } from "tollgate";
import { repository } from "./support.js";

const read = (path) => readFileSync(repository(path), "utf8");
const rows = (snapshot) => read(snapshot).split("---\n")[2].trimEnd().split("\n");

test("each script costs and prints what it does natively", () => {
  const scripts = rows("tests/suite/snapshots/suite__scripts__costs_under_v1.snap").map((row) =>
    row.trim().split(/ +/),
  );
  const modules = {
    locate: (path, importer) => posix.join(importer, "..", path),
    load: (name) => read(`tests/scripts/${name}`),
  };
  assert.ok(scripts.length > 100);
  for (const [cost, name] of scripts) {
    const [source, given] = [read(`tests/scripts/${name}`), `tests/scripts/${name.replace(/toll$/, "input.json")}`];
    const input = existsSync(repository(given)) ? new Json(read(given)) : null;
    let end;
    try {
      end = new Engine({ prices: "v1", modules }).compile(source, { name }).run(input, { result: "literal" });
    } catch (error) {
      if (!(error instanceof TollgateError)) throw error;
      end = error;
    }
    const printed = [...source.matchAll(/\/\/ => ?(.*)/g)].map(([, line]) => `${line}\n`).join("");
    assert.deepEqual(
      [name, end.cost, end.output, end.kind],
      [name, Number(cost), printed, /\/\/ error: (\w+)/.exec(source)?.[1]],
    );
  }
});

test("each rate and builtin costs what it does natively", () => {
  const words = (code) => code.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const lines = (path, comment) =>
    read(path)
      .split("\n")
      .filter((line) => line.trim() && !line.startsWith(comment));
  const declarations = lines("benches/calibration/data.toll", "//").reverse();
  const pinned = rows("benches/calibration/snapshots/costs__costs_under_v1.snap");
  const engine = new Engine({ prices: "v1" }).function("give", (value) => void value, { price: 0 });
  const cases = lines("benches/calibration/cases.txt", "#");
  assert.equal(cases.length, pinned.length);
  cases.forEach((line, index) => {
    const code = line.slice(line.indexOf(" ")).trim();
    const wanted = words(code);
    const data = declarations.filter(
      (declaration) => wanted.includes(words(declaration)[1]) && wanted.push(...words(declaration)),
    );
    const repeat = `fn repeat(first, end) { var kept = last; for i in first..end { kept = {; ${code} } }; last = kept }`;
    const vm = new Vm(engine.compile(`${data.reverse().join("\n")}\nvar last = null\n${repeat}`), { onPrint() {} });
    const [, ...costs] = /^\S+ +(\d+)(?: {1,7}(\d+) {2})?/.exec(pinned[index]);
    [4, 100].slice(0, costs[1] ? 2 : 1).forEach((size, at) => {
      vm.load(size);
      assert.equal(vm.call("repeat", 0, 2).cost, Number(costs[at]), code);
    });
    vm.close();
  });
});
