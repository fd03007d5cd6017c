// One run or call, as far as JavaScript takes part in it: the promises of its host functions, and who waits for those.

import { count, takes } from "../checks.js";
import { TollgateError, usage } from "../errors.js";
import type { Call } from "../functions.js";
import type { Ending } from "../instance.js";
import { Stamps } from "./stamps.js";

/** What the promise of a host function has come to. */
export interface Settled {
  readonly id: number;
  readonly name: string;
  readonly isReply: boolean;
  readonly value: unknown;
}

export class Task {
  /** The form of its result. */
  readonly result: string;
  /** The memory limit that it began with. */
  readonly memory: number;
  /** The ids of the calls whose promises the script has yet to hear of. */
  pending: Set<number> | undefined;
  settled: Settled[] | undefined;
  /** Whether a promise of the host's stands for its end. */
  isAwaited = false;
  /** Whether it is a call of a plugin, and no top level. */
  isCall = false;
  isWaiting = false;
  isCancelled = false;
  isOver = false;
  ending: Ending | undefined;
  /** What is done once its result has been read. */
  keep: (() => void) | undefined;
  /** The last error that a host function has shown to the script. */
  failure: Error | undefined;
  /** What ended it while its promise was not looking. */
  error: TollgateError | undefined;
  #stamps: Stamps | undefined;
  #wake: (() => void) | undefined;
  #controller: AbortController | undefined;

  constructor(result: string, memory: number) {
    this.result = result;
    this.memory = memory;
  }

  /** Stands for the run of a machine that has none. */
  static none(): Task {
    const task = new Task("", 0);
    task.isOver = true;
    return task;
  }

  get stamps(): Stamps {
    return (this.#stamps ??= new Stamps());
  }

  set stamps(stamps: Stamps) {
    this.#stamps = stamps;
  }

  get signal(): AbortSignal {
    const { signal } = (this.#controller ??= new AbortController());
    if (this.isOver) this.end();
    return signal;
  }

  follow(id: number, name: string, promise: PromiseLike<unknown>): void {
    const settle = (isReply: boolean) => (value: unknown) => {
      (this.settled ??= []).push({ id, name, isReply, value });
      this.wake();
    };
    (this.pending ??= new Set()).add(id);
    Promise.resolve(promise).then(settle(true), settle(false));
  }

  /** Notes that the host has answered a request itself. */
  answered(id: number): void {
    this.pending?.delete(id);
    this.isWaiting = false;
    this.wake();
  }

  /** Waits until something has happened to it. */
  sleep(): Promise<void> {
    return new Promise((resolve) => (this.#wake = resolve));
  }

  wake(): void {
    this.#wake?.();
  }

  end(): void {
    this.isOver = true;
    this.isWaiting = false;
    if (this.pending?.size) this.#controller?.abort(new TollgateError("cancelled", "the run has stopped"));
    this.wake();
  }
}

export class HostCall implements Call {
  /** This makes it no data, so a function that returns it gives nothing away. */
  readonly [Symbol.toStringTag] = "Call";
  readonly id: number;
  readonly #state: unknown;
  readonly #task: Task;
  readonly #cost: number;
  readonly #remaining: number;
  #charged = 0;
  #hasReturned = false;

  constructor(id: number, cost: number, remaining: number, state: unknown, task: Task) {
    this.id = id;
    this.#state = state;
    this.#task = task;
    this.#cost = cost;
    this.#remaining = remaining;
  }

  /** Ends the time in which a call can be charged for, and gives what was. */
  static close(call: HostCall): number {
    call.#hasReturned = true;
    return call.#charged;
  }

  get state(): unknown {
    return this.#state;
  }

  get cost(): number {
    return this.#cost + Math.min(this.#charged, this.#remaining);
  }

  get remaining(): number {
    return Math.max(0, this.#remaining - this.#charged);
  }

  get signal(): AbortSignal {
    return this.#task.signal;
  }

  charge(units: number): void {
    takes(1, arguments.length);
    if (this.#hasReturned) throw usage("a function must `charge` before it returns, and before its first `await`");
    const due = count(units, "units");
    if (this.#charged <= this.#remaining) this.#charged += due;
    if (this.#charged > this.#remaining) throw new TollgateError("cost", "the script cannot pay for this charge");
  }
}

/** Lets timers, input and painting have their turn. A timeout would be held back, above all in a hidden tab. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    const { setImmediate } = globalThis as { setImmediate?: (callback: () => void) => unknown };
    if (setImmediate) {
      setImmediate(resolve);
      return;
    }
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}
