//! From text to a syntax tree, and the diagnostics that every later phase reports through.

#![forbid(unsafe_code)]

mod diagnostic;
mod editing;
mod explain;
mod grammar;
mod habits;
pub mod hashing;
mod layout;
mod lexer;
mod literal;
mod mend;
mod render;
mod sorting;
mod source;
pub mod stack;
mod suggest;
mod token;
pub mod tree;

pub use diagnostic::{Diagnostic, Severity};
pub use editing::{Continuation, TokenClass, highlight, is_incomplete};
pub use grammar::{MOST_ERRORS, MOST_NESTING, parse, parse_with_tokens};
pub use lexer::count_tokens;
pub use render::{contrasted, one_line, render};
pub use sorting::Arrange;
pub use source::{FileId, Position, SourceFile, SourceMap, SourceTooLarge, Span};
pub use suggest::{closest, edits, is_name};
pub use token::{KEYWORDS, Kind as TokenKind, Token};
