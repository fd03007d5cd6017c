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

/** @internal */
export const DEFAULT_LIMITS = { limit: 1_000_000_000, memory: 256 << 20, depth: 100_000, inFlight: 64 };

const LIMITS = Object.keys(DEFAULT_LIMITS);

/** @internal */
export const RUN_OPTIONS = [...LIMITS, "globals", "state", "onPrint", "result"];

/** @internal */
export const SESSION_OPTIONS = [...RUN_OPTIONS, "profile"];

/** @internal */
export const VM_OPTIONS = [...SESSION_OPTIONS, "record", "onJournal", "sites"];

/** @internal */
export function signalOf(options: AsyncOptions, known: readonly string[] = ["signal"]): AbortSignal | undefined {
  checkOptions(options, known);
  const { signal } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw usage("`signal` must be an `AbortSignal`");
  return signal;
}

const FORMS: readonly unknown[] = ["data", "json", "literal"];

type CheckedLimits = Readonly<typeof DEFAULT_LIMITS>;

/** Null must not pass for a limit that is not given, which may be far higher than any that was meant. */
function checkLimits(given: Limits, otherwise: CheckedLimits): CheckedLimits {
  const { limit = otherwise.limit, memory = otherwise.memory } = given;
  const { depth = otherwise.depth, inFlight = otherwise.inFlight } = given;
  return {
    limit: count(limit, "limit"),
    memory: count(memory, "memory"),
    depth: count(depth, "depth"),
    inFlight: count(inFlight, "inFlight"),
  };
}

/** @internal Options that have been checked. A VM shares them with the version that it is reloading. */
export class Settings {
  /** Those of the next run or call. */
  limits: CheckedLimits;
  readonly globals: readonly [string, unknown][];
  readonly state: unknown;
  readonly result: string;
  readonly onPrint: VmOptions["onPrint"];
  readonly onJournal: VmOptions["onJournal"];
  readonly #watching: readonly (boolean | undefined)[];

  constructor(options: VmOptions, known: readonly string[]) {
    checkOptions(options, known);
    this.limits = checkLimits(options, DEFAULT_LIMITS);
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

  /** Its limits, but for those that are given. */
  limitsWith(given: Limits): CheckedLimits {
    checkOptions(given, LIMITS);
    return checkLimits(given, this.limits);
  }

  /** The same limits, with nothing that the host would hear of. */
  silenced(): Settings {
    return new Settings({ ...this.limits, onPrint: this.onPrint && (() => undefined) }, RUN_OPTIONS);
  }

  writeLimits(out: Writer, { limit, memory, depth, inFlight } = this.limits): Writer {
    return out.number(limit).number(memory).number(depth).number(inFlight);
  }

  /** The fields of a new machine. */
  write(out: Writer): Writer {
    this.writeLimits(out).flag(Boolean(this.onPrint)).flag(Boolean(this.onJournal));
    for (const isOn of this.#watching) out.flag(isOn);
    return out;
  }
}
