//! The grammar, in chumsky, over tokens that the layout pass has settled.
//!
//! One token decides each choice, so nothing is parsed twice and the tree can be built as the parser goes.
//!
//! A rule that has begun always gives a node. If it cannot go on, it reports what it expected and the parser *stalls*:
//! it sees no more tokens, so each open rule finishes at once, with a placeholder for what it lacks. The first rule that
//! finds a token of its own further on (a comma, a closer, the `{` of a body, the end of the statement) skips to it, and
//! parsing resumes. So `f(a +, b)` is a call with two arguments. Only the first failure of a statement is reported.

mod builder;
mod expression;
mod pattern;
mod rule;
mod statement;

use chumsky::Parser;
use chumsky::extra::SimpleState;

use self::builder::Builder;
use crate::token::{Kind, Text, Token};
use crate::tree::{Block, Tree};
use crate::{Arrange, Diagnostic, SourceFile, Span, habits, layout, lexer, mend};

/// How deep source may nest.
pub const MOST_NESTING: usize = 256;

/// The most errors that [`parse`] reports for one file.
pub const MOST_ERRORS: usize = 50;

/// Parses a file. The diagnostics are errors, in the order of their places. If there are any, the tree holds as much
/// as could be made of the text.
pub fn parse(file: &SourceFile) -> (Tree, Vec<Diagnostic>) {
    let Parsed { tree, errors, .. } = parse_text(Text { whole: file.text(), start: file.start() }, false);
    (tree, errors)
}

/// As [`parse`], and also gives every token in order, comments included. Only white space lies between them.
///
/// Their kinds are those that the parser saw: a `{` that opens a map is `MapOpen`, and a keyword that names a field is
/// `Name`.
pub fn parse_with_tokens(file: &SourceFile) -> (Tree, Vec<Token>, Vec<Diagnostic>) {
    let Parsed { tree, tokens, errors, .. } = parse_text(Text { whole: file.text(), start: file.start() }, true);
    (tree, tokens, errors)
}

/// All that is learned by parsing a text.
#[derive(Default)]
pub(crate) struct Parsed {
    pub tree: Tree,
    /// Empty unless they were asked for.
    pub tokens: Vec<Token>,
    pub errors: Vec<Diagnostic>,
    /// Whether the text stops in the middle of something that a further line could finish.
    pub cut_short: bool,
}

pub(crate) fn parse_text(text: Text<'_>, keeps_tokens: bool) -> Parsed {
    let mut lexed = lexer::lex(text);
    let mut parsed = Parsed { errors: std::mem::take(&mut lexed.errors), ..Parsed::default() };
    let guess = lexed.imbalance.take().map(|imbalance| {
        let habit = habits::behind_imbalance(text, &lexed.tokens, imbalance.error.span);
        parsed.cut_short = imbalance.cut_short && habit.is_none();
        parsed.errors.push(habit.unwrap_or(imbalance.error));
        mend::quotes(text, &mut lexed)
    });
    let tokens = match guess {
        None => layout::lay_out(text, &lexed.tokens),
        Some(_) => layout::lay_out(text, &mend::brackets(text, &lexed.tokens)),
    };
    if keeps_tokens {
        parsed.tokens = every_token(text, &lexed.tokens, &tokens, &lexed.comments);
    }
    drop(lexed);
    let mut state = SimpleState(Builder::new(text, &tokens));
    let statements = statement::file().parse_with_state(&tokens, &mut state).into_output().unwrap_or_default();
    let cut_short = state.cut_short;
    let mut errors;
    (parsed.tree, errors) = state.0.finish(Block { statements, span: text.span(0..text.whole.len()) });
    match guess {
        // With brackets or quotes out of step, whatever else the parser found may be the fault of the guess.
        Some(guess) => mend::doubt(&mut parsed.tree, guess),
        None => {
            parsed.cut_short = cut_short;
            parsed.errors.append(&mut errors);
        }
    }
    parsed.errors.arrange_by_key(|error| error.span.start);
    parsed.errors.truncate(MOST_ERRORS);
    parsed
}

/// The tokens that are `written` and the comments between them, with the kinds that they have once `settled`.
fn every_token(text: Text<'_>, written: &[Token], settled: &[Token], comments: &[Span]) -> Vec<Token> {
    let has_text = |token: &&Token| token.span.start < token.span.end;
    let mut settled = settled.iter().filter(has_text).peekable();
    let mut comments = comments.iter().peekable();
    let mut all: Vec<Token> = Vec::with_capacity(written.len() + comments.len());
    let mut push = |kind, span: Span| {
        let follows_line_end = |last: &Token| text.under(Span { start: last.span.end, end: span.start }).contains('\n');
        all.push(Token { kind, starts_line: all.last().is_none_or(follows_line_end), reach: 0, span });
    };
    for token in written.iter().filter(has_text).map(Some).chain([None]) {
        while let Some(&span) = comments.next_if(|span| token.is_none_or(|token| span.start < token.span.start)) {
            push(if text.under(span).starts_with("/*") { Kind::BlockComment } else { Kind::LineComment }, span);
        }
        if let Some(token) = token {
            push(settled.next_if(|settled| settled.span == token.span).unwrap_or(token).kind, token.span);
        }
    }
    all
}
