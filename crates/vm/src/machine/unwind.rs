//! How a call ends: an error finds its handler, a budget or a limit runs out, or the value is handed over.
//!
//! Each call has prepaid its own unwinding, and a search for a handler passes only frames that then end.

use tollgate_bytecode::ir::{FunctionKind, Span};
use tollgate_bytecode::{Op, Program, Reg};
use tollgate_cost::{Halt, Rate};

use super::{Event, Failure, FailureKind, Machine, Task};
use crate::data;
use crate::fault::{Cause, ErrorKind, Fault, Hint};
use crate::heap::KeyOrigin;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// Where a built-in error was raised, as its map remembers it.
#[derive(Clone, Copy)]
struct Origin {
    kind: ErrorKind,
    address: u32,
}

impl Origin {
    fn to_bits(self) -> u64 {
        (self.kind as u64) << 32 | u64::from(self.address)
    }

    fn from_bits(bits: u64) -> Self {
        Self { kind: ErrorKind::ALL[(bits >> 32) as usize], address: bits as u32 }
    }
}

impl Machine {
    /// The address that each frame is at, innermost first. The one at `n` from the end runs in `n` scopes.
    pub(super) fn addresses(&self) -> impl Iterator<Item = u32> + '_ {
        let callers = self.runtime.till.account.scopes().iter().rev().map(|scope| scope.payload.resume - 1);
        std::iter::once(self.task.pc).chain(callers)
    }

    /// The innermost address that is in the script, and not in a stub.
    pub(super) fn place(&self, program: &Program) -> u32 {
        self.addresses().find(|&address| program.info(address as usize).function.is_some()).unwrap_or(self.task.pc)
    }

    /// The construct whose price the meter has refused, among those of the present instruction.
    pub(super) fn refused_part(&self, program: &Program) -> Option<Span> {
        let mut left = self.runtime.till.account.total_cost().saturating_sub(self.task.paid);
        let mut is_refused = |price: u32| left.checked_sub(price.into()).map(|rest| left = rest).is_none();
        program.parts(self.task.pc as usize).iter().find(|&&(_, price)| is_refused(price)).map(|&(span, _)| span)
    }

    /// Deals with a fault of the present instruction, and says how the call has ended, if it has.
    pub(super) fn raise(&mut self, program: &Program, fault: Fault) -> Option<Event> {
        match *fault.0 {
            Cause::Error { kind, message, hint } => self.raise_error(program, kind, message, hint),
            Cause::Halt(halt) => {
                let is_charge = matches!(program.instructions[self.task.pc as usize].op, Op::Charge { .. });
                self.halt(program, halt, self.refused_part(program).filter(|_| is_charge))
            }
            Cause::NeedsRoom(_) | Cause::TooDeep => Some(Event::Failed(self.fail(fault))),
        }
    }

    fn raise_error(&mut self, program: &Program, kind: ErrorKind, message: String, hint: Hint) -> Option<Event> {
        let till = &mut self.runtime.till;
        if let Err(halt) = till.account.add(till.prices.rate(Rate::Error).of(1)) {
            return self.halt(program, halt, None);
        }
        let origin = Origin { kind, address: self.place(program) };
        if !self.catch(program) {
            return Some(Event::Failed(self.fail(Fault(Box::new(Cause::Error { kind, message, hint })))));
        }
        if !matches!(hint, Hint::FromHost) {
            self.task.host_arguments.clear();
        }
        let error = self.giving(
            |Self { runtime: Runtime { heap, .. }, task: Task { host_arguments: from_host, .. }, .. }| {
                let (map, name) = (heap.new_error_map(origin.to_bits())?, heap.new_text(kind.name())?);
                let message = from_host.first().map_or_else(|| heap.new_text(&message), |&message| Ok(message))?;
                let data = from_host.get(1).filter(|data| data.tag != Tag::Null).map(|&data| ("data", data));
                for (key, value) in [("kind", name), ("message", message)].into_iter().chain(data) {
                    let key = heap.new_text(key)?;
                    heap.add_key(map, key, value, KeyOrigin::Source)?;
                }
                Ok(map)
            },
        );
        self.task.host_arguments.clear();
        error.map(|map| self.task.thrown = map).err().map(|fault| Event::Failed(self.fail(fault)))
    }

    /// Throws a value from the present instruction.
    pub(super) fn throw(&mut self, program: &Program, value: Value) -> Option<Event> {
        self.task.thrown = value;
        if self.catch(program) {
            return None;
        }
        let mut failure = self.failure(FailureKind::Thrown(value), String::new(), None);
        let heap = &self.runtime.heap;
        if let Some(Origin { kind, address }) = heap.error_origin(value).map(Origin::from_bits) {
            let message = Value::short("message").and_then(|key| heap.get(value, key)).filter(|text| text.is_string());
            failure.message = message.map_or_else(
                || data::clipped(&self.runtime, value),
                |text| {
                    let text = heap.text(text);
                    text[..text.floor_char_boundary(Failure::MOST_MESSAGE_BYTES)].to_owned()
                },
            );
            (failure.kind, failure.span) = (FailureKind::Error(kind), program.info(address as usize).span);
            self.end_call();
            return Some(Event::Failed(failure));
        }
        failure.message = format!("nothing caught {}", data::described(&self.runtime, value));
        self.unwind(program, 0, 0);
        match self.hand_over(data::pay_for_uncaught) {
            Ok(value) => failure.kind = FailureKind::Thrown(value),
            Err(fault) => (failure.kind, failure.message, failure.help) = self.explain(fault),
        }
        self.end_call();
        Some(Event::Failed(failure))
    }

    /// Goes to the nearest handler, if there is one.
    fn catch(&mut self, program: &Program) -> bool {
        let handlers = self.addresses().map(|address| program.info(address as usize).handler);
        let Some((passed, handler)) =
            handlers.enumerate().find_map(|(passed, handler)| Some((passed, handler?.index())))
        else {
            return false;
        };
        let Op::Catch { loops, .. } = program.instructions[handler].op else {
            unreachable!("a handler starts by catching")
        };
        self.unwind(program, self.runtime.till.account.scopes().len() - passed, loops.get() as usize);
        self.task.pc = handler as u32;
        true
    }

    /// Ends every frame deeper than `depth`, leaving the one there at its call, with `loops` of its loops open.
    fn unwind(&mut self, program: &Program, depth: usize, loops: usize) {
        for scope in self.runtime.till.account.scopes()[depth..].iter().rev() {
            // A thunk that is cut short runs again at the next force.
            let function = program.info(self.task.pc as usize).function;
            if let Some(id) = function.filter(|&id| program.ir[id].kind == FunctionKind::Thunk) {
                let code = program.functions[id.index()];
                let thunk =
                    self.task.stack[self.task.base - if self.task.pc == code.entry { 0 } else { code.spills as usize }];
                self.runtime.heap.set_slot(thunk.low(), Value::ABSENT);
            }
            (self.task.pc, self.task.base) = (scope.payload.resume - 1, scope.payload.base as usize);
        }
        self.runtime.till.account.unwind(depth, loops);
        self.fit_scope_room();
    }

    /// Deals with a refused price: the earliest deadline fires. `span` is the construct, if it is not the instruction's own.
    pub(super) fn halt(&mut self, program: &Program, halt: Halt, span: Option<Span>) -> Option<Event> {
        let till = &self.runtime.till;
        let mut spent = till.account.spent_budget().filter(|_| halt == Halt::Exhausted);
        // Paying for one budget's error may exhaust the next, and there can be as many as there are frames.
        while let Some(depth) = spent {
            self.unwind(program, depth - 1, usize::MAX);
            let (account, price) = (&mut self.runtime.till.account, program.ir.prices.rate(Rate::Error).of(1));
            if price <= account.meter.deadline() - account.total_cost() {
                return self.raise_error(program, ErrorKind::Budget, "the budget ran out".into(), Hint::None);
            }
            spent = account.add(price).err().and_then(|_| account.spent_budget());
        }
        let mut failure = self.fail(halt.into());
        failure.span = span.unwrap_or(failure.span);
        Some(Event::Failed(failure))
    }

    /// Pays for giving the host the value that is on its way out.
    #[inline(always)]
    fn hand_over(&mut self, pay: impl Fn(&mut Runtime, Value) -> Result<(), Fault>) -> Result<Value, Fault> {
        self.twice(|this| pay(&mut this.runtime, this.task.thrown))?;
        Ok(self.task.thrown)
    }

    #[inline(always)]
    pub(super) fn finish(&mut self) -> Event {
        if self.task.spawned.has_open() {
            return Event::Waiting;
        }
        self.task.thrown = self.register(Reg(0));
        let paid = self.runtime.till.account.add(self.task.spawned.owed());
        match paid.map_err(Fault::from).and_then(|()| self.hand_over(data::pay_for_handover)) {
            Ok(value) => {
                self.end_call();
                Event::Finished(value)
            }
            Err(fault) => Event::Failed(self.fail(fault)),
        }
    }

    /// Ends the call that is under way, if any, with a fault.
    pub fn fail(&mut self, fault: Fault) -> Box<Failure> {
        let (kind, message, help) = self.explain(fault);
        let failure = self.failure(kind, message, help);
        self.end_call();
        failure
    }

    /// Notes the cost, and lifts the meter for whatever the host does with the result.
    #[inline(always)]
    fn end_call(&mut self) {
        self.task.spent = Some(self.cost());
        self.abandon();
        self.runtime.till.account.reset_with_limit(u64::MAX);
    }

    /// Leaves the machine with nothing running.
    #[inline(always)]
    pub(super) fn abandon(&mut self) {
        if !self.runtime.till.account.scopes().is_empty() {
            self.unwind(&std::sync::Arc::clone(&self.program), 0, 0);
        }
        (self.task.pc, self.task.base, self.task.retried, self.task.standing, self.task.pending) =
            (Program::RUN, 0, None, None, None);
        self.task.thrown = Value::NULL;
        self.task.host_arguments.clear();
        self.task.spawned.abandon();
        self.runtime.heap.open_credit();
    }
}
