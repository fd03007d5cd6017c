//! Which descriptions are of the very same value.
//!
//! Each value that an operation gives gets a new *identity*, which follows it through variables, arguments and the parts of
//! containers. Reading the same member of the same container again, with no write in between, gives the same identity.
//! So what a test shows of `input.name` holds for the next `input.name`, however either is spelled.
//!
//! What is kept here serves every path. A member may be read on several paths that know different things of its owner or
//! its key, so what is kept for it must hold on all of them.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tollgate_ir::BinaryOperator;

use super::Analysis;
use crate::domain::{Bound, Container, Kind, Path, Table, Tick, Value};

/// The most terms, and entries, that are kept. To forget one only makes a bound looser.
const MOST_KEPT: usize = 1 << 13;

/// How a value was worked out from others, where to learn of it is to learn of them.
pub(super) enum Term {
    Not(Value),
    Compare(BinaryOperator, Value, Value),
    /// `wanted in …`, or with `false`, its negation. `items` is what the container held.
    Among {
        wanted: Value,
        items: Value,
        when: bool,
    },
    /// `key in map`, or with `false`, its negation. `entry` is what the map had under the key.
    Has {
        entry: Value,
        when: bool,
    },
    /// Whether the first is a number from the second to the third.
    Between([Value; 3], BinaryOperator),
    Type(Value),
    /// The length that a value had in this version.
    Len(Value, Option<Tick>),
    /// A member of a value: this part, if the value is a container of this kind.
    Member(Value, Option<(Kind, u32)>),
    Plus(Value, Value),
    Minus(Value, Value),
    /// A search, which finds nothing in a text of fewer characters than this.
    Search(Value, f64),
    /// `all` or `any`: if the answer is `when`, every item of `source` is within `item`.
    Every {
        source: Value,
        item: Value,
        when: bool,
    },
    /// A bool that came by one of two ways. For `false` and for `true`: if only one way gives it, what was known on that
    /// way, and the bool as it was there.
    Either([Option<(Table<Value>, Value)>; 2]),
}

/// Stands for the identity of an object that is the only one at its address.
pub(super) const BY_ADDRESS: Tick = Tick::MAX;

/// Which member of a container.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Selector {
    /// That of a name, as a field or as a key.
    Field(u32),
    Key(u32),
    Index(i64),
    /// That of the key which has this identity.
    Computed(Tick),
    /// A capture, or the field of a struct at a position.
    Position(u32),
    /// The value of a cell, with its address if no other cell has that.
    Content(Tick),
}

/// What was read from a container under a computed key.
pub(super) struct Entry {
    pub container: Rc<Container>,
    /// What the key could lead to where it was read, and the same with its sizes named.
    pub found: Value,
    pub value: Value,
    /// For each total of the container, a symbol that is exactly this entry's part of it.
    pub sizes: Vec<(Path, Bound)>,
}

#[derive(Default)]
pub(super) struct Identities {
    terms: BTreeMap<Tick, Rc<Term>>,
    /// No identity up to this one has a term any more, or will be given one.
    forgotten: Tick,
    /// By the identity of the container, and its version.
    members: FxHashMap<(Tick, Selector, Tick), Tick>,
    /// For a member: the moment since which it has been that value, which may be long before it was first read.
    births: FxHashMap<Tick, Tick>,
    pub entries: FxHashMap<Tick, Rc<Entry>>,
}

impl Identities {
    pub fn keep_entry(&mut self, identity: Tick, entry: Entry) {
        if self.entries.len() >= MOST_KEPT {
            self.entries.clear();
        }
        self.entries.insert(identity, Rc::new(entry));
    }
}

impl Analysis<'_> {
    pub(super) fn identified(&self, value: Value) -> Value {
        if value.identity != 0 { value } else { value.with_identity(self.context.tick()) }
    }

    /// A new value that was worked out as a term says.
    pub(super) fn defined_as(&self, value: Value, term: Term) -> Value {
        let identity = self.context.tick();
        self.define(identity, term);
        value.with_identity(identity)
    }

    fn define(&self, identity: Tick, term: Term) {
        self.context.allowance.spend(3);
        let Identities { terms, forgotten, .. } = &mut *self.identities.borrow_mut();
        if identity > *forgotten {
            terms.insert(identity, Rc::new(term));
        }
        if terms.len() > MOST_KEPT {
            *forgotten = terms.pop_first().map_or(*forgotten, |oldest| oldest.0);
        }
    }

    /// Notes one more reading of a member. Its owner is described so as to cover every reading so far.
    pub(super) fn define_member(&self, identity: Tick, owner: &Value, part: Option<(Kind, u32)>) {
        let term = match self.identities.borrow().terms.get(&identity).map(|term| &**term) {
            Some(Term::Member(earlier, own)) => Term::Member(earlier.join(owner, self.context), part.or(*own)),
            _ => Term::Member(owner.clone(), part),
        };
        self.define(identity, term);
    }

    pub(super) fn term(&self, value: &Value) -> Option<Rc<Term>> {
        self.identities.borrow().terms.get(&value.identity).cloned()
    }

    pub(super) fn birth(&self, identity: Tick) -> Tick {
        if identity == BY_ADDRESS {
            0
        } else {
            self.identities.borrow().births.get(&identity).copied().unwrap_or(identity)
        }
    }

    /// The identity of a member, or zero if the container or the key has none.
    pub(super) fn member_identity(&self, owner: Tick, selector: Selector, version: Option<Tick>) -> Tick {
        let Some(version) = version.filter(|_| owner != 0 && selector != Selector::Computed(0)) else { return 0 };
        let key = if let Selector::Computed(key) = selector { self.birth(key) } else { 0 };
        let birth = self.birth(owner).max(key).max(version);
        let Identities { members, births, .. } = &mut *self.identities.borrow_mut();
        self.context.allowance.spend(2);
        *members.entry((owner, selector, version)).or_insert_with(|| {
            let identity = self.context.tick();
            births.insert(identity, birth);
            identity
        })
    }

    /// How far `to` can be above `from`, if one was worked out from the other, as in `i..i + 3`. Both are ints.
    pub(super) fn gap(&self, from: &Value, to: &Value) -> Option<Bound> {
        let is = |one: &Value, other: &Value| one.identity != 0 && one.identity == other.identity;
        let step = match (self.term(from).as_deref(), self.term(to).as_deref()) {
            (_, Some(Term::Plus(one, step))) if is(one, from) => step.ints(),
            (_, Some(Term::Plus(step, one))) if is(one, from) => step.ints(),
            (Some(Term::Minus(one, step)), _) if is(one, to) => step.ints(),
            _ => None,
        };
        step.filter(|step| step.low() >= 0.0).map(|step| step.up)
    }
}
