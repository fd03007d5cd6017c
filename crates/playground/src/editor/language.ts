// Joins the editor to the language server's services, which are in the assistant's worker.

import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import { indentOnInput, indentService } from "@codemirror/language";
import type { Diagnostic } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin, activateHover, closeHoverTooltips, hoverTooltip, keymap } from "@codemirror/view";
import type { Help, Problem } from "tollgate/tools";
import { html, prose } from "../dom";
import { cut } from "../text";
import { assistant } from "../workers";
import { layer } from "./layer";

/** A script up to this long is coloured whole. Of a longer one, only what is in view. */
const SHORT = 3000;

/** The editor works without these answers, and the next question starts a new worker. */
const noAnswer = (): undefined => undefined;

const colours = layer();

async function colour(view: EditorView, onFailure: () => undefined): Promise<void> {
  const { doc } = view.state;
  const ranges = doc.length <= SHORT ? [{ from: 0, to: doc.length }] : view.visibleRanges;
  const tokens = await assistant.ask("colours", { script: doc.toString(), ranges }).catch(onFailure);
  if (!tokens || view.state.doc !== doc) return;
  const marks = tokens.map(({ from, to, kind }) => Decoration.mark({ class: `token-${kind}` }).range(from, to));
  view.dispatch({ effects: colours.set(marks) });
}

const colourist = ViewPlugin.define((view) => {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let hasFailed = false;
  const fail = (): undefined => void (hasFailed = true);
  const soon = (): void => {
    hasFailed = false;
    clearTimeout(timer);
    timer = setTimeout(() => void colour(view, fail), view.state.doc.length <= SHORT ? 0 : 200);
  };
  soon();
  return {
    update({ docChanged, viewportChanged, state }) {
      if (docChanged || hasFailed || (viewportChanged && state.doc.length > SHORT)) soon();
    },
    destroy: () => clearTimeout(timer),
  };
});

/** As far in as the line before, further after an opening bracket, and less for a closing one. */
const indentation = indentService.of((context, position) => {
  const { from } = context.lineAt(position, 1);
  if (from === 0) return 0;
  // When Enter is pressed, the line break is not yet in the text.
  const end = context.simulatedBreak === from ? from : from - 1;
  const before = context.state.sliceDoc(context.state.doc.lineAt(end).from, end);
  const opens = /[{[(]$/.test(before.trimEnd());
  const closes = /^[}\])]/.test(context.textAfterPos(position).trimStart());
  const depth = context.countColumn(before, before.length - before.trimStart().length);
  return Math.max(0, depth + context.unit * (Number(opens) - Number(closes)));
});

function showHelp({ title, quoted, body }: Help): HTMLElement {
  return html(
    "div",
    { class: "help" },
    html("pre", {}, cut(title, 1000)),
    quoted && html("p", {}, cut(quoted, 2000)),
    body && html("p", {}, ...prose(cut(body, 4000))),
  );
}

async function complete(context: CompletionContext, schema: string): Promise<CompletionResult | null> {
  if (!context.explicit && !context.matchBefore(/[\p{L}\p{N}_."]$/u)) return null;
  const found = await assistant
    .ask("complete", { script: context.state.doc.toString(), schema, at: context.pos })
    .catch(noAnswer);
  if (!found?.[0]) return null;
  const options = found.map(({ label, text, kind, detail, help }) => ({
    label,
    apply: text,
    type: kind,
    detail: cut(detail ?? "", 60),
    info: help ? () => showHelp(help) : undefined,
    boost: kind === "field" || kind === "variable" ? 1 : 0,
  }));
  return { from: found[0].from, to: found[0].to, options };
}

export function toDiagnostic({ from, to, severity, message, help, related, fix }: Problem, view: EditorView): Diagnostic {
  const { doc } = view.state;
  const remarks = [help, ...related.slice(0, 5).map((other) => `line ${doc.lineAt(other.from).number}: ${other.message}`)];
  const renderMessage = (): Node =>
    html("span", {}, ...prose(message), ...remarks.map((remark) => remark && html("small", {}, ...prose(cut(remark, 1000)))));
  if (!fix) return { from, to, severity, message, renderMessage };
  const apply = (): void => {
    // After an edit the fix may no longer fit, and a new one is on its way.
    if (view.state.doc === doc) view.dispatch({ changes: { from: fix.from, to: fix.to, insert: fix.text } });
    view.focus();
  };
  return { from, to, severity, message, renderMessage, actions: [{ name: cut(fix.title.replaceAll("`", ""), 80), apply }] };
}

export function language(schema: () => string): Extension {
  const hover = hoverTooltip(
    async (view, at) => {
      const found = await assistant.ask("hover", { script: view.state.doc.toString(), schema: schema(), at }).catch(noAnswer);
      // The pointer may have left while the answer was on its way.
      const isWanted = view.hasFocus || view.dom.matches(":hover");
      return found && isWanted ? { pos: found.from, end: found.to, create: () => ({ dom: showHelp(found.help) }) } : null;
    },
    { hideOnChange: true },
  );
  const hoverAtCursor = (view: EditorView): boolean => {
    activateHover(view, view.state.selection.main.head, 1, {
      until: (change) => change.docChanged || change.selection !== undefined,
    });
    return true;
  };
  const closeHover = (view: EditorView): boolean => {
    view.dispatch({ effects: closeHoverTooltips });
    return false;
  };
  return [
    colours.field,
    colourist,
    indentation,
    indentOnInput(),
    hover,
    keymap.of([
      { key: "F1", run: hoverAtCursor },
      { key: "Escape", run: closeHover },
    ]),
    autocompletion({ override: [(context) => complete(context, schema())], icons: false }),
    EditorState.languageData.of(() => [
      { commentTokens: { line: "//" }, indentOnInput: /^\s*[}\])]$/, closeBrackets: { brackets: ["(", "[", "{", '"'] } },
    ]),
  ];
}
