//! What an editor or a console asks about text that is still being typed.

use std::ops::Range;

use crate::token::{Kind, Text};
use crate::{SourceMap, grammar, lexer};

/// Whether a further line is needed to finish a text: it has an open bracket, string or comment, or its last statement
/// must go on. A text that is simply wrong is not incomplete.
pub fn is_incomplete(text: &str) -> bool {
    let mut sources = SourceMap::default();
    let Ok(id) = sources.add("", text) else { return false };
    grammar::parse_text(Text { whole: sources.file(id).text(), start: 0 }).cut_short
}

/// What a piece of text is, for choosing its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenClass {
    /// One of [`KEYWORDS`](crate::KEYWORDS), unless it follows a dot.
    Keyword,
    /// A variable, function, field or method.
    Name,
    /// An int, a float or a decimal.
    Number,
    /// A string, or an f-string apart from its holes.
    String,
    /// A comment of either kind.
    Comment,
    /// An operator, a bracket or a separator.
    Punctuation,
    /// Text that is no token.
    Invalid,
}

/// Classifies any text, however broken. The ranges are of its bytes, in order, and cover all but its white space.
/// A text that is too large to compile has none.
pub fn highlight(text: &str) -> Vec<(Range<usize>, TokenClass)> {
    if text.len() > SourceMap::MOST_BYTES {
        return Vec::new();
    }
    let lexed = lexer::lex(Text { whole: text, start: 0 });
    let mut pieces: Vec<_> = lexed.comments.iter().map(|&span| (span, TokenClass::Comment)).collect();
    let mut previous = Kind::LineEnd;
    for token in &lexed.tokens {
        let class = match token.kind {
            Kind::EndOfFile => break,
            kind if kind.is_keyword() && matches!(previous, Kind::Dot | Kind::QuestionDot) => TokenClass::Name,
            kind if kind.is_keyword() || kind == Kind::NotIn => TokenClass::Keyword,
            Kind::Name => TokenClass::Name,
            Kind::Number => TokenClass::Number,
            Kind::String | Kind::RawString => TokenClass::String,
            Kind::FormatOpen | Kind::FormatText | Kind::FormatSpec | Kind::FormatClose => TokenClass::String,
            Kind::Foreign => TokenClass::Invalid,
            _ => TokenClass::Punctuation,
        };
        pieces.push((token.span, class));
        previous = token.kind;
    }
    pieces.sort_by_key(|&(span, _)| span);
    pieces.into_iter().map(|(span, class)| (span.start as usize..span.end as usize, class)).collect()
}
