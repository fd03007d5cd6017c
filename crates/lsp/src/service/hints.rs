//! Each line's bound, or why it has none, for the margin.

use std::ops::Range;

use tollgate_estimate::{Ceiling, Unbounded};
use tollgate_primitives::grouped;
use tollgate_syntax::{Span, one_line};

use super::Analysis;

/// The most characters of a reason in the margin. The tooltip has all of it.
const REASON_CHARACTERS: usize = 100;

/// What to show at the end of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// The line, without its end.
    pub line: Range<usize>,
    /// The most that the line can cost in a run, if anything limits that.
    pub bound: Option<u64>,
    /// A few words. Those of the last hint also give the bound of the whole script.
    pub label: String,
    /// More words, in plain text.
    pub tooltip: String,
}

impl Analysis {
    /// A hint for each line that can cost anything, in order. A text that does not compile has none.
    pub fn hints(&self) -> &[Hint] {
        self.hints.get_or_init(|| {
            let Ok(program) = self.program() else { return Vec::new() };
            let (whole, mut ceilings) = self.estimator.ceilings(program, &self.input);
            ceilings.retain(|ceiling| self.own(ceiling.line).is_some());
            // If no line of this file is to blame, the first says what is.
            if let Err(causes) = &whole
                && ceilings.iter().all(|ceiling| ceiling.bound.is_ok())
            {
                ceilings.retain(|ceiling| ceiling.line.start > 0);
                ceilings.insert(0, Ceiling { line: Span::default(), bound: Err(causes.clone()) });
            }
            let mut hints: Vec<_> = ceilings.iter().map(|ceiling| self.hint(ceiling, whole.as_ref().ok())).collect();
            if let (Ok(bound), Some(last)) = (whole, hints.last_mut()) {
                last.label += &format!(" · script ≤ {}", grouped(bound));
            }
            hints
        })
    }

    fn hint(&self, ceiling: &Ceiling, whole: Option<&u64>) -> Hint {
        let start = ceiling.line.start as usize;
        let line = start..self.text()[start..].find('\n').map_or(self.text().len(), |length| start + length);
        let (label, tooltip) = match &ceiling.bound {
            Ok(units) => {
                let whole =
                    whole.map_or("has no bound".to_owned(), |bound| format!("costs at most {}", grouped(*bound)));
                let units = grouped(*units);
                (format!("≤ {units}"), format!("This line costs at most {units} units in a run. The script {whole}."))
            }
            Err(causes) => {
                let said =
                    |cause: &Unbounded| format!("no bound{}: {}", self.elsewhere(cause.span, &line), cause.reason);
                let explained = causes.iter().map(|cause| format!("{}\nhelp: {}", said(cause), cause.help));
                let label = causes.first().map_or("no bound".to_owned(), said);
                (one_line(&label, REASON_CHARACTERS), explained.collect::<Vec<_>>().join("\n\n"))
            }
        };
        Hint { line, bound: ceiling.bound.as_ref().ok().copied(), label, tooltip }
    }

    /// Where a cause is, unless that is on the line itself.
    fn elsewhere(&self, cause: Span, line: &Range<usize>) -> String {
        let file = self.document.sources.file(self.document.sources.file_of(cause));
        match self.own(cause) {
            Some(bytes) if (line.start..=line.end).contains(&bytes.start) => String::new(),
            Some(_) => format!(", as on line {}", file.line_of(cause.start)),
            None => format!(", as at {}:{}", super::problems::short_name(file), file.line_of(cause.start)),
        }
    }
}
