//! What `merged` gives: a new map, described key by key as far as the descriptions of the two maps go.

use super::Analysis;
use super::collections::MOST_COPIED_LEVELS;
use crate::domain::{Atom, Container, Contents, Interval, Kind, Kinds, Name, Path, Slot, State, Step, Value};
use crate::reason::Reason;

impl Analysis<'_> {
    /// The merge of the maps among two values, which lies at some depth in the result.
    pub(super) fn merged(&self, state: &mut State, base: &Value, other: &Value, depth: u32) -> Value {
        let context = self.context;
        let [base, other] = [base, other].map(|value| self.of_kind(state, value, |kind| kind == Kind::Map));
        let maps = self.contents(state, &base, Kind::Map).zip(self.contents(state, &other, Kind::Map));
        let Some((old, new)) = maps.filter(|_| context.step(8)) else { return Value::never() };
        // Data of any form nests without end, and is known better by its size.
        let is_formless =
            |map: &Container| map.parts.is_empty() && self.contents(state, &map.items, Kind::Map).is_some();
        if depth >= MOST_COPIED_LEVELS || is_formless(&old) && is_formless(&new) {
            let both = self.as_large_as_both(state, &base, &other);
            if depth >= MOST_COPIED_LEVELS || matches!(both.sole(), Some(Atom::Tree(tree)) if !tree.size.is_open()) {
                return both;
            }
        }

        let mut names: Vec<_> = old.parts.iter().chain(&new.parts).map(|part| part.0).collect();
        names.sort_unstable();
        names.dedup();
        let field = |name| (Name(name), self.merged_entry(state, &old.at(name), &new.at(name), depth + 1));
        let mut map = Contents::record(names.into_iter().map(field));
        if !(old.is_itemised() && new.is_itemised()) {
            let [old_items, new_items] = [&old, &new].map(|map| map.items.or(Kinds::ABSENT));
            map.items = self.merged_entry(state, &old_items, &new_items, depth + 1).without(Kinds::ABSENT);
            map.keys = old.keys.join(&new.keys, context).with_identity(0);
            let up = old.len.up.plus(&new.len.up).capped(map.keys.variety() + map.parts.len() as f64);
            map.len = Interval { up, down: old.len.down.min(&new.len.down) };
        }
        // Each key, and each value that is no merged map, is one that either had. A total says nothing of objects.
        let is_inherited = |path: &Path| match path.1[0] {
            _ if path.slot() == Slot::Keys => true,
            Step::Chars | Step::Bytes => true,
            Step::Len(Kind::Map) | Step::LooseSize(Kind::Map) | Step::Into(Kind::Map, _) => false,
            Step::Len(_) | Step::Size(_) | Step::LooseSize(_) | Step::Into(..) => !old.has_objects && !new.has_objects,
        };
        if !map.is_itemised() {
            map.totals = map.totals_by(context, |path| match is_inherited(path) {
                true => old.total(path, context).plus(&new.total(path, context)),
                false => map.total(path, context),
            });
        }
        self.make_many(state, map, depth, Self::copies_at(depth))
    }

    /// What is under a key where the two maps have these, either of which may be absent.
    fn merged_entry(&self, state: &mut State, old: &Value, new: &Value, depth: u32) -> Value {
        let is_map = |atom: &Atom| self.kind_of(state, atom) == Some(Kind::Map);
        let mut replacing = new.without(Kinds::ABSENT);
        if old.kinds == Kinds::NONE && old.text.is_none() && old.atoms.iter().all(is_map) {
            replacing.atoms.retain(|atom| !is_map(atom));
        }
        let kept = if new.may_be(Kinds::ABSENT) { self.copied(state, old, depth) } else { Value::never() };
        let ways = [kept, self.copied(state, &replacing, depth), self.merged(state, old, new, depth)];
        Value::any_of(&ways, self.context).with_identity(0)
    }

    /// Any map that has no more in it than two values have together.
    fn as_large_as_both(&self, state: &State, one: &Value, other: &Value) -> Value {
        let context = self.context;
        // A size does not count what has been written into the data.
        if state.chaos.is_some() || !self.patches(state).is_empty() {
            return Value::unknown(&context.cause(Reason::Nesting));
        }
        let both =
            Contents::record([("a", one), ("b", other)].map(|(name, value)| (context.name(name), value.clone())));
        Value::from(both.seal(context)).loosened(0, context)
    }
}
