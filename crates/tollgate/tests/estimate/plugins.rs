//! The bound on a plugin's call holds whatever calls came before.

use serde::de::IgnoredAny;
use serde_json::json;
use tollgate::{Engine, ErrorKind, Estimator, Limits, Schema, Vm};

use crate::schema;

const PLUGIN: &str = "
let rates = [1, 2, 3]
let log = []
var width = 1
fn quote(ns) { ns.map(n => rates.sum() * n) }
fn note(n) { log.push(n) }
fn notes() { log.map(n => 1).len() }
fn widen() { width = 500; throw 'after the change' }
fn rule() { '-'.repeat(width) }
";

#[test]
fn a_call_is_bounded_by_its_arguments_and_by_what_other_calls_can_leave() {
    let program = Engine::new().compile("plugin", PLUGIN).unwrap();
    let estimate =
        |name, arguments: &[Schema]| Estimator::new().estimate_call(&program, &Schema::any(), name, arguments);
    let mut vm = Vm::new(&program, Limits::default());
    vm.load(&()).unwrap();

    let digits =
        schema(&json!({"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 9}, "maxItems": 40}));
    let cost = vm.call::<IgnoredAny>("quote", (vec![9; 40],)).unwrap().cost;
    assert!((cost..2 * cost).contains(&estimate("quote", &[digits]).unwrap().bound().unwrap()));

    vm.call::<IgnoredAny>("widen", ()).unwrap_err();
    let cost = vm.call::<IgnoredAny>("rule", ()).unwrap().cost;
    assert!((cost..2 * cost).contains(&estimate("rule", &[]).unwrap().bound().unwrap()));

    assert!(estimate("notes", &[]).unwrap().bound().unwrap_err().reason.contains("earlier calls"));
    assert_eq!([estimate("gone", &[]), estimate("note", &[])].map(|it| it.unwrap_err().kind()), [ErrorKind::Usage; 2]);
}
