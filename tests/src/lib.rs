//! What the test suite and the fuzz targets share: a way to run a script under every engine option, the promises that
//! must hold of any script, and a generator of scripts.

#![forbid(unsafe_code)]

mod generator;
mod promises;
mod run;

pub use generator::{PRELUDE, generate};
pub use promises::{check_explained, check_limit, check_memory, check_modes};
pub use run::{Limits, Mode, Outcome, Runner, Script, Stop};
