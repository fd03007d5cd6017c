import assert from "node:assert/strict";
import { test } from "node:test";
import * as tollgate from "tollgate";
import { Engine, Schema, Session, Vm } from "tollgate";
import * as tools from "tollgate/tools";
import { z } from "zod";
import { failure, rejection, run } from "./support.js";

test("the package exports only what it promises", () => {
  const names = "Decimal Engine HostError Journal Json Program Schema Session TollgateError Vm";
  assert.equal(Object.keys(tollgate).join(" "), names);
  assert.equal(
    Object.keys(tools).join(" "),
    "Analysis check estimate estimateCall estimateEntry inspect inspectEntry priceList uses",
  );
  return assert.rejects(import("tollgate/dist/instance.js"), { code: "ERR_PACKAGE_PATH_NOT_EXPORTED" });
});

test("the limit is exact", () => {
  const program = new Engine().compile('print("go")\n(0..100).sum(n => n * n)');
  const { value, cost, output } = program.run();
  assert.deepEqual([value, output], [328_350, "go\n"]);
  assert.equal(program.run(null, { limit: BigInt(cost) }).cost, cost);
  const error = failure("cost", () => program.run(null, { limit: cost - 1 }));
  assert.deepEqual([error.cost, error.output, error.line], [cost - 1, "go\n", 2]);
  assert.equal(program.run(null, { limit: Infinity }).cost, cost);
});

test("an error has its place, its report and its trace", () => {
  const program = new Engine().compile("fn first(xs) {\n  xs[0]\n}\nfirst(input)", { name: "rule.toll" });
  const error = failure("index", () => program.run([]));
  assert.ok(error instanceof Error && error.name === "TollgateError" && !("cause" in error));
  assert.deepEqual([error.file, error.line, error.column, error.trace[0].function], ["rule.toll", 2, 5, "first"]);
  assert.match(error.report, /rule\.toll:2:5[^]*xs\[0\]/);
  assert.deepEqual(failure("thrown", () => run("throw {code: 7}")).value, { code: 7 });
  const [first] = failure("compile", () => run("let total = 1\ntotl")).diagnostics;
  assert.deepEqual([first.line, first.column, first.endColumn, first.fix.text], [2, 1, 5, "total"]);
});

test("a mistake in the options is refused, and never taken for the default", () => {
  for (const options of [
    { limt: 5 },
    { limit: -1 },
    { limit: NaN },
    { limit: 1.5 },
    { limit: "5" },
    { limit: null },
    { result: "yaml" },
    null,
    5,
  ]) {
    failure("usage", () => run("1", null, options));
  }
  failure("usage", () => run("1", null, { signal: AbortSignal.abort() }));
  failure("usage", () => new Engine({ prices: "v0" }));
  failure("usage", () => new Engine().function("f", () => 1));
  failure("usage", () => new Engine().compile(Buffer.from("1")));
  assert.equal(new Engine({ prices: "v1" }).compile("1").run().value, 1);
});

test("a script with a BOM and CRLF costs what a clean one does", () => {
  assert.deepEqual(run('\ufefflet a = "é"\r\nprint(a)\r\n'), run('let a = "é"\nprint(a)\n'));
});

test("lines go to `onPrint`, and its exception ends the run", () => {
  const [program, lines] = [new Engine().compile("print(1)\nprint(2)"), []];
  assert.equal(program.run(null, { onPrint: (line) => lines.push(line) }).output, "");
  assert.deepEqual(lines, ["1\n", "2\n"]);
  assert.equal(failure("aborted", () => program.run(null, { onPrint: assert.fail })).cause.message, "1\n");
  assert.equal(program.run().output, "1\n2\n");
});

test("modules come from an object, a map or a function", () => {
  const source = 'import "tax" as tax\ntax.rate';
  for (const modules of [{ tax: "let rate = 25" }, new Map([["tax", "let rate = 25"]]), () => "let rate = 25"]) {
    const program = new Engine({ modules }).compile(source);
    assert.deepEqual([program.run().value, program.imports], [25, ["tax"]]);
  }
  const files = { "/a/tax": 'import "../rates" as rates\nlet rate = rates.high', "/rates": "let high = 25" };
  const resolver = {
    locate: (path, importer) => new URL(path, `file://${importer}`).pathname,
    load: (name) => files[name],
  };
  assert.deepEqual(new Engine({ modules: resolver }).compile(source, { name: "/a/rule" }).imports, [
    "/rates",
    "/a/tax",
  ]);
  const engine = new Engine();
  assert.match(failure("compile", () => engine.compile(source)).report, /allows no imports/);
  assert.match(
    failure("compile", () => engine.compile('import "toString" as t', { modules: {} })).report,
    /no such module/,
  );
  assert.equal(failure("compile", () => engine.compile(source, { modules: assert.fail })).cause.message, "tax");
  failure("compile", () => engine.compile("1 + 1", { sourceLimit: 4 }));
});

test("the door refuses what a schema or its caps do not allow", () => {
  const prices = { type: "array", items: { type: "number" } };
  const program = new Engine().compile("input.sum()", { schema: new Schema(prices, { maxItems: 2 }) });
  assert.equal(program.run([1.5, 2]).value, 3.5);
  assert.match(failure("input", () => program.run([1, "2"])).message, /^input\[1\]: /);
  failure("input", () => program.run([1, 2, 3]));
  for (const schema of [
    prices,
    JSON.stringify(prices),
    z.array(z.number()),
    Schema.fromSample([5]),
    new Schema({ at: prices }, { pointer: "/at" }),
  ]) {
    const tied = new Engine().compile("input.len()", { schema });
    assert.equal(tied.run([1]).value, 1);
    failure("input", () => tied.run(["a"]));
  }
  failure("input", () => new Schema("{"));
  assert.match(new Schema({ $ref: "other.json" }).warnings[0], /other\.json/);
});

test("a run leaves a profile, an explanation and the state of its caches", () => {
  const program = new Engine().compile("fn age(p) { p.age }\ninput.all(p => age(p) >= 18)", { explain: true });
  const vm = new Vm(program, { profile: true, sites: true });
  const { cost } = vm.run([{ age: 30 }, { name: "Bo", age: 16 }]);
  const { lines, scopes, folded } = vm.profile();
  assert.equal(
    lines.reduce((sum, line) => sum + line.cost, 0),
    cost,
  );
  assert.equal(scopes.find((scope) => scope.name === "age").calls, 2);
  assert.match(folded, /;age \d+\n/);
  const last = vm
    .explanation()
    .observations.find((seen) => seen.kind === "condition")
    .samples.at(-1);
  assert.deepEqual([last.left, last.right, last.value], ["16", "18", "false"]);
  assert.equal(vm.sites().find((site) => site.line === 1).state, "polymorphic");
  const plain = new Vm(new Engine().compile("1"));
  assert.deepEqual(
    [plain.run().value, plain.profile(), plain.explanation(), plain.sites(), plain.journal()],
    [1, null, null, null, null],
  );
});

test("a session keeps the names of the entries that succeed", async () => {
  const engine = new Engine({ modules: { m: "let one = 1" } })
    .declareGlobal("g")
    .function("later", async (n) => n, { price: 1 });
  const session = new Session(engine, { limit: 10_000, globals: { g: 2 } });
  session.setInput({ n: 3 });
  session.run('import "m" as m\nlet total = m.one + g + input.n');
  failure("cost", () => session.run("let lost = 1\nwhile true {}"));
  failure("compile", () => session.run("lost"));
  await rejection("cancelled", session.runAsync("let gone = later(1)", { signal: AbortSignal.abort() }));
  failure("compile", () => session.run("gone"));
  assert.equal((await session.runAsync("later(total) * 7")).value, 42);
  assert.deepEqual(session.complete('"🙂" + tot'), { start: 7, words: ["total"] });
  assert.match(session.help("sqrt"), /sqrt\(/);
  assert.deepEqual(
    ["[1,", "[1]"].map((text) => Session.isIncomplete(text)),
    [true, false],
  );
});

test("new limits hold from the next run, call or entry on", () => {
  const engine = new Engine().declare("more", { price: 1 });
  const vm = new Vm(engine.compile("fn spin() { while true {} }\nfn size() { more().len() }"), {
    limit: 100,
    depth: 7,
  });
  vm.load();
  vm.startCall("spin");
  vm.setLimits({ limit: 300 });
  assert.equal(failure("cost", () => vm.finish()).cost, 100);
  assert.equal(failure("cost", () => vm.call("spin")).cost, 300);
  for (const limits of [{ limit: null }, { limt: 1 }, { limit: 1, depth: -1 }])
    failure("usage", () => vm.setLimits(limits));
  vm.reload(engine.compile("fn spin() { while true {} }\nfn size() { more().len() }\nfn deep(n) { 1 + deep(n) }"));
  assert.equal(failure("cost", () => vm.call("spin")).cost, 300);
  failure("depth", () => vm.call("deep", 1));

  vm.setLimits({ limit: Infinity });
  vm.startCall("size");
  vm.step();
  vm.setLimits({ memory: 10_000 });
  vm.reply(vm.requests[0], Array(50_000).fill(0));
  assert.equal(vm.finish().value, 50_000);

  const session = new Session(engine, { profile: true });
  session.setLimits({ limit: 50 });
  assert.equal(failure("cost", () => session.run("while true {}")).cost, 50);
  assert.equal(session.profile().cost, 50);
});

test("a session's handles can be revoked", () => {
  class Door {
    isOpen = true;
  }
  const [session, door] = [new Session(new Engine().handleType(Door, { fields: { isOpen: 1 } })), new Door()];
  session.setInput(door);
  assert.equal(session.run("input.isOpen").value, true);
  session.revoke(door);
  failure("value", () => session.run("input.isOpen"));
});
