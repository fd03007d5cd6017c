//! A binary search is bounded by its longest run, in each way that it is written, unless a slip makes it endless.

use serde_json::json;
use tollgate::{Engine, Schema};

use crate::run;

/// Far more than any search here costs if it ends.
const ENDLESS: u64 = 5_000;

const TESTS: [&str; 3] = ["low < high", "low <= high", "high > low"];
const MIDDLES: [&str; 5] = [
    "div(low + high, 2)",
    "div(low + high + 1, 2)",
    "low + div(high - low, 2)",
    "(low + high) >> 1",
    "floor((low + high) / 2)",
];
const MOVES: [(&str, &str); 4] = [("+ 1", ""), ("+ 1", "- 1"), ("", "- 1"), ("", "")];

fn check(script: &str) {
    let program = Engine::new().compile("search", script).unwrap();
    let schema = json!({"type": "integer", "minimum": -8, "maximum": 33});
    let bound = program.estimate(&Schema::parse(schema.to_string()).unwrap()).bound().ok();
    let worst = (-8..=33).map(|wanted| run(&program, &wanted.to_string(), ENDLESS).0).max().unwrap();
    let close = worst..2 * worst + crate::one_error();
    assert!(
        bound.map_or(worst == ENDLESS, |bound| worst < ENDLESS && close.contains(&bound)),
        "{script}: {bound:?}, {worst}"
    );
}

#[test]
fn each_form_has_a_close_bound_unless_it_can_go_on_for_ever() {
    for (test, middle) in TESTS.into_iter().flat_map(|test| MIDDLES.map(|middle| (test, middle))) {
        for (up, down) in MOVES {
            check(&format!(
                "var low = -7; var high = 32
                 while {test} {{
                   let middle = {middle}
                   if middle < input {{ low = middle {up} }} else {{ high = middle {down} }}
                 }}"
            ));
        }
    }
}

#[test]
fn an_end_that_is_moved_in_another_way_spoils_the_bound() {
    for slip in [
        "if input == 5 { high = 32 }",
        "if input == 5 { continue }",
        "reopen()",
        "try { if input == 5 { throw 1 } } catch { high = 32; continue }",
        "for _ in 0..input { high = 32 }",
    ] {
        let reopen = if slip == "reopen()" { "let reopen = () => { high = 32 }" } else { "" };
        check(&format!(
            "var low = 0; var high = 32; {reopen}
             while low < high {{
               let middle = div(low + high, 2)
               if middle < input {{ {slip}; low = middle + 1 }} else {{ high = middle; {slip} }}
             }}"
        ));
    }
}
