//! The methods of a map.

use tollgate_cost::Rate;

use super::Call;
use super::reshape::{list_of, pairs};
use crate::data;
use crate::fault::Result;
use crate::heap::{Heap, Position};
use crate::operators::check_key;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// Where the receiver has the key that is the next argument.
#[inline(always)]
pub(super) fn find(rt: &mut Runtime, call: Call<'_>) -> Result<Option<Position>> {
    let key = call.get(1);
    check_key(rt, key)?;
    rt.till.pay_lookup(key)?;
    Ok(rt.heap.find(call.get(0), key))
}

/// Gives the next key and value at each call, and leaves the heap free in between.
fn stepper(map: Value) -> impl FnMut(&Heap) -> [Value; 2] {
    let mut from = Position::default();
    move |heap| {
        let Some(entry) = heap.next_entry(map, from) else { return [Value::NULL; 2] };
        from = entry.position.after();
        [entry.key, entry.value]
    }
}

fn column(rt: &mut Runtime, map: Value, pick: impl Fn([Value; 2]) -> Value) -> Result<Value> {
    let (len, mut next) = (rt.heap.map_len(map), stepper(map));
    rt.till.pay(Rate::Visit, len)?;
    list_of(&mut rt.heap, len as u64, |heap, _| Ok(pick(next(heap))))
}

pub(super) fn keys(rt: &mut Runtime, map: Value) -> Result<Value> {
    column(rt, map, |[key, _]| key)
}

pub(super) fn values(rt: &mut Runtime, map: Value) -> Result<Value> {
    column(rt, map, |[_, value]| value)
}

pub(super) fn entries(rt: &mut Runtime, map: Value) -> Result<Value> {
    let mut next = stepper(map);
    pairs(rt, rt.heap.map_len(map) as u64, |heap, _| next(heap))
}

pub(super) fn merged(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    if call.get(1).tag != Tag::Map {
        return Err(call.wrong_type(rt, 1, "a map"));
    }
    data::merged(rt, call.get(0), call.get(1))
}

pub(super) fn remove(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let Some(position) = find(rt, call)? else { return Ok(Value::NULL) };
    let value = rt.heap.value_at(call.get(0), position);
    rt.heap.remove_at(call.get(0), position)?;
    Ok(value)
}

pub(super) fn clear(rt: &mut Runtime, map: Value) -> Result<Value> {
    rt.heap.clear_map(map);
    Ok(Value::NULL)
}
