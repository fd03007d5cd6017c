//! What things cost, and the account of what a run has spent.

#![forbid(unsafe_code)]

mod accumulator;
mod amount;
mod builtins;
pub mod formula;
mod meter;
mod prices;
mod work;

pub use accumulator::{CostAccumulator, Full, OpenLoop, Scope};
pub use amount::Amount;
pub use builtins::{Builtin, Constant, Receiver, Walk};
pub use meter::{Admission, Halt, Meter};
pub use prices::{Price, PriceList, Rate};
pub use work::{Arithmetic, Numbers, Work};
