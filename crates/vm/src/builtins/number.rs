//! The functions on numbers. Ints and floats mostly cost the base price alone.

use std::cmp::Ordering;

use tollgate_cost::Rate;
use tollgate_primitives::Number;
use tollgate_primitives::number::{self, Rounding, parse_decimal, parse_float, parse_int, parse_quantity};

use super::Call;
use crate::data;
use crate::fault::{ErrorKind, Fault, Result};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// A number, having paid `rate` if it is a decimal.
#[inline(always)]
fn paid_number(rt: &mut Runtime, call: Call<'_>, index: usize, rate: Rate) -> Result<Number> {
    let number = call.number(rt, index)?;
    if let Number::Decimal(_) = number {
        rt.till.pay(rate, 1)?;
    }
    Ok(number)
}

/// Whether the argument of a conversion is a string, which is then paid for, rather than a number.
fn converts_text(rt: &mut Runtime, call: Call<'_>) -> Result<bool> {
    let value = call.get(0);
    match value.tag {
        Tag::Int | Tag::Float | Tag::Decimal => Ok(false),
        _ if value.is_string() => rt.till.pay(Rate::TextRead, value.byte_len()).map(|()| true),
        _ => Err(call.wrong_type(rt, 0, "a number or a string")),
    }
}

pub(super) fn int(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let radix = if call.has(1) { call.string(rt, 0).and(call.int(rt, 1))? } else { 10 };
    if !converts_text(rt, call)? {
        return whole(rt, call, Rounding::Truncate);
    }
    Ok(Value::int(parse_int(&rt.heap.text(call.get(0)), radix)?))
}

pub(super) fn float(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    if !converts_text(rt, call)? {
        return maths(rt, call, |float| float);
    }
    // Only so many digits can fall too near the midpoint of two floats for short arithmetic.
    let text = &*rt.heap.text(call.get(0));
    let digits = text.bytes().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e')).filter(u8::is_ascii_digit);
    rt.till.pay(Rate::LongFloat, usize::from(digits.skip_while(|&digit| digit == b'0').count() > 19))?;
    Ok(Value::float(parse_float(text)?))
}

pub(super) fn decimal(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let decimal = match converts_text(rt, call)? {
        true => parse_decimal(&rt.heap.text(call.get(0)))?,
        false => call.number(rt, 0)?.to_decimal()?,
    };
    rt.heap.new_number(decimal.into())
}

/// A number is read by its spelling, so that YAML's `0.5` and `"0.5"` are one quantity.
pub(super) fn quantity(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let quantity = match converts_text(rt, call)? {
        true => parse_quantity(&rt.heap.text(call.get(0)))?,
        false => parse_quantity(&call.number(rt, 0)?.to_string())?,
    };
    rt.heap.new_number(quantity.into())
}

pub(super) fn abs(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let value = call.get(0);
    if value.tag == Tag::Duration {
        rt.till.pay(Rate::Decimal, 1)?;
        return rt.heap.new_duration(rt.heap.duration(value).abs());
    }
    let number = paid_number(rt, call, 0, Rate::Decimal)?;
    rt.heap.new_number(number.abs()?)
}

/// `min` or `max`. The base price covers the first comparison.
pub(super) fn extreme(rt: &mut Runtime, args: &[Value], wanted: Ordering) -> Result<Value> {
    rt.till.pay(Rate::Visit, args.len().saturating_sub(2))?;
    let Some((&first, rest)) = args.split_first() else { return Ok(Value::NULL) };
    rest.iter()
        .try_fold(first, |best, &next| Ok(if data::total_order(rt, next, best)? == wanted { next } else { best }))
}

/// Each argument is on the left of one comparison, so none is paid for twice.
pub(super) fn clamp(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let [value, low, high] = [0, 1, 2].map(|index| call.get(index));
    if data::total_order(rt, low, high)?.is_gt() {
        let [low, high] = [low, high].map(|limit| data::clipped(rt, limit));
        return Err(Fault::new(
            ErrorKind::Value,
            format!("the limits of `clamp` must rise, not fall from {low} to {high}"),
        ));
    }
    if data::total_order(rt, value, low)?.is_lt() {
        return Ok(low);
    }
    Ok(if data::total_order(rt, high, value)?.is_lt() { high } else { value })
}

pub(super) fn div(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (dividend, divisor) = (call.number(rt, 0)?, call.number(rt, 1)?);
    match (dividend, divisor) {
        (Number::Int(_), Number::Int(_)) => {}
        (Number::Decimal(_), _) | (_, Number::Decimal(_)) => rt.till.pay(Rate::DecimalDivided, 1)?,
        _ => rt.till.pay(Rate::Power, 1)?,
    }
    rt.heap.new_number(dividend.floor_divide(divisor)?)
}

#[inline(always)]
fn whole(rt: &mut Runtime, call: Call<'_>, rounding: Rounding) -> Result<Value> {
    Ok(Value::int(paid_number(rt, call, 0, Rate::Decimal)?.to_int_by(rounding)?))
}

#[inline]
pub(super) fn round(rt: &mut Runtime, call: Call<'_>, rounding: Rounding) -> Result<Value> {
    if !call.has(1) {
        return whole(rt, call, rounding);
    }
    let (number, places) = (paid_number(rt, call, 0, Rate::Decimal)?, call.int(rt, 1)?);
    rt.till.pay(Rate::Rounding, 1)?;
    rt.heap.new_number(number.round_to(rounding, places)?)
}

#[inline]
pub(super) fn maths(rt: &mut Runtime, call: Call<'_>, function: fn(f64) -> f64) -> Result<Value> {
    Ok(Value::float(function(paid_number(rt, call, 0, Rate::DecimalDivided)?.to_float())))
}

pub(super) fn atan2(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let y = paid_number(rt, call, 0, Rate::DecimalDivided)?;
    let x = paid_number(rt, call, 1, Rate::DecimalDivided)?;
    Ok(Value::float(number::atan2(y.to_float(), x.to_float())))
}
