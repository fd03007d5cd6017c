//! `tollgate inspect`

use std::io::{self, BufWriter, Write};
use std::time::Instant;

use clap::Args;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tollgate::inspect::{Block, CodeSize, Graph, Site};
use tollgate::{Program, Vm};

use crate::Ended;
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
        self.script.refuse_shared_stdin(self.run.input.as_deref())?;
        let mut out = BufWriter::new(io::stdout().lock());
        let program = self.script.read().and_then(|script| self.engine.compile(&script));
        let shown = program.and_then(|program| {
            if self.view.caches { self.caches(&program, &mut out) } else { self.code(&program, &mut out) }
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
        let functions = |functions: Vec<Value>| format!("{}\n", json!({"functions": functions}));
        let text = match (&self.view, self.run.json) {
            (View { ir: true, .. }, false) => inspection.ir(),
            (View { ir: true, .. }, true) => functions(inspection.graphs().iter().map(graph).collect()),
            (View { dot: true, .. }, false) => inspection.dot(),
            (View { dot: true, .. }, true) => format!("{}\n", json!({"dot": inspection.dot()})),
            (_, false) => inspection.bytecode(),
            (_, true) => functions(inspection.code_sizes().iter().map(code_size).collect()),
        };
        out.write_all(text.as_bytes())?;
        Ok(Status::Success)
    }

    /// The sites are shown also after a run that failed.
    fn caches(&self, program: &Program, out: &mut impl Write) -> Ended {
        let mut vm = Vm::new(program, self.run.limits());
        vm.count_sites();
        let input = self.run.read_input()?;
        let started = Instant::now();
        self.run.start(&mut vm, input)?;
        let ran = self.run.finish::<IgnoredAny>(&mut vm);
        let time = started.elapsed();
        let ran = ran.map_err(|error| self.run.problem(error, time));
        let sites = vm.sites().expect("the sites were counted");
        if self.run.json {
            match &ran {
                Ok(outcome) => write!(out, r#"{{"ok":true,"cost":{}"#, outcome.cost)?,
                Err(problem) => report::write_members(out, Err(problem))?,
            }
            report::member(out, "sites", &sites.all().iter().map(site).collect::<Vec<_>>())?;
            writeln!(out, "}}")?;
        } else {
            write!(out, "{sites}")?;
        }
        out.flush()?;
        let stats = ran.map(|outcome| Stats { cost: outcome.cost, peak_memory: outcome.peak_memory, time });
        Ok(self.run.conclude(stats))
    }
}

fn graph(graph: &Graph) -> Value {
    let block = |block: &Block| {
        let edges: Vec<_> =
            block.edges.iter().map(|edge| json!({"to": edge.to, "probability": edge.probability})).collect();
        json!({"frequency": block.frequency, "price": block.price, "edges": edges})
    };
    json!({"name": graph.name, "blocks": graph.blocks.iter().map(block).collect::<Vec<_>>()})
}

fn code_size(CodeSize { name, registers, instructions, .. }: &CodeSize) -> Value {
    json!({"name": name, "registers": registers, "instructions": instructions})
}

fn site(Site { location, kind, state, hits, misses, .. }: &Site) -> Value {
    let (file, line, column) = (&location.file, location.line, location.column);
    json!({"file": file, "line": line, "column": column, "kind": kind, "state": state, "hits": hits, "misses": misses})
}
