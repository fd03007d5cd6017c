// What is written beside each line: the values of an explanation, or the states of the caches.

import type { Observation, Sample, Site } from "tollgate";
import { grouped } from "../text";

const MOST_LINES = 1000;
const MOST_PER_LINE = 24;

export interface Note {
  /** For the end of the line. */
  readonly brief: string;
  readonly full: string;
}

/** By line number. */
export type Notes = Map<number, Note[]>;

function byLine<T extends { line: number }>(items: readonly T[], describe: (item: T) => Note): Notes {
  const notes: Notes = new Map();
  for (const item of items) {
    const onLine = notes.get(item.line) ?? [];
    if (onLine.length < MOST_PER_LINE) onLine.push(describe(item));
    if (notes.size < MOST_LINES) notes.set(item.line, onLine);
  }
  return notes;
}

function describeSample({ value, left, right, index, item }: Sample): string {
  if (left !== null && right !== null) return `${value} for ${left} and ${right}`;
  if (index === null || item === null) return value;
  return item === value ? `${value} at index ${index}` : `${value} for ${item} at index ${index}`;
}

function describe({ kind, code, count, trueCount, samples }: Observation): Note {
  const head = { binding: `${code} =`, condition: `${code} is`, arm: "matched", search: `${code} gave` }[kind];
  const values = samples.map(
    (sample, index) => (sample.number > (samples[index - 1]?.number ?? 0) + 1 ? "…, " : "") + describeSample(sample),
  );
  const seen = `${head} ${values.join(", ")}`;
  if (count === 1) return { brief: seen, full: seen };
  const tally = kind === "condition" ? `true ${grouped(trueCount)} of ${grouped(count)} times` : `${grouped(count)} times`;
  const full = `${seen} (${tally})`;
  return { brief: kind === "condition" ? `${head} ${tally}` : full, full };
}

/** What happened once comes first, from left to right, since that is most often what the line is for. */
export const toNotes = (observations: readonly Observation[]): Notes =>
  byLine(
    observations.toSorted((a, b) => Number(a.count > 1) - Number(b.count > 1) || a.column - b.column),
    describe,
  );

export const toSiteNotes = (sites: readonly Site[]): Notes =>
  byLine(sites, ({ kind, state, column, hits, misses }) => ({
    brief: state,
    full: `the ${kind} at column ${column} is ${state} (hits ${grouped(hits)}, misses ${grouped(misses)})`,
  }));
