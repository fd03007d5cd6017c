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

use std::borrow::Cow;
use std::fmt;

use tollgate_ir::{BlockId, Frequencies, Function, FunctionId, Listing};
use tollgate_primitives::grouped;
use tollgate_syntax::{FileId, SourceMap, one_line};
use tollgate_vm::SiteReport;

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
        let text = |function: Cow<'_, Function>| Listing::new(self.program.ir(), &function).text();
        self.functions.iter().map(|&id| text(self.graph(id))).collect::<Vec<_>>().join("\n")
    }

    /// The same for Graphviz.
    pub fn dot(&self) -> String {
        let graphs: Vec<_> = self.functions.iter().map(|&id| self.graph(id)).collect();
        Listing::dot(graphs.iter().map(|function| Listing::new(self.program.ir(), function)))
    }

    /// Each function's instructions as text, with prices and the size of its frame.
    pub fn bytecode(&self) -> String {
        let listing = |&id| tollgate_bytecode::listing(&self.program.0.code, id);
        self.functions.iter().map(listing).collect::<Vec<_>>().join("\n")
    }

    /// Each function's graph as data.
    pub fn graphs(&self) -> Vec<Graph> {
        let graph = |&id| {
            let function = self.graph(id);
            let frequencies = Frequencies::of(&function);
            let block = |(id, block): (BlockId, &tollgate_ir::Block)| Block {
                frequency: frequencies.block(id),
                price: block.ops.iter().map(|op| op.price).chain([block.exit.price]).map(u64::from).sum(),
                edges: frequencies
                    .edges(id)
                    .map(|(to, odds)| Edge { to: to.index(), probability: odds.to_f64() })
                    .collect(),
            };
            let blocks = (0..).map(BlockId).zip(&function.blocks).map(block).collect();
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

    fn graph(&self, id: FunctionId) -> Cow<'_, Function> {
        let plain = &self.program.ir()[id];
        if self.program.0.code.options.optimize {
            Cow::Owned(tollgate_ir::optimize(plain))
        } else {
            Cow::Borrowed(plain)
        }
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
    sites: Vec<Site>,
    /// Beside each site.
    files: Vec<FileId>,
    sources: SourceMap,
}

impl Sites {
    pub(crate) fn new(reports: &[SiteReport], sources: &SourceMap) -> Self {
        let locations = Location::of_each(reports.iter().map(|report| report.span), sources);
        let site = |(&SiteReport { kind, state, hits, misses, .. }, location): (&SiteReport, _)| Site {
            location,
            kind,
            state: state.name(),
            hits,
            misses,
        };
        let files = reports.iter().map(|report| sources.file_of(report.span)).collect();
        Self { sites: reports.iter().zip(locations).map(site).collect(), files, sources: sources.clone() }
    }

    /// Every site, in the order of the source.
    pub fn all(&self) -> &[Site] {
        &self.sites
    }
}

impl fmt::Display for Sites {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new([Align::Left, Align::Left, Align::Left, Align::Right, Align::Right, Align::Left]);
        table.row(["site", "kind", "state", "hits", "misses", "source"].map(String::from));
        let (mut last_line, mut left_out) = (None, 0);
        for (Site { location, kind, state, hits, misses }, &file) in self.sites.iter().zip(&self.files) {
            if *state == tollgate_vm::NodeCost::None.name() {
                left_out += 1;
                continue;
            }
            let is_new_line = last_line.replace((file, location.line)) != Some((file, location.line));
            let source =
                if is_new_line { source_line(self.sources.file(file), location.line as u32) } else { String::new() };
            let place = format!("{}:{}:{}", one_line(&location.file, 60), location.line, location.column);
            table.row([
                place,
                (*kind).into(),
                (*state).into(),
                grouped(*hits),
                grouped(*misses),
                source.trim_start().into(),
            ]);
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
        out.debug_list().entries(&self.sites).finish()
    }
}
