// A host's slips are refused, lose nothing, and give nothing away.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Decimal, Engine, Journal, Json, Schema, Session, Vm } from "tollgate";
import * as tools from "tollgate/tools";
import { failure, rejection, repository, run } from "./support.js";

const asking = () => new Engine().declare("ask", { price: 1, parameters: ["what"] });
const never = () => new Promise(() => {});

function waiting(program, input, options) {
  const vm = new Vm(program, options);
  vm.start(input);
  vm.step();
  return vm;
}

test("a request answers only its own call, before a save or after", () => {
  const program = asking().compile("[input, ask(ask(0))]");
  const [first, other] = [5, 6].map((input) => waiting(program, input, { record: true }));
  const [[request], saved] = [first.requests, first.journal()];
  const restored = new Vm(program);
  restored.restore(other.journal());
  first.start(5);
  first.step();
  for (const vm of [other, restored, first, waiting(program, 5)]) {
    assert.match(failure("usage", () => vm.reply(request, 1)).message, /another run/);
    for (const error of ["no", new Error("no")]) failure("usage", () => vm.fail(request, error));
    failure("usage", () => vm.reply({ id: 0 }, 1));
    assert.equal(vm.requests.length, 1);
  }
  restored.restore(saved);
  restored.restore(restored.journal());
  restored.reply(JSON.parse(JSON.stringify(request)), 1);
  restored.step();

  first.reply(0, 2);
  first.step();
  assert.match(failure("usage", () => restored.reply(first.requests[0], 3)).message, /another run/);
  restored.reply(failure("usage", () => restored.finish()).openRequests[0], 4);
  assert.deepEqual(restored.finish().value, [5, 4]);
});

test("a sink that returns a promise is refused before the host acts", async () => {
  let paid = 0;
  const program = new Engine().function("pay", () => ++paid, { price: 1 }).compile("print(1)\npay()");
  for (const sink of ["onPrint", "onJournal"]) {
    const vm = new Vm(program, { [sink]: () => Promise.reject(new Error("the disk is full")) });
    assert.match((await rejection("usage", vm.runAsync())).message, new RegExp(`^\`${sink}\` has returned a promise`));
  }
  assert.equal(paid, 0);
});

test("every surplus argument is refused", async () => {
  const engine = new Engine();
  const program = engine.compile("1");
  const [vm, session, surplus] = [new Vm(program), new Session(engine), Array(6).fill({})];
  for (const start of ["run", "load", "start"]) failure("usage", () => vm[start](null, { limit: 10 }));
  failure("usage", () => session.run("1", { limit: 10 }));
  const works = [Engine, Vm, Session, Journal, Schema, Decimal, Json].map((type) => () => new type(...surplus));
  for (const [name, tool] of Object.entries(tools))
    works.push(() => (name === "Analysis" ? new tool(...surplus) : tool(...surplus)));
  for (const object of [engine, program, vm, session, new tools.Analysis("1")]) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(object.constructor.prototype))) {
      if (value && !/^(constructor|call|callAsync|startCall)$/.test(name)) works.push(() => object[name](...surplus));
    }
  }
  for (const work of works)
    assert.match((await rejection("usage", Promise.resolve().then(work))).message, /takes at most/);
});

test("a name must be one that the script has, or can write", () => {
  const compile = (source, ...names) =>
    new Engine().compile(source, { callSchemas: Object.fromEntries(names.map((name) => [name, [true]])) });
  for (const name of ["ff", "sum", "inner"]) {
    assert.match(
      failure("usage", () => compile("fn f(x) { let inner = x }", "f", name)).message,
      RegExp(`\`${name}\``),
    );
  }
  const many = Array.from({ length: 90 }, (_, n) => `f${n}`);
  assert.equal(compile(`${many.map((name) => `let ${name} = x => x\n`).join("")}7 // end`, ...many).run().value, 7);

  const [keywords] = /^let var .*/m.exec(readFileSync(repository("docs/language.md"), "utf8"));
  for (const name of ["a-b", "", "1st", ...keywords.split(" ")]) {
    failure("usage", () => new Engine().function(name, () => 1, { price: 1 }));
    failure("usage", () => new Engine().declare(name, { price: 1 }));
    failure("usage", () => new Engine().constant(name, 1));
    failure("usage", () => new Engine().declareGlobal(name));
  }
  class Game {
    match = 1;
  }
  failure("usage", () => new Engine().handleType(Game, { fields: { "a-b": 1 } }));
  const engine = new Engine().handleType(Game, { fields: { match: 1 } }).constant("größe", 2);
  assert.equal(engine.compile("input.match + größe").run(new Game()).value, 3);
});

test("what a handle hides stays hidden", () => {
  class User {
    password = "secret";
    greet = () => 1;
    pay(sum, force = false) {
      return [sum, force];
    }
  }
  class Admin extends User {
    greet = null;
  }
  failure("usage", () => new Engine().constant("ALL", [new Admin()]).handleType(User));
  failure("usage", () => new Engine().handleType(User, { methods: { greet: 1 } }));
  const seen = [];
  const engine = new Engine()
    .handleType(User, { methods: { pay: 1, greet: { price: 1, parameters: [] } } })
    .declareGlobal("me")
    .function("see", (value) => void seen.push(value), { price: 1 });
  const user = new User();
  assert.deepEqual(engine.compile("input.pay(input.greet())").run(user).value, [1, false]);
  failure("type", () => engine.compile("input.pay(5, true)").run(user));

  const program = engine.compile("fn show() { see([me]); me }");
  const vm = new Vm(program, { globals: { me: user } });
  vm.load();
  assert.equal(vm.call("show").value, user);
  vm.revoke(user);
  assert.equal(vm.call("show").value, null);
  vm.reload(program);
  assert.equal(vm.call("show").value, null);
  assert.deepEqual(seen, [[user], [null], [null]]);
});

test("a script learns nothing of a reply's getter, or of the `Call`", async () => {
  const reply = {
    get a() {
      return run("1", { SECRET: Symbol() });
    },
  };
  const caught = (body, options) =>
    new Engine().function("f", body, { price: 1, ...options }).compile("try { f() } catch e { e.message }");
  for (const body of [() => reply, async () => reply]) {
    const error = await rejection("aborted", caught(body).runAsync());
    assert.ok(error.cause.message.includes("SECRET") && !error.report.includes("SECRET"));
  }
  const returning = (body) => caught(body, { withCall: true }).run(null, { state: "secret" }).value;
  assert.deepEqual(
    [returning((call) => call), returning((call) => ({ id: call.id, state: { ...call }.state }))],
    ["`f`, reply: a Call is no data", { id: 0 }],
  );
});

test("a run or call that is refused leaves the paused one as it was", async () => {
  const source = "fn a() { print(1); ask(0) }\nfn b(x) { x }\nif input == 1 { ask(0) }";
  const program = asking().compile(source, { schema: { type: "integer" }, callSchemas: { b: [{ type: "integer" }] } });
  const foreign = waiting(asking().compile("ask(1)"), null, { record: true }).journal();
  const [calling, running] = [waiting(program, 0), waiting(program, 1, { record: true })];
  calling.startCall("a");
  calling.step();
  for (const vm of [calling, running]) {
    const [request] = vm.requests;
    failure("usage", () => vm.call("typo"));
    failure("usage", () => vm.call("b"));
    failure(vm === calling ? "input" : "usage", () => vm.call("b", "text"));
    failure("input", () => vm.run("text"));
    failure("journal", () => vm.restore(foreign));
    failure("usage", () => vm.fail(request));
    await rejection("usage", vm.runAsync(1, { signal: new AbortController() }));
    assert.ok(vm.isWaiting);
    vm.reply(request, 7);
  }
  const ended = calling.finish();
  assert.deepEqual([ended.value, ended.output, running.finish().value], [7, "1\n", 7]);
  calling.startCall("a");
  calling.step();
  calling.reply(calling.requests[0], 7);
  assert.equal(calling.finish().cost, ended.cost);
  calling.startCall("a");
  calling.step();
  assert.deepEqual([calling.call("b", 2).value, calling.requests], [2, []]);
});

test("a run can follow `cancel` at once", async () => {
  const engine = new Engine().function("wait", never, { price: 1 });
  const [vm, session] = [new Vm(engine.compile("if input { print(1); wait() } else { 2 }")), new Session(engine)];
  for (const [runner, slow, quick] of [
    [vm, true, false],
    [session, "print(1); wait()", "2"],
  ]) {
    const stopped = rejection("cancelled", runner.runAsync(slow));
    runner.cancel();
    assert.equal((await runner.runAsync(quick)).value, 2);
    assert.equal((await stopped).output, "1\n");
  }
});

test("a script's function never lies where JavaScript would call it unasked", () => {
  const engine = new Engine().function("see", (value) => assert.fail(value), { price: 1 });
  for (const key of ["then", "toJSON", "toString", "valueOf"]) {
    const vm = new Vm(engine.compile(`var v = [{${key}: () => 1}]\nfn get() { v }\nfn pass() { see(v) }`));
    vm.load();
    assert.ok(failure("mismatch", () => vm.call("get")).cost > 0);
    failure("mismatch", () => vm.variable("v"));
    assert.match(failure("host", () => vm.call("pass")).message, RegExp(`under the key \`${key}\``));
    assert.deepEqual(run(`{${key}: 1}`).value, { [key]: 1 });
  }
});

test("closing a VM suspends its run, and cancelling ends it", async () => {
  const program = (wait) => new Engine().function("wait", wait, { price: 1 }).compile("input + wait()");
  for (const stop of ["close", "cancel"]) {
    const parts = [];
    const vm = new Vm(program(never), { onJournal: (part) => parts.push(part) });
    const stopped = rejection("cancelled", vm.runAsync(1));
    const saved = vm.journal();
    vm[stop]();
    await stopped;
    const later = new Vm(program(async () => 2));
    later.restore(Buffer.concat(parts));
    if (stop === "cancel") await rejection("cancelled", later.finishAsync());
    else assert.equal((await later.finishAsync()).value, 3);
    later.restore(saved);
    assert.equal((await later.finishAsync()).value, 3);
  }
});

test("a `Decimal` has no operators", () => {
  const [ten, nine] = [new Decimal("10"), new Decimal("9")];
  failure("usage", () => ten < nine);
  failure("usage", () => ten + 1);
  assert.deepEqual([`${ten}`, structuredClone(ten)], ["10", { text: "10" }]);
});

test("an argument of the wrong shape is refused, and never ignored", () => {
  const engine = new Engine();
  const program = engine.compile("fn f(x) { x }");
  for (const f of [{ type: "integer" }, undefined, [undefined]]) {
    failure("usage", () => engine.compile(program.source, { callSchemas: { f } }));
  }
  failure("usage", () => tools.estimateCall(program, "f", { type: "integer" }));
  failure("usage", () => program.run(null, new Map([["limit", 1]])));
  failure("usage", () => engine.declareAll(null));
  failure("usage", () => new tools.Analysis("1").indexOf(null));
});

test("limits and globals that are set during a reload are kept", async () => {
  const engine = new Engine().declareGlobal("role");
  const program = engine.compile("fn who() { role }\nfn spin() { while true {} }");
  const vm = new Vm(program, { globals: { role: "admin" }, limit: 5000 });
  vm.load();
  const reloading = vm.reloadAsync(program);
  vm.setGlobal("role", "guest");
  vm.setLimits({ limit: 100 });
  await reloading;
  assert.deepEqual([vm.call("who").value, failure("cost", () => vm.call("spin")).cost], ["guest", 100]);
});
