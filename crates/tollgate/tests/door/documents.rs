//! Schemas inside larger files.

use serde_json::{Value as Tree, json};
use tollgate::Schema;

use crate::{divides, schema};

fn complaint(tree: &Tree, pointer: &str) -> String {
    Schema::parse_at(tree.to_string(), pointer).unwrap_err().message().to_owned()
}

fn resource(kind: &str, versions: &[(bool, &str)]) -> Tree {
    let version =
        |&(served, kind): &(bool, &str)| json!({"served": served, "schema": {"openAPIV3Schema": {"type": kind}}});
    let versions: Vec<_> = versions.iter().map(version).collect();
    json!({"kind": "CustomResourceDefinition", "spec": {"names": {"kind": kind}, "versions": versions}})
}

#[test]
fn an_openapi_document_needs_a_pointer_and_lists_those_that_it_has() {
    let schemas =
        json!({"Order": {"type": "array", "items": {"$ref": "#/components/schemas/a~1b"}}, "a/b": {"type": "null"}});
    let api = json!({"openapi": "3.0.3", "components": {"schemas": schemas}});
    let choice = "choose a schema by its pointer: #/components/schemas/Order, #/components/schemas/a~1b";
    assert_eq!(complaint(&api, ""), format!("this is an OpenAPI document and not one schema; {choice}"));
    assert_eq!(complaint(&api, "/Order"), format!("the file has nothing at #/Order; {choice}"));
    divides(&Schema::parse_at(api.to_string(), "/components/schemas/Order").unwrap(), &[json!([null])], &[json!([1])]);
    assert!(complaint(&json!({"swagger": "2.0", "definitions": {"Pet": {}}}), "").ends_with("#/definitions/Pet"));
}

#[test]
fn a_pasted_schema_still_finds_its_own_definitions() {
    let tool = json!({"name": "f", "parameters": {"items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "null"}}}});
    divides(&Schema::parse_at(tool.to_string(), "/parameters").unwrap(), &[json!([null])], &[json!([1])]);
}

#[test]
fn a_custom_resource_may_be_of_any_version_that_is_served() {
    let widget = resource("Widget", &[(true, "string"), (false, "null"), (true, "integer")]);
    for file in [widget.clone(), json!([{"kind": "Namespace"}, widget]), json!({"kind": "List", "items": [widget]})] {
        divides(&schema(&file), &[json!("a"), json!(1)], &[json!(null)]);
    }
    let old =
        json!({"kind": "CustomResourceDefinition", "spec": {"validation": {"openAPIV3Schema": {"type": "null"}}}});
    divides(&schema(&old), &[json!(null)], &[json!(1)]);
    assert!(complaint(&resource("Bare", &[]), "").contains("needs an openAPIV3Schema"));

    let both = json!([widget, resource("Gadget", &[(true, "null")])]);
    assert!(complaint(&both, "").ends_with("#/0 (Widget), #/1 (Gadget)"));
    divides(&Schema::parse_at(both.to_string(), "/1").unwrap(), &[json!(null)], &[json!(1)]);
}

#[test]
fn a_file_with_no_known_keyword_is_not_silently_anything() {
    let warning = r#"this has no keyword such as "type" or "properties", so it allows anything"#;
    assert_eq!(schema(&json!({"title": "An order", "total": 3})).warnings(), [warning]);
    let shelf = schema(&json!({"$defs": {"Order": {}}})).max_items(1);
    assert_eq!(shelf.warnings(), [format!("{warning}; choose a schema by its pointer: #/$defs/Order")]);
    assert!(schema(&json!({"type": null})).warnings()[0].contains("a bare null"));
    assert!(schema(&json!(true)).warnings().is_empty());
}
