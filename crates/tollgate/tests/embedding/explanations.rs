//! What a program that explains its runs has seen, and the help of a failed `assert`.

use tollgate::{Engine, ErrorKind, Explanation, Json, Limits, Literal, ObservationKind, Vm};

fn explain(source: &str, input: &str) -> Explanation {
    let program = Engine::new().compiler().explain(true).compile("rule.toll", source).unwrap();
    let mut vm = Vm::new(&program, Limits::default().cost(20_000_000));
    let _ = vm.run::<Literal>(&Json(input));
    vm.explanation().unwrap()
}

/// The notes of the page, without the source.
fn notes(source: &str) -> Vec<String> {
    let page = explain(source, "null").to_string();
    page.lines().filter_map(|line| Some(line.trim_start().strip_prefix('·')?.trim().to_owned())).collect()
}

#[test]
fn the_page_has_the_source_and_what_was_seen_under_each_line() {
    let rule = "let total = input.items.sum()\nlet rate = match input.tier {\n  'gold' => 2\n  _ => 1\n}\n\
                total * rate >= 100 && input.items.all(n => n > 0)\n";
    let page = "\
rule.toll
1 │ let total = input.items.sum()
  ·   total = 118
2 │ let rate = match input.tier {
  ·   rate = 1
3 │   'gold' => 2
4 │   _ => 1
  ·     the arm _ matched \"basic\"
5 │ }
6 │ total * rate >= 100 && input.items.all(n => n > 0)
  ·   total * rate >= 100 is true for 118 and 100
  ·   n = 120, -2
  ·   n > 0 is true for 120 and 0, false for -2 and 0
  ·   all gave false for -2 at index 1
";
    assert_eq!(explain(rule, r#"{"items": [120, -2], "tier": "basic"}"#).to_string(), page);
}

#[test]
fn every_way_to_bind_or_assign_is_seen() {
    let source = "let [a, {b}] = [1, {b: 2}]\nvar n = 0\nn = a\nn += b\nlet m = {}\nm.k = 4\nm['j'] = 5\n\
                  lazy let late = if n > 9 { 0 } else { 6 }\nlazy let never = 7\ntry { throw late } catch e {}";
    let seen = ["a = 1", "b = 2", "n = 0", "n = 1", "n = 3", "m = {}", "m.k = 4", "m['j'] = 5"];
    assert_eq!(notes(source), [&seen[..], &["n > 9 is false for 3 and 9", "late = 6", "e = 6"]].concat());
}

#[test]
fn a_search_names_the_item_that_settled_it() {
    let last = |source| notes(source).pop().unwrap();
    assert_eq!(last("['a', 'bc', 'd'].any(s => s.len() == 2)"), "any gave true for \"bc\" at index 1");
    assert_eq!(last("(5..9).find(n => [0, 1].any(k => n + k == 8)) ?? 0"), "find gave 7 at index 2");
    assert_eq!(last("[1].all(n => n == 1)"), "all gave true with no item to stop at");
    assert_eq!(last("[].any(is_nan)"), "any gave false with no item to stop at");
}

#[test]
fn a_loop_keeps_its_first_passes_each_outcome_and_its_last() {
    let explanation = explain("for i in 0..1000 { if i == 500 {} }", "null");
    let condition = &explanation.observations()[1];
    assert_eq!((condition.kind, condition.count, condition.true_count), (ObservationKind::Condition, 1000, 1));
    assert_eq!(condition.samples.iter().map(|sample| sample.number).collect::<Vec<_>>(), [1, 2, 3, 501, 1000]);
    assert!(explanation.to_string().contains("i = 0, 1, 2, …, 999 (1,000 times)"));
}

#[test]
fn a_run_that_fails_or_is_stopped_is_explained_as_far_as_it_went() {
    assert_eq!(notes("let n = 0\nlet r = 1 / n\nlet unseen = 2"), ["n = 0"]);
    assert_eq!(notes("let n = 5\nif n {}"), ["n = 5", "n is 5"]);
    let stopped = explain("var n = 0\nwhile true { n += 1; 'x'.repeat(100_000) }", "null");
    let assigned = &stopped.observations()[1];
    assert_eq!(assigned.samples.last().unwrap().value, assigned.count.to_string());
}

#[test]
fn huge_values_and_long_scripts_give_a_page_of_bounded_size() {
    let shared = explain("var x = ['é'.repeat(100_000)]\nfor _ in 0..60 { x = [x, x] }\nx.push(x)\nlet y = x", "null");
    let samples: Vec<_> = shared.observations().iter().flat_map(|seen| &seen.samples).collect();
    assert!(samples.len() == 6 && samples.iter().all(|kept| kept.value.len() < 130 && kept.value.ends_with('…')));

    let long = explain(&"let _a = 'x'.repeat(500)\n".repeat(1001), "null");
    assert_eq!((long.observations().len(), long.is_complete()), (1000, false));
    let page = long.to_string();
    assert!(page.len() < 66 << 10 && page.ends_with("more places are not shown\n"));
    assert!(explain(&"let _a = 1\n".repeat(1000), "null").is_complete());
}

#[test]
fn text_cannot_steer_a_terminal() {
    let page = explain("let s = input // \u{1b}[2J\n", r#""\u001b[2J\u009b\u202e""#).to_string();
    assert!(!page.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{page}");
}

#[test]
fn each_run_has_its_own_and_an_ordinary_program_has_none() {
    let engine = Engine::new();
    let mut vm = Vm::new(&engine.compiler().explain(true).compile("a", "let n = input; n").unwrap(), Limits::default());
    for n in [1, 2] {
        vm.run::<i64>(&n).unwrap();
        let explanation = vm.explanation().unwrap();
        assert_eq!(
            (explanation.observations()[0].count, &explanation.observations()[0].samples[0].value),
            (1, &n.to_string())
        );
    }
    let mut vm = Vm::new(&engine.compile("a", "let n = input; n").unwrap(), Limits::default());
    vm.run::<i64>(&1).unwrap();
    assert!(vm.explanation().is_none());
}

#[test]
fn a_failed_assert_shows_what_it_compared() {
    for optimize in [true, false] {
        let fail = |source: &str| {
            let program = Engine::builder().optimize(optimize).build().compile("a", source).unwrap();
            let error = Vm::new(&program, Limits::default()).run::<()>(&7).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Assert);
            (error.message().to_owned(), error.help().map(str::to_owned))
        };
        let sides = |left, right| Some(format!("the left side is {left}, and the right side is {right}"));
        assert_eq!(fail("assert(1 + 2 == 4)"), ("assertion failed".into(), sides("3", "4")));
        assert_eq!(fail("assert(([input] == ['7']), f'no {input}')"), ("no 7".into(), sides("[7]", "[\"7\"]")));
        assert_eq!(fail("var n = 1\nassert(n > input, { n = 9; 'x' })").1, sides("1", "7"));
        assert_eq!(fail("assert(input in 1..3)").1, sides("7", "1..3"));
        assert_eq!(fail("assert([].any(is_nan))").1, None);
    }
}
