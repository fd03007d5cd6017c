//! Builds an engine from what `tollgate._host` has gathered.

use std::io;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use pyo3::{PyTraverseError, PyVisit};
use tollgate::{Call, Declaration, Declarations, HandleType, Price, PriceList, Resolver, Variadic};

use crate::errors::{Raised, guarded, raise};
use crate::handles::Held;
use crate::host::{self, Body};
use crate::input::value_of;
use crate::output::Any;
use crate::reports;
use crate::schema::{Schema, or_any};

#[pyclass(frozen, module = "tollgate._native")]
pub struct Engine {
    pub engine: tollgate::Engine,
    /// The library's closures have indices into these.
    pub bodies: Vec<Body>,
    handle_types: Vec<(Py<PyType>, String)>,
    /// A `tollgate._handles.HandleClasses`.
    pub classes: Py<PyAny>,
}

/// A `tollgate._functions.Declared`.
#[derive(FromPyObject)]
struct Function {
    name: String,
    help: String,
    price: [u64; 3],
    reply_price: [u64; 3],
    /// Each with its kind: "required", "optional" or "rest".
    parameters: Vec<(String, String, Option<Schema>)>,
    returns: Option<Schema>,
    body: Option<Body>,
}

impl Function {
    fn declaration(&self) -> Declaration {
        let [price, reply_price] =
            [self.price, self.reply_price].map(|[base, per, chunk]| Price::by_size(base, per, chunk));
        let bare = Declaration::new(&self.name, price).reply_price(reply_price).help(&self.help);
        let declared = self.parameters.iter().fold(bare, |declared, (name, kind, schema)| match &**kind {
            "optional" => declared.optional(name, or_any(schema.clone())),
            "rest" => declared.rest(name, or_any(schema.clone())),
            _ => declared.parameter(name, or_any(schema.clone())),
        });
        self.returns.iter().fold(declared, |declared, schema| declared.returns(schema.0.clone()))
    }
}

/// The class, its name for scripts, its weight, its fields and its methods.
type GivenType = (Py<PyType>, String, usize, Vec<Function>, Vec<Function>);

fn plain_body(index: usize) -> impl Fn(&mut Call, &[Any]) -> Result<host::Reply, tollgate::HostError> {
    move |call, given| host::invoke(index, call, given)
}

#[pymethods]
impl Engine {
    /// `modules` serves sessions. The collector cannot see it, so it must be a weak proxy.
    #[new]
    #[allow(clippy::too_many_arguments, reason = "one for each part of an engine")]
    fn new(
        py: Python<'_>,
        prices: &str,
        declarations: Vec<String>,
        functions: Vec<Function>,
        types: Vec<GivenType>,
        classes: Py<PyAny>,
        constants: Vec<(String, Bound<'_, PyAny>)>,
        globals: Vec<String>,
        schemas: Vec<(String, Schema)>,
        modules: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        guarded(py, || {
            let mut builder = tollgate::Engine::builder().prices(price_list(prices)?);
            let (mut bodies, mut handle_types) = (Vec::new(), Vec::new());
            for json in declarations {
                builder = builder.declare_all(&Declarations::parse(json).map_err(|error| raise(py, &error))?);
            }
            for function in functions {
                let (declaration, index) = (function.declaration(), bodies.len());
                let begin = move |call: &mut Call, given: &[Any]| host::begin(index, call, given);
                builder = match &function.body {
                    None => builder.declare(declaration),
                    Some(body) if body.is_async => builder.define_async(declaration, Variadic::new(begin)),
                    Some(_) => builder.define(declaration, Variadic::new(plain_body(index))),
                };
                bodies.extend(function.body);
            }
            for (class, name, weight, fields, methods) in types {
                let mut kind = HandleType::named::<Held>(&name).weight(weight);
                for (member, is_field) in
                    fields.into_iter().map(|it| (it, true)).chain(methods.into_iter().map(|it| (it, false)))
                {
                    let (declaration, body) = (member.declaration(), Variadic::new(plain_body(bodies.len())));
                    kind = if is_field { kind.field(declaration, body) } else { kind.method(declaration, body) };
                    bodies.push(member.body.ok_or_else(|| PyValueError::new_err("a member needs a body"))?);
                }
                builder = builder.handle_type(kind);
                handle_types.push((class, name));
            }
            for (name, value) in constants {
                builder = builder.constant(&name, value_of(&value, &name, &classes)?);
            }
            builder = globals.iter().fold(builder, |builder, name| builder.global(name));
            builder = schemas.into_iter().fold(builder, |builder, (name, schema)| builder.describe(&name, schema.0));
            if let Some(modules) = modules {
                builder = builder.resolver(Modules { modules, raised: None });
            }
            Ok(Self { engine: builder.build(), bodies, handle_types, classes })
        })
    }

    fn declarations(&self, py: Python<'_>) -> PyResult<reports::Declared> {
        guarded(py, || Ok(reports::declarations(&self.engine.declarations())))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.classes)?;
        self.bodies.iter().try_for_each(|body| body.traverse(&visit))?;
        self.handle_types.iter().try_for_each(|(class, _)| visit.call(class))
    }
}

impl Engine {
    /// The name of the nearest of an object's classes that is a type of handle.
    pub fn handle_type_of(&self, object: &Bound<'_, PyAny>) -> Option<&str> {
        self.handle_types.first()?;
        let name_of = |class: Bound<'_, PyAny>| self.handle_types.iter().find(|it| class.is(&it.0)).map(|it| &*it.1);
        object.get_type().mro().iter().find_map(name_of)
    }
}

/// A `tollgate._modules.Modules`, which gives `None` for a module that is not there.
pub struct Modules {
    pub modules: Py<PyAny>,
    pub raised: Option<Raised>,
}

impl Modules {
    fn ask(&self, method: &str, arguments: &[&str]) -> io::Result<String> {
        Python::attach(|py| {
            let arguments = pyo3::types::PyTuple::new(py, arguments);
            match arguments.and_then(|all| self.modules.bind(py).call_method1(method, all)?.extract::<Option<String>>())
            {
                Ok(answer) => answer.ok_or_else(|| io::ErrorKind::NotFound.into()),
                Err(error) => {
                    let name = self.raised.as_ref().unwrap_or(&Raised::default()).keep(py, error);
                    Err(io::Error::other(format!("the host's resolver raised {name}")))
                }
            }
        })
    }
}

impl Resolver for Modules {
    fn load(&self, name: &str) -> io::Result<String> {
        self.ask("load", &[name])
    }

    fn locate(&self, path: &str, importer: &str) -> io::Result<String> {
        self.ask("locate", &[path, importer])
    }
}

fn price_list(name: &str) -> PyResult<PriceList> {
    let found = PriceList::ALL.iter().copied().find(|list| list.name() == name);
    found.ok_or_else(|| PyValueError::new_err(format!("this release has no price list {name:?}")))
}

/// The name of the default price list, and those of all.
#[pyfunction]
pub fn price_lists() -> (&'static str, Vec<&'static str>) {
    (PriceList::default().name(), PriceList::ALL.iter().map(|list| list.name()).collect())
}

#[pyfunction]
pub fn price_listing(name: &str) -> PyResult<String> {
    Ok(price_list(name)?.listing().to_string())
}

/// A file of declarations as the library writes it.
#[pyfunction]
pub fn read_declarations(py: Python<'_>, json: &str) -> PyResult<String> {
    guarded(py, || Declarations::parse(json).map(|all| all.to_json()).map_err(|error| raise(py, &error)))
}

/// Whether a script can write a name.
#[pyfunction]
pub fn is_name(name: &str) -> bool {
    tollgate_syntax::is_name(name) && !tollgate_syntax::KEYWORDS.contains(&name)
}
