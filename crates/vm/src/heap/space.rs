//! The few vectors that hold every object. Nothing but a regex or a handle has an allocation of its own, so what a collection frees
//! is never stranded between objects that stay.

use std::sync::Arc;

use tollgate_primitives::Regex;
use tollgate_primitives::buffer::{self, Buffer};

use super::SLOT;
use super::handle::Held;
use super::remembered::Remembered;
use super::text::header_slots;
use crate::value::Value;

/// How many times a regex's bytes count. The allocator may be unable to give back those of a dead one, and this keeps
/// all that can be stranded so to a third of the limit.
const REGEX_FACTOR: usize = 4;

/// A margin that keeps an empty vector from being freed.
pub(super) const PAGE: usize = 4 << 10;

pub(super) const BUCKET: usize = size_of::<u64>();

#[derive(Default)]
pub(super) struct Space {
    pub(super) slots: Vec<Value>,
    /// The bytes of long strings.
    pub(super) text: String,
    /// The indexes of dictionaries.
    pub(super) buckets: Vec<u64>,
    pub(super) foreign: Vec<Foreign>,
    foreign_bytes: usize,
    has_own_pages: bool,
}

/// How far a heap reached at some moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    pub(super) slots: usize,
    pub(super) text: usize,
    pub(super) buckets: usize,
    pub(super) foreign: usize,
    foreign_bytes: usize,
}

impl Mark {
    /// That of an empty heap, which has one slot so that no object has offset zero.
    pub const EMPTY: Self = Self { slots: 1, text: 0, buckets: 0, foreign: 0, foreign_bytes: 0 };

    /// The memory that counts for what lies before it.
    pub(super) fn bytes(self) -> usize {
        self.slots * SLOT + self.text + self.buckets * BUCKET + self.foreign_bytes
    }
}

/// What lies outside the heap, and is let go of when its object is freed.
#[derive(Clone)]
pub(super) enum Foreign {
    Regex(Arc<Regex>),
    Handle(Held),
}

impl Foreign {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Regex(regex) => REGEX_FACTOR * regex.bytes(),
            Self::Handle(held) => held.bytes,
        }
    }
}

impl Space {
    pub(super) fn mark(&self) -> Mark {
        let Self { slots, text, buckets, foreign, foreign_bytes, .. } = self;
        let foreign_bytes = *foreign_bytes;
        Mark { slots: slots.len(), text: text.len(), buckets: buckets.len(), foreign: foreign.len(), foreign_bytes }
    }

    pub(super) fn push_foreign(&mut self, foreign: Foreign) {
        self.foreign_bytes += foreign.bytes();
        self.foreign.push(foreign);
    }

    #[inline]
    pub(super) fn truncate(&mut self, mark: Mark) {
        self.slots.truncate(mark.slots);
        self.text.truncate(mark.text);
        self.buckets.truncate(mark.buckets);
        self.foreign.truncate(mark.foreign);
        self.foreign_bytes = mark.foreign_bytes;
    }

    /// Where memory is flat, makes room for so many more of each kind.
    #[inline(always)]
    pub(super) fn make_room(&mut self, slots: usize, text: usize, buckets: usize, beside: &mut Remembered) {
        if self.slots.lacks_room(slots) || self.text.lacks_room(text) || self.buckets.lacks_room(buckets) {
            self.grow(slots, text, buckets, beside);
        }
    }

    /// The largest vector comes first, so that another does not take the one gap that would hold it.
    #[cold]
    fn grow(&mut self, more_slots: usize, more_text: usize, more_buckets: usize, beside: &mut Remembered) {
        let (Self { slots, text, buckets, .. }, [words, in_use]) = (self, beside.buffers());
        if more_text > more_slots * SLOT {
            text.make_room_among(more_text, &mut [slots, buckets, words, in_use]);
        }
        slots.make_room_among(more_slots, &mut [text, buckets, words, in_use]);
        text.make_room_among(more_text, &mut [slots, buckets, words, in_use]);
        buckets.make_room_among(more_buckets, &mut [slots, text, words, in_use]);
    }

    /// Makes room for the text of a buffer and its header, although the buffer may lie in the way.
    #[cold]
    pub(super) fn make_room_for(&mut self, buffer: &mut String, beside: &mut Remembered) {
        let (Self { slots, text, buckets, .. }, [words, in_use]) = (self, beside.buffers());
        let header = header_slots(buffer.len(), buffer.chars().count());
        slots.make_room_among(header, &mut [text, buckets, words, in_use, buffer]);
        text.make_room_among(buffer.len(), &mut [slots, buckets, words, in_use, buffer]);
    }

    /// Becomes a copy of `other`, which it empties, in new vectors that are no larger than that needs. So they fit where the
    /// old ones lay, and close the gaps around those.
    pub(super) fn repack(&mut self, other: &mut Self) {
        *self = Self::default();
        if other.text.len() > other.slots.len() * SLOT {
            self.text.reserve_exact(other.text.len());
        }
        self.slots.reserve_exact(other.slots.len());
        self.text.reserve_exact(other.text.len());
        self.buckets.reserve_exact(other.buckets.len());
        self.append(other, &mut Remembered::default());
    }

    /// Where memory is flat, closes the large gaps below the vectors.
    pub(super) fn settle(&mut self, beside: &mut Remembered) {
        let [words, in_use] = beside.buffers();
        buffer::settle(&mut [&mut self.slots, &mut self.text, &mut self.buckets, words, in_use]);
    }

    /// Moves all of `other` to the end.
    pub(super) fn append(&mut self, other: &mut Self, beside: &mut Remembered) {
        self.make_room(other.slots.len(), other.text.len(), other.buckets.len(), beside);
        self.slots.append(&mut other.slots);
        self.text.push_str(&other.text);
        other.text.clear();
        self.buckets.append(&mut other.buckets);
        self.foreign.append(&mut other.foreign);
        self.foreign_bytes += std::mem::take(&mut other.foreign_bytes);
    }

    /// The bytes that the vectors have from the system, used or not.
    pub(super) fn capacity(&self) -> usize {
        self.slots.capacity() * SLOT + self.text.capacity() + self.buckets.capacity() * BUCKET
    }

    /// Gives each vector pages of its own, which it keeps however it is resized. glibc would serve a vector of under
    /// 32 MiB from its shared heap, where each move leaves a gap that it does not give back to the system.
    pub(super) fn take_own_pages(&mut self) {
        const ALWAYS_MAPPED: usize = 33 << 20;
        if cfg!(target_env = "gnu") && !std::mem::replace(&mut self.has_own_pages, true) {
            self.slots.reserve_exact(ALWAYS_MAPPED / SLOT);
            self.text.reserve_exact(ALWAYS_MAPPED);
            self.buckets.reserve_exact(ALWAYS_MAPPED / BUCKET);
            self.shrink_to(self.mark(), PAGE);
        }
    }

    /// Lets each vector keep the memory for what `mark` has of its kind, and `margin` bytes more.
    pub(super) fn shrink_to(&mut self, mark: Mark, margin: usize) {
        self.slots.shrink_to(mark.slots + margin / SLOT);
        self.text.shrink_to(mark.text + margin);
        self.buckets.shrink_to(mark.buckets + margin / BUCKET);
        self.foreign.shrink_to(2 * mark.foreign);
        self.has_own_pages &= margin > 0;
    }
}
