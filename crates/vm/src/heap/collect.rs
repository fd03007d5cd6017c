//! A copying collector, after Cheney. It needs no stack, so deep and cyclic data are no different from any other.
//!
//! Every slot of the new space says by its tag whether it points anywhere, so the scan needs no object boundaries.

use std::mem;

use super::list::SPARE;
use super::text::header_slots;
use super::{Heap, LEAST_GROWTH, Mark, SLOT, ShapeId, Space};
use crate::value::{Tag, Value};

/// The sizes of objects that have no header.
pub trait Sizes {
    /// The fields of a struct, by the id of its declaration.
    fn fields(&self, id: u32) -> usize;
    /// The captures of a closure or thunk, by the id of its function.
    fn captures(&self, id: u32) -> usize;
}

/// A collection in progress, which is told of every value that the VM holds.
pub struct Roots<'a, S> {
    old: &'a mut Space,
    new: &'a mut Space,
    sizes: &'a S,
    moved_regexes: Vec<Option<u32>>,
}

impl<S: Sizes> Roots<'_, S> {
    /// Keeps what a value points to, and updates it.
    #[inline(always)]
    pub fn keep(&mut self, value: &mut Value) {
        if (Tag::Text..=Tag::Closure).contains(&value.tag) {
            value.bits = value.bits & !u64::from(u32::MAX) | u64::from(self.new_offset(*value));
        }
    }

    /// How far the new heap reaches. What has been kept so far lies before this.
    pub fn mark(&self) -> Mark {
        Mark { slots: self.new.slots.len(), text: self.new.text.len() }
    }

    fn new_offset(&mut self, value: Value) -> u32 {
        let from = value.low();
        if value.tag == Tag::Regex {
            return *self.moved_regexes[from].get_or_insert_with(|| {
                self.new.regexes.push(self.old.regexes[from].clone());
                self.new.regexes.len() as u32 - 1
            });
        }
        let first = self.old.slots[from];
        if first.tag == Tag::Moved {
            return first.low() as u32;
        }
        let to = self.new.slots.len() as u32;
        match value.tag {
            Tag::Text => {
                let bytes = value.byte_len();
                self.new.slots.push(Value::pair(Tag::Raw, first.high(), self.new.text.len() as u32));
                self.new.text.push_str(&self.old.text[first.low()..][..bytes]);
                self.copy(from + 1, header_slots(bytes, first.high() as usize) - 1);
            }
            Tag::List => {
                self.new.slots.push(Value::pair(Tag::Raw, first.high(), to + 1));
                self.copy_growable(first.low(), first.high() as usize);
            }
            Tag::Map => self.copy_map(from, first),
            Tag::Struct => self.copy(from, self.sizes.fields(value.high()).max(1)),
            Tag::Closure => self.copy(from, self.sizes.captures(value.high()).max(1)),
            Tag::Thunk if matches!(first.tag, Tag::Absent | Tag::Running) => {
                self.copy(from, 1 + self.sizes.captures(value.high()));
            }
            Tag::Range => self.copy(from, 3),
            Tag::Decimal | Tag::Time | Tag::Duration => self.copy(from, 2),
            // A cell, or a thunk that has its value and needs its captures no more.
            _ => self.copy(from, 1),
        }
        self.old.slots[from] = Value::pair(Tag::Moved, 0, to);
        to
    }

    #[inline(always)]
    fn copy(&mut self, from: usize, count: usize) {
        match self.old.slots[from..from + count] {
            [] => {}
            [a] => self.new.slots.push(a),
            [a, b] => self.new.slots.extend([a, b]),
            ref slots => self.new.slots.extend_from_slice(slots),
        }
    }

    /// Keeps some spare slots too, or a push after each collection would copy the whole list again.
    #[inline(always)]
    fn copy_growable(&mut self, from: usize, len: usize) {
        self.copy(from, len);
        let spare = self.old.slots[from + len..].iter().take(len / 2).take_while(|slot| slot.tag == Tag::Spare).count();
        self.new.slots.extend(std::iter::repeat_n(SPARE, spare));
    }

    fn copy_map(&mut self, from: usize, first: Value) {
        let header = if first.tag == Tag::ErrorHeader { 3 } else { 2 };
        let is_dictionary = ShapeId(first.high()) == ShapeId::DICTIONARY;
        let data = if is_dictionary { self.new.dictionaries.len() } else { self.new.slots.len() + header };
        self.new.slots.push(Value::pair(first.tag, first.high(), data as u32));
        self.copy(from + 1, header - 1);
        if is_dictionary {
            self.new.dictionaries.push(mem::take(&mut self.old.dictionaries[first.low()]));
        } else {
            self.copy_growable(first.low(), self.old.slots[from + 1].low());
        }
    }

    /// Keeps all that the kept objects reach.
    fn scan(&mut self) {
        let (mut slot, mut dictionary) = (0, 0);
        loop {
            while let Some(&(mut value)) = self.new.slots.get(slot) {
                self.keep(&mut value);
                self.new.slots[slot].bits = value.bits;
                slot += 1;
            }
            let Some(next) = self.new.dictionaries.get_mut(dictionary) else { return };
            let mut entries = mem::take(&mut next.entries);
            for entry in &mut entries {
                let (mut key, mut value) = (entry.key(), entry.value());
                self.keep(&mut key);
                self.keep(&mut value);
                entry.set(key, value);
            }
            self.new.dictionaries[dictionary].entries = entries;
            dictionary += 1;
        }
    }
}

impl Heap {
    /// Frees all that the roots do not reach. `visit` must keep every value that will be used again, and gives the
    /// bytes that the VM holds outside the heap. Says whether what is left is within the limit.
    pub fn collect<S: Sizes>(&mut self, sizes: &S, visit: impl FnOnce(&mut Roots<'_, S>) -> usize) -> bool {
        self.peak = self.peak();
        let (old, new) = (&mut self.space, &mut self.spare);
        // A top-level function points at offset zero, which stays where it is.
        old.slots[0] = Value::pair(Tag::Moved, 0, 0);
        new.slots.push(Value::raw(0));
        let moved_regexes = vec![None; old.regexes.len()];
        let mut roots = Roots { old, new, sizes, moved_regexes };
        let outside = visit(&mut roots);
        roots.scan();
        mem::swap(&mut self.space, &mut self.spare);

        let Space { slots, text, dictionaries, regexes } = &self.space;
        let live = outside
            + slots.len() * SLOT
            + text.len()
            + dictionaries.iter().map(super::Dictionary::bytes).sum::<usize>()
            + regexes.iter().map(|(_, bytes)| bytes).sum::<usize>();
        self.recycle();
        self.set_used(live);
        live <= self.limit
    }

    /// Empties the old space. Its pages are kept, since fresh ones take longer than the copying does; but once the two
    /// spaces are large beside the limit, only as many as the survivors will need.
    fn recycle(&mut self) {
        let (space, spare) = (&mut self.space, &mut self.spare);
        let held = |space: &Space| space.slots.capacity() * SLOT + space.text.capacity();
        let is_large = held(space) + held(spare) > self.limit / 2 + 16 * LEAST_GROWTH;
        spare.slots.clear();
        spare.text.clear();
        spare.dictionaries.clear();
        spare.regexes.clear();
        if is_large {
            space.shrink();
            spare.slots.shrink_to(space.slots.len());
            spare.text.shrink_to(space.text.len());
            (spare.dictionaries, spare.regexes) = Default::default();
        }
    }
}
