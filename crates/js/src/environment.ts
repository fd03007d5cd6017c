// An engine as it was at one moment, which is what a program keeps.

import { type Ending, type Host, Recipe } from "./instance.js";
import type { Reader } from "./wire/reader.js";
import { Writer, request } from "./wire/writer.js";

/** Where imports come from: the text of each module by its name, or a function that gives one, or nothing if there is none. */
export type Modules =
  | Readonly<Record<string, string>>
  | ReadonlyMap<string, string>
  | ((name: string) => string | null | undefined);

/** @internal */
export interface Body {
  readonly name: string;
  readonly withCall: boolean;
  /** A member's first argument is its object, and the call comes after that. */
  readonly isMember: boolean;
  readonly run: (...values: unknown[]) => unknown;
}

/** About how much more an engine takes than its description. */
const ENGINE_FACTOR = 8;
const ENGINE_BYTES = 2048;

/** @internal */
export class Environment {
  readonly prices: string;
  readonly modules: Modules | undefined;
  readonly bodies: readonly Body[];
  /** The name of each type of handle, by the prototype of its objects. */
  readonly types: ReadonlyMap<unknown, string>;
  readonly recipe: Recipe;

  constructor(parts: Pick<Environment, "prices" | "modules" | "bodies" | "types">, items: readonly Uint8Array[]) {
    this.prices = parts.prices;
    this.modules = parts.modules;
    this.bodies = parts.bodies;
    this.types = parts.types;
    this.recipe = new Recipe((module) => {
      const fields = request("engine").text(parts.prices);
      const bytes = ENGINE_BYTES + ENGINE_FACTOR * fields.list(items, (item) => fields.raw(item)).length;
      return [module.instance.send(fields).number(), bytes];
    });
  }
}

/** @internal Answers for the modules of one script. It asks for each once, so that the script compiles alike every time. */
export class Imports implements Host {
  ending: Ending | undefined;
  readonly #modules: Modules | undefined;
  #texts: Map<string, string> | undefined;

  constructor(modules: Modules | undefined) {
    this.#modules = modules;
  }

  answer(_: number, question: Reader): Writer {
    const name = question.text();
    const text = this.#texts?.get(name) ?? this.#load(name);
    if (typeof text === "string") {
      (this.#texts ??= new Map()).set(name, text);
      return Writer.take().flag(true).text(text);
    }
    const reason = text === undefined || text === null ? "there is no such module" : "`modules` must give a string";
    return Writer.take()
      .flag(false)
      .text(this.#modules ? reason : "this host allows no imports");
  }

  #load(name: string): unknown {
    const modules = this.#modules;
    if (typeof modules === "function") return modules(name);
    if (modules instanceof Map) return modules.get(name);
    return modules && Object.hasOwn(modules, name) ? (modules as Record<string, string>)[name] : undefined;
  }
}

/** @internal The name of the type of handle that an object is of, by its nearest class that is declared. */
export function typeOf(object: object, types: ReadonlyMap<unknown, string>): string | undefined {
  let prototype: unknown = types.size > 0 ? Object.getPrototypeOf(object) : null;
  while (prototype !== null && !types.has(prototype)) prototype = Object.getPrototypeOf(prototype);
  return types.get(prototype);
}
