//! What a program will cost, found without running it.

use std::cell::OnceCell;
use std::fmt;

use tollgate_estimate::{Hosts, Outline, Setting};
use tollgate_ir::{HostId, HostName};
use tollgate_primitives::grouped;
use tollgate_syntax::one_line;
use tollgate_vm::runtime::Runtime;

use crate::convert::read_tree;
use crate::engine::HostValue;
use crate::table::{Align, Table, source_line};
use crate::{EngineBuilder, FromScript, LineCost, Literal, Location, Program, Result, Schema};

/// How many lines a report shows.
const LINES_SHOWN: usize = 8;
/// The most characters that are shown of a file's name.
const NAME_CHARACTERS: usize = 60;
/// The most memory in which a constant is measured. A larger one is taken to be of any size.
const CONSTANT_MEMORY: usize = 64 << 20;

/// What a run will cost, from [`Program::estimate`]. It shows as a report, with the lines that cost most.
///
/// The figures may change in any release, but a bound is never too low.
#[derive(Clone, Debug)]
pub struct Estimate {
    expected: u64,
    bound: Result<u64, Unbounded>,
    lines: Vec<LineCost>,
    certain_failure: Option<Location>,
    /// The source of the lines that are shown.
    sources: Vec<String>,
}

/// Why a cost has no bound. It shows as one line: the place and the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unbounded {
    /// What has no limit on its cost.
    pub location: Location,
    /// Why, such as `` `input.items` has no maxItems ``.
    pub reason: String,
    /// What would give it a limit.
    pub help: String,
}

impl Estimate {
    /// What a usual run costs. This is a guess, but never over the bound.
    pub fn expected(&self) -> u64 {
        self.expected
    }

    /// The most that a run can cost, whether it succeeds or fails, or why nothing limits that.
    pub fn bound(&self) -> Result<u64, &Unbounded> {
        self.bound.as_ref().copied()
    }

    /// What each line adds to the bound, or if there is none, to the expected cost. The dearest come first.
    pub fn lines(&self) -> &[LineCost] {
        &self.lines
    }

    /// Where runs fail, if it is plain that no fitting input lets one succeed. The bound is then only the cost of failing,
    /// and the script or the schema has a mistake.
    pub fn certain_failure(&self) -> Option<&Location> {
        self.certain_failure.as_ref()
    }
}

impl fmt::Display for Unbounded {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.location, self.reason)
    }
}

impl std::error::Error for Unbounded {}

impl fmt::Display for Estimate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "expected  {} units", grouped(self.expected))?;
        match &self.bound {
            Ok(bound) => writeln!(out, "bound     {} units", grouped(*bound))?,
            Err(unbounded) => {
                writeln!(out, "bound     none: {}", one_line(&unbounded.to_string(), 1000))?;
                writeln!(out, "help      {}", unbounded.help)?;
            }
        }
        if let Some(location) = &self.certain_failure {
            writeln!(
                out,
                "warning   every run on such an input fails, as at {}",
                one_line(&location.to_string(), 1000)
            )?;
        }
        let total: f64 = self.lines.iter().map(|line| line.cost as f64).sum();
        let mut table = Table::new([Align::Right, Align::Right, Align::Left, Align::Left]);
        table.row([if self.bound.is_ok() { "at most" } else { "expected" }, "share", "line", ""].map(String::from));
        for (line, source) in self.lines.iter().zip(&self.sources) {
            let share = format!("{:.1}%", 100.0 * line.cost as f64 / total);
            let place = format!("{}:{}", one_line(&line.file, NAME_CHARACTERS), line.line);
            table.row([grouped(line.cost), share, place, source.clone()]);
        }
        if self.lines.is_empty() { Ok(()) } else { write!(out, "\n{table}") }
    }
}

impl Program {
    /// Finds, without running it, what the top level of this program costs for an input that fits `input`.
    ///
    /// A later [`Vm::call`](crate::Vm::call) is not covered.
    /// A host function counts as its [`Price`](crate::Price); what it adds through [`Call`](crate::Call) is not foreseen.
    /// The analysis has an allowance of its own, so no script or schema can make it take long.
    ///
    /// ```
    /// use tollgate::{Engine, Schema};
    ///
    /// let program = Engine::new().compile("total.toll", "input.sum()")?;
    /// let numbers = Schema::parse(r#"{"type": "array", "items": {"type": "number"}, "maxItems": 50}"#)?;
    /// assert!(program.estimate(&numbers).bound().is_ok_and(|bound| bound < 50_000));
    ///
    /// let any_number = Schema::parse(r#"{"type": "array", "items": {"type": "number"}}"#)?;
    /// assert_eq!(program.estimate(&any_number).bound().unwrap_err().reason, "`input` has no maxItems");
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn estimate(&self, input: &Schema) -> Estimate {
        let (engine, sources) = (&*self.0.engine.0, &self.ir().sources);
        let mut value_names = vec![""; engine.values.len()];
        for (name, item) in &engine.names {
            if let HostName::Value(id) = item {
                value_names[id.index()] = name;
            }
        }
        let hosts = Declared { engine, value_names, constants: vec![OnceCell::new(); engine.values.len()] };
        let found =
            tollgate_estimate::estimate(self.ir(), self.0.entry, Setting { input: input.outline(), hosts: &hosts });
        let places = found.lines.iter().map(|line| {
            let file = sources.file(sources.file_of(line.span));
            (file, file.line_of(line.span.start), line.cost)
        });
        Estimate {
            expected: found.expected,
            bound: found.bound.map_err(|tollgate_estimate::Unbounded { span, reason, help }| Unbounded {
                location: Location::of(span, sources),
                reason,
                help,
            }),
            certain_failure: found.failure.map(|span| Location::of(span, sources)),
            sources: places
                .clone()
                .take(LINES_SHOWN)
                .map(|(file, line, _)| source_line(file, line).trim().to_owned())
                .collect(),
            lines: places
                .map(|(file, line, cost)| LineCost { file: file.name().to_owned(), line: line as usize, cost })
                .collect(),
        }
    }
}

/// An engine as the analysis sees it.
struct Declared<'a> {
    engine: &'a EngineBuilder,
    /// By id, as are the outlines of the constants.
    value_names: Vec<&'a str>,
    constants: Vec<OnceCell<Option<Outline>>>,
}

impl Declared<'_> {
    /// The outline of a constant whose literal form is JSON, which is so unless it has a key that is no string or a number
    /// that is not finite.
    fn measure(&self, id: HostId) -> Option<Outline> {
        let HostValue::Constant(constant) = &self.engine.values[id.index()] else { return None };
        let mut runtime = Runtime::new(self.engine.prices.table(), u64::MAX, CONSTANT_MEMORY);
        let value = constant.to_heap(&mut runtime).ok()?;
        let Literal(text) = Literal::from_heap(&mut runtime, value).ok()?;
        Some(Outline::of_sample(&read_tree("constant", text.as_bytes()).ok()?).with_decimals())
    }
}

impl Hosts for Declared<'_> {
    fn name(&self, item: HostName) -> &str {
        match item {
            HostName::Function(id) => &self.engine.functions[id.index()].name,
            HostName::Value(id) => self.value_names[id.index()],
        }
    }

    fn price(&self, function: HostId, size: u64) -> u64 {
        let price = self.engine.functions[function.index()].price;
        if size == u64::MAX && price.per_chunk > 0 { u64::MAX } else { price.of(size) }
    }

    fn outline(&self, item: HostName) -> Option<&Outline> {
        match (self.engine.schemas.get(self.name(item)), item) {
            (Some(schema), _) => Some(schema.outline()),
            (None, HostName::Value(id)) => self.constants[id.index()].get_or_init(|| self.measure(id)).as_ref(),
            (None, HostName::Function(_)) => None,
        }
    }
}
