//! Meets one call of a host function: records it, takes its price, and answers it or leaves it open.

use tollgate_cost::Halt;
use tollgate_ir::HostId;
use tollgate_vm::Answer;
use tollgate_vm::fault::{Cause, Fault};

use super::Vm;
use super::drive::{Driver, Lent, Stop};
use super::requests::Asked;
use crate::host::{Body, Pending, Trouble};
use crate::journal::Entry;
use crate::{Call, Error, ErrorKind, HostError, Value};

/// What has come of a call that was paid for.
enum Begun {
    Answered(Answer),
    /// The arguments, and the future if there is a body.
    Open(Vec<Value>, Option<Pending>),
}

impl Vm {
    /// Meets the call at which the machine stands, unless it must wait. An error ends the run.
    pub(super) fn serve(
        &mut self,
        function: HostId,
        driver: Driver,
        lent: Lent<'_>,
    ) -> Result<Option<Stop>, HostError> {
        if self.cancel.is_cancelled() {
            return Err(HostError::fault(Halt::Interrupted.into()));
        }
        // A call that the journal has left open is made again, at its old price.
        let mut old_price = None;
        if self.replay.is_some() {
            match self.repeat_call(function)? {
                super::restore::Repeated::Met => return Ok(None),
                super::restore::Repeated::Open { price } => old_price = Some(price),
                super::restore::Repeated::New => {}
            }
        }
        let host = &self.program.0.engine.0.functions[function.index()];
        match (&host.body, driver) {
            (Body::Missing, Driver::Restore) if old_price.is_some() => {}
            (_, Driver::Restore) => return Ok(Some(Stop::Paused)),
            (Body::Immediate(_), _) if self.requests.were_left_open && self.requests.are_full() => {
                return Ok(Some(Stop::Waiting));
            }
            (Body::Immediate(_), _) => {}
            (Body::Deferred(_), Driver::Plain | Driver::Host) => {
                let message = format!("`{}` is an async host function, so the run must be a future", host.name());
                return Err(HostError::ending(ErrorKind::Usage, message));
            }
            (Body::Missing, Driver::Plain | Driver::Future) => {
                let error = Error::new(ErrorKind::Usage, format!("`{}` has no body", host.name()));
                return Err(HostError(Trouble::Abort(
                    error.with_help("take the run on by `Vm::step`, and answer its requests"),
                )));
            }
            _ if old_price.is_none() && self.requests.are_full() => return Ok(Some(Stop::Waiting)),
            _ => {}
        }
        let (id, arguments, runtime) = (self.requests.made, self.machine.host_arguments(), &self.machine.runtime);
        let price = old_price.unwrap_or_else(|| match host.arity.takes(arguments.len() - host.receivers) {
            true => host.declared.price.of_arguments(arguments, &runtime.heap),
            false => 0,
        });
        let (cost, is_restored) = (self.machine.cost(), old_price.is_some());
        let admitted = self.admit_call(function, price, is_restored);
        if self.recording.is_on() && !is_restored {
            self.record_call(function, cost, price, admitted.as_ref().err())?;
        }
        self.requests.made += 1;
        let mut charged = 0;
        let begun = match admitted {
            Err(error) if !is_restored => return self.raise_at_call(error).map(|()| None),
            admitted => admitted.and_then(|arguments| self.begin_host_call(function, arguments, &mut charged, lent)),
        };
        match begun {
            Ok(Begun::Answered(answer)) => {
                if self.recording.is_on() {
                    self.recording.record(&Entry::Answer { call: id, charged, answer }, &self.machine.runtime)?;
                }
                self.machine.answer(answer);
                Ok(None)
            }
            Ok(Begun::Open(arguments, future)) => {
                self.leave_open(id, function, arguments, charged, is_restored)?;
                Ok(future.map(|future| Stop::Started(id, function, future)))
            }
            Err(error) => self.refuse_call(id, charged, error).map(|()| None),
        }
    }

    /// Takes the price, checks the arguments, and gives those that a request would hold. No code of the host's runs.
    #[inline]
    fn admit_call(&mut self, function: HostId, price: u64, is_restored: bool) -> Result<Vec<Value>, HostError> {
        self.machine.runtime.till.account.add(price).map_err(|halt| HostError::fault(halt.into()))?;
        let host = &self.program.0.engine.0.functions[function.index()];
        let mut call = Call::new(&mut self.machine, host);
        // The host may have acted on a request, and must hear of it again whatever the declaration now says.
        if !(is_restored && matches!(host.body, Body::Missing)) {
            host.admit(&mut call)?;
        }
        match host.body {
            Body::Immediate(_) => Ok(Vec::new()),
            Body::Missing if !is_restored => call.arguments().collect(),
            // A body can take what no `Value` holds.
            Body::Missing | Body::Deferred(_) => Ok(call.arguments().map(Result::unwrap_or_default).collect()),
        }
    }

    fn record_call(
        &mut self,
        function: HostId,
        cost: u64,
        price: u64,
        refusal: Option<&HostError>,
    ) -> Result<(), HostError> {
        let refusal = match refusal.map(|error| Some((self.recorded_kind(error)?, error.message()))) {
            Some(None) => return Ok(()),
            refusal => refusal.flatten(),
        };
        let (function, arguments) =
            (self.program.0.engine.0.functions[function.index()].name(), self.machine.host_arguments());
        self.recording.record(&Entry::Call { function, arguments, cost, price, refusal }, &self.machine.runtime)
    }

    #[inline]
    fn begin_host_call(
        &mut self,
        function: HostId,
        arguments: Vec<Value>,
        charged: &mut u64,
        lent: Lent<'_>,
    ) -> Result<Begun, HostError> {
        let host = &self.program.0.engine.0.functions[function.index()];
        let mut call = Call::new(&mut self.machine, host).with_states(self.state.as_deref_mut(), lent);
        call.id = self.requests.made - 1;
        let given = match &host.body {
            Body::Immediate(code) => host.invoke(code, &mut call),
            Body::Missing => return Ok(Begun::Open(arguments, None)),
            Body::Deferred(code) => {
                let begun = host.invoke(code, &mut call);
                *charged = call.charged;
                return Ok(Begun::Open(arguments, Some(begun?)));
            }
        };
        *charged = call.charged;
        if call.is_left_open && given.is_ok() {
            self.requests.were_left_open = true;
            return Ok(Begun::Open(call.arguments().map(Result::unwrap_or_default).collect(), None));
        }
        self.answer_of(function, given).map(Begun::Answered)
    }

    pub(super) fn leave_open(
        &mut self,
        id: u64,
        function: HostId,
        arguments: Vec<Value>,
        charged: u64,
        is_restored: bool,
    ) -> Result<(), HostError> {
        let (program, span, cost) = (self.program.clone(), self.machine.host_call_span(), self.machine.cost());
        let ticket = self.machine.defer().map_err(HostError::fault)?;
        self.requests.add(Asked { id, function, arguments, program, span, cost, is_restored }, ticket, charged);
        Ok(())
    }

    /// Raises an error at the call itself, or gives back one that ends the run.
    #[cold]
    fn refuse_call(&mut self, call: u64, charged: u64, error: HostError) -> Result<(), HostError> {
        if let Some(kind) = self.recorded_kind(&error) {
            let refusal = Entry::Refusal { call, charged, kind, message: error.message() };
            self.recording.record(&refusal, &self.machine.runtime)?;
        }
        self.raise_at_call(error)
    }

    /// The kind under which a journal has an error at a call. Some tell only of this process, and are left out.
    fn recorded_kind(&self, error: &HostError) -> Option<ErrorKind> {
        match &error.0 {
            Trouble::Fault(Fault(cause)) => match **cause {
                Cause::Error { kind, .. } => Some(ErrorKind::of(kind)),
                Cause::Halt(Halt::Exhausted) => (!self.is_at_lowered_limit()).then_some(ErrorKind::Cost),
                Cause::Halt(Halt::Interrupted) | Cause::NeedsRoom(_) | Cause::TooDeep => None,
            },
            Trouble::Abort(ending) => Some(ending.kind()).filter(|&kind| kind != ErrorKind::Usage),
            Trouble::Failure { .. } => None,
        }
    }

    fn raise_at_call(&mut self, error: HostError) -> Result<(), HostError> {
        let Trouble::Fault(fault) = error.0 else { return Err(error) };
        self.machine.refuse(fault);
        Ok(())
    }
}
