//! What each builtin that calls back does with the callback's results. The dispatch loop does the stepping.
//!
//! A walk's state is two values, which live in registers. The first is the result so far, or what it will be made from.
//! The second starts as [`Value::ABSENT`]: `sum` clears that at its first item, `min_by` and `max_by` keep their best
//! key there, and `find_index` its count. The price of a step covers pushing one item; all else is charged here.

use std::cmp::Ordering;

use tollgate_cost::{Rate, Walk};

use super::Call;
use super::arguments::wrong_item;
use super::list::Total;
use super::reshape::arranged;
use crate::data::{self, Sequence};
use crate::fault::Result;
use crate::heap::{Heap, KeyOrigin, Position};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// The most items that a result has room for before any step has been paid for.
const MOST_RESERVED: u64 = 32;

/// Checks the arguments, which do not include the receiver, and gives the first value of the state.
#[inline]
pub fn start(rt: &mut Runtime, walk: Walk, receiver: Value, args: &[Value]) -> Result<Value> {
    let argument = |index: usize| args.get(index).copied().unwrap_or_default();
    let all = [receiver, argument(0), argument(1)];
    let call = Call::new(walk.builtin(), &all);
    let callback = if walk == Walk::Fold { 2 } else { 1 };
    if !call.get(callback).is_function() {
        return Err(call.wrong_type(rt, callback, "a function"));
    }
    if walk == Walk::SortedBy && args.len() > 1 {
        call.bool(rt, 2)?;
    }
    match walk {
        Walk::Map | Walk::Filter | Walk::FlatMap | Walk::SortedBy | Walk::MapValues => {
            let len = Sequence::of(&rt.heap, receiver).map_or(4, Sequence::len);
            rt.heap.new_list_for(len.min(MOST_RESERVED) as usize)
        }
        Walk::GroupBy => rt.heap.new_map(4),
        Walk::Fold => Ok(argument(0)),
        Walk::Any | Walk::All => Ok(Value::bool(walk == Walk::All)),
        Walk::Count | Walk::Sum => Ok(Value::int(0)),
        Walk::Each | Walk::Find | Walk::FindIndex | Walk::MinBy | Walk::MaxBy => Ok(Value::NULL),
    }
}

/// Takes in what the callback gave for an item, and says whether the walk is over. A failure changes nothing.
#[inline(always)]
pub fn absorb(rt: &mut Runtime, walk: Walk, state: &mut [Value; 2], item: Value, result: Value) -> Result<bool> {
    let test = |rt: &Runtime| {
        result.as_bool().ok_or_else(|| wrong_item(rt, walk.builtin(), "its function to give a bool", result))
    };
    match walk {
        Walk::Map | Walk::MapValues => rt.heap.push(state[0], result)?,
        Walk::Filter => {
            if test(rt)? {
                rt.heap.push(state[0], item)?;
            }
        }
        Walk::Fold => state[0] = result,
        Walk::Each => {}
        Walk::Any | Walk::All => {
            let truth = test(rt)?;
            state[0] = result;
            return Ok(truth == (walk == Walk::Any));
        }
        Walk::Count => state[0].bits += u64::from(test(rt)?),
        Walk::Find => {
            if test(rt)? {
                state[0] = item;
                return Ok(true);
            }
        }
        Walk::FindIndex => {
            let index = state[1].as_int().unwrap_or(0);
            if test(rt)? {
                state[0] = Value::int(index);
                return Ok(true);
            }
            state[1] = Value::int(index + 1);
        }
        Walk::Sum => {
            let ints = state[0].as_int().zip(result.as_int()).and_then(|(total, int)| total.checked_add(int));
            let total = match ints {
                Some(total) => Value::int(total),
                None => add(rt, *state, result)?,
            };
            *state = [total, Value::NULL];
        }
        Walk::MinBy | Walk::MaxBy => {
            if is_better(rt, walk, result, state[1])? {
                *state = [item, result];
            }
        }
        Walk::FlatMap => append(rt, state[0], result)?,
        Walk::SortedBy => keep_with_key(rt, state[0], item, result)?,
        Walk::GroupBy => group(rt, state[0], item, result)?,
    }
    Ok(false)
}

#[inline(never)]
fn add(rt: &mut Runtime, [total, mark]: [Value; 2], item: Value) -> Result<Value> {
    let total = if mark.tag == Tag::Absent { Total::Nothing } else { Total::of(&rt.heap, total) };
    total.add(rt, item)?.into_value(&mut rt.heap)
}

#[inline(never)]
fn is_better(rt: &mut Runtime, walk: Walk, key: Value, best: Value) -> Result<bool> {
    let wanted = if walk == Walk::MinBy { Ordering::Less } else { Ordering::Greater };
    rt.till.pay(Rate::Visit, 1)?;
    Ok(best.tag == Tag::Absent || data::key_order(rt, key, best)? == wanted)
}

#[inline(never)]
fn append(rt: &mut Runtime, list: Value, result: Value) -> Result<()> {
    let items = Sequence::of(&rt.heap, result)
        .ok_or_else(|| wrong_item(rt, Walk::FlatMap.builtin(), "its function to give a list", result))?;
    rt.till.pay(Rate::Visit, 1)?;
    rt.till.pay_many(Rate::ItemsCopied, items.len())?;
    items.append_to(&mut rt.heap, list)
}

/// Keeps the item too, since the callback may assign to the list that it came from.
#[inline(never)]
fn keep_with_key(rt: &mut Runtime, list: Value, item: Value, key: Value) -> Result<()> {
    rt.heap.reserve(list, 2)?;
    rt.heap.push(list, item)?;
    rt.heap.push(list, key)
}

#[inline(never)]
fn group(rt: &mut Runtime, groups: Value, item: Value, key: Value) -> Result<()> {
    if let Some(group) = crate::operators::index(rt, groups, key)? {
        return rt.heap.push(group, item);
    }
    rt.till.pay(Rate::NewKey, 1)?;
    rt.till.pay(Rate::Container, 1)?;
    let group = rt.heap.new_list(std::iter::once(item))?;
    rt.heap.add_key(groups, key, group, KeyOrigin::Computed)
}

/// The result of a walk that is over.
#[inline]
pub fn finish(rt: &mut Runtime, walk: Walk, receiver: Value, args: &[Value], state: [Value; 2]) -> Result<Value> {
    match walk {
        Walk::SortedBy => sort(rt, state[0], args.get(1).and_then(|value| value.as_bool()) == Some(true)),
        Walk::MapValues => with_values(rt, receiver, state[0]),
        _ => Ok(state[0]),
    }
}

fn sort(rt: &mut Runtime, keyed: Value, descending: bool) -> Result<Value> {
    let at = move |heap: &Heap, index| heap.item(keyed, index).unwrap_or_default();
    let count = rt.heap.list_len(keyed) as u64 / 2;
    let order = data::sorted_order(rt, count, |heap, index| at(heap, 2 * index + 1), descending)?;
    arranged(&mut rt.heap, order, |heap, index| at(heap, 2 * index))
}

/// A copy of a map with other values, for which no key is hashed.
fn with_values(rt: &mut Runtime, map: Value, values: Value) -> Result<Value> {
    rt.till.pay(Rate::Visit, rt.heap.map_len(map))?;
    let heap = &mut rt.heap;
    let copy = heap.copy_map(map)?;
    let (mut from, mut index) = (Position::default(), 0);
    while let Some((entry, value)) = heap.next_entry(copy, from).zip(heap.item(values, index)) {
        heap.set_value_at(copy, entry.position, value);
        (from, index) = (entry.position.after(), index + 1);
    }
    Ok(copy)
}
