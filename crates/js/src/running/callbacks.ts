// The functions that a script gives to its host.

import { usage } from "../errors.js";
import type { Instance } from "../instance.js";
import { request } from "../wire/writer.js";
import type { Machine } from "./machine.js";

/** A function that a script on a `Vm` has given to its host. Calling it gives its value, and `Vm.call` gives its cost too. */
export interface Callback<T = unknown> {
  (...values: unknown[]): T;
  /** Whether it can no longer be called: it has been released, or its VM has since run, loaded, reloaded or closed. */
  readonly isStale: boolean;
  /** Lets the script free what the function captures, which otherwise waits for JavaScript's collector. */
  release(): void;
}

/** @internal A machine's place in its instance, which does not keep the machine from being collected. */
export interface Seat {
  readonly instance: Instance;
  readonly id: number;
  isTaken: boolean;
}

const origins = new WeakMap<object, readonly [Machine, number]>();

function release([seat, id]: readonly [Seat, number]): void {
  if (seat.isTaken && !seat.instance.isRetired) seat.instance.send(request("release").id(seat.id).id(id));
}

const forgotten = new FinalizationRegistry(release);

/** @internal */
export function makeCallback(machine: Machine, id: number): Callback {
  const callback = ((...values) => machine.startCall(callback, values).finish().value) as Callback;
  const { seat, keepsState } = machine;
  const isStale = () =>
    !keepsState || machine.isClosed || (machine.ask(machine.request("isStale").id(id)).value() as boolean);
  Object.defineProperties(callback, {
    isStale: { get: isStale },
    release: {
      value: () => {
        release([seat, id]);
      },
    },
  });
  origins.set(callback, [machine, id]);
  if (keepsState) forgotten.register(callback, [seat, id]);
  return callback;
}

/** @internal The id of a callback that a machine can call now. */
export function idOf(callback: Callback, machine: Machine): number {
  const [origin, id] = origins.get(callback) ?? [];
  if (!origin || id === undefined) throw usage("expected the name of a function, or a callback");
  if (!origin.keepsState) throw usage("a script's function can be called only if the script was run on a `Vm`");
  if (callback.isStale) throw usage("the callback is stale: its VM has forgotten the state that it belongs to");
  if (origin !== machine) throw usage("the callback belongs to another VM");
  return id;
}
