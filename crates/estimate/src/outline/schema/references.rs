//! Where a `$ref` leads, and which draft each schema is in.
//!
//! An `$id` makes a schema a *resource*: a document of its own inside the file, with a URI. A reference is resolved against
//! the URI of the nearest resource around it, and its fragment is a pointer from the root of the resource that it names,
//! or one of that resource's anchors. Nothing outside the file is fetched.

use std::ptr;

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;
use tollgate_syntax::hashing::HashMap;

use super::Object;
use super::draft::{Draft, Part};

/// A resource with a longer URI is given none, so that many short `$id`s under a long one take little memory.
const MOST_URI_BYTES: usize = 512;

/// The keywords whose values are data, in which an `$id` means nothing.
const DATA: [&str; 5] = ["enum", "const", "default", "example", "examples"];

/// The keywords whose values have names for keys, which are no keywords however they are spelt.
const NAMING: [&str; 6] = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions", "schemas"];

/// What holds for a schema because of where it stands.
#[derive(Clone, Copy, PartialEq)]
struct Scope {
    resource: usize,
    draft: Draft,
}

const OUTERMOST: Scope = Scope { resource: 0, draft: Draft::Unnamed };

/// Where a reference leads.
pub(super) enum Target<'a> {
    Found(&'a Json),
    /// It can only mean a place in this file, and there is none such.
    Nothing,
    /// It may mean something to a validator that has other files.
    Unknown,
}

/// The file that a schema stands in.
pub(super) struct Document<'a> {
    /// The root and the URI of each resource. The first is the file itself.
    resources: Vec<(&'a Json, String)>,
    by_uri: HashMap<String, usize>,
    anchors: HashMap<(usize, &'a str), &'a Json>,
    /// Of the objects that are not in the outermost scope.
    scopes: HashMap<*const Object, Scope>,
    /// How many objects and keys it has.
    pub size: usize,
}

impl<'a> Document<'a> {
    pub fn new(root: &'a Json) -> Self {
        let (by_uri, anchors, scopes) = Default::default();
        let mut document = Self { resources: vec![(root, String::new())], by_uri, anchors, scopes, size: 0 };
        let mut pending = vec![(root, OUTERMOST, false)];
        while let Some((json, outer, has_names)) = pending.pop() {
            match json {
                Json::Array(items) => pending.extend(items.iter().rev().map(|item| (item, outer, false))),
                Json::Object(object) => {
                    document.size += 1 + object.len();
                    let scope = if has_names { outer } else { document.enter(json, object, outer) };
                    let inner = object.iter().rev().filter(|(key, _)| has_names || !DATA.contains(&key.as_str()));
                    pending.extend(inner.map(|(key, value)| (value, scope, !has_names && NAMING.contains(&&**key))));
                }
                _ => {}
            }
        }
        document
    }

    /// Notes the names that a schema gives itself, and gives its scope.
    fn enter(&mut self, json: &'a Json, schema: &'a Object, mut scope: Scope) -> Scope {
        let text = |keyword| schema.get(keyword).and_then(Json::as_str);
        let is_root = ptr::eq(json, self.resources[0].0);
        scope.draft = text("$schema").map_or(scope.draft, Draft::named);
        let is_ignored = scope.draft <= Draft::Six && schema.contains_key("$ref") && !is_root;
        let id = text(if scope.draft <= Draft::Four { "id" } else { "$id" }).filter(|_| !is_ignored);
        let (address, fragment) = split(id.unwrap_or_default());
        if !address.is_empty() {
            let uri = Some(resolve(&self.resources[scope.resource].1, address));
            let uri = uri.filter(|uri| uri.len() <= MOST_URI_BYTES).unwrap_or_default();
            if !is_root {
                scope.resource = self.resources.len();
                self.resources.push((json, String::new()));
            }
            self.by_uri.entry(uri.clone()).or_insert(scope.resource);
            self.resources[scope.resource].1 = uri;
        }
        for anchor in [Some(fragment), text("$anchor"), text("$dynamicAnchor")].into_iter().flatten() {
            if !anchor.is_empty() {
                self.anchors.entry((scope.resource, anchor)).or_insert(json);
            }
        }
        if scope != OUTERMOST {
            self.scopes.insert(schema, scope);
        }
        scope
    }

    fn scope(&self, schema: &Object) -> Scope {
        self.scopes.get(&ptr::from_ref(schema)).copied().unwrap_or(OUTERMOST)
    }

    pub fn part(&self, object: &'a Object) -> Part<'a> {
        Part { object, draft: self.scope(object).draft }
    }

    /// Where a reference in a schema leads. A pointer that finds nothing from the root of the file is tried from `chosen`,
    /// since a schema that was pasted into a larger file still refers to its own definitions.
    pub fn follow(&self, schema: &Object, reference: &str, chosen: &'a Json) -> Target<'a> {
        let (own, (address, fragment)) = (self.scope(schema).resource, split(reference));
        let resource = match address {
            "" => Some(own),
            _ => self.by_uri.get(&resolve(&self.resources[own].1, address)).copied(),
        };
        let Some(resource) = resource else { return Target::Unknown };
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        let found = if decoded.is_empty() || decoded.starts_with('/') {
            let pasted = || chosen.pointer(&decoded).filter(|_| resource == 0);
            self.resources[resource].0.pointer(&decoded).or_else(pasted)
        } else {
            self.anchors.get(&(resource, &*decoded)).copied()
        };
        let is_plain = reference.starts_with("#/") && decoded == fragment && self.resources.len() == 1;
        found.map_or(if is_plain { Target::Nothing } else { Target::Unknown }, Target::Found)
    }
}

/// What stands before a `#`, and after it.
fn split(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

/// The URI that a reference with no fragment names, from a base. See RFC 3986, section 5.2.
fn resolve(base: &str, reference: &str) -> String {
    let scheme = |uri: &str| uri.find([':', '/', '?']).filter(|&at| uri[at..].starts_with(':')).map_or(0, |at| at + 1);
    if scheme(reference) > 0 {
        return reference.to_owned();
    }
    let (base, after_scheme) = (base.split('?').next().unwrap_or_default(), scheme(base));
    if reference.starts_with("//") {
        return [&base[..after_scheme], reference].concat();
    }
    let host = base[after_scheme..].strip_prefix("//").map(|rest| 2 + rest.find('/').unwrap_or(rest.len()));
    let (origin, path) = base.split_at(after_scheme + host.unwrap_or(0));
    let mut segments: Vec<_> = path.split('/').collect();
    segments.pop();
    if reference.starts_with('/') {
        segments.clear();
    } else if segments.is_empty() && host.is_some() {
        segments.push("");
    }
    for segment in reference.split('/') {
        match segment {
            "." => {}
            ".." => drop(segments.pop_if(|last| !last.is_empty())),
            _ => segments.push(segment),
        }
    }
    [origin, &segments.join("/")].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_resolve_against_their_base() {
        for (base, reference, uri) in [
            ("https://a.example/b/c.json?v=1", "d.json", "https://a.example/b/d.json"),
            ("https://a.example/b/c.json", "./d/", "https://a.example/b/d/"),
            ("https://a.example/b/c.json", "../../../d", "https://a.example/d"),
            ("https://a.example/b/c.json", "/d", "https://a.example/d"),
            ("https://a.example/b/c.json", "//e.example/d", "https://e.example/d"),
            ("https://a.example/b/c.json", "urn:x:d", "urn:x:d"),
            ("https://a.example", "d", "https://a.example/d"),
            ("", "b/d.json", "b/d.json"),
            ("b/c.json", "d.json", "b/d.json"),
        ] {
            assert_eq!(resolve(base, reference), uri, "{reference} from {base}");
        }
    }
}
