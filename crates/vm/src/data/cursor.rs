//! Stepping through what a container holds, and the path from a root to the container in hand.

use smallvec::SmallVec;

use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::heap::{Heap, Position};
use crate::runtime::StructNames;
use crate::value::{Tag, Value};

/// The most containers that may lie one inside another.
pub const MOST_DEPTH: usize = 1000;

/// Whether the value is a list, a map or a struct.
#[inline(always)]
pub(super) fn is_container(value: Value) -> bool {
    matches!(value.tag, Tag::List | Tag::Map | Tag::Struct)
}

/// An item, entry or field.
#[derive(Clone, Copy)]
pub(super) struct Child {
    /// Its index, or in a map its position.
    pub(super) at: usize,
    /// [`Value::ABSENT`] outside a map.
    pub(super) key: Value,
    pub(super) value: Value,
}

/// A place in a list, map or struct whose length and keys do not change meanwhile.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub(super) container: Value,
    next: usize,
}

impl Cursor {
    #[inline(always)]
    pub(super) fn new(container: Value) -> Self {
        Self { container, next: 0 }
    }

    /// Whether it has given any child.
    #[inline(always)]
    pub(super) fn has_moved(&self) -> bool {
        self.next > 0
    }

    #[inline(always)]
    pub(super) fn next(&mut self, heap: &Heap, structs: &[StructNames]) -> Option<Child> {
        let (container, at) = (self.container, self.next);
        let child = match container.tag {
            Tag::List => Child { at, key: Value::ABSENT, value: heap.item(container, at as u64)? },
            Tag::Map => {
                let entry = heap.next_entry(container, Position(at as u32))?;
                Child { at: entry.position.0 as usize, key: entry.key, value: entry.value }
            }
            _ if at == structs[container.high() as usize].fields.len() => return None,
            _ => Child { at, key: Value::ABSENT, value: heap.slot(container.low() + at) },
        };
        self.next = child.at + 1;
        Some(child)
    }
}

/// The open containers, outermost first. Shallow data needs no allocation.
pub(super) type Path<T> = SmallVec<[T; 6]>;

/// Opens a container, unless it lies too deep.
#[inline(always)]
pub(super) fn enter<T>(path: &mut Path<T>, level: T) -> Result<()> {
    if path.len() == MOST_DEPTH {
        return Err(too_deep());
    }
    path.push(level);
    Ok(())
}

#[cold]
fn too_deep() -> Fault {
    Fault::new(ErrorKind::Value, "the data is nested over 1,000 deep")
        .with_hint(Hint::Text("a list, map or struct that holds itself is endlessly deep"))
}
