// What every worker needs to read a workspace.

import { Engine, Schema, TollgateError } from "tollgate";

export const engine = new Engine();
export const NAME = "script";

export const readSchema = (text: string): Schema | undefined => (text.trim() ? new Schema(text) : undefined);

/** Gives back an error that is about the sources. Any other is a fault, and is thrown. */
export function orError<T>(work: () => T): T | TollgateError {
  try {
    return work();
  } catch (error) {
    if (error instanceof TollgateError) return error;
    throw error;
  }
}

/** Keeps the answer for the last text. */
export function keepingLast<T>(make: (text: string) => T): (text: string) => T {
  let last: { text: string; made: T } | undefined;
  return (text) => {
    if (last?.text !== text) last = { text, made: make(text) };
    return last.made;
  };
}
