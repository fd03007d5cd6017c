import type { Diagnostic, Frame, Request } from "./reports.js";

/** What sort of thing went wrong. A later release may add kinds. */
export type ErrorKind =
  // The script did not catch these.
  | "type"
  | "value"
  | "key"
  | "index"
  | "arithmetic"
  | "match"
  | "assert"
  | "budget"
  | "host"
  | "thrown"
  // These are limits.
  | "cost"
  | "memory"
  | "depth"
  // The rest are between Tollgate and its host.
  | "compile"
  | "input"
  | "mismatch"
  | "cancelled"
  | "aborted"
  | "journal"
  | "usage";

/** Why a script did not compile, a run did not finish, or a call of this package was refused. */
export class TollgateError extends Error {
  readonly kind: ErrorKind;
  readonly file: string | null = null;
  /** From 1, or null if the error has no place. */
  readonly line: number | null = null;
  /** From 1, in code points. */
  readonly column: number | null = null;
  /** What the run had cost. One that its limit stopped has cost exactly that. */
  readonly cost: number = 0;
  /** What the run had printed. */
  readonly output: string = "";
  /** What to do about it. */
  readonly help: string | null = null;
  /** The message with the marked source, the help and the trace, as the command shows them. */
  readonly report: string;
  readonly peakMemory: number = 0;
  /** For the kind `thrown`, what was thrown. */
  readonly value: unknown = null;
  /** The calls that were in progress, innermost first. */
  readonly trace: readonly Frame[] = [];
  /** For the kind `compile`, each error. */
  readonly diagnostics: readonly Diagnostic[] = [];
  /** The calls of host functions that had no answer when the run stopped. */
  readonly openRequests: readonly Request[] = [];

  /** @internal */
  constructor(kind: ErrorKind, message: string, details: Partial<TollgateError> = {}) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.kind = kind;
    this.report = `error: ${message}\n`;
    Object.assign(this, details);
    // An uncaught error is printed with its enumerable properties, and these repeat the report.
    for (const key of ["trace", "diagnostics", "help", "peakMemory"])
      Object.defineProperty(this, key, { enumerable: false });
  }

  /** The keys that the command's JSON has for an error. */
  toJSON(): Pick<TollgateError, "kind" | "message" | "file" | "line" | "column"> {
    const { kind, message, file, line, column } = this;
    return { kind, message, file, line, column };
  }

  static {
    this.prototype.name = "TollgateError";
  }
}

/** What a host function throws so that the script can catch `{kind: "host", message, data}`. */
export class HostError extends Error {
  readonly data: unknown;

  constructor(message: string, options: ErrorOptions & { data?: unknown } = {}) {
    super(message, options);
    this.data = options.data;
  }

  static {
    this.prototype.name = "HostError";
  }
}

/** @internal The error for a mistake of the host's. */
export function usage(message: string): TollgateError {
  return new TollgateError("usage", message);
}
