//! A compiled script, and what can be known of it without a run.

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use tollgate::{Checker, Diagnostic, Estimator, Fix};

use crate::context::{count, size};
use crate::engine::{Engine, Modules};
use crate::errors::{Raised, guarded, raise};
use crate::pace::aside;
use crate::reports;
use crate::schema::{Schema, or_any};

#[pyclass(frozen, module = "tollgate._native")]
pub struct Program {
    pub program: tollgate::Program,
    pub engine: Py<Engine>,
}

fn each(schemas: Vec<Schema>) -> Vec<tollgate::Schema> {
    schemas.into_iter().map(|schema| schema.0).collect()
}

fn steps(allowance: Option<&Bound<'_, PyAny>>) -> PyResult<Option<u64>> {
    allowance.map(|steps| count("allowance", steps)).transpose()
}

#[pymethods]
impl Program {
    #[new]
    #[allow(clippy::too_many_arguments, reason = "one for each setting")]
    fn new(
        py: Python<'_>,
        engine: Py<Engine>,
        name: &str,
        source: &str,
        modules: Option<Py<PyAny>>,
        source_limit: &Bound<'_, PyAny>,
        explain: bool,
        keep_variables: bool,
        schema: Option<Schema>,
        call_schemas: Vec<(String, Vec<Schema>)>,
    ) -> PyResult<Self> {
        guarded(py, || {
            let source_limit = size("source_limit", source_limit)?;
            let modules = modules.map(|modules| Modules { modules, raised: Some(Raised::default()) });
            let compiled = py.detach(|| {
                let compiler = engine.get().engine.compiler().explain(explain).keep_variables(keep_variables);
                let compiler = compiler.source_limit(source_limit);
                modules.iter().fold(compiler, |compiler, modules| compiler.resolver(modules)).compile(name, source)
            });
            let raised = modules.and_then(|modules| modules.raised).unwrap_or_default();
            let program = compiled.map_err(|error| raised.raise(py, &error))?;
            let program = schema.iter().fold(program, |program, schema| program.with_schema(&schema.0));
            let calls = call_schemas.into_iter();
            let program = calls.fold(program, |program, (name, all)| program.with_call_schemas(&name, &each(all)));
            Ok(Self { program, engine })
        })
    }

    fn imports(&self) -> Vec<&str> {
        self.program.imports().collect()
    }

    fn exposes(&self, name: &str) -> bool {
        self.program.exposes(name)
    }

    fn memory_bytes(&self) -> usize {
        self.program.memory_bytes()
    }

    fn source_bytes(&self) -> usize {
        self.program.source_bytes()
    }

    fn warnings(&self, py: Python<'_>) -> PyResult<String> {
        guarded(py, || Ok(reports::diagnostics(self.program.warnings()).to_string()))
    }

    /// The diagnostics, whether they are complete, and `source` with their fixes.
    fn check(
        &self,
        py: Python<'_>,
        source: &str,
        input: Option<Schema>,
        result: Option<Schema>,
        allowance: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<(String, bool, String)> {
        guarded(py, || {
            let checker = result.into_iter().fold(Checker::new(), |checker, result| checker.result(result.0));
            let mut checker = steps(allowance)?.into_iter().fold(checker, Checker::allowance);
            let report = aside(py, &checker.cancel_handle(), || checker.check(&self.program, &or_any(input)))?;
            let fixes = report.diagnostics().iter().filter_map(Diagnostic::fix);
            let (fixed, _) = Fix::apply(source, fixes.filter(|fix| fix.start.file == self.program.name()));
            Ok((reports::diagnostics(report.diagnostics()).to_string(), report.is_complete(), fixed))
        })
    }

    /// Of a run, or else of a call of a function with arguments of these schemas.
    fn estimate(
        &self,
        py: Python<'_>,
        input: Option<Schema>,
        call: Option<(String, Vec<Schema>)>,
        allowance: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<String> {
        guarded(py, || {
            let mut estimator = steps(allowance)?.into_iter().fold(Estimator::new(), Estimator::allowance);
            let estimate = aside(py, &estimator.cancel_handle(), || match call {
                Some((name, all)) => estimator.estimate_call(&self.program, &or_any(input), &name, &each(all)),
                None => Ok(estimator.estimate(&self.program, &or_any(input))),
            })?;
            Ok(reports::estimate(&estimate.map_err(|error| raise(py, &error))?))
        })
    }

    fn uses(&self, py: Python<'_>) -> PyResult<(Vec<String>, Vec<String>)> {
        guarded(py, || {
            let mut checker = Checker::new();
            let uses = aside(py, &checker.cancel_handle(), || checker.uses(&self.program))?;
            Ok((uses.input.iter().map(ToString::to_string).collect(), uses.functions))
        })
    }

    fn inspect(&self, py: Python<'_>) -> PyResult<[String; 3]> {
        guarded(py, || Ok(py.detach(|| reports::inspection(&self.program.inspect()))))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.engine)
    }
}
