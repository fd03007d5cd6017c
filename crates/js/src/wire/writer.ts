// Writes the fields of a request or an answer. It has a buffer of its own and not the module's, since a getter in the data
// may use the module meanwhile.

const encoder = new TextEncoder();

/** A longer text is worth a call of the encoder. */
const MOST_LOOPED = 48;

/** A writer that has grown larger is not used again. */
const MOST_KEPT_BYTES = 64 << 10;

const idle: Writer[] = [];

export class Writer {
  #bytes = new Uint8Array(1024);
  #view = new DataView(this.#bytes.buffer);
  length = 0;

  /** An empty writer. */
  static take(): Writer {
    return idle.pop() ?? new Writer();
  }

  /** Copies what was written into `target`, after which the writer must not be used. */
  moveTo(target: Uint8Array, at: number): void {
    const { length } = this;
    if (length <= MOST_LOOPED) {
      for (let index = 0; index < length; index++) target[at + index] = this.#bytes[index] as number;
    } else {
      target.set(this.#bytes.subarray(0, length), at);
    }
    this.length = 0;
    if (this.#bytes.length <= MOST_KEPT_BYTES) idle.push(this);
  }

  /** What was written, after which the writer must not be used. */
  finish(): Uint8Array {
    const bytes = new Uint8Array(this.length);
    this.moveTo(bytes, 0);
    return bytes;
  }

  /** Passes over so many bytes, and gives the offset of the first. */
  skip(bytes: number): number {
    const at = this.length;
    this.length += bytes;
    if (this.length > this.#bytes.length) this.#grow();
    return at;
  }

  #grow(): void {
    const bytes = new Uint8Array(Math.max(2 * this.#bytes.length, this.length + 1024));
    bytes.set(this.#bytes);
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer);
  }

  byte(byte: number): this {
    const at = this.skip(1);
    this.#bytes[at] = byte;
    return this;
  }

  flag(isSet: boolean | undefined): this {
    return this.byte(isSet ? 1 : 0);
  }

  /** Any integer of 32 bits. */
  id(id: number): this {
    this.fill(this.skip(4), id);
    return this;
  }

  /** The same, in four bytes that were passed over. */
  fill(at: number, id: number): void {
    this.#view.setInt32(at, id, true);
  }

  number(number: number): this {
    const at = this.skip(8);
    this.#view.setFloat64(at, number, true);
    return this;
  }

  word(word: bigint): this {
    const at = this.skip(8);
    this.#view.setBigInt64(at, word, true);
    return this;
  }

  /** Fields that were written before. */
  raw(bytes: Uint8Array): this {
    const at = this.skip(bytes.length);
    this.#bytes.set(bytes, at);
    return this;
  }

  bytes(bytes: Uint8Array): this {
    return this.id(bytes.length).raw(bytes);
  }

  /** A text, in which a lone surrogate becomes U+FFFD. */
  text(text: string): this {
    this.isAsciiText(text);
    return this;
  }

  /** The same, which says whether it was all ASCII. */
  isAsciiText(text: string): boolean {
    const { length } = text;
    const head = this.skip(4 + length);
    const start = head + 4;
    if (length <= MOST_LOOPED) {
      const bytes = this.#bytes;
      let all = 0;
      for (let index = 0; index < length; index++) all |= bytes[start + index] = text.charCodeAt(index);
      if (all < 0x80) {
        this.fill(head, length);
        return true;
      }
    }
    const { read, written } = encoder.encodeInto(text, this.#bytes.subarray(start));
    this.length = start + written;
    if (read < length) {
      const at = this.skip(3 * (length - read));
      this.length = at + encoder.encodeInto(text.slice(read), this.#bytes.subarray(at)).written;
    }
    this.fill(head, this.length - start);
    return this.length - start === length;
  }

  /** A flag, and a field if there is a value for it. */
  optional<T>(value: T | undefined, write: (value: T) => unknown): this {
    this.flag(value !== undefined);
    if (value !== undefined) write(value);
    return this;
  }

  /** A count, and the fields of each item. */
  list<T>(items: readonly T[], write: (item: T, index: number) => unknown): this {
    this.id(items.length);
    for (let index = 0; index < items.length; index++) write(items[index] as T, index);
    return this;
  }
}

/** A writer that holds the beginning of a request. */
export function request(operation: string): Writer {
  return Writer.take().text(operation);
}
