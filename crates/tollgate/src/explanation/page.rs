//! An explanation for a terminal: each file's source, with what was seen under each line.

use std::fmt::{self, Write};

use tollgate_primitives::grouped;
use tollgate_syntax::{SourceFile, one_line};
use tollgate_vm::explainer::MOST_RECORDS;

use super::{Explanation, Observation, ObservationKind, Sample};
use crate::table::source_line;

/// No further observation is begun once the page is this long.
const MOST_BYTES: usize = 64 << 10;
/// A file of up to this many lines is shown whole; of a longer one, only what is near an observation.
const WHOLE_FILE: u32 = 60;
const CONTEXT_LINES: u32 = 2;
/// The samples of a place share a line if it stays within this many characters.
const WIDTH: usize = 100;
/// The most that a note is indented to stand under the start of its line.
const MOST_INDENT: usize = 32;

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut page, mut rest) = (String::new(), &self.observations[..]);
        for same in self.files.chunk_by(|a, b| a == b) {
            let (own, later) = rest.split_at(same.len());
            page.extend((!page.is_empty()).then_some('\n'));
            let shown = annotate(&mut page, self.sources.file(same[0]), own)?;
            if shown < own.len() {
                let left = grouped((rest.len() - shown) as u64);
                return writeln!(out, "{page}… the page is full, and {left} more places are not shown");
            }
            rest = later;
        }
        if self.observations.is_empty() {
            page.push_str("the run reached no binding, condition or arm\n");
        }
        if !self.is_complete {
            writeln!(page, "… only the first {} places that the run reached are shown", grouped(MOST_RECORDS as u64))?;
        }
        out.write_str(&page)
    }
}

/// Adds one file to the page, and says how many of its observations had room.
fn annotate(page: &mut String, file: &SourceFile, observations: &[Observation]) -> Result<usize, fmt::Error> {
    let last = file.line_of(file.start() + file.text().trim_end().len() as u32);
    let (context, digits) = (if last <= WHOLE_FILE { WHOLE_FILE } else { CONTEXT_LINES }, last.to_string().len());
    let source = |page: &mut String, numbers: std::ops::Range<u32>| {
        let mut rows = numbers.map(|number| format!("{number:>digits$} │ {}", source_line(file, number)));
        rows.try_for_each(|row| writeln!(page, "{}", row.trim_end()))
    };
    writeln!(page, "{}", one_line(file.name(), WIDTH))?;
    // The first line that has not been shown.
    let mut next = 1;
    for (index, observation) in observations.iter().enumerate() {
        if page.len() >= MOST_BYTES {
            return Ok(index);
        }
        let line = observation.location.line as u32;
        let context_end = if index == 0 { next } else { next + context };
        if context_end + context < line {
            source(page, next..context_end)?;
            writeln!(page, "{:>digits$}", "…")?;
            next = line - context;
        }
        source(page, next..line + 1)?;
        next = line + 1;
        let indent = source_line(file, line).bytes().take_while(|&byte| byte == b' ').take(MOST_INDENT).count();
        for note in notes(observation) {
            writeln!(page, "{:digits$} ·{:indent$}   {}", "", "", one_line(&note, usize::MAX))?;
        }
    }
    source(page, next..(next + context).min(last + 1))?;
    Ok(observations.len())
}

/// The lines that say what was seen at one place.
fn notes(observation: &Observation) -> Vec<String> {
    let Observation { kind, ref code, count, true_count, ref samples, .. } = *observation;
    let head = match kind {
        ObservationKind::Binding => format!("{code} ="),
        ObservationKind::Condition => format!("{code} is"),
        ObservationKind::Arm => format!("the arm {code} matched"),
        ObservationKind::Search => format!("{code} gave"),
    };
    let (mut parts, mut seen) = (Vec::new(), 0);
    for sample in samples {
        parts.extend((sample.number > seen + 1).then(|| "…".to_owned()));
        parts.push(spell(kind, sample));
        seen = sample.number;
    }
    parts.extend((count > seen).then(|| "…".to_owned()));
    let tally = match kind {
        _ if count == samples.len() as u64 => String::new(),
        ObservationKind::Condition => format!(" (true {} of {} times)", grouped(true_count), grouped(count)),
        _ => format!(" ({} times)", grouped(count)),
    };
    let joined = format!("{head} {}{tally}", parts.join(", "));
    if count == 1 || joined.chars().count() <= WIDTH {
        return vec![joined];
    }
    let below = parts.into_iter().map(|part| format!("  {part}"));
    [format!("{head}{tally}")].into_iter().chain(below).collect()
}

fn spell(kind: ObservationKind, Sample { value, sides, item, .. }: &Sample) -> String {
    match (sides, item) {
        (Some((left, right)), _) => format!("{value} for {left} and {right}"),
        (_, Some((index, item))) if item == value => format!("{value} at index {index}"),
        (_, Some((index, item))) => format!("{value} for {item} at index {index}"),
        _ if kind == ObservationKind::Search => format!("{value} with no item to stop at"),
        _ => value.clone(),
    }
}
