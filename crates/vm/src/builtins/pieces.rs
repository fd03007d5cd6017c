//! Cutting a string into many.
//!
//! Nothing can be allocated while the string is being read, so a piece too long to be a short string is noted by its
//! place and made afterwards.

use std::mem;
use std::ops::Range;

use tollgate_cost::Rate;
use tollgate_primitives::buffer::Buffer;

use crate::fault::Result;
use crate::heap::Heap;
use crate::runtime::{KEPT_BUFFER_BYTES, Runtime, Till};
use crate::value::{Tag, Value};

/// The pieces found so far.
pub(super) struct Pieces(Vec<Value>);

impl Pieces {
    /// A list of the pieces of `string` that `cut` finds. Whoever reads the string has paid for copying it once.
    #[inline]
    pub(super) fn cut(
        rt: &mut Runtime,
        string: Value,
        cut: impl FnOnce(&mut Runtime, &mut Self) -> Result<()>,
    ) -> Result<Value> {
        let mut pieces = Self(mem::take(&mut rt.value_buffer));
        let list = cut(rt, &mut pieces).and_then(|()| pieces.make(&mut rt.heap, string));
        if pieces.0.capacity() * size_of::<Value>() <= KEPT_BUFFER_BYTES {
            pieces.0.clear();
            rt.value_buffer = pieces.0;
        }
        list
    }

    /// Pays for a part of `text` and adds it.
    #[inline(always)]
    pub(super) fn push(&mut self, heap: &Heap, till: &mut Till, text: &[u8], part: Range<usize>) -> Result<()> {
        let piece = match part.len() {
            ..=Value::SHORT_BYTES => Value::short_bytes(&text[part]),
            len => Value::pair(Tag::Raw, len as u32, part.start as u32),
        };
        self.push_value(heap, till, piece)
    }

    /// Pays for a value that is no part of the text, and adds it.
    #[inline(always)]
    pub(super) fn push_value(&mut self, heap: &Heap, till: &mut Till, value: Value) -> Result<()> {
        till.pay(Rate::Piece, 1)?;
        heap.check_room(size_of_val(&*self.0))?;
        self.0.make_room(1);
        self.0.push(value);
        Ok(())
    }

    fn make(&mut self, heap: &mut Heap, string: Value) -> Result<Value> {
        for piece in self.0.iter_mut().filter(|piece| piece.tag == Tag::Raw) {
            *piece = heap.substring(string, piece.low()..piece.low() + piece.high() as usize)?;
        }
        heap.new_list(self.0.iter().copied())
    }
}
