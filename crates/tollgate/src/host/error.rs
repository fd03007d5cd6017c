//! How a host function fails.

use std::any::Any;
use std::fmt;

use tollgate_vm::fault::{self, Fault};

use crate::error::Source;
use crate::{Error, ErrorKind, ToScript, Value};

/// The failure of a host function: an error that the script may catch, or the end of the run.
///
/// `?` turns whatever is [`Display`](fmt::Display) into one that can be caught: an error, a boxed error or a string. The
/// script can read its message.
#[derive(Debug)]
pub struct HostError(pub(crate) Trouble);

#[derive(Debug)]
pub(crate) enum Trouble {
    /// The call's answer, which a script can catch where it takes that. Null stands for no data.
    Failure { message: String, data: Value },
    /// The machine raises it at the call, even one that is spawned.
    Fault(Fault),
    /// The run ends with the kind, message and source of this error.
    Abort(Error),
}

impl HostError {
    /// An error that the script can catch as `{kind: "host", message}`.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Trouble::Failure { message: message.to_string(), data: Value::Null })
    }

    /// The same error, in which the script also finds `data`, such as a status to match on. An abort has no use for it.
    ///
    /// ```
    /// use tollgate::{Engine, HostError, Limits, Price, Vm};
    ///
    /// let fetch = || Err::<(), _>(HostError::new("no such order").with_data(&404));
    /// let engine = Engine::builder().function("fetch", Price::flat(100), fetch).build();
    /// let program = engine.compile("a.toll", "try { fetch() } catch e { e.data }")?;
    /// assert_eq!(Vm::new(&program, Limits::default()).run::<u16>(&())?.value, 404);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    #[must_use]
    pub fn with_data(self, data: &(impl ToScript + ?Sized)) -> Self {
        let Trouble::Failure { message, .. } = self.0 else { return self };
        match Value::new(data) {
            Ok(data) => Self(Trouble::Failure { message, data }),
            Err(error) => Self::new(format_args!("{message}; its data is lost: {error}")),
        }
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
            Trouble::Failure { message, .. } => message,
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
