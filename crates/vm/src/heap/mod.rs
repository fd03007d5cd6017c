//! The heap: objects are runs of slots in one vector, and the bytes of long strings lie in one text.
//!
//! Allocating never collects. The VM collects between instructions, when [`Heap::wants_collection`] says so, so a value
//! held by a builtin stays good until it returns. The heap charges no cost: its callers pay first, for every byte.
//!
//! A value is stored in an object that already exists only through [`Heap::set_slot`] and the methods built on it, which
//! tell the collector when an old object comes to point at a young one.

mod collect;
mod dictionary;
mod handle;
mod list;
mod map;
mod redirect;
mod remembered;
mod room;
mod scalar;
mod shape;
mod space;
mod text;
#[cfg(feature = "verify")]
mod verify;

use std::sync::Arc;

use rust_decimal::Decimal;
use tollgate_primitives::Regex;

pub use self::collect::{Collected, Roots, Sizes};
pub use self::handle::{HandleKind, HandleMember, HostObject};
pub use self::map::{Entries, Entry, Position};
use self::remembered::Remembered;
pub use self::room::{Collecting, Generation, Refusal};
use self::room::{LEAST_GROWTH, Room};
use self::shape::Shapes;
pub use self::shape::{KeyOrigin, ShapeId};
use self::space::Foreign;
pub use self::space::Mark;
use self::space::Space;
pub use self::text::{Bytes, Text};
use crate::fault::Result;
use crate::value::{Tag, Value};

const SLOT: usize = size_of::<Value>();

/// The ints `start`, `start + step`, …, `len` of them. Each fits an `i64`.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// The first item, if there is one.
    pub start: i64,
    /// Never zero.
    pub step: i64,
    /// How many items there are.
    pub len: u64,
}

impl Range {
    /// The item at an index below `len`.
    #[inline(always)]
    pub fn item(self, index: u64) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul(index as i64))
    }
}

/// Every object of a VM.
pub struct Heap {
    space: Space,
    /// What a collection copies to, kept so that the next need not ask the system for pages.
    spare: Space,
    room: Room,
    /// Where the old objects end. It is zero unless the next collection can be a young one.
    old: Mark,
    /// Where the young objects end that have survived a collection.
    seasoned: usize,
    remembered: Remembered,
    /// The start of a list or map that found no room to move to, and the slots that the next collection should add to it.
    outgrown: Option<(usize, usize)>,
    pub(crate) shapes: Shapes,
    /// The host's types, by the id in the high half of a handle.
    pub handle_kinds: Arc<[HandleKind]>,
}

impl Heap {
    /// An empty heap whose live data may take `limit` bytes.
    pub fn new(limit: usize) -> Self {
        let mut heap = Self {
            space: Space::default(),
            spare: Space::default(),
            room: Room::default(),
            old: Mark::default(),
            seasoned: 0,
            remembered: Remembered::default(),
            outgrown: None,
            shapes: Shapes::new(),
            handle_kinds: Arc::default(),
        };
        heap.space.slots.push(Value::FENCE);
        heap.set_limit(limit);
        heap.room.restart(0);
        heap
    }

    /// The most bytes of live data.
    pub fn limit(&self) -> usize {
        self.room.limit()
    }

    /// Changes the limit.
    pub fn set_limit(&mut self, limit: usize) {
        self.room.set_limit(limit);
    }

    pub(crate) fn set_collecting(&mut self, collecting: Collecting) {
        self.room.collecting = collecting;
    }

    /// The bytes in use, garbage included.
    #[inline]
    pub fn used(&self) -> usize {
        self.room.used()
    }

    /// The most bytes that were in use since [`restart_peak`](Self::restart_peak).
    pub fn peak(&self) -> usize {
        self.room.peak()
    }

    /// Forgets the peak so far.
    pub fn restart_peak(&mut self) {
        self.room.restart_peak();
    }

    /// The work of every collection so far, in steps that each take about as long as any other.
    pub fn collector_steps(&self) -> u64 {
        self.room.steps
    }

    /// Whether the call was stopped within its limit, because it had not paid for the collections that it needed.
    pub(crate) fn is_overworked(&self) -> bool {
        self.room.is_overworked
    }

    /// Begins the collector's account for another call.
    pub(crate) fn open_credit(&mut self) {
        self.room.open_credit();
    }

    /// Covers the collector's work on bytes that the host has given, as if a unit had been paid for each.
    pub(crate) fn credit_given(&mut self, bytes: usize) {
        self.room.earn(bytes as u64);
    }

    /// Whether the VM should collect before its next instruction.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.room.is_due()
    }

    /// Checks that `bytes` more would fit. A builtin calls this for its own buffers, which it frees before it returns.
    #[inline(always)]
    pub fn check_room(&self, bytes: usize) -> Result<()> {
        self.room.check(bytes)
    }

    /// Counts `bytes` as in use, if they fit.
    #[inline(always)]
    pub fn take_room(&mut self, bytes: usize) -> Result<()> {
        self.check_room(bytes)?;
        self.room.note_used(bytes);
        Ok(())
    }

    /// Counts `bytes` as in use, whether or not they fit. The next collection settles that.
    pub(crate) fn count_room(&mut self, bytes: usize) {
        self.room.note_used(bytes);
    }

    /// Where memory is flat, makes room for so many more of each kind.
    #[inline(always)]
    fn make_room(&mut self, slots: usize, text: usize, buckets: usize) {
        self.space.make_room(slots, text, buckets, &mut self.remembered);
    }

    /// Takes room for `count` slots, and gives the offset that the first will have.
    #[inline(always)]
    fn take_slots(&mut self, count: usize) -> Result<u32> {
        self.take_room(count.saturating_mul(SLOT))?;
        self.make_room(count, 0, 0);
        Ok(self.space.slots.len() as u32)
    }

    /// Adds an object and gives its offset, unless it has no slot, or would grow the vector or make a collection due.
    #[inline(always)]
    pub(crate) fn try_add<const N: usize>(
        &mut self,
        header: impl FnOnce(u32) -> [Value; N],
        rest: &[Value],
    ) -> Option<u32> {
        let (slots, count) = (&mut self.space.slots, N + rest.len());
        if count == 0 || slots.capacity() - slots.len() < count || !self.room.has_in_hand(count * SLOT) {
            return None;
        }
        let offset = slots.len() as u32;
        self.room.note_used(count * SLOT);
        slots.extend(header(offset));
        // A copy of whole slots would wait for the two narrower stores that have just made each.
        slots.extend(rest.iter().map(|&Value { tag, bits }| Value { tag, bits }));
        Some(offset)
    }

    /// How far the heap reaches now.
    pub fn mark(&self) -> Mark {
        self.space.mark()
    }

    /// Drops every object beyond `mark`, before which there must be only strings and decimals.
    /// `outside` is the memory that the VM holds elsewhere.
    pub fn truncate(&mut self, mark: Mark, outside: usize) {
        self.space.truncate(mark);
        self.forget_ages();
        self.outgrown = None;
        if self.peak() > 8 * LEAST_GROWTH {
            self.space.shrink_to(mark, 0);
            self.spare = Space::default();
        }
        self.room.restart(mark.bytes() + outside);
    }

    /// The slot at an offset.
    #[inline(always)]
    pub fn slot(&self, offset: usize) -> Value {
        self.space.slots[offset]
    }

    /// The slot at a position from an offset, unless that is past the end.
    #[inline(always)]
    pub(crate) fn slot_at(&self, offset: usize, position: u32) -> Option<Value> {
        self.space.slots.get(offset.checked_add(position as usize)?).copied()
    }

    /// Changes that slot, and says whether there is one.
    #[inline(always)]
    pub(crate) fn set_slot_at(&mut self, offset: usize, position: u32, value: Value) -> bool {
        let offset = offset.checked_add(position as usize).filter(|&offset| offset < self.space.slots.len());
        offset.map(|offset| self.set_slot(offset, value)).is_some()
    }

    /// Changes the slot at an offset.
    #[inline(always)]
    pub fn set_slot(&mut self, offset: usize, value: Value) {
        self.space.slots[offset] = value;
        if value.tag.may_be_pointer() {
            // Without this, the two tests become one that takes seven instructions.
            std::hint::black_box(());
            if offset < self.old.slots {
                self.remember_store(offset);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn remember_store(&mut self, offset: usize) {
        let value = self.slot(offset);
        if value.tag.is_pointer() && value.low() >= self.old.slots {
            self.remembered.add(offset);
        }
    }

    /// Notes that a run of slots is about to change in any way.
    #[inline(always)]
    fn remember_all(&mut self, offsets: std::ops::Range<usize>) {
        if offsets.start < self.old.slots {
            self.remembered.add_all(offsets);
        }
    }

    /// Notes that a list or map has new storage.
    #[inline(always)]
    fn remember_header(&mut self, owner: Value) {
        if owner.low() < self.old.slots {
            self.remembered.add(owner.low());
        }
    }

    /// The first `count` slots of a struct, closure, thunk or cell.
    #[inline(always)]
    pub fn inline(&self, object: Value, count: usize) -> &[Value] {
        &self.space.slots[object.low()..][..count]
    }

    /// A struct, closure, thunk or cell: these have no header, since `id` tells their size.
    #[inline(always)]
    pub fn new_inline(&mut self, tag: Tag, id: u32, slots: impl ExactSizeIterator<Item = Value>) -> Result<Value> {
        let count = slots.len();
        let offset = self.take_slots(count.max(1))?;
        if count == 0 {
            // It needs an identity, and somewhere to say that it has moved.
            self.space.slots.push(Value::NULL);
        }
        self.space.slots.extend(slots);
        Ok(Value::pair(tag, id, offset))
    }

    /// A new struct with the same `count` fields.
    pub fn copy_struct(&mut self, object: Value, count: usize) -> Result<Value> {
        let offset = self.take_slots(count.max(1))?;
        self.space.slots.extend_from_within(object.low()..object.low() + count.max(1));
        Ok(Value::pair(Tag::Struct, object.high(), offset))
    }

    /// As [`new_inline`](Self::new_inline), with `state` before the other slots.
    #[inline(always)]
    pub(crate) fn new_object(&mut self, tag: Tag, id: u32, state: Option<Value>, slots: &[Value]) -> Result<Value> {
        let state = state.or(slots.is_empty().then_some(Value::NULL));
        let offset = self.take_slots(slots.len() + usize::from(state.is_some()))?;
        state.iter().chain(slots).for_each(|&slot| self.space.slots.push(slot));
        Ok(Value::pair(tag, id, offset))
    }

    /// A decimal, time or duration, from its words.
    #[inline]
    pub fn new_words(&mut self, tag: Tag, words: [u64; 2]) -> Result<Value> {
        self.new_inline(tag, 0, words.into_iter().map(Value::raw))
    }

    /// The words of a decimal, time or duration.
    #[inline]
    pub fn words(&self, value: Value) -> [u64; 2] {
        let slots = self.inline(value, 2);
        [slots[0].bits, slots[1].bits]
    }

    /// A decimal.
    #[inline]
    pub fn new_decimal(&mut self, number: Decimal) -> Result<Value> {
        let bits = u128::from_le_bytes(number.serialize());
        self.new_words(Tag::Decimal, [bits as u64, (bits >> 64) as u64])
    }

    /// The number of a decimal value.
    #[inline]
    pub fn decimal(&self, value: Value) -> Decimal {
        let [low, high] = self.words(value);
        Decimal::deserialize((u128::from(high) << 64 | u128::from(low)).to_le_bytes())
    }

    /// A range.
    #[inline]
    pub fn new_range(&mut self, range: Range) -> Result<Value> {
        self.new_inline(Tag::Range, 0, [range.start as u64, range.step as u64, range.len].into_iter().map(Value::raw))
    }

    /// The items of a range value.
    #[inline(always)]
    pub fn range(&self, value: Value) -> Range {
        let slots = self.inline(value, 3);
        Range { start: slots[0].bits as i64, step: slots[1].bits as i64, len: slots[2].bits }
    }

    /// The value of a thunk, if it has been forced.
    pub fn forced(&self, thunk: Value) -> Option<Value> {
        Some(self.slot(thunk.low())).filter(|state| !matches!(state.tag, crate::value::machinery!()))
    }

    /// A regex.
    pub fn new_regex(&mut self, regex: Arc<Regex>) -> Result<Value> {
        self.new_foreign(Tag::Regex, 0, Foreign::Regex(regex))
    }

    /// The compiled form of a regex value.
    pub fn regex(&self, value: Value) -> &Arc<Regex> {
        let Foreign::Regex(regex) = self.foreign(value) else { unreachable!("a regex value stands for a regex") };
        regex
    }

    fn new_foreign(&mut self, tag: Tag, id: u32, foreign: Foreign) -> Result<Value> {
        self.take_room(foreign.bytes())?;
        let value = self.new_inline(tag, id, std::iter::once(Value::raw(self.space.foreign.len() as u64)))?;
        self.space.push_foreign(foreign);
        Ok(value)
    }

    #[inline]
    fn foreign(&self, value: Value) -> &Foreign {
        &self.space.foreign[self.slot(value.low()).low()]
    }
}
