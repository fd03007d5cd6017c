//! The ways of rounding, to an int or to some places.

use std::cmp::Ordering;

use rust_decimal::Decimal;

use super::compare::INT_LIMIT;
use super::{Digits, Number};
use crate::Error;

/// Which of its two neighbours a number goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// The lower.
    Floor,
    /// The higher.
    Ceiling,
    /// The one nearer to zero.
    Truncate,
    /// The nearer, and from halfway the one further from zero.
    HalfAway,
    /// The nearer, and from halfway the even one.
    HalfEven,
}

impl Rounding {
    /// `magnitude / unit`, for a number of this sign. `unit` is even, and with none it is larger than any `u128`.
    #[inline(always)]
    pub(super) fn divide(self, negative: bool, magnitude: u128, unit: Option<u128>) -> u128 {
        let quotient = unit.map_or(0, |unit| magnitude / unit);
        let rest = magnitude - quotient * unit.unwrap_or(0);
        let to_half = unit.map_or(Ordering::Less, |unit| rest.cmp(&(unit / 2)));
        let goes_away = match self {
            Self::Floor => negative && rest > 0,
            Self::Ceiling => !negative && rest > 0,
            Self::Truncate => false,
            Self::HalfAway => to_half.is_ge(),
            Self::HalfEven => to_half.is_gt() || to_half.is_eq() && quotient % 2 == 1,
        };
        quotient + u128::from(goes_away)
    }
}

impl Number {
    /// The int that this rounds to.
    #[inline(always)]
    pub fn to_int_by(self, rounding: Rounding) -> Result<i64, Error> {
        let int = match self {
            Self::Int(int) => Some(int),
            Self::Float(float) => (-INT_LIMIT..INT_LIMIT).contains(&float).then(|| match rounding {
                Rounding::Floor => libm::floor(float) as i64,
                Rounding::Ceiling => libm::ceil(float) as i64,
                Rounding::Truncate => float as i64,
                Rounding::HalfAway => libm::round(float) as i64,
                Rounding::HalfEven => libm::roundeven(float) as i64,
            }),
            Self::Decimal(decimal) => Digits::of_decimal(decimal).round_by(rounding, 0).to_int(),
        };
        int.ok_or_else(|| self.does_not_fit("an int"))
    }

    /// The number of the same type that this rounds to at so many places. A float rounds by its shortest spelling, and
    /// a decimal gets exactly that scale. Negative `places` round to tens, hundreds and so on.
    pub fn round_to(self, rounding: Rounding, places: i64) -> Result<Self, Error> {
        let Some(digits) = Digits::of(self) else { return Ok(self) };
        let rounded = digits.round_by(rounding, places);
        let result = match self {
            Self::Int(_) => rounded.to_int().map(Self::Int),
            Self::Float(_) => Some(Self::Float(rounded.to_float())),
            Self::Decimal(_) if places > Decimal::MAX_SCALE.into() => {
                return Err(Error::value(format!("a decimal has at most 28 places, not {places}")));
            }
            Self::Decimal(_) => rounded.to_decimal_at(places.max(0) as u32).map(Self::Decimal),
        };
        result.ok_or_else(|| Error::arithmetic(format!("{self} does not fit its type at {places} places")))
    }
}
