//! Reads YAML 1.2 by writing it as JSON, so that one reader, with one set of limits, builds every value and schema.
//!
//! A document is first made a tree, in which an alias shares the node that it names. Each node knows how much it will
//! weigh once it is written out, so that too many aliases are refused before any is copied.

mod scalar;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};
use tollgate_syntax::one_line;

use self::scalar::Scalar;
use crate::problem::Problem;

/// As deep as JSON may nest.
const MOST_DEPTH: usize = 127;

/// What a key or a value weighs besides its text, in bytes. It stands for the memory that it will take.
const NODE_WEIGHT: usize = 32;

/// Whether a file is YAML, which only its name says.
pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// What a file is read for, which decides how much data it may stand for.
#[derive(Clone, Copy)]
pub enum Use {
    Input,
    /// A schema or a sample, which takes far more memory for each value than an input does.
    Description,
}

impl Use {
    fn spare_weight(self, file_bytes: usize) -> usize {
        let times = match self {
            Self::Input => 64,
            Self::Description => 8,
        };
        file_bytes.saturating_add(256 << 10).saturating_mul(times)
    }
}

/// One document of a file.
pub struct Document {
    /// The line that it starts on.
    pub line: usize,
    /// Compact JSON, on one line.
    pub json: Vec<u8>,
}

/// The documents of a file, without those that hold nothing, as after a last `---`.
pub fn documents(file: &str, text: &str, purpose: Use) -> Result<Vec<Document>, Problem> {
    let parser = Parser::new_from_str(text.strip_prefix('\u{feff}').unwrap_or(text));
    let mut reader = Reader { parser, anchors: HashMap::new(), spare_weight: purpose.spare_weight(text.len()) };
    reader.documents().map_err(|Mistake { message, at }| {
        // It looks like a space, but joins its line to the next, where the mistake is then found.
        let mut near = text.lines().zip(1..).take(at.line()).skip(at.line().saturating_sub(2));
        let hint = near.find(|(line, _)| line.contains('\u{a0}')).map(|(_, line)| {
            format!("; line {line} has a no-break space (U+00A0), which YAML does not take for a space")
        });
        Problem::unusable(
            &format!("invalid YAML: {message}{}", hint.unwrap_or_default()),
            file,
            Some(at.line()),
            Some(at.col() + 1),
        )
    })
}

struct Mistake {
    message: String,
    at: Marker,
}

fn mistake<T>(at: Marker, message: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake { message: message.into(), at })
}

#[derive(Clone)]
struct Node<'a> {
    content: Rc<Content<'a>>,
    weight: usize,
    /// How many lists and maps lie one inside another in it.
    height: usize,
}

enum Content<'a> {
    /// Its text is kept, since a key is the string that is written, whatever a value so written would be.
    Scalar(Cow<'a, str>, Scalar),
    List(Box<[Node<'a>]>),
    Map(Box<[(Cow<'a, str>, Node<'a>)]>),
}

impl<'a> Node<'a> {
    fn new(content: Content<'a>) -> Self {
        let around = |(weight, height): (usize, usize), (key, inner): (usize, &Self)| {
            (weight.saturating_add(key).saturating_add(inner.weight), height.max(inner.height + 1))
        };
        let (weight, height) = match &content {
            Content::Scalar(text, _) => (weight_of(text), 0),
            Content::List(items) => items.iter().map(|item| (0, item)).fold((NODE_WEIGHT, 1), around),
            Content::Map(entries) => {
                entries.iter().map(|(key, value)| (weight_of(key), value)).fold((NODE_WEIGHT, 1), around)
            }
        };
        Self { content: Rc::new(content), weight, height }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let string = |text: &str, out: &mut Vec<u8>| serde_json::to_writer(out, text).expect("a vector takes any text");
        match &*self.content {
            Content::Scalar(text, Scalar::String) => string(text, out),
            Content::Scalar(text, Scalar::AsWritten) => out.extend(text.bytes()),
            Content::Scalar(_, Scalar::Respelt(json)) => out.extend(json.bytes()),
            Content::List(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    item.write(out);
                }
                out.push(b']');
            }
            Content::Map(entries) => {
                out.push(b'{');
                for (index, (key, value)) in entries.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    string(key, out);
                    out.push(b':');
                    value.write(out);
                }
                out.push(b'}');
            }
        }
    }
}

/// A control character takes up to six bytes in JSON.
fn weight_of(text: &str) -> usize {
    NODE_WEIGHT + text.len() + 5 * text.bytes().filter(|&byte| byte < b' ').count()
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The nodes that have an anchor and have been read to their end.
    anchors: HashMap<usize, Node<'a>>,
    /// What may yet be spent on the things that take far more memory than text: aliases, merged entries and maps.
    spare_weight: usize,
}

/// An event, and where it starts.
type Placed<'a> = (Event<'a>, Marker);

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Placed<'a>, Mistake> {
        match self.parser.next_event().expect("nothing is read after an error or the end of the stream") {
            Ok((event, span)) => Ok((event, span.start)),
            Err(error) => mistake(*error.marker(), error.info()),
        }
    }

    fn documents(&mut self) -> Result<Vec<Document>, Mistake> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(documents),
                (event, at) if event.is_node() && !is_left_out(&event) => {
                    let mut json = Vec::new();
                    self.value((event, at), 0)?.write(&mut json);
                    self.anchors = HashMap::new();
                    documents.push(Document { line: at.line(), json });
                }
                _ => {}
            }
        }
    }

    /// Reads the node that an event starts, inside so many lists and maps.
    fn value(&mut self, (event, at): Placed<'a>, depth: usize) -> Result<Node<'a>, Mistake> {
        let too_deep = || mistake(at, format!("lists and maps may nest {MOST_DEPTH} deep"));
        let (anchor, kind) = (event.anchor_id(), kind(&event, at)?);
        let node = match event {
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, at)?,
            Event::Scalar { value, .. } => {
                let scalar = scalar::resolve(&value, kind).or_else(|message| mistake(at, message))?;
                Node::new(Content::Scalar(value, scalar))
            }
            _ if depth == MOST_DEPTH => return too_deep(),
            Event::SequenceStart { .. } => self.list(depth + 1)?,
            _ => self.spend(NODE_WEIGHT, at).and_then(|()| self.map(depth + 1))?,
        };
        if depth + node.height > MOST_DEPTH {
            return too_deep();
        }
        self.anchors.extend(anchor.map(|anchor| (anchor, node.clone())));
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, at: Marker) -> Result<Node<'a>, Mistake> {
        let Some(node) = self.anchors.get(&anchor).cloned() else {
            return mistake(at, "this alias is inside the node that it names, so the data would have no end");
        };
        self.spend(node.weight, at).map(|()| node)
    }

    fn spend(&mut self, weight: usize, at: Marker) -> Result<(), Mistake> {
        let Some(spare_weight) = self.spare_weight.checked_sub(weight) else {
            return mistake(at, "with its aliases written out, the file stands for too much data for its size");
        };
        self.spare_weight = spare_weight;
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<Node<'a>, Mistake> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Node::new(Content::List(items.into()))),
                start => items.push(self.value(start, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Node<'a>, Mistake> {
        let (mut entries, mut keys, mut merges) = (Vec::new(), HashSet::new(), Vec::new());
        loop {
            let (event, at) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break;
            }
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = self.key((event, at), depth)?;
            let start = self.next()?;
            let value = self.value(start, depth)?;
            if is_merge {
                merges.push((entries.len(), value, at));
            } else if keys.insert(key.clone()) {
                entries.push((key, value));
            } else {
                return mistake(at, format!("the key {:?} comes twice in one map", one_line(&key, 60)));
            }
        }
        // The map's own keys hold over those that are merged, and of those, the first.
        let (mut own, mut taken, mut all) = (entries.into_iter(), 0, Vec::new());
        for (place, merged, at) in merges {
            all.extend(own.by_ref().take(place - taken));
            taken = place;
            let maps = if let Content::List(maps) = &*merged.content { maps } else { std::slice::from_ref(&merged) };
            for map in maps {
                let Content::Map(entries) = &*map.content else {
                    return mistake(at, "`<<` merges a map, or a list of maps");
                };
                self.spend(entries.iter().map(|(key, _)| weight_of(key)).sum(), at)?;
                all.extend(entries.iter().filter(|(key, _)| keys.insert(key.clone())).cloned());
            }
        }
        all.extend(own);
        Ok(Node::new(Content::Map(all.into())))
    }

    fn key(&mut self, (event, at): Placed<'a>, depth: usize) -> Result<Cow<'a, str>, Mistake> {
        if is_left_out(&event) {
            return mistake(at, "a key is missing");
        }
        if let (Event::Scalar { value, .. }, None, None) = (&event, event.anchor_id(), event.tag()) {
            return Ok(value.clone());
        }
        match &*self.value((event, at), depth)?.content {
            Content::Scalar(text, _) => Ok(text.clone()),
            _ => mistake(at, "a key cannot be a list or a map; if this is a template, fill it in first"),
        }
    }
}

/// Whether nothing at all is written where a node is due.
fn is_left_out(event: &Event<'_>) -> bool {
    matches!(event.scalar(), Some((_, ScalarStyle::Plain { implicit: true, .. }))) && event.tag().is_none()
}

/// The type that a node is said to have, by its tag or its quotes.
fn kind(event: &Event<'_>, at: Marker) -> Result<Option<&'static str>, Mistake> {
    let Some(tag) = event.tag() else {
        return Ok(match event.scalar() {
            Some(_) if is_left_out(event) => Some("null"),
            Some((_, ScalarStyle::Plain { .. })) | None => None,
            Some(_) => Some("str"),
        });
    };
    let known: &[_] = match event {
        Event::Scalar { .. } => &["str", "null", "bool", "int", "float", "binary", "timestamp"],
        Event::SequenceStart { .. } => &["seq"],
        _ => &["map"],
    };
    let is_bare = |tag: &Tag| tag.original() == "!";
    let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
    match known.iter().find(|&&known| is_bare(tag) || name.as_deref() == Some(known)) {
        Some(name) => Ok(Some(name)),
        None => mistake(at, format!("the tag {} has no meaning here", one_line(&tag.original(), 60))),
    }
}
