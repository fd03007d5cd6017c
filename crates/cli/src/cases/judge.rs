//! Runs a case, and holds the run to what the case expects.

use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use serde::Serialize;
use tollgate::{Error, ErrorKind, Journal, Json, Value, Vm};

use super::host::Host;
use super::{Case, Input, compare};
use crate::files;
use crate::options::most_input_bytes;
use crate::problem::Problem;
use crate::yaml::Use;

/// What a case's run came to.
pub struct Run {
    pub ended: Result<Value, Error>,
    pub output: String,
    pub cost: u64,
    /// The first reply that no call took: where it is written, and the call in words.
    missed: Option<(String, String)>,
}

/// One way in which a run is not as its case expects.
#[derive(Serialize)]
pub struct Failure {
    /// The case's key, and for a value the way to the part that differs.
    pub path: String,
    /// `None` for a key or item that only the other side has, or for no error.
    pub expected: Option<String>,
    pub found: Option<String>,
    /// The whole of it in words.
    pub message: String,
}

impl Failure {
    fn new(path: String, expected: Option<String>, found: Option<String>) -> Self {
        let [wanted, got] = [&expected, &found].map(|side| side.as_deref().unwrap_or("nothing"));
        Self { message: format!("{path}: expected {wanted}, found {got}"), path, expected, found }
    }
}

/// A result that is no data, such as a function, is a `value` error, as under `run --json`.
fn kind_of(error: &Error) -> ErrorKind {
    if error.kind() == ErrorKind::Mismatch { ErrorKind::Value } else { error.kind() }
}

/// The file that a case of the file at `path` names. One that is called `-` is no standard input here.
pub fn beside(path: &Path, named: &Path) -> PathBuf {
    let folder = path.parent().filter(|_| !files::is_standard_input(named) || path.components().count() > 1);
    folder.unwrap_or(Path::new(".")).join(named)
}

impl Run {
    /// Runs a case of the file at `path`, with its journal if it names one. An input that cannot be read is a problem, and
    /// no run.
    pub fn of(
        case: &Case,
        journal: Option<&Journal>,
        path: &Path,
        vm: &mut Vm,
        decimals: bool,
    ) -> Result<Self, Problem> {
        let unusable = |error: Error| Problem::unusable(error.message(), &files::name(path), None, None);
        let read =
            |json: &str| if decimals { Value::new(&Json(json).with_decimals()) } else { Value::new(&Json(json)) };
        for (name, json) in &case.globals {
            vm.set_global(name, read(json).map_err(unusable)?).map_err(unusable)?;
        }
        let mut host = Host::new(case, journal, read).map_err(unusable)?;
        let most_bytes = most_input_bytes(vm.limits());
        let mut start =
            |text: &[u8]| if decimals { vm.start(&Json(text).with_decimals()) } else { vm.start(&Json(text)) };
        let (started, name) = match &case.input {
            Input::Json(text) => (start(text.as_bytes()), files::name(path)),
            Input::File(named) => {
                let file = beside(path, named);
                let text = files::open(&file)?.value_up_to(most_bytes, Use::Input)?;
                (start(&text.ok_or_else(|| Problem::oversized_input(&files::name(&file), None))?), files::name(&file))
            }
            Input::Journal(named) => {
                let (input, values) = journal.map(Journal::given).transpose().map_err(unusable)?.unwrap_or_default();
                // What the declarations have as a constant keeps the value that they give it.
                values.into_iter().for_each(|(name, value)| drop(vm.set_global(&name, value)));
                (vm.start(&input), files::name(named))
            }
        };
        let ended = match started {
            // Only a text that is no JSON has a place; one that does not fit its schema has a path.
            Err(error) if error.kind() == ErrorKind::Input && error.location().is_some() => {
                return Err(Problem::bad_input(&error, &name));
            }
            started => started.and_then(|()| host.drive(vm)),
        };
        let missed = host.missed();
        Ok(match ended {
            Ok(outcome) => Self { ended: Ok(outcome.value), output: outcome.output, cost: outcome.cost, missed },
            Err(error) => Self { output: error.output().to_owned(), cost: error.cost(), ended: Err(error), missed },
        })
    }

    /// Whether it succeeded, or failed, as the case says.
    pub fn has_ended_as(&self, case: &Case) -> bool {
        self.ended.as_ref().err().map(kind_of) == case.error
    }

    /// Its result, or what it threw.
    pub fn value(&self) -> Option<&Value> {
        self.ended.as_ref().map_or_else(Error::thrown, Some)
    }

    /// Whether it printed this, where the end of the last line may be left out.
    pub fn has_printed(&self, expected: &str) -> bool {
        self.output == expected || !expected.is_empty() && self.output.strip_suffix('\n') == Some(expected)
    }

    /// All that is not as the case expects. Of a run that ended in another way, that is all there is to say.
    pub fn failures(&self, case: &Case) -> Vec<Failure> {
        if !self.has_ended_as(case) {
            return vec![self.wrong_end(case)];
        }
        let mut failures = Vec::new();
        match (&case.value, self.value()) {
            (Some(expected), Some(found)) => {
                failures.extend(compare::differences(expected, found).into_iter().map(|part| {
                    let [expected, found] = compare::show_sides(part.expected, part.found);
                    Failure::new(part.path, expected, found)
                }))
            }
            (Some(expected), None) => failures.push(Failure::new("value".into(), Some(compare::show(expected)), None)),
            (None, _) => {}
        }
        failures.extend(self.missed.clone().map(|(path, call)| Failure::new(path, Some(call), None)));
        failures.extend(case.output.iter().filter(|text| !self.has_printed(text)).map(|text| self.wrong_output(text)));
        failures.extend(case.max_cost.filter(|&most| self.cost > most).map(|most| Failure {
            message: format!("max_cost: expected at most {}, found {}", HumanCount(most), HumanCount(self.cost)),
            ..Failure::new("max_cost".into(), Some(most.to_string()), Some(self.cost.to_string()))
        }));
        failures
    }

    fn wrong_end(&self, case: &Case) -> Failure {
        let expected = match (case.error, &case.value) {
            (Some(kind), _) => format!("an error of kind `{kind}`"),
            (None, Some(value)) => format!("the value {}", compare::show(value)),
            (None, None) => "no error".to_owned(),
        };
        let found = match &self.ended {
            Ok(value) => format!("the value {}", compare::show(value)),
            Err(error) => {
                let help = error.help().map(|help| format!(" ({help})")).unwrap_or_default();
                format!("an error of kind `{}`: {error}{help}", kind_of(error))
            }
        };
        let [wanted, got] = [case.error, self.ended.as_ref().err().map(kind_of)].map(|kind| Some(kind?.to_string()));
        Failure { message: format!("expected {expected}, found {found}"), ..Failure::new("error".into(), wanted, got) }
    }

    /// The first line that differs.
    fn wrong_output(&self, expected: &str) -> Failure {
        let [wanted, got] = [expected, &self.output].map(|text| text.split_terminator('\n'));
        let index = wanted.clone().zip(got.clone()).take_while(|(wanted, got)| wanted == got).count();
        let [wanted, got] = [wanted, got].map(|mut lines| lines.nth(index).map(Value::from));
        let [wanted, got] = compare::show_sides(wanted.as_ref(), got.as_ref());
        let failure = Failure::new(format!("output, line {}", index + 1), wanted, got);
        Failure { path: "output".into(), ..failure }
    }
}
