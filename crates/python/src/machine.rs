//! The VM behind `tollgate.Vm` and `Program.run`.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use tollgate::{CancelHandle, Limits, Progress, Request, Step, Vm};

use crate::context::{Context, GivenLimits, Global, all_limits, count, limits};
use crate::errors::{guarded, raise};
use crate::future::{Run, Running};
use crate::handles::Handles;
use crate::input::{Walk, with_input};
use crate::output::{self, Any, Callback, Finished, Form, Outcome, with_form};
use crate::pace::{aside, pace};
use crate::program::Program;
use crate::seat::Seat;
use crate::{host, lock, reports};

/// How far a run goes between two turns of the event loop, each of which takes some ten microseconds.
const ASYNC_SLICE: u64 = 250_000;

/// A VM that has held more is not kept for the next `Program.run`.
const MOST_IDLE_BYTES: usize = 1 << 20;

#[pyclass(frozen, module = "tollgate._native")]
pub struct Machine {
    vm: Seat<Vm>,
    context: Arc<Context>,
    /// That of the run in progress. It lies apart, so that another thread can reach it.
    cancel: Mutex<Option<CancelHandle>>,
}

impl Machine {
    #[inline]
    fn with<T>(&self, py: Python<'_>, work: impl FnOnce(&mut Vm) -> PyResult<T>) -> PyResult<T> {
        guarded(py, || self.vm.with(py, "VM", work))
    }

    /// Begins a run or call, or takes one up, so that it can be cancelled.
    fn begin(&self, py: Python<'_>, work: impl FnOnce(&mut Vm) -> tollgate::Result<()>) -> PyResult<()> {
        self.with(py, |vm| {
            self.context.check(py, work(vm))?;
            *lock(&self.cancel) = Some(vm.cancel_handle());
            Ok(())
        })
    }

    #[inline]
    fn conclude(&self, py: Python<'_>, vm: &mut Vm, form: Form) -> PyResult<Outcome> {
        let ended = pace(py, &self.context, |units| {
            with_form!(form, |T| match vm.resume::<T>(units) {
                Ok(Step::Paused) => None,
                Ok(Step::Finished(outcome)) => Some(Ok(Finished::of(outcome))),
                Err(error) => Some(Err(error)),
            })
        })?;
        Outcome::of(py, &self.context, ended)
    }
}

#[pymethods]
impl Machine {
    /// One that is to take over from `elder` knows the same objects by the same handles.
    #[new]
    fn new(py: Python<'_>, program: &Program, hooks: Py<PyAny>, elder: Option<&Self>) -> PyResult<Self> {
        guarded(py, || {
            let handles =
                elder.map_or_else(|| Py::new(py, Handles::default()), |it| Ok(it.context.handles.clone_ref(py)))?;
            let context = Context::new(program.engine.clone_ref(py), hooks, handles);
            let mut vm = Vm::new(&program.program, Limits::default());
            vm.set_state(Arc::clone(&context));
            Ok(Self { vm: Seat::new(vm), context, cancel: Mutex::default() })
        })
    }

    /// A whole run in one call. The machine then puts itself in `idle`, if it holds little and nothing of the host's.
    fn run_once(
        this: &Bound<'_, Self>,
        input: &Bound<'_, PyAny>,
        limit: &Bound<'_, PyAny>,
        memory: &Bound<'_, PyAny>,
        depth: &Bound<'_, PyAny>,
        idle: &Bound<'_, pyo3::types::PyList>,
    ) -> PyResult<Outcome> {
        let (py, machine) = (this.py(), this.get());
        let outcome = machine.with(py, |vm| {
            vm.set_limits(limits([limit, memory, depth])?);
            machine.context.check(py, with_input!(&machine.context, input, |input| vm.start(input)))?;
            machine.conclude(py, vm, Form::Data)
        })?;
        if outcome.peak_memory <= MOST_IDLE_BYTES && machine.context.handles.get().is_empty() {
            idle.append(this)?;
        }
        Ok(outcome)
    }

    /// Fails if it is running.
    fn check_idle(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |_| Ok(()))
    }

    fn set_limits(&self, py: Python<'_>, given: GivenLimits<'_>) -> PyResult<()> {
        let limits = all_limits(&given)?;
        self.with(py, |vm| {
            vm.set_limits(limits);
            Ok(())
        })
    }

    /// Switches on the sinks of the hooks, recording, profiling and the counting of sites.
    fn watch(&self, py: Python<'_>, switches: [bool; 5]) -> PyResult<()> {
        let [prints, journals, records, profiles, counts_sites] = switches;
        self.with(py, |vm| {
            if counts_sites {
                vm.count_sites();
            }
            vm.set_recording(records);
            vm.set_profiling(profiles);
            if prints {
                vm.on_print(self.context.print_sink());
            }
            if journals {
                vm.on_journal(self.context.journal_sink());
            }
            Ok(())
        })
    }

    /// Says that the hooks have a new value for a global.
    fn set_global(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        self.with(py, |vm| self.context.check(py, vm.set_global(name, Global(Arc::clone(&self.context), name.into()))))
    }

    fn start(&self, py: Python<'_>, input: &Bound<'_, PyAny>) -> PyResult<()> {
        self.begin(py, |vm| with_input!(&self.context, input, |input| vm.start(input)))?;
        self.context.handles.get().sweep();
        Ok(())
    }

    fn start_call(&self, py: Python<'_>, function: &Bound<'_, PyAny>, arguments: &Bound<'_, PyTuple>) -> PyResult<()> {
        let (walk, objects) = (Walk::within(&self.context), Vec::from_iter(arguments));
        let arguments = Vec::from_iter(objects.iter().map(|object| walk.of(object)));
        match function.cast_exact::<Callback>() {
            Ok(callback) => self.begin(py, |vm| vm.start_invoke(&callback.get().function, &arguments[..])),
            Err(_) => {
                let name = function.extract()?;
                self.begin(py, |vm| vm.start_call(name, &arguments[..]))
            }
        }
    }

    /// The machine must be new: in one that is paused, the cancel handle would belong to the old run.
    fn restore(&self, py: Python<'_>, journal: &Journal) -> PyResult<()> {
        self.with(py, |vm| {
            let cancel = vm.cancel_handle();
            *lock(&self.cancel) = Some(cancel.clone());
            self.context.check(py, aside(py, &cancel, || vm.restore(&journal.0))?)
        })
    }

    fn finish(&self, py: Python<'_>, form: Form) -> PyResult<Outcome> {
        self.with(py, |vm| self.conclude(py, vm, form))
    }

    fn finish_later(this: &Bound<'_, Self>, form: Form) -> PyResult<Running> {
        let mut vm = this.get().vm.borrow(this.py(), "VM")?;
        let run: Run =
            with_form!(form, |T| Box::pin(async move { vm.finish_async::<T>(ASYNC_SLICE).await.map(Finished::of) }));
        Ok(Running::new(this, &this.get().context, run))
    }

    /// The outcome if the run has ended, and otherwise whether it waits.
    fn step(&self, py: Python<'_>, units: Option<&Bound<'_, PyAny>>, form: Form) -> PyResult<(Option<Outcome>, bool)> {
        let units = units.map_or(Ok(u64::MAX), |units| count("units", units))?;
        self.with(py, |vm| {
            let end = vm.cost().saturating_add(units);
            let stop = pace(py, &self.context, |slice| {
                with_form!(form, |T| match vm.step::<T>(slice.min(end.saturating_sub(vm.cost()))) {
                    Ok(Progress::Finished(outcome)) => Some((Some(Ok(Finished::of(outcome))), false)),
                    Ok(Progress::Waiting(_)) => Some((None, true)),
                    Ok(_) => (vm.cost() >= end).then_some((None, false)),
                    Err(error) => Some((Some(Err(error)), false)),
                })
            })?;
            let outcome = stop.0.map(|ended| Outcome::of(py, &self.context, ended)).transpose()?;
            self.context.raised.check().map(|()| (outcome, stop.1))
        })
    }

    fn request_ids(&self, py: Python<'_>) -> PyResult<Vec<u64>> {
        self.with(py, |vm| Ok(vm.requests().map(Request::id).collect()))
    }

    /// Those from an id on, each with its arguments in literal form.
    fn requests<'py>(&self, py: Python<'py>, first: u64) -> PyResult<Vec<(Bound<'py, PyAny>, Vec<String>)>> {
        let literals = |request: &Request| request.arguments().iter().map(ToString::to_string).collect();
        self.with(py, |vm| {
            let wanted = vm.requests().filter(|request| request.id() >= first);
            wanted.map(|request| Ok((output::request(py, request)?, literals(request)))).collect()
        })
    }

    fn reply(&self, py: Python<'_>, id: u64, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.with(py, |vm| self.context.check(py, with_input!(&self.context, value, |value| vm.reply(id, value))))
    }

    fn fail(&self, py: Python<'_>, id: u64, error: Bound<'_, PyAny>) -> PyResult<()> {
        self.with(py, |vm| {
            let name = vm.requests().find(|request| request.id() == id).map(|it| it.function().to_owned());
            let failure = host::failure(py, &name.unwrap_or_default(), PyErr::from_value(error), &self.context);
            self.context.check(py, vm.fail(id, failure))
        })
    }

    fn cancel(&self) {
        lock(&self.cancel).iter().for_each(CancelHandle::cancel);
    }

    fn journal<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        self.with(py, |vm| Ok(vm.journal().map(|bytes| PyBytes::new(py, bytes))))
    }

    fn set_aside(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |vm| self.context.check(py, vm.set_aside()))
    }

    fn take_up(&self, py: Python<'_>) -> PyResult<()> {
        self.begin(py, Vm::take_up)
    }

    /// The name of each variable or field that was lost, and why.
    fn keep_variables_of(&self, py: Python<'_>, elder: &Self) -> PyResult<Vec<(String, String)>> {
        self.with(py, |vm| {
            let losses = elder.with(py, |elder| self.context.check(py, vm.keep_variables_of(elder)))?;
            Ok(losses.into_iter().map(|loss| (loss.name, loss.reason)).collect())
        })
    }

    fn revoke(&self, object: &Bound<'_, PyAny>) {
        self.context.handles.get().revoke(object);
    }

    fn functions(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |vm| Ok(vm.functions().map(str::to_owned).collect()))
    }

    fn variables(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |vm| Ok(vm.variables().map(str::to_owned).collect()))
    }

    fn variable<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        self.with(py, |vm| output::any(py, &self.context.check(py, vm.variable::<Any>(name))?, &self.context))
    }

    fn set_variable(&self, py: Python<'_>, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.with(py, |vm| self.context.check(py, with_input!(&self.context, value, |it| vm.set_variable(name, it))))
    }

    fn cost(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |vm| Ok(vm.cost()))
    }

    fn memory_in_use(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, |vm| Ok(vm.memory_in_use()))
    }

    fn collect(&self, py: Python<'_>) -> PyResult<usize> {
        let live = self.with(py, |vm| Ok(vm.collect()))?;
        self.context.handles.get().sweep();
        Ok(live)
    }

    fn profile(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.with(py, |vm| Ok(vm.profile().as_ref().map(reports::profile)))
    }

    fn sites(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.with(py, |vm| Ok(vm.sites().map(|sites| reports::sites(sites.all()))))
    }

    fn explanation(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.with(py, |vm| Ok(vm.explanation().as_ref().map(reports::explanation)))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.context.traverse(&visit)
    }
}

#[pyclass(frozen, module = "tollgate._native")]
pub struct Journal(tollgate::Journal);

#[pymethods]
impl Journal {
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        guarded(py, || tollgate::Journal::parse(bytes).map(Self).map_err(|error| raise(py, &error)))
    }

    fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    fn is_torn(&self) -> bool {
        self.0.is_torn()
    }

    fn prices(&self) -> &'static str {
        self.0.prices().name()
    }

    fn declarations(&self, py: Python<'_>) -> PyResult<reports::Declared> {
        guarded(py, || Ok(reports::declarations(&self.0.declarations())))
    }
}
