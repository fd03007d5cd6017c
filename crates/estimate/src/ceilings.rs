//! A bound for each line by itself: the most that the operations which start on it can cost in one run.
//!
//! The [`Ledger`](crate::ledger::Ledger) records how the bound was made up, and here that record is worked through again
//! with a table of lines in place of one number. A charge adds to its line, a merge takes the greater of each line, and a
//! repetition multiplies each by the most times that it can happen. No line of a repetition costs more than all of it,
//! which is all that is known of the lines of a recursion.
//!
//! So a line has a bound even where the script has none, and so does the cheaper side of a branch. Lines cannot all be
//! at their dearest in one run, so their bounds may add up to more than the script's. The price of an error counts
//! on the line of the `try` that catches it, or else where the run ends.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tollgate_ir::{FunctionKind, Program, Span};

use crate::Unbounded;
use crate::domain::{Bound, Context, EXACT, Table};
use crate::ledger::Entry;

/// The most that one line can cost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ceiling {
    /// The line's first byte.
    pub line: Span,
    /// Its units, or else at least one reason why nothing limits them.
    pub bound: Result<u64, Vec<Unbounded>>,
}

/// What the ledger keeps beside an entry when ceilings are asked for. Each bound is a plain number.
pub(crate) enum Note {
    /// A charge is at most this.
    Charge(Bound),
    /// A repetition happens at most so many times, for at most so much in all.
    Repeat { times: Bound, total: Bound },
    /// Code of which nothing is known runs here, and may call any function.
    Unknown(Bound),
}

/// By the offset at which each line starts.
type Lines = Table<Bound>;

/// The key for what each line of every function may cost besides.
const ANY_FUNCTION: u32 = u32::MAX;

/// The ceilings on the paths to the last of the entries, in the order of the source; none if the allowance runs out.
pub(crate) fn find(
    entries: &[Entry],
    notes: &FxHashMap<u32, Note>,
    total: &Bound,
    program: &Program,
    context: &Context,
) -> Vec<Ceiling> {
    let Some(table) = add_up(entries, notes, program, context) else { return Vec::new() };
    let pairs = table.keys().into_iter().filter_map(|key| Some((key, table.get(key)?.clone())));
    let mut lines: BTreeMap<_, _> = pairs.collect();
    if let Some(unknown) = lines.remove(&ANY_FUNCTION) {
        let functions = program.functions.iter().filter(|function| function.kind != FunctionKind::Script);
        let blocks = functions.flat_map(|function| &function.blocks);
        let spans = blocks.flat_map(|block| block.ops.iter().map(|op| op.span).chain([block.exit.span]));
        for line in spans.map(|span| line_of(program, span)).collect::<std::collections::BTreeSet<_>>() {
            lines.entry(line).and_modify(|own| *own = own.plus(&unknown)).or_insert_with(|| unknown.clone());
        }
    }
    let ceiling = |(start, own): (u32, Bound)| {
        let (line, own) = (Span { start, end: start }, own.capped(total.most));
        let why = || context.reasons.borrow_mut().explain(&own.causes, line);
        Ceiling { line, bound: if own.most < EXACT { Ok(own.count()) } else { Err(why()) } }
    };
    lines.into_iter().map(ceiling).filter(|ceiling| ceiling.bound != Ok(0)).collect()
}

fn line_of(program: &Program, span: Span) -> u32 {
    let file = program.sources.file(program.sources.file_of(span));
    file.line_start(file.line_of(span.start)).unwrap_or(span.start)
}

fn add_up(entries: &[Entry], notes: &FxHashMap<u32, Note>, program: &Program, context: &Context) -> Option<Lines> {
    // A table is handed on at its last use, so that a straight run of charges changes it in place.
    let mut uses = vec![0u32; entries.len()];
    *uses.last_mut()? = 1;
    for (at, entry) in entries.iter().enumerate().skip(1).rev() {
        if uses[at] > 0 {
            entry.sources().into_iter().for_each(|earlier| uses[earlier as usize] += 1);
        }
    }
    let mut tables = vec![Lines::default(); entries.len()];
    for (at, entry) in entries.iter().enumerate().skip(1) {
        if uses[at] == 0 {
            continue;
        }
        let [mut lines, other] = entry.sources().map(|earlier| {
            let (left, table) = (&mut uses[earlier as usize], &mut tables[earlier as usize]);
            *left -= 1;
            if *left == 0 { std::mem::take(table) } else { table.clone() }
        });
        let is_merge = matches!(entry, Entry::Either(..));
        let keys = if is_merge { lines.differences(&other) } else { other.keys() };
        if !context.step(keys.len()) {
            return None;
        }
        let note = notes.get(&(at as u32));
        for (key, more) in keys.into_iter().filter_map(|key| Some((key, other.get(key)?))) {
            match note {
                _ if is_merge => raise(&mut lines, key, more),
                Some(Note::Repeat { times, total }) => add(&mut lines, key, &times.times(more).capped(total.most)),
                _ => add(&mut lines, key, more),
            }
        }
        match (entry, note) {
            (&Entry::Charge { span, .. }, Some(Note::Charge(units))) => add(&mut lines, line_of(program, span), units),
            (_, Some(Note::Unknown(units))) => add(&mut lines, ANY_FUNCTION, units),
            _ => {}
        }
        tables[at] = lines;
    }
    tables.pop()
}

fn add(lines: &mut Lines, key: u32, units: &Bound) {
    lines.set(key, lines.get(key).map_or_else(|| units.clone(), |own| own.plus(units)));
}

fn raise(lines: &mut Lines, key: u32, units: &Bound) {
    if lines.get(key).is_none_or(|own| own.most < units.most) {
        lines.set(key, units.clone());
    }
}
