//! `tollgate run` on one input.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::{Folder, tollgate};

#[test]
fn prints_come_first_and_then_a_result_that_is_not_null() {
    tollgate(&["run", "-e", "print('a', 1); {b: ['c', 2.0]}"]).prints("a 1\n{\"b\": [\"c\", 2.0]}\n");
    tollgate(&["run", "-e", "print('a')"]).prints("a\n");
    tollgate(&["run", "-e", "'null'"]).prints("\"null\"\n");
    tollgate(&["run", "-e", "-1"]).prints("-1\n");
}

#[test]
fn a_failure_keeps_what_was_printed_and_has_no_colour_in_a_pipe() {
    let ran = tollgate(&["run", "-e", "print('kept')\n[1][3]"]);
    ran.fails(1, &["<code>:2:", "[1][3]"]);
    assert!(ran.out == "kept\n" && !ran.err.contains('\x1b'));
}

#[test]
fn a_stop_names_its_flag() {
    tollgate(&["run", "-e", "while true {}", "--limit", "2k"]).fails(4, &["--limit", "in pass", "spent 2,000"]);
    tollgate(&["run", "-e", "let x = []; while true { x.push(1) }", "--memory", "64KiB"]).fails(4, &["--memory"]);
    tollgate(&["run", "-e", "fn f() { 1 + f() }; f()", "--depth", "50"]).fails(4, &["--depth", "calls deep"]);
}

#[test]
fn wrong_usage_is_status_two() {
    for words in [&["run"][..], &["run", "a", "-e", "1"], &["run", "-e", "1", "--jobs", "2"], &["frobnicate"]] {
        tollgate(words).fails(2, &["error"]);
    }
    for [flag, value] in [["--limit", "lots"], ["--memory", "x"], ["--slice", "0"], ["--prices", "v0"]] {
        tollgate(&["run", "-e", "1", flag, value]).fails(2, &[flag, value]);
    }
    tollgate(&["run", "-", "--input", "-"]).fails(2, &["both"]);
}

#[test]
fn json_reports_a_result_or_an_error() {
    let report = tollgate(&["run", "--json", "-e", "print('\"é\"'); [1.5d, 0..2]"]).report();
    assert_eq!(
        [&report["ok"], &report["value"], &report["output"]],
        [&json!(true), &json!([1.5, [0, 1]]), &json!("\"é\"\n")]
    );
    assert!(report["cost"].as_u64() > Some(0) && report["memory"].is_u64());

    let ran = tollgate(&["run", "--json", "-e", "print(1)\n'é'; throw {fee: 1.5d}"]);
    let (report, error) = (ran.report(), ran.report()["error"].take());
    assert_eq!((ran.status, &report["ok"], &report["output"]), (1, &json!(false), &json!("1\n")));
    let found = json!([error["kind"], error["file"], error["line"], error["column"], error["value"]]);
    assert_eq!(found, json!(["thrown", "<code>", 2, 6, {"fee": 1.5}]));
}

#[test]
fn json_covers_every_kind_of_failure() {
    for (words, kind, status) in [
        (&["-e", "x => x"][..], "value", 1),
        (&["missing.toll"], "input", 2),
        (&["-e", "1", "--input", "missing.json"], "input", 2),
        (&["-e", "1 +"], "compile", 3),
        (&["-e", "while true {}", "--limit", "100"], "cost", 4),
    ] {
        let ran = tollgate(&[&["run", "--json"], words].concat());
        assert_eq!((ran.report()["error"]["kind"].as_str(), ran.status), (Some(kind), status));
    }
}

#[test]
fn engine_options_change_no_result_or_cost() {
    let seen = |options: &[&str]| {
        let report =
            tollgate(&[&["run", "--json", "-e", "(0..50).map(i => {i,}).sum(m => m.i)"], options].concat()).report();
        json!([report["value"], report["cost"]])
    };
    let plain = seen(&[]);
    assert_eq!(plain[0], 1225);
    assert_eq!(seen(&["--no-caches", "--no-optimize", "--regalloc", "heuristic", "--limit", "none"]), plain);
    assert_eq!(seen(&["--slice", "1", "--regalloc", "exact-static", "--prices", "v1"]), plain);
}

#[test]
fn stats_go_to_standard_error_however_the_run_ends() {
    tollgate(&["run", "-e", "1", "--stats"]).fails(0, &["cost ", "peak memory ", "time "]);
    tollgate(&["run", "-e", "while true {}", "--stats", "--limit", "5000"]).fails(4, &["cost 5,000, peak"]);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new().with("many.jsonl", "1\n".repeat(100_000));
    let endless = ["run", "-e", "while true { print('y') }", "--limit", "none"];
    for words in [&endless[..], &["run", "-e", "'y'.repeat(100)", "--lines", "--input", "many.jsonl"]] {
        let mut child = folder.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), ended.stderr), (Some(0), vec![]));
    }
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    assert!(tollgate(&["run", "--help"]).out.contains("tollgate run discount.toll"));
    assert!(tollgate(&["completions", "bash"]).out.contains("--regalloc"));
}

#[test]
fn decimals_are_read_digit_for_digit_by_every_command_that_takes_an_input() {
    let folder = Folder::new().with("in.json", r#"{"price": 0.10}"#);
    let given = |words: &[&str], stdin: &str| folder.piping(&[words, &["-i", "in.json", "--decimals"]].concat(), stdin);
    let script = "input.price * 3";
    folder.tollgate(&["run", "-e", script, "-i", "in.json"]).prints("0.30000000000000004\n");
    given(&["run", "-e", script], "").prints("0.30\n");
    given(&["run", "-e", script, "--lines"], "").prints("0.30\n");
    assert!(given(&["profile", "-e", script, "--json"], "").out.contains(r#""value":0.30,"#));
    assert!(given(&["repl"], script).out.split_whitespace().any(|word| word == "0.30"));
    let cost = given(&["run", "-e", script, "--json"], "").report()["cost"].as_u64().unwrap();
    assert!(given(&["estimate", "-e", script, "--json"], "").report()["bound"].as_u64().unwrap() >= cost);
}

#[test]
fn the_result_may_stand_alone_as_for_jq() {
    for (code, compact, raw) in [
        ("struct P(x); {1: P(1.50d), r: 0..2}", r#"{"1":{"x":1.50},"r":[0,1]}"#, None),
        ("null", "null", None),
        (r#"'é "q"\n'"#, r#""é \"q\"\n""#, Some("é \"q\"\n")),
        ("time('2025-01-31')", "\"2025-01-31T00:00:00Z\"", Some("2025-01-31T00:00:00Z")),
    ] {
        tollgate(&["run", "-c", "-e", code]).prints(&format!("{compact}\n"));
        tollgate(&["run", "-cr", "-e", code]).prints(&format!("{}\n", raw.unwrap_or(compact)));
    }
    let ran = tollgate(&["run", "--compact-output", "-e", "print('aside'); 1"]);
    assert_eq!((&*ran.out, &*ran.err), ("1\n", "aside\n"));
    tollgate(&["run", "--raw-output", "-e", "INF"]).fails(1, &["no JSON form"]);
    tollgate(&["run", "-r", "--json", "-e", "1"]).fails(2, &["cannot be used with"]);
}
