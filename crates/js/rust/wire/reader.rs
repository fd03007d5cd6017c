//! Reads the fields of a request or an answer. Only this package writes those, so one that is malformed is a bug, and panics.

use super::Data;

#[derive(Clone, Copy)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> [u8; N] {
        let (first, rest) = self.0.split_first_chunk().expect("a field is whole");
        self.0 = rest;
        *first
    }

    #[inline]
    pub fn byte(&mut self) -> u8 {
        self.array::<1>()[0]
    }

    pub fn flag(&mut self) -> bool {
        self.byte() != 0
    }

    #[inline]
    pub fn id(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    #[inline]
    pub fn word(&mut self) -> u64 {
        u64::from_le_bytes(self.array())
    }

    /// A whole number, or the greatest for one that is greater.
    pub fn count(&mut self) -> u64 {
        f64::from_bits(self.word()) as u64
    }

    /// The same, for a size in memory.
    pub fn size(&mut self) -> usize {
        f64::from_bits(self.word()) as usize
    }

    #[inline]
    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.id() as usize;
        self.0.split_off(..length).expect("a field is whole")
    }

    #[inline]
    pub fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes()).expect("a text is UTF-8")
    }

    pub fn data(&mut self) -> Data<&'a [u8]> {
        Data(self.bytes())
    }

    /// A field that follows a flag, if that is set.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.flag().then(|| read(self))
    }

    /// The fields that follow their count.
    pub fn list<T, All: FromIterator<T>>(&mut self, mut read: impl FnMut(&mut Self) -> T) -> All {
        (0..self.id()).map(|_| read(self)).collect()
    }
}
