//! The priced graph of each script, function and thunk: how it is made from a syntax tree, and what is done to it.

#![forbid(unsafe_code)]

mod blocks;
mod constructs;
mod document;
mod exports;
mod frequency;
mod graph;
mod host;
mod listing;
mod liveness;
mod lower;
mod operation;
mod passes;
mod program;
mod reports;
mod resolve;
mod size;
mod unit;
mod validate;

pub use blocks::{Blocks, Outline};
pub use constructs::Construct;
pub use document::{After, Document, Member, Word};
pub use exports::{Export, ModuleId, Namespace};
pub use frequency::{BlockMass, BranchProbability, Frequencies, MIN_PROBABILITY, multiply_saturate};
pub use graph::{Block, BlockId, Function, FunctionKind, Local, LocalKind, Locals, Loop};
pub use host::{Arity, Host, HostName};
pub use listing::Listing;
pub use liveness::{Interval, Liveness, Point};
pub use operation::{Exit, Missing, Op, OpKind, Operand, Operands, Probe, Test};
pub use passes::optimize;
pub use program::{
    Constant, DecimalId, FormatId, FunctionId, Global, GlobalId, GlobalSource, HostId, KeysId, Program, StructId,
    StructType, TextId, step_price,
};
pub use resolve::{Definition, DefinitionId, DefinitionKind, Occurrence, Target, Usage};
pub use size::{namespace_bytes, table_bytes, vec_bytes};
pub use tollgate_syntax::tree::{BinaryOperator, UnaryOperator};
pub use tollgate_syntax::{SourceMap, Span};
pub use unit::Unit;
pub use validate::validate;

/// Runs one level of a recursion over the syntax tree. Source nests only 256 deep, but with a dozen levels of precedence
/// in each, which in a debug build is more than a small thread stack holds.
fn with_stack<T>(recurse: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 1 << 20, recurse)
}

/// Declares a type of index.
macro_rules! index {
    ($(#[$doc:meta] $name:ident;)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// Its place in its table.
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
use index;
