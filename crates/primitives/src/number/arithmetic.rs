//! The arithmetic operators.
//!
//! The plain functions are the definitions that the VM's loop, the constant folder and [`Number`] all share.

use rust_decimal::Decimal;

use super::{Digits, Number, decimal};
use crate::Error;

/// `left % right` with the sign of `right`; `None` if `right` is zero.
#[inline]
pub fn int_remainder(left: i64, right: i64) -> Option<i64> {
    if right == 0 {
        return None;
    }
    let remainder = left.wrapping_rem(right);
    Some(if remainder != 0 && (remainder ^ right) < 0 { remainder + right } else { remainder })
}

/// `div(left, right)`, rounded down; `None` if `right` is zero or the quotient overflows.
#[inline]
pub fn int_floor_divide(left: i64, right: i64) -> Option<i64> {
    let quotient = left.checked_div(right)?;
    Some(quotient - i64::from(left % right != 0 && (left ^ right) < 0))
}

/// `base ** exponent` in at most a dozen multiplications; `None` if it overflows, or if `exponent` is negative, which
/// gives a float.
#[inline]
pub fn int_power(base: i64, exponent: i64) -> Option<i64> {
    match (base, exponent) {
        (_, 0..64) => base.checked_pow(exponent as u32),
        (0 | 1, 64..) => Some(base),
        (-1, 64..) => Some(if exponent & 1 == 0 { 1 } else { -1 }),
        _ => None,
    }
}

/// `left % right` with the sign of `right`; `None` if `right` is zero. The widest gap between the operands' exponents
/// takes some thirty multiplications.
#[inline]
pub fn float_remainder(left: f64, right: f64) -> Option<f64> {
    if right == 0.0 {
        return None;
    }
    let remainder = libm::fmod(left, right);
    Some(if remainder == 0.0 {
        remainder.copysign(right)
    } else if (remainder < 0.0) != (right < 0.0) {
        remainder + right
    } else {
        remainder
    })
}

/// `div(left, right)`, which agrees with [`float_remainder`] and takes as long; `None` if `right` is zero.
pub fn float_floor_divide(left: f64, right: f64) -> Option<f64> {
    if right == 0.0 {
        return None;
    }
    // Flooring `left / right` would be one too high whenever that quotient rounds up to a whole number.
    let remainder = libm::fmod(left, right);
    let truncated = libm::round((left - remainder) / right);
    Some(if left.is_infinite() {
        left / right
    } else if remainder != 0.0 && (remainder < 0.0) != (right < 0.0) {
        truncated - 1.0
    } else if truncated == 0.0 {
        truncated.copysign(left / right)
    } else {
        truncated
    })
}

/// Two operands, brought to one type.
enum Pair {
    Ints(i64, i64),
    Floats(f64, f64),
    Decimals(Decimal, Decimal),
}

impl Pair {
    #[inline(always)]
    fn of(left: Number, right: Number) -> Result<Self, Error> {
        Ok(match (left, right) {
            (Number::Int(left), Number::Int(right)) => Self::Ints(left, right),
            (Number::Decimal(_), _) | (_, Number::Decimal(_)) => {
                Self::Decimals(left.to_decimal()?, right.to_decimal()?)
            }
            _ => Self::Floats(left.to_float(), right.to_float()),
        })
    }

    fn for_division(left: Number, right: Number) -> Result<Self, Error> {
        match Self::of(left, right) {
            _ if right.is_zero() => Err(Error::division_by_zero()),
            // A float too small for a decimal becomes zero on the way.
            Ok(Self::Decimals(_, divisor)) if divisor.is_zero() => Err(Error::division_by_zero()),
            pair => pair,
        }
    }
}

fn checked_int(result: Option<i64>) -> Result<Number, Error> {
    result.map(Number::Int).ok_or_else(|| Error::arithmetic("the result does not fit an int"))
}

fn checked_float(result: Option<f64>) -> Result<Number, Error> {
    result.map(Number::Float).ok_or_else(Error::division_by_zero)
}

#[inline(always)]
fn checked_decimal(result: Option<Decimal>) -> Result<Number, Error> {
    result.map(Number::from).ok_or_else(|| Error::arithmetic("the result does not fit a decimal"))
}

impl Number {
    /// `self + other`. Decimals keep the larger scale.
    #[expect(clippy::should_implement_trait, reason = "it can fail, like the operators named after it")]
    #[inline(always)]
    pub fn add(self, other: Self) -> Result<Self, Error> {
        match Pair::of(self, other)? {
            Pair::Ints(left, right) => checked_int(left.checked_add(right)),
            Pair::Floats(left, right) => Ok(Self::Float(left + right)),
            Pair::Decimals(left, right) => checked_decimal(decimal::add(left, right)),
        }
    }

    /// `self - other`. Decimals keep the larger scale.
    #[inline(always)]
    pub fn subtract(self, other: Self) -> Result<Self, Error> {
        match Pair::of(self, other)? {
            Pair::Ints(left, right) => checked_int(left.checked_sub(right)),
            Pair::Floats(left, right) => Ok(Self::Float(left - right)),
            Pair::Decimals(left, right) => checked_decimal(decimal::subtract(left, right)),
        }
    }

    /// `self * other`. Decimals add their scales.
    #[inline(always)]
    pub fn multiply(self, other: Self) -> Result<Self, Error> {
        match Pair::of(self, other)? {
            Pair::Ints(left, right) => checked_int(left.checked_mul(right)),
            Pair::Floats(left, right) => Ok(Self::Float(left * right)),
            Pair::Decimals(left, right) => checked_decimal(decimal::multiply(left, right)),
        }
    }

    /// `self / other`. Two ints are divided as floats, and a decimal quotient drops its trailing zeros.
    pub fn divide(self, other: Self) -> Result<Self, Error> {
        match Pair::for_division(self, other)? {
            Pair::Ints(left, right) => Ok(Self::Float(left as f64 / right as f64)),
            Pair::Floats(left, right) => Ok(Self::Float(left / right)),
            Pair::Decimals(left, right) => checked_decimal(decimal::divide(left, right)),
        }
    }

    /// `self % other`, with the sign of `other`. Decimals keep the larger scale.
    pub fn remainder(self, other: Self) -> Result<Self, Error> {
        match Pair::for_division(self, other)? {
            Pair::Ints(left, right) => checked_int(int_remainder(left, right)),
            Pair::Floats(left, right) => checked_float(float_remainder(left, right)),
            Pair::Decimals(left, right) => checked_decimal(decimal::remainder(left, right)),
        }
    }

    /// `div(self, other)`: the quotient rounded down, of the type that `self % other` has.
    pub fn floor_divide(self, other: Self) -> Result<Self, Error> {
        match Pair::for_division(self, other)? {
            Pair::Ints(left, right) => checked_int(int_floor_divide(left, right)),
            Pair::Floats(left, right) => checked_float(float_floor_divide(left, right)),
            Pair::Decimals(left, right) => checked_decimal(decimal::floor_divide(left, right)),
        }
    }

    /// `self ** exponent`. Zero to a negative power is a division by zero. A decimal to a power that is not whole is
    /// worked out in floats; to a whole one, it takes up to [`Number::power_multiplications`] decimal products.
    pub fn power(self, exponent: Self) -> Result<Self, Error> {
        match Pair::of(self, exponent)? {
            Pair::Ints(base, exponent @ 0..) => checked_int(int_power(base, exponent)),
            Pair::Decimals(base, exponent) => decimal_power(base, exponent),
            Pair::Ints(..) | Pair::Floats(..) => float_power(self.to_float(), exponent).map(Self::Float),
        }
    }

    /// A bound on the decimal multiplications in `self ** exponent`, which is zero unless one of them is a decimal
    /// and never over 384. A negative exponent adds one division.
    pub fn power_multiplications(self, exponent: Self) -> u32 {
        match Pair::of(self, exponent) {
            Ok(Pair::Decimals(_, exponent)) => whole_value(exponent).map_or(0, |whole| {
                let bits = u128::BITS - whole.unsigned_abs().leading_zeros();
                if whole < 0 { 4 * bits } else { 2 * bits }
            }),
            _ => 0,
        }
    }

    /// `-self`.
    pub fn negate(self) -> Result<Self, Error> {
        match self {
            Self::Int(int) => checked_int(int.checked_neg()),
            Self::Float(float) => Ok(Self::Float(-float)),
            Self::Decimal(decimal) => Ok(Self::from(-decimal)),
        }
    }

    /// `abs(self)`.
    pub fn abs(self) -> Result<Self, Error> {
        match self {
            Self::Int(int) => checked_int(int.checked_abs()),
            Self::Float(float) => Ok(Self::Float(float.abs())),
            Self::Decimal(decimal) => Ok(Self::Decimal(decimal.abs())),
        }
    }
}

fn float_power(base: f64, exponent: Number) -> Result<f64, Error> {
    if base == 0.0 && exponent.to_float() < 0.0 {
        return Err(Error::division_by_zero());
    }
    let power = libm::pow(base, exponent.to_float());
    // A large odd int is even once it is a float.
    Ok(if matches!(exponent, Number::Int(int) if int & 1 == 1) { power.copysign(base) } else { power })
}

fn decimal_power(base: Decimal, exponent: Decimal) -> Result<Number, Error> {
    match whole_value(exponent) {
        Some(..0) if base.is_zero() => Err(Error::division_by_zero()),
        Some(whole) => checked_decimal(decimal::power(base, whole)),
        None => {
            let power = float_power(Number::Decimal(base).to_float(), Number::Decimal(exponent))?;
            checked_decimal(Digits::of_decimal(Number::Float(power).to_decimal()?).trim().to_decimal())
        }
    }
}

fn whole_value(decimal: Decimal) -> Option<i128> {
    Digits::of_decimal(decimal).trim().scaled(0)
}
