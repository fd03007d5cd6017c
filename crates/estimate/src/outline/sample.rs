//! The outline of a sample. All the items of a list are at one path, and are described together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value as Json;

use super::{Field, Form, Length, Node, NodeId, Openness, Outline, field_path, step};

/// The objects at a path are dictionaries if they have more keys than this between them.
const MOST_FIELDS: usize = 64;

/// The most paths that are described. Whatever lies at the others may be anything.
const MOST_NODES: usize = 40_000;

/// The most strings at a path that are remembered.
const MOST_USUAL: usize = 32;

pub(super) fn read(sample: &Json) -> Outline {
    let mut nodes = Vec::new();
    describe(&mut nodes, "".into(), &[sample]);
    Outline::of(nodes)
}

fn length(lengths: impl Iterator<Item = usize> + Clone) -> Length {
    let (count, sum) = lengths.clone().fold((0, 0), |(count, sum), length| (count + 1, sum + length as u64));
    Length { most: Some(lengths.max().unwrap_or(0) as u64), usual: (sum + count / 2) / count.max(1) }
}

fn text(strings: &[&str]) -> Form {
    let bytes = length(strings.iter().map(|string| string.len()));
    let chars = Length { usual: length(strings.iter().map(|string| string.chars().count())).usual, ..bytes };
    let distinct: BTreeSet<_> = strings.iter().copied().collect();
    let usual = if distinct.len() > MOST_USUAL { Vec::new() } else { distinct.into_iter().map(Arc::from).collect() };
    Form::Text { chars, bytes, ascii: false, usual }
}

fn describe(nodes: &mut Vec<Node>, path: Arc<str>, values: &[&Json]) -> NodeId {
    let id = NodeId(nodes.len());
    nodes.push(Node::default());
    let mut forms = crate::with_stack(|| forms(nodes, &path, values));
    forms.shrink_to_fit();
    nodes[id.0] = Node { path, forms };
    id
}

fn forms(nodes: &mut Vec<Node>, path: &str, values: &[&Json]) -> Vec<Form> {
    if nodes.len() > MOST_NODES {
        return vec![Form::Any(Openness::Undescribed)];
    }
    let mut forms = Vec::new();
    if values.iter().any(|value| value.is_null()) {
        forms.push(Form::Null);
    }
    let bools: BTreeSet<_> = values.iter().filter_map(|value| value.as_bool()).collect();
    if !bools.is_empty() {
        forms.push(Form::Bool { usual: bools.first().copied().filter(|_| bools.len() == 1) });
    }
    let numbers = values.iter().filter_map(|value| value.as_f64());
    if let Some((low, high)) = numbers.clone().reduce(f64::min).zip(numbers.reduce(f64::max)) {
        let (far, ints) = (high.max(-low), !values.iter().any(|value| value.is_f64()));
        forms.push(Form::Number { low: -far, high: far, whole: false, decimals: false, usual: (low, high, ints) });
    }
    let strings: Vec<_> = values.iter().filter_map(|value| value.as_str()).collect();
    if !strings.is_empty() {
        forms.push(text(&strings));
    }
    let lists: Vec<_> = values.iter().filter_map(|value| value.as_array()).collect();
    if !lists.is_empty() {
        let items = describe(nodes, step(path, "[]"), &lists.iter().copied().flatten().collect::<Vec<_>>());
        forms.push(Form::List { len: length(lists.iter().map(|list| list.len())), items });
    }
    let maps: Vec<_> = values.iter().filter_map(|value| value.as_object()).collect();
    if !maps.is_empty() {
        forms.push(map(nodes, path, &maps));
    }
    forms
}

fn map(nodes: &mut Vec<Node>, path: &str, maps: &[&serde_json::Map<String, Json>]) -> Form {
    let mut entries: BTreeMap<&str, Vec<&Json>> = BTreeMap::new();
    maps.iter().copied().flatten().for_each(|(key, value)| entries.entry(key).or_default().push(value));
    // One map may have all the keys that any of them has.
    let len = Length { most: Some(entries.len() as u64), ..length(maps.iter().map(|map| map.len())) };
    if entries.len() > MOST_FIELDS {
        let keys = NodeId(nodes.len());
        nodes.push(Node { path: path.into(), forms: vec![text(&entries.keys().copied().collect::<Vec<_>>())] });
        let values = describe(nodes, step(path, "[]"), &entries.into_values().flatten().collect::<Vec<_>>());
        return Form::Map { len, fields: Vec::new(), others: Some((keys, values)) };
    }
    let field = |(name, values): (&str, Vec<&Json>)| {
        let node = describe(nodes, field_path(path, name), &values);
        Field { name: name.into(), node, required: false, usual: values.len() == maps.len() }
    };
    Form::Map { len, fields: entries.into_iter().map(field).collect(), others: None }
}
