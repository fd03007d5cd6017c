// Reads data from a module's memory. It runs no code of the host's, so the memory stays as it is meanwhile.

import { TollgateError } from "../errors.js";
import { Decimal } from "../values.js";
import * as tags from "./tags.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A longer text is worth a call of the decoder. */
const MOST_LOOPED = 12;

/** What the ids in a machine's data stand for. */
export interface Borrower {
  object(id: number): unknown;
  callback(id: number): unknown;
}

export class Reader {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #borrower: Borrower | undefined;
  #at: number;
  /** A key under which a script has put a function that JavaScript would call of its own accord. */
  #hook: string | undefined;

  constructor(bytes: Uint8Array, view: DataView, at: number, borrower: Borrower | undefined) {
    this.#bytes = bytes;
    this.#view = view;
    this.#at = at;
    this.#borrower = borrower;
  }

  number(): number {
    return this.value() as number;
  }

  text(): string {
    return this.value() as string;
  }

  /** A value of a script's, which an error calls `root`. It must not run within the host's `await` or `JSON.stringify`. */
  data(root: string, details?: Partial<TollgateError>): unknown {
    const value = this.value();
    if (this.#hook === undefined) return value;
    const message = `${root}: a function cannot be under the key \`${this.#hook}\`, where JavaScript would call it unasked`;
    throw new TollgateError("mismatch", message, details);
  }

  value(): unknown {
    const tag = this.#bytes[this.#at++];
    switch (tag) {
      case tags.NULL:
        return null;
      case tags.FALSE:
        return false;
      case tags.TRUE:
        return true;
      case tags.SMALL:
        return this.#view.getInt32(this.#skip(4), true);
      case tags.INT: {
        const int = this.#view.getBigInt64(this.#skip(8), true);
        return Number.isSafeInteger(Number(int)) ? Number(int) : int;
      }
      case tags.FLOAT:
        return this.#view.getFloat64(this.#skip(8), true);
      case tags.TEXT:
        return this.#text();
      case tags.DECIMAL:
        return new Decimal(this.#text());
      case tags.LIST:
        return this.#list();
      case tags.OBJECT:
        return this.#object();
      case tags.MAP:
        return this.#map();
      case tags.HANDLE:
        return this.#borrower?.object(this.#count());
      case tags.CALLBACK:
        return this.#borrower?.callback(this.#count());
      case tags.BYTES:
        return this.#bytes.slice(this.#skip(this.#count()), this.#at);
      default:
        throw new Error(`no data from a script has the tag ${String(tag)}`);
    }
  }

  #skip(bytes: number): number {
    return (this.#at += bytes) - bytes;
  }

  #count(): number {
    return this.#view.getUint32(this.#skip(4), true);
  }

  #text(): string {
    const start = this.#skip(this.#count());
    const end = this.#at;
    const bytes = this.#bytes;
    if (end - start <= MOST_LOOPED) {
      let text = "";
      let at = start;
      for (; at < end && (bytes[at] as number) < 0x80; at++) text += String.fromCharCode(bytes[at] as number);
      if (at === end) return text;
    }
    return decoder.decode(bytes.subarray(start, end));
  }

  #list(): unknown[] {
    const list = [];
    for (let left = this.#count(); left > 0; left--) list.push(this.value());
    return list;
  }

  #object(): object {
    const object: Record<string, unknown> = {};
    for (let left = this.#count(); left > 0; left--) {
      const key = this.text();
      const value = this.value();
      if (typeof value === "function" && (key === "then" || key === "toJSON" || key in Object.prototype))
        this.#hook = key;
      // Assigning to what is inherited would set the prototype for `__proto__`, and fail where prototypes are frozen.
      if (key in object)
        Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
      else object[key] = value;
    }
    return object;
  }

  #map(): Map<unknown, unknown> {
    const map = new Map<unknown, unknown>();
    for (let left = this.#count(); left > 0; left--) map.set(this.value(), this.value());
    return map;
  }
}
