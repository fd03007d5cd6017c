//! Finds duplicates, within a list or between two, by hashing whole values, with a random key.
//!
//! Hashing an item pays for one comparison as well. Comparisons themselves are free, since which are made depends on
//! the hashes; with 64 bits, all but a vanishing few confirm a duplicate.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use tollgate_cost::Rate;
use tollgate_primitives::Number;

use super::Sequence;
use super::compare::{Equality, range_identity};
use super::cursor::{Cursor, Path, enter, is_container};
use crate::fault::Result;
use crate::heap::Heap;
use crate::runtime::Runtime;
use crate::value::{Tag, Value, function, machinery};

/// What the table takes for each distinct item, at its emptiest and while it grows.
const TABLE_BYTES: usize = 64;

/// A list of the items that equal no earlier one.
pub(crate) fn unique(rt: &mut Runtime, items: Sequence) -> Result<Value> {
    if let Sequence::Range(range) = items {
        rt.till.pay_many(Rate::ItemsCopied, range.len)?;
        return items.copy(&mut rt.heap, 0..range.len);
    }
    Seen::new(items, items).keep_new(rt)
}

/// A list of the items that equal none of `others`, and no earlier one.
pub(crate) fn difference(rt: &mut Runtime, items: Sequence, others: Sequence) -> Result<Value> {
    Seen::all_of(rt, items, others)?.keep_new(rt)
}

/// A list of the items that equal one of `others`, and no earlier one.
pub(crate) fn intersection(rt: &mut Runtime, items: Sequence, others: Sequence) -> Result<Value> {
    let mut seen = Seen::all_of(rt, items, others)?;
    let kept = rt.heap.new_list_for(items.len().min(8) as usize)?;
    for index in 0..items.len() {
        let item = items.item(&rt.heap, index);
        if seen.remove(rt, item)? {
            rt.heap.push(kept, item)?;
        }
    }
    Ok(kept)
}

/// The place of an item: its index, with the top bit set if it is in the other list. No run can pay for so many items
/// that an index reaches that bit.
#[derive(Clone, Copy)]
struct Place(u64);

impl Place {
    const IN_OTHERS: u64 = 1 << 63;

    #[inline(always)]
    fn item(self, heap: &Heap, lists: &[Sequence; 2]) -> Value {
        lists[usize::from(self.0 >= Self::IN_OTHERS)].item(heap, self.0 & !Self::IN_OTHERS)
    }
}

/// A set of items of two lists: the one that a result is drawn from, and another.
struct Seen {
    lists: [Sequence; 2],
    table: HashTable<(u64, Place)>,
}

impl Seen {
    fn new(items: Sequence, others: Sequence) -> Self {
        Self { lists: [items, others], table: HashTable::with_capacity(others.len().min(256) as usize) }
    }

    /// The set of all the `others`.
    fn all_of(rt: &mut Runtime, items: Sequence, others: Sequence) -> Result<Self> {
        let mut seen = Self::new(items, others);
        for index in 0..others.len() {
            seen.insert(rt, Place(Place::IN_OTHERS | index))?;
        }
        Ok(seen)
    }

    /// A list of the items that are new to the set as they are added to it.
    fn keep_new(mut self, rt: &mut Runtime) -> Result<Value> {
        let items = self.lists[0];
        let kept = rt.heap.new_list_for(items.len().min(8) as usize)?;
        for index in 0..items.len() {
            if self.insert(rt, Place(index))? {
                rt.heap.push(kept, items.item(&rt.heap, index))?;
            }
        }
        Ok(kept)
    }

    /// Adds an item, and says whether it is new.
    #[inline]
    fn insert(&mut self, rt: &mut Runtime, place: Place) -> Result<bool> {
        let item = place.item(&rt.heap, &self.lists);
        let Some(hash) = hash_of(rt, item)? else { return Ok(true) };
        if self.table.find(hash, is_entry_of(rt, &self.lists, item, hash)).is_some() {
            return Ok(false);
        }
        rt.till.pay(Rate::NewKey, 1)?;
        rt.heap.check_room(self.table.len() * TABLE_BYTES)?;
        self.table.insert_unique(hash, (hash, place), |&(hash, _)| hash);
        Ok(true)
    }

    /// Takes out what equals an item, and says whether there was such a thing.
    fn remove(&mut self, rt: &mut Runtime, item: Value) -> Result<bool> {
        let Some(hash) = hash_of(rt, item)? else { return Ok(false) };
        Ok(self.table.find_entry(hash, is_entry_of(rt, &self.lists, item, hash)).map(|entry| entry.remove()).is_ok())
    }
}

/// None for what holds a nan. That equals nothing, and its copies would all pile up under one hash.
#[inline]
fn hash_of(rt: &mut Runtime, item: Value) -> Result<Option<u64>> {
    let mut hashing = Hashing { rt, met_nan: false };
    let hash = hashing.nested(item)?;
    Ok((!hashing.met_nan).then_some(hash))
}

#[inline]
fn is_entry_of(rt: &Runtime, lists: &[Sequence; 2], item: Value, hash: u64) -> impl FnMut(&(u64, Place)) -> bool {
    let mut equality = Equality { heap: &rt.heap, structs: &rt.structs, till: None };
    move |&(other_hash, other)| {
        other_hash == hash && matches!(equality.equal(item, other.item(&rt.heap, lists)), Ok(true))
    }
}

/// Numbers with one [`Number::key`] hash alike. The key of a float takes its spelling, which is slow, so here it is the
/// decimals that go to meet the floats.
fn hash_number(hasher: &impl BuildHasher, number: Number) -> u64 {
    let whole = match number {
        Number::Int(int) => return hasher.hash_one((Tag::Int as u8, int)),
        Number::Float(float) => Some(float as i64),
        Number::Decimal(decimal) => i64::try_from(decimal).ok(),
    };
    if let Some(int) = whole.filter(|&int| Number::Int(int) == number) {
        return hash_number(hasher, Number::Int(int));
    }
    if let Number::Decimal(decimal) = number {
        // No float is spelled with over 17 digits, and converting more can be very slow.
        let mantissa = decimal.mantissa().unsigned_abs();
        let excess = mantissa.checked_ilog10().unwrap_or(0).saturating_sub(16);
        if !mantissa.is_multiple_of(10_u128.pow(excess)) || Number::Float(number.to_float()).key() != number.key() {
            return hasher.hash_one(number.key());
        }
    }
    hasher.hash_one((Tag::Float as u8, number.to_float().to_bits()))
}

struct Hashing<'a> {
    rt: &'a mut Runtime,
    met_nan: bool,
}

/// An open container.
struct Level {
    cursor: Cursor,
    /// The hash of the key or index of the child in hand.
    label: u64,
    /// A sum, so that the order of a map's keys does not matter.
    children: u64,
}

impl Hashing<'_> {
    fn nested(&mut self, mut value: Value) -> Result<u64> {
        let mut path = Path::new();
        loop {
            let own = self.node(value)?;
            let mut finished = Some(own);
            if is_container(value) {
                enter(&mut path, Level { cursor: Cursor::new(value), label: 0, children: own })?;
                finished = None;
            }
            value = loop {
                let Some(level) = path.last_mut() else { return Ok(finished.unwrap_or(own)) };
                if let Some(hash) = finished {
                    level.children = level.children.wrapping_add(self.rt.heap.hasher().hash_one((level.label, hash)));
                }
                if let Some(child) = level.cursor.next(&self.rt.heap, &self.rt.structs) {
                    level.label = if child.key.is_key() { self.node(child.key)? } else { child.at as u64 };
                    break child.value;
                }
                finished = path.pop().map(|level| level.children);
            };
        }
    }

    /// The hash of a value, leaving aside what it holds.
    #[inline]
    fn node(&mut self, value: Value) -> Result<u64> {
        let Runtime { heap, till, .. } = self.rt;
        let (hasher, tag) = (heap.hasher(), value.tag as u8);
        till.pay(Rate::Hash, 1)?;
        Ok(match value.tag {
            Tag::Int | Tag::Float | Tag::Decimal => {
                till.pay(Rate::DecimalDivided, usize::from(value.tag == Tag::Decimal))?;
                self.met_nan |= value.as_float().is_some_and(f64::is_nan);
                heap.number(value).map_or(0, |number| hash_number(hasher, number))
            }
            Tag::Symbol | Tag::Text => {
                till.pay_whole_chunks(Rate::KeyBytes, value.byte_len())?;
                hasher.hash_one(&*heap.bytes(value))
            }
            Tag::Regex => {
                let pattern = heap.regex(value).pattern();
                till.pay_whole_chunks(Rate::KeyBytes, pattern.len())?;
                hasher.hash_one((tag, pattern))
            }
            Tag::List | Tag::Map | Tag::Struct => hasher.hash_one((tag, value.high())),
            Tag::Range => hasher.hash_one((tag, range_identity(heap.range(value)))),
            Tag::Time => hasher.hash_one((tag, heap.time(value))),
            Tag::Duration => hasher.hash_one((tag, heap.duration(value))),
            Tag::Handle => hasher.hash_one((tag, heap.host_identity(value))),
            Tag::Null | Tag::Bool | Tag::Short | Tag::Thunk | function!() | machinery!() => {
                hasher.hash_one((tag, value.bits))
            }
        })
    }
}
