//! Lists. A header slot holds the length and the offset of the items, which at first come straight after it.
//!
//! There is no capacity: a list may grow into the [`Tag::Spare`] slots after its items, or past the end of the heap.
//! Every run of items has a header or a fence before it, so no list can take another's spare slots for its own.

use std::ops::Range;

use super::Heap;
use crate::fault::{Fault, Result};
use crate::value::{Tag, Value};

pub(super) const SPARE: Value = Value { tag: Tag::Spare, bits: 0 };

/// The header of a new list at `offset`, whose items follow it.
#[inline(always)]
fn list_header(offset: u32, len: usize) -> Value {
    Value::pair(Tag::ListHeader, len as u32, offset + 1)
}

impl Heap {
    /// A list of these items.
    #[inline(always)]
    pub fn new_list(&mut self, items: impl ExactSizeIterator<Item = Value>) -> Result<Value> {
        let offset = self.take_slots(items.len().saturating_add(1))?;
        self.space.slots.push(list_header(offset, items.len()));
        self.space.slots.extend(items);
        Ok(Value::pair(Tag::List, 0, offset))
    }

    /// The same, as [`try_add`](Self::try_add) can.
    #[inline(always)]
    pub(crate) fn try_new_list(&mut self, items: &[Value]) -> Option<Value> {
        let offset = self.try_add(|offset| [list_header(offset, items.len())], items)?;
        Some(Value::pair(Tag::List, 0, offset))
    }

    /// An empty list with room for `capacity` items.
    #[inline]
    pub fn new_list_for(&mut self, capacity: usize) -> Result<Value> {
        let list = self.new_list(std::iter::repeat_n(SPARE, capacity))?;
        self.set_slot(list.low(), list_header(list.low() as u32, 0));
        Ok(list)
    }

    /// A new list of some items of another.
    pub fn copy_list(&mut self, list: Value, part: Range<usize>) -> Result<Value> {
        let start = self.slot(list.low()).low();
        let offset = self.take_slots(part.len() + 1)?;
        self.space.slots.push(list_header(offset, part.len()));
        self.space.slots.extend_from_within(start + part.start..start + part.end);
        Ok(Value::pair(Tag::List, 0, offset))
    }

    /// The length of a list.
    #[inline(always)]
    pub fn list_len(&self, list: Value) -> usize {
        self.slot(list.low()).high() as usize
    }

    /// The item at an index, if there is one.
    #[inline(always)]
    pub fn item(&self, list: Value, index: u64) -> Option<Value> {
        let header = self.slot(list.low());
        // A build for size may leave `then` as a call, which slows a loop over a list by half.
        if index < header.high().into() { Some(self.slot(header.low() + index as usize)) } else { None }
    }

    /// Changes the item at an index, and says whether there is one.
    #[inline(always)]
    pub fn set_item(&mut self, list: Value, index: u64, item: Value) -> bool {
        let header = self.slot(list.low());
        let is_there = index < header.high().into();
        if is_there {
            self.set_slot(header.low() + index as usize, item);
        }
        is_there
    }

    /// The items of a list.
    #[inline(always)]
    pub fn items(&self, list: Value) -> &[Value] {
        let header = self.slot(list.low());
        &self.space.slots[header.low()..][..header.high() as usize]
    }

    /// The items of a list from an index on, to be changed. The collector will read them all, so pay for them all.
    #[inline(always)]
    pub fn items_mut(&mut self, list: Value, from: usize) -> &mut [Value] {
        let header = self.slot(list.low());
        let offsets = header.low() + from..header.low() + header.high() as usize;
        self.remember_all(offsets.clone());
        &mut self.space.slots[offsets]
    }

    /// Adds an item if the list has a spare slot, and says whether it had.
    #[inline(always)]
    pub fn push_in_place(&mut self, list: Value, item: Value) -> bool {
        let header = self.slot(list.low());
        let end = header.low() + header.high() as usize;
        if self.space.slots.get(end).is_none_or(|slot| slot.tag != Tag::Spare) {
            return false;
        }
        self.space.slots[list.low()].bits += 1 << 32;
        self.set_slot(end, item);
        true
    }

    /// Adds an item at the end, in amortised constant time.
    #[inline(always)]
    pub fn push(&mut self, list: Value, item: Value) -> Result<()> {
        if !self.push_in_place(list, item) {
            self.reserve(list, 1)?;
            self.push_in_place(list, item);
        }
        Ok(())
    }

    /// Adds some items of `source`, which may be the list itself, at the end.
    pub fn extend(&mut self, list: Value, source: Value, part: Range<usize>) -> Result<()> {
        self.reserve(list, part.len())?;
        let (header, start) = (self.slot(list.low()), self.slot(source.low()).low());
        let end = header.low() + header.high() as usize;
        self.remember_all(end..end + part.len());
        self.space.slots.copy_within(start + part.start..start + part.end, end);
        self.space.slots[list.low()].bits += (part.len() as u64) << 32;
        Ok(())
    }

    /// Makes sure that the next `more` pushes cannot fail.
    #[inline(never)]
    pub fn reserve(&mut self, list: Value, more: usize) -> Result<()> {
        let header = self.slot(list.low());
        let start = self.grow(header.low(), header.high() as usize, more)?;
        self.set_slot(list.low(), Value::pair(Tag::ListHeader, header.high(), start));
        self.remember_header(list);
        Ok(())
    }

    /// Keeps the first `len` items, in constant time.
    #[inline]
    pub fn truncate_list(&mut self, list: Value, len: usize) {
        let header = self.slot(list.low());
        if len < header.high() as usize {
            self.set_slot(header.low() + len, SPARE);
            self.set_slot(list.low(), Value::pair(Tag::ListHeader, len as u32, header.low() as u32));
        }
    }

    /// Gives the `len` slots at `start` at least `more` spare ones, and says where they start now.
    pub(super) fn grow(&mut self, start: usize, len: usize, more: usize) -> Result<u32> {
        let after = &self.space.slots[start + len..];
        let spare = after.iter().take(more).take_while(|slot| slot.tag == Tag::Spare).count();
        if spare == more {
            return Ok(start as u32);
        }
        let at_end = spare == after.len();
        let moved = if at_end { 0 } else { len + 1 };
        // Near the ceiling, an eighth more is still amortised.
        let ample = more.max(if len < 1024 { len.max(4) } else { len / 2 });
        let fits = self.check_room(ample.saturating_add(moved).saturating_mul(super::SLOT)).is_ok();
        let extra = if fits { ample } else { more.max(len / 8) };
        let offset = self.take_slots(extra.saturating_add(moved)).map_err(|fault| {
            // The collector is about to copy the run, and can leave room after it without a second copy.
            self.outgrown = (extra <= self.limit() / 8 / super::SLOT).then_some((start, extra));
            if self.outgrown.is_some() { Fault::needs_room(extra * super::SLOT) } else { fault }
        })?;
        let slots = &mut self.space.slots;
        if !at_end {
            slots.push(Value::FENCE);
            slots.extend_from_within(start..start + len);
        }
        slots.resize(slots.len() + extra, SPARE);
        if at_end && start <= self.old.slots {
            // Nothing is young yet, and a run must have one age.
            self.old.slots = slots.len();
        }
        Ok(if at_end { start as u32 } else { offset + 1 })
    }
}
