//! Puts a failure of the parser into words.

use std::borrow::Cow;

use crate::render::visible;
use crate::token::{Kind, Text, Token};
use crate::{Diagnostic, Span, habits};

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

    /// The form of the construct that was begun.
    fn reminder(self) -> Option<&'static str> {
        Some(match self {
            Self::ArmEnd => "an arm of several statements needs braces: `pattern => { … }`",
            Self::Arrow => "an arm looks like `pattern => value` or `pattern if guard => value`",
            Self::As | Self::Path => "an import looks like `import \"tax.toll\" as tax`",
            Self::Body => "a body always stands in braces",
            Self::Catch => "write `try { … } catch error { … }`",
            Self::Colon | Self::Key => "an entry looks like `name: value`, `\"any text\": value` or `[key]: value`",
            Self::Fields | Self::Method => "a struct looks like `struct Point(x, y) { fn norm(self) { … } }`",
            Self::In => "a loop looks like `for item in items { … }`",
            Self::RestName => "write `...rest`, or `..._` to ignore the other items",
            Self::Value => "a variable starts with a value, as in `var total = 0`",
            _ => return None,
        })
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

impl<'a> Failure<'a> {
    /// The kind of the token at an index, which may be out of range.
    pub(crate) fn kind(&self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::EndOfFile, |token| token.kind)
    }

    /// The spelling of the token at an index, which may be out of range.
    pub(crate) fn spelling(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| self.text.under(token.span))
    }

    /// The index of the token before the one that does not fit; out of range if there is none.
    pub(crate) fn previous(&self) -> usize {
        self.at.wrapping_sub(1)
    }

    pub(crate) fn explain(&self) -> Diagnostic {
        habits::behind_failure(self).or_else(|| self.broken_rule()).unwrap_or_else(|| self.mismatch())
    }

    /// An error at the token that does not fit.
    pub(crate) fn error(&self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.tokens[self.at].span, message).with_help(help)
    }

    /// Names the rule of the language that is broken, where that says more than what was expected.
    fn broken_rule(&self) -> Option<Diagnostic> {
        use Expected as E;
        let (found, next, previous) = (self.kind(self.at), self.kind(self.at + 1), self.kind(self.previous()));
        let word = self.spelling(self.at);
        let is_guarded = || self.tokens[self.start..self.at].iter().any(|token| token.kind == Kind::If);
        let wants_name = matches!(self.expected, E::Name | E::FunctionName | E::Pattern | E::RestName | E::Key);
        let is_used_as_name = next.assigns() || next.closes() || matches!(next, Kind::Comma | Kind::Dot);
        Some(match (self.expected, found) {
            (_, Kind::Foreign) => {
                let character = word.chars().next()?;
                let code = format!("U+{:04X}", u32::from(character));
                if character == '\0' {
                    self.error("the text has a NUL character, as UTF-16 does", "save the file as UTF-8")
                } else if character.is_whitespace() || visible(character) != character {
                    let message = format!("the invisible character {code} is not allowed here");
                    let error = self.error(message, "delete it, or type a space");
                    let is_space = matches!(character, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}');
                    if is_space { error.with_fix(self.tokens[self.at].span, " ") } else { error }
                } else {
                    let message = format!("`{}` ({code}) has no meaning here", clip(word));
                    self.error(message, "if it is meant as text, put it in quotes")
                }
            }
            (E::Key, _) if found.is_keyword() && !is_used_as_name => return None,
            _ if found.is_keyword() && (wants_name || self.expected == E::Expression && is_used_as_name) => self.error(
                format!("`{word}` is a keyword, so it cannot be a name"),
                format!("choose another, such as `{word}_`"),
            ),
            (E::Expression, Kind::While | Kind::For) => self.error(
                "a loop is not an expression",
                "write it as a statement; to build a list from another, use `map` or `filter`",
            ),
            (E::Expression, Kind::Let | Kind::Var | Kind::Fn | Kind::Struct | Kind::Import) => self.error(
                format!("`{word}` starts a statement, but an expression is needed here"),
                "finish the expression before it, or put the statement in a block: `{ … }`",
            ),
            (E::Expression | E::StatementEnd, Kind::Else) => self.error(
                "this `else` has no `if`",
                "`else` must follow the `}` of an `if`, and in a session be on its line",
            ),
            (E::Expression | E::StatementEnd, Kind::Catch) => self.error(
                "this `catch` has no `try`",
                "`catch` must follow the `}` of a `try`, and in a session be on its line",
            ),
            (E::Expression, Kind::Dot) if next == Kind::Number => self
                .error("a number must start with a digit", format!("write `0.{}`", clip(self.spelling(self.at + 1)))),
            (E::Expression, Kind::Dot | Kind::QuestionDot) if self.at == 0 => self.error(
                format!("there is no value before this `{word}`"),
                "a session runs each entry once it is whole: end the line before with the dot, or `:load` a file",
            ),
            (E::ArmEnd, Kind::Arrow) | (E::Expression, Kind::ParenClose) | (E::Paren, Kind::Comma)
                if is_guarded() && (found == Kind::Arrow || self.is_in_parameters()) =>
            {
                self.error("a lambda in a guard must stand inside brackets", "put it in parentheses: `(x => …)`")
            }
            (E::RangeEnd, Kind::Greater | Kind::Arrow) if previous == Kind::RangeInclusive => self.error(
                "`..=` needs a number after it",
                "for a range with no end, write `..` and a space, as in `750.. => …`",
            ),
            (E::RangeEnd, _) | (E::Arrow | E::Value | E::Pattern, Kind::Range | Kind::RangeInclusive) => {
                range_ends(self.tokens[self.at].span)
            }
            (E::Body | E::Paren | E::CommaOrParen | E::CommaOrBracket | E::CommaOrBrace | E::Bracket, _)
            | (E::StatementEnd | E::ArmEnd | E::HoleEnd, _)
                if found.assigns() && previous.ends_operand() =>
            {
                self.error(
                    "an assignment is not an expression",
                    "to compare, write `==`; to assign, use a statement of its own",
                )
            }
            _ => return None,
        })
    }

    /// Whether a `=>` follows the bracket that holds the token that does not fit.
    pub(crate) fn is_in_parameters(&self) -> bool {
        let closer = self.tokens[self.at..].iter().position(|token| token.kind.closes());
        closer.is_some_and(|closer| self.kind(self.at + closer + 1) == Kind::Arrow)
    }

    fn mismatch(&self) -> Diagnostic {
        let token = self.tokens[self.at];
        let found = match token.kind {
            Kind::LineEnd => "the end of the line".to_owned(),
            Kind::EndOfFile => "the end of the script".to_owned(),
            Kind::String | Kind::RawString | Kind::FormatOpen => "a string".to_owned(),
            _ => format!("`{}`", clip(self.spelling(self.at))),
        };
        let expected = self.expected.words();
        let mut error = Diagnostic::error(token.span, format!("expected {expected}, found {found}"))
            .with_label(token.span, format!("expected {expected}"));
        error.help = self.expected.reminder().map(str::to_owned);
        if token.starts_line && self.at > self.start {
            let last = self.tokens[self.previous()].span;
            error = error.with_label(last, "after this");
            // Only a key is sure to start an item. Anything else may lack an operator before it.
            if self.expected == Expected::CommaOrBrace && self.kind(self.at + 1) == Kind::Colon {
                let end = Span { start: last.end, end: last.end };
                error =
                    error.with_help("entries need a `,` between them, also at the end of a line").with_fix(end, ",");
            }
        }
        error
    }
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
