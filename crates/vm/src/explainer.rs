//! An observer that keeps what a run's bindings, conditions, arms and searches came to.
//!
//! The values come from the [probes](Probe) of a program that was compiled with them, and from the builtins that search.
//! A value is kept as the start of its text, made when it is seen, so the heap holds nothing for the observer's sake and
//! later changes to a list do not show. All that is kept, and the work of making texts, is capped whatever the run does.

use std::collections::{HashMap, HashSet};

use tollgate_bytecode::ir::{Probe, Span};
use tollgate_syntax::hashing::RandomState;

use crate::data;
use crate::runtime::Runtime;
use crate::value::Value;

/// The most places in the source that have a record.
pub const MOST_RECORDS: usize = 1000;
/// How many of a place's first samples are kept.
const FIRST_SAMPLES: u64 = 3;
/// The most bytes that are shown of a value.
const VALUE_BYTES: usize = 120;
/// How often, in one run, a text is made only in case it turns out to be the last of its place.
const MOST_PROVISIONAL: u32 = 500_000;

/// What the machine shows an observer. The values are good only until the observer returns.
#[derive(Clone, Copy, Debug)]
pub enum Sight<'a> {
    /// A probe, with its operands.
    Probe(Probe, &'a [Value]),
    /// The end of a builtin that can stop at an item, such as `any`.
    Search {
        /// What it gives.
        result: Value,
        /// The index and the item that it stopped at, unless it went through all.
        settled_by: Option<(u64, Value)>,
    },
}

/// What a [`Record`] is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are those of `Probe` and `Sight`")]
pub enum Subject {
    Binding,
    Condition,
    Arm,
    Search,
}

/// One of the times that a run came by a place.
#[derive(Clone, Debug)]
pub struct Sample {
    /// Which time it was, from 1.
    pub number: u64,
    /// The value.
    pub value: String,
    /// The two sides of a comparison.
    pub sides: Option<(String, String)>,
    /// The index and the item that settled a search.
    pub item: Option<(u64, String)>,
}

/// What was seen at one place.
#[derive(Clone, Debug)]
pub struct Record {
    /// What is there.
    pub subject: Subject,
    /// The place.
    pub span: Span,
    /// How often the run came by.
    pub count: u64,
    /// How often the value was `true`.
    pub true_count: u64,
    /// The first few times, and the first time of each outcome.
    firsts: Vec<Sample>,
    /// The latest time, unless it is among those.
    last: Option<Sample>,
    /// Whether each outcome has been seen: by whether the value was `true`, or for a search, whether an item settled it.
    outcomes: [bool; 2],
}

impl Record {
    /// The times that were kept, in order.
    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.firsts.iter().chain(&self.last)
    }
}

/// Watches one run or call, from its start.
#[derive(Debug, Default)]
pub struct Explainer {
    records: Vec<Record>,
    places: HashMap<(Subject, Span), usize, RandomState>,
    started: HashSet<Span, RandomState>,
    provisional: u32,
    lacks_places: bool,
}

impl Explainer {
    /// The records, in the order in which their places were first reached.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Whether the run reached more places than may have a record.
    pub fn lacks_places(&self) -> bool {
        self.lacks_places
    }

    /// Whether the run has passed the [`Probe::Start`] of this span.
    pub fn has_started(&self, span: Span) -> bool {
        self.started.contains(&span)
    }

    /// Takes in what the machine shows.
    pub fn see(&mut self, span: Span, sight: Sight<'_>, rt: &Runtime) {
        let (subject, value, sides, item) = match sight {
            Sight::Probe(Probe::Start, _) => {
                self.started.insert(span);
                return;
            }
            Sight::Probe(Probe::Binding, values) => (Subject::Binding, values[0], None, None),
            Sight::Probe(Probe::Arm, values) => (Subject::Arm, values[0], None, None),
            Sight::Probe(Probe::Condition, &[truth, lhs, rhs]) => (Subject::Condition, truth, Some((lhs, rhs)), None),
            Sight::Probe(Probe::Condition, values) => (Subject::Condition, values[0], None, None),
            Sight::Search { result, settled_by } => (Subject::Search, result, None, settled_by),
        };
        let Some(index) = self.record_at(subject, span) else { return };
        let (record, is_true) = (&mut self.records[index], value.as_bool() == Some(true));
        record.count += 1;
        record.true_count += u64::from(is_true);
        let (number, show) = (record.count, |value| data::clipped_to(rt, value, VALUE_BYTES));
        let sample = || Sample {
            number,
            value: show(value),
            sides: sides.map(|(lhs, rhs)| (show(lhs), show(rhs))),
            item: item.map(|(index, item)| (index, show(item))),
        };
        let outcome = if subject == Subject::Search { item.is_some() } else { is_true };
        let is_new_outcome = !std::mem::replace(&mut record.outcomes[usize::from(outcome)], true);
        record.last = None;
        if number <= FIRST_SAMPLES || is_new_outcome {
            record.firsts.push(sample());
        } else if self.provisional < MOST_PROVISIONAL {
            self.provisional += 1;
            record.last = Some(sample());
        }
    }

    /// The index of a place's record, which is made if there is room.
    fn record_at(&mut self, subject: Subject, span: Span) -> Option<usize> {
        if let Some(&index) = self.places.get(&(subject, span)) {
            return Some(index);
        }
        let index = self.records.len();
        if index == MOST_RECORDS {
            self.lacks_places = true;
            return None;
        }
        self.places.insert((subject, span), index);
        let (firsts, last, outcomes) = Default::default();
        self.records.push(Record { subject, span, count: 0, true_count: 0, firsts, last, outcomes });
        Some(index)
    }
}
