//! Host functions that are written in Python.

use std::sync::Arc;

use pyo3::exceptions::PyRecursionError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit, intern};
use serde::{Serialize, Serializer};
use tollgate::{Call, HostError, Value};

use crate::context::Context;
use crate::errors;
use crate::future::Ticket;
use crate::input::Walk;
use crate::output::{self, Any};

/// A body may start another run, and Python's own limit on recursion does not allow for the frames of those.
const LEAST_STACK_BYTES: usize = 96 << 10;

/// A `tollgate._functions.Body`.
#[derive(FromPyObject)]
pub struct Body {
    name: String,
    callable: Py<PyAny>,
    /// Where among the arguments it takes a `tollgate.Call`.
    call_at: Option<usize>,
    /// One for each argument. The last is also that of any more.
    adapters: Vec<Option<Adapter>>,
    pub is_async: bool,
}

/// What makes the annotated type of an argument, and the type that needs no making.
#[derive(FromPyObject)]
struct Adapter(Py<PyAny>, Py<PyAny>);

impl Body {
    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.callable)?;
        self.adapters.iter().flatten().flat_map(|it| [&it.0, &it.1]).try_for_each(|object| visit.call(object))
    }

    #[inline]
    fn argument<'py>(&self, py: Python<'py>, at: usize, value: &Any, context: &Context) -> PyResult<Bound<'py, PyAny>> {
        let object = output::any(py, value, context).map_err(|error| errors::of_argument(py, &self.name, error))?;
        match self.adapters.get(at).or(self.adapters.last()) {
            Some(Some(Adapter(adapt, fitting))) if !object.get_type().is(fitting) => adapt.bind(py).call1((object,)),
            _ => Ok(object),
        }
    }

    fn arguments<'py>(
        &self,
        py: Python<'py>,
        given: &[Any],
        call: Option<&Bound<'py, PyAny>>,
        context: &Context,
    ) -> PyResult<Bound<'py, PyTuple>> {
        if let ([only], None) = (given, call) {
            return PyTuple::new(py, [self.argument(py, 0, only, context)?]);
        }
        let mut all = Vec::with_capacity(given.len() + 1);
        for (at, value) in given.iter().enumerate() {
            all.push(self.argument(py, at, value, context)?);
        }
        if let Some((at, call)) = self.call_at.zip(call) {
            all.insert(at, call.clone());
        }
        PyTuple::new(py, all)
    }

    /// The `tollgate.Call`, if it takes one. Python cannot borrow the real one, so that is told of the charges afterwards.
    fn stand_in<'py>(&self, py: Python<'py>, call: &Call, context: &Context) -> PyResult<Option<Bound<'py, PyAny>>> {
        let figures = || (call.cost(), call.remaining(), !self.is_async);
        self.call_at.map(|_| context.hooks.bind(py).call_method1(intern!(py, "call"), figures())).transpose()
    }
}

/// What a function has returned. A number needs no second visit to Python.
pub enum Reply {
    Scalar(Value),
    Object(Py<PyAny>, Arc<Context>),
}

impl Reply {
    #[inline]
    fn of(object: Bound<'_, PyAny>, context: &Arc<Context>) -> Self {
        if let Ok(float) = object.cast_exact::<PyFloat>() {
            Self::Scalar(Value::Float(float.value()))
        } else if let Some(int) = object.cast_exact::<PyInt>().ok().and_then(|int| int.extract().ok()) {
            Self::Scalar(Value::Int(int))
        } else if let Ok(truth) = object.cast_exact::<PyBool>() {
            Self::Scalar(Value::Bool(truth.is_true()))
        } else if object.is_none() {
            Self::Scalar(Value::Null)
        } else {
            Self::Object(object.unbind(), Arc::clone(context))
        }
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Scalar(value) => value.serialize(serializer),
            Self::Object(object, context) => {
                Python::attach(|py| Walk::within(context).of(object.bind(py)).serialize(serializer))
            }
        }
    }
}

/// Calls the plain function that has this index in the engine.
pub fn invoke(index: usize, call: &mut Call, given: &[Any]) -> Result<Reply, HostError> {
    let context = Arc::clone(call.state::<Arc<Context>>()?);
    let body = &context.engine.get().bodies[index];
    if context.raised.is_interrupted() {
        return Err(HostError::abort("the host was interrupted"));
    }
    context.enter(|py| {
        let failed = |error| failure(py, &body.name, error, &context);
        if stacker::remaining_stack().is_some_and(|bytes| bytes < LEAST_STACK_BYTES) {
            return Err(failed(PyRecursionError::new_err("the thread's stack has no room for another host function")));
        }
        let stand_in = body.stand_in(py, call, &context).map_err(failed)?;
        let arguments = body.arguments(py, given, stand_in.as_ref(), &context);
        let returned = arguments.and_then(|arguments| body.callable.bind(py).call1(arguments));
        if let Some(stand_in) = stand_in {
            let charged = stand_in.call_method0(intern!(py, "_close")).and_then(|units| units.extract());
            if let Err(refusal) = call.charge(charged.map_err(failed)?) {
                // Whatever the function made of the refusal, only an interrupt counts.
                returned.err().map(|error| context.raised.keep(py, error));
                return Err(refusal);
            }
        }
        returned.map(|object| Reply::of(object, &context)).map_err(failed)
    })
}

/// Starts a task for the `async def` function that has this index, and gives the future of its reply.
pub fn begin(index: usize, call: &mut Call, given: &[Any]) -> impl Future<Output = Result<Reply, HostError>> + use<> {
    let (ticket, context) = (Ticket::default(), call.state::<Arc<Context>>().cloned());
    if let Ok(context) = &context {
        let body = &context.engine.get().bodies[index];
        context.enter(|py| {
            let started = body.stand_in(py, call, context).and_then(|stand_in| {
                let arguments = body.arguments(py, given, stand_in.as_ref(), context)?;
                context.hooks.call_method1(py, intern!(py, "start"), (ticket.clone(), &body.callable, arguments))
            });
            started.err().into_iter().for_each(|error| ticket.settle(Err(error)));
        });
    }
    async move {
        let context = context?;
        let answer = ticket.answer().await;
        context.enter(|py| match answer {
            Ok(object) => Ok(Reply::of(object.into_bound(py), &context)),
            Err(error) => Err(failure(py, &context.engine.get().bodies[index].name, error, &context)),
        })
    }
}

/// What an exception means for the run. The script is shown a `tollgate.HostError`, and nothing of any other.
#[cold]
pub fn failure(py: Python<'_>, function: &str, error: PyErr, context: &Context) -> HostError {
    static SHOWN: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let parts = || {
        let shown = error.value(py);
        shown.is_instance(SHOWN.import(py, "tollgate._errors", "HostError").ok()?).ok().filter(|&is| is)?;
        Some((shown.getattr("message").ok()?.str().ok()?.to_string(), shown.getattr("data").ok()?))
    };
    let Some((message, data)) = parts() else {
        return HostError::abort(format!("the host function `{function}` raised {}", context.raised.keep(py, error)));
    };
    let shown =
        HostError::new(message).with_data(&Walk::apart(&context.engine.get().classes, &context.raised).of(&data));
    context.raised.keep_shown(shown.message().to_owned(), error);
    shown
}
