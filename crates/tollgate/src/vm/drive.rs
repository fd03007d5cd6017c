//! Takes a machine through one run or call: begin, drive past its host calls, conclude or fail.
//!
//! `running` is set only while the machine may be resumed, so a panic or a dropped future leaves a VM that can only be
//! started afresh. A value in the heap is rooted or used before anything else may collect.

use std::mem;

use tollgate_cost::Halt;
use tollgate_ir::{Export, FunctionId, HostId};
use tollgate_vm::fault::Fault;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};
use tollgate_vm::{Event, Failure, FailureKind, Machine};

use super::{Outcome, Vm, settings};
use crate::convert::{RawArguments, Refusal};
use crate::engine::HostValue;
use crate::host::{Pending, Progress, Trouble};
use crate::{Call, Error, ErrorKind, FromScript, HostError, Result, ToScript, Value};

/// Builds something in the heap. It may be run twice.
type Builder<'a, T> = &'a dyn Fn(&mut Runtime) -> Result<T, Refusal>;

/// Why the machine gave control back, short of failing.
pub(super) enum Stop {
    Finished(Raw),
    Paused,
    Waiting(HostId, Pending),
}

/// Runs a conversion, and once more after a collection if the heap was full.
#[inline]
pub(crate) fn place<T>(
    machine: &mut Machine,
    build: impl Fn(&mut Runtime) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    machine.with_room(|runtime| match build(runtime) {
        Ok(built) => Ok(Ok(built)),
        Err(refusal) => refusal.unless_fault().map(Err),
    })?
}

impl Vm {
    pub(crate) fn begin_run(&mut self, input: Builder<'_, Raw>, text_bytes: Option<usize>) -> Result<()> {
        self.prepare();
        self.cancel.bind();
        self.loaded = false;
        self.machine.reset();
        let input = self.give_input(input)?;
        self.admit_input(input, text_bytes)?;
        self.give_host_values(0)?;
        self.begin(Machine::function(self.program.0.entry), &[]);
        Ok(())
    }

    #[inline]
    pub(crate) fn give_input(&mut self, input: Builder<'_, Raw>) -> Result<Raw> {
        let input = place(&mut self.machine, input).map_err(|refusal| self.refuse(refusal, "input"))?;
        self.machine.set_global(tollgate_ir::Program::INPUT, input);
        Ok(input)
    }

    pub(super) fn begin_call(&mut self, name: &str, arguments: Builder<'_, RawArguments>) -> Result<()> {
        self.prepare();
        self.cancel.bind();
        self.function(name)?;
        self.machine.runtime.heap.restart_peak();
        self.give_host_values(self.program.ir().host_globals.len())?;
        let arguments = place(&mut self.machine, arguments).map_err(|refusal| self.refuse(refusal, "arguments"))?;
        // A collection may have moved it.
        let callee = self.function(name)?;
        if let Some(wanted) = self.parameters(callee).filter(|&wanted| wanted != arguments.len()) {
            return Err(self.wrong_count(name, wanted, arguments.len()));
        }
        self.admit_arguments(name, &arguments)?;
        self.begin(callee, &arguments);
        Ok(())
    }

    /// How many arguments a function or struct of the script takes.
    fn parameters(&self, callee: Raw) -> Option<usize> {
        let ir = self.program.ir();
        let of_function = (callee.tag == Tag::Closure).then(|| ir[FunctionId(callee.high())].parameters as usize);
        of_function.or_else(|| (callee.tag == Tag::Constructor).then(|| ir.structs[callee.low()].fields.len()))
    }

    /// The script has no call at which the machine could place this error.
    #[cold]
    fn wrong_count(&self, name: &str, wanted: usize, given: usize) -> Error {
        let (script, plural) = (self.program.name(), if wanted == 1 { "" } else { "s" });
        Error::new(ErrorKind::Usage, format!("`{name}` in {script} takes {wanted} argument{plural}, not {given}"))
    }

    /// Abandons what was in progress.
    pub(crate) fn prepare(&mut self) {
        self.retire_bound_handle();
        self.yielded = false;
        if mem::take(&mut self.running) {
            // Its frames would otherwise hold memory that the next call's arguments may need.
            self.machine.fail(Halt::Interrupted.into());
        }
        self.renew_watchers(false);
        self.machine.runtime.output.captured.clear();
        self.machine.set_settings(settings(&self.program, self.limits));
    }

    pub(crate) fn begin(&mut self, callee: Raw, arguments: &[Raw]) {
        self.machine.start(callee, arguments);
        self.cancel.bind();
        self.renew_watchers(true);
        self.running = true;
    }

    /// Fills the globals of the host's that the program uses. The first `filled` have values already, which the
    /// script may have changed, and get new ones only if the host has set them since.
    pub(crate) fn give_host_values(&mut self, filled: usize) -> Result<()> {
        for index in 0..self.program.ir().host_globals.len() {
            let (id, slot) = self.program.ir().host_globals[index];
            let is_new = index >= filled;
            let value: &dyn ToScript = match &self.program.0.engine.0.values[id.index()] {
                HostValue::Constant(value) if is_new => &**value,
                HostValue::Constant(_) => continue,
                HostValue::Global => match self.globals.iter().find(|global| global.id == id) {
                    Some(global) if is_new || global.changed => &*global.value,
                    None if is_new => &(),
                    _ => continue,
                },
            };
            let placed = place(&mut self.machine, |runtime| value.to_heap(runtime));
            match placed.and_then(|value| self.admit_global(id, value)) {
                Ok(value) => self.machine.set_global(slot, value),
                Err(refusal) => {
                    let name = self.program.ir()[self.program.ir()[slot].name].clone();
                    return Err(self.refuse(refusal, &name));
                }
            }
        }
        self.globals.iter_mut().for_each(|global| global.changed = false);
        Ok(())
    }

    pub(super) fn function(&self, name: &str) -> Result<Raw> {
        if !self.loaded {
            return Err(Error::new(ErrorKind::Usage, format!("cannot call `{name}`: the script has not been loaded"))
                .with_help("its top level must run to the end first, by `Vm::load` or `Vm::run`"));
        }
        let exports = &self.program.0.exports;
        let function = |export: &Export| self.machine.export(*export).filter(|value| value.is_function());
        exports.get(name).and_then(function).ok_or_else(|| {
            let error = Error::new(ErrorKind::Usage, format!("{} has no function `{name}`", self.program.name()));
            let functions = exports.iter().filter(|(_, export)| function(export).is_some()).map(|(name, _)| &**name);
            match tollgate_syntax::closest(name, functions) {
                Some(close) => error.with_help(format!("did you mean `{close}`?")),
                None => error,
            }
        })
    }

    /// Drives what was begun to its end.
    #[inline]
    pub(crate) fn finish<T: FromScript>(&mut self) -> Result<Outcome<T>> {
        loop {
            if let Some(value) = self.drive(None)? {
                return self.conclude(value);
            }
        }
    }

    /// Goes on for a slice, and gives the result if there is one by then.
    pub(crate) fn drive(&mut self, slice: Option<u64>) -> Result<Option<Raw>> {
        let end = slice.map(|units| self.machine.cost().saturating_add(units));
        Ok(match self.advance(end, false)? {
            Stop::Finished(value) => Some(value),
            Stop::Paused | Stop::Waiting(..) => None,
        })
    }

    /// Goes on until the cost reaches `end`, answering host calls on the way.
    pub(super) fn advance(&mut self, end: Option<u64>, may_wait: bool) -> Result<Stop> {
        if !mem::take(&mut self.running) {
            return Err(Error::new(ErrorKind::Usage, "there is no run or call to resume"));
        }
        self.yielded = false;
        self.cancel.bind();
        if self.cancel.is_cancelled() {
            let failure = self.machine.fail(Halt::Interrupted.into());
            return Err(self.fail(&failure));
        }
        loop {
            let slice = end.map(|end| end.saturating_sub(self.machine.cost()).max(1));
            match self.resume_machine(slice) {
                Event::Finished(value) => return Ok(Stop::Finished(value)),
                Event::Failed(failure) => return Err(self.fail(&failure)),
                Event::Paused => break,
                Event::HostCall(id) => match self.call_host(id, may_wait) {
                    Ok(Progress::Waiting(pending)) => return Ok(Stop::Waiting(id, pending)),
                    Ok(Progress::Replied(value)) => self.machine.reply(Ok(value)),
                    Err(error) => self.reply_with_error(error)?,
                },
            }
            if end.is_some_and(|end| self.machine.cost() >= end) {
                break;
            }
        }
        self.running = true;
        Ok(Stop::Paused)
    }

    fn call_host(&mut self, id: HostId, may_wait: bool) -> Result<Progress, HostError> {
        let function = &self.program.0.engine.0.functions[id.index()];
        if self.cancel.is_cancelled() {
            return Err(HostError::fault(Halt::Interrupted.into()));
        }
        if function.is_async && !may_wait {
            let message = format!("`{}` is an async host function, so the run must be a future", function.name);
            return Err(HostError::ending(ErrorKind::Usage, message));
        }
        match function.call(Call::new(&mut self.machine, self.state.as_deref_mut(), &function.name))? {
            Progress::Replied(reply) => self.admit_reply(id, reply).map(Progress::Replied),
            waiting @ Progress::Waiting(_) => Ok(waiting),
        }
    }

    /// Raises a host function's error in the script, or ends the run with it.
    pub(super) fn reply_with_error(&mut self, error: HostError) -> Result<()> {
        let cause = match error.0 {
            Trouble::Fault(fault) => {
                self.machine.reply(Err(fault));
                return Ok(());
            }
            Trouble::Abort(cause) => *cause.0,
        };
        self.machine.reply(Err(Halt::Interrupted.into()));
        let mut error = match self.resume_machine(Some(1)) {
            Event::Failed(failure) => self.fail(&failure),
            _ => self.close(Error::new(cause.kind, "")),
        };
        (error.0.kind, error.0.message, error.0.source) = (cause.kind, cause.message, cause.source);
        Err(error)
    }

    /// Hands over the result of a machine that has finished.
    #[inline]
    pub(crate) fn conclude<T: FromScript>(&mut self, value: Raw) -> Result<Outcome<T>> {
        self.loaded = true;
        self.retire_cancel_handle();
        let (cost, peak_memory) = (self.machine.cost(), self.machine.runtime.heap.peak());
        match T::from_heap(&mut self.machine.runtime, value) {
            Ok(value) => Ok(Outcome { value, cost, peak_memory, output: self.take_output() }),
            Err(refusal) => Err(self.refuse_result(refusal)),
        }
    }

    #[cold]
    fn refuse_result(&mut self, refusal: Refusal) -> Error {
        let error = match refusal.into_misfit() {
            Ok(misfit) => {
                // The machine knows where a result was given, and says so as the place of any failure that follows.
                let span = self.machine.fail(Halt::Interrupted.into()).span;
                misfit.into_error(ErrorKind::Mismatch, "result").at(span, &self.program)
            }
            Err(fault) => Error::placed(&self.machine.fail(fault), &self.program),
        };
        self.close(error)
    }

    /// The error for data that could not be given to the script, which has therefore not begun.
    #[cold]
    pub(super) fn refuse(&mut self, refusal: Refusal, name: &str) -> Error {
        let error = refusal
            .into_misfit()
            .map_or_else(|fault| self.no_room(fault, name), |misfit| misfit.into_error(ErrorKind::Input, name));
        let mut error = self.close(error);
        error.0.cost = 0;
        error
    }

    fn no_room(&mut self, fault: Fault, name: &str) -> Error {
        let mut error = Error::unplaced(&self.machine.fail(fault));
        error.0.message = format!("{name}: {}", error.0.message);
        error
    }

    #[cold]
    fn fail(&mut self, failure: &Failure) -> Error {
        let mut error = self.close(Error::placed(failure, &self.program));
        if let FailureKind::Thrown(value) = failure.kind {
            error.0.thrown = Value::from_heap(&mut self.machine.runtime, value).ok();
        }
        if let Some(cause) = self.machine.runtime.output.failure.take() {
            (error.0.kind, error.0.message) = (ErrorKind::Aborted, format!("cannot print: {cause}"));
            error.0.source = Some(Box::new(cause));
        }
        error
    }

    /// Ends the run, and gives its error the figures and the output.
    fn close(&mut self, mut error: Error) -> Error {
        self.retire_cancel_handle();
        (error.0.cost, error.0.peak_memory) = (self.machine.cost(), self.machine.runtime.heap.peak());
        error.0.output = self.take_output();
        error
    }

    #[inline]
    fn take_output(&mut self) -> String {
        mem::take(&mut self.machine.runtime.output.captured)
    }
}
