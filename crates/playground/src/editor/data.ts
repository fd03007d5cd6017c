// An editor for JSON: the input, or the schema.

import { json } from "@codemirror/lang-json";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { part } from "../dom";
import type { Failure } from "../workers/runner";
import { basics, rangeAt } from "./basics";

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, class: "token-call" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.number, class: "token-number" },
  { tag: [tags.bool, tags.null], class: "token-keyword" },
]);

export class DataEditor {
  readonly #view: EditorView;
  readonly #extensions: Extension;
  readonly #tab: HTMLElement;
  #failure: Failure | undefined;
  #warnings: readonly string[] = [];

  constructor(id: string, label: string, hint: string, onEdit: () => void) {
    this.#extensions = [basics(label, onEdit), json(), syntaxHighlighting(COLOURS), placeholder(hint)];
    this.#view = new EditorView({ parent: part(id) });
    this.#tab = part(`tab-${id}`);
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  open(text: string): void {
    this.#view.setState(EditorState.create({ doc: text, extensions: this.#extensions }));
    this.#warnings = [];
    this.showFailure(undefined);
  }

  showFailure(failure: Failure | undefined): void {
    this.#failure = failure;
    this.#mark();
  }

  showWarnings(warnings: readonly string[]): void {
    this.#warnings = warnings;
    this.#mark();
  }

  goTo(line: number, column: number | null): void {
    this.#tab.click();
    this.#view.dispatch({ selection: { anchor: rangeAt(this.#view.state.doc, { line, column }).from }, scrollIntoView: true });
    this.#view.focus();
  }

  #mark(): void {
    const { state } = this.#view;
    const marks = this.#warnings.map((message): Diagnostic => ({
      ...rangeAt(state.doc, { line: 1 }),
      severity: "warning",
      message,
    }));
    if (this.#failure) {
      const { line, column, message } = this.#failure;
      marks.push({ ...rangeAt(state.doc, { line: line ?? 1, column }), severity: "error", message });
    }
    this.#view.dispatch(setDiagnostics(state, marks));
    this.#tab.dataset.mark = marks.at(-1)?.severity ?? "";
  }
}
