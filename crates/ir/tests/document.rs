//! What a tool can ask of a script, whole or broken. In these texts `|` is the cursor.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use tollgate_cost::{Builtin, PriceList};
use tollgate_ir::{After, DefinitionKind, Document, Host, Program, Span, Target, Usage};

/// A host with two modules.
struct Modules;

impl Host for Modules {
    fn locate(&self, path: &str, _: &str) -> Result<String, String> {
        Ok(path.to_owned())
    }

    fn load(&self, name: &str) -> Result<String, String> {
        match name {
            "tax" => Ok("let _hidden = 1\nlet rate = 2\nfn due(net) { net * rate }\nstruct Band(low)".to_owned()),
            "broken" => Ok("const rate = 2".to_owned()),
            _ => Err("there is no such file".to_owned()),
        }
    }
}

fn read(marked: &str) -> (Document, u32) {
    let document = Document::new("rule", &marked.replacen('|', "", 1), &Modules).unwrap();
    (document, marked.find('|').unwrap_or(0) as u32)
}

fn messages(text: &str) -> Vec<String> {
    let errors = Program::new(PriceList::V1).add_script("rule", text, &Modules).unwrap_err();
    errors.into_iter().map(|error| error.message).collect()
}

#[test]
fn the_names_in_scope_are_those_that_would_resolve() {
    for (marked, expected) in [
        ("let a = 1\n|\nlet b = 2\nfn f(x) {}", "a f"),
        ("let a = 1\nlet b = a + |", "a"),
        ("let a = 1\nlet a = 2\n|", "a"),
        ("fn f(x) { let y = x; | }\nlet z = 1", "y x f"),
        ("fn f(x) { let y = x }\n|", "f"),
        ("fn f(x) {\n  for [k, v] in x {\n    |", "v k x f"),
        ("for item in | {}", ""),
        ("[1].map(x => |)", "x"),
        ("[1].map(x => x + |", "x"),
        ("[1].map(x => x, |)", ""),
        ("match 1 { [a] => 0, {b} if | => 1 }", "b"),
        ("try { let a = 1 } catch e { | }", "e"),
        ("let n = 1\nf'{|", "n"),
        ("struct P(x) { fn m(self) { | } }", "self P"),
        ("{ |; fn g() {} }", "g"),
        ("import 'tax' as tax\n|", "tax"),
    ] {
        let (document, cursor) = read(marked);
        let names: Vec<_> = document.in_scope(cursor).into_iter().map(|id| &document.tree[document[id].name]).collect();
        assert_eq!(names.join(" "), expected, "{marked}");
    }
}

#[test]
fn the_occurrences_of_a_name_are_those_of_its_own_declaration() {
    for (marked, expected) in [
        ("let a = 1; let a| = a; a", "let a = 1; let D = a; R"),
        ("var n = 0; () => { n| += 1 }; n => n", "var D = 0; () => { A += 1 }; n => n"),
        ("{ g(); fn g|() { g() } }", "{ R(); fn D() { R() } }"),
        ("struct P(x); match P(1) { |P(x) => x }", "struct D(x); match R(1) { R(x) => x }"),
        ("let {a|, b: c} = input; [{a}, {a: a}, [c, a, c]]", "let {d, b: c} = input; [{r}, {a: R}, [c, R, c]]"),
        ("fn f|(x) {}\n[f, f(input.", "fn D(x) {}\n[R, R(input."),
    ] {
        let (document, cursor) = read(marked);
        let mut text = document.text().to_owned();
        for found in document.occurrences_of(document.occurrence_at(cursor).unwrap().target) {
            let letter = match found.usage {
                Usage::Declares => "D",
                Usage::Reads => "R",
                Usage::Assigns => "A",
            };
            let letter = if found.is_shorthand { letter.to_lowercase() } else { letter.to_owned() };
            text.replace_range(found.span.start as usize..found.span.end as usize, &letter);
        }
        assert_eq!(text, expected);
    }
}

#[test]
fn names_from_outside_say_where_they_come_from() {
    let (document, _) = read("import 'tax' as tax\n[input, min, PI, nothing, tax.due(1), tax.");
    let targets: Vec<_> = document.occurrences().iter().map(|occurrence| occurrence.target).collect();
    assert_eq!(targets[1..5], [Target::Input, Target::Builtin(Builtin::Min), Target::Constant, Target::Unknown]);
    let (Target::Definition(alias), Target::Member(declared)) = (targets[5], targets[6]) else { panic!("{targets:?}") };
    assert_eq!(Some(document.sources.file_of(declared)), document.module_file(alias));
    assert_eq!((document.sources.text(declared), document.sources.position(declared).line), ("due", 3));
    let members: Vec<_> = document.members(alias).iter().map(|member| (member.name, member.kind)).collect();
    use DefinitionKind::*;
    assert_eq!(members, [("Band", Struct), ("due", Function), ("rate", Let)]);
}

#[test]
fn definitions_have_their_whole_declaration_and_their_parent() {
    let (document, _) =
        read("lazy let a = 1\nstruct P(x) { fn m(self) { var [v] = 2 } }\nstruct Q()\nimport 'tax' as t");
    let text = |span| document.sources.text(span);
    let rows = document.definitions().map(|(_, definition)| {
        let parent = definition.parent.map_or("-", |parent| text(document[parent].span));
        format!("{:?} {} in {parent}: {}", definition.kind, text(definition.span), text(definition.whole))
    });
    let expected = [
        "Lazy a in -: lazy let a = 1",
        "Struct P in -: struct P(x) { fn m(self) { var [v] = 2 } }",
        "Field x in P: x",
        "Method m in P: fn m(self) { var [v] = 2 }",
        "Parameter self in m: self",
        "Var v in m: var [v] = 2",
        "Struct Q in -: struct Q()",
        "Module t in -: import 'tax' as t",
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
}

#[test]
fn the_word_at_the_cursor_knows_what_stands_before_its_dot() {
    for (marked, expected) in [
        ("1 + to|tal", Some(("total", ""))),
        ("f(|)", Some(("", ""))),
        ("[1, input.items.|", Some(("", "input.items"))),
        ("a.b(c?.d|, e).f", Some(("d", "c"))),
        ("a.b.|\nlet c = 1", Some(("", "a.b"))),
        ("a.in|", Some(("in", "a"))),
        ("f'{a.|}'", Some(("", "a"))),
        ("f'{a}|'", None),
        ("'a|'", None),
        ("1|", None),
        ("// a|", None),
    ] {
        let (document, cursor) = read(marked);
        let (tree, text) = (&document.tree, |span| document.sources.text(span));
        let found = document.word_at(cursor).map(|word| match word.after {
            After::Dot(Some((head, steps))) => {
                (text(word.span), text(steps.iter().fold(tree.span(head), |whole, step| whole.to(step.span))))
            }
            After::Dot(None) => panic!("{marked}"),
            After::Nothing => (text(word.span), ""),
        });
        assert_eq!(found, expected, "{marked}");
    }
}

#[test]
fn unknown_names_are_reported_after_syntax_errors_unless_those_may_explain_them() {
    assert_eq!(messages("nmae\n[1, input."), ["this `[` is never closed", "unknown name `nmae`"]);
    assert_eq!(messages("import 'tax' as t\nt.rat\n1 +* 2")[1], "the module has no member `rat`");
    for text in [
        "const total = 1\ntotal",
        "function f(a) { a }\nf(1)",
        "[a, b] = [1, 2]\nb",
        "while true {\nlet a = 1\nbreak\na",
        "let s = 'a\nword\nlet t = 'b'",
        "import 'broken' as b\nb.rate",
    ] {
        assert_eq!(messages(text).len(), 1, "{text}");
    }
}

#[test]
fn an_unknown_name_has_a_fix_only_if_one_name_can_be_meant() {
    for (text, fix) in
        [("True", Some("true")), ("let total = 1; totl", Some("total")), ("let [sum1, sum2] = 1; sum3", None)]
    {
        let found = read(text).0.diagnostics[0].fix.clone();
        assert_eq!(found.as_ref().map(|fix| fix.1.as_str()), fix, "{text}");
    }
}

#[test]
fn a_macro_of_cel_is_one_error() {
    let errors = Program::new(PriceList::V1).add_script("", "input.exists(x, x > 0 && x < y)", &()).unwrap_err();
    let helps: Vec<_> = errors.iter().map(|error| (error.span.start, error.help.as_deref().unwrap())).collect();
    assert_eq!((helps[0], helps.len()), ((13, "the method takes a lambda: `.any(x => …)`"), 2));
}

#[test]
fn a_script_can_be_asked_about_with_any_token_missing_or_any_end_cut_off() {
    let text = "import 'tax' as t\nstruct P(x) { fn m(self) { self.x } }\nlazy let é = f'{t.rate:>3} {'a'}'\n\
                fn f([a, ...r], {b}) {\n  for i in 0..a { var n = 0; n += i; fn g() { n } }\n  \
                match b { P(1 | 2) if a => lazy r, t.Band(_) => try { é } catch e { e?.[0] } }\n}\nf([1], {b: x => x})";
    let whole = Document::new("", text, &Modules).unwrap();
    assert!(whole.tree.is_whole());
    for token in &whole.tokens {
        let (before, after) = (&text[..token.span.start as usize], &text[token.span.end as usize..]);
        for broken in [before.to_owned(), format!("{before}{after}")] {
            let document = Document::new("", &broken, &Modules).unwrap();
            let is_inside = |span: Span| broken.get(span.start as usize..span.end as usize).is_some();
            assert!(document.definitions().all(|(_, definition)| is_inside(definition.whole)), "{broken}");
            assert!(document.word_at(token.span.start).is_none_or(|word| is_inside(word.span)), "{broken}");
            // What resolves to a definition has that definition in scope, under its name.
            for found in document.occurrences().iter().filter(|found| found.usage != Usage::Declares) {
                let Target::Definition(id) = found.target else { continue };
                assert!(document.in_scope(found.span.start).contains(&id), "{broken}: {found:?}");
            }
        }
    }
}

const SCRAPS: &str = "a é _ 1 'tax' let var lazy fn struct import as if else match for in try catch return break \
                      ( ) [ ] { } f' ' \" /* */ // , ; : . ?. ... .. = += => + - < | @ \\ \n \n";

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_can_be_asked_about(scraps in vec(select(SCRAPS.split(' ').collect::<Vec<_>>()), 0..24)) {
        let text = scraps.join(" ");
        let document = Document::new("", &text, &Modules).unwrap();
        let compiled = Program::new(PriceList::V1).add_script("", &text, &Modules);
        prop_assert!(compiled.is_err() || document.tree.is_whole());
        prop_assert!(document.occurrences().iter().all(|found| !document.sources.text(found.span).is_empty()));
        for offset in 0..=text.len() as u32 {
            prop_assert!(document.word_at(offset).is_none_or(|word| word.span.start <= offset && offset <= word.span.end));
            prop_assert!(document.in_scope(offset).iter().all(|&id| !document.tree[document[id].name].is_empty()));
        }
    }
}
