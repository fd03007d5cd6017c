//! Hash tables in insertion order, for maps that have left shapes.
//!
//! The entries are a run of slots that grows as a list does: two slots about the table, then a key and a value for each.
//! The *index* is a run of the heap's buckets, probed one after another. A bucket holds a key's hash above one more than
//! its entry's position, or zero, so a long key is hashed only when that is paid for. The table is our own because it
//! must lie in the heap: tables from the allocator leave gaps when they are freed, which no limit could count.
//!
//! A removed entry stays as a hole until there are half as many holes as entries. The two ends of each run of holes name
//! each other, so a walk steps over any run at once.

use std::hash::BuildHasher;
use std::ops::Range;

use super::list::SPARE;
use super::space::BUCKET;
use super::{Heap, ShapeId};
use crate::fault::Result;
use crate::value::{Tag, Value};

/// The slots before the entries: whether a value has been a function above the count of entries and holes, and the
/// length of the index above its start.
const HEAD: usize = 2;

/// Where the parts of a dictionary are, until it next changes.
#[derive(Clone, Copy)]
pub(super) struct Table {
    start: usize,
    counts: Value,
    index: Value,
}

impl Table {
    #[inline(always)]
    pub(super) fn at(slots: &[Value], start: usize) -> Self {
        let head = &slots[start..start + HEAD];
        Self { start, counts: head[0], index: head[1] }
    }

    /// How many entries and holes it has.
    #[inline(always)]
    pub(super) fn positions(self) -> usize {
        self.counts.low()
    }

    /// Whether a value has ever been a function. If not, a method call need not look among the keys.
    #[inline(always)]
    pub(super) fn holds_functions(self) -> bool {
        self.counts.high() != 0
    }

    /// The length of its run.
    #[inline(always)]
    pub(super) fn slots(self) -> usize {
        HEAD + 2 * self.positions()
    }

    /// The offset of the key at a position. Its value comes next.
    #[inline(always)]
    pub(super) fn key_offset(self, position: usize) -> usize {
        self.start + HEAD + 2 * position
    }

    /// Its buckets.
    #[inline(always)]
    pub(super) fn index(self) -> Range<usize> {
        self.index.low()..self.index.low() + self.index.high() as usize
    }

    pub(super) fn move_index(self, slots: &mut [Value], start: usize, len: usize) {
        slots[self.start + 1] = Value::pair(Tag::Raw, len as u32, start as u32);
    }
}

/// The offset of the value at a position of the dictionary at `start`.
#[inline(always)]
pub(super) fn value_offset(start: usize, position: usize) -> usize {
    start + HEAD + 2 * position + 1
}

/// An index is at most two thirds full, so every probe ends at an empty bucket.
fn buckets_for(keys: usize) -> usize {
    keys + keys / 2 + 1
}

/// Where the probes for a hash start. It rises with the hash, so copying an index into a larger one writes in order.
#[inline(always)]
fn home(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}

#[inline(always)]
fn bucket(hash: u32, position: usize) -> u64 {
    u64::from(hash) << 32 | (position as u64 + 1)
}

#[inline(always)]
fn hash_in(bucket: u64) -> u32 {
    (bucket >> 32) as u32
}

#[inline(always)]
fn position_in(bucket: u64) -> usize {
    bucket as u32 as usize - 1
}

#[inline(always)]
fn put(index: &mut [u64], bucket: u64) {
    let mut at = home(hash_in(bucket), index.len());
    loop {
        match index.get_mut(at) {
            Some(empty @ 0) => return *empty = bucket,
            Some(_) => at += 1,
            None => at = 0,
        }
    }
}

/// Empties a bucket, and moves back each later one whose probes would have stopped at the gap.
fn take_out(index: &mut [u64], bucket: u64) {
    let len = index.len();
    let after = |at: usize| if at + 1 == len { 0 } else { at + 1 };
    let distance = |from: usize, to: usize| if to >= from { to - from } else { to + len - from };
    let mut gap = home(hash_in(bucket), len);
    while index[gap] != bucket {
        gap = after(gap);
    }
    let mut at = after(gap);
    while index[at] != 0 {
        if distance(home(hash_in(index[at]), len), at) >= distance(gap, at) {
            (index[gap], gap) = (index[at], at);
        }
        at = after(at);
    }
    index[gap] = 0;
}

/// The hasher leaves consecutive ints in patterns that would make long runs of full buckets, so they are mixed again.
#[inline(always)]
fn mixed(hash: u64) -> u32 {
    ((hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

impl Heap {
    #[inline(always)]
    pub(super) fn table(&self, start: usize) -> Table {
        Table::at(&self.space.slots, start)
    }

    #[inline(always)]
    fn hash(&self, key: Value) -> u32 {
        if key.is_long_string() { self.hash_text(&self.bytes(key)) } else { mixed(self.hasher().hash_one(key.bits)) }
    }

    #[inline(always)]
    fn hash_text(&self, text: &[u8]) -> u32 {
        mixed(self.hasher().hash_one(text))
    }

    #[inline(always)]
    fn probe(&self, table: Table, hash: u32, is_key: impl Fn(Value) -> bool) -> Option<usize> {
        let index = &self.space.buckets[table.index()];
        let mut at = home(hash, index.len());
        loop {
            match index.get(at) {
                Some(0) => return None,
                Some(&bucket)
                    if hash_in(bucket) == hash && is_key(self.slot(table.key_offset(position_in(bucket)))) =>
                {
                    return Some(position_in(bucket));
                }
                Some(_) => at += 1,
                None => at = 0,
            }
        }
    }

    /// The position of a key in the dictionary at `start`.
    #[inline(always)]
    pub(super) fn find_entry(&self, start: usize, key: Value) -> Option<usize> {
        if key.is_long_string() {
            return self.find_long_entry(start, &self.bytes(key));
        }
        self.probe(self.table(start), self.hash(key), |known| known.is(key))
    }

    /// The same, for a string that is not short.
    #[inline(never)]
    pub(super) fn find_long_entry(&self, start: usize, key: &[u8]) -> Option<usize> {
        self.probe(self.table(start), self.hash_text(key), |known| known.is_long_string() && *self.bytes(known) == *key)
    }

    /// The first entry at or after a position, which is zero or one past an entry.
    #[inline]
    pub(super) fn next_position(&self, table: Table, from: usize) -> Option<usize> {
        let key = (from < table.positions()).then(|| self.slot(table.key_offset(from)))?;
        if key.tag == Tag::Absent { Some(key.low() + 1).filter(|&at| at < table.positions()) } else { Some(from) }
    }

    #[inline(always)]
    pub(super) fn set_entry_value(&mut self, start: usize, position: usize, value: Value) {
        if value.is_function() {
            self.space.slots[start].bits |= 1 << 32;
        }
        self.set_slot(value_offset(start, position), value);
    }

    /// Gives a map that has a shape a hash table with the same entries at the same positions, and room for `capacity`.
    pub(super) fn make_dictionary(&mut self, map: Value, capacity: usize) -> Result<()> {
        let ((shape, values), buckets) = (self.layout(map), buckets_for(capacity));
        self.take_room(buckets.saturating_mul(BUCKET))?;
        let start = self.take_slots(capacity.saturating_mul(2).saturating_add(HEAD + 1))? as usize + 1;
        let index = Value::pair(Tag::Raw, buckets as u32, self.space.buckets.len() as u32);
        self.make_room(0, 0, buckets);
        self.space.buckets.resize(self.space.buckets.len() + buckets, 0);
        self.space.slots.extend([Value::FENCE, Value::raw(0), index]);
        self.space.slots.extend(std::iter::repeat_n(SPARE, 2 * capacity));
        for position in 0..self.map_len(map) {
            self.push_entry(start, self.shapes.keys(shape)[position], self.slot(values + position));
        }
        self.set_layout(map, ShapeId::DICTIONARY, start as u32);
        Ok(())
    }

    /// Copies a dictionary to the end of the heap, where room has been taken for it.
    pub(super) fn copy_dictionary(&mut self, table: Table) {
        let (start, index) = (self.space.slots.len(), self.space.buckets.len());
        self.space.slots.extend_from_within(table.start..table.start + table.slots());
        self.make_room(0, 0, table.index().len());
        self.space.buckets.extend_from_within(table.index());
        Table { start, ..table }.move_index(&mut self.space.slots, index, table.index().len());
    }

    /// Adds a key that a dictionary does not have.
    #[inline]
    pub(super) fn add_entry(&mut self, map: Value, key: Value, value: Value) -> Result<()> {
        let table = self.table(self.layout(map).1);
        if buckets_for(self.map_len(map) + 1) > table.index().len() {
            self.grow_index(map, table)?;
        }
        let (mut start, end) = (table.start, table.start + table.slots());
        if !matches!(self.space.slots.get(end..end + 2), Some([a, b]) if a.tag == Tag::Spare && b.tag == Tag::Spare) {
            start = self.grow(start, table.slots(), 2)? as usize;
            self.set_layout(map, ShapeId::DICTIONARY, start as u32);
        }
        self.push_entry(start, key, value);
        Ok(())
    }

    #[inline(always)]
    fn push_entry(&mut self, start: usize, key: Value, value: Value) {
        let (table, hash) = (self.table(start), self.hash(key));
        put(&mut self.space.buckets[table.index()], bucket(hash, table.positions()));
        self.space.slots[start].bits += 1;
        self.set_slot(table.key_offset(table.positions()), key);
        self.set_entry_value(start, table.positions(), value);
    }

    #[cold]
    fn grow_index(&mut self, map: Value, table: Table) -> Result<()> {
        let (start, len) = (self.space.buckets.len(), buckets_for((2 * self.map_len(map)).max(8)));
        self.take_room(len * BUCKET)?;
        self.make_room(0, 0, len);
        self.space.buckets.resize(start + len, 0);
        let (before, index) = self.space.buckets.split_at_mut(start);
        before[table.index()].iter().filter(|&&bucket| bucket != 0).for_each(|&bucket| put(index, bucket));
        table.move_index(&mut self.space.slots, start, len);
        self.remember_header(map);
        Ok(())
    }

    /// Removes an entry of a dictionary, after which it has `len`.
    pub(super) fn remove_entry(&mut self, start: usize, position: usize, len: usize) -> Result<()> {
        let table = self.table(start);
        let is_sparse = table.positions() > len + len / 2 + 8;
        if is_sparse {
            self.check_room(table.positions() * BUCKET)?;
        }
        let hash = self.hash(self.slot(table.key_offset(position)));
        take_out(&mut self.space.buckets[table.index()], bucket(hash, position));
        let other_end = |beside: usize| {
            let key = (beside < table.positions()).then(|| self.slot(table.key_offset(beside)));
            key.filter(|key| key.tag == Tag::Absent).map_or(position, Value::low)
        };
        let (first, last) = (other_end(position.wrapping_sub(1)), other_end(position + 1));
        for (hole, names) in [(position, position), (first, last), (last, first)] {
            let hole_slots = [Value { tag: Tag::Absent, bits: names as u64 }, Value::NULL];
            self.space.slots[table.key_offset(hole)..][..2].copy_from_slice(&hole_slots);
        }
        if is_sparse {
            self.close_holes(table, len);
        }
        Ok(())
    }

    /// Slides the entries together, and builds the index again where it is, no larger than they need.
    #[cold]
    fn close_holes(&mut self, table: Table, len: usize) {
        let mut hashes = vec![None; table.positions()];
        for &bucket in self.space.buckets[table.index()].iter().filter(|&&bucket| bucket != 0) {
            hashes[position_in(bucket)] = Some(hash_in(bucket));
        }
        let (start, buckets) = (table.index().start, table.index().len().min(buckets_for(2 * len + 8)));
        let entries = table.key_offset(0)..table.key_offset(table.positions());
        self.remember_all(entries.start..table.key_offset(len));
        let (index, entries) = (&mut self.space.buckets[start..start + buckets], &mut self.space.slots[entries]);
        index.fill(0);
        for (to, (from, hash)) in (0..).zip(hashes).filter_map(|(from, hash)| Some((from, hash?))).enumerate() {
            entries.copy_within(2 * from..2 * from + 2, 2 * to);
            put(index, bucket(hash, to));
        }
        entries[2 * len..].fill(SPARE);
        self.space.slots[table.start] = table.counts.with_low(len);
        table.move_index(&mut self.space.slots, start, buckets);
    }
}
