//! Conversion between the types, and reading numbers from text.
//!
//! A number too large for its type, infinity included, is an `arithmetic` error. Text that is no number, and `nan`
//! where a type has none, is a `value` error.

use std::num::IntErrorKind;

use rust_decimal::Decimal;

use super::{Digits, Number, Rounding};
use crate::Error;
use crate::error::quote;

impl Number {
    /// `int(self)`, which truncates.
    pub fn to_int(self) -> Result<i64, Error> {
        self.to_int_by(Rounding::Truncate)
    }

    /// `float(self)`: the nearest float. A decimal next to the midpoint of two floats takes up to a microsecond.
    #[inline]
    pub fn to_float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
            Self::Decimal(decimal) => Digits::of_decimal(decimal).to_float(),
        }
    }

    /// `decimal(self)`. A float is taken as it is shown, so `2.0` has one place, and is rounded to 28 places.
    #[inline(always)]
    pub fn to_decimal(self) -> Result<Decimal, Error> {
        match self {
            Self::Int(int) => Ok(int.into()),
            Self::Float(_) => {
                Digits::of(self).and_then(Digits::to_decimal).ok_or_else(|| self.does_not_fit("a decimal"))
            }
            Self::Decimal(decimal) => Ok(decimal),
        }
    }

    #[cold]
    pub(crate) fn does_not_fit(self, target: &str) -> Error {
        if self.is_nan() {
            Error::value(format!("nan cannot be {target}"))
        } else {
            Error::arithmetic(format!("{self} does not fit {target}"))
        }
    }
}

/// `int(text, radix)`: an optional sign and digits, with no white space. Time is linear in the text.
pub fn parse_int(text: &str, radix: i64) -> Result<i64, Error> {
    let Ok(radix @ 2..=36) = u32::try_from(radix) else {
        return Err(Error::value(format!("a radix must be from 2 to 36, not {radix}")));
    };
    i64::from_str_radix(text, radix).map_err(|error| {
        // Overflow is reported as soon as it happens, even if nonsense follows.
        let overflowed = matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow);
        if overflowed && text.bytes().skip(1).all(|byte| char::from(byte).is_digit(radix)) {
            Error::arithmetic(format!("{} does not fit an int", quote(text)))
        } else if radix == 10 {
            Error::value(format!("{} is not an int", quote(text)))
        } else {
            Error::value(format!("{} is not an int in radix {radix}", quote(text)))
        }
    })
}

/// `float(text)`: digits with an optional sign, point and exponent, or `inf` or `nan`.
///
/// Time is linear in the text, but see [`may_parse_slowly`].
pub fn parse_float(text: &str) -> Result<f64, Error> {
    match text.parse::<f64>() {
        Ok(float) if float.is_infinite() && text.bytes().any(|byte| byte.is_ascii_digit()) => {
            Err(Error::arithmetic(format!("{} does not fit a float", quote(text))))
        }
        Ok(float) => Ok(float),
        Err(_) => Err(Error::value(format!("{} is not a float", quote(text)))),
    }
}

/// Whether `text` has over 19 significant digits. If they lie next to the midpoint of two floats, [`parse_float`] needs
/// long arithmetic, and takes some four hundred times as long as for a short number.
pub fn may_parse_slowly(text: &str) -> bool {
    let digits = text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).filter(u8::is_ascii_digit);
    digits.skip_while(|&digit| digit == b'0').nth(19).is_some()
}

/// `decimal(text)`: digits with an optional sign, point and exponent. The written scale is kept, and places that do
/// not fit are rounded away. Time is linear in the text.
pub fn parse_decimal(text: &str) -> Result<Decimal, Error> {
    let digits = Digits::parse(text).ok_or_else(|| Error::value(format!("{} is not a decimal", quote(text))))?;
    digits.to_decimal().ok_or_else(|| Error::arithmetic(format!("{} does not fit a decimal", quote(text))))
}

/// As [`parse_decimal`], if no digit but a zero is rounded away.
pub fn exact_decimal(text: &str) -> Option<Decimal> {
    let digits = Digits::parse(text)?;
    let decimal = digits.to_decimal()?;
    // `Digits` itself drops what lies far past a decimal's 29 digits, so those are looked at in the text.
    let written = text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).filter(u8::is_ascii_digit);
    let is_short = written.skip_while(|&digit| digit == b'0').skip(29).all(|digit| digit == b'0');
    (is_short && Digits::of_decimal(decimal).compare(digits).is_eq()).then_some(decimal)
}
