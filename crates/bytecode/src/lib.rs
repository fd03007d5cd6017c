//! The instruction set, and the way from a graph to it: register allocation, block layout and emission.

#![forbid(unsafe_code)]

mod emit;
mod info;
mod instruction;
mod listing;
mod operands;
mod program;
mod registers;

pub use info::Info;
pub use instruction::{Instruction, Op};
pub use listing::listing;
pub use operands::{
    Address, CaptureIndex, ConstantId, Declaration, NearConstant, Packed, Reg, SiteId, WideSiteId, Window,
};
pub use program::{Code, Operator, Options, Program, Site, SiteKind, WalkSlot};
pub use registers::RegisterAlloc;
pub use tollgate_ir as ir;
