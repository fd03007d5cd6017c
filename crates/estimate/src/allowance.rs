//! The limit on the analysis's own work. It counts steps, not time, so an estimate is the same on every machine.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Once it is spent, every traversal and loop of the analysis ends early, and what they then give is thrown away.
pub(crate) struct Allowance {
    steps: u64,
    left: Cell<u64>,
    /// The steps that are set aside for later, and so cannot be spent now.
    reserved: Cell<u64>,
    cancel: Option<Arc<AtomicBool>>,
}

impl Allowance {
    pub fn new(steps: u64, cancel: Option<Arc<AtomicBool>>) -> Self {
        Self { steps, left: Cell::new(steps), reserved: Cell::new(0), cancel }
    }

    /// A step is about the work of handling one description, apart from those inside it.
    pub fn spend(&self, steps: usize) {
        self.spend_many(steps as u64);
    }

    /// The same for a product, which may not fit 32 bits.
    pub fn spend_many(&self, steps: u64) {
        self.left.set(self.left.get().saturating_sub(steps));
    }

    pub fn used(&self) -> u64 {
        self.steps - self.left.get()
    }

    /// Whether so many steps are over one `part`th of the whole.
    pub fn is_much(&self, steps: u64, part: u64) -> bool {
        steps > self.steps / part
    }

    /// Whether there is enough left for work that only makes a bound closer.
    pub fn is_ample(&self) -> bool {
        !self.is_much(self.used(), 4)
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(|cancel| cancel.load(Ordering::Relaxed))
    }

    pub fn is_spent(&self) -> bool {
        self.left.get() <= self.reserved.get() || self.is_cancelled()
    }

    /// Sets half of what is left aside, until [`release`](Self::release) is given what this returns.
    pub fn reserve_half(&self) -> u64 {
        self.reserved.replace(self.reserved.get().midpoint(self.left.get()).max(self.reserved.get()))
    }

    pub fn release(&self, earlier: u64) {
        self.reserved.set(earlier);
    }
}
