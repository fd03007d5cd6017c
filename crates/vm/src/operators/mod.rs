//! The operators, for operands of every type.
//!
//! The caller has paid for the operator itself, and these functions charge only for what the operands add. They charge
//! nothing wherever the dispatch loop has a fast path, so that taking one never changes a cost.

mod index;
mod mismatch;
mod overload;

use tollgate_cost::{Arithmetic, Numbers, Work};

pub use self::index::{check_key, extend, index, merge, missing_index, set_index};
pub use self::overload::Overload;
use crate::data::{self, Sequence};
use crate::fault::{ErrorKind, Fault, Result};
use crate::heap::Range;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};
use crate::{BinaryOperator, UnaryOperator};

/// `lhs operator rhs`
pub fn binary(rt: &mut Runtime, operator: BinaryOperator, lhs: Value, rhs: Value) -> Result<Value> {
    use BinaryOperator::{Equal, In, NotEqual, NotIn, RangeInclusive};
    match operator {
        Equal | NotEqual => Ok(Value::bool(data::equal(rt, lhs, rhs)? == (operator == Equal))),
        In | NotIn => match contains(rt, rhs, lhs)? {
            Some(found) => Ok(Value::bool(found == (operator == In))),
            None => Err(mismatch::binary(rt, operator, lhs, rhs)),
        },
        BinaryOperator::Range | RangeInclusive => match (lhs.as_int(), rhs.as_int()) {
            (Some(start), Some(end)) => {
                rt.heap.new_range(Range { start, step: 1, len: range_len(start, end, operator == RangeInclusive)? })
            }
            _ => Err(mismatch::binary(rt, operator, lhs, rhs)),
        },
        _ => match Overload::find(operator, lhs.tag, rhs.tag) {
            Some(overload) => overload.apply(rt, operator, lhs, rhs),
            None => Err(mismatch::binary(rt, operator, lhs, rhs)),
        },
    }
}

/// `wanted in container`, unless their types do not go together.
fn contains(rt: &mut Runtime, container: Value, wanted: Value) -> Result<Option<bool>> {
    Ok(if container.tag == Tag::Map {
        Some(index(rt, container, wanted)?.is_some())
    } else if let Some(items) = Sequence::of(&rt.heap, container) {
        Some(items.position(rt, wanted)?.is_some())
    } else if container.is_string() && wanted.is_string() {
        rt.till.pay_for(Work::Substring)?;
        Some(crate::builtins::find_text(rt, container, wanted)?.is_some())
    } else {
        None
    })
}

/// `operator value`
pub fn unary(rt: &mut Runtime, operator: UnaryOperator, value: Value) -> Result<Value> {
    match (operator, value.tag, rt.heap.number(value)) {
        (UnaryOperator::Not, Tag::Bool, _) => Ok(Value::bool(value.bits == 0)),
        (UnaryOperator::Complement, Tag::Int, _) => Ok(Value::int(!value.bits as i64)),
        (UnaryOperator::Negate, tag, Some(number)) => {
            let numbers = if tag == Tag::Decimal { Numbers::Decimals } else { Numbers::Floats };
            rt.till.pay_for(Work::Arithmetic(Arithmetic::Plain, numbers))?;
            rt.heap.new_number(number.negate()?)
        }
        (UnaryOperator::Negate, Tag::Duration, _) => {
            rt.till.pay_for(Work::Shifting)?;
            rt.heap.new_duration(rt.heap.duration(value).negate())
        }
        _ => Err(mismatch::unary(rt, operator, value)),
    }
}

/// Whether a value fits the range pattern between the numbers `low` and `high`.
pub fn between(rt: &mut Runtime, value: Value, low: Value, high: Value, inclusive: bool) -> Result<bool> {
    if !value.is_number() {
        return Ok(false);
    }
    Ok(data::order(rt, value, low)?.is_some_and(|ordering| ordering.is_ge())
        && data::order(rt, value, high)?.is_some_and(|ordering| ordering.is_lt() || inclusive && ordering.is_eq()))
}

/// The number of items in `from..to` or `from..=to`.
#[inline]
pub fn range_len(from: i64, to: i64, inclusive: bool) -> Result<u64> {
    if from > to {
        return Ok(0);
    }
    let too_long = || Fault::new(ErrorKind::Arithmetic, "a range cannot hold every int");
    to.abs_diff(from).checked_add(inclusive.into()).ok_or_else(too_long)
}
