// The quick answers of the language server: colours, completion, hover and formatting.

import { TollgateError } from "tollgate";
import { Analysis, type Range } from "tollgate/tools";
import { serve } from "./serve";
import { NAME, engine, keepingLast, orError, readSchema } from "./sources";

/** More than a screen of code holds. Many more, on one line with invisible characters, take the editor seconds to draw. */
const MOST_TOKENS = 3000;
const MOST_COMPLETIONS = 2000;

interface Cursor {
  readonly script: string;
  readonly schema: string;
  readonly at: number;
}

/** A script that is too large has no answers, and a broken schema counts as none. The run reports both. */
function ask<T>(script: string, schemaText: string, question: (analysis: Analysis) => T): T | null {
  const schema = orError(() => readSchema(schemaText));
  const answer = orError(() =>
    question(new Analysis(script, { engine, name: NAME, schema: schema instanceof TollgateError ? undefined : schema })),
  );
  return answer instanceof TollgateError ? null : answer;
}

const tokensOf = keepingLast((script) => ask(script, "", (analysis) => analysis.tokens()) ?? []);

const jobs = {
  /** The tokens within some ranges. A name before a parenthesis is a `call`. */
  colours: ({ script, ranges }: { script: string; ranges: readonly Range[] }) =>
    tokensOf(script)
      .filter(
        (token) =>
          token.to > token.from && token.kind !== "invalid" && ranges.some(({ from, to }) => token.to > from && token.from < to),
      )
      .slice(0, MOST_TOKENS)
      .map(({ from, to, kind }) => ({ from, to, kind: kind === "name" && script[to] === "(" ? "call" : kind }))
      .filter(({ kind }) => kind !== "name"),
  complete: ({ script, schema, at }: Cursor) =>
    ask(script, schema, (analysis) => analysis.completions(at).slice(0, MOST_COMPLETIONS)),
  hover: ({ script, schema, at }: Cursor) => ask(script, schema, (analysis) => analysis.hover(at)),
  format: (script: string) => ask(script, "", (analysis) => analysis.format()),
};
export type AssistantJobs = typeof jobs;
serve(jobs);
