// What can be learnt of a program without running it.

import { checkOptions, count, takes, text } from "../checks.js";
import { Engine, environment } from "../engine.js";
import { analyser } from "../instance.js";
import { type Program, compiled } from "../program.js";
import type { Diagnostic, LineCost, Place } from "../reports.js";
import { type SchemaLike, toSchemas, writeOptionalSchema, writeSchema } from "../schema.js";
import { type Writer, request } from "../wire/writer.js";

export interface EstimateOptions {
  /** What the input may be. The default is the `schema` that the program was compiled with, or else any JSON. */
  schema?: SchemaLike | undefined;
  /** The most steps that the analysis may take. The default is about three million. */
  allowance?: number | undefined;
}

export interface CheckOptions extends EstimateOptions {
  /** What the result must fit. */
  result?: SchemaLike | undefined;
}

export interface Report {
  readonly diagnostics: readonly Diagnostic[];
  /** It is false if the script was too much work. */
  readonly isComplete: boolean;
  /** The script with each `fix` applied. */
  readonly fixedSource: string;
}

export interface Estimate {
  /** What no run on a fitting input exceeds, or null if nothing limits that. */
  readonly bound: number | null;
  /** A guess. */
  readonly expected: number;
  /** Why there is no bound. */
  readonly causes: readonly (Place & { readonly reason: string; readonly help: string })[];
  /** Where every run fails, if that is plain. */
  readonly certainFailure: Place | null;
  /** The expected cost by line, dearest first. */
  readonly lines: readonly LineCost[];
}

export interface Uses {
  /** Paths such as `input.items[].qty`. */
  readonly input: readonly string[];
  readonly functions: readonly string[];
}

/** What the compiler has made of a script. All but the keys may change in any release. */
export interface Inspection {
  /** The priced graph of each function as text, with its block frequencies. */
  readonly ir: string;
  /** The same for Graphviz. */
  readonly dot: string;
  readonly bytecode: string;
  readonly graphs: readonly { readonly name: string; readonly blocks: readonly Block[] }[];
  readonly codeSizes: readonly { readonly name: string; readonly registers: number; readonly instructions: number }[];
}

/** A basic block. The first of a graph is its entry. */
export interface Block {
  /** How often it is expected to run for each call. */
  readonly frequency: number;
  /** The sum of its fixed prices. */
  readonly price: number;
  /** Each has the index of a block. */
  readonly edges: readonly { readonly to: number; readonly probability: number }[];
}

function examine(operation: string, program: Program, options: EstimateOptions, more?: (out: Writer) => void): unknown {
  const { recipe, schema } = compiled(program);
  const { instance, id } = recipe.in(analyser);
  const out = writeOptionalSchema(request(operation).id(id), options.schema ?? schema);
  out.optional(options.allowance, (steps) => out.number(count(steps, "allowance")));
  more?.(out);
  try {
    return instance.send(out).value();
  } finally {
    instance.tidy();
  }
}

/** Finds what is knowably wrong with a program, as `tollgate check` does. */
export function check(program: Program, options: CheckOptions = {}): Report {
  takes(2, arguments.length);
  checkOptions(options, ["schema", "allowance", "result"]);
  return examine("check", program, options, (out) =>
    writeOptionalSchema(out, options.result).text(program.source),
  ) as Report;
}

/** Says what a run can cost, as `tollgate estimate` does. */
export function estimate(program: Program, options: EstimateOptions = {}): Estimate {
  takes(2, arguments.length);
  checkOptions(options, ["schema", "allowance"]);
  return examine("estimate", program, options, (out) => out.flag(false)) as Estimate;
}

/** The same for one `Vm.call`, from a schema for each argument. The default is the program's `callSchemas` for the function. */
export function estimateCall(
  program: Program,
  name: string,
  schemas: readonly SchemaLike[] = compiled(program).callSchemas.get(name) ?? [],
  options: EstimateOptions = {},
): Estimate {
  takes(4, arguments.length);
  checkOptions(options, ["schema", "allowance"]);
  return examine("estimate", program, options, (out) => {
    out.flag(true).text(text(name, "name"));
    out.list(toSchemas(schemas), (schema) => writeSchema(out, schema));
  }) as Estimate;
}

/** The parts of the input and the host functions that a program can use, so that a host need fetch no more. */
export function uses(program: Program): Uses {
  takes(1, arguments.length);
  return examine("uses", program, {}) as Uses;
}

/** Every price of an engine's list, as `tollgate prices` shows them. */
export function priceList(engine: Engine = new Engine()): string {
  takes(1, arguments.length);
  return analyser.instance.send(request("priceList").text(environment(engine).prices)).text();
}

/** What the compiler has made of a program. */
export function inspect(program: Program): Inspection {
  takes(1, arguments.length);
  return examine("inspect", program, {}) as Inspection;
}
