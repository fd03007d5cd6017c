// What the page and its worker both do.

import { Engine } from "tollgate";

export async function work(loadTools) {
  const engine = new Engine().function("vat", async () => 0.25, {
    price: 20,
    parameters: ["country"],
    returns: { type: "number" },
  });
  const program = engine.compile("input.net * (1 + vat(input.country))");
  const { value, cost } = await program.runAsync({ net: 80, country: "DK" });
  const stop = { limit: Infinity, signal: AbortSignal.timeout(10) };
  const stopped = await engine
    .compile("while true {}")
    .runAsync(null, stop)
    .catch((error) => error.kind);
  const nested = engine.compile(`${"if true { ".repeat(100)}1${" }".repeat(100)}`).run().value;
  const { Analysis } = await loadTools();
  return { value, cost, stopped, nested, problem: new Analysis("totl").diagnostics()[0].message };
}
