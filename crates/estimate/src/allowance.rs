//! The limit on the analysis's own work. It counts steps, not time, so an estimate is the same on every machine.

use std::cell::Cell;

/// The steps of one analysis. A step is about the work of one operation.
const STEPS: usize = 2_000_000;

/// Once it is spent, every loop of the analysis ends early, and what it then finds is thrown away.
pub(crate) struct Allowance(Cell<usize>);

impl Allowance {
    pub fn new() -> Self {
        Self(Cell::new(STEPS))
    }

    pub fn spend(&self, steps: usize) {
        self.0.set(self.0.get().saturating_sub(steps));
    }

    /// Whether there is enough left for work that only makes a result closer.
    pub fn is_ample(&self) -> bool {
        self.0.get() > STEPS - STEPS / 4
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
