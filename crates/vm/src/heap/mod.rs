//! The heap: objects are runs of slots in one vector, and the bytes of long strings lie in one text.
//!
//! Allocating never collects. The VM collects between instructions, when [`Heap::wants_collection`] says so, so a value
//! held by a builtin stays good until it returns. The heap charges no cost: its callers pay first.

mod collect;
mod dictionary;
mod list;
mod map;
mod scalar;
mod shape;
mod text;

use std::sync::Arc;

use rust_decimal::Decimal;
use tollgate_primitives::Regex;

pub use self::collect::{Roots, Sizes};
use self::dictionary::Dictionary;
pub use self::map::{Entries, Entry, Position};
use self::shape::Shapes;
pub use self::shape::{KeyOrigin, ShapeId};
pub use self::text::{Bytes, Text};
use crate::fault::{Fault, Result};
use crate::value::{Tag, Value};

/// The least that is allocated between two collections. It fits a second-level cache twice.
const LEAST_GROWTH: usize = 256 << 10;

/// Offsets are 32 bits wide, so this is the most that a limit can allow.
const MOST_LIMIT: usize = if usize::BITS > 32 { 3 << 30 } else { 1 << 30 };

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

#[derive(Default)]
struct Space {
    slots: Vec<Value>,
    text: String,
    dictionaries: Vec<Dictionary>,
    /// Each with the bytes that it holds.
    regexes: Vec<(Arc<Regex>, usize)>,
}

/// How far a heap reached at some moment.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    slots: usize,
    text: usize,
}

impl Mark {
    /// That of an empty heap.
    pub const EMPTY: Self = Self { slots: 1, text: 0 };
}

/// Every object of a VM.
pub struct Heap {
    space: Space,
    /// The space that the last collection left, kept so that the next need not ask the system for pages.
    spare: Space,
    /// The bytes that may be allocated before a collection is due; negative once it is.
    room: isize,
    /// The bytes in use at which a collection is due.
    trigger: usize,
    limit: usize,
    peak: usize,
    collect_always: bool,
    pub(crate) shapes: Shapes,
}

impl Heap {
    /// An empty heap whose live data may take `limit` bytes.
    pub fn new(limit: usize) -> Self {
        let mut heap = Self {
            // No object has offset zero.
            space: Space { slots: vec![Value::raw(0)], ..Space::default() },
            spare: Space::default(),
            room: 0,
            trigger: 0,
            limit: 0,
            peak: 0,
            collect_always: false,
            shapes: Shapes::new(),
        };
        heap.set_limit(limit);
        heap.set_used(0);
        heap
    }

    /// The most bytes of live data.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Changes the limit.
    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit.min(MOST_LIMIT);
        // The next collection comes no later for it, or a host that set the limit before each call would never see one.
        let used = self.used();
        self.trigger = self.trigger.min(self.ceiling());
        self.room = self.trigger as isize - used as isize;
    }

    /// Whether every allocation makes a collection due.
    pub(crate) fn collect_always(&mut self, always: bool) {
        self.collect_always = always;
    }

    /// The bytes in use, garbage included.
    #[inline]
    pub fn used(&self) -> usize {
        self.trigger.wrapping_add_signed(-self.room)
    }

    /// The most bytes that were in use since [`restart_peak`](Self::restart_peak).
    pub fn peak(&self) -> usize {
        self.peak.max(self.used())
    }

    /// Forgets the peak so far.
    pub fn restart_peak(&mut self) {
        self.peak = 0;
    }

    /// Whether the VM should collect before its next instruction.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.room < 0
    }

    /// Garbage may take the heap a quarter past its limit, which keeps collection amortised just under it.
    fn ceiling(&self) -> usize {
        self.limit + self.limit / 4
    }

    fn set_used(&mut self, used: usize) {
        let growth = if self.collect_always { 0 } else { (2 * used).max(LEAST_GROWTH) };
        self.trigger = (used + growth).min(self.ceiling());
        self.room = self.trigger as isize - used as isize;
    }

    /// Checks that `bytes` more would fit. A builtin calls this for its own buffers, which it frees before it returns.
    #[inline(always)]
    pub fn check_room(&self, bytes: usize) -> Result<()> {
        if self.room >= 0 && bytes <= self.room as usize { Ok(()) } else { self.check_ceiling(bytes) }
    }

    #[cold]
    fn check_ceiling(&self, bytes: usize) -> Result<()> {
        if bytes <= self.limit && self.used() + bytes <= self.ceiling() { Ok(()) } else { Err(Fault::needs_room()) }
    }

    /// Counts `bytes` as in use, if they fit.
    #[inline(always)]
    pub fn take_room(&mut self, bytes: usize) -> Result<()> {
        self.check_room(bytes)?;
        self.room -= bytes as isize;
        Ok(())
    }

    /// Counts as in use a few bytes that need no check, because the VM looks at the heap before it takes more.
    #[inline(always)]
    pub(crate) fn note_used(&mut self, bytes: usize) {
        self.room -= bytes as isize;
    }

    /// Takes room for `count` slots, and gives the offset that the first will have.
    #[inline(always)]
    fn take_slots(&mut self, count: usize) -> Result<u32> {
        self.take_room(count.saturating_mul(SLOT))?;
        Ok(self.space.slots.len() as u32)
    }

    /// How far the heap reaches now.
    pub fn mark(&self) -> Mark {
        Mark { slots: self.space.slots.len(), text: self.space.text.len() }
    }

    /// Drops every object beyond `mark`, before which there must be only strings and decimals.
    /// `outside` is the memory that the VM holds elsewhere.
    pub fn truncate(&mut self, mark: Mark, outside: usize) {
        let space = &mut self.space;
        space.slots.truncate(mark.slots);
        space.text.truncate(mark.text);
        space.dictionaries.clear();
        space.regexes.clear();
        if self.peak() > 8 * LEAST_GROWTH {
            self.space.shrink();
            self.spare = Space::default();
        }
        self.set_used(mark.slots * SLOT + mark.text + outside);
    }

    /// The slot at an offset.
    #[inline(always)]
    pub fn slot(&self, offset: usize) -> Value {
        self.space.slots[offset]
    }

    /// The slot at a position from an offset, unless that is past the end.
    #[inline(always)]
    pub(crate) fn slot_mut(&mut self, offset: usize, position: u32) -> Option<&mut Value> {
        self.space.slots.get_mut(offset.checked_add(position as usize)?)
    }

    /// Changes the slot at an offset.
    #[inline(always)]
    pub fn set_slot(&mut self, offset: usize, value: Value) {
        self.space.slots[offset] = value;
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

    /// A regex that holds `bytes` of memory.
    pub fn new_regex(&mut self, regex: Arc<Regex>, bytes: usize) -> Result<Value> {
        self.take_room(bytes)?;
        self.space.regexes.push((regex, bytes));
        Ok(Value::pair(Tag::Regex, 0, self.space.regexes.len() as u32 - 1))
    }

    /// The compiled form of a regex value.
    pub fn regex(&self, value: Value) -> &Arc<Regex> {
        &self.space.regexes[value.low()].0
    }
}

impl Space {
    fn shrink(&mut self) {
        self.slots.shrink_to_fit();
        self.text.shrink_to_fit();
        self.dictionaries.shrink_to_fit();
        self.regexes.shrink_to_fit();
    }
}
