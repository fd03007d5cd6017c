//! `run --lines`: each thread has a VM, and takes the next chunk of lines whenever it is free.
//!
//! Runs are isolated, so which thread gets a line changes neither its result nor its cost.

mod chunks;
pub mod opening;
mod order;

use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use tollgate::{ErrorKind, Explanation, FromScript, Json, Literal, Outcome, Program, Vm};

use self::chunks::{Chunk, Chunks};
use self::order::{Order, Place};
use crate::files::Source;
use crate::form::Form;
use crate::interrupt::{self, Hold};
use crate::options::RunOptions;
use crate::problem::{Problem, Status};
use crate::report::{self, Stats};
use crate::{Ended, terminal};

/// More threads than this only hold more memory.
const MOST_JOBS: usize = 1024;

/// A script to run on each line of an input.
pub struct Batch<'a> {
    pub program: &'a Program,
    pub options: &'a RunOptions,
    pub form: Form,
    pub explains: bool,
}

/// What some runs came to.
#[derive(Clone, Copy, Default)]
struct Tally {
    status: Status,
    runs: u64,
    failures: u64,
    cost: u64,
    peak_memory: usize,
    is_cancelled: bool,
    /// Whether the input of any was a list.
    has_list: bool,
}

impl Tally {
    fn of<T>(ran: &Result<Outcome<T>, Problem>) -> Self {
        let (status, cost, peak_memory) = match ran {
            Ok(outcome) => (Status::Success, outcome.cost, outcome.peak_memory),
            Err(problem @ Problem::Script(error, _)) => (problem.status(), error.cost(), error.peak_memory()),
            Err(problem) => (problem.status(), 0, 0),
        };
        let is_cancelled = ran.as_ref().is_err_and(|problem| problem.kind() == ErrorKind::Cancelled);
        Self { status, runs: 1, failures: ran.is_err().into(), cost, peak_memory, is_cancelled, has_list: false }
    }

    fn and(self, other: Self) -> Self {
        Self {
            status: self.status.max(other.status),
            runs: self.runs + other.runs,
            failures: self.failures + other.failures,
            cost: self.cost.saturating_add(other.cost),
            peak_memory: self.peak_memory.max(other.peak_memory),
            is_cancelled: self.is_cancelled || other.is_cancelled,
            has_list: self.has_list || other.has_list,
        }
    }
}

impl Batch<'_> {
    pub fn execute(&self, input: Source, jobs: Option<NonZeroUsize>) -> Ended {
        let started = Instant::now();
        let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get).min(MOST_JOBS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
        let pool = pool.map_err(|error| Problem::usage(&format!("cannot start {jobs} threads: {error}")))?;
        let bar = if input.is_terminal { ProgressBar::hidden() } else { progress_bar(input.length) };
        let chunks = Mutex::new(Chunks::new(input.reader, self.options.most_input_bytes()));
        let order = Order::new(bar.clone());
        let tallies = pool.broadcast(|_| self.work(&input.name, &chunks, &order, &bar));
        bar.finish_and_clear();
        order.finish()?;
        let tally = tallies.into_iter().try_fold(Tally::default(), |sum, tally| tally.map(|tally| sum.and(tally)))?;
        if tally.runs == 1 && tally.status == Status::Failed && tally.has_list && !self.options.json {
            terminal::tell(
                "help: the input is one JSON array, which had one run; for a run on each item, pipe it through `jq -c '.[]'`\n",
            );
        }
        if self.options.stats {
            let stats = Stats { cost: tally.cost, peak_memory: tally.peak_memory, time: started.elapsed() };
            terminal::tell(&format!(
                "lines {}, failed {}, {stats}\n",
                HumanCount(tally.runs),
                HumanCount(tally.failures)
            ));
        }
        Ok(tally.status)
    }

    /// The life of one thread.
    fn work(
        &self,
        file: &str,
        chunks: &Mutex<Chunks<impl Read>>,
        order: &Order,
        bar: &ProgressBar,
    ) -> Result<Tally, Problem> {
        let mut vm = Vm::new(self.program, self.options.limits());
        interrupt::watch(&mut vm);
        let (mut chunk, mut tally) = (Chunk::default(), Tally::default());
        loop {
            let filled = chunks.lock().unwrap_or_else(PoisonError::into_inner).next(&mut chunk);
            if !filled.map_err(|error| Problem::unreadable(file, &error))? {
                return Ok(tally);
            }
            let _hold = Hold::new();
            let mut place = Place::new(order, chunk.number);
            for (number, text) in chunk.lines() {
                let line = Line { file, number, text };
                if !line.is_blank() {
                    let answer = if self.options.json { Self::report } else { Self::show };
                    let has_list = text.trim_ascii_end().ends_with(b"]");
                    tally = tally.and(Tally { has_list, ..answer(self, &mut vm, line, &mut place)? });
                    if tally.is_cancelled {
                        // The output ends with this line, so that it has no gap. Flushing waits for the lines before.
                        let _ = place.flush();
                        bar.finish_and_clear();
                        interrupt::die();
                    }
                }
            }
            place.finish()?;
            bar.inc(chunk.text.len() as u64);
        }
    }

    fn run<T: FromScript>(&self, vm: &mut Vm, line: Line<'_>) -> Result<Outcome<T>, Problem> {
        if line.text.len() > self.options.most_input_bytes() {
            return Err(Problem::oversized_input(line.file, Some(line.number)));
        }
        let text = line.text.strip_suffix(b"\r").unwrap_or(line.text);
        self.options.start_on(vm, text).and_then(|()| self.options.finish(vm)).map_err(|error| match error.kind() {
            ErrorKind::Input => Problem::bad_line(&error, line.file, line.number),
            _ => Problem::failed(error, None),
        })
    }

    fn report(&self, vm: &mut Vm, line: Line<'_>, place: &mut Place<'_>) -> io::Result<Tally> {
        let ran = self.run::<Json>(vm, line);
        report::write_members(place, ran.as_ref())?;
        report::member(place, "line", &line.number)?;
        if self.explains {
            report::member(place, "explanation", &self.explanation(vm, &ran))?;
        }
        place.write_all(b"}\n")?;
        Ok(Tally::of(&ran))
    }

    fn show(&self, vm: &mut Vm, line: Line<'_>, place: &mut Place<'_>) -> io::Result<Tally> {
        if self.form.is_alone() {
            self.show_as(vm, line, place, |json| self.form.spell(json))
        } else {
            self.show_as(vm, line, place, |Literal(text)| text)
        }
    }

    fn show_as<T: FromScript>(
        &self,
        vm: &mut Vm,
        line: Line<'_>,
        place: &mut Place<'_>,
        spell: impl FnOnce(T) -> String,
    ) -> io::Result<Tally> {
        let ran = self.run::<T>(vm, line);
        let (tally, explanation) = (Tally::of(&ran), self.explanation(vm, &ran));
        let aside = |place: &mut Place<'_>, text: &str| {
            if self.form.is_alone() { place.tell(text) } else { place.write_all(text.as_bytes()) }
        };
        match ran {
            Ok(outcome) => {
                aside(place, &outcome.output)?;
                [&spell(outcome.value), "\n"].iter().try_for_each(|text| place.write_all(text.as_bytes()))?;
            }
            Err(ref problem @ Problem::Script(ref error, _)) => {
                aside(place, error.output())?;
                place.tell(&problem.in_one_line(&format!("{}:{}: ", line.file, line.number)))?;
            }
            Err(problem) => place.tell(&problem.in_one_line(""))?,
        }
        if let Some(explanation) = explanation {
            aside(place, &format!("\nfor line {} of the input, {explanation}\n", line.number))?;
        }
        Ok(tally)
    }

    /// That of a line's run, if it was asked for and the line had one.
    fn explanation<T>(&self, vm: &Vm, ran: &Result<T, Problem>) -> Option<Explanation> {
        (self.explains && matches!(ran, Ok(_) | Err(Problem::Script(..)))).then(|| vm.explanation())?
    }
}

#[derive(Clone, Copy)]
struct Line<'a> {
    file: &'a str,
    number: usize,
    text: &'a [u8],
}

impl Line<'_> {
    fn is_blank(self) -> bool {
        opening::content(self.text).is_empty()
    }
}

/// A bar on standard error, which draws nothing unless that is a terminal.
fn progress_bar(length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} in {elapsed}"),
    };
    bar.with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()))
}
