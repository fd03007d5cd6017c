//! Quantities as Kubernetes spells them: `500m`, `64Mi`, `1.5G`, `12e6`.
//!
//! Like Kubernetes, we round what is finer than a billionth away from zero, so that a small request is never none.

use rust_decimal::Decimal;

use super::Digits;
use super::digits::{parse_exponent, power_of_ten, split_sign};
use crate::Error;
use crate::error::quote;

/// The places that a quantity keeps.
const PLACES: i64 = 9;

/// The digits of the largest factor, 2⁶⁰, and so of any carry.
const FACTOR_DIGITS: usize = 19;

/// `quantity(text)`, with no zeros at the end of its fraction. Time is linear in the text.
pub fn parse_quantity(text: &str) -> Result<Decimal, Error> {
    let (negative, rest) = split_sign(text.as_bytes());
    let (whole, rest) = split_digits(rest);
    let (fraction, suffix) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
    let (factor, exponent) = scale(suffix).filter(|_| whole.len() + fraction.len() > 0).ok_or_else(|| {
        Error::value(format!("{} is not a quantity, such as \"500m\" or \"64Mi\"", quote(text))).with_help(Some(
            "the number may be followed, with no space, by one of n u m k M G T P E Ki Mi Gi Ti Pi Ei, or an exponent",
        ))
    })?;
    let digits = whole.iter().chain(fraction).rev().map(|digit| u64::from(digit - b'0'));
    billionths(digits, factor, exponent + PLACES - fraction.len() as i64)
        .and_then(|significand| Digits { negative, significand, exponent: -PLACES }.trim().to_decimal())
        .ok_or_else(|| Error::arithmetic(format!("{} does not fit a decimal", quote(text))))
}

fn split_digits(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

/// What a suffix multiplies by: a power of two, and the exponent of a power of ten.
fn scale(suffix: &[u8]) -> Option<(u64, i64)> {
    let rank = |letters: &[u8], letter| letters.iter().position(|&own| own == letter);
    Some(match *suffix {
        [] => (1, 0),
        [letter] => (1, 3 * rank(b"num kMGTPE", letter).filter(|_| letter != b' ')? as i64 - 9),
        [letter, b'i'] => (1024 << (10 * rank(b"KMGTPE", letter)?), 0),
        [b'e' | b'E', ref exponent @ ..] => (1, parse_exponent(exponent)?),
        _ => return None,
    })
}

/// Some digits times `factor`, rounded up, by long multiplication. They come last first, and the last one counts ten to
/// the power of `place`.
fn billionths(digits: impl Iterator<Item = u64>, factor: u64, place: i64) -> Option<u128> {
    let (mut sum, mut carry, mut is_inexact) = (0_u128, 0, false);
    for (digit, place) in digits.chain([0; FACTOR_DIGITS]).zip(place..) {
        let product = digit * factor + carry;
        carry = product / 10;
        match product % 10 {
            0 => {}
            _ if place < 0 => is_inexact = true,
            // A decimal has at most 29 digits before its point.
            _ if place >= 29 + PLACES => return None,
            digit => sum += u128::from(digit) * power_of_ten(place)?,
        }
    }
    Some(sum + u128::from(is_inexact))
}
