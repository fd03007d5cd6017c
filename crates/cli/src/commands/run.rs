//! `tollgate run`

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Instant;

use clap::Args;
use tollgate::{FromScript, Json, Literal, Outcome, Program, Vm};

use crate::batch::Batch;
use crate::interrupt::{self, Hold};
use crate::options::{EngineOptions, RunOptions, ScriptOptions};
use crate::problem::{Problem, Status};
use crate::report::{self, Stats};
use crate::terminal::SharedStdout;
use crate::{Ended, files};

const EXAMPLES: &str = "\
Examples:
  tollgate run -e '(1..=100).sum()'
  tollgate run discount.toll --input order.json --limit 50k --stats
  tollgate run admit.toll --input pod.yaml --schema pod.schema.json --max-items 100
  tollgate run -e 'input.user.name' --input - --json < event.json
  tollgate run score.toll --input events.jsonl --lines --jobs 8 --limit 10k";

/// Run a script: show what it prints, then its result unless that is null
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    script: ScriptOptions,
    #[command(flatten)]
    run: RunOptions,
    /// The input is JSON Lines, or YAML documents: one isolated run and one result for each. Without --input, read standard input
    #[arg(long)]
    lines: bool,
    /// Threads for --lines [default: one for each core]
    #[arg(long, short, value_name = "N", requires = "lines", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Run {
    pub fn execute(mut self) -> Ended {
        if self.lines {
            self.run.input.get_or_insert_with(|| files::STANDARD_INPUT.into());
        }
        self.script.refuse_shared_stdin(self.run.input.as_deref(), &self.run.schema)?;
        match self.run.input.as_deref() {
            Some(input) if self.lines => self.each_line(input),
            _ => {
                let _hold = Hold::new();
                let ended = if self.run.json { self.report(self.once(|_| ())) } else { self.show() };
                // Told while the hold lasts, so that Ctrl-C shows where the run had got to.
                Ok(ended.unwrap_or_else(Problem::tell))
            }
        }
    }

    fn program(&self) -> Result<Program, Problem> {
        self.run.guard(self.engine.compile(&self.script.read()?)?)
    }

    fn each_line(&self, input: &Path) -> Ended {
        let lines = || files::open(input)?.into_lines(self.run.most_input_bytes());
        match self.program().and_then(|program| Ok((program, lines()?))) {
            Ok((program, input)) => Batch { program: &program, options: &self.run }.execute(input, self.jobs),
            Err(problem) if self.run.json => self.report(Err(problem)),
            Err(problem) => Err(problem),
        }
    }

    fn once<T: FromScript>(&self, prepare: impl FnOnce(&mut Vm)) -> Result<(Outcome<T>, Stats), Problem> {
        let mut vm = Vm::new(&self.program()?, self.run.limits());
        prepare(&mut vm);
        let input = self.run.read_input()?;
        let started = Instant::now();
        self.run.start(&mut vm, input)?;
        interrupt::watch(&mut vm);
        let outcome = self.run.finish(&mut vm).map_err(|error| self.run.problem(error, started.elapsed()))?;
        let stats = Stats { cost: outcome.cost, peak_memory: outcome.peak_memory, time: started.elapsed() };
        Ok((outcome, stats))
    }

    fn show(&self) -> Ended {
        let mut out = SharedStdout::new();
        interrupt::flush_on_press(&out);
        let mut sink = out.clone();
        let ran = self.once::<Literal>(|vm| vm.on_print(move |line| sink.write_all(line.as_bytes())));
        if let Ok((Outcome { value: Literal(result), .. }, _)) = &ran
            && result != "null"
        {
            writeln!(out, "{result}")?;
        }
        // What was printed comes before the diagnostic.
        let flushed = out.flush();
        let (_, stats) = ran?;
        flushed?;
        self.run.tell_stats(stats);
        Ok(Status::Success)
    }

    fn report(&self, ran: Result<(Outcome<Json>, Stats), Problem>) -> Ended {
        let mut out = BufWriter::new(io::stdout().lock());
        report::write_members(&mut out, ran.as_ref().map(|(outcome, _)| outcome))?;
        writeln!(out, "}}")?;
        out.flush()?;
        Ok(self.run.conclude(ran.map(|(_, stats)| stats)))
    }
}

fn parse_jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a number of threads, 1 or more")
}
