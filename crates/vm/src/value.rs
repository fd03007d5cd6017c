//! A value: a tag and 64 bits, copied freely.
//!
//! A string of up to 8 bytes is always [`Tag::Short`], so two short strings are equal exactly when their bits are, and
//! a short string never equals a longer one. In a value that points into the heap, the low 32 bits are the offset.

pub(crate) use crate::tag::function;
pub use crate::tag::{Tag, machinery};

/// A value of a script, or a slot of the heap.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// What the bits mean.
    pub tag: Tag,
    /// The payload.
    pub bits: u64,
}

// Every register move copies one of these.
const _: () = assert!(size_of::<Value>() == 16);

impl Default for Value {
    #[inline(always)]
    fn default() -> Self {
        Self::NULL
    }
}

impl Value {
    /// `null`
    pub const NULL: Self = Self { tag: Tag::Null, bits: 0 };
    /// `""`
    pub const EMPTY_STRING: Self = Self { tag: Tag::Short, bits: u64::MAX };
    /// No value.
    pub const ABSENT: Self = Self { tag: Tag::Absent, bits: 0 };
    /// The state of a thunk that is being forced.
    pub(crate) const RUNNING: Self = Self { tag: Tag::Running, bits: 0 };
    /// A slot that only keeps its neighbours apart.
    pub(crate) const FENCE: Self = Self::raw(0);
    /// The most bytes of a [`Tag::Short`] string.
    pub const SHORT_BYTES: usize = tollgate_cost::PriceList::SHORT_BYTES;

    /// An int.
    #[inline(always)]
    pub const fn int(number: i64) -> Self {
        Self { tag: Tag::Int, bits: number as u64 }
    }

    /// A float.
    #[inline(always)]
    pub const fn float(number: f64) -> Self {
        Self { tag: Tag::Float, bits: number.to_bits() }
    }

    /// A bool.
    #[inline(always)]
    pub const fn bool(truth: bool) -> Self {
        Self { tag: Tag::Bool, bits: truth as u64 }
    }

    /// A string of one character.
    #[inline]
    pub fn char(character: char) -> Self {
        Self::short_bytes(character.encode_utf8(&mut [0; 4]).as_bytes())
    }

    /// `text`, if it needs no heap.
    #[inline(always)]
    pub fn short(text: &str) -> Option<Self> {
        (text.len() <= Self::SHORT_BYTES).then(|| Self::short_bytes(text.as_bytes()))
    }

    /// Two overlapping reads stand in for a copy of unknown length, which would be a call.
    #[inline(always)]
    pub(crate) fn short_bytes(bytes: &[u8]) -> Self {
        let length = bytes.len();
        let bits = if let (Some(&head), Some(&tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
            u64::from(u32::from_le_bytes(head)) | u64::from(u32::from_le_bytes(tail)) << (8 * (length - 4))
        } else if length > 0 {
            let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
            byte(0) | byte(length / 2) | byte(length - 1)
        } else {
            0
        };
        Self { tag: Tag::Short, bits: bits | u64::MAX.checked_shl(8 * length as u32).unwrap_or(0) }
    }

    /// A value of two 32-bit halves.
    #[inline(always)]
    pub(crate) const fn pair(tag: Tag, high: u32, low: u32) -> Self {
        Self { tag, bits: (high as u64) << 32 | low as u64 }
    }

    /// Bits that are not a value.
    #[inline(always)]
    pub(crate) const fn raw(bits: u64) -> Self {
        Self { tag: Tag::Raw, bits }
    }

    /// The upper half of the bits: a length or an id.
    #[inline(always)]
    pub const fn high(self) -> u32 {
        (self.bits >> 32) as u32
    }

    /// The lower half of the bits: an offset or an index.
    #[inline(always)]
    pub const fn low(self) -> usize {
        self.bits as u32 as usize
    }

    /// The same with another lower half.
    #[inline(always)]
    pub(crate) const fn with_low(self, low: usize) -> Self {
        Self::pair(self.tag, self.high(), low as u32)
    }

    /// The int, if it is one.
    #[inline(always)]
    pub fn as_int(self) -> Option<i64> {
        (self.tag == Tag::Int).then_some(self.bits as i64)
    }

    /// The float, if it is one.
    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        (self.tag == Tag::Float).then_some(f64::from_bits(self.bits))
    }

    /// The bool, if it is one.
    #[inline(always)]
    pub fn as_bool(self) -> Option<bool> {
        (self.tag == Tag::Bool).then_some(self.bits != 0)
    }

    /// Whether it is an int, a float or a decimal.
    #[inline(always)]
    pub fn is_number(self) -> bool {
        matches!(self.tag, Tag::Int | Tag::Float | Tag::Decimal)
    }

    /// Whether it is a string, in any of its three forms.
    #[inline(always)]
    pub fn is_string(self) -> bool {
        matches!(self.tag, Tag::Short | Tag::Symbol | Tag::Text)
    }

    /// Whether it is a string that its bits do not hold.
    #[inline(always)]
    pub fn is_long_string(self) -> bool {
        matches!(self.tag, Tag::Symbol | Tag::Text)
    }

    /// Whether it may be a map's key.
    #[inline(always)]
    pub fn is_key(self) -> bool {
        self.tag.is_key()
    }

    /// Whether it can be called.
    #[inline(always)]
    pub fn is_function(self) -> bool {
        matches!(self.tag, function!())
    }

    /// Whether both have the same tag and bits: the same object, or the same scalar.
    #[inline(always)]
    pub fn is(self, other: Self) -> bool {
        self.bits == other.bits && self.tag == other.tag
    }

    /// The length of a string in bytes.
    #[inline(always)]
    pub fn byte_len(self) -> usize {
        if self.tag == Tag::Short { 8 - self.bits.leading_ones() as usize / 8 } else { self.high() as usize }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_strings_keep_their_bytes_and_length() {
        for text in ["", "a", "\0", "ab", "abc", "😀", "abcde", "é€😀".get(..5).unwrap(), "abcdefg", "😀\u{10ffff}"]
        {
            let value = Value::short(text).unwrap();
            assert_eq!(&value.bits.to_le_bytes()[..value.byte_len()], text.as_bytes());
        }
        assert!(Value::short("123456789").is_none());
        assert!(Value::short("").unwrap().is(Value::EMPTY_STRING));
    }
}
