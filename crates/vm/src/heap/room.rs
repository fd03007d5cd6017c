//! How much memory is in use, when to collect, and who pays for that.
//!
//! A collection costs no units, yet it takes time, so the time has to be covered by the units that the run spends on
//! other things. Each unit earns the collector [`STEPS_PER_UNIT`] steps of *credit*, and each collection spends the
//! steps that it took. While the credit is negative, a full collection is put off until the heap is at its *ceiling*, a
//! quarter past the limit. If one leaves the credit negative, and the run needs over three quarters of its limit, the
//! run stops on memory. That is the only rule, and it holds whatever asked for room.
//!
//! Below three quarters no rule is needed. Half of the limit then lies between the live data and the ceiling, and the
//! price list makes a run pay for every byte with which it fills that half.

use super::SLOT;
use crate::fault::{Fault, Result};

/// The steps of the collector that one unit covers. A step takes 2 to 5 ns.
const STEPS_PER_UNIT: u64 = 5;

/// The least that is allocated between two full collections. It fits a second-level cache twice.
pub(super) const LEAST_GROWTH: usize = 256 << 10;

/// The least that is allocated before a young collection.
const LEAST_NURSERY: usize = 512 << 10;

/// Offsets are 32 bits wide, so this is the most that a limit can allow.
const MOST_LIMIT: usize = if usize::BITS > 32 { 3 << 30 } else { 1 << 30 };

/// When to collect. Tests collect far more often than is needed, and verify the heap each time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Collecting {
    /// As seldom as the limit and the processor's caches allow.
    #[default]
    WhenDue,
    /// Everything, after every instruction that allocates. This finds a value that is not rooted.
    Always,
    /// The young objects, after every few of them. This finds a store that is not remembered.
    Often,
}

/// What a collection looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// The objects that were made since the last collection.
    Young,
    /// Every object.
    All,
}

/// An operation that found no room, and will be run again after a collection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Refusal {
    /// What it asked for.
    pub bytes: usize,
    /// What it had paid by then.
    pub units: u64,
}

/// What a collection found and did, in bytes but for its steps.
pub(super) struct Report {
    pub(super) generation: Generation,
    pub(super) refusal: Refusal,
    /// In use after it.
    pub(super) used: usize,
    /// Of those, the ones that are only room for lists and maps to grow into.
    pub(super) spare: usize,
    /// The survivors that stay young.
    pub(super) young: usize,
    /// The roots, which the next collection must read again.
    pub(super) roots: usize,
    /// Buffers outside the heap that the run has had to give up.
    pub(super) released: usize,
    pub(super) steps: u64,
}

#[derive(Default)]
pub(super) struct Room {
    /// The bytes that may be allocated before a collection is due; negative once it is.
    left: isize,
    /// The bytes in use at which a collection is due.
    trigger: usize,
    limit: usize,
    peak: usize,
    pub(super) collecting: Collecting,
    /// The bytes in use after the last full collection, and the steps that it took.
    live: usize,
    full_steps: u64,
    credit: i64,
    /// The units that have been turned into credit.
    credited: u64,
    /// Whether the last collection stopped the run for want of credit.
    pub(super) is_overworked: bool,
    /// The steps of every collection so far.
    pub(super) steps: u64,
}

impl Room {
    pub(super) fn limit(&self) -> usize {
        self.limit
    }

    pub(super) fn set_limit(&mut self, limit: usize) {
        self.limit = limit.min(MOST_LIMIT);
        // The next collection comes no later for it, or a host that set the limit before each call would never see one.
        self.set_trigger(self.used(), self.trigger.min(self.ceiling()));
    }

    #[inline]
    pub(super) fn used(&self) -> usize {
        self.trigger.wrapping_add_signed(-self.left)
    }

    pub(super) fn peak(&self) -> usize {
        self.peak.max(self.used())
    }

    pub(super) fn restart_peak(&mut self) {
        self.peak = 0;
    }

    #[inline(always)]
    pub(super) fn is_due(&self) -> bool {
        self.left < 0
    }

    fn ceiling(&self) -> usize {
        self.limit + self.limit / 4
    }

    /// The most bytes that [`check`](Self::check) would allow.
    pub(super) fn available(&self) -> usize {
        self.ceiling().saturating_sub(self.used()).min(self.limit)
    }

    /// Whether so many bytes can be taken before a collection is due.
    #[inline(always)]
    pub(super) fn has_in_hand(&self, bytes: usize) -> bool {
        self.left >= 0 && bytes <= self.left as usize
    }

    #[inline(always)]
    pub(super) fn check(&self, bytes: usize) -> Result<()> {
        if self.has_in_hand(bytes) { Ok(()) } else { self.check_ceiling(bytes) }
    }

    #[cold]
    fn check_ceiling(&self, bytes: usize) -> Result<()> {
        if bytes <= self.available() { Ok(()) } else { Err(Fault::needs_room(bytes)) }
    }

    #[inline(always)]
    pub(super) fn note_used(&mut self, bytes: usize) {
        self.left -= bytes as isize;
    }

    fn set_trigger(&mut self, used: usize, trigger: usize) {
        (self.trigger, self.left) = (trigger, trigger as isize - used as isize);
    }

    /// Starts afresh with so many bytes, all of them live.
    pub(super) fn restart(&mut self, used: usize) {
        (self.live, self.full_steps) = (used, 0);
        self.set_trigger(used, self.full_at());
    }

    /// A call begins with its first collection covered: its time may grow with the heap that it is given.
    pub(super) fn open_credit(&mut self) {
        (self.credit, self.credited, self.is_overworked) = (i64::MAX, 0, false);
    }

    pub(super) fn earn(&mut self, units: u64) {
        self.credit = self.credit.saturating_add_unsigned(units.saturating_mul(STEPS_PER_UNIT));
    }

    /// Earns what the call has spent since the last time. A total that was wound back earns nothing twice.
    pub(super) fn earn_up_to(&mut self, total: u64) {
        self.earn(total.saturating_sub(self.credited));
        self.credited = self.credited.max(total);
    }

    /// The bytes in use at which a full collection is due.
    fn full_at(&self) -> usize {
        let growth = match self.collecting {
            Collecting::WhenDue if self.credit < 0 => return self.ceiling(),
            Collecting::WhenDue => self.live.saturating_mul(2).max(LEAST_GROWTH),
            Collecting::Often => self.live,
            Collecting::Always => 0,
        };
        self.live.saturating_add(growth).min(self.ceiling())
    }

    /// Whether so much is in use that a young collection will not do.
    pub(super) fn needs_full_collection(&self) -> bool {
        self.used() > self.full_at()
    }

    /// Charges a collection to the credit, and says whether the run may go on.
    pub(super) fn settle(&mut self, report: &Report) -> bool {
        self.peak = self.peak();
        self.steps += report.steps;
        let steps = if self.collecting == Collecting::WhenDue { report.steps } else { 0 };
        self.credit = self.credit.saturating_sub_unsigned(steps);
        if report.generation == Generation::Young {
            return true;
        }
        (self.live, self.full_steps) = (report.used, steps);
        // What was saved up in a cheap stretch must not pay for a long, dear one.
        let most_saved = (steps / 2).max((self.limit / SLOT) as u64);
        let most_saved = most_saved.saturating_add(report.refusal.units.saturating_mul(STEPS_PER_UNIT));
        self.credit = self.credit.clamp(-(steps as i64), most_saved.try_into().unwrap_or(i64::MAX));
        let needed = (report.used - report.spare + report.released).saturating_add(report.refusal.bytes);
        self.is_overworked = report.used <= self.limit && self.credit < 0 && needed > self.limit / 4 * 3;
        report.used <= self.limit && !self.is_overworked
    }

    pub(super) fn least_nursery(&self) -> usize {
        if self.collecting == Collecting::Often { 256 } else { LEAST_NURSERY }
    }

    /// Sets when the next collection is due, and says what it should look at.
    pub(super) fn plan(&mut self, &Report { generation, used, young, roots, .. }: &Report) -> Generation {
        // Only a full collection can tell whether the live data is over the limit, and young ones could put it off for ever.
        let may_be_over = generation == Generation::Young && used > self.limit.max(self.live + self.limit / 8);
        let full_at = if may_be_over && self.credit >= self.full_steps as i64 { 0 } else { self.full_at() };
        let until_full = full_at.saturating_sub(used);
        // A young collection is worth its while if what it must read again is small beside what it may free.
        let least = LEAST_NURSERY.max(roots.saturating_mul(2)).max(young);
        let nursery = match self.collecting {
            Collecting::Often => self.least_nursery(),
            _ if full_at == self.ceiling() => young.saturating_mul(8).min(until_full / 2).max(least),
            _ => young.saturating_mul(8).max(least),
        };
        self.set_trigger(used, full_at.min(used.saturating_add(nursery)));
        if nursery <= until_full { Generation::Young } else { Generation::All }
    }
}
