// The plain objects that the package gives. `rust/reports.rs` writes them.

/** A place in a script or a module. Lines count from 1, and so do columns, in code points. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** A part of a script, which ends just before `endColumn`. */
export interface Span extends Place {
  readonly endLine: number;
  readonly endColumn: number;
}

/** What a run or a call gave, and what it took. */
export interface Outcome<T = unknown> {
  readonly value: T;
  /** In units: the same for the same script and data, on every machine and from every language. */
  readonly cost: number;
  /** What it printed, unless `onPrint` took that. */
  readonly output: string;
  /** The most bytes that it held, garbage included. */
  readonly peakMemory: number;
}

/** An error or a warning in a script. */
export interface Diagnostic extends Span {
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly help: string | null;
  /** A part to replace, where only one thing can have been meant. */
  readonly fix: (Span & { readonly text: string }) | null;
}

/** A call that was in progress, at the place that it had reached. */
export interface Frame extends Place {
  readonly function: string;
  /** How many calls this stands for, which is more than one in a recursion. */
  readonly calls: number;
  readonly cost: number;
  readonly loops: readonly (Place & { readonly pass: number; readonly cost: number })[];
}

/** A call of a host function that has been paid for, and has yet to be answered. */
export interface Request extends Place {
  /** How many calls came before it. It is the same when the run is restored. */
  readonly id: number;
  readonly function: string;
  readonly arguments: readonly unknown[];
  /** What the run had cost once it had paid for the call. */
  readonly cost: number;
  /** Whether it was open in the journal, so that the host may have acted on it before. */
  readonly isRestored: boolean;
  /** What tells it from a request of another run. Keep it in any copy that is to be answered. */
  readonly stamp: string;
}

/** A variable or a field that a reload has not kept. */
export interface Loss {
  readonly name: string;
  readonly reason: string;
}

/** All that an engine gives its scripts, without the code. */
export interface Declarations {
  /** A file for the command's `--declarations`, and for `Engine.declareAll`. */
  readonly json: string;
  /** The same for a script's author, or a model's prompt. */
  readonly markdown: string;
  readonly warnings: readonly string[];
}

export interface LineCost {
  readonly file: string;
  readonly line: number;
  readonly cost: number;
}

/** What the calls of one function, lambda, thunk or top level have cost. */
export interface ScopeCost extends Place {
  readonly name: string;
  readonly calls: number;
  readonly selfCost: number;
  readonly totalCost: number;
}

/** Where the units of a run went. */
export interface Profile {
  readonly cost: number;
  /** Each line that cost anything. They add up to `cost`. */
  readonly lines: readonly LineCost[];
  readonly scopes: readonly ScopeCost[];
  /** A line for each stack, such as `main;inner 120`, as tools for flame graphs read them. */
  readonly folded: string;
}

/** The values that a run saw on its way. */
export interface Explanation {
  readonly observations: readonly Observation[];
  /** Only the first 1,000 places that a run reaches are observed. */
  readonly isComplete: boolean;
  /** The source with the values under each line, as `run --explain` shows it. */
  readonly text: string;
}

/** What a run saw at one place. */
export interface Observation extends Place {
  readonly kind: "binding" | "condition" | "arm" | "search";
  /** The source there, on one line. */
  readonly code: string;
  readonly count: number;
  readonly trueCount: number;
  /** The first three times, the first of each outcome, and the last. */
  readonly samples: readonly Sample[];
}

/** One of the times that a run came by a place. Values are in literal form. */
export interface Sample {
  /** Which time it was, from 1. */
  readonly number: number;
  readonly value: string;
  /** The sides of a comparison. */
  readonly left: string | null;
  readonly right: string | null;
  /** The item that settled a search. */
  readonly index: number | null;
  readonly item: string | null;
}

/** An inline cache. What these report may change in any release. */
export interface Site extends Place {
  readonly kind: string;
  readonly state: "none" | "uninitialized" | "monomorphic" | "polymorphic" | "megamorphic";
  readonly hits: number;
  readonly misses: number;
}
