//! `tollgate run --explain`

use serde_json::json;

use crate::{Folder, tollgate};

#[test]
fn the_page_follows_the_result_or_comes_before_the_error() {
    tollgate(&["run", "-e", "let n = 2; n > 3", "--explain"])
        .prints("false\n\n<code>\n1 │ let n = 2; n > 3\n  ·   n = 2\n  ·   n > 3 is false for 2 and 3\n");
    let ran = tollgate(&["run", "-e", "let n = 2; assert(n == 3)", "--explain"]);
    ran.fails(1, &["assertion failed", "the left side is 2, and the right side is 3"]);
    assert!(ran.out.contains("n == 3 is false for 2 and 3"), "{ran:#?}");
    let ran = tollgate(&["run", "-e", "let n = 2; n", "--explain", "-c"]);
    assert!(ran.out == "2\n" && ran.err.contains("n = 2"), "{ran:#?}");
}

#[test]
fn a_report_is_that_of_the_run_with_the_explanation_added() {
    let words = ["run", "-e", "[4].any(_ => 1 < 2)", "--json"];
    let (plain, mut explained) = (tollgate(&words).report(), tollgate(&[&words[..], &["--explain"]].concat()).report());
    let seen = |kind, column, code, sample| json!({"kind": kind, "file": "<code>", "line": 1, "column": column, "code": code, "count": 1, "true_count": 1, "samples": [sample]});
    let observations = [
        seen("condition", 14, "1 < 2", json!({"number": 1, "value": "true", "left": "1", "right": "2"})),
        seen("search", 5, "any", json!({"number": 1, "value": "true", "index": 0, "item": "4"})),
    ];
    assert_eq!(explained["explanation"].take(), json!({"observations": observations, "complete": true}));
    assert_eq!([&explained["value"], &explained["cost"]], [&plain["value"], &plain["cost"]]);
}

#[test]
fn each_line_of_a_batch_has_its_own() {
    let ran = Folder::new().piping(&["run", "-e", "input > 1", "--lines", "--explain"], "1\nx\n2\n");
    let page = |line, truth, n| {
        format!(
            "{truth}\n\nfor line {line} of the input, <code>\n1 │ input > 1\n  ·   input > 1 is {truth} for {n} and 1\n\n"
        )
    };
    assert_eq!((ran.status, ran.out), (2, page(1, false, 1) + &page(3, true, 2)));
}

#[test]
fn the_long_sides_of_an_assert_are_shown_where_they_differ() {
    let ran = tollgate(&["run", "-e", "assert([...0..200, 'a'] == [...0..200, 'b'])"]);
    ran.fails(1, &["the left side is …", "199, \"a\"], and the right side is …", "199, \"b\"]"]);
}
