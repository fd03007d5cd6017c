//! `tollgate inspect`

use serde_json::{Value, json};

use crate::{Folder, tollgate};

const LOOP: &str =
    "fn total(items) {\n  var sum = 0\n  for item in items { sum += item.n * 2 }\n  sum\n}\ntotal(input)";

fn functions(options: &[&str]) -> Vec<Value> {
    let report = tollgate(&[&["inspect", "-e", LOOP, "--json"], options].concat()).report();
    report["functions"].as_array().unwrap().clone()
}

#[test]
fn each_block_is_entered_as_often_as_its_edges_are_taken() {
    for options in [&["--ir"][..], &["--ir", "--no-optimize"]] {
        let total = &functions(options)[1];
        let blocks = total["blocks"].as_array().unwrap();
        let mut inflow = Vec::from_iter((0..blocks.len()).map(|index| f64::from(index == 0)));
        let frequencies = Vec::from_iter(blocks.iter().map(|block| block["frequency"].as_f64().unwrap()));
        for (block, frequency) in blocks.iter().zip(&frequencies) {
            for edge in block["edges"].as_array().unwrap() {
                inflow[edge["to"].as_u64().unwrap() as usize] += frequency * edge["probability"].as_f64().unwrap();
            }
        }
        assert!(total["name"] == "total" && frequencies.iter().any(|&often| often > 10.0));
        assert!(frequencies.iter().zip(&inflow).all(|(a, b)| (a - b).abs() < 1e-3), "{frequencies:?} {inflow:?}");
    }
}

#[test]
fn frames_follow_the_policy() {
    let registers = |policy| functions(&["--bytecode", "--regalloc", policy])[1]["registers"].as_u64().unwrap();
    assert!(registers("heuristic") > registers("exact-dynamic"));
}

#[test]
fn listings_need_no_run_and_one_view() {
    for (view, part) in [("--ir", "function total("), ("--dot", "digraph"), ("--bytecode", "total: 1 parameters")] {
        let ran = tollgate(&["inspect", "-e", LOOP, view]);
        assert!(ran.status == 0 && ran.out.contains(part), "{ran:#?}");
    }
    tollgate(&["inspect", "-e", LOOP]).fails(2, &["--ir"]);
    tollgate(&["inspect", "-e", LOOP, "--ir", "--dot"]).fails(2, &["cannot be used with"]);
    assert_eq!(tollgate(&["inspect", "-e", "1 +", "--ir", "--json"]).report()["error"]["kind"], "compile");
}

#[test]
fn sites_are_shown_also_after_a_failed_run() {
    let folder = Folder::new().with("items.json", r#"[{"n": 1}, {"n": 2}, {"a": 0, "n": 3}, {"n": 4}, {"n": "x"}]"#);
    let words = ["inspect", "-e", LOOP, "--caches", "--input", "items.json"];
    let ran = folder.tollgate(&words);
    ran.fails(1, &["cannot apply `*`"]);
    assert!(ran.out.lines().any(|row| row.contains("polymorphic") && row.contains("3:35")), "{ran:#?}");
    assert!(ran.out.contains("for item in items"));

    let report = folder.tollgate(&[&words[..], &["--json"]].concat()).report();
    let field = report["sites"].as_array().unwrap().iter().find(|site| site["kind"] == "field").unwrap();
    let wanted = json!({
        "file": "<code>", "line": 3, "column": 35, "kind": "field", "state": "polymorphic", "hits": 3, "misses": 2,
    });
    assert_eq!((field, &report["ok"]), (&wanted, &json!(false)));
}
