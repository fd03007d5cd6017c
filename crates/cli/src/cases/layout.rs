//! Where the cases of a file are written. The text has been read once already, so it is well formed and of bounded depth.
//!
//! Inside a case, only the `value` is taken apart, since nothing else is ever edited piece by piece.

use std::fmt;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StrInput, StructureStyle};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use tollgate::{Json, Value};

/// A value in a text.
pub struct Node {
    /// From its first character to its last, without an anchor or tag. It is empty if YAML leaves the value out.
    pub range: Range<usize>,
    /// Whether it is in one of YAML's styles that go by indentation.
    pub is_block: bool,
    pub has_tag: bool,
    pub content: Content,
}

pub enum Content {
    /// A scalar, an alias, or a list or map that has not been taken apart.
    Whole,
    List(Vec<Node>),
    Map(Vec<Entry>),
}

pub struct Entry {
    pub key: String,
    pub key_start: usize,
    pub key_end: usize,
    pub value: Node,
}

impl Node {
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let Content::Map(entries) = &self.content else { return None };
        entries.iter().find(|entry| entry.key == key)
    }
}

/// What a node is to the file, which decides whether it is taken apart.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    File,
    Case,
    Value,
    Other,
}

impl Role {
    /// That of an item, or of the value of a key.
    fn inner(self, key: Option<&str>) -> Self {
        match (self, key) {
            (Self::File, None) => Self::Case,
            (Self::Case, Some("value")) | (Self::Value, _) => Self::Value,
            _ => Self::Other,
        }
    }
}

fn items(file: Node) -> Vec<Node> {
    if let Content::List(items) = file.content { items } else { Vec::new() }
}

/// The keys and values of a JSON object as they are written, in order.
pub struct Members<'a>(pub Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        while let Some(member) = access.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// The string that a key of JSON stands for.
pub fn key_text(key: &RawValue) -> String {
    // Only our own reader takes half of a surrogate pair.
    let lenient = |_| Value::new(&Json(key.get())).ok().and_then(|key| key.convert().ok()).unwrap_or_default();
    serde_json::from_str(key.get()).unwrap_or_else(lenient)
}

/// The cases of a JSON text.
pub fn of_json(text: &str) -> Vec<Node> {
    serde_json::from_str(text).map_or(Vec::new(), |whole| items(json_node(text, whole, Role::File)))
}

fn json_node(text: &str, raw: &RawValue, role: Role) -> Node {
    // A raw value borrows its part of the text.
    let range_of = |raw: &RawValue| {
        let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + raw.get().len()
    };
    let content = match raw.get().as_bytes()[0] {
        _ if role == Role::Other => Content::Whole,
        b'[' if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(raw.get()) => {
            Content::List(items.into_iter().map(|item| json_node(text, item, role.inner(None))).collect())
        }
        b'{' if let Ok(Members(members)) = serde_json::from_str(raw.get()) => {
            let entry = |(key, value)| {
                let (Range { start: key_start, end: key_end }, key) = (range_of(key), key_text(key));
                Entry { value: json_node(text, value, role.inner(Some(&key))), key, key_start, key_end }
            };
            Content::Map(members.into_iter().map(entry).collect())
        }
        _ => Content::Whole,
    };
    Node { range: range_of(raw), is_block: false, has_tag: false, content }
}

/// The cases of a YAML text.
pub fn of_yaml(text: &str) -> Vec<Node> {
    let mut events = Events { text, parser: Parser::new_from_str(text) };
    let first = std::iter::from_fn(|| events.next()).find(|(event, _)| matches!(event, Event::SequenceStart { .. }));
    first.map_or(Vec::new(), |first| items(events.node(first, Role::File)))
}

/// Where a YAML text has comments, in order. The parser reads a `#` as text only within a scalar or a word.
pub fn comments(text: &str) -> Vec<Range<usize>> {
    let mut events = Events { text, parser: Parser::new_from_str(text) };
    let scalars = std::iter::from_fn(|| events.next()).filter(|(event, at)| event.scalar().is_some() && !at.is_empty());
    let (mut found, mut from) = (Vec::new(), 0);
    for scalar in scalars.map(|(_, range)| range).chain(std::iter::once(text.len()..text.len())) {
        while let Some(start) = text.get(from..scalar.start).and_then(|gap| gap.find('#')).map(|at| from + at) {
            from = start + 1;
            if start == 0 || text[..start].ends_with([' ', '\t', '\n', '\r']) {
                from = line_end(text, start);
                found.push(start..from);
            }
        }
        from = from.max(scalar.end);
    }
    found
}

/// The end of the line that an offset is on.
pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\n', '\r']).map_or(text.len(), |at| offset + at)
}

struct Events<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
}

type Placed<'a> = (Event<'a>, Range<usize>);

impl<'a> Events<'a> {
    fn next(&mut self) -> Option<Placed<'a>> {
        let (event, span) = self.parser.next_event()?.ok()?;
        Some((event, span.byte_range()?))
    }

    fn node(&mut self, (event, mut range): Placed<'a>, role: Role) -> Node {
        let (has_tag, is_list) = (event.tag().is_some(), matches!(event, Event::SequenceStart { .. }));
        let (Event::SequenceStart { style, .. } | Event::MappingStart { style, .. }) = event else {
            let style = event.scalar().map(|(_, style)| style);
            let is_block = matches!(style, Some(ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }));
            // That of a block takes in the line ends that follow it.
            range.end = range.start + self.text[range.clone()].trim_end_matches([' ', '\n', '\r']).len();
            if is_block && !range.is_empty() {
                range.end = after_blank_lines(self.text, range.end, event.scalar().map_or("", |(text, _)| text));
            }
            if matches!(style, Some(ScalarStyle::Plain { implicit: true, .. })) {
                range.end = range.start;
            }
            return Node { range, is_block, has_tag, content: Content::Whole };
        };
        let (is_block, mut items, mut entries) = (style == StructureStyle::Block, Vec::new(), Vec::new());
        while let Some((event, at)) = self.next() {
            if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                range.end = if is_block { range.end } else { at.end };
                break;
            }
            if is_list {
                let item = self.node((event, at), role.inner(None));
                range.end = item.range.end;
                items.extend((role != Role::Other).then_some(item));
                continue;
            }
            let key = event.scalar().map_or("", |(text, _)| text).to_owned();
            let Some(start) = self.next() else { break };
            let mut value = self.node(start, role.inner(Some(&key)));
            if value.range.is_empty() && !value.is_block {
                let end = after_colon(self.text, at.end).unwrap_or(at.end);
                value.range = end..end;
            }
            range.end = value.range.end;
            entries.extend((role != Role::Other).then_some(Entry { key, key_start: at.start, key_end: at.end, value }));
        }
        let content = match role {
            Role::Other => Content::Whole,
            _ if is_list => Content::List(items),
            _ => Content::Map(entries),
        };
        Node { range, is_block, has_tag, content }
    }
}

/// Moves the end of a block past the blank lines that are part of its string, as they are under `|+`.
fn after_blank_lines(text: &str, end: usize, string: &str) -> usize {
    let string = string.strip_suffix('\n').unwrap_or(string);
    let blank_lines = string[string.trim_end_matches([' ', '\n']).len()..].matches('\n');
    blank_lines.fold(end, |end, _| {
        let end = line_end(text, end);
        let next = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
        line_end(text, next.min(text.len()))
    })
}

/// The place after the `:` that follows a key.
pub fn after_colon(text: &str, key_end: usize) -> Option<usize> {
    text[key_end..].trim_start().strip_prefix(':').map(|rest| text.len() - rest.len())
}
