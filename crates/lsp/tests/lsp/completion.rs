use tollgate_lsp::service::{Edit, Kind};

use crate::at;

fn offered(marked: &str, kinds: &[Kind]) -> Vec<String> {
    let (analysis, offset) = at(marked);
    let wanted = analysis.completions(offset).into_iter().filter(|one| kinds.is_empty() || kinds.contains(&one.kind));
    wanted.map(|one| one.label).collect()
}

fn fields(marked: &str) -> Vec<String> {
    let mut fields = offered(marked, &[Kind::Field]);
    fields.sort();
    fields
}

#[test]
fn names_in_scope_come_first_and_the_nearest_of_them_first() {
    let marked = "let outer = 1\nfn f(own) {\n  let near = 2\n  ¦\n  let later = 3\n}\nfn g(other) {}";
    assert_eq!(offered(marked, &[Kind::Variable]), ["near", "own", "outer", "input", "shop", "tier"]);
    let all = offered(marked, &[]);
    assert!(["g", "vat", "print", "PI", "while"].iter().all(|name| all.iter().any(|own| own == name)), "{all:?}");
}

#[test]
fn the_fields_of_the_schema_are_offered_however_broken_the_text_is() {
    for marked in
        ["input.¦", "input?.it¦", "[1, nmae, input.¦", "input.¦\nlet x = 1", "let = (\nif input.¦", "f\"{input.¦}\""]
    {
        assert_eq!(fields(marked), ["content-type", "items", "note", "tags"], "{marked}");
    }
    for marked in [
        "input.items[0].¦",
        "input.items.filter(item => item.¦",
        "fn worth(item) {\n  item.¦\n}\ninput.items.sum(worth)",
        "for line in input.items {\n  let x = unknown(1 +)\n  if line.¦ {",
    ] {
        assert_eq!(fields(marked), ["qty", "sku"], "{marked}");
    }
    assert_eq!(fields("shop.¦"), ["owner", "till"]);
    assert_eq!(fields("let m = {b: 1, a: 2}\nm.¦"), ["a", "b"]);
}

#[test]
fn a_long_script_is_cut_down_to_what_bears_on_the_cursor() {
    let other = "print(input.items.map(a => input.items.map(b => [a.qty * b.qty, same(a, b)])))\n".repeat(2000);
    let parts = ["let all = []", "fn keep(x) { all.push(x) }", "keep({kept: 1})", "fn last(x) { x.¦ }", "last(all[0])"];
    assert_eq!(fields(&parts.join(&format!("\n{other}"))), ["kept"]);
    assert_eq!(fields("print(1)\nlet /* a */ m = {kept: 1}\nfn /* b */ f() {}\nm.¦"), ["kept"]);
}

#[test]
fn methods_go_by_type() {
    let has =
        |marked, names: [&str; 3]| names.map(|name| offered(marked, &[Kind::Method]).iter().any(|own| own == name));
    let names = ["upper", "sum", "keys"];
    assert_eq!(has("input.items[0].sku.¦", names), [true, false, false]);
    assert_eq!(has("'a,b'.split(',').¦", names), [false, true, false]);
    assert_eq!(has("input.¦", names), [false, false, true]);
    assert_eq!(has("input.items.len().¦", names), [false; 3]);
    assert_eq!(has("nobody.¦", names), [true; 3]);
}

#[test]
fn structs_and_modules_offer_their_own() {
    assert_eq!(offered("struct A(x) { fn f(self) {} }\nstruct B(y) { fn g(self) {} }\nA(1).¦", &[]), ["x", "f"]);
    assert_eq!(offered("import 'tax' as tax\ntax.¦", &[]), ["gross", "rate"]);
}

#[test]
fn a_key_that_is_no_name_goes_in_brackets() {
    for (marked, wanted) in
        [("input.con¦ + 1", "input[\"content-type\"] + 1"), ("input?.¦", "input?.[\"content-type\"]")]
    {
        let (analysis, offset) = at(marked);
        let offer = analysis.completions(offset).into_iter().find(|one| one.label == "content-type").unwrap();
        assert_eq!(Edit::apply(&[offer.edit], analysis.text()), wanted);
    }
}

#[test]
fn a_compared_string_is_offered_the_values_of_an_enum() {
    for (marked, wanted) in [
        ("if tier == \"¦\" { 1 }", "if tier == \"king's\" { 1 }"),
        ("[tier].all(t => t != 'k¦x')", "[tier].all(t => t != 'king\\'s')"),
        ("let a = tier == \"k¦\nlet b = 1", "let a = tier == \"king's\"\nlet b = 1"),
    ] {
        assert_eq!(offered(marked, &[]), ["gold", "king's"], "{marked}");
        let (analysis, offset) = at(marked);
        assert_eq!(Edit::apply(&[analysis.completions(offset).remove(1).edit], analysis.text()), wanted);
    }
    for marked in ["tier == 'gold'¦", "tier + '¦'", "input.note == '¦'", "== '¦'"] {
        assert_eq!(offered(marked, &[]), [""; 0], "{marked}");
    }
}

#[test]
fn nothing_is_offered_where_no_known_name_can_stand() {
    for marked in ["// input.¦", "'input.¦'", "12¦", "let ¦", "let to¦ = 1", "fn f(a¦) {}"] {
        assert_eq!(offered(marked, &[]), [""; 0], "{marked}");
    }
}

#[test]
fn a_handle_offers_its_members() {
    assert_eq!([Kind::Field, Kind::Method].map(|kind| offered("shop.till.¦", &[kind])), [["cash"], ["open"]]);
}
