//! Why an operation failed.
//!
//! A message is plain and lower case, and its length is bounded whatever text it quotes.

use std::borrow::Cow;

/// The most characters of a user's text that a message quotes.
const CLIP_CHARACTERS: usize = 40;

/// The `kind` that a script sees when it catches an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// An argument of the wrong type.
    Type,
    /// An argument of the right type that makes no sense.
    Value,
    /// A result that does not fit, or a division by zero.
    Arithmetic,
}

/// A failed operation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The class of failure.
    pub kind: ErrorKind,
    /// What went wrong, for the script's author.
    pub message: String,
    /// What to do about it. A script never sees this.
    pub help: Option<&'static str>,
}

impl Error {
    #[cold]
    pub(crate) fn wrong_type(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Type, message: message.into(), help: None }
    }

    #[cold]
    pub(crate) fn value(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Value, message: message.into(), help: None }
    }

    #[cold]
    pub(crate) fn arithmetic(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Arithmetic, message: message.into(), help: None }
    }

    #[cold]
    pub(crate) fn with_help(self, help: Option<&'static str>) -> Self {
        Self { help, ..self }
    }

    #[cold]
    pub(crate) fn division_by_zero() -> Self {
        Self::arithmetic("division by zero")
    }
}

/// Cuts `text` to its first 40 characters and an ellipsis, if it is longer, in constant time.
pub fn clip(text: &str) -> Cow<'_, str> {
    clip_to(text, CLIP_CHARACTERS)
}

pub(crate) fn clip_to(text: &str, characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(characters) {
        Some((end, _)) => Cow::Owned([&text[..end], "…"].concat()),
        None => Cow::Borrowed(text),
    }
}

/// A number with commas between its thousands.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// Clips `text` and puts it in quotes, with control characters escaped.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", clip(text))
}
