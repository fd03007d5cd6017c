//! Puts a failure of the parser into words.

use std::borrow::Cow;

use crate::token::{Kind, Text, Token};
use crate::{Diagnostic, Span};

/// What the parser needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expected {
    ArmEnd,
    Arrow,
    As,
    Body,
    Bracket,
    Catch,
    Colon,
    CommaOrBrace,
    CommaOrBracket,
    CommaOrParen,
    Expression,
    Field,
    Fields,
    FunctionName,
    HoleEnd,
    In,
    Key,
    Method,
    Name,
    Parameters,
    Paren,
    Path,
    Pattern,
    RangeEnd,
    RestName,
    StatementEnd,
    Value,
}

impl Expected {
    fn words(self) -> &'static str {
        match self {
            Self::ArmEnd => "`,` or a new line",
            Self::Arrow => "`=>`",
            Self::As => "`as` and a name",
            Self::Body => "`{`",
            Self::Bracket => "`]`",
            Self::Catch => "`catch`",
            Self::Colon => "`:`",
            Self::CommaOrBrace => "`,` or `}`",
            Self::CommaOrBracket => "`,` or `]`",
            Self::CommaOrParen => "`,` or `)`",
            Self::Expression => "an expression",
            Self::Field => "the name of a field or method",
            Self::Fields => "`(` and the struct's fields",
            Self::FunctionName => "the function's name",
            Self::HoleEnd => "`}` or `:`",
            Self::In => "`in`",
            Self::Key => "a key",
            Self::Method => "a method",
            Self::Name => "a name",
            Self::Parameters => "`(` and the function's parameters",
            Self::Paren => "`)`",
            Self::Path => "a path in quotes",
            Self::Pattern => "a pattern",
            Self::RangeEnd => "a number",
            Self::RestName => "a name or `_`",
            Self::StatementEnd => "`;` or a new line",
            Self::Value => "`=` and a value",
        }
    }
}

/// A token that does not fit, with its surroundings.
pub(crate) struct Failure<'a> {
    pub text: Text<'a>,
    pub tokens: &'a [Token],
    /// The index of the first token of the innermost statement or arm.
    pub start: usize,
    /// The index of the token that does not fit.
    pub at: usize,
    pub expected: Expected,
}

impl Failure<'_> {
    pub(crate) fn explain(&self) -> Diagnostic {
        let token = self.tokens[self.at];
        let found = match token.kind {
            Kind::LineEnd => "the end of the line".to_owned(),
            Kind::EndOfFile => "the end of the script".to_owned(),
            Kind::String | Kind::RawString | Kind::FormatOpen => "a string".to_owned(),
            _ => format!("`{}`", clip(self.text.under(token.span))),
        };
        let _ = self.start;
        Diagnostic::error(token.span, format!("expected {}, found {found}", self.expected.words()))
    }
}

pub(crate) fn imbalance(_: Text<'_>, _: &[Token], error: Diagnostic) -> Diagnostic {
    error
}

pub(crate) fn range_ends(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the ends of a range pattern must be number literals")
        .with_help("test other bounds in a guard: `x if low <= x && x < high`")
}

/// A spelling, cut short enough to be quoted.
pub(crate) fn clip(spelling: &str) -> Cow<'_, str> {
    const MOST_CHARACTERS: usize = 40;
    match spelling.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => Cow::Owned(format!("{}…", &spelling[..end])),
        None => Cow::Borrowed(spelling),
    }
}
