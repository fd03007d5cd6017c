//! Puts a program, its engine and some schemas to the analysis.

use std::cell::OnceCell;

use tollgate_estimate::{Call, Description, Effort, HostPrice, Hosts, Outline, Question};
use tollgate_ir::{Constant, Export, HostId, HostName};
use tollgate_vm::runtime::Runtime;

use super::Estimate;
use crate::convert::read_tree;
use crate::engine::HostValue;
use crate::{CancelHandle, EngineBuilder, Error, ErrorKind, FromScript, Literal, Price, Program, Result, Schema};

/// The most memory in which a constant is measured. A larger one is taken to be of any size.
const CONSTANT_MEMORY: usize = 64 << 20;

/// Makes [`Estimate`]s, with a limit on its own work. [`Program::estimate`] uses the default one.
///
/// ```
/// use tollgate::{Engine, Estimator, Schema};
///
/// let plugin = Engine::new().compile("tally.toll", "var total = 0\nfn add(ns) { total += ns.sum(); total }")?;
/// let numbers = Schema::parse(r#"{"type": "array", "items": {"type": "integer"}}"#)?.max_items(50);
/// let estimate = Estimator::new().allowance(100_000).estimate_call(&plugin, &Schema::any(), "add", &[numbers])?;
/// assert!(estimate.bound().is_ok_and(|bound| bound < 2_000));
/// # Ok::<(), tollgate::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Estimator {
    allowance: Option<u64>,
    cancel: Option<CancelHandle>,
}

impl Estimator {
    /// One with the default allowance: three million steps, and some more for each operation of the program.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same, where an estimate may take so many steps. Its time and memory are in proportion to them, and one that
    /// needs more has no bound. Steps are the same on every machine, but may change in any release.
    #[must_use]
    pub fn allowance(self, steps: u64) -> Self {
        Self { allowance: Some(steps), ..self }
    }

    /// A handle that ends, from any thread, the estimate in progress and every later one. They then have no bound.
    pub fn cancel_handle(&mut self) -> CancelHandle {
        self.cancel.get_or_insert_with(CancelHandle::new).clone()
    }

    /// As [`Program::estimate`].
    pub fn estimate(&self, program: &Program, input: &Schema) -> Estimate {
        Estimate::of(self.ask(program, input, None, None), &program.ir().sources)
    }

    /// What a [`Vm::call`](crate::Vm::call) of a function costs, once the program has been loaded with an input that fits
    /// `input`. Any calls may have come before it, as long as those of this function had arguments that fit too.
    ///
    /// If the program has no such name, or its `fn` takes another number of arguments, the error is of kind
    /// [`Usage`](ErrorKind::Usage).
    pub fn estimate_call(
        &self,
        program: &Program,
        input: &Schema,
        function: &str,
        arguments: &[Schema],
    ) -> Result<Estimate> {
        let (exports, refuse) = (&program.0.exports, |problem: String| Error::new(ErrorKind::Usage, problem));
        let export = exports.get(function).filter(|export| !matches!(export, Export::Module(_)));
        let export = *export.ok_or_else(|| refuse(format!("{} has no function `{function}`", program.name())))?;
        if let Export::Constant(Constant::Function(id)) = export
            && let wanted = program.ir()[id].parameters as usize
            && wanted != arguments.len()
        {
            return Err(refuse(format!(
                "`{function}` needs a schema for each argument: {wanted}, not {}",
                arguments.len()
            )));
        }
        let arguments: Vec<_> = arguments.iter().map(|schema| Outline::clone(schema.outline())).collect();
        let call = Call { exports, function: export, arguments: &arguments };
        Ok(Estimate::of(self.ask(program, input, Some(call), None), &program.ir().sources))
    }

    /// The bound, and what the arguments of a host function may be in its calls. This is for the tests of the analysis.
    #[doc(hidden)]
    pub fn watch(
        &self,
        program: &Program,
        input: &Schema,
        function: &str,
    ) -> (Option<u64>, Option<Vec<Vec<Description>>>) {
        let watched =
            if let Some(&HostName::Function(id)) = program.0.engine.0.names.get(function) { Some(id) } else { None };
        let found = self.ask(program, input, None, watched);
        (found.bound.ok(), found.sightings.map(|calls| calls.into_iter().map(|call| call.1).collect()))
    }

    /// The bound, and one for each line by itself. This is for the language server.
    #[doc(hidden)]
    pub fn ceilings(
        &self,
        program: &Program,
        input: &Schema,
    ) -> (Result<u64, Vec<tollgate_estimate::Unbounded>>, Vec<tollgate_estimate::Ceiling>) {
        self.put(program, input, tollgate_estimate::ceilings)
    }

    fn ask(
        &self,
        program: &Program,
        input: &Schema,
        call: Option<Call<'_>>,
        watched: Option<HostId>,
    ) -> tollgate_estimate::Estimate {
        self.put(program, input, |question, effort| {
            tollgate_estimate::estimate(Question { call, watched, ..question }, effort)
        })
    }

    pub(crate) fn put<T>(
        &self,
        program: &Program,
        input: &Schema,
        analyse: impl FnOnce(Question<'_>, &Effort) -> T,
    ) -> T {
        let engine = &*program.0.engine.0;
        let mut value_names = vec![""; engine.values.len()];
        for (name, item) in &engine.names {
            if let HostName::Value(id) = item {
                value_names[id.index()] = name;
            }
        }
        let hosts = Declared { engine, value_names, constants: vec![OnceCell::new(); engine.values.len()] };
        let question = Question {
            program: program.ir(),
            entry: program.0.entry,
            input: input.outline(),
            hosts: &hosts,
            call: None,
            watched: None,
        };
        let effort = Effort { steps: self.allowance, cancel: self.cancel.as_ref().map(|handle| handle.flag.clone()) };
        analyse(question, &effort)
    }
}

/// An engine as the analysis sees it.
struct Declared<'a> {
    engine: &'a EngineBuilder,
    /// By id, as are the outlines of the constants.
    value_names: Vec<&'a str>,
    constants: Vec<OnceCell<Option<Outline>>>,
}

impl Declared<'_> {
    /// The outline of a constant whose literal form is JSON, which is so unless it has a key that is no string or a number
    /// that is not finite.
    fn measure(&self, id: HostId) -> Option<Outline> {
        let HostValue::Constant(constant) = &self.engine.values[id.index()] else { return None };
        let mut runtime = Runtime::new(self.engine.prices.table(), u64::MAX, CONSTANT_MEMORY);
        let value = constant.to_heap(&mut runtime).ok()?;
        let Literal(text) = Literal::from_heap(&mut runtime, value).ok()?;
        Some(Outline::of_sample(&read_tree("constant", text.as_bytes()).ok()?).with_decimals())
    }
}

impl Hosts for Declared<'_> {
    fn name(&self, item: HostName) -> &str {
        match item {
            HostName::Function(id) => self.engine.functions[id.index()].name(),
            HostName::Value(id) => self.value_names[id.index()],
        }
    }

    fn price(&self, function: HostId) -> HostPrice {
        for_analysis(self.engine.functions[function.index()].declared.price)
    }

    fn reply_price(&self, function: HostId) -> HostPrice {
        for_analysis(self.engine.functions[function.index()].declared.reply_price)
    }

    fn handle_kinds(&self) -> &[tollgate_vm::heap::HandleKind] {
        &self.engine.handle_kinds
    }

    fn counts(&self) -> [usize; 2] {
        [self.engine.functions.len(), self.engine.values.len()]
    }

    fn outline(&self, item: HostName) -> Option<&Outline> {
        match (self.engine.schemas.get(self.name(item)), item) {
            (Some(schema), _) => Some(schema.outline()),
            (None, HostName::Value(id)) => self.constants[id.index()].get_or_init(|| self.measure(id)).as_ref(),
            (None, HostName::Function(_)) => None,
        }
    }
}

fn for_analysis(Price { base, per_chunk, chunk }: Price) -> HostPrice {
    HostPrice { base, per_chunk, chunk }
}
