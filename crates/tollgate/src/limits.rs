//! What one run may use.

/// What one run or call may use. A script cannot catch a limit that it reaches.
///
/// ```
/// let limits = tollgate::Limits::default().cost(50_000).memory(1 << 20);
/// assert_eq!((limits.cost, limits.depth), (50_000, 100_000));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// Cost units: 1,000,000,000 by default. A run that costs exactly this much finishes.
    pub cost: u64,
    /// Bytes of live data, the input and captured output included: 256 MiB by default. More than 3 GiB counts as that.
    pub memory: usize,
    /// Calls and forces in progress: 100,000 by default.
    pub depth: usize,
    /// Calls of async or bodiless host functions that have yet to be answered: 64 by default, and one at least. The next
    /// waits for an answer, so this changes no result and no cost.
    pub in_flight: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { cost: 1_000_000_000, memory: 256 << 20, depth: 100_000, in_flight: 64 }
    }
}

impl Limits {
    /// Sets the most cost. `u64::MAX` is as good as no limit.
    #[must_use]
    pub const fn cost(self, units: u64) -> Self {
        Self { cost: units, ..self }
    }

    /// Sets the most memory.
    #[must_use]
    pub const fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Sets the most calls and forces in progress.
    #[must_use]
    pub const fn depth(self, calls: usize) -> Self {
        Self { depth: calls, ..self }
    }

    /// Sets the most host calls that have yet to be answered.
    #[must_use]
    pub const fn in_flight(self, calls: usize) -> Self {
        Self { in_flight: calls, ..self }
    }

    /// The lower of each.
    pub(crate) fn within(self, other: Self) -> Self {
        Self {
            cost: self.cost.min(other.cost),
            memory: self.memory.min(other.memory),
            depth: self.depth.min(other.depth),
            in_flight: self.in_flight.min(other.in_flight),
        }
    }
}
