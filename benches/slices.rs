//! How long slices take while many records are live and the script goes on allocating.

use std::time::{Duration, Instant};

use tollgate::{Engine, Limits, Result, Step, Vm};

const RECORDS: usize = 400_000;
const SLICE: u64 = 10_000;
const SLICES: usize = 500_000;

/// What each pass does with a record that it has made.
const CASES: [(&str, &str); 2] =
    [("dropped", "made"), ("one in 10 kept", "if i % 10 == 0 { live[div(i, 10) % input] = made }")];

fn times(keep: &str) -> Result<Vec<Duration>> {
    let source = format!(
        "fn record(i) {{ {{id: i, name: f\"customer {{i}}\", tags: [i]}} }}
        let live = (0..input).map(record)
        fn work() {{ var i = 0; while true {{ let made = record(i); i += 1; {keep}; live.len() }} }}"
    );
    let mut vm = Vm::new(&Engine::new().compile("slices.toll", &source)?, Limits::default().cost(u64::MAX));
    vm.load(&RECORDS)?;
    vm.start_call("work", ())?;
    let slice = |_| {
        let start = Instant::now();
        vm.resume::<()>(SLICE).map(|_: Step<()>| start.elapsed())
    };
    (0..SLICES).map(slice).collect()
}

fn main() -> Result<()> {
    println!("{SLICES} slices of {SLICE} units, with {RECORDS} records live. Times are in ms.\n");
    println!("{:16}{:>8}{:>8}{:>8}{:>11}", "new records", "median", "99.9%", "longest", "over 5 ms");
    for (name, keep) in CASES {
        let mut times = times(keep)?;
        times.sort();
        let at = |share: f64| format!("{:8.3}", times[((SLICES - 1) as f64 * share) as usize].as_secs_f64() * 1e3);
        let long = times.iter().filter(|time| time.as_millis() >= 5).count();
        println!("{name:16}{}{long:11}", [0.5, 0.999, 1.0].map(at).concat());
    }
    Ok(())
}
