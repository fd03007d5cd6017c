// A machine in the module, and every way to take its runs on. `Program.run`, `Vm` and `Session` are made of this.

import type { Environment, Imports } from "../environment.js";
import { TollgateError, usage } from "../errors.js";
import { type Ending, type Host, type Made, Overruling, runner } from "../instance.js";
import type { Compiled } from "../program.js";
import type { Outcome, Request } from "../reports.js";
import { type Lender, writeData } from "../wire/data.js";
import type { Borrower, Reader } from "../wire/reader.js";
import { Writer, request } from "../wire/writer.js";
import { answer, writeAnswer } from "./answers.js";
import { type Callback, type Seat, idOf, makeCallback } from "./callbacks.js";
import { Handles } from "./handles.js";
import type { Limits, Settings } from "./settings.js";
import { type Settled, Task, nextTurn } from "./task.js";

/** The first field of the response to a step, as in `rust/running/machine.rs`. */
const WAITING = 1;
const FINISHED = 2;

/** A promised run looks at the clock after so many units, and lets the event loop turn after so many milliseconds. */
const SLICE_UNITS = 100_000;
const TURN_MILLISECONDS = 4;

/** A machine that has held more is not kept for the next run, since it holds its heap until then. */
const MOST_SPARE_BYTES = 32 << 10;

function vacate(seat: Seat, keeper?: Made): void {
  if (!seat.isTaken) return;
  seat.isTaken = false;
  seat.instance.holders--;
  if (keeper && keeper.spare === undefined && !keeper.isDropped) keeper.spare = seat.id;
  else seat.instance.drop(seat.id);
  seat.instance.tidy();
}

const forgotten = new FinalizationRegistry<Seat>(vacate);

export class Machine implements Host, Lender, Borrower {
  readonly environment: Environment;
  readonly settings: Settings;
  readonly seat: Seat;
  /** Whether it outlives its run. */
  readonly keepsState: boolean;
  /** The run or call in progress, or else the last. */
  task = Task.none();
  /** For a session, those of the entry that is being compiled. */
  imports: Imports | undefined;
  /** Whether its host function is running. */
  #isBusy = false;
  #handles: Handles | undefined;
  /** The program that may have it for its next run. */
  #keeper: Made | undefined;

  private constructor(environment: Environment, settings: Settings, made: Made, id: number, keepsState: boolean) {
    this.environment = environment;
    this.settings = settings;
    this.seat = { instance: made.instance, id, isTaken: true };
    this.keepsState = keepsState;
    made.instance.holders++;
    if (keepsState) forgotten.register(this, this.seat, this);
  }

  static forOneRun({ environment, recipe }: Compiled, settings: Settings): Machine {
    const made = recipe.in(runner);
    const spare = settings.onPrint ? undefined : made.spare;
    if (spare !== undefined) made.spare = undefined;
    const machine = new Machine(environment, settings, made, spare ?? Machine.#make(made, settings, false), false);
    if (!settings.onPrint) machine.#keeper = made;
    return machine;
  }

  /** A VM, which shares the handles of an older version of its program if there is one. */
  static forVm({ environment, recipe }: Compiled, settings: Settings, older?: Machine): Machine {
    const made = recipe.in(runner);
    const machine = new Machine(environment, settings, made, Machine.#make(made, settings, false, older), true);
    machine.#handles = older?.handles;
    return machine;
  }

  static forSession(environment: Environment, settings: Settings): Machine {
    const made = environment.recipe.in(runner);
    return new Machine(environment, settings, made, Machine.#make(made, settings, true), true);
  }

  static #make({ instance, id }: Made, settings: Settings, isSession: boolean, older?: Machine): number {
    const out = settings.write(request("machine").id(id).flag(isSession));
    return instance.send(out.optional(older, ({ seat }) => out.id(seat.id))).number();
  }

  get isClosed(): boolean {
    return !this.seat.isTaken || this.seat.instance.isRetired;
  }

  close(): void {
    if (this.#isBusy) throw usage("a VM cannot be closed by its own host function");
    this.task.end();
    if (this.keepsState) forgotten.unregister(this);
    vacate(this.seat, this.#keeper);
  }

  // What the instance and the conversions need.

  get handles(): Handles {
    return (this.#handles ??= new Handles());
  }

  get borrower(): this {
    return this;
  }

  get memory(): number {
    return Math.max(this.settings.limits.memory, this.task.isOver ? 0 : this.task.memory);
  }

  get ending(): Ending | undefined {
    return this.task.ending;
  }

  set ending(ending: Ending | undefined) {
    this.task.ending = ending;
  }

  lend(object: object): readonly [number, string] | undefined {
    return this.environment.types.size > 0 ? this.handles.lend(object, this.environment.types) : undefined;
  }

  object(id: number): unknown {
    return this.handles.object(id);
  }

  callback(id: number): Callback {
    this.#keeper = undefined;
    return makeCallback(this, id);
  }

  answer(kind: number, question: Reader): Writer {
    return answer(this, this.task, kind, question);
  }

  // Requests.

  request(operation: string): Writer {
    return request(operation).id(this.seat.id);
  }

  /** Sends a request that a host function may make too. */
  ask(fields: Writer): Reader {
    if (!this.seat.isTaken) throw usage("the VM has been closed");
    return this.seat.instance.send(fields, this);
  }

  send(fields: Writer): Reader {
    this.checkIdle();
    this.#isBusy = true;
    try {
      return this.ask(fields);
    } finally {
      this.#isBusy = false;
    }
  }

  /** The result of an operation that has no fields. */
  get(operation: string): unknown {
    return this.send(this.request(operation)).value();
  }

  /** Writes data for a request. Meanwhile a getter in it can no more use this machine than a host function can. */
  data(out: Writer, value: unknown, root: string): Writer {
    this.checkIdle();
    this.#isBusy = true;
    try {
      return writeData(out, value, root, this);
    } finally {
      this.#isBusy = false;
    }
  }

  checkIdle(): void {
    if (this.#isBusy)
      throw usage("a host function cannot use the VM that has called it, except to `cancel` or `revoke`");
  }

  /** The calls that wait for an answer. */
  get requests(): Request[] {
    const requests = this.get("requests") as Request[];
    this.task.stamps.mark(requests);
    return requests;
  }

  /** Gives the value as it was written, for `copyGlobal`. */
  setGlobal(name: string, value: unknown): Uint8Array {
    return this.handles.pinning(name, () => {
      const data = this.data(Writer.take(), value, name).finish();
      this.copyGlobal(name, data);
      return data;
    });
  }

  /** Takes the global of a machine whose handles it shares. One that has been revoked is not lent again. */
  copyGlobal(name: string, data: Uint8Array): void {
    this.send(this.request("setGlobal").text(name).raw(data));
  }

  setLimits(given: Limits): void {
    const limits = this.settings.limitsWith(given);
    this.send(this.settings.writeLimits(this.request("setLimits"), limits));
    this.settings.limits = limits;
  }

  revoke(object: object): void {
    const handle = this.handles.withdraw(object);
    if (handle) this.ask(this.request("revoke").id(handle[0]).text(handle[1]));
  }

  sweep(): void {
    this.#handles?.keepOnly(this.ask(this.request("sweep")).value() as number[]);
  }

  sweepIfDue(): void {
    if (this.#handles?.needsSweep) this.sweep();
  }

  // Runs.

  /** Begins a run or call in place of any that is paused. `write` gives the request, and may throw before anything changes. */
  begin(write: () => Writer, result = this.settings.result): this {
    this.checkIdle();
    if (this.task.isCancelled && !this.task.isOver) this.#endCancelled();
    if (this.task.isAwaited && !this.task.isOver) {
      throw usage("the VM has a run or call in progress: await that, `cancel` it or `setAside`");
    }
    this.sweepIfDue();
    const fields = write();
    this.task.end();
    this.task = new Task(result, this.settings.limits.memory);
    try {
      this.send(fields);
    } catch (error) {
      this.#end(error);
      throw error;
    }
    return this;
  }

  /** A run that is cancelled ends at its next step, which its promise has yet to take. */
  #endCancelled(): void {
    try {
      this.step(1);
    } catch (error) {
      if (!(error instanceof TollgateError)) throw error;
      this.task.error = error;
    }
  }

  startAfresh(input: unknown): this {
    return this.begin(() => {
      const out = this.settings.writeLimits(this.request("startAfresh"));
      out.list(this.settings.globals, ([name, value]) => this.data(out.text(name), value, name));
      const fields = this.data(out, input, "input");
      if (fields.length > MOST_SPARE_BYTES) this.#keeper = undefined;
      return fields;
    });
  }

  start(input: unknown, result?: string): this {
    return this.begin(() => this.data(this.request("start"), input, "input"), result);
  }

  startCall(callee: string | Callback, values: readonly unknown[]): this {
    this.begin(() => {
      const isNamed = typeof callee === "string";
      const out = isNamed ? this.request("startCall").text(callee) : this.request("startInvoke").id(idOf(callee, this));
      out.list(values, (value, index) => this.data(out, value, `arguments[${String(index)}]`));
      return this.task.isOver ? out : this.#rehearseCall(out.finish());
    });
    this.task.isCall = true;
    return this;
  }

  /** The library abandons what is paused before it looks at a call, so the call is first tried with that set aside. */
  #rehearseCall(fields: Uint8Array): Writer {
    if (!this.task.isCall) throw usage("nothing can be called until the script's top level has run to its end");
    try {
      this.send(this.request("setAside"));
    } catch {
      // The paused call has failed, so there is nothing to keep.
      return Writer.take().raw(fields);
    }
    try {
      this.send(Writer.take().raw(fields));
    } finally {
      this.send(this.request("takeUp"));
    }
    return Writer.take().raw(fields);
  }

  /** Goes on for about so many units, and gives the outcome if there is one by then. */
  step(units: number): Outcome | undefined {
    const { task } = this;
    this.checkIdle();
    try {
      if (task.settled) for (const settled of task.settled.splice(0)) if (!task.ending) this.#hear(settled);
      const response = this.send(
        this.request("step")
          .flag(this.keepsState || task.isAwaited)
          .number(units)
          .text(task.result),
      );
      const progress = response.number();
      task.isWaiting = progress === WAITING;
      if (progress !== FINISHED) return undefined;
      const cost = response.number();
      const peakMemory = response.number();
      const output = response.text();
      const outcome = { value: response.data("result", { cost, output, peakMemory }), cost, output, peakMemory };
      task.keep?.();
      this.#end(outcome);
      return outcome;
    } catch (error) {
      this.#end(error);
      if (error instanceof TollgateError && error.openRequests.length > 0) task.stamps.mark(error.openRequests);
      if (error instanceof TollgateError && error.kind === "host" && error.message === task.failure?.message) {
        Object.defineProperty(error, "cause", { value: task.failure, writable: true, configurable: true });
      }
      throw error;
    }
  }

  #end(end: unknown): void {
    const { peakMemory = Infinity } = Object(end) as Partial<Outcome>;
    if (peakMemory > MOST_SPARE_BYTES) this.#keeper = undefined;
    this.task.end();
  }

  /** Tells the script what a promise has come to. */
  #hear({ id, name, isReply, value }: Settled): void {
    if (!this.task.pending?.delete(id)) return;
    let fields;
    try {
      fields = writeAnswer(this, this.request("settle").number(id), name, isReply, value);
    } catch (cause) {
      this.abort(id, name, cause instanceof Overruling ? cause.error : { cause });
      return;
    }
    try {
      this.send(fields);
    } catch (error) {
      // An answer that does not fit its schema or the memory limit leaves the request open. Any other error has ended the run.
      if (!(error instanceof TollgateError) || error.kind === "aborted" || error.kind === "journal") throw error;
      this.abort(id, name, error);
    }
  }

  /** Answers a request with an exception, which ends the run at its next step. */
  abort(id: number, name: string, ending: Ending): void {
    this.send(this.request("abort").number(id).text(name));
    this.task.ending = ending;
    this.task.answered(id);
  }

  finish(): Outcome {
    for (;;) {
      const outcome = this.step(Infinity);
      if (outcome) return outcome;
      if (this.task.isWaiting) throw this.#cannotWait();
    }
  }

  async finishAsync(signal: AbortSignal | undefined): Promise<Outcome> {
    const { task } = this;
    if (task.isOver) throw usage("there is no run or call to finish");
    if (task.isAwaited) throw usage("the run or call is being awaited already");
    const cancel = () => {
      task.ending ??= { cause: signal?.reason };
      if (task === this.task) this.cancel();
    };
    task.isAwaited = true;
    signal?.addEventListener("abort", cancel);
    try {
      for (let turned = performance.now(); ;) {
        // Until it is taken up again, a call that is set aside is not the machine's.
        while (task !== this.task && !(task.isOver as boolean)) await task.sleep();
        if (task.isOver as boolean)
          throw task.error ?? new TollgateError("cancelled", "the run or call has been abandoned");
        if (signal?.aborted) cancel();
        const outcome = this.step(SLICE_UNITS);
        if (outcome) return outcome;
        if (task.isWaiting && !task.isCancelled) {
          if (!task.pending?.size) throw this.#cannotWait();
          await task.sleep();
        }
        if (performance.now() - turned >= TURN_MILLISECONDS) {
          await nextTurn();
          turned = performance.now();
        }
      }
    } finally {
      task.isAwaited = false;
      signal?.removeEventListener("abort", cancel);
    }
  }

  cancel(): void {
    if (this.task.isOver || this.isClosed) return;
    this.ask(this.request("cancel"));
    this.task.isCancelled = true;
    this.task.wake();
  }

  #cannotWait(): TollgateError {
    const openRequests = this.requests as [Request, ...Request[]];
    const [{ id, function: name, file, line, column }] = openRequests;
    const message = this.task.pending?.has(id)
      ? `\`${name}\` has returned a promise, so the run must be one that can wait, such as \`runAsync\``
      : `\`${name}\` has no body, so the host must \`step\` a \`Vm\` and \`reply\``;
    this.#keeper = undefined;
    return new TollgateError("usage", message, { file, line, column, cost: this.get("cost") as number, openRequests });
  }
}
