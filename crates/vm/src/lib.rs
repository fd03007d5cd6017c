//! The register machine that runs Tollgate's bytecode, with its values, heap, caches and builtins.

#![forbid(unsafe_code)]

pub mod builtins;
pub mod data;
pub mod fault;
pub mod heap;
pub mod operators;
pub mod runtime;
pub mod value;

pub use tollgate_syntax::tree::{BinaryOperator, UnaryOperator};
