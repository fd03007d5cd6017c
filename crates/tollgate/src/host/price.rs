//! What a call of a host function costs.

use tollgate_vm::heap::Heap;
use tollgate_vm::value::{Tag, Value as Raw};

use crate::convert::Depth;

/// What each call of a host function costs, paid before the function runs. One unit is about a nanosecond of work.
///
/// The call itself and the handing over of its arguments are charged besides, by the price list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Price {
    pub(crate) base: u64,
    pub(crate) per_chunk: u64,
    /// Never zero.
    pub(crate) chunk: u64,
}

impl Price {
    /// The same for every call.
    pub const fn flat(units: u64) -> Self {
        Self::by_size(units, 0, 1)
    }

    /// `base + per_chunk × ⌈size / chunk⌉`. The size is the sum of the arguments' lengths: the UTF-8 bytes of a string,
    /// and the items of a list, range or map. A `chunk` of zero counts as one.
    pub const fn by_size(base: u64, per_chunk: u64, chunk: u64) -> Self {
        Self { base, per_chunk, chunk: if chunk == 0 { 1 } else { chunk } }
    }

    /// What a call costs whose arguments have this size.
    pub const fn of(self, size: u64) -> u64 {
        self.base.saturating_add(self.per_chunk.saturating_mul(size.div_ceil(self.chunk)))
    }

    pub(crate) fn of_arguments(self, arguments: &[Raw], heap: &Heap) -> u64 {
        let length = |&argument: &Raw| match argument.tag {
            Tag::List => heap.list_len(argument) as u64,
            Tag::Map => heap.map_len(argument) as u64,
            Tag::Range => heap.range(argument).len,
            _ if argument.is_string() => argument.byte_len() as u64,
            _ => 0,
        };
        self.of(arguments.iter().map(length).fold(0, u64::saturating_add))
    }

    /// What a reply costs that has just been put in the heap, where it is a tree.
    #[inline]
    pub(crate) fn of_reply(self, reply: Raw, heap: &Heap) -> u64 {
        if self.per_chunk == 0 { self.base } else { self.of(whole_size(reply, heap, Depth::TOP)) }
    }
}

fn whole_size(value: Raw, heap: &Heap, depth: Depth) -> u64 {
    let inner = |value| whole_size(value, heap, depth.next());
    1 + match value.tag {
        Tag::List => depth.with_stack(|| heap.items(value).iter().copied().map(inner).sum()),
        Tag::Map => depth.with_stack(|| heap.entries(value).map(|(key, value)| inner(key) + inner(value)).sum()),
        _ if value.is_string() => value.byte_len() as u64,
        _ => 0,
    }
}
