//! A schema that has been read.

use pyo3::prelude::*;

use crate::context::count;
use crate::errors::{guarded, raise};

#[pyclass(frozen, from_py_object, module = "tollgate._native")]
#[derive(Clone)]
pub struct Schema(pub tollgate::Schema);

#[pymethods]
impl Schema {
    /// With no pointer, the text is a sample.
    #[new]
    fn new(
        py: Python<'_>,
        text: &str,
        pointer: Option<&str>,
        decimals: bool,
        caps: [Option<Bound<'_, PyAny>>; 3],
    ) -> PyResult<Self> {
        use tollgate::Schema as Read;
        guarded(py, || {
            let read = py.detach(|| pointer.map_or_else(|| Read::from_sample(text), |at| Read::parse_at(text, at)));
            let mut schema = read.map_err(|error| raise(py, &error))?;
            let names = ["max_items", "max_length", "max_input"];
            for ((cap, name), apply) in caps.iter().zip(names).zip([Read::max_items, Read::max_length, Read::max_input])
            {
                if let Some(cap) = cap {
                    schema = apply(schema, count(name, cap)?);
                }
            }
            Ok(Self(if decimals { schema.with_decimals() } else { schema }))
        })
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings().to_vec()
    }
}

/// The schema, or one that allows anything.
pub fn or_any(schema: Option<Schema>) -> tollgate::Schema {
    schema.map_or_else(tollgate::Schema::any, |schema| schema.0)
}
