//! Finds a script's mistakes by watching the analysis run it.
//!
//! A description holds every value that a run can have at some point, and perhaps more. So if nothing within the
//! descriptions of its operands lets an operation succeed, it fails whenever it is reached: `price > 100`, where `price`
//! can only be a string. That is a *finding*. The analysis comes to one operation many times, as it guesses about loops
//! and follows calls, and a finding stands only if none of those *visits* clears it.
//!
//! The analysis is the one that finds bounds, with two changes, for which its costs are then not believed. After a finding
//! it goes on with what was probably meant, or else with an unknown value. And code of which nothing is known is taken to
//! have changed nothing, in return for which findings that rest on the script's own containers are dropped.
//!
//! | module | job |
//! |---|---|
//! | `visits` | the hooks by which the analysis shows each operation and branch |
//! | `members`, `calls`, `comparisons`, `operands` | what is wrong with one visit |
//! | `specimens` | asks the VM whether an operator or a builtin takes some types, and for its words if not |
//! | `guards` | whether the script has asked about a field before it relies on it |
//! | `fits` | whether a value can fit a schema of the host's |
//! | `verdicts` | weighs the visits of each operation against each other |
//! | `unreached` | runs the code that no run of the top level reaches |
//! | `shapes`, `words` | what is known of a value, for an editor and for a message |
//! | `uses` | takes the same hooks to find which parts of the input can be used |

mod calls;
mod comparisons;
mod fits;
mod guards;
mod members;
mod operands;
mod shapes;
mod specimens;
mod unreached;
mod uses;
mod verdicts;
mod visits;
mod words;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tollgate_ir::{HostId, Program};
use tollgate_syntax::Diagnostic;

pub use self::shapes::{Known, Member, Shape};
pub use self::uses::{InputPath, PathStep, input_paths};
use super::{Analysis, Lessons, first_patch, inputs};
use crate::allowance::Allowance;
use crate::domain::{Context, Tick};
use crate::{Effort, Outline, Question};

/// The part of the allowance that is kept for a shallow look, in case the rest is not enough.
const SHALLOW_PART: u64 = 4;

/// A program is not analysed if it has more operations than this, and one for every [`BYTES_PER_OPERATION`] of its
/// source. They would take memory out of proportion to it.
const LEAST_DENSE_OPERATIONS: u64 = 1 << 17;
const BYTES_PER_OPERATION: u64 = 4;

/// What is asked of a check, besides its [`Question`].
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    /// What the result must fit.
    pub result: Option<&'a Outline>,
    /// The parameters of the host's functions.
    pub parameters: &'a BTreeMap<HostId, Parameters<'a>>,
    /// An offset in the source, for [`Checked::known`].
    pub place: Option<u32>,
}

/// What a host function takes.
pub struct Parameters<'a> {
    /// In order. If there can be more arguments, the last stands for them all.
    pub each: Vec<Parameter<'a>>,
    /// How many arguments it takes.
    pub arity: tollgate_ir::Arity,
}

/// A parameter of a host function.
pub struct Parameter<'a> {
    /// Its name, if the host has given it one.
    pub name: Option<&'a str>,
    /// What its argument must fit.
    pub outline: &'a Outline,
}

/// What a check has found.
#[derive(Default)]
pub struct Checked {
    /// In the order of the source.
    pub mistakes: Vec<Diagnostic>,
    /// Whether the allowance was enough. If not, the mistakes are only misspellings and literals that cannot work.
    pub is_complete: bool,
    /// What is known at the place that was asked about.
    pub known: Known,
}

/// All that one attempt of the analysis keeps while it is looking for mistakes.
pub(super) struct Inspector<'a> {
    inquiry: Inquiry<'a>,
    caller: Cell<visits::Caller>,
    /// Whether calls of the script's functions are passed over.
    is_shallow: bool,
    /// Whether unknown code may have changed what the script's own containers and variables hold.
    is_lost: Cell<bool>,
    /// Whether an unknown value has been put in place of a call that is a mistake.
    has_guessed: Cell<bool>,
    /// Whether the script has asked what type something has, and so may have branches for data of other types.
    asks_types: Cell<bool>,
    /// Whether the allowance ran out, if only the part of it that a `budget` had.
    is_cut_short: Cell<bool>,
    verdicts: RefCell<verdicts::Verdicts>,
    guards: RefCell<guards::Guards>,
    coverage: RefCell<unreached::Coverage>,
    bench: RefCell<specimens::Bench>,
    sighting: RefCell<shapes::Sighting>,
    /// By identity: the values that were read from a field which a schema declares.
    sources: RefCell<FxHashMap<Tick, members::Source<'a>>>,
    enums: OnceCell<comparisons::Enums<'a>>,
    index: OnceCell<unreached::Index>,
    /// With this, the attempt only notes what is used of the input.
    uses: Option<RefCell<uses::Uses>>,
}

impl<'a> Inspector<'a> {
    fn new(inquiry: Inquiry<'a>, program: &Program, is_shallow: bool) -> Self {
        Self {
            inquiry,
            caller: Cell::default(),
            is_shallow,
            is_lost: Cell::new(false),
            has_guessed: Cell::new(false),
            asks_types: Cell::new(false),
            is_cut_short: Cell::new(false),
            verdicts: RefCell::default(),
            guards: RefCell::default(),
            coverage: RefCell::default(),
            bench: RefCell::new(specimens::Bench::new(program)),
            sighting: RefCell::default(),
            sources: RefCell::default(),
            enums: OnceCell::new(),
            index: OnceCell::new(),
            uses: None,
        }
    }
}

/// The steps that are allowed, unless the program is too dense to analyse. Unlike those of an estimate they do not grow
/// with the program, since even one that only wants to know whether a script compiles waits for a check.
fn steps(program: &Program, effort: &Effort) -> Option<u64> {
    let blocks = program.functions.iter().flat_map(|function| function.blocks.outlines());
    let operations: u64 = blocks.map(|block| u64::from(block.ops) + 1).sum();
    let most = LEAST_DENSE_OPERATIONS + program.sources.text_bytes() as u64 / BYTES_PER_OPERATION;
    (operations <= most).then(|| effort.steps.unwrap_or(crate::STEPS))
}

fn context(program: &Program, steps: u64, effort: &Effort) -> Context {
    Context::new(Allowance::new(steps, effort.cancel.clone()), first_patch(program) + inputs::MOST_PATCHES)
}

/// Finds what is knowably wrong with a program.
pub fn check(question: Question<'_>, inquiry: Inquiry<'_>, effort: &Effort) -> Checked {
    let Some(steps) = steps(question.program, effort) else { return Checked::default() };
    let look = |steps: u64, is_shallow: bool| {
        let (context, lessons) = (context(question.program, steps, effort), RefCell::new(Lessons::default()));
        loop {
            let inspector = Box::new(Inspector::new(inquiry, question.program, is_shallow));
            let analysis = Analysis::new(question, &context, &lessons, Some(inspector));
            analysis.stack.run(analysis.run_everything());
            let inspector = analysis.inspector();
            let is_spent = context.allowance.is_spent();
            if is_spent || is_shallow || !analysis.learn() {
                let is_complete = !(is_spent || is_shallow || inspector.is_cut_short.get());
                break (inspector.verdicts.take().findings(is_complete), is_complete, inspector.sighting.take().known);
            }
        }
    };
    let (mut found, is_complete, mut known) = look(steps - steps / SHALLOW_PART, false);
    if !is_complete {
        let (more, _, seen) = look(steps / SHALLOW_PART, true);
        found.extend(more);
        known = if known == Known::default() { seen } else { known };
    }
    Checked { mistakes: verdicts::in_order(found), is_complete, known }
}
