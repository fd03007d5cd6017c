//! What the host gives to every script, and how scripts are compiled. An engine never changes once it is built.
//!
//! The [`HostId`] of a function is its index in `functions`, and that of a constant or global its index in `values`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, io};

use tollgate_bytecode::Options;
use tollgate_ir::{Arity, HostId, HostName};
use tollgate_vm::heap::{Collecting, HandleKind, HandleMember};

use crate::host::Function;
use crate::{Declaration, HandleType, HostFunction, Price, PriceList, Program, Reply, Resolver, Result, ToScript};

/// How temporaries get their registers. It changes the size of frames, and never a result or a cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegisterAlloc {
    /// A quick, safe count, with no analysis of liveness.
    Heuristic,
    /// The smallest ring that overwrites no live value.
    ExactStatic,
    /// A free list, so that a frame is the peak of live values.
    #[default]
    ExactDynamic,
}

/// What scripts may use, and the compiler of [`Program`]s. It is cheap to clone, and threads may share it.
///
/// The default engine gives a script the language's builtins and nothing else: no file, no clock, no network.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<EngineBuilder>);

impl Engine {
    /// An engine that gives scripts nothing of the host's.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Begins an engine with functions, values or modules of the host's.
    pub fn builder() -> EngineBuilder {
        EngineBuilder {
            names: BTreeMap::new(),
            functions: Vec::new(),
            values: Vec::new(),
            handle_kinds: Arc::default(),
            schemas: BTreeMap::new(),
            resolver: None,
            prices: PriceList::default(),
            options: Options::default(),
            caches: true,
            collecting: Collecting::default(),
        }
    }

    /// Compiles a script with its imports. Errors and traces call it `name`.
    ///
    /// The error is of kind [`Compile`](crate::ErrorKind::Compile), and lists its [`diagnostics`](crate::Error::diagnostics).
    pub fn compile(&self, name: &str, source: &str) -> Result<Program> {
        self.compiler().compile(name, source)
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Engine").field("names", &self.0.names.keys()).finish_non_exhaustive()
    }
}

/// A value that the host has named.
pub(crate) enum HostValue {
    Constant(Box<dyn ToScript + Send + Sync>),
    /// Each VM has its own.
    Global,
}

/// Builds an [`Engine`]. Of two things with one name, the later holds; either hides a builtin of that name.
/// A script can reach only a name that is an identifier and no keyword, so not `tax.rate` or `match`.
#[must_use]
pub struct EngineBuilder {
    pub(crate) names: BTreeMap<String, HostName>,
    pub(crate) functions: Vec<Function>,
    pub(crate) values: Vec<HostValue>,
    pub(crate) handle_kinds: Arc<[HandleKind]>,
    pub(crate) schemas: BTreeMap<String, crate::Schema>,
    resolver: Option<Box<dyn Resolver>>,
    pub(crate) prices: PriceList,
    pub(crate) options: Options,
    pub(crate) caches: bool,
    pub(crate) collecting: Collecting,
}

impl EngineBuilder {
    /// Gives scripts a function. Each call pays `price` and the handing over of its arguments before `body` runs.
    ///
    /// `body` is a closure of up to eight [`Parameter`](crate::Parameter)s, after an optional
    /// [`&mut Call`](crate::Call), that gives a [`Reply`].
    pub fn function<F, Signature, Kind>(self, name: &str, price: Price, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Reply<Kind>>,
    {
        self.define(Declaration::new(name, price), body)
    }

    /// As [`function`](Self::function), for a closure that gives a future of its reply. A script calls it like any
    /// other, but its run must be a future too, such as [`Vm::run_async`](crate::Vm::run_async).
    pub fn async_function<F, Signature, Kind>(self, name: &str, price: Price, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Future<Output: Reply<Kind> + Send + 'static> + Send + 'static>,
    {
        self.define_async(Declaration::new(name, price), body)
    }

    /// Gives scripts a function that has no body. Each call is a [`Request`](crate::Request), which the host answers when
    /// it likes, so the run must be taken on by [`Vm::step`](crate::Vm::step).
    pub fn declare(self, declaration: Declaration) -> Self {
        self.add_function(Function::bodiless(declaration))
    }

    /// As [`function`](Self::function), with all that a declaration says. If that has parameters, `body` must have one
    /// for each, or a call ends the run with kind [`Usage`](crate::ErrorKind::Usage).
    pub fn define<F, Signature, Kind>(self, declaration: Declaration, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Reply<Kind>>,
    {
        self.add_function(Function::immediate(declaration, body))
    }

    /// As [`define`](Self::define), for a body like that of an [`async_function`](Self::async_function).
    pub fn define_async<F, Signature, Kind>(self, declaration: Declaration, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Future<Output: Reply<Kind> + Send + 'static> + Send + 'static>,
    {
        self.add_function(Function::deferred(declaration, body))
    }

    /// Lets scripts hold the [`Handle`](crate::Handle)s of a type, and use its members.
    pub fn handle_type(mut self, HandleType { name, id, is_named, bytes, members }: HandleType) -> Self {
        let member = |(function, is_field): (Function, bool)| {
            let (own, id) = (function.name().into(), self.push_function(function.member_of(&name)));
            (own, if is_field { HandleMember::Field(id) } else { HandleMember::Method(id) })
        };
        let kind =
            HandleKind { members: members.into_iter().map(member).collect(), name: name.into(), id, is_named, bytes };
        let others = self
            .handle_kinds
            .iter()
            .filter(|other| other.name != kind.name && (id.is_none() || is_named || other.id != id));
        self.handle_kinds = others.cloned().chain([kind.clone()]).collect();
        self
    }

    fn add_function(mut self, function: Function) -> Self {
        let (name, id) = (function.name().to_owned(), self.push_function(function));
        self.names.insert(name, HostName::Function(id));
        self
    }

    fn push_function(&mut self, function: Function) -> HostId {
        self.schemas.extend(function.declared.returns.clone().map(|schema| (function.name().to_owned(), schema)));
        self.functions.push(function);
        HostId(self.functions.len() as u32 - 1)
    }

    /// Gives scripts a named value. Each run of a script that uses it gets a copy of its own, in that run's memory.
    pub fn constant(self, name: &str, value: impl ToScript + Send + Sync + 'static) -> Self {
        self.add_value(name, HostValue::Constant(Box::new(value)))
    }

    /// Declares a name whose value is null until [`Vm::set_global`](crate::Vm::set_global) gives it one.
    pub fn global(self, name: &str) -> Self {
        self.add_value(name, HostValue::Global)
    }

    fn add_value(mut self, name: &str, value: HostValue) -> Self {
        self.names.insert(name.to_owned(), HostName::Value(HostId(self.values.len() as u32)));
        self.values.push(value);
        self
    }

    /// Lets scripts `import` what `resolver` finds. Without one, every import is a compile error.
    pub fn resolver(mut self, resolver: impl Resolver) -> Self {
        self.resolver = Some(Box::new(resolver));
        self
    }

    /// Pins the price list. The default is the newest.
    pub fn prices(mut self, version: PriceList) -> Self {
        self.prices = version;
        self
    }

    /// Switches the optimiser, which is on by default. It changes no result and no cost.
    pub fn optimize(mut self, on: bool) -> Self {
        self.options.optimize = on;
        self
    }

    /// Switches the inline caches, which are on by default. They change no result and no cost.
    pub fn caches(mut self, on: bool) -> Self {
        self.caches = on;
        self
    }

    /// Makes runs collect far more than is due, and verify their heaps. This is for tests.
    #[doc(hidden)]
    pub fn collecting(self, collecting: Collecting) -> Self {
        Self { collecting, ..self }
    }

    /// Chooses how registers are allocated.
    pub fn register_alloc(mut self, policy: RegisterAlloc) -> Self {
        self.options.regalloc = match policy {
            RegisterAlloc::Heuristic => tollgate_bytecode::RegisterAlloc::Heuristic,
            RegisterAlloc::ExactStatic => tollgate_bytecode::RegisterAlloc::ExactStaticBuff,
            RegisterAlloc::ExactDynamic => tollgate_bytecode::RegisterAlloc::ExactDynamicBuff,
        };
        self
    }

    /// The engine.
    pub fn build(self) -> Engine {
        Engine(Arc::new(self))
    }
}

impl fmt::Debug for EngineBuilder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("EngineBuilder").field("names", &self.names.keys()).finish_non_exhaustive()
    }
}

/// An engine as the compiler sees it.
pub(crate) struct Environment<'a>(pub(crate) &'a EngineBuilder);

impl Environment<'_> {
    fn resolver(&self) -> Result<&dyn Resolver, String> {
        self.0.resolver.as_deref().ok_or_else(|| "this host allows no imports".to_owned())
    }
}

impl tollgate_ir::Host for Environment<'_> {
    fn name(&self, name: &str) -> Option<HostName> {
        self.0.names.get(name).copied()
    }

    fn names(&self) -> Vec<&str> {
        self.0.names.keys().map(String::as_str).collect()
    }

    fn arity(&self, function: HostId) -> Option<Arity> {
        Some(self.0.functions[function.index()].arity)
    }

    fn locate(&self, path: &str, importer: &str) -> Result<String, String> {
        self.resolver()?.locate(path, importer).map_err(refusal)
    }

    fn load(&self, name: &str) -> Result<String, String> {
        self.resolver()?.load(name).map_err(refusal)
    }
}

/// Why a resolver gave no module, for the author of the script. A bare `NotFound` would read "entity not found".
pub(crate) fn refusal(error: io::Error) -> String {
    let is_bare = error.kind() == io::ErrorKind::NotFound && error.get_ref().is_none();
    if is_bare { "there is no such module".to_owned() } else { error.to_string() }
}
