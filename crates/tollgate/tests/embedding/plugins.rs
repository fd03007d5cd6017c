//! Scripts that are loaded once and called many times.

use tollgate::{Engine, ErrorKind, Limits, Step, Value};

use crate::{vm, vm_of};

const TALLY: &str = "
let seen = {}
let double = n => n * 2
fn note(name, count) { seen[name] = (seen[name] ?? 0) + count; print(name); seen[name] }
fn spin() { seen.spun = 1; while true {} }
fn all() { seen }
";

#[test]
fn calls_keep_state_and_each_has_a_fresh_limit() {
    let mut plugin = vm(TALLY);
    plugin.set_limits(Limits::default().cost(2_000));
    plugin.load(&()).unwrap();
    for round in 1..=1000 {
        let outcome = plugin.call::<i64>("note", ("a rather long name", 2)).unwrap();
        assert_eq!((outcome.value, &*outcome.output), (2 * round, "a rather long name\n"));
    }
    assert_eq!(plugin.call::<i64>("double", &[Value::Int(21)][..]).unwrap().value, 42);
}

#[test]
fn a_failed_call_keeps_its_changes_and_a_new_load_forgets_them() {
    let mut plugin = vm(TALLY);
    plugin.set_limits(Limits::default().cost(2_000));
    plugin.load(&()).unwrap();
    assert_eq!(plugin.call::<()>("spin", ()).unwrap_err().kind(), ErrorKind::Cost);
    assert_eq!(plugin.call::<()>("note", ([1], 1)).unwrap_err().kind(), ErrorKind::Type);
    assert_eq!(plugin.call::<Value>("all", ()).unwrap().value.to_string(), r#"{"spun": 1}"#);
    plugin.load(&()).unwrap();
    assert_eq!(plugin.call::<Value>("all", ()).unwrap().value.to_string(), "{}");
}

#[test]
fn only_the_functions_of_a_loaded_script_can_be_called() {
    let mut plugin = vm(TALLY);
    assert_eq!(plugin.call::<Value>("all", ()).unwrap_err().kind(), ErrorKind::Usage);
    plugin.load(&()).unwrap();
    assert_eq!(["note", "double", "seen", "other"].map(|name| plugin.has_function(name)), [true, true, false, false]);
    let error = plugin.call::<()>("notes", ()).unwrap_err();
    assert_eq!((error.message(), error.help()), ("test.toll has no function `notes`", Some("did you mean `note`?")));

    let mut broken = vm("fn f() { 1 }\nassert(input)");
    broken.load(&true).unwrap();
    assert!(broken.load(&false).is_err() && !broken.has_function("f"));
}

#[test]
fn a_wrong_number_of_arguments_is_not_blamed_on_a_line_of_the_script() {
    let mut plugin = vm("struct Pair(a, b)\nfn add(a, b) { a + b }\nlet join = (a, b) => a + b");
    assert!(plugin.program().warnings().is_empty());
    plugin.load(&()).unwrap();
    for name in ["Pair", "add", "join"] {
        let error = plugin.call::<Value>(name, (1,)).unwrap_err();
        assert_eq!((error.kind(), error.cost()), (ErrorKind::Usage, 0));
        assert_eq!(error.to_string(), format!("`{name}` in test.toll takes 2 arguments, not 1"));
        assert!(plugin.call::<Value>(name, (1, 2)).is_ok());
    }
}

#[test]
fn a_global_can_change_between_calls() {
    let mut plugin = vm_of(&Engine::builder().global("user").build(), "fn who() { [input, user] }");
    plugin.load(&"config").unwrap();
    for user in ["ana", "bo"] {
        plugin.set_global("user", user).unwrap();
        assert_eq!(plugin.call::<[String; 2]>("who", ()).unwrap().value, ["config", user]);
    }
}

#[test]
fn state_survives_collections_and_a_stop_on_memory() {
    let source = "let kept = [[7]]\nlet size = xs => xs.len() + kept[0][0]\nfn hog() { let xs = []; while true { xs.push([1]) } }";
    let mut plugin = vm(source);
    plugin.set_limits(Limits::default().memory(100_000));
    plugin.load(&()).unwrap();
    for _ in 0..20 {
        assert_eq!(plugin.call::<i64>("size", (vec![0; 3000],)).unwrap().value, 3007);
    }
    assert_eq!(plugin.call::<()>("hog", ()).unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(plugin.call::<i64>("size", (vec![0; 3000],)).unwrap().value, 3007);
}

#[test]
fn a_call_can_be_sliced_or_abandoned() {
    let mut plugin = vm("lazy let slow = (0..1000).sum(n => n)\nfn get() { slow }");
    plugin.load(&()).unwrap();
    plugin.start_call("get", ()).unwrap();
    assert_eq!(plugin.resume::<i64>(500).unwrap(), Step::Paused);
    assert_eq!(plugin.call::<i64>("get", ()).unwrap().value, 499_500);
}
