//! Strings. One without escapes is a slice of the text; any other is written out in the caller's buffer.

use super::{Cause, Flaw, Reader};

/// A run that has gone on for so many bytes is likely to go on further.
const LONG_RUN: usize = 24;

impl<'a> Reader<'a> {
    /// Reads the string or key that has been announced. Half of a surrogate pair is read as U+FFFD.
    ///
    /// Before `buffer` grows, `allow` is given its new capacity, and may refuse it.
    #[inline(always)]
    pub fn string<'b, E: From<Flaw>>(
        &mut self,
        buffer: &'b mut String,
        allow: impl Fn(usize) -> Result<(), E>,
    ) -> Result<&'b str, E>
    where
        'a: 'b,
    {
        self.at += 1;
        let plain = self.plain_run();
        if self.peek() == Some(b'"') {
            self.at += 1;
            return Ok(plain);
        }
        self.escaped_string(plain, buffer, allow).map(|()| &**buffer)
    }

    /// Passes the string or key that has been announced, if it is spelled as `plain`, which must need no escape.
    #[inline(always)]
    pub fn passes(&mut self, plain: &str) -> bool {
        let fits = self.rest()[1..].strip_prefix(plain.as_bytes()).is_some_and(|after| after.first() == Some(&b'"'));
        self.at += if fits { plain.len() + 2 } else { 0 };
        fits
    }

    /// The same for the low `len` bytes of a word. Near the end of the text it passes nothing.
    #[inline(always)]
    pub fn passes_short(&mut self, plain: u64, len: usize) -> bool {
        let Some(&[_, ref word @ .., _]) = self.rest().first_chunk::<10>() else { return false };
        let same_bytes = (u64::from_le_bytes(*word) ^ plain).trailing_zeros() as usize / 8;
        let fits = same_bytes >= len && self.rest().get(len + 1) == Some(&b'"');
        self.at += if fits { len + 2 } else { 0 };
        fits
    }

    #[inline(never)]
    fn escaped_string<E: From<Flaw>>(
        &mut self,
        mut plain: &'a str,
        buffer: &mut String,
        allow: impl Fn(usize) -> Result<(), E>,
    ) -> Result<(), E> {
        buffer.clear();
        loop {
            let needed = buffer.len() + plain.len() + char::MAX_LEN_UTF8;
            if needed > buffer.capacity() {
                // No escape stands for more bytes than it takes.
                let capacity = needed + self.rest().len().min(needed / 4 + 256);
                allow(capacity)?;
                buffer.reserve_exact(capacity - buffer.len());
            }
            if !plain.is_empty() {
                buffer.push_str(plain);
            }
            match self.peek() {
                Some(b'\\') => buffer.push(self.escape()?),
                Some(b'"') => {
                    self.at += 1;
                    return Ok(());
                }
                _ => return Err(self.flaw_or_end(Cause::ControlCharacter, Cause::EndInString).into()),
            }
            plain = if self.peek() == Some(b'\\') { "" } else { self.plain_run() };
        }
    }

    /// Reads up to the next quote, backslash or control character, eight bytes at a time.
    #[inline(always)]
    fn plain_run(&mut self) -> &'a str {
        let text = &self.text[self.at..];
        let mut rest = text.as_bytes();
        let length = loop {
            let passed = text.len() - rest.len();
            let Some((&chunk, after)) = rest.split_first_chunk() else {
                break passed + rest.iter().take_while(|&&byte| !needs_escape(byte)).count();
            };
            let marks = special_bytes(u64::from_le_bytes(chunk));
            if marks != 0 {
                break passed + marks.trailing_zeros() as usize / 8;
            }
            rest = if passed == LONG_RUN { past_plain_blocks(after) } else { after };
        };
        self.at += length;
        &text[..length]
    }

    #[inline(always)]
    fn escape(&mut self) -> Result<char, Flaw> {
        self.at += 1;
        let character = match self.peek() {
            Some(b'u') => return self.unicode_escape(),
            Some(plain @ (b'"' | b'\\' | b'/')) => plain.into(),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return Err(self.flaw_or_end(Cause::InvalidEscape, Cause::EndInString)),
        };
        self.at += 1;
        Ok(character)
    }

    /// Reads from the `u` on, and takes in a second escape only if it completes a surrogate pair.
    #[inline(always)]
    fn unicode_escape(&mut self) -> Result<char, Flaw> {
        let Some(mut code) = code_unit(&self.rest()[1..]) else {
            self.at = self.text.len().min(self.at + 4);
            return Err(self.flaw_or_end(Cause::InvalidEscape, Cause::EndInString));
        };
        self.at += 5;
        if let 0xd800..0xdc00 = code
            && let Some(low @ 0xdc00..0xe000) = self.rest().strip_prefix(b"\\u").and_then(code_unit)
        {
            self.at += 6;
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
        }
        Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}

/// Zero unless one of eight bytes is a quote, a backslash or a control character. Its lowest bit is in the first of those.
#[inline(always)]
pub fn special_bytes(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    // Taking `n` from an ASCII byte sets its top bit only if it was below `n`. A borrow can mark later bytes
    // wrongly, but never an earlier one. Flipping bit 1 puts the quote just above the control characters.
    let quotes_and_controls = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
    let backslashes = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
    (quotes_and_controls | backslashes) & !word & (ONES << 7)
}

/// Whether a string cannot hold a byte as it is.
#[inline(always)]
pub fn needs_escape(byte: u8) -> bool {
    (byte == b'"') | (byte == b'\\') | (byte < b' ')
}

/// Skips whole blocks of plain bytes. The test of a block has no branch, so that it compiles to vector instructions.
#[inline(never)]
fn past_plain_blocks(mut bytes: &[u8]) -> &[u8] {
    while let Some((block, after)) = bytes.split_first_chunk::<32>()
        && !block.iter().fold(false, |found, &byte| found | needs_escape(byte))
    {
        bytes = after;
    }
    bytes
}

/// The value of the four hexadecimal digits that `bytes` starts with.
#[inline(always)]
fn code_unit(bytes: &[u8]) -> Option<u32> {
    /// A byte that is no digit has a value that pushes any sum past four digits.
    const VALUES: [u32; 256] = {
        let (mut values, mut byte) = ([0x10000; 256], 0);
        while byte < values.len() {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value;
            }
            byte += 1;
        }
        values
    };
    let code = bytes.first_chunk::<4>()?.iter().fold(0, |code, &digit| code << 4 | VALUES[usize::from(digit)]);
    (code < 0x10000).then_some(code)
}
