//! Python objects as data for a script. Serde writes them straight into the heap.
//!
//! The exact built-in types are read here, with no Python code run. Any other object is a handle, or else
//! `tollgate._data.simplify` gives what stands for it. That can run any code, so a container may change while it is read.

use std::cell::Cell;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyIterator, PyList, PyString, PyTuple, PyType};
use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};
use tollgate::{Decimal, ErrorKind, Limits, Value};

use crate::context::Context;
use crate::errors::{self, Raised, guarded};
use crate::output;

/// The library stops at 1,000 lists and maps. This is for objects that stand for one another without end.
const MOST_LEVELS: u32 = 5_000;

/// A cycle is looked for at each of the first levels, so that its path is short, and then at each power of two.
const CLOSELY_WATCHED: u32 = 32;

/// About what a value takes in the heap.
const VALUE_BYTES: usize = 16;

/// One conversion.
pub struct Walk<'a> {
    /// There is none outside a run, where no object is a handle.
    context: Option<&'a Context>,
    /// A `tollgate._handles.HandleClasses`. No instance of those is ever read as data.
    classes: &'a Py<PyAny>,
    raised: &'a Raised,
    /// The bytes that are left. Sixty rounds of `x = [x, x]` must be stopped even where no memory limit holds.
    room: Cell<usize>,
    /// Whether any Python code has run.
    has_left: Cell<bool>,
}

/// An object, and the way to it.
pub struct Input<'a, 'py> {
    object: &'a Bound<'py, PyAny>,
    holder: Option<&'a Input<'a, 'py>>,
    level: u32,
    is_key: bool,
    walk: &'a Walk<'a>,
}

impl<'a> Walk<'a> {
    /// For the heap of a VM, whose limit bounds it.
    pub fn within(context: &'a Context) -> Self {
        Self {
            context: Some(context),
            classes: &context.engine.get().classes,
            raised: &context.raised,
            room: Cell::new(usize::MAX),
            has_left: Cell::new(false),
        }
    }

    /// For a `Value`.
    pub fn apart(classes: &'a Py<PyAny>, raised: &'a Raised) -> Self {
        Self { context: None, classes, raised, room: Cell::new(Limits::default().memory), has_left: Cell::new(false) }
    }

    pub fn of<'py>(&'a self, object: &'a Bound<'py, PyAny>) -> Input<'a, 'py> {
        Input { object, holder: None, level: 0, is_key: false, walk: self }
    }

    #[inline]
    fn take<E: Error>(&self, bytes: usize) -> Result<(), E> {
        let left = self.room.get().checked_sub(bytes);
        left.map(|left| self.room.set(left)).ok_or_else(|| E::custom("the data unfolds to over 256 MiB"))
    }
}

impl Serialize for Input<'_, '_> {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let object = self.object;
        if let Ok(text) = object.cast_exact::<PyString>() {
            let text =
                text.to_str().map_err(|_| S::Error::custom("the string has a lone surrogate, so it is no text"))?;
            self.walk.take(text.len())?;
            serializer.serialize_str(text)
        } else if let Ok(int) = object.cast_exact::<PyInt>() {
            match int.extract() {
                Ok(int) => serializer.serialize_i64(int),
                Err(_) => self.wide(int, serializer),
            }
        } else if let Ok(float) = object.cast_exact::<PyFloat>() {
            serializer.serialize_f64(float.value())
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            self.map(dict, serializer)
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            self.list(list.iter(), || list.len(), serializer)
        } else if let Ok(truth) = object.cast_exact::<PyBool>() {
            serializer.serialize_bool(truth.is_true())
        } else if object.is_none() {
            serializer.serialize_unit()
        } else if let Ok(tuple) = object.cast_exact::<PyTuple>() {
            self.list(tuple.iter(), || tuple.len(), serializer)
        } else {
            self.other(serializer)
        }
    }
}

impl<'py> Input<'_, 'py> {
    fn part<'a>(&'a self, object: &'a Bound<'py, PyAny>) -> Input<'a, 'py> {
        Input { object, holder: Some(self), level: self.level + 1, is_key: false, walk: self.walk }
    }

    fn key<'a>(&'a self, object: &'a Bound<'py, PyAny>) -> Input<'a, 'py> {
        Input { is_key: true, ..self.part(object) }
    }

    #[cold]
    fn failed<E: Error>(&self, error: PyErr) -> E {
        E::custom(format_args!("reading it raised {}", self.walk.raised.keep(self.object.py(), error)))
    }

    #[inline]
    fn enter<E: Error>(&self, parts: usize) -> Result<(), E> {
        let is_watched = self.level <= CLOSELY_WATCHED || self.level.is_power_of_two();
        if is_watched && std::iter::successors(self.holder, |it| it.holder).any(|it| it.object.is(self.object)) {
            return Err(E::custom("the data has a cycle: this holds itself"));
        } else if self.level > MOST_LEVELS {
            return Err(E::custom("the data is nested over 1,000 deep"));
        }
        self.walk.take(VALUE_BYTES * (parts + 1))
    }

    #[inline(never)]
    fn list<S: Serializer>(
        &self,
        items: impl Iterator<Item = Bound<'py, PyAny>>,
        len: impl Fn() -> usize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let first_len = len();
        self.enter(first_len)?;
        let mut list = serializer.serialize_seq(Some(first_len))?;
        for item in items {
            list.serialize_element(&self.part(&item))?;
        }
        if len() == first_len { list.end() } else { Err(S::Error::custom("the list changed while it was read")) }
    }

    #[inline(never)]
    fn map<S: Serializer>(&self, dict: &Bound<'py, PyDict>, serializer: S) -> Result<S::Ok, S::Error> {
        let changed = || S::Error::custom("the dict changed while it was read");
        let (len, mut entries) = (dict.len(), dict.iter());
        self.enter(2 * len)?;
        let mut map = serializer.serialize_map(Some(len))?;
        // The iterator panics if the dict's size has changed, or if it is asked again after one entry too many.
        for _ in 0..len {
            let (key, value) = entries.next().ok_or_else(changed)?;
            map.serialize_entry(&self.key(&key), &self.part(&value))?;
            if self.walk.has_left.get() && dict.len() != len {
                return Err(changed());
            }
        }
        if self.walk.has_left.get() && entries.next().is_some() { Err(changed()) } else { map.end() }
    }

    #[cold]
    fn wide<S: Serializer>(&self, int: &Bound<'py, PyInt>, serializer: S) -> Result<S::Ok, S::Error> {
        // Making the exception for the overflow may have set off the collector, and so some `__del__`.
        self.walk.has_left.set(true);
        if self.is_key {
            return Err(S::Error::custom("an int that is a key must fit 64 bits"));
        }
        let too_large = |_| S::Error::custom("the int is too large: a script's numbers hold 96 bits");
        serializer.serialize_i128(int.extract().map_err(too_large)?)
    }

    #[inline(never)]
    fn other<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static PARTS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let (object, py) = (self.object, self.object.py());
        self.walk.has_left.set(true);
        let failed = |error| self.failed::<S::Error>(error);
        if object.get_type().is(decimal_type(py).map_err(failed)?) {
            let text = object.str().map_err(failed)?;
            return Value::Decimal(decimal(text.to_str().map_err(failed)?).map_err(S::Error::custom)?)
                .serialize(serializer);
        }
        if let Some(context) = self.walk.context
            && let Some(name) = context.engine.get().handle_type_of(object)
        {
            return context.handles.get().handle_of(object, name).serialize(serializer);
        }
        if object.get_type().is(PARTS.import(py, "tollgate._data", "Parts").map_err(failed)?) {
            return self.parts(serializer);
        }
        self.enter(0)?;
        let simple =
            SIMPLIFY.import(py, "tollgate._data", "simplify").and_then(|it| it.call1((object, self.walk.classes)));
        let simple = simple.map_err(failed)?;
        if simple.is_instance_of::<PyException>() {
            return Err(S::Error::custom(simple.str().map_err(failed)?.to_string_lossy()));
        }
        // Unlike a plain call, this has the library see to it that there is stack enough.
        serializer.serialize_some(&Input { is_key: self.is_key, ..self.part(&simple) })
    }

    /// Reads a `tollgate._data.Parts` one part at a time, so that a limit can stop it.
    fn parts<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let failed = |error| self.failed::<S::Error>(error);
        let (parts, len, is_map): (Bound<'py, PyIterator>, usize, bool) = self.object.extract().map_err(failed)?;
        let parts = parts.enumerate().map(|(at, part)| {
            self.walk.take(2 * VALUE_BYTES)?;
            if at < len { part.map_err(failed) } else { Err(S::Error::custom("it has more items than its `len`")) }
        });
        if is_map {
            let mut map = serializer.serialize_map(None)?;
            for entry in parts {
                let (key, value): (Bound<'py, PyAny>, Bound<'py, PyAny>) = entry?.extract().map_err(failed)?;
                map.serialize_entry(&self.key(&key), &self.part(&value))?;
            }
            map.end()
        } else {
            let mut list = serializer.serialize_seq(None)?;
            for item in parts {
                list.serialize_element(&self.part(&item?))?;
            }
            list.end()
        }
    }
}

pub fn decimal_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

/// Reads what `str` gives for a `Decimal`. Only zeros at its end are ever dropped, and only if it would not fit with them.
fn decimal(text: &str) -> Result<Decimal, &'static str> {
    const UNFIT: &str = "the decimal does not fit a script's 28 digits and 28 places";
    if !text.ends_with(|last: char| last.is_ascii_digit()) || text.contains('N') {
        return Err("a decimal must be finite");
    } else if let Ok(usual) = Decimal::from_str_exact(text) {
        return Ok(usual);
    }
    let (number, exponent) = text.split_once(['E', 'e']).unwrap_or((text, "0"));
    let (whole, places) = number.split_once('.').unwrap_or((number, ""));
    let scale = (places.len() as i64).saturating_sub(exponent.parse().map_err(|_| UNFIT)?);
    let digits = [whole, places].concat();
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() || significant == "-" {
        return Ok(Decimal::new(0, scale.clamp(0, Decimal::MAX_SCALE.into()) as u32));
    }
    let mantissa: i128 = significant.parse().map_err(|_| UNFIT)?;
    let least_scale = scale.saturating_sub((digits.len() - significant.len()) as i64);
    let with_scale = |scale: i64| {
        let padding = 10_i128.checked_pow(scale.checked_sub(least_scale)?.try_into().ok()?)?;
        Decimal::try_from_i128_with_scale(mantissa.checked_mul(padding)?, scale as u32).ok()
    };
    (0..=scale.clamp(0, Decimal::MAX_SCALE.into())).rev().find_map(with_scale).ok_or(UNFIT)
}

/// Converts an object outside any run. An error calls it `name`.
pub fn value_of(object: &Bound<'_, PyAny>, name: &str, classes: &Py<PyAny>) -> PyResult<Value> {
    let (py, raised) = (object.py(), Raised::default());
    Value::new(&Walk::apart(classes, &raised).of(object)).map_err(|error| {
        let message = format!("{name}{}", error.message().strip_prefix("value").unwrap_or(error.message()));
        raised.check().err().unwrap_or_else(|| {
            let named = errors::plain(py, ErrorKind::Input, &message);
            named.set_cause(py, raised.raise(py, &error).cause(py));
            named
        })
    })
}

/// A copy of some data, as a script would see it and give it back.
#[pyfunction]
pub fn snapshot<'py>(value: &Bound<'py, PyAny>, name: &str, classes: Py<PyAny>) -> PyResult<Bound<'py, PyAny>> {
    guarded(value.py(), || output::data(value.py(), &value_of(value, name, &classes)?))
}

/// JSON text to give as a whole input, which spares `json.loads`.
///
/// With `decimals`, each number that is no int is read as a decimal, digit for digit.
#[pyclass(frozen, module = "tollgate")]
pub struct Json {
    pub bytes: Vec<u8>,
    pub has_decimals: bool,
}

#[pymethods]
impl Json {
    #[new]
    #[pyo3(signature = (text, *, decimals = false))]
    fn new(text: &Bound<'_, PyAny>, decimals: bool) -> PyResult<Self> {
        let bytes = match text.cast::<PyBytes>() {
            Ok(bytes) => bytes.as_bytes().to_vec(),
            Err(_) => text.extract::<String>()?.into_bytes(),
        };
        Ok(Self { bytes, has_decimals: decimals })
    }
}

/// Evaluates `$use` with `$input` as a whole input, which may be [`Json`].
macro_rules! with_input {
    ($context:expr, $object:expr, |$input:ident| $use:expr) => {
        match $object.cast_exact::<$crate::input::Json>().map(|json| json.get()) {
            Ok(json) if json.has_decimals => {
                let $input = &tollgate::Json(&json.bytes).with_decimals();
                $use
            }
            Ok(json) => {
                let $input = &tollgate::Json(&json.bytes);
                $use
            }
            Err(_) => {
                let walk = $crate::input::Walk::within($context);
                let $input = &walk.of($object);
                $use
            }
        }
    };
}
pub(crate) use with_input;
