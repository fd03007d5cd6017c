//! Where the units of one run went. The lines, the scopes' own costs and the stacks each add up to its cost.

mod folded;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::{Arc, OnceLock};

use tollgate_ir::{FunctionId, FunctionKind};
use tollgate_primitives::grouped;
use tollgate_syntax::hashing::HashMap;
use tollgate_syntax::{Arrange, FileId, Position, SourceMap, one_line};
use tollgate_vm::profiler::{FunctionCost, Profiler, Stack};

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
    /// By file and line, those that cost anything.
    line_costs: Vec<((FileId, u32), u64)>,
    /// In order of function.
    entered: Vec<Entered>,
    stacks: Vec<Stack>,
    sources: SourceMap,
    /// These two have the name of a file in each entry, and so are made only if they are asked for. Clones share them.
    lines: Arc<OnceLock<Vec<LineCost>>>,
    scopes: Arc<OnceLock<Vec<ScopeCost>>>,
}

/// A function that was entered.
#[derive(Clone)]
struct Entered {
    id: FunctionId,
    name: Arc<str>,
    position: Position,
    calls: u64,
    own: u64,
    total: u64,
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
        let mut functions: Vec<_> = profiler.functions().collect();
        functions.arrange_by_key(|&id| ir[id].span);
        let function = |(&id, position): (&FunctionId, _)| {
            let FunctionCost { calls, own, total, .. } = profiler.function(id);
            let name =
                if ir[id].kind == FunctionKind::Script { scope_name(ir, id).into() } else { ir[ir[id].name].clone() };
            Entered { id, name, position, calls, own, total }
        };
        let positions = sources.positions(functions.iter().map(|&id| ir[id].span));
        let mut entered: Vec<_> = functions.iter().zip(positions).map(function).collect();
        entered.arrange_by_key(|function| function.id);
        Self {
            cost: by_line.values().sum(),
            line_costs: by_line.into_iter().collect(),
            entered,
            stacks: profiler.stacks().to_vec(),
            sources: sources.clone(),
            lines: Arc::default(),
            scopes: Arc::default(),
        }
    }

    /// What the run cost.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// The lines that cost anything, in the order of the source.
    pub fn lines(&self) -> &[LineCost] {
        let line = |&((file, line), cost): &((FileId, u32), u64)| LineCost {
            file: self.sources.file(file).name().to_owned(),
            line: line as usize,
            cost,
        };
        self.lines.get_or_init(|| self.line_costs.iter().map(line).collect())
    }

    /// The scopes that were entered, those that spent most themselves first.
    pub fn scopes(&self) -> &[ScopeCost] {
        let scope = |function: &Entered| ScopeCost {
            name: function.name.to_string(),
            location: Location::at(function.position, &self.sources),
            calls: function.calls,
            self_cost: function.own,
            total_cost: function.total,
        };
        self.scopes.get_or_init(|| self.dearest_first().into_iter().map(scope).collect())
    }

    /// The stacks in the folded form that flame graph tools read: a line such as `<top level>;price;tax 120` for each.
    ///
    /// A function that calls itself directly is one frame. Past 64 frames, or 16,384 different stacks, `…` stands for
    /// the frames before the innermost. If the lines would pass 8 MiB, it also does so past a line's first 512 bytes.
    pub fn folded(&self) -> String {
        let mut uses = HashMap::<String, usize>::default();
        self.entered
            .iter()
            .for_each(|function| *uses.entry(one_line(&function.name, NAME_CHARACTERS)).or_default() += 1);
        folded::fold(&self.stacks, |id| {
            let function = &self.entered[self.entered.partition_point(|function| function.id < id)];
            let name = one_line(&function.name, NAME_CHARACTERS);
            // A name that would not tell its scope from others has the place added.
            if uses[&name] == 1 && (name == "<top level>" || !name.starts_with('<')) {
                return name;
            }
            format!("{name} at {}", self.place(function.position)).replace(';', ",")
        })
    }

    fn dearest_first(&self) -> Vec<&Entered> {
        let mut entered: Vec<_> = self.entered.iter().collect();
        entered.arrange_by_key(|&&Entered { own, total, position: Position { file, line, column }, .. }| {
            (Reverse((own, total)), file, line, column)
        });
        entered
    }

    fn place(&self, Position { file, line, column }: Position) -> String {
        format!("{}:{line}:{column}", one_line(self.sources.file(file).name(), NAME_CHARACTERS))
    }

    fn share(&self, cost: u64) -> String {
        format!("{:.1}%", 100.0 * cost as f64 / self.cost.max(1) as f64)
    }

    /// One file, given those of its lines that cost anything.
    fn annotate(&self, file: FileId, lines: &[((FileId, u32), u64)]) -> Table {
        let file = self.sources.file(file);
        let mut table = Table::new([Align::Right, Align::Right, Align::Right, Align::Left]);
        table.row(["cost".into(), "share".into(), "line".into(), one_line(file.name(), NAME_CHARACTERS)]);
        let last = file.line_of(file.start() + file.text().trim_end().len() as u32);
        let context = if last <= WHOLE_FILE { WHOLE_FILE } else { CONTEXT_LINES };
        let mut next = 1;
        for costly in lines.iter().map(|&((_, line), _)| line) {
            let first = costly.saturating_sub(context).max(next);
            if first > next {
                table.row([String::new(), String::new(), "…".into(), String::new()]);
            }
            next = (costly + context).min(last).max(costly) + 1;
            for number in first..next {
                let cost = lines.binary_search_by_key(&number, |&((_, line), _)| line).ok().map(|at| lines[at].1);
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

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for lines in self.line_costs.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            write!(out, "{}", self.annotate(lines[0].0.0, lines))?;
            out.write_char('\n')?;
        }
        let mut table = Table::new([[Align::Right; 5].as_slice(), &[Align::Left; 2]].concat());
        table.row(["calls", "self", "share", "total", "share", "scope", "at"].map(String::from));
        for &Entered { ref name, position, calls, own, total, .. } in self.dearest_first() {
            let [own, total] = [own, total].map(|cost| [grouped(cost), self.share(cost)]);
            let what = [one_line(name, NAME_CHARACTERS), self.place(position)];
            table.row([grouped(calls)].into_iter().chain(own).chain(total).chain(what));
        }
        write!(out, "{table}")
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Profile")
            .field("lines", &self.lines())
            .field("scopes", &self.scopes())
            .finish_non_exhaustive()
    }
}
