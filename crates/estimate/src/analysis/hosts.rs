//! Calls of host functions, plain or spawned.
//!
//! The price of a spawned call's reply is paid once, at some later point of the run. It is counted at the spawn, so a budget
//! around that must let it out. A budget around a force may be used up by it without paying it, so there it counts again.

use tollgate_cost::{Amount, Builtin};
use tollgate_ir::{Constant, HostId, HostName, Operand};

use super::inputs::From;
use super::{Analysis, Guard};
use crate::HostPrice;
use crate::domain::{Atom, Bound, Callable, Contents, Kind, State, Text, Value};
use crate::reason::Reason;

impl HostPrice {
    fn of(self, size: &Bound) -> Bound {
        size.divide(self.chunk).times(&Bound::exactly(self.per_chunk)).plus(&Bound::exactly(self.base))
    }
}

impl Analysis<'_> {
    pub(super) fn call_host(&self, state: &mut State, function: HostId, arguments: &[Value]) -> Value {
        self.hand_over(state, function, arguments);
        self.reply(state, function)
    }

    pub(super) fn spawn(&self, state: &mut State, callee: &Value, arguments: &[Value]) -> Value {
        let mut ways = Vec::new();
        for atom in callee.atoms.iter().filter(|_| self.context.step(2)) {
            let mut own = self.one_way(state, callee.atoms.len());
            own.value = match *atom {
                Atom::Callable(Callable::Host(function)) => {
                    self.hand_over(&mut own, function, arguments);
                    // The Rust type of a parameter words the refusal of an argument.
                    self.may_fail_in_host(&own, function);
                    self.make(&mut own, Contents::fixed(Kind::Spawned(function), []))
                }
                Atom::Unknown(ref causes) => self.call_unknown(&mut own, causes),
                _ => continue,
            };
            ways.push(own);
        }
        if ways.is_empty() { self.fail(state) } else { self.rejoin(state, ways) }
    }

    pub(super) fn force_spawned(&self, state: &mut State, function: HostId) -> Value {
        if self.place.get().is_guarded() {
            self.charge(state, &self.reply_price(function));
        }
        self.reply(state, function)
    }

    /// The most that is still to be paid for the replies to calls that were spawned within so many units.
    pub(super) fn replies_owed_after(&self, units: &Bound) -> Bound {
        let dearest = self.dearest_spawned_reply.get_or_init(|| {
            let functions = (0..self.question.hosts.counts()[0] as u32).map(HostId);
            let operands = self.program.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| {
                self.context.allowance.spend(block.ops.len() / 8);
                block.ops.iter().flat_map(|op| &op.operands).chain(&block.exit.operands)
            });
            let (mut spawns, mut named) = (false, vec![false; functions.len()]);
            for operand in operands.take_while(|_| functions.len() > 0) {
                match *operand {
                    Operand::Constant(Constant::Builtin(Builtin::Spawn)) => spawns = true,
                    Operand::Constant(Constant::Host(id)) => named[id.index()] = true,
                    _ => {}
                }
            }
            let spawned = functions.filter(|id| spawns && named[id.index()]);
            spawned.fold(Bound::ZERO, |most, function| most.max(&self.reply_price(function)))
        });
        units.divide(self.program.prices.base(Builtin::Spawn)).times(dearest)
    }

    /// Pays for a call, with its arguments and its reply.
    fn hand_over(&self, state: &mut State, function: HostId, arguments: &[Value]) {
        if self.question.watched == Some(function) {
            let seen = arguments.iter().map(|argument| self.describe(state, argument)).collect();
            state.cost = self.ledger.see(&state.cost, self.place.get().span, seen);
        }
        let mut size = Bound::ZERO;
        for argument in arguments {
            self.note_given(state, argument);
            let price = self.handover_price(state, argument);
            self.charge(state, &price);
            let bytes = argument.text.as_ref().map_or(Bound::ZERO, |text| text.bytes.natural());
            size = size.plus(&self.length(state, argument).map_or(Bound::ZERO, |len| len.up.natural()).max(&bytes));
        }
        self.charge(state, &self.question.hosts.price(function).of(&size).plus(&self.reply_price(function)));
    }

    fn reply_price(&self, function: HostId) -> Bound {
        let price = self.question.hosts.reply_price(function);
        if price.per_chunk == 0 {
            return Bound::exactly(price.base);
        }
        // A reply is measured before the script can have written to it.
        let extent = self.extent(&State::default(), &self.input(From::Host(HostName::Function(function))));
        price.of(&extent.nodes.plain().plus(&extent.bytes.plain()))
    }

    fn reply(&self, state: &State, function: HostId) -> Value {
        self.may_fail_in_host(state, function);
        self.input(From::Host(HostName::Function(function)))
    }

    fn may_fail_in_host(&self, state: &State, function: HostId) {
        self.may_fail(state);
        if self.place.get().guard == Guard::Caught {
            let name = self.question.hosts.name(HostName::Function(function));
            let causes = self.context.cause(Reason::HostError(name.into()));
            let message = Text::of_bytes(&Bound::open(causes), true);
            self.may_raise_with(state, message, Some(self.input(From::Failure(function))));
        }
    }
}
