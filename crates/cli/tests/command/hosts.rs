//! What stands in for a host: declarations, the replies of a case, and journals.

use serde_json::json;
use tollgate::{Declarations, Engine, HostError, Limits, Progress, Vm};

use crate::manual::root;
use crate::{Folder, tollgate};

const DECLARATIONS: &str = r#"{"functions": {
    "stock": {"help": "How many are left.", "parameters": [{"name": "sku", "schema": {"type": "string"}}],
              "returns": {"type": "integer"}, "price": 1000}},
    "globals": {"plan": {"enum": ["gold", "plain"]}}, "constants": {"LEAST": {"value": 2}}}"#;

const RULE: &str =
    "print(plan)\nlet counts = ['mug', 'pot'].map(sku => spawn(stock, sku)).map(force)\ncounts.all(n => n >= LEAST)\n";

/// The journal and the cost of a run whose calls get these counts, of which a negative one is a failure.
fn recorded(counts: &[i64]) -> (Vec<u8>, u64) {
    let engine = Engine::builder().declare_all(&Declarations::parse(DECLARATIONS).unwrap()).build();
    let mut vm = Vm::new(&engine.compile("in production", RULE).unwrap(), Limits::default());
    vm.set_global("plan", "gold").unwrap();
    vm.set_recording(true);
    vm.start(&()).unwrap();
    assert!(matches!(vm.step::<bool>(u64::MAX), Ok(Progress::Waiting(_))));
    for (id, &count) in (0..).zip(counts) {
        if count < 0 { vm.fail(id, HostError::new("the depot is down")) } else { vm.reply(id, &count) }.unwrap();
    }
    let _ = vm.step::<bool>(u64::MAX);
    (vm.journal().unwrap().to_vec(), vm.cost())
}

fn folder() -> Folder {
    Folder::new().with("a.toll", RULE).with("host.json", DECLARATIONS)
}

#[test]
fn declarations_serve_check_estimate_and_the_guide() {
    let folder = folder().with("host.yaml", format!("\u{feff}# a host\r\n{}", DECLARATIONS.replace('\n', "\r\n")));
    folder.tollgate(&["check", "a.toll"]).fails(3, &["unknown name `stock`"]);
    for file in ["host.json", "host.yaml"] {
        folder.tollgate(&["check", "a.toll", "--strict", "--declarations", file]).prints("");
        let bound =
            folder.tollgate(&["estimate", "a.toll", "--json", "--declarations", file]).report()["bound"].as_u64();
        let cost = recorded(&[5, 5]).1;
        assert!(bound.is_some_and(|bound| (cost..2 * cost).contains(&bound)), "{bound:?}");
    }
    let wrong = folder.tollgate(&["check", "-e", "spawn(stock, 5)", "--strict", "--declarations", "host.json"]);
    wrong.fails(3, &["`sku` of `stock` must be a string"]);
    let guide = folder.tollgate(&["guide", "--declarations", "host.json"]).out;
    assert!(
        guide.starts_with(&tollgate(&["guide"]).out)
            && guide.contains("`stock(sku: string) -> int`\n  How many are left.")
    );
    folder
        .tollgate(&["run", "a.toll", "--declarations", "host.json"])
        .fails(2, &["`stock` has no body", "tollgate test"]);
    let folder = folder.with("far.json", r#"{"globals": {"g": {"$ref": "other.json"}}}"#);
    folder
        .tollgate(&["check", "-e", "g", "--declarations", "far.json"])
        .fails(0, &["far.json: `g`:", "cannot be followed"]);
    let broken =
        folder.with("bad.json", r#"{"function": {}}"#).tollgate(&["check", "a.toll", "--declarations", "bad.json"]);
    broken.fails(2, &["bad.json", "did you mean `functions`?"]);
}

#[test]
fn a_run_is_replayed_with_no_host() {
    let (journal, cost) = recorded(&[5, 1]);
    let folder = folder().with("run.journal", &journal);
    folder.tollgate(&["replay", "a.toll", "run.journal"]).prints("gold\nfalse\n");
    folder.piping(&["replay", "a.toll", "-", "--declarations", "host.json"], journal).prints("gold\nfalse\n");
    let shown = folder.tollgate(&["replay", "a.toll", "run.journal", "--explain", "--profile", "--folded", "out"]).out;
    assert!(shown.contains("[5, 1]") && shown.contains("<top level>"), "{shown}");
    let units = |line: &str| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap();
    assert_eq!(folder.read("out").lines().map(units).sum::<u64>(), cost);
    let report = folder.tollgate(&["replay", "a.toll", "run.journal", "--json", "--explain", "--profile"]).report();
    assert_eq!(
        json!([report["value"], report["cost"], report["output"], report["open"]]),
        json!([false, cost, "gold\n", []])
    );
    assert!(report["explanation"].is_object() && report["lines"].is_array(), "{report}");
    folder.tollgate(&["replay", "a.toll", "run.journal", "--limit", "500"]).fails(4, &["--limit"]);
}

#[test]
fn a_replay_shows_a_failure_and_what_was_open() {
    let folder = folder().with("failed", recorded(&[-1]).0).with("waiting", recorded(&[5]).0);
    folder
        .tollgate(&["replay", "a.toll", "failed"])
        .fails(1, &["the depot is down", "a.toll:2", r#"open: stock("pot"), request 1"#]);
    folder.tollgate(&["replay", "a.toll", "waiting"]).fails(1, &["the journal ends at cost", r#"open: stock("pot")"#]);
    let report = folder.tollgate(&["replay", "a.toll", "waiting", "--json"]).report();
    assert_eq!(json!([report["ok"], report["error"], report["output"]]), json!([false, null, "gold\n"]));
    assert_eq!(json!([report["open"][0]["function"], report["open"][0]["arguments"]]), json!(["stock", ["pot"]]));
}

#[test]
fn a_wrong_journal_is_refused() {
    let mut journal = recorded(&[5, 1]).0;
    let folder =
        folder().with("whole", &journal).with("torn", &journal[..journal.len() - 2]).with("b.toll", "stock(1)");
    let torn = folder.tollgate(&["replay", "a.toll", "torn"]);
    assert!(torn.err.contains("the last entry is not whole"), "{torn:?}");
    folder.tollgate(&["replay", "b.toll", "whole"]).fails(2, &["another script: b.toll"]);
    let renamed = folder.with("c.toll", "fetch(1)");
    renamed.tollgate(&["replay", "c.toll", "whole"]).fails(2, &["another script: c.toll"]);
    renamed.tollgate(&["replay", "a.toll", "host.json"]).fails(2, &["host.json: this is no Tollgate journal"]);
    journal[60] ^= 1;
    renamed
        .with("bad", journal)
        .tollgate(&["replay", "a.toll", "bad"])
        .fails(2, &["bad: entry 1 of the journal", "is damaged"]);
}

#[test]
fn the_stored_cases_with_a_host_pass() {
    let stored = root().join("crates/cli/tests/stored/cases/hosts");
    let (cases, host) = (stored.to_str().unwrap(), stored.join("declarations.yaml"));
    for more in [&[][..], &["--declarations", host.to_str().unwrap()]] {
        let report = tollgate(&[&["test", cases, "--json"], more].concat()).report();
        assert_eq!([&report["ok"], &report["passed"]], [&json!(true), &json!(4)], "{report:#}");
    }
}

#[test]
fn a_case_fails_on_a_call_that_it_lacks_or_one_that_is_not_made() {
    let test = |replies: &str| {
        let folder = folder().with("a.test.yaml", format!("- replies: [{replies}]"));
        folder.tollgate(&["test", "--declarations", "host.json"])
    };
    let (mug, any) = ("{function: stock, arguments: [mug], value: 3}", "{function: stock, value: 3}");
    assert_eq!(test(&format!("{any}, {any}")).status, 0);
    for (replies, wanted) in [
        (format!("{mug}, {mug}"), r#"the case has no reply for `stock("pot")`"#),
        (format!("{any}, {any}, {mug}"), r#"replies[2]: expected a call of stock("mug"), found nothing"#),
    ] {
        let ran = test(&replies);
        assert!(ran.status == 1 && ran.out.contains(wanted), "{ran:#?}");
    }
    test("{function: stock, vlaue: 3}").fails(2, &["a.test.yaml:1", "`replies[0]`", "did you mean `value`?"]);
    test("{function: stock, value: 3, error: x}").fails(2, &["a `value`, or else an `error`"]);
}

#[test]
fn a_journal_serves_a_case_after_the_rule_is_edited() {
    let folder = folder().with("run.journal", recorded(&[5, 1]).0).with("a.test.yaml", "- journal: run.journal\n");
    assert_eq!(folder.tollgate(&["test", "--update"]).status, 0);
    assert_eq!(folder.read("a.test.yaml"), "- journal: run.journal\n  value: false\n  output: |\n    gold\n");
    let folder = folder.with("a.toll", RULE.replace("'mug', 'pot'", "'pot', 'mug'"));
    assert_eq!(folder.tollgate(&["test"]).status, 0);
    let ran = folder.with("a.toll", RULE.replace("'mug', ", "")).tollgate(&["test"]);
    assert!(ran.status == 1 && ran.out.contains(r#"journal: expected a call of stock("mug")"#), "{ran:#?}");
}
