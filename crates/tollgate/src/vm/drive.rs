//! Takes a machine through one run or call: begin, drive past its host calls, conclude or fail.
//!
//! `running` is set only while the machine may be resumed, so a panic or a dropped future leaves a VM that can only be
//! started afresh. A value in the heap is rooted or used before anything else may collect.

use std::mem;

use tollgate_cost::Halt;
use tollgate_ir::{Arity, Export, FunctionId, HostId};
use tollgate_vm::fault::Fault;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};
use tollgate_vm::{Event, Failure, FailureKind, Machine};

use super::{Outcome, Vm, settings};
use crate::convert::{RawArguments, Refusal};
use crate::engine::HostValue;
use crate::host::{Pending, Trouble};
use crate::{Arguments, Callback, Error, ErrorKind, FromScript, HostError, Limits, Result, ToScript, Value};

/// Builds something in the heap. It may be run twice.
type Builder<'a, T> = &'a dyn Fn(&mut Runtime) -> Result<T, Refusal>;

/// Why the machine gave control back, short of failing.
pub(super) enum Stop {
    Finished(Raw),
    Paused,
    /// It needs the answer to an open request.
    Waiting,
    /// The request of this id is open, and its future must be polled.
    Started(u64, HostId, Pending),
}

/// A state of the host's that its functions can borrow for one step.
pub(super) type Lent<'a> = Option<&'a mut (dyn std::any::Any + Send)>;

/// Who takes a run on, which settles the functions that it can call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Driver {
    Plain,
    /// It can answer a function that has no body.
    Host,
    /// It can wait for an async function.
    Future,
    /// It calls no body, and stops once the journal has run out.
    Restore,
}

/// Runs a conversion, and once more after a collection if the heap was full.
#[inline]
pub(crate) fn place<T>(
    machine: &mut Machine,
    mut build: impl FnMut(&mut Runtime) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    machine.with_room(|runtime| match build(runtime) {
        Ok(built) => Ok(Ok(built)),
        Err(refusal) => refusal.unless_fault().map(Err),
    })?
}

impl Vm {
    pub(crate) fn begin_run(&mut self, input: Builder<'_, Raw>, text_bytes: Option<usize>) -> Result<()> {
        self.prepare();
        self.forget_script();
        let input = self.give_input(input)?;
        self.admit_input(input, text_bytes)?;
        self.give_host_values(0)?;
        self.begin(Machine::function(self.program.0.entry), &[]);
        self.record_start().map_err(|error| self.end_with(error))
    }

    #[inline]
    pub(super) fn forget_script(&mut self) {
        self.cancel.bind();
        (self.loaded, self.requests.made) = (false, 0);
        self.asides.clear();
        self.machine.reset();
    }

    #[inline]
    pub(crate) fn give_input(&mut self, input: Builder<'_, Raw>) -> Result<Raw> {
        let input = place(&mut self.machine, input).map_err(|refusal| self.refuse(refusal, "input"))?;
        self.machine.set_global(tollgate_ir::Program::INPUT, input);
        Ok(input)
    }

    pub(super) fn begin_call(&mut self, name: &str, given: &dyn Arguments) -> Result<()> {
        self.prepare();
        self.cancel.bind();
        self.function(name)?;
        let mut arguments = RawArguments::new();
        self.give_arguments(given, &mut arguments)?;
        // A collection may have moved it.
        let callee = self.function(name)?;
        self.check_count(callee, arguments.len(), || format!("`{name}`"))?;
        self.admit_arguments(name, &arguments)?;
        self.begin(callee, &arguments);
        Ok(())
    }

    pub(super) fn begin_callback(&mut self, callback: &Callback, given: &dyn Arguments) -> Result<()> {
        if !self.machine.runtime.leases.hold(&callback.0) || !self.loaded {
            return Err(self.foreign_callback(callback));
        }
        self.prepare();
        self.cancel.bind();
        let mut arguments = RawArguments::new();
        self.give_arguments(given, &mut arguments)?;
        let callee = self.machine.runtime.leases.value(&callback.0);
        self.check_count(callee, arguments.len(), || "the callback".to_owned())?;
        self.begin(callee, &arguments);
        Ok(())
    }

    #[cold]
    fn foreign_callback(&self, callback: &Callback) -> Error {
        let why = match (callback.is_stale(), self.machine.runtime.leases.hold(&callback.0)) {
            (true, _) => "its VM has forgotten the state that it belongs to",
            (false, false) => "it belongs to another VM",
            (false, true) => "the top level of its script has not run to the end",
        };
        Error::new(ErrorKind::Usage, format!("cannot invoke the callback: {why}"))
    }

    #[inline(always)]
    fn give_arguments(&mut self, given: &dyn Arguments, arguments: &mut RawArguments) -> Result<()> {
        self.machine.runtime.heap.restart_peak();
        if !self.globals.is_empty() {
            self.give_host_values(self.program.ir().host_globals.len())?;
        }
        let build = |runtime: &mut Runtime| {
            arguments.clear();
            given.each_to_heap(runtime, arguments)
        };
        place(&mut self.machine, build).map_err(|refusal| self.refuse(refusal, "arguments"))
    }

    /// The script has no call at which the machine could place this error.
    #[inline]
    fn check_count(&self, callee: Raw, given: usize, name: impl FnOnce() -> String) -> Result<()> {
        self.parameters(callee).filter(|&wanted| wanted != given).map_or(Ok(()), |wanted| {
            let message =
                format!("{} in {} takes {}, not {given}", name(), self.program.name(), Arity::exactly(wanted));
            Err(Error::new(ErrorKind::Usage, message))
        })
    }

    /// How many arguments a function or struct of the script takes.
    #[inline]
    pub(super) fn parameters(&self, callee: Raw) -> Option<usize> {
        let ir = self.program.ir();
        let of_function = (callee.tag == Tag::Closure).then(|| ir[FunctionId(callee.high())].parameters as usize);
        of_function.or_else(|| (callee.tag == Tag::Constructor).then(|| ir.structs[callee.low()].fields.len()))
    }

    /// Abandons what was in progress.
    #[inline]
    pub(crate) fn prepare(&mut self) {
        self.prepare_within(self.limits);
    }

    #[inline]
    pub(super) fn prepare_within(&mut self, limits: Limits) {
        (self.over, self.replay) = (None, None);
        self.recording.forget();
        self.requests.restart(limits);
        self.retire_bound_handle();
        self.yielded = false;
        if mem::take(&mut self.running) {
            // Its frames would otherwise hold memory that the next call's arguments may need.
            self.machine.fail(Halt::Interrupted.into());
        }
        self.renew_watchers(false);
        self.machine.runtime.output.captured.clear();
        self.machine.set_settings(settings(&self.program, limits));
    }

    #[inline]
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
    pub(crate) fn finish<T: FromScript>(&mut self, mut lent: Lent<'_>) -> Result<Outcome<T>> {
        loop {
            if let Some(value) = self.drive(None, lent.as_deref_mut())? {
                return self.conclude(value);
            }
        }
    }

    /// Goes on for a slice, and gives the result if there is one by then.
    #[inline(always)]
    pub(crate) fn drive(&mut self, slice: Option<u64>, lent: Lent<'_>) -> Result<Option<Raw>> {
        let end = slice.map(|units| self.machine.cost().saturating_add(units));
        match self.advance(end, Driver::Plain, lent)? {
            Stop::Finished(value) => Ok(Some(value)),
            Stop::Paused | Stop::Started(..) => Ok(None),
            Stop::Waiting => Err(self.cannot_wait()),
        }
    }

    #[cold]
    pub(super) fn cannot_wait(&mut self) -> Error {
        let message = "the run waits for an answer to its requests, so it must be taken on by `Vm::step`";
        self.end_with(HostError::ending(ErrorKind::Usage, message.to_owned()))
    }

    /// Goes on until the cost reaches `end`, meeting host calls on the way.
    pub(super) fn advance(&mut self, end: Option<u64>, driver: Driver, lent: Lent<'_>) -> Result<Stop> {
        if !mem::take(&mut self.running) {
            return Err(Error::new(ErrorKind::Usage, "there is no run or call to resume"));
        }
        if self.over.is_some() {
            return self.over.take().map_or(Ok(Stop::Paused), |over| over.map(Stop::Finished));
        }
        self.yielded = false;
        self.cancel.bind();
        match self.proceed(end, driver, lent) {
            Ok(Ok(Stop::Finished(value))) if self.replay.is_none() && !self.recording.is_on() => {
                Ok(Stop::Finished(value))
            }
            Ok(Ok(Stop::Finished(value))) => match self.repeat_end(None).and_then(|()| self.record_end(None)) {
                Ok(()) => Ok(Stop::Finished(value)),
                Err(error) => Err(self.end_with(error)),
            },
            Ok(Ok(stop)) => {
                self.running = true;
                Ok(stop)
            }
            Ok(Err(failure)) => Err(self.end_in(&failure, None)),
            Err(error) => Err(self.end_with(error)),
        }
    }

    /// The outer error is one from outside the machine, which is still running.
    #[inline]
    fn proceed(
        &mut self,
        end: Option<u64>,
        driver: Driver,
        mut lent: Lent<'_>,
    ) -> Result<Result<Stop, Box<Failure>>, HostError> {
        if self.cancel.is_cancelled() {
            return Err(HostError::fault(Halt::Interrupted.into()));
        }
        let stop = loop {
            let course = if self.replay.is_some() { self.keep_course()? } else { None };
            if driver == Driver::Restore && course.is_none() {
                break Stop::Paused;
            }
            let until = course.into_iter().chain(end).min();
            match self.resume_machine(until.map(|until| until.saturating_sub(self.machine.cost()).max(1))) {
                Event::Finished(value) => return Ok(Ok(Stop::Finished(value))),
                Event::Failed(failure) => return Ok(Err(failure)),
                Event::Paused if until == end => break Stop::Paused,
                Event::Paused => {}
                Event::Waiting if course.is_some() => self.repeat_wait()?,
                Event::Waiting => break Stop::Waiting,
                Event::HostCall(function) => match self.serve(function, driver, lent.as_deref_mut())? {
                    Some(stop) => break stop,
                    None if end.is_some_and(|end| self.machine.cost() >= end) => break Stop::Paused,
                    None => {}
                },
            }
        };
        if matches!(stop, Stop::Waiting) { self.mark_pause() } else { self.mark_printing() }.map(|()| Ok(stop))
    }

    /// Ends the run where it stands, for a reason from outside the machine.
    #[cold]
    pub(super) fn end_with(&mut self, error: HostError) -> Error {
        self.running = false;
        let (fault, cause) = match error.0 {
            Trouble::Fault(fault) => (fault, None),
            Trouble::Failure { message, .. } => (Fault::new(tollgate_vm::fault::ErrorKind::Host, message), None),
            Trouble::Abort(cause) => (Halt::Interrupted.into(), Some(cause)),
        };
        let failure = self.machine.fail(fault);
        self.end_in(&failure, cause)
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
    pub(super) fn end_in(&mut self, failure: &Failure, cause: Option<Error>) -> Error {
        let mut error = self.close(Error::placed(failure, &self.program));
        if let FailureKind::Thrown(value) = failure.kind {
            error.0.thrown = Value::from_heap(&mut self.machine.runtime, value).ok();
        }
        if let Some(cause) = self.machine.runtime.output.failure.take() {
            (error.0.kind, error.0.message) = (ErrorKind::Aborted, format!("cannot print: {cause}"));
            error.0.source = Some(Box::new(cause));
        }
        cause.into_iter().for_each(|cause| error.give_way_to(cause));
        error.0.open_requests = self.requests.take_open();
        let noted = self.repeat_end(Some(&mut error)).and_then(|()| self.record_end(Some(&error)));
        if let Err(HostError(Trouble::Abort(cause))) = noted {
            error.give_way_to(cause);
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
