// Shows characters that have no shape, or that reorder text. A run of them gets one sign, as does a pile of accents: to draw
// thousands of either side by side takes a browser many seconds.

import { StateField, type Text } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  MatchDecorator,
  ViewPlugin,
  WidgetType,
  type DecorationSet,
  type ViewUpdate,
} from "@codemirror/view";
import { html } from "../dom";

class Sign extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  override eq(other: Sign): boolean {
    return other.text === this.text;
  }

  override toDOM(): HTMLElement {
    return html("span", { class: "invisible" }, this.text);
  }

  override ignoreEvent(): boolean {
    return false;
  }
}

function signFor(run: string): Decoration {
  const first = run.codePointAt(0) ?? 0;
  const name = `U+${first.toString(16).toUpperCase().padStart(4, "0")}`;
  return Decoration.replace({ widget: new Sign(run === String.fromCodePoint(first) ? name : `${name}…`) });
}

/** Joiners and tags are parts of emoji and of some scripts, so they get no sign unless they are in a long run. */
const decorator = new MatchDecorator({
  regexp: /(?:(?![\t\u200c\u200d])[\p{Cc}\u00ad\u061c\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff])+/gu,
  decoration: ([run]) => signFor(run),
});

const inView = ViewPlugin.define(
  (view) => ({
    signs: decorator.createDeco(view),
    update(update: ViewUpdate) {
      if (update.docChanged || update.viewportChanged) this.signs = decorator.createDeco(update.view);
    },
  }),
  { decorations: ({ signs }) => signs },
);

/** These are sought in the whole text, since the editor cannot tell what is in view while a line has so much of no width. */
function findLongRuns(doc: Text): DecorationSet {
  const runs = [...doc.toString().matchAll(/[\p{M}\p{Cf}]{32,50000}/gu)];
  return Decoration.set(runs.map(({ 0: run, index }) => signFor(run).range(index, index + run.length)));
}

const longRuns = StateField.define<DecorationSet>({
  create: ({ doc }) => findLongRuns(doc),
  update: (old, { docChanged, newDoc }) => (docChanged ? findLongRuns(newDoc) : old),
  provide: (field) => EditorView.decorations.from(field),
});

export const invisibles = [longRuns, inView];
