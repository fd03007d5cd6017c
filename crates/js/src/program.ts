import { checkOptions, count, entries, takes, text } from "./checks.js";
import { type Environment, Imports, type Modules } from "./environment.js";
import { TollgateError, usage } from "./errors.js";
import { Recipe, runner } from "./instance.js";
import type { Diagnostic, Outcome } from "./reports.js";
import { Machine } from "./running/machine.js";
import { type AsyncOptions, RUN_OPTIONS, type RunOptions, Settings, signalOf } from "./running/settings.js";
import { type Schema, type SchemaLike, toSchema, toSchemas, writeOptionalSchema, writeSchema } from "./schema.js";
import { loneSurrogate } from "./values.js";
import { request } from "./wire/writer.js";

export interface CompileOptions {
  /** What errors and traces call the script. */
  name?: string | undefined;
  /** The door: every run refuses an input that does not fit this, and a global or a reply that does not fit its own. */
  schema?: SchemaLike | undefined;
  /** The same for the arguments of each `Vm.call`, by the name of the function. */
  callSchemas?:
    Readonly<Record<string, readonly SchemaLike[]>> | ReadonlyMap<string, readonly SchemaLike[]> | undefined;
  /** In place of the engine's. */
  modules?: Modules | undefined;
  /** The most bytes of the script and its imports together. It is 4 MiB at most. */
  sourceLimit?: number | undefined;
  /** Makes each run on a `Vm` leave an `explanation`. Such runs are several times slower. */
  explain?: boolean | undefined;
  /** Keeps every top-level variable for `Vm.variable`, and not only those that a function uses. */
  keepVariables?: boolean | undefined;
}

const COMPILE_OPTIONS = ["name", "schema", "callSchemas", "modules", "sourceLimit", "explain", "keepVariables"];
const ASYNC_RUN_OPTIONS = [...RUN_OPTIONS, "signal"];

/** About what a program's spare machine takes, and how much more a schema takes than its description. */
const SPARE_BYTES = 16 << 10;
const SCHEMA_FACTOR = 4;

type Facts = Pick<Program, "imports" | "warnings" | "memoryBytes" | "sourceBytes">;

/** @internal */
export interface Compiled {
  readonly environment: Environment;
  readonly recipe: Recipe;
  readonly schema: Schema | undefined;
  readonly callSchemas: ReadonlyMap<string, readonly Schema[]>;
}

let make: (name: string, source: string, facts: Facts, compiled: Compiled) => Program;
let partsOf: (program: Program) => Compiled;

/** A script and its imports, from `Engine.compile`. It never changes, and any number of runs may use it at once. */
export class Program {
  readonly name: string;
  readonly source: string;
  /** The name of each module that it uses, directly or not. */
  readonly imports: readonly string[];
  /** What its author probably did not mean. */
  readonly warnings: readonly Diagnostic[];
  /** About how much memory its compiled form takes. */
  readonly memoryBytes: number;
  /** The bytes of its script and imports. */
  readonly sourceBytes: number;
  readonly #compiled: Compiled;

  private constructor(name: string, source: string, facts: Facts, compiled: Compiled) {
    this.name = name;
    this.source = source;
    this.imports = facts.imports;
    this.warnings = facts.warnings;
    this.memoryBytes = facts.memoryBytes;
    this.sourceBytes = facts.sourceBytes;
    this.#compiled = compiled;
  }

  /** Runs the script to its end. Nothing of one run shows in the next. `T` is taken on trust. */
  run<T = unknown>(input?: unknown, options: RunOptions = {}): Outcome<T> {
    takes(2, arguments.length);
    const machine = Machine.forOneRun(this.#compiled, new Settings(options, RUN_OPTIONS));
    try {
      return machine.startAfresh(input).finish() as Outcome<T>;
    } finally {
      machine.close();
    }
  }

  /** The same as a promise. It waits for host functions that return promises, and lets the event loop turn meanwhile. */
  async runAsync<T = unknown>(input?: unknown, options: RunOptions & AsyncOptions = {}): Promise<Outcome<T>> {
    takes(2, arguments.length);
    const signal = signalOf(options, ASYNC_RUN_OPTIONS);
    const machine = Machine.forOneRun(this.#compiled, new Settings(options, ASYNC_RUN_OPTIONS));
    try {
      return (await machine.startAfresh(input).finishAsync(signal)) as Outcome<T>;
    } finally {
      machine.close();
    }
  }

  static {
    make = (...parts) => new Program(...parts);
    partsOf = (program) => program.#compiled;
  }
}

/** @internal */
export function compiled(program: Program): Compiled {
  if (!(program instanceof Program)) throw usage("expected a `Program`, from `Engine.compile`");
  return partsOf(program);
}

/** @internal Refuses a source that UTF-8 cannot hold. */
export function checkSource(source: string, file: string): string {
  const at = loneSurrogate(text(source, "source"));
  if (at < 0) return source;
  const lines = source.slice(0, at).split(/\r\n?|\n/);
  const place = { file, line: lines.length, column: Array.from(lines.at(-1) ?? "").length + 1 };
  const message = "the source has a lone surrogate, so it is no Unicode text";
  const found = { ...place, endLine: place.line, endColumn: place.column + 1, message, help: null, fix: null };
  throw new TollgateError("compile", message, { ...place, diagnostics: [{ ...found, severity: "error" }] });
}

/** @internal */
export function compile(environment: Environment, source: string, options: CompileOptions): Program {
  checkOptions(options, COMPILE_OPTIONS);
  const { explain, keepVariables } = options;
  const name = text(options.name ?? "<script>", "name");
  const sourceLimit = count(options.sourceLimit ?? Infinity, "sourceLimit");
  const schema = options.schema === undefined ? undefined : toSchema(options.schema);
  const callSchemas = new Map(entries(options.callSchemas).map(([called, all]) => [called, toSchemas(all)]));
  const imports = new Imports(options.modules ?? environment.modules);
  checkSource(source, name);
  let facts: Facts | undefined;
  const recipe = new Recipe((module) => {
    const { instance, id } = environment.recipe.in(module);
    const out = request("compile").id(id).number(sourceLimit).flag(explain).flag(keepVariables).text(name).text(source);
    const before = out.length;
    writeOptionalSchema(out, schema).list([...callSchemas], ([called, all]) => {
      out.text(called).list(all, (each) => writeSchema(out, each));
    });
    const schemaBytes = SCHEMA_FACTOR * (out.length - before);
    const response = instance.send(out, imports);
    const lacking = response.value() as string | null;
    if (lacking !== null) throw usage(`\`callSchemas\` names \`${lacking}\`, which is no function of the script`);
    facts = response.value() as Facts;
    return [response.number(), facts.memoryBytes + schemaBytes + SPARE_BYTES];
  });
  recipe.in(runner);
  return make(name, source, facts as Facts, { environment, recipe, schema, callSchemas });
}
