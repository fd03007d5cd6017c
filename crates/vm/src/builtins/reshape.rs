//! The methods that make a new list, map or string out of a list or range.

use tollgate_cost::{Builtin, Rate};

use super::Call;
use super::arguments::wrong_item;
use crate::data::{self, Sequence, Writer, saturate};
use crate::fault::{ErrorKind, Fault, Result};
use crate::heap::Heap;
use crate::operators;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// A list of `count` items, which have been paid for.
#[inline]
pub(super) fn list_of(
    heap: &mut Heap,
    count: u64,
    mut item: impl FnMut(&mut Heap, u64) -> Result<Value>,
) -> Result<Value> {
    let list = heap.new_list_for(saturate(count))?;
    for index in 0..count {
        let item = item(heap, index)?;
        heap.push(list, item)?;
    }
    Ok(list)
}

pub(super) fn slice(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let items = call.sequence(rt, 0)?;
    let part = call.part(rt, items.len())?;
    rt.till.pay_many(Rate::ItemsCopied, part.end - part.start)?;
    items.copy(&mut rt.heap, part)
}

pub(super) fn to_list(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let items = call.sequence(rt, 0)?;
    rt.till.pay_many(Rate::ItemsCopied, items.len())?;
    items.copy(&mut rt.heap, 0..items.len())
}

pub(super) fn reversed(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let list = to_list(rt, call)?;
    rt.heap.items_mut(list, 0).reverse();
    Ok(list)
}

pub(super) fn sorted(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let items = call.sequence(rt, 0)?;
    let item = move |heap: &Heap, index| items.item(heap, index);
    let order = data::sorted_order(rt, items.len(), item, false)?;
    arranged(&mut rt.heap, order, item)
}

/// A list of the items at these indexes.
pub(super) fn arranged(heap: &mut Heap, order: Vec<u32>, item: impl Fn(&Heap, u64) -> Value) -> Result<Value> {
    list_of(heap, order.len() as u64, |heap, place| Ok(item(heap, order[place as usize].into())))
}

pub(super) fn flatten(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let lists = call.sequence(rt, 0)?;
    rt.till.pay_many(Rate::Join, lists.len())?;
    let inner = |rt: &Runtime, index| {
        let item = lists.item(&rt.heap, index);
        Sequence::of(&rt.heap, item).ok_or_else(|| wrong_item(rt, Builtin::ListFlatten, "each item to be a list", item))
    };
    let total = (0..lists.len())
        .try_fold(0, |total: u64, index| inner(rt, index).map(|items| total.saturating_add(items.len())))?;
    rt.till.pay_many(Rate::ItemsCopied, total)?;
    let flat = rt.heap.new_list_for(saturate(total))?;
    for index in 0..lists.len() {
        inner(rt, index)?.append_to(&mut rt.heap, flat)?;
    }
    Ok(flat)
}

/// A list of `count` pairs.
#[inline]
pub(super) fn pairs(rt: &mut Runtime, count: u64, mut pair: impl FnMut(&Heap, u64) -> [Value; 2]) -> Result<Value> {
    rt.till.pay_many(Rate::Piece, count)?;
    list_of(&mut rt.heap, count, |heap, index| {
        let pair = pair(heap, index);
        heap.new_list(pair.into_iter())
    })
}

pub(super) fn zip(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (left, right) = (call.sequence(rt, 0)?, call.sequence(rt, 1)?);
    pairs(rt, left.len().min(right.len()), |heap, index| [left.item(heap, index), right.item(heap, index)])
}

pub(super) fn enumerate(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let items = call.sequence(rt, 0)?;
    pairs(rt, items.len(), |heap, index| [Value::int(index as i64), items.item(heap, index)])
}

pub(super) fn chunks(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (items, size) = (call.sequence(rt, 0)?, call.count(rt, 1, 1)?);
    let count = items.len().div_ceil(size);
    rt.till.pay_many(Rate::ItemsCopied, items.len())?;
    rt.till.pay_many(Rate::Piece, count)?;
    list_of(&mut rt.heap, count, |heap, index| {
        let start = index * size;
        items.copy(heap, start..start + size.min(items.len() - start))
    })
}

pub(super) fn join(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (items, separator) = (call.sequence(rt, 0)?, call.string(rt, 1)?);
    rt.build_text(|rt, out| {
        let mut writer = Writer::new(rt, out);
        let separator = &*writer.heap().text(separator);
        for index in 0..items.len() {
            if index > 0 && !separator.is_empty() {
                writer.text(separator)?;
            }
            writer.bare(items.item(writer.heap(), index))?;
        }
        Ok(())
    })
}

pub(super) fn repeat(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let items = call.sequence(rt, 0)?;
    let total = items.len().saturating_mul(call.count(rt, 1, 0)?);
    rt.till.pay_many(Rate::ItemsCopied, total)?;
    let first = items.get(&rt.heap, 0).unwrap_or_default();
    let list = rt.heap.new_list(std::iter::repeat_n(first, saturate(total)))?;
    if items.len() > 1 && total > 0 {
        for index in 0..items.len() {
            rt.heap.set_item(list, index, items.item(&rt.heap, index));
        }
        let (all, mut filled) = (rt.heap.items_mut(list, 0), items.len() as usize);
        while filled < all.len() {
            let more = filled.min(all.len() - filled);
            all.copy_within(..more, filled);
            filled += more;
        }
    }
    Ok(list)
}

pub(super) fn to_map(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let pairs = call.sequence(rt, 0)?;
    let map = rt.heap.new_map(pairs.len().min(8) as usize)?;
    for index in 0..pairs.len() {
        let pair = pairs.item(&rt.heap, index);
        if pair.tag != Tag::List {
            return Err(wrong_item(rt, Builtin::ListToMap, "each item to be a [key, value] pair", pair));
        }
        let &[key, value] = rt.heap.items(pair) else {
            let message =
                format!("`to_map` needs each item to be a [key, value] pair, not {}", data::clipped(rt, pair));
            return Err(Fault::new(ErrorKind::Value, message));
        };
        operators::set_index(rt, map, key, value)?;
    }
    Ok(map)
}
