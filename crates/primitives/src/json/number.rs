//! Numbers. The pass that checks the spelling also gathers the digits, which settles most numbers without a second.

use lexical_parse_float::FromLexical;

use super::{Cause, Flaw, Numbers, Reader, Token};
use crate::Number;
use crate::number::exact_decimal;

/// So many digits always fit an int.
const INT_DIGITS: usize = 18;

/// Every integer below this is exact as a float.
const EXACT_LIMIT: i64 = 1 << 53;

/// Each is exact as a float.
const POWERS_OF_TEN: [f64; INT_DIGITS] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17];

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn number(&mut self) -> Result<Token<'a>, Flaw> {
        let (start, is_negative) = (self.at, self.peek() == Some(b'-'));
        self.at += usize::from(is_negative);
        let (first, mut digits) = (self.at, 0);
        let whole_digits = self.digits(&mut digits)?;
        if whole_digits > 1 && self.text.as_bytes()[first] == b'0' {
            self.at = first + 1;
            return Err(self.flaw(Cause::InvalidNumber));
        }
        let mut places = 0;
        if self.peek() == Some(b'.') {
            self.at += 1;
            places = self.digits(&mut digits)?;
        }
        let number = if matches!(self.peek(), Some(b'e' | b'E')) {
            self.at += 1;
            self.at += usize::from(matches!(self.peek(), Some(b'+' | b'-')));
            self.digits(&mut 0)?;
            self.unusual_number(start, false)?
        } else if places == 0 && whole_digits <= INT_DIGITS && !(is_negative && digits == 0) {
            Number::Int(if is_negative { -digits } else { digits })
        } else if whole_digits + places <= INT_DIGITS && digits < EXACT_LIMIT && self.numbers == Numbers::Floats {
            // One division of exact operands rounds correctly.
            let magnitude = digits as f64 / POWERS_OF_TEN[places];
            Number::Float(if is_negative { -magnitude } else { magnitude })
        } else {
            self.unusual_number(start, places == 0)?
        };
        // Unlike indexing, `get` leaves no check behind where the caller has no use for the text.
        Ok(Token::Number(number, self.text.get(start..self.at).unwrap_or_default()))
    }

    /// Appends one digit or more to `sum`, which wraps if there are many, and counts them.
    #[inline(always)]
    fn digits(&mut self, sum: &mut i64) -> Result<usize, Flaw> {
        let (bytes, first) = (self.text.as_bytes(), self.at);
        let mut at = first;
        while let Some(digit @ b'0'..=b'9') = bytes.get(at) {
            *sum = sum.wrapping_mul(10).wrapping_add((digit - b'0').into());
            at += 1;
        }
        self.at = at;
        if at > first { Ok(at - first) } else { Err(self.flaw_or_end(Cause::InvalidNumber, Cause::EndInValue)) }
    }

    /// The value of any well-spelt number, from `start` to here.
    #[inline(never)]
    fn unusual_number(&self, start: usize, is_integer: bool) -> Result<Number, Flaw> {
        let text = &self.text[start..self.at];
        if is_integer && let Some(int) = text.parse().ok().filter(|_| text != "-0") {
            return Ok(Number::Int(int));
        }
        let decimal = match self.numbers {
            Numbers::Floats if is_integer => text.parse::<u64>().ok().map(Into::into),
            Numbers::Floats => None,
            Numbers::Decimals => exact_decimal(text),
        };
        // Next to the midpoint of two floats, the standard library's parser takes far longer than the price allows.
        let float = || f64::from_lexical(text.as_bytes()).ok().filter(|float| float.is_finite()).map(Number::Float);
        decimal.map(Number::Decimal).or_else(float).ok_or_else(|| Flaw::new(Cause::HugeNumber, self.text, self.at))
    }
}
