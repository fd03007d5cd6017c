//! A stack that cannot be grown. WebAssembly's frames lie on one of its host's, which only the host can measure, and running out
//! of it is a trap. So whatever recurses over a source or over data asks every few levels, and refuses to go deeper if it must.

use std::sync::OnceLock;

/// Says whether the stack has room for a few more levels, and so many bytes besides.
pub static GUARD: OnceLock<fn(usize) -> bool> = OnceLock::new();

/// Whether a guard has been set, and says no.
pub fn is_short(besides: usize) -> bool {
    GUARD.get().is_some_and(|has_room| !has_room(besides))
}

/// What the parser knows of the stack at one level of nesting.
#[derive(Clone, Copy, Default)]
pub(crate) struct Level {
    /// The token at which it began.
    start: usize,
    /// About how many levels of the tree may lie above it, counted in the tokens that lead to it.
    weight: usize,
}

impl Level {
    /// Few scripts nest this deep, so most never ask.
    const FIRST_GUARDED: usize = 24;
    const STRIDE: usize = 8;
    /// There are only so many precedences, each of which takes an operand and an operator.
    const MOST_WEIGHT: usize = 24;
    /// How much more stack lowering may take than parsing, for each of those tokens.
    const BYTES_PER_WEIGHT: usize = 112;

    /// The level within this one that begins at a token.
    pub(crate) fn within(self, start: usize) -> Self {
        Self { start, weight: self.weight + start.saturating_sub(self.start).min(Self::MOST_WEIGHT) }
    }

    /// Whether the stack is too short to parse on at this depth, or to lower what has been parsed. Asking for more takes longer,
    /// so `heaviest` keeps the weight that is known to fit.
    pub(crate) fn lacks_stack(self, depth: usize, heaviest: &mut usize) -> bool {
        if depth < Self::FIRST_GUARDED || !depth.is_multiple_of(Self::STRIDE) {
            return false;
        }
        let besides = if self.weight > *heaviest { self.weight * Self::BYTES_PER_WEIGHT } else { 0 };
        let is_short = is_short(besides);
        if !is_short {
            *heaviest = self.weight.max(*heaviest);
        }
        is_short
    }
}
