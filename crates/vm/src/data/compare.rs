//! Equality and order.
//!
//! A pair pays when the heap must be read to compare it, and every pair inside the first for a visit too. Only the left
//! side is stepped through, so its size bounds the cost.

use std::cmp::Ordering;

use tollgate_cost::Work;

use super::cursor::{Cursor, Path, enter, is_container};
use super::described;
use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::heap::{Heap, Range};
use crate::runtime::{Runtime, StructNames, Till};
use crate::value::{Tag, Value, function, machinery};

/// `a == b`
#[inline(always)]
pub fn equal(rt: &mut Runtime, a: Value, b: Value) -> Result<bool> {
    let by_bits = |value: Value| matches!(value.tag, Tag::Null | Tag::Bool | Tag::Short);
    if by_bits(a) || by_bits(b) || a.tag == Tag::Int && b.tag == Tag::Int {
        return Ok(a.is(b));
    }
    Equality { heap: &rt.heap, structs: &rt.structs, till: Some(&mut rt.till) }.equal(a, b)
}

/// A test of equality.
pub(super) struct Equality<'a> {
    pub(super) heap: &'a Heap,
    pub(super) structs: &'a [StructNames],
    /// None to confirm a duplicate whose hashing paid for that. Numbers are then equal if they hash alike: `==` is not
    /// transitive on huge floats, which would let many unequal lists share one hash.
    pub(super) till: Option<&'a mut Till>,
}

impl Equality<'_> {
    #[inline(always)]
    fn pay(&mut self, pay: impl FnOnce(&mut Till) -> Result<()>) -> Result<()> {
        self.till.as_deref_mut().map_or(Ok(()), pay)
    }

    #[inline(never)]
    pub(super) fn equal(&mut self, mut a: Value, mut b: Value) -> Result<bool> {
        let mut path = Path::new();
        loop {
            if !self.alike(a, b)? {
                return Ok(false);
            }
            if is_container(a) {
                enter(&mut path, (Cursor::new(a), b))?;
            }
            let (child, other) = loop {
                let Some((cursor, other)) = path.last_mut() else { return Ok(true) };
                match cursor.next(self.heap, self.structs) {
                    Some(child) => break (child, *other),
                    None => path.pop(),
                };
            };
            self.pay(|till| till.pay_for(Work::Visit))?;
            let counterpart = match other.tag {
                Tag::List => self.heap.item(other, child.at as u64),
                Tag::Map => {
                    self.pay(|till| till.pay_lookup(child.key))?;
                    self.heap.get(other, child.key)
                }
                _ => Some(self.heap.slot(other.low() + child.at)),
            };
            let Some(counterpart) = counterpart else { return Ok(false) };
            (a, b) = (child.value, counterpart);
        }
    }

    /// Whether two values are equal, leaving aside what they hold.
    #[inline(always)]
    fn alike(&mut self, a: Value, b: Value) -> Result<bool> {
        let heap = self.heap;
        if a.tag == b.tag && matches!(a.tag, Tag::List | Tag::Map | Tag::Struct | Tag::Time | Tag::Duration) {
            self.pay(|till| till.pay_for(Work::ComparingBoxed))?;
        }
        Ok(match a.tag {
            Tag::Int if b.tag == Tag::Int => a.bits == b.bits,
            Tag::Int | Tag::Float | Tag::Decimal => b.is_number() && self.same_number(a, b)?,
            Tag::Symbol | Tag::Text if b.is_long_string() && a.byte_len() == b.byte_len() => {
                self.pay(|till| pay_for_strings(till, a, b))?;
                heap.same_text(a, b)
            }
            Tag::Symbol | Tag::Text => false,
            _ if a.tag != b.tag => false,
            Tag::List => heap.list_len(a) == heap.list_len(b),
            Tag::Map => heap.map_len(a) == heap.map_len(b),
            Tag::Struct => a.high() == b.high(),
            Tag::Range => range_identity(heap.range(a)) == range_identity(heap.range(b)),
            Tag::Time => heap.time(a) == heap.time(b),
            Tag::Duration => heap.duration(a) == heap.duration(b),
            Tag::Regex => {
                let pattern = heap.regex(a).pattern();
                self.pay(|till| till.pay_for(Work::ComparingPatterns(pattern.len() as u64)))?;
                pattern == heap.regex(b).pattern()
            }
            Tag::Handle => heap.host_identity(a) == heap.host_identity(b),
            Tag::Null | Tag::Bool | Tag::Short | Tag::Thunk | function!() | machinery!() => a.is(b),
        })
    }

    #[inline]
    fn same_number(&mut self, a: Value, b: Value) -> Result<bool> {
        let (left, right) = (self.heap.number(a), self.heap.number(b));
        let Some(till) = &mut self.till else {
            return Ok(a.tag == Tag::Float && a.is(b)
                || left.and_then(|left| left.key()) == right.and_then(|right| right.key()));
        };
        if a.tag == Tag::Decimal || b.tag == Tag::Decimal {
            till.pay_for(Work::ComparingBoxed)?;
        }
        Ok(left == right)
    }
}

/// Pays for comparing two strings, of which at least one is long.
#[inline(always)]
fn pay_for_strings(till: &mut Till, a: Value, b: Value) -> Result<()> {
    till.pay_for(Work::ComparingStrings(a.byte_len().min(b.byte_len()) as u64))
}

/// What two ranges share exactly when they have the same items.
pub(super) fn range_identity(range: Range) -> (u64, i64, i64) {
    (range.len, if range.len > 0 { range.start } else { 0 }, if range.len > 1 { range.step } else { 0 })
}

/// A number that orders [`Tag::Short`] strings as their text does.
#[inline(always)]
pub fn short_rank(string: Value) -> u64 {
    // Adding one to each byte, without carries, turns the padding into zeros and keeps the order of the rest.
    const HIGH: u64 = 0x8080_8080_8080_8080;
    (((string.bits & !HIGH) + (HIGH >> 7)) ^ (string.bits & HIGH)).swap_bytes()
}

/// How `a` stands to `b`, or `None` if a `nan` leaves that open.
#[inline]
pub fn order(rt: &mut Runtime, a: Value, b: Value) -> Result<Option<Ordering>> {
    match (a.tag, b.tag) {
        (Tag::Int, Tag::Int) => Ok(Some((a.bits as i64).cmp(&(b.bits as i64)))),
        (Tag::Float, Tag::Float) => Ok(a.as_float().partial_cmp(&b.as_float())),
        (Tag::Short, Tag::Short) => Ok(Some(short_rank(a).cmp(&short_rank(b)))),
        (Tag::List, Tag::List) => order_lists(rt, a, b, order),
        _ => order_scalars(rt, a, b),
    }
}

/// As [`order`], where `nan` is a `value` error.
#[inline]
pub fn total_order(rt: &mut Runtime, a: Value, b: Value) -> Result<Ordering> {
    order(rt, a, b)?.ok_or_else(nan_has_no_order)
}

/// As [`total_order`], for the keys of a sort. There false comes before true, and in lists two nulls are level, so that
/// `[x == null, x]` orders what may be null.
#[inline]
pub(crate) fn key_order(rt: &mut Runtime, a: Value, b: Value) -> Result<Ordering> {
    let order_items = |rt: &mut Runtime, a: Value, b: Value| match (a.tag, b.tag) {
        (Tag::Null, Tag::Null) => Ok(Some(Ordering::Equal)),
        (Tag::Bool, Tag::Bool) => Ok(Some(a.bits.cmp(&b.bits))),
        _ => order(rt, a, b),
    };
    match (a.tag, b.tag) {
        (Tag::Bool, Tag::Bool) => Ok(a.bits.cmp(&b.bits)),
        (Tag::List, Tag::List) => order_lists(rt, a, b, order_items)?.ok_or_else(nan_has_no_order),
        _ => total_order(rt, a, b),
    }
}

#[cold]
pub(super) fn nan_has_no_order() -> Fault {
    Fault::new(ErrorKind::Value, "nan has no place in an order")
}

fn order_scalars(rt: &mut Runtime, a: Value, b: Value) -> Result<Option<Ordering>> {
    let heap = &rt.heap;
    Ok(match (a.tag, b.tag) {
        (Tag::Int | Tag::Float | Tag::Decimal, Tag::Int | Tag::Float | Tag::Decimal) => {
            if a.tag == Tag::Decimal || b.tag == Tag::Decimal {
                rt.till.pay_for(Work::ComparingBoxed)?;
            }
            heap.number(a).partial_cmp(&heap.number(b))
        }
        _ if a.is_string() && b.is_string() => {
            pay_for_strings(&mut rt.till, a, b)?;
            Some(heap.bytes(a).cmp(&heap.bytes(b)))
        }
        (Tag::Time, Tag::Time) => {
            rt.till.pay_for(Work::ComparingBoxed).map(|()| Some(heap.time(a).cmp(&heap.time(b))))?
        }
        (Tag::Duration, Tag::Duration) => {
            rt.till.pay_for(Work::ComparingBoxed).map(|()| Some(heap.duration(a).cmp(&heap.duration(b))))?
        }
        _ => return Err(unordered(rt, a, b)),
    })
}

/// `order` is asked about each pair of items that are not both lists.
fn order_lists(
    rt: &mut Runtime,
    a: Value,
    b: Value,
    order: impl Fn(&mut Runtime, Value, Value) -> Result<Option<Ordering>>,
) -> Result<Option<Ordering>> {
    let mut path = Path::new();
    rt.till.pay_for(Work::ComparingBoxed)?;
    enter(&mut path, (a, b, 0))?;
    while let Some((left, right, index)) = path.last_mut() {
        let (a, b) = match (rt.heap.item(*left, *index), rt.heap.item(*right, *index)) {
            (Some(a), Some(b)) => (a, b),
            (None, None) => {
                path.pop();
                continue;
            }
            (a, b) => return Ok(Some(a.is_some().cmp(&b.is_some()))),
        };
        *index += 1;
        rt.till.pay_for(Work::Visit)?;
        if a.tag == Tag::List && b.tag == Tag::List {
            rt.till.pay_for(Work::ComparingBoxed)?;
            enter(&mut path, (a, b, 0))?;
            continue;
        }
        let ordering = order(rt, a, b)?;
        if ordering != Some(Ordering::Equal) {
            return Ok(ordering);
        }
    }
    Ok(Some(Ordering::Equal))
}

#[cold]
fn unordered(rt: &Runtime, a: Value, b: Value) -> Fault {
    let help = if a.tag == Tag::Null || b.tag == Tag::Null {
        "null has no order: give a default with `??`, or sort by the key `[x == null, x]`, which puts nulls last"
    } else {
        "numbers, strings, lists, times and durations are ordered, each among their own kind"
    };
    Fault::new(ErrorKind::Type, format!("cannot order {} and {}", described(rt, a), described(rt, b)))
        .with_hint(Hint::Text(help))
}
