// The slow answers: diagnostics, bounds, and the compiled form.

import { TollgateError } from "tollgate";
import { Analysis, estimate, inspect, type Problem } from "tollgate/tools";
import { cut } from "../text";
import { drawGraph } from "./graph";
import { listBytecode } from "./listing";
import { serve } from "./serve";
import { NAME, engine, keepingLast, orError, readSchema } from "./sources";

const MOST_PROBLEMS = 100;
const MOST_LINE_BOUNDS = 10_000;
const SCHEMA_ADVICE = "limit the input in the schema, by `maxItems`, `maxLength` and `maximum`, or run this under `budget`";

export type Bound =
  | { readonly kind: "found"; readonly units: number; readonly isOfFailure: boolean }
  | { readonly kind: "none"; readonly cause: { reason: string; help: string; line: number; column: number } | undefined }
  | { readonly kind: "unknown"; readonly reason: string };

export interface Findings {
  readonly problems: readonly Problem[];
  readonly problemCount: number;
  readonly schemaWarnings: readonly string[];
  readonly bound: Bound;
  /** By the index at which a line starts. */
  readonly lineBounds: Map<number, number | null>;
}

function analyse({ script, schema: schemaText }: { script: string; schema: string }): Findings {
  const read = orError(() => readSchema(schemaText));
  const schema = read instanceof TollgateError ? undefined : read;
  const analysis = orError(() => new Analysis(script, { engine, name: NAME, schema }));
  const problems = analysis instanceof TollgateError ? [] : analysis.diagnostics();
  const findings = {
    problems: problems.slice(0, MOST_PROBLEMS).map((problem) => ({ ...problem, message: cut(problem.message, 1000) })),
    problemCount: problems.length,
    schemaWarnings: schema?.warnings.slice(0, MOST_PROBLEMS) ?? [],
    lineBounds: new Map<number, number | null>(),
  };
  const unknown = (reason: string): Findings => ({ ...findings, bound: { kind: "unknown", reason } });
  if (read instanceof TollgateError) return unknown("The schema cannot be read.");
  const program = orError(() => engine.compile(script, { name: NAME }));
  if (program instanceof TollgateError || analysis instanceof TollgateError) return unknown("The script does not compile.");

  for (const { from, bound } of analysis.bounds().slice(0, MOST_LINE_BOUNDS)) findings.lineBounds.set(from, bound);
  const { bound, causes, certainFailure } = estimate(program, { schema });
  if (bound !== null) return { ...findings, bound: { kind: "found", units: bound, isOfFailure: certainFailure !== null } };
  const [first] = causes;
  // Advice that names the command's flags is of no use here.
  const help = first?.help.includes("--max") ? SCHEMA_ADVICE : (first?.help ?? "");
  return { ...findings, bound: { kind: "none", cause: first && { ...first, reason: cut(first.reason, 200), help } } };
}

const inspected = keepingLast((script) => {
  const program = orError(() => engine.compile(script, { name: NAME }));
  return program instanceof TollgateError ? null : inspect(program);
});

const jobs = {
  analyse,
  graph({ script, page }: { script: string; page: number }) {
    const inspection = inspected(script);
    return inspection && drawGraph(inspection, page);
  },
  bytecode({ script, page }: { script: string; page: number }) {
    const inspection = inspected(script);
    return inspection && listBytecode(inspection, page);
  },
};
export type AnalyserJobs = typeof jobs;
serve(jobs);
