//! `tollgate run --lines`

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::Folder;

#[test]
fn each_line_has_its_own_run_and_result() {
    let script = "var n = 0; n += 1; if input == 2 { print('two') }; if input != 3 { [input, n] }";
    Folder::new()
        .piping(&["run", "-e", script, "--lines"], "\u{feff}1\r\n\r\n  \n2\n3")
        .prints("[1, 1]\ntwo\n[2, 1]\nnull\n");
}

#[test]
fn a_bad_line_costs_no_other_its_result() {
    let folder = Folder::new().with("in.jsonl", b"1\n{\"a\":\n0\n\"\xff\"\n5\n");
    let ran = folder.tollgate(&["run", "-e", "div(10, input)", "--lines", "--input", "in.jsonl"]);
    ran.fails(2, &["in.jsonl:2:5: invalid JSON", "in.jsonl:3: <code>:1:", "in.jsonl:4:2:"]);
    assert_eq!((&*ran.out, ran.err.lines().count()), ("10\n2\n", 3));
}

#[test]
fn threads_change_neither_order_nor_cost() {
    let rows: String = (0..6_000).map(|id| format!("{{\"id\": {id}, \"padding\": \"{:40}\"}}\n", "")).collect();
    let folder = Folder::new().with("in.jsonl", rows);
    let [one, three] = ["1", "3"].map(|jobs| {
        let script = "while input.id == 7 {}\ninput.id";
        let ran = folder
            .tollgate(&["run", "-e", script, "--lines", "-i", "in.jsonl", "--json", "--limit", "99k", "-j", jobs]);
        assert_eq!((ran.status, &*ran.err), (4, ""));
        let reports = ran.out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        reports.map(|report| json!([report["line"], report["value"], report["cost"]])).collect::<Vec<_>>()
    });
    assert!(one == three && one.len() == 6_000);
    assert_eq!(one[7], json!([8, null, 99_000]));
    assert!((8..6_000).all(|id| one[id][0] == id + 1 && one[id][1] == id));
}

#[test]
fn large_outputs_stay_in_order() {
    let rows: String = (0..6).map(|digit| format!("{digit}{:40000}\n", "")).collect();
    let ran = Folder::new().piping(&["run", "-e", "str(input).repeat(1_500_000)", "--lines", "--jobs", "3"], rows);
    assert!(
        ran.out == (0..6).map(|digit| format!("\"{}\"\n", digit.to_string().repeat(1_500_000))).collect::<String>()
    );
}

#[test]
fn a_line_is_answered_before_the_next_is_sent() {
    let folder = Folder::new();
    let mut command = folder.command(&["run", "-e", "input * 2", "--lines", "--jobs", "2"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for number in 1..4 {
        writeln!(child.stdin.as_ref().unwrap(), "{number}").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), (number * 2).to_string());
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn stats_sum_the_runs() {
    let ran = Folder::new().piping(&["run", "-e", "while true {}", "--lines", "--limit", "1k", "--stats"], "1\n2\n3\n");
    ran.fails(4, &["lines 3, failed 3, cost 3,000"]);
}

#[test]
fn a_file_of_another_kind_is_explained() {
    for text in ["[\n  {}\n]", "{} {}\n"] {
        Folder::new()
            .piping(&["run", "-e", "1", "--lines"], text)
            .fails(2, &["<stdin>:1:", "one whole value on each line"]);
    }
    Folder::new()
        .piping(&["run", "-e", "1", "--lines"], "{}\r{}\r")
        .fails(2, &["<stdin>:1:", "lines end in a lone CR"]);
    let ran = Folder::new().tollgate(&["run", "-e", "1", "--lines", "--json", "--input", "."]);
    assert_eq!((ran.status, &ran.report()["error"]["kind"]), (2, &json!("input")));
}

#[test]
fn json_over_many_lines_is_refused_once() {
    let long = format!("[\n{}", "  {\"a\": 1},\n".repeat(100_000));
    for text in [
        "\u{feff}\r\n[\r\n  {\"a\": 1},\r\n  2\r\n]\r\n",
        "[{\"a\": 1},\n {\"a\": 2}]",
        "{\n  \"a\": 1\n}\n{\n}",
        &long,
    ] {
        let ran = Folder::new().with("in.json", text).tollgate(&["run", "-e", "input.a", "--lines", "-i", "in.json"]);
        ran.fails(2, &["goes on over several lines", "jq -c"]);
        assert_eq!((&*ran.out, ran.err.lines().count()), ("", 1));
    }
    Folder::new().piping(&["run", "-e", "input.a", "--lines"], "[{\"a\": 1}]\n").fails(1, &["one JSON array"]);
    // A first line that is only cut short costs no other its result.
    for (text, out) in [("[1,\n[2]\n[3]\n", "[2]\n[3]\n"), ("[1,\n[2]\n", "[2]\n"), ("[1]\n[2]", "[1]\n[2]\n")] {
        assert_eq!(Folder::new().piping(&["run", "-e", "input", "--lines"], text).out, out);
    }
}

#[test]
fn results_may_stand_alone_as_for_jq() {
    let ran =
        Folder::new().piping(&["run", "-e", "print('p'); input", "--lines", "-r"], "\"a\\tb\"\n{\"k\": [1, \"x\"]}\n");
    assert_eq!((ran.status, &*ran.out, &*ran.err), (0, "a\tb\n{\"k\":[1,\"x\"]}\n", "p\np\n"));
}
