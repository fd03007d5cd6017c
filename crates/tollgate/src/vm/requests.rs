//! The calls that wait for an answer, and stepping a run so that the host can give those when it likes.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, mem};

use tollgate_ir::{HostId, Span};
use tollgate_vm::value::Value as Raw;
use tollgate_vm::{Answer, Ticket};

use super::drive::{Driver, Lent, Stop};
use super::{Outcome, Vm, place};
use crate::host::Trouble;
use crate::journal::Entry;
use crate::{Error, ErrorKind, FromScript, HostError, Limits, Location, Program, Result, ToScript, Value};

/// The most characters of a call's arguments that are shown.
const MOST_SHOWN: usize = 200;

/// Where a [`step`](Vm::step) has left a run.
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub enum Progress<T> {
    /// The slice is over, and there is more to do.
    Paused,
    /// The run cannot go on until some of these are answered. They are all that are open, oldest first, so some may have
    /// been listed before.
    Waiting(Vec<Request>),
    /// The run is over, and each of its calls has been answered.
    Finished(Outcome<T>),
}

/// A call of a host function that has been paid for, and has yet to be answered. It is cheap to clone, and shows as the
/// call in literal form, cut short if it is long.
#[derive(Clone)]
pub struct Request(Arc<Asked>);

pub(super) struct Asked {
    pub(super) id: u64,
    pub(super) function: HostId,
    pub(super) arguments: Vec<Value>,
    pub(super) program: Program,
    pub(super) span: Span,
    pub(super) cost: u64,
    pub(super) is_restored: bool,
}

impl Request {
    /// How many calls of host functions came before it, since the script's top level began. It is the same when the run is
    /// restored.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The function's name.
    pub fn function(&self) -> &str {
        self.0.program.0.engine.0.functions[self.0.function.index()].name()
    }

    /// The arguments, as many as the script gave. They fit the function's [`Declaration`](crate::Declaration).
    pub fn arguments(&self) -> &[Value] {
        &self.0.arguments
    }

    /// The place of the call.
    pub fn location(&self) -> Location {
        Location::of(self.0.span, &self.0.program.ir().sources)
    }

    /// What the run had cost once it had paid for the call.
    pub fn cost(&self) -> u64 {
        self.0.cost
    }

    /// Whether it was open in the journal that the run was [restored](Vm::restore) from, so that the host may have acted on
    /// it before.
    pub fn is_restored(&self) -> bool {
        self.0.is_restored
    }
}

impl fmt::Display for Request {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&shown(self.function(), self.arguments()))
    }
}

/// A call as a script would write it.
pub(super) fn shown(function: &str, arguments: &(impl ToScript + ?Sized)) -> String {
    let list = crate::convert::transfer(arguments).map_or_else(|_| "[…]".to_owned(), |crate::Literal(text)| text);
    let arguments = list.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(&list);
    format!("{}({})", tollgate_primitives::clip(function), tollgate_syntax::one_line(arguments, MOST_SHOWN))
}

impl fmt::Debug for Request {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = out.debug_struct("Request");
        out.field("id", &self.id()).field("function", &self.function()).field("arguments", &self.arguments());
        out.finish_non_exhaustive()
    }
}

/// The calls of the run or call in progress.
#[derive(Default)]
pub(super) struct Requests {
    /// How many have been made since the top level began. The calls of a plugin count on, so that no two share an id.
    pub(super) made: u64,
    open: BTreeMap<u64, Open>,
    /// About what the arguments of those take.
    bytes: usize,
    limits: Limits,
    /// Whether a plain body has ever [left its call open](crate::Call::leave_open), so that the next may too.
    pub(super) were_left_open: bool,
}

struct Open {
    request: Request,
    ticket: Ticket,
    /// What its body charged.
    charged: u64,
    bytes: usize,
}

impl Requests {
    #[inline]
    pub(super) fn restart(&mut self, limits: Limits) {
        if !self.open.is_empty() {
            self.take_open();
        }
        self.limits = limits;
    }

    pub(super) fn limits(&self) -> Limits {
        self.limits
    }

    /// Whether another must wait. Each holds a copy of its arguments, outside the heap.
    pub(super) fn are_full(&self) -> bool {
        self.open.len() >= self.limits.in_flight.max(1) || self.bytes > self.limits.memory / 4
    }

    pub(super) fn add(&mut self, asked: Asked, ticket: Ticket, charged: u64) {
        let bytes = weight(&asked.arguments);
        self.bytes += bytes;
        self.open.insert(asked.id, Open { request: Request(Arc::new(asked)), ticket, charged, bytes });
    }

    pub(super) fn function_of(&self, id: u64) -> Option<HostId> {
        Some(self.open.get(&id)?.request.0.function)
    }

    pub(super) fn take_open(&mut self) -> Vec<Request> {
        self.bytes = 0;
        mem::take(&mut self.open).into_values().map(|open| open.request).collect()
    }
}

fn weight(values: &[Value]) -> usize {
    let (mut pending, mut bytes) = (Vec::from_iter(values), 0);
    while let Some(value) = pending.pop() {
        bytes += size_of::<Value>() + value.as_str().map_or(0, str::len);
        pending.extend(value.as_list().into_iter().flatten());
        pending.extend(value.as_map().into_iter().flatten().flat_map(|(key, value)| [key, value]));
    }
    bytes
}

impl Vm {
    /// As [`resume`](Self::resume), for a run that may call functions which are [declared](crate::EngineBuilder::declare)
    /// with no body. A run that waits costs nothing, and needs no thread.
    ///
    /// ```
    /// use tollgate::{Declaration, Engine, Limits, Price, Progress, Schema, Vm};
    ///
    /// let stock = Declaration::new("stock", Price::flat(1_000)).parameter("sku", Schema::any());
    /// let source = "input.map(sku => spawn(stock, sku)).map(force)";
    /// let mut vm = Vm::new(&Engine::builder().declare(stock).build().compile("a.toll", source)?, Limits::default());
    /// vm.start(&["mug", "teapot"])?;
    /// let Progress::Waiting(requests) = vm.step::<()>(u64::MAX)? else { panic!() };
    /// for request in requests.iter().rev() {
    ///     vm.reply(request.id(), &request.arguments()[0].as_str().map(str::len))?;
    /// }
    /// let Progress::Finished(outcome) = vm.step::<Vec<u32>>(u64::MAX)? else { panic!() };
    /// assert_eq!(outcome.value, [3, 6]);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn step<T: FromScript>(&mut self, slice: u64) -> Result<Progress<T>> {
        self.step_lending(None, slice)
    }

    /// As [`step`](Self::step), with a state that host functions can borrow during this step, as under
    /// [`finish_with`](Self::finish_with).
    pub fn step_with<T: FromScript>(&mut self, state: &mut (impl Any + Send), slice: u64) -> Result<Progress<T>> {
        self.step_lending(Some(state), slice)
    }

    fn step_lending<T: FromScript>(&mut self, lent: Lent<'_>, slice: u64) -> Result<Progress<T>> {
        match self.advance(Some(self.machine.cost().saturating_add(slice)), Driver::Host, lent)? {
            Stop::Finished(value) => self.conclude(value).map(Progress::Finished),
            Stop::Waiting => Ok(Progress::Waiting(self.requests().cloned().collect())),
            Stop::Paused | Stop::Started(..) => Ok(Progress::Paused),
        }
    }

    /// The requests that are open, oldest first. A run that is only paused may have spawned some.
    pub fn requests(&self) -> impl ExactSizeIterator<Item = &Request> {
        self.requests.open.values().map(|open| &open.request)
    }

    /// Answers the open request that has this [`id`](Request::id). The script sees the reply at a later step.
    ///
    /// A reply that cannot be given to the script, by its type, its schema or its size, is an error that leaves the request
    /// open and the run as it was.
    pub fn reply(&mut self, id: u64, value: &(impl ToScript + ?Sized)) -> Result<()> {
        let function = self.open_function(id)?;
        let placed = place(&mut self.machine, |runtime| value.to_heap(runtime));
        let answer = placed.map_err(|refusal| self.wrong_reply(function, refusal));
        let answer =
            answer.and_then(|value| self.answer_of(function, Ok(value))).map_err(|error| self.turn_down(error))?;
        self.settle(id, answer).map_err(|error| self.end_with(error))
    }

    /// Answers the open request that has this [`id`](Request::id) with an error, which the script can catch. After a
    /// [`HostError::abort`], the next step gives the end of the run.
    pub fn fail(&mut self, id: u64, error: impl Into<HostError>) -> Result<()> {
        let (function, error) = (self.open_function(id)?, error.into());
        if !matches!(error.0, Trouble::Failure { .. }) {
            (self.over, self.running) = (Some(Err(self.end_with(error))), true);
            return Ok(());
        }
        let answer = self.answer_of(function, Err(error)).map_err(|error| self.turn_down(error))?;
        self.settle(id, answer).map_err(|error| self.end_with(error))
    }

    fn open_function(&self, id: u64) -> Result<HostId> {
        let function = self.requests.function_of(id).filter(|_| self.running);
        function.ok_or_else(|| {
            let error = Error::new(ErrorKind::Usage, format!("no request {id} is open"));
            if self.asides.is_empty() { error } else { error.with_help("if its call is set aside, take that up first") }
        })
    }

    /// The error for an answer that has not been taken.
    fn turn_down(&self, error: HostError) -> Error {
        match error.0 {
            Trouble::Abort(error) => error,
            _ => Error::new(ErrorKind::Memory, "the answer does not fit the run's memory limit"),
        }
    }

    /// Makes an answer of what a function gave, or gives back what is none.
    #[inline]
    pub(super) fn answer_of(&mut self, function: HostId, given: Result<Raw, HostError>) -> Result<Answer, HostError> {
        match given {
            Ok(value) => {
                let price = self.program.0.engine.0.functions[function.index()].declared.reply_price;
                Ok(Answer::Reply {
                    value: self.admit_reply(function, value)?,
                    price: price.of_reply(value, &self.machine.runtime.heap),
                })
            }
            Err(HostError(Trouble::Failure { message, data })) => self.failure(function, &message, &data),
            Err(other) => Err(other),
        }
    }

    pub(super) fn failure(
        &mut self,
        function: HostId,
        message: &str,
        data: &impl ToScript,
    ) -> Result<Answer, HostError> {
        let placed = place(&mut self.machine, |runtime| {
            Ok(Answer::Failure { message: message.to_heap(runtime)?, data: data.to_heap(runtime)? })
        });
        placed.map_err(|refusal| self.wrong_reply(function, refusal))
    }

    /// Records the answer to an open request, and gives it to the machine.
    pub(super) fn settle(&mut self, id: u64, answer: Answer) -> Result<(), HostError> {
        let Some(charged) = self.requests.open.get(&id).map(|open| open.charged) else { return Ok(()) };
        self.recording.record(&Entry::Answer { call: id, charged, answer }, &self.machine.runtime)?;
        if let Some(Open { ticket, bytes, .. }) = self.requests.open.remove(&id) {
            self.requests.bytes -= bytes;
            self.machine.settle(ticket, answer);
        }
        Ok(())
    }
}
