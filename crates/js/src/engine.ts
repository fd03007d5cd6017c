import { checkFunction, checkName, checkOptions, count, entries, takes, text } from "./checks.js";
import { type Body, Environment, type Modules } from "./environment.js";
import { usage } from "./errors.js";
import {
  type Call,
  FUNCTION_OPTIONS,
  type FunctionOptions,
  type Price,
  parametersOf,
  writeDeclaration,
} from "./functions.js";
import { runner } from "./instance.js";
import { type CompileOptions, type Program, compile } from "./program.js";
import type { Declarations } from "./reports.js";
import { type SchemaLike, writeOptionalSchema } from "./schema.js";
import { DEFAULT_LIMITS } from "./running/settings.js";
import { type Lender, writeData } from "./wire/data.js";
import { Writer, request } from "./wire/writer.js";

export interface EngineOptions {
  /** Pins the price list, such as `"v1"`, so that an upgrade changes no cost. The default is the newest. */
  prices?: string | undefined;
  /** Without these, every `import` is a compile error. */
  modules?: Modules | undefined;
}

/** A method's price, or all that can be said of it. With `withCall`, it gets the `Call` before its arguments. */
export type Member = Price | (FunctionOptions & { withCall?: boolean | undefined });

export interface HandleOptions<T> {
  /** What `type(handle)` gives. The default is the name of the class. */
  name?: string | undefined;
  /** The properties that a script can read. */
  fields?: { [Name in keyof T & string]?: Price | Omit<FunctionOptions, "parameters"> } | undefined;
  /** The methods that it can call. */
  methods?: { [Name in keyof T & string]?: Member } | undefined;
  /** The bytes that each handle counts as in a script's memory. */
  weight?: number | undefined;
}

/** A script may pass any data, whatever types a body's parameters are given. Declare their schemas to hold it to those. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Arguments = any[];

type Members = Record<string, unknown>;

/** A copy would show the fields that a handle hides. */
function checkNotCopied(prototype: unknown, constant: string, copied: ReadonlySet<unknown>): void {
  if (copied.has(prototype)) throw usage(`the constant \`${constant}\` cannot hold a handle, but a global can`);
}

let environmentOf: (engine: Engine) => Environment;

/** What scripts may use: the builtins, and whatever is added here. A program keeps the engine as it was when compiled. */
export class Engine {
  readonly #prices: string;
  readonly #modules: Modules | undefined;
  /** The description of each thing that was added. Of two with one name, the later holds. */
  readonly #items: Uint8Array[] = [];
  readonly #bodies: Body[] = [];
  readonly #types = new Map<unknown, string>();
  /** The prototypes of the objects that each constant has copied. */
  readonly #copied = new Map<string, Set<unknown>>();
  #environment: Environment | undefined;

  constructor(options: EngineOptions = {}) {
    takes(1, arguments.length);
    checkOptions(options, ["prices", "modules"]);
    if (options.prices !== undefined) {
      const known = runner.instance.send(request("priceLists")).value() as string[];
      if (!known.includes(options.prices)) throw usage(`\`prices\` must be one of ${known.join(", ")}`);
    }
    this.#prices = options.prices ?? "";
    this.#modules = options.modules;
  }

  /**
   * Gives scripts a function. If it returns a promise, the run must be one that can wait, such as `runAsync`. A script can catch
   * a `HostError` that it throws. Any other exception ends the run with kind `aborted`, and is the `cause`.
   */
  function<State = unknown>(
    name: string,
    body: (call: Call<State>, ...values: Arguments) => unknown,
    options: FunctionOptions & { withCall: true },
  ): this;
  function(
    name: string,
    body: (...values: Arguments) => unknown,
    options: FunctionOptions & { withCall?: false },
  ): this;
  function(
    name: string,
    body: (...values: Arguments) => unknown,
    options?: FunctionOptions & { withCall?: boolean },
  ): this {
    takes(3, arguments.length);
    checkFunction(body, "body");
    const declared = { name, isMember: false, run: body };
    return this.#add("function", checkName(name), (out) => this.#writeBody(out, declared, options ?? {}, body));
  }

  /** Gives scripts a function with no body. Each call is a request, which the host answers while it steps a `Vm`. */
  declare(name: string, options: FunctionOptions): this {
    takes(2, arguments.length);
    checkOptions(options, FUNCTION_OPTIONS);
    return this.#add("declare", checkName(name), (out) => writeDeclaration(out, options, []));
  }

  /** Declares all that a file of declarations has. Its functions have no bodies. */
  declareAll(declarations: Declarations | string): this {
    takes(1, arguments.length);
    const json =
      typeof declarations === "string"
        ? declarations
        : text((Object(declarations) as Declarations).json, "declarations");
    const item = request("declareAll").text("").text(json).finish();
    new Environment({ prices: "", modules: undefined, bodies: [], types: new Map() }, [item]).recipe.in(runner);
    return this.#keep(item);
  }

  /** Gives scripts a value, as it is now. Each run that uses it gets a copy of its own. */
  constant(name: string, value: unknown, options: { schema?: SchemaLike | undefined } = {}): this {
    takes(3, arguments.length);
    checkOptions(options, ["schema"]);
    const copied = new Set<unknown>();
    const lender: Lender = {
      memory: DEFAULT_LIMITS.memory,
      lend: (object) => {
        let prototype: unknown = object;
        while ((prototype = Object.getPrototypeOf(prototype)) !== null) copied.add(prototype);
        return undefined;
      },
    };
    this.#add("constant", checkName(name), (out) => {
      writeData(out, value, name, lender);
      for (const prototype of this.#types.keys()) checkNotCopied(prototype, name, copied);
      return writeOptionalSchema(out, options.schema);
    });
    this.#copied.set(name, copied);
    return this;
  }

  /** Declares a name whose value is among the `globals` of each run, or else null. */
  declareGlobal(name: string, options: { schema?: SchemaLike | undefined } = {}): this {
    takes(2, arguments.length);
    checkOptions(options, ["schema"]);
    return this.#add("declareGlobal", checkName(name), (out) => writeOptionalSchema(out, options.schema));
  }

  /** Makes the objects of a class go to scripts as handles, which have only these members, and come back as themselves. */
  handleType<T extends object>(type: abstract new (...values: never[]) => T, options: HandleOptions<T> = {}): this {
    takes(2, arguments.length);
    checkFunction(type, "type");
    checkOptions(options, ["name", "fields", "methods", "weight"]);
    const name = options.name ?? type.name;
    const prototype = type.prototype as Members;
    for (const [constant, copied] of this.#copied) checkNotCopied(prototype, constant, copied);
    const members = [
      ...entries(options.fields as Record<string, Member>).map((field) => [true, ...field] as const),
      ...entries(options.methods as Record<string, Member>).map((method) => [false, ...method] as const),
    ];
    this.#add("handleType", name, (out) =>
      out.number(count(options.weight ?? 0, "weight")).list(members, ([isField, key, member]) => {
        const given = typeof member === "object" && !("perChunk" in member) ? member : { price: member };
        const run = isField
          ? (object: unknown) => (object as Members)[key]
          : (object: unknown, ...values: unknown[]) =>
              Reflect.apply((object as Members)[key] as Body["run"], object, values);
        const method = isField ? undefined : prototype[key];
        const body = { name: `${name}.${key}`, isMember: true, run };
        out.flag(isField).text(checkName(key, true));
        this.#writeBody(out, body, isField ? { ...given, parameters: [] } : given, method);
      }),
    );
    this.#types.set(prototype, name);
    return this;
  }

  /** All that it gives its scripts, for the command, an editor or a prompt. */
  declarations(): Declarations {
    takes(0, arguments.length);
    const { instance, id } = environmentOf(this).recipe.in(runner);
    return instance.send(request("declarations").id(id)).value() as Declarations;
  }

  /** Compiles a script with its imports, or throws an error of kind `compile`. */
  compile(source: string, options: CompileOptions = {}): Program {
    takes(2, arguments.length);
    return compile(environmentOf(this), source, options);
  }

  #writeBody(out: Writer, body: Omit<Body, "withCall">, options: object, written: unknown): Writer {
    checkOptions(options, [...FUNCTION_OPTIONS, "withCall"]);
    const withCall = "withCall" in options && options.withCall === true;
    const seen = typeof written === "function" ? parametersOf(written as Body["run"], withCall) : undefined;
    if (!seen && !(options as FunctionOptions).parameters) {
      throw usage(`\`${body.name}\` is no method of the class itself, so it needs \`parameters\``);
    }
    writeDeclaration(out, options as FunctionOptions, seen ?? []);
    return out.id(this.#bodies.push({ ...body, withCall }) - 1);
  }

  #add(what: string, name: string, write: (out: Writer) => Writer): this {
    return this.#keep(write(request(what).text(text(name, "name"))).finish());
  }

  #keep(item: Uint8Array): this {
    this.#items.push(item);
    this.#environment = undefined;
    return this;
  }

  static {
    environmentOf = (engine) => {
      if (!(engine instanceof Engine)) throw usage("expected an `Engine`");
      return (engine.#environment ??= new Environment(
        {
          prices: engine.#prices,
          modules: engine.#modules,
          bodies: [...engine.#bodies],
          types: new Map(engine.#types),
        },
        [...engine.#items],
      ));
    };
  }
}

/** @internal */
export function environment(engine: Engine): Environment {
  return environmentOf(engine);
}
