//! The promises, over generated scripts. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for more or other cases.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestError, TestRunner};
use tollgate_tests::{Limits, Mode, PRELUDE, Script, check_explained, check_limit, check_modes, generate};

/// Checks scripts of up to so many choices, and shows the smallest that fails.
fn for_scripts(cases: u32, most_choices: usize, check: impl Fn(&str, &Script)) {
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(most_choices as u64),
        failure_persistence: None,
        max_shrink_iters: 2000,
        ..ProptestConfig::default()
    };
    let choices = prop::collection::vec(any::<u8>(), most_choices / 2..most_choices);
    let result = TestRunner::new(proptest::test_runner::contextualize_config(config)).run(&choices, |choices| {
        let source = generate(&choices);
        check(&source, &Script::new(&source).unwrap_or_else(|error| panic!("{}", error.message)));
        Ok(())
    });
    match result {
        Err(TestError::Fail(reason, choices)) => panic!("{reason}\n{}", generate(&choices)),
        result => result.unwrap(),
    }
}

#[test]
fn generated_scripts_mostly_run_to_their_end_through_every_construct() {
    let runs = RefCell::new(Vec::new());
    for_scripts(50, 600, |source, script| {
        runs.borrow_mut().push((source.to_owned(), script.run(Mode::DEFAULT, Limits::SMALL)));
    });
    let mut runs = runs.into_inner();
    let finished = runs.iter().filter(|(_, outcome)| outcome.result.is_ok()).count();
    runs.sort_by_key(|(_, outcome)| outcome.cost);
    let (source, median) = &runs[runs.len() / 2];
    println!("{finished} of {} finish; the median costs {} and has {} bytes", runs.len(), median.cost, source.len());
    assert!(finished * 4 >= runs.len() * 3, "{finished} of {} finish", runs.len());
    for construct in ["=> {", "lazy", "catch {", "match", "budget(", "for ", "while ", ".map(", "+= ", ".push("] {
        let using = runs.iter().filter(|(source, _)| source.contains(construct)).count();
        assert!(using * 5 >= runs.len(), "{using} of {} have `{construct}`", runs.len());
    }
}

#[test]
fn no_mode_changes_an_outcome() {
    for_scripts(100, 500, |_, script| drop(check_modes(script, Limits::SMALL)));
}

#[test]
fn explaining_changes_no_outcome() {
    for_scripts(40, 450, |source, script| {
        check_explained(script, &Script::explained("script.toll", source, &()).unwrap(), Limits::SMALL);
    });
}

#[test]
fn every_limit_below_the_cost_stops_cleanly() {
    for_scripts(20, 80, |_, script| {
        let whole = script.run(Mode::DEFAULT, Limits::SMALL);
        // Nearly all are cheap enough for every limit to be tried.
        let step = whole.cost as usize / 500 + 1;
        (0..whole.cost).step_by(step).for_each(|limit| check_limit(script, Limits::SMALL, &whole, limit));
    });
}

#[test]
fn a_machine_is_sound_after_a_stop_on_cost_memory_or_depth() {
    for_scripts(30, 400, |_, script| {
        let whole = script.run(Mode::DEFAULT, Limits::SMALL);
        (0..8).for_each(|eighths| check_limit(script, Limits::SMALL, &whole, whole.cost * eighths / 8));
        let shallow = (0..4).map(|depth| Limits { depth, ..Limits::SMALL });
        let cramped = (0..24).map(|step| Limits { memory: 4096 + 400 * step, ..Limits::SMALL });
        let mut runner = script.runner(Mode::DEFAULT);
        for limits in shallow.chain(cramped) {
            let cut = runner.run(limits);
            if matches!(cut.kind(), Some("memory" | "depth")) {
                assert!(cut.cost <= whole.cost && whole.output.starts_with(&cut.output), "{cut:?} under {limits:?}");
            } else {
                assert_eq!(cut, whole, "under {limits:?}");
            }
            assert!(runner.call("probe", Limits::SMALL).is_some());
        }
        assert_eq!(runner.run(Limits::SMALL), whole);
    });
}

/// Every mode runs the same graph, so this is what checks the lowering: the same variables and functions become globals
/// in one script, and slots, cells and closures in the others.
#[test]
fn a_script_does_the_same_at_the_top_level_in_a_function_and_in_a_thunk() {
    for_scripts(40, 700, |source, _| {
        // The prices of the three differ, so nothing may depend on them.
        let unpriced = "fn cost() { 5 }\nfn budget(n, f) { if n % 8 == 1 { f() } else { throw n } }";
        let body = source.strip_prefix(PRELUDE).unwrap();
        let [top, others @ ..] =
            [("", ""), ("fn main() { let _ = probe", "}\nmain()"), ("force(lazy {", "})")].map(|(start, end)| {
                let script = crate::compile(&format!("{PRELUDE}{unpriced}\n{start}\n{body}{end}"));
                script.run(Mode::DEFAULT, Limits::SMALL)
            });
        for other in others {
            if [&top, &other].iter().any(|outcome| matches!(outcome.kind(), Some("cost" | "memory" | "depth"))) {
                assert!(top.output.starts_with(&other.output) || other.output.starts_with(&top.output));
            } else {
                assert_eq!((&other.output, other.kind()), (&top.output, top.kind()));
                assert_eq!(other.result.as_ref().ok(), top.result.as_ref().ok());
            }
        }
    });
}
