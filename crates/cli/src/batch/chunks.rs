//! Cuts a stream into numbered chunks of whole lines. A chunk holds what one read gave, so a slow pipe is answered
//! line by line.

use std::io::{self, BufRead, BufReader, Read};

/// Small enough that threads finish together, large enough that they seldom meet at the reader.
const CHUNK_BYTES: usize = 32 << 10;

/// Some lines of the input.
#[derive(Default)]
pub struct Chunk {
    /// Its place in the stream, from 0.
    pub number: u64,
    /// The number of its first line, from 1.
    pub first_line: usize,
    /// Its lines. Of one that is too long, only enough to show that.
    pub text: Vec<u8>,
}

pub struct Chunks<R> {
    reader: BufReader<R>,
    longest_line: usize,
    chunks: u64,
    lines: usize,
    ended: bool,
}

impl<R: Read> Chunks<R> {
    pub fn new(reader: R, longest_line: usize) -> Self {
        Self { reader: BufReader::with_capacity(CHUNK_BYTES, reader), longest_line, chunks: 0, lines: 0, ended: false }
    }

    /// Fills `chunk`, unless the stream has ended. An error ends it.
    pub fn next(&mut self, chunk: &mut Chunk) -> io::Result<bool> {
        chunk.text.clear();
        chunk.text.shrink_to(2 * CHUNK_BYTES);
        if std::mem::replace(&mut self.ended, true) {
            return Ok(false);
        }
        let most = (self.longest_line as u64).saturating_add(1);
        let length = (&mut self.reader).take(most).read_until(b'\n', &mut chunk.text)?;
        if length == 0 {
            return Ok(false);
        }
        if length as u64 == most && !chunk.text.ends_with(b"\n") {
            self.reader.skip_until(b'\n')?;
            chunk.text.push(b'\n');
        }
        let buffered = self.reader.buffer();
        let whole = buffered.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        chunk.text.extend_from_slice(&buffered[..whole]);
        self.reader.consume(whole);
        (chunk.number, chunk.first_line) = (self.chunks, self.lines + 1);
        self.chunks += 1;
        self.lines += memchr::memchr_iter(b'\n', &chunk.text).count();
        self.ended = false;
        Ok(true)
    }
}

impl Chunk {
    /// Each line with its number, without its `\n`.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let ends = memchr::memchr_iter(b'\n', &self.text).chain([self.text.len()]);
        let lines = ends.scan(0, |start, end| Some(&self.text[std::mem::replace(start, end + 1)..end]));
        (self.first_line..).zip(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_numbers_across_chunks_and_a_long_one_is_cut() {
        let text = format!("{}{}\n\nlast", "short\n".repeat(10_000), "x".repeat(10 * CHUNK_BYTES));
        let (mut chunks, mut chunk) = (Chunks::new(text.as_bytes(), 2 * CHUNK_BYTES), Chunk::default());
        let mut lengths = Vec::new();
        while chunks.next(&mut chunk).unwrap() {
            lengths.extend(chunk.lines().map(|(number, line)| (number, line.len())).filter(|&(_, length)| length > 0));
        }
        assert_eq!(lengths.len(), 10_002);
        assert_eq!(lengths[9_999..], [(10_000, 5), (10_001, 2 * CHUNK_BYTES + 1), (10_003, 4)]);
    }
}
