//! Caps give a bound where a schema has no limits, and the parts of an input share its size.

use serde_json::{Value, json};
use tollgate::{Engine, Schema};

use crate::{assert_within, bound, schema};

/// Holds a script's bound for the size of an input within so many times its cost, and linear in that size.
#[track_caller]
fn assert_linear(times: u64, script: &str, schema: &Schema, input: &Value) {
    let capped = |times: u64| schema.clone().max_input(times * input.to_string().len() as u64);
    assert_within(times, script, &capped(1), input);
    assert!(bound(script, &capped(10)) <= 11 * bound(script, &capped(1)), "{script}");
}

#[test]
fn nested_loops_over_one_input_are_linear() {
    let rows = json!([vec![0; 2000]]);
    for script in [
        "var sum = 0; for row in input { for n in row { sum += n } }; sum",
        "var sum = 0; for i in 0..input.len() { for j in 0..input[i].len() { sum += input[i][j] } }; sum",
        "input.map(row => row.map(n => n + 1))",
        "let all = []; for row in input { all.extend(row) }; all",
        "input[0].push(1); input",
    ] {
        assert_linear(20, script, &Schema::any(), &rows);
    }
    let text = json!(json!([{"tags": vec!["a"; 500]}]).to_string());
    assert_linear(20, "parse_json(input).map(row => row.tags.map(tag => tag.upper()))", &Schema::any(), &text);
}

#[test]
fn a_list_inside_another_takes_only_two_bytes() {
    let nested = (0..100).fold(json!([]), |inner, _| json!([inner]));
    for script in ["copy(input); 0", "input == input"] {
        assert_linear(5, script, &Schema::any(), &nested);
    }
}

#[test]
fn a_long_table_of_rates_has_a_bound() {
    let rates: String = (0..20_000).map(|code| format!("'{code:05}': 0.0{code}, ")).collect();
    let code = schema(&json!({"type": "string", "maxLength": 5}));
    assert_within(2, &format!("let rates = {{{rates}}}\nrates[input]"), &code, &json!("19999"));
}

#[test]
fn the_advice_names_the_limit_that_is_missing() {
    let advice = |script, schema: &Schema| Engine::new().compile("test", script).unwrap().estimate(schema).to_string();
    let countdown = advice("fn f(n) { if n > 0 { f(n - 1) } }; f(input)", &schema(&json!({"type": "integer"})));
    assert!(countdown.contains("`input` has no maximum"), "{countdown}");
    let whole =
        advice("input.m", &schema(&json!({"properties": {"m": {"type": "object"}}})).max_items(9).max_length(9));
    assert!(whole.contains("`input.m` may nest to any depth"), "{whole}");
}

#[test]
fn recursion_into_the_input_is_linear() {
    let zeros = json!(vec![0; 2000]);
    for script in [
        "fn f(x) { match type(x) { 'list' => x.sum(f), 'map' => x.values().sum(f), _ => 1 } }; f(input)",
        "fn f(x) { if type(x) == 'map' { for k in x { f(x[k]) } } else if type(x) == 'list' { for y in x { f(y) } } }; f(input)",
        "fn f(x, depth) { if type(x) == 'list' { x.map(y => f(y, depth + 1)).max() ?? depth } else { depth } }; f(input, 0)",
    ] {
        assert_linear(20, script, &Schema::any(), &zeros);
    }
    let node = schema(&json!({
        "type": "object", "required": ["name", "children"], "additionalProperties": false,
        "properties": {"name": {"type": "string"}, "children": {"type": "array", "items": {"$ref": "#"}}},
    }));
    let family = json!({"name": "", "children": vec![json!({"name": "", "children": []}); 200]});
    assert_linear(40, "fn f(n) { var all = 1; for c in n.children { all += f(c) }; all }; f(input)", &node, &family);
    assert_linear(40, "let out = []; fn f(n) { out.push(n.name); n.children.each(f) }; f(input); out", &node, &family);
    let pairs = (0..8).fold(json!(null), |below, _| json!({"l": below, "r": below}));
    assert_linear(
        100,
        "fn f(n) { if n == null { 0 } else { 1 + max(f(n.l), f(n.r)) } }; f(input)",
        &Schema::any(),
        &pairs,
    );
}

#[test]
fn what_is_truly_quadratic_is_covered() {
    let input = json!({"name": "x".repeat(2000), "rows": vec![0; 1000]});
    let capped = Schema::any().max_input(input.to_string().len() as u64);
    assert_within(100, "input.rows.map(_ => input.name.upper())", &capped, &input);
}

#[test]
fn every_missing_limit_is_named_by_the_path_that_the_script_used() {
    let open = schema(&json!({
        "type": "object", "properties": {"from": {"$ref": "#/$defs/place"}, "to": {"$ref": "#/$defs/place"}},
        "$defs": {"place": {"type": "object", "properties": {"city": {"type": "string"}, "lines": {"type": "array", "items": {"type": "string"}}}}},
    }));
    let program =
        Engine::new().compile("test", "input.to.city.upper()\ninput.from.lines.map(line => line.trim())").unwrap();
    let estimate = program.estimate(&open);
    let mut causes: Vec<_> = estimate.causes().iter().map(|cause| (cause.location.line, &*cause.reason)).collect();
    causes.sort();
    let wanted = [
        (1, "`input.to.city` has no maxLength"),
        (2, "`input.from.lines[]` has no maxLength"),
        (2, "`input.from.lines` has no maxItems"),
    ];
    assert_eq!(causes, wanted);
    let why = estimate.bound().unwrap_err();
    assert!(wanted.iter().all(|cause| why.reason.contains(cause.1)), "{why}");
    assert!(["--max-items", "--max-length", "--max-input"].iter().all(|flag| why.help.contains(flag)), "{}", why.help);
    assert!(
        program.estimate(&open.clone().max_items(5).max_length(9)).bound().is_ok()
            && program.estimate(&open.max_input(99)).bound().is_ok()
    );
}
