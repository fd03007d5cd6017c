//! Descriptions of data: what a schema allows, or what is no larger than a sample.

mod pattern;
mod sample;
mod schema;

use std::sync::Arc;

use serde_json::Value as Json;
use tollgate_primitives::clip;

pub use self::schema::SchemaError;
use crate::reason::Reason;

/// What a size is taken to be when nothing limits it: the passes of a loop that is left one time in 32.
pub(crate) const USUAL_SIZE: u64 = 31;

/// A node of a [`Shape`]. The root is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeId(pub usize);

/// A set of values, as a graph in which a recursive schema is a cycle.
#[derive(Clone, Debug)]
pub struct Shape {
    pub(crate) nodes: Vec<Node>,
}

/// The values at one path: those of any of its forms.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// The way from the root, such as `.items[].sku`.
    pub path: Arc<str>,
    pub forms: Vec<Form>,
}

/// A length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Length {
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
pub(crate) enum Openness {
    Undescribed,
    /// They are the properties that the node's object does not name.
    Extensible,
}

impl Openness {
    pub fn reason(self, path: Arc<str>) -> Reason {
        match self {
            Self::Undescribed => Reason::Undescribed(path),
            Self::Extensible => Reason::Extensible(path),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    /// Any JSON value.
    Any(Openness),
    Null,
    /// Either bool, of which one may be known to be the usual one.
    Bool {
        usual: Option<bool>,
    },
    /// Ints and floats, and decimals if `decimals` or where JSON is read as such. With `whole`, none has a fraction.
    /// `usual` is their interval and whether they are ints.
    Number {
        low: f64,
        high: f64,
        whole: bool,
        decimals: bool,
        usual: (f64, f64, bool),
    },
    /// Exactly this string.
    Literal(Arc<str>),
    /// Strings, with the usual ones if there are few.
    Text {
        chars: Length,
        bytes: Length,
        ascii: bool,
        usual: Vec<Arc<str>>,
    },
    List {
        len: Length,
        items: NodeId,
    },
    /// `others` are the keys and values of the entries that are not among the fields.
    Map {
        len: Length,
        fields: Vec<Field>,
        others: Option<(NodeId, NodeId)>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: Arc<str>,
    pub node: NodeId,
    pub required: bool,
    /// Whether it is taken to be there.
    pub usual: bool,
}

impl Shape {
    /// Any JSON value.
    pub fn any() -> Self {
        Self { nodes: vec![Node { path: "".into(), forms: vec![Form::Any(Openness::Undescribed)] }] }
    }

    /// The values that fit a JSON Schema, and perhaps more: a keyword that is not read allows everything.
    pub fn of_schema(schema: &Json) -> Result<Self, SchemaError> {
        schema::read(schema)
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
fn field_path(owner: &str, name: &str) -> Arc<str> {
    let plain = name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|next| next.is_alphanumeric() || next == '_');
    step(owner, &if plain { format!(".{}", clip(name)) } else { format!("[{:?}]", clip(name)) })
}

/// A longer path, unless it is already too long to read.
fn step(path: &str, step: &str) -> Arc<str> {
    match path {
        _ if path.ends_with('…') => path.into(),
        _ if path.len() > 200 => format!("{path}…").into(),
        _ => format!("{path}{step}").into(),
    }
}
