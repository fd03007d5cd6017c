//! Replies, globals and the arguments of calls pass the door as inputs do.

use serde_json::json;
use tollgate::{Engine, ErrorKind, Limits, Price, Schema, Vm};

use crate::schema;

fn pair() -> Schema {
    schema(&json!({"type": "array", "items": {"type": "integer"}})).max_items(2)
}

fn engine() -> Engine {
    let builder = Engine::builder().function("rows", Price::flat(1), |count: usize| vec![1; count]);
    let builder = builder.async_function("later", Price::flat(1), |count: usize| async move { vec![1; count] });
    builder.global("table").describe("rows", pair()).describe("later", pair()).describe("table", pair()).build()
}

fn tied(source: &str) -> Vm {
    Vm::new(&engine().compile("test.toll", source).unwrap().with_schema(&Schema::any()), Limits::default())
}

#[test]
fn a_reply_that_does_not_fit_ends_the_run_whatever_the_script_catches() {
    let source = "try { rows(input).len() } catch { -1 }";
    assert_eq!(tied(source).run::<i64>(&2).unwrap().value, 2);
    let error = tied(source).run::<i64>(&3).unwrap_err();
    let message = "`rows`, reply: expected at most 2 items, which is the cap, found 3";
    assert_eq!((error.kind(), error.message(), error.location().unwrap().column), (ErrorKind::Input, message, 7));

    let untied = engine().compile("test.toll", source).unwrap();
    assert_eq!(Vm::new(&untied, Limits::default()).run::<i64>(&3).unwrap().value, 3);
}

#[tokio::test]
async fn so_does_the_reply_of_a_future() {
    let mut vm = tied("later(input).len()");
    assert_eq!(vm.run_async::<i64>(&3).await.unwrap_err().kind(), ErrorKind::Input);
    assert_eq!(vm.run_async::<i64>(&2).await.unwrap().value, 2);
}

#[test]
fn a_global_is_checked_whenever_the_script_gets_it() {
    let mut vm = tied("fn count() { table.len() }");
    assert_eq!(vm.load(&()).unwrap_err().message(), "table: expected a list, found null");
    vm.set_global("table", [1, 2]).unwrap();
    vm.load(&()).unwrap();
    vm.set_global("table", [1.5]).unwrap();
    for _ in 0..2 {
        assert_eq!(vm.call::<i64>("count", ()).unwrap_err().message(), "table[0]: expected an integer, found 1.5");
    }
}

#[test]
fn the_arguments_of_a_call_are_checked_before_it_changes_anything() {
    let source = "var total = 0\nfn add(name, all) { total += all.sum(); total }\nfn other(x) { x }";
    let program = Engine::new().compile("test.toll", source).unwrap();
    let program = program.with_call_schemas("add", &[Schema::any(), pair()]).with_call_schemas("other", &[]);
    let mut vm = Vm::new(&program, Limits::default());
    vm.load(&()).unwrap();
    let error = vm.call::<i64>("add", ("a", [1, 2, 3])).unwrap_err();
    let message = "arguments[1]: expected at most 2 items, which is the cap, found 3";
    assert_eq!((error.kind(), error.message(), error.cost()), (ErrorKind::Input, message, 0));
    assert_eq!(vm.call::<i64>("add", ("a", [1, 2])).unwrap().value, 3);
    assert_eq!(vm.call::<i64>("other", (1,)).unwrap_err().kind(), ErrorKind::Usage);
}
