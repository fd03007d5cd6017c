//! Runs each program in `programs/` with the meter on, beside its twin under `lua5.4` and `luajit -joff`, and prints
//! the ratios. Arguments choose programs by name.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tollgate::{Engine, Limits, Vm};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 5;
const PEERS: [&[&str]; 2] = [&["lua5.4"], &["luajit", "-joff"]];

/// The best times of one program, in seconds, and its cost.
struct Row {
    ours: f64,
    peers: [f64; PEERS.len()],
    cost: u64,
}

/// Runs something, and lowers `best` to its time if that is less.
fn timed<T>(best: &mut f64, run: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let result = run()?;
    *best = best.min(start.elapsed().as_secs_f64());
    Ok(result)
}

fn measure(stem: &Path, size: u64) -> Result<Row> {
    let source = std::fs::read_to_string(stem.with_extension("toll"))?;
    let mut row = Row { ours: f64::INFINITY, peers: [f64::INFINITY; PEERS.len()], cost: 0 };
    // The rounds are interleaved, so that a busy moment slows all alike.
    for _ in 0..ROUNDS {
        let outcome = timed(&mut row.ours, || {
            let program = Engine::new().compile("program.toll", &source)?;
            Ok(Vm::new(&program, Limits::default().cost(u64::MAX)).run::<()>(&size)?)
        })?;
        row.cost = outcome.cost;
        for (words, best) in PEERS.iter().zip(&mut row.peers) {
            let mut command = Command::new(words[0]);
            command.args(&words[1..]).arg(stem.with_extension("lua")).arg(size.to_string());
            let twin =
                timed(best, || Ok(command.output().map_err(|error| format!("cannot run {}: {error}", words[0]))?))?;
            if twin.stdout != outcome.output.as_bytes() {
                return Err(format!("{} does not print what its twin prints under {}", stem.display(), words[0]).into());
            }
        }
    }
    Ok(row)
}

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    let mut sizes: BTreeMap<String, u64> = serde_json::from_str(include_str!("programs/sizes.json"))?;
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    sizes.retain(|name, _| wanted.is_empty() || wanted.iter().any(|word| name.contains(word)));

    println!("{:18} {:>6} {:>8} {:>14} {:>8}", "", "ms", "/lua5.4", "/luajit -joff", "ns/unit");
    let mut logs = [0.0; PEERS.len()];
    for (name, &size) in &sizes {
        let Row { ours, peers, cost } = measure(&folder.join(name), size)?;
        let ratios @ [lua, luajit] = peers.map(|peer| ours / peer);
        println!("{name:18} {:6.0} {lua:8.2} {luajit:14.2} {:8.2}", ours * 1e3, ours * 1e9 / cost as f64);
        logs.iter_mut().zip(ratios).for_each(|(log, ratio)| *log += ratio.ln());
    }
    let [lua, luajit] = logs.map(|log| (log / sizes.len() as f64).exp());
    println!("{:25} {lua:8.2} {luajit:14.2}", "geometric mean");
    Ok(())
}
