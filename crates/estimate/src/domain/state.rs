//! All that is known at one point: the locals of the running function, the heap, and the cost of getting there.

use std::collections::BTreeMap;
use std::rc::Rc;

use tollgate_ir::Local;

use super::{Address, Bound, Heap, Kinds, Value};
use crate::allowance::Allowance;
use crate::ledger::{Cost, Ledger};

/// The live locals, in order. Two that share one `Rc` hold the very same value in any run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Locals(Vec<(Local, Rc<Value>)>);

impl Locals {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, local: Local) -> Option<&Rc<Value>> {
        self.0.binary_search_by_key(&local, |&(local, _)| local).ok().map(|at| &self.0[at].1)
    }

    pub fn set(&mut self, local: Local, value: impl Into<Rc<Value>>) {
        match self.0.binary_search_by_key(&local, |&(local, _)| local) {
            Ok(at) => self.0[at].1 = value.into(),
            Err(at) => self.0.insert(at, (local, value.into())),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(Local) -> bool) {
        self.0.retain(|&(local, _)| keep(local));
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Local, &mut Rc<Value>)> {
        self.0.iter_mut().map(|(local, value)| (*local, value))
    }

    /// Gives every local that holds `old` what has been learnt of it.
    pub fn refine(&mut self, old: &Rc<Value>, new: Value) {
        let new = Rc::new(new);
        self.iter_mut().filter(|(_, value)| Rc::ptr_eq(value, old)).for_each(|(_, value)| *value = Rc::clone(&new));
    }

    fn join(&mut self, other: &Self, allowance: &Allowance) {
        allowance.spend(other.len() / 8);
        for (local, theirs) in &other.0 {
            match self.get(*local) {
                Some(ours) if Rc::ptr_eq(ours, theirs) => {}
                Some(ours) => {
                    allowance.spend(ours.weight() + theirs.weight());
                    self.set(*local, ours.join(theirs));
                }
                None => self.set(*local, Value::clone(theirs)),
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub locals: Locals,
    pub heap: Heap,
    /// What is being returned or thrown.
    pub value: Value,
    pub cost: Cost,
    /// What the thunks that have been forced cost. Each is paid once, when it is known that no more forces can come.
    pub debts: BTreeMap<Address, Cost>,
}

/// Where a [`Quantity`] is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Local(Local),
    Part(Address, u32),
    Keys(Address),
    Items(Address),
    Object(Address),
}

/// Which bound of its holder a [`Quantity`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Facet {
    Up,
    Down,
    Chars,
    Bytes,
    RangeLen,
    RangeUp,
    RangeDown,
    Len,
    /// By its place among the bounds of a share.
    Share(u8),
}

/// The name of one [`Bound`] in a state, which stays the same from pass to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Quantity {
    holder: Holder,
    pub facet: Facet,
}

impl Quantity {
    pub fn with(self, facet: Facet) -> Self {
        Self { facet, ..self }
    }
}

impl State {
    pub fn join(&mut self, other: &Self, ledger: &mut Ledger, allowance: &Allowance) {
        self.locals.join(&other.locals, allowance);
        self.heap.join(&other.heap, allowance);
        allowance.spend(other.value.weight() + other.debts.len());
        self.value.include(&other.value);
        self.cost = ledger.either(self.cost, other.cost);
        other.debts.iter().for_each(|(&thunk, &cost)| self.owe(thunk, cost));
    }

    pub fn owe(&mut self, thunk: Address, cost: Cost) {
        let owed = self.debts.entry(thunk).or_insert(cost);
        *owed = owed.max(cost);
    }

    /// Visits the bounds of all that has been written since this was `earlier`. The last argument of `visit` is whether
    /// the bound belongs to a value that can only be a number.
    pub fn visit_written(&mut self, earlier: &Self, mut visit: impl FnMut(Quantity, &mut Bound, bool)) {
        for (local, value) in self.locals.iter_mut() {
            if earlier.locals.get(local).is_none_or(|old| !Rc::ptr_eq(old, value)) {
                visit_value(Holder::Local(local), Rc::make_mut(value), &mut visit);
            }
        }
        for (address, object) in self.heap.written_since(&earlier.heap) {
            let (mut object, holder) = (Rc::unwrap_or_clone(object), Holder::Object(address));
            visit(Quantity { holder, facet: Facet::Len }, &mut object.len, false);
            for (at, bound) in (0..).zip(object.share.bounds_mut()) {
                bound.into_iter().for_each(|bound| visit(Quantity { holder, facet: Facet::Share(at) }, bound, false));
            }
            object
                .parts
                .iter_mut()
                .for_each(|(key, value)| visit_value(Holder::Part(address, *key), value, &mut visit));
            visit_value(Holder::Keys(address), &mut object.keys, &mut visit);
            visit_value(Holder::Items(address), &mut object.items, &mut visit);
            self.heap.set(address, object);
        }
    }
}

fn visit_value(holder: Holder, value: &mut Value, visit: &mut impl FnMut(Quantity, &mut Bound, bool)) {
    let numeric = value.is_only(Kinds::NUMBER);
    let mut visit = |facet, bound: &mut Bound| visit(Quantity { holder, facet }, bound, numeric);
    if let Some(mut number) = value.number.take() {
        visit(Facet::Up, &mut number.up);
        visit(Facet::Down, &mut number.down);
        value.number = Some(if value.may_be(Kinds::INEXACT) { number.inexact() } else { number });
    }
    if let Some(text) = &mut value.text {
        visit(Facet::Chars, &mut text.chars);
        visit(Facet::Bytes, &mut text.bytes);
    }
    if let Some(range) = &mut value.range {
        visit(Facet::RangeLen, &mut range.len);
        visit(Facet::RangeUp, &mut range.items.up);
        visit(Facet::RangeDown, &mut range.items.down);
    }
}
