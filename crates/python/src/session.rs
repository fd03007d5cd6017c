//! The session behind `tollgate.Session`. The library gives an entry slices only as a future, so each runs as one.

use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Waker};

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use tollgate::{CancelHandle, Limits};

use crate::context::{Context, GivenLimits, Global, all_limits};
use crate::engine::Engine;
use crate::errors::guarded;
use crate::future::{Run, Running};
use crate::handles::Handles;
use crate::input::with_input;
use crate::output::{Finished, Form, Outcome, with_form};
use crate::pace::pace;
use crate::schema::{Schema, or_any};
use crate::seat::Seat;
use crate::{lock, reports};

#[pyclass(frozen, module = "tollgate._native")]
pub struct Session {
    session: Seat<tollgate::Session>,
    context: Arc<Context>,
    cancel: Mutex<Option<CancelHandle>>,
}

impl Session {
    fn with<T>(&self, py: Python<'_>, work: impl FnOnce(&mut tollgate::Session) -> tollgate::Result<T>) -> PyResult<T> {
        guarded(py, || self.session.with(py, "session", |session| self.context.check(py, work(session))))
    }

    fn entry(&self, py: Python<'_>, source: String, form: Form) -> PyResult<Run> {
        let mut session = self.session.borrow(py, "session")?;
        *lock(&self.cancel) = Some(session.cancel_handle());
        Ok(with_form!(form, |T| Box::pin(async move { session.run_async::<T>(&source).await.map(Finished::of) })))
    }
}

#[pymethods]
impl Session {
    #[new]
    fn new(py: Python<'_>, engine: Py<Engine>, hooks: Py<PyAny>, prints: bool, profiles: bool) -> PyResult<Self> {
        guarded(py, || {
            let mut session = tollgate::Session::new(&engine.get().engine, Limits::default());
            let context = Context::new(engine, hooks, Py::new(py, Handles::default())?);
            session.set_state(Arc::clone(&context));
            session.set_profiling(profiles);
            if prints {
                session.on_print(context.print_sink());
            }
            Ok(Self { session: Seat::new(session), context, cancel: Mutex::default() })
        })
    }

    fn run(&self, py: Python<'_>, source: String, form: Form) -> PyResult<Outcome> {
        guarded(py, || {
            let mut run = self.entry(py, source, form)?;
            // With no event loop an async function fails at once, so the future is pending only to yield.
            let ended =
                pace(py, &self.context, |_| match run.as_mut().poll(&mut task::Context::from_waker(Waker::noop())) {
                    Poll::Ready(ended) => Some(ended),
                    Poll::Pending => None,
                })?;
            Outcome::of(py, &self.context, ended)
        })
    }

    fn run_later(this: &Bound<'_, Self>, source: String, form: Form) -> PyResult<Running> {
        Ok(Running::new(this, &this.get().context, this.get().entry(this.py(), source, form)?))
    }

    fn cancel(&self) {
        lock(&self.cancel).iter().for_each(CancelHandle::cancel);
    }

    fn set_limits(&self, py: Python<'_>, given: GivenLimits<'_>) -> PyResult<()> {
        let limits = all_limits(&given)?;
        self.with(py, |session| {
            session.set_limits(limits);
            Ok(())
        })
    }

    fn set_input(&self, py: Python<'_>, input: &Bound<'_, PyAny>) -> PyResult<()> {
        self.with(py, |session| with_input!(&self.context, input, |input| session.set_input(input)))
    }

    fn set_global(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        self.with(py, |session| session.set_global(name, Global(Arc::clone(&self.context), name.into())))
    }

    fn revoke(&self, object: &Bound<'_, PyAny>) {
        self.context.handles.get().revoke(object);
    }

    /// The byte at which the last word starts, and what it could become.
    fn complete(&self, py: Python<'_>, source: &str) -> PyResult<(usize, Vec<String>)> {
        self.with(py, |session| Ok(session.complete(source))).map(|found| (found.start, found.words))
    }

    fn help(&self, py: Python<'_>, topic: &str) -> PyResult<String> {
        self.with(py, |session| session.help(topic))
    }

    fn estimate(&self, py: Python<'_>, source: &str, input: Option<Schema>) -> PyResult<String> {
        self.with(py, |session| {
            let session = &mut *session;
            py.detach(move || session.estimate(source, &or_any(input)).map(|it| reports::estimate(&it)))
        })
    }

    fn inspect(&self, py: Python<'_>, source: &str) -> PyResult<[String; 3]> {
        self.with(py, |session| session.inspect(source).map(|it| reports::inspection(&it)))
    }

    fn profile(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.with(py, |session| Ok(session.profile().as_ref().map(reports::profile)))
    }

    #[staticmethod]
    fn is_incomplete(py: Python<'_>, source: &str) -> PyResult<bool> {
        guarded(py, || Ok(tollgate::Session::is_incomplete(source)))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.context.traverse(&visit)
    }
}
