//! Watching runs. A VM that is not watched runs a dispatch loop that has no place for a watcher.

use std::borrow::Cow;

use tollgate_cost::CostAccumulator;
use tollgate_ir::{OpKind, Probe, SourceMap, Span};
use tollgate_vm::explainer::{Explainer, Sight};
use tollgate_vm::profiler::Profiler;
use tollgate_vm::runtime::{Frame, Runtime};
use tollgate_vm::{Event, Observer};

use super::Vm;
use crate::inspect::Sites;
use crate::{Explanation, Profile};

#[derive(Default)]
pub(crate) struct Watchers {
    profiles: bool,
    /// Of the run or call in progress, or else the last.
    profiler: Option<Box<Profiler>>,
    /// Likewise.
    explainer: Option<Box<Explainer>>,
}

impl Watchers {
    /// Exchanges what belongs to one call.
    pub(super) fn exchange(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.profiler, &mut other.profiler);
        std::mem::swap(&mut self.explainer, &mut other.explainer);
    }

    /// Ones that have seen nothing, and watch what these do.
    pub(super) fn afresh(&self) -> Self {
        Self { profiles: self.profiles, ..Self::default() }
    }
}

impl Observer for Watchers {
    fn step(&mut self, program: &tollgate_bytecode::Program, address: usize, account: &CostAccumulator<Frame>) {
        self.profiler.iter_mut().for_each(|profiler| profiler.step(program, address, account));
    }

    fn see(&mut self, span: Span, sight: Sight<'_>, runtime: &Runtime) {
        self.explainer.iter_mut().for_each(|explainer| explainer.see(span, sight, runtime));
    }
}

impl Vm {
    /// Switches profiling, from the next run or call on. It changes no result and no cost, but takes time.
    ///
    /// ```
    /// use tollgate::{Engine, Limits, Vm};
    ///
    /// let program = Engine::new().compile("sum.toll", "fn square(n) { n * n }\n(0..100).sum(square)")?;
    /// let mut vm = Vm::new(&program, Limits::default());
    /// vm.set_profiling(true);
    /// let outcome = vm.run::<i64>(&())?;
    /// let profile = vm.profile().expect("the run was profiled");
    /// assert_eq!(profile.lines().iter().map(|line| line.cost).sum::<u64>(), outcome.cost);
    /// assert!(profile.scopes().iter().any(|scope| scope.name == "square" && scope.calls == 100));
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn set_profiling(&mut self, on: bool) {
        self.watchers.profiles = on;
    }

    /// Where the units went of the run or call that is paused, or else of the last, however that ended.
    /// There is none unless it began while profiling was on.
    pub fn profile(&self) -> Option<Profile> {
        let mut profiler = Cow::Borrowed(self.watchers.profiler.as_deref()?);
        // A run that is paused goes on with its books open.
        if !profiler.is_finished_at(self.machine.cost()) {
            profiler.to_mut().finish(self.machine.program(), self.machine.cost());
        }
        Some(Profile::new(&profiler, self.machine.program()))
    }

    /// What the run or call that is paused has seen so far, or else the last, however that ended. There is none unless
    /// the program was compiled to [`explain`](crate::Compiler::explain).
    ///
    /// ```
    /// use tollgate::{Engine, Limits, Vm};
    ///
    /// let program = Engine::new().compiler().explain(true).compile("small.toll", "input.all(n => n < 10)")?;
    /// let mut vm = Vm::new(&program, Limits::default());
    /// assert!(!vm.run::<bool>(&[3, 12, 5])?.value);
    /// let explanation = vm.explanation().expect("the program explains its runs");
    /// let all = explanation.observations().iter().find(|seen| seen.code == "all").unwrap();
    /// assert_eq!(all.samples[0].item, Some((1, "12".to_owned())));
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn explanation(&self) -> Option<Explanation> {
        Some(Explanation::new(self.watchers.explainer.as_deref()?, &self.program.ir().sources))
    }

    /// For the coverage of test cases: the sources, and each part of them that a run may pass by. There are parts only
    /// in a program that explains its runs.
    #[doc(hidden)]
    pub fn parts(&self) -> (SourceMap, Vec<Span>) {
        let (ir, mut parts) = (self.program.ir(), Vec::new());
        for function in &ir.functions {
            function.blocks.visit(|_, block| {
                parts.extend(block.ops.iter().filter(|op| op.kind == OpKind::Probe(Probe::Start)).map(|op| op.span));
            });
        }
        (ir.sources.clone(), parts)
    }

    /// Whether the last run began one of those parts.
    #[doc(hidden)]
    pub fn has_begun(&self, part: Span) -> bool {
        self.watchers.explainer.as_ref().is_some_and(|explainer| explainer.has_started(part))
    }

    /// Counts the hits of the inline caches from now on, which takes a little time. Call it before the first run.
    pub fn count_sites(&mut self) {
        self.machine.count_sites();
    }

    /// The state of each inline cache, if [`count_sites`](Self::count_sites) was called.
    pub fn sites(&self) -> Option<Sites> {
        Some(Sites::new(self.machine.site_reports()?, &self.machine.program().ir.sources))
    }

    /// The work of every collection so far, for the search for slow units.
    #[doc(hidden)]
    pub fn collector_steps(&self) -> u64 {
        self.machine.runtime.heap.collector_steps()
    }

    /// Forgets what was seen of the last run, and prepares to watch the next if it has `begun`.
    #[inline]
    pub(super) fn renew_watchers(&mut self, begun: bool) {
        let is_unwatched = matches!(self.watchers, Watchers { profiles: false, profiler: None, explainer: None, .. });
        if !is_unwatched || self.program.ir().has_probes {
            self.replace_watchers(begun);
        }
    }

    fn replace_watchers(&mut self, begun: bool) {
        let wanted = begun && self.watchers.profiles;
        self.watchers.profiler = wanted.then(|| Box::new(Profiler::new(self.machine.program(), self.program.0.entry)));
        self.watchers.explainer = (begun && self.program.ir().has_probes).then(Box::default);
    }

    #[inline]
    pub(super) fn resume_machine(&mut self, slice: Option<u64>) -> Event {
        match self.watchers {
            Watchers { profiler: None, explainer: None, .. } => self.machine.resume(slice),
            _ => self.resume_watched(slice),
        }
    }

    fn resume_watched(&mut self, slice: Option<u64>) -> Event {
        let event = self.machine.resume_observed(slice, &mut self.watchers);
        if let (Event::Finished(_) | Event::Failed(_), Some(profiler)) = (&event, &mut self.watchers.profiler) {
            profiler.finish(self.machine.program(), self.machine.cost());
        }
        event
    }
}
