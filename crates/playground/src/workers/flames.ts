// Turns a profile's stacks into the frames of a flame graph.

import type { Profile } from "tollgate";
import { cut } from "../text";

const MOST_FLAMES = 10_000;

/** One stack of calls. Its callees lie within it, a row further down. */
export interface Flame {
  readonly name: string;
  /** Where its function is declared. */
  readonly line: number | undefined;
  readonly depth: number;
  /** The units to its left. */
  readonly start: number;
  readonly total: number;
  readonly self: number;
}

interface Branch {
  total: number;
  self: number;
  readonly callees: Map<string, Branch>;
}

/** The dearest frames, each before its callees. */
export function toFlames({ folded, scopes }: Profile): Flame[] {
  const root: Branch = { total: 0, self: 0, callees: new Map() };
  for (const row of folded.split("\n").filter(Boolean)) {
    const space = row.lastIndexOf(" ");
    const cost = Number(row.slice(space));
    let branch = root;
    for (const name of row.slice(0, space).split(";")) {
      const callee = branch.callees.get(name) ?? { total: 0, self: 0, callees: new Map() };
      branch.callees.set(name, callee);
      callee.total += cost;
      branch = callee;
    }
    branch.self += cost;
  }

  const lines = new Map(scopes.map(({ name, line }) => [name, line]));
  const flames: Flame[] = [];
  function place(caller: Branch, depth: number, start: number): void {
    for (const [name, branch] of [...caller.callees].sort(([, a], [, b]) => b.total - a.total)) {
      // A name that does not tell its function from others is followed by a place.
      const [, bare, line] = /^(.*) at \w+:(\d+):\d+$/.exec(name) ?? [];
      const label =
        bare && line ? { name: `${cut(bare, 80)}:${line}`, line: Number(line) } : { name: cut(name, 80), line: lines.get(name) };
      flames.push({ ...label, depth, start, total: branch.total, self: branch.self });
      place(branch, depth + 1, start);
      start += branch.total;
    }
  }
  place(root, 0, 0);
  return flames.sort((a, b) => b.total - a.total || a.depth - b.depth).slice(0, MOST_FLAMES);
}
