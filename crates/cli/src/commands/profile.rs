//! `tollgate profile`

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use indicatif::HumanCount;
use inferno::flamegraph;
use serde::Serialize;
use tollgate::{FromScript, Json, LineCost, Literal, Outcome, ScopeCost, Vm};

use crate::interrupt::{self, Hold};
use crate::lazy_json::List;
use crate::options::{EngineOptions, RunOptions, ScriptOptions};
use crate::problem::Problem;
use crate::report::{self, Stats};
use crate::terminal::SharedStdout;
use crate::{Ended, files};

const EXAMPLES: &str = "\
Examples:
  tollgate profile discount.toll --input order.json
  tollgate profile slow.toll --limit 5M --flamegraph slow.svg";

/// Run a script, then show its exact cost by line and by scope, also if it failed or was stopped
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Profile {
    #[command(flatten)]
    script: ScriptOptions,
    /// Write the stacks in folded form, one to a line with its cost
    #[arg(long, value_name = "OUT")]
    folded: Option<PathBuf>,
    /// Write a flame graph, as an SVG file that needs no other
    #[arg(long, value_name = "OUT.svg")]
    flamegraph: Option<PathBuf>,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

/// A run that began, however it ended.
struct Profiled<T> {
    ran: Result<(Outcome<T>, Stats), Problem>,
    profile: tollgate::Profile,
    /// Whether the files that were asked for have been written.
    saved: Result<(), Problem>,
}

impl Profile {
    pub fn execute(self) -> Ended {
        self.script.refuse_shared_stdin(self.run.input.as_deref(), &self.run.schema)?;
        if [&self.folded, &self.flamegraph].into_iter().flatten().any(|path| files::is_standard_input(path)) {
            return Err(Problem::usage("standard output holds the profile; name a file to write in place of -"));
        }
        let _hold = Hold::new();
        if self.run.json { self.report() } else { self.show() }
    }

    fn measure<T: FromScript>(&self, prepare: impl FnOnce(&mut Vm)) -> Result<Profiled<T>, Problem> {
        let script = self.script.read()?;
        let mut vm = Vm::new(&self.run.guard(self.engine.compile(&script)?)?, self.run.limits());
        vm.set_profiling(true);
        prepare(&mut vm);
        let input = self.run.read_input()?;
        let started = Instant::now();
        self.run.start(&mut vm, input)?;
        interrupt::watch(&mut vm);
        let ran = self.run.finish::<T>(&mut vm);
        let time = started.elapsed();
        let ran = ran.map_err(|error| self.run.problem(error, time)).map(|outcome| {
            let stats = Stats { cost: outcome.cost, peak_memory: outcome.peak_memory, time };
            (outcome, stats)
        });
        let profile = vm.profile().expect("the run began with profiling on");
        // The reports may need as much memory as the VM and its program.
        drop(vm);
        let saved = save(self.folded.as_deref(), || Ok(profile.folded().into_bytes()))
            .and(save(self.flamegraph.as_deref(), || flame_graph(&profile, &script.name)));
        Ok(Profiled { ran, profile, saved })
    }

    fn show(&self) -> Ended {
        let mut out = SharedStdout::new();
        interrupt::flush_on_press(&out);
        let mut sink = out.clone();
        let Profiled { ran, profile, saved } =
            self.measure::<Literal>(|vm| vm.on_print(move |line| sink.write_all(line.as_bytes())))?;
        if let Ok((Outcome { value: Literal(result), .. }, _)) = &ran
            && result != "null"
        {
            writeln!(out, "{result}")?;
        }
        writeln!(out, "\n{profile}\ncost {}", HumanCount(profile.cost()))?;
        out.flush()?;
        self.end(ran.map(|(_, stats)| stats), saved)
    }

    fn report(&self) -> Ended {
        let mut out = BufWriter::new(io::stdout().lock());
        let (ran, profile, saved) = match self.measure::<Json>(|_| ()) {
            Ok(Profiled { ran, profile, saved }) => (ran, Some(profile), saved),
            Err(problem) => (Err(problem), None, Ok(())),
        };
        report::write_members(&mut out, ran.as_ref().map(|(outcome, _)| outcome))?;
        report::member(&mut out, "lines", &List(profile.iter().flat_map(|profile| profile.lines()).map(line)))?;
        report::member(&mut out, "scopes", &List(profile.iter().flat_map(|profile| profile.scopes()).map(scope)))?;
        writeln!(out, "}}")?;
        out.flush()?;
        self.end(ran.map(|(_, stats)| stats), saved)
    }

    fn end(&self, ran: Result<Stats, Problem>, saved: Result<(), Problem>) -> Ended {
        let status = self.run.conclude(ran);
        Ok(saved.err().map_or(status, |problem| status.max(problem.tell())))
    }
}

fn save(path: Option<&Path>, content: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<(), Problem> {
    let Some(path) = path else { return Ok(()) };
    let written = content().and_then(|bytes| fs::write(path, bytes));
    written.map_err(|error| Problem::usage(&format!("cannot write {}: {error}", path.display())))
}

fn flame_graph(profile: &tollgate::Profile, name: &str) -> io::Result<Vec<u8>> {
    if profile.cost() == 0 {
        return Err(io::Error::other("the run cost nothing, so there is no flame graph"));
    }
    let mut options = flamegraph::Options::default();
    options.title = format!("{}: {} units", tollgate_syntax::one_line(name, 80), HumanCount(profile.cost()));
    options.count_name = "units".to_owned();
    options.name_type = "Scope:".to_owned();
    // A name picks its colour, so one profile always gives the same file.
    options.deterministic = true;
    // The default palette has reds too dark to read a name on.
    options.colors = flamegraph::Palette::Basic(flamegraph::color::BasicPalette::Aqua);
    options.text_truncate_direction = flamegraph::TextTruncateDirection::Right;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, profile.folded().lines(), &mut svg)?;
    Ok(svg)
}

fn line(&LineCost { ref file, line, cost, .. }: &LineCost) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<'a> {
        cost: u64,
        file: &'a str,
        line: usize,
    }
    Json { cost, file, line }
}

fn scope(&ScopeCost { ref name, ref location, calls, self_cost, total_cost, .. }: &ScopeCost) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<'a> {
        calls: u64,
        column: usize,
        file: &'a str,
        line: usize,
        name: &'a str,
        #[serde(rename = "self")]
        self_cost: u64,
        total: u64,
    }
    let (file, line, column) = (&location.file, location.line, location.column);
    Json { calls, column, file, line, name, self_cost, total: total_cost }
}
