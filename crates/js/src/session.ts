import { takes, text } from "./checks.js";
import { type Engine, environment } from "./engine.js";
import { runner } from "./instance.js";
import { checkSource } from "./program.js";
import type { Outcome } from "./reports.js";
import { Machine } from "./running/machine.js";
import { type AsyncOptions, RUN_OPTIONS, type RunOptions, Settings, signalOf } from "./running/settings.js";
import { request } from "./wire/writer.js";

/** The engine of a console. Each entry sees the names that those before it defined, and has the whole cost limit to itself. */
export class Session {
  readonly #machine: Machine;

  constructor(engine: Engine, options: RunOptions = {}) {
    takes(2, arguments.length);
    const settings = new Settings(options, RUN_OPTIONS);
    this.#machine = Machine.forSession(environment(engine), settings);
    for (const [name, value] of settings.globals) this.setGlobal(name, value);
  }

  /** Whether another line is needed to finish an entry. */
  static isIncomplete(source: string): boolean {
    takes(1, arguments.length);
    return runner.instance.send(request("isIncomplete").text(text(source, "source"))).value() as boolean;
  }

  /** Runs an entry. One that fails defines nothing. */
  run<T = unknown>(source: string): Outcome<T> {
    takes(1, arguments.length);
    return this.#start(source).finish() as Outcome<T>;
  }

  async runAsync<T = unknown>(source: string, options: AsyncOptions = {}): Promise<Outcome<T>> {
    takes(2, arguments.length);
    const signal = signalOf(options);
    return this.#start(source).finishAsync(signal) as Promise<Outcome<T>>;
  }

  /** Stops the entry in progress, if there is one. */
  cancel(): void {
    takes(0, arguments.length);
    this.#machine.cancel();
  }

  /** Gives `input` a value. */
  setInput(input: unknown): void {
    takes(1, arguments.length);
    const machine = this.#machine;
    machine.begin(() => machine.data(machine.request("setInput"), input, "input")).task.end();
  }

  setGlobal(name: string, value: unknown): void {
    takes(2, arguments.length);
    this.#machine.setGlobal(text(name, "name"), value);
  }

  /** The words that could replace the last one of a text, which begins at the index `start`. */
  complete(source: string): { start: number; words: string[] } {
    takes(1, arguments.length);
    return this.#ask("complete", source) as { start: number; words: string[] };
  }

  /** What a name or a builtin is. */
  help(name: string): string {
    takes(1, arguments.length);
    return this.#ask("help", name) as string;
  }

  /** Frees its memory now, and not when JavaScript's collector gets to it. */
  close(): void {
    takes(0, arguments.length);
    this.#machine.close();
  }

  #start(source: string): Machine {
    return this.#machine.begin(() => this.#machine.request("startEntry").text(checkSource(source, "<entry>")));
  }

  #ask(operation: string, about: string): unknown {
    return this.#machine.send(this.#machine.request(operation).text(text(about, "text"))).value();
  }
}
