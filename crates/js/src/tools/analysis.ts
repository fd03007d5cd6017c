// The services of the language server, for an editor in a page. `rust/tools/analysis.rs` writes the answers.

import { checkOptions, count, takes, text } from "../checks.js";
import { Engine, environment } from "../engine.js";
import { Imports, type Modules } from "../environment.js";
import { TollgateError, usage } from "../errors.js";
import { Recipe, analyser } from "../instance.js";
import { type SchemaLike, toSchema, writeOptionalSchema } from "../schema.js";
import { request } from "../wire/writer.js";

export interface AnalysisOptions {
  /** What the script may use. */
  engine?: Engine | undefined;
  /** What its input may be. */
  schema?: SchemaLike | undefined;
  name?: string | undefined;
  /** In place of the engine's. */
  modules?: Modules | undefined;
}

/** A part of the text, by the indices that `String.slice` takes. */
export interface Range {
  readonly from: number;
  readonly to: number;
}

/** Puts `text` in place of a range. */
export interface Edit extends Range {
  readonly text: string;
}

/** An error or a warning. One in a module is shown at its import. */
export interface Problem extends Range {
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly help: string | null;
  /** Remarks on other places. */
  readonly related: readonly (Range & { readonly message: string })[];
  readonly fix: (Edit & { readonly title: string }) | null;
}

/** A few lines on a name. Show them as text, never as HTML. */
export interface Help {
  /** One line of code: a declaration or a signature. */
  readonly title: string;
  /** What someone else wrote, such as the comment above a declaration. */
  readonly quoted: string;
  /** Tollgate's own words, in Markdown that reads well as it is. */
  readonly body: string;
}

export interface Completion extends Edit {
  readonly label: string;
  readonly kind: "variable" | "constant" | "function" | "struct" | "field" | "method" | "module" | "keyword";
  /** Its type or its signature. */
  readonly detail: string | null;
  readonly help: Help | null;
}

/** What to show at the end of a line, which is the range. */
export interface LineBound extends Range {
  /** The most that the line can cost in a run, if anything limits that. */
  readonly bound: number | null;
  readonly label: string;
  readonly tooltip: string;
}

export interface Token extends Range {
  readonly kind: "keyword" | "name" | "number" | "string" | "comment" | "punctuation" | "invalid";
}

/** About what an analysis takes once it has been asked everything. */
const BYTES_PER_CHARACTER = 200;
const SCHEMA_FACTOR = 8;
const LEAST_BYTES = 256 << 10;

/** One text, however broken, and all that is known of it. Make a new one after each edit. */
export class Analysis {
  readonly text: string;
  readonly #recipe: Recipe;
  readonly #imports: Imports;

  /** Throws only if the text is too large to compile. */
  constructor(source: string, options: AnalysisOptions = {}) {
    takes(2, arguments.length);
    checkOptions(options, ["engine", "schema", "name", "modules"]);
    const { prices, modules, recipe } = environment(options.engine ?? new Engine());
    const name = text(options.name ?? "<script>", "name");
    const schema = options.schema === undefined ? undefined : toSchema(options.schema);
    this.text = text(source, "text");
    this.#imports = new Imports(options.modules ?? modules);
    this.#recipe = new Recipe((module) => {
      const { instance, id } = recipe.in(module);
      const out = writeOptionalSchema(request("analysis").id(id).text(prices).text(name).text(source), schema);
      const bytes = LEAST_BYTES + BYTES_PER_CHARACTER * source.length + SCHEMA_FACTOR * out.length;
      const made = instance.send(out, this.#imports).value() as number | string;
      if (typeof made === "string") throw new TollgateError("compile", made);
      return [made, bytes];
    });
    this.#recipe.in(analyser);
  }

  /** The errors if there are any, and otherwise the warnings of `check`. */
  diagnostics(): Problem[] {
    takes(0, arguments.length);
    return this.#ask("diagnostics") as Problem[];
  }

  /** What could be written at an index. */
  completions(index: number): Completion[] {
    takes(1, arguments.length);
    return this.#ask("completions", index) as Completion[];
  }

  /** What the name at an index is. */
  hover(index: number): (Range & { readonly help: Help }) | null {
    takes(1, arguments.length);
    return this.#ask("hover", index) as (Range & { help: Help }) | null;
  }

  /** What formats the text: one edit, or none if it is tidy. It is null if the text does not parse. */
  format(): Edit[] | null {
    takes(0, arguments.length);
    return this.#ask("format") as Edit[] | null;
  }

  /** The bound of each line that can cost anything. A text that does not compile has none. */
  bounds(): LineBound[] {
    takes(0, arguments.length);
    return this.#ask("bounds") as LineBound[];
  }

  /** All but the white space, for choosing colours. */
  tokens(): Token[] {
    takes(0, arguments.length);
    return this.#ask("tokens") as Token[];
  }

  /** The index of a place as an error, a profile or an explanation gives it, whose column counts code points. */
  indexOf(place: { readonly line: number; readonly column: number }): number {
    takes(1, arguments.length);
    if (Object(place) !== place) throw usage("expected a place, with a `line` and a `column`");
    const ends = /\r\n?|\n/g;
    let index = this.text.startsWith("\ufeff") ? 1 : 0;
    for (let line = 1; line < place.line; line++) {
      if (!ends.test(this.text)) return this.text.length;
      index = ends.lastIndex;
    }
    const end = ends.exec(this.text)?.index ?? this.text.length;
    for (let column = 1; column < place.column && index < end; column++) {
      index += (this.text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
    }
    return index;
  }

  #ask(operation: string, index = 0): unknown {
    const { instance, id } = this.#recipe.in(analyser);
    try {
      return instance.send(request(operation).id(id).number(count(index, "index")), this.#imports).value();
    } finally {
      instance.tidy();
    }
  }
}
