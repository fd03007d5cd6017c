import { takes } from "./checks.js";
import { usage } from "./errors.js";
import { runner } from "./instance.js";
import type { Declarations } from "./reports.js";
import { request } from "./wire/writer.js";

function checkBytes(bytes: Uint8Array): Uint8Array {
  if (ArrayBuffer.isView(bytes) && bytes.byteLength === bytes.length) return bytes;
  throw usage("a journal's bytes must be a `Uint8Array`");
}

/** A saved run, from any language that hosts Tollgate. `Vm.restore` takes it, or just its bytes. */
export class Journal {
  /** Its bytes, less a last entry that is torn. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** The price list that the engine must have. */
  readonly prices: string;
  /** Whether a crash has torn its last entry. If so, cut the file to the length of `bytes` before appending to it. */
  readonly isTorn: boolean;

  /** Throws an error of kind `journal` if the bytes are damaged. */
  constructor(bytes: Uint8Array) {
    takes(1, arguments.length);
    const response = runner.instance.send(request("readJournal").bytes(checkBytes(bytes)));
    const { prices, isTorn, length } = response.value() as { prices: string; isTorn: boolean; length: number };
    this.bytes = new Uint8Array(bytes.subarray(0, length));
    this.prices = prices;
    this.isTorn = isTorn;
  }

  /** What an engine must declare for the run's script to compile, so that it can be replayed with no host. */
  declarations(): Declarations {
    takes(0, arguments.length);
    return runner.instance.send(request("journalDeclarations").bytes(this.bytes)).value() as Declarations;
  }
}
