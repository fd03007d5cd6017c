//! A check stays within its allowance, and says when that was not enough.

use tollgate::Checker;

use crate::{all_words, compile, shop};

#[test]
fn slips_are_found_even_where_the_script_cannot_be_followed() {
    let mut script = "fn f0(x) { let made = []; made.push(x); made }\n".to_owned();
    script.extend((0..24).map(|n| format!("fn f{}(x) {{ [f{n}(x), f{n}(x)] }}\n", n + 1)));
    script += "print(f24(1))\n[input.totl, regex('(').test('a'.uper())]";
    let report = Checker::new().allowance(100_000).check(&compile(&script), &shop());
    assert!(!report.is_complete());
    assert!(report.diagnostics().iter().map(|it| it.location().line).eq([27; 3]), "{:?}", all_words(&report));
}

#[test]
fn no_allowance_makes_a_right_script_wrong() {
    let scripts = include_str!("scripts/right.toll").replace("\r\n", "\n");
    for program in scripts.split("\n\n").map(compile) {
        for steps in [0, 30, 100, 300, 1_000, 3_000] {
            assert_eq!(all_words(&Checker::new().allowance(steps).check(&program, &shop())), [""; 0], "{steps}");
        }
    }
}

#[test]
fn a_cancelled_check_is_not_complete() {
    let mut checker = Checker::new();
    checker.cancel_handle().cancel();
    assert!(!checker.check(&compile("1"), &shop()).is_complete());
    assert_eq!(checker.uses(&compile("input.a")).input[0].to_string(), "input");
}

#[test]
fn fifty_mistakes_are_reported() {
    let report = compile(&"print('a'.uper())\n".repeat(51)).check(&shop());
    assert!(report.diagnostics().iter().map(|it| it.location().line).eq(1..=50));
}

#[test]
fn looking_for_the_name_that_was_meant_is_paid_for() {
    let is_complete = |zone| {
        let script = format!("print(time(input.placed).in_zone('{zone}'))\n").repeat(40);
        Checker::new().allowance(150_000).check(&compile(&script), &shop()).is_complete()
    };
    assert_eq!(["Europe/Paris", "Europe/Pariss"].map(is_complete), [true, false]);
}
