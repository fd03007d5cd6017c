//! What a program will cost, found without running it.

mod estimator;

use std::fmt;

use tollgate_primitives::grouped;
use tollgate_syntax::{SourceMap, one_line};

pub use self::estimator::Estimator;
use crate::table::{Align, Table, source_line};
use crate::{LineCost, Location, Program, Result, Schema};

/// How many lines a report shows.
const LINES_SHOWN: usize = 8;
/// The most characters that are shown of a file's name.
const NAME_CHARACTERS: usize = 60;

/// What a run will cost, from [`Program::estimate`]. It shows as a report, with the lines that cost most.
///
/// The figures may change in any release, but a bound is never too low.
#[derive(Clone, Debug)]
pub struct Estimate {
    expected: u64,
    bound: Result<u64, Unbounded>,
    causes: Vec<Unbounded>,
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

    /// The most that a run can cost, whether it succeeds or fails, or why nothing limits that. If there are several
    /// [`causes`](Self::causes), the error has the place of the first and the words of all.
    pub fn bound(&self) -> Result<u64, &Unbounded> {
        self.bound.as_ref().copied()
    }

    /// Each reason why there is no bound, such as each limit that the schema lacks: 24 at most.
    pub fn causes(&self) -> &[Unbounded] {
        &self.causes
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
                for (at, cause) in self.causes.iter().enumerate() {
                    let head = if at == 0 { "bound     none:" } else { "" };
                    writeln!(out, "{head:15} {}", one_line(&cause.to_string(), 1000))?;
                }
                for (at, help) in unbounded.help.split("; ").enumerate() {
                    writeln!(out, "{:9} {help}", if at == 0 { "help" } else { "" })?;
                }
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
    /// An [`Estimator`] covers a later [`Vm::call`](crate::Vm::call), and can be limited or cancelled.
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
        Estimator::new().estimate(self, input)
    }
}

impl Estimate {
    fn of(found: tollgate_estimate::Estimate, sources: &SourceMap) -> Self {
        let places = found.lines.iter().map(|line| {
            let file = sources.file(sources.file_of(line.span));
            (file, file.line_of(line.span.start), line.cost)
        });
        let located = |cause: &tollgate_estimate::Unbounded| Unbounded {
            location: Location::of(cause.span, sources),
            reason: cause.reason.clone(),
            help: cause.help.clone(),
        };
        let causes: Vec<_> = found.bound.as_ref().err().into_iter().flatten().map(located).collect();
        let all = |part: fn(&Unbounded) -> &str| {
            let distinct = causes
                .iter()
                .enumerate()
                .filter(|(at, one)| causes[..*at].iter().all(|earlier| part(earlier) != part(one)));
            distinct.map(|(_, one)| part(one)).collect::<Vec<_>>().join("; ")
        };
        Self {
            expected: found.expected,
            bound: found.bound.map_err(|_| Unbounded {
                reason: all(|it| &it.reason),
                help: all(|it| &it.help),
                ..causes[0].clone()
            }),
            causes,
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
