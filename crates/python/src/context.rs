//! What the closures of one VM or session need of Python.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt};
use pyo3::{PyTraverseError, PyVisit, intern};
use serde::{Serialize, Serializer, ser};
use tollgate::Limits;

use crate::engine::Engine;
use crate::errors::Raised;
use crate::handles::Handles;
use crate::input::Walk;

/// It is the state of its VM. The one Python object that owns the VM reports these references to the collector, so
/// whatever else has a clone of the `Arc` must lie within that object, or keep it alive.
pub struct Context {
    pub engine: Py<Engine>,
    /// A `tollgate._hooks.Hooks`.
    pub hooks: Py<PyAny>,
    pub handles: Py<Handles>,
    pub raised: Raised,
    /// Whether the slice in progress has called Python.
    pub has_called: AtomicBool,
}

impl Context {
    pub fn new(engine: Py<Engine>, hooks: Py<PyAny>, handles: Py<Handles>) -> Arc<Self> {
        Arc::new(Self { engine, hooks, handles, raised: Raised::default(), has_called: AtomicBool::new(false) })
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.engine)?;
        visit.call(&self.hooks)?;
        visit.call(&self.handles)
    }

    /// Goes into Python from a run, which may have let go of the GIL.
    #[inline]
    pub fn enter<T>(&self, work: impl FnOnce(Python<'_>) -> T) -> T {
        self.has_called.store(true, Relaxed);
        Python::attach(work)
    }

    /// Gives the result of the library, or the exception for its error.
    #[inline]
    pub fn check<T>(&self, py: Python<'_>, result: tollgate::Result<T>) -> PyResult<T> {
        result.map_err(|error| self.raised.raise(py, &error))
    }

    pub fn print_sink(self: &Arc<Self>) -> impl FnMut(&str) -> io::Result<()> + Send + use<> {
        let context = Arc::clone(self);
        move |line| context.tell("on_print", |hooks| hooks.call_method1(intern!(hooks.py(), "on_print"), (line,)))
    }

    pub fn journal_sink(self: &Arc<Self>) -> impl FnMut(&[u8]) -> io::Result<()> + Send + use<> {
        let context = Arc::clone(self);
        move |bytes| {
            // Ctrl-C in a host function ends the run, but what is stored must stay as restorable as after a crash.
            if context.raised.is_interrupted() {
                return Ok(());
            }
            context.tell("on_journal", |hooks| hooks.call_method1("on_journal", (PyBytes::new(hooks.py(), bytes),)))
        }
    }

    fn tell(
        &self,
        sink: &str,
        send: impl for<'py> FnOnce(&Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>>,
    ) -> io::Result<()> {
        self.enter(|py| match send(self.hooks.bind(py)) {
            Ok(_) => Ok(()),
            Err(error) => Err(io::Error::other(format!("`{sink}` raised {}", self.raised.keep(py, error)))),
        })
    }
}

/// The value of a global, which lies in the hooks and is converted afresh for each run.
pub struct Global(pub Arc<Context>, pub String);

impl Serialize for Global {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Python::attach(|py| {
            let value = self.0.hooks.bind(py).getattr(intern!(py, "globals")).and_then(|all| all.get_item(&self.1));
            Walk::within(&self.0).of(&value.map_err(ser::Error::custom)?).serialize(serializer)
        })
    }
}

/// A whole number of units or bytes. One past 64 bits is as good as no limit.
pub fn count(name: &str, value: &Bound<'_, PyAny>) -> PyResult<u64> {
    value.extract().or_else(|_| match value.cast::<PyInt>() {
        Ok(int) if int.gt(0)? => Ok(u64::MAX),
        Ok(_) => Err(PyValueError::new_err(format!("{name} cannot be negative"))),
        Err(_) => Err(PyTypeError::new_err(format!("{name} must be an int, not {}", value.get_type().name()?))),
    })
}

/// The limits on cost, memory and depth.
pub fn limits([cost, memory, depth]: [&Bound<'_, PyAny>; 3]) -> PyResult<Limits> {
    Ok(Limits::default().cost(count("limit", cost)?).memory(size("memory", memory)?).depth(size("depth", depth)?))
}

/// Those three, and the limit on calls in flight.
pub type GivenLimits<'py> = [Bound<'py, PyAny>; 4];

pub fn all_limits([cost, memory, depth, in_flight]: &GivenLimits<'_>) -> PyResult<Limits> {
    Ok(limits([cost, memory, depth])?.in_flight(size("in_flight", in_flight)?))
}

pub fn size(name: &str, value: &Bound<'_, PyAny>) -> PyResult<usize> {
    count(name, value).map(|count| count.try_into().unwrap_or(usize::MAX))
}
