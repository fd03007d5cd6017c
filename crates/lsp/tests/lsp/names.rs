use tollgate_lsp::service::{Edit, Kind, Usage};

use crate::{TAX, analysis, at};

fn renamed(marked: &str, name: &str) -> Result<String, String> {
    let (analysis, offset) = at(marked);
    Ok(Edit::apply(&analysis.rename(offset, name)?, analysis.text()))
}

#[test]
fn a_name_leads_to_its_declaration() {
    let place = |marked| {
        let (analysis, offset) = at(marked);
        analysis.definitions(offset).into_iter().map(|place| (place.module, place.range.start)).collect::<Vec<_>>()
    };
    assert_eq!(place("let a = 1\nlet a = a + 1\n[a¦"), [(None, 14)]);
    assert_eq!(place("struct A(x)\nA(1).x¦"), [(None, 9)]);
    assert_eq!(place("import 'tax' as tax\ntax.gro¦ss(1)"), [(Some("tax".to_owned()), TAX.find("gross").unwrap())]);
    assert_eq!(place("import 't¦ax' as tax"), [(Some("tax".to_owned()), 0)]);
    assert_eq!(place("pri¦nt(1)"), []);
}

#[test]
fn uses_pass_over_a_shadowing_name_and_a_field() {
    let (analysis, offset) = at("var n¦ = 0\nn += [1].sum(n => n)\nf\"{n} {input.n}\"");
    let uses: Vec<_> = analysis.uses(offset).into_iter().map(|one| (one.range.start, one.usage)).collect();
    assert_eq!(uses, [(4, Usage::Declares), (10, Usage::Assigns), (34, Usage::Reads)]);
}

#[test]
fn renaming_keeps_the_key_of_a_shorthand() {
    assert_eq!(
        renamed("let {qty¦} = input\n{qty, b: qty}", "größe").unwrap(),
        "let {qty: größe} = input\n{qty: größe, b: größe}"
    );
    assert_eq!(
        renamed("struct A¦(x)\nmatch A(1) { A(y) => y }", "B").unwrap(),
        "struct B(x)\nmatch B(1) { B(y) => y }"
    );
    assert_eq!(renamed("import 'tax' as t¦\n[t.rate, (", "u").unwrap(), "import 'tax' as u\n[u.rate, (");
}

#[test]
fn a_rename_that_would_change_the_script_is_refused() {
    for (marked, name, reason) in [
        ("let a¦ = 1\n[2].map(b => a + b)", "b", "in use"),
        ("let a = 1\n[2].map(b¦ => a + b)", "a", "in use"),
        ("let a¦ = 1\nprint(a)", "print", "in use"),
        ("fn f¦() {}\nfn g() {}", "g", "in use"),
        ("let a¦ = 1", "while", "cannot be a name"),
        ("let a¦ = 1", "a b", "cannot be a name"),
        ("let a¦ = 1", "", "cannot be a name"),
        ("pri¦nt(1)", "say", "not declared"),
        ("struct A(x¦)", "y", "a field"),
        ("1 ¦+ 1", "y", "no name"),
    ] {
        let result = renamed(marked, name);
        assert!(result.as_ref().is_err_and(|refusal| refusal.contains(reason)), "{marked}: {result:?}");
    }
}

#[test]
fn the_outline_has_what_is_declared_and_no_local_variable() {
    let text = "import 'tax' as tax\nlet [a, b] = [1].map(x => { let y = x; y })\nstruct A(f) {\n  fn m(self) { let z = 1; fn inner() {} }\n}";
    let symbols = analysis(text).symbols();
    let outline: Vec<_> = symbols.iter().map(|symbol| (&*symbol.name, symbol.kind, symbol.parent)).collect();
    let top = [
        ("tax", Kind::Module, None),
        ("a", Kind::Variable, None),
        ("b", Kind::Variable, None),
        ("A", Kind::Struct, None),
    ];
    assert_eq!(outline[..4], top);
    assert_eq!(
        outline[4..],
        [("f", Kind::Field, Some(3)), ("m", Kind::Method, Some(3)), ("inner", Kind::Function, Some(5))]
    );
    assert_eq!(symbols[3].whole, text.find("struct").unwrap()..text.len());
}

#[test]
fn formatting_touches_only_the_lines_that_change() {
    assert_eq!(
        analysis("let a = 1\nlet b=2\na + b\n").format().unwrap(),
        [Edit { range: 10..18, text: "let b = 2\n".to_owned() }]
    );
    assert_eq!(analysis("1 + 1\n").format().unwrap(), []);
    assert_eq!(analysis("1+(").format(), None);
}
