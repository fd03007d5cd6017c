//! The grammar, in chumsky, over tokens that the layout pass has settled.
//!
//! One token decides each choice, so nothing is parsed twice and the tree can be built as the parser goes. A rule that
//! has begun and cannot go on records what it expected; every rule then fails until the enclosing statement or arm
//! has reported it and skipped to its own end.

mod builder;
mod expression;
mod pattern;
mod rule;
mod statement;

use chumsky::Parser;
use chumsky::extra::SimpleState;

use self::builder::Builder;
use crate::token::Text;
use crate::tree::{Block, Tree};
use crate::{Diagnostic, SourceFile, habits, layout, lexer};

/// How deep source may nest.
pub const MOST_NESTING: usize = 256;

/// The most errors that [`parse`] reports for one file.
pub const MOST_ERRORS: usize = 50;

/// Parses a file. The diagnostics are errors, in the order of their places. If there are any, the tree lacks the
/// statements that could not be parsed.
pub fn parse(file: &SourceFile) -> (Tree, Vec<Diagnostic>) {
    let Parsed { tree, errors, .. } = parse_text(Text { whole: file.text(), start: file.start() });
    (tree, errors)
}

/// All that is learned by parsing a text.
#[derive(Default)]
pub(crate) struct Parsed {
    pub tree: Tree,
    pub errors: Vec<Diagnostic>,
    /// Whether the text stops in the middle of something that a further line could finish.
    pub cut_short: bool,
}

pub(crate) fn parse_text(text: Text<'_>) -> Parsed {
    let lexed = lexer::lex(text);
    let mut parsed = Parsed { errors: lexed.errors, ..Parsed::default() };
    if let Some(imbalance) = lexed.imbalance {
        // With brackets or quotes out of step, whatever else the parser found would be guesswork.
        let habit = habits::behind_imbalance(text, &lexed.tokens, imbalance.error.span);
        parsed.cut_short = imbalance.cut_short && habit.is_none();
        parsed.errors.push(habit.unwrap_or(imbalance.error));
    } else {
        let tokens = layout::lay_out(text, &lexed.tokens);
        drop(lexed.tokens);
        let mut state = SimpleState(Builder::new(text, &tokens));
        let statements = statement::file().parse_with_state(&tokens, &mut state).into_output().unwrap_or_default();
        parsed.cut_short = state.cut_short;
        parsed.tree = state.0.finish(Block { statements, span: text.span(0..text.whole.len()) }, &mut parsed.errors);
    }
    parsed.errors.sort_by_key(|error| error.span.start);
    parsed.errors.truncate(MOST_ERRORS);
    parsed
}
