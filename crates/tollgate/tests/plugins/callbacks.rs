//! Functions that a script gives to the host.

use std::collections::BTreeMap;

use tollgate::{Callback, ErrorKind, Json, Limits, Step, Value};

use crate::{COLLECTING, end_of, game, loaded, loaded_by, vm_of, world};

const COUNTER: &str =
    "fn counter() { let seen = []; n => { seen.push([n]); seen.len() } }\non(counter())\non(counter())";

#[test]
fn a_callback_keeps_what_it_captures_through_collections() {
    for collecting in COLLECTING {
        let mut vm = loaded_by(game().collecting(collecting), COUNTER);
        let [one, other] = <[_; 2]>::try_from(std::mem::take(&mut world(&mut vm).handlers)).unwrap();
        for count in 1..40 {
            assert_eq!(vm.invoke::<u32>(&one, ("a long argument",)).unwrap().value, count);
            vm.collect();
        }
        assert_eq!(vm.invoke::<u32>(&other, (0,)).unwrap().value, 1);
    }
}

#[tokio::test]
async fn it_costs_the_same_plainly_in_slices_async_and_by_name() {
    let mut vm = loaded("fn total(n) { (0..n).sum(x => x) }\non(total)");
    let total = world(&mut vm).handlers[0].clone();
    let by_name = vm.call::<u32>("total", (100,)).unwrap();
    vm.start_invoke(&total, (100,)).unwrap();
    let sliced = std::iter::repeat_with(|| vm.resume::<u32>(10).unwrap()).find(|step| *step != Step::Paused);
    let Some(Step::Finished(sliced)) = sliced else { panic!() };
    let others = [sliced, vm.invoke(&total, (100,)).unwrap(), vm.invoke_async(&total, (100,)).await.unwrap()];
    assert_eq!(others.map(|outcome| (outcome.value, outcome.cost)), [(4950, by_name.cost); 3]);
    vm.set_limits(Limits::default().cost(by_name.cost));
    assert!((0..3).all(|_| vm.invoke::<u32>(&total, (100,)).is_ok()));
    assert_eq!(vm.invoke::<u32>(&total, (101,)).unwrap_err().kind(), ErrorKind::Cost);
    assert_eq!(
        vm.invoke::<u32>(&total, ()).unwrap_err().message(),
        "the callback in test.toll takes 1 argument, not 0"
    );
}

#[test]
fn it_may_lie_within_data_and_be_any_function() {
    let mut vm = vm_of(game(), "struct P(x)\n{twice: n => 2 * n, text: str, point: P}");
    let all: BTreeMap<String, Callback> = vm.run(&()).unwrap().value;
    let results = ["twice", "text", "point"].map(|name| vm.invoke::<Json>(&all[name], (4,)).unwrap().value.0);
    assert_eq!(results, ["8", r#""4""#, r#"{"x":4}"#]);
    assert_eq!(end_of("on(5)"), "type: `on`, argument 1: expected a function, found a value of type int");
    assert!(serde_json::from_str::<Callback>("null").is_err() && Value::Null.convert::<Callback>().is_err());
}

#[test]
fn it_counts_as_memory_until_the_host_drops_it() {
    let mut vm = loaded("fn add(n) { let big = 'x'.repeat(n); on(() => big.len()) }");
    vm.set_limits(Limits::default().memory(1 << 20));
    let empty = vm.collect();
    for size in [100_000, 0] {
        let refusal = (0..100_000).find_map(|_| vm.call::<()>("add", (size,)).err()).unwrap();
        assert!(refusal.kind() == ErrorKind::Memory && world(&mut vm).handlers.len() > 8);
        let handlers = std::mem::take(&mut world(&mut vm).handlers);
        std::thread::spawn(move || drop(handlers)).join().unwrap();
        assert!(vm.collect() < empty + 1_000);
    }
}

#[test]
fn it_serves_only_the_vm_and_the_state_that_it_came_from() {
    let (mut vm, mut other) = (loaded(COUNTER), loaded(COUNTER));
    let callback = world(&mut vm).handlers[0].clone();
    let refusal = |vm: &mut tollgate::Vm| {
        let error = vm.invoke::<u32>(&callback, (1,)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        error.message().to_owned()
    };
    assert!(refusal(&mut other).ends_with("it belongs to another VM") && !callback.is_stale());
    vm.load(&()).unwrap();
    assert!(refusal(&mut vm).ends_with("has forgotten the state that it belongs to") && callback.is_stale());
    let later = world(&mut vm).handlers[2].clone();
    drop(vm);
    assert!(later.is_stale());
}
