use serde_json::json;
use tollgate_lsp::service::{Edit, Settings};

use crate::analysis;

/// The text under each problem, and whether it is an error.
fn marked(text: &str) -> Vec<(&str, bool)> {
    analysis(text).problems().iter().map(|problem| (&text[problem.range.clone()], problem.is_error)).collect()
}

#[test]
fn an_unknown_name_is_marked_beside_a_syntax_error() {
    assert_eq!(marked("let s = '😀' + nmae\n[s, 1"), [("[", true), ("nmae", true)]);
}

#[test]
fn mistakes_are_found_by_the_schema_and_the_settings() {
    assert_eq!(marked("[vat(input.note ?? 'DK'), shop.owner]"), []);
    assert_eq!(marked("input.itmes"), [("itmes", false)]);
    let wrong = analysis("vat(5)");
    assert!(wrong.problems()[0].message.contains("country"), "{:?}", wrong.problems());
}

#[test]
fn a_fix_mends_its_problem() {
    for (text, title, mended) in [
        ("'é'.uper()", "Replace `uper` with `upper`", "'é'.upper()"),
        ("{\n  a: 1 // one\n  b: 2\n}", "Insert `,`", "{\n  a: 1, // one\n  b: 2\n}"),
        ("let total = 1\ntotl", "Replace `totl` with `total`", "let total = 1\ntotal"),
    ] {
        let fix = analysis(text).problems()[0].fix.clone().unwrap_or_else(|| panic!("{text}"));
        assert_eq!((&*fix.title, &*Edit::apply(&[fix.edit], text)), (title, mended));
    }
}

#[test]
fn an_error_in_a_module_is_shown_at_its_import() {
    let text = "import 'tax' as tax\nimport 'broken' as other\nimport 'tax' as again\n[tax.rate, other.a, again.rate]";
    assert_eq!(marked(text), [("'broken'", true)]);
    assert_eq!(analysis(text).problems()[0].message, "broken:2: unknown name `nope`");
}

#[test]
fn a_wrong_setting_is_named_and_the_others_hold() {
    let declarations = |price: &str| json!({"functions": {"good": {"parameters": [], price: 1}}});
    let (_, complaints) = Settings::read(&json!({"declarations": declarations("prize")}), None);
    assert!(
        complaints[0].ends_with("functions.good: there is no key `prize`; did you mean `price`?"),
        "{complaints:?}"
    );
    let (settings, complaints) = Settings::read(
        &json!({"max_length": 1, "path": "", "maxItems": -1, "maxInput": "lots", "prices": "v0", "declarations": declarations("price")}),
        None,
    );
    let named: Vec<_> = complaints.iter().map(|complaint| complaint.split('`').nth(1).unwrap()).collect();
    assert_eq!(named, ["max_length", "maxInput", "maxItems", "prices"]);
    let no_modules = |_: &str| Err(std::io::ErrorKind::NotFound.into());
    assert_eq!(
        tollgate_lsp::service::Analysis::new("rule", "good()", settings.into(), None, no_modules).unwrap().problems(),
        []
    );
}
