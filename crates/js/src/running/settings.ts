// The options of runs.

import { checkFunction, checkOptions, count, entries } from "../checks.js";
import { usage } from "../errors.js";
import type { Writer } from "../wire/writer.js";

export interface Limits {
  /** The most units that each run or call may cost. The default is 1,000,000,000, and `Infinity` is no limit. */
  limit?: number | bigint | undefined;
  /** The most bytes of live data. The default is 256 MiB, and the most that has any effect is 1 GiB. */
  memory?: number | undefined;
  /** The deepest that calls may nest. The default is 100,000. */
  depth?: number | undefined;
  /** The most calls of host functions that may wait for an answer at once. The default is 64. */
  inFlight?: number | undefined;
}

export interface RunOptions extends Limits {
  /** Values for the names of `Engine.declareGlobal`. */
  globals?: Readonly<Record<string, unknown>> | ReadonlyMap<string, unknown> | undefined;
  /** Anything of the host's, which its functions find as `Call.state` and scripts never see. */
  state?: unknown;
  /** Takes each line that is printed, with its end, in place of `output`. */
  onPrint?: ((line: string) => void) | undefined;
  /** The form of the result: JavaScript's values, JSON text, or the language's literal form, which every value has. */
  result?: "data" | "json" | "literal" | undefined;
}

export interface AsyncOptions {
  /** Stops the run with an error of kind `cancelled`, whose `cause` is the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface SessionOptions extends RunOptions {
  /** Keeps a `profile` of each run, call or entry. */
  profile?: boolean | undefined;
}

export interface VmOptions extends SessionOptions {
  /** Keeps a `journal` of each run. */
  record?: boolean | undefined;
  /** Does so too, and takes each new part of it. It must have stored the part when it returns, so a promise is refused. */
  onJournal?: ((bytes: Uint8Array<ArrayBuffer>) => void) | undefined;
  /** Counts the hits of the inline caches, for `sites`. */
  sites?: boolean | undefined;
}

const LIMITS = ["limit", "memory", "depth", "inFlight"];

/** @internal */
export const RUN_OPTIONS = [...LIMITS, "globals", "state", "onPrint", "result"];

/** @internal */
export const SESSION_OPTIONS = [...RUN_OPTIONS, "profile"];

/** @internal */
export const VM_OPTIONS = [...SESSION_OPTIONS, "record", "onJournal", "sites"];

/** @internal */
export const DEFAULT_LIMITS = { limit: 1_000_000_000, memory: 256 << 20, depth: 100_000, inFlight: 64 };

/** @internal */
export function signalOf(options: AsyncOptions, known: readonly string[] = ["signal"]): AbortSignal | undefined {
  checkOptions(options, known);
  const { signal } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw usage("`signal` must be an `AbortSignal`");
  return signal;
}

const FORMS: readonly unknown[] = ["data", "json", "literal"];

/** @internal Options that have been checked. */
export class Settings {
  readonly limit: number;
  readonly memory: number;
  readonly depth: number;
  readonly inFlight: number;
  readonly globals: readonly [string, unknown][];
  readonly state: unknown;
  readonly result: string;
  readonly onPrint: VmOptions["onPrint"];
  readonly onJournal: VmOptions["onJournal"];
  readonly #watching: readonly (boolean | undefined)[];

  constructor(options: VmOptions, known: readonly string[]) {
    checkOptions(options, known);
    // Null must not pass for the default, which is far higher than any limit that was meant.
    const { limit = DEFAULT_LIMITS.limit, memory = DEFAULT_LIMITS.memory } = options;
    const { depth = DEFAULT_LIMITS.depth, inFlight = DEFAULT_LIMITS.inFlight } = options;
    this.limit = count(limit, "limit");
    this.memory = count(memory, "memory");
    this.depth = count(depth, "depth");
    this.inFlight = count(inFlight, "inFlight");
    this.globals = options.globals ? entries(options.globals) : [];
    this.state = options.state;
    this.result = options.result ?? "data";
    if (!FORMS.includes(this.result)) throw usage('`result` must be "data", "json" or "literal"');
    if ((this.onPrint = options.onPrint)) checkFunction(this.onPrint, "onPrint");
    if ((this.onJournal = options.onJournal)) checkFunction(this.onJournal, "onJournal");
    this.#watching = [options.record, options.profile, options.sites];
  }

  get isRecorded(): boolean {
    return Boolean(this.onJournal ?? this.#watching[0]);
  }

  /** The same, but for the limits that are given. */
  withLimits(limits: Limits): Settings {
    checkOptions(limits, LIMITS);
    const { limit = this.limit, memory = this.memory, depth = this.depth, inFlight = this.inFlight } = limits;
    const [record, profile, sites] = this.#watching;
    const { state, onPrint, onJournal } = this;
    const kept = { state, onPrint, onJournal, record, profile, sites, result: this.result as RunOptions["result"] };
    return new Settings({ ...kept, limit, memory, depth, inFlight }, VM_OPTIONS);
  }

  /** The same limits, with nothing that the host would hear of. */
  silenced(): Settings {
    const { limit, memory, depth, inFlight } = this;
    return new Settings({ limit, memory, depth, inFlight, onPrint: this.onPrint && (() => undefined) }, RUN_OPTIONS);
  }

  writeLimits(out: Writer): Writer {
    return out.number(this.limit).number(this.memory).number(this.depth).number(this.inFlight);
  }

  /** The fields of a new machine. */
  write(out: Writer): Writer {
    this.writeLimits(out).flag(Boolean(this.onPrint)).flag(Boolean(this.onJournal));
    for (const isOn of this.#watching) out.flag(isOn);
    return out;
  }
}
