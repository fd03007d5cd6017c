//! The drafts of JSON Schema, and which keywords each has.
//!
//! A schema that names no draft that we know may be meant for any, or for OpenAPI or Kubernetes. It has the keywords of
//! them all, and where they give one text different meanings, it admits what any of them admits.

use serde_json::Value as Json;
use tollgate_primitives::clip;

use super::{Object, Reading};

/// In order of age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Draft {
    Three,
    Four,
    /// Drafts 6 and 7, which differ in no keyword that is read.
    Six,
    Of2019,
    Of2020,
    Unnamed,
}

/// The keywords that limit a value and are read, each with the first draft that has it.
const LIMITING: [(&str, Draft); 23] = [
    (crate::outline::HANDLE_KEYWORD, Draft::Three),
    ("type", Draft::Three),
    ("enum", Draft::Three),
    ("const", Draft::Six),
    ("allOf", Draft::Four),
    ("anyOf", Draft::Four),
    ("oneOf", Draft::Four),
    ("minimum", Draft::Three),
    ("maximum", Draft::Three),
    ("exclusiveMinimum", Draft::Three),
    ("exclusiveMaximum", Draft::Three),
    ("maxLength", Draft::Three),
    ("pattern", Draft::Three),
    ("items", Draft::Three),
    ("prefixItems", Draft::Of2020),
    ("additionalItems", Draft::Three),
    ("maxItems", Draft::Three),
    ("properties", Draft::Three),
    ("patternProperties", Draft::Three),
    ("additionalProperties", Draft::Three),
    ("propertyNames", Draft::Six),
    ("required", Draft::Four),
    ("maxProperties", Draft::Four),
];

impl Draft {
    /// The draft that a `$schema` names.
    pub fn named(uri: &str) -> Self {
        let path = uri.split_once("://json-schema.org/").map_or("", |(_, path)| path);
        match path.trim_end_matches('#').rsplit_once('/') {
            Some(("draft-03", _)) => Self::Three,
            Some(("draft-04", _)) => Self::Four,
            Some(("draft-06" | "draft-07", _)) => Self::Six,
            Some(("draft/2019-09", _)) => Self::Of2019,
            Some(("draft/2020-12", _)) => Self::Of2020,
            _ => Self::Unnamed,
        }
    }
}

/// One schema, without those that it refers to, as its draft reads it.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub object: &'a Object,
    pub draft: Draft,
}

impl<'a> Part<'a> {
    /// The value of a keyword, unless the draft has no such keyword.
    pub fn get(self, name: &str) -> Option<&'a Json> {
        self.object.get(name).filter(|_| !LIMITING.iter().any(|&(known, since)| since > self.draft && known == name))
    }

    /// The same, which `read` must make sense of.
    pub fn read<T>(self, name: &str, wanted: &str, read: impl Fn(&'a Json) -> Option<T>) -> Reading<Option<T>> {
        let refuse = |json: &Json| format!("\"{name}\" must be {wanted}, not {}", clip(&json.to_string()));
        self.get(name).map(|json| read(json).ok_or_else(|| refuse(json))).transpose()
    }

    /// Whether it has a keyword that limits a value, other than `$ref`.
    pub fn limits(self) -> bool {
        LIMITING.iter().any(|&(name, since)| since <= self.draft && self.object.contains_key(name))
    }

    /// Whether one of these keywords of OpenAPI's or Kubernetes's is `true`, and no draft rules that meaning out.
    pub fn extension(self, names: &[&str]) -> bool {
        self.draft == Draft::Unnamed && names.iter().any(|&name| self.object.get(name).is_some_and(|set| set == true))
    }

    /// Whether Kubernetes takes an integer here as well as a string, whatever `type` says.
    pub fn is_int_or_string(self) -> bool {
        self.extension(&["x-kubernetes-int-or-string"])
            || self.draft == Draft::Unnamed && self.object.get("format").is_some_and(|name| name == "int-or-string")
    }
}
