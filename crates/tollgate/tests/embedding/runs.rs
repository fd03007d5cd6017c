//! Whole runs: isolation, limits, printing, slices and cancelling.

use std::error::Error as _;
use std::sync::mpsc;
use std::{io, thread};

use tollgate::{CancelHandle, Engine, Error, ErrorKind, Limits, Price, Program, RegisterAlloc, Step, Value, Vm};

use crate::{error_of, vm, vm_of};

const BUSY: &str = "var sum = 0\nfor i in 0..200 { sum += [i, 1].map(x => x * x).sum(); if i == 99 { print(i) } }\nsum";

#[test]
fn the_types_cross_threads() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<(Engine, Program, Error, Value, CancelHandle)>();
    let program = Engine::new().compile("a.toll", "input * 2").unwrap();
    let threads = [1, 2].map(|n| {
        let mut vm = Vm::new(&program, Limits::default());
        thread::spawn(move || vm.run::<i64>(&n).unwrap().value)
    });
    assert_eq!(threads.map(|thread| thread.join().unwrap()), [2, 4]);
}

#[test]
fn nothing_of_one_run_shows_in_the_next() {
    let engine = Engine::builder().constant("SEEN", [0]).global("tags").build();
    let mut vm =
        vm_of(&engine, "var n = 0\nfn bump() { n += 1 }\nbump(); SEEN.push(1); tags.push(n); print(n)\n[SEEN, tags]");
    vm.set_global("tags", [7]).unwrap();
    let [first, second] = [(); 2].map(|()| vm.run::<Value>(&()).unwrap());
    assert_eq!((first.value.to_string(), &*first.output), ("[[0, 1], [7, 1]]".to_owned(), "1\n"));
    assert_eq!((first.value, first.cost, first.output), (second.value, second.cost, second.output));
}

#[test]
fn a_global_is_null_until_set_and_must_be_declared() {
    let mut vm = vm_of(&Engine::builder().constant("MAX", 5).global("tenant").build(), "tenant ?? MAX");
    assert_eq!(vm.run::<Value>(&()).unwrap().value, Value::Int(5));
    vm.set_global("tenant", "acme").unwrap();
    assert_eq!(vm.run::<String>(&()).unwrap().value, "acme");
    assert_eq!(["MAX", "other"].map(|name| vm.set_global(name, 1).unwrap_err().kind()), [ErrorKind::Usage; 2]);
}

#[test]
fn the_cost_limit_is_exact_and_a_stop_harms_nothing() {
    let mut vm = vm(BUSY);
    let cost = vm.run::<i64>(&()).unwrap().cost;
    vm.set_limits(Limits::default().cost(cost - 1));
    let error = error_of(&mut vm);
    assert_eq!((error.kind(), error.cost(), error.output()), (ErrorKind::Cost, cost - 1, "99\n"));
    vm.set_limits(Limits::default().cost(cost));
    assert_eq!(vm.run::<i64>(&()).unwrap().cost, cost);
}

#[test]
fn engine_options_change_no_result_or_cost() {
    let run =
        |engine: Engine| vm_of(&engine, BUSY).run::<i64>(&()).map(|outcome| (outcome.value, outcome.cost)).unwrap();
    for builder in [
        Engine::builder().optimize(false),
        Engine::builder().caches(false),
        Engine::builder().register_alloc(RegisterAlloc::Heuristic),
        Engine::builder().register_alloc(RegisterAlloc::ExactStatic),
    ] {
        assert_eq!(run(builder.build()), run(Engine::new()));
    }
}

#[test]
fn captured_output_counts_as_memory() {
    let mut vm = vm("while true { print('a line of some length') }");
    vm.set_limits(Limits::default().memory(1 << 16));
    let error = error_of(&mut vm);
    assert!(error.kind() == ErrorKind::Memory && error.output().len() < 1 << 17);
}

#[test]
fn a_sink_takes_each_line_and_may_end_the_run() {
    let mut vm = vm("print(1, 'a')\ntry { print('refused') } catch { print('caught') }");
    let (sender, lines) = mpsc::channel();
    vm.on_print(move |line| match line {
        "refused\n" => Err(io::ErrorKind::StorageFull.into()),
        _ => sender.send(line.to_owned()).map_err(io::Error::other),
    });
    let error = error_of(&mut vm);
    assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["1 a\n"]);
    assert_eq!((error.kind(), error.output()), (ErrorKind::Aborted, ""));
    assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::StorageFull);
}

#[test]
fn slices_on_many_threads_give_the_same_result_and_cost() {
    let mut vm = vm(BUSY);
    let whole = vm.run::<i64>(&()).unwrap();
    for slice in [0, 97, whole.cost / 3] {
        vm.start(&()).unwrap();
        let mut pauses = 0;
        let sliced = loop {
            let step = match pauses {
                0..3 => thread::scope(|scope| scope.spawn(|| vm.resume::<i64>(slice)).join().unwrap()),
                _ => vm.resume(slice),
            };
            match step.unwrap() {
                Step::Paused => pauses += 1,
                Step::Finished(outcome) => break outcome,
            }
        };
        assert!(pauses >= 2);
        assert_eq!((sliced.value, sliced.cost, &sliced.output), (whole.value, whole.cost, &whole.output));
    }
}

#[test]
fn host_calls_do_not_stretch_a_slice() {
    let mut vm = vm_of(&Engine::builder().function("tick", Price::flat(100), || ()).build(), "while true { tick() }");
    vm.start(&()).unwrap();
    assert_eq!(vm.resume::<()>(10_000).unwrap(), Step::Paused);
    assert!((9_000..11_000).contains(&vm.cost()), "{}", vm.cost());
}

#[test]
fn a_paused_run_can_be_abandoned_but_an_ended_one_not_resumed() {
    let mut vm = vm("print('start')\nwhile input {}\n1");
    assert_eq!(vm.resume::<i64>(10).unwrap_err().kind(), ErrorKind::Usage);
    vm.start(&true).unwrap();
    assert_eq!(vm.resume::<i64>(10_000).unwrap(), Step::Paused);
    assert_eq!(vm.run::<i64>(&false).unwrap().output, "start\n");
    assert_eq!(vm.resume::<i64>(10).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn a_handle_cancels_one_run_from_another_thread() {
    let mut vm = vm("print('running')\nwhile input { try { while true {} } catch {} }\n(0..300_000).sum(n => 1)");
    vm.set_limits(Limits::default().cost(u64::MAX));
    let (sender, started) = mpsc::channel();
    vm.on_print(move |_| sender.send(()).map_err(io::Error::other));
    let handle = vm.cancel_handle();
    let canceller = thread::spawn(move || {
        started.recv().unwrap();
        handle.cancel();
        (handle, started)
    });
    assert_eq!(vm.run::<i64>(&true).unwrap_err().kind(), ErrorKind::Cancelled);
    let (handle, _started) = canceller.join().unwrap();
    handle.cancel();
    assert_eq!(vm.run::<i64>(&false).unwrap().value, 300_000);
}

#[test]
fn a_cancel_before_the_run_is_not_lost() {
    let mut vm = vm("1");
    vm.cancel_handle().cancel();
    assert_eq!(error_of(&mut vm).kind(), ErrorKind::Cancelled);
    assert_eq!(vm.run::<i64>(&()).unwrap().value, 1);
}
