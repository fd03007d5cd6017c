//! Operators off their fast paths. Here an instruction does what its site says that the source did.

use tollgate_bytecode::{Operator, Program, SiteId, SiteKind};
use tollgate_primitives::Number;

use super::Machine;
use crate::BinaryOperator;
use crate::fault::{Cause, ErrorKind, Fault, Hint, Result};
use crate::operators::{self, Overload};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// Whether an operator means different things for different types, and so has a cache.
pub(super) fn is_overloaded(operator: BinaryOperator) -> bool {
    use BinaryOperator::*;
    !matches!(operator, Equal | NotEqual | In | NotIn | Range | RangeInclusive)
}

/// A value's type as a cache's key: the three forms of a string are one.
#[inline(always)]
pub(super) fn type_key(value: Value) -> u32 {
    std::hint::select_unpredictable(value.is_string(), Tag::Short, value.tag) as u32
}

#[inline(always)]
fn site_of(program: &Program, address: usize) -> (SiteId, Operator) {
    match program.site(address) {
        (site, &SiteKind::Operator(operator)) => (site, operator),
        _ => unreachable!("an operator's instruction has an operator's site"),
    }
}

/// An int or a float.
#[inline(always)]
fn plain_number(value: Value) -> Option<Number> {
    value.as_float().map(Number::Float).or_else(|| value.as_int().map(Number::Int))
}

#[inline(always)]
fn is_number(value: Value) -> bool {
    matches!(value.tag, Tag::Int | Tag::Float | Tag::Decimal)
}

/// Whether two values are equal, if that has no price of its own: they are of different types, strings of different
/// lengths, or ints and floats. A literal pattern then costs one unit in all, which does not cover the general case.
#[inline(always)]
pub(super) fn unpriced_equal(lhs: Value, rhs: Value) -> Option<bool> {
    if is_number(lhs) && is_number(rhs) {
        return Some(plain_number(lhs)? == plain_number(rhs)?);
    }
    let differ = if lhs.is_string() && rhs.is_string() { lhs.byte_len() != rhs.byte_len() } else { lhs.tag != rhs.tag };
    differ.then_some(false)
}

/// Whether a value fits a range pattern, if that has no price of its own: it is no number, or no decimal takes part.
#[inline(always)]
pub(super) fn unpriced_between(value: Value, low: Value, high: Value, inclusive: bool) -> Option<bool> {
    if !is_number(value) {
        return Some(false);
    }
    let (value, low, high) = (plain_number(value)?, plain_number(low)?, plain_number(high)?);
    Some(low <= value && if inclusive { value <= high } else { value < high })
}

/// A comparison of ints and floats, which has no price of its own and needs no cache.
#[inline(always)]
fn compare_plain_numbers(operator: BinaryOperator, lhs: Value, rhs: Value) -> Option<bool> {
    let (left, right) = plain_number(lhs).zip(plain_number(rhs))?;
    match operator {
        BinaryOperator::Equal => Some(left == right),
        BinaryOperator::NotEqual => Some(left != right),
        BinaryOperator::Less => Some(left < right),
        BinaryOperator::LessEqual => Some(left <= right),
        BinaryOperator::Greater => Some(left > right),
        BinaryOperator::GreaterEqual => Some(left >= right),
        _ => None,
    }
}

impl Machine {
    /// The value of the operator at `address`. `second` is ignored if the instruction has a constant in its place.
    #[inline(never)]
    pub(super) fn operate(&mut self, program: &Program, address: usize, first: Value, second: Value) -> Result<Value> {
        let (site, Operator { operator, constant, swapped, .. }) = site_of(program, address);
        let second = constant.map_or(second, |constant| self.constants[constant.index()]);
        let (lhs, rhs) = if swapped { (second, first) } else { (first, second) };
        if let Some(truth) = compare_plain_numbers(operator, lhs, rhs) {
            return Ok(Value::bool(truth));
        }
        let explain = |fault| with_operands(fault, operator, lhs, rhs);
        if is_overloaded(operator) {
            self.caches.counts[site.index()].slow_runs += 1;
            let key = type_key(lhs) << 8 | type_key(rhs);
            let find = || Overload::find(operator, lhs.tag, rhs.tag).map_or(u32::MAX, |overload| overload as u32);
            let target = self.caches.get_or_record(site, key, find);
            if let Some(overload) = Overload::ALL.get(target as usize) {
                return overload.apply(&mut self.runtime, operator, lhs, rhs).map_err(explain);
            }
        }
        operators::binary(&mut self.runtime, operator, lhs, rhs).map_err(explain)
    }

    /// `(item in container) == when`
    #[cold]
    #[inline(never)]
    pub(super) fn contains(&mut self, item: Value, container: Value, when: bool) -> Result<Value> {
        if container.tag == Tag::Map {
            return Ok(Value::bool(operators::index(&mut self.runtime, container, item)?.is_some() == when));
        }
        operators::binary(
            &mut self.runtime,
            if when { BinaryOperator::In } else { BinaryOperator::NotIn },
            item,
            container,
        )
    }

    /// Whether the comparison at `address` jumps.
    #[inline(always)]
    pub(super) fn jumps(&mut self, program: &Program, address: usize, first: Value, second: Value) -> Result<bool> {
        Ok((self.operate(program, address, first, second)?.bits != 0) == site_of(program, address).1.jumps_when)
    }
}

/// The message of an overflow or a division by zero does not quote the operands, so its advice does.
#[cold]
fn with_operands(fault: Fault, operator: BinaryOperator, lhs: Value, rhs: Value) -> Fault {
    match *fault.0 {
        Cause::Error { kind: ErrorKind::Arithmetic, hint: Hint::None, .. } => {
            fault.with_hint(Hint::Operands { operator, lhs, rhs })
        }
        _ => fault,
    }
}

#[cold]
pub(super) fn not_a_condition(rt: &Runtime, value: Value) -> Fault {
    let hint = match value.tag {
        Tag::Null => "nothing is truthy: test `x != null`, or give a default with `x ?? fallback`",
        Tag::Int | Tag::Float | Tag::Decimal => "nothing is truthy: compare it, as in `x != 0`",
        Tag::Short | Tag::Symbol | Tag::Text | Tag::List | Tag::Map | Tag::Range => {
            "nothing is truthy: test `!x.is_empty()` or `x != null`"
        }
        Tag::Thunk => "to get a thunk's value, write `force(x)`",
        _ if value.is_function() => "to call it, write `()` after it",
        _ => "nothing is truthy: test `x != null`",
    };
    let message = format!("a condition must be a bool, not {}", crate::data::described(rt, value));
    Fault::new(ErrorKind::Type, message).with_hint(Hint::Text(hint))
}

#[cold]
pub(super) fn no_match(rt: &Runtime, value: Value) -> Fault {
    Fault::new(ErrorKind::Match, format!("no pattern fits {}", crate::data::described(rt, value)))
}

#[cold]
pub(super) fn undefined(program: &Program, address: usize) -> Fault {
    let name = tollgate_primitives::clip(program.ir.sources.text(program.info(address).span));
    Fault::new(ErrorKind::Value, format!("`{name}` is used before its declaration has run"))
        .with_hint(Hint::Text("declare it above the first call of the function that uses it"))
}
