//! The checker: whether one description holds all that another does.
//!
//! This is all that a guess about a loop or a recursive function has to pass, so soundness rests on this file and not on
//! the guessing. It may say no when the answer is yes. Each struct is taken apart in full, so that a new field does not
//! compile until it is checked here.

use std::rc::Rc;

use super::{Atom, Container, Contents, Context, Kind, Kinds, Name, Object, State, Tick, Tree, Value};

fn is_within<T>(narrow: &Option<Rc<T>>, wide: &Option<Rc<T>>, check: impl FnOnce(&T, &T) -> bool) -> bool {
    narrow
        .as_ref()
        .is_none_or(|narrow| wide.as_ref().is_some_and(|wide| Rc::ptr_eq(narrow, wide) || check(narrow, wide)))
}

impl Value {
    pub fn covers(&self, other: &Self, context: &Context) -> bool {
        let Self { kinds, identity, number, text, atoms, view, constant } = self;
        if other.is_never() || !context.step(1 + atoms.len() * other.atoms.len() / 8) {
            return other.is_never();
        }
        let other = &if self.is_loose() { other.loosened(0, context) } else { other.clone() };
        let has = |theirs: &Atom| match (atoms.iter().find(|own| own.key() == theirs.key()), theirs) {
            (Some(Atom::Frozen(own)), Atom::Frozen(theirs)) => Container::covers(own, theirs, context),
            (Some(Atom::Tree(own)), Atom::Tree(theirs)) => own.covers(theirs, context),
            (own, _) => own.is_some(),
        };
        let sees_the_same = view.as_ref().is_none_or(|view| {
            other.view.as_ref().is_some_and(|theirs| Rc::ptr_eq(view, theirs))
                || other.unknown_causes().is_none() && other.addresses().all(|address| address != view.address)
        });
        other.kinds.without(*kinds) == Kinds::NONE
            && (*identity == 0 || *identity == other.identity)
            && constant.is_none_or(|own| other.constant.is_some_and(|theirs| own.is(theirs)))
            && sees_the_same
            && is_within(&other.number, number, super::Interval::is_within)
            && is_within(&other.text, text, super::Text::is_within)
            && (self.unknown_causes().is_some() || other.atoms.iter().all(has))
    }
}

impl Tree {
    fn covers(&self, other: &Self, context: &Context) -> bool {
        let Self { kind: _, origin: _, path: _, size, counts_characters, len, limits } = self;
        other.size.is_within(size)
            && (*counts_characters || !other.counts_characters)
            && other.len.is_within(len)
            && limits.iter().all(|(slot, own)| other.limit(*slot).is_some_and(|theirs| own.covers(theirs, context)))
    }
}

impl Container {
    /// Both are of one kind.
    fn covers(own: &Rc<Self>, other: &Rc<Self>, context: &Context) -> bool {
        if Rc::ptr_eq(own, other) {
            return true;
        }
        let Contents { kind, site, len, parts, keys, items, totals, distinct, unshared, is_glob } = &***own;
        context.unite(*site, other.site);
        // A key that has a part in the other alone must be among those that have none here.
        let is_among_the_rest = |(name, value): &(u32, Value)| {
            own.part(*name).is_some()
                || value.is_only(Kinds::ABSENT)
                || keys.covers(&Value::literal(context, Name(*name)), context)
                    && items.covers(&value.without(Kinds::ABSENT), context)
        };
        other.len.is_within(len)
            && (other.distinct || !distinct)
            && (other.unshared || !unshared)
            && (other.is_glob || !is_glob)
            && keys.covers(&other.keys, context)
            && items.covers(&other.items, context)
            && (*kind == Kind::Map || parts.is_empty() || parts.len() == other.parts.len())
            && parts.iter().all(|(key, part)| part.covers(&other.at(*key), context))
            && (*kind != Kind::Map || other.parts.iter().all(is_among_the_rest))
            && totals.iter().all(|(path, total)| other.total(path, context).is_within(total))
    }
}

impl State {
    /// Whether a run that is in `other` is in this state too, its cost aside.
    ///
    /// This must be a guess that was made at `start`, and `other` a state that descends from the one at `start`. What
    /// was then known of identities holds for good, and a version since then claims nothing of an object.
    pub fn covers(&self, other: &Self, start: Tick, context: &Context) -> bool {
        let Self { locals, heap, value, chaos, known: _, facts: _, witness: _, cost: _, debts: _, answers: _ } = self;
        let has_local = |key: u32| match (locals.get(key), other.locals.get(key)) {
            (Some(own), Some(theirs)) => own.covers(&other.resolve(theirs), context),
            (own, _) => own.is_none(),
        };
        let has_object = |address: Tick| match (heap.get(address), other.heap.get(address)) {
            (Some(Object { all, version }), Some(theirs)) => {
                (*version == theirs.version || *version > start)
                    && Container::covers(all, &other.resolve_object(theirs, context), context)
            }
            (_, theirs) => theirs.is_none(),
        };
        (chaos.is_some() || other.chaos.is_none())
            && value.covers(&other.value, context)
            && locals.differences(&other.locals).into_iter().all(has_local)
            && heap.differences(&other.heap).into_iter().all(has_object)
            && context.step(1)
    }
}
