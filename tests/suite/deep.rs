//! Deep source and deep data, on a small stack.

use tollgate_syntax::MOST_NESTING;
use tollgate_tests::{Limits, Mode, Script};
use tollgate_vm::data::MOST_DEPTH;

use crate::{check_each, compile};

/// The result, which neither way of compiling changes.
fn result(source: &str) -> String {
    let script = compile(source);
    let outcome = script.run(Mode::DEFAULT, Limits::DEFAULT);
    assert_eq!(script.run(Mode::PLAIN, Limits::DEFAULT), outcome);
    outcome.result.unwrap()
}

#[test]
fn source_nests_to_the_limit_and_no_further() {
    // What opens and closes one level around `1`, and how the result starts.
    let cases = [
        ("(", ")", "1"),
        ("[", "]", "[[["),
        ("{a: ", "}", "{\"a\": {"),
        ("{ null; ", " }", "1"),
        ("abs(", ")", "1"),
        ("'ab'.index_of('b') * '01'.len() * 0 + abs(", ")", "1"),
        ("if true { ", " }", "1"),
        ("if false { 0 } else { ", " }", "1"),
        ("match 0 { _ => ", " }", "1"),
        ("try { ", " } catch { 0 }", "1"),
        ("try { 1 / 0 } catch { ", " }", "1"),
        ("for i in 'a' { ", " }", "null"),
        ("for i in 0..1 { ", " }", "null"),
        ("while true { ", "; break }", "null"),
        ("fn f() { ", " }; 2", "2"),
        ("x => ", "", "<function>"),
        ("lazy ", "", "<thunk>"),
        ("- ", "", "1"),
        ("1 ** ", "", "1"),
        ("return ", "", "1"),
        ("f\"{ ", " }\"", "\"1\""),
        ("if true || true && 0 == null ?? 0..0 | 0 ^ 0 & 0 << 0 + 0 * 0 { ", " }", "1"),
        ("true || true && 0 == null ?? 0..0 | 0 ^ 0 & 0 << 0 + 0 * (", ")", "true"),
    ];
    check_each(cases.map(|case| (case.0.to_owned(), case)), |(opening, closing, start)| {
        let nested = |depth| opening.repeat(depth) + "1" + &closing.repeat(depth);
        let found = result(&nested(MOST_NESTING));
        assert!(found.starts_with(start), "{found}");
        for depth in [MOST_NESTING + 1, 5_000] {
            let refusal = Script::new(&nested(depth)).err().expect("it is too deep").message;
            assert!(refusal.contains(&MOST_NESTING.to_string()) && refusal.len() < 20_000, "{refusal}");
        }
    });
}

#[test]
fn patterns_nest_to_the_limit() {
    check_each([("[", "]"), ("{a: ", "}")].map(|case| (case.0.to_owned(), case)), |(opening, closing)| {
        let nested = |inner| opening.repeat(MOST_NESTING) + inner + &closing.repeat(MOST_NESTING);
        assert_eq!(result(&format!("let {} = {}\nx", nested("x"), nested("7"))), "7");
    });
}

#[test]
fn nested_loops_keep_their_state_and_are_all_left_at_once() {
    let depth = MOST_NESTING - 3;
    let loops = crate::series(depth, "for i# in #..@ { ", "");
    let sum = crate::series(depth, "i#", " + ");
    let body = |leave| format!("{loops}{leave} {sum}{}", " }".repeat(depth));
    let source = format!(
        "fn f() {{ {} }}\nlet caught = try {{ {} }} catch e {{ e }}\n[f(), caught]",
        body("return"),
        body("throw")
    );
    assert_eq!(result(&source), format!("[{0}, {0}]", depth * (depth - 1) / 2));
}

#[test]
fn data_nests_to_the_limit_and_no_further() {
    check_each(["[x]", "{x,}", "Box(x)"].map(|level| (level.to_owned(), level)), |level| {
        let walks = "[x => x == x, copy, str, to_json, x => f'{x:5}', x => print(x)]";
        let source = |depth| {
            format!(
                "struct Box(x)
                var x = 0
                for _ in 0..{depth} {{ x = {level} }}
                {walks}.map(walk => try {{ walk(x); 'fine' }} catch e {{ e.kind }}).unique()"
            )
        };
        assert_eq!(result(&source(MOST_DEPTH)), "[\"fine\"]");
        assert_eq!(result(&source(MOST_DEPTH + 1)), "[\"value\"]");
        assert_eq!(result(&source(50_000)), "[\"value\"]");
        for leave in ["return", "throw"] {
            let script =
                |depth| compile(&format!("struct Box(x)\nvar x = 0\nfor _ in 0..{depth} {{ x = {level} }}\n{leave} x"));
            let kind = |depth| script(depth).run(Mode::DEFAULT, Limits::DEFAULT).kind();
            assert_eq!(
                (kind(MOST_DEPTH), kind(MOST_DEPTH + 1)),
                ((leave == "throw").then_some("thrown"), Some("value"))
            );
        }
    });
}

#[test]
fn json_text_nests_127_deep() {
    let parse =
        |depth| format!("try {{ parse_json('['.repeat({depth}) + ']'.repeat({depth})).len() }} catch e {{ e.kind }}");
    check_each(
        [(127, "1"), (128, "\"value\""), (100_000, "\"value\"")].map(|case| (case.0.to_string(), case)),
        |case| {
            assert_eq!(result(&parse(case.0)), case.1);
        },
    );
}

#[test]
fn long_chains_of_closures_and_thunks_are_run_collected_and_dropped() {
    let cases = [
        ("() => 0", "() => inner() + 1", "x()"),
        ("lazy 0", "lazy force(inner) + 1", "force(x)"),
        ("lazy 0", "lazy [inner].sum(force) + 1", "force(x)"),
        ("() => 0", "() => budget(1 << 40, inner) + 1", "x()"),
        ("lazy throw 0", "lazy try { force(inner) } catch e { throw e + 1 }", "try { force(x) } catch e { e }"),
    ];
    check_each(cases.map(|case| (case.1.to_owned(), case)), |(first, link, last)| {
        let source = format!("var x = {first}\nfor _ in 0..20_000 {{ let inner = x; x = {link} }}\n{last}");
        assert_eq!(result(&source), "20000");
        assert_eq!(
            compile(&source).run(Mode::DEFAULT, Limits { depth: 20_000, ..Limits::DEFAULT }).kind(),
            Some("depth")
        );
    });
}
