//! A script's values as Python objects. They leave the heap as a tree first, which needs no GIL.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use serde::de::IgnoredAny;
use tollgate::{Dynamic, ErrorKind, Json, Literal, Request, Value};

use crate::context::Context;
use crate::errors;
use crate::handles::Held;
use crate::input::decimal_type;

type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// Any value that can leave a script.
pub type Any = Dynamic<Held>;

pub fn data<'py>(py: Python<'py>, value: &Value) -> Object<'py> {
    Ok(match value {
        Value::Null => py.None().into_bound(py),
        Value::Bool(truth) => PyBool::new(py, *truth).to_owned().into_any(),
        Value::Int(int) => PyInt::new(py, *int).into_any(),
        Value::Float(float) => PyFloat::new(py, *float).into_any(),
        Value::Decimal(number) => decimal_type(py)?.call1((number.to_string(),))?,
        Value::String(text) => PyString::new(py, text).into_any(),
        Value::List(items) => list(py, items, |item| data(py, item))?,
        Value::Map(entries) => dict(py, entries, |item| data(py, item))?,
        other => return Err(errors::plain(py, ErrorKind::Mismatch, &format!("{other} has no form in Python"))),
    })
}

pub fn any<'py>(py: Python<'py>, value: &Any, context: &Context) -> Object<'py> {
    match value {
        Dynamic::Data(value) => data(py, value),
        Dynamic::List(items) => list(py, items, |item| any(py, item, context)),
        Dynamic::Map(entries) => dict(py, entries, |item| any(py, item, context)),
        Dynamic::Handle(handle) => Ok(handle.bind(py).clone()),
        Dynamic::Function(function) => {
            Ok(Bound::new(py, Callback { function: function.clone(), hooks: context.hooks.clone_ref(py) })?.into_any())
        }
    }
}

/// Data may nest 1,000 deep, and a thread's stack may be small.
fn on_ample_stack<T>(recurse: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 1 << 20, recurse)
}

fn list<'py, T>(py: Python<'py>, items: &[T], convert: impl Fn(&T) -> Object<'py>) -> Object<'py> {
    let list = PyList::empty(py);
    on_ample_stack(|| items.iter().try_for_each(|item| list.append(convert(item)?)))?;
    Ok(list.into_any())
}

fn dict<'py, T>(py: Python<'py>, entries: &[(Value, T)], convert: impl Fn(&T) -> Object<'py>) -> Object<'py> {
    let dict = PyDict::new(py);
    on_ample_stack(|| entries.iter().try_for_each(|(key, item)| dict.set_item(data(py, key)?, convert(item)?)))?;
    if dict.len() < entries.len() {
        let message = "a map has both `true` and 1 as keys, or both `false` and 0, which a dict takes for one";
        return Err(errors::plain(py, ErrorKind::Mismatch, message));
    }
    Ok(dict.into_any())
}

/// A `tollgate.Request`. An exception stands for an argument that has no form in Python.
pub fn request<'py>(py: Python<'py>, request: &Request) -> Object<'py> {
    let (id, function, cost, is_restored) = (request.id(), request.function(), request.cost(), request.is_restored());
    let refusal = |error| errors::of_argument(py, function, error).into_value(py).into_bound(py).into_any();
    let arguments = PyTuple::new(py, request.arguments().iter().map(|it| data(py, it).unwrap_or_else(refusal)))?;
    let place = request.location();
    let fields = (place.file, place.line, place.column, id, function, arguments, cost, is_restored);
    py.import("tollgate._reports")?.call_method1("Request", fields)
}

/// The form in which a result is wanted.
#[derive(Clone, Copy)]
pub enum Form {
    Data,
    Json,
    Literal,
    Ignored,
}

impl FromPyObject<'_, '_> for Form {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match name.extract::<&str>()? {
            "data" => Ok(Self::Data),
            "json" => Ok(Self::Json),
            "literal" => Ok(Self::Literal),
            "ignored" => Ok(Self::Ignored),
            other => Err(PyValueError::new_err(format!("a result has no form {other:?}"))),
        }
    }
}

/// Evaluates `$use` with `$type` as the Rust type that reads a [`Form`].
macro_rules! with_form {
    ($form:expr, |$type:ident| $use:expr) => {
        match $form {
            $crate::output::Form::Data => {
                type $type = $crate::output::Any;
                $use
            }
            $crate::output::Form::Json => {
                type $type = tollgate::Json;
                $use
            }
            $crate::output::Form::Literal => {
                type $type = tollgate::Literal;
                $use
            }
            $crate::output::Form::Ignored => {
                type $type = serde::de::IgnoredAny;
                $use
            }
        }
    };
}
pub(crate) use with_form;

/// A result in one of the forms.
pub trait Formed {
    fn into_any(self) -> Any;
}

impl Formed for Any {
    fn into_any(self) -> Any {
        self
    }
}

impl Formed for Json {
    fn into_any(self) -> Any {
        Dynamic::Data(self.0.into())
    }
}

impl Formed for Literal {
    fn into_any(self) -> Any {
        Dynamic::Data(self.0.into())
    }
}

impl Formed for IgnoredAny {
    fn into_any(self) -> Any {
        Dynamic::Data(Value::Null)
    }
}

/// A run that has succeeded, before Python sees it.
pub struct Finished {
    value: Any,
    cost: u64,
    output: String,
    peak_memory: usize,
}

impl Finished {
    pub fn of(tollgate::Outcome { value, cost, output, peak_memory, .. }: tollgate::Outcome<impl Formed>) -> Self {
        Self { value: value.into_any(), cost, output, peak_memory }
    }
}

/// What a run or call gave, and what it took.
#[pyclass(frozen, get_all, module = "tollgate")]
pub struct Outcome {
    /// The result.
    value: Py<PyAny>,
    /// The units that it cost: the same for the same script and data, on every machine.
    cost: u64,
    /// What it printed, unless `on_print` got that.
    output: String,
    /// The most bytes that it held, garbage included.
    pub peak_memory: usize,
}

impl Outcome {
    /// Ends a run.
    pub fn of(py: Python<'_>, context: &Context, ended: tollgate::Result<Finished>) -> PyResult<Self> {
        let Finished { value, cost, output, peak_memory } = context.check(py, ended)?;
        context.raised.check()?;
        context.raised.clear();
        match any(py, &value, context) {
            Ok(value) => Ok(Self { value: value.unbind(), cost, output, peak_memory }),
            Err(error) => {
                error.value(py).setattr("cost", cost)?;
                error.value(py).setattr("output", output)?;
                error.value(py).setattr("peak_memory", peak_memory)?;
                Err(error)
            }
        }
    }
}

#[pymethods]
impl Outcome {
    #[new]
    fn new(value: Py<PyAny>, cost: u64, output: String, peak_memory: usize) -> Self {
        Self { value, cost, output, peak_memory }
    }

    fn __getnewargs__(&self) -> (&Py<PyAny>, u64, &str, usize) {
        (&self.value, self.cost, &self.output, self.peak_memory)
    }

    /// The memory is left out, since it depends on what the VM has done before.
    fn __eq__(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        Ok((self.cost, &self.output) == (other.cost, &other.output) && self.value.bind(py).eq(&other.value)?)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (value, output) = (self.value.bind(py).repr()?, PyString::new(py, &self.output).repr()?);
        Ok(format!("Outcome(value={value}, cost={}, output={output})", self.cost))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.value)
    }
}

/// A function that a script has given to the host.
///
/// Calling it runs it on its `Vm`, and gives its result. `vm.call(callback, ...)` gives the whole `Outcome`.
#[pyclass(frozen, module = "tollgate")]
pub struct Callback {
    pub function: tollgate::Callback,
    hooks: Py<PyAny>,
}

#[pymethods]
impl Callback {
    /// Whether its `Vm` is gone, or has run, loaded or reloaded since.
    #[getter]
    fn is_stale(&self, py: Python<'_>) -> PyResult<bool> {
        Ok(self.function.is_stale() || self.hooks.call_method0(py, "vm")?.is_none(py))
    }

    #[pyo3(signature = (*arguments))]
    fn __call__<'py>(this: &Bound<'py, Self>, arguments: &Bound<'py, PyTuple>) -> Object<'py> {
        this.get().hooks.bind(this.py()).call_method1("invoke", (this, arguments))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.hooks)
    }
}
