//! The scopes and loops that were open when a run failed, and the words for them.

use tollgate_primitives::grouped;
use tollgate_vm::TraceEntry;

use crate::Location;

/// A call or force that was in progress when a run failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The name of the function.
    pub function: String,
    /// Where it had got to.
    pub location: Location,
    /// What it had spent, its callees included.
    pub cost: u64,
    /// How many calls it stands for: more than one where recursion is folded.
    pub calls: usize,
    /// Its open loops, innermost first.
    pub loops: Vec<Loop>,
}

/// A loop that was in progress when a run failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// Where it is.
    pub location: Location,
    /// The pass that it was in, from 1.
    pub pass: u64,
    /// What it had spent.
    pub cost: u64,
}

impl Frame {
    pub(crate) fn of(entry: &TraceEntry, ir: &tollgate_ir::Program) -> Self {
        let place = |span| Location::of(span, &ir.sources);
        let loops =
            entry.loops.iter().map(|open| Loop { location: place(open.span), pass: open.pass, cost: open.spent });
        Self {
            function: crate::profile::scope_name(ir, entry.function),
            location: place(entry.span),
            cost: entry.spent,
            calls: entry.repeats.max(1),
            loops: loops.collect(),
        }
    }
}

/// The lines of a trace. What each scope spent is of interest only when a limit was reached.
pub(super) fn describe(trace: &[Frame], omitted: usize, with_costs: bool) -> Vec<String> {
    let spent = |cost| if with_costs { format!(", spent {}", grouped(cost)) } else { String::new() };
    let mut lines = Vec::new();
    for frame in trace {
        for open in &frame.loops {
            lines.push(format!("in pass {} of the loop at {}{}", grouped(open.pass), open.location, spent(open.cost)));
        }
        let calls =
            if frame.calls > 1 { format!(" ({} calls deep)", grouped(frame.calls as u64)) } else { String::new() };
        lines.push(format!("in {} at {}{calls}{}", frame.function, frame.location, spent(frame.cost)));
    }
    if omitted > 0 {
        lines.push(format!("and {} more calls", grouped(omitted as u64)));
    }
    // The marked source says all that a lone top level would.
    if lines.len() == 1 {
        lines.clear();
    }
    lines
}
