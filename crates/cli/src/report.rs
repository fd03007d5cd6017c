//! What `--json` and `--stats` say of a run. JSON is streamed, since captured output can be as large as the heap.

use std::fmt;
use std::io::{self, Write};
use std::time::Duration;

use bytesize::ByteSize;
use indicatif::HumanCount;
use tollgate::{Json, Outcome};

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
            write_error(out, problem)?;
            match problem {
                Problem::Script(error, _) => (error.output(), error.cost(), error.peak_memory()),
                Problem::Outside(_) | Problem::Output(..) => ("", 0, 0),
            }
        }
    };
    member(out, "output", output)?;
    member(out, "cost", &cost)?;
    member(out, "memory", &memory)
}

/// Adds a member to an object that has one already. `key` needs no escapes.
pub fn member(out: &mut impl Write, key: &str, value: &(impl serde::Serialize + ?Sized)) -> io::Result<()> {
    [",\"", key, "\":"].iter().try_for_each(|part| out.write_all(part.as_bytes()))?;
    Ok(serde_json::to_writer(out, value)?)
}

fn write_error(out: &mut impl Write, problem: &Problem) -> io::Result<()> {
    let (message, file, line, column) = match problem {
        Problem::Script(error, _) => return Ok(serde_json::to_writer(out, error)?),
        Problem::Outside(complaint) => (&complaint.message, complaint.file.as_ref(), complaint.line, complaint.column),
        Problem::Output(_, cause) => (cause, None, None, None),
    };
    // The library has no error for a file that cannot be read, and none with a line but no column.
    write!(out, r#"{{"kind":"{}""#, problem.kind())?;
    member(out, "message", message)?;
    member(out, "file", &file)?;
    member(out, "line", &line)?;
    member(out, "column", &column)?;
    out.write_all(b"}")
}
