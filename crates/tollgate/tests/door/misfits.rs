//! What is refused, on each side of each limit, and in which words.

use std::collections::BTreeMap;

use serde_json::json;
use tollgate::{Decimal, Engine, Json, Limits, Schema, Value, Vm};

use crate::{divides, door, refusal, schema};

#[test]
fn a_misfit_is_named_by_its_path_in_text_and_in_serde_alike() {
    let line = json!({"type": "object", "required": ["qty"], "additionalProperties": false, "properties": {
        "qty": {"type": "integer", "minimum": 1, "maximum": 99},
        "unit": {"enum": ["kg", "metric tonne", null]},
        "sku": {"type": "string", "pattern": "^[A-Z]+$", "maxLength": 4},
        "tags": {"type": "object", "maxProperties": 1, "propertyNames": {"maxLength": 2}},
        "never": false,
    }});
    let mut vm = door(&schema(&json!({"properties": {"lines": {"type": "array", "maxItems": 2, "items": line}}})));
    for (line, message) in [
        (json!({"qty": 100}), ".qty: expected at most 99, found 100"),
        (json!({"qty": 0}), ".qty: expected at least 1, found 0"),
        (json!({"qty": 1.5}), ".qty: expected an integer from 1 up to 99, found 1.5"),
        (json!({"qty": "1"}), r#".qty: expected an integer, found "1""#),
        (json!({}), ".qty: this required key is missing"),
        (json!([]), ": expected a map, found a list"),
        (json!({"qty": 1, "units": 1}), r#".units: the schema allows no such key; did you mean "unit"?"#),
        (json!({"qty": 1, "unit": "g\n"}), r#".unit: expected "kg", "metric tonne" or null, found "g\n""#),
        (json!({"qty": 1, "sku": "ABCDE"}), ".sku: expected at most 4 characters, found 5"),
        (json!({"qty": 1, "sku": "É"}), r#".sku: expected only ASCII, as the schema's pattern does, found "É""#),
        (json!({"qty": 1, "tags": {"a": 1, "b": 2}}), ".tags: expected at most 1 key, found 2"),
        (json!({"qty": 1, "tags": {"a b": 1}}), r#".tags["a b"]: as a key, expected at most 2 characters, found 3"#),
        (json!({"qty": 1, "never": null}), ".never: the schema allows no value here, found null"),
    ] {
        let input = json!({"lines": [{"qty": 99.0, "unit": "metric tonne", "sku": "ABCD", "tags": {"éé": []}}, line]});
        let message = Some(format!("input.lines[1]{message}"));
        assert_eq!(refusal(&mut vm, &input), message);
        assert_eq!(refusal(&mut vm, &Json(input.to_string())), message);
    }
    let long = json!({"lines": [{}, {}, {}]});
    assert_eq!(refusal(&mut vm, &long).unwrap(), "input.lines: expected at most 2 items, found 3");
}

#[test]
fn of_several_alternatives_the_one_that_was_meant_is_explained() {
    let shape = |kind: &str, size: &str| json!({"required": ["kind", size], "properties": {"kind": {"const": kind}, size: {"type": "number"}}});
    let mut vm = door(&schema(&json!({"type": "object", "oneOf": [shape("circle", "area"), shape("square", "side")]})));
    for (input, message) in [
        (json!({"kind": "square", "side": "2"}), r#"input.side: expected a number, found "2""#),
        (json!({"kind": "circle", "side": 2}), "input.area: this required key is missing"),
        (json!({"kind": "oval"}), r#"input.kind: expected "square" or "circle", found "oval""#),
    ] {
        assert_eq!(refusal(&mut vm, &input).unwrap(), message);
    }
}

#[test]
fn a_cap_holds_only_where_the_schema_sets_no_limit() {
    let own = json!({"properties": {"list": {"maxItems": 3}, "text": {"maxLength": 5}, "a long name": true}});
    let capped = schema(&own).max_items(2).max_length(3);
    let fitting =
        json!({"list": [1, 2, [1, 2]], "text": "12345", "a long name": "📦📦📦", "abc": {"a": 1, "b": 2}, "d": 0});
    let others = [json!({"list": [[1, 2, 3]]}), json!({"a": "1234"}), json!({"abcd": 0}), json!({"a": [{"abcd": 0}]})];
    divides(&capped, &[fitting], &others);
    let message = refusal(&mut door(&capped), &json!({"text": "", "a": 0, "b": 0, "c": 0}));
    assert_eq!(message.unwrap(), "input: expected at most 2 undeclared keys, which is the cap, found 3");

    let by_pattern = schema(&json!({"patternProperties": {"^x": {"maxLength": 5}}})).max_length(3);
    divides(&by_pattern, &[json!({"x": "12345", "y": "123"})], &[json!({"x": "123456"})]);
}

#[test]
fn the_size_is_that_of_compact_json_however_the_input_was_written() {
    for compact in [
        r#"{"a":[1,-20,true,false,null,{},[]],"long key é":"\"\n\u0001📦"}"#,
        "[0.5,-12.25,1e21,15e-11,0.01,1e-3,18446744073709551615,-9223372036854775808,-0]",
    ] {
        let (bytes, spaced) = (compact.len() as u64, compact.replace(',', " ,\n ").replace('é', "\\u00e9"));
        for text in [compact, &spaced] {
            assert_eq!(refusal(&mut door(&Schema::any().max_input(bytes)), &Json(text)), None);
            let message =
                format!("input: expected at most {} bytes as compact JSON, which is the cap, found {bytes}", bytes - 1);
            assert_eq!(refusal(&mut door(&Schema::any().max_input(bytes - 1)), &Json(text)), Some(message));
        }
    }
    // These are as long as data of their lengths can be.
    let (short, long) = ("\0".repeat(8), "\0".repeat(99));
    let wide: serde_json::Value = (1..99).map(|length| (&long[..length], &*short)).collect();
    for input in [json!(short), json!([long]), json!({&short: short, &long[..64]: [short, short]}), wide] {
        let bytes = input.to_string().len() as u64;
        let refused =
            [bytes, bytes - 1].map(|most| refusal(&mut door(&Schema::any().max_input(most)), &input).is_some());
        assert_eq!(refused, [false, true], "{input}");
    }
    let prices = [Decimal::new(1250, 2), Decimal::new(-5, 1)];
    assert_eq!(refusal(&mut door(&Schema::any().max_input("[12.5,-0.5]".len() as u64)), &prices), None);
    assert!(refusal(&mut door(&Schema::any().max_input(10)), &prices).is_some());
}

#[test]
fn what_only_serde_can_give_is_refused_unless_the_bound_allows_for_it() {
    let mut any = door(&Schema::any());
    let by_id = BTreeMap::from([(7, "a")]);
    assert_eq!(refusal(&mut any, &by_id).unwrap(), "input[7]: expected a string as a key, as in JSON, found 7");
    assert_eq!(refusal(&mut any, &[f64::NAN]).unwrap(), "input[0]: found nan, which is no number of JSON's");
    assert!(refusal(&mut any, &Value::Float(f64::INFINITY)).is_some());

    let (price, number) = (Decimal::new(250, 2), schema(&json!({"type": "number"})));
    let message = "input: found the decimal 2.50, which fits only a schema `with_decimals`";
    assert_eq!(refusal(&mut door(&number), &price).unwrap(), message);
    assert_eq!(refusal(&mut door(&number), &Json("2.50").with_decimals()).unwrap(), message);
    assert_eq!(refusal(&mut door(&number), &u64::MAX), None);
    assert_eq!(refusal(&mut door(&number.with_decimals()), &price), None);
    let mut whole = door(&schema(&json!({"type": "integer", "maximum": 3})).with_decimals());
    let refused = [300, 250, 400].map(|cents| refusal(&mut whole, &Decimal::new(cents, 2)).is_some());
    assert_eq!(refused, [false, true, true]);
}

#[test]
fn the_last_of_two_equal_keys_is_what_counts() {
    let mut vm = door(&schema(&json!({"required": ["a", "b"], "properties": {"a": {"type": "null"}}})));
    assert_eq!(refusal(&mut vm, &Json(r#"{"a": 1, "b": 1, "a": null}"#)), None);
    assert!(refusal(&mut vm, &Json(r#"{"a": null, "b": 1, "a": 1}"#)).is_some());
    assert!(refusal(&mut vm, &Json(r#"{"a": null, "a": null}"#)).is_some());
}

#[test]
fn a_sample_lets_in_what_is_no_larger() {
    let sample = Schema::from_sample(r#"{"a": [5, "éé"]}"#).unwrap();
    divides(
        &sample,
        &[json!({}), json!({"a": ["abcd", -5]})],
        &[json!({"b": 1}), json!({"a": [6]}), json!({"a": ["ééé"]})],
    );
}

#[test]
fn the_check_costs_nothing() {
    let (program, input) = (Engine::new().compile("sum.toll", "input.sum()").unwrap(), vec![1; 1000]);
    let tied = program.clone().with_schema(&Schema::any().max_items(1000));
    let [plain, checked] =
        [&program, &tied].map(|program| Vm::new(program, Limits::default()).run::<i64>(&input).unwrap());
    assert_eq!(plain, checked);
    assert!(Vm::new(&program, Limits::default()).run::<i64>(&vec![1; 1001]).is_ok());
}

#[test]
fn a_verdict_on_some_keys_is_never_taken_for_others() {
    // So many sets of keys make the VM start its shapes afresh, again and again.
    let mut vm = door(&schema(&json!({"type": "array", "items": {"properties": {"n": {"type": "null"}}}})));
    for round in 0..6 {
        let first = if round % 2 == 0 { json!({"m": 1}) } else { json!({"n": 1}) };
        let maps = (0..3000).map(|index| json!({format!("{round}-{index}"): 1}));
        let input: Vec<_> = [first].into_iter().chain(maps).collect();
        assert_eq!(refusal(&mut vm, &input).is_some(), round % 2 == 1, "{round}");
    }
}

#[test]
fn alternatives_that_differ_only_at_the_end_are_not_tried_again_at_each_level() {
    // Both forms walk all of `inner` before `z` tells them apart, which without a memory takes 2⁹⁰⁰ steps.
    let form = |last| json!({"type": "object", "properties": {"inner": {"$ref": "#"}, "z": {"type": last}}});
    let mut vm = door(&schema(&json!({"anyOf": [form("null"), form("boolean"), form("string")]})));
    let nested =
        |core| (0..900).fold(core, |inner, _| Value::Map(vec![("inner".into(), inner), ("z".into(), true.into())]));
    assert_eq!(refusal(&mut vm, &nested(Value::Map(Vec::new()))), None);
    assert!(refusal(&mut vm, &nested(Value::Null)).unwrap().ends_with(".inner…: expected a map, found null"));
}
