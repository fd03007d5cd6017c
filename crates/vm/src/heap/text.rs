//! Strings. A long one has a header slot with its count of characters and the offset of its bytes. Unless it is ASCII,
//! the slots after the header hold the byte offset of every [`STRIDE`]th character, two to a slot.

use std::ops::{Deref, Range};

use tollgate_primitives::buffer::Buffer;

use super::{Heap, SLOT};
use crate::fault::Result;
use crate::value::{Tag, Value};

const STRIDE: usize = 32;

/// The slots of a long string.
pub(super) fn header_slots(bytes: usize, characters: usize) -> usize {
    if bytes == characters { 1 } else { 1 + characters.div_ceil(2 * STRIDE) }
}

/// The characters of a string value. A short one is checked at each dereference, so take `&*text` once.
#[derive(Clone, Copy)]
pub enum Text<'heap> {
    /// The bytes of a short string, and how many count.
    Short([u8; 8], usize),
    /// A long string.
    Long(&'heap str),
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Short(bytes, len) => str::from_utf8(&bytes[..*len]).unwrap_or_default(),
            Self::Long(text) => text,
        }
    }
}

/// The bytes of a string value, which cost nothing to reach.
#[derive(Clone, Copy)]
pub enum Bytes<'heap> {
    /// Those of a short string, and how many count.
    Short([u8; 8], usize),
    /// Those of a long string.
    Long(&'heap [u8]),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Short(bytes, len) => &bytes[..*len],
            Self::Long(bytes) => bytes,
        }
    }
}

fn starts_character(byte: u8) -> bool {
    byte as i8 >= -0x40
}

/// How many of 8 bytes go on with a character, which are those that begin with the bits 10.
#[inline(always)]
fn continuations(word: u64) -> usize {
    // The product sums the bytes in its top one, which is quicker than counting bits without an instruction for it.
    (((word & !(word << 1) & 0x8080_8080_8080_8080) >> 7).wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize
}

/// The offset of the character that comes so many after the one at `from`, if there is one.
#[inline]
fn skip_characters(text: &[u8], mut from: usize, mut count: usize) -> Option<usize> {
    while let Some(starts) = text[from..].first_chunk().map(|&word| 8 - continuations(u64::from_le_bytes(word)))
        && starts <= count
    {
        (from, count) = (from + 8, count - starts);
    }
    (from..text.len()).filter(|&at| starts_character(text[at])).nth(count)
}

impl Heap {
    /// The characters of a string value.
    #[inline(always)]
    pub fn text(&self, string: Value) -> Text<'_> {
        match string.tag {
            Tag::Text => Text::Long(&self.space.text[self.place(string)]),
            Tag::Symbol => Text::Long(self.shapes.symbol_text(string)),
            _ => Text::Short(string.bits.to_le_bytes(), string.byte_len().min(Value::SHORT_BYTES)),
        }
    }

    /// The bytes of a string value.
    #[inline(always)]
    pub fn bytes(&self, string: Value) -> Bytes<'_> {
        match string.tag {
            Tag::Text => Bytes::Long(&self.space.text.as_bytes()[self.place(string)]),
            Tag::Symbol => Bytes::Long(self.shapes.symbol_text(string).as_bytes()),
            _ => Bytes::Short(string.bits.to_le_bytes(), string.byte_len().min(Value::SHORT_BYTES)),
        }
    }

    #[inline(always)]
    fn place(&self, string: Value) -> Range<usize> {
        let start = self.slot(string.low()).low();
        start..start + string.high() as usize
    }

    /// Whether two strings are equal.
    #[inline]
    pub fn same_text(&self, a: Value, b: Value) -> bool {
        a.is(b) || a.tag != Tag::Short && b.tag != Tag::Short && *self.bytes(a) == *self.bytes(b)
    }

    /// How many characters a string has, in constant time.
    #[inline(always)]
    pub fn char_len(&self, string: Value) -> usize {
        match string.tag {
            Tag::Text => self.slot(string.low()).high() as usize,
            // Padding does not go on with a character.
            Tag::Short => string.byte_len() - continuations(string.bits),
            _ => self.text(string).chars().count(),
        }
    }

    /// Whether every character of a string is one byte, in constant time.
    #[inline]
    pub fn is_ascii(&self, string: Value) -> bool {
        self.char_len(string) == string.byte_len()
    }

    /// The byte offset of the character at an index, or the length if there is none, in constant time.
    #[inline]
    pub fn byte_offset(&self, string: Value, index: usize) -> usize {
        let (bytes, characters) = (string.byte_len(), self.char_len(string));
        if index >= characters {
            return bytes;
        }
        if bytes == characters {
            return index;
        }
        let (from, skip) = if string.tag == Tag::Text {
            let pair = self.slot(string.low() + 1 + index / (2 * STRIDE));
            (if (index / STRIDE).is_multiple_of(2) { pair.low() } else { pair.high() as usize }, index % STRIDE)
        } else {
            (0, index)
        };
        skip_characters(&self.bytes(string), from, skip).unwrap_or(bytes)
    }

    /// The character that starts at a byte offset, as a string, unless the string ends there.
    #[inline(always)]
    pub fn char_at_byte(&self, string: Value, offset: usize) -> Option<Value> {
        let text = self.bytes(string);
        match *text.get(offset)? {
            byte @ ..0x80 => Some(Value::short_bytes(&[byte])),
            first => Some(Value::short_bytes(text.get(offset..offset + first.leading_ones() as usize)?)),
        }
    }

    /// A string of this text.
    #[inline]
    pub fn new_text(&mut self, text: &str) -> Result<Value> {
        self.new_counted_text(text, None)
    }

    /// The same, given how many characters it has if that is known.
    #[inline(always)]
    pub(crate) fn new_counted_text(&mut self, text: &str, characters: Option<usize>) -> Result<Value> {
        if let Some(short) = Value::short(text) {
            return Ok(short);
        }
        let start = self.start_text(text.len())?;
        self.space.text.push_str(text);
        Ok(self.finish_text(start, characters))
    }

    /// The same, for a buffer that may be large. Where memory is flat, that makes way for the heap to grow.
    #[inline]
    pub(crate) fn new_text_of_buffer(&mut self, buffer: &mut String) -> Result<Value> {
        if self.space.text.lacks_room(buffer.len()) {
            self.check_room(buffer.len())?;
            self.space.make_room_for(buffer, &mut self.remembered);
        }
        self.new_text(buffer)
    }

    /// The part of a string between two byte offsets, each at the edge of a character.
    #[inline]
    pub fn substring(&mut self, string: Value, part: Range<usize>) -> Result<Value> {
        if part.len() <= Value::SHORT_BYTES {
            return Ok(Value::short_bytes(&self.bytes(string)[part]));
        }
        if part.len() == string.byte_len() {
            return Ok(string);
        }
        let characters = (self.char_len(string) == string.byte_len()).then_some(part.len());
        let start = self.start_text(part.len())?;
        self.append_long(string, part);
        Ok(self.finish_text(start, characters))
    }

    /// The strings joined, given that they have `bytes` in all.
    #[inline]
    pub fn concat(&mut self, strings: impl Iterator<Item = Value>, bytes: usize) -> Result<Value> {
        if bytes <= Value::SHORT_BYTES {
            // Each string's padding is replaced by those after it.
            let join = |(bits, len): (u64, usize), string: Value| {
                let shift = 8 * len as u32;
                let kept = !u64::MAX.checked_shl(shift).unwrap_or(0);
                (bits & kept | string.bits.checked_shl(shift).unwrap_or(0), len + string.byte_len())
            };
            return Ok(Value { tag: Tag::Short, bits: strings.fold((u64::MAX, 0), join).0 });
        }
        let start = self.start_text(bytes)?;
        let mut characters = 0;
        for string in strings {
            characters += self.char_len(string);
            if string.tag == Tag::Short {
                push_short(&mut self.space.text, string);
            } else {
                self.append_long(string, 0..string.byte_len());
            }
        }
        Ok(self.finish_text(start, Some(characters)))
    }

    /// Adds a string to a buffer.
    #[inline]
    pub fn push_text(&self, out: &mut String, string: Value) {
        if string.tag == Tag::Short { push_short(out, string) } else { out.push_str(&self.text(string)) }
    }

    #[inline]
    fn append_long(&mut self, string: Value, part: Range<usize>) {
        if string.tag == Tag::Text {
            let start = self.place(string).start;
            self.space.text.extend_from_within(start + part.start..start + part.end);
        } else {
            self.space.text.push_str(&self.shapes.symbol_text(string)[part]);
        }
    }

    #[inline]
    fn start_text(&mut self, bytes: usize) -> Result<usize> {
        self.take_room(bytes.saturating_add(SLOT))?;
        self.make_room(0, bytes, 0);
        Ok(self.space.text.len())
    }

    /// Makes a string of the text from `start` on.
    #[inline(always)]
    fn finish_text(&mut self, start: usize, characters: Option<usize>) -> Value {
        let text = &self.space.text[start..];
        let bytes = text.len();
        let characters = characters.unwrap_or_else(|| if text.is_ascii() { bytes } else { text.chars().count() });
        let offset = self.space.slots.len() as u32;
        self.make_room(header_slots(bytes, characters), 0, 0);
        self.space.slots.push(Value::pair(Tag::Raw, characters as u32, start as u32));
        if characters != bytes {
            self.index_text(start, characters);
        }
        Value::pair(Tag::Text, bytes as u32, offset)
    }

    fn index_text(&mut self, start: usize, characters: usize) {
        let text = &self.space.text.as_bytes()[start..];
        let mut marks = std::iter::successors(Some(0), |&mark| skip_characters(text, mark, STRIDE));
        while let Some(low) = marks.next() {
            self.space.slots.push(Value::pair(Tag::Raw, marks.next().unwrap_or(0) as u32, low as u32));
        }
        self.room.note_used((header_slots(text.len(), characters) - 1) * SLOT);
    }
}

#[inline(always)]
fn push_short(out: &mut String, string: Value) {
    let (bytes, len) = (string.bits.to_le_bytes(), string.byte_len());
    let padding = u64::MAX.checked_shl(8 * len as u32).unwrap_or(0);
    if string.bits & !padding & 0x8080_8080_8080_8080 == 0 {
        out.extend(bytes[..len].iter().map(|&byte| char::from(byte & 0x7f)));
    } else {
        out.push_str(&Text::Short(bytes, len));
    }
}
