import assert from "node:assert/strict";
import { test } from "node:test";
import { Engine, Schema, Session } from "tollgate";
import {
  Analysis,
  check,
  estimate,
  estimateCall,
  estimateEntry,
  inspect,
  inspectEntry,
  priceList,
  uses,
} from "tollgate/tools";
import { failure } from "./support.js";

const item = { type: "object", properties: { qty: { type: "integer", minimum: 0, maximum: 99 } }, required: ["qty"] };
const order = {
  type: "object",
  properties: { items: { type: "array", items: item } },
  required: ["items"],
  additionalProperties: false,
};
const engine = new Engine({ modules: { lib: "fn twice(n) { n * 2 }" } }).function("vat", () => 1, {
  price: 20,
  help: "The rate.",
  parameters: [{ name: "country", schema: { enum: ["DK", "FR"] } }],
  returns: { type: "integer", minimum: 0, maximum: 1 },
});
const SOURCE = 'import "lib" as lib\ninput.items.sum(item => lib.twice(item.qty) * vat("DK"))';

test("a bound holds for what the door lets in, and its lack has a cause", () => {
  const program = engine.compile(SOURCE, { schema: new Schema(order, { maxItems: 10 }) });
  const { cost } = program.run({ items: Array(10).fill({ qty: 99 }) });
  const { bound, expected, lines } = estimate(program);
  assert.ok(cost <= bound && bound < 2 * cost && expected <= bound && lines.length > 0);
  const open = estimate(program, { schema: order });
  assert.ok(open.bound === null && open.causes[0].reason.includes("input.items"));
  assert.equal(estimate(program, { allowance: 1 }).bound, null);
  assert.deepEqual(uses(program), { input: ["input.items[].qty"], functions: ["vat"] });
});

test("a call is bounded from the schemas of its arguments", () => {
  const program = engine.compile("fn total(xs) { xs.len() }", { callSchemas: { total: [{ type: "array" }] } });
  assert.ok(estimateCall(program, "total").bound > 0);
  failure("usage", () => estimateCall(program, "total", []));
});

test("an entry is estimated with the names that its session has, and is not kept", () => {
  const session = new Session(engine);
  session.run('import "lib" as lib\nfn sum(n) { (0..n).sum(lib.twice) }');
  failure("compile", () => session.run("let ("));
  failure("thrown", () => session.run("let lost = 1\nthrow 1"));
  session.run("fn spin() { while true {} }");
  const { bound } = estimateEntry(session, "let total = sum(input)", { schema: { type: "integer", maximum: 50 } });
  assert.equal(estimateEntry(session, "spin()").causes[0].file, "<entry 4>");
  assert.match(inspectEntry(session, "sum(3)").bytecode, /sum/);
  for (const name of ["lost", "total"]) failure("compile", () => estimateEntry(session, name));
  session.setInput(50);
  const { cost } = session.run("let total = sum(input)");
  assert.ok(cost <= bound && bound < 2 * cost);
});

test("a check knows the input, the host and the result", () => {
  const { diagnostics, isComplete } = check(engine.compile('if input.itmes == [] { vat("Denmark") }'), {
    schema: order,
  });
  assert.deepEqual([isComplete, diagnostics[0].fix.text, diagnostics[0].severity], [true, "items", "warning"]);
  assert.match(check(engine.compile('vat("Denmark")')).diagnostics[0].message, /one of "DK", "FR"/);
  assert.equal(check(engine.compile('"a".uper()\r\n')).fixedSource, '"a".upper()\r\n');
  assert.match(priceList(engine), /sqrt/);
  assert.equal(check(engine.compile('"blok"'), { result: { enum: ["block"] } }).diagnostics.length, 1);
});

test("an inspection has the priced graph and the bytecode", () => {
  const { ir, bytecode, dot, graphs, codeSizes } = inspect(engine.compile("for n in 0..10 { print(n) }"));
  assert.ok(ir.length > 0 && bytecode.length > 0 && dot.startsWith("digraph") && codeSizes[0].instructions > 0);
  assert.ok(graphs[0].blocks.some((block) => Math.abs(block.frequency - 10) < 0.01 && block.price > 0));
});

test("an analysis names places by the indices of the text that it was given", () => {
  for (const [bom, end] of [
    ["", "\n"],
    ["\ufeff", "\r\n"],
    ["", "\r"],
  ]) {
    const text = `${bom}let größe = "🙂\ud83d"${end}${end}["🙂", größe, input.itmes,   vat("DK")]${end}`;
    const analysis = new Analysis(text, { engine, schema: order });
    const under = ({ from, to }) => text.slice(from, to);
    const [problem] = analysis.diagnostics();
    assert.deepEqual([under(problem), under(problem.fix), problem.fix.text], ["itmes", "itmes", "items"]);
    assert.equal(analysis.indexOf({ line: 3, column: 20 }), problem.from);
    const hover = analysis.hover(text.indexOf("vat"));
    assert.ok(under(hover) === "vat" && Object.values(hover.help).join().includes("The rate."));
    assert.deepEqual(
      analysis
        .completions(problem.from + 2)
        .filter(({ label }) => label === "items")
        .map(under),
      ["itmes"],
    );
    assert.equal(under(analysis.bounds().at(-1)), text.split(end)[2]);
    assert.deepEqual(
      analysis
        .tokens()
        .filter(({ kind }) => kind === "string")
        .map(under),
      ['"🙂\ud83d"', '"🙂"', '"DK"'],
    );
    const [edit] = analysis.format();
    assert.deepEqual([under(edit), edit.text], [text.split(end)[2] + end, '["🙂", größe, input.itmes, vat("DK")]\n']);
    assert.equal(analysis.hover(1e9), null);
  }
});

test("an analysis answers for a broken text too", () => {
  const text = 'import "lib" as lib\nlet n = lib.';
  const analysis = new Analysis(text, { engine });
  assert.deepEqual([analysis.diagnostics()[0].severity, analysis.format(), analysis.bounds()], ["error", null, []]);
  assert.deepEqual(
    analysis.completions(text.length).map(({ label, kind }) => [label, kind]),
    [["twice", "function"]],
  );
  assert.deepEqual(new Analysis("").tokens(), []);
  failure("compile", () => new Analysis(" ".repeat(5 << 20)));
});

test("an entry's bound is for the modules and names that its session really has", async () => {
  const [cheap, dear] = ["fn f() { 1 }", "fn f() { (0..1000).sum(n => n) }"];
  const modules = new Map([
    ["kept", dear],
    ["failed", dear],
    ["mended", "fn ("],
  ]);
  const session = new Session(new Engine({ modules }));
  session.run(`import "kept" as kept\n${cheap}`);
  failure("thrown", () => session.run('import "failed" as failed\nthrow 1'));
  failure("compile", () => session.run('import "mended" as mended'));
  failure("mismatch", () => session.run(`${dear}\n{then: () => 1}`));
  modules.set("failed", cheap).set("mended", dear).delete("kept");
  const entries = ["kept.f()", 'import "failed" as a\na.f()', 'import "mended" as b\nb.f()', "f()"];
  const values = [];
  for (const entry of entries) {
    const { bound } = estimateEntry(session, entry);
    const { value, cost } = await session.runAsync(entry);
    assert.ok(cost <= bound && bound < 1.5 * cost + 500, entry);
    values.push(value);
  }
  assert.deepEqual(values, [499_500, 499_500, 499_500, 1]);
  session.close();
  failure("usage", () => estimateEntry(session, "1"));
});
