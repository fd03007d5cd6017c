//! What each form of the language parses to, and what is refused.

use tollgate_syntax::tree::{Expr, Piece};

use crate::dump::dump;
use crate::{messages, parsed};

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for &(text, expected) in cases {
        let (tree, errors, _) = parsed(text);
        assert_eq!(errors, [], "{text}");
        assert_eq!(dump(&tree), expected, "{text}");
    }
}

#[track_caller]
fn refuse(message: &str, texts: &[&str]) {
    for text in texts {
        assert_eq!(messages(text), [message], "{text}");
    }
}

#[test]
fn operators_bind_by_the_table() {
    check(&[
        (
            "a || b && c == d ?? e .. f | g ^ h & i << j + k * l",
            "(|| a (&& b (== c (?? d (.. e (| f (^ g (& h (<< i (+ j (* k l)))))))))))",
        ),
        (
            "a * b + c >> d & e ^ f | g ..= h ?? i in j && k || l",
            "(|| (&& (in (?? (..= (| (^ (& (>> (+ (* a b) c) d) e) f) g) h) i) j) k) l)",
        ),
        ("a - b - c", "(- (- a b) c)"),
        ("a ** b ** c", "(** a (** b c))"),
        ("-2 ** 2", "(Negate (** 2 2))"),
        ("2 ** -1 * 4", "(* (** 2 -1) 4)"),
        ("-2.abs() + ~!a", "(+ (Negate <2 .abs()>) (Complement (Not a)))"),
        ("a ?? b ?? c; (a && b) && c", "(?? a b c); (&& (group (&& a b)) c)"),
        ("a !in b && !inside", "(&& (!in a b) (Not inside))"),
        ("a ?? throw b + c", "(?? a (throw (+ b c)))"),
        ("lazy a || b; a => b => a - b", "(lazy (|| a b)); (=> (a) (=> (b) (- a b)))"),
        ("a.b(c)[d]?.e?.[f]?.g()(h)", "<a .b(c) [d] ?.e ?[f] ?.g() (h)>"),
        ("a--b", "(- a (Negate b))"),
    ]);
    refuse("comparisons do not chain", &["a < b < c", "a == b in c", "a !in b != c"]);
}

#[test]
fn numbers_take_the_type_that_fits() {
    check(&[
        ("1_000; 0xFf; 0b101; 0x1e+1; 0x1d", "1000; 255; 5; (+ 30 1); 29"),
        ("1.5; 2e3; 1E+2; 25e-2; -0.0; -0", "1.5; 2000.0; 100.0; 0.25; -0.0; 0"),
        ("1.50d; 5d; -0.00d", "1.50d; 5d; 0.00d"),
        ("1..3; 5.a", "(.. 1 3); <5 .a>"),
        ("9223372036854775807; -9223372036854775808", "9223372036854775807; -9223372036854775808"),
        ("9223372036854775808; 18446744073709551615", "9223372036854775808d; 18446744073709551615d"),
        ("18446744073709551616; -9223372036854775809", "1.8446744073709552e19; -9.223372036854776e18"),
        ("0x7fffffffffffffff; -0x8000000000000000", "9223372036854775807; -9223372036854775808"),
        ("79228162514264337593543950335d", "79228162514264337593543950335d"),
        ("0.0000000000000000000000000001d", "0.0000000000000000000000000001d"),
    ]);
    refuse("this number does not fit an int", &["0x8000000000000000", "0x10000000000000000"]);
    refuse(
        "this number does not fit a decimal",
        &["79228162514264337593543950336d", "0.00000000000000000000000000001d"],
    );
    refuse("this number does not fit a float", &["1e309"]);
    refuse("this is not a number", &["12px", "0x", "0b2", "1e", "1e3d", "0o17"]);
}

#[test]
fn strings_read_their_escapes() {
    check(&[
        (r#""\"\\\/\b\f\n\r\t\0\'""#, "'\"\\/\u{8}\u{c}\n\r\t\0''"),
        (r#"'\u00e9\u{1F600}\ud83d\ude00'"#, "'é😀😀'"),
        (r#"r"\d\"; r'"'; "{{a}}""#, r#"'\d\'; '"'; '{{a}}'"#),
        ("\u{feff}#!/bin/tollgate\r\n\"a\r\nb\"", "'a\nb'"),
    ]);
    refuse("unknown escape", &[r#""\d""#, r#""\é""#, r#"f"\{""#]);
    refuse(r"this `\u` escape is malformed", &[r#""\u12""#, r#""\u{}""#, r#""\u{1234567}""#, r#""\u+123""#]);
    refuse("this escape is not a character", &[r#""\ud83d""#, r#""\ude00\ud83d""#, r#""\u{110000}""#]);
}

#[test]
fn f_strings_hold_any_expression_and_any_fill() {
    check(&[
        (r#"f"{{{a}}}\u{21}""#, "(f '{' a '}!')"),
        (r#"f"{"}"}{f'{b}'}{ {c: 1} }""#, "(f '}' (f b) #{'c':1})"),
        (
            r#"f"{a:,>7}{a:<<3}{a::>5}{a:=^5}{a:"<4}{a:}>4}{a:{<2}""#,
            r#"(f a:',>7' a:'<<3' a:':>5' a:'=^5' a:'"<4' a:'}>4' a:'{<2')"#,
        ),
        (r#"f"{a:}> {a != b}""#, "(f a:'' '> ' (!= a b))"),
    ]);
    refuse("this `}` closes nothing", &[r#"f"a}""#]);
    refuse("this `{` is never closed", &[r#"f"{a""#, r#"f"{a:5""#]);
    refuse("expected an expression, found `}`", &[r#"f"{}""#]);
}

#[test]
fn lines_end_statements_unless_they_go_on() {
    check(&[
        ("a\n-1\n[0]\n(b)\n!c\n{d}", "a; -1; [0]; (group b); (Not c); #{'d':d}"),
        ("a +\nb\n// c\n\n- d\n* e", "(- (+ a b) (* d e))"),
        ("a.\nb\n.c\n?.d\n!in e", "(!in <a .b .c ?.d> e)"),
        ("[a\n-1]; [{a\n-1}]", "[(- a 1)]; [{a; -1}]"),
        ("let f =\nx =>\nx", "(let f (=> (x) x))"),
        ("return\n5", "(return -); 5"),
        ("a /*\n*/ b;;\n;c /**/ + d", "a; b; (+ c d)"),
        ("if a\n{ b }\nelse if c { d }\nelse\n{ e }\n{ f; }", "(if a {b} c {d} {e}); {f}"),
        ("try\n{ a }\ncatch e\n{ b }\ntry {} catch\n{}", "(try {a} (e) {b}); (try {} () {})"),
        ("fn f()\n{}\nwhile a\n{}\nfor b in c\n{}", "(fn f () {}); (while a {}); (for b c {})"),
        (
            "struct P(x)\n{\nfn m(self) {}\n}\nstruct Q()\n{x: 1}",
            "(struct P (x) ((fn m (self) {}))); (struct Q () ()); #{'x':1}",
        ),
        ("a.return\nb.if\n{c}", "<a .return>; <b .if>; #{'c':c}"),
        ("", ""),
    ]);
    refuse("expected `;` or a new line, found `let`", &["let a = 1 let b = 2"]);
    refuse("expected an expression, found the end of the line", &["throw\n1"]);
}

#[test]
fn a_brace_opens_a_body_a_map_or_a_block() {
    check(&[
        ("{}; {a}; {a,}; {a;}; {1}; {[a]}; {true}", "#{}; #{'a':a}; #{'a':a}; {a}; {1}; {[a]}; {true}"),
        ("{a: 1, 'b': 2, -3: 4, [c]: 5, ...d, if: 6, true: 7}", "#{'a':1 'b':2 -3:4 c:5 ...d 'if':6 true:7}"),
        ("if a == {} {b} else {c}", "(if (== a #{}) {b} {c})"),
        ("for {a} in {b: 1} {a}", "(for #{'a':a} #{'b':1} {a})"),
        ("if match a { _ => b } {c}", "(if (match a (* - b)) {c} -)"),
        ("() => {}; x => {x,}; lazy let y = {x}", "(=> () #{}); (=> (x) #{'x':x}); (lazy-let y #{'x':x})"),
    ]);
    refuse("`{x}` could be a block or a map", &["x => {x}", "lazy { x }", "match 1 { x => {\nx\n} }"]);
    refuse("a map's key must be null, a bool, an int or a string", &["{1.5: 0}", "{a: 0, 1d: 0}", "let {1.0: a} = b"]);
}

#[test]
fn arms_and_patterns() {
    check(&[
        (
            "match a {\n1 => 10\n-1 | 2..=3.5 => 20,\n[b] => c\n{d} => e\n}",
            "(match a (1 - 10) ((| -1 2..=3.5) - 20) ([b//] - c) (#{'d':d} - e))",
        ),
        (
            "match a { b if c => d, b if (c) => e => f, b if g(h => h) => 0 }",
            "(match a (b c d) (b (group c) (=> (e) f)) (b <g ((=> (h) h))> 0))",
        ),
        (
            "match a { 1.. => b\n ..=-2 | 3.. if c => d\n ..4 => e }",
            "(match a (1.. - b) ((| ..=-2 3..) c d) (..4 - e))",
        ),
        ("let [a, ..._, P(b, _), tax.Q()] = c", "(let [a/*/P(b *) tax.Q()] c)"),
        ("var {match: a, 1: 'b', null: null} = c", "(var #{'match':a 1:'b' null:null} c)"),
        ("([a, b], _,) => a", "(=> ([a b//] *) a)"),
        ("import 'a.toll' as as", "(import a.toll as)"),
    ]);
    refuse("only literals and ranges can be alternatives", &["match a { 1 | b => 0 }", "match a { [1] | 2 => 0 }"]);
    refuse(
        "the ends of a range pattern must be number literals",
        &[
            "match a { 0..b => 0 }",
            "match a { b..1 => 0 }",
            "match a { 'a'..'z' => 0 }",
            "match a { 1 => 0, ..b => 0 }",
        ],
    );
    refuse("`..=` needs a number after it", &["match a { 1..=> 0 }", "match a { 1..= => 0 }"]);
    refuse("a list pattern can have only one rest", &["let [...a, ...b] = c"]);
    refuse(
        "a lambda in a guard must stand inside brackets",
        &["match a { _ if b => b > 0 => 1 }", "match a { _ if () => b => 1 }", "match a { _ if (b, c) => b => 1 }"],
    );
}

#[test]
fn assignments_and_loops_are_statements_or_bodies() {
    check(&[
        ("a = 1; a.b[c] += 2; f().d %= 3", "(= a 1); (+= <a .b [c]> 2); (%= <f () .d> 3)"),
        ("() => a -= 1; b => for c in b {}", "(=> () (-= a 1)); (=> (b) (for c b {}))"),
        ("match a { 1 => b *= 2, _ => while c { break } }", "(match a (1 - (*= b 2)) (* - (while c {break})))"),
    ]);
    refuse("an assignment is not an expression", &["f(a.b = 1)", "a = b = 1", "if a = 1 {}", "let a = b += 1"]);
    refuse("arguments have no names", &["f(a = 1)", "a.f(b, key=c => c)", "a.f((b) => b, descending: true)"]);
    refuse("a loop is not an expression", &["let a = while b {}", "f(for a in b {})"]);
    refuse(
        "this cannot be assigned to",
        &["1 = a", "a() = 1", "a?.b.c = 1", "[a, b] = c", "(a) = 1", "lazy a = 1", "a + b = 1"],
    );
    refuse("`match` is a keyword, so it cannot be a name", &["let match = 1", "fn match() {}", "struct match(a)"]);
}

#[test]
fn spans_cover_what_was_written() {
    let (tree, _, sources) = parsed("a.b(-1)[c] + f'{d:>3}' || e || g");
    let texts: Vec<_> = tree.exprs.iter().map(|&(_, span)| sources.text(span)).collect();
    let (sum, whole) = ("a.b(-1)[c] + f'{d:>3}'", "a.b(-1)[c] + f'{d:>3}' || e || g");
    assert_eq!(texts, ["a", "-1", "c", "a.b(-1)[c]", "d", "f'{d:>3}'", sum, "e", whole, "g"]);
    let inner = tree.exprs.iter().flat_map(|(expr, _)| match expr {
        Expr::Chain { steps, .. } => steps.iter().map(|step| step.span).collect(),
        Expr::Binary { at, .. } => vec![*at],
        Expr::Format(pieces) => match pieces[..] {
            [Piece::Hole { format: Some(format), .. }] => vec![format.span],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    });
    assert_eq!(inner.map(|span| sources.text(span)).collect::<Vec<_>>(), ["b", "[c]", ">3", "+"]);
}

#[test]
fn each_statement_or_arm_reports_its_own_error() {
    let (tree, errors, sources) = parsed("a +* b\nfn f() { let = 1; c }\nmatch d { 1 2, 3 => 4 }\ne");
    assert_eq!(errors.iter().map(|error| sources.text(error.span)).collect::<Vec<_>>(), ["*", "=", "2"]);
    assert_eq!(dump(&tree), "(+ a error); (fn f () {(let * 1); c}); (match d (1 - error) (3 - 4)); e");
}
