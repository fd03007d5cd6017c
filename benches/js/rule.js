// One rule over an order of ten items, with the order's conversion, beside QuickJS and Lua 5.4 as WebAssembly.
// Each engine has compiled the rule, keeps its instance, and has its limit on work switched on. Each peer is given the order in
// the quicker of two ways.

import assert from "node:assert/strict";
import { getQuickJS } from "quickjs-emscripten";
import { Engine } from "tollgate";
import { LuaFactory } from "wasmoon";
import { best } from "./timing.js";

const order = {
  id: 48213,
  country: "DK",
  customer: { tier: "silver", orders: 7 },
  items: Array.from({ length: 10 }, (_, n) => ({ sku: `article-${n}`, qty: 1 + (n % 4), cents: 650 + 125 * n })),
};
const EXPECTED = 90 * order.items.reduce((sum, item) => sum + item.qty * item.cents, 0);

function tollgate() {
  const program = new Engine().compile(`
    let total = input.items.sum(item => item.qty * item.cents)
    let loyal = input.customer.tier == "gold" || input.customer.orders > 5
    total * (if loyal && input.country == "DK" { 90 } else { 100 })`);
  return { Tollgate: () => program.run(order, { limit: 50_000 }).value };
}

async function quickjs() {
  const vm = (await getQuickJS()).newContext();
  vm.runtime.setInterruptHandler(() => false);
  const source = `input => {
    const total = input.items.reduce((sum, item) => sum + item.qty * item.cents, 0);
    const loyal = input.customer.tier === "gold" || input.customer.orders > 5;
    return total * (loyal && input.country === "DK" ? 90 : 100);
  }`;
  const compile = (code) => vm.unwrapResult(vm.evalCode(code));
  const [rule, ruleOfText] = [compile(source), compile(`(rule => text => rule(JSON.parse(text)))(${source})`)];
  const call = (callee, argument) =>
    argument
      .consume((it) => vm.unwrapResult(vm.callFunction(callee, vm.undefined, it)))
      .consume((it) => vm.getNumber(it));
  const convert = (value) => {
    if (typeof value !== "object") return typeof value === "string" ? vm.newString(value) : vm.newNumber(value);
    const made = Array.isArray(value) ? vm.newArray() : vm.newObject();
    for (const [key, part] of Object.entries(value)) convert(part).consume((it) => vm.setProp(made, key, it));
    return made;
  };
  return {
    "quickjs-emscripten, by JSON": () => call(ruleOfText, vm.newString(JSON.stringify(order))),
    "quickjs-emscripten, by handles": () => call(rule, convert(order)),
  };
}

async function wasmoon() {
  const rule = async (enableProxy) => {
    const lua = await new LuaFactory().createEngine({ enableProxy, functionTimeout: 1000 });
    const run = lua.doStringSync(`return function(input)
      local total, items = 0, input.items
      for index = 1, #items do local item = items[index]; total = total + item.qty * item.cents end
      local loyal = input.customer.tier == "gold" or input.customer.orders > 5
      return total * (loyal and input.country == "DK" and 90 or 100)
    end`);
    return () => run(order);
  };
  return { "wasmoon, by tables": await rule(false), "wasmoon, by proxies": await rule(true) };
}

const engines = Object.entries({ ...tollgate(), ...(await quickjs()), ...(await wasmoon()) });
for (const [name, run] of engines) assert.equal(run(), EXPECTED, name);
const times = best(
  engines.map(([, run]) => run),
  { rounds: 60, calls: 200 },
);
engines.forEach(([name], index) => {
  console.log(
    name.padEnd(32),
    `${(times[index] * 1e3).toFixed(1)} µs`.padStart(10),
    (times[0] / times[index]).toFixed(2).padStart(6),
  );
});

const calls = new Engine().function("f", (n) => n, { price: 1 }).compile("for n in 0..1000 { f(n) }");
console.log("a host call".padEnd(32), `${best([() => calls.run()], { rounds: 200 })[0].toFixed(2)} µs`.padStart(10));
