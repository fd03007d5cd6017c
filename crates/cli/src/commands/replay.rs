//! `tollgate replay`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::HumanCount;
use tollgate::{ErrorKind, Explanation, FromScript, Json, Literal, Outcome, Profile, Progress, Request, Schema, Vm};

use crate::Ended;
use crate::files::{self, Script};
use crate::interrupt::{self, Hold};
use crate::options::{EngineOptions, LimitOptions};
use crate::problem::{Problem, Status};
use crate::profile_files::ProfileFiles;
use crate::report::{self, Stats};
use crate::terminal::{self, SharedStdout};

const EXAMPLES: &str = "\
Each limit is the lower of the journal's and that given here.

Examples:
  tollgate replay refund.toll run-8412.journal
  tollgate replay refund.toll run-8412.journal --explain
  tollgate replay refund.toll run-8412.journal --profile --flamegraph refund.svg";

/// Repeat a recorded run with no host, as far as its journal goes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Replay {
    /// The script, just as it was when the run began
    #[arg(value_name = "RULE")]
    rule: PathBuf,
    /// The journal; - is standard input
    #[arg(value_name = "JOURNAL")]
    journal: PathBuf,
    /// Also show the source with the value of each binding and condition, and each arm that matched
    #[arg(long)]
    explain: bool,
    /// Also show the cost by line and by scope
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    files: ProfileFiles,
    #[command(flatten)]
    limits: LimitOptions,
    /// Show cost, peak memory and time on standard error
    #[arg(long)]
    stats: bool,
    /// Write one line of JSON on standard output, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

/// A run that has been repeated to its end, or to that of its journal.
struct Replayed<T> {
    /// With none, the run was not over.
    ended: Option<Result<Outcome<T>, Problem>>,
    open: Vec<Request>,
    stats: Stats,
    /// What was captured of a run that was not over.
    output: String,
    explanation: Option<Explanation>,
    profile: Option<Profile>,
    /// Whether the files that were asked for have been written.
    saved: Result<(), Problem>,
}

impl Replay {
    pub fn execute(self) -> Ended {
        if files::is_standard_input(&self.rule) && files::is_standard_input(&self.journal) {
            return Err(Problem::usage("the script and its journal cannot both come from standard input"));
        }
        self.files.refuse_standard_output()?;
        let _hold = Hold::new();
        Ok(if self.json { self.report() } else { self.show() }.unwrap_or_else(Problem::tell))
    }

    fn repeat<T: FromScript>(&self, prepare: impl FnOnce(&mut Vm)) -> Result<Replayed<T>, Problem> {
        let (journal, script) = (files::read_journal(&self.journal, self.limits.limits())?, Script::read(&self.rule)?);
        if journal.is_torn() {
            terminal::warn(&format!("{}: the last entry is not whole, and is left out", files::name(&self.journal)));
        }
        journal
            .expect_script(&script.name, &script.text)
            .map_err(|error| Problem::bad_journal(&error, &files::name(&self.journal)))?;
        let is_declared = self.engine.has_declarations();
        let program = self.engine.compile_for(&script, self.explain, |builder| {
            let builder = builder.prices(self.engine.prices.given().unwrap_or(journal.prices()));
            if is_declared { builder } else { builder.declare_all(&journal.declarations()) }
        })?;
        let mut vm =
            Vm::new(&if is_declared { program.with_schema(&Schema::any()) } else { program }, self.limits.limits());
        vm.set_profiling(self.profile || self.files.are_wanted());
        prepare(&mut vm);
        interrupt::watch(&mut vm);
        let started = Instant::now();
        let replayed = vm.replay::<T>(&journal);
        let (output, peak_memory) = vm.output_and_peak();
        let (output, mut stats) = (output.to_owned(), Stats { cost: vm.cost(), peak_memory, time: started.elapsed() });
        let (ended, open) = match replayed {
            Ok(Progress::Finished(outcome)) => (Some(Ok(outcome)), Vec::new()),
            Ok(_) => (None, vm.requests().cloned().collect()),
            Err(error) => {
                stats.cost = error.cost();
                let (open, is_output) = (error.open_requests().to_vec(), error.kind() == ErrorKind::Aborted);
                // No flag lifts a limit of the journal's own.
                let is_ours = error.kind() == ErrorKind::Cost && error.cost() == self.limits.limits().cost;
                let problem =
                    if is_ours || is_output { Problem::failed(error, None) } else { Problem::Script(error, None) };
                (Some(Err(problem)), open)
            }
        };
        let profile = vm.profile();
        let saved = profile.as_ref().map_or(Ok(()), |profile| self.files.save(profile, &script.name));
        Ok(Replayed {
            ended,
            open,
            stats,
            output,
            explanation: vm.explanation(),
            profile: profile.filter(|_| self.profile),
            saved,
        })
    }

    fn show(&self) -> Ended {
        let mut out = SharedStdout::new();
        interrupt::flush_on_press(&out);
        let mut sink = out.clone();
        let replayed = self.repeat::<Literal>(|vm| vm.on_print(move |line| sink.write_all(line.as_bytes())))?;
        if let Some(Ok(Outcome { value: Literal(result), .. })) = &replayed.ended
            && result != "null"
        {
            writeln!(out, "{result}")?;
        }
        replayed.explanation.iter().try_for_each(|explanation| write!(out, "\n{explanation}"))?;
        replayed
            .profile
            .iter()
            .try_for_each(|profile| writeln!(out, "\n{profile}\ncost {}", HumanCount(profile.cost())))?;
        out.flush()?;
        match &replayed.ended {
            Some(ended) => ended.as_ref().err().into_iter().for_each(Problem::tell_of),
            None => terminal::tell(&format!(
                "the journal ends at cost {}, before the run does\n",
                HumanCount(replayed.stats.cost)
            )),
        }
        for request in &replayed.open {
            let line = format!("  open: {request}, request {} from {}", request.id(), request.location());
            terminal::tell(&(line.replace(char::is_control, "\u{fffd}") + "\n"));
        }
        Ok(self.end(replayed))
    }

    fn report(&self) -> Ended {
        let mut out = BufWriter::new(io::stdout().lock());
        let replayed = match self.repeat::<Json>(|_| ()) {
            Ok(replayed) => replayed,
            Err(problem) => {
                report::write_members(&mut out, Err(&problem))?;
                writeln!(out, "}}").and_then(|()| out.flush())?;
                return Ok(problem.status());
            }
        };
        match &replayed.ended {
            Some(ended) => report::write_members(&mut out, ended.as_ref())?,
            None => {
                out.write_all(br#"{"ok":false,"error":null"#)?;
                report::write_figures(&mut out, &replayed.output, replayed.stats.cost, replayed.stats.peak_memory)?;
            }
        }
        report::member(&mut out, "open", &replayed.open)?;
        if self.explain {
            report::member(&mut out, "explanation", &replayed.explanation)?;
        }
        if self.profile {
            report::write_profile(&mut out, replayed.profile.as_ref())?;
        }
        writeln!(out, "}}").and_then(|()| out.flush())?;
        Ok(self.end(replayed))
    }

    fn end<T>(&self, Replayed { ended, stats, saved, .. }: Replayed<T>) -> Status {
        if self.stats {
            terminal::tell(&format!("{stats}\n"));
        }
        let status =
            ended.map_or(Status::Failed, |ended| ended.map_or_else(|problem| problem.status(), |_| Status::Success));
        saved.err().map_or(status, |problem| status.max(problem.tell()))
    }
}
