//! Timing whole programs against one another.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Does the work once, and gives what it printed.
pub type Runner<'a> = &'a dyn Fn() -> Result<String>;

/// The `benches` folder.
pub fn benches() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The path of the command: that in `TOLLGATE`, or else of a build as it is installed.
pub fn command() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("TOLLGATE") {
        return Ok(path.into());
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(benches().join("..")).args(["build", "--release", "--message-format=json-render-diagnostics"]);
    let messages = output(cargo.args(["--package", "tollgate-cli"]))?;
    let executable = |line| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into());
    Ok(messages.lines().rev().find_map(executable).ok_or("Cargo built no command")?)
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let ran = command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !ran.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(ran.stdout)?)
}

/// Whether the arguments choose a name. With none, they choose all.
pub fn is_chosen(name: &str) -> bool {
    std::env::args().len() == 1 || std::env::args().skip(1).any(|word| name.contains(&word))
}

/// Each runner's best time in seconds, and what it printed. They take turns, so that a busy moment slows all alike.
pub fn race<const N: usize>(rounds: usize, runners: [Runner<'_>; N]) -> Result<([f64; N], [String; N])> {
    let (mut best, mut outputs) = ([f64::INFINITY; N], [const { String::new() }; N]);
    for _ in 0..rounds {
        for (index, run) in runners.iter().enumerate() {
            let start = Instant::now();
            outputs[index] = run()?;
            best[index] = best[index].min(start.elapsed().as_secs_f64());
        }
    }
    Ok((best, outputs))
}

/// A row of a Markdown table.
pub fn print_row(label: &str, figure: &str, ratios: &[f64]) {
    println!("| {label} | {figure} |{}", ratios.iter().map(|ratio| format!(" {ratio:.2} |")).collect::<String>());
}

/// The last row: the geometric mean of each column.
pub fn print_means<const N: usize>(rows: &[[f64; N]]) {
    let mean = |column: usize| (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp();
    print_row("**geometric mean**", "", &std::array::from_fn::<_, N, _>(mean));
}
