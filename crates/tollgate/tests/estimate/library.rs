//! The builtins whose results are known better than their declarations say: merges, sets, globs and URLs.

use serde_json::{Map, Value, json};
use tollgate::Schema;

use crate::{assert_within, schema};

fn strings(count: usize, length: usize) -> Value {
    json!({"type": "array", "maxItems": count, "items": {"type": "string", "maxLength": length}})
}

fn record(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false})
}

#[test]
fn a_merge_is_known_key_by_key() {
    let wishes = schema(&record(json!({"limits": record(json!({"tries": {"type": "integer", "maximum": 50}}))})));
    let script = "let all = {limits: {tries: 9000, waits: 70}, tags: ['a']}.merged(input)
        for i in 0..all.limits.tries { for j in 0..all.limits.waits {} }
        all.tags.push('b')
        all";
    assert_within(2, script, &wishes, &json!({"limits": {"tries": 50}}));
}

#[test]
fn a_merge_of_data_of_any_form_is_known_by_its_size() {
    let half = |first: u32| Map::from_iter((first..first + 400).map(|key| (key.to_string(), json!({}))));
    let input = json!({"a": half(100), "b": half(500)});
    let any = Schema::parse("{}").unwrap().max_input(input.to_string().len() as u64);
    assert_within(12, "input.a.merged(input.b)", &any, &input);
}

#[test]
fn an_intersection_is_no_longer_than_either_list() {
    let script = "for tag in input.intersection(['0', '1']) { for i in 0..9000 {} }";
    assert_within(2, script, &schema(&strings(100, 2)), &(0..100).map(|tag| tag.to_string()).collect());
}

#[test]
fn a_glob_weighs_no_more_than_its_length_allows() {
    let policy = schema(&record(json!({"allowed": strings(5, 40), "image": {"type": "string", "maxLength": 200}})));
    let input = json!({"allowed": vec!["*𐐨".repeat(19) + "*a"; 5], "image": "𐐨".repeat(200)});
    assert_within(4, "input.allowed.any(pattern => glob(pattern).test(input.image))", &policy, &input);
    assert_within(3, "['*.a/*', '*.b/*'].any(pattern => glob(pattern).test(input.image))", &policy, &input);
}

#[test]
fn a_url_has_its_own_fields() {
    let text = schema(&json!({"type": "string", "maxLength": 100}));
    let script = "let url = parse_url(input); [url.scheme.upper(), url.path.len(), url.host == 'a']";
    assert_within(2, script, &text, &json!("ws:".to_owned() + &"𐐨".repeat(97)));
}
