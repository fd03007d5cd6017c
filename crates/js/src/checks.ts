// Checks of arguments, for callers that no compiler has checked. A misspelt `limit` must not pass for none.

import { usage } from "./errors.js";

export function checkOptions(options: unknown, known: readonly string[]): void {
  if (typeof options !== "object" || options === null || Symbol.iterator in options) {
    throw usage("the options must be a plain object");
  }
  for (const key of Object.keys(options)) {
    if (!known.includes(key)) throw usage(`there is no option \`${key}\` here, only \`${known.join("`, `")}\``);
  }
}

/** Options that are given where none are taken must not be ignored. */
export function takes(most: number, given: number): void {
  if (given <= most) return;
  throw usage(`this takes at most ${String(most)} argument${most === 1 ? "" : "s"}, not ${String(given)}`);
}

const KEYWORDS =
  "let var fn struct lazy if else match while for in break continue return throw try catch import true false null";

/** A name that a script can write. That of a member may be a keyword. */
export function checkName(name: string, isMember = false): string {
  if (!/^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(text(name, "name"))) {
    throw usage(`no script can write ${JSON.stringify(name)} as a name`);
  }
  if (!isMember && KEYWORDS.split(" ").includes(name)) throw usage(`\`${name}\` is a keyword, so it is no name`);
  return name;
}

export function count(value: unknown, name: string): number {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (typeof number === "number" && number >= 0 && Math.floor(number) === number) return number;
  throw usage(`\`${name}\` must be a whole number, zero or more`);
}

export function text(value: unknown, name: string): string {
  if (typeof value === "string") return value;
  throw usage(`\`${name}\` must be a string`);
}

export function checkFunction(value: unknown, name: string): void {
  if (typeof value !== "function") throw usage(`\`${name}\` must be a function`);
}

/** The entries of a `Map`, or those of an object. */
export function entries<T>(all: ReadonlyMap<string, T> | Readonly<Record<string, T>> | undefined): [string, T][] {
  return all instanceof Map ? [...(all as Map<string, T>)] : Object.entries<T>((all ?? {}) as Record<string, T>);
}
