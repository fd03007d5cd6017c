//! `tollgate test`

use serde_json::json;

use crate::manual::root;
use crate::{Folder, Ran, tollgate};

const FEE: &str = "assert(input.qty > 0)\nif input.qty >= 10 {\n  {fee: 0}\n} else {\n  {fee: 4.95d}\n}\n";

fn test(rule: &str, cases: &str, flags: &[&str]) -> Ran {
    Folder::new().with("a.toll", rule).with("a.test.yaml", cases).tollgate(&[&["test"], flags].concat())
}

/// The messages of the failures of the one case.
fn failures(rule: &str, case: &str) -> Vec<String> {
    let ran = test(rule, &format!("- {{{case}}}"), &["--json", "--limit", "10k"]);
    let failures = ran.report()["files"][0]["cases"][0]["failures"].as_array().unwrap().clone();
    assert_eq!(ran.status, i32::from(!failures.is_empty()));
    failures.iter().map(|failure| failure["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_examples_pass_their_cases_which_run_every_line() {
    let examples = root().join("examples");
    let report = tollgate(&["test", examples.to_str().unwrap(), "--json"]).report();
    assert_eq!(report["ok"], true, "{report:#}");
    let files = report["files"].as_array().unwrap();
    assert!(files.iter().flat_map(|file| file["not_run"].as_array().unwrap()).all(|gaps| gaps["lines"] == json!([])));
    for entry in examples.read_dir().unwrap() {
        let path = entry.unwrap().path().display().to_string();
        if path.ends_with(".toll") {
            assert!(files.iter().any(|file| file["rule"] == path), "{path} has no cases");
            tollgate(&["check", &path]).prints("");
        }
    }
}

#[test]
fn the_files_of_earlier_releases_are_read() {
    let stored = root().join("crates/cli/tests/stored/cases/0.1");
    let report = tollgate(&["test", stored.to_str().unwrap(), "--json", "--prices", "v1"]).report();
    assert_eq!([&report["ok"], &report["passed"]], [&json!(true), &json!(12)], "{report:#}");
}

#[test]
fn a_report_has_each_cost_each_failure_and_the_lines_not_run() {
    let cost = |input| {
        let ran = Folder::new().piping(&["run", "-e", FEE, "-i", "-", "--json"], input);
        ran.report()["cost"].clone()
    };
    let cases =
        "- name: none\n  input: {qty: 0}\n  error: assert\n\n- name: one pays\n  input: {qty: 1}\n  value: {fee: 5}\n";
    let (none, one) = (cost(r#"{"qty": 0}"#), cost(r#"{"qty": 1}"#));
    let shown = format!(
        "a.test.yaml\n  ok      none      cost {none}\n  FAILED  one pays  cost {one}\n          \
         a.test.yaml:5: value.fee: expected 5, found 4.95\n  not run: line 3 of a.toll\n\n1 passed, 1 failed\n"
    );
    for saved in [cases.to_owned(), format!("\u{feff}{}", cases.replace('\n', "\r\n"))] {
        let ran = test(FEE, &saved, &[]);
        assert_eq!((ran.status, &*ran.out, &*ran.err), (1, &*shown, ""));
    }
    let failure =
        json!({"path": "value.fee", "expected": "5", "found": "4.95", "message": "value.fee: expected 5, found 4.95"});
    let file = json!({"file": "a.test.yaml", "rule": "a.toll", "error": null,
        "cases": [{"name": "none", "line": 1, "ok": true, "updated": false, "cost": none, "failures": []},
                  {"name": "one pays", "line": 5, "ok": false, "updated": false, "cost": one, "failures": [failure]}],
        "not_run": [{"file": "a.toll", "lines": [3], "partly": []}]});
    assert_eq!(test(FEE, cases, &["--json"]).report(), json!({"ok": false, "passed": 1, "failed": 1, "files": [file]}));
}

#[test]
fn numbers_compare_as_in_a_script() {
    for (rule, value, is_equal) in [
        ("1", "1.0", true),
        ("1.50d", "1.5", true),
        ("0.1 + 0.2", "0.30000000000000004", true),
        ("0.1 + 0.2", "0.3", false),
        ("0.1", "0.10000000000000001", true),
        ("1d / 3", "0.3333333333333333", false),
        ("9007199254740993", "9007199254740992", false),
        ("1e300", "1e300", true),
        ("1", "'1'", false),
        ("INF - INF", "nan", false),
        ("0", "null", false),
    ] {
        assert_eq!(failures(rule, &format!("value: {value}")).is_empty(), is_equal, "{rule} and {value}");
    }
}

#[test]
fn each_difference_has_its_path_and_both_sides() {
    let found = failures("{a: [1, {'b c': 2}], extra: null}", "value: {a: [1, {b c: 3}, 4], gone: x}");
    let wanted = [
        "value.a[1][\"b c\"]: expected 3, found 2",
        "value.a[2]: expected 4, found nothing",
        "value.gone: expected \"x\", found nothing",
        "value.extra: expected nothing, found null",
    ];
    assert_eq!(found, wanted);
    assert_eq!(failures("(0..99).to_list()", "value: []").len(), 10);
    assert_eq!(failures("print(1); print(2)", r#"output: "1\n3\n""#), ["output, line 2: expected \"3\", found \"2\""]);
    assert_eq!(failures("print()", "output: ''"), ["output, line 1: expected nothing, found \"\""]);
    assert_eq!(failures("throw 1", "error: thrown, value: 2"), ["value: expected 2, found 1"]);
    assert_eq!(failures("7", "error: key"), ["expected an error of kind `key`, found the value 7"]);
    let [asserted] = &failures("assert(input == 2)", "input: 1")[..] else { panic!() };
    assert!(asserted.contains("kind `assert`: a.toll:1:1") && asserted.contains("the left side is 1"), "{asserted}");
    assert!(failures("while true {}", "name: x")[0].contains("cost limit of 10,000"));
    assert!(failures("while true {}", "error: cost").is_empty());
}

#[test]
fn a_case_may_cost_exactly_its_most() {
    let cost = tollgate(&["run", "-e", "[input]", "--json"]).report()["cost"].as_u64().unwrap();
    assert!(failures("[input]", &format!("max_cost: {cost}")).is_empty());
    let over = format!("max_cost: expected at most {}, found {cost}", cost - 1);
    assert_eq!(failures("[input]", &format!("max_cost: {}", cost - 1)), [over]);
}

#[test]
fn a_file_that_is_wrong_is_refused_at_its_line() {
    for (cases, words) in [
        ("- name: a\n- name: b\n  vaule: 1", "a.test.yaml:3: a case has no key `vaule`; did you mean `value`?"),
        ("- mocks: []", "no key `mocks`"),
        ("- error: asert", "`asert` is none of `type`"),
        ("- {error: key, value: 1}", "has no value"),
        ("- {input: 1, input_file: a}", "not both"),
        ("- output: 42", "put it in quotes"),
        ("- max_cost: -1", "`max_cost`: expected a whole number"),
        ("- input_file: gone.json", "gone.json: cannot read"),
        ("- {input_file: a.toll, error: input}", "a.toll:1:1: invalid JSON"),
        ("- name: a\n- 1", "a.test.yaml:2: a case is a map"),
        ("[]", "one at least"),
        ("cases: []", "expected a list of cases"),
        ("# none yet\n", "expected a list of cases"),
        ("- name: a\n---\n- name: b", "a.test.yaml:3: a second YAML document"),
        ("- name: [", "invalid YAML"),
    ] {
        test(FEE, cases, &[]).fails(2, &[words]);
    }
    let json = |cases: &str| Folder::new().with("a.toll", FEE).with("a.test.json", cases).tollgate(&["test"]);
    json("[{\"name\": \"a\",\n\"name\": \"b\"}]").fails(2, &["`name` comes twice"]);
    json("[{},\n]").fails(2, &["a.test.json:2:1: invalid JSON"]);
    json(&"[".repeat(100_000)).fails(2, &["127"]);
}

#[test]
fn inputs_are_held_to_the_schema_beside_the_rule() {
    let folder = Folder::new()
        .with("a.toll", "type(input.qty)")
        .with("a.schema.yaml", "properties: {qty: {type: number, maximum: 9}}")
        .with("a.test.yaml", "- {input: {qty: 0.5}, value: decimal}\n- {input: {qty: 10}, value: int}");
    let ran = folder.tollgate(&["test", "--decimals"]);
    assert!(ran.status == 1 && ran.out.contains("kind `input`: input.qty") && ran.out.contains("1 passed"), "{ran:#?}");
}

#[test]
fn rules_files_and_folders_lead_to_each_file_once() {
    let folder = ["a", "sub/b.v2", ".git/c"].iter().fold(Folder::new(), |folder, name| {
        folder.with(&format!("{name}.toll"), "1").with(&format!("{name}.test.yml"), "- value: 1")
    });
    let folder = folder.with("lone.toll", "1").with("sub/tsconfig.test.json", "{}");
    for (paths, passed) in [(&[][..], 2), (&["sub/b.v2.toll"], 1), (&["a.test.yml", "./a.toll", "sub/.."], 2)] {
        let ran = folder.tollgate(&[&["test"], paths].concat());
        assert!(ran.status == 0 && ran.out.ends_with(&format!("\n{passed} passed, 0 failed\n")), "{ran:#?}");
    }
    folder.tollgate(&["test"]).fails(0, &["sub/tsconfig.test.json is not run"]);
    assert_eq!(Folder::new().with("é.toll", "1").with("é.Test.YAML", "- value: 2").tollgate(&["test"]).status, 1);
    folder.tollgate(&["test", "lone.toll"]).fails(2, &["found no cases"]);
    folder.tollgate(&["test", "gone"]).fails(2, &["gone: cannot read"]);
    assert_eq!(Folder::new().tollgate(&["test", "--json"]).report()["error"]["kind"], "input");

    let ran = folder.with("a.toll", "1 +").tollgate(&["test"]);
    ran.fails(3, &["a.toll:1:"]);
    assert!(ran.out.ends_with("1 passed, 0 failed, 1 file with an error\n"), "{ran:#?}");
}

#[test]
fn lines_that_cost_nothing_and_those_of_modules_are_counted() {
    let rule = "import 'm.toll' as m\nlet a = match input {\n  1 => 'one'\n  2 => 'two'\n  _ => 0\n}\n\
                let b = input ?? throw 'none'\nif false {\n  print([\n    a])\n}\nm.f(b)";
    let folder = Folder::new()
        .with("a.toll", rule)
        .with("m.toll", "fn f(n) { n }\nfn g() {\n  1\n}")
        .with("a.test.yaml", "- input: 1\n- input: 3");
    let gaps =
        json!([{"file": "a.toll", "lines": [4, 9, 10], "partly": [7]}, {"file": "m.toll", "lines": [3], "partly": []}]);
    assert_eq!(folder.tollgate(&["test", "--json"]).report()["files"][0]["not_run"], gaps);
    assert!(folder.tollgate(&["test"]).out.contains("not run: lines 4, 9-10 of a.toll\n  run only in part: line 7 of"));
}

#[test]
fn names_and_values_stay_text_in_every_report() {
    let folder = Folder::new()
        .with("a.toll", "']]></failure>'")
        .with("a.test.json", r#"[{"name": "<b>&\"\u001b[2J\uffff", "value": 1}, {"name": "fine"}]"#)
        .with("b.toll", "1 +")
        .with("b.test.json", "[{}]");
    let ran = folder.tollgate(&["test", "--junit", "out.xml"]);
    assert!(ran.status == 3 && !ran.out.contains('\u{1b}'), "{ran:#?}");
    let xml = folder.read("out.xml");
    for part in [
        r#"<testsuites name="tollgate" tests="3" "#,
        r#"failures="1" errors="1""#,
        "<testcase name=\"&lt;b&gt;&amp;&quot;␛[2J\u{fffd}\" classname=\"a.toll\">",
        "]]&gt;&lt;/failure&gt;",
        r#"<property name="cost" "#,
        r#"<error message="b.toll:1:"#,
    ] {
        assert!(xml.contains(part), "{part} in {xml}");
    }
    assert_eq!(
        folder.tollgate(&["test", "--json"]).report()["files"][0]["cases"][0]["name"],
        "<b>&\"\u{1b}[2J\u{ffff}"
    );
}

#[test]
fn a_report_never_replaces_a_rule_or_its_cases() {
    let folder = Folder::new().with("a.toll", "1").with("a.test.yaml", "- value: 1");
    for name in ["a.toll", "a.test.yaml", "."] {
        folder.tollgate(&["test", "--junit", name]).fails(2, &[&format!("--junit report.xml {name}")]);
    }
    assert_eq!([folder.read("a.toll"), folder.read("a.test.yaml")], ["1", "- value: 1"]);
}

#[test]
fn long_texts_are_shown_where_they_differ() {
    let (long, near) = ("é".repeat(300), "é".repeat(50));
    let sides = format!("expected …{near}b\", found …{near}a\"");
    let found = failures(&format!("print('{long}a'); '{long}a'"), &format!("value: {long}b, output: {long}b"));
    assert_eq!(found, [format!("value: {sides}"), format!("output, line 1: {sides}")]);
}

#[test]
fn a_result_that_is_no_data_fails_with_a_kind_that_a_case_can_name() {
    assert!(failures("x => x", "error: value").is_empty());
}
