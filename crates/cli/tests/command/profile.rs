//! `tollgate profile`

use std::fs;

use serde_json::Value;

use crate::{Folder, tollgate};

const HOT: &str =
    "fn hot(n) {\n  var s = 0\n  for i in 0..n {\n    s += i * i + i % 3 + i % 5\n  }\n  s\n}\nhot(90) + hot(9)";

fn sum(report: &Value, rows: &str, key: &str) -> u64 {
    report[rows].as_array().unwrap().iter().map(|row| row[key].as_u64().unwrap()).sum()
}

#[test]
fn the_report_is_that_of_a_run_with_lines_and_scopes_that_add_up() {
    let limited =
        [(HOT, "none", 0), (HOT, "300", 4), (HOT, "0", 4), ("print(1); throw [2]", "1M", 1), ("1 +", "1M", 3)];
    for (code, limit, status) in limited {
        let [run, ran] = ["run", "profile"].map(|command| tollgate(&[command, "-e", code, "--limit", limit, "--json"]));
        let (run, report) = (run.report(), ran.report());
        assert!(run.as_object().unwrap().iter().all(|(key, value)| report[key] == *value), "{report}");
        let cost = report["cost"].as_u64().unwrap();
        assert_eq!((ran.status, sum(&report, "lines", "cost"), sum(&report, "scopes", "self")), (status, cost, cost));
    }
}

#[test]
fn a_stopped_run_shows_its_source_and_scopes() {
    let ran = tollgate(&["profile", "-e", HOT, "--limit", "300"]);
    ran.fails(4, &["--limit"]);
    for part in ["%     4      s += i * i", "100.0%  <top level>  <code>:1:1", "\ncost 300\n"] {
        assert!(ran.out.contains(part), "{}", ran.out);
    }
}

#[test]
fn of_a_long_file_only_the_costly_parts_are_shown() {
    let code = format!("{0}print('\u{1b}[2J{1}')\n{0}1 + input", "// nothing\n".repeat(500), "é".repeat(5000));
    let ran = Folder::new().with("long.toll", code.replace("print", "str")).tollgate(&["profile", "long.toll"]);
    assert!(
        ran.out.len() < 1500 && ran.out.contains("501  str('␛[2Jéé") && ran.out.contains("1002  1 + input"),
        "{ran:#?}"
    );
}

#[test]
fn stacks_are_written_with_names_that_stay_text() {
    let name = "a&b;c 1.toll";
    let folder = Folder::new().with(name, "fn größe() { [1].map(n => n * 2) }\ngröße()");
    let report =
        folder.tollgate(&["profile", name, "--json", "--folded", "out.txt", "--flamegraph", "out.svg"]).report();
    let [folded, svg] = ["out.txt", "out.svg"].map(|file| fs::read_to_string(folder.0.path().join(file)).unwrap());
    let (stacks, costs): (Vec<_>, Vec<_>) = folded.lines().map(|line| line.rsplit_once(' ').unwrap()).unzip();
    assert_eq!(stacks, ["<top level>", "<top level>;größe", "<top level>;größe;<lambda> at a&b,c 1.toll:1:22"]);
    assert_eq!(costs.iter().map(|cost| cost.parse::<u64>().unwrap()).sum::<u64>(), report["cost"]);
    assert!(svg.contains("<title>&lt;lambda&gt; at a&amp;b,c 1.toll:1:22 (") && !svg.contains("a&b"));
}

#[test]
fn a_file_that_cannot_be_written_is_named() {
    let ran = tollgate(&["profile", "-e", "1", "--folded", "no/such/folder"]);
    ran.fails(2, &["cannot write no/such/folder"]);
    assert!(ran.out.contains("<top level>"));
}

#[test]
fn a_dash_is_no_file_to_write() {
    let folder = Folder::new();
    folder.tollgate(&["profile", "-e", "1", "--folded", "-"]).fails(2, &["name a file"]);
    assert!(!folder.0.path().join("-").exists());
}
