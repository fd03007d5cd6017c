//! Setting a paused call aside, so that others can run on the same heap before it goes on.
//!
//! A slice may end between any two instructions, such as the read and the write of `score += 1`. Another call must not come
//! between those, so a call is first taken on to a *seam*: the start of a loop's pass or of a function, or a call of the host.

use std::mem::swap;

use tollgate_bytecode::ir::Span;
use tollgate_bytecode::{Op, Program};
use tollgate_cost::CostAccumulator;

use super::memory::LEAST_STACK;
use super::task::Task;
use super::{Event, Machine, Observer, Settings};
use crate::explainer::Sight;
use crate::runtime::{Frame, Runtime};
use crate::value::Value;

/// All that belongs to one call: the machine's part, and the runtime's.
pub struct Aside {
    task: Task,
    settings: Settings,
    account: CostAccumulator<Frame>,
    captured: String,
    sent_until: u64,
}

impl Aside {
    pub(super) fn roots(&mut self) -> [&mut [Value]; 4] {
        let Task { stack, host_arguments, spawned, thrown, .. } = &mut self.task;
        [stack, host_arguments, &mut spawned.open, std::slice::from_mut(thrown)]
    }

    pub(super) fn bytes(&self) -> usize {
        let values = self.task.stack.len() + self.task.spawned.open.len();
        values * size_of::<Value>() + self.account.bytes() + self.captured.len()
    }
}

/// Holds a run at the next seam, and tells another observer of all before that.
struct UntilSeam<'a> {
    inner: &'a mut dyn Observer,
    /// The open scopes and the innermost loop's pass, at the last instruction.
    last: Option<(usize, Option<Pass>)>,
}

/// A loop's site, the total at which it began, and the pass that it is in.
type Pass = (u32, u64, u64);

impl Observer for UntilSeam<'_> {
    fn step(&mut self, program: &Program, address: usize, account: &CostAccumulator<Frame>) {
        self.inner.step(program, address, account);
    }

    fn see(&mut self, span: Span, sight: Sight<'_>, runtime: &Runtime) {
        self.inner.see(span, sight, runtime);
    }

    fn holds(&mut self, program: &Program, address: usize, account: &CostAccumulator<Frame>) -> bool {
        let (scopes, open) =
            (account.scopes().len(), account.loops().next().map(|it| (it.site, it.started_at, it.pass)));
        let has_begun = self.last.replace((scopes, open)).is_some_and(|(last_scopes, last)| {
            let is_next_pass = |(last, now): (Pass, Pass)| (last.0, last.1) == (now.0, now.1) && now.2 > last.2;
            scopes > last_scopes || last.zip(open).is_some_and(is_next_pass)
        });
        has_begun || matches!(program.instructions[address].op, Op::Enter {} | Op::Finish {})
    }
}

impl Machine {
    /// Takes the call in progress on to its next seam. Only a failure ends it on the way.
    pub fn reach_seam(&mut self, observer: &mut dyn Observer) -> Event {
        if self.task.standing.is_some() || self.task.pending.is_some() {
            return Event::Paused;
        }
        self.resume_observed(None, &mut UntilSeam { inner: observer, last: None })
    }

    /// Puts the call in progress on top of those that are set aside, and leaves nothing running.
    pub fn set_aside(&mut self) {
        let top = self.clear_dead_registers();
        self.task.stack.truncate(top + 2 * LEAST_STACK);
        let mut aside = Aside {
            task: Task::default(),
            settings: self.settings,
            account: CostAccumulator::new(0, u64::MAX),
            captured: String::new(),
            sent_until: 0,
        };
        self.runtime.heap.count_room(aside.bytes());
        self.exchange(&mut aside);
        self.asides.push(aside);
    }

    /// Makes the call that was last set aside the one in progress, in place of any other.
    pub fn take_up(&mut self) {
        let Some(mut aside) = self.asides.pop() else { return };
        self.abandon();
        self.exchange(&mut aside);
        self.apply(self.settings);
    }

    fn exchange(&mut self, aside: &mut Aside) {
        swap(&mut self.task, &mut aside.task);
        swap(&mut self.runtime.till.account, &mut aside.account);
        swap(&mut self.runtime.output.captured, &mut aside.captured);
        swap(&mut self.runtime.output.sent_until, &mut aside.sent_until);
        swap(&mut self.settings, &mut aside.settings);
    }
}
