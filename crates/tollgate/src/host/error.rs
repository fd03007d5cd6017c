//! How a host function fails.

use std::any::Any;
use std::fmt;

use tollgate_vm::fault::{self, Fault};

use crate::error::Source;
use crate::{Error, ErrorKind};

/// The failure of a host function: an error that the script may catch, or the end of the run.
///
/// `?` turns whatever is [`Display`](fmt::Display) into one that can be caught: an error, a boxed error or a string. The
/// script can read its message.
#[derive(Debug)]
pub struct HostError(pub(crate) Trouble);

#[derive(Debug)]
pub(crate) enum Trouble {
    /// The machine raises it at the call.
    Fault(Fault),
    /// The run ends with the kind, message and source of this error.
    Abort(Error),
}

impl HostError {
    /// An error that the script can catch as `{kind: "host", message}`.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::fault(Fault::new(fault::ErrorKind::Host, message.to_string()))
    }

    /// Ends the run, whatever the script does, with an error of kind [`Aborted`](ErrorKind::Aborted). `cause` is a
    /// message or an error, and comes back as the [`source`](std::error::Error::source) of the run's error.
    pub fn abort(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let cause: Source = cause.into();
        let mut error = Error::new(ErrorKind::Aborted, cause.to_string());
        error.0.source = Some(cause);
        Self(Trouble::Abort(error))
    }

    /// What went wrong.
    pub fn message(&self) -> &str {
        match &self.0 {
            Trouble::Fault(Fault(cause)) => match &**cause {
                fault::Cause::Error { message, .. } => message,
                _ => "the run has been stopped",
            },
            Trouble::Abort(error) => error.message(),
        }
    }

    pub(crate) fn fault(fault: Fault) -> Self {
        Self(Trouble::Fault(fault))
    }

    pub(crate) fn ending(kind: ErrorKind, message: String) -> Self {
        Self(Trouble::Abort(Error::new(kind, message)))
    }

    pub(super) fn panic(function: &str, payload: &(dyn Any + Send)) -> Self {
        let text =
            payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(|text| &**text));
        let detail = text.map(|text| format!(": {text}")).unwrap_or_default();
        Self::ending(ErrorKind::Aborted, format!("the host function `{function}` panicked{detail}"))
    }
}

// This rules out `Display` for `HostError` itself, but no narrower bound takes in both strings and errors.
impl<E: fmt::Display> From<E> for HostError {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}
