//! A thousand scripts share one thread, a slice at a time, so an endless one holds up no other:
//! `cargo run --example fair_share`.

use std::collections::VecDeque;

use tollgate::{Engine, ErrorKind, Limits, Step, Vm};

const SLICE: u64 = 1_000;

const HONEST: &str = "
var n = input
var steps = 0
while n != 1 {
  n = if n % 2 == 0 { div(n, 2) } else { 3 * n + 1 }
  steps += 1
}
steps
";

fn main() -> tollgate::Result<()> {
    let engine = Engine::new();
    let (honest, endless) = (engine.compile("honest.toll", HONEST)?, engine.compile("endless.toll", "while true {}")?);

    let mut queue = VecDeque::new();
    for tenant in 1..=1000 {
        let program = if tenant % 100 == 0 { &endless } else { &honest };
        let mut vm = Vm::new(program, Limits::default().cost(1_000_000).memory(64 << 10));
        vm.start(&tenant)?;
        queue.push_back((tenant, 1, vm));
    }

    let (mut finished, mut stopped) = (Vec::new(), Vec::new());
    while let Some((tenant, round, mut vm)) = queue.pop_front() {
        match vm.resume::<u32>(SLICE) {
            Ok(Step::Paused) => queue.push_back((tenant, round + 1, vm)),
            Ok(Step::Finished(outcome)) => finished.push((outcome.value, tenant, round)),
            Err(error) if error.kind() == ErrorKind::Cost => stopped.push(round),
            Err(error) => return Err(error),
        }
    }

    let (steps, tenant, round) = finished.iter().max().copied().unwrap_or_default();
    println!("{} scripts finished; the longest, {tenant}, took {steps} steps and {round} rounds", finished.len());
    println!("{} endless ones were stopped in round {}", stopped.len(), stopped[0]);
    assert_eq!((finished.len(), tenant, steps), (990, 871, 178));
    assert!(round < stopped[0]);
    Ok(())
}
