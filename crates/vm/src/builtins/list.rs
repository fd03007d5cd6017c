//! The methods that change a list, and those that reduce a list or range to one value.

use std::cmp::Ordering;

use tollgate_cost::{Builtin, Rate};
use tollgate_primitives::{Duration, Number};

use super::Call;
use super::arguments::wrong_item;
use crate::data::{self, from_either_end};
use crate::fault::{ErrorKind, Fault, Result};
use crate::heap::Heap;
use crate::operators::missing_index;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// A sum so far.
#[derive(Clone, Copy)]
pub(super) enum Total {
    Nothing,
    Number(Number),
    Duration(Duration),
}

impl Total {
    /// The sum that a value from [`into_value`](Self::into_value) stands for, once something has been added.
    pub(super) fn of(heap: &Heap, value: Value) -> Self {
        heap.number(value).map_or_else(|| Self::Duration(heap.duration(value)), Self::Number)
    }

    #[inline(always)]
    pub(super) fn add(self, rt: &mut Runtime, item: Value) -> Result<Self> {
        Ok(match (self, rt.heap.number(item)) {
            (Self::Nothing, Some(number)) => Self::Number(number),
            (Self::Number(Number::Float(total)), Some(Number::Float(float))) => {
                Self::Number(Number::Float(total + float))
            }
            (Self::Number(total), Some(number)) => {
                if matches!(total, Number::Decimal(_)) || item.tag == Tag::Decimal {
                    rt.till.pay(Rate::Decimal, 1)?;
                }
                Self::Number(total.add(number)?)
            }
            (Self::Nothing, _) if item.tag == Tag::Duration => Self::Duration(rt.heap.duration(item)),
            (Self::Duration(total), _) if item.tag == Tag::Duration => {
                rt.till.pay(Rate::Decimal, 1)?;
                Self::Duration(total.add(rt.heap.duration(item))?)
            }
            (Self::Nothing, _) => return Err(wrong_item(rt, Builtin::ListSum, "numbers or durations", item)),
            (Self::Number(_), _) => return Err(wrong_item(rt, Builtin::ListSum, "another number", item)),
            (Self::Duration(_), _) => return Err(wrong_item(rt, Builtin::ListSum, "another duration", item)),
        })
    }

    pub(super) fn into_value(self, heap: &mut Heap) -> Result<Value> {
        match self {
            Self::Nothing => Ok(Value::int(0)),
            Self::Number(number) => heap.new_number(number),
            Self::Duration(duration) => heap.new_duration(duration),
        }
    }
}

pub(super) fn sum(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let items = call.sequence(rt, 0)?;
    // Paying item by item lets an interrupt end the sum of a long range.
    let (mut ints, mut index) = (0_i64, 0);
    while index < items.len()
        && let Some(sum) = items.item(&rt.heap, index).as_int().and_then(|int| ints.checked_add(int))
    {
        rt.till.pay(Rate::Visit, 1)?;
        (ints, index) = (sum, index + 1);
    }
    let mut total = if index == 0 { Total::Nothing } else { Total::Number(Number::Int(ints)) };
    for index in index..items.len() {
        rt.till.pay(Rate::Visit, 1)?;
        total = total.add(rt, items.item(&rt.heap, index))?;
    }
    total.into_value(&mut rt.heap)
}

pub(super) fn extreme(rt: &mut Runtime, call: Call<'_>, wanted: Ordering) -> Result<Value> {
    let items = call.sequence(rt, 0)?;
    let mut best = items.get(&rt.heap, 0).unwrap_or_default();
    for index in 1..items.len() {
        rt.till.pay(Rate::Visit, 1)?;
        let item = items.item(&rt.heap, index);
        if data::total_order(rt, item, best)? == wanted {
            best = item;
        }
    }
    Ok(best)
}

pub(super) fn insert(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (list, index, item) = (call.get(0), call.int(rt, 1)?, call.get(2));
    let len = rt.heap.list_len(list);
    let place = if index == len as i64 { Some(len as u64) } else { from_either_end(index, len as u64) };
    let place = place.ok_or_else(|| missing_index(rt, list, call.get(1)))? as usize;
    rt.till.pay(Rate::ItemsMoved, len - place)?;
    rt.heap.push(list, item)?;
    let items = rt.heap.items_mut(list, place);
    items.copy_within(..len - place, 1);
    items[0] = item;
    Ok(Value::NULL)
}

pub(super) fn extend(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let items = call.sequence(rt, 1)?;
    rt.till.pay_many(Rate::ItemsCopied, items.len())?;
    items.append_to(&mut rt.heap, call.get(0))?;
    Ok(Value::NULL)
}

pub(super) fn clear(rt: &mut Runtime, list: Value) -> Result<Value> {
    rt.heap.truncate_list(list, 0);
    Ok(Value::NULL)
}

pub(super) fn pop(rt: &mut Runtime, list: Value) -> Result<Value> {
    let Some((&last, rest)) = rt.heap.items(list).split_last() else {
        return Err(Fault::new(ErrorKind::Index, "cannot pop from an empty list"));
    };
    rt.heap.truncate_list(list, rest.len());
    Ok(last)
}

pub(super) fn remove(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (list, index) = (call.get(0), call.int(rt, 1)?);
    let len = rt.heap.list_len(list);
    let place = from_either_end(index, len as u64).ok_or_else(|| missing_index(rt, list, call.get(1)))? as usize;
    rt.till.pay(Rate::ItemsMoved, len - place - 1)?;
    let items = rt.heap.items_mut(list, place);
    let removed = items[0];
    items.copy_within(1.., 0);
    rt.heap.truncate_list(list, len - 1);
    Ok(removed)
}
