// Turns JavaScript's values into data for a script, or says where and why it cannot.

import { TollgateError } from "../errors.js";
import { Decimal, Json, fitsDecimal, loneSurrogate } from "../values.js";
import * as tags from "./tags.js";
import type { Writer } from "./writer.js";

const MOST_DEPTH = 1000;

/** The most steps of a path, and the most characters of a key, that a message shows. */
const MOST_STEPS = 16;
const MOST_KEY_CHARACTERS = 40;

/** The least that a value takes in a script's heap. */
const VALUE_BYTES = 16;

/** The greatest memory limit that has any effect where addresses have 32 bits. */
const MOST_MEMORY = 2 ** 30;

/** The machine that some data is for. */
export interface Lender {
  readonly memory: number;
  /** The id of the handle to an object and the name of its type, if its class is declared as one. */
  lend(object: object): readonly [number, string] | undefined;
}

/** Writes a piece of data, which an error calls `root`. An exception of the host's is the error's `cause`. */
export function writeData(out: Writer, value: unknown, root: string, lender: Lender): Writer {
  const head = out.skip(4);
  try {
    new Conversion(out, lender).value(value, 0);
  } catch (error) {
    if (error instanceof Refusal) throw error.explain(root);
    throw isOverflow(error)
      ? new TollgateError("depth", `${root}: JavaScript's stack has run out`, { cause: error })
      : new TollgateError("aborted", `${root}: a getter or a \`toJSON\` threw`, { cause: error });
  }
  out.fill(head, out.length - head - 4);
  return out;
}

/** Firefox has a class of its own for this. */
function isOverflow(error: unknown): boolean {
  return error instanceof RangeError
    ? error.message.includes("call stack")
    : error instanceof Error && error.name === "InternalError";
}

/** Why some data cannot cross. It gathers the path on its way out, so data that does cross pays nothing for that. */
class Refusal extends Error {
  /** Each object that holds the fault with the key that leads on, outermost first. */
  readonly path: (readonly [object, unknown])[] = [];
  readonly kind: "input" | "memory";

  constructor(message: string, kind: Refusal["kind"] = "input") {
    super(message);
    this.kind = kind;
  }

  explain(root: string): TollgateError {
    const holders = this.path.map(([holder]) => holder);
    const again = holders.findIndex((holder, index) => holders.indexOf(holder) < index);
    if (again < 0 && this.kind === "memory") return new TollgateError("memory", `${root}: ${this.message}`);
    const steps = this.path.slice(0, again < 0 ? undefined : again).map(([, key]) => step(key));
    const path = steps.slice(0, MOST_STEPS).join("") + (steps.length > MOST_STEPS ? "…" : "");
    return new TollgateError("input", `${root}${path}: ${again < 0 ? this.message : "the data contains itself"}`);
  }
}

function within(error: unknown, holder: object, key: unknown): unknown {
  if (error instanceof Refusal) error.path.unshift([holder, key]);
  return error;
}

function step(key: unknown): string {
  if (typeof key !== "string") return `[${isKey(key) ? String(key) : "…"}]`;
  const shown = key.length > MOST_KEY_CHARACTERS ? `${key.slice(0, MOST_KEY_CHARACTERS)}…` : key;
  return /^[\p{L}\p{N}_]+$/u.test(shown) ? `.${shown}` : `[${JSON.stringify(shown)}]`;
}

function isKey(key: unknown): key is string | boolean | null | number | bigint {
  if (typeof key === "bigint") return BigInt.asIntN(64, key) === key;
  return key === null || typeof key === "string" || typeof key === "boolean" || Number.isSafeInteger(key);
}

function tooLarge(): Refusal {
  return new Refusal("the data does not fit the memory limit", "memory");
}

class Conversion {
  readonly #out: Writer;
  readonly #lender: Lender;
  /** Shared data unfolds, so the work stops once either shows that it cannot fit. Keys take more here than in the heap. */
  #valuesLeft: number;
  readonly #mostBytes: number;

  constructor(out: Writer, lender: Lender) {
    const memory = Math.min(lender.memory, MOST_MEMORY);
    this.#out = out;
    this.#lender = lender;
    this.#valuesLeft = memory / VALUE_BYTES + 1024;
    this.#mostBytes = out.length + Math.min(2 * memory + (4 << 20), MOST_MEMORY);
  }

  value(value: unknown, depth: number): void {
    switch (typeof value) {
      case "string":
        this.#text(tags.TEXT, value);
        break;
      case "number":
        this.#number(value);
        break;
      case "boolean":
        this.#out.byte(value ? tags.TRUE : tags.FALSE);
        break;
      case "bigint":
        this.#bigint(value);
        break;
      case "undefined":
      case "object":
        if (value === null || value === undefined) this.#out.byte(tags.NULL);
        else this.#object(value, depth, true);
        break;
      default:
        throw new Refusal(`a ${typeof value} is no data`);
    }
  }

  #text(tag: number, text: string): void {
    if (this.#out.length + text.length > this.#mostBytes) throw tooLarge();
    if (!this.#out.byte(tag).isAsciiText(text) && loneSurrogate(text) >= 0) {
      throw new Refusal(
        `the string has a lone surrogate at index ${String(loneSurrogate(text))}, so it is no Unicode text`,
      );
    }
  }

  #number(number: number): void {
    if ((number | 0) === number) this.#out.byte(tags.SMALL).id(number);
    // These are the whole numbers that the command would not read as floats from JSON.
    else if (Number.isInteger(number) && number >= -(2 ** 63) && number < 2 ** 64) this.#bigint(BigInt(number));
    else this.#out.byte(tags.FLOAT).number(number);
  }

  #bigint(int: bigint): void {
    if (BigInt.asIntN(64, int) === int) this.#out.byte(tags.INT).word(int);
    else if (fitsDecimal(int)) this.#text(tags.DECIMAL, String(int));
    else throw new Refusal("the BigInt is too large: a script's numbers hold 96 bits");
  }

  #enter(tag: number, count: number, depth: number): void {
    if (depth >= MOST_DEPTH) throw new Refusal("the data is nested over 1,000 deep");
    if ((this.#valuesLeft -= count) < 0) throw tooLarge();
    this.#out.byte(tag).id(count);
  }

  #object(object: object, depth: number, mayReplace: boolean): void {
    const prototype: unknown = Object.getPrototypeOf(object);
    if (prototype === Array.prototype) {
      this.#list(object as unknown[], depth);
    } else if ((prototype === Object.prototype || prototype === null) && !("toJSON" in object)) {
      this.#record(object, depth);
    } else {
      this.#instance(object, depth, mayReplace);
    }
  }

  /** An object of some class, or of another realm. */
  #instance(object: object, depth: number, mayReplace: boolean): void {
    const handle = this.#lender.lend(object);
    const kind = Object.prototype.toString.call(object).slice("[object ".length, -1);
    if (handle) {
      this.#out.byte(tags.HANDLE).id(handle[0]).text(handle[1]);
    } else if (object instanceof Decimal) {
      this.#text(tags.DECIMAL, object.toString());
    } else if (object instanceof Json) {
      this.#text(object.decimals ? tags.DECIMAL_JSON : tags.JSON_TEXT, object.text);
    } else if (kind === "Date" && Number.isNaN((object as Date).getTime())) {
      throw new Refusal("the Date is invalid");
    } else if (ArrayBuffer.isView(object) && kind !== "DataView") {
      this.#list(object as Uint8Array, depth);
    } else if (mayReplace && "toJSON" in object && typeof object.toJSON === "function") {
      const replacement = (object as { toJSON(): unknown }).toJSON();
      if (typeof replacement === "object" && replacement !== null) this.#object(replacement, depth, false);
      else this.value(replacement, depth);
    } else if (kind === "Array" || kind === "Set") {
      this.#list(kind === "Set" ? [...(object as Set<unknown>)] : (object as unknown[]), depth, object);
    } else if (kind === "Map") {
      this.#map(object as Map<unknown, unknown>, depth);
    } else if (kind === "Object") {
      this.#record(object, depth);
    } else {
      throw new Refusal(`${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind} is no data`);
    }
  }

  #list(list: ArrayLike<unknown>, depth: number, holder: object = list): void {
    const { length } = list;
    this.#enter(tags.LIST, length, depth);
    let index = 0;
    try {
      for (; index < length; index++) this.value(list[index], depth + 1);
    } catch (error) {
      throw within(error, holder, index);
    }
  }

  #record(record: object, depth: number): void {
    const keys = Object.keys(record);
    this.#enter(tags.MAP, keys.length, depth);
    const head = this.#out.length - 4;
    let count = 0;
    let key;
    try {
      for (key of keys) {
        const value = (record as Record<string, unknown>)[key];
        if (value === undefined) continue;
        this.#text(tags.TEXT, key);
        this.value(value, depth + 1);
        count++;
      }
    } catch (error) {
      throw within(error, record, key);
    }
    this.#out.fill(head, count);
  }

  #map(map: Map<unknown, unknown>, depth: number): void {
    const entries = [...map];
    this.#enter(tags.MAP, entries.length, depth);
    for (const [key, value] of entries) {
      if (!isKey(key)) throw new Refusal("a map's key must be null, a bool, an int or a string");
      try {
        this.value(key, depth + 1);
        this.value(value, depth + 1);
      } catch (error) {
        throw within(error, map, key);
      }
    }
  }
}
