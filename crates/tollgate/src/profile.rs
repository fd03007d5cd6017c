//! Where the units of one run went. The lines, the scopes' own costs and the stacks each add up to its cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Write};

use tollgate_ir::{FunctionId, FunctionKind};
use tollgate_primitives::grouped;
use tollgate_syntax::{FileId, SourceMap, one_line};
use tollgate_vm::profiler::{Profiler, Stack};

use crate::Location;
use crate::table::{Align, Table, source_line};

/// A file of up to this many lines is shown whole; of a longer one, only what is near a line that cost something.
const WHOLE_FILE: u32 = 60;
const CONTEXT_LINES: u32 = 2;
/// The most characters that are shown of a scope's or file's name.
const NAME_CHARACTERS: usize = 60;

/// The exact cost of a run by line, by scope and by stack, from [`Vm::profile`](crate::Vm::profile).
///
/// It shows as the source with each line's cost, then a table of the scopes.
#[derive(Clone)]
pub struct Profile {
    cost: u64,
    lines: Vec<LineCost>,
    /// Beside each line.
    files: Vec<FileId>,
    scopes: Vec<ScopeCost>,
    stacks: Vec<Stack>,
    frame_names: BTreeMap<FunctionId, String>,
    sources: SourceMap,
}

/// What the constructs that start on one line have cost, without the functions that they called.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineCost {
    /// The name of the script or module.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The units.
    pub cost: u64,
}

/// What the calls of one function, lambda, thunk or top level have cost. Builtins count toward their caller.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScopeCost {
    /// The function's name, as in a trace.
    pub name: String,
    /// Where it is written.
    pub location: Location,
    /// How often it was entered.
    pub calls: u64,
    /// The units that it spent itself.
    pub self_cost: u64,
    /// The same with its callees. Under recursion no unit counts twice.
    pub total_cost: u64,
}

impl Profile {
    pub(crate) fn new(profiler: &Profiler, program: &tollgate_bytecode::Program) -> Self {
        let (ir, sources) = (&program.ir, &program.ir.sources);
        let mut by_line = BTreeMap::<_, u64>::new();
        for (span, cost) in profiler.constructs(program) {
            let file = sources.file_of(span);
            *by_line.entry((file, sources.file(file).line_of(span.start))).or_default() += cost;
        }
        let line = |(&(file, line), &cost): (&(FileId, u32), &u64)| LineCost {
            file: sources.file(file).name().to_owned(),
            line: line as usize,
            cost,
        };
        let mut functions: Vec<_> = profiler.functions().collect();
        functions.sort_by_key(|&(id, _)| ir[id].span);
        let locations = Location::of_each(functions.iter().map(|&(id, _)| ir[id].span), sources);
        let scope = |(&(id, cost), location): (&(FunctionId, tollgate_vm::profiler::FunctionCost), _)| ScopeCost {
            name: scope_name(ir, id),
            location,
            calls: cost.calls,
            self_cost: cost.own,
            total_cost: cost.total,
        };
        let mut scopes: Vec<_> = functions.iter().zip(locations).map(scope).collect();
        let frame_names = functions.iter().map(|&(id, _)| id).zip(frame_names(&scopes)).collect();
        scopes.sort_by_key(|scope| Reverse((scope.self_cost, scope.total_cost)));
        Self {
            cost: by_line.values().sum(),
            lines: by_line.iter().map(line).collect(),
            files: by_line.keys().map(|&(file, _)| file).collect(),
            scopes,
            stacks: profiler.stacks().to_vec(),
            frame_names,
            sources: sources.clone(),
        }
    }

    /// What the run cost.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// The lines that cost anything, in the order of the source.
    pub fn lines(&self) -> &[LineCost] {
        &self.lines
    }

    /// The scopes that were entered, those that spent most themselves first.
    pub fn scopes(&self) -> &[ScopeCost] {
        &self.scopes
    }

    /// The stacks in the folded form that flame graph tools read: a line such as `<top level>;price;tax 120` for each.
    ///
    /// A function that calls itself directly is one frame. Past 64 frames, or 16,384 different stacks, `…` stands for
    /// the frames before the innermost.
    pub fn folded(&self) -> String {
        let mut lines = Vec::new();
        for stack in self.stacks.iter().filter(|stack| stack.cost > 0) {
            let outward = std::iter::successors(Some(stack), |stack| Some(&self.stacks[stack.parent?.0 as usize]));
            let mut names: Vec<_> =
                outward.map(|frame| frame.function.map_or("…", |id| &self.frame_names[&id])).collect();
            names.reverse();
            lines.push(format!("{} {}\n", names.join(";"), stack.cost));
        }
        lines.sort();
        lines.concat()
    }

    fn share(&self, cost: u64) -> String {
        format!("{:.1}%", 100.0 * cost as f64 / self.cost.max(1) as f64)
    }

    /// One file, given those of its lines that cost anything.
    fn annotate(&self, file: FileId, lines: &[LineCost]) -> Table {
        let file = self.sources.file(file);
        let mut table = Table::new([Align::Right, Align::Right, Align::Right, Align::Left]);
        table.row(["cost".into(), "share".into(), "line".into(), one_line(file.name(), NAME_CHARACTERS)]);
        let last = file.line_of(file.start() + file.text().trim_end().len() as u32);
        let context = if last <= WHOLE_FILE { WHOLE_FILE } else { CONTEXT_LINES };
        let mut next = 1;
        for costly in lines.iter().map(|line| line.line as u32) {
            let first = costly.saturating_sub(context).max(next);
            if first > next {
                table.row([String::new(), String::new(), "…".into(), String::new()]);
            }
            next = (costly + context).min(last).max(costly) + 1;
            for number in first..next {
                let cost =
                    lines.binary_search_by_key(&(number as usize), |line| line.line).ok().map(|at| lines[at].cost);
                let (units, share) = cost.map(|cost| (grouped(cost), self.share(cost))).unwrap_or_default();
                table.row([units, share, number.to_string(), source_line(file, number)]);
            }
        }
        table
    }
}

/// What traces and profiles call a function.
pub(crate) fn scope_name(ir: &tollgate_ir::Program, id: FunctionId) -> String {
    match (ir[id].kind, &*ir[ir[id].name]) {
        (FunctionKind::Script, "<script>") => "<top level>".to_owned(),
        (FunctionKind::Script, _) => "<module>".to_owned(),
        (_, name) => name.to_owned(),
    }
}

/// The names of scopes in a folded stack. One that would not tell its scope from others has the place added.
fn frame_names(scopes: &[ScopeCost]) -> Vec<String> {
    let names: Vec<_> = scopes.iter().map(|scope| one_line(&scope.name, NAME_CHARACTERS)).collect();
    let mut uses = BTreeMap::<&str, usize>::new();
    names.iter().for_each(|name| *uses.entry(name).or_default() += 1);
    let frame = |(scope, name): (&ScopeCost, &String)| {
        if uses[&**name] == 1 && (name == "<top level>" || !name.starts_with('<')) {
            return name.clone();
        }
        format!("{name} at {}", place(&scope.location)).replace(';', ",")
    };
    scopes.iter().zip(&names).map(frame).collect()
}

fn place(Location { file, line, column }: &Location) -> String {
    format!("{}:{line}:{column}", one_line(file, NAME_CHARACTERS))
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = &*self.lines;
        for run in self.files.chunk_by(|a, b| a == b) {
            let lines;
            (lines, rest) = rest.split_at(run.len());
            write!(out, "{}", self.annotate(run[0], lines))?;
            out.write_char('\n')?;
        }
        let mut table = Table::new([[Align::Right; 5].as_slice(), &[Align::Left; 2]].concat());
        table.row(["calls", "self", "share", "total", "share", "scope", "at"].map(String::from));
        for &ScopeCost { ref name, ref location, calls, self_cost, total_cost } in &self.scopes {
            let [own, total] = [self_cost, total_cost].map(|cost| [grouped(cost), self.share(cost)]);
            let what = [one_line(name, NAME_CHARACTERS), place(location)];
            table.row([grouped(calls)].into_iter().chain(own).chain(total).chain(what));
        }
        write!(out, "{table}")
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Profile").field("lines", &self.lines).field("scopes", &self.scopes).finish_non_exhaustive()
    }
}
