//! What the compiler has made of a script, and what its inline caches have seen.
//!
//! **What these report is not stable.** Graphs, instructions, frame sizes, sites and the text of every listing may
//! change in any release, unlike results and costs.
//!
//! ```
//! let program = tollgate::Engine::new().compile("double.toll", "fn double(n) { n * 2 }\ndouble(input)")?;
//! let inspection = program.inspect();
//! assert!(inspection.ir().contains("function double"));
//! assert_eq!(inspection.code_sizes().len(), 2);
//! # Ok::<(), tollgate::Error>(())
//! ```

use std::fmt;
use std::sync::{Arc, OnceLock};

use tollgate_ir::{BlockId, BranchProbability, Frequencies, Function, FunctionId, Listing};
use tollgate_primitives::grouped;
use tollgate_syntax::{Position, SourceMap, one_line};
use tollgate_vm::{NodeCost, SiteReport};

use crate::profile::scope_name;
use crate::table::{Align, Table, source_line};
use crate::{Location, Program};

/// Views of the functions of a [`Program`] and its modules, as they run: optimised, unless the engine says otherwise.
#[derive(Clone, Debug)]
pub struct Inspection {
    program: Program,
    functions: Vec<FunctionId>,
}

/// The graph of one function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Graph {
    /// The function's name.
    pub name: String,
    /// Its basic blocks. The first is the entry.
    pub blocks: Vec<Block>,
}

/// A basic block of a [`Graph`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Block {
    /// How often it is expected to run for each call.
    pub frequency: f64,
    /// The sum of the fixed prices of its operations.
    pub price: u64,
    /// Where it may go next.
    pub edges: Vec<Edge>,
}

/// A way out of a [`Block`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The index of the block that it leads to.
    pub to: usize,
    /// How likely it is, from 0 to 1.
    pub probability: f64,
}

/// The size of one function's bytecode.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeSize {
    /// The function's name.
    pub name: String,
    /// The values that its frame holds, spilled ones included.
    pub registers: usize,
    /// How many instructions it has.
    pub instructions: usize,
}

impl Program {
    /// Shows what the script was compiled to.
    pub fn inspect(&self) -> Inspection {
        Inspection { program: self.clone(), functions: self.own_functions().collect() }
    }
}

impl Inspection {
    /// Each function's graph as text, with prices, frequencies and probabilities.
    pub fn ir(&self) -> String {
        self.display_ir().to_string()
    }

    /// The same for Graphviz.
    pub fn dot(&self) -> String {
        self.display_dot().to_string()
    }

    /// Each function's instructions as text, with prices and the size of its frame.
    pub fn bytecode(&self) -> String {
        self.display_bytecode().to_string()
    }

    /// [`ir`](Self::ir), made as it is written. A listing may be hundreds of times as long as its script.
    pub fn display_ir(&self) -> impl fmt::Display {
        self.each(|id, out| write!(out, "{}", Listing::new(self.program.ir(), &self.graph(id))))
    }

    /// [`dot`](Self::dot), made as it is written.
    pub fn display_dot(&self) -> impl fmt::Display {
        fmt::from_fn(|out| Listing::dot(self.program.ir(), self.functions.iter().map(|&id| self.graph(id)), out))
    }

    /// [`bytecode`](Self::bytecode), made as it is written.
    pub fn display_bytecode(&self) -> impl fmt::Display {
        self.each(|id, out| tollgate_bytecode::listing(&self.program.0.code, id, out))
    }

    /// Each function's listing, with an empty line between two.
    fn each(&self, list: impl Fn(FunctionId, &mut fmt::Formatter<'_>) -> fmt::Result) -> impl fmt::Display {
        fmt::from_fn(move |out| {
            self.functions.iter().enumerate().try_for_each(|(index, &id)| {
                out.write_str(if index == 0 { "" } else { "\n" })?;
                list(id, out)
            })
        })
    }

    /// Each function's graph as data.
    pub fn graphs(&self) -> Vec<Graph> {
        let graph = |&id| {
            let function = self.graph(id);
            let frequencies = Frequencies::of(&function);
            let mut blocks = Vec::with_capacity(function.blocks.len());
            function.blocks.visit(|id, block| {
                let edge =
                    |(to, odds): (BlockId, BranchProbability)| Edge { to: to.index(), probability: odds.to_f64() };
                blocks.push(Block {
                    frequency: frequencies.block(id),
                    price: block.ops.iter().map(|op| op.price).chain([block.exit.price]).map(u64::from).sum(),
                    edges: frequencies.edges(id).map(edge).collect(),
                });
            });
            Graph { name: scope_name(self.program.ir(), id), blocks }
        };
        self.functions.iter().map(graph).collect()
    }

    /// The size of each function's frame and code.
    pub fn code_sizes(&self) -> Vec<CodeSize> {
        let size = |&id: &FunctionId| {
            let code = self.program.0.code.functions[id.index()];
            let (registers, instructions) = ((code.registers + code.spills) as usize, code.addresses().len());
            CodeSize { name: scope_name(self.program.ir(), id), registers, instructions }
        };
        self.functions.iter().map(size).collect()
    }

    fn graph(&self, id: FunctionId) -> Function {
        self.program.0.code.graph(id)
    }
}

/// A place in a script that has an inline cache.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// Where it is.
    pub location: Location,
    /// `field`, `method`, `call` or `operator`.
    pub kind: &'static str,
    /// `none` if it needs no dispatch, else `uninitialized`, `monomorphic`, `polymorphic` or `megamorphic`.
    pub state: &'static str,
    /// How often its cache had the answer.
    pub hits: u64,
    /// How often it had not.
    pub misses: u64,
}

/// The sites of a VM, from [`Vm::sites`](crate::Vm::sites). It shows as a table of those that need dispatch, each
/// beside its line of source.
#[derive(Clone)]
pub struct Sites {
    reports: Vec<SiteReport>,
    /// The same with the name of a file in each, which the table can do without. Clones share it.
    sites: Arc<OnceLock<Vec<Site>>>,
    sources: SourceMap,
}

impl Sites {
    pub(crate) fn new(reports: Vec<SiteReport>, sources: &SourceMap) -> Self {
        Self { reports, sites: Arc::default(), sources: sources.clone() }
    }

    /// Every site, in the order of the source.
    pub fn all(&self) -> &[Site] {
        let site = |(&SiteReport { kind, state, hits, misses, .. }, position): (&SiteReport, _)| Site {
            location: Location::at(position, &self.sources),
            kind,
            state: state.name(),
            hits,
            misses,
        };
        self.sites.get_or_init(|| self.placed().map(site).collect())
    }

    fn placed(&self) -> impl Iterator<Item = (&SiteReport, Position)> {
        self.reports.iter().zip(self.sources.positions(self.reports.iter().map(|report| report.span)))
    }
}

impl fmt::Display for Sites {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new([Align::Left, Align::Left, Align::Left, Align::Right, Align::Right, Align::Left]);
        table.row(["site", "kind", "state", "hits", "misses", "source"]);
        let (mut last_line, mut left_out, mut name) = (None, 0, String::new());
        for (&SiteReport { kind, state, hits, misses, .. }, Position { file, line, column }) in self.placed() {
            if state == NodeCost::None {
                left_out += 1;
                continue;
            }
            let mut source = String::new();
            if last_line.replace((file, line)) != Some((file, line)) {
                let file = self.sources.file(file);
                (name, source) = (one_line(file.name(), 60), source_line(file, line));
            }
            let place = format!("{name}:{line}:{column}");
            table.row([&place, kind, state.name(), &grouped(hits), &grouped(misses), source.trim_start()]);
        }
        write!(out, "{table}")?;
        match left_out {
            0 => Ok(()),
            1 => writeln!(out, "1 more site needs no dispatch"),
            _ => writeln!(out, "{} more sites need no dispatch", grouped(left_out)),
        }
    }
}

impl fmt::Debug for Sites {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.all()).finish()
    }
}
