//! Why a run gave what it did: the values at its bindings, conditions, arms and searches.

mod page;

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};
use tollgate_syntax::{Arrange, FileId, SourceMap};
use tollgate_vm::explainer::{Explainer, Record, Subject};

use crate::Location;

/// The most characters that are kept of a construct's source.
const CODE_CHARACTERS: usize = 60;

/// What one run saw on its way, from [`Vm::explanation`](crate::Vm::explanation).
///
/// It shows as the source with the values under each line, in about 64 KiB at most. It is serialized as
/// `{"observations", "complete"}`, with the keys of the command's JSON.
#[derive(Clone)]
pub struct Explanation {
    observations: Vec<Observation>,
    /// Beside each observation.
    files: Vec<FileId>,
    is_complete: bool,
    sources: SourceMap,
}

/// What an [`Observation`] is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ObservationKind {
    /// A variable or parameter that is bound, or a place that is assigned. The value is what it was given.
    Binding,
    /// A comparison, or another condition.
    Condition,
    /// An arm of a `match` that was taken. The value is what it matched.
    Arm,
    /// A call of a builtin that can stop at an item, such as `any`, `all` or `find`. The value is its result.
    Search,
}

/// What a run saw at one place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Observation {
    /// What is there.
    pub kind: ObservationKind,
    /// Where it starts.
    pub location: Location,
    /// Its source, on one line and cut short after 60 characters.
    pub code: String,
    /// How often the run came by.
    pub count: u64,
    /// How often the value was `true`.
    pub true_count: u64,
    /// The first three times, the first of each outcome, and the last. Late in a very long run, the last is not kept.
    pub samples: Vec<Sample>,
}

/// One of the times that a run came by a place. Each value is in literal form, and ends in `…` if it is cut short.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// Which time it was, from 1.
    pub number: u64,
    /// The value, as it was then.
    pub value: String,
    /// For a comparison, its left and right sides.
    pub sides: Option<(String, String)>,
    /// For a search that an item settled, the index of that item and the item.
    pub item: Option<(u64, String)>,
}

impl Explanation {
    pub(crate) fn new(explainer: &Explainer, sources: &SourceMap) -> Self {
        // Columns are counted in the order of the source, so that a long line is gone through once.
        let mut records: Vec<_> = explainer.records().iter().enumerate().collect();
        records.arrange_by_key(|(_, record)| record.span);
        let positions = sources.positions(records.iter().map(|(_, record)| record.span));
        let mut placed: Vec<_> = positions.zip(&records).collect();
        placed.arrange_by_key(|&(position, &(order, _))| (position.file, position.line, order));
        let observations =
            placed.iter().map(|&(position, (_, record))| observation(record, Location::at(position, sources), sources));
        Self {
            observations: observations.collect(),
            files: placed.iter().map(|(position, _)| position.file).collect(),
            is_complete: !explainer.lacks_places(),
            sources: sources.clone(),
        }
    }

    /// What was seen, by file and line, and within a line in the order in which it first happened.
    pub fn observations(&self) -> &[Observation] {
        &self.observations
    }

    /// Whether every place that the run reached has its observation. Only the first 1,000 do.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}

fn observation(record: &Record, location: Location, sources: &SourceMap) -> Observation {
    let kind = match record.subject {
        Subject::Binding => ObservationKind::Binding,
        Subject::Condition => ObservationKind::Condition,
        Subject::Arm => ObservationKind::Arm,
        Subject::Search => ObservationKind::Search,
    };
    let samples = record.samples().cloned();
    let samples =
        samples.map(|kept| Sample { number: kept.number, value: kept.value, sides: kept.sides, item: kept.item });
    let code = one_line_of(sources.text(record.span));
    Observation { kind, location, code, count: record.count, true_count: record.true_count, samples: samples.collect() }
}

fn one_line_of(code: &str) -> String {
    let start = &code[..code.floor_char_boundary(32 * CODE_CHARACTERS)];
    let mut line = start.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let end = line.char_indices().nth(CODE_CHARACTERS).map_or(line.len(), |(at, _)| at);
    if end < line.len() || start.len() < code.len() {
        line.replace_range(end.., "…");
    }
    line
}

impl fmt::Debug for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Explanation").field("observations", &self.observations).finish_non_exhaustive()
    }
}

impl Serialize for Explanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("observations", &self.observations)?;
        map.serialize_entry("complete", &self.is_complete)?;
        map.end()
    }
}

/// As `{"kind", "file", "line", "column", "code", "count", "true_count", "samples"}`.
impl Serialize for Observation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind = match self.kind {
            ObservationKind::Binding => "binding",
            ObservationKind::Condition => "condition",
            ObservationKind::Arm => "arm",
            ObservationKind::Search => "search",
        };
        let mut map = serializer.serialize_map(Some(8))?;
        map.serialize_entry("kind", kind)?;
        crate::reports::place(&mut map, Some(&self.location))?;
        map.serialize_entry("code", &self.code)?;
        map.serialize_entry("count", &self.count)?;
        map.serialize_entry("true_count", &self.true_count)?;
        map.serialize_entry("samples", &self.samples)?;
        map.end()
    }
}

/// As `{"number", "value"}`, with `"left"` and `"right"` or `"index"` and `"item"` where it has them.
impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pairs = 1 + usize::from(self.sides.is_some()) + usize::from(self.item.is_some());
        let mut map = serializer.serialize_map(Some(2 * pairs))?;
        map.serialize_entry("number", &self.number)?;
        map.serialize_entry("value", &self.value)?;
        if let Some((left, right)) = &self.sides {
            map.serialize_entry("left", left)?;
            map.serialize_entry("right", right)?;
        }
        if let Some((index, item)) = &self.item {
            map.serialize_entry("index", index)?;
            map.serialize_entry("item", item)?;
        }
        map.end()
    }
}
