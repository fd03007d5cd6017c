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
        const ONES: u64 = u64::MAX / 0xff;
        let text = &self.text[self.at..];
        let mut rest = text.as_bytes();
        let length = loop {
            let passed = text.len() - rest.len();
            let Some((&chunk, after)) = rest.split_first_chunk() else {
                break passed + rest.iter().take_while(|&&byte| !ends_run(byte)).count();
            };
            // Taking `n` from an ASCII byte sets its top bit only if it was below `n`. A borrow can mark later bytes
            // wrongly, but never an earlier one. Flipping bit 1 puts the quote just above the control characters.
            let word = u64::from_le_bytes(chunk);
            let quotes_and_controls = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
            let backslashes = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
            let marks = (quotes_and_controls | backslashes) & !word & (ONES << 7);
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

#[inline(always)]
fn ends_run(byte: u8) -> bool {
    (byte == b'"') | (byte == b'\\') | (byte < b' ')
}

/// Skips whole blocks of plain bytes. The test of a block has no branch, so that it compiles to vector instructions.
#[inline(never)]
fn past_plain_blocks(mut bytes: &[u8]) -> &[u8] {
    while let Some((block, after)) = bytes.split_first_chunk::<32>()
        && !block.iter().fold(false, |found, &byte| found | ends_run(byte))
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
