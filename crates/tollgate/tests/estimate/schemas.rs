//! How schemas, samples and caps are read.

use serde_json::json;
use tollgate::{Engine, ErrorKind, Schema};

use crate::bounds::{cost, estimate};
use crate::one_error;

#[test]
fn keywords_that_are_not_read_never_make_a_bound_wrong() {
    let (short, long) = (json!({"type": "string", "maxLength": 1}), "x".repeat(9000));
    let old_draft = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$ref": "#/definitions/text", "maxLength": 1, "definitions": {"text": {"type": "string"}},
    });
    for (schema, input) in [
        (json!({"type": "array", "prefixItems": [true], "items": short, "maxItems": 1}), json!([long])),
        (json!({"type": "array", "items": [true], "additionalItems": short, "maxItems": 1}), json!([long])),
        (
            json!({"type": "object", "patternProperties": {"a": true}, "additionalProperties": false}),
            json!({"a": long}),
        ),
        (json!({"type": "array", "prefixItems": [short], "maxItems": 2}), json!(["a", long])),
        (json!({"type": "string", "pattern": "^a|x$"}), json!(long)),
        (json!({"$ref": "other.json"}), json!(long)),
        (json!({"not": short}), json!(long)),
        (json!({"maxLength": 1}), json!([long])),
        (json!({"oneOf": [short, {"type": "string", "maxLength": 9000}]}), json!(long)),
        (json!({"type": ["null", "string"], "allOf": [{"maxLength": 9000}]}), json!(long)),
        (old_draft, json!(long)),
    ] {
        assert!(estimate("input", &schema).bound().ok().is_none_or(|bound| bound >= cost("input", &input)), "{schema}");
    }
}

#[test]
fn patterns_and_tuples_limit_sizes() {
    let code = json!({"type": "string", "pattern": "^[A-Z]{3}$"});
    let by_code = json!({"^[A-Z]{3}$": code});
    for (schema, input) in [
        (&code, json!("EUR\n")),
        (&json!({"type": "array", "prefixItems": [code, {"type": "null"}], "items": false}), json!(["EUR", null])),
        (
            &json!({"type": "object", "patternProperties": by_code, "additionalProperties": false, "maxProperties": 1}),
            json!({"EUR": "DKK"}),
        ),
    ] {
        let cost = cost("input", &input);
        assert!(
            estimate("input", schema).bound().is_ok_and(|bound| (cost..2 * cost + one_error()).contains(&bound)),
            "{schema}"
        );
    }
}

#[test]
fn a_schema_that_is_not_one_is_refused() {
    for (schema, message) in [
        ("{", "invalid JSON: EOF while parsing an object"),
        ("[]", "in the schema of `$`, a schema must be an object or a bool, not []"),
        (
            r#"{"items": {"maxItems": -1}}"#,
            r#"in the schema of `$[]`, "maxItems" must be a whole number that is not negative, not -1"#,
        ),
        (r##"{"properties": {"a": {"$ref": "#/b"}}}"##, r##"in the schema of `$.a`, "$ref" points to nothing: "#/b""##),
    ] {
        let error = Schema::parse(schema).unwrap_err();
        assert_eq!((error.kind(), error.message()), (ErrorKind::Input, message));
    }
}

#[test]
fn nullable_admits_null_wherever_it_stands() {
    let (script, digit) = ("input ?? (0..500).sum(n => n)", json!({"type": "integer", "minimum": 0, "maximum": 9}));
    for schema in [
        json!({"type": "integer", "nullable": true}),
        json!({"enum": [1, 2], "nullable": true}),
        json!({"allOf": [digit], "nullable": true}),
        json!({"anyOf": [digit, {"type": "boolean", "nullable": true}]}),
        json!({"$ref": "#/$defs/digit", "nullable": true, "$defs": {"digit": digit}}),
    ] {
        assert!(estimate(script, &schema).bound().unwrap() >= cost(script, &json!(null)), "{schema}");
    }
    assert!(estimate(script, &digit).bound().unwrap() < cost(script, &json!(null)));
}

#[test]
fn a_draft_that_lacks_prefix_items_is_not_limited_by_it() {
    let first = json!([{"type": "null"}]);
    let schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "type": "array", "maxItems": 1, "prefixItems": first});
    assert!(estimate("input", &schema).bound().is_err());
}

#[test]
fn one_map_may_have_all_the_keys_of_a_samples_maps() {
    let script = "for map in input { for key in map { for _ in 0..100 {} } }";
    let sample = Schema::from_sample(r#"[{"a": 1}, {"b": 1}]"#).unwrap();
    let bound = Engine::new().compile("test", script).unwrap().estimate(&sample).bound().unwrap();
    assert!(bound >= cost(script, &json!([{"a": 1, "b": 1}, {"a": 1, "b": 1}])));
}

#[test]
fn a_cap_holds_only_where_the_schema_has_no_limit() {
    let program = Engine::new().compile("test", "for _ in input {}").unwrap();
    let bound = |schema: &str| program.estimate(&Schema::parse(schema).unwrap().max_items(10)).bound().unwrap();
    let limited = |most: usize| bound(&json!({"type": "array", "maxItems": most}).to_string());
    assert_eq!(bound(r#"{"type": "array"}"#), limited(10));
    assert_eq!(limited(50), limited(10) + 40);
}
