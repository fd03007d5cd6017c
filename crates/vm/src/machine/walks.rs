//! The builtins that call back. Their state is in registers and each callback is an ordinary frame, so that a run can
//! pause, collect or throw inside one.

use tollgate_bytecode::{Program, Reg, WalkSlot, Window};
use tollgate_cost::{Builtin, Walk};

use super::calls::Call;
use super::cursor::{self, Stepped};
use super::{Event, Machine, Registers};
use crate::builtins::walk;
use crate::explainer::Sight;
use crate::fault::Result;
use crate::heap::{Heap, Position};
use crate::value::{Tag, Value};

/// The registers of a walk, with the two arguments and the closure that its callback may take.
const REGISTERS: usize = WalkSlot::Frame as usize + 3;

type State = [Value; REGISTERS];

/// A register of the walk whose state starts at `base`.
#[inline(always)]
pub(super) fn at(base: Reg, slot: WalkSlot) -> Reg {
    base.plus(slot as u8)
}

#[inline(always)]
pub(super) fn state_at(slots: &mut [Value], first: usize) -> &mut State {
    slots[first..].first_chunk_mut().expect("a walk's registers are in its frame")
}

/// The walk that a method is, given arguments that one can take. `sum()` calls nothing back.
#[inline(always)]
pub(super) fn walk_of(method: Value, arguments: Window) -> Option<Walk> {
    let is_builtin = method.tag == Tag::BuiltinMethod && matches!(arguments.count, 1 | 2);
    is_builtin.then(|| Builtin::ALL[method.low()].walk()).flatten()
}

/// The next item. A walk that has its answer early has a null for its cursor.
#[inline(always)]
pub(super) fn step(heap: &Heap, state: &State) -> Stepped {
    let cursor = state[WalkSlot::Cursor];
    if cursor.tag == Tag::Null { Stepped::Done } else { cursor::step(heap, &state[WalkSlot::Receiver], &cursor) }
}

/// Lays out the callback's frame for an item, and gives the count of arguments, which the callback itself follows.
#[inline(always)]
pub(super) fn pass(state: &mut State, walk: Walk, item: Value, argument: Value) -> usize {
    const FRAME: usize = WalkSlot::Frame as usize;
    state[WalkSlot::Item] = item;
    if walk == Walk::Fold {
        (state[FRAME], state[FRAME + 1], state[FRAME + 2]) = (state[WalkSlot::State], item, state[WalkSlot::Second]);
        return 2;
    }
    state[FRAME] = argument;
    state[FRAME + 1] = state[WalkSlot::First];
    1
}

impl Machine {
    /// Sets up the registers of a walk.
    #[cold]
    #[inline(never)]
    pub(super) fn start_walk(
        &mut self,
        program: &Program,
        registers: &mut Registers,
        walk: Walk,
        receiver: Reg,
        Window { base, count }: Window,
    ) -> Result<()> {
        self.admit_builtin(walk.builtin(), count.into())?;
        let receiver = registers[receiver];
        let state = state_at(registers, usize::from(base.0) - 1);
        let given = &state[WalkSlot::First as usize..][..count.into()];
        let gathered = walk::start(&mut self.runtime, walk, receiver, given)?;
        let (callback, parameters) = if walk == Walk::Fold { (given[1], 2) } else { (given[0], 1) };
        let code = (callback.tag == Tag::Closure).then(|| program.functions[callback.high() as usize]);
        let entry = code.filter(|code| code.parameters == parameters).map(|code| Value::raw(code.entry.into()));
        if count == 1 {
            state[WalkSlot::Second] = Value::NULL;
        }
        if walk == Walk::Fold {
            // The start value is the state from here on, and must not outlive its being replaced there.
            state[WalkSlot::First] = Value::NULL;
        }
        state[WalkSlot::Receiver] = receiver;
        state[WalkSlot::Cursor] = cursor::start(&self.runtime.heap, receiver).unwrap_or_default();
        state[WalkSlot::State] = gathered;
        state[WalkSlot::Extra] = Value::ABSENT;
        state[WalkSlot::Result] = Value::ABSENT;
        state[WalkSlot::Entry] = entry.unwrap_or(Value::ABSENT);
        Ok(())
    }

    /// Takes in what the callback gave.
    #[cold]
    #[inline(never)]
    pub(super) fn absorb(&mut self, state: &mut State, walk: Walk) -> Result<()> {
        let mut gathered = [state[WalkSlot::State], state[WalkSlot::Extra]];
        if walk::absorb(&mut self.runtime, walk, &mut gathered, state[WalkSlot::Item], state[WalkSlot::Result])? {
            state[WalkSlot::Cursor] = Value::NULL;
        }
        [state[WalkSlot::State], state[WalkSlot::Extra]] = gathered;
        Ok(())
    }

    /// What an observer is shown of a walk that is about to finish, if it is of a kind that can stop at an item.
    pub(super) fn search_outcome(&self, state: &State, walk: Walk) -> Option<Sight<'static>> {
        let has_stopped = state[WalkSlot::Cursor].tag == Tag::Null;
        let index = self.runtime.till.account.loops().next()?.pass.saturating_sub(1);
        let settled_by = has_stopped.then_some((index, state[WalkSlot::Item]));
        let is_search = has_stopped || matches!(walk, Walk::Any | Walk::All | Walk::Find | Walk::FindIndex);
        is_search.then_some(Sight::Search { result: state[WalkSlot::State], settled_by })
    }

    #[cold]
    #[inline(never)]
    pub(super) fn finish_walk(&mut self, state: &State, walk: Walk) -> Result<Value> {
        let arguments = [state[WalkSlot::First], state[WalkSlot::Second]];
        let gathered = [state[WalkSlot::State], state[WalkSlot::Extra]];
        let value = walk::finish(&mut self.runtime, walk, state[WalkSlot::Receiver], &arguments, gathered)?;
        self.runtime.till.account.end_loop();
        Ok(value)
    }

    /// The general case of a step whose last result has been taken in.
    pub(super) fn call_back(&mut self, program: &Program, dst: Reg, base: Reg, walk: Walk) -> Result<Option<Event>> {
        let (start, heap) = (self.task.base + usize::from(base.0), &self.runtime.heap);
        let state = state_at(&mut self.task.stack, start);
        let (source, cursor) = (state[WalkSlot::Receiver], state[WalkSlot::Cursor]);
        let Some((item, after)) = cursor::step_any(heap, source, cursor)? else {
            let state = *state;
            let value = self.finish_walk(&state, walk)?;
            self.deliver(value, dst, self.task.pc + 1);
            return Ok(None);
        };
        // Finding a map's value by its key would mean hashing that.
        let argument = if source.tag == Tag::Map { heap.value_at(source, Position(after as u32 - 1)) } else { item };
        let (first, count) = (start + WalkSlot::Frame as usize, pass(state, walk, item, argument));
        let call = Call {
            callee: self.task.stack[first + count],
            first,
            count,
            dst: at(base, WalkSlot::Result),
            resume: self.task.pc,
        };
        let event = self.call(program, call)?;
        state_at(&mut self.task.stack, start)[WalkSlot::Cursor].bits = after;
        self.runtime.till.account.start_pass();
        Ok(event)
    }
}
