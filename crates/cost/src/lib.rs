//! What things cost, and the account of what a run has spent.

#![forbid(unsafe_code)]

mod accumulator;
mod builtins;
pub mod formula;
mod meter;
mod prices;

pub use accumulator::{CostAccumulator, Full, OpenLoop, Scope};
pub use builtins::{Builtin, Constant, Receiver, Walk};
pub use meter::{Admission, Halt, Meter};
pub use prices::{Price, PriceList, Rate};
