//! What `--json` and `--stats` say of a run. JSON is streamed, since captured output can be as large as the heap.

use std::fmt;
use std::io::{self, Write};
use std::time::Duration;

use bytesize::ByteSize;
use indicatif::HumanCount;
use serde::{Serialize, Serializer};
use tollgate::{Json, LineCost, Outcome, Profile, ScopeCost};

use crate::lazy_json::List;
use crate::problem::Problem;

/// What a run took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub cost: u64,
    pub peak_memory: usize,
    pub time: Duration,
}

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cost, memory) = (HumanCount(self.cost), ByteSize(self.peak_memory as u64));
        write!(out, "cost {cost}, peak memory {memory}, time {:.1?}", self.time)
    }
}

/// Writes the object of a run without its closing brace, so that the caller may add members.
pub fn write_members(out: &mut impl Write, ran: Result<&Outcome<Json>, &Problem>) -> io::Result<()> {
    let (output, cost, memory) = match ran {
        Ok(outcome) => {
            out.write_all(br#"{"ok":true,"value":"#)?;
            out.write_all(outcome.value.0.as_bytes())?;
            (&*outcome.output, outcome.cost, outcome.peak_memory)
        }
        Err(problem) => {
            out.write_all(br#"{"ok":false,"error":"#)?;
            serde_json::to_writer(&mut *out, &ErrorObject(problem))?;
            match problem {
                Problem::Script(error, _) => (error.output(), error.cost(), error.peak_memory()),
                Problem::Outside(_) | Problem::Output(..) => ("", 0, 0),
            }
        }
    };
    write_figures(out, output, cost, memory)
}

/// Adds the members that every run has, however it ended.
pub fn write_figures(out: &mut impl Write, output: &str, cost: u64, memory: usize) -> io::Result<()> {
    member(out, "output", output)?;
    member(out, "cost", &cost)?;
    member(out, "memory", &memory)
}

/// Adds the two members of a profile.
pub fn write_profile(out: &mut impl Write, profile: Option<&Profile>) -> io::Result<()> {
    member(out, "lines", &List(profile.iter().flat_map(|profile| profile.lines()).map(line)))?;
    member(out, "scopes", &List(profile.iter().flat_map(|profile| profile.scopes()).map(scope)))
}

/// Adds a member to an object that has one already. `key` needs no escapes.
pub fn member(out: &mut impl Write, key: &str, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    [",\"", key, "\":"].iter().try_for_each(|part| out.write_all(part.as_bytes()))?;
    Ok(serde_json::to_writer(out, value)?)
}

/// The `error` of a report.
pub struct ErrorObject<'a>(pub &'a Problem);

impl Serialize for ErrorObject<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // The library has no error for a file that cannot be read, and none with a line but no column.
        #[derive(Serialize)]
        struct Outside<'a> {
            kind: &'a str,
            message: &'a str,
            file: Option<&'a str>,
            line: Option<usize>,
            column: Option<usize>,
        }
        let (message, file, line, column) = match self.0 {
            Problem::Script(error, _) => return error.serialize(serializer),
            Problem::Outside(found) => (&found.message, found.file.as_deref(), found.line, found.column),
            Problem::Output(_, cause) => (cause, None, None, None),
        };
        Outside { kind: self.0.kind().name(), message, file, line, column }.serialize(serializer)
    }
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
