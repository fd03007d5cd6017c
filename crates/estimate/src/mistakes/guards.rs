//! Whether the script has asked about a field before it relies on it.
//!
//! The analysis narrows a value by the tests on it, which settles `if "coupon" in input { input.coupon }`. But a script can
//! make sure of a field in more ways than narrowing follows: through a longer chain, a `filter`, a flag or a list of
//! complaints. So a looser rule stands behind it. To look at a field in a way that cannot fail is an *ask*. Each value
//! carries the asks that it depends on, and a branch on such a value *answers* them, until its ways merge again. A field is
//! guarded where one of its asks has been answered, and in a map that was chosen by one.
//!
//! The rule does not know which answer is the right one. It can therefore miss a mistake, and is built never to invent one.

use rustc_hash::FxHashMap;
use tollgate_cost::formula::Outcome;
use tollgate_ir::{FunctionId, GlobalId, Local, Op, OpKind, Operand};

use super::visits::Visit;
use crate::domain::{Atom, Callable, Name, Origin, Site, Tick, Value};

/// A set of asks, with a bit for each. From the 65th on they share bits.
pub(super) type Asks = u64;

/// What is asked of a map.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Ask {
    Has(Name),
    IsNull(Name),
    /// Which keys it has.
    Keys,
    /// Which of the alternatives of its schema it is.
    Variant,
}

/// Something that holds values from one operation to another, other than a local.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Store {
    Global(GlobalId),
    Containers(Site),
    Captures,
    /// What a function returns.
    Result(FunctionId),
}

#[derive(Default)]
pub(super) struct Guards {
    bits: FxHashMap<(u32, u32, Ask), Asks>,
    /// What each has ever depended on.
    locals: FxHashMap<(FunctionId, Local), Asks>,
    stores: FxHashMap<Store, Asks>,
    /// The locals that hold the value of a chain with `?.`, each with the identity of the last field that it reads.
    chains: FxHashMap<(FunctionId, Local), Tick>,
    /// The asks since the present operation began.
    pub asked: Asks,
    /// Those by which a loop has been left, as one does that makes sure of every item.
    pub waived: Asks,
}

impl Guards {
    /// The bit of an ask of the maps at one node of a schema.
    pub fn bit(&mut self, origin: Origin, ask: Ask) -> Asks {
        let next = 1 << (self.bits.len() % Asks::BITS as usize);
        *self.bits.entry((origin.source, origin.node, ask)).or_insert(next)
    }

    /// The same, if it has ever been asked.
    pub fn known_bit(&self, origin: Origin, ask: Ask) -> Asks {
        self.bits.get(&(origin.source, origin.node, ask)).copied().unwrap_or(0)
    }

    pub fn of(&self, function: FunctionId, operand: Operand) -> Asks {
        operand.local().and_then(|local| self.locals.get(&(function, local))).copied().unwrap_or(0)
    }

    pub fn add(&mut self, function: FunctionId, local: Local, asks: Asks) {
        if asks != 0 {
            *self.locals.entry((function, local)).or_default() |= asks;
        }
    }

    pub fn chain(&self, function: FunctionId, operand: Operand) -> Option<Tick> {
        self.chains.get(&(function, operand.local()?)).copied()
    }

    /// Adds to what a store depends on, and gives all of that.
    fn store(&mut self, store: Store, asks: Asks) -> Asks {
        if asks == 0 {
            return self.stores.get(&store).copied().unwrap_or(0);
        }
        let all = self.stores.entry(store).or_default();
        *all |= asks;
        *all
    }
}

impl Visit<'_, '_> {
    fn containers<'v>(&'v self, value: &'v Value) -> impl Iterator<Item = Store> + 'v {
        value.addresses().filter_map(|at| Some(Store::Containers(self.state.heap.get(at)?.all.site)))
    }

    pub fn asks_of(&self, at: usize) -> Asks {
        let guards = &mut *self.inspector.guards.borrow_mut();
        let own = self.written.get(at).map_or(0, |&operand| guards.of(self.function, operand));
        self.containers(&self.operands[at]).fold(own, |all, store| all | guards.store(store, 0))
    }

    pub fn asks_of_operands(&self) -> Asks {
        if self.inspector.guards.borrow().bits.is_empty() {
            return 0;
        }
        (0..self.operands.len()).fold(0, |all, at| all | self.asks_of(at))
    }

    /// The asks that have been answered on the way here.
    pub fn answered(&self) -> Asks {
        self.state.answers.asks() | self.inspector.guards.borrow().waived
    }

    /// Has all that an operation wrote depend on `asks`, those of its operands, and on the asks that it made itself.
    /// `outer` are the asks that the calls in progress had made before it.
    pub fn pass_asks_on(&self, op: &Op, asks: Asks, outer: Asks, value: &Value) {
        let guards = &mut *self.inspector.guards.borrow_mut();
        if guards.bits.is_empty() {
            return;
        }
        let mut asks = asks | guards.asked;
        // A call whose analysis is reused makes no asks again.
        if let OpKind::CallFunction(id) = op.kind {
            asks |= guards.store(Store::Result(id), guards.asked);
        }
        guards.asked |= outer;
        // A flag or an item that is stored in a branch tells of that branch, where a running total does not.
        let is_telling = op.operands.last().is_some_and(|last| last.local().is_none())
            || self.operands.last().is_some_and(|last| !last.atoms.is_empty());
        let answered = self.state.answers.asks();
        let assigned = asks | if is_telling { answered } else { 0 };
        let adds = |atom: &Atom| match *atom {
            Atom::Callable(Callable::Builtin(at)) => {
                matches!(tollgate_cost::Builtin::ALL[usize::from(at)].outcome(), Outcome::Adds(..))
            }
            _ => false,
        };
        let mut write = |owner: &Value, asks| self.containers(owner).for_each(|store| _ = guards.store(store, asks));
        match op.kind {
            OpKind::SetField(_) | OpKind::SetIndex | OpKind::Append | OpKind::Extend | OpKind::Merge => {
                write(&self.operands[0], asks | answered);
                op.reads().take(1).for_each(|owner| guards.add(self.function, owner, asks));
            }
            OpKind::CallFound(_) if self.operands[0].atoms.iter().any(adds) => {
                write(&self.operands[1], asks | answered)
            }
            OpKind::SetCell | OpKind::DefineCell | OpKind::SetCapturedCell(_) | OpKind::NewCell => {
                guards.store(Store::Captures, assigned);
            }
            OpKind::GetCell | OpKind::GetCapturedCell(_) => asks |= guards.store(Store::Captures, 0),
            OpKind::SetGlobal(id) => _ = guards.store(Store::Global(id), assigned),
            OpKind::DefineGlobal(id) => _ = guards.store(Store::Global(id), asks),
            OpKind::GetGlobal(id) => asks |= guards.store(Store::Global(id), 0),
            OpKind::Copy => {
                asks = assigned;
                let ends_chain = |source: &super::members::Source<'_>| source.span.end == op.span.end;
                if let Some(dst) = op.dst
                    && self.inspector.sources.borrow().get(&value.identity).is_some_and(ends_chain)
                {
                    guards.chains.insert((self.function, dst), value.identity);
                }
            }
            _ => {}
        }
        op.dst.into_iter().for_each(|dst| guards.add(self.function, dst, asks));
    }
}
