//! `tollgate run`

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Instant;

use clap::Args;
use tollgate::{Explanation, FromScript, Json, Literal, Outcome, Program, Vm};

use crate::batch::{self, Batch};
use crate::form::Form;
use crate::interrupt::{self, Hold};
use crate::options::{EngineOptions, RunOptions, ScriptOptions};
use crate::problem::{Problem, Status};
use crate::report::{self, Stats};
use crate::terminal::{self, SharedStdout};
use crate::{Ended, files};

const EXAMPLES: &str = "\
Examples:
  tollgate run -e '(1..=100).sum()'
  tollgate run discount.toll --input order.json --limit 50k --stats
  tollgate run admit.toll --input pod.yaml --schema pod.schema.json --max-items 100
  tollgate run admit.toll --input pod.yaml --explain
  tollgate run -e 'input.user.name' --input - --raw-output < event.json
  tollgate run score.toll --input events.jsonl --lines --jobs 8 --limit 10k";

/// Run a script: show what it prints, then its result unless that is null
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    script: ScriptOptions,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    form: Form,
    /// Also show the source with the value of each binding and condition, and each arm that matched
    #[arg(long)]
    explain: bool,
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
                let ended = if self.run.json {
                    self.report(self.once(|_| ()))
                } else if self.form.is_alone() {
                    self.show_alone()
                } else {
                    self.show()
                };
                // Told while the hold lasts, so that Ctrl-C shows where the run had got to.
                Ok(ended.unwrap_or_else(Problem::tell))
            }
        }
    }

    fn program(&self) -> Result<Program, Problem> {
        self.run.guard(self.engine.compile_explaining(&self.script.read()?, self.explain)?)
    }

    fn each_line(&self, input: &Path) -> Ended {
        let lines = || batch::opening::check(files::open(input)?.into_lines(self.run.most_input_bytes())?);
        match self.program().and_then(|program| Ok((program, lines()?))) {
            Ok((program, input)) => {
                Batch { program: &program, options: &self.run, form: self.form, explains: self.explain }
                    .execute(input, self.jobs)
            }
            Err(problem) if self.run.json => self.report((Err(problem), None)),
            Err(problem) => Err(problem),
        }
    }

    /// One run, and its explanation if that was asked for and the run began.
    fn once<T: FromScript>(&self, prepare: impl FnOnce(&mut Vm)) -> (Ran<T>, Option<Explanation>) {
        let mut vm = match self.program() {
            Ok(program) => Vm::new(&program, self.run.limits()),
            Err(problem) => return (Err(problem), None),
        };
        prepare(&mut vm);
        (self.drive(&mut vm), vm.explanation())
    }

    fn drive<T: FromScript>(&self, vm: &mut Vm) -> Ran<T> {
        let input = self.run.read_input()?;
        let started = Instant::now();
        self.run.start(vm, input)?;
        interrupt::watch(vm);
        let outcome = self.run.finish(vm).map_err(|error| self.run.problem(error, started.elapsed()))?;
        let stats = Stats { cost: outcome.cost, peak_memory: outcome.peak_memory, time: started.elapsed() };
        Ok((outcome, stats))
    }

    fn show(&self) -> Ended {
        let mut out = SharedStdout::new();
        interrupt::flush_on_press(&out);
        let mut sink = out.clone();
        let (ran, explanation) = self.once::<Literal>(|vm| vm.on_print(move |line| sink.write_all(line.as_bytes())));
        if let Ok((Outcome { value: Literal(result), .. }, _)) = &ran
            && result != "null"
        {
            writeln!(out, "{result}")?;
        }
        // What was printed and seen comes before the diagnostic.
        let explained = explanation.map_or(Ok(()), |explanation| write!(out, "\n{explanation}"));
        let flushed = explained.and_then(|()| out.flush());
        let (_, stats) = ran?;
        flushed?;
        self.run.tell_stats(stats);
        Ok(Status::Success)
    }

    fn show_alone(&self) -> Ended {
        let (ran, explanation) = self.once::<Json>(|vm| vm.on_print(|line| io::stderr().write_all(line.as_bytes())));
        explanation.into_iter().for_each(|explanation| terminal::tell(&explanation.to_string()));
        let (outcome, stats) = ran?;
        writeln!(io::stdout().lock(), "{}", self.form.spell(outcome.value))?;
        self.run.tell_stats(stats);
        Ok(Status::Success)
    }

    fn report(&self, (ran, explanation): (Ran<Json>, Option<Explanation>)) -> Ended {
        let mut out = BufWriter::new(io::stdout().lock());
        report::write_members(&mut out, ran.as_ref().map(|(outcome, _)| outcome))?;
        if self.explain {
            report::member(&mut out, "explanation", &explanation)?;
        }
        writeln!(out, "}}")?;
        out.flush()?;
        Ok(self.run.conclude(ran.map(|(_, stats)| stats)))
    }
}

type Ran<T> = Result<(Outcome<T>, Stats), Problem>;

fn parse_jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a number of threads, 1 or more")
}
