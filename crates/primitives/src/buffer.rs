//! Growing a large buffer where memory is *flat*: one range that only grows, with no pages to remap or give back. That is
//! WebAssembly's. Elsewhere nothing here does anything.
//!
//! There, a vector that doubles its way to n bytes takes up to 4n. It ends at up to twice its length, and leaves as much again
//! in gaps, since the allocator gives it a new block whenever the memory must grow. So a large buffer grows by an eighth, and
//! where it is: the memory is first made to grow by just what is lacking, and other buffers in the way can be moved on.
//!
//! The allocator cannot be asked where there is room. It is found out by taking small blocks and looking at their addresses.
//! If it places them otherwise than expected, a buffer only moves, as any would.

use std::hint::black_box;
use std::ops::Range;

/// Whether memory is flat.
pub const IS_FLAT: bool = cfg!(target_family = "wasm");

/// A buffer of fewer bytes may double.
pub const LARGE_BYTES: usize = 1 << 20;

/// A smaller gap is left alone. The module's own data takes most of this.
const LEAST_GAP: usize = 16 << 20;

/// The most gaps that a buffer tries on its way down.
const MOST_TRIES: usize = 4;

/// The most that the allocator puts between two blocks.
const HEADER_BYTES: usize = 32;

/// A vector or a string.
pub trait Buffer: Default {
    /// The size of an item.
    const ITEM_BYTES: usize;
    /// Its address, its length and its capacity.
    fn extent(&self) -> (usize, usize, usize);
    /// As `Vec::reserve_exact`.
    fn add_capacity(&mut self, more: usize);
    /// Appends the items of another.
    fn add_all(&mut self, other: &Self);

    /// Whether memory is flat, and so many more items would make it grow.
    #[inline(always)]
    fn lacks_room(&self, more: usize) -> bool {
        let (_, len, capacity) = self.extent();
        IS_FLAT && capacity - len < more
    }

    /// Where memory is flat, makes sure that so many more items can be added without the buffer doubling.
    #[inline(always)]
    fn make_room(&mut self, more: usize) {
        if self.lacks_room(more) {
            grow(self, more);
        }
    }

    /// Does the same where it lies, although other buffers lie in the way. Those are moved clear meanwhile, and come back
    /// to just past its new end.
    fn make_room_among(&mut self, more: usize, others: &mut [&mut dyn Neighbour]) {
        let (address, len, _) = self.extent();
        if self.lacks_room(more) && len * Self::ITEM_BYTES >= LARGE_BYTES {
            let above = || others.iter().map(|other| other.place()).filter(|place| place.start > address);
            let their_bytes: usize = above().map(|place| place.len()).sum();
            // It grows by enough to be worth moving them.
            let more = more.max(their_bytes / 16 / Self::ITEM_BYTES);
            let whole = grown(len, more).saturating_mul(Self::ITEM_BYTES);
            let nearest = above().map(|place| place.start).min();
            if let Some(nearest) = nearest.filter(|nearest| nearest - address < whole) {
                // If something else is in its way too, it moves to where they were.
                let start = if nearest - self.place().end <= HEADER_BYTES { address } else { nearest };
                let clear = address..start.saturating_add(whole).saturating_add(their_bytes + LARGE_BYTES);
                others.iter_mut().filter(|other| other.place().start > address).for_each(|other| other.leave(&clear));
                self.make_room(more);
                others
                    .iter_mut()
                    .filter(|other| other.place().start > address)
                    .for_each(|other| other.come_down(whole));
            }
        }
        self.make_room(more);
    }
}

/// A buffer that may be in another's way.
pub trait Neighbour {
    /// The addresses that it takes.
    fn place(&self) -> Range<usize>;
    /// Moves past some addresses.
    fn leave(&mut self, addresses: &Range<usize>);
    /// Moves to a lower gap that holds it, if it finds one. It takes up to so many bytes, or else its own size, to look.
    fn come_down(&mut self, most_bytes: usize);
}

impl<B: Buffer> Neighbour for B {
    fn place(&self) -> Range<usize> {
        let (address, _, capacity) = self.extent();
        address..address + capacity * B::ITEM_BYTES
    }

    fn leave(&mut self, addresses: &Range<usize>) {
        let mut moved = Self::default();
        holding_blocks(addresses.len(), &|run| run.end >= addresses.end, &mut || moved.make_room(self.extent().2));
        moved.add_all(self);
        *self = moved;
    }

    fn come_down(&mut self, most_bytes: usize) {
        // The smallest gap that fits is taken first, so each higher one is held while the next is tried.
        let (address, _, capacity) = self.extent();
        let mut held = [(); MOST_TRIES].map(|()| Self::default());
        for moved in held.iter_mut().take((most_bytes / self.place().len().max(1)).max(1)) {
            moved.make_room(capacity);
            if moved.extent().0 < address {
                moved.add_all(self);
                return std::mem::swap(self, moved);
            }
        }
    }
}

/// Moves down each large buffer that the gap below it may hold. Such a gap is too small for a copy once the buffer has grown.
pub fn settle(buffers: &mut [&mut dyn Neighbour]) {
    buffers.sort_unstable_by_key(|buffer| buffer.place().start);
    let (mut floor, all) = (0, buffers.iter().map(|buffer| buffer.place().len()).sum());
    for buffer in buffers {
        let place = buffer.place();
        if place.len() >= LARGE_BYTES && place.start.saturating_sub(floor) >= place.len().max(LEAST_GAP) {
            buffer.come_down(all);
        }
        floor = floor.max(buffer.place().end);
    }
}

impl<T: Copy> Buffer for Vec<T> {
    const ITEM_BYTES: usize = size_of::<T>();

    #[inline(always)]
    fn extent(&self) -> (usize, usize, usize) {
        (self.as_ptr().addr(), self.len(), self.capacity())
    }

    fn add_capacity(&mut self, more: usize) {
        self.reserve_exact(more);
    }

    fn add_all(&mut self, other: &Self) {
        self.extend_from_slice(other);
    }
}

impl Buffer for String {
    const ITEM_BYTES: usize = 1;

    #[inline(always)]
    fn extent(&self) -> (usize, usize, usize) {
        (self.as_ptr().addr(), self.len(), self.capacity())
    }

    fn add_capacity(&mut self, more: usize) {
        self.reserve_exact(more);
    }

    fn add_all(&mut self, other: &Self) {
        self.push_str(other);
    }
}

/// The capacity that a large buffer grows to. The margin is for the few items that follow a large piece.
fn grown(len: usize, more: usize) -> usize {
    len.saturating_add(more).saturating_add(4096).max(len + len / 8)
}

#[cold]
#[inline(never)]
fn grow<B: Buffer>(buffer: &mut B, more: usize) {
    let (address, len, capacity) = buffer.extent();
    if len.saturating_add(more) < LARGE_BYTES / B::ITEM_BYTES {
        return buffer.add_capacity(more.max(capacity).max(16));
    }
    let (had, whole) = (capacity * B::ITEM_BYTES, grown(len, more).saturating_mul(B::ITEM_BYTES));
    let follows = |run: &Range<usize>| run.start.wrapping_sub(address + had) <= HEADER_BYTES;
    holding_blocks(whole, &|run| run.len() >= if follows(run) { whole - had } else { whole }, &mut || ());
    buffer.add_capacity(grown(len, more) - len);
}

/// Takes blocks of a small part of `bytes`, until the last that lie side by side are `enough`. Blocks fill the gaps before they
/// make the memory grow. Then it does some work, and frees them all.
#[inline(never)]
fn holding_blocks(bytes: usize, enough: &dyn Fn(&Range<usize>) -> bool, work: &mut dyn FnMut()) {
    let step = (bytes / 128).max(64 << 10);
    let (mut blocks, mut run) = ([const { Vec::<u8>::new() }; 1024], 0..0);
    for block in &mut blocks {
        if block.try_reserve_exact(step).is_err() {
            break;
        }
        let start = black_box(block.as_ptr()).addr();
        let first = if start.wrapping_sub(run.end) <= HEADER_BYTES { run.start } else { start };
        run = first..start + step;
        if enough(&run) {
            break;
        }
    }
    work();
}
