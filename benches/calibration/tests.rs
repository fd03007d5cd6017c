//! Every price has a calibration case, and the cases' costs under a released price list never move.

#[expect(dead_code, reason = "the benchmarks use the rest")]
mod cases;

use std::collections::BTreeSet;
use std::fmt::Write;

use tollgate::PriceList;

#[test]
fn every_rate_and_builtin_has_a_case_and_every_case_a_price() {
    let declared = BTreeSet::from_iter(cases::subjects(PriceList::default()));
    let measured = BTreeSet::from_iter(cases::all().map(|case| case.subject.to_owned()));
    assert_eq!(Vec::from_iter(declared.symmetric_difference(&measured)), [""; 0]);
}

#[test]
fn the_case_of_a_builtin_calls_it() {
    for case in cases::all().filter(|case| case.subject.ends_with("()")) {
        let call = case.subject.trim_end_matches(')').rsplit('.').next().unwrap();
        assert!(case.code.contains(call), "`{}` is no case of {}", case.code, case.subject);
    }
}

/// New cases add lines. A number that changes breaks the promise that a released price never does.
#[test]
fn costs_under_v1() {
    let mut table = String::new();
    for case in cases::all() {
        let cost = |size| case.load(PriceList::V1, size, "", "").and_then(|mut loaded| loaded.repeat(2));
        let cost = |size| cost(size).unwrap_or_else(|error| panic!("`{}`: {error}", case.code));
        let larger = if case.has_size() { cost(100).to_string() } else { String::new() };
        writeln!(table, "{:20} {:>7} {larger:>7}  {:.70}", case.subject, cost(4), case.code).unwrap();
    }
    insta::assert_snapshot!(table);
}
