// What the three editors share. Tab is left to the browser, so that the keyboard can always leave.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { nextDiagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import type { Extension, Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { invisibles } from "./invisibles";

export interface Place {
  readonly line: number;
  /** From 1, in code points. */
  readonly column?: number | null;
}

export function basics(label: string, onEdit: () => void): Extension {
  return [
    lineNumbers(),
    history(),
    invisibles,
    bracketMatching(),
    closeBrackets(),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    keymap.of([
      { key: "Mod-Enter", run: () => true },
      ...closeBracketsKeymap,
      ...defaultKeymap,
      ...historyKeymap,
      ...searchKeymap,
      { key: "F8", run: nextDiagnostic },
    ]),
    EditorView.updateListener.of((update) => {
      if (update.docChanged) onEdit();
    }),
  ];
}

/** The editor's position for a place. Tollgate counts code points and no byte order mark; the editor counts UTF-16. */
export function positionOf(doc: Text, { line, column }: Place): number {
  const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  let index = line === 1 && text.startsWith("\ufeff") ? 1 : 0;
  for (let at = 1; at < (column ?? 1) && index < text.length; at++) index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  return from + index;
}

/** The word that starts at a place, or else its one character. */
export function rangeAt(doc: Text, place: Place): { from: number; to: number } {
  const from = positionOf(doc, place);
  return { from, to: from + (/^(\.?[\p{L}\p{N}_]+|.)/u.exec(doc.sliceString(from, from + 80))?.[0].length ?? 0) };
}
