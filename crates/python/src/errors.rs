//! Turns the library's errors into exceptions, and keeps the Python exceptions that caused them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use tollgate::{Error, ErrorKind};

use crate::{lock, output, reports};

/// How many `HostError`s a run remembers. Under `spawn`, the one that ends it need not be the last.
const MOST_SHOWN: usize = 64;

/// Calls a function of `tollgate._errors` that makes an exception.
fn made<'py>(py: Python<'py>, function: &str, arguments: impl pyo3::call::PyCallArgs<'py>) -> PyErr {
    let made = py.import("tollgate._errors").and_then(|module| module.call_method1(function, arguments));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

/// An error that the library has no part in.
pub fn plain(py: Python<'_>, kind: ErrorKind, message: &str) -> PyErr {
    made(py, "plain", (kind.name(), message))
}

/// The exception for an argument that has no form in Python, which is the script's mistake.
#[cold]
pub fn of_argument(py: Python<'_>, function: &str, error: PyErr) -> PyErr {
    made(py, "of_argument", (function, error.into_value(py)))
}

/// The exception for an error that no Python exception has caused.
pub fn raise(py: Python<'_>, error: &Error) -> PyErr {
    raise_from(py, error, None)
}

fn raise_from(py: Python<'_>, error: &Error, cause: Option<PyErr>) -> PyErr {
    // A thrown map that no dict can hold must not hide the error itself.
    let thrown = error.thrown().and_then(|value| output::data(py, value).ok());
    let requests: Vec<_> = error.open_requests().iter().filter_map(|it| output::request(py, it).ok()).collect();
    made(py, "from_report", (reports::error(error), thrown, requests, cause.map(|cause| cause.into_value(py))))
}

/// Runs `work`, and gives an error of kind `aborted` if it panics.
#[inline]
pub fn guarded<T>(py: Python<'_>, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(|it| &**it));
        Err(plain(py, ErrorKind::Aborted, &format!("a bug in Tollgate: {}", text.unwrap_or("it panicked"))))
    })
}

/// The exceptions that Python code has raised under the library, which has no place for them.
///
/// Dropping an exception can run Python code, so none is dropped under the lock.
#[derive(Default)]
pub struct Raised {
    /// Spares the lock to the runs in which nothing is raised.
    has_any: AtomicBool,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// One that is no `Exception`, such as `KeyboardInterrupt`. It is raised again as it is.
    interrupt: Option<PyErr>,
    /// The last of those that the script was not shown.
    hidden: Option<PyErr>,
    /// The `HostError`s, with their messages.
    shown: VecDeque<(String, PyErr)>,
}

impl Raised {
    /// Keeps an exception, and gives the name of its type. Its own text may hold secrets, so no message quotes that.
    pub fn keep(&self, py: Python<'_>, error: PyErr) -> String {
        let name = error.get_type(py).name().map_or_else(|_| "an exception".to_owned(), |name| name.to_string());
        let is_ordinary = error.is_instance_of::<PyException>(py);
        self.has_any.store(true, Relaxed);
        let _earlier = {
            let kept = &mut *lock(&self.kept);
            if is_ordinary { &mut kept.hidden } else { &mut kept.interrupt }.replace(error)
        };
        name
    }

    pub fn keep_shown(&self, message: String, error: PyErr) {
        self.has_any.store(true, Relaxed);
        let _oldest = {
            let shown = &mut lock(&self.kept).shown;
            shown.push_back((message, error));
            if shown.len() > MOST_SHOWN { shown.pop_front() } else { None }
        };
    }

    #[inline]
    pub fn is_interrupted(&self) -> bool {
        self.has_any.load(Relaxed) && lock(&self.kept).interrupt.is_some()
    }

    /// Raises the interrupt, if there has been one.
    #[inline]
    pub fn check(&self) -> PyResult<()> {
        if self.has_any.load(Relaxed) { lock(&self.kept).interrupt.take().map_or(Ok(()), Err) } else { Ok(()) }
    }

    /// Forgets all that was raised, at the end of a run.
    #[inline]
    pub fn clear(&self) {
        if self.has_any.load(Relaxed) {
            self.take();
        }
    }

    fn take(&self) -> Kept {
        self.has_any.store(false, Relaxed);
        std::mem::take(&mut *lock(&self.kept))
    }

    /// The exception for an error, with its cause.
    #[cold]
    pub fn raise(&self, py: Python<'_>, error: &Error) -> PyErr {
        if error.kind() == ErrorKind::Usage && !self.is_interrupted() {
            // The run may go on, and its causes are still wanted.
            return raise(py, error);
        }
        let Kept { interrupt, hidden, shown } = self.take();
        let cause = match error.kind() {
            ErrorKind::Aborted | ErrorKind::Input | ErrorKind::Compile => hidden,
            ErrorKind::Host => shown.into_iter().rfind(|it| it.0 == error.message()).map(|it| it.1).or(hidden),
            _ => None,
        };
        interrupt.unwrap_or_else(|| raise_from(py, error, cause))
    }
}
