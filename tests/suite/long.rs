//! Long generated sources, on a small stack. Chains that are not nesting may be any length.

use tollgate_tests::{Limits, Mode, Script, check_modes};

use crate::{check_each, compile, series};

/// Far more than a recursion in a debug build could take.
const LENGTH: usize = 3_000;

/// A script that gives its length. In it, `«piece|separator»` stands for a [`series`] and `N` for the length.
const SHAPES: &[(&str, &str)] = &[
    ("operators", "«(input ?? 1)| + »"),
    ("conjunctions", "let x = input ?? N\nif «x != #| && » { x }"),
    ("defaults", "«input?.k#| ?? » ?? N"),
    ("else_if", "let x = input ?? N\n«if x == @ { x }| else »"),
    ("arms", "match input ?? N {\n«@ => @|\n»\n}"),
    ("alternatives", "match input ?? N { «@| | » => N }"),
    ("methods", "int('N'«.trim()|»)"),
    ("optional_steps", "let m = {n: N}\nm.m = m\nm«?.m|».n"),
    ("callbacks", "[N]«.map(x => x)|»[0]"),
    ("live_variables", "«let v# = input ?? 1|\n»\n[«v#|, »].sum()"),
    ("functions", "fn f0() { 0 }\n«fn f@() { f#() + 1 }|\n»\nfN()"),
    ("inner_functions", "fn f() {\n«fn f#() { f@() + 1 }|\n»\nfn fN() { 0 }\nf0() }\nf()"),
    ("lazy_variables", "lazy let v0 = 0\n«lazy let v@ = v# + 1|\n»\nvN"),
    ("captures", "fn f() {\n«let v# = input ?? 1|\n»\n() => () => «v#| + » }\nf()()()"),
    ("structs", "«struct S#(a) { fn m(self) { self.a } }|\n»\n[«S#(1)|, »].sum(s => s.m())"),
    ("loops", "var x = 0\n«for i in 0..1 { for j in [1] { x += j } }|\n»\nx"),
    ("breaks", "var x = 0\nwhile true {\n«x += 1; if x == N { break }|\n»\n}\nx"),
    ("try_blocks", "var x = 0\n«try { throw 1 } catch e { x += e }|\n»\nx"),
    ("map_literal", "let m = {«k#: #|, »}\nm.len()"),
    ("json_literal", "[«{\"id\": #, \"tags\": [\"t#\", null]}|, »].len()"),
    ("list_pattern", "let [«v#|, »] = (0..N).map(n => 1)\n«v#| + »"),
    ("pieces", "f'«{1}|»'.len()"),
    ("escapes", "'«\\u00e9|»'.len()"),
];

fn expand(shape: &str, length: usize) -> String {
    let shape = shape.replace('N', &length.to_string());
    let parts = shape.split(['«', '»']).zip([false, true].into_iter().cycle());
    let expand = |(part, repeats): (&str, bool)| match part.split_once('|').filter(|_| repeats) {
        Some((piece, separator)) => series(length, piece, separator),
        None => part.to_owned(),
    };
    parts.map(expand).collect()
}

#[test]
fn long_scripts_run_and_their_code_grows_in_proportion() {
    check_each(SHAPES.iter().map(|&(name, shape)| (name.to_owned(), shape)), |shape| {
        let (short, long) = (compile(&expand(shape, LENGTH / 10)), compile(&expand(shape, LENGTH)));
        assert_eq!(long.run(Mode::DEFAULT, Limits::DEFAULT).result.unwrap(), LENGTH.to_string());
        assert_eq!(short.run(Mode::PLAIN, Limits::DEFAULT), short.run(Mode::DEFAULT, Limits::DEFAULT));
        let [short, long] = [short, long].map(|script| script.program(Mode::DEFAULT).instructions.len());
        assert!(long <= 20 * short, "{short} instructions have become {long}");
    });
}

#[test]
fn the_code_of_a_return_does_not_grow_with_the_loops_around_it() {
    let size = |loops: usize| {
        let returns = series(200, "if input == # { return # }", "\n");
        let script = compile(&format!("{}{returns}{}", "for _ in 0..1 { ".repeat(loops), " }".repeat(loops)));
        script.program(Mode::DEFAULT).instructions.len()
    };
    assert!(size(200) < size(1) + 10 * 200, "{} instructions have become {}", size(1), size(200));
}

/// Lambdas inside each other, of which only the innermost names the variables.
fn passed_down(variables: usize, depth: usize, opener: &str, order: &str) -> String {
    let (declarations, used) = (series(variables, "let v# = input ?? #", "\n"), series(variables, "v#", ", "));
    format!("fn f() {{\n{declarations}\n() => {{ let _ = [{order}]; {}[{used}] }} }}", opener.repeat(depth))
}

#[test]
fn captures_that_are_passed_down_take_an_instruction_for_each_window() {
    let size = |depth| compile(&passed_down(640, depth, "() => ", "")).program(Mode::DEFAULT).instructions.len();
    assert!(size(21) <= size(1) + 20 * 25, "{} instructions have become {}", size(1), size(21));
}

#[test]
fn captures_that_are_passed_down_keep_their_places() {
    for variables in [2, 3, 9, 64, 65, 200] {
        // Naming some of them first breaks up the runs in which the others are captured.
        for order in ["", "v1", &format!("v{}, v0", variables / 2)] {
            for (opener, result) in [("() => ", "f()()()()"), ("lazy ", "force(force(f()()))")] {
                let script = compile(&format!("{}\n{result}", passed_down(variables, 2, opener, order)));
                let wanted = format!("[{}]", series(variables, "#", ", "));
                assert_eq!(check_modes(&script, Limits::DEFAULT).result.unwrap(), wanted);
            }
        }
    }
}

#[test]
fn a_run_of_operations_may_be_longer_than_a_block() {
    let script = compile(&format!("var x = 0\ntry {{ {}; throw x }} catch e {{ e }}", series(6_000, "x += 1", ";")));
    let outcome = script.run(Mode::DEFAULT, Limits::DEFAULT);
    assert_eq!(outcome, script.run(Mode::PLAIN, Limits::DEFAULT));
    assert_eq!(outcome.result.unwrap(), "6000");
}

#[test]
fn many_errors_give_a_short_report() {
    let shapes =
        ["«unknown#|\n»", "«let = #|\n»", "«1 +* #|;»", "«)|»", "«fn f() {}|\n»", "«`|»", "'«\\q|»'", "«break| ; »"];
    check_each(shapes.map(|shape| (shape.to_owned(), shape)), |shape| {
        let report = Script::new(&expand(shape, LENGTH)).err().expect("it is broken").message;
        assert!(report.len() < 50_000, "{} bytes", report.len());
    });
}
