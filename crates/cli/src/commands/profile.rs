//! `tollgate profile`

use std::io::{self, BufWriter, Write};
use std::time::Instant;

use clap::Args;
use indicatif::HumanCount;
use tollgate::{FromScript, Json, Literal, Outcome, Vm};

use crate::Ended;
use crate::interrupt::{self, Hold};
use crate::options::{EngineOptions, RunOptions, ScriptOptions};
use crate::problem::Problem;
use crate::profile_files::ProfileFiles;
use crate::report::{self, Stats};
use crate::terminal::SharedStdout;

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
    #[command(flatten)]
    files: ProfileFiles,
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
        self.files.refuse_standard_output()?;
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
        let saved = self.files.save(&profile, &script.name);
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
        report::write_profile(&mut out, profile.as_ref())?;
        writeln!(out, "}}")?;
        out.flush()?;
        self.end(ran.map(|(_, stats)| stats), saved)
    }

    fn end(&self, ran: Result<Stats, Problem>, saved: Result<(), Problem>) -> Ended {
        let status = self.run.conclude(ran);
        Ok(saved.err().map_or(status, |problem| status.max(problem.tell())))
    }
}
