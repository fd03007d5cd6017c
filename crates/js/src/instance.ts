// A WebAssembly module at work.
//
// JavaScript's collector cannot see into an instance, and runs no finalizer during a loop. So an engine, a program or an
// analysis is a *recipe* on this side, and what the instance has made of it is only a cache, of bounded size. Only a VM and a
// session have state that cannot be made again. For the same reason an instance can be replaced: after a trap, and when it has
// grown large, since its memory never shrinks.

import { TollgateError } from "./errors.js";
import { type Borrower, Reader } from "./wire/reader.js";
import { Writer, request } from "./wire/writer.js";

/** About the most that the cache holds. */
const CACHE_BYTES = 64 << 20;

/** An instance that has grown past this is let go of once it holds no state. */
const MOST_IDLE_BYTES = 192 << 20;

/** The most requests that may be under way, each within a host function of the last. */
const MOST_NESTED = 64;

/** A call with these arguments takes more stack than a nested request, or a recursion between two questions. */
const STACK_PROBE = new Array<number>(8 << 10).fill(0);

/** The first field of a question, as in `rust/host.rs`. */
export const Question = { CALL: 0, PRINT: 1, JOURNAL: 2, MODULE: 3, PANIC: 4, STACK: 5, LOCATE: 6 } as const;

const ENDED_BY_HOST = ["aborted", "cancelled", "compile"];

/** Why a run is ending: an exception of the host's, or an error that takes the place of the abort. */
export type Ending = { readonly cause: unknown } | TollgateError;

/** Wraps an error that a host throws to end the run with that very kind and message. */
export class Overruling extends Error {
  readonly error: TollgateError;

  constructor(error: TollgateError) {
    super(error.message);
    this.error = error;
  }
}

/** Who answers the questions that a request leads to. */
export interface Host {
  readonly borrower?: Borrower;
  /** What it throws ends the run. */
  answer(kind: number, question: Reader): Writer;
  ending?: Ending | undefined;
}

interface Exports {
  memory: WebAssembly.Memory;
  inbox(length: number): number;
  serve(): number;
}

/** What an instance has made of a recipe. */
export interface Made {
  readonly instance: Instance;
  readonly id: number;
  readonly bytes: number;
  isUsed: boolean;
  isDropped: boolean;
  /** For a program, the id of a machine that waits for its next run. */
  spare: number | undefined;
}

export class Module {
  compiled: WebAssembly.Module | undefined;
  #instance: Instance | undefined;

  get instance(): Instance {
    if (!this.compiled) throw new Error("Tollgate's WebAssembly has not been loaded");
    if (!this.#instance || this.#instance.isRetired) this.#instance = new Instance(this.compiled);
    return this.#instance;
  }
}

/** The module that runs scripts, and the one that analyses them. Each entry of the package loads its own. */
export const runner = new Module();
export const analyser = new Module();

/** Keeps what is made of a recipe, for as long as its instance does. */
export class Recipe {
  readonly #make: (module: Module) => readonly [id: number, bytes: number];
  #inRunner: Made | undefined;
  #inAnalyser: Made | undefined;

  constructor(make: (module: Module) => readonly [id: number, bytes: number]) {
    this.#make = make;
  }

  in(module: Module): Made {
    let made = module === runner ? this.#inRunner : this.#inAnalyser;
    if (made && !made.isDropped && !made.instance.isRetired) {
      made.isUsed = true;
      return made;
    }
    const { instance } = module;
    made = instance.cache(...instance.holding(() => this.#make(module)));
    if (module === runner) this.#inRunner = made;
    else this.#inAnalyser = made;
    return made;
  }
}

export class Instance {
  /** Whether another has taken its place. */
  isRetired = false;
  /** How many machines are in use. */
  holders = 0;
  #exports: Exports | undefined;
  #bytes = new Uint8Array();
  #view = new DataView(this.#bytes.buffer);
  #host: Host | undefined;
  #nested = 0;
  readonly #unwanted: number[] = [];
  /** Whether the module has been told that the stack is short, during this request. */
  #wasShort = false;
  #panic: string | undefined;
  /** Oldest first. A set would be slow to take from the front. */
  #cached: Made[] = [];
  #oldest = 0;
  #cachedBytes = 0;

  constructor(compiled: WebAssembly.Module) {
    const imports: Record<string, WebAssembly.ModuleImports> = {};
    // The one import has a name that wasm-bindgen makes up.
    for (const { module, name } of WebAssembly.Module.imports(compiled)) {
      (imports[module] ??= {})[name] = (address: number) => this.#answer(address >>> 0);
    }
    this.#exports = new WebAssembly.Instance(compiled, imports).exports as unknown as Exports;
    this.send(request("begin").raw(crypto.getRandomValues(new Uint8Array(16))));
  }

  /** Has a request carried out, and gives its results, which must be read before the next. */
  send(fields: Writer, host?: Host): Reader {
    const exports = this.#exports;
    if (!exports) throw new TollgateError("aborted", "this VM's state was lost when its WebAssembly instance failed");
    if (this.#nested > 0) this.#checkStack();
    const outer = this.#host;
    const wasShort = this.#wasShort;
    this.#wasShort = false;
    let address, isShort;
    this.#host = host;
    this.#nested++;
    try {
      this.#deliver(exports, fields);
      address = exports.serve();
    } catch (trap) {
      // The module was stopped in the middle of something, so nothing in it can be trusted.
      this.#exports = undefined;
      this.isRetired = true;
      throw this.#explain(trap);
    } finally {
      isShort = this.#wasShort as boolean;
      this.#wasShort = wasShort;
      this.#host = outer;
      this.#nested--;
    }
    const response = this.#read(exports, address >>> 0, host);
    const error = response.value() ? undefined : (response.value() as Pick<TollgateError, keyof TollgateError>);
    // The script may have caught the refusal of some data, and then its run is not the one that it would have been.
    if (isShort && host?.borrower && error?.kind !== "compile") {
      throw new TollgateError("depth", "some data nests too deep for the stack that JavaScript has left");
    }
    if (!error) return response;
    const { kind, message, ...details } = error;
    const ending = ENDED_BY_HOST.includes(kind) ? host?.ending : undefined;
    if (host && ending) host.ending = undefined;
    if (!(ending instanceof TollgateError)) throw new TollgateError(kind, message, { ...details, ...ending });
    throw new TollgateError(ending.kind, ending.message, {
      ...details,
      report: details.report.replace(message, () => ending.message),
    });
  }

  /** Does some work during which the instance is not let go of. */
  holding<T>(work: () => T): T {
    this.holders++;
    try {
      return work();
    } finally {
      this.holders--;
    }
  }

  drop(id: number): void {
    this.#unwanted.push(id);
    try {
      if (this.#nested > 0) this.#checkStack();
    } catch {
      // A later drop, with more stack, does this one too.
      return;
    }
    for (const unwanted of this.#unwanted.splice(0)) if (this.#exports) this.send(request("drop").id(unwanted));
  }

  /** Lets go of the instance if it is large and holds nothing that cannot be made again. */
  tidy(): void {
    if (this.#bytes.length <= MOST_IDLE_BYTES || this.holders > 0 || this.#nested > 0) return;
    this.isRetired = true;
    this.#exports = undefined;
    this.#forgetMemory();
  }

  /** Adds to the cache, and drops the oldest entries that have not been used since they were last passed over. */
  cache(id: number, bytes: number): Made {
    this.#cachedBytes += bytes;
    while (this.#cachedBytes > CACHE_BYTES && this.#oldest < this.#cached.length) {
      const oldest = this.#cached[this.#oldest++] as Made;
      if (oldest.isUsed) {
        oldest.isUsed = false;
        this.#cached.push(oldest);
        continue;
      }
      oldest.isDropped = true;
      this.#cachedBytes -= oldest.bytes;
      for (const dropped of [oldest.id, oldest.spare]) if (dropped !== undefined) this.drop(dropped);
    }
    if (2 * this.#oldest > this.#cached.length) [this.#cached, this.#oldest] = [this.#cached.slice(this.#oldest), 0];
    const made = { instance: this, id, bytes, isUsed: false, isDropped: false, spare: undefined };
    this.#cached.push(made);
    return made;
  }

  /** Running out of stack here is harmless, and within the module it is a trap. */
  #checkStack(): void {
    if (this.#nested > MOST_NESTED) {
      throw new TollgateError(
        "depth",
        `host functions have called back into Tollgate over ${String(MOST_NESTED)} deep`,
      );
    }
    Reflect.apply(ignore, undefined, STACK_PROBE);
  }

  /** An answer, unless the stack lacks so many bytes beyond the usual probe. */
  #measureStack(besides: number): Writer | undefined {
    try {
      Reflect.apply(ignore, undefined, besides > 0 ? { length: STACK_PROBE.length + besides / 8 } : STACK_PROBE);
      return Writer.take();
    } catch {
      this.#wasShort = true;
      return undefined;
    }
  }

  #explain(trap: unknown): TollgateError {
    this.#forgetMemory();
    if (trap instanceof TollgateError) return trap;
    if (this.#panic) return new TollgateError("aborted", `Tollgate has a bug: ${this.#panic}`, { cause: trap });
    // Short of a panic, the module traps only when it is refused memory.
    return trap instanceof WebAssembly.RuntimeError
      ? new TollgateError("memory", "WebAssembly has run out of memory", { cause: trap })
      : new TollgateError("depth", "JavaScript's stack has run out", { cause: trap });
  }

  #forgetMemory(): void {
    this.#bytes = new Uint8Array();
    this.#view = new DataView(this.#bytes.buffer);
    this.#cached = [];
    this.#oldest = 0;
  }

  /** The views are emptied whenever the memory grows. */
  #refresh({ memory }: Exports): void {
    if (this.#bytes.length > 0) return;
    this.#bytes = new Uint8Array(memory.buffer);
    this.#view = new DataView(memory.buffer);
  }

  #deliver(exports: Exports, fields: Writer): void {
    const address = exports.inbox(fields.length) >>> 0;
    this.#refresh(exports);
    fields.moveTo(this.#bytes, address);
  }

  #read(exports: Exports, address: number, host: Host | undefined): Reader {
    this.#refresh(exports);
    return new Reader(this.#bytes, this.#view, address, host?.borrower);
  }

  #answer(address: number): boolean {
    const host = this.#host;
    let answer;
    try {
      const question = this.#read(this.#exports as Exports, address, host);
      const kind = question.number();
      if (kind === Question.PANIC) this.#panic = question.text();
      else if (kind === Question.STACK) answer = this.#measureStack(question.number());
      else answer = host?.answer(kind, question);
    } catch (cause) {
      if (host) host.ending = cause instanceof Overruling ? cause.error : { cause };
    }
    if (!this.#exports) throw new TollgateError("aborted", "the WebAssembly instance failed in a host function");
    if (answer) this.#deliver(this.#exports, answer);
    return answer !== undefined;
  }
}

function ignore(): void {
  // Only its arguments matter.
}
