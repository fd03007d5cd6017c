//! What a host says of its data: the one description that both an estimate and the door go by.

use std::fmt;
use std::sync::{Arc, OnceLock};

use tollgate_estimate::outline::{Caps, Form, HANDLE_KEYWORD, Outline};

use crate::convert::read_tree;
use crate::door::Rules;
use crate::{EngineBuilder, Error, ErrorKind, Result};

/// What some data may be: the input of an [`Estimate`](crate::Estimate) and of
/// [`Program::with_schema`](crate::Program::with_schema), or what [`EngineBuilder::describe`] says of the host's own.
///
/// It describes data as it is read from JSON. If the host's data can hold a [`Decimal`](crate::Decimal), it fits only
/// [`with_decimals`](Self::with_decimals). It is cheap to clone.
#[derive(Clone)]
pub struct Schema(Arc<Read>);

#[derive(Clone)]
struct Read {
    outline: Outline,
    warnings: Vec<String>,
    origin: Origin,
    /// Made when data is first checked, and shared by every program that is tied to this schema.
    rules: OnceLock<Arc<Rules>>,
}

/// What a schema was made from, so that it can be written to a file of declarations. Its caps are in its outline.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// With none, it is any value.
    pub(crate) json: Option<Arc<[u8]>>,
    /// With none, the JSON is a sample.
    pub(crate) pointer: Option<String>,
    pub(crate) has_decimals: bool,
}

impl Schema {
    fn of(outline: Outline, warnings: Vec<String>, origin: Origin) -> Self {
        Self(Arc::new(Read { outline, warnings, origin, rules: OnceLock::new() }))
    }

    /// Any JSON value.
    pub fn any() -> Self {
        Self::of(Outline::any(), Vec::new(), Origin::default())
    }

    /// The [handles](crate::Handle) of the type that has this name. Within a JSON Schema, it is written
    /// `{"x-tollgate-handle": "Name"}`. No other schema admits a handle.
    pub fn handle(name: &str) -> Self {
        let json = serde_json::json!({HANDLE_KEYWORD: name}).to_string();
        Self::parse(json).expect("any name makes a schema")
    }

    /// The values that fit a JSON Schema, or any version that a Kubernetes CustomResourceDefinition serves. A keyword
    /// that is not read can only loosen a bound.
    ///
    /// Text that is not JSON, or not a schema, is an error of kind [`Input`](ErrorKind::Input).
    pub fn parse(json_schema: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse_at(json_schema, "")
    }

    /// As [`parse`](Self::parse), for the schema at a JSON Pointer in a larger document, whose other parts it may refer to.
    ///
    /// ```
    /// let api = r#"{"openapi": "3.1.0", "components": {"schemas": {"Name": {"type": "string"}}}}"#;
    /// assert!(tollgate::Schema::parse_at(api, "/components/schemas/Name").is_ok());
    /// ```
    pub fn parse_at(json: impl AsRef<[u8]>, pointer: &str) -> Result<Self> {
        let read = Outline::of_schema(&read_tree("schema", json.as_ref())?, pointer);
        let (outline, warnings) = read.map_err(|error| Error::new(ErrorKind::Input, error.to_string()))?;
        let origin =
            Origin { json: Some(json.as_ref().into()), pointer: Some(pointer.to_owned()), has_decimals: false };
        Ok(Self::of(outline, warnings, origin))
    }

    /// The values that are no larger than some JSON: at each path they have only the types and keys that it has there, no
    /// list is longer, no string has more bytes and no number is further from zero.
    pub fn from_sample(json: impl AsRef<[u8]>) -> Result<Self> {
        let origin = Origin { json: Some(json.as_ref().into()), ..Origin::default() };
        Ok(Self::of(Outline::of_sample(&read_tree("sample", json.as_ref())?), Vec::new(), origin))
    }

    /// Where the schema was read otherwise than its author may expect, such as a `$ref` that cannot be followed.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The same, where each number may also be a [`Decimal`](crate::Decimal), whose arithmetic is dearer.
    #[must_use]
    pub fn with_decimals(self) -> Self {
        let Read { outline, warnings, origin, .. } = Arc::unwrap_or_clone(self.0);
        Self::of(outline.with_decimals(), warnings, Origin { has_decimals: true, ..origin })
    }

    /// The same, where the whole is at most so many bytes as compact JSON. This alone limits every list, map and string,
    /// so it is of use with [`any`](Self::any) too.
    #[must_use]
    pub fn max_input(self, bytes: u64) -> Self {
        self.changed(|outline| outline.caps.input = Some(bytes))
    }

    /// The same, where a list has at most so many items, and an object so many keys that the schema does not declare,
    /// wherever the schema sets no limit of its own.
    #[must_use]
    pub fn max_items(self, items: u64) -> Self {
        self.changed(|outline| outline.caps.items = Some(items))
    }

    /// The same, where a string or an undeclared key has at most so many characters, wherever the schema sets no limit
    /// of its own.
    #[must_use]
    pub fn max_length(self, characters: u64) -> Self {
        self.changed(|outline| outline.caps.length = Some(characters))
    }

    fn changed(self, change: impl FnOnce(&mut Outline)) -> Self {
        let Read { mut outline, warnings, origin, .. } = Arc::unwrap_or_clone(self.0);
        change(&mut outline);
        Self::of(outline, warnings, origin)
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// Whether it says nothing at all.
    pub(crate) fn is_any(&self) -> bool {
        let Outline { nodes, caps, .. } = self.outline();
        matches!(nodes[0].forms[..], [Form::Any(_)]) && *caps == Caps::default()
    }

    pub(crate) fn outline(&self) -> &Outline {
        &self.0.outline
    }

    pub(crate) fn rules(&self) -> Arc<Rules> {
        Arc::clone(self.0.rules.get_or_init(|| Arc::new(Rules::of(self.outline()))))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Schema").finish_non_exhaustive()
    }
}

impl EngineBuilder {
    /// Says, for [estimates](crate::Program::estimate), what the global of this name holds or what the function of this
    /// name returns. Without that it may be any data. Only a program [with a schema](crate::Program::with_schema) checks
    /// that the host keeps to it.
    pub fn describe(mut self, name: &str, schema: Schema) -> Self {
        self.schemas.insert(name.to_owned(), schema);
        self
    }
}
