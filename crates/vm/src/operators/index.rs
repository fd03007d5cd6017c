//! Reading and assigning by index or key, and spreading into a literal.

use tollgate_cost::Work;

use crate::data::{Sequence, clipped, described, from_either_end};
use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::heap::{KeyOrigin, Position};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// Refuses a value that cannot be a map's key.
#[inline(always)]
pub fn check_key(rt: &Runtime, key: Value) -> Result<()> {
    if key.is_key() { Ok(()) } else { Err(wrong_key(rt, key)) }
}

#[cold]
fn wrong_key(rt: &Runtime, key: Value) -> Fault {
    wrong_type(rt, "a key must be null, a bool, an int or a string, not", key).with_hint(Hint::Text(match key.tag {
        Tag::Decimal | Tag::Float => {
            "make the key a string with a fixed number of places, as in f\"{x:.2}\", or an int, as in `round(x * 100)`"
        }
        Tag::Time => {
            "make the key a string, as in `t.format(\"%F\")` for its day or `str(t)`, or an int with `t.unix()`"
        }
        Tag::Handle => "use a field of it that tells it from the others, such as an id",
        _ => "make the key a string with `str(x)`, which also makes one key of several values: `str([a, b])`",
    }))
}

#[cold]
fn wrong_type(rt: &Runtime, complaint: &str, value: Value) -> Fault {
    Fault::new(ErrorKind::Type, format!("{complaint} {}", described(rt, value)))
}

#[inline(always)]
fn int_index(rt: &Runtime, key: Value) -> Result<i64> {
    key.as_int().ok_or_else(|| {
        let hint = match key.tag {
            Tag::Float => Hint::Text("`/` gives a float; `div(a, b)` and `int(x)` give an int"),
            Tag::Range => Hint::Text("`x.slice(from, to)` takes a part"),
            _ => Hint::None,
        };
        wrong_type(rt, "an index must be an int, not", key).with_hint(hint)
    })
}

/// `container[key]`, or `None` if the key or index is missing or the value has no items.
#[inline(always)]
pub fn index(rt: &mut Runtime, container: Value, key: Value) -> Result<Option<Value>> {
    if container.tag == Tag::Map {
        check_key(rt, key)?;
        rt.till.pay_lookup(key)?;
        Ok(rt.heap.get(container, key))
    } else if let Some(items) = Sequence::of(&rt.heap, container) {
        Ok(items.get(&rt.heap, int_index(rt, key)?))
    } else if container.is_string() {
        character(rt, container, int_index(rt, key)?)
    } else {
        Ok(None)
    }
}

#[inline(always)]
fn character(rt: &mut Runtime, string: Value, index: i64) -> Result<Option<Value>> {
    let characters = rt.heap.char_len(string);
    let Some(index) = from_either_end(index, characters as u64) else { return Ok(None) };
    let mut offset = index as usize;
    if characters != string.byte_len() {
        rt.till.pay_for(Work::WideIndex)?;
        offset = rt.heap.byte_offset(string, offset);
    }
    Ok(rt.heap.char_at_byte(string, offset))
}

/// The error for an [`index`] that gave `None`.
#[cold]
pub fn missing_index(rt: &Runtime, container: Value, key: Value) -> Fault {
    let len = match Sequence::of(&rt.heap, container) {
        Some(items) => items.len(),
        None if container.is_string() => rt.heap.char_len(container) as u64,
        None if container.tag == Tag::Map => {
            let hint = if key.is_string() { Hint::Member { owner: container, name: key } } else { Hint::None };
            return Fault::new(ErrorKind::Key, format!("the map has no key {}", clipped(rt, key))).with_hint(hint);
        }
        None => return not_indexable(rt, container),
    };
    let (index, type_name) = (key.bits as i64, rt.type_name(container));
    Fault::new(ErrorKind::Index, format!("index {index} is outside a {type_name} of length {len}"))
}

#[cold]
fn not_indexable(rt: &Runtime, container: Value) -> Fault {
    wrong_type(rt, "cannot index", container).with_hint(match container.tag {
        Tag::Null => Hint::Text("`x?.[i]` gives null when `x` is null"),
        Tag::Struct => Hint::Text("a field is reached by its name, as in `x.field`"),
        _ => Hint::None,
    })
}

/// `container[key] = value`
#[inline(always)]
pub fn set_index(rt: &mut Runtime, container: Value, key: Value, value: Value) -> Result<()> {
    match container.tag {
        Tag::Map => {
            check_key(rt, key)?;
            rt.till.pay_lookup(key)?;
            let Some(position) = rt.heap.find(container, key) else {
                rt.till.pay_for(Work::NewKey)?;
                return rt.heap.add_key(container, key, value, KeyOrigin::Computed);
            };
            rt.heap.set_value_at(container, position, value);
        }
        Tag::List => {
            let Some(index) = from_either_end(int_index(rt, key)?, rt.heap.list_len(container) as u64) else {
                return Err(missing_index(rt, container, key).with_hint(Hint::Text("`xs.push(x)` adds an item")));
            };
            rt.heap.set_item(container, index, value);
        }
        Tag::Short | Tag::Symbol | Tag::Text | Tag::Range => {
            let hint = Hint::Text("change a list made from it, by `chars()` for a string or `to_list()` for a range");
            return Err(wrong_type(rt, "cannot change", container).with_hint(hint));
        }
        _ => return Err(not_indexable(rt, container)),
    }
    Ok(())
}

/// `...source` in a list literal.
pub fn extend(rt: &mut Runtime, list: Value, source: Value) -> Result<()> {
    let Some(items) = Sequence::of(&rt.heap, source) else {
        return Err(wrong_type(rt, "only a list or a range can be spread into a list, not", source));
    };
    rt.till.pay_for(Work::JoiningLists(items.len()))?;
    items.append_to(&mut rt.heap, list)
}

/// `...source` in a map literal. Every key is charged as new, so that a second attempt costs the same as the first.
pub fn merge(rt: &mut Runtime, map: Value, source: Value) -> Result<()> {
    if source.tag != Tag::Map {
        return Err(wrong_type(rt, "only a map can be spread into a map, not", source));
    }
    rt.till.pay_for(Work::Merging(rt.heap.map_len(source) as u64))?;
    let mut from = Position::default();
    while let Some(entry) = rt.heap.next_entry(source, from) {
        rt.till.pay_lookup(entry.key)?;
        rt.heap.insert(map, entry.key, entry.value, KeyOrigin::Data)?;
        from = entry.position.after();
    }
    Ok(())
}
