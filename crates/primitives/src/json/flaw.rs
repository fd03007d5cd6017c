//! What is wrong with a text that is not JSON, and where.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    EndInValue,
    EndInList,
    EndInMap,
    EndInString,
    ExpectedValue,
    ExpectedWord,
    ExpectedKey,
    ExpectedColon,
    ExpectedListComma,
    ExpectedMapComma,
    TrailingComma,
    TrailingCharacters,
    InvalidNumber,
    HugeNumber,
    InvalidEscape,
    ControlCharacter,
    TooDeep,
    NotUtf8,
}

impl Cause {
    fn words(self) -> &'static str {
        match self {
            Self::EndInValue => "EOF while parsing a value",
            Self::EndInList => "EOF while parsing a list",
            Self::EndInMap => "EOF while parsing an object",
            Self::EndInString => "EOF while parsing a string",
            Self::ExpectedValue => "expected value",
            Self::ExpectedWord => "expected ident",
            Self::ExpectedKey => "key must be a string",
            Self::ExpectedColon => "expected `:`",
            Self::ExpectedListComma => "expected `,` or `]`",
            Self::ExpectedMapComma => "expected `,` or `}`",
            Self::TrailingComma => "trailing comma",
            Self::TrailingCharacters => "trailing characters",
            Self::InvalidNumber => "invalid number",
            Self::HugeNumber => "number out of range",
            Self::InvalidEscape => "invalid escape",
            Self::ControlCharacter => r"control character (\u0000-\u001F) found while parsing a string",
            Self::TooDeep => "nested over 127 deep",
            Self::NotUtf8 => "the text is not UTF-8",
        }
    }
}

/// Why a text is not JSON. It is one word wide, and shows as the message of `parse_json`, whose columns count bytes.
#[derive(Clone, Debug)]
pub struct Flaw(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    cause: Cause,
    line: usize,
    byte_column: usize,
    column: usize,
}

/// A flaw as it is told of a file.
#[derive(Clone, Debug)]
pub struct Malformed {
    /// The cause, without the place.
    pub message: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1, in code points.
    pub column: usize,
}

impl Flaw {
    /// A flaw at the last byte before `end`.
    #[cold]
    pub(super) fn new(cause: Cause, text: &(impl AsRef<[u8]> + ?Sized), end: usize) -> Self {
        let read = &text.as_ref()[..end];
        let on_line = &read[memchr::memrchr(b'\n', read).map_or(0, |line_end| line_end + 1)..];
        let column = on_line.iter().filter(|&&byte| byte as i8 >= -0x40).count();
        let line = memchr::memchr_iter(b'\n', read).count() + 1;
        Self(Box::new(Details { cause, line, byte_column: on_line.len(), column }))
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { cause, line, byte_column, .. } = *self.0;
        write!(out, "invalid JSON: {} at line {line} column {byte_column}", cause.words())
    }
}

impl From<Flaw> for Malformed {
    #[cold]
    fn from(Flaw(details): Flaw) -> Self {
        let message = format!("invalid JSON: {}", details.cause.words());
        Self { message, line: details.line, column: details.column.max(1) }
    }
}

/// The text of a file, without its BOM.
#[inline]
pub fn decode(bytes: &[u8]) -> Result<&str, Flaw> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    str::from_utf8(bytes).map_err(|error| {
        let mut flaw = Flaw::new(Cause::NotUtf8, bytes, error.valid_up_to());
        flaw.0.column += 1;
        flaw
    })
}
