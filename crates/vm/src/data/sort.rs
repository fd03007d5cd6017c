//! The stable sort.
//!
//! Keys that are all ints, all floats or all strings first get a 64-bit rank. Ordering by rank and then index has one
//! answer and a price fixed in advance, so any algorithm may do it. What the ranks leave open goes to a merge sort of
//! our own, whose comparisons are charged one by one and so must never change.

use std::cmp::Ordering;

use tollgate_cost::Rate;
use tollgate_cost::formula::halvings;

use super::compare::{key_order, nan_has_no_order, short_rank};
use super::saturate;
use crate::fault::Result;
use crate::heap::Heap;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

const SIGN: u64 = 1 << 63;

/// A rank above an index, so that one comparison orders by both.
type Entry = u128;

/// The indexes of `count` keys, in the order of those keys.
pub(crate) fn sorted_order(
    rt: &mut Runtime,
    count: u64,
    key: impl Fn(&Heap, u64) -> Value,
    descending: bool,
) -> Result<Vec<u32>> {
    rt.till.pay_many(Rate::Visit, count)?;
    rt.till.pay_many(Rate::Sort, count.saturating_mul(halvings(count)))?;
    // A merge sets half of its entries aside.
    rt.heap.check_room(saturate(count).saturating_mul(size_of::<Entry>() * 3 / 2))?;

    let keys = || (0..count).map(|index| key(&rt.heap, index));
    if keys().any(|key| key.as_float().is_some_and(f64::is_nan)) {
        return Err(nan_has_no_order());
    }
    let ranks_decide = [Tag::Int, Tag::Float, Tag::Short].into_iter().any(|tag| keys().all(|key| key.tag == tag));
    let ranked = ranks_decide || keys().all(Value::is_string);
    let shared = if ranked && !ranks_decide { shared_prefix(rt, count, &key)? } else { 0 };
    let flip = if descending { u64::MAX } else { 0 };
    let entry = |index: u64| {
        let rank = if ranked { rank(&rt.heap, key(&rt.heap, index), shared) ^ flip } else { 0 };
        Entry::from(rank) << 64 | Entry::from(index)
    };
    let mut entries: Vec<Entry> = (0..count).map(entry).collect();
    entries.sort_unstable();

    if !ranks_decide {
        let wrong_way = if descending { Ordering::Less } else { Ordering::Greater };
        let mut out_of_order = |earlier: Entry, later: Entry| {
            rt.till.pay(Rate::Visit, 1)?;
            let (earlier, later) = (key(&rt.heap, earlier as u64), key(&rt.heap, later as u64));
            Ok(key_order(rt, earlier, later)? == wrong_way)
        };
        let mut aside = Vec::new();
        for tied in entries.chunk_by_mut(|a, b| a >> 64 == b >> 64) {
            merge_sort(tied, &mut aside, &mut out_of_order)?;
        }
    }
    // What fits the heap has fewer than 2³² items.
    Ok(entries.iter().map(|&entry| entry as u32).collect())
}

/// How many bytes some strings all start with, as paths and ids often do.
fn shared_prefix(rt: &mut Runtime, count: u64, key: impl Fn(&Heap, u64) -> Value) -> Result<usize> {
    let first = rt.heap.bytes(key(&rt.heap, 0));
    let mut shared = &*first;
    for index in 1..count {
        let other = &*rt.heap.bytes(key(&rt.heap, index));
        rt.till.pay_whole_chunks(Rate::TextCompared, shared.len().min(other.len()))?;
        if !other.starts_with(shared) {
            shared = &shared[..shared.iter().zip(other).take_while(|(a, b)| a == b).count()];
        }
        if shared.is_empty() {
            break;
        }
    }
    Ok(shared.len())
}

/// A number that orders ints, floats, or strings by the 8 bytes after those that they share.
#[inline]
fn rank(heap: &Heap, key: Value, shared: usize) -> u64 {
    match key.tag {
        Tag::Int => key.bits ^ SIGN,
        // Both zeros have one rank.
        Tag::Float if key.bits > SIGN => !key.bits,
        Tag::Float => key.bits | SIGN,
        Tag::Short if shared == 0 => short_rank(key),
        _ => short_rank(Value::short_bytes(&heap.bytes(key)[shared..key.byte_len().min(shared + Value::SHORT_BYTES)])),
    }
}

/// Each comparison places one entry, so no entry pays for more comparisons than the slice has halvings, which also
/// bound the recursion.
fn merge_sort(
    entries: &mut [Entry],
    aside: &mut Vec<Entry>,
    out_of_order: &mut impl FnMut(Entry, Entry) -> Result<bool>,
) -> Result<()> {
    if entries.len() < 2 {
        return Ok(());
    }
    let middle = entries.len() / 2;
    merge_sort(&mut entries[..middle], aside, out_of_order)?;
    merge_sort(&mut entries[middle..], aside, out_of_order)?;
    aside.clear();
    aside.extend_from_slice(&entries[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle && right < entries.len() {
        let takes_right = out_of_order(aside[left], entries[right])?;
        entries[left + right - middle] = if takes_right { entries[right] } else { aside[left] };
        right += usize::from(takes_right);
        left += usize::from(!takes_right);
    }
    entries[left + right - middle..right].copy_from_slice(&aside[left..]);
    Ok(())
}
