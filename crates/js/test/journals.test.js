import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Decimal, Engine, HostError, Journal, Vm } from "tollgate";
import { failure, repository } from "./support.js";

const stored = (name, encoding) =>
  readFileSync(repository(`crates/tollgate/tests/stored/journals/1/${name}`), encoding);
const stock = () => new Engine().declare("stock", { price: 1000, parameters: ["sku"] });
const SOURCE = "input.map(sku => spawn(stock, sku)).map(count => try { force(count) } catch e { e.data })";

test("slices add up to a plain run", () => {
  const program = new Engine().compile("(0..1000).sum(n => n * n)");
  const vm = new Vm(program);
  vm.start();
  let outcome;
  let steps = 0;
  while (!(outcome = vm.step(500))) steps++;
  assert.ok(steps > 5 && !vm.isWaiting);
  assert.deepEqual([outcome.value, outcome.cost], [332_833_500, program.run().cost]);
  failure("usage", () => vm.step());
});

test("requests are answered in any order, and one that is turned down stays open", () => {
  const vm = new Vm(stock().compile(SOURCE));
  vm.start(["mug", "urn"]);
  assert.ok(vm.step() === undefined && vm.isWaiting);
  const [mug, urn] = vm.requests;
  assert.deepEqual([urn.id, urn.function, urn.arguments, urn.line, urn.isRestored], [1, "stock", ["urn"], 1, false]);
  vm.fail(urn, new HostError("none", { data: 404 }));
  failure("input", () => vm.reply(mug, Symbol()));
  failure("usage", () => vm.reply(7, 1));
  vm.reply(mug.id, 12);
  assert.deepEqual(vm.finish().value, [12, 404]);

  const cause = new Error("the database is down");
  vm.start(["mug"]);
  vm.step();
  vm.fail(0, cause);
  assert.equal(failure("aborted", () => vm.step()).cause, cause);
});

test("a saved run goes on in another VM, from its parts or from a torn file", async () => {
  const [program, parts] = [stock().compile(SOURCE), []];
  const first = new Vm(program, { onJournal: (part) => parts.push(part) });
  first.start(["mug", "urn"]);
  first.step();
  first.reply(0, new Decimal("1.10"));
  const bytes = first.journal();
  assert.deepEqual(Buffer.concat(parts), Buffer.from(bytes));

  const later = new Vm(program);
  later.restore(bytes);
  assert.deepEqual(
    later.requests.map(({ id, isRestored }) => [id, isRestored]),
    [[1, true]],
  );
  const withBody = new Vm(new Engine().function("stock", async (sku) => sku, { price: 5 }).compile(SOURCE));
  withBody.restore(bytes);
  for (const vm of [first, later]) vm.reply(1, "urn");
  const ends = [first.finish(), later.finish(), await withBody.finishAsync()].map(({ value, cost }) => [value, cost]);
  assert.deepEqual(ends, Array(3).fill([[new Decimal("1.10"), "urn"], first.cost]));

  const torn = new Journal(bytes.subarray(0, -1));
  assert.ok(torn.isTorn && torn.bytes.length < bytes.length - 1 && torn.prices === "v1");
  failure("journal", () => new Journal(Buffer.from("{}")));
  failure("journal", () => new Vm(stock().compile("1")).restore(bytes));
  failure("usage", () => later.restore("bytes"));
});

test("the journals that Rust has stored are restored, and go on to the very bytes that Rust wrote", () => {
  const ended = new Journal(stored("ended.journal"));
  const engine = new Engine({ prices: ended.prices }).declareAll(ended.declarations());
  const vm = new Vm(engine.compile(stored("every_entry.toll", "utf8")), { result: "literal" });
  vm.restore(ended);
  const { value, output, cost } = vm.finish();
  assert.equal(`${output}${value}\n${cost}\n`, stored("ended.txt", "utf8"));

  vm.restore(stored("waiting.journal"));
  // Like the journals, this copy of the request is never rewritten.
  const copy = JSON.parse(readFileSync(new URL("stored/1/request.json", import.meta.url), "utf8"));
  vm.reply(copy, vm.requests[0].arguments);
  assert.equal(vm.finish().cost, cost);
  assert.deepEqual(Buffer.from(vm.journal()), stored("ended.journal"));
});
