//! What a script will cost, found without running it: a bound that no fitting input can exceed, and an expected cost.
//!
//! | module | job |
//! |---|---|
//! | `outline` | reads a schema or a sample into what the bound assumes of the input |
//! | `domain` | describes sets of values and states, and checks that one description covers another |
//! | `analysis` | runs the unoptimised graph on descriptions, and adds up the prices |
//! | `ceilings` | reads a bound for each line out of that |
//! | `mistakes` | watches the analysis for operations that cannot be what was meant |
//! | `usual`, `rough` | turn that into an expected cost |
//!
//! `docs/bounds.md` has the model and the argument that it is sound.

#![forbid(unsafe_code)]

mod allowance;
mod analysis;
mod ceilings;
mod description;
mod domain;
mod ledger;
pub mod outline;
mod reason;
mod rough;
mod stack;
mod usual;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tollgate_ir::{Export, FunctionId, HostId, HostName, Namespace, Program, Span};

use crate::allowance::Allowance;
pub use crate::analysis::mistakes::{
    Checked, InputPath, Inquiry, Known, Member, Parameter, Parameters, PathStep, Shape, check, input_paths,
};
use crate::analysis::{Lessons, analyse};
pub use crate::ceilings::Ceiling;
pub use crate::description::{Description, Holding};
use crate::ledger::Reading;
pub use crate::outline::{Caps, Outline, SchemaError};

/// The steps that any script is allowed, and those that each of its operations adds.
const STEPS: u64 = 3_000_000;
const STEPS_PER_OPERATION: u64 = 10;

/// What the host has declared of its functions and values.
pub trait Hosts {
    /// How many functions it has, and how many values.
    fn counts(&self) -> [usize; 2];

    /// The name that scripts know it by.
    fn name(&self, item: HostName) -> &str;

    /// What a call of a function costs.
    fn price(&self, function: HostId) -> HostPrice;

    /// What its reply costs, where the size counts the values and keys at any depth, and the bytes of the strings.
    fn reply_price(&self, function: HostId) -> HostPrice;

    /// Its types, whose members are among its functions.
    fn handle_kinds(&self) -> &[tollgate_vm::heap::HandleKind];

    /// What a value is, or what a function returns, if that is declared.
    fn outline(&self, item: HostName) -> Option<&Outline>;
}

/// `base + per_chunk × ⌈size / chunk⌉`, where the size adds up the arguments' lengths: the bytes of strings, and the items
/// of lists, ranges and maps.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the formula names them")]
pub struct HostPrice {
    pub base: u64,
    pub per_chunk: u64,
    pub chunk: u64,
}

/// What is to be estimated.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The program.
    pub program: &'a Program,
    /// The top level of a script or of a session's entry. What earlier entries have defined may be anything.
    pub entry: FunctionId,
    /// What `input` may be.
    pub input: &'a Outline,
    /// The host's functions and values.
    pub hosts: &'a dyn Hosts,
    /// With this, the cost is that of a call which the host makes once the top level has run.
    pub call: Option<Call<'a>>,
    /// A host function whose arguments are to be described in [`Estimate::sightings`].
    pub watched: Option<HostId>,
}

/// A call by the host, after any number of others.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// All that the host can call.
    pub exports: &'a Namespace,
    /// What it does call.
    pub function: Export,
    /// What the arguments may be, in this call of the function and in those before it.
    pub arguments: &'a [Outline],
}

/// How much work an estimate may take.
#[derive(Clone, Debug, Default)]
pub struct Effort {
    /// The most steps; by default, a number that grows with the length of the program.
    pub steps: Option<u64>,
    /// Once this is set, the estimate ends with no bound.
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Effort {
    fn steps_for(&self, program: &Program) -> u64 {
        let blocks = program.functions.iter().flat_map(|function| &function.blocks);
        let operations: u64 = blocks.map(|block| block.ops.len() as u64 + 1).sum();
        self.steps.unwrap_or(STEPS + STEPS_PER_OPERATION * operations)
    }
}

/// What a run will cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// The cost of a usual run. It is never over the bound.
    pub expected: u64,
    /// The most that a run can cost, whether it succeeds or fails, or else at least one reason why nothing limits that.
    pub bound: Result<u64, Vec<Unbounded>>,
    /// The lines that make up the bound, or without one the expected cost, dearest first.
    pub lines: Vec<Line>,
    /// If there is a bound and no run can succeed, a place at which runs fail.
    pub failure: Option<Span>,
    /// What the arguments of the watched function may be, unless the analysis was cut short. Each call in any run is
    /// within one of these, unless the script calls something of which nothing is known.
    pub sightings: Option<Vec<(Span, Vec<Description>)>>,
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
    /// Its units.
    pub cost: u64,
}

/// Finds the bound, and with what is left of the steps, the expected cost.
pub fn estimate(question: Question<'_>, effort: &Effort) -> Estimate {
    let (program, steps) = (question.program, effort.steps_for(question.program));
    let mut lessons = Lessons::default();
    let worst = analyse(question, Allowance::new(steps, effort.cancel.clone()), &mut lessons, Reading::Dearest);

    let (input, hosts) = (usual::outline(question.input), usual::UsualHosts::new(question.hosts));
    let arguments: Vec<_> = question.call.iter().flat_map(|call| call.arguments).map(usual::outline).collect();
    let call = question.call.map(|call| Call { arguments: &arguments, ..call });
    let usual = Question { input: &input, hosts: &hosts, call, watched: None, ..question };
    let allowance = Allowance::new(steps - worst.steps, effort.cancel.clone());
    let usual = analyse(usual, allowance, &mut lessons, Reading::Mean).spans;
    let usual = usual.unwrap_or_else(|| rough::cost(program, question.entry));
    let expected = (usual.values().sum::<f64>().round() as u64).min(*worst.bound.as_ref().unwrap_or(&u64::MAX));

    let lines = match (&worst.bound, &worst.spans) {
        (&Ok(bound), Some(spans)) => lines(program, spans, bound),
        _ => lines(program, &usual, expected),
    };
    Estimate { expected, bound: worst.bound, lines, failure: worst.failure, sightings: worst.sightings }
}

/// Finds the bound, and with what is left of the steps, one for each line that can cost anything.
pub fn ceilings(question: Question<'_>, effort: &Effort) -> (Result<u64, Vec<Unbounded>>, Vec<Ceiling>) {
    let allowance = Allowance::new(effort.steps_for(question.program), effort.cancel.clone());
    let found = analyse(question, allowance, &mut Lessons::default(), Reading::Ceilings);
    (found.bound, found.ceilings)
}

/// Shares a total out among lines, in proportion to the units of their spans.
fn lines(program: &Program, spans: &BTreeMap<Span, f64>, total: u64) -> Vec<Line> {
    let (mut sums, mut last_line) = (Vec::<(Span, f64)>::new(), None);
    for (&span, &units) in spans {
        let file = program.sources.file_of(span);
        let line = Some((file, program.sources.file(file).line_of(span.start)));
        let goes_on = std::mem::replace(&mut last_line, line) == line;
        match sums.last_mut().filter(|_| goes_on) {
            Some((_, sum)) => *sum += units,
            None => sums.push((span, units)),
        }
    }
    sums.sort_by(|one, other| other.1.total_cmp(&one.1));
    let scale = total as f64 / spans.values().sum::<f64>();
    let mut lines: Vec<_> = sums.into_iter().map(|(span, units)| Line { span, cost: (units * scale) as u64 }).collect();
    // What rounding has left goes to the dearest.
    let others = lines.iter().skip(1).fold(0, |sum: u64, line| sum.saturating_add(line.cost));
    lines.iter_mut().take(1).for_each(|dearest| dearest.cost = total.saturating_sub(others));
    lines.retain(|line| line.cost > 0);
    lines
}

/// Runs one level of a recursion over a schema or a sample, whose depth the reader of JSON limits.
fn with_stack<T>(recurse: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, recurse)
}
