//! Passes over nested data: comparing, hashing, copying, showing and converting it.
//!
//! Data may be shared or cyclic, so each general pass is iterative, pays node by node and stops at [`MOST_DEPTH`]. What it
//! charges follows from the data as a script sees it, and is within the formula of its traversal.

mod compare;
mod copy;
mod cursor;
mod handover;
mod json;
mod quick;
mod sequence;
mod show;
mod sort;
mod unique;
mod writer;

pub(crate) use self::compare::key_order;
pub use self::compare::{equal, order, short_rank, total_order};
pub(crate) use self::copy::{copy, merged};
pub use self::cursor::MOST_DEPTH;
pub use self::handover::{pay_for_handover, pay_for_uncaught};
pub use self::json::{read_input, read_json};
pub(crate) use self::sequence::{Sequence, count_value, from_either_end, saturate};
pub use self::show::{clipped, clipped_to, concat, described, literal, show, write_json};
pub(crate) use self::sort::sorted_order;
pub(crate) use self::unique::{difference, intersection, unique};
pub(crate) use self::writer::Writer;
