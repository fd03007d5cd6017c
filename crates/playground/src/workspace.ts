// What a user works on. Links and drafts both store it.

export interface Sources {
  readonly script: string;
  /** JSON, or blank for `null`. */
  readonly input: string;
  /** A JSON Schema, or blank for any input. */
  readonly schema: string;
}

export interface Workspace extends Sources {
  /** In units, or null for none. */
  readonly limit: number | null;
}

export const MOST_LIMIT = 1e15;

const isLimit = (limit: unknown): limit is number =>
  typeof limit === "number" && Number.isInteger(limit) && limit >= 0 && limit <= MOST_LIMIT;

/** The workspace in some parsed JSON, if it holds one. */
export function toWorkspace(data: unknown): Workspace | undefined {
  const { script, input, schema, limit } = (data ?? {}) as Record<string, unknown>;
  if (typeof script !== "string" || typeof input !== "string" || typeof schema !== "string") return undefined;
  return limit === null || isLimit(limit) ? { script, input, schema, limit } : undefined;
}

/** Reads a limit such as `1,200`, `2.5k` or `none`. Anything else gives undefined. */
export function parseLimit(text: string): number | null | undefined {
  const plain = text.replace(/[\s,_]/g, "").toLowerCase();
  if (plain === "none") return null;
  const [, digits, suffix = ""] = /^(\d+(?:\.\d+)?)([kmgbt]?)$/.exec(plain) ?? [];
  const powers: Record<string, number> = { k: 3, m: 6, g: 9, b: 9, t: 12 };
  const limit = Number(`${digits ?? ""}e${powers[suffix] ?? 0}`);
  return isLimit(limit) ? limit : undefined;
}
