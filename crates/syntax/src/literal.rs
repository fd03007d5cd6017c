//! The values of numbers and strings, from their spellings.

use std::borrow::Cow;
use std::num::IntErrorKind;
use std::ops::Range;

use rust_decimal::Decimal;

use crate::tree::Literal;

/// What is wrong with a spelling.
pub(crate) struct Flaw {
    /// The bytes of the spelling that are at fault.
    pub bytes: Range<usize>,
    pub message: &'static str,
    pub help: &'static str,
}

/// Reads a number token, and the `-` before it if there is one.
pub(crate) fn number(spelling: &str, negative: bool) -> Result<Literal, Flaw> {
    let flaw = |message, help| Flaw { bytes: 0..spelling.len(), message, help };
    let malformed =
        || flaw("this is not a number", "numbers look like `42`, `1_000`, `0xff`, `0b101`, `1.5`, `2e9` and `19.99d`");
    let signed = |magnitude: u64| if negative { -i128::from(magnitude) } else { i128::from(magnitude) };
    let digits = if spelling.contains('_') { Cow::Owned(spelling.replace('_', "")) } else { Cow::Borrowed(spelling) };

    let with_radix = |prefix, radix| Some((digits.strip_prefix(prefix)?, radix));
    if let Some((digits, radix)) = with_radix("0x", 16).or_else(|| with_radix("0b", 2)) {
        let too_large = || flaw("this number does not fit an int", "the largest int is `0x7fff_ffff_ffff_ffff`");
        return match u64::from_str_radix(digits, radix) {
            Ok(magnitude) => signed(magnitude).try_into().map(Literal::Int).map_err(|_| too_large()),
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => Err(too_large()),
            Err(_) => Err(malformed()),
        };
    }
    if let Some(digits) = digits.strip_suffix('d') {
        if !digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            return Err(malformed());
        }
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mantissa = format!("{}{whole}{fraction}", if negative { "-" } else { "" }).parse().ok();
        let value =
            mantissa.and_then(|mantissa| Decimal::try_from_i128_with_scale(mantissa, fraction.len() as u32).ok());
        return value.map(Literal::Decimal).ok_or_else(|| {
            flaw("this number does not fit a decimal", "a decimal holds 28 digits; without the `d` it is a float")
        });
    }
    if let Ok(magnitude) = digits.parse::<u64>() {
        match i64::try_from(signed(magnitude)) {
            Ok(value) => return Ok(Literal::Int(value)),
            Err(_) if !negative => return Ok(Literal::Decimal(magnitude.into())),
            Err(_) => {}
        }
    }
    match digits.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(Literal::Float(if negative { -value } else { value })),
        Ok(_) => {
            Err(flaw("this number does not fit a float", "the largest float is about `1.8e308`; infinity is `INF`"))
        }
        Err(_) => Err(malformed()),
    }
}

/// Reads the text between a string's quotes, or between an f-string's holes, where braces are doubled.
pub(crate) fn string(spelling: &str, doubles_braces: bool) -> Result<Cow<'_, str>, Flaw> {
    let is_special = |byte: u8| byte == b'\\' || doubles_braces && matches!(byte, b'{' | b'}');
    let mut value = String::new();
    let mut done = 0;
    while let Some(plain) = spelling[done..].bytes().position(is_special) {
        let start = done + plain;
        let (character, length) = escape(&spelling[start..])
            .map_err(|flaw| Flaw { bytes: start..spelling.ceil_char_boundary(start + flaw.bytes.end), ..flaw })?;
        value.push_str(&spelling[done..start]);
        value.push(character);
        done = start + length;
    }
    Ok(if done == 0 { Cow::Borrowed(spelling) } else { Cow::Owned(value + &spelling[done..]) })
}

/// The character for the escape that starts `text`, and the escape's length.
fn escape(text: &str) -> Result<(char, usize), Flaw> {
    let character = match *text.as_bytes() {
        [b'\\', b'u', ..] => return unicode_escape(text),
        [b'\\', plain @ (b'"' | b'\'' | b'\\' | b'/'), ..] => char::from(plain),
        [b'\\', b'b', ..] => '\u{8}',
        [b'\\', b'f', ..] => '\u{c}',
        [b'\\', b'n', ..] => '\n',
        [b'\\', b'r', ..] => '\r',
        [b'\\', b't', ..] => '\t',
        [b'\\', b'0', ..] => '\0',
        [b'{', b'{', ..] => '{',
        [b'}', b'}', ..] => '}',
        [b'}', ..] => {
            let help = "in an f-string, write `}}` for a brace that is only text";
            return Err(Flaw { bytes: 0..1, message: "this `}` closes nothing", help });
        }
        _ => {
            let help = r#"for a backslash, write `\\` or use a raw string such as `r"\d+"`"#;
            return Err(Flaw { bytes: 0..2, message: "unknown escape", help });
        }
    };
    Ok((character, 2))
}

fn unicode_escape(text: &str) -> Result<(char, usize), Flaw> {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    let unit = |at: usize| hex(text.get(at..at + 6)?.strip_prefix("\\u")?);
    let braced = || {
        let digits = text.strip_prefix("\\u{")?;
        let count = digits.bytes().take(7).position(|byte| byte == b'}')?;
        Some((hex(&digits[..count])?, count + 4))
    };
    let (code, length) = match (unit(0), unit(6)) {
        (Some(high @ 0xd800..0xdc00), Some(low @ 0xdc00..0xe000)) => {
            (0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 12)
        }
        (Some(code), _) => (code, 6),
        (None, _) => braced().ok_or(Flaw {
            bytes: 0..2,
            message: r"this `\u` escape is malformed",
            help: r"write four hex digits, as in `\u00e9`, or up to six in braces, as in `\u{1F600}`",
        })?,
    };
    char::from_u32(code).map(|character| (character, length)).ok_or(Flaw {
        bytes: 0..length,
        message: "this escape is not a character",
        help: "code points end at 10FFFF, and those from D800 to DFFF are only halves of pairs",
    })
}
