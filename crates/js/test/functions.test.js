import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Engine, HostError, Vm } from "tollgate";
import { failure, rejection, repository, run } from "./support.js";

const using = (body, source, options) => new Engine().function("f", body, { price: 10, ...options }).compile(source);

test("a call pays its price, by size if it has one, and for its reply", () => {
  const cost = (options) => using((text) => text, 'f("abcdefghi")', options).run().cost;
  const free = cost({ price: 0 });
  assert.equal(cost({ price: 20 }), free + 20);
  assert.equal(cost({ price: { base: 5, perChunk: 2, chunk: 4 } }), free + 11);
  assert.equal(cost({ price: 0, replyPrice: { perChunk: 1 } }), free + 10);
});

test("a program keeps the engine as it was", () => {
  const engine = new Engine().function("f", () => 1, { price: 0 });
  const before = engine.compile("f()");
  engine.function("f", () => 2, { price: 0 });
  assert.deepEqual([before.run().value, engine.compile("f()").run().value], [1, 2]);
});

test("arguments are held to the body's length, or to the declared parameters", () => {
  for (const body of [(a, b = 2) => [a, b], (a, b = 2, ...more) => [a, b, ...more], (a) => Array.of(...[a, 2])]) {
    assert.deepEqual(using(body, "f(1)").run().value, [1, 2]);
    failure("type", () => using(body, "f(1, 5)").run());
  }
  assert.deepEqual(using((...all) => all, "[f(), f(1, 5)]").run().value, [[], [1, 5]]);
  assert.deepEqual(using((call, a, ...more) => [a, more], "f(1, 5)", { withCall: true }).run().value, [1, [5]]);
  failure("type", () => new Engine().declare("ask", { price: 1 }).compile("ask(1)").run());
  failure("type", () => using((a) => a, "f()").run());
  const parameters = [
    { name: "sku", schema: { type: "string" } },
    { name: "count", optional: true },
  ];
  assert.match(
    failure("type", () => using(assert.fail, "f(input)", { parameters }).run(1)).message,
    /sku: expected a string/,
  );
  failure("type", () => using(assert.fail, "f('a', 1, 2)", { parameters }).run());
  failure("usage", () => using(assert.fail, "1", { parameters: parameters.toReversed() }));
});

test("a script can catch a `HostError`, and sees nothing of any other exception", async () => {
  const secret = new Error("the password is hunter2");
  const fail = (what) => {
    throw [new HostError("no such order", { data: { status: 404 } }), secret, undefined][what];
  };
  for (const body of [fail, async (what) => fail(what)]) {
    const program = using(body, "print(1)\ntry { f(input) } catch e { e }");
    assert.deepEqual((await program.runAsync(0)).value, {
      kind: "host",
      message: "no such order",
      data: { status: 404 },
    });
    const error = await rejection("aborted", program.runAsync(1));
    assert.deepEqual([error.cause, error.line, error.output], [secret, 2, "1\n"]);
    assert.doesNotMatch(error.report, /hunter2/);
    await rejection("aborted", program.runAsync(2));
    assert.deepEqual((await rejection("host", using(body, "f(0)").runAsync())).cause.data, { status: 404 });
    assert.equal((await program.runAsync(0)).value.kind, "host");
  }
});

test("a reply that the script cannot take is told of alike, whether or not it was promised", async () => {
  for (const make of [(reply) => () => reply, (reply) => async () => reply]) {
    const caught = await using(make({ a: Symbol() }), "try { f() } catch e { e.message }").runAsync();
    assert.equal(caught.value, "`f`, reply.a: a symbol is no data");
    const engine = new Engine().function("f", make("a"), { price: 1, returns: { type: "number" } });
    assert.match(
      (await rejection("input", engine.compile("f()", { schema: true }).runAsync())).message,
      /^`f`, reply: /,
    );
    for (const bytes of [2 << 20, 64 << 20]) {
      const error = await rejection(
        "memory",
        using(make("x".repeat(bytes)), "print(1)\nf()").runAsync(null, { memory: 1 << 20 }),
      );
      assert.deepEqual([error.line, error.output], [2, "1\n"]);
    }
  }
});

test("a function can charge for its work, and reach the run's state", async () => {
  const work = (call, units) => {
    call.charge(units);
    call.state.push([call.id, call.cost + call.remaining]);
  };
  for (const body of [work, async (call, units) => work(call, units)]) {
    const [program, state] = [using(body, "f(0)\nf(input)", { withCall: true }), []];
    const cost = async (units) => (await program.runAsync(units, { state: [] })).cost;
    assert.equal((await cost(500)) - (await cost(0)), 500);
    assert.equal((await rejection("cost", program.runAsync(5000, { state, limit: 1000 }))).cost, 1000);
    assert.deepEqual(state, [[0, 1000]]);
    assert.equal(
      (await using(body, "try { budget(200, () => f(900)) } catch e { e.kind }", { withCall: true }).runAsync()).value,
      "budget",
    );
  }
  const late = using((call) => sleep(0).then(() => call.charge(1)), "f()", { withCall: true });
  assert.match((await rejection("aborted", late.runAsync())).cause.message, /before its first `await`/);
});

test("a function can run its own program, until that nests too deep", () => {
  const program = using((n) => program.run(n).value, "if input == 0 { 0 } else { 1 + f(input - 1) }");
  assert.equal(program.run(50).value, 50);
  let error = failure("aborted", () => program.run(100_000));
  while (error.cause) error = error.cause;
  assert.equal(error.kind, "depth");
  assert.equal(program.run(3).value, 3);
});

test("a function that overflows JavaScript's stack harms nothing", () => {
  const plugin = new Vm(new Engine().compile("var n = 0\nfn next() { n += 1; n }"));
  plugin.load();
  const inner = new Engine().compile("input.map(n => n * 2)");
  const dive = () => 1 + dive();
  const diveWithRuns = () => inner.run([1]).value[0] + diveWithRuns();
  for (const body of [dive, diveWithRuns]) {
    assert.ok(failure("aborted", () => using(body, "f()").run()).cause instanceof RangeError);
  }
  assert.equal(plugin.call("next").value, 1);
});

test("programs outlive a stack that runs out within WebAssembly", () => {
  const program = new Engine().compile("input.map(n => str([n]))");
  const dive = () => program.run([1]).value.length + dive();
  assert.throws(dive, (error) => error instanceof RangeError || error.kind === "depth");
  assert.deepEqual(program.run([2]).value, ["[2]"]);
});

test("spawned promises overlap, up to `inFlight`, at the cost of plain calls", async () => {
  let [open, most] = [0, 0];
  const slow = async (n) => {
    most = Math.max(most, ++open);
    await sleep(10 - n);
    open--;
    return n * n;
  };
  const source = "(0..10).map(n => spawn(f, n)).map(force)";
  const plain = using((n) => n * n, source).run();
  for (const inFlight of [64, 3]) {
    most = 0;
    const { value, cost } = await using((n) => slow(n), source).runAsync(null, { inFlight });
    assert.deepEqual([value, cost, most], [plain.value, plain.cost, Math.min(10, inFlight)]);
  }
});

test("a run that cannot wait says what it would have waited for", () => {
  assert.match(
    failure("usage", () => using(() => Promise.reject(new Error("unheard")), "f()").run()).message,
    /`f` has returned a promise/,
  );
  const program = new Engine().declare("approve", { price: 1 }).compile("approve()");
  assert.match(failure("usage", () => program.run()).message, /`approve` has no body/);
  return rejection("usage", program.runAsync());
});

test("a signal stops a loop, a wait, and a run that has yet to begin", async () => {
  const options = () => ({ limit: Infinity, signal: AbortSignal.timeout(5) });
  for (const source of ["while true {}", "while true { f() }"]) {
    const error = await rejection("cancelled", using(async () => 1, source).runAsync(null, options()));
    assert.ok(error.cause.name === "TimeoutError" && error.cost > 0);
  }
  const controller = new AbortController();
  let heard;
  const waiting = using((call) => sleep(60_000, null, { signal: (heard = call.signal) }), "f()", { withCall: true });
  const stopped = rejection("cancelled", waiting.runAsync(null, { signal: controller.signal }));
  controller.abort("enough");
  const error = await stopped;
  assert.deepEqual([error.cause, error.openRequests[0].function, heard.aborted], ["enough", "f", true]);
  assert.equal(
    (
      await rejection(
        "cancelled",
        using(assert.fail, "f()", { parameters: [] }).runAsync(null, { signal: controller.signal }),
      )
    ).cost,
    0,
  );
});

test("a signal that a function aborts stops the run before its next call", async () => {
  const [controller, seen] = [new AbortController(), []];
  const program = using((n) => void (seen.push(n), controller.abort()), "for n in 0..5 { f(n) }");
  await rejection("cancelled", program.runAsync(null, { signal: controller.signal }));
  assert.deepEqual(seen, [0]);
  assert.equal(program.run().value, null);
});

test("runs of one program go on side by side", async () => {
  const program = using((n) => sleep(n % 5, n), "var sum = 0\nfor n in 0..3 { sum += f(input) }\nsum");
  const inputs = Array.from({ length: 50 }, (_, n) => n);
  const outcomes = await Promise.all(inputs.map((n) => program.runAsync(n)));
  assert.deepEqual(
    outcomes.map(({ value }) => value),
    inputs.map((n) => 3 * n),
  );
});

test("declarations are written and read as the command has them", () => {
  const engine = new Engine().declare("stock", {
    price: 500,
    parameters: [{ name: "sku", schema: { type: "string" } }],
    returns: { type: "integer" },
  });
  assert.match(engine.declarations().markdown, /`stock\(sku: string\) -> int`/);
  assert.equal(new Engine().declareAll(engine.declarations()).declarations().json, engine.declarations().json);
  const stored = readFileSync(repository("crates/tollgate/tests/stored/declarations/1/shop.json"), "utf8");
  assert.deepEqual(JSON.parse(new Engine().declareAll(stored).declarations().json), JSON.parse(stored));
  failure("input", () => engine.declareAll('{"functons": {}}'));
  assert.equal(run("1").value, engine.compile("1").run().value);
});
