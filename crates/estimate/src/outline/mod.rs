//! An outline says which data a script may be given. It is all that a bound assumes of its input.
//!
//! A schema or a sample is first read into an outline, and the analysis sees nothing else of either. So whatever checks
//! that data fits an outline, by the rules here, has checked all that the bound relies on.
//!
//! An outline is a graph of [`Node`]s, of which the first is the root, and some [`Caps`]. Data *fits* if it fits the root
//! and its compact JSON is within [`Caps::input`]. A value fits a node if it fits any one of the node's [`Form`]s, each
//! of which says below what it admits. A node with no forms admits nothing, and a recursive schema is a cycle.
//!
//! Data is a tree of nulls, bools, numbers, strings, lists and maps with string keys. Whatever is called `usual` serves
//! only the expected cost, and admits or refuses nothing.

mod pattern;
mod sample;
mod schema;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value as Json;
use tollgate_primitives::clip;

pub use self::schema::SchemaError;
use crate::reason::Reason;

/// The keyword by which a schema names a type of the host's.
pub const HANDLE_KEYWORD: &str = "x-tollgate-handle";

/// What a size is taken to be when nothing limits it: the passes of a loop that is left one time in 32.
pub(crate) const USUAL_SIZE: u64 = 31;

/// A node of an [`Outline`]. The root is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub usize);

/// A set of data: what a schema allows, or what is no larger than a sample.
#[derive(Clone, Debug)]
pub struct Outline {
    /// The root comes first.
    pub nodes: Vec<Node>,
    /// The host's own limits, on top of the nodes'.
    pub caps: Caps,
    /// The nodes whose schemas say more under some condition, as `if` and `dependentRequired` do. Only a check reads this.
    pub conditional: BTreeSet<usize>,
}

/// Limits that a host knows and a schema need not state. `items` and `length` hold only where the outline has no limit
/// of its own, so they never refuse a size that a schema expressly allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caps {
    /// The most bytes of the whole, as JSON with no white space. The bound relies on less than that: each number may be
    /// counted as one byte, and each string as its UTF-8 and two quotes, with nothing for escapes.
    pub input: Option<u64>,
    /// The most items of a list, and the most keys of a map that are not among its fields.
    pub items: Option<u64>,
    /// The most characters of a string, which may be a key that is not among its map's fields.
    pub length: Option<u64>,
}

/// The values at one path: those of any of its forms.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the type's own words cover its parts")]
pub struct Node {
    /// One way here from the root, such as `.items[].sku`, for messages about the schema.
    pub path: Arc<str>,
    pub forms: Vec<Form>,
}

/// A length.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the type's own words cover its parts")]
pub struct Length {
    /// With none, the length is *open*, and only a cap can limit it.
    pub most: Option<u64>,
    pub usual: u64,
}

impl Length {
    /// The same, and no more than `most` if that is given.
    fn within(self, most: Option<u64>) -> Self {
        let most = self.most.into_iter().chain(most).min();
        Self { most, usual: self.usual.min(most.unwrap_or(u64::MAX)) }
    }
}

/// Why values may be anything.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the type's own words cover its parts")]
pub enum Openness {
    Undescribed,
    /// They are the properties that the node's object does not name.
    Extensible,
}

impl Openness {
    pub(crate) fn reason(self, path: Arc<str>) -> Reason {
        match self {
            Self::Undescribed => Reason::Undescribed(path),
            Self::Extensible => Reason::Extensible(path),
        }
    }
}

/// One kind of value that a node admits.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the type's own words cover its parts")]
pub enum Form {
    /// Any data, decimals included, in which every length is open.
    Any(Openness),
    Null,
    /// Either bool, of which one may be known to be the usual one.
    Bool {
        usual: Option<bool>,
    },
    /// The numbers whose nearest float is from `low` to `high`, and never `nan`. With `whole`, none has a fraction, though
    /// it may be a float such as `1.0`. It may be a decimal only with `decimals`, or from 2⁶³ up, where JSON is read as one.
    /// `usual` is their interval and whether they are ints.
    Number {
        low: f64,
        high: f64,
        whole: bool,
        decimals: bool,
        usual: (f64, f64, bool),
    },
    /// A handle of the host's type that has this name. No other form admits one.
    Handle(Arc<str>),
    /// Exactly this string.
    Literal(Arc<str>),
    /// The strings within both lengths, and with `ascii`, of ASCII alone. [`Caps::length`] holds if `chars` is open.
    /// `usual` has the usual ones if there are few.
    Text {
        chars: Length,
        bytes: Length,
        ascii: bool,
        usual: Vec<Arc<str>>,
    },
    /// The lists within `len` whose items all fit `items`. [`Caps::items`] holds if `len` is open.
    List {
        len: Length,
        items: NodeId,
    },
    /// The maps of at most `len` keys that have every required field, and whose fields fit their nodes. A key that is no
    /// field must fit the first node of `others` and its value the second; with no `others` there may be no such key.
    /// [`Caps::items`] holds for the number of such keys if `len` is open.
    Map {
        len: Length,
        fields: Vec<Field>,
        others: Option<(NodeId, NodeId)>,
    },
}

/// A key that a map declares. No two fields of a map have one name.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the type's own words cover its parts")]
pub struct Field {
    pub name: Arc<str>,
    pub node: NodeId,
    pub required: bool,
    /// Whether it is taken to be there.
    pub usual: bool,
}

impl Outline {
    /// Any JSON value.
    pub fn any() -> Self {
        Self::of(vec![Node { path: "".into(), forms: vec![Form::Any(Openness::Undescribed)] }])
    }

    fn of(nodes: Vec<Node>) -> Self {
        Self { nodes, caps: Caps::default(), conditional: BTreeSet::new() }
    }

    /// The values that fit the JSON Schema at a pointer in a document, and perhaps more: a keyword that is not read allows
    /// everything. With them come the warnings.
    pub fn of_schema(document: &Json, pointer: &str) -> Result<(Self, Vec<String>), SchemaError> {
        schema::read(document, pointer)
    }

    /// The values that are no larger than a sample. At each path they have only types and keys that the sample has there,
    /// no list is longer, no string has more bytes and no number is further from zero.
    pub fn of_sample(sample: &Json) -> Self {
        sample::read(sample)
    }

    /// The same, where any number may also be a decimal.
    pub fn with_decimals(mut self) -> Self {
        for form in self.nodes.iter_mut().flat_map(|node| &mut node.forms) {
            if let Form::Number { decimals, .. } = form {
                *decimals = true;
            }
        }
        self
    }
}

/// The path of a field.
pub(crate) fn field_path(owner: &str, name: &str) -> Arc<str> {
    let plain = name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|next| next.is_alphanumeric() || next == '_');
    step(owner, &if plain { format!(".{}", clip(name)) } else { format!("[{:?}]", clip(name)) })
}

/// A longer path, unless it is already too long to read.
pub(crate) fn step(path: &str, step: &str) -> Arc<str> {
    match path {
        _ if path.ends_with('…') => path.into(),
        _ if path.len() > 200 => format!("{path}…").into(),
        _ => format!("{path}{step}").into(),
    }
}
