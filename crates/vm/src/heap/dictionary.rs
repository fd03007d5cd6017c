//! A hash table in insertion order, for maps that have left shapes.
//!
//! A removed entry stays as a hole until holes outnumber entries. The two ends of each run of holes name each other, so
//! a walk steps over any run at once. An entry keeps its hash, so a long key is hashed only when that is paid for.

use hashbrown::HashTable;

use crate::value::{Tag, Value};

#[derive(Clone, Copy)]
pub(super) struct Entry {
    key_bits: u64,
    value_bits: u64,
    hash: u32,
    /// [`Tag::Absent`] in a hole.
    key_tag: Tag,
    value_tag: Tag,
}

impl Entry {
    #[inline(always)]
    pub(super) fn key(&self) -> Value {
        Value { tag: self.key_tag, bits: self.key_bits }
    }

    #[inline(always)]
    pub(super) fn value(&self) -> Value {
        Value { tag: self.value_tag, bits: self.value_bits }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, key: Value, value: Value) {
        *self = Self {
            key_bits: key.bits,
            value_bits: value.bits,
            hash: self.hash,
            key_tag: key.tag,
            value_tag: value.tag,
        };
    }

    fn is_hole(&self) -> bool {
        self.key_tag == Tag::Absent
    }
}

/// The table takes its bucket from the low bits of a hash and its control byte from the high ones.
#[inline(always)]
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_0000_0001)
}

#[derive(Clone, Default)]
pub(super) struct Dictionary {
    pub(super) entries: Vec<Entry>,
    index: HashTable<u32>,
    /// Whether a value has ever been a function. If not, a method call need not look among the keys.
    pub(super) holds_functions: bool,
}

impl Dictionary {
    /// At least the memory of a table with room for `capacity` entries.
    pub(super) fn bytes_for(capacity: usize) -> usize {
        capacity.saturating_mul(size_of::<Entry>() + 12).saturating_add(size_of::<Self>() + 64)
    }

    pub(super) fn bytes(&self) -> usize {
        Self::bytes_for(self.entries.capacity())
    }

    pub(super) fn is_full(&self) -> bool {
        self.entries.len() == self.entries.capacity()
    }

    /// Makes room for `capacity` entries in all.
    pub(super) fn grow_to(&mut self, capacity: usize) {
        self.entries.reserve_exact(capacity - self.entries.len());
        self.reindex(capacity);
    }

    /// Walks the entries in order, which is kinder to the cache than the table's own growth.
    fn reindex(&mut self, capacity: usize) {
        self.index = HashTable::new();
        self.index = HashTable::with_capacity(capacity);
        let entries = &self.entries;
        for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.is_hole()) {
            self.index.insert_unique(widen(entry.hash), at as u32, |&at| widen(entries[at as usize].hash));
        }
    }

    #[inline(always)]
    pub(super) fn find(&self, hash: u32, is_key: impl Fn(Value) -> bool) -> Option<usize> {
        self.index.find(widen(hash), |&at| is_key(self.entries[at as usize].key())).map(|&at| at as usize)
    }

    #[inline(always)]
    pub(super) fn set_value(&mut self, at: usize, value: Value) {
        self.holds_functions |= value.is_function();
        let entry = &mut self.entries[at];
        (entry.value_tag, entry.value_bits) = (value.tag, value.bits);
    }

    /// Adds a key that is not there.
    #[inline]
    pub(super) fn push(&mut self, hash: u32, key: Value, value: Value) {
        self.holds_functions |= value.is_function();
        let entries = &mut self.entries;
        entries.push(Entry {
            key_bits: key.bits,
            value_bits: value.bits,
            hash,
            key_tag: key.tag,
            value_tag: value.tag,
        });
        self.index.insert_unique(widen(hash), entries.len() as u32 - 1, |&at| widen(entries[at as usize].hash));
    }

    pub(super) fn remove(&mut self, at: usize) {
        if let Ok(found) = self.index.find_entry(widen(self.entries[at].hash), |&known| known as usize == at) {
            found.remove();
        }
        let other_end = |beside: usize| {
            self.entries.get(beside).filter(|entry| entry.is_hole()).map_or(at, |hole| hole.key_bits as usize)
        };
        let (first, last) = (other_end(at.wrapping_sub(1)), other_end(at + 1));
        for (hole, names) in [(at, at), (first, last), (last, first)] {
            self.entries[hole].set(Value { tag: Tag::Absent, bits: names as u64 }, Value::NULL);
        }
        if self.entries.len() > 2 * self.index.len() + 16 {
            self.entries.retain(|entry| !entry.is_hole());
            let capacity = 2 * self.entries.len() + 32;
            self.entries.shrink_to(capacity);
            self.reindex(self.entries.capacity());
        }
    }

    /// The first entry at or after `at`, which is zero or one past an entry.
    #[inline]
    pub(super) fn next(&self, at: usize) -> Option<(usize, &Entry)> {
        let entry = self.entries.get(at)?;
        if !entry.is_hole() {
            return Some((at, entry));
        }
        let at = entry.key_bits as usize + 1;
        Some((at, self.entries.get(at)?))
    }
}
