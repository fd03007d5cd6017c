// Runs a script, and cuts all that it reports to a size that the page can draw at once.

import { Json, TollgateError, Vm, type Site } from "tollgate";
import { cut } from "../text";
import type { Workspace } from "../workspace";
import { toFlames, type Flame } from "./flames";
import { toNotes, toSiteNotes, type Notes } from "./notes";
import { serve, type Context } from "./serve";
import { NAME, engine, orError, readSchema } from "./sources";

const MOST_SHOWN = 20_000;
const MOST_SITES = 20_000;
const PROGRESS_MS = 100;

export interface Failure {
  readonly kind: string;
  /** Which text is at fault. */
  readonly source: "script" | "input" | "schema";
  readonly message: string;
  readonly help: string | null;
  readonly line: number | null;
  readonly column: number | null;
  /** The calls in progress, innermost first. */
  readonly trace: readonly { name: string; line: number; column: number; calls: number; pass: number | undefined }[];
}

/** The start of a text, and how long all of it is. */
export interface Excerpt {
  readonly text: string;
  readonly length: number;
}

/** What a run that began has to show, however it ended. */
export interface Measures {
  readonly cost: number;
  readonly output: Excerpt;
  /** By line number. */
  readonly lineCosts: Float64Array;
  readonly flames: readonly Flame[];
  readonly notes: Notes;
  readonly caches?: { readonly sites: readonly Site[]; readonly count: number; readonly needless: number };
}

export interface Run {
  readonly value?: Excerpt;
  readonly failure?: Failure;
  readonly measures?: Measures;
}

function toFailure(error: TollgateError, source: Failure["source"]): Failure {
  const trace = error.trace.slice(0, 8).map(({ function: name, line, column, calls, loops }) => ({
    name: cut(name, 80),
    line,
    column,
    calls,
    pass: loops[0]?.pass,
  }));
  const { kind, line, column } = error;
  return { kind, source, line, column, trace, message: cut(error.message, 1000), help: error.help && cut(error.help, 1000) };
}

function measure(vm: Vm, output: Excerpt): Measures {
  const profile = vm.profile();
  const lines = profile?.lines ?? [];
  const lineCosts = new Float64Array(lines.reduce((last, { line }) => Math.max(last, line), 0) + 1);
  for (const { line, cost } of lines) lineCosts[line] = cost;
  const measures = { cost: vm.cost, output, lineCosts, flames: profile ? toFlames(profile) : [] };

  const all = vm.sites();
  if (!all) return { ...measures, notes: toNotes(vm.explanation()?.observations ?? []) };
  const used = all.filter(({ state }) => state !== "none").sort((a, b) => a.line - b.line || a.column - b.column);
  const sites = used.slice(0, MOST_SITES);
  return { ...measures, notes: toSiteNotes(sites), caches: { sites, count: used.length, needless: all.length - used.length } };
}

/** A run either explains its values or counts its caches, since the probes that explain would disturb the caches. */
async function run(
  { script, input, schema: schemaText, limit, sites }: Workspace & { sites: boolean },
  { signal, report }: Context,
): Promise<Run> {
  const schema = orError(() => readSchema(schemaText));
  if (schema instanceof TollgateError) return { failure: toFailure(schema, "schema") };
  const program = orError(() => engine.compile(script, { name: NAME, schema, explain: !sites }));
  if (program instanceof TollgateError) return { failure: toFailure(program, "script") };

  const output = { text: "", length: 0 };
  const onPrint = (line: string): void => {
    if (output.length <= MOST_SHOWN) output.text = cut(output.text + line, MOST_SHOWN);
    output.length += line.length;
  };
  const vm = new Vm(program, { limit: limit ?? Infinity, profile: true, sites, result: "literal", onPrint });
  const ticker = setInterval(() => report(vm.cost), PROGRESS_MS);
  try {
    const { value } = await vm.runAsync<string>(input.trim() ? new Json(input) : null, { signal });
    return { value: { text: cut(value, MOST_SHOWN), length: value.length }, measures: measure(vm, output) };
  } catch (error) {
    if (!(error instanceof TollgateError)) throw error;
    if (error.kind === "input") return { failure: toFailure(error, "input") };
    return { failure: toFailure(error, "script"), measures: measure(vm, output) };
  } finally {
    clearInterval(ticker);
    vm.close();
  }
}

const jobs = { run };
export type RunnerJobs = typeof jobs;
serve(jobs);
