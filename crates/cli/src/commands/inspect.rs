//! `tollgate inspect`

use std::io::{self, BufWriter, Write};
use std::time::Instant;

use clap::Args;
use serde::de::IgnoredAny;
use serde::{Serialize, Serializer};
use tollgate::inspect::{Block, CodeSize, Edge, Graph, Site};
use tollgate::{Program, Vm};

use crate::Ended;
use crate::interrupt::{self, Hold};
use crate::lazy_json::List;
use crate::options::{EngineOptions, RunOptions, ScriptOptions};
use crate::problem::{Problem, Status};
use crate::report::{self, Stats};

const EXAMPLES: &str = "\
Examples:
  tollgate inspect discount.toll --ir
  tollgate inspect discount.toll --dot | dot -Tsvg > graph.svg
  tollgate inspect discount.toll --bytecode --regalloc heuristic
  tollgate inspect discount.toll --caches --input order.json

What this command shows may change in any release.";

/// Show what a script is compiled to, or the state of its inline caches after a run
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    #[command(flatten)]
    script: ScriptOptions,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct View {
    /// Each function's graph, with prices and frequencies
    #[arg(long)]
    ir: bool,
    /// The same for Graphviz
    #[arg(long)]
    dot: bool,
    /// Each function's instructions, with the size of its frame
    #[arg(long)]
    bytecode: bool,
    /// Run the script, then show each cache site's state, hits and misses
    #[arg(long)]
    caches: bool,
}

impl Inspect {
    pub fn execute(self) -> Ended {
        self.script.refuse_shared_stdin(self.run.input.as_deref(), &self.run.schema)?;
        let _hold = Hold::new();
        let mut out = BufWriter::new(io::stdout().lock());
        let program = self.script.read().and_then(|script| self.engine.compile(&script));
        let shown = program.and_then(|program| {
            if self.view.caches { self.caches(program, &mut out) } else { self.code(&program, &mut out) }
        });
        let status = match shown {
            Err(problem) if self.run.json && !matches!(problem, Problem::Output(..)) => {
                report::write_members(&mut out, Err(&problem))?;
                writeln!(out, "}}")?;
                problem.status()
            }
            shown => shown?,
        };
        out.flush()?;
        Ok(status)
    }

    fn code(&self, program: &Program, out: &mut impl Write) -> Ended {
        let inspection = program.inspect();
        match (&self.view, self.run.json) {
            (View { ir: true, .. }, false) => write!(out, "{}", inspection.display_ir())?,
            (View { ir: true, .. }, true) => functions(out, inspection.graphs().iter().map(graph))?,
            (View { dot: true, .. }, false) => write!(out, "{}", inspection.display_dot())?,
            (View { dot: true, .. }, true) => {
                out.write_all(br#"{"dot":"#)?;
                serde_json::Serializer::new(&mut *out)
                    .collect_str(&inspection.display_dot())
                    .map_err(io::Error::from)?;
                writeln!(out, "}}")?;
            }
            (_, false) => write!(out, "{}", inspection.display_bytecode())?,
            (_, true) => functions(out, inspection.code_sizes().iter().map(code_size))?,
        }
        Ok(Status::Success)
    }

    /// The sites are shown also after a run that failed.
    fn caches(&self, program: Program, out: &mut impl Write) -> Ended {
        let program = self.run.guard(program)?;
        let mut vm = Vm::new(&program, self.run.limits());
        vm.count_sites();
        let input = self.run.read_input()?;
        let started = Instant::now();
        self.run.start(&mut vm, input)?;
        interrupt::watch(&mut vm);
        let ran = self.run.finish::<IgnoredAny>(&mut vm);
        let time = started.elapsed();
        let ran = ran.map_err(|error| self.run.problem(error, time));
        let sites = vm.sites().expect("the sites were counted");
        // The report may need as much memory as these.
        drop((vm, program));
        if self.run.json {
            match &ran {
                Ok(outcome) => write!(out, r#"{{"ok":true,"cost":{}"#, outcome.cost)?,
                Err(problem) => report::write_members(out, Err(problem))?,
            }
            report::member(out, "sites", &List(sites.all().iter().map(site)))?;
            writeln!(out, "}}")?;
        } else {
            write!(out, "{sites}")?;
        }
        out.flush()?;
        let stats = ran.map(|outcome| Stats { cost: outcome.cost, peak_memory: outcome.peak_memory, time });
        Ok(self.run.conclude(stats))
    }
}

fn functions(out: &mut impl Write, functions: impl Iterator<Item: Serialize> + Clone) -> io::Result<()> {
    out.write_all(br#"{"functions":"#)?;
    serde_json::to_writer(&mut *out, &List(functions))?;
    writeln!(out, "}}")
}

fn graph(graph: &Graph) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<'a, Blocks> {
        blocks: Blocks,
        name: &'a str,
    }
    Json { blocks: List(graph.blocks.iter().map(block)), name: &graph.name }
}

fn block(&Block { frequency, price, ref edges, .. }: &Block) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<Edges> {
        edges: Edges,
        frequency: f64,
        price: u64,
    }
    Json { edges: List(edges.iter().map(edge)), frequency, price }
}

fn edge(&Edge { to, probability, .. }: &Edge) -> impl Serialize {
    #[derive(Serialize)]
    struct Json {
        probability: f64,
        to: usize,
    }
    Json { probability, to }
}

fn code_size(&CodeSize { ref name, registers, instructions, .. }: &CodeSize) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<'a> {
        instructions: usize,
        name: &'a str,
        registers: usize,
    }
    Json { instructions, name, registers }
}

fn site(&Site { ref location, kind, state, hits, misses, .. }: &Site) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<'a> {
        column: usize,
        file: &'a str,
        hits: u64,
        kind: &'a str,
        line: usize,
        misses: u64,
        state: &'a str,
    }
    Json { column: location.column, file: &location.file, hits, kind, line: location.line, misses, state }
}
