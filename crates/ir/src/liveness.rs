//! Where each local is live, as one interval over the blocks in their order.
//!
//! Every edge but a loop's goes forward, so a local is live at most from its first write to its last use, and on to the
//! end of any loop that it was written before. That takes one pass, where a dataflow could be quadratic.

use crate::{Function, Local, Loop};

/// A moment in a function. The `n`th operation, exits included, reads at `2n + 2` and writes at `2n + 3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(pub u32);

impl Point {
    /// When the inputs are written.
    pub const ENTRY: Self = Self(1);

    /// When the `index`th operation reads.
    pub fn reading(index: usize) -> Self {
        Self(2 * index as u32 + 2)
    }

    /// When the `index`th operation writes.
    pub fn writing(index: usize) -> Self {
        Self(2 * index as u32 + 3)
    }
}

/// The life of a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// Its first write.
    pub start: Point,
    /// The last point at which it may be needed or written.
    pub end: Point,
    /// How many operands name it.
    pub reads: u32,
}

/// The life of every local of a function.
#[derive(Clone, Debug)]
pub struct Liveness {
    intervals: Vec<Option<Interval>>,
}

impl Liveness {
    /// Analyses a function.
    pub fn of(function: &Function) -> Self {
        let mut intervals = vec![None; function.locals.len()];
        intervals[..function.inputs()].fill(Some(Interval { start: Point::ENTRY, end: Point::ENTRY, reads: 0 }));
        let mut starts = Vec::with_capacity(function.blocks.len() + 1);
        let mut index = 0;
        let mut note = |index: usize, reads: &mut dyn Iterator<Item = Local>, dst: Option<Local>| {
            let (reading, writing) = (Point::reading(index), Point::writing(index));
            for (local, point) in reads.map(|local| (local, reading)).chain(dst.map(|local| (local, writing))) {
                let interval = intervals[local.index()].get_or_insert(Interval { start: point, end: point, reads: 0 });
                interval.end = point;
                interval.reads += u32::from(point == reading);
            }
        };
        function.blocks.visit(|_, block| {
            starts.push(index);
            for op in &block.ops {
                note(index, &mut op.reads(), op.dst);
                index += 1;
            }
            note(index, &mut block.exit.reads(), block.exit.dst);
            index += 1;
        });
        starts.push(index);

        let span = |Loop { header, last }| {
            (Point::reading(starts[header.index()]), Point::writing(starts[last.index() + 1] - 1))
        };
        let loops: Vec<_> = function.loops().into_iter().map(span).collect();
        extend_over_loops(&mut intervals, &loops);
        // The unwinder needs a running thunk, to make it ready to run again.
        if let (crate::FunctionKind::Thunk, Some(thunk)) =
            (function.kind, intervals.first_mut().and_then(Option::as_mut))
        {
            thunk.end = Point::reading(index);
        }
        Self { intervals }
    }

    /// The life of a local, unless nothing names it.
    pub fn interval(&self, local: Local) -> Option<Interval> {
        self.intervals[local.index()]
    }

    /// Every local that something names, with its life.
    pub fn iter(&self) -> impl Iterator<Item = (Local, Interval)> + '_ {
        (0..).map(Local).zip(&self.intervals).filter_map(|(local, interval)| Some((local, (*interval)?)))
    }
}

/// `loops` are in order of their starts.
fn extend_over_loops(intervals: &mut [Option<Interval>], loops: &[(Point, Point)]) {
    let mut parents: Vec<Option<usize>> = Vec::with_capacity(loops.len());
    for (index, &(start, _)) in loops.iter().enumerate() {
        let parent = std::iter::successors(index.checked_sub(1), |&at| parents[at]).find(|&at| loops[at].1 > start);
        parents.push(parent);
    }
    for interval in intervals.iter_mut().flatten() {
        let latest = loops.partition_point(|&(start, _)| start <= interval.end).checked_sub(1);
        let entered = std::iter::successors(latest, |&at| parents[at]).take_while(|&at| loops[at].0 > interval.start);
        interval.end = entered.map(|at| loops[at].1).fold(interval.end, Point::max);
    }
}
