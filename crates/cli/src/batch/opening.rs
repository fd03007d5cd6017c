//! Refuses, in one message, an input that is JSON laid out over many lines. Otherwise each of its lines would be an error.
//!
//! JSON Lines with a first line that is merely cut short must go on to its other lines. So the first value is read on
//! past that line, and the input is refused only if it stays well formed.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::files::Source;
use crate::problem::Problem;

/// How far ahead is read. What is well formed for so long is taken to be so to its end.
const MOST_BYTES: u64 = 1 << 20;

/// A reader that keeps all that it has given.
struct Keeping<R> {
    reader: R,
    kept: Vec<u8>,
}

impl<R: Read> Read for Keeping<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.kept.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

/// The same input, unless it starts with a list or an indented object that goes on past its first line.
pub fn check(mut input: Source) -> Result<Source, Problem> {
    let mut ahead = BufReader::new(Keeping { reader: input.reader.take(MOST_BYTES), kept: Vec::new() });
    let (mut line, mut number) = (Vec::new(), 0);
    while content(&line).is_empty() {
        line.clear();
        number += 1;
        if ahead.read_until(b'\n', &mut line).map_err(|error| Problem::unreadable(&input.name, &error))? == 0 {
            break;
        }
    }
    let first = content(&line);
    let is_open = (first.starts_with(b"[") || first == b"{")
        && line.ends_with(b"\n")
        && serde_json::from_slice::<IgnoredAny>(first).is_err_and(|flaw| flaw.is_eof());
    if is_open {
        let whole = first.chain(&b"\n"[..]).chain(&mut ahead);
        let read = IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(whole));
        if read.map_or_else(|flaw| flaw.is_eof() && ahead.get_ref().reader.limit() == 0, |_| true) {
            let (what, remedy) = if first.starts_with(b"[") {
                ("array", "for a run on each item, pipe it through `jq -c '.[]'`")
            } else {
                ("object", "`jq -c .` puts each value on a line")
            };
            let message = format!(
                "a JSON {what} starts here and goes on over several lines, but --lines needs one whole value on each \
                 line; leave out --lines for one run on all of it, or {remedy}"
            );
            return Err(Problem::unusable(&message, &input.name, Some(number), None));
        }
    }
    let Keeping { reader, kept } = ahead.into_inner();
    input.reader = Box::new(Cursor::new(kept).chain(reader.into_inner()));
    Ok(input)
}

/// A line without a BOM or the white space around it.
pub fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}
