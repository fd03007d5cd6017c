//! The state of each cache site, for people to read. A plain run counts only misses.

use tollgate_bytecode::ir::Span;
use tollgate_bytecode::{SiteId, SiteKind};

use super::Machine;
use super::operate::is_overloaded;
use crate::caches::NodeCost;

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
    /// Counts the hits of each site from now on, in a copy of the dispatch loop that counts every instruction.
    pub fn count_sites(&mut self) {
        self.runs.resize(self.program.instructions.len(), 0);
    }

    /// Whether it does.
    pub fn counts_sites(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Every site, in source order, if its hits are counted.
    pub fn site_reports(&self) -> Option<Vec<SiteReport>> {
        let runs = Some(&self.runs).filter(|_| self.counts_sites())?;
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
        reports.sort_by_key(|report| report.span);
        Some(reports)
    }
}
