//! From text to a syntax tree, and the diagnostics that every later phase reports through.

#![forbid(unsafe_code)]

mod diagnostic;
mod source;
pub mod tree;

pub use diagnostic::{Diagnostic, Severity};
pub use source::{FileId, Position, SourceFile, SourceMap, SourceTooLarge, Span};
