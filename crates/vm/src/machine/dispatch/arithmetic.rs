//! Operators on ints and floats, and the comparisons that give a value.

use std::cmp::Ordering;
use std::hint::cold_path;
use std::num::{NonZeroU32, NonZeroU64};

use tollgate_bytecode::{ConstantId, Packed, Reg};

use super::core::{Core, FALL_BACK, Step};
use crate::machine::Registers;
use crate::machine::operate::{unpriced_between, unpriced_equal};
use crate::value::{Tag, Value};
use crate::{UnaryOperator, operators};

/// An operator that ints and floats both have.
#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
}

impl Arithmetic {
    /// `None` if it overflows.
    #[inline(always)]
    fn on_ints(self, a: i64, b: i64) -> Option<Value> {
        match self {
            Self::Add => a.checked_add(b).map(Value::int),
            Self::Subtract => a.checked_sub(b).map(Value::int),
            Self::Multiply => a.checked_mul(b).map(Value::int),
        }
    }

    #[inline(always)]
    fn on_floats(self, a: f64, b: f64) -> Value {
        Value::float(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
        })
    }
}

#[inline(always)]
pub(super) fn ints(lhs: &Value, rhs: &Value) -> Option<(i64, i64)> {
    (lhs.tag == Tag::Int && rhs.tag == Tag::Int).then_some((lhs.bits as i64, rhs.bits as i64))
}

#[inline(always)]
pub(super) fn floats(lhs: &Value, rhs: &Value) -> Option<(f64, f64)> {
    (lhs.tag == Tag::Float && rhs.tag == Tag::Float).then_some((f64::from_bits(lhs.bits), f64::from_bits(rhs.bits)))
}

/// An int or a float, as a float.
#[inline(always)]
fn widened(value: Value) -> Option<f64> {
    value.as_float().or_else(|| value.as_int().map(|int| int as f64))
}

/// Two ints or floats as floats, if those differ. Rounding keeps order, so they then compare as the values do.
#[inline(always)]
pub(super) fn apart(lhs: Value, rhs: Value) -> Option<(f64, f64)> {
    widened(lhs).zip(widened(rhs)).filter(|(a, b)| a.partial_cmp(b).is_some_and(Ordering::is_ne))
}

/// Whether two values are equal, if finding that out has no price.
#[inline(always)]
pub(super) fn equal(lhs: Value, rhs: Value) -> Option<bool> {
    let has_one_form = |value: Value| matches!(value.tag, Tag::Null | Tag::Bool | Tag::Short);
    if ints(&lhs, &rhs).is_some() || has_one_form(lhs) || has_one_form(rhs) {
        return Some(lhs.is(rhs));
    }
    cold_path();
    unpriced_equal(lhs, rhs)
}

#[inline(always)]
pub(super) fn less(lhs: &Value, rhs: &Value, or_equal: bool) -> Option<Value> {
    if let Some((a, b)) = ints(lhs, rhs) {
        return Some(Value::bool((a < b) | or_equal & (a == b)));
    }
    let (a, b) = floats(lhs, rhs).or_else(|| apart(*lhs, *rhs))?;
    Some(Value::bool((a < b) | or_equal & (a == b)))
}

#[inline(always)]
pub(super) fn divide(lhs: Value, rhs: Value) -> Option<Value> {
    widened(lhs).zip(widened(rhs)).filter(|&(_, b)| b != 0.0).map(|(a, b)| Value::float(a / b))
}

#[inline(always)]
pub(super) fn square_root(value: Value) -> Option<Value> {
    widened(value).filter(|&number| number >= 0.0).map(|number| Value::float(number.sqrt()))
}

#[inline(always)]
pub(super) fn unary(operator: UnaryOperator, value: Value) -> Option<Value> {
    match (operator, value.tag) {
        (UnaryOperator::Not, Tag::Bool) => Some(Value::bool(value.bits == 0)),
        (UnaryOperator::Negate, Tag::Int) => (value.bits as i64).checked_neg().map(Value::int),
        (UnaryOperator::Negate, Tag::Float) => Some(Value::float(-f64::from_bits(value.bits))),
        _ => None,
    }
}

/// `a % divisor`
#[inline(always)]
pub(super) fn remainder(a: i64, divisor: NonZeroU32) -> i64 {
    if a < 0 {
        cold_path();
        return a.rem_euclid(divisor.get().into());
    }
    (a as u64 % NonZeroU64::from(divisor)) as i64
}

/// `div(a, divisor)`
#[inline(always)]
pub(super) fn floor_divide(a: i64, divisor: NonZeroU32) -> i64 {
    if divisor.is_power_of_two() { a >> divisor.trailing_zeros() } else { a.div_euclid(divisor.get().into()) }
}

impl Core<'_> {
    /// Each pair of types has an end of its own, so that a float never passes through an integer register.
    #[inline(always)]
    pub(super) fn arithmetic(&mut self, r: &mut Registers, operator: Arithmetic, [dst, lhs, rhs]: [&Reg; 3]) -> Step {
        let (lhs, rhs) = (&r[*lhs], &r[*rhs]);
        if lhs.tag == Tag::Int {
            if let Some(b) = rhs.as_int() {
                return self.give_some(r, dst, operator.on_ints(lhs.bits as i64, b));
            }
            cold_path();
            self.give_some(r, dst, rhs.as_float().map(|b| operator.on_floats(lhs.bits as i64 as f64, b)))
        } else if let Some(a) = lhs.as_float() {
            if let Some(b) = rhs.as_float() {
                return self.give(r, dst, operator.on_floats(a, b));
            }
            cold_path();
            self.give_some(r, dst, rhs.as_int().map(|b| operator.on_floats(a, b as f64)))
        } else {
            cold_path();
            FALL_BACK
        }
    }

    #[inline(always)]
    pub(super) fn with_int(
        &mut self,
        r: &mut Registers,
        operator: Arithmetic,
        [dst, lhs]: [&Reg; 2],
        rhs: &Packed<i32>,
    ) -> Step {
        if r[*lhs].tag == Tag::Int {
            return self.give_some(r, dst, operator.on_ints(r[*lhs].bits as i64, rhs.get().into()));
        }
        cold_path();
        self.give_some(r, dst, r[*lhs].as_float().map(|a| operator.on_floats(a, rhs.get().into())))
    }

    #[inline(always)]
    pub(super) fn with_float(
        &mut self,
        r: &mut Registers,
        operator: Arithmetic,
        [dst, lhs]: [&Reg; 2],
        rhs: &ConstantId,
    ) -> Step {
        let b = f64::from_bits(self.machine.constants[rhs.index()].bits);
        self.give_some(r, dst, widened(r[*lhs]).map(|a| operator.on_floats(a, b)))
    }

    #[inline(always)]
    pub(super) fn on_ints(
        &mut self,
        r: &mut Registers,
        [dst, lhs, rhs]: [&Reg; 3],
        operator: impl FnOnce(i64, i64) -> Option<i64>,
    ) -> Step {
        self.give_some(r, dst, ints(&r[*lhs], &r[*rhs]).and_then(|(a, b)| operator(a, b)).map(Value::int))
    }

    #[inline(always)]
    pub(super) fn on_int(
        &mut self,
        r: &mut Registers,
        [dst, lhs]: [&Reg; 2],
        operator: impl FnOnce(i64) -> i64,
    ) -> Step {
        self.give_some(r, dst, r[*lhs].as_int().map(operator).map(Value::int))
    }

    /// `dst = lhs * rhs`, and then `result = other` with that added or subtracted.
    #[inline(always)]
    pub(super) fn multiply_then(
        &mut self,
        r: &mut Registers,
        operator: Arithmetic,
        [dst, lhs, rhs, result, other]: [&Reg; 5],
    ) -> Step {
        if let Some((a, b)) = floats(&r[*lhs], &r[*rhs]) {
            r[*dst] = Value::float(a * b);
            let second = r[*other].as_float().map(|other| operator.on_floats(other, a * b));
            return self.give_second(r, result, second);
        }
        if let Some(product) = ints(&r[*lhs], &r[*rhs]).and_then(|(a, b)| a.checked_mul(b)) {
            r[*dst] = Value::int(product);
            let second = r[*other].as_int().and_then(|other| operator.on_ints(other, product));
            return self.give_second(r, result, second);
        }
        cold_path();
        self.arithmetic(r, Arithmetic::Multiply, [dst, lhs, rhs])
    }

    #[inline(always)]
    pub(super) fn is_between(&mut self, r: &mut Registers, [dst, src, low, high]: [&Reg; 4], inclusive: bool) -> Step {
        let (value, low, high) = (r[*src], r[*low], r[*high]);
        if let Some(((a, low), (_, high))) = apart(value, low).zip(apart(value, high)) {
            return self.give_last(r, dst, Value::bool((low < a) & (a < high)));
        }
        cold_path();
        if let Some(fits) = unpriced_between(value, low, high, inclusive) {
            return self.give_last(r, dst, Value::bool(fits));
        }
        self.produce(r, dst, |machine, _| {
            operators::between(&mut machine.runtime, value, low, high, inclusive).map(Value::bool)
        })
    }
}
