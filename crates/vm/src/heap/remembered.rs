//! The slots of old objects that may lead to young ones. A young collection reads these and no other old slot.

use std::iter::successors;
use std::ops::Range;

use tollgate_primitives::buffer::Neighbour;

/// A set of offsets, which is emptied in time that follows its size and not the heap's.
#[derive(Default)]
pub(super) struct Remembered {
    /// A bit for each slot, as far as the last that has been added.
    words: Vec<u64>,
    /// The indexes of the words that are not zero.
    in_use: Vec<u32>,
}

impl Remembered {
    #[inline]
    pub(super) fn add(&mut self, offset: usize) {
        self.add_bits(offset / 64, 1 << (offset % 64));
    }

    pub(super) fn add_all(&mut self, Range { mut start, end }: Range<usize>) {
        while start < end {
            let count = (64 - start % 64).min(end - start);
            self.add_bits(start / 64, u64::MAX >> (64 - count) << (start % 64));
            start += count;
        }
    }

    #[inline(always)]
    fn add_bits(&mut self, word: usize, bits: u64) {
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        if self.words[word] == 0 {
            self.in_use.push(word as u32);
        }
        self.words[word] |= bits;
    }

    #[cfg(feature = "verify")]
    pub(super) fn contains(&self, offset: usize) -> bool {
        self.words.get(offset / 64).is_some_and(|word| word >> (offset % 64) & 1 == 1)
    }

    pub(super) fn len(&self) -> usize {
        self.in_use.iter().map(|&word| self.words[word as usize].count_ones() as usize).sum()
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.in_use.iter().map(|&word| word as usize).flat_map(|word| {
            let rests = successors(Some(self.words[word]), |bits| Some(bits & (bits - 1)).filter(|&rest| rest != 0));
            rests.map(move |bits| word * 64 + bits.trailing_zeros() as usize)
        })
    }

    /// Its memory, which is apt to lie just past the heap that it grows with.
    pub(super) fn buffers(&mut self) -> [&mut dyn Neighbour; 2] {
        [&mut self.words, &mut self.in_use]
    }

    pub(super) fn clear(&mut self) {
        self.in_use.drain(..).for_each(|word| self.words[word as usize] = 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_offset_comes_out_once() {
        let mut set = Remembered::default();
        [5, 63, 5, 1000].into_iter().for_each(|offset| set.add(offset));
        [62..64, 64..128, 130..130, 190..260].into_iter().for_each(|run| set.add_all(run));
        let mut found = Vec::from_iter(set.iter());
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter([5].into_iter().chain(62..128).chain(190..260).chain([1000])));
        assert_eq!(set.len(), found.len());
        set.clear();
        set.add(6);
        assert_eq!(Vec::from_iter(set.iter()), [6]);
    }
}
