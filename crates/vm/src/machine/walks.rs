//! The builtins that call back. Their state is in registers and each callback is an ordinary frame, so that a run can
//! pause, collect or throw inside one.

use tollgate_bytecode::{Program, Reg, WalkSlot, Window};
use tollgate_cost::{Builtin, Walk};

use super::calls::Call;
use super::cursor::{self, Step};
use super::{Event, Machine, Registers};
use crate::builtins::walk;
use crate::fault::Result;
use crate::value::{Tag, Value};

/// A register of the walk whose state starts at `base`.
#[inline(always)]
pub(super) fn at(base: Reg, slot: WalkSlot) -> Reg {
    base.plus(slot as u8)
}

/// The walk that a method is, given arguments that one can take. `sum()` calls nothing back.
#[inline(always)]
pub(super) fn walk_of(method: Value, arguments: Window) -> Option<Walk> {
    let is_builtin = method.tag == Tag::BuiltinMethod && matches!(arguments.count, 1 | 2);
    is_builtin.then(|| Builtin::ALL[method.low()].walk()).flatten()
}

/// Lays out the callback's arguments for an item, and gives the callback with their count.
#[inline(always)]
pub(super) fn pass(machine: &Machine, registers: &mut Registers, base: Reg, walk: Walk, item: Value) -> (Value, u8) {
    let frame = at(base, WalkSlot::Frame);
    registers[at(base, WalkSlot::Item)] = item;
    if walk == Walk::Fold {
        (registers[frame], registers[frame.plus(1)]) = (registers[at(base, WalkSlot::State)], item);
        return (registers[base.plus(2)], 2);
    }
    registers[frame] = if walk == Walk::MapValues { machine.value_before(registers, base) } else { item };
    (registers[base.plus(1)], 1)
}

impl Machine {
    /// Sets up the registers of a walk.
    #[inline(never)]
    pub(super) fn start_walk(
        &mut self,
        program: &Program,
        registers: &mut Registers,
        walk: Walk,
        receiver: Value,
        arguments: Window,
    ) -> Result<()> {
        self.admit_builtin(walk.builtin(), arguments.count.into())?;
        let (base, given) =
            (Reg(arguments.base.0 - 1), &registers[usize::from(arguments.base.0)..][..arguments.count.into()]);
        let state = walk::start(&mut self.runtime, walk, receiver, given)?;
        let (callback, parameters) = if walk == Walk::Fold { (given[1], 2) } else { (given[0], 1) };
        let code = (callback.tag == Tag::Closure).then(|| program.functions[callback.high() as usize]);
        let entry = code.filter(|code| code.parameters == parameters).map(|code| Value::raw(code.entry.into()));
        if arguments.count == 1 {
            registers[base.plus(2)] = Value::NULL;
        }
        registers[base] = receiver;
        registers[at(base, WalkSlot::Cursor)] = cursor::start(&self.runtime.heap, receiver).unwrap_or_default();
        registers[at(base, WalkSlot::State)] = state;
        registers[at(base, WalkSlot::State).plus(1)] = Value::ABSENT;
        registers[at(base, WalkSlot::Result)] = Value::ABSENT;
        registers[at(base, WalkSlot::Entry)] = entry.unwrap_or(Value::ABSENT);
        Ok(())
    }

    /// The value of the map's entry that the cursor is about to pass. Finding it by its key would mean hashing that.
    #[inline(never)]
    fn value_before(&self, registers: &Registers, base: Reg) -> Value {
        let from = crate::heap::Position(registers[at(base, WalkSlot::Cursor)].low() as u32);
        self.runtime.heap.next_entry(registers[base], from).map_or(Value::NULL, |entry| entry.value)
    }

    /// Takes in what the callback gave, and says whether the walk is over.
    #[inline(never)]
    pub(super) fn absorb(
        &mut self,
        registers: &mut Registers,
        state: Reg,
        walk: Walk,
        item: Value,
        result: Value,
    ) -> Result<bool> {
        let mut gathered = [registers[state], registers[state.plus(1)]];
        let is_over = walk::absorb(&mut self.runtime, walk, &mut gathered, item, result)?;
        [registers[state], registers[state.plus(1)]] = gathered;
        Ok(is_over)
    }

    #[inline(never)]
    pub(super) fn finish_walk(&mut self, registers: &Registers, base: Reg, walk: Walk) -> Result<Value> {
        let (arguments, state) = ([registers[base.plus(1)], registers[base.plus(2)]], at(base, WalkSlot::State));
        let value = walk::finish(
            &mut self.runtime,
            walk,
            registers[base],
            &arguments,
            [registers[state], registers[state.plus(1)]],
        )?;
        self.runtime.till.account.end_loop();
        Ok(value)
    }

    /// Gives the next item, which there is, to a callback that is no closure, or one that takes other arguments.
    pub(super) fn call_back(&mut self, program: &Program, base: Reg, walk: Walk) -> Result<Option<Event>> {
        let cursor = at(base, WalkSlot::Cursor);
        let Step::Item(item, after) = cursor::step(&self.runtime.heap, self.register(base), self.register(cursor))
        else {
            unreachable!("the dispatch loop has seen the item")
        };
        let mut stack = std::mem::take(&mut self.stack);
        let (callee, count) = pass(self, super::dispatch::window(&mut stack, self.base), base, walk, item);
        self.stack = stack;
        let [first, cursor] = [at(base, WalkSlot::Frame), cursor].map(|register| self.base + usize::from(register.0));
        let call = Call { callee, first, count: count.into(), dst: at(base, WalkSlot::Result), resume: self.pc };
        let event = self.call(program, call)?;
        self.stack[cursor].bits = after;
        self.runtime.till.account.start_pass();
        Ok(event)
    }
}
