import { checkOptions, count, takes, text } from "./checks.js";
import { TollgateError } from "./errors.js";
import { runner } from "./instance.js";
import { Json } from "./values.js";
import { Writer, request } from "./wire/writer.js";

/**
 * A `Schema`, or what one is made of: a JSON Schema as an object or as text, or the schema of a library that implements
 * Standard JSON Schema, such as Zod.
 */
export type SchemaLike = Schema | object | boolean | string;

/** What the host knows of its data besides a schema. */
export interface SchemaOptions {
  /** A JSON Pointer to the schema within a larger document, such as `/components/schemas/Order`. */
  pointer?: string | undefined;
  /** Whether a number may be a `Decimal`, whose arithmetic is dearer. */
  decimals?: boolean | undefined;
  /** The most items of a list, and undeclared keys of an object, where the schema sets no limit. */
  maxItems?: number | undefined;
  /** The most characters of a string, where the schema sets no limit. */
  maxLength?: number | undefined;
  /** The most bytes of the whole as compact JSON. */
  maxInput?: number | undefined;
}

const CAPS = ["maxInput", "maxItems", "maxLength"] as const;

interface Standard {
  "~standard": { jsonSchema?: { input(options: { target: string }): object } };
}

/** Marks the JSON that `fromSample` passes to the constructor. */
class Sample extends Json {}

function stringify(value: unknown): string {
  try {
    return text(JSON.stringify(value), "schema");
  } catch (cause) {
    throw new TollgateError("input", "a schema or a sample must be JSON", { cause });
  }
}

function jsonOf(schema: unknown): string {
  if (typeof schema === "string") return schema;
  if (schema instanceof Json) return schema.text;
  if (schema instanceof Schema)
    throw new TollgateError("usage", "a `Schema` is made of a JSON Schema, not of another `Schema`");
  if (!("~standard" in Object(schema))) return stringify(schema);
  const { jsonSchema } = (schema as Standard)["~standard"];
  if (!jsonSchema) throw new TollgateError("input", "this library's schema must first be converted to a JSON Schema");
  return stringify(jsonSchema.input({ target: "draft-2020-12" }));
}

let fieldsOf: (schema: Schema) => Uint8Array;

/** What some data may be. Checks and bounds assume it, and the door refuses all else. */
export class Schema {
  /** Where it was read otherwise than its author may expect, such as a `$ref` that cannot be followed. */
  readonly warnings: readonly string[];
  readonly #fields: Uint8Array;

  /** With no schema, it is any JSON within the caps. */
  constructor(schema: object | boolean | string = true, options: SchemaOptions = {}) {
    takes(2, arguments.length);
    checkOptions(options, ["pointer", "decimals", ...CAPS]);
    const out = Writer.take().text(jsonOf(schema));
    out.optional(schema instanceof Sample ? undefined : (options.pointer ?? ""), (it) => out.text(text(it, "pointer")));
    for (const cap of CAPS) out.optional(options[cap], (most) => out.number(count(most, cap)));
    this.#fields = out.flag(options.decimals).finish();
    this.warnings = runner.instance.send(request("schemaWarnings").raw(this.#fields)).value() as string[];
  }

  /** The values that have only the keys and types of a sample, and are nowhere larger. */
  static fromSample(sample: unknown, options: Pick<SchemaOptions, "decimals" | "maxInput"> = {}): Schema {
    takes(2, arguments.length);
    checkOptions(options, ["decimals", "maxInput"]);
    return new Schema(new Sample(sample instanceof Json ? sample.text : stringify(sample)), options);
  }

  static {
    fieldsOf = (schema) => schema.#fields;
  }
}

/** @internal */
export function toSchema(schema: SchemaLike): Schema {
  return schema instanceof Schema ? schema : new Schema(schema);
}

/** @internal Those of a function's arguments. One that is missing must not pass for any data. */
export function toSchemas(schemas: readonly SchemaLike[]): Schema[] {
  const all: unknown = schemas;
  if (Array.isArray(all) && !all.includes(undefined)) return schemas.map(toSchema);
  throw new TollgateError("usage", "a function needs an array of schemas, one for each argument");
}

/** @internal */
export function writeSchema(out: Writer, schema: SchemaLike): Writer {
  return out.raw(fieldsOf(toSchema(schema)));
}

/** @internal */
export function writeOptionalSchema(out: Writer, schema: SchemaLike | undefined): Writer {
  return out.optional(schema, (given) => writeSchema(out, given));
}
