//! Decimal arithmetic with the language's scales. `None` means that the result does not fit.
//!
//! rust_decimal drops the scale of a zero operand or result, so those are put back here. Divisors are never zero.

use rust_decimal::Decimal;

use super::digits::{Digits, MAX_MANTISSA, power_of_ten};

/// The most places by which a 96-bit remainder can be shifted within 128 bits.
const PLACES_PER_ROUND: i64 = 9;

pub(super) fn without_negative_zero(mut decimal: Decimal) -> Decimal {
    if decimal.is_zero() {
        decimal.set_sign_positive(true);
    }
    decimal
}

/// Gives `decimal` at least `scale` places, or as many as fit.
fn widen(mut decimal: Decimal, scale: u32) -> Decimal {
    let scale = scale.min(Decimal::MAX_SCALE);
    if decimal.scale() < scale {
        decimal.rescale(scale);
    }
    without_negative_zero(decimal)
}

pub(super) fn add(left: Decimal, right: Decimal) -> Option<Decimal> {
    Some(widen(left.checked_add(right)?, left.scale().max(right.scale())))
}

pub(super) fn subtract(left: Decimal, right: Decimal) -> Option<Decimal> {
    Some(widen(left.checked_sub(right)?, left.scale().max(right.scale())))
}

pub(super) fn multiply(left: Decimal, right: Decimal) -> Option<Decimal> {
    let product = left.checked_mul(right)?;
    Some(if product.is_zero() { widen(product, left.scale() + right.scale()) } else { product })
}

pub(super) fn divide(left: Decimal, right: Decimal) -> Option<Decimal> {
    Digits::of_decimal(left.checked_div(right)?).trim().to_decimal()
}

/// The exact division of two magnitudes into a whole quotient, which saturates, and a remainder at the larger scale.
fn divide_magnitudes(left: Digits, right: Digits) -> (u128, u128) {
    let exponent = left.exponent.min(right.exponent);
    let Some(divisor) = right.significand_at(exponent) else { return (0, left.significand) };
    let (mut quotient, mut remainder) = (left.significand / divisor, left.significand % divisor);
    let mut places = left.exponent - exponent;
    while let Some(unit @ 10..) = power_of_ten(places.min(PLACES_PER_ROUND)) {
        let shifted = remainder * unit;
        quotient = quotient.saturating_mul(unit).saturating_add(shifted / divisor);
        remainder = shifted % divisor;
        places -= PLACES_PER_ROUND;
    }
    (quotient, remainder)
}

pub(super) fn remainder(left: Decimal, right: Decimal) -> Option<Decimal> {
    let (dividend, divisor) = (Digits::of_decimal(left), Digits::of_decimal(right));
    let (_, significand) = divide_magnitudes(dividend, divisor);
    let exponent = dividend.exponent.min(divisor.exponent);
    let truncated = Digits { negative: dividend.negative, significand, exponent }.to_decimal()?;
    if significand != 0 && dividend.negative != divisor.negative { add(truncated, right) } else { Some(truncated) }
}

pub(super) fn floor_divide(left: Decimal, right: Decimal) -> Option<Decimal> {
    let (dividend, divisor) = (Digits::of_decimal(left), Digits::of_decimal(right));
    let (quotient, remainder) = divide_magnitudes(dividend, divisor);
    let negative = dividend.negative != divisor.negative;
    let significand = quotient.saturating_add(u128::from(negative && remainder != 0));
    if significand > MAX_MANTISSA {
        return None;
    }
    Digits { negative, significand, exponent: 0 }.to_decimal()
}

/// `base ** exponent`, where `base` is not zero if `exponent` is negative.
pub(super) fn power(base: Decimal, exponent: i128) -> Option<Decimal> {
    let times = exponent.unsigned_abs();
    if exponent >= 0 {
        return repeated_product(base, times);
    }
    // Dividing last rounds only once, but a power that has lost places to the largest scale makes a poor divisor.
    let keeps_its_digits = base.abs() >= Decimal::ONE || times * u128::from(base.scale()) <= Decimal::MAX_SCALE.into();
    match keeps_its_digits.then(|| repeated_product(base, times)).flatten() {
        Some(divisor) => divide(Decimal::ONE, divisor),
        None => Digits::of_decimal(repeated_product(divide(Decimal::ONE, base)?, times)?).trim().to_decimal(),
    }
}

fn repeated_product(mut base: Decimal, mut times: u128) -> Option<Decimal> {
    let mut product = Decimal::ONE;
    loop {
        if times & 1 == 1 {
            product = multiply(product, base)?;
        }
        times >>= 1;
        if times == 0 {
            return Some(product);
        }
        base = multiply(base, base)?;
    }
}
