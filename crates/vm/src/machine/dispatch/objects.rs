//! Making structs, closures, thunks and lists out of room that is in hand.

use std::hint::cold_path;

use tollgate_bytecode::{Reg, Window};

use super::core::{Core, Step};
use crate::machine::Registers;
use crate::value::{Tag, Value};

/// Operands that are passed in registers.
#[inline(always)]
fn operands(r: &Registers, Window { base, count }: Window) -> Option<&[Value]> {
    r.get(base.0.into()..usize::from(base.0) + usize::from(count)).filter(|_| count != Window::LISTED)
}

impl Core<'_> {
    #[inline(always)]
    pub(super) fn new_object(&mut self, r: &mut Registers, dst: &Reg, tag: Tag, id: usize, slots: Window) -> Step {
        if let Some(slots) = operands(r, slots)
            && let Some(offset) = self.heap().try_add(|_| [], slots)
        {
            return self.give_last(r, dst, Value::pair(tag, id as u32, offset));
        }
        cold_path();
        self.produce(r, dst, |machine, r| machine.new_object(r, tag, id, slots))
    }

    #[inline(always)]
    pub(super) fn new_thunk(&mut self, r: &mut Registers, dst: &Reg, id: usize, captures: Window) -> Step {
        if let Some(slots) = operands(r, captures)
            && let Some(offset) = self.heap().try_add(|_| [Value::ABSENT], slots)
        {
            return self.give_last(r, dst, Value::pair(Tag::Thunk, id as u32, offset));
        }
        cold_path();
        self.produce(r, dst, |machine, r| machine.new_thunk(r, id, captures))
    }

    #[inline(always)]
    pub(super) fn new_list(&mut self, r: &mut Registers, dst: &Reg, items: Window) -> Step {
        if let Some(items) = operands(r, items)
            && let Some(list) = self.heap().try_new_list(items)
        {
            return self.give_last(r, dst, list);
        }
        cold_path();
        self.produce(r, dst, |machine, r| machine.new_list(r, items))
    }
}
