// Each line's cost in the margin, as a number, a length and a colour.

import { ChangeSet, StateEffect, StateField, type ChangeDesc, type EditorState, type Text } from "@codemirror/state";
import { GutterMarker, gutter } from "@codemirror/view";
import { html } from "../dom";
import { compact, grouped } from "../text";

interface Heat {
  readonly costs: Float64Array;
  readonly highest: number;
  /** The text that was run, and the edits since, by which the figures stay with their lines until the next run. */
  readonly doc: Text;
  readonly edits: ChangeDesc;
}

export const setHeat = StateEffect.define<Float64Array | undefined>();

const field = StateField.define<Heat | undefined>({
  create: () => undefined,
  update(old, { effects, changes, docChanged, newDoc: doc }) {
    const effect = effects.find((each) => each.is(setHeat));
    if (!effect) return old && docChanged ? { ...old, edits: old.edits.composeDesc(changes.desc) } : old;
    const costs = effect.value;
    return costs && { costs, highest: costs.reduce((a, b) => Math.max(a, b), 0), doc, edits: ChangeSet.empty(doc.length).desc };
  },
});

/** The cost of the line that starts at a position. */
export function costAt(state: EditorState, position: number): number {
  const heat = state.field(field);
  return heat?.costs[heat.doc.lineAt(heat.edits.invertedDesc.mapPos(position)).number] ?? 0;
}

class Marker extends GutterMarker {
  constructor(
    readonly cost: number,
    readonly share: number,
  ) {
    super();
  }

  override eq(other: Marker): boolean {
    return other.cost === this.cost && other.share === this.share;
  }

  override toDOM(): Node {
    return html(
      "div",
      { class: "heat", style: `--heat: ${this.share}` },
      html("span", {}, this.cost < 100_000 ? grouped(this.cost) : compact(this.cost)),
      html("i"),
    );
  }
}

export const heat = [
  field,
  gutter({
    class: "heat-gutter",
    lineMarker({ state }, line) {
      const cost = costAt(state, line.from);
      return cost ? new Marker(cost, cost / (state.field(field)?.highest ?? cost)) : null;
    },
    lineMarkerChange: ({ startState, state }) => startState.field(field) !== state.field(field),
  }),
];
