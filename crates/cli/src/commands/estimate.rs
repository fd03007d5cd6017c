//! `tollgate estimate`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;

use crate::options::{EngineOptions, ScriptOptions, parse_limit};
use crate::problem::{Problem, Status};
use crate::schema::SchemaOptions;
use crate::{Ended, report, terminal};

const EXAMPLES: &str = "\
Examples:
  tollgate estimate discount.toll --schema order.schema.json
  tollgate estimate discount.toll --schema order.schema.json --limit 50k
  tollgate estimate discount.toll --schema order.schema.json --max-items 100 --max-length 200
  tollgate estimate discount.toll --max-input 64KiB
  tollgate estimate discount.toll --input order.json

With neither --schema nor --input, the input may be anything.";

const SAMPLE_NOTE: &str = "\
The bound holds for every input of the sample's shape that is no larger:
no other keys or types, no longer list or string, no number further from zero.";

/// Show a script's expected cost and the most that it can cost, without running it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Estimate {
    #[command(flatten)]
    script: ScriptOptions,
    /// A sample that no input is larger than; - is standard input
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["schema", "max_items", "max_length"])]
    input: Option<PathBuf>,
    #[command(flatten)]
    schema: SchemaOptions,
    /// The input will be read with --decimals, so its numbers may be decimals
    #[arg(long)]
    decimals: bool,
    /// Exit with status 4 unless the bound is within N units: 5000, 10_000, 2k, 5M, 1G or none
    #[arg(long, value_name = "N", default_value = "none", value_parser = parse_limit)]
    limit: u64,
    /// Write one line of JSON on standard output, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Estimate {
    pub fn execute(self) -> Ended {
        self.script.refuse_shared_stdin(self.input.as_deref(), &self.schema)?;
        let mut out = BufWriter::new(io::stdout().lock());
        let estimate = match self.estimate() {
            Err(problem) if self.json => {
                report::write_members(&mut out, Err(&problem))?;
                writeln!(out, "}}")?;
                out.flush()?;
                return Ok(problem.status());
            }
            found => found?,
        };
        let written = self.write(&estimate, &mut out).and_then(|()| out.flush());
        if estimate.bound().unwrap_or(u64::MAX) <= self.limit {
            return Ok(written.map(|()| Status::Success)?);
        }
        if !self.json {
            let bound =
                estimate.bound().map_or("there is no bound".to_owned(), |bound| format!("the bound is {bound}"));
            terminal::tell(&Problem::usage(&format!("the limit is {} units, and {bound}", self.limit)).in_one_line(""));
        }
        Ok(Status::Limit)
    }

    fn estimate(&self) -> Result<tollgate::Estimate, Problem> {
        let program = self.engine.compile(&self.script.read()?)?;
        Ok(program.estimate(&self.schema.read(self.input.as_deref(), self.decimals)?))
    }

    fn write(&self, estimate: &tollgate::Estimate, out: &mut impl Write) -> io::Result<()> {
        if !self.json {
            write!(out, "{estimate}")?;
            return if self.input.is_some() && estimate.bound().is_ok() {
                writeln!(out, "\n{SAMPLE_NOTE}")
            } else {
                Ok(())
            };
        }
        serde_json::to_writer(&mut *out, estimate)?;
        writeln!(out)
    }
}
