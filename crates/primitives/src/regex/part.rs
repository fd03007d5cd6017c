//! What a part of a pattern amounts to, and how parts combine. Counts saturate, since repeats multiply.
//!
//! A part's *load* is the steps that its instructions can take at one position of the text. Any part may be entered at
//! every position and have all its instructions live at once. But an anchored pattern is entered once, and where the
//! next character always settles which of two parts goes on, as in `^\S+ \d+`, their loads are not added.

use std::num::Saturating;

use super::class_weight::Characters;

pub(super) type Count = Saturating<u64>;

const ONE: Count = Saturating(1);
const UNBOUNDED: Count = Saturating(u64::MAX);
const BRANCH_STEPS: Count = ONE;

/// The default part is the empty pattern.
#[derive(Clone, Copy, Default)]
pub(super) struct Part {
    /// The nodes of the tree, with repeats written out.
    pub copies: Count,
    /// Its characters and classes, at each of which a thread can wait.
    pub threads: Count,

    /// The load when all of it is live.
    pub full_load: Count,
    /// The highest load when it is entered at one position only.
    pub single_load: Count,
    /// The load at that position.
    entry_load: Count,
    /// The highest load from the first position at which it could then end.
    late_load: Count,

    /// What it can read at all.
    reads: Characters,
    /// What it can read first.
    first: Characters,
    /// When it is entered once, what it can read at a position where it could also end.
    onward: Characters,

    /// The fewest characters in a match.
    pub shortest: Count,
    longest: Count,
    /// The most characters that a thread reads in it without a chance to leave it.
    pub confined: Count,
    /// It cannot be passed without reading a character or testing an assertion.
    required: bool,
    /// It matches only at the start of the text.
    pub anchored: bool,
    /// The ranges in its largest class, which an alternation may merge with others.
    pub ranges: u64,
}

impl Part {
    pub fn assertion(steps: u64, anchored: bool) -> Self {
        Self { required: true, anchored, ..Self::default() }.with_overhead(steps)
    }

    pub fn character(steps: u64, reads: Characters, ranges: u64) -> Self {
        let part = Self::assertion(steps, false);
        let late_load = Saturating(0);
        Self {
            threads: ONE,
            late_load,
            reads,
            first: reads,
            shortest: ONE,
            longest: ONE,
            confined: ONE,
            ranges,
            ..part
        }
    }

    /// An alternation before its first branch.
    pub fn no_branches() -> Self {
        Self { shortest: UNBOUNDED, required: true, anchored: true, ..Self::default() }
    }

    /// Adds `steps` to every load.
    pub fn with_overhead(mut self, steps: u64) -> Self {
        self.full_load += steps;
        self.single_load += steps;
        self.entry_load += steps;
        self.late_load += steps;
        self
    }

    fn may_be_empty(&self) -> bool {
        self.shortest.0 == 0
    }

    /// Whether it must start with a character that `before` cannot read.
    pub fn cuts_off(self, before: Self) -> bool {
        !self.may_be_empty() && !before.reads.meets(self.first)
    }

    /// The most later matches that a search for a sequence of parts reads into, if something limits that.
    ///
    /// Every match of `[\w.]+@[\w.]+\.\w+` holds an `@`, and no thread can read two. So the threads that outlive a match
    /// end at the next `@`, which is within the next match. One more is allowed for the character that ends a search.
    pub fn overlap(parts: &[Self]) -> Option<u64> {
        let endless = parts.iter().filter(|part| part.longest == UNBOUNDED);
        let endless = endless.fold(Characters::default(), |all, part| all.union(part.reads));
        let marker = parts.iter().find(|part| !part.may_be_empty() && !part.first.meets(endless))?.first;
        Some(parts.iter().filter(|part| part.reads.meets(marker)).fold(ONE, |sum, part| sum + part.longest).0)
    }

    /// `self` and then `next`.
    pub fn then(self, next: Self) -> Self {
        let reads = self.reads.union(next.reads);
        let (peak_load, late_load, onward) = if self.onward.meets(next.first) {
            let both = self.late_load + next.full_load;
            (both, both, reads)
        } else {
            // Once `next` reads a character no thread is left in `self`, so `next` too is entered only once.
            let peak_load = next.single_load.max(self.late_load + next.entry_load);
            if next.may_be_empty() {
                (peak_load, peak_load, self.onward.union(next.onward))
            } else {
                (peak_load, next.late_load, next.onward)
            }
        };
        Self {
            copies: self.copies + next.copies,
            threads: self.threads + next.threads,
            full_load: self.full_load + next.full_load,
            single_load: self.single_load.max(peak_load),
            late_load,
            entry_load: if self.may_be_empty() { self.entry_load + next.entry_load } else { self.entry_load },
            reads,
            first: if self.may_be_empty() { self.first.union(next.first) } else { self.first },
            onward,
            shortest: self.shortest + next.shortest,
            longest: self.longest + next.longest,
            confined: if next.required { self.longest + next.confined } else { self.confined.max(next.confined) },
            required: self.required || next.required,
            anchored: self.anchored || (next.anchored && self.longest.0 == 0),
            ranges: self.ranges.max(next.ranges),
        }
    }

    /// The alternation `self` with one more branch.
    pub fn or(self, branch: Self) -> Self {
        let reads = self.reads.union(branch.reads);
        let (shortest, longest) = (self.shortest.min(branch.shortest), self.longest.max(branch.longest));
        let single_load = self.single_load + branch.single_load + BRANCH_STEPS;
        let (late_load, onward) = if shortest == longest {
            (self.late_load + branch.late_load + BRANCH_STEPS, Characters::default())
        } else {
            (single_load, reads)
        };
        Self {
            copies: self.copies + branch.copies,
            threads: self.threads + branch.threads,
            full_load: self.full_load + branch.full_load + BRANCH_STEPS,
            single_load,
            late_load,
            entry_load: self.entry_load + branch.entry_load + BRANCH_STEPS,
            reads,
            first: self.first.union(branch.first),
            onward,
            shortest,
            longest,
            confined: self.confined.max(branch.confined),
            required: self.required && branch.required,
            anchored: self.anchored && branch.anchored,
            ranges: self.ranges + branch.ranges,
        }
    }

    /// `self`, from `least` to `most` times.
    pub fn repeated(self, least: u32, most: Option<u32>) -> Self {
        let times = Saturating(u64::from(most.unwrap_or(least.max(1))));
        // A loop whose body may be empty is entered through a second branch.
        let branches = Saturating(most.map_or(1 + u64::from(self.may_be_empty()), |most| (most - least).into()));
        let full_load = self.full_load * times + branches * BRANCH_STEPS;
        let (single_load, entry_load, onward) = if self.may_be_empty() || self.onward.meets(self.first) {
            (full_load, full_load, self.reads)
        } else {
            // One pass is live at a time, and the start of the next.
            let entry_load = self.entry_load + BRANCH_STEPS;
            let onward = if most == Some(least) { self.onward } else { self.onward.union(self.first) };
            (full_load.min(self.single_load + entry_load), full_load.min(entry_load), onward)
        };
        Self {
            copies: self.copies * times + branches,
            threads: self.threads * times,
            full_load,
            single_load,
            entry_load,
            late_load: single_load,
            onward,
            shortest: self.shortest * Saturating(least.into()),
            longest: self.longest * if most.is_some() { times } else { UNBOUNDED },
            confined: self.longest * Saturating(least.saturating_sub(1).into()) + self.confined,
            required: self.required && least > 0,
            anchored: self.anchored && least > 0,
            ..self
        }
    }
}
