//! The register machine that runs Tollgate's bytecode, with its values, heap, caches and builtins.

#![forbid(unsafe_code)]

pub mod builtins;
mod caches;
pub mod data;
pub mod explainer;
pub mod fault;
pub mod habits;
pub mod heap;
pub mod lease;
mod machine;
pub mod operators;
pub mod profiler;
pub mod runtime;
mod tag;
pub mod value;

pub use caches::NodeCost;
pub use machine::{
    Answer, Aside, Event, Failure, FailureKind, LoopEntry, Machine, Observer, Settings, SiteReport, Ticket, TraceEntry,
};
pub use tollgate_bytecode::ir::{BinaryOperator, UnaryOperator};
