//! What the analysis knows at one point of a script. Each type describes a set of possibilities, and `join` describes at
//! least the union of two.

mod bound;
mod heap;
mod number;
mod share;
mod state;
mod value;

pub(crate) use self::bound::{Anchor, Bound};
pub(crate) use self::heap::{Address, Heap, Kind, Object};
pub(crate) use self::number::Interval;
pub(crate) use self::share::{Bulk, Share, Total};
pub(crate) use self::state::{Facet, Locals, Quantity, State};
pub(crate) use self::value::{Atom, Filler, Kinds, Name, Range, Text, Value};
