//! The state of each cache site, for people to read. A plain run counts only misses.

use tollgate_bytecode::ir::Span;
use tollgate_bytecode::{Program, SiteId, SiteKind};
use tollgate_syntax::Arrange;

use super::Machine;
use super::operate::is_overloaded;
use crate::caches::NodeCost;

/// By address, how many more times an instruction has run than the one before it in its stretch, so that a whole stretch
/// is counted at once. It is empty unless the hits of the sites are counted.
#[derive(Default)]
pub(super) struct Runs(Vec<i64>);

impl Runs {
    /// Counts runs from an instruction to the end of its stretch.
    #[inline(always)]
    pub(super) fn count_from(&mut self, address: usize, runs: i64) {
        if let Some(step) = self.0.get_mut(address) {
            *step += runs;
        }
    }

    /// Counts runs of those after it in its stretch.
    #[inline(always)]
    pub(super) fn count_after(&mut self, program: &Program, address: usize, runs: i64) {
        if !program.instructions[address].op.ends_stretch() {
            self.count_from(address + 1, runs);
        }
    }

    /// Counts runs of it alone.
    #[inline]
    pub(super) fn count_one(&mut self, program: &Program, address: usize, runs: i64) {
        self.count_from(address, runs);
        self.count_after(program, address, -runs);
    }

    /// By address, how often each instruction has run.
    fn totals(&self, program: &Program) -> Vec<u64> {
        let mut before = 0;
        let total = |(step, instruction): (&i64, &tollgate_bytecode::Instruction)| {
            let total = before + step;
            before = if instruction.op.ends_stretch() { 0 } else { total };
            debug_assert!(total >= 0, "more runs were taken back than were counted");
            total.max(0) as u64
        };
        self.0.iter().zip(&program.instructions).map(total).collect()
    }
}

/// One site of a script.
#[derive(Clone, Copy, Debug)]
pub struct SiteReport {
    /// Where it is.
    pub span: Span,
    /// `field`, `method`, `call` or `operator`.
    pub kind: &'static str,
    /// Its state.
    pub state: NodeCost,
    /// How often its cache had the answer.
    pub hits: u64,
    /// How often it had not.
    pub misses: u64,
}

impl Machine {
    /// Counts the hits of each site from now on, in a copy of the dispatch loop that counts each stretch.
    pub fn count_sites(&mut self) {
        self.runs.0.resize(self.program.instructions.len(), 0);
    }

    /// Whether it does.
    pub fn counts_sites(&self) -> bool {
        !self.runs.0.is_empty()
    }

    /// Every site, in source order, if its hits are counted.
    pub fn site_reports(&self) -> Option<Vec<SiteReport>> {
        let runs = self.counts_sites().then(|| self.runs.totals(&self.program))?;
        let report = |(index, site): (usize, &tollgate_bytecode::Site)| {
            let (counts, state) = (self.caches.counts[index], self.caches.state(SiteId::new(index)));
            let runs = runs[site.address.index()];
            let (kind, state, lookups) = match site.kind {
                SiteKind::GetField { .. } | SiteKind::SetField { .. } => ("field", state, runs),
                SiteKind::Method { .. } => ("method", state, runs),
                SiteKind::Call { .. } => ("call", state, runs),
                SiteKind::Operator(operator) => {
                    let only_fast = runs > 0 && counts.slow_runs == 0;
                    (
                        "operator",
                        if only_fast || !is_overloaded(operator.operator) { NodeCost::None } else { state },
                        counts.slow_runs,
                    )
                }
                SiteKind::Record { .. } => return None,
            };
            let span = self.program.info(site.address.index()).span;
            Some(SiteReport { span, kind, state, hits: lookups.saturating_sub(counts.misses), misses: counts.misses })
        };
        let mut reports: Vec<_> = self.program.sites.iter().enumerate().filter_map(report).collect();
        reports.arrange_by_key(|report| report.span);
        Some(reports)
    }
}
