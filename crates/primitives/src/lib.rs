//! The operations on numbers, times, regexes, networks, versions and JSON text that need no heap.
//!
//! Every function gives the same result on every platform and never panics. Nothing here knows a price: a function
//! whose time depends on its arguments says how, so that its caller can pay first.

#![forbid(unsafe_code)]

pub mod buffer;
mod duration;
mod error;
pub mod format;
pub mod json;
mod network;
pub mod number;
pub mod regex;
mod time;
mod version;
mod zone;

pub use duration::Duration;
pub use error::{Error, ErrorKind, clip, grouped};
pub use format::FormatSpec;
pub use network::in_network;
pub use number::Number;
pub use regex::Regex;
pub use rust_decimal::Decimal;
pub use time::Time;
pub use version::compare_versions;
