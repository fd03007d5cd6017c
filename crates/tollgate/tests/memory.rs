//! What a reused VM holds, as the allocator sees it. The count is the whole process's, so this file has one test.

use std::alloc::System;
use std::collections::BTreeMap;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tollgate::{Engine, Limits, Price, Value, Vm};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The most that is held after any of `runs`.
fn most_held(runs: std::ops::Range<u32>, mut run: impl FnMut(u32)) -> usize {
    let held = |number| {
        run(number);
        let stats = ALLOCATOR.stats();
        stats.bytes_allocated - stats.bytes_deallocated
    };
    runs.map(held).max().unwrap()
}

#[test]
fn a_reused_vm_stops_growing() {
    let engine = Engine::builder().function("label", Price::flat(1), |n: i64| format!("item number {n:09}")).build();
    let source = "fn note(m) { let loop = [m]; loop.push(loop); m.values().map(label) }\nprint(input.len())\nassert(input.n % 7 > 0)\nnote(input)";
    let mut vm = Vm::new(&engine.compile("a.toll", source).unwrap(), Limits::default());

    let mut run = |n: u32| assert_eq!(vm.run::<Value>(&BTreeMap::from([("n", n)])).is_ok(), !n.is_multiple_of(7));
    let early = most_held(0..1_000, &mut run);
    assert!(most_held(1_000..30_000, &mut run) <= early);

    // Keys that never repeat fill the table of shapes, which has a cap.
    let mut run = |n: u32| {
        drop(vm.run::<Value>(&BTreeMap::from([("n".to_owned(), 1), (format!("unique key {n:09}"), n)])).unwrap())
    };
    let early = most_held(0..10_000, &mut run);
    assert!(most_held(10_000..30_000, &mut run) <= early);

    // A plugin's garbage waits for a collection, so its peak comes later.
    vm.load(&BTreeMap::from([("n", 1)])).unwrap();
    let mut call = |n: u32| drop(vm.call::<Value>("note", (BTreeMap::from([("n", n)]),)).unwrap());
    let early = most_held(0..10_000, &mut call);
    let late = most_held(10_000..30_000, &mut call);
    assert!(late <= early, "{late} after {early}");
}
