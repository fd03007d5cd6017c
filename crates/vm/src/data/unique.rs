//! Finds duplicates by hashing whole values, with a random key.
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
    let kept = rt.heap.new_list_for(items.len().min(8) as usize)?;
    let mut seen = HashTable::<(u64, u64)>::with_capacity(items.len().min(256) as usize);
    for index in 0..items.len() {
        let item = items.item(&rt.heap, index);
        let mut hashing = Hashing { rt, met_nan: false };
        let hash = hashing.nested(item)?;
        // What holds a nan equals nothing, and its copies would all pile up under one hash.
        if !hashing.met_nan {
            let mut equality = Equality { heap: &rt.heap, structs: &rt.structs, till: None };
            let is_same = |&(other_hash, other): &(u64, u64)| {
                other_hash == hash && matches!(equality.equal(item, items.item(&rt.heap, other)), Ok(true))
            };
            if seen.find(hash, is_same).is_some() {
                continue;
            }
            rt.till.pay(Rate::NewKey, 1)?;
            rt.heap.check_room(seen.len() * TABLE_BYTES)?;
            seen.insert_unique(hash, (hash, index), |&(hash, _)| hash);
        }
        rt.heap.push(kept, item)?;
    }
    Ok(kept)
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
            Tag::Null | Tag::Bool | Tag::Short | Tag::Thunk | function!() | machinery!() => {
                hasher.hash_one((tag, value.bits))
            }
        })
    }
}
