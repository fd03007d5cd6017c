//! The lines of a rule and its modules that no case ran.
//!
//! The compiler marks each *part* that a run may pass by: a statement, a condition, the body of an arm or a lambda, or an
//! operand of `??`. A line has not run if it lies within a part that no case began, and no part that starts on it was
//! begun. If one was, the line has run in part, as `if a { b } else { c }` has when `a` was always true.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use tollgate::Vm;
use tollgate_syntax::{SourceMap, Span};

/// What the runs of one program have left out so far.
pub struct Coverage {
    sources: SourceMap,
    begun: Vec<Span>,
    missed: Vec<Span>,
}

/// What no case ran of one file.
#[derive(Serialize)]
pub struct Gaps {
    pub file: String,
    pub lines: Vec<u32>,
    pub partly: Vec<u32>,
}

impl Coverage {
    pub fn new(vm: &Vm) -> Self {
        let (sources, missed) = vm.parts();
        Self { sources, begun: Vec::new(), missed }
    }

    /// Takes in the VM's last run.
    pub fn add(&mut self, vm: &Vm) {
        self.begun.extend(self.missed.extract_if(.., |&mut part| vm.has_begun(part)));
    }

    /// The files that have any gap, in the order in which they were compiled.
    pub fn gaps(mut self) -> Vec<Gaps> {
        let sources = &self.sources;
        let line_of = |part: Span, offset| (sources.file_of(part), sources.file(sources.file_of(part)).line_of(offset));
        let begun: BTreeSet<_> = self.begun.iter().map(|&part| line_of(part, part.start)).collect();
        let mut gaps = BTreeMap::new();
        self.missed.sort_unstable();
        for part in self.missed {
            let ((file, first), (_, last)) = (line_of(part, part.start), line_of(part, part.end));
            let fresh = || Gaps { file: sources.file(file).name().to_owned(), lines: Vec::new(), partly: Vec::new() };
            let Gaps { lines, partly, .. } = gaps.entry(file).or_insert_with(fresh);
            // Parts lie one inside another, and each line is listed once.
            let listed = lines.last().max(partly.last()).copied().unwrap_or(0);
            for line in first.max(listed + 1)..=last {
                if begun.contains(&(file, line)) { partly.push(line) } else { lines.push(line) }
            }
        }
        gaps.into_values().collect()
    }
}
