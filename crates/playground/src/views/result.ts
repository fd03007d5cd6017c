// The result or the error of a run, and what it printed.

import { button, html, part, prose, show, type Child } from "../dom";
import { counted, cut, grouped } from "../text";
import type { Excerpt, Failure, Run } from "../workers/runner";

export type GoTo = (source: Failure["source"], line: number, column: number | null) => void;

function excerpt(id: string, title: string, { text, length }: Excerpt): Child[] {
  const rest =
    length > text.length && html("p", { class: "hint" }, `Only the start of its ${counted(length, "character")} is shown.`);
  return [html("h3", {}, title), rest, html("pre", { id }, text)];
}

function titleOf({ kind, source }: Failure): string {
  if (source !== "script") return `The ${source} was refused`;
  const titles: Record<string, string> = {
    cost: "Stopped by the limit",
    cancelled: "Stopped",
    compile: "Does not compile",
    worker: "No result",
  };
  return titles[kind] ?? `Error: ${kind}`;
}

function describe(failure: Failure, goTo: GoTo): Child[] {
  const { source, message, help, line, column, trace } = failure;
  const link = (line: number, column: number | null): Child =>
    button({ class: "link" }, () => goTo(source, line, column), `line ${grouped(line)}`);
  const frames = trace.map((frame) =>
    html(
      "li",
      {},
      "in ",
      html("code", {}, frame.name),
      frame.calls > 1 && `, ${grouped(frame.calls)} calls deep`,
      frame.pass !== undefined && `, in pass ${grouped(frame.pass)} of a loop`,
      ", on ",
      link(frame.line, frame.column),
    ),
  );
  return [
    html("h3", { class: "error" }, titleOf(failure)),
    html("p", { id: "failure" }, html("bdi", {}, ...prose(message)), ...(line === null ? [] : [", on ", link(line, column)])),
    help && html("p", { class: "hint" }, ...prose(help)),
    (trace.length > 1 || trace[0]?.pass !== undefined) && html("ul", { class: "hint" }, ...frames),
  ];
}

export function showResult({ value, failure, measures }: Run, goTo: GoTo): void {
  show(
    part("result"),
    ...(value ? excerpt("value", "Result", value) : []),
    ...(failure ? describe(failure, goTo) : []),
    ...(measures?.output.length ? excerpt("output", "Output", measures.output) : []),
  );
  const summary = failure ? `${titleOf(failure)}: ${failure.message}` : `Result: ${value?.text ?? ""}`;
  part("status").textContent = cut(summary, 200) + (measures ? `. It cost ${counted(measures.cost, "unit")}.` : "");
}

export function showRunning(): void {
  show(part("result"), html("h3", {}, "Result"), html("p", { class: "hint" }, "Running…"));
}
