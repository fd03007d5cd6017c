//! `--schema` and the caps, on the commands that run.

use serde_json::json;

use crate::{Folder, tollgate};

const ORDER: &str = "
type: object
properties:
  lines:
    type: array
    items: {properties: {qty: {type: number, maximum: 99}}}
";

const API: &str = "
openapi: 3.0.3
components:
  schemas:
    Count: {type: integer, maximum: 9}
    Counts: {type: array, items: {$ref: '#/components/schemas/Count'}}
";

fn folder() -> Folder {
    let folder = Folder::new().with("order.yaml", ORDER).with("api.yaml", API);
    folder.with("large.json", r#"{"lines": [{"qty": 1.50}, {"qty": 100}]}"#)
}

#[test]
fn every_command_that_runs_refuses_a_misfit_before_anything_is_printed() {
    let message = "input.lines[1].qty: expected at most 99, found 100";
    for command in [&["run"][..], &["profile"], &["inspect", "--caches"], &["run", "--decimals"]] {
        let words = [command, &["-e", "print(1)", "-i", "large.json", "--schema", "order.yaml"]].concat();
        let ran = folder().tollgate(&words);
        assert_eq!((ran.status, &*ran.out, ran.err), (2, "", format!("error: large.json: {message}\n")));
        let report = folder().tollgate(&[&words[..], &["--json"]].concat()).report();
        let error = json!({"kind": "input", "message": message, "file": "large.json", "line": null, "column": null});
        assert_eq!(report["error"], error);
    }
}

#[test]
fn a_cap_needs_no_schema() {
    for (flag, most) in [("--max-items", 2), ("--max-length", 3), ("--max-input", 9)] {
        let run = |most: u32| {
            Folder::new().piping(&["run", "-e", "input", "-i", "-", flag, &most.to_string()], r#"[ "abc", 1 ]"#)
        };
        run(most).prints("[\"abc\", 1]\n");
        run(most - 1).fails(2, &[&format!("at most {} ", most - 1), "the cap"]);
    }
}

#[test]
fn no_input_is_null_which_must_fit_too() {
    folder().tollgate(&["run", "-e", "1", "-s", "order.yaml"]).fails(2, &["input: expected a map, found null"]);
}

#[test]
fn a_line_that_does_not_fit_spoils_no_other() {
    let words = ["run", "-e", "input.sum()", "--lines", "-s", "api.yaml#/components/schemas/Counts"];
    let ran = folder().piping(&words, "[1]\n[2, 10]\n[3]\n");
    let told = "error: <stdin>:2: input[1]: expected at most 9, found 10\n";
    assert_eq!((ran.status, &*ran.out, &*ran.err), (2, "1\n3\n", told));
}

#[test]
fn a_pointer_picks_a_schema_and_a_hash_may_be_in_a_name() {
    let folder = folder().with("c#/api.yaml", API);
    let run = |schema| folder.piping(&["run", "-e", "input", "-i", "-", "-s", schema], "7");
    run("c#/api.yaml#/components/schemas/Count").prints("7\n");
    run("c#/api.yaml").fails(2, &["c#/api.yaml: ", "#/components/schemas/Count, #/components/schemas/Counts"]);
    run("none.yaml#/a").fails(2, &["none.yaml: cannot read the file"]);
}

#[test]
fn a_schemas_warnings_go_to_standard_error() {
    let ran = folder().tollgate(&["estimate", "-e", "1", "-s", "large.json", "--json"]);
    assert!(ran.out.starts_with('{') && ran.out.lines().count() == 1, "{ran:?}");
    ran.fails(0, &["warning: large.json: this has no keyword"]);
}

#[test]
fn only_one_thing_can_come_from_standard_input() {
    tollgate(&["run", "-e", "1", "--lines", "--schema=-#/a"]).fails(2, &["standard input"]);
    tollgate(&["run", "-", "-s", "-"]).fails(2, &["the script and its schema cannot both"]);
}
