// What is written at the ends of lines: the values that a run saw, the place where it ended, and problems.

import type { Range, StateEffect, Text } from "@codemirror/state";
import { Decoration, WidgetType, type DecorationSet } from "@codemirror/view";
import type { Problem } from "tollgate/tools";
import { html } from "../dom";
import { counted, cut } from "../text";
import type { Run } from "../workers/runner";
import { rangeAt } from "./basics";
import { layer } from "./layer";

class Remark extends WidgetType {
  constructor(
    readonly kind: string,
    readonly text: string,
  ) {
    super();
  }

  override eq(other: Remark): boolean {
    return other.kind === this.kind && other.text === this.text;
  }

  // The same is said below the editor, where it is not read out as part of the script.
  override toDOM(): HTMLElement {
    return html("span", { class: `remark ${this.kind}`, "aria-hidden": "true" }, html("span", {}, this.text));
  }

  override ignoreEvent(): boolean {
    return false;
  }
}

const remark = (position: number, kind: string, text: string): Range<Decoration> =>
  Decoration.widget({ widget: new Remark(kind, cut(text, 240)), side: kind === "value" ? 2 : 1 }).range(position);

const ofRun = layer();
const ofProblems = layer();
export const remarks = [ofRun.field, ofProblems.field];

export function remarkOnRun(doc: Text, { failure, measures }: Run): StateEffect<DecorationSet> {
  const ranges = [];
  for (const [line, notes] of measures?.notes ?? []) {
    if (line <= doc.lines)
      ranges.push(remark(doc.line(line).to, "value", notes.map(({ brief }) => cut(brief, 64)).join("  ·  ")));
  }
  if (measures && failure?.line) {
    const { from, to } = rangeAt(doc, { line: failure.line, column: failure.column });
    const line = doc.lineAt(from);
    const isStop = failure.kind === "cost" || failure.kind === "cancelled";
    ranges.push(Decoration.line({ class: "ended-line" }).range(line.from));
    if (to > from) ranges.push(Decoration.mark({ class: "ended-at" }).range(from, to));
    ranges.push(
      remark(
        line.to,
        "ended",
        isStop ? `stopped here, at ${counted(measures.cost, "unit")}` : failure.message.replaceAll("`", ""),
      ),
    );
  }
  return ofRun.set(ranges);
}

/** The first problem of each line. */
export function remarkOnProblems(doc: Text, problems: readonly Problem[]): StateEffect<DecorationSet> {
  const byEnd = new Map(problems.toReversed().map((problem) => [doc.lineAt(problem.from).to, problem]));
  return ofProblems.set([...byEnd].map(([end, { severity, message }]) => remark(end, severity, message.replaceAll("`", ""))));
}
