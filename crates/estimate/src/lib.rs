//! What a script will cost, found without running it: a bound that no fitting input can exceed, and an expected cost.
//!
//! Both come from one abstract execution of the unoptimised graph. For the bound it takes the largest sizes and the
//! dearer way at each branch; for the expected cost, usual sizes and the mean by the branches' probabilities.

#![forbid(unsafe_code)]

mod allowance;
mod analysis;
mod domain;
mod ledger;
pub mod outline;
mod reason;
mod rough;

use std::collections::BTreeMap;

use tollgate_ir::{FunctionId, HostId, HostName, Program, Span};

use crate::analysis::Analysis;
use crate::ledger::Aim;
pub use crate::outline::{Caps, Outline, SchemaError};

/// What the host has declared of its functions and values.
pub trait Hosts {
    /// The name that scripts know it by.
    fn name(&self, item: HostName) -> &str;

    /// What a call of a function costs when its arguments' lengths add up to `size`: the bytes of strings, and the items of
    /// lists, ranges and maps. It must rise with the size, and saturate.
    fn price(&self, function: HostId, size: u64) -> u64;

    /// What a value is, or what a function returns, if that is declared.
    fn outline(&self, item: HostName) -> Option<&Outline>;
}

/// What a run is given.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// What `input` may be.
    pub input: &'a Outline,
    /// The host's functions and values.
    pub hosts: &'a dyn Hosts,
}

/// What a run will cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// The cost of a usual run. It is never over the bound.
    pub expected: u64,
    /// The most that a run can cost, whether it succeeds or fails.
    pub bound: Result<u64, Unbounded>,
    /// The lines that make up the bound, or without one the expected cost, dearest first.
    pub lines: Vec<Line>,
    /// If there is a bound and no run can succeed, a place at which runs fail.
    pub failure: Option<Span>,
}

/// Why there is no bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unbounded {
    /// What has no limit on its cost.
    pub span: Span,
    /// Why not.
    pub reason: String,
    /// What would give it one.
    pub help: String,
}

/// The part of a cost that is counted on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// Something that starts on the line.
    pub span: Span,
    /// Its units, to the nearest.
    pub cost: u64,
}

/// Estimates a run of `entry`, the top level of a script or of a session's entry. What earlier entries have defined
/// may be anything.
pub fn estimate(program: &Program, entry: FunctionId, setting: Setting<'_>) -> Estimate {
    let worst = Analysis::new(program, setting, Aim::Worst).run(entry);
    let typical =
        Analysis::new(program, setting, Aim::Typical).run(entry).unwrap_or_else(|_| rough::cost(program, entry));
    let expected = typical.units.round() as u64;
    match worst {
        Ok(worst) => {
            let bound = worst.units.ceil() as u64;
            Estimate {
                expected: expected.min(bound),
                bound: Ok(bound),
                lines: worst.lines(program),
                failure: worst.failure,
            }
        }
        Err(unbounded) => Estimate { expected, bound: Err(unbounded), lines: typical.lines(program), failure: None },
    }
}

/// A finite cost with its parts.
struct Bill {
    units: f64,
    spans: BTreeMap<Span, f64>,
    /// Where runs fail, if they all do.
    failure: Option<Span>,
}

impl Bill {
    fn lines(&self, program: &Program) -> Vec<Line> {
        let mut lines: Vec<(Span, f64)> = Vec::new();
        let mut last_line = None;
        for (&span, &units) in &self.spans {
            let file = program.sources.file_of(span);
            let line = Some((file, program.sources.file(file).line_of(span.start)));
            let goes_on = std::mem::replace(&mut last_line, line) == line;
            match lines.last_mut().filter(|_| goes_on) {
                Some((_, sum)) => *sum += units,
                None => {
                    lines.push((span, units));
                }
            }
        }
        let mut lines: Vec<_> =
            lines.into_iter().map(|(span, units)| Line { span, cost: units.round() as u64 }).collect();
        lines.retain(|line| line.cost > 0);
        lines.sort_by_key(|line| std::cmp::Reverse(line.cost));
        lines
    }
}

/// Runs one level of a recursion over calls, loops or data, whose depth only the allowance limits.
fn with_stack<T>(recurse: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, recurse)
}
