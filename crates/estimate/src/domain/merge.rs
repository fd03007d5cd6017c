//! Putting two descriptions together, place by place.
//!
//! The result has every type, key and string that either has. What becomes of two bounds in the same place is up to a
//! [`Merge`]. With [`Join`] the result holds all that either holds. The other merges make guesses, which are then checked.

use std::rc::Rc;

use smallvec::SmallVec;

use super::container::MOST_FIELDS;
use super::value::Key;
use super::{Atom, Bound, Container, Contents, Context, Interval, Kind, Text, Tree, Value};
use crate::reason::Reason;

/// A value that may be more things than this may be anything.
const MOST_ATOMS: usize = 256;

/// How deeply descriptions may nest, which limits every recursion over one.
const MOST_DEPTH: u32 = 9;

pub(crate) trait Merge {
    fn bound(&mut self, one: &Bound, other: &Bound) -> Bound;

    /// For the range of a number.
    fn number(&mut self, one: &Interval, other: &Interval) -> Interval {
        one.zip(other, |one, other| self.bound(one, other))
    }

    /// Whether to stop describing, level by level, data that nests more deeply in the second than in the first.
    fn loosens(&self) -> bool {
        false
    }
}

pub(crate) struct Join;

impl Merge for Join {
    fn bound(&mut self, one: &Bound, other: &Bound) -> Bound {
        one.max(other)
    }
}

fn either<T>(one: &Option<Rc<T>>, other: &Option<Rc<T>>, both: impl FnOnce(&T, &T) -> T) -> Option<Rc<T>> {
    match (one, other) {
        (Some(one), Some(other)) if !Rc::ptr_eq(one, other) => Some(Rc::new(both(one, other))),
        _ => one.as_ref().or(other.as_ref()).cloned(),
    }
}

impl Value {
    pub fn merge(&self, other: &Self, context: &Context, how: &mut dyn Merge) -> Self {
        if self.is_never() || other.is_never() || !context.step(2) {
            return if self.is_never() { other } else { self }.clone();
        }
        let is_variable = |atom: &Atom| matches!(atom.key(), Key::Frozen(Kind::Cell | Kind::Thunk(_)));
        let deepens = how.loosens() && self.depth() == 1 && other.depth() > 1 && !self.atoms.iter().any(is_variable);
        if deepens || self.is_loose() || other.is_loose() {
            self.loosened(0, context).merge_alike(&other.loosened(0, context), context, how)
        } else {
            self.merge_alike(other, context, how)
        }
    }

    pub(super) fn merge_alike(&self, other: &Self, context: &Context, how: &mut dyn Merge) -> Self {
        let (mut atoms, mut rest) = (SmallVec::new(), other.atoms.iter().peekable());
        context.allowance.spend((self.atoms.len() + other.atoms.len()) / 4);
        for own in &self.atoms {
            atoms.extend(std::iter::from_fn(|| rest.next_if(|next| next.key() < own.key())).cloned());
            atoms.push(match (own, rest.next_if(|next| next.key() == own.key())) {
                (Atom::Frozen(own), Some(Atom::Frozen(next))) => {
                    Atom::Frozen(Container::merge(own, next, context, how))
                }
                (Atom::Tree(own), Some(Atom::Tree(next))) if !Rc::ptr_eq(own, next) => {
                    Atom::Tree(Rc::new(own.merge(next, context, how)))
                }
                (Atom::Unknown(own), Some(Atom::Unknown(next))) => Atom::Unknown(own.and(next)),
                _ => own.clone(),
            });
        }
        atoms.extend(rest.cloned());
        // A view speaks of one address, so it still holds if the other side has the same view or lacks the address.
        let view = [(self, other), (other, self)].into_iter().find_map(|(one, other)| {
            let view = one.view.as_ref()?;
            let lacks = other.unknown_causes().is_none() && other.addresses().all(|address| address != view.address);
            (lacks || other.view.as_ref().is_some_and(|theirs| Rc::ptr_eq(view, theirs))).then(|| Rc::clone(view))
        });
        let merged = Self {
            kinds: self.kinds | other.kinds,
            identity: if self.identity == other.identity { self.identity } else { 0 },
            number: either(&self.number, &other.number, |one, other| how.number(one, other)),
            text: either(&self.text, &other.text, |one: &Text, other| one.merge(other, |a, b| how.bound(a, b))),
            atoms,
            view,
            constant: self.constant.filter(|own| other.constant.is_some_and(|theirs| own.is(theirs))),
        };
        match merged.unknown_causes() {
            Some(causes) => Self::unknown(causes).or(merged.kinds.only(super::Kinds::ABSENT)),
            None if merged.atoms.len() > MOST_ATOMS => {
                Self::unknown(&context.cause(Reason::Allowance)).or(merged.kinds.only(super::Kinds::ABSENT))
            }
            None => merged,
        }
    }

    /// The same values, described no more deeply than any description may be.
    pub fn shallow(&self, context: &Context) -> Self {
        self.loosened(MOST_DEPTH, context)
    }
}

impl Tree {
    fn merge(&self, other: &Self, context: &Context, how: &mut dyn Merge) -> Self {
        let both = |(slot, own): &(_, Value)| Some((*slot, own.join(other.limit(*slot)?, context)));
        let limits = self.limits.iter().filter_map(both).collect();
        Self {
            size: how.bound(&self.size, &other.size),
            counts_characters: self.counts_characters || other.counts_characters,
            len: self.len.join(&other.len),
            limits,
            ..self.clone()
        }
    }
}

impl Container {
    /// Both are of one kind.
    pub fn merge(one: &Rc<Self>, other: &Rc<Self>, context: &Context, how: &mut dyn Merge) -> Rc<Self> {
        if Rc::ptr_eq(one, other) {
            return Rc::clone(one);
        }
        let mut merged = Contents {
            kind: one.kind,
            site: context.unite(one.site, other.site),
            len: one.len.zip(&other.len, |one, other| how.bound(one, other)),
            keys: one.keys.merge(&other.keys, context, how),
            items: one.items.merge(&other.items, context, how),
            distinct: one.distinct && other.distinct,
            unshared: one.unshared && other.unshared,
            is_glob: one.is_glob && other.is_glob,
            ..Contents::default()
        };
        if one.kind == Kind::Map || one.parts.len() == other.parts.len() {
            let mut keys: Vec<_> = one.parts.iter().chain(&other.parts).map(|part| part.0).collect();
            keys.sort_unstable();
            keys.dedup();
            merged.parts = keys.into_iter().map(|key| (key, one.at(key).merge(&other.at(key), context, how))).collect();
        }
        if merged.kind == Kind::Map && merged.parts.len() > MOST_FIELDS {
            merged.merge_parts(context);
        }
        if !(one.totals.is_empty() && other.totals.is_empty() && merged.is_itemised()) {
            merged.totals =
                merged.totals_by(context, |path| how.bound(&one.total(path, context), &other.total(path, context)));
        }
        merged.seal(context)
    }
}
