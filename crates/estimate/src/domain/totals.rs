//! Totals: bounds on sums over all that a container holds.
//!
//! The lines of a text of 1,000 characters are up to 1,000 strings of up to 1,000 characters, yet they have only 1,000
//! characters in all. The list says so by a total. A [`Path`] says what is summed, such as "the characters of the field
//! `name` of each item". Whatever is not there, or is of another type, counts as zero. A path leads only through frozen
//! containers, so no write to another object can make a total wrong.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Atom, Bound, Contents, Context, Interval, Kind, Slot, Text, Tree, Value};

/// The most totals that a container keeps, and the most steps in the path of one.
const MOST_TOTALS: usize = 16;
const MOST_STEPS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    /// The lengths of a string.
    Chars,
    Bytes,
    /// The length of a frozen list or map.
    Len(Kind),
    /// The size of a tree of this kind that has an origin.
    Size(Kind),
    /// The size of a list or map that is a loose tree, or is frozen and so may be described as one.
    LooseSize(Kind),
    /// On to what a frozen container of this kind holds.
    Into(Kind, Slot),
}

/// A slot of a container, and the steps from each value there to a number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Path(pub Slot, pub SmallVec<[Step; 3]>);

impl Path {
    pub fn new(slot: Slot, steps: &[Step]) -> Self {
        Self(slot, steps.into())
    }

    pub fn slot(&self) -> Slot {
        self.0
    }

    /// The same sum, over all the containers of this kind that are the items of another.
    pub fn nested(&self, kind: Kind) -> Self {
        Self(Slot::Items, [Step::Into(kind, self.0)].into_iter().chain(self.1.iter().copied()).collect())
    }
}

impl Value {
    /// A bound on the number that some steps lead to.
    pub fn measure(&self, steps: &[Step], context: &Context) -> Bound {
        let trees = |kind: Kind, is_loose: bool| {
            self.atoms.iter().filter_map(move |atom| match atom {
                Atom::Tree(tree) if tree.kind == kind && tree.origin.is_none() == is_loose => Some(tree.size.clone()),
                _ => None,
            })
        };
        let greatest = |one: Bound, other: Bound| one.max(&other);
        let found = match *steps {
            _ if !context.step(1) => None,
            [Step::Chars] => self.text.as_ref().map(|text| text.chars.up.clone()),
            [Step::Bytes] => self.text.as_ref().map(|text| text.bytes.clone()),
            _ if let Some(causes) = self.unknown_causes() => Some(Bound::open(causes.clone())),
            [Step::Len(kind)] => self.frozen(kind).map(|container| container.len.up.clone()),
            [Step::Size(kind)] => trees(kind, false).reduce(greatest),
            [Step::LooseSize(kind)] => {
                let frozen = self.frozen(kind).map(|frozen| frozen.size(context).unwrap_or(Bound::at(f64::INFINITY)));
                trees(kind, true).chain(frozen).reduce(greatest)
            }
            [Step::Into(kind, slot), ref rest @ ..] => {
                self.frozen(kind).map(|container| container.total(&Path::new(slot, rest), context))
            }
            _ => None,
        };
        found.map_or(Bound::ZERO, |found| found.natural())
    }

    /// The same values, less those in which some steps lead to a number over `limit`. The limit's form takes the place of
    /// any that was there.
    pub fn limited(&self, steps: &[Step], limit: &Bound, context: &Context) -> Self {
        let mut value = self.clone();
        let length = |len: &Interval| Interval { up: limit.narrowed(&len.up), down: len.down.clone() };
        if let Some(text) = value.text.as_mut().filter(|_| matches!(steps, [Step::Chars | Step::Bytes])) {
            let text: &mut Text = Rc::make_mut(text);
            match steps {
                [Step::Chars] => text.chars = length(&text.chars),
                _ => text.bytes = limit.narrowed(&text.bytes),
            }
        }
        for atom in value.atoms.iter_mut().filter(|_| context.step(1)) {
            match (&*atom, steps) {
                (Atom::Tree(tree), &[step])
                    if step
                        == if tree.origin.is_some() { Step::Size(tree.kind) } else { Step::LooseSize(tree.kind) } =>
                {
                    *atom = Atom::Tree(Rc::new(Tree { size: limit.narrowed(&tree.size), ..Tree::clone(tree) }));
                }
                (Atom::Frozen(old), &[Step::Len(kind)]) if kind == old.kind => {
                    *atom = Atom::Frozen(Contents { len: length(&old.len), ..Contents::clone(old) }.seal(context));
                }
                (Atom::Frozen(old), &[Step::Into(kind, slot), ref rest @ ..]) if kind == old.kind => {
                    *atom = Atom::Frozen(old.limited(&Path::new(slot, rest), limit, context).seal(context));
                }
                _ => {}
            }
        }
        value
    }

    /// Adds to `out` the paths that go on from `path` to each size in it that is not fixed.
    fn paths(&self, path: &mut Path, out: &mut Vec<Path>, context: &Context) {
        if out.len() >= MOST_TOTALS || !context.step(1) {
            return;
        }
        let ending = |path: &Path, step| Path(path.0, path.1.iter().copied().chain([step]).collect());
        if self.text.as_ref().is_some_and(|text| text.single().is_none()) {
            out.extend([Step::Chars, Step::Bytes].map(|step| ending(path, step)));
        }
        for atom in &self.atoms {
            match atom {
                Atom::Tree(tree) if tree.size.is_open() && tree.size.linear.is_none() => {}
                Atom::Tree(tree) if tree.origin.is_some() => out.push(ending(path, Step::Size(tree.kind))),
                Atom::Tree(tree) => out.push(ending(path, Step::LooseSize(tree.kind))),
                Atom::Frozen(inner) if matches!(inner.kind, Kind::List | Kind::Map | Kind::Struct(_)) => {
                    // A list of one item is more likely the start of a longer one than a tuple.
                    let is_fixed = inner.is_itemised() && (inner.kind != Kind::List || inner.parts.len() != 1);
                    if !is_fixed {
                        out.push(ending(path, Step::Len(inner.kind)));
                    }
                    let parts = inner.parts.iter().map(|(key, part)| (Slot::Part(*key), part.clone()));
                    let slots: Vec<_> = if is_fixed { parts.collect() } else { inner.slots(context).into() };
                    for (slot, held) in
                        slots.into_iter().take(if path.1.len() + 1 < MOST_STEPS { usize::MAX } else { 0 })
                    {
                        path.1.push(Step::Into(inner.kind, slot));
                        held.paths(path, out, context);
                        path.1.pop();
                    }
                }
                _ => {}
            }
        }
    }
}

impl Contents {
    fn slots(&self, context: &Context) -> [(Slot, Value); 2] {
        [(Slot::Items, self.any_item(context)), (Slot::Keys, self.any_key(context))]
    }

    fn kept_total(&self, path: &Path) -> Option<&Bound> {
        self.totals.iter().find(|total| total.0 == *path).map(|total| &total.1)
    }

    /// A bound on a sum: the total that is kept for it, or else what follows from the parts and the length.
    pub fn total(&self, path: &Path, context: &Context) -> Bound {
        let measure = |value: &Value| value.measure(&path.1, context);
        let parts = || self.parts.iter().fold(Bound::ZERO, |sum, part| sum.plus(&measure(&part.1)));
        let derived = || match path.0 {
            Slot::Part(key) => measure(&self.at(key)),
            Slot::Keys => self.len.up.times(&measure(&self.any_key(context))),
            Slot::Items if self.is_itemised() => parts(),
            Slot::Items if self.parts.is_empty() && self.len.high() == 1.0 => measure(&self.items),
            Slot::Items => parts().plus(&self.len.up.times(&measure(&self.items))),
        };
        self.kept_total(path).map_or_else(derived, Bound::natural)
    }

    /// The totals that are worth keeping for it, as `total` gives them.
    pub fn totals_by(&self, context: &Context, mut total: impl FnMut(&Path) -> Bound) -> Vec<(Path, Bound)> {
        let mut paths = Vec::new();
        for (slot, held) in self.slots(context) {
            held.paths(&mut Path::new(slot, &[]), &mut paths, context);
        }
        paths.sort();
        paths.dedup();
        paths.into_iter().map(|path| (path.clone(), total(&path))).collect()
    }

    pub fn all_totals(&self, context: &Context) -> Vec<(Path, Bound)> {
        self.totals_by(context, |path| self.total(path, context))
    }

    /// The same containers, less those in which a sum is over `limit`.
    pub fn limited(&self, path: &Path, limit: &Bound, context: &Context) -> Self {
        let mut contents = self.clone();
        // No one value has more than all of them, but its own bound may be much the closer.
        let within = |value: &Value| match value.measure(&path.1, context) {
            own if own.is_zero() || own.mean() < limit.mean() => value.clone(),
            _ => value.limited(&path.1, limit, context),
        };
        match path.0 {
            Slot::Part(key) => {
                let limited = self.part(key).map(|part| part.limited(&path.1, limit, context));
                limited.into_iter().for_each(|part| contents.set_part(key, part));
                return contents;
            }
            Slot::Keys => contents.keys = within(&self.keys),
            Slot::Items => {
                contents.items = within(&self.items);
                contents.parts.iter_mut().for_each(|part| part.1 = within(&part.1));
            }
        }
        let total = limit.narrowed(&self.total(path, context));
        match contents.totals.binary_search_by(|total| total.0.cmp(path)) {
            Ok(at) => contents.totals[at].1 = total,
            Err(at) => contents.totals.insert(at, (path.clone(), total)),
        }
        contents
    }
}
