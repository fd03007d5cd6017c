//! The words and the look of diagnostics.

use std::fmt::Write;

use insta::assert_snapshot;
use tollgate_syntax::{Diagnostic, SourceMap, Span, render};

use crate::parsed;

fn drawn(texts: &[&str]) -> String {
    let draw = |text: &&str| {
        let (_, errors, sources) = parsed(text);
        assert_ne!(errors, [], "{text}");
        errors.iter().map(|error| render(error, &sources, false)).collect::<String>()
    };
    texts.iter().map(draw).collect::<Vec<_>>().join("\n")
}

/// Each text with the place, message and help of each of its errors.
fn hints(texts: &[&str]) -> String {
    let mut out = String::new();
    for text in texts {
        let (_, errors, sources) = parsed(text);
        assert_ne!(errors, [], "{text}");
        writeln!(out, "{}", text.replace('\n', "⏎")).unwrap();
        for Diagnostic { span, message, help, .. } in errors {
            writeln!(out, "    «{}» {message} — {}", sources.text(span), help.unwrap_or_default()).unwrap();
        }
    }
    out
}

#[test]
fn javascript_habits() {
    assert_snapshot!(hints(&[
        "const x = 1",
        "const [a, b] = c",
        "function f(a) { return a }",
        "xs.map(function(x) { return x })",
        "a === b",
        "a !== b",
        "let x = c ? a : b",
        "i++",
        "i--\nprint(i)",
        "while a { i-- }",
        "`total: ${it's}`",
        "for (let i = 0; i < n; i++) {}",
        "for (const x of xs) {}",
        "for x of xs {}",
        "if (a) return b",
        "try {} catch (e) {}",
        "try {} catch {} finally {}",
        "switch (x) { case 1: break }",
        "new Point(1)",
        "typeof x",
        "class A {}",
        "f(...xs)",
        "let r = /a+/",
        "x ??= 1",
        "let x: number = 1",
        "(a: number) => a",
        "let x",
        "import x from 'x'",
        "let {a, ...rest} = b",
        "if c { a: 1 }",
        "{a + b: 1}",
    ]));
}

#[test]
fn python_habits() {
    assert_snapshot!(hints(&[
        "def f(a):\n  return a",
        "a and b",
        "if a or b {}",
        "if not a {}",
        "a not in b",
        "a is None",
        "# it's a comment\nx # and (another",
        "if x:\n  a\nelif y:\n  b\nelse:\n  c",
        "if a {} elif b {}",
        "xs.map(lambda x: x)",
        "let x = a if c else b",
        "[x for x in xs]",
        "xs[1:2]",
        "xs[::-1]",
        "for k, v in m {}",
        "a, b = b, a",
        "let p = (1, 2)",
        "fn f(a = 1) {}",
        "fn f(a, *rest) {}",
        "(...all) => all",
        "fn f([a, *rest]) {}",
        "print 'a'",
        "raise e",
        "import math",
        "'''a'''",
        "x: int = 1",
        "a + \\\n b",
        "f'{a:{width}}'",
    ]));
}

#[test]
fn lua_habits() {
    assert_snapshot!(hints(&[
        "local x = 1",
        "a ~= b",
        "-- a comment",
        "let x = 1 -- it's one",
        "if a then",
        "while a do",
        "if a {} elseif b {}",
        "for i = 1, 10 {}",
        "print(#xs)",
        "let t = {a = 1, b = 2}",
        "let t = {1, 2}",
        "s:upper()",
    ]));
}

#[test]
fn rust_habits() {
    assert_snapshot!(hints(&[
        "let mut x = 1",
        "xs.map(|x| x + 1)",
        "let f = || 1",
        "fn f(a: i64) {}",
        "fn f() -> i64 {}",
        "println!('a')",
        "Point::new()",
        "f(&x)",
        "f()?",
        "x as f64",
        "if let [a] = b {}",
        "loop {}",
        "let (a, b) = c",
        "pair.0",
        "let [a, ..] = b",
        "struct P { x: i64 }",
        "pub fn f() {}",
        "let f = fn(x) { x }",
    ]));
}

#[test]
fn slips_of_the_hand() {
    assert_snapshot!(hints(&[
        "lazy var x = 1",
        "print(“it's”)",
        "a\u{a0}+ b",
        "a – b",
        "a × b",
        "let a = .5",
        "let a = 1.;",
        "a; else {}",
        ".sorted()",
        "a[1..]",
        "a[..2]",
        "let a = 1 +\nlet b = 2",
        "match a { 1: 2 }",
        "match a { 1 => b; c }",
        "f(size: 1)",
        "[val other]",
        "a.new b",
    ]));
}

#[test]
fn a_habit_has_a_fix_only_if_it_can_mean_one_thing() {
    for (text, expected) in [
        ("a === b", Some(("===", "=="))),
        ("a and b", Some(("and", "&&"))),
        ("const a = 1", Some(("const", "let"))),
        ("if a {} elif b {}", Some(("elif", "else if"))),
        ("let mut a = 1", Some(("let mut", "var"))),
        ("a not in b", Some(("not in", "!in"))),
        ("a − b", Some(("−", "-"))),
        ("a\u{a0}+ b", Some(("\u{a0}", " "))),
        ("# note\n1", Some(("#", "//"))),
        ("a == “gold”", Some(("“gold”", "\"gold\""))),
        ("let m = {\n  a: 1 // one\n  b: 2\n}", Some(("", ","))),
        ("a or b", None),
        ("a not /* quite */ in b", None),
        ("a\u{200b}b", None),
        ("#items", None),
        ("a == “gold", None),
        ("a == ‘gold’", None),
        ("f(\n  'a'\n  'b'\n)", None),
    ] {
        let (_, errors, sources) = parsed(text);
        assert_eq!(errors[0].fix.as_ref().map(|fix| (sources.text(fix.0), fix.1.as_str())), expected, "{text}");
    }
}

#[test]
fn several_errors_at_once() {
    assert_snapshot!(drawn(&["let xs = [\n  1\n  2\n]\nconst y = 1 +\nlet z = 1 < 2 < 3", "let total = 1 +\n"]));
}

#[test]
fn unbalanced() {
    assert_snapshot!(drawn(&[
        "print(1, [2, 3)",
        "fn f() {\n  if a {\n    b\n}\nf()",
        "a)",
        "print(\"a)\nprint(\"b\")",
        "f\"{a\"",
        "1 /* a",
    ]));
}

#[test]
fn other_scripts_and_control_characters() {
    assert_snapshot!(drawn(&["let 名前 = \"😀é\" größe", "\tlet a = '\u{1b}[2J\u{202e}\u{8}' \u{1b}[0m"]));
}

#[test]
fn long_lines_are_clipped() {
    let terms = "größe + ".repeat(5000);
    assert_snapshot!(drawn(&[
        &format!("{terms}* {terms}1"),
        &format!("({terms}1]"),
        &format!("{terms}1 = 2"),
        &format!("a {}", "b".repeat(5000)),
    ]));
}

#[test]
fn labels_in_several_files_with_notes() {
    let mut sources = SourceMap::default();
    sources.add("main.toll", &format!("{}tax.rate(order)", "\n".repeat(99))).unwrap();
    let module = sources.add("tax\u{1b}.toll", "fn rate(é) {\n  0\n}").unwrap();
    let start = sources.file(module).start();
    let mut warning = Diagnostic::warning(Span { start: start + 9, end: start + 19 }, "two\nlines")
        .with_label(Span { start: 103, end: 107 }, "called here")
        .with_help("do less");
    warning.notes = vec!["in rate".to_owned(), "in the script".to_owned()];
    assert_snapshot!(render(&warning, &sources, false));
    assert!(render(&warning, &sources, true).starts_with("\u{1b}[33mwarning:"));
}

#[test]
fn a_diagnostic_without_source_keeps_its_message() {
    assert_eq!(render(&Diagnostic::error(Span::default(), "lost"), &SourceMap::default(), false), "error: lost\n");
}

#[test]
fn marks_far_apart_keep_their_line_numbers() {
    let mut sources = SourceMap::default();
    sources.add("a.toll", &format!("{}a\nb{}c", "\n".repeat(8), "\n".repeat(1_000))).unwrap();
    let at = |start| Span { start, end: start + 1 };
    let error = Diagnostic::error(at(1_011), "far").with_label(at(8), "1 │").with_label(at(10), "next");
    for colour in [false, true] {
        let drawn = render(&error, &sources, colour);
        let places = ["   9 │", "  10 │", "1010 │", "──────╯"].map(|margin| drawn.find(margin));
        assert!(places[0].is_some() && places.is_sorted(), "{drawn}");
    }
}
