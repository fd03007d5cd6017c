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
use crate::{Diagnostic, SourceFile, explain, layout, lexer};

/// How deep source may nest.
pub const MOST_NESTING: usize = 256;

/// The most errors that [`parse`] reports for one file.
pub const MOST_ERRORS: usize = 20;

/// Parses a file. The diagnostics are errors, in the order of their places. If there are any, the tree lacks the
/// statements that could not be parsed.
pub fn parse(file: &SourceFile) -> (Tree, Vec<Diagnostic>) {
    let text = Text { whole: file.text(), start: file.start() };
    let lexed = lexer::lex(text);
    let (mut tree, mut errors) = (Tree::default(), lexed.errors);
    if let Some(imbalance) = lexed.imbalance {
        // With brackets or quotes out of step, whatever else the parser found would be guesswork.
        errors.push(explain::imbalance(text, &lexed.tokens, imbalance.error));
    } else {
        let tokens = layout::lay_out(text, &lexed.tokens);
        let mut state = SimpleState(Builder::new(text, &tokens));
        let statements = statement::file().parse_with_state(&tokens, &mut state).into_output().unwrap_or_default();
        tree = state.0.finish(Block { statements, span: text.span(0..text.whole.len()) }, &mut errors);
    }
    errors.sort_by_key(|error| error.span.start);
    errors.truncate(MOST_ERRORS);
    (tree, errors)
}
