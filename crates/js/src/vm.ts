import { count, takes, text } from "./checks.js";
import { HostError, TollgateError, usage } from "./errors.js";
import { Journal } from "./journal.js";
import { type Program, compiled } from "./program.js";
import type { Explanation, Loss, Outcome, Profile, Request, Site } from "./reports.js";
import { writeFailure, writeReply } from "./running/answers.js";
import type { Callback } from "./running/callbacks.js";
import { Machine } from "./running/machine.js";
import { type AsyncOptions, type Limits, Settings, VM_OPTIONS, type VmOptions, signalOf } from "./running/settings.js";
import { Stamps } from "./running/stamps.js";
import { Task } from "./running/task.js";
import { Writer } from "./wire/writer.js";

/** A request, as much of it as a host must store, or its bare id. */
type RequestKey = Pick<Request, "id" | "stamp"> | number;

/** The form of a result that is not read. */
const IGNORED = "ignored";

/**
 * Runs a program with state: as a plugin whose functions the host calls, step by step, or recorded, profiled or explained.
 * Starting a run or a call abandons one that is paused, unless it is refused. No failure harms the VM.
 */
export class Vm {
  #program: Program;
  #machine: Machine;
  /** The calls that are set aside. */
  #asides: Task[] = [];
  /** For the next version of the program. */
  readonly #globals = new Map<string, Uint8Array>();

  constructor(program: Program, options: VmOptions = {}) {
    takes(2, arguments.length);
    const settings = new Settings(options, VM_OPTIONS);
    this.#program = program;
    this.#machine = Machine.forVm(compiled(program), settings);
    for (const [name, value] of settings.globals) this.setGlobal(name, value);
  }

  get program(): Program {
    return this.#program;
  }

  // At one go.

  /** Runs the script. Its variables are kept for `call` until the next run. */
  run<T = unknown>(input?: unknown): Outcome<T> {
    takes(1, arguments.length);
    return this.#start(input).finish() as Outcome<T>;
  }

  async runAsync<T = unknown>(input?: unknown, options: AsyncOptions = {}): Promise<Outcome<T>> {
    takes(2, arguments.length);
    const signal = signalOf(options);
    return this.#start(input).finishAsync(signal) as Promise<Outcome<T>>;
  }

  /** Runs the script for the sake of its functions, and ignores its result. */
  load(input?: unknown): Outcome<null> {
    takes(1, arguments.length);
    return this.#start(input, IGNORED).finish() as Outcome<null>;
  }

  async loadAsync(input?: unknown, options: AsyncOptions = {}): Promise<Outcome<null>> {
    takes(2, arguments.length);
    const signal = signalOf(options);
    return this.#start(input, IGNORED).finishAsync(signal) as Promise<Outcome<null>>;
  }

  /** Calls a top-level function or a callback, with a fresh cost limit. A call that fails keeps the changes that it had made. */
  call<T = unknown>(callee: string | Callback<T>, ...values: unknown[]): Outcome<T> {
    return this.#machine.startCall(callee, values).finish() as Outcome<T>;
  }

  /** For a signal, use `startCall` and `finishAsync`. */
  async callAsync<T = unknown>(callee: string | Callback<T>, ...values: unknown[]): Promise<Outcome<T>> {
    return this.#machine.startCall(callee, values).finishAsync(undefined) as Promise<Outcome<T>>;
  }

  /** Loads a new version with this one's variables, and gives what it could not keep. If it fails, this one goes on. */
  reload(program: Program, input?: unknown): Outcome<Loss[]> {
    takes(2, arguments.length);
    const next = this.#successor(program);
    try {
      return this.#succeed(program, next, next.start(input, IGNORED).finish());
    } finally {
      if (next !== this.#machine) next.close();
    }
  }

  async reloadAsync(program: Program, input?: unknown, options: AsyncOptions = {}): Promise<Outcome<Loss[]>> {
    takes(3, arguments.length);
    const signal = signalOf(options);
    const [next, copied] = [this.#successor(program), new Map(this.#globals)];
    try {
      const loaded = await next.start(input, IGNORED).finishAsync(signal);
      // The host may have set these meanwhile.
      next.setLimits(this.#machine.settings.limits);
      this.#copyGlobals(next, copied);
      return this.#succeed(program, next, loaded);
    } finally {
      if (next !== this.#machine) next.close();
    }
  }

  // Step by step.

  /** Prepares a run, for `step` or `finish`. */
  start(input?: unknown): void {
    takes(1, arguments.length);
    this.#start(input);
  }

  /** Prepares a call. */
  startCall(callee: string | Callback, ...values: unknown[]): void {
    this.#machine.startCall(callee, values);
  }

  /** Repeats a saved run as far as its journal goes, with no call of the host, and leaves it paused. */
  restore(journal: Journal | Uint8Array): void {
    takes(1, arguments.length);
    // Bytes that are no journal must leave the run in progress as it is.
    const { bytes } = journal instanceof Journal ? journal : new Journal(journal);
    this.#restart("restore", (out) => out.bytes(bytes)).task.stamps = new Stamps(bytes, true);
  }

  /** Goes on for about so many units, or until the run waits. It gives the outcome if the run is over by then. */
  step<T = unknown>(units: number = Infinity): Outcome<T> | undefined {
    takes(1, arguments.length);
    this.#checkNotAwaited();
    return this.#machine.step(count(units, "units")) as Outcome<T> | undefined;
  }

  /** Takes what was started or restored to its end. */
  finish<T = unknown>(): Outcome<T> {
    takes(0, arguments.length);
    this.#checkNotAwaited();
    return this.#machine.finish() as Outcome<T>;
  }

  async finishAsync<T = unknown>(options: AsyncOptions = {}): Promise<Outcome<T>> {
    takes(1, arguments.length);
    return this.#machine.finishAsync(signalOf(options)) as Promise<Outcome<T>>;
  }

  /** Whether the last step could not go on until a request is answered. */
  get isWaiting(): boolean {
    return this.#machine.task.isWaiting;
  }

  /** The calls that wait for an answer, oldest first. */
  get requests(): Request[] {
    return this.#machine.requests;
  }

  /** Answers a request. If the script cannot take the value, this throws and the request stays open. */
  reply(request: RequestKey, value?: unknown): void {
    takes(2, arguments.length);
    this.#settle(request, (out) => writeReply(this.#machine, out, value));
  }

  /** Answers a request with a message or a `HostError`, which the script can catch. Any other error ends the run. */
  fail(request: RequestKey, error: string | Error): void {
    takes(2, arguments.length);
    const failure: unknown = typeof error === "string" ? new HostError(error) : error;
    if (typeof failure !== "object" || failure === null) throw usage("`fail` needs a message or an error");
    if (failure instanceof HostError) {
      this.#settle(request, (out) => writeFailure(this.#machine, out, failure));
      return;
    }
    const id = this.#idOf(request);
    const name = this.requests.find((open) => open.id === id)?.function ?? "";
    this.#machine.abort(id, name, { cause: failure });
  }

  /** Stops the run or call in progress, if there is one, with an error of kind `cancelled`. */
  cancel(): void {
    takes(0, arguments.length);
    this.#machine.cancel();
  }

  /** Keeps the call that is paused or waiting, so that others can run until `takeUp`. */
  setAside(): void {
    takes(0, arguments.length);
    const machine = this.#machine;
    machine.send(machine.request("setAside"));
    this.#asides.push(machine.task);
    machine.task = Task.none();
  }

  /** Goes back to the call that was last set aside, and abandons any other. */
  takeUp(): void {
    takes(0, arguments.length);
    const machine = this.#machine;
    machine.send(machine.request("takeUp"));
    machine.task.end();
    machine.task = this.#asides.pop() ?? Task.none();
    machine.task.wake();
  }

  // What it holds.

  /** What the run or call in progress, or else the last, has cost. */
  get cost(): number {
    return this.#machine.get("cost") as number;
  }

  /** The names that `call` would find. */
  get functions(): string[] {
    return this.#machine.get("functions") as string[];
  }

  /** The names of the top-level variables that are kept: those that a function uses, or all under `keepVariables`. */
  get variables(): string[] {
    return this.#machine.get("variables") as string[];
  }

  variable(name: string): unknown {
    takes(1, arguments.length);
    return this.#machine.send(this.#machine.request("variable").text(text(name, "name"))).data(name);
  }

  /** Gives a top-level `var` a value. */
  setVariable(name: string, value: unknown): void {
    takes(2, arguments.length);
    const machine = this.#machine;
    machine.send(machine.data(machine.request("setVariable").text(text(name, "name")), value, name));
  }

  /** Gives a value to a name of `Engine.declareGlobal`, from the next run or call on. */
  setGlobal(name: string, value: unknown): void {
    takes(2, arguments.length);
    this.#globals.set(name, this.#machine.setGlobal(text(name, "name"), value));
  }

  /** Changes the limits that are given, from the next run or call on. */
  setLimits(limits: Limits): void {
    takes(1, arguments.length);
    this.#machine.setLimits(limits);
  }

  /** Makes the script's handles to an object stale. Using one is then a `value` error, which the script can catch. One that comes out is null. */
  revoke(object: object): void {
    takes(1, arguments.length);
    this.#machine.revoke(object);
  }

  /** The bytes that the script holds, garbage included. */
  get memoryInUse(): number {
    return this.#machine.get("memoryInUse") as number;
  }

  /** Frees the script's garbage, lets go of the objects whose handles were in that, and gives the bytes that are live. */
  collect(): number {
    takes(0, arguments.length);
    const live = this.#machine.get("collect") as number;
    this.#machine.sweep();
    return live;
  }

  /** The run so far, or else the last, if it was recorded or restored. */
  journal(): Uint8Array<ArrayBuffer> | null {
    takes(0, arguments.length);
    return this.#machine.get("journal") as Uint8Array<ArrayBuffer> | null;
  }

  /** Under the option `profile`, where the units went of the run or call so far, or else of the last, however that ended. */
  profile(): Profile | null {
    takes(0, arguments.length);
    return this.#machine.get("profile") as Profile | null;
  }

  /** For a program that was compiled to `explain`, what that run or call saw. It quotes the input and the replies. */
  explanation(): Explanation | null {
    takes(0, arguments.length);
    return this.#machine.get("explanation") as Explanation | null;
  }

  /** Under the option `sites`, the state of each inline cache. */
  sites(): Site[] | null {
    takes(0, arguments.length);
    return this.#machine.get("sites") as Site[] | null;
  }

  /** Frees its memory now, and not when JavaScript's collector gets to it. The VM cannot be used afterwards. */
  close(): void {
    takes(0, arguments.length);
    this.#machine.close();
    this.#abandonAsides();
  }

  #start(input: unknown, result?: string): Machine {
    const machine = this.#restart("start", (out) => this.#machine.data(out, input, "input"), result);
    if (machine.settings.isRecorded) machine.task.stamps = new Stamps(this.journal());
    return machine;
  }

  #restart(operation: string, write: (out: Writer) => Writer, result?: string): Machine {
    const machine = this.#machine;
    return machine.begin(() => {
      if (machine.task.isOver && this.#asides.length === 0) return write(machine.request(operation));
      // The library abandons what is paused before it looks at an input or a journal, so another machine tries those first.
      const fields = write(Writer.take()).finish();
      const trial = this.#successor(this.#program, machine.settings.silenced());
      try {
        trial.send(trial.request(operation).raw(fields));
      } finally {
        trial.close();
      }
      this.#abandonAsides();
      return machine.request(operation).raw(fields);
    }, result);
  }

  #idOf(request: RequestKey): number {
    if (Object(request) !== request) return count(request, "request");
    const id = count((request as Request).id, "request");
    this.#machine.task.stamps.check(request as Request, () => this.requests);
    return id;
  }

  #abandonAsides(): void {
    for (const task of this.#asides.splice(0)) task.end();
  }

  #checkNotAwaited(): void {
    if (this.#machine.task.isAwaited) throw usage("the run or call is being awaited already");
  }

  #settle(request: RequestKey, write: (out: Writer) => Writer): void {
    const machine = this.#machine;
    const id = this.#idOf(request);
    machine.checkIdle();
    machine.send(write(machine.request("settle").number(id)));
    machine.task.answered(id);
  }

  #successor(program: Program, settings = this.#machine.settings): Machine {
    // This throws if the VM is closed or in use.
    this.#machine.get("cost");
    const next = Machine.forVm(compiled(program), settings, this.#machine);
    this.#copyGlobals(next);
    return next;
  }

  #copyGlobals(next: Machine, copied?: ReadonlyMap<string, Uint8Array>): void {
    for (const [name, data] of this.#globals) {
      try {
        if (copied?.get(name) !== data) next.copyGlobal(name, data);
      } catch (error) {
        // The new version's engine need not declare it.
        if (!(error instanceof TollgateError && error.kind === "usage")) throw error;
      }
    }
  }

  #succeed(program: Program, next: Machine, loaded: Outcome): Outcome<Loss[]> {
    const older = this.#machine;
    const isLoaded = this.functions.length + this.variables.length > 0;
    // A call that is paused must not be caught between the halves of an assignment.
    const isAside = isLoaded && !older.task.isOver;
    if (isAside) this.setAside();
    try {
      const value = isLoaded ? (next.send(next.request("keepVariables").id(older.seat.id)).value() as Loss[]) : [];
      this.close();
      [this.#program, this.#machine] = [program, next];
      return { ...loaded, value };
    } catch (error) {
      if (isAside) this.takeUp();
      throw error;
    }
  }
}
