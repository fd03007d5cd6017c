import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Engine, Vm } from "tollgate";
import { failure, rejection } from "./support.js";

function loaded(source, engine = new Engine(), options = {}) {
  const vm = new Vm(engine.compile(source), options);
  vm.load();
  return vm;
}

class Entity {
  health = 5;
  secret = "hidden";
  heal(by) {
    return (this.health += by);
  }
}

const game = () => new Engine().handleType(Entity, { fields: { health: 20 }, methods: { heal: { price: 40 } } });

test("a plugin keeps its variables, through failures too", () => {
  const vm = loaded("var lives = 3\nfn die(n) { lives -= n; while lives < 0 {}; lives }", new Engine(), {
    limit: 1000,
  });
  assert.deepEqual([vm.functions, vm.variables, vm.call("die", 1).value], [["die"], ["lives"], 2]);
  failure("cost", () => vm.call("die", 5));
  assert.deepEqual([vm.variable("lives"), vm.cost], [-3, 1000]);
  vm.setVariable("lives", 9);
  assert.match(failure("usage", () => vm.call("dei")).help, /`die`/);
  assert.match(failure("input", () => vm.call("die", [Symbol()])).message, /^arguments\[0\]\[0\]: /);
  assert.equal(vm.call("die", 1).value, 8);
  vm.close();
  assert.match(failure("usage", () => vm.call("die", 1)).message, /closed/);
});

test("a call is held to its schemas", () => {
  const vm = new Vm(new Engine().compile("fn twice(n) { n * 2 }", { callSchemas: { twice: [{ type: "integer" }] } }));
  vm.load();
  assert.equal(vm.call("twice", 2).value, 4);
  failure("input", () => vm.call("twice", 0.5));
});

test("a callback can be called until it is stale", () => {
  const handlers = [];
  const engine = new Engine().function("on", (handler) => void handlers.push(handler), { price: 1 });
  const vm = loaded("var hp = 10\non({hit: n => { hp -= n; hp }})", engine);
  const { hit } = handlers[0];
  assert.deepEqual([hit(3), vm.call(hit, 2).value, hit.isStale], [7, 5, false]);
  assert.match(failure("usage", () => loaded("1").call(hit, 1)).message, /another VM/);
  vm.load();
  assert.match(failure("usage", () => hit(1)).message, /stale/);
  handlers[1].hit.release();
  assert.ok(hit.isStale && handlers[1].hit.isStale);
  assert.match(failure("usage", engine.compile("() => 1").run().value).message, /on a `Vm`/);
});

test("a host function cannot use its own VM, but can cancel it", () => {
  let act;
  const vm = loaded(
    "fn go() { f(); f(); 1 }",
    new Engine().function("f", () => act(), { price: 1 }),
  );
  for (act of [() => vm.call("go"), () => vm.close(), () => vm.variables, () => vm.step()]) {
    assert.equal(failure("aborted", () => vm.call("go")).cause.kind, "usage");
  }
  act = () => vm.cancel();
  failure("cancelled", () => vm.call("go"));
  vm.cancel();
  act = () => null;
  assert.equal(vm.call("go").value, 1);
});

test("an object of a declared class is a handle, with only the declared members", () => {
  class Boss extends Entity {}
  const [hero, boss] = [new Entity(), new Boss()];
  const program = game().compile(
    "let [a, b, c] = input\na.heal(3)\n[a, b, a == c, a == b, type(b), a.health, try { a.secret } catch { 0 }]",
  );
  for (const health of [8, 11]) {
    const [first, second, ...rest] = program.run([hero, boss, hero]).value;
    assert.ok(first === hero && second === boss);
    assert.deepEqual(rest, [true, false, "Entity", health, 0]);
  }
  failure("usage", () => game().constant("HERO", hero));
});

test("a handle is let go of once the script has, and can be revoked", async () => {
  const engine = game().declareGlobal("boss");
  const vm = loaded(
    "var kept = null\nfn keep(e) { kept = e }\nfn look() { try { kept.health } catch e { e.kind } }\nfn chief() { boss }",
    engine,
  );
  const [first, boss] = [new WeakRef(new Entity()), new Entity()];
  vm.call("keep", first.deref());
  vm.setGlobal("boss", boss);
  const last = new Entity();
  vm.call("keep", last);
  vm.collect();
  await sleep(0);
  globalThis.gc();
  assert.deepEqual([first.deref(), vm.call("look").value], [undefined, 5]);
  assert.equal(vm.call("chief").value, boss);
  vm.revoke(last);
  assert.equal(vm.call("look").value, "value");
  vm.call("keep", last);
  assert.equal(vm.call("look").value, 5);
});

test("a long run does not keep every object that it was ever given", async () => {
  let first;
  const engine = game().function(
    "spawn_one",
    () => ((entity) => ((first ??= new WeakRef(entity)), entity))(new Entity()),
    { price: 1 },
  );
  const vm = loaded("for _ in 0..50000 { spawn_one() }", engine);
  await sleep(0);
  globalThis.gc();
  assert.ok(first.deref() === undefined && vm.cost > 50_000);
});

test("a reload keeps variables, handles and globals, and a failed one changes nothing", async () => {
  const engine = game().declareGlobal("step");
  const version = (more) =>
    engine.compile(
      `var n = 0\nvar who = input\nvar f = null\nfn next() { n += step${more}; f = () => n + 1 + who.health; [n, who] }`,
    );
  const [vm, hero] = [new Vm(version(""), { globals: { step: 1 } }), new Entity()];
  vm.load(hero);
  vm.call("next");
  failure("thrown", () => vm.reload(engine.compile("throw 1")));
  assert.equal(vm.call("next").value[0], 2);
  assert.deepEqual(
    vm.reload(version(" * 10")).value.map((loss) => loss.name),
    ["f"],
  );
  await vm.reloadAsync(version(" * 100"));
  const [n, who] = vm.call("next").value;
  assert.ok(n === 102 && who === hero);
});

test("an event can come while a call waits, once that is set aside", async () => {
  const engine = new Engine().function("wait", () => sleep(5), { price: 1 });
  const vm = loaded("var events = 0\nfn long() { wait(); events }\nfn event() { events += 1 }", engine);
  const long = vm.callAsync("long");
  assert.match(failure("usage", () => vm.call("event")).message, /in progress/);
  vm.setAside();
  vm.call("event");
  await vm.callAsync("long");
  vm.takeUp();
  assert.equal((await long).value, 1);

  for (const stop of [() => vm.cancel(), () => (vm.setAside(), vm.load()), () => vm.close()]) {
    const stopped = rejection("cancelled", vm.callAsync("long"));
    stop();
    await stopped;
  }
});
