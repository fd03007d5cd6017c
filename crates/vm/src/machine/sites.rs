//! The state of each cache site, for people to read. Hits are counted by an observer, so a plain run counts none.

use tollgate_bytecode::ir::Span;
use tollgate_bytecode::{Program, SiteId, SiteKind};
use tollgate_cost::CostAccumulator;

use super::operate::is_overloaded;
use super::{Machine, Observer};
use crate::caches::NodeCost;
use crate::runtime::Frame;

/// Counts how often each site runs.
#[derive(Debug, Default)]
pub struct SiteCounter {
    runs: Vec<u64>,
    /// The last address and depth. The same twice running is one instruction that was announced again.
    last: (usize, usize),
}

impl Observer for SiteCounter {
    fn step(&mut self, program: &Program, address: usize, account: &CostAccumulator<Frame>) {
        let now = (address, account.scopes().len());
        if let (Some(site), true) = (program.info(address).site, std::mem::replace(&mut self.last, now) != now) {
            self.runs.resize(program.sites.len(), 0);
            self.runs[site.index()] += 1;
        }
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
    /// Every site, in source order, given a counter that has watched all that this machine has run.
    pub fn site_reports(&self, counter: &SiteCounter) -> Vec<SiteReport> {
        let report = |(index, site): (usize, &tollgate_bytecode::Site)| {
            let (counts, state) = (self.caches.counts[index], self.caches.state(SiteId::new(index)));
            let runs = counter.runs.get(index).copied().unwrap_or(0);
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
        reports
    }
}
