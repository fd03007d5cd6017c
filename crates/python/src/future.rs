//! Runs as futures, which `tollgate._hooks.drive` polls from asyncio.
//!
//! The call of an `async def` function is a task of asyncio's. The run awaits a [`Ticket`], which the task's end fills.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Wake, Waker};

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use crate::context::Context;
use crate::errors::guarded;
use crate::lock;
use crate::output::{Finished, Outcome};

pub type Run = Pin<Box<dyn Future<Output = tollgate::Result<Finished>> + Send>>;

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

/// A run that has its VM on loan until it ends or is closed.
#[pyclass(frozen, module = "tollgate._native")]
pub struct Running {
    run: Mutex<Option<Run>>,
    woken: Arc<Woken>,
    context: Arc<Context>,
    /// What answers for the context's references.
    owner: Py<PyAny>,
}

impl Running {
    pub fn new(owner: &Bound<'_, PyAny>, context: &Arc<Context>, run: Run) -> Self {
        let (context, owner) = (Arc::clone(context), owner.clone().unbind());
        Self { run: Mutex::new(Some(run)), woken: Arc::default(), context, owner }
    }
}

#[pymethods]
impl Running {
    /// Goes on for a slice, and gives the outcome if there is one by then.
    fn poll(&self, py: Python<'_>) -> PyResult<Option<Outcome>> {
        guarded(py, || {
            let Some(mut run) = lock(&self.run).take() else { return Ok(None) };
            self.woken.0.store(false, Ordering::SeqCst);
            match run.as_mut().poll(&mut task::Context::from_waker(&Waker::from(Arc::clone(&self.woken)))) {
                Poll::Ready(ended) => Outcome::of(py, &self.context, ended).map(Some),
                Poll::Pending => {
                    *lock(&self.run) = Some(run);
                    self.context.raised.check().map(|()| None)
                }
            }
        })
    }

    /// Whether another poll would get further.
    #[getter]
    fn is_ready(&self) -> bool {
        self.woken.0.load(Ordering::SeqCst)
    }

    /// Abandons the run, and gives the VM back.
    fn close(&self) {
        let _run = lock(&self.run).take();
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.owner)
    }
}

/// Where the answer to one call is left.
#[pyclass(frozen, module = "tollgate._native")]
#[derive(Clone, Default)]
pub struct Ticket(Arc<Mutex<Slot>>);

#[derive(Default)]
struct Slot {
    answer: Option<PyResult<Py<PyAny>>>,
    waiter: Option<Waker>,
}

impl Ticket {
    pub fn settle(&self, answer: PyResult<Py<PyAny>>) {
        let mut slot = lock(&self.0);
        slot.answer = Some(answer);
        slot.waiter.take().into_iter().for_each(Waker::wake);
    }

    pub async fn answer(self) -> PyResult<Py<PyAny>> {
        poll_fn(|task| {
            let mut slot = lock(&self.0);
            slot.waiter = Some(task.waker().clone());
            slot.answer.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

#[pymethods]
impl Ticket {
    fn reply(&self, value: Py<PyAny>) {
        self.settle(Ok(value));
    }

    fn fail(&self, error: Bound<'_, PyAny>) {
        self.settle(Err(PyErr::from_value(error)));
    }
}
