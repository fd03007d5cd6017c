use serde_json::{Value, json};

use crate::{analysis, configured};

/// Each hinted line, with its bound or its label.
fn margin(text: &str, settings: &Value) -> Vec<(String, Result<u64, String>)> {
    let analysis = configured(text, settings);
    analysis
        .hints()
        .iter()
        .map(|hint| (text[hint.line.clone()].to_owned(), hint.bound.ok_or(hint.label.clone())))
        .collect()
}

const TAGS: &str =
    "// Counts.\nvar n = input.items.sum(item => item.qty)\n\nfor tag in input.tags {\n  n += tag.len()\n}\nn";

#[test]
fn a_line_shows_its_bound_or_why_it_has_none() {
    let shown = margin(TAGS, &Value::Null);
    assert!(shown[0].0.starts_with("var n") && shown[0].1.as_ref().is_ok_and(|&units| units > 100), "{shown:?}");
    assert_eq!(shown[1].0, "for tag in input.tags {");
    for (_, label) in &shown[1..3] {
        assert!(
            label
                .as_ref()
                .is_err_and(|label| label.starts_with("no bound") && label.ends_with("`input.tags` has no maxItems")),
            "{shown:?}"
        );
    }
}

#[test]
fn caps_give_a_bound_and_the_last_hint_has_the_script_s() {
    let [ten, twenty] = [10, 20].map(|items| margin(TAGS, &json!({"maxItems": items}))[2].1.clone().unwrap());
    assert_eq!(twenty, 2 * ten);
    let program = tollgate::Engine::new().compile("rule", TAGS).unwrap();
    let bound = program.estimate(&crate::order().max_input(1024)).bound().unwrap();
    let label = configured(TAGS, &json!({"maxInput": "1KiB"})).hints().last().unwrap().label.replace(',', "");
    assert!(label.ends_with(&format!("script ≤ {bound}")), "{label}");
}

#[test]
fn a_host_function_counts_as_its_price() {
    let bound = analysis("let rate = vat('DK')\n[rate]").hints()[0].bound.unwrap();
    assert!((5000..5500).contains(&bound), "{bound}");
}

#[test]
fn a_text_that_does_not_compile_has_no_hints() {
    assert_eq!(analysis("1 + (").hints(), []);
}
