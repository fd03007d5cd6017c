import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { Decimal, Engine, Json } from "tollgate";
import { failure, run } from "./support.js";

const echo = (value) => run("input", value).value;
const literal = (value) => run("input", value, { result: "literal" }).value;
const refusal = (value, options) => failure("input", () => run("1", value, options)).message;

test("a whole number is an int, as in JSON", () => {
  const numbers = [0, -0, 7, -(2 ** 31), 2 ** 31, 2 ** 53, -(2 ** 63), 2 ** 63, 2 ** 64, 1e300, 0.5, NaN, -Infinity];
  const types = "int int int int int int int decimal float float float float float";
  assert.equal(run('input.map(type).join(" ")', numbers).value, types);
  assert.equal(literal([-0, 2 ** 60]), "[0, 1152921504606846976]");
  assert.deepEqual(run("[-0.0, INF - INF, INF, 2.0]").value, [-0, NaN, Infinity, 2]);
});

test("an int past 2⁵³ is a BigInt", () => {
  const ints = run(
    "[9007199254740991, 9007199254740992, -9007199254740991, -9007199254740992, 9223372036854775807]",
  ).value;
  assert.deepEqual(ints, [2 ** 53 - 1, 2n ** 53n, 1 - 2 ** 53, -(2n ** 53n), 2n ** 63n - 1n]);
  assert.deepEqual(echo([5n, -(2n ** 63n), 2n ** 96n - 1n]), [5, -(2n ** 63n), new Decimal(2n ** 96n - 1n)]);
  assert.match(refusal({ id: 2n ** 96n }), /^input\.id: the BigInt is too large/);
});

test("a decimal loses no digit either way", () => {
  for (const text of [
    "0.10",
    "-79228162514264337593543950335",
    "7.9228162514264337593543950335",
    "0.0000000000000000000000000001",
  ]) {
    assert.equal(echo(new Decimal(text)).text, text);
  }
  assert.equal(String(run("input * 3", new Decimal("0.10")).value), "0.30");
  assert.deepEqual(
    [1e-7, "1.50e3", "-0.0", ".5", "+007", 12n].map((it) => new Decimal(it).text),
    ["0.0000001", "1500", "0.0", "0.5", "7", "12"],
  );
  for (const text of [
    "",
    ".",
    "1,5",
    " 1",
    NaN,
    "1e29",
    "1e-29",
    "0e999999999999",
    "79228162514264337593543950336",
    null,
  ]) {
    failure("usage", () => new Decimal(text));
  }
  assert.equal(JSON.stringify([new Decimal("1.10")]), '["1.10"]');
});

test("`__proto__` and other inherited keys stay data", () => {
  const input = JSON.parse('{"__proto__": {"admin": true}, "constructor": 1, "toString": 2, "toJSON": 3}');
  assert.deepEqual(run("input.keys()", input).value, ["__proto__", "constructor", "toString", "toJSON"]);
  const result = echo(input);
  assert.equal(Object.getPrototypeOf(result), Object.prototype);
  assert.deepEqual(Object.entries(result), Object.entries(input));
  assert.equal(run('"toString" in input', {}).value, false);
});

test("what JSON leaves out or replaces is treated alike", () => {
  class Line {
    qty = 2;
    #secret = 1;
    get total() {
      return this.#secret;
    }
  }
  const sparse = [1];
  sparse[3] = undefined;
  const input = {
    gone: undefined,
    sparse,
    at: new Date(0),
    line: new Line(),
    url: new URL("https://a.example/"),
    [Symbol()]: 1,
  };
  Object.defineProperty(input, "lazy", { get: () => run("6 * 7").value, enumerable: true });
  assert.deepEqual(echo(input), JSON.parse(JSON.stringify(input)));
  assert.equal(echo(undefined), null);
});

test("maps, sets, typed arrays and objects of another realm go in", () => {
  const map = new Map([
    [1, "a"],
    [null, "b"],
    [true, "c"],
    ["k", "d"],
    [2n ** 60n, "e"],
  ]);
  assert.deepEqual(echo(map), map);
  assert.deepEqual(echo([new Map([["a", 1]]), new Set([1, 2]), Buffer.from("ab"), new Float64Array([0.5])]), [
    { a: 1 },
    [1, 2],
    [97, 98],
    [0.5],
  ]);
  assert.deepEqual(echo(runInNewContext("({a: [new Date(0), new Map([['b', 1]])]})")), {
    a: ["1970-01-01T00:00:00.000Z", { b: 1 }],
  });
  assert.deepEqual(echo(Object.assign(Object.create(null), { a: 1 })), { a: 1 });
});

test("structs, ranges and times come out as JSON would hold them", () => {
  assert.deepEqual(run('struct P(x)\n[P(1), 1..3, time(0), duration("PT90S")]').value, [
    { x: 1 },
    [1, 2],
    "1970-01-01T00:00:00Z",
    "PT1M30S",
  ]);
  assert.match(failure("mismatch", () => run('{a: [regex("a")]}')).message, /^result\.a\[0\]/);
  assert.equal(run("{a: 1.10d, 2: 2.0}", null, { result: "json" }).value, '{"a":1.10,"2":2.0}');
});

test("text of any length and script crosses whole", () => {
  for (const unit of ["a", "é", "Ā", "\ufeff", "語", "🙂", "\0", "aé"]) {
    for (const count of [0, 1, 4, 13, 48, 49, 5000, 100_000]) {
      const text = unit.repeat(count);
      assert.deepEqual(run("[input, input.len(), {[input]: 1}]", text).value, [text, [...text].length, { [text]: 1 }]);
    }
  }
});

test("what is no data is refused with its path", () => {
  assert.equal(refusal({ a: [0, { "b c": () => 1 }] }), 'input.a[1]["b c"]: a function is no data');
  assert.equal(refusal([Symbol()]), "input[0]: a symbol is no data");
  assert.equal(refusal({ user: Promise.resolve() }), "input.user: a Promise is no data");
  assert.equal(refusal([new Error("x")]), "input[0]: an Error is no data");
  assert.equal(refusal(new Date(NaN)), "input: the Date is invalid");
  assert.match(refusal(new Map([[0.5, 1]])), /key must be/);
  assert.match(refusal({ name: "ab\ud83d" }), /^input\.name: .*lone surrogate at index 2/);
  assert.match(refusal({ "\udc00": 1 }), /lone surrogate/);
  assert.deepEqual(failure("compile", () => run('1\n"🙂\ud83d"')).toJSON().column, 3);
});

test("an exception from a getter is the cause of the error", () => {
  const thrown = new Error("mine");
  const input = {
    get a() {
      throw thrown;
    },
  };
  assert.equal(failure("aborted", () => echo(input)).cause, thrown);
});

test("data nests 1,000 deep, and a cycle is named", () => {
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);
  assert.equal(JSON.stringify(echo(nested(1000))), JSON.stringify(nested(1000)));
  assert.match(refusal(nested(1001)), /nested over 1,000 deep/);
  assert.match(refusal(nested(100_000)), /nested over 1,000 deep/);
  const node = { padding: new Array(5000).fill(1), children: [] };
  node.children.push({ parent: node });
  for (const memory of [1 << 20, 1 << 28])
    assert.equal(refusal(node, { memory }), "input.children[0].parent: the data contains itself");
  const set = new Set();
  assert.match(refusal(set.add(set)), /contains itself/);
});

test("data that unfolds past the memory limit is refused without unfolding all of it", () => {
  const tower = (leaf) => Array.from({ length: 60 }).reduce((inner) => [inner, inner], leaf);
  for (const input of [
    tower(1),
    tower("x".repeat(1 << 20)),
    tower({ ["k".repeat(1 << 20)]: 1 }),
    new Array(2 ** 32 - 1),
  ]) {
    failure("memory", () => run("1", input, { memory: 4 << 20 }));
  }
  failure("memory", () => run("var x = [1]\nfor _ in 0..60 { x = [x, x] }\nx", null, { memory: 4 << 20 }));
});

test("JSON text is read as the command reads it, wherever it lies", () => {
  assert.equal(literal(new Json("\ufeff[1.0, 9007199254740993, 0.10]")), "[1.0, 9007199254740993, 0.1]");
  assert.equal(run("str(input.a * 3)", { a: new Json("0.10", { decimals: true }) }).value, "0.30");
  const error = failure("input", () => echo(new Json("[1,\n?]")));
  assert.deepEqual([error.line, error.column], [2, 1]);
  assert.match(refusal({ a: new Json("?") }), /^input\.a: /);
});

test("a constant is copied when it is given, and a global lasts for one run", () => {
  const plans = ["trial"];
  const program = new Engine().constant("FREE", plans).declareGlobal("plan").compile("[plan, plan in FREE]");
  plans.push("gold");
  assert.deepEqual(program.run(null, { globals: { plan: "gold" } }).value, ["gold", false]);
  assert.deepEqual(program.run().value, [null, false]);
  assert.match(failure("usage", () => program.run(null, { globals: { plam: 1 } })).message, /no global `plam`/);
  assert.deepEqual(program.run(null, { globals: { plan: "trial" } }).value, ["trial", true]);
});
