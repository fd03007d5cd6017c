//! Order and equality across the three types.
//!
//! An int meets a float or a decimal exactly, and a decimal meets a float's shortest spelling. The two readings of a
//! float differ from 2⁵³ up, so only there can `==` fail to be transitive.

use std::cmp::Ordering;

use super::{Digits, Number};

/// 2⁶³, the first float past the ints.
pub(super) const INT_LIMIT: f64 = 9_223_372_036_854_775_808.0;

/// Stands for a number in a hash table. Numbers with one key are `==`, and numbers that are `==` have one key, but for
/// a float between 2⁵³ and 2⁶³: that goes with the int of its exact value, and so does a decimal of that value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NumberKey {
    significand: i128,
    exponent: i64,
}

impl Number {
    /// How `self` stands to `other`, or `None` if either is `nan`.
    #[inline]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(&right)),
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(&right),
            (Self::Int(left), Self::Float(right)) => compare_int_to_float(left, right),
            (Self::Float(left), Self::Int(right)) => compare_int_to_float(right, left).map(Ordering::reverse),
            (Self::Decimal(_), _) | (_, Self::Decimal(_)) => compare_by_digits(self, other),
        }
    }

    /// The key under which to hash this number, or `None` for `nan`, which equals nothing.
    pub fn key(self) -> Option<NumberKey> {
        let whole = |significand: i128| NumberKey { significand, exponent: 0 };
        match self {
            Self::Int(int) => Some(whole(int.into())),
            Self::Float(float) if float < INT_LIMIT && float as i64 as f64 == float => {
                Some(whole((float as i64).into()))
            }
            Self::Float(float) if float.is_infinite() => {
                Some(NumberKey { significand: float.signum() as i128, exponent: i64::MAX })
            }
            Self::Float(_) | Self::Decimal(_) => {
                let digits = Digits::of(self)?.trim();
                Some(match digits.scaled(0) {
                    Some(value) => whole(value),
                    None => NumberKey {
                        significand: Digits { exponent: 0, ..digits }.scaled(0)?,
                        exponent: digits.exponent,
                    },
                })
            }
        }
    }
}

#[inline]
fn compare_int_to_float(int: i64, float: f64) -> Option<Ordering> {
    // Rounding keeps order, so only a tie needs a second look, and then the float is whole.
    match (int as f64).partial_cmp(&float)? {
        Ordering::Equal if float >= INT_LIMIT => Some(Ordering::Less),
        Ordering::Equal => Some(int.cmp(&(float as i64))),
        order => Some(order),
    }
}

fn compare_by_digits(left: Number, right: Number) -> Option<Ordering> {
    match (Digits::of(left), Digits::of(right)) {
        (Some(left), Some(right)) => Some(left.compare(right)),
        (None, _) => left.to_float().partial_cmp(&0.0),
        (_, None) => 0.0.partial_cmp(&right.to_float()),
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.compare(*other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.compare(*other)
    }
}
