//! Reads a JSON Schema.
//!
//! A value must fit several schemas at once: its own, and those that `$ref`, `allOf` and a chosen branch of `anyOf` or
//! `oneOf` bring in. Leaving any constraint out only allows more, so a keyword that is not read does no harm, unless it
//! changes what another means, as `$id` and the draft's rule for `$ref` do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value as Json;
use tollgate_primitives::clip;

use super::{Field, Form, Length, Node, NodeId, Openness, Outline, USUAL_SIZE, field_path, pattern, step};

/// The steps of reading one schema, after which all that is left may be anything.
const STEPS: usize = 1_000_000;

/// The steps of looking for every keyword in one schema.
const KEYWORD_STEPS: usize = 4;

/// The bytes of a name, a reference or a constant that are compared or copied in one step.
const BYTES_PER_STEP: usize = 16;

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// A schema that is not well formed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in the schema of `${path}`, {problem}")]
pub struct SchemaError {
    path: Arc<str>,
    problem: String,
}

type Object = serde_json::Map<String, Json>;
type Result<T> = std::result::Result<T, SchemaError>;

/// A value fits all the schemas of one of these.
type Cases<'a> = Vec<Vec<&'a Json>>;

/// Schemas that must all be fitted.
#[derive(Clone, Default)]
struct Demands<'a> {
    schemas: Vec<&'a Object>,
    /// Lists of schemas, of each of which one must be fitted.
    choices: Vec<&'a [Json]>,
    impossible: bool,
    /// Whether one of the schemas says `nullable: true`, which in its widest reading admits null whatever the others say.
    nullable: bool,
}

struct Reader<'a> {
    root: &'a Json,
    /// Whether a local `$ref` is sure to start from the root.
    follows_references: bool,
    /// Whether the draft ignores what stands beside a `$ref`.
    references_stand_alone: bool,
    /// Whether the draft knows `prefixItems`.
    has_prefix_items: bool,
    nodes: Vec<Node>,
    /// By the addresses of the schemas that a node was read from.
    known: BTreeMap<Vec<Vec<*const Json>>, NodeId>,
    /// Nodes that are yet to be read, with their schemas.
    pending: Vec<(NodeId, Cases<'a>)>,
    steps: usize,
}

pub(super) fn read(root: &Json) -> Result<Outline> {
    let draft = root.get("$schema").and_then(Json::as_str).unwrap_or_default();
    let mut reader = Reader {
        root,
        follows_references: !has_inner_id(root),
        references_stand_alone: draft.contains("draft-0"),
        has_prefix_items: !draft.contains("draft-0") && !draft.contains("2019-09"),
        nodes: Vec::new(),
        known: BTreeMap::new(),
        pending: Vec::new(),
        steps: STEPS,
    };
    reader.nodes.push(Node::default());
    reader.pending.push((NodeId(0), vec![vec![root]]));
    while let Some((id, cases)) = reader.pending.pop() {
        let path = Arc::clone(&reader.nodes[id.0].path);
        reader.nodes[id.0].forms = reader.forms(&path, cases).map_err(|problem| SchemaError { path, problem })?;
    }
    Ok(Outline::of(reader.nodes))
}

fn has_inner_id(root: &Json) -> bool {
    let mut pending = vec![root];
    while let Some(json) = pending.pop() {
        if !std::ptr::eq(json, root) && json.get("$id").and_then(Json::as_str).is_some_and(|id| !id.starts_with('#')) {
            return true;
        }
        pending
            .extend(json.as_array().into_iter().flatten().chain(json.as_object().into_iter().flat_map(Object::values)));
    }
    false
}

/// What is wrong with a schema.
type Reading<T> = std::result::Result<T, String>;

fn keyword<'a, T>(
    schema: &'a Object,
    name: &str,
    wanted: &str,
    read: impl Fn(&'a Json) -> Option<T>,
) -> Reading<Option<T>> {
    let refuse = |json: &Json| format!("\"{name}\" must be {wanted}, not {}", clip(&json.to_string()));
    schema.get(name).map(|json| read(json).ok_or_else(|| refuse(json))).transpose()
}

impl<'a> Demands<'a> {
    fn each<T>(&self, name: &str, wanted: &str, read: impl Fn(&'a Json) -> Option<T> + Copy) -> Reading<Vec<T>> {
        self.schemas.iter().filter_map(|schema| keyword(schema, name, wanted, read).transpose()).collect()
    }

    fn length(&self, name: &str) -> Reading<Length> {
        let whole =
            |json: &Json| json.as_f64().filter(|&count| count >= 0.0 && count.fract() == 0.0).map(|count| count as u64);
        let most = self.each(name, "a whole number that is not negative", whole)?.into_iter().min();
        Ok(Length { most, usual: most.map_or(USUAL_SIZE, |most| most.div_ceil(2)) })
    }

    /// The limits that two keywords give, taken as inclusive. In old drafts the second is a bool.
    fn limits(&self, inclusive: &str, exclusive: &str) -> Reading<impl Iterator<Item = f64>> {
        let exclusive = self.schemas.iter().filter_map(|schema| schema.get(exclusive)?.as_f64()).collect::<Vec<_>>();
        Ok(self.each(inclusive, "a number", Json::as_f64)?.into_iter().chain(exclusive))
    }

    /// For each `type`, the names that it lists.
    fn types(&self) -> Reading<Vec<Vec<&'a str>>> {
        let name = |json: &'a Json| json.as_str().filter(|name| TYPES.contains(name));
        let names = |json: &'a Json| {
            json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice).iter().map(name).collect()
        };
        self.each("type", "null, boolean, integer, number, string, array, object or a list of those", names)
    }
}

impl<'a> Reader<'a> {
    fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_sub(steps);
    }

    fn add(&mut self, path: Arc<str>, forms: Vec<Form>) -> NodeId {
        self.spend(16);
        self.nodes.push(Node { path, forms });
        NodeId(self.nodes.len() - 1)
    }

    fn node(&mut self, path: Arc<str>, cases: Cases<'a>) -> NodeId {
        self.spend(cases.iter().map(Vec::len).sum());
        let key: Vec<Vec<_>> =
            cases.iter().map(|case| case.iter().copied().map(std::ptr::from_ref).collect()).collect();
        if let Some(&id) = self.known.get(&key).filter(|_| !key.iter().any(Vec::is_empty)) {
            return id;
        }
        let id = self.add(path, Vec::new());
        self.known.insert(key, id);
        self.pending.push((id, cases));
        id
    }

    /// Adds schemas to some demands, with all that they refer to.
    fn demand(&mut self, mut demands: Demands<'a>, mut schemas: Vec<&'a Json>) -> Reading<Demands<'a>> {
        let mut seen: BTreeSet<_> = demands.schemas.iter().map(|&schema| std::ptr::from_ref(schema)).collect();
        self.spend(1 + seen.len() + demands.choices.len());
        while let Some(json) = schemas.pop() {
            self.spend(1);
            let schema = match json {
                Json::Object(schema) => schema,
                &Json::Bool(possible) => {
                    demands.impossible |= !possible;
                    continue;
                }
                _ => return Err(format!("a schema must be an object or a bool, not {}", clip(&json.to_string()))),
            };
            if !seen.insert(schema) {
                continue;
            }
            demands.nullable |= schema.get("nullable").is_some_and(|nullable| nullable == true);
            if let Some(reference) = keyword(schema, "$ref", "a string", Json::as_str)? {
                self.spend(reference.len() / BYTES_PER_STEP);
                schemas.extend(self.follow(reference)?);
                if self.references_stand_alone {
                    continue;
                }
            }
            let list = |name| keyword(schema, name, "a list of schemas", |json| json.as_array().map(Vec::as_slice));
            schemas.extend(list("allOf")?.into_iter().flatten());
            demands.choices.extend(list("anyOf")?.into_iter().chain(list("oneOf")?));
            demands.schemas.push(schema);
        }
        Ok(demands)
    }

    /// What a `$ref` points to, unless it is of a kind that is not read.
    fn follow(&self, reference: &str) -> Reading<Option<&'a Json>> {
        let is_pointer = |pointer: &&str| (pointer.is_empty() || pointer.starts_with('/')) && !pointer.contains('%');
        let Some(pointer) = reference.strip_prefix('#').filter(is_pointer).filter(|_| self.follows_references) else {
            return Ok(None);
        };
        self.root.pointer(pointer).map(Some).ok_or_else(|| format!("\"$ref\" points to nothing: {:?}", clip(reference)))
    }

    fn forms(&mut self, path: &Arc<str>, cases: Cases<'a>) -> Reading<Vec<Form>> {
        let anything = Ok(vec![Form::Any(Openness::Undescribed)]);
        if self.steps == 0 {
            return anything;
        }
        let (mut forms, mut branches) = (Vec::new(), Vec::new());
        for schemas in cases {
            branches.push(self.demand(Demands::default(), schemas)?);
            if self.steps == 0 {
                return anything;
            }
        }
        while let Some(mut demands) = branches.pop() {
            forms.extend(std::mem::take(&mut demands.nullable).then_some(Form::Null));
            match demands.choices.pop() {
                _ if self.steps == 0 => return anything,
                _ if demands.impossible => {}
                Some(choices) => {
                    for choice in choices {
                        branches.push(self.demand(demands.clone(), vec![choice])?);
                        if self.steps == 0 {
                            return anything;
                        }
                    }
                }
                None => forms.extend(self.settled(path, &demands)?),
            }
        }
        Ok(forms)
    }

    /// The forms that fit demands with no choice left.
    fn settled(&mut self, path: &Arc<str>, demands: &Demands<'a>) -> Reading<Vec<Form>> {
        let types = demands.types()?;
        self.spend(KEYWORD_STEPS * demands.schemas.len() + types.iter().map(Vec::len).sum::<usize>());
        let allows = |wanted: &[&str]| types.iter().all(|names| names.iter().any(|name| wanted.contains(name)));
        let (chars, items, entries) =
            (demands.length("maxLength")?, demands.length("maxItems")?, demands.length("maxProperties")?);
        let low = demands.limits("minimum", "exclusiveMinimum")?.fold(f64::NEG_INFINITY, f64::max);
        let high = demands.limits("maximum", "exclusiveMaximum")?.fold(f64::INFINITY, f64::min);
        let constants = demands.each("const", "a value", |json| Some(std::slice::from_ref(json)))?;
        let listed = demands.each("enum", "a list", |json| json.as_array().map(Vec::as_slice))?;
        if let Some(values) = constants.into_iter().chain(listed).min_by_key(|values| values.len()) {
            return Ok(values.iter().map(|value| self.constant(path, value)).collect());
        }
        let describes =
            |name: &String| !matches!(&**name, "$ref" | "$schema" | "$id" | "$defs" | "title" | "description");
        if !demands.schemas.iter().any(|schema| schema.keys().any(describes)) {
            return Ok(vec![Form::Any(Openness::Undescribed)]);
        }
        let mut forms = Vec::new();
        if allows(&["null"]) {
            forms.push(Form::Null);
        }
        if allows(&["boolean"]) {
            forms.push(Form::Bool { usual: None });
        }
        if allows(&["integer", "number"]) && low <= high {
            let middle =
                if (high - low).is_finite() { low.midpoint(high) } else { high.min(low.max(USUAL_SIZE as f64)) };
            forms.push(Form::Number {
                low,
                high,
                whole: !allows(&["number"]),
                decimals: false,
                usual: (low.max(-middle.abs()), middle, !allows(&["number"])),
            });
        }
        if allows(&["string"]) {
            let patterns = demands.schemas.iter().filter_map(|schema| schema.get("pattern")?.as_str());
            forms.push(self.text(chars, patterns));
        }
        if allows(&["array"]) {
            forms.push(self.list(path, demands, items));
        }
        if allows(&["object"]) {
            forms.push(self.map(path, demands, entries)?);
        }
        Ok(forms)
    }

    /// The strings of so many characters that fit all these patterns.
    fn text(&mut self, mut chars: Length, patterns: impl Iterator<Item = &'a str>) -> Form {
        let mut ascii = false;
        for pattern in patterns {
            self.spend(pattern.len() / 8);
            let Some(longest) = (self.steps > 0).then(|| pattern::longest(pattern)).flatten() else { continue };
            chars = chars.within(Some(longest.chars).filter(|&chars| chars < u64::MAX));
            ascii |= !longest.is_wide;
        }
        let bytes = Length { most: chars.most.map(|most| most.saturating_mul(if ascii { 1 } else { 4 })), ..chars };
        Form::Text { chars, bytes, ascii, usual: Vec::new() }
    }

    fn constant(&mut self, path: &Arc<str>, value: &Json) -> Form {
        self.spend(1);
        let exactly = |len: usize| Length { most: Some(len as u64), usual: len as u64 };
        crate::with_stack(|| match value {
            Json::Null => Form::Null,
            &Json::Bool(truth) => Form::Bool { usual: Some(truth) },
            Json::Number(number) => {
                let at = number.as_f64().unwrap_or(f64::NAN);
                Form::Number {
                    low: at,
                    high: at,
                    whole: at.fract() == 0.0,
                    decimals: false,
                    usual: (at, at, !number.is_f64()),
                }
            }
            Json::String(string) => {
                self.spend(string.len() / BYTES_PER_STEP);
                Form::Literal(string.as_str().into())
            }
            Json::Array(items) => {
                let forms = items.iter().map(|item| self.constant(path, item)).collect();
                Form::List { len: exactly(items.len()), items: self.add(Arc::clone(path), forms) }
            }
            Json::Object(entries) => {
                let field = |(name, value): (&String, _)| {
                    self.spend(name.len() / BYTES_PER_STEP);
                    let forms = vec![self.constant(path, value)];
                    Field {
                        name: name.as_str().into(),
                        node: self.add(Arc::clone(path), forms),
                        required: true,
                        usual: true,
                    }
                };
                Form::Map { len: exactly(entries.len()), fields: entries.iter().map(field).collect(), others: None }
            }
        })
    }

    fn list(&mut self, path: &str, demands: &Demands<'a>, mut len: Length) -> Form {
        // The schemas of the first items and of the rest, by the present keywords or by those of the old drafts.
        let prefix = |schema: &'a Object| schema.get("prefixItems").filter(|_| self.has_prefix_items);
        let parts = |schema: &'a Object| match (prefix(schema), schema.get("items")) {
            (_, Some(Json::Array(first))) => (&first[..], schema.get("additionalItems")),
            (Some(Json::Array(first)), rest) => (&first[..], rest),
            (Some(_), _) => (&[][..], None),
            (None, all) => (&[][..], all),
        };
        let (uniform, tuples): (Vec<_>, Vec<_>) =
            demands.schemas.iter().map(|&schema| parts(schema)).partition(|(first, _)| first.is_empty());
        let mut cases = vec![Vec::from_iter(uniform.into_iter().filter_map(|(_, all)| all))];
        if let Some(&(first, rest)) =
            tuples.first().filter(|(first, _)| first.len() * (1 + cases[0].len()) < self.steps)
        {
            len = len.within(rest.is_some_and(|rest| rest == false).then_some(first.len() as u64));
            let has_rest = len.most.is_none_or(|most| most > first.len() as u64);
            let shared = cases.pop().unwrap_or_default();
            cases.extend(
                first
                    .iter()
                    .map(Some)
                    .chain(has_rest.then_some(rest))
                    .map(|own| shared.iter().copied().chain(own).collect()),
            );
        }
        Form::List { len, items: self.node(step(path, "[]"), cases) }
    }

    fn map(&mut self, path: &Arc<str>, demands: &Demands<'a>, len: Length) -> Reading<Form> {
        let names = |json: &'a Json| json.as_array()?.iter().map(Json::as_str).collect::<Option<Vec<_>>>();
        let required: BTreeSet<_> = demands.each("required", "a list of names", names)?.into_iter().flatten().collect();
        let named: BTreeSet<_> =
            demands.each("properties", "an object", Json::as_object)?.into_iter().flat_map(Object::keys).collect();
        let steps = |name: &str| 1 + name.len() / BYTES_PER_STEP;
        self.spend(required.iter().map(|name| steps(name)).sum());
        self.spend(named.iter().map(|name| steps(name)).sum::<usize>().saturating_mul(demands.schemas.len()));
        let additional = |schema: &'a Object| {
            schema.get("additionalProperties").filter(|_| !schema.contains_key("patternProperties"))
        };
        let mut fields = Vec::new();
        for name in named {
            let own = |&schema: &&'a Object| {
                schema.get("properties").and_then(|all| all.get(name)).or_else(|| additional(schema))
            };
            let schemas = demands.schemas.iter().take(self.steps).filter_map(own).collect();
            let (node, required) = (self.node(field_path(path, name), vec![schemas]), required.contains(name.as_str()));
            fields.push(Field { name: name.as_str().into(), node, required, usual: required });
        }
        let others: Vec<_> = demands.schemas.iter().filter_map(|&schema| additional(schema)).collect();
        if others.contains(&&Json::Bool(false)) {
            return Ok(Form::Map { len, fields, others: None });
        }
        let names = vec![demands.schemas.iter().filter_map(|schema| schema.get("propertyNames")).collect()];
        let mut keys = self.node(step(path, ".keys()[]"), names);
        let values = match demands.schemas.iter().find_map(|&schema| by_patterns(schema)) {
            Some((patterns, rest)) => {
                if rest == false && !demands.schemas.iter().any(|schema| schema.contains_key("propertyNames")) {
                    let any = Length { most: None, usual: USUAL_SIZE };
                    let forms = patterns.keys().map(|pattern| self.text(any, std::iter::once(&**pattern))).collect();
                    keys = self.add(step(path, ".keys()[]"), forms);
                }
                self.node(step(path, "[]"), patterns.values().chain([rest]).map(|own| vec![own]).collect())
            }
            None if others.iter().all(|schema| schema.is_boolean()) => {
                self.add(Arc::clone(path), vec![Form::Any(Openness::Extensible)])
            }
            None => self.node(step(path, "[]"), vec![others]),
        };
        Ok(Form::Map { len, fields, others: Some((keys, values)) })
    }
}

/// The schemas of the properties whose names fit patterns, and that of the rest, if both are given.
fn by_patterns(schema: &Object) -> Option<(&Object, &Json)> {
    schema.get("patternProperties")?.as_object().zip(schema.get("additionalProperties").filter(|&rest| rest != true))
}
