//! Says what stands where a JSON text goes wrong. The reader's own words name only what it wanted there.

use tollgate_primitives::json::{Flaw, Malformed};
use tollgate_syntax::one_line;

/// The most characters that are quoted.
const MOST_QUOTED: usize = 20;

const PREFIX: &str = "invalid JSON: ";

#[cold]
pub(super) fn explain(flaw: Flaw, bytes: &[u8]) -> Malformed {
    let malformed = Malformed::from(flaw);
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let cause = malformed.message.strip_prefix(PREFIX).unwrap_or_default();
    let is_at_culprit = ["expected", "key must", "trailing characters"].iter().any(|start| cause.starts_with(start));
    let message = if bytes.contains(&0) {
        format!("{PREFIX}the text has NUL bytes, as UTF-16 does; save it as UTF-8")
    } else if bytes.trim_ascii().is_empty() {
        format!("{PREFIX}the text is empty")
    } else if cause.starts_with("trailing characters") && bytes.trim_ascii().contains(&b'\r') && !bytes.contains(&b'\n')
    {
        format!("{PREFIX}its lines end in a lone CR; save it with LF or CRLF")
    } else if is_at_culprit && let Some(word) = word_at(bytes, malformed.line, malformed.column) {
        match word.chars().next().filter(|first| first.is_whitespace()) {
            Some(space) => format!("{}, found the unusual space U+{:04X}", malformed.message, u32::from(space)),
            None => format!("{}, found `{}`", malformed.message, one_line(word, MOST_QUOTED)),
        }
    } else {
        return malformed;
    };
    Malformed { message, ..malformed }
}

/// The character at a place, and those after it up to white space or JSON's punctuation.
fn word_at(bytes: &[u8], line: usize, column: usize) -> Option<&str> {
    let line = str::from_utf8(bytes.split(|&byte| byte == b'\n').nth(line - 1)?).ok()?;
    let rest = &line[line.char_indices().nth(column - 1)?.0..];
    let is_end = |&(_, next): &(usize, char)| next.is_whitespace() || ",:]}".contains(next);
    Some(&rest[..rest.char_indices().skip(1).find(is_end).map_or(rest.len(), |(end, _)| end)])
}
