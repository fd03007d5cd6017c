//! A list or a range, read in the same way.

use std::ops;

use tollgate_cost::Work;

use crate::fault::{ErrorKind, Fault, Result};
use crate::heap::{Heap, Range};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// A count as a size in memory. One that does not fit will be refused for room.
#[inline(always)]
pub(crate) fn saturate(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

/// A length or an index as an int, which that of a range need not fit.
#[inline]
pub(crate) fn count_value(count: u64) -> Result<Value> {
    match i64::try_from(count) {
        Ok(count) => Ok(Value::int(count)),
        Err(_) => Err(Fault::new(ErrorKind::Arithmetic, format!("{count} does not fit an int"))),
    }
}

/// An index that counts from the end if it is negative, as one from the start, if it is among `len`.
#[inline(always)]
pub(crate) fn from_either_end(index: i64, len: u64) -> Option<u64> {
    let index = if index < 0 { len.checked_add_signed(index)? } else { index as u64 };
    (index < len).then_some(index)
}

/// A list or a range.
#[derive(Clone, Copy)]
pub(crate) enum Sequence {
    /// With its length when it was looked at.
    List(Value, u64),
    Range(Range),
}

impl Sequence {
    #[inline(always)]
    pub(crate) fn of(heap: &Heap, value: Value) -> Option<Self> {
        match value.tag {
            Tag::List => Some(Self::List(value, heap.list_len(value) as u64)),
            Tag::Range => Some(Self::Range(heap.range(value))),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn len(self) -> u64 {
        match self {
            Self::List(_, len) | Self::Range(Range { len, .. }) => len,
        }
    }

    /// The item at an index below the length.
    #[inline(always)]
    pub(crate) fn item(self, heap: &Heap, index: u64) -> Value {
        match self {
            Self::List(list, _) => heap.item(list, index).unwrap_or_default(),
            Self::Range(range) => Value::int(range.item(index)),
        }
    }

    /// The item at an index from either end, if there is one.
    #[inline(always)]
    pub(crate) fn get(self, heap: &Heap, index: i64) -> Option<Value> {
        from_either_end(index, self.len()).map(|index| self.item(heap, index))
    }

    /// A new list of some of the items, which have been paid for.
    #[inline]
    pub(crate) fn copy(self, heap: &mut Heap, part: ops::Range<u64>) -> Result<Value> {
        match self {
            Self::List(list, _) => heap.copy_list(list, part.start as usize..part.end as usize),
            Self::Range(range) => {
                let item = |offset| Value::int(range.item(part.start + offset as u64));
                heap.new_list((0..saturate(part.end - part.start)).map(item))
            }
        }
    }

    /// Adds the items, which have been paid for, to a list: all of them or none.
    #[inline]
    pub(crate) fn append_to(self, heap: &mut Heap, list: Value) -> Result<()> {
        match self {
            Self::List(_, 0) => Ok(()),
            Self::List(source, len) => heap.extend(list, source, 0..len as usize),
            Self::Range(range) => {
                heap.reserve(list, saturate(range.len))?;
                (0..range.len).try_for_each(|index| heap.push(list, Value::int(range.item(index))))
            }
        }
    }

    /// The index of the first item that equals `wanted`.
    pub(crate) fn position(self, rt: &mut Runtime, wanted: Value) -> Result<Option<u64>> {
        let Self::Range(range) = self else {
            for index in 0..self.len() {
                rt.till.pay_for(Work::Visit)?;
                if super::equal(rt, self.item(&rt.heap, index), wanted)? {
                    return Ok(Some(index));
                }
            }
            return Ok(None);
        };
        let nearest = match wanted.tag {
            Tag::Int => Some(wanted.bits as i64),
            Tag::Float => Some(f64::from_bits(wanted.bits) as i64),
            Tag::Decimal => i64::try_from(rt.heap.decimal(wanted)).ok(),
            _ => None,
        };
        let Some(int) = nearest else { return Ok(None) };
        let (distance, stride) = (int.abs_diff(range.start), range.step.unsigned_abs());
        let index = distance / stride;
        let found = super::equal(rt, Value::int(int), wanted)? && index < range.len && range.item(index) == int;
        Ok(found.then_some(index))
    }
}
