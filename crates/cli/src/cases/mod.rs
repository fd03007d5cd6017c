//! Test cases: a file that lists inputs for the rule beside it, each with what is expected of its run.
//!
//! This module reads the format, which every later release must read too. A key that is not known is refused, so a file
//! that uses a later key is never run as if the key were not there.
//!
//! | module | job |
//! |---|---|
//! | `find` | pairs files of cases with their rules |
//! | `layout` | says where each case and value is written |
//! | `host` | stands in for the host's globals and functions |
//! | `judge` | runs a case, and says how it differs from what is expected |
//! | `compare` | finds where two values differ |
//! | `coverage` | finds the lines that no case ran |
//! | `update`, `spell` | write the values found into the file |
//! | `report` | tells a person, a program or a CI server |

mod compare;
pub mod coverage;
pub mod find;
pub mod host;
pub mod judge;
mod layout;
pub mod report;
mod spell;
pub mod update;

use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use tollgate::{ErrorKind, Json, Value};
use tollgate_syntax::{closest, one_line};

use self::layout::{Members, Node};
use crate::files;
use crate::options::parse_count;
use crate::problem::Problem;
use crate::yaml::{self, Use};

/// The most bytes of a file of cases. A larger input has a file of its own.
const MOST_BYTES: usize = 16 << 20;

const KEYS: [&str; 10] =
    ["name", "input", "input_file", "journal", "globals", "replies", "value", "error", "output", "max_cost"];

/// The ways in which a run of a rule that compiles can fail.
const KINDS: [ErrorKind; 14] = {
    use ErrorKind::*;
    [Type, Value, Key, Index, Arithmetic, Match, Assert, Budget, Host, Thrown, Input, Cost, Memory, Depth]
};

/// What a case gives its rule.
#[derive(Clone, PartialEq)]
pub enum Input {
    Json(String),
    /// Relative to the file of cases.
    File(PathBuf),
    /// Likewise. It gives the globals and the replies too.
    Journal(PathBuf),
}

/// One run of a rule. What is not expected is not checked, except that the run must succeed unless `error` is.
#[derive(Clone, PartialEq)]
pub struct Case {
    pub name: String,
    pub input: Input,
    /// Each with its value as JSON.
    pub globals: Vec<(String, String)>,
    pub replies: Vec<host::Reply>,
    /// The result, or with the error `thrown`, what is thrown. Its numbers have the digits that are written.
    pub value: Option<Value>,
    pub error: Option<ErrorKind>,
    pub output: Option<String>,
    pub max_cost: Option<u64>,
}

/// A file of cases, as it was read.
pub struct CaseFile {
    pub path: PathBuf,
    pub cases: Vec<Case>,
    /// Beside each case, the line that it starts on.
    pub lines: Vec<usize>,
    has_bom: bool,
    /// Without its BOM.
    text: String,
    /// Beside each case.
    nodes: Vec<Node>,
}

impl CaseFile {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let text = files::open(path)?.read_text(MOST_BYTES)?.ok_or_else(|| {
            let message = format!("a file of cases may hold {} MiB; move inputs to an `input_file`", MOST_BYTES >> 20);
            Problem::unusable(&message, &files::name(path), None, None)
        })?;
        Self::parse(path, &text)
    }

    fn parse(path: &Path, saved: &str) -> Result<Self, Problem> {
        let (name, text) = (files::name(path), saved.strip_prefix('\u{feff}').unwrap_or(saved));
        let (json, nodes) = if yaml::is_yaml(path) {
            (only_document(&name, text)?, layout::of_yaml(text))
        } else {
            Value::new(&Json(text)).map_err(|error| {
                let (line, column) = error.location().map(|place| (place.line, place.column)).unzip();
                Problem::unusable(error.message(), &name, line, column)
            })?;
            (text.to_owned(), layout::of_json(text))
        };
        // A file that tests nothing must not look like one that has passed.
        let items = serde_json::from_str::<Vec<&RawValue>>(&json).unwrap_or_default();
        if items.is_empty() {
            let message = "expected a list of cases, one at least, each with a `name`, an `input` and what is expected";
            return Err(Problem::unusable(message, &name, None, None));
        }
        let mut counter = LineCounter { text, offset: 0, line: 1 };
        let (mut cases, mut lines) = (Vec::new(), Vec::new());
        for (index, (item, node)) in items.iter().zip(&nodes).enumerate() {
            lines.push(counter.line_at(node.range.start));
            cases.push(Case::parse(item, index).map_err(|(key, message)| {
                let start = key.and_then(|key| node.entry(&key)).map_or(node.range.start, |entry| entry.key_start);
                Problem::unusable(&message, &name, Some(counter.line_at(start)), None)
            })?);
        }
        Ok(Self {
            path: path.to_owned(),
            cases,
            lines,
            has_bom: text.len() < saved.len(),
            text: text.to_owned(),
            nodes,
        })
    }
}

/// The one document of a YAML text, as JSON.
fn only_document(name: &str, text: &str) -> Result<String, Problem> {
    match &yaml::documents(name, text, Use::Input)?[..] {
        [] => Ok("null".to_owned()),
        [only] => Ok(String::from_utf8_lossy(&only.json).into_owned()),
        [_, second, ..] => {
            let message = "a second YAML document starts here; the cases are one list, each after a `- `";
            Err(Problem::unusable(message, name, Some(second.line), None))
        }
    }
}

/// Gives the lines of offsets that come in order.
struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl LineCounter<'_> {
    fn line_at(&mut self, offset: usize) -> usize {
        let passed = self.text.get(self.offset..offset).unwrap_or_default();
        self.line += passed.matches(['\n', '\r']).count() - passed.matches("\r\n").count();
        self.offset += passed.len();
        self.line
    }
}

/// What is wrong with a case, and at which of its keys.
type Mistake = (Option<String>, String);

impl Case {
    fn parse(item: &RawValue, index: usize) -> Result<Self, Mistake> {
        let members = serde_json::from_str::<Members<'_>>(item.get());
        let members =
            members.map_err(|_| (None, format!("a case is a map, with keys from `{}`", KEYS.join("`, `"))))?;
        let (name, input) = (format!("case {}", index + 1), Input::Json("null".to_owned()));
        let (globals, replies, mut seen) = (Vec::new(), Vec::new(), Vec::new());
        let mut case = Self { name, input, globals, replies, value: None, error: None, output: None, max_cost: None };
        for (key, value) in members.0 {
            let key = layout::key_text(key);
            let set =
                if seen.contains(&key) { Err(format!("`{key}` comes twice")) } else { case.set(&key, value.get()) };
            set.map_err(|message| (Some(key.clone()), message))?;
            seen.push(key);
        }
        let clash = |key: &str, message: &str| Err((Some(key.to_owned()), message.to_owned()));
        if ["input", "input_file"].iter().all(|key| seen.iter().any(|one| one == key)) {
            return clash("input_file", "a case has `input` or `input_file`, and not both");
        }
        let is_given = |key: &&str| seen.iter().any(|one| one == key);
        if is_given(&"journal") && ["input", "input_file", "globals", "replies"].iter().any(is_given) {
            return clash(
                "journal",
                "a `journal` gives a case its input, globals and replies, so it can have no others",
            );
        }
        if case.value.is_some() && case.error.is_some_and(|kind| kind != ErrorKind::Thrown) {
            return clash("value", "a run that fails has no value, so `value` goes with no `error` but `thrown`");
        }
        Ok(case)
    }

    fn set(&mut self, key: &str, json: &str) -> Result<(), String> {
        let value = || Value::new(&Json(json).with_decimals()).map_err(|error| error.message().to_owned());
        let text = || match value()? {
            Value::String(text) => Ok(text),
            other => Err(format!("`{key}` is a string, not {}; put it in quotes", compare::show(&other))),
        };
        match key {
            "name" => {
                self.name = text().or_else(|wrong| json.parse::<f64>().map(|_| json.to_owned()).or(Err(wrong)))?
            }
            "input" => self.input = Input::Json(json.to_owned()),
            "input_file" => self.input = Input::File(text()?.into()),
            "journal" => self.input = Input::Journal(text()?.into()),
            "globals" => self.globals = host::globals(json)?,
            "replies" => self.replies = host::replies(json)?,
            "value" => self.value = Some(value()?),
            "error" => self.error = Some(kind_named(&text().unwrap_or_else(|_| json.to_owned()))?),
            "output" => self.output = Some(text()?),
            "max_cost" => {
                let count = parse_count(&text().unwrap_or_else(|_| json.to_owned()));
                self.max_cost = Some(count.map_err(|wrong| format!("`max_cost`: {wrong}"))?);
            }
            _ => {
                let advice = closest(key, KEYS).map(|close| format!("did you mean `{close}`?"));
                let advice = advice.unwrap_or_else(|| format!("its keys are `{}`", KEYS.join("`, `")));
                return Err(format!("a case has no key `{}`; {advice}", one_line(key, 60)));
            }
        }
        Ok(())
    }
}

fn kind_named(name: &str) -> Result<ErrorKind, String> {
    KINDS.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
        let kinds = KINDS.map(ErrorKind::name).join("`, `");
        format!("`error` is a kind, and `{}` is none of `{kinds}`", one_line(name, 60))
    })
}
