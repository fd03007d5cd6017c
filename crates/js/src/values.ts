// The values that JavaScript has no type for.

import { checkOptions, takes } from "./checks.js";
import { usage } from "./errors.js";

const MOST_SCALE = 28;

/** No decimal has more digits before its point. */
const MOST_WHOLE_DIGITS = 29;

/** @internal */
export function fitsDecimal(digits: bigint): boolean {
  return digits > -(2n ** 96n) && digits < 2n ** 96n;
}

/** @internal The index of the first, or -1. */
export function loneSurrogate(text: string): number {
  return text.search(/\p{Surrogate}/u);
}

/** The plain spelling of a number that a decimal holds exactly. */
function spell(given: string): string | undefined {
  const [, sign, whole = "", places = "", exponent = "0"] =
    /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(given) ?? [];
  const scale = places.length - Number(exponent);
  const digits = (whole + places).replace(/^0+/, "");
  if (whole + places === "" || scale > MOST_SCALE || digits.length - scale > MOST_WHOLE_DIGITS) return undefined;
  const mantissa = BigInt(digits + "0".repeat(Math.max(0, -scale)));
  if (!fitsDecimal(mantissa)) return undefined;
  const padded = String(mantissa).padStart(scale + 1, "0");
  const plain = scale > 0 ? `${padded.slice(0, -scale)}.${padded.slice(-scale)}` : padded;
  return sign === "-" && mantissa > 0n ? `-${plain}` : plain;
}

/** A script's `decimal`, with every digit. It does no arithmetic: give its `text` to a library that does. */
export class Decimal {
  /** Its digits, with as many places as it has and no exponent, such as `"19.90"`. */
  readonly text: string;

  /** Throws if no decimal holds the number exactly. One has 96 bits, and up to 28 places. */
  constructor(number: string | number | bigint) {
    takes(1, arguments.length);
    const text = spell(String(number));
    if (text === undefined) {
      throw usage(`${JSON.stringify(String(number).slice(0, 60))} is no decimal of up to 96 bits and 28 places`);
    }
    this.text = text;
    Object.freeze(this);
  }

  /** The nearest `number`. */
  toNumber(): number {
    takes(0, arguments.length);
    return Number(this.text);
  }

  toString(): string {
    return this.text;
  }

  /** Throws, since `<` and `+` would otherwise compare and join the digits as text. */
  valueOf(): never {
    throw usage("a `Decimal` has no operators: use its `text` or `toNumber()`");
  }

  /** A string, so that no digit is lost. */
  toJSON(): string {
    return this.text;
  }
}

/** JSON text as data for a script, which reads it as the command does: `1.0` is a float, and a long int keeps its digits. */
export class Json {
  readonly text: string;
  /** Whether each number that is no int is read as a decimal. */
  readonly decimals: boolean;

  constructor(text: string, options: { decimals?: boolean | undefined } = {}) {
    takes(2, arguments.length);
    if (typeof text !== "string") throw usage("`Json` takes a string");
    checkOptions(options, ["decimals"]);
    this.text = text;
    this.decimals = options.decimals === true;
    Object.freeze(this);
  }
}
