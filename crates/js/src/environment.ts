// An engine as it was at one moment, which is what a program keeps.

import { type Ending, type Host, Question, Recipe } from "./instance.js";
import { loneSurrogate } from "./values.js";
import type { Reader } from "./wire/reader.js";
import { Writer, request } from "./wire/writer.js";

/** Where imports come from: the text of each module by its name, or a function that gives one, or nothing if there is none. */
export type Modules =
  | Readonly<Record<string, string>>
  | ReadonlyMap<string, string>
  | ((name: string) => string | null | undefined)
  | Resolver;

/** Finds modules whose paths depend on who imports them, as files do. */
export interface Resolver {
  /** The name of the module that a path in `importer` stands for. Two paths to one module must give one name. */
  locate(path: string, importer: string): string | null | undefined;
  /** The text of the module that has this name. */
  load(name: string): string | null | undefined;
}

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

/** @internal Answers for the modules of one script. It asks each thing once, so that the script compiles alike every time. */
export class Imports implements Host {
  ending: Ending | undefined;
  readonly #modules: Modules | undefined;
  #answers: Map<string, string> | undefined;

  constructor(modules: Modules | undefined) {
    this.#modules = modules;
  }

  answer(kind: number, question: Reader): Writer {
    const [name, importer] = question.value() as [string, string];
    const key = JSON.stringify([name, importer]);
    const found =
      this.#answers?.get(key) ?? (kind === Question.LOCATE ? this.#locate(name, importer) : this.#load(name));
    const out = Writer.take();
    if (typeof found === "string" && loneSurrogate(found) < 0) {
      (this.#answers ??= new Map()).set(key, found);
      return out.flag(true).text(found);
    }
    const reason =
      found === undefined || found === null ? "there is no such module" : "`modules` must give Unicode text";
    return out.flag(false).text(this.#modules ? reason : "this host allows no imports");
  }

  #locate(path: string, importer: string): unknown {
    return isResolver(this.#modules) ? this.#modules.locate(path, importer) : path;
  }

  #load(name: string): unknown {
    const modules = this.#modules;
    if (typeof modules === "function") return modules(name);
    if (isResolver(modules)) return modules.load(name);
    if (modules instanceof Map) return modules.get(name);
    return modules && Object.hasOwn(modules, name) ? (modules as Record<string, string>)[name] : undefined;
  }
}

function isResolver(modules: Modules | undefined): modules is Resolver {
  return typeof (modules as Partial<Resolver> | undefined)?.locate === "function";
}

/** @internal The name of the type of handle that an object is of, by its nearest class that is declared. */
export function typeOf(object: object, types: ReadonlyMap<unknown, string>): string | undefined {
  let prototype: unknown = types.size > 0 ? Object.getPrototypeOf(object) : null;
  while (prototype !== null && !types.has(prototype)) prototype = Object.getPrototypeOf(prototype);
  return types.get(prototype);
}
