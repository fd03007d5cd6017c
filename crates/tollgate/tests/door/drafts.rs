//! A schema is read as the draft that it names, and otherwise as widely as any draft reads it.

use serde_json::{Value as Tree, json};
use tollgate::Schema;

use crate::{divides, schema};

const FOUR: &str = "http://json-schema.org/draft-04/schema#";
const SEVEN: &str = "http://json-schema.org/draft-07/schema#";
const NEWEST: &str = "https://json-schema.org/draft/2020-12/schema";
const UNKNOWN: &str = "https://example.com/draft-07/schema";

fn under(draft: &str, tree: &Tree) -> Schema {
    let mut tree = tree.clone();
    tree["$schema"] = draft.into();
    schema(&tree)
}

#[test]
fn what_stands_beside_a_reference_holds_only_in_the_drafts_that_say_so() {
    let tree = json!({"$ref": "#/definitions/text", "maxLength": 3, "definitions": {"text": {"type": "string"}}});
    divides(&under(NEWEST, &tree), &[json!("abc")], &[json!("abcd"), json!(1)]);
    for wide in [under(SEVEN, &tree), under(UNKNOWN, &tree), schema(&tree)] {
        divides(&wide, &[json!("abcd")], &[json!(1)]);
    }
    // Where the limit holds, it also lifts the cap.
    divides(&schema(&tree).max_length(1), &[json!("abc")], &[json!("abcd")]);
    divides(&under(SEVEN, &tree).max_length(1), &[json!("a")], &[json!("ab")]);
    let warning = r#"in the schema of `$`, only some drafts heed what stands beside "$ref"; name one in "$schema""#;
    assert_eq!(schema(&tree).warnings(), [warning]);
}

#[test]
fn openapi_and_kubernetes_widen_a_schema_unless_it_names_a_draft() {
    let id = json!({"type": "integer", "readOnly": true});
    for (tree, wide) in [
        (json!({"type": "string", "nullable": true}), json!(null)),
        (json!({"type": "string", "x-nullable": true}), json!(null)),
        (json!({"type": "string", "format": "int-or-string"}), json!(80)),
        (json!({"type": "string", "x-kubernetes-int-or-string": true}), json!(80)),
        (json!({"required": ["id"], "properties": {"id": id}}), json!({})),
        (json!({"required": ["id"], "properties": {"id": {"$ref": "#/$defs/id"}}, "$defs": {"id": id}}), json!({})),
        (json!({"allOf": [{"required": ["key"]}, {"properties": {"key": {"writeOnly": true}}}]}), json!({})),
    ] {
        let wide = [wide];
        divides(&schema(&tree), &wide, &[]);
        divides(&under(UNKNOWN, &tree), &wide, &[]);
        divides(&under(NEWEST, &tree), &[], &wide);
    }
    assert!(under(SEVEN, &json!({"type": "string", "nullable": true})).warnings()[0].contains(r#"no "nullable""#));
}

#[test]
fn a_draft_is_not_limited_by_the_keywords_of_later_ones() {
    for (tree, input, lacking) in [
        (json!({"const": 1}), json!(2), FOUR),
        (json!({"propertyNames": {"maxLength": 1}}), json!({"ab": 1}), FOUR),
        (json!({"prefixItems": [{"type": "null"}], "maxItems": 1}), json!([1]), SEVEN),
        (json!({"anyOf": [{"type": "null"}]}), json!(1), "http://json-schema.org/draft-03/schema#"),
    ] {
        let input = [input];
        divides(&under(lacking, &tree), &input, &[]);
        divides(&under(NEWEST, &tree), &[], &input);
    }
    let both = json!({"prefixItems": [{"type": "null"}], "items": {"type": "string"}, "maxItems": 1});
    divides(&schema(&both), &[json!([null]), json!(["a"])], &[json!([1])]);
}

#[test]
fn an_integer_is_kept_off_an_exclusive_limit_however_that_is_written() {
    let old =
        json!({"type": "integer", "minimum": 0, "exclusiveMinimum": true, "maximum": 3, "exclusiveMaximum": false});
    let new = json!({"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 3.5});
    for schema in [under(FOUR, &old), schema(&old), under(NEWEST, &new), schema(&new)] {
        divides(&schema, &[json!(1), json!(3)], &[json!(0), json!(4)]);
    }
}

#[test]
fn references_are_followed_past_an_id() {
    let tree = json!({
        "$id": "https://example.com/shop/order.json",
        "properties": {
            "by pointer": {"$ref": "#/$defs/line"},
            "by id": {"$ref": "parts/line.json"},
            "by uri": {"$ref": "https://example.com/shop/parts/line.json#/properties/n"},
            "by anchor": {"$ref": "#flag"},
            "by escapes": {"$ref": "#/$defs/a%20b~1c"},
        },
        "$defs": {
            "n": {"type": "string"},
            "a b/c": {"$anchor": "flag", "type": "boolean"},
            "line": {"$id": "parts/line.json", "properties": {"n": {"$ref": "#/$defs/n"}, "up": {"$ref": "../order.json#flag"}},
                     "$defs": {"n": {"type": "integer"}}},
        },
        "examples": [{"$id": "parts/line.json"}],
    });
    let fitting =
        json!({"by pointer": {"n": 1}, "by id": {"up": true}, "by uri": 1, "by anchor": true, "by escapes": true});
    let others = [
        json!({"by pointer": {"n": "1"}}),
        json!({"by id": {"up": 1}}),
        json!({"by uri": "1"}),
        json!({"by anchor": 1}),
        json!({"by escapes": 1}),
    ];
    divides(&schema(&tree), &[fitting], &others);
    assert!(schema(&tree).warnings().is_empty());

    let old = json!({"items": {"$ref": "#n"}, "definitions": {"n": {"id": "#n", "type": "integer"}}});
    divides(&under(FOUR, &old), &[json!([1])], &[json!(["1"])]);
}

#[test]
fn a_resource_keeps_its_own_draft() {
    let old = json!({"$id": "old", "$schema": SEVEN, "items": {"$ref": "#/definitions/any", "type": "null"}, "definitions": {"any": {}}});
    divides(
        &under(NEWEST, &json!({"$ref": "old", "maxItems": 1, "$defs": {"old": old}})),
        &[json!([1])],
        &[json!([1, 2])],
    );
}

#[test]
fn a_reference_that_cannot_be_followed_is_named_and_allows_anything() {
    let outside = schema(&json!({"properties": {"to": {"$ref": "address.json#/$defs/postal"}}}));
    let warning =
        r#"in the schema of `$.to`, "$ref" cannot be followed, and so allows anything: "address.json#/$defs/postal""#;
    assert_eq!(outside.warnings(), [warning]);
    divides(&outside, &[json!({"to": [1]})], &[]);
}

#[test]
fn a_cycle_of_references_ends() {
    for tree in
        [json!({"$ref": "#"}), json!({"$ref": "#", "anyOf": [{"$ref": "#"}]}), json!({"allOf": [{"$ref": "#"}]})]
    {
        assert!(!schema(&tree).warnings().iter().any(|warning| warning.contains("intricate")), "{tree}");
    }
}

#[test]
fn too_many_combinations_lose_some_alternatives_and_nothing_else() {
    let either = |n| json!({"anyOf": [{"required": [format!("a{n}")]}, {"required": [format!("b{n}")]}]});
    let tree =
        json!({"type": "object", "properties": {"n": {"type": "null"}}, "allOf": Vec::from_iter((0..30).map(either))});
    let mut input: Tree = (0..30).map(|n| (format!("a{n}"), 1)).collect();
    divides(&schema(&tree), &[input.clone()], &[]);
    input["n"] = 1.into();
    divides(&schema(&tree), &[], &[input]);
    assert!(schema(&tree).warnings()[0].contains("too many to combine"));
}
