// The published types, as a user's compiler sees them. This file is checked, and not run.

import { type Call, type Callback, Engine, Program, TollgateError, Vm } from "tollgate";
import { Analysis, estimate } from "tollgate/tools";

class Entity {
  health = 5;
  heal(by: number): void {
    this.health += by;
  }
}

const engine = new Engine({ modules: { tax: "let rate = 25" } })
  .function("vat", (country: string) => (country === "DK" ? 0.25 : 0.2), { price: 20 })
  .function("rows", (call: Call<string[]>, from: number) => call.state.slice(from), {
    price: { perChunk: 1 },
    withCall: true,
  })
  .handleType(Entity, { fields: { health: 20 }, methods: { heal: { price: 40, parameters: ["by"] } } });
const program = engine.compile("input", { schema: { type: "number" } });

export const value = (): number => program.run<number>(1, { limit: 50_000n }).value;
export const later: Promise<{ cost: number }> = program.runAsync(1, { signal: AbortSignal.timeout(5) });
export const called = (): string => new Vm(program, { record: true }).run<Callback<string>>().value();
export const bound = (): number | null => estimate(program).bound;
export const from = (): number | undefined => new Analysis("1", { engine }).hover(0)?.from;
export const line = (error: unknown): number | null =>
  error instanceof TollgateError && error.kind === "cost" ? error.line : null;

// @ts-expect-error A function needs a price.
engine.function("free", () => 1, {});
// @ts-expect-error The class has no such field.
engine.handleType(Entity, { fields: { helth: 20 } });
// @ts-expect-error Only a promised run can be aborted.
program.run(1, { signal: AbortSignal.abort() });
// @ts-expect-error Only an engine makes programs.
export const made: unknown = new Program();

export function storedAndTyped(vm: Vm, double: Callback<number>): [Blob, number] {
  vm.reply({ id: 0, stamp: "" }, true);
  return [new Blob([vm.journal() ?? ""]), vm.call(double, 1).value];
}
