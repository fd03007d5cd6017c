//! What an editor or a console asks about text that is still being typed.

use std::ops::Range;

use crate::token::{Kind, Text};
use crate::{Arrange, SourceMap, grammar, layout, lexer};

/// Whether a further line is needed to finish a text: it has an open bracket, string or comment, or its last statement
/// must go on. A text that is simply wrong is not incomplete.
pub fn is_incomplete(text: &str) -> bool {
    let mut sources = SourceMap::default();
    let Ok(id) = sources.add("", text) else { return false };
    grammar::parse_text(Text { whole: sources.file(id).text(), start: 0 }, false).cut_short
}

/// Spares a console from asking [`is_incomplete`] after each line of a long entry, which would take quadratic time.
///
/// It keeps only the openers of what is still open, such as `[` and `"`, and lexes each new line after those.
#[derive(Debug, Default)]
pub struct Continuation {
    /// Outermost first.
    openers: Vec<String>,
    lines: usize,
    /// How often the whole entry has been asked about.
    asked: usize,
}

impl Continuation {
    /// Up to this many lines, the whole entry is asked about after each, since it may be wrong beyond mending.
    const SHORT_LINES: usize = 16;
    /// An entry that has been asked about this often ends at the next line that leaves nothing open.
    const MOST_ASKED: usize = 48;

    /// Whether an entry goes on after this, its next line. `is_incomplete` is called if only all of the entry can tell.
    pub fn goes_on(&mut self, line: &str, is_incomplete: impl FnOnce() -> bool) -> bool {
        let is_open = self.take_in(line);
        self.lines += 1;
        if is_open && self.lines > Self::SHORT_LINES {
            return true;
        }
        self.asked += 1;
        self.asked <= Self::MOST_ASKED && is_incomplete()
    }

    /// Whether the tokens alone say that the entry must go on. A line with none does not end it.
    fn take_in(&mut self, line: &str) -> bool {
        // A line can close no more openers than it has bytes. The innermost that is left may be an f-string's hole.
        let reached = self.openers.split_off(self.openers.len().saturating_sub(line.len() + 2));
        let whole = &format!("{} {line}", reached.join(" "));
        let (text, line_start) = (Text { whole, start: 0 }, (whole.len() - line.len()) as u32);
        let lexed = lexer::lex(text);
        self.openers.extend(lexed.unclosed.iter().map(|&span| text.under(span).to_owned()));
        let last = lexed.tokens.iter().rfind(|token| token.kind != Kind::EndOfFile && token.span.end > line_start);
        let needs_more = last.is_none_or(|token| layout::needs_more(token.kind));
        lexed.imbalance.map_or(needs_more, |imbalance| imbalance.cut_short)
    }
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
    pieces.arrange_by_key(|&(span, _)| span);
    pieces.into_iter().map(|(span, class)| (span.start as usize..span.end as usize, class)).collect()
}
