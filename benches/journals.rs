//! The size of a journal and the time to restore it, for runs that wait for a tool. `peers/monty.py` does the same for Monty.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::json;
use tollgate::{Declaration, Engine, Journal, Limits, Price, Progress, Result, Schema, Vm};

const SOURCE: &str = "
let orders = (0..input.calls).map(fetch)
var work = 0
for i in 0..input.passes { work += i % 7 }
approve(orders.sum(order => order.total) + work)
";

/// Each has a name, the calls that have been answered, and the passes of a loop.
const CASES: [(&str, u32, u32); 3] = [("3 replies", 3, 0), ("900 replies", 900, 0), ("a million passes", 3, 1_000_000)];

/// The median of many times.
fn median(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let (began, mut times) = (Instant::now(), Vec::new());
    while began.elapsed() < Duration::from_secs(1) {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e6)
}

fn main() -> Result<()> {
    let tool = |name| Declaration::new(name, Price::flat(1_000)).parameter("value", Schema::any());
    let engine = Engine::builder().declare(tool("fetch")).declare(tool("approve")).build();
    let program = engine.compile("waiting.toll", SOURCE)?;
    println!("{:18}{:>8}{:>14}{:>22}", "after", "bytes", "restore, µs", "with compiling, µs");
    for (name, calls, passes) in CASES {
        let mut vm = Vm::new(&program, Limits::default());
        vm.set_recording(true);
        vm.start(&json!({"calls": calls, "passes": passes}))?;
        while let Progress::Waiting(requests) = vm.step::<()>(u64::MAX)?
            && requests[0].function() == "fetch"
        {
            let id = requests[0].id();
            vm.reply(id, &json!({"id": id, "customer": format!("customer {id}"), "total": 25}))?;
        }
        let bytes = vm.journal().unwrap_or_default().to_vec();
        let restore = |program: &_| {
            let mut vm = Vm::new(program, Limits::default());
            vm.restore(&Journal::parse(&bytes[..])?)?;
            assert_eq!(black_box(vm).requests().len(), 1);
            Ok(())
        };
        let (alone, compiling) =
            (median(|| restore(&program))?, median(|| restore(&engine.compile("waiting.toll", SOURCE)?))?);
        println!("{name:18}{:8}{alone:14.1}{compiling:22.1}", bytes.len());
    }
    Ok(())
}
