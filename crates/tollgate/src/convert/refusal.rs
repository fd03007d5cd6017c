//! Why data could not cross between host and script. The path to the fault is gathered on the way out, so a conversion
//! that succeeds pays nothing for it.

use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};
use tollgate_primitives::clip;
use tollgate_primitives::json::Malformed;
use tollgate_vm::fault::{Cause, Fault};
use tollgate_vm::heap::Heap;
use tollgate_vm::value::Value as Raw;

use crate::{Error, ErrorKind, Location};

/// The most steps of a path that a message shows.
const MOST_STEPS: usize = 16;

/// The most characters of what a host's type says about a mismatch, which may quote a script's string whole.
const MOST_CHARACTERS: usize = 400;

/// Why data could not be converted.
#[derive(Debug)]
pub struct Refusal(Box<Reason>);

#[derive(Debug)]
enum Reason {
    /// The heap or the meter refused, or the language has an error for it.
    Fault(Fault),
    Misfit(Misfit),
}

/// Data that the other side has no place for.
#[derive(Debug)]
pub(crate) struct Misfit {
    message: String,
    /// Innermost step first.
    path: Vec<String>,
    /// The line and column in a JSON text.
    position: Option<(usize, usize)>,
    /// The float that a Rust type has refused, or the number that a refused string spells.
    number: Option<f64>,
}

impl Refusal {
    #[cold]
    pub(crate) fn misfit(message: impl Display) -> Self {
        let mut message = message.to_string();
        if let Some((end, _)) = message.char_indices().nth(MOST_CHARACTERS) {
            message.replace_range(end.., "…");
        }
        Self(Box::new(Reason::Misfit(Misfit { message, path: Vec::new(), position: None, number: None })))
    }

    #[cold]
    pub(crate) fn in_text(malformed: Malformed) -> Self {
        Self(Box::new(Reason::Misfit(malformed.into())))
    }

    fn within(mut self, step: impl FnOnce() -> String) -> Self {
        if let Reason::Misfit(misfit) = &mut *self.0 {
            misfit.path.push(step());
        }
        self
    }

    #[cold]
    pub(crate) fn at_index(self, index: usize) -> Self {
        self.within(|| format!("[{index}]"))
    }

    #[cold]
    pub(crate) fn at_field(self, name: &str) -> Self {
        let is_word = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        self.within(|| if is_word { format!(".{}", clip(name)) } else { format!("[{:?}]", clip(name)) })
    }

    #[cold]
    pub(crate) fn at_key(self, key: Raw, heap: &Heap) -> Self {
        if key.is_string() { self.at_field(&heap.text(key)) } else { self.within(|| format!("[{}]", spell_key(key))) }
    }

    /// The number that was refused, if that is what went wrong.
    pub(super) fn number(&self) -> Option<f64> {
        if let Reason::Misfit(misfit) = &*self.0 { misfit.number } else { None }
    }

    /// Takes out a fault, so that the machine can try again.
    pub(crate) fn unless_fault(self) -> Result<Self, Fault> {
        self.into_misfit().map(|misfit| Self(Box::new(Reason::Misfit(misfit))))
    }

    pub(crate) fn is_for_room(&self) -> bool {
        matches!(&*self.0, Reason::Fault(fault) if fault.refused_bytes().is_some())
    }

    /// The error for data that crosses outside any run, under the name `root`. A misfit is of this kind.
    pub(crate) fn into_error(self, kind: ErrorKind, root: &str) -> Error {
        match self.into_misfit().map_err(|Fault(cause)| *cause) {
            Ok(misfit) => misfit.into_error(kind, root),
            Err(Cause::Error { kind, message, .. }) => Error::new(ErrorKind::of(kind), message),
            Err(Cause::Halt(_)) => Error::new(ErrorKind::Cost, "the value is too large for the cost limit"),
            Err(Cause::NeedsRoom(_) | Cause::TooDeep) => Error::new(ErrorKind::Memory, "the value is too large"),
        }
    }

    /// Parts what the machine must deal with from what the host must.
    pub(crate) fn into_misfit(self) -> Result<Misfit, Fault> {
        match *self.0 {
            Reason::Fault(fault) => Err(fault),
            Reason::Misfit(misfit) => Ok(misfit),
        }
    }
}

/// How JSON spells a key that is no string.
pub(crate) fn spell_key(key: Raw) -> String {
    let number = key.as_int().map(|number| number.to_string());
    number.or_else(|| key.as_bool().map(|truth| truth.to_string())).unwrap_or_else(|| "null".to_owned())
}

impl Misfit {
    /// The message, after the path from `root`.
    pub(crate) fn describe(&self, root: &str) -> String {
        let path: String = self.path.iter().rev().take(MOST_STEPS).map(String::as_str).collect();
        let more = if self.path.len() > MOST_STEPS { "…" } else { "" };
        format!("{root}{path}{more}: {}", self.message)
    }

    pub(crate) fn into_error(self, kind: ErrorKind, root: &str) -> Error {
        let Some((line, column)) = self.position else { return Error::new(kind, self.describe(root)) };
        let mut error = Error::new(kind, self.message);
        error.0.location = Some(Location { file: root.to_owned(), line, column });
        error
    }
}

impl From<Malformed> for Misfit {
    fn from(Malformed { message, line, column }: Malformed) -> Self {
        Self { message, path: Vec::new(), position: Some((line, column)), number: None }
    }
}

impl From<Fault> for Refusal {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self(Box::new(Reason::Fault(fault)))
    }
}

impl Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Reason::Fault(_) => out.write_str("the data is too large or too deep"),
            Reason::Misfit(misfit) => out.write_str(&misfit.message),
        }
    }
}

impl std::error::Error for Refusal {}

impl serde::ser::Error for Refusal {
    fn custom<T: Display>(message: T) -> Self {
        Self::misfit(message)
    }
}

impl de::Error for Refusal {
    fn custom<T: Display>(message: T) -> Self {
        Self::misfit(message)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let number = match found {
            Unexpected::Float(number) => Some(number),
            Unexpected::Str(text) => text.parse().ok(),
            _ => None,
        };
        let found = match found {
            Unexpected::Unit => "null".to_owned(),
            Unexpected::Bool(truth) => truth.to_string(),
            Unexpected::Signed(number) => format!("the int {number}"),
            Unexpected::Unsigned(number) => format!("the number {number}"),
            Unexpected::Float(number) => format!("the float {number:?}"),
            Unexpected::Str(text) => format!("the string {:?}", clip(text)),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "a map".to_owned(),
            other => other.to_string(),
        };
        let mut refusal = Self::misfit(format_args!("expected {expected}, found {found}"));
        if let Reason::Misfit(misfit) = &mut *refusal.0 {
            misfit.number = number.filter(|number| number.is_finite());
        }
        refusal
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }
}
