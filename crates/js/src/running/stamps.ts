// Tells a request from one of another run that has the same id.
//
// A stamp is the random name of the run. That of a recorded run also has a digest of how the run began and of the call, which
// is what a restored run can compare, in any process. Like a journal's checksums, it finds accidents and not forgery.
// Hosts store stamps, so the digest must never change.

import { usage } from "../errors.js";
import type { Request } from "../reports.js";

/** Those of `["tollgate journal", 1]`. */
const HEADER_BYTES = 19;

/** Two hashes of 32 bits. */
function digest(units: ArrayLike<number>): string {
  let [low, high] = [0x811c9dc5, units.length];
  for (let index = 0; index < units.length; index++) {
    low = Math.imul(low ^ (units[index] as number), 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ low, 0x85ebca6b);
  }
  return `${(low >>> 0).toString(36)}-${(high >>> 0).toString(36)}`;
}

/** The unsigned int of CBOR at an offset, and the offset after it. */
function readCount(bytes: Uint8Array, at: number): [count: number, end: number] {
  const head = bytes[at] as number;
  if (head < 24) return [head, at + 1];
  const end = at + 1 + 2 ** (head - 24);
  return [bytes.subarray(at + 1, end).reduce((count, byte) => 256 * count + byte, 0), end];
}

/** The entry that has the digests of the sources, the globals and the input. Its frame is `[length, check, entry, sum]`. */
function firstEntry(journal: Uint8Array): Uint8Array {
  const [length, check] = readCount(journal, HEADER_BYTES + 1);
  const [, entry] = readCount(journal, check);
  return journal.subarray(entry, entry + length);
}

function spell(_key: string, value: unknown): unknown {
  if (value instanceof Map) return [...value];
  return typeof value === "bigint" ? String(value) : value;
}

/** Those of one run or call. */
export class Stamps {
  readonly #run = crypto.getRandomValues(new BigUint64Array(1)).join();
  readonly #start: string | undefined;
  readonly #isRestored: boolean;

  constructor(journal: Uint8Array | null = null, isRestored = false) {
    this.#start = journal ? digest(firstEntry(journal)) : undefined;
    this.#isRestored = isRestored;
  }

  /** Gives its stamp to each request that has just been read. */
  mark(requests: readonly Request[]): void {
    for (const request of requests) {
      const call = [this.#start, request.id, request.function, request.cost, request.arguments];
      const shared = this.#start ? `:${digest(new TextEncoder().encode(JSON.stringify(call, spell)))}` : "";
      Object.assign(request, { stamp: this.#run + shared });
    }
  }

  /** Throws unless a request is of this run, or is the same call as an open one from before this run was saved. */
  check({ id, stamp }: Request, open: () => readonly Request[]): void {
    if (typeof stamp !== "string") throw usage("expected one of `requests`, or its id");
    const [run, shared] = stamp.split(":");
    if (run === this.#run) return;
    if (this.#isRestored && shared) {
      const own = open().find((request) => request.id === id);
      // One that is not open is refused as such.
      if (!own || own.stamp.endsWith(`:${shared}`)) return;
    }
    throw usage(`request ${String(id)} belongs to another run`);
  }
}
