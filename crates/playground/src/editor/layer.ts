import { StateEffect, StateField, type Range } from "@codemirror/state";
import { Decoration, EditorView, type DecorationSet } from "@codemirror/view";

/** Decorations that follow edits until they are set anew. */
export function layer(): { field: StateField<DecorationSet>; set: (ranges: Range<Decoration>[]) => StateEffect<DecorationSet> } {
  const effect = StateEffect.define<DecorationSet>();
  const field = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (old, { effects, changes }) => effects.find((each) => each.is(effect))?.value ?? old.map(changes),
    provide: (self) => EditorView.decorations.from(self),
  });
  return { field, set: (ranges) => effect.of(Decoration.set(ranges, true)) };
}
