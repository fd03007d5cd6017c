//! Errors, diagnostics and estimates, serialized.

use serde_json::{json, to_string, to_value};
use tollgate::{Engine, Schema};

use crate::{error_of, vm};

#[test]
fn an_error_has_its_kind_and_place() {
    let error = error_of(&mut vm("let m = {}\nm.size"));
    let expected = json!({"kind": "key", "message": error.message(), "file": "test.toll", "line": 2, "column": 3});
    assert_eq!(to_value(&error).unwrap(), expected);
    let error = vm("1").resume::<()>(1).unwrap_err();
    let expected = json!({"kind": "usage", "message": error.message(), "file": null, "line": null, "column": null});
    assert_eq!(to_value(&error).unwrap(), expected);
}

#[test]
fn a_thrown_value_is_written_as_a_result_would_be() {
    for (thrown, written) in [
        (
            r"{z: [1.50d, 1d / 3, 1e16, '\0é'], 1: 0..2, null: true}",
            r#"{"z":[1.50,0.3333333333333333333333333333,1e+16,"\u0000é"],"1":[0,1],"null":true}"#,
        ),
        ("[INF]", "null"),
        ("{1: 1, '1': 2}", "null"),
        ("x => x", "null"),
    ] {
        let text = to_string(&error_of(&mut vm(&format!("throw {thrown}")))).unwrap();
        assert!(text.ends_with(&format!(r#""column":1,"value":{written}}}"#)), "{text}");
    }
}

#[test]
fn a_diagnostic_has_its_severity_and_its_end() {
    let error = Engine::new().compile("a.toll", "let größe = 1\n'é' + größ").unwrap_err();
    let found = &error.diagnostics()[0];
    assert_eq!(found.end().to_string(), "a.toll:2:11");
    let expected = json!({
        "severity": "error", "message": found.message(), "help": found.help().unwrap(),
        "file": "a.toll", "line": 2, "column": 7, "end_line": 2, "end_column": 11,
        "fix": {"text": "größe", "file": "a.toll", "line": 2, "column": 7, "end_line": 2, "end_column": 11},
    });
    assert_eq!(to_value(found).unwrap(), expected);

    let program = Engine::new().compile("a.toll", "'two\r\nlines'\r\n1").unwrap();
    let found = to_value(&program.warnings()[0]).unwrap();
    assert_eq!(
        json!([found["severity"], found["line"], found["end_line"], found["end_column"]]),
        json!(["warning", 1, 2, 7])
    );
}

#[test]
fn an_estimate_has_its_bound_or_the_reason_for_none() {
    let estimate = |source| Engine::new().compile("a.toll", source).unwrap().estimate(&Schema::any());
    let bounded = estimate("1");
    let lines = json!([{"file": "a.toll", "line": 1, "cost": bounded.lines()[0].cost}]);
    let expected = json!({"expected": bounded.expected(), "bound": bounded.bound().unwrap(), "lines": lines});
    assert_eq!(to_value(&bounded).unwrap(), expected);

    let endless = estimate("\nwhile input {}");
    let (found, why) = (to_value(&endless).unwrap(), endless.bound().unwrap_err());
    assert_eq!(found.get("bound"), Some(&json!(null)));
    assert_eq!(json!([found["unbounded"]["reason"], found["unbounded"]["line"]]), json!([why.reason, 2]));
    let failing = to_value(estimate("throw 1")).unwrap();
    assert_eq!(failing["certain_failure"], json!({"file": "a.toll", "line": 1, "column": 1}));
}
