//! A finite number as base-10 digits and an exponent: the form in which the three types are rounded and compared.
//!
//! A float enters by its shortest spelling. A significand has at most [`MAX_DIGITS`] digits.

use std::cmp::Ordering;
use std::io::Write;

use rust_decimal::Decimal;

use super::{Number, Rounding};

/// More digits than a decimal keeps, so that the first one to be rounded away is always known.
const MAX_DIGITS: u32 = 36;

/// Past the length of any text, and far from overflowing when such a length is added.
const EXPONENT_LIMIT: i64 = 1 << 56;

/// The largest significand of a decimal.
pub(super) const MAX_MANTISSA: u128 = (1 << 96) - 1;

const POWERS_OF_TEN: [u128; 39] = {
    let mut powers = [1; 39];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// `10 ** exponent`, if that is a `u128`.
pub(super) fn power_of_ten(exponent: i64) -> Option<u128> {
    POWERS_OF_TEN.get(usize::try_from(exponent).ok()?).copied()
}

/// `significand × 10 ** exponent`, with a sign.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digits {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i64,
}

impl Digits {
    /// The digits of `number`, unless it is infinite or `nan`.
    pub fn of(number: Number) -> Option<Self> {
        match number {
            Number::Int(int) => Some(Self { negative: int < 0, significand: int.unsigned_abs().into(), exponent: 0 }),
            Number::Float(float) if float.is_finite() => Self::parse(zmij::Buffer::new().format_finite(float)),
            Number::Float(_) => None,
            Number::Decimal(decimal) => Some(Self::of_decimal(decimal)),
        }
    }

    pub fn of_decimal(decimal: Decimal) -> Self {
        let mantissa = decimal.mantissa();
        Self { negative: mantissa < 0, significand: mantissa.unsigned_abs(), exponent: -i64::from(decimal.scale()) }
    }

    /// Reads `[sign] digits [. digits] [e [sign] digits]` in one pass, dropping digits past [`MAX_DIGITS`].
    pub fn parse(text: &str) -> Option<Self> {
        let (negative, mut rest) = split_sign(text.as_bytes());
        let mut digits = Self { negative, significand: 0, exponent: 0 };
        let (mut seen_digit, mut seen_point) = (false, false);
        while let [byte, tail @ ..] = rest {
            rest = tail;
            match byte {
                b'0'..=b'9' => {
                    seen_digit = true;
                    if digits.significand < POWERS_OF_TEN[MAX_DIGITS as usize - 1] {
                        digits.significand = digits.significand * 10 + u128::from(byte - b'0');
                        digits.exponent -= i64::from(seen_point);
                    } else {
                        digits.exponent += i64::from(!seen_point);
                    }
                }
                b'.' if !seen_point => seen_point = true,
                b'e' | b'E' => {
                    digits.exponent += parse_exponent(rest)?;
                    break;
                }
                _ => return None,
            }
        }
        seen_digit.then_some(digits)
    }

    /// Keeps at most `places` digits after the point, with halves going away from zero.
    pub fn round(self, places: i64) -> Self {
        self.round_by(Rounding::HalfAway, places)
    }

    /// Keeps at most `places` digits after the point.
    #[inline]
    pub fn round_by(self, rounding: Rounding, places: i64) -> Self {
        let exponent = -places.clamp(-EXPONENT_LIMIT, EXPONENT_LIMIT);
        if self.exponent >= exponent {
            return self;
        }
        let significand = rounding.divide(self.negative, self.significand, power_of_ten(exponent - self.exponent));
        Self { significand, exponent, ..self }
    }

    /// The same value with no zeros at the end of its fraction.
    pub fn trim(mut self) -> Self {
        if self.significand == 0 {
            self.exponent = 0;
        }
        for zeros in [32, 16, 8, 4, 2, 1] {
            let unit = POWERS_OF_TEN[zeros as usize];
            // Ten to the n is a multiple of two to the n, which rules most values out without a division.
            if self.exponent <= -zeros
                && i64::from(self.significand.trailing_zeros()) >= zeros
                && self.significand.is_multiple_of(unit)
            {
                self.significand /= unit;
                self.exponent += zeros;
            }
        }
        self
    }

    /// The significand that this value has at `exponent`, if that is exact and fits.
    pub fn significand_at(self, exponent: i64) -> Option<u128> {
        if self.significand == 0 {
            return Some(0);
        }
        self.significand.checked_mul(power_of_ten(self.exponent - exponent)?)
    }

    /// The value times `10 ** scale`, if that is exact and fits.
    pub fn scaled(self, scale: u32) -> Option<i128> {
        let magnitude = i128::try_from(self.significand_at(-i64::from(scale))?).ok()?;
        Some(if self.negative { -magnitude } else { magnitude })
    }

    /// The int of exactly this value, if there is one.
    pub fn to_int(self) -> Option<i64> {
        self.scaled(0).and_then(|whole| i64::try_from(whole).ok())
    }

    /// The decimal of exactly this value and `scale`, if there is one.
    pub fn to_decimal_at(self, scale: u32) -> Option<Decimal> {
        Decimal::try_from_i128_with_scale(self.scaled(scale)?, scale).ok()
    }

    /// The nearest decimal, with as many of the written places as fit.
    pub fn to_decimal(self) -> Option<Decimal> {
        let written = (-self.exponent).clamp(0, Decimal::MAX_SCALE.into()) as u32;
        (0..=written).rev().find_map(|scale| self.round(scale.into()).to_decimal_at(scale))
    }

    /// The nearest float, which may be infinite.
    pub fn to_float(self) -> f64 {
        let magnitude = match power_of_ten(-self.exponent) {
            // Both operands are exact, so the one division rounds correctly.
            Some(unit) if self.significand < 1 << 53 && self.exponent >= -19 => {
                self.significand as u64 as f64 / unit as u64 as f64
            }
            _ => self.parse_as_float().unwrap_or(f64::NAN),
        };
        if self.negative { -magnitude } else { magnitude }
    }

    fn parse_as_float(self) -> Option<f64> {
        let mut buffer = [0; 64];
        let mut cursor = std::io::Cursor::new(&mut buffer[..]);
        for part in [itoa::Buffer::new().format(self.significand), "e", itoa::Buffer::new().format(self.exponent)] {
            cursor.write_all(part.as_bytes()).ok()?;
        }
        let length = cursor.position() as usize;
        str::from_utf8(&buffer[..length]).ok()?.parse().ok()
    }

    pub fn compare(self, other: Self) -> Ordering {
        self.signum().cmp(&other.signum()).then_with(|| {
            let exponent = self.exponent.min(other.exponent);
            // Only one side is scaled up, and if that overflows it is the larger.
            let magnitude = |digits: Self| digits.significand_at(exponent).unwrap_or(u128::MAX);
            let order = magnitude(self).cmp(&magnitude(other));
            if self.negative { order.reverse() } else { order }
        })
    }

    fn signum(self) -> i8 {
        match (self.significand, self.negative) {
            (0, _) => 0,
            (_, true) => -1,
            (_, false) => 1,
        }
    }
}

/// Takes a leading `+` or `-` off `bytes`, and says whether it was `-`.
pub(super) fn split_sign(bytes: &[u8]) -> (bool, &[u8]) {
    match bytes {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, bytes),
    }
}

pub(super) fn parse_exponent(bytes: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(bytes);
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let magnitude = digits.iter().fold(0, |sum, digit| EXPONENT_LIMIT.min(sum * 10 + i64::from(digit - b'0')));
    Some(if negative { -magnitude } else { magnitude })
}
