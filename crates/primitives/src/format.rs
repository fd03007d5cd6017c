//! What follows the colon in an f-string: `[[fill]align][0][width][,][.precision][x]`.
//!
//! The size of the output is bounded before any of it is written, and writing takes time linear in that size. A format
//! that does not suit its value fails before it writes. Nothing allocates, beyond growing the output.

use std::fmt::{self, Write};

use crate::Error;
use crate::error::quote;
use crate::number::{Digits, MAX_SPELLING_BYTES, Number, float_spelling};

/// The largest width and the largest precision. A run's cost and memory limits are the practical bounds.
pub const MAX_WIDTH: u32 = u32::MAX;

/// The most bytes that a number takes, padding and requested places aside: the largest float, grouped.
pub const MAX_NUMBER_BYTES: u64 = 416;

/// The most bytes that an int takes, padding and requested places aside.
pub const MAX_INT_BYTES: u64 = 27;

/// The same for a decimal, or for a float that is below 1e28 or has no precision to make it plain.
const MAX_SHORT_BYTES: u64 = MAX_SPELLING_BYTES as u64 + 10;

/// Up to here, pushing characters one by one beats copying them in blocks.
const SHORT_RUN: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Align {
    Left,
    Right,
    Centre,
}

impl Align {
    fn from_symbol(symbol: char) -> Option<Self> {
        [Self::Left, Self::Right, Self::Centre].into_iter().find(|align| align.symbol() == symbol)
    }

    fn symbol(self) -> char {
        match self {
            Self::Left => '<',
            Self::Right => '>',
            Self::Centre => '^',
        }
    }
}

/// A parsed format. The default one shows a value as `str` does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FormatSpec {
    fill: Option<char>,
    align: Option<Align>,
    /// Pads with zeros after the sign, in place of any fill and alignment.
    zero: bool,
    width: u32,
    grouped: bool,
    precision: Option<u32>,
    hexadecimal: bool,
}

impl FormatSpec {
    /// Reads the text after the colon.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut spec = Self::default();
        let mut rest = text;
        let mut characters = text.chars();
        let (first, second) = (characters.next(), characters.next());
        if let Some(align) = second.and_then(Align::from_symbol) {
            (spec.fill, spec.align, rest) = (first, Some(align), characters.as_str());
        } else if let Some(align) = first.and_then(Align::from_symbol) {
            (spec.align, rest) = (Some(align), &text[1..]);
        }
        spec.zero = take_symbol(&mut rest, '0');
        spec.width = take_count(&mut rest, "width")?.unwrap_or(0);
        spec.grouped = take_symbol(&mut rest, ',');
        if take_symbol(&mut rest, '.') {
            spec.precision = Some(take_count(&mut rest, "precision")?.ok_or_else(|| malformed(text))?);
        }
        spec.hexadecimal = take_symbol(&mut rest, 'x');
        if rest.is_empty() { Ok(spec) } else { Err(malformed(text)) }
    }

    /// The least number of characters written; zero if no width was given.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of places after the point, if one was given.
    pub fn precision(&self) -> Option<u32> {
        self.precision
    }

    /// Whether commas group the thousands.
    pub fn is_grouped(&self) -> bool {
        self.grouped
    }

    /// The bytes in one character of padding.
    pub fn fill_bytes(&self) -> u32 {
        if self.zero { 1 } else { self.fill.map_or(1, char::len_utf8) as u32 }
    }

    /// The most bytes that padding and requested places can add to any value.
    #[inline]
    pub fn added_bytes(&self) -> u64 {
        u64::from(self.width) * u64::from(self.fill_bytes()) + self.precision.map_or(0, u64::from)
    }

    /// A bound on what [`FormatSpec::write_number`] writes, at most [`MAX_NUMBER_BYTES`] over
    /// [`FormatSpec::added_bytes`].
    #[inline]
    pub fn number_bound(&self, number: Number) -> u64 {
        self.added_bytes()
            + match number {
                Number::Int(_) => MAX_INT_BYTES,
                Number::Float(float) if self.precision.is_some() && float.abs() >= 1e28 => MAX_NUMBER_BYTES,
                Number::Float(_) | Number::Decimal(_) => MAX_SHORT_BYTES,
            }
    }

    /// A bound on what [`FormatSpec::write_text`] writes for a text of `bytes` bytes.
    #[inline]
    pub fn text_bound(&self, bytes: u64) -> u64 {
        bytes.saturating_add(self.added_bytes())
    }

    /// Appends a value that is not a number, given as `str` shows it. `,`, a precision and `x` are `type` errors.
    pub fn write_text(&self, text: &str, out: &mut String) -> Result<(), Error> {
        if self.grouped || self.precision.is_some() || self.hexadecimal {
            let wanted = if self.hexadecimal { "an int" } else { "a number" };
            return Err(Error::wrong_type(format!("the format {} needs {wanted}", quote(&self.to_string()))));
        }
        let characters = if self.width == 0 { 0 } else { text.chars().count() };
        self.pad(Align::Left, false, characters, out, |out| out.push_str(text));
        Ok(())
    }

    /// Appends a number. `x` on a float or a decimal is a `type` error.
    #[inline]
    pub fn write_number(&self, number: Number, out: &mut String) -> Result<(), Error> {
        match number {
            Number::Int(int) => self.write_int(int, out),
            _ if self.hexadecimal => {
                let (format, found) = (quote(&self.to_string()), number.type_name());
                return Err(Error::wrong_type(format!("the format {format} needs an int, not a {found}")));
            }
            Number::Float(float) => match self.precision.and_then(|_| Digits::of(number)) {
                Some(digits) => self.write_digits(self.round(digits), out),
                None => self.write_shortest(float, out),
            },
            Number::Decimal(decimal) => {
                let digits = self.round(Digits::of_decimal(decimal));
                self.write_digits(Digits { negative: digits.negative && digits.significand != 0, ..digits }, out);
            }
        }
        Ok(())
    }

    /// Appends an int, which suits every format.
    pub fn write_int(&self, int: i64, out: &mut String) {
        let (mut base_ten, mut base_sixteen) = (itoa::Buffer::new(), [0; 16]);
        let magnitude = int.unsigned_abs();
        let whole =
            if self.hexadecimal { hexadecimal(magnitude, &mut base_sixteen) } else { base_ten.format(magnitude) };
        if self.grouped || self.precision.is_some() {
            let trailing_zeros = self.precision.unwrap_or(0) as usize;
            self.write_plain(int < 0, &Plain { whole, trailing_zeros, ..Plain::default() }, out);
        } else {
            self.pad(Align::Right, int < 0, whole.len(), out, |out| out.push_str(whole));
        }
    }

    fn write_shortest(&self, float: f64, out: &mut String) {
        let mut buffer = zmij::Buffer::new();
        let magnitude = float_spelling(float.abs(), &mut buffer);
        let negative = float.is_sign_negative() && !float.is_nan();
        match magnitude.split_once('.') {
            Some((whole, fraction)) => self.write_plain(negative, &Plain { whole, fraction, ..Plain::default() }, out),
            None => self.pad(Align::Right, negative, magnitude.len(), out, |out| out.push_str(magnitude)),
        }
    }

    fn round(&self, digits: Digits) -> Digits {
        self.precision.map_or(digits, |places| digits.round(places.into()))
    }

    /// Writes `digits` that have been rounded to the precision.
    fn write_digits(&self, digits: Digits, out: &mut String) {
        let mut buffer = itoa::Buffer::new();
        let text = buffer.format(digits.significand);
        let places = (-digits.exponent).max(0) as usize;
        let (whole, fraction) = text.split_at(text.len().saturating_sub(places));
        let plain = Plain {
            whole: if whole.is_empty() { "0" } else { whole },
            whole_zeros: digits.exponent.max(0) as usize,
            leading_zeros: places - fraction.len(),
            fraction,
            trailing_zeros: self.precision.map_or(0, |wanted| wanted as usize - places),
        };
        self.write_plain(digits.negative, &plain, out);
    }

    fn write_plain(&self, negative: bool, plain: &Plain<'_>, out: &mut String) {
        let whole_digits = plain.whole.len() + plain.whole_zeros;
        let commas = if self.grouped { (whole_digits - 1) / 3 } else { 0 };
        let places = (plain.leading_zeros + plain.fraction.len()).saturating_add(plain.trailing_zeros);
        let characters = (whole_digits + commas + usize::from(places > 0)).saturating_add(places);
        self.pad(Align::Right, negative, characters, out, |out| {
            if commas == 0 {
                out.push_str(plain.whole);
                push_run('0', plain.whole_zeros, out);
            } else {
                let digits = plain.whole.chars().chain(std::iter::repeat('0'));
                for (remaining, digit) in (0..whole_digits).rev().zip(digits) {
                    out.push(digit);
                    if remaining > 0 && remaining.is_multiple_of(3) {
                        out.push(',');
                    }
                }
            }
            if places > 0 {
                out.push('.');
                push_run('0', plain.leading_zeros, out);
                out.push_str(plain.fraction);
                push_run('0', plain.trailing_zeros, out);
            }
        });
    }

    /// Writes the sign and the padding around a `body` of so many `characters`.
    #[inline]
    fn pad(&self, usual: Align, negative: bool, characters: usize, out: &mut String, body: impl FnOnce(&mut String)) {
        let spare = (self.width as usize).saturating_sub(characters).saturating_sub(negative.into());
        let (before, zeros, after) = match self.align.unwrap_or(usual) {
            _ if self.zero => (0, spare, 0),
            Align::Left => (0, 0, spare),
            Align::Right => (spare, 0, 0),
            Align::Centre => (spare / 2, 0, spare - spare / 2),
        };
        let fill = self.fill.unwrap_or(' ');
        push_run(fill, before, out);
        if negative {
            out.push('-');
        }
        push_run('0', zeros, out);
        body(out);
        push_run(fill, after, out);
    }
}

impl fmt::Display for FormatSpec {
    /// Writes the text that parses to this format.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for symbol in [self.fill, self.align.map(Align::symbol), self.zero.then_some('0')].into_iter().flatten() {
            formatter.write_char(symbol)?;
        }
        if self.width > 0 {
            write!(formatter, "{}", self.width)?;
        }
        if self.grouped {
            formatter.write_char(',')?;
        }
        if let Some(precision) = self.precision {
            write!(formatter, ".{precision}")?;
        }
        if self.hexadecimal {
            formatter.write_char('x')?;
        }
        Ok(())
    }
}

/// A magnitude in the order that it is written, with runs of zeros as counts. The point comes before `leading_zeros`.
#[derive(Default)]
struct Plain<'a> {
    whole: &'a str,
    whole_zeros: usize,
    leading_zeros: usize,
    fraction: &'a str,
    trailing_zeros: usize,
}

#[inline]
fn push_run(character: char, count: usize, out: &mut String) {
    if count > SHORT_RUN {
        return push_long_run(character, count, out);
    }
    for _ in 0..count {
        out.push(character);
    }
}

fn push_long_run(character: char, count: usize, out: &mut String) {
    let (start, bytes) = (out.len(), count.saturating_mul(character.len_utf8()));
    out.reserve(bytes);
    out.push(character);
    while out.len() - start < bytes {
        let written = out.len() - start;
        out.extend_from_within(start..start + written.min(bytes - written));
    }
}

fn hexadecimal(magnitude: u64, buffer: &mut [u8; 16]) -> &str {
    for (index, digit) in buffer.iter_mut().rev().enumerate() {
        *digit = b"0123456789abcdef"[(magnitude >> (4 * index)) as usize & 0xf];
    }
    let zeros = (magnitude | 1).leading_zeros() as usize / 4;
    str::from_utf8(&buffer[zeros..]).unwrap_or_default()
}

fn take_symbol(rest: &mut &str, symbol: char) -> bool {
    rest.strip_prefix(symbol).map(|tail| *rest = tail).is_some()
}

fn take_count(rest: &mut &str, name: &str) -> Result<Option<u32>, Error> {
    let (digits, tail) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = tail;
    if digits.is_empty() {
        return Ok(None);
    }
    digits.parse().map(Some).map_err(|_| Error::value(format!("a {name} can be at most {MAX_WIDTH}")))
}

fn malformed(text: &str) -> Error {
    Error::value(format!("{} is not a format", quote(text)))
        .with_help(Some("write [[fill]align][0][width][,][.precision][x]"))
}
