//! Lays a value's literal form out for a terminal, and clips it. What is left out is always counted.
//!
//! The text is scanned once for each level that is opened, and both the levels and the lines are capped.

use std::fmt::Write;

use indicatif::HumanCount;
use tollgate_syntax::one_line;
use unicode_width::UnicodeWidthStr;

/// The most items that are shown of one list, map or struct.
const MOST_ITEMS: usize = 100;
/// Once so many lines are written, no further item is begun.
const MOST_LINES: usize = 50;
const MOST_LEVELS: usize = 10;
/// The most characters that are shown of a string.
const MOST_CHARACTERS: usize = 1000;
const INDENT: &str = "  ";

/// A value in lines of about `width` columns, without a final line end.
pub fn lay_out(literal: &str, width: usize) -> String {
    let mut page = Page { lines: Vec::new(), width };
    page.item(literal, 0, "");
    page.lines.join("\n")
}

/// The bytes of a literal form that are not in a string, with their places.
fn structure(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut quoted, mut escaped) = (false, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        if !std::mem::take(&mut escaped) {
            (quoted, escaped) = (quoted != (byte == b'"'), byte == b'\\');
        }
        !quoted
    })
}

/// What stands between the commas of a container's inside.
fn items(inside: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let commas = structure(inside).filter(move |&(_, byte)| {
        depth += i32::from(b"[{(".contains(&byte)) - i32::from(b"]})".contains(&byte));
        depth == 0 && byte == b','
    });
    let ends = commas.map(|(at, _)| at).chain([inside.len()]);
    ends.scan(0, |start, end| Some(inside[std::mem::replace(start, end + 1)..end].trim_start()))
}

/// Where the inside of a container starts, after any key or struct's name.
fn opening(item: &str) -> Option<usize> {
    structure(item).find(|(_, byte)| b"[{(".contains(byte)).map(|(at, _)| at + 1)
}

fn clip(text: &str) -> String {
    let shown = one_line(text, MOST_CHARACTERS);
    match text.chars().count().saturating_sub(MOST_CHARACTERS) {
        0 => shown,
        more => format!("{shown} {} more characters", HumanCount(more as u64)),
    }
}

struct Page {
    lines: Vec<String>,
    width: usize,
}

impl Page {
    fn fits(&self, before: &str, text: &str) -> bool {
        // No column takes more bytes than this, and a long text need not be measured.
        text.len() <= 4 * self.width && before.width() + text.width() < self.width
    }

    /// Writes a value, or an entry of a map, on lines of its own.
    fn item(&mut self, text: &str, level: usize, comma: &str) {
        let indent = INDENT.repeat(level);
        let Some(start) = opening(text).filter(|&start| start + 1 < text.len() && !self.fits(&indent, text)) else {
            return self.lines.push(format!("{indent}{}{comma}", clip(text)));
        };
        let (head, inside, close) = (clip(&text[..start]), &text[start..text.len() - 1], &text[text.len() - 1..]);
        if level == MOST_LEVELS {
            return self.lines.push(format!("{indent}{head}…{close}{comma}"));
        }
        self.lines.push(format!("{indent}{head}"));
        self.inside(inside, level + 1, close == "]");
        self.lines.push(format!("{indent}{close}{comma}"));
    }

    /// The plain items of a list share lines.
    fn inside(&mut self, inside: &str, level: usize, is_list: bool) {
        let (mut items, mut may_join) = (items(inside), false);
        for _ in 0..MOST_ITEMS {
            if self.lines.len() >= MOST_LINES {
                break;
            }
            let Some(item) = items.next() else { return };
            let is_plain = is_list && opening(item).is_none();
            let joins =
                is_plain && may_join && self.lines.last().is_some_and(|line| self.fits(&format!("{line} "), item));
            match self.lines.last_mut().filter(|_| joins) {
                Some(line) => _ = write!(line, " {},", clip(item)),
                None => self.item(item, level, ","),
            }
            may_join = is_plain;
        }
        let more = items.count() as u64;
        if more > 0 {
            self.lines.push(format!("{}… {} more", INDENT.repeat(level), HumanCount(more)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(items: impl Iterator<Item = String>) -> String {
        format!("[{}]", items.collect::<Vec<_>>().join(", "))
    }

    #[test]
    fn only_what_does_not_fit_is_opened() {
        let value =
            r#"{"a, [b\"": [1, 2], "lines": [Line("東京\\", 1), Line("b", 2)], "n": [100, 200, 300, 400, 500, 600]}"#;
        assert_eq!(lay_out(value, 120), value);
        let opened = r#"{
  "a, [b\"": [1, 2],
  "lines": [
    Line("東京\\", 1),
    Line("b", 2),
  ],
  "n": [
    100, 200, 300, 400,
    500, 600,
  ],
}"#;
        assert_eq!(lay_out(value, 25), opened);
    }

    #[test]
    fn what_is_clipped_is_counted() {
        let numbers = |count| lay_out(&list((0..count).map(|n: u32| n.to_string())), 80);
        assert!(numbers(100).ends_with(" 99,\n]"));
        assert!(numbers(5000).ends_with(" 99,\n  … 4,900 more\n]"));
        assert!(lay_out(&list((0..70).map(|n| format!("[{n}]"))), 80).ends_with("  [48],\n  … 21 more\n]"));
        assert!(lay_out(&format!("\"{}\"", "é".repeat(3000)), 80).ends_with("é… 2,002 more characters"));
        let deep = lay_out(&["[".repeat(1000), "]".repeat(1000)].concat(), 80);
        assert_eq!((deep.lines().count(), deep.matches("[…]").count()), (2 * MOST_LEVELS + 1, 1));
    }
}
