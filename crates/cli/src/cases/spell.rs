//! A value as a person would write it in a file of cases: on one line if it is short, and with quotes only where needed.

use std::fmt::Write;

use tollgate::Value;

use super::compare::spelling;

/// A list or map of up to this many bytes stays on one line.
pub const SHORT: usize = 80;

/// Words that some version of YAML does not read as strings.
const RESERVED: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

/// The habits of one file.
#[derive(Clone, Copy)]
pub struct Speller {
    pub is_yaml: bool,
    pub line_end: &'static str,
}

/// An item of a list, or an entry of a map with its key.
type Part<'a> = (Option<&'a Value>, &'a Value);

/// The parts of a list or map, and its brackets.
fn parts(value: &Value) -> Option<(Vec<Part<'_>>, [char; 2])> {
    match value {
        Value::List(items) => Some((items.iter().map(|item| (None, item)).collect(), ['[', ']'])),
        Value::Map(entries) => Some((entries.iter().map(|(key, item)| (Some(key), item)).collect(), ['{', '}'])),
        _ => None,
    }
}

/// Whether YAML would refuse a character as it stands, take it for a line's end, or hide it.
fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// One step further in than `indent`.
pub fn deeper(indent: &str) -> String {
    [indent, if indent.contains('\t') { "\t" } else { "  " }].concat()
}

impl Speller {
    pub fn string(self, text: &str) -> String {
        let is_plain = text.starts_with(char::is_alphabetic)
            && !text.ends_with(' ')
            && text.chars().all(|character| character.is_alphanumeric() || " _-./".contains(character))
            && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text));
        if self.is_yaml && is_plain {
            return text.to_owned();
        }
        let mut quoted = String::new();
        for character in serde_json::Value::from(text).to_string().chars() {
            if needs_escape(character) {
                _ = write!(quoted, "\\u{:04x}", character as u32)
            } else {
                quoted.push(character)
            }
        }
        quoted
    }

    /// What stands before the value of an entry.
    fn label(self, key: Option<&Value>) -> String {
        key.map(|key| self.string(&spelling(key)) + ": ").unwrap_or_default()
    }

    /// A value on one line, unless it is a list or map that takes more than `most` bytes.
    pub fn line(self, value: &Value, most: usize) -> Option<String> {
        let Some((parts, [open, close])) = parts(value) else {
            return Some(value.as_str().map_or_else(|| value.to_string(), |text| self.string(text)));
        };
        let mut line = String::from(open);
        for (index, (key, item)) in parts.into_iter().enumerate() {
            line.extend([if index > 0 { ", " } else { "" }, &self.label(key)]);
            line += &self.line(item, most.checked_sub(line.len())?)?;
        }
        line.push(close);
        (line.len() <= most).then_some(line)
    }

    /// A value in brackets. It takes several lines if it is long and the `indent` of its first is known.
    pub fn flow(self, value: &Value, indent: Option<&str>) -> String {
        self.line(value, if indent.is_some() { SHORT } else { usize::MAX }).unwrap_or_else(|| {
            let ((parts, [open, close]), end) = (parts(value).unwrap_or_default(), self.line_end);
            let (indent, inner) = (indent.unwrap_or_default(), deeper(indent.unwrap_or_default()));
            let row = |(key, item)| format!("{end}{inner}{}{}", self.label(key), self.flow(item, Some(&inner)));
            format!("{open}{}{end}{indent}{close}", parts.into_iter().map(row).collect::<Vec<_>>().join(","))
        })
    }

    /// A value in YAML's indented style, to start at `indent`.
    pub fn block(self, value: &Value, indent: &str) -> String {
        self.line(value, SHORT).unwrap_or_else(|| {
            let row = |(key, item): Part<'_>| match key {
                Some(key) => format!("{}:{}", self.string(&spelling(key)), self.after_key(item, indent)),
                None => format!("- {}", self.block(item, &deeper(indent))),
            };
            let rows: Vec<_> = parts(value).unwrap_or_default().0.into_iter().map(row).collect();
            rows.join(&[self.line_end, indent].concat())
        })
    }

    /// What follows the `:` of a key that stands at `indent`, in the indented style.
    pub fn after_key(self, value: &Value, indent: &str) -> String {
        let below = || format!("{}{}{}", self.line_end, deeper(indent), self.block(value, &deeper(indent)));
        self.line(value, SHORT).map_or_else(below, |line| format!(" {line}"))
    }

    /// The same for a string of whole lines, which are written as they are, if YAML would read them back so.
    pub fn lines_after_key(self, value: &Value, indent: &str) -> Option<String> {
        let lines = value.as_str()?.strip_suffix('\n')?;
        let is_faithful = !lines.is_empty()
            && !lines.starts_with(char::is_whitespace)
            && !lines.ends_with(char::is_whitespace)
            && !lines.contains(|character| character != '\n' && needs_escape(character));
        let inner = deeper(indent);
        let row = |line: &str| [self.line_end, if line.is_empty() { "" } else { &inner }, line].concat();
        is_faithful.then(|| format!(" |{}", lines.split('\n').map(row).collect::<String>()))
    }
}
