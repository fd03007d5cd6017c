//! A copying collector, after Cheney. It needs no stack, so deep and cyclic data are no different from any other.
//!
//! What the roots point to is copied to an empty space, which is then scanned from its start for more to copy. Every
//! slot says by its tag whether it points anywhere, so the scan needs no object boundaries.
//!
//! Objects lie in the order in which they were made, so the young ones are those past a mark. A young collection copies
//! only those, takes the [remembered](super::remembered) slots as further roots, and puts the survivors back at the
//! mark. The mark then moves past them, unless they are many and mostly new: the large result of the operation that made
//! the collection due is always among them, and is likely to die soon. A full collection has its mark at zero, and swaps
//! the two spaces.

use std::hint::black_box;
use std::mem;

use tollgate_primitives::buffer::{IS_FLAT, LARGE_BYTES};

use super::dictionary::Table;
use super::list::SPARE;
use super::map::map_header_slots;
use super::room::{Generation, LEAST_GROWTH, Refusal, Report};
use super::space::{BUCKET, PAGE, Space};
use super::text::header_slots;
use super::{Heap, Mark, SLOT, ShapeId};
use crate::tag::Layout;
use crate::value::{Tag, Value};

/// The steps of following a pointer, which may wait for main memory. Copying a slot's worth of bytes is one.
const FOLLOW_STEPS: u64 = 12;

/// The steps for each root, which must first be found to be live.
const ROOT_STEPS: u64 = 2;

/// How many slots are scanned at a time.
const BATCH: usize = 64;

/// The most slots that are likely to be in the processor's caches.
const CACHED_SLOTS: usize = (4 << 20) / SLOT;

/// The sizes of objects that have no header.
pub trait Sizes {
    /// The fields of a struct, by the id of its declaration.
    fn fields(&self, id: u32) -> usize;
    /// The captures of a closure or thunk, by the id of its function.
    fn captures(&self, id: u32) -> usize;
}

/// All that the VM holds.
pub struct Roots<'a, 'v, S> {
    /// Those of the program's structs and functions.
    pub sizes: &'a S,
    /// Strings and decimals, which a full collection puts first.
    pub constants: &'a mut [Value],
    /// Every other value that will be used again.
    pub values: &'a mut [&'v mut [Value]],
    /// The bytes that the VM holds outside the heap.
    pub outside: usize,
    /// Those that it has just given up, and may well ask for again.
    pub released: usize,
    /// What it has just been refused, if anything.
    pub refusal: Refusal,
}

/// What a collection has left.
pub struct Collected {
    /// Whether the run may go on.
    pub fits: bool,
    /// After a full collection, where the constants end.
    pub constants: Option<Mark>,
}

/// How many slots an object has at its offset, given the first. Each has at least one, in which to say that it has moved.
#[inline(always)]
pub(super) fn object_slots(object: Value, first: Value, sizes: &impl Sizes) -> usize {
    match object.tag.layout() {
        Layout::Bits => 0,
        Layout::Text => header_slots(object.byte_len(), first.high() as usize),
        Layout::Map => map_header_slots(first),
        Layout::Fields => sizes.fields(object.high()).max(1),
        Layout::Captures => sizes.captures(object.high()).max(1),
        Layout::Thunk if matches!(first.tag, Tag::Absent | Tag::Running) => 1 + sizes.captures(object.high()),
        Layout::Words(count) => count,
        Layout::List | Layout::Thunk | Layout::Variable | Layout::Foreign => 1,
    }
}

/// How many slots of items, values or entries the list or map with its header at `owner` has.
#[inline(always)]
pub(super) fn run_slots(slots: &[Value], owner: usize) -> usize {
    let header = slots[owner];
    if header.tag == Tag::ListHeader {
        header.high() as usize
    } else if ShapeId(header.high()) == ShapeId::DICTIONARY {
        Table::at(slots, header.low()).slots()
    } else {
        slots[owner + 1].low()
    }
}

#[derive(Default)]
struct Tally {
    followed: u64,
    spare_slots: usize,
    /// The bytes that have survived for a second time.
    seasoned: usize,
}

struct Copier<'a, S> {
    from: &'a mut Space,
    to: &'a mut Space,
    /// What lies before this stays where it is, and `to` will follow it.
    old: Mark,
    sizes: &'a S,
    /// The start of a run that found no room to grow, and the slots that it wants.
    outgrown: Option<(usize, usize)>,
    /// The young objects before this offset have survived a collection already.
    seasoned: usize,
    tally: Tally,
}

impl<S: Sizes> Copier<'_, S> {
    #[inline(always)]
    fn moves(&self, value: Value) -> bool {
        value.tag.is_pointer() && value.low() >= self.old.slots
    }

    /// Keeps what a value points to, and updates it.
    #[inline(always)]
    fn keep(&mut self, value: &mut Value) {
        if self.moves(*value) {
            *value = value.with_low(self.new_offset(*value));
        }
    }

    #[inline(always)]
    fn next_offset(&self) -> usize {
        self.old.slots + self.to.slots.len()
    }

    #[inline(always)]
    fn new_offset(&mut self, object: Value) -> usize {
        self.tally.followed += 1;
        let first = self.from.slots[object.low()];
        if first.tag == Tag::Moved { first.low() } else { self.move_object(object, first) }
    }

    fn move_object(&mut self, object: Value, first: Value) -> usize {
        let (from, to) = (object.low(), self.next_offset());
        let count = object_slots(object, first, self.sizes);
        let before = (from < self.seasoned).then(|| self.to.mark().bytes());
        // The first slot of these says where the rest is.
        let rest = match object.tag.layout() {
            Layout::List | Layout::Map => Some(to + count),
            Layout::Text => {
                let start = self.old.text + self.to.text.len();
                self.to.text.push_str(&self.from.text[first.low()..][..object.byte_len()]);
                Some(start)
            }
            Layout::Foreign => {
                self.to.push_foreign(self.from.foreign[first.low()].clone());
                Some(self.old.foreign + self.to.foreign.len() - 1)
            }
            Layout::Bits | Layout::Fields | Layout::Captures | Layout::Thunk | Layout::Variable | Layout::Words(_) => {
                None
            }
        };
        self.to.slots.push(rest.map_or(first, |start| first.with_low(start)));
        self.copy(from + 1, count - 1);
        if matches!(object.tag.layout(), Layout::List | Layout::Map) {
            self.keep_index(first);
            self.copy_run(from);
        }
        self.from.slots[from] = Value::pair(Tag::Moved, 0, to as u32);
        self.tally.seasoned += before.map_or(0, |before| self.to.mark().bytes() - before);
        to
    }

    #[inline(always)]
    fn copy(&mut self, from: usize, count: usize) {
        match self.from.slots[from..from + count] {
            [] => {}
            [a] => self.to.slots.push(a),
            [a, b] => self.to.slots.extend([a, b]),
            ref slots => self.to.slots.extend_from_slice(slots),
        }
    }

    /// Keeps some spare slots too, or a push after each collection would copy the whole list again.
    #[inline(always)]
    fn copy_run(&mut self, owner: usize) {
        let (start, len) = (self.from.slots[owner].low(), run_slots(&self.from.slots, owner));
        self.copy(start, len);
        let after = self.from.slots[start + len..].iter().take(len / 4);
        let mut spare = after.take_while(|slot| slot.tag == Tag::Spare).count();
        if let Some((_, wanted)) = self.outgrown.take_if(|&mut (outgrown, _)| outgrown == start) {
            spare = spare.max(wanted);
        }
        self.to.slots.extend(std::iter::repeat_n(SPARE, spare));
        self.tally.spare_slots += spare;
    }

    /// If the header is that of a dictionary with a young index, copies that and notes where to.
    #[inline(always)]
    fn keep_index(&mut self, header: Value) {
        if header.tag != Tag::ListHeader && ShapeId(header.high()) == ShapeId::DICTIONARY {
            let table = Table::at(&self.from.slots, header.low());
            if table.index().start >= self.old.buckets {
                table.move_index(&mut self.from.slots, self.old.buckets + self.to.buckets.len(), table.index().len());
                self.to.buckets.extend_from_slice(&self.from.buckets[table.index()]);
            }
        }
    }

    /// Keeps what an old slot leads to: a value, or the new storage of a list or map that has grown.
    fn keep_remembered(&mut self, offset: usize) {
        let mut slot = self.from.slots[offset];
        if matches!(slot.tag, Tag::ListHeader | Tag::MapHeader | Tag::ErrorHeader) {
            self.keep_index(slot);
            if slot.low() > self.old.slots {
                self.to.slots.push(Value::FENCE);
                slot = slot.with_low(self.next_offset());
                let before = self.to.slots.len();
                self.copy_run(offset);
                // It belongs to an old object, so it is as good as old.
                self.tally.seasoned += (self.to.slots.len() - before) * SLOT;
            }
        } else {
            self.keep(&mut slot);
        }
        self.from.slots[offset] = slot;
    }

    /// Keeps all that the kept objects reach.
    fn scan(&mut self) {
        let mut next = 0;
        while let Some(skipped) = self.to.slots[next..].iter().position(|slot| slot.tag.is_pointer()) {
            let batch = next + skipped..self.to.slots.len().min(next + skipped + BATCH);
            if self.from.slots.len() - self.old.slots > CACHED_SLOTS {
                self.fetch(&self.to.slots[batch.clone()]);
            }
            next = batch.end;
            for offset in batch {
                let value = self.to.slots[offset];
                if self.moves(value) {
                    self.to.slots[offset].bits = value.with_low(self.new_offset(value)).bits;
                }
            }
        }
    }

    /// Reads the start of what each value points to, and then of its text or items. No read here waits for the one
    /// before it, so the processor has them all on their way from main memory at once.
    #[inline(never)]
    fn fetch(&self, values: &[Value]) {
        let Space { slots, text, .. } = &*self.from;
        let firsts = || values.iter().filter(|value| value.tag.is_pointer()).map(|value| (value, &slots[value.low()]));
        if black_box(firsts().fold(false, |any, (_, first)| any | (first.tag != Tag::Moved))) {
            let rest = |(value, first): (&Value, &Value)| match value.tag {
                Tag::Text => text.as_bytes().get(first.low()).copied(),
                Tag::List | Tag::Map => slots.get(first.low()).map(|slot| slot.tag as u8),
                _ => None,
            };
            black_box(firsts().filter_map(rest).fold(0, |all, byte| all | byte));
        }
    }
}

impl Heap {
    /// What the collection that is due should look at, now that the call has spent `total` units.
    pub fn due_collection(&mut self, total: u64, was_refused: bool) -> Generation {
        self.room.earn_up_to(total);
        let has_old = self.old.slots > 0;
        if was_refused || !has_old || self.room.needs_full_collection() { Generation::All } else { Generation::Young }
    }

    /// Frees the objects of a generation that the roots do not reach.
    pub fn collect<S: Sizes>(&mut self, generation: Generation, roots: Roots<'_, '_, S>) -> Collected {
        self.verify(&roots);
        self.release_idle_memory();
        if generation == Generation::All {
            self.forget_ages();
            // A top-level function points at offset zero, which stays where it is.
            self.space.slots[0] = Value::pair(Tag::Moved, 0, 0);
            self.spare.slots.push(Value::FENCE);
        }
        // Where memory is flat, a large heap stays low, and the spare space comes and goes above it.
        let stays = IS_FLAT && self.mark().bytes() > LARGE_BYTES;
        if stays {
            let more = self.outgrown.map_or(0, |(_, slots)| slots) + self.remembered.len();
            let (old, all) = (self.old, self.mark());
            // The copy may be larger by so much, and must fit where the heap lies.
            self.make_room(more, 0, 0);
            let (slots, text) = (all.slots - old.slots + more, all.text - old.text);
            self.spare.make_room(slots, text, all.buckets - old.buckets, &mut self.remembered);
        }
        let (from, to, outgrown) = (&mut self.space, &mut self.spare, self.outgrown.take());
        let (old, seasoned, sizes) = (self.old, self.seasoned, roots.sizes);
        let mut copier = Copier { from, to, old, sizes, outgrown, seasoned, tally: Tally::default() };
        roots.constants.iter_mut().for_each(|constant| copier.keep(constant));
        let constants = (generation == Generation::All).then(|| copier.to.mark());
        roots.values.iter_mut().flat_map(|values| values.iter_mut()).for_each(|value| copier.keep(value));
        let remembered = self.remembered.len();
        self.remembered.iter().for_each(|offset| copier.keep_remembered(offset));
        copier.scan();
        let (tally, copied) = (copier.tally, self.spare.mark());

        let mut young = 0;
        if generation == Generation::Young {
            self.space.truncate(self.old);
            self.space.append(&mut self.spare, &mut self.remembered);
            if copied.bytes() > tally.seasoned + tally.seasoned.max(self.room.least_nursery() / 8) {
                young = copied.bytes() + remembered * SLOT;
            }
        } else if stays {
            self.space.repack(&mut self.spare);
        } else {
            mem::swap(&mut self.space, &mut self.spare);
            self.spare.truncate(Mark::default());
        }
        if stays {
            self.spare = Space::default();
        }
        self.release_idle_memory();
        if stays {
            self.space.settle(&mut self.remembered);
        }

        let root_count = roots.constants.len() + roots.values.iter().map(|values| values.len()).sum::<usize>();
        let moved = copied.slots + (copied.text + copied.buckets * BUCKET + roots.released) / SLOT;
        let report = Report {
            generation,
            refusal: roots.refusal,
            used: self.mark().bytes() + roots.outside,
            spare: tally.spare_slots * SLOT,
            young,
            roots: root_count * SLOT,
            released: roots.released,
            steps: (moved + remembered) as u64 + ROOT_STEPS * root_count as u64 + FOLLOW_STEPS * tally.followed,
        };
        let fits = self.room.settle(&report);
        match self.room.plan(&report) {
            Generation::All => self.forget_ages(),
            Generation::Young if young > 0 => self.seasoned = self.space.slots.len(),
            Generation::Young => {
                self.remembered.clear();
                (self.old, self.seasoned) = (self.mark(), 0);
            }
        }
        self.verify(&roots);
        Collected { fits, constants }
    }

    /// Makes every object young, so that no store is remembered and the next collection is a full one.
    #[inline]
    pub(super) fn forget_ages(&mut self) {
        if mem::take(&mut self.old).slots > 0 {
            (self.remembered, self.seasoned) = Default::default();
        }
    }

    /// Pages are worth keeping, since fresh ones take longer than the copying does. But once the two spaces are large
    /// beside the limit, the spare one keeps only as many as the objects could need, and the other few beyond them.
    fn release_idle_memory(&mut self) {
        let (limit, mark) = (self.limit(), self.mark());
        if mark.bytes() > 8 * LEAST_GROWTH {
            self.space.take_own_pages();
            self.spare.take_own_pages();
        }
        if self.space.capacity() + self.spare.capacity() > limit / 2 + 16 * LEAST_GROWTH {
            self.space.shrink_to(mark, limit / 32 + 4 * LEAST_GROWTH);
            self.spare.shrink_to(mark, PAGE);
        }
    }

    #[cfg(not(feature = "verify"))]
    fn verify<S>(&self, _: &Roots<'_, '_, S>) {}
}
