//! The literal form of a number. Nothing here allocates, beyond growing the string that it is given.

use std::fmt;

use rust_decimal::Decimal;

use super::Number;

/// The longest literal form of any number: a sign, `0.` and 28 places.
pub const MAX_SPELLING_BYTES: usize = 31;

/// Appends `int` in base 10.
#[inline]
pub fn write_int(int: i64, out: &mut String) {
    out.push_str(itoa::Buffer::new().format(int));
}

/// Appends the shortest spelling of `float`: plain from 0.00001 to below 1e16, else as `1e+16` or `1.5e-7`.
pub fn write_float(float: f64, out: &mut String) {
    out.push_str(float_spelling(float, &mut zmij::Buffer::new()));
}

/// Appends `decimal` with all the places of its scale.
pub fn write_decimal(decimal: Decimal, out: &mut String) {
    if decimal.mantissa() < 0 {
        out.push('-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(decimal.mantissa().unsigned_abs());
    let scale = decimal.scale() as usize;
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', scale - fraction.len()));
        out.push_str(fraction);
    }
}

pub(crate) fn float_spelling(float: f64, buffer: &mut zmij::Buffer) -> &str {
    if float.is_nan() { "nan" } else { buffer.format(float) }
}

impl Number {
    /// Appends the literal form, of at most [`MAX_SPELLING_BYTES`].
    #[inline]
    pub fn write(self, out: &mut String) {
        match self {
            Self::Int(int) => write_int(int, out),
            Self::Float(float) => write_float(float, out),
            Self::Decimal(decimal) => write_decimal(decimal, out),
        }
    }

    /// Gives the same spelling to `take`.
    #[inline]
    pub fn spell(self, take: impl FnOnce(&str)) {
        match self {
            Self::Int(int) => take(itoa::Buffer::new().format(int)),
            Self::Float(float) => take(float_spelling(float, &mut zmij::Buffer::new())),
            Self::Decimal(_) => take(&self.to_string()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::with_capacity(MAX_SPELLING_BYTES);
        self.write(&mut text);
        formatter.pad(&text)
    }
}
