//! What is left of a broken text, and the tokens that are kept.

use tollgate_syntax::tree::Symbol;
use tollgate_syntax::{SourceMap, TokenKind, parse_with_tokens};

use crate::dump::dump;
use crate::parsed;

/// Each text has one error, and this tree.
fn check(cases: &[(&str, &str)]) {
    for &(text, expected) in cases {
        let (tree, errors, _) = parsed(text);
        assert_eq!((dump(&tree).as_str(), errors.len(), tree.is_whole()), (expected, 1, false), "{text}");
    }
}

#[test]
fn a_statement_keeps_what_stands_around_its_error() {
    check(&[
        ("f(a +, b).c", "<f ((+ a error) b) .c>"),
        ("[a b, c]", "[a c]"),
        ("{a: , b: 2}", "#{'a':error 'b':2}"),
        ("let x", "(let x error)"),
        ("let x: number = 1", "(let x 1)"),
        ("let = 1", "(let * 1)"),
        ("xs.map(x => x.)", "<xs .map((=> (x) <x .>))>"),
        ("if a b { c } else { d }", "(if a {c} {d})"),
        ("for k, v in m { -k }", "(for k m {(Negate k)})"),
        ("fn f(a) -> int { a }", "(fn f (a) {a})"),
        ("fn f(a)", "(fn f (a) error)"),
        ("f'{a b} {c}'", "(f a ' ' c)"),
        ("struct P(x) { x; fn m(self) {} }", "(struct P (x) ((fn m (self) {})))"),
    ]);
}

#[test]
fn a_declaration_after_an_unfinished_line_is_kept() {
    check(&[
        ("let a =\nlet b = 2", "(let a error); (let b 2)"),
        ("input.\nlet b = 2", "<input .>; (let b 2)"),
        ("1 +\nfn f() {}", "(+ 1 error); (fn f () {})"),
    ]);
}

#[test]
fn open_brackets_end_where_the_indentation_says() {
    check(&[
        ("let a = 1\n[a, input.", "(let a 1); [a <input .>]"),
        ("f(a,\n  b\ng()", "<f (a b)>; <g ()>"),
        ("fn f() {\n  if a {\n    b\n  c\n}\nd", "(fn f () {(if a {b} -); c}); d"),
        ("f(x => {\n  1\n)\nb", "<f ((=> (x) {1}))>; b"),
        ("f(1, [2, 3)\nb", "<f (1 [2 3])>; b"),
        ("f(a))\nb", "<f (a)>; b"),
        ("[f(a]), b]", "[<f (a)> b]"),
    ]);
}

#[test]
fn an_open_string_ends_with_its_line() {
    check(&[
        ("let a = 'é\nlet b = 'c'", "(let a 'é'); (let b 'c')"),
        ("f(f'{a} {b\nc", "<f ((f a ' ' b))>; c"),
        ("a\n'", "a; ''"),
        ("a /* b", "a"),
    ]);
}

#[test]
fn names_that_broken_text_may_declare_are_doubtful() {
    for (text, expected) in [
        ("const a = b\n[a, c]", &["const", "a"][..]),
        ("fn f() { a; b b }", &["b"]),
        ("fn f() {\nlet a = b", &["f", "a"]),
        ("a\n'b", &["a", "b"]),
        ("a; '\\q'", &[]),
    ] {
        let tree = parsed(text).0;
        let symbols = (0..tree.symbols.len() as u32).map(Symbol).filter(|&symbol| tree.is_doubtful(symbol));
        assert_eq!(symbols.map(|symbol| &tree[symbol]).collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn parsing_goes_on_past_the_last_error_that_is_reported_but_not_for_ever() {
    assert_eq!(parsed(&"let = 1\n".repeat(1_000)).0.top.statements.len(), 1_000);
    assert_eq!(parsed(&"let = 1\n".repeat(20_000)).0.top.statements.len(), 10_000);
}

#[test]
fn every_token_is_kept_with_the_kind_that_the_parser_saw() {
    use TokenKind::*;
    let mut sources = SourceMap::default();
    let id = sources.add("", "#!/bin/toll\n;x => {if: /* a */ 1} // b\n)").unwrap();
    let tokens = parse_with_tokens(sources.file(id)).1;
    let seen: Vec<_> = tokens.iter().map(|token| (sources.text(token.span), token.kind, token.starts_line)).collect();
    let expected = [
        ("#!/bin/toll", LineComment, true),
        (";", Semicolon, true),
        ("x", LoneParameter, false),
        ("=>", Arrow, false),
        ("{", MapOpen, false),
        ("if", Name, false),
        (":", Colon, false),
        ("/* a */", BlockComment, false),
        ("1", Number, false),
        ("}", BraceClose, false),
        ("// b", LineComment, false),
        (")", ParenClose, true),
    ];
    assert_eq!(seen, expected);
}
