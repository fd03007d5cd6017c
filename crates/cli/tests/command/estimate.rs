//! `tollgate estimate`

use crate::{Folder, tollgate};

const SCHEMA: &str = "{\n\"type\": \"array\",\n\"items\": {\"type\": \"boolean\"},\n\"maxItems\": 10\n}\n";

fn folder() -> Folder {
    Folder::new().with("a.toll", "let flags = input\nflags.count(flag => flag)").with("s.json", SCHEMA)
}

#[test]
fn the_limit_is_held_against_the_bound() {
    let bound =
        folder().tollgate(&["estimate", "a.toll", "--schema", "s.json", "--json"]).report()["bound"].as_u64().unwrap();
    let with =
        |limit: u64| folder().tollgate(&["estimate", "a.toll", "--schema", "s.json", "--limit", &limit.to_string()]);
    with(bound).fails(0, &[]);
    with(bound - 1).fails(4, &[&format!("the bound is {bound}")]);
    assert!(with(bound).out.contains("a.toll:2  flags.count(flag => flag)"));
}

#[test]
fn no_bound_is_an_answer_unless_there_is_a_limit() {
    let ran = folder().tollgate(&["estimate", "a.toll", "--json"]);
    let report = ran.report();
    assert!(ran.status == 0 && report["bound"].is_null() && report["expected"].as_u64() > Some(0), "{ran:?}");
    assert_eq!(report["unbounded"]["line"], 2);
    assert_eq!(report["unbounded"]["reason"], "`input` may be of any type and size");
    folder().tollgate(&["estimate", "a.toll", "--limit", "1G"]).fails(4, &["there is no bound"]);
}

#[test]
fn a_sample_says_what_it_covers_and_nothing_is_run() {
    let ran = Folder::new().piping(&["estimate", "-e", "print('r' + 'an', input)", "--input", "-"], "[1, 2]");
    assert!(ran.status == 0 && ran.out.contains("no larger") && !ran.out.contains("ran"), "{ran:?}");
}

#[test]
fn a_schema_may_be_saved_with_a_bom_and_crlf() {
    let saved = folder().with("s.json", format!("\u{feff}{}", SCHEMA.replace('\n', "\r\n")));
    let words = ["estimate", "a.toll", "--schema", "s.json"];
    saved.tollgate(&words).prints(&folder().tollgate(&words).out);
}

#[test]
fn a_session_knows_earlier_functions_but_not_earlier_variables() {
    let session = |entry: &str| {
        Folder::new().piping(&["repl"], format!("let xs = [1]\nfn f(n) {{ n * 2 }}\n:estimate {entry}\n"))
    };
    assert!(session("let ys = [1, 2]; ys.map(f)").out.contains("at most"));
    assert!(session("xs.map(f)").out.contains("`xs` comes from an earlier entry"));
}

#[test]
fn a_script_that_cannot_succeed_is_pointed_out() {
    let words = ["estimate", "-e", "1\ninput.flag.len()", "--schema", "s.json"];
    assert!(folder().tollgate(&words).out.contains("every run on such an input fails, as at <code>:2:7"));
    let report = folder().tollgate(&[&words[..], &["--json"]].concat()).report();
    assert_eq!(report["certain_failure"], serde_json::json!({"file": "<code>", "line": 2, "column": 7}));
}

#[test]
fn a_bad_schema_is_wrong_usage() {
    let with = |schema: &str| folder().with("s.json", schema).tollgate(&["estimate", "a.toll", "--schema", "s.json"]);
    with("{\n  type: 1}").fails(2, &["s.json:2:3: invalid JSON: key must be a string, found `type`"]);
    with(r#"{"type": "list"}"#).fails(2, &["s.json", "\"type\" must be", "\"list\""]);
    tollgate(&["estimate", "-e", "1", "--schema", "gone.json"]).fails(2, &["gone.json"]);
    tollgate(&["estimate", "-e", "1 +"]).fails(3, &[]);
}
