//! A signed length of time, in nanoseconds.
//!
//! The range is the same on both sides of zero, 2⁶³ seconds less a nanosecond, so negating cannot fail.

use std::fmt;

use jiff::fmt::temporal::SpanPrinter;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use rust_decimal::Decimal;

use crate::error::quote;
use crate::number::Digits;
use crate::{Error, Number};

const NANOSECONDS_PER_SECOND: i32 = 1_000_000_000;

/// A signed length of time. A day is 24 hours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(SignedDuration);

impl Duration {
    /// The most bytes that [`Duration::write`] appends.
    pub const MAX_TEXT_BYTES: usize = 36;

    pub(crate) fn new(length: Option<SignedDuration>) -> Result<Self, Error> {
        length.filter(|length| length.as_secs() != i64::MIN).map(Self).ok_or_else(too_long)
    }

    pub(crate) fn length(self) -> SignedDuration {
        self.0
    }

    /// Reads `1h30m` or ISO 8601's `PT1H30M`, with units up to weeks. Time is linear in the text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        // A span can have days, but only a signed duration reaches every length that can be shown.
        let Ok(span) = text.parse::<Span>() else {
            return match text.parse() {
                Ok(length) => Self::new(Some(length)),
                Err(_) => Err(Error::value(format!("{} is not a duration, such as \"1h30m\"", quote(text)))),
            };
        };
        if span.get_years() != 0 || span.get_months() != 0 {
            return Err(Error::value(format!("{} has months or years, whose length varies", quote(text))));
        }
        Self::new(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
    }

    /// Packs the duration, for [`Duration::from_words`].
    #[inline]
    pub fn to_words(self) -> [u64; 2] {
        [self.0.as_secs() as u64, u64::from(self.0.subsec_nanos() as u32)]
    }

    /// Unpacks what [`Duration::to_words`] gave. Any other words make some duration.
    #[inline]
    pub fn from_words([seconds, nanoseconds]: [u64; 2]) -> Self {
        Self(SignedDuration::new((seconds as i64).max(-i64::MAX), nanoseconds as i32 % NANOSECONDS_PER_SECOND))
    }

    /// The whole length in seconds.
    pub fn seconds(self) -> f64 {
        quotient(self.0, SignedDuration::from_secs(1))
    }

    /// The whole length in minutes.
    pub fn minutes(self) -> f64 {
        quotient(self.0, SignedDuration::from_mins(1))
    }

    /// The whole length in hours.
    pub fn hours(self) -> f64 {
        quotient(self.0, SignedDuration::from_hours(1))
    }

    /// The whole length in days.
    pub fn days(self) -> f64 {
        quotient(self.0, SignedDuration::from_hours(24))
    }

    /// `self + other`.
    #[expect(clippy::should_implement_trait, reason = "it can fail, like the operators named after it")]
    pub fn add(self, other: Self) -> Result<Self, Error> {
        Self::new(self.0.checked_add(other.0))
    }

    /// `self - other`.
    pub fn subtract(self, other: Self) -> Result<Self, Error> {
        self.add(other.negate())
    }

    /// `-self`.
    pub fn negate(self) -> Self {
        Self(-self.0)
    }

    /// `abs(self)`.
    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// `self * factor`, worked out in decimals and rounded to a nanosecond.
    pub fn multiply(self, factor: Number) -> Result<Self, Error> {
        if factor.is_nan() {
            return Err(factor.does_not_fit("a duration"));
        }
        if self.0.is_zero() && factor.to_float().is_finite() {
            return Ok(self);
        }
        Self::from_nanoseconds(self.nanoseconds().multiply(factor))
    }

    /// `self / divisor`, worked out in decimals and rounded to a nanosecond.
    pub fn divide(self, divisor: Number) -> Result<Self, Error> {
        match divisor {
            _ if divisor.is_zero() => Err(Error::division_by_zero()),
            _ if divisor.is_nan() => Err(divisor.does_not_fit("a duration")),
            // Such a float may be too large for a decimal, and leaves under half a nanosecond of any duration.
            Number::Float(float) if float.abs() > 2e28 => Ok(Self::default()),
            _ => Self::from_nanoseconds(self.nanoseconds().divide(divisor)),
        }
    }

    /// `self / other`.
    pub fn ratio(self, other: Self) -> Result<f64, Error> {
        if other.0.is_zero() { Err(Error::division_by_zero()) } else { Ok(quotient(self.0, other.0)) }
    }

    /// Appends the ISO 8601 form, whose largest unit is the hour: `PT1H30M`, `-PT0.5S`.
    pub fn write(self, out: &mut String) {
        // Writing to a string cannot fail.
        _ = SpanPrinter::new().print_duration(&self.0, out);
    }

    fn nanoseconds(self) -> Number {
        // Any duration has under 2⁹³ nanoseconds.
        Number::Decimal(Decimal::try_from_i128_with_scale(self.0.as_nanos(), 0).unwrap_or_default())
    }

    fn from_nanoseconds(nanoseconds: Result<Number, Error>) -> Result<Self, Error> {
        let whole = nanoseconds.ok().and_then(Digits::of).and_then(|digits| digits.round(0).scaled(0));
        Self::new(whole.and_then(SignedDuration::try_from_nanos_i128))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        formatter.pad(&text)
    }
}

fn quotient(dividend: SignedDuration, divisor: SignedDuration) -> f64 {
    // Whole seconds stay exact in a float for far longer than their nanoseconds do.
    if dividend.subsec_nanos() == 0 && divisor.subsec_nanos() == 0 {
        dividend.as_secs() as f64 / divisor.as_secs() as f64
    } else {
        dividend.as_nanos() as f64 / divisor.as_nanos() as f64
    }
}

fn too_long() -> Error {
    Error::arithmetic("the result does not fit a duration")
}
