//! Counts the bytes that an instance of each engine takes from the allocator, and those that a reused VM holds.
//! Counting slows allocation, so this is apart from the timings.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tollgate_peers::{Cel, EXPECTED, Luau, Peer, Rhai, Tollgate, order};

// mlua gives Luau its memory from this allocator too.
#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn held() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

fn instance_bytes<P: Peer>() -> usize {
    let peer = P::new(&order());
    let before = held();
    let _instance = Box::new(peer.instance());
    let bytes = held() - before;
    println!("an instance of {}: {:.1} KiB", P::NAME, bytes as f64 / 1024.0);
    bytes
}

fn main() {
    let bytes =
        [instance_bytes::<Tollgate>(), instance_bytes::<Luau>(), instance_bytes::<Rhai>(), instance_bytes::<Cel>()];
    println!("ratio to Luau: {:.3}; target: 0.1", bytes[0] as f64 / bytes[1] as f64);

    let order = order();
    let peer = Tollgate::new(&order);
    let before = held();
    let mut vm = Box::new(peer.instance());
    for run in 1..=1_000_000 {
        assert_eq!(vm.run::<i64>(&order).unwrap().value, EXPECTED);
        if run == 1_000 || run == 1_000_000 {
            println!("a VM after {run} runs: {} bytes", held() - before);
        }
    }
}
