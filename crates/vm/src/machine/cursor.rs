//! Stepping through a list, range, string or map, for `for` and for the builtins that call back.
//!
//! A cursor is 64 bits. Over a list it holds the length that the list must keep and an index; over a map, the version
//! and a position; over a range, an index; over a string, a byte offset.

use crate::data;
use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::heap::{Heap, Position};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

pub(super) enum Stepped {
    /// An item, and the cursor after it.
    Item(Value, u64),
    Done,
    Changed,
    /// The source is a map or a string, which [`step_other`] is for.
    Other,
}

/// A cursor at the first item, if the value has items.
#[inline(always)]
pub(super) fn start(heap: &Heap, source: Value) -> Option<Value> {
    match source.tag {
        Tag::List => Some(Value::pair(Tag::Raw, heap.list_len(source) as u32, 0)),
        Tag::Map => Some(Value::pair(Tag::Raw, heap.map_version(source), 0)),
        Tag::Range | Tag::Short | Tag::Symbol | Tag::Text => Some(Value::raw(0)),
        _ => None,
    }
}

#[inline(always)]
pub(super) fn step(heap: &Heap, &source: &Value, &cursor: &Value) -> Stepped {
    if source.tag == Tag::List {
        let header = heap.slot(source.low());
        if header.high() != cursor.high() {
            Stepped::Changed
        } else if cursor.low() < header.high() as usize {
            Stepped::Item(heap.slot(header.low() + cursor.low()), cursor.bits + 1)
        } else {
            Stepped::Done
        }
    } else if source.tag == Tag::Range {
        let range = heap.range(source);
        if cursor.bits < range.len {
            Stepped::Item(Value::int(range.item(cursor.bits)), cursor.bits + 1)
        } else {
            Stepped::Done
        }
    } else {
        Stepped::Other
    }
}

/// The next character of a string or key of a map.
#[inline(never)]
pub(super) fn step_other(heap: &Heap, &source: &Value, &cursor: &Value) -> Stepped {
    let next = if source.is_string() {
        heap.char_at_byte(source, cursor.low()).map(|item| (item, cursor.bits + item.byte_len() as u64))
    } else if heap.map_version(source) == cursor.high() {
        let entry = heap.next_entry(source, Position(cursor.low() as u32));
        entry.map(|entry| (entry.key, cursor.with_low(entry.position.after().0 as usize).bits))
    } else {
        return Stepped::Changed;
    };
    next.map_or(Stepped::Done, |(item, after)| Stepped::Item(item, after))
}

/// The next item of any source, with the cursor after it.
#[inline]
pub(super) fn step_any(heap: &Heap, source: Value, cursor: Value) -> Result<Option<(Value, u64)>> {
    let mut next = step(heap, &source, &cursor);
    if matches!(next, Stepped::Other) {
        next = step_other(heap, &source, &cursor);
    }
    match next {
        Stepped::Item(item, after) => Ok(Some((item, after))),
        Stepped::Done => Ok(None),
        Stepped::Changed | Stepped::Other => Err(changed(source)),
    }
}

#[cold]
pub(super) fn not_walkable(rt: &Runtime, source: Value) -> Fault {
    let message = format!("`for` walks a list, range, string or map, not {}", data::described(rt, source));
    let hint = if source.tag == Tag::Int { Hint::Text("to count, write `for i in 0..n`") } else { Hint::None };
    Fault::new(ErrorKind::Type, message).with_hint(hint)
}

#[cold]
fn changed(source: Value) -> Fault {
    let (message, hint) = if source.tag == Tag::Map {
        ("a key was added to the map or removed from it while it was walked", "walk `.keys()`, which is a copy")
    } else {
        ("the list changed its length while it was walked", "walk `.to_list()`, which is a copy")
    };
    Fault::new(ErrorKind::Value, message).with_hint(Hint::Text(hint))
}
