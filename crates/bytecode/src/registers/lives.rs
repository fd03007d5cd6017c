//! When each place of a frame holds a value that is still needed, so that a collection can clear the others.
//!
//! A frame's *cells* are its spill slots followed by its registers, which is how they lie in the stack. The table has
//! one row for each value rather than a set for each instruction, so it stays linear in a function of any width.

use tollgate_ir::Point;

/// A cell holds a needed value after `start`, up to and including `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Life {
    pub(super) cell: u32,
    pub(super) start: Point,
    pub(super) end: Point,
}

/// Those of the first `cells` that hold nothing needed at a point. `lives` are sorted, and those of one cell are apart.
pub(crate) fn dead_cells(lives: &[Life], cells: u32, point: Point) -> impl Iterator<Item = u32> {
    (0..cells).filter(move |&cell| {
        let begun = &lives[..lives.partition_point(|life| (life.cell, life.start) < (cell, point))];
        begun.last().is_none_or(|life| life.cell != cell || life.end < point)
    })
}
