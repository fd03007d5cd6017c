//! The style, case by case. `$` stands for enough letters that three of them overfill a line.

use crate::formatted;

/// Scripts whose separators or line ends decide how they are parsed. Each is formatted already.
pub const AWKWARD: [&str; 10] = [
    "x => {x,}",
    "lazy {x,}.x",
    "{ x; }",
    "{;}",
    "struct P(x);\n{}",
    "struct P(x) {}\n{;}",
    "a;\n- /* minus */ b",
    "a\n--b - -1",
    "match a {\n  1 => b\n  ..-1 | ..=0 => c,\n  .. /* to */ 5 => d\n  750.. => e\n  [1.., ..2] if f => g\n}",
    "let 1.. = f\"{ {a: 1}.a /* kept */ :>3}\"",
];

fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let [text, expected] = [text, expected].map(|text| text.replace('$', &"x".repeat(40)));
        assert_eq!(formatted(&text), format!("{expected}\n"));
        assert_eq!(formatted(&expected), format!("{expected}\n"), "it does not settle");
    }
}

fn keeps(texts: &[&str]) {
    texts.iter().for_each(|text| check(&[(text, text)]));
}

#[test]
fn spaces_and_separators() {
    check(&[
        ("let x={ k:[ 1,2, ],...y,[ a ] :- 1,z }", "let x = {k: [1, 2], ...y, [a]: -1, z}"),
        ("a ?. [ 0 ] ?.b( c )( ) ;; ! d**2*( e+1 ) !in 0 ..= n", "a?.[0]?.b(c)()\n!d ** 2 * (e + 1) !in 0..=n"),
        ("fn  f( [a,... r],{b,'c' :m . P( _ )} )\n{\n}", "fn f([a, ...r], {b, 'c': m.P(_)}) {}"),
        ("import'a'as  a;lazy let b=lazy a.c", "import 'a' as a\nlazy let b = lazy a.c"),
        ("for[k,v]in m{n+=v}", "for [k, v] in m { n += v }"),
        ("match a{1|2=>b,x if x>2=>throw x,}", "match a { 1 | 2 => b, x if x > 2 => throw x }"),
        ("try{a}\ncatch e{return}", "try { a } catch e { return }"),
        ("\n\na\n\n\n\nfn f() {\n\n  b; c\n\n}\n\n", "a\n\nfn f() {\n  b\n  c\n}"),
    ]);
    assert_eq!(formatted(" \n;\n"), "");
}

#[test]
fn separators_that_decide_the_meaning_stay() {
    keeps(&AWKWARD);
}

#[test]
fn literals_keep_their_spelling() {
    keeps(&["['a', r\"\\d\", 0xFF, 1_000, 1.50d, f'{a+b}']", "print(\"one  \n\ttwo\", 3)"]);
}

#[test]
fn what_is_too_long_breaks_from_the_outside_in() {
    check(&[
        ("f($, [$, $])", "f($, [\n  $,\n  $,\n])"),
        ("f([$, $], $)", "f(\n  [$, $],\n  $,\n)"),
        ("let a = b.c.map($).filter($).sum($)", "let a = b.c\n  .map($)\n  .filter($)\n  .sum($)"),
        ("if $ && $ || $ { a }", "if $ && $\n  || $\n{\n  a\n}"),
        ("$ && $ && $ || a", "$\n    && $\n    && $\n  || a"),
        ("if $ { $ } else { $ }", "if $ {\n  $\n} else {\n  $\n}"),
        ("let $ = $ + $", "let $ =\n  $ + $"),
        ("match a { $ => $, _ => $ }", "match a {\n  $ => $\n  _ => $\n}"),
        ("a.map($ => {k: $, l: $})", "a.map($ => {\n  k: $,\n  l: $,\n})"),
        ("a in ['$', '$', '$', 1]", "a in [\n  '$', '$',\n  '$', 1,\n]"),
        ("fn f($, $, $y) { a }", "fn f(\n  $,\n  $,\n  $y,\n) {\n  a\n}"),
    ]);
}

#[test]
fn a_line_holds_120_columns() {
    let call = |name: String| format!("f({name}) // a comment may go beyond");
    keeps(&[&call("x".repeat(117)), &call("名".repeat(58))]);
    for name in ["x".repeat(118), "名".repeat(59)] {
        check(&[(&call(name.clone()), &format!("f(\n  {name},\n) // a comment may go beyond"))]);
    }
}

#[test]
fn what_the_author_spread_stays_spread() {
    check(&[
        ("{\na: 1, b: 2}", "{\n  a: 1,\n  b: 2,\n}"),
        ("{a: 1,\nb: 2}", "{a: 1, b: 2}"),
        ("[\n1, 0,\n0, 1]", "[\n  1, 0,\n  0, 1,\n]"),
        ("a &&\nb && c", "a\n  && b\n  && c"),
        ("a.b().\nc()", "a\n  .b()\n  .c()"),
        ("if a {\nb }\nelse { c }", "if a {\n  b\n} else {\n  c\n}"),
        ("a.b().each(x => { c; d })", "a.b().each(x => {\n  c\n  d\n})"),
        ("let a = if b { 1 }\nelse { 2 }", "let a =\n  if b { 1 }\n  else { 2 }"),
    ]);
}

#[test]
fn comments_stay_beside_what_they_describe() {
    keeps(&[
        "#!/usr/bin/env -S tollgate run\n// one\n\n/* two\n     lines */\na // three\n\n// four",
        "f(a /* one */, /* two */ b, [/* none */])",
        "[\n  // one\n  a, // two\n\n  // three\n  b,\n  // four\n]",
        "fn f() { // one\n  // two\n}",
        "if a { 1 } // one\n// two\nelse { 2 }",
        "a\n  // one\n  .b() // two\n  .c()",
        "let a = // one\n  b",
    ]);
    check(&[
        ("[a   // one  \n, b // two\n]", "[\n  a, // one\n  b, // two\n]"),
        ("a && // one\n// two\nb", "a // one\n  // two\n  && b"),
        ("{\n/**\n      * one\n*/\na() }", "{\n  /**\n   * one\n   */\n  a()\n}"),
        ("(// one\na)", "( // one\n  a)"),
    ]);
}
