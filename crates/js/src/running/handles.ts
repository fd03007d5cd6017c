// The objects that a machine's script holds as handles.

import { typeOf } from "../environment.js";

/** Fewer are not worth asking about. */
const LEAST_SWEPT = 64;

export class Handles {
  readonly #objects = new Map<number, object>();
  readonly #handles = new Map<object, readonly [number, string]>();
  #nextId = 0;
  #sweepAt = LEAST_SWEPT;
  /** Those in the value of each global, which the script may have yet to get. */
  readonly #pinned = new Map<string, number[]>();
  #pinning: number[] | undefined;

  lend(object: object, types: ReadonlyMap<unknown, string>): readonly [number, string] | undefined {
    let handle = this.#handles.get(object);
    if (!handle) {
      const type = typeOf(object, types);
      if (type === undefined) return undefined;
      handle = [this.#nextId, type];
      this.#nextId = (this.#nextId + 1) >>> 0;
      this.#handles.set(object, handle);
      this.#objects.set(handle[0], object);
    }
    this.#pinning?.push(handle[0]);
    return handle;
  }

  /** It is null once the handle is revoked. */
  object(id: number): object | null {
    return this.#objects.get(id) ?? null;
  }

  /** Gives an object's handle, and makes it get a new one when it is next lent. */
  withdraw(object: object): readonly [number, string] | undefined {
    const handle = this.#handles.get(object);
    this.#handles.delete(object);
    if (handle) this.#objects.delete(handle[0]);
    return handle;
  }

  /** Keeps what is lent during some work for as long as it is in the global of this name. */
  pinning<T>(name: string, work: () => T): T {
    const pinned = (this.#pinning = []);
    try {
      const result = work();
      this.#pinned.set(name, pinned);
      return result;
    } finally {
      this.#pinning = undefined;
    }
  }

  get needsSweep(): boolean {
    return this.#objects.size >= this.#sweepAt;
  }

  /** Lets go of each object whose id is not among these. */
  keepOnly(ids: readonly number[]): void {
    const kept = new Set([ids, ...this.#pinned.values()].flat());
    for (const [id, object] of this.#objects) {
      if (kept.has(id)) continue;
      this.#objects.delete(id);
      if (this.#handles.get(object)?.[0] === id) this.#handles.delete(object);
    }
    this.#sweepAt = LEAST_SWEPT + 2 * this.#objects.size;
  }
}
