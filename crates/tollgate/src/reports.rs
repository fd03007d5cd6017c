//! The forms in which errors, diagnostics and estimates are serialized. The command's JSON reports are made of these,
//! so their keys are kept from release to release.

use serde::ser::{self, Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;
use tollgate_syntax::Severity;

use crate::convert::foreign::is_serde_json;
use crate::convert::on_ample_stack;
use crate::{Diagnostic, Error, ErrorKind, Estimate, Fix, Json, LineCost, Location, Request, Unbounded, Value};

/// Adds the three keys of a place, which are null if there is none.
pub(crate) fn place<M: SerializeMap>(map: &mut M, place: Option<&Location>) -> Result<(), M::Error> {
    map.serialize_entry("file", &place.map(|place| &place.file))?;
    map.serialize_entry("line", &place.map(|place| place.line))?;
    map.serialize_entry("column", &place.map(|place| place.column))
}

/// As `{"file", "line", "column"}`.
impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        place(&mut map, Some(self))?;
        map.end()
    }
}

/// As `{"kind", "message", "file", "line", "column"}`, and for [`ErrorKind::Thrown`] the `"value"` as JSON holds it, or
/// null if JSON cannot.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_thrown = self.kind() == ErrorKind::Thrown;
        let mut map = serializer.serialize_map(Some(5 + usize::from(is_thrown)))?;
        map.serialize_entry("kind", self.kind().name())?;
        map.serialize_entry("message", self.message())?;
        place(&mut map, self.location())?;
        if is_thrown {
            let thrown = self.thrown().filter(|value| value.convert::<Json>().is_ok());
            map.serialize_entry("value", &thrown.map(AsJson))?;
        }
        map.end()
    }
}

/// A value that has a JSON form, with its keys as strings and, where the format is JSON, its decimals as numbers.
struct AsJson<'a>(&'a Value);

impl Serialize for AsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let spell = |key: &Value| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
        on_ample_stack(|| match self.0 {
            Value::Decimal(number) if is_serde_json::<S::Error>() => {
                RawValue::from_string(number.to_string()).map_err(ser::Error::custom)?.serialize(serializer)
            }
            Value::List(items) => serializer.collect_seq(items.iter().map(AsJson)),
            Value::Map(entries) => serializer.collect_map(entries.iter().map(|(key, item)| (spell(key), AsJson(item)))),
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Decimal(_) | Value::String(_) => {
                self.0.serialize(serializer)
            }
        })
    }
}

/// As `{"severity", "message", "help", "file", "line", "column", "end_line", "end_column"}`. The severity is `"error"`
/// or `"warning"`. One that has a [`Fix`] also has `"fix"`.
impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let severity = match self.severity() {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        let mut map = serializer.serialize_map(Some(8 + usize::from(self.fix().is_some())))?;
        map.serialize_entry("severity", severity)?;
        map.serialize_entry("message", self.message())?;
        map.serialize_entry("help", &self.help())?;
        place(&mut map, Some(self.location()))?;
        map.serialize_entry("end_line", &self.end().line)?;
        map.serialize_entry("end_column", &self.end().column)?;
        if let Some(fix) = self.fix() {
            map.serialize_entry("fix", fix)?;
        }
        map.end()
    }
}

/// As `{"text", "file", "line", "column", "end_line", "end_column"}`.
impl Serialize for Fix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(6))?;
        map.serialize_entry("text", &self.text)?;
        place(&mut map, Some(&self.start))?;
        map.serialize_entry("end_line", &self.end.line)?;
        map.serialize_entry("end_column", &self.end.column)?;
        map.end()
    }
}

/// As `{"expected", "bound", "lines"}`, with `"unbounded"` where the bound is null, and `"certain_failure"` where no
/// run can succeed.
impl Serialize for Estimate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (unbounded, failure) = (self.bound().err(), self.certain_failure());
        let mut map =
            serializer.serialize_map(Some(3 + usize::from(unbounded.is_some()) + usize::from(failure.is_some())))?;
        map.serialize_entry("expected", &self.expected())?;
        map.serialize_entry("bound", &self.bound().ok())?;
        if let Some(unbounded) = unbounded {
            map.serialize_entry("unbounded", unbounded)?;
        }
        if let Some(failure) = failure {
            map.serialize_entry("certain_failure", failure)?;
        }
        map.serialize_entry("lines", self.lines())?;
        map.end()
    }
}

/// As `{"reason", "help", "file", "line", "column"}`.
impl Serialize for Unbounded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(5))?;
        map.serialize_entry("reason", &self.reason)?;
        map.serialize_entry("help", &self.help)?;
        place(&mut map, Some(&self.location))?;
        map.end()
    }
}

/// As `{"file", "line", "cost"}`.
impl Serialize for LineCost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("file", &self.file)?;
        map.serialize_entry("line", &self.line)?;
        map.serialize_entry("cost", &self.cost)?;
        map.end()
    }
}

/// As `{"id", "function", "arguments", "cost", "file", "line", "column"}`. An argument that JSON cannot hold is null.
impl Serialize for Request {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let arguments = self.arguments().iter().map(|value| value.convert::<Json>().ok().map(|_| AsJson(value)));
        let mut map = serializer.serialize_map(Some(7))?;
        map.serialize_entry("id", &self.id())?;
        map.serialize_entry("function", self.function())?;
        map.serialize_entry("arguments", &arguments.collect::<Vec<_>>())?;
        map.serialize_entry("cost", &self.cost())?;
        place(&mut map, Some(&self.location()))?;
        map.end()
    }
}
