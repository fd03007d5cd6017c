import assert from "node:assert/strict";
import { test } from "node:test";
import { Engine } from "tollgate";
import { DEEP, LARGE, SLOW } from "./greedy.js";
import { isolated } from "./isolated.js";
import { failure, run } from "./support.js";

const MIB = 1 << 20;

test("dear work stops at the cost limit, to the unit", () => {
  for (const [name, source] of Object.entries(SLOW)) {
    const error = failure("cost", () =>
      new Engine().compile(source, { name }).run(null, { limit: 10_000_000, memory: 64 * MIB }),
    );
    assert.equal(error.cost, 10_000_000, name);
  }
});

test("endless recursion stops at the depth limit", () => {
  for (const source of Object.values(DEEP)) failure("depth", () => run(source));
});

for (const [name, source] of Object.entries(LARGE)) {
  test(`the module keeps to three times the memory limit and 32 MiB: ${name}`, async (context) => {
    const memory = Number(process.env.TOLLGATE_TEST_MIB ?? 64) * MIB;
    const work = ({ Engine }, _, { source, memory }) => {
      try {
        return new Engine().compile(source).run(memory, { memory, limit: Infinity, depth: 1e9 }).cost;
      } catch (error) {
        return error.line === null ? String(error.cause) : error.kind;
      }
    };
    const { value, bytes } = await isolated(work, { source, memory });
    context.diagnostic(`${(bytes / memory).toFixed(2)} times the limit`);
    assert.equal(value, "memory");
    assert.ok(bytes <= 3 * memory + 32 * MIB, `it grew to ${(bytes / memory).toFixed(2)} times the limit`);
  });
}

test("a run keeps to the same beside other VMs", async () => {
  const work = ({ Engine, Vm }, _, { others, memory }) => {
    const engine = new Engine();
    const vms = Array.from({ length: others }, () => new Vm(engine.compile("let a = [0].repeat(50000)\nfn f() { a }")));
    for (const vm of vms) vm.load();
    try {
      if (memory) engine.compile("let kept = []\nwhile true { kept.push([1, [2]]) }").run(null, { memory });
    } catch (error) {
      return [error.kind, vms.length];
    }
  };
  for (const others of [10, 100]) {
    const [idle, full] = await Promise.all([0, 64 * MIB].map((memory) => isolated(work, { others, memory })));
    assert.deepEqual(full.value, ["memory", others]);
    assert.ok(full.bytes - idle.bytes <= (3 * 64 + 32) * MIB, `it grew by ${(full.bytes - idle.bytes) / MIB} MiB`);
  }
});

test("sizes past 32 bits are priced as they are natively", () => {
  // Were the indent narrowed before it is priced, the run could pay for it, and would stop on memory.
  assert.equal(failure("cost", () => run("to_json([1], 1 << 40)", null, { limit: 1e11 })).cost, 1e11);
  const sources = [
    "(0..1 << 33)[1 << 32]",
    "(0..1 << 33).slice(1 << 32, (1 << 32) + 1)[0]",
    '"a,b".split(",", 1 << 32).len()',
    "[1, 2].get(1 << 32, 7)",
  ];
  sources.push(
    '"abc".slice(1, (1 << 32) + 1)',
    "[1, 2].chunks(1 << 32).len()",
    "(0..1 << 33).index_of(1 << 32)",
    "to_json(1, 1 << 32)",
  );
  assert.deepEqual(
    sources.map((source) => run(source).value),
    [2 ** 32, 2 ** 32, 2, 7, "bc", 1, 2 ** 32, "1"],
  );
  for (const source of ["[1][1 << 32]", '"a"[1 << 32]', "[1].remove(1 << 32)", "[1].insert(1 << 32, 0)"])
    failure("index", () => run(source));
  assert.equal(failure("cost", () => run('"ab".repeat(1 << 40)', null, { limit: 2 ** 32 + 5 })).cost, 2 ** 32 + 5);
});

test("the deepest sources, data and schemas fit a browser's stack, or are refused", async () => {
  const work = ({ Engine, Json, Schema, Vm }, { Analysis, check, estimate, inspect, uses }) => {
    const levels = [
      ["(", ")"],
      ["[", "]"],
      ["{a: ", "}"],
      ["abs(", ")"],
      ["if true { ", " }"],
      ["match 0 { _ => ", " }"],
      ["x => ", ""],
      ["- ", ""],
    ];
    levels.push(
      ["try { ", " } catch { 0 }"],
      ["for i in 0..1 { ", " }"],
      ["fn f() { ", " }; 2"],
      ['f"{ ', ' }"'],
      ["1 ** ", ""],
      ["lazy ", ""],
    );
    levels.push(
      ["if true || true && 0 == null ?? 0..0 | 0 ^ 0 & 0 << 0 + 0 * 0 { ", " }"],
      ["true || true && 0 == null ?? 0..0 | 0 ^ 0 & 0 << 0 + 0 * (", ")"],
    );
    const chain = (length, link) => Array.from({ length }, (_, n) => link(n)).join("\n");
    const sources = levels.map(([open, close]) => `${open.repeat(256)}1${close.repeat(256)}`);
    sources.push(
      `let ${"[".repeat(256)}x${"]".repeat(256)} = input`,
      `1${" + 1".repeat(20_000)}`,
      `input${".a".repeat(5000)}`,
    );
    sources.push(`${chain(3000, (n) => `fn f${n}(x) { f${n + 1}(x) + 1 }`)}\nfn f3000(x) { x }\nf0(1)`);
    sources.push(`let a0 = [1]\n${chain(3000, (n) => `let a${n + 1} = [a${n}]`)}\nstr(a3000)`);
    sources.push(`let g0 = () => 1\n${chain(2000, (n) => `let g${n + 1} = () => g${n}() + 1`)}\ng2000()`);
    sources.push(`let t0 = lazy 1\n${chain(2000, (n) => `let t${n + 1} = lazy force(t${n}) + 1`)}\nforce(t2000)`);
    sources.push(`regex("${"(".repeat(240)}a${")*".repeat(240)}").test("a")`, 'import "0" as m');
    const engine = new Engine({ modules: (name) => (name < 30 ? `import "${Number(name) + 1}" as m` : sources[14]) });
    const traps = [];
    const attempt = (what, work) => {
      try {
        work();
      } catch (error) {
        if (error.cause || !error.kind) traps.push(`${what}: ${error.message}`);
      }
    };
    for (const source of sources) {
      attempt(source.slice(0, 30), () => {
        const analysis = new Analysis(source, { engine });
        for (const service of ["format", "completions"]) analysis[service](source.length);
        const program = engine.compile(source);
        for (const tool of [estimate, check, uses, inspect])
          tool(program, ...([estimate, check].includes(tool) ? [{ allowance: 300_000 }] : []));
        program.run(null, { result: "literal" });
      });
    }
    const deep = Array.from({ length: 1000 }).reduce((inner) => ({ a: inner }), 1);
    const schema = new Schema({
      $defs: {
        node: { anyOf: [{ type: "integer" }, { type: "object", properties: { a: { $ref: "#/$defs/node" } } }] },
      },
      $ref: "#/$defs/node",
    });
    const nested = Array.from({ length: 126 }).reduce((items) => ({ items }), {});
    attempt("data", () => {
      const program = engine
        .declare("ask", { price: 1, parameters: [{ name: "a", schema }] })
        .compile("if ask(input) { throw input }", { schema });
      const vm = new Vm(program, { record: true });
      vm.start(deep);
      vm.step();
      vm.restore(vm.journal());
      vm.reply(vm.requests[0], true);
      vm.finish();
    });
    attempt("JSON", () =>
      engine.compile("parse_json(to_json(input))").run(new Json("[".repeat(127) + "]".repeat(127))),
    );
    attempt("schema", () => estimate(engine.compile("str(input)", { schema: nested })));
    return traps;
  };
  // Node keeps 0.2 MB of a worker's stack for itself. A worker in Chromium has about as much as the first, and its page as the second.
  for (const megabytes of [0.7, 1.2]) assert.deepEqual((await isolated(work, null, megabytes)).value, []);
});

test("a chain of 800 functions has a bound", async () => {
  const work = ({ Engine }, { estimate }) => {
    const links = Array.from({ length: 800 }, (_, n) => `fn f${n}(x) { f${n + 1}(x) + 1 }`);
    const program = new Engine().compile(`${links.join("\n")}\nfn f800(x) { x }\nf0(1)`);
    return [program.run().cost, estimate(program).bound];
  };
  const [cost, bound] = (await isolated(work, null, 0.7)).value;
  assert.ok(bound >= cost && bound < 2 * cost, `${bound} for ${cost}`);
});

test("with a megabyte of stack, a source nests to the language's limit and a thrown value to that of data", () => {
  assert.equal(run(`${"if true { ".repeat(256)}1${" }".repeat(256)}`).value, 1);
  const deep = Array.from({ length: 1000 }).reduce((inner) => ({ a: inner }), 1);
  assert.equal(JSON.stringify(failure("thrown", () => run("throw input", deep)).value), JSON.stringify(deep));
});

test("a million runs in a tight loop take no more memory than a few", async () => {
  const work = ({ Engine }, _, runs) => {
    class Thing {}
    const engine = new Engine().handleType(Thing).function("f", (handle) => handle, { price: 1 });
    const program = engine.compile(
      "if input.n % 1000 == 0 { throw () => 1 }; [f(input.thing), str(input.n).repeat(9), if input.n % 100 == 0 { () => 1 }]",
    );
    for (let n = 0; n < runs; n++) {
      try {
        program.run({ n, thing: new Thing() });
      } catch (error) {
        if (error.kind !== "thrown") throw error;
      }
    }
  };
  const [few, many] = [await isolated(work, 2000), await isolated(work, 1_000_000)];
  assert.deepEqual([many.bytes, many.instances], [few.bytes, 1]);
});

test("engines and programs that are made in a tight loop do not pile up, and the first still runs", async () => {
  const work = ({ Engine }) => {
    let asked = 0;
    const first = new Engine({ modules: () => `let n = ${++asked}` }).compile('import "m" as m\nm.n');
    for (let n = 0; n < 3000; n++)
      new Engine()
        .constant("N", n)
        .compile(`N + "${"x".repeat(100_000)}".len()`)
        .run();
    return first.run().value;
  };
  const { value, bytes, instances } = await isolated(work);
  assert.deepEqual([value, instances], [1, 1]);
  assert.ok(bytes < 100 * MIB, String(bytes));
});

test("a VM that is no longer reachable is freed", async () => {
  const work = async ({ Engine, Vm }) => {
    const program = new Engine().compile("let held = [0].repeat(500000)\nfn size() { held.len() }");
    for (let n = 0; n < 40; n++) {
      new Vm(program).load();
      await new Promise((resolve) => setTimeout(resolve));
      globalThis.gc();
    }
  };
  assert.ok((await isolated(work)).bytes < 80 * MIB);
});

test("an instance that has grown large is let go of, unless a VM lives in it", async () => {
  const work = ({ Engine, Vm }, _, keepsVm) => {
    const program = new Engine().compile("var n = [0].repeat(input).len()\nfn size() { n }\nn");
    const vm = new Vm(program);
    vm.load(1);
    if (!keepsVm) vm.close();
    return [program.run(14_000_000).value, program.run(2).value, keepsVm && vm.call("size").value];
  };
  const [closed, kept] = [await isolated(work, false), await isolated(work, true)];
  assert.deepEqual(
    [closed.value, closed.instances, kept.value, kept.instances],
    [[14e6, 2, false], 2, [14e6, 2, 1], 1],
  );
});

test("each instance gets a random key for its hashes", async () => {
  const work = ({ Engine }, { check }) => {
    const keys = [];
    const fill = crypto.getRandomValues.bind(crypto);
    crypto.getRandomValues = (bytes) => keys[keys.push(fill(bytes)) - 1];
    check(new Engine().compile("1"));
    return keys.map((key) => key.length);
  };
  assert.deepEqual((await isolated(work)).value, [16, 16]);
});
