//! A VM or a session, which JavaScript takes on step by step.

use std::cell::RefCell;
use std::rc::Rc;

use serde::de::IgnoredAny;
use tollgate::{
    CancelHandle, Dynamic, Engine, FromScript, Journal, Json, Limits, Literal, Outcome, Program, Progress, Result,
    Session, Vm,
};

use super::loans::{self, Lent, Loans};
use crate::wire::{Bytes, Put, Reader, Writer, object};
use crate::{host, objects};

enum Runner {
    Vm(Vm),
    Session(Session),
}

pub struct Machine {
    /// It is borrowed while a host function runs. JavaScript then asks only for what does not need it.
    runner: RefCell<Runner>,
    /// That of the last step.
    cancel: RefCell<Option<CancelHandle>>,
    loans: Rc<Loans>,
    /// The globals that the last one-off run was given.
    globals: RefCell<Vec<String>>,
}

fn limits(fields: &mut Reader<'_>) -> Limits {
    Limits::default().cost(fields.count()).memory(fields.size()).depth(fields.size()).in_flight(fields.size())
}

impl Machine {
    pub fn new(request: &mut Reader<'_>) -> Self {
        let (id, is_session, limits) = (request.id(), request.flag(), limits(request));
        let mut runner = match is_session {
            true => Runner::Session(Session::new(&objects::get::<Engine>(id), limits)),
            false => Runner::Vm(Vm::new(&objects::get::<Program>(id), limits)),
        };
        let settings: [fn(&mut Vm); 5] = [
            |vm| vm.on_print(host::print),
            |vm| vm.on_journal(host::store),
            |vm| vm.set_recording(true),
            |vm| vm.set_profiling(true),
            Vm::count_sites,
        ];
        settings.into_iter().filter(|_| request.flag()).for_each(|set| set(runner.vm()));
        let loans = request.optional(|older| Rc::clone(&objects::get::<Self>(older.id()).loans)).unwrap_or_default();
        Self { runner: runner.into(), cancel: None.into(), loans, globals: RefCell::default() }
    }

    pub fn carry_out(&self, operation: &str, request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
        let Loans { handles, callbacks, .. } = &*self.loans;
        match operation {
            "cancel" => match self.runner.try_borrow_mut() {
                Ok(mut runner) => runner.vm().cancel_handle().cancel(),
                Err(_) => self.cancel.borrow().iter().for_each(CancelHandle::cancel),
            },
            "revoke" => loans::with(&self.loans, || loans::handle(request.id(), request.text())).revoke(),
            "sweep" => _ = out.put(self.loans.sweep()),
            "release" => _ = callbacks.borrow_mut().remove(&request.id()),
            "isStale" => _ = out.put(callbacks.borrow().get(&request.id()).is_none_or(|it| it.is_stale())),
            _ => {
                if operation == "startAfresh" && !handles.borrow().is_empty() {
                    handles.take();
                }
                loans::with(&self.loans, || self.drive(operation, &mut self.runner.borrow_mut(), request, out))?;
            }
        }
        Ok(())
    }

    /// The operations that begin a run or take it on.
    fn drive(&self, operation: &str, runner: &mut Runner, request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
        let vm = runner.vm();
        match operation {
            "step" => {
                self.cancel.replace(request.flag().then(|| vm.cancel_handle()));
                runner.step_as(request, out)
            }
            "startAfresh" => {
                vm.set_limits(limits(request));
                let mut globals = self.globals.borrow_mut();
                globals.drain(..).try_for_each(|name| vm.set_global(&name, ()))?;
                for _ in 0..request.id() {
                    let name = request.text();
                    vm.set_global(name, request.data().to_owned())?;
                    globals.push(name.to_owned());
                }
                self.restart(request.data().as_input(|input| vm.start(input)))
            }
            "start" => self.restart(request.data().as_input(|input| vm.start(input))),
            "restore" => self.restart(vm.restore(&Journal::parse(request.bytes())?)),
            "startCall" => vm.start_call(request.text(), &request.list::<_, Vec<_>>(Reader::data)[..]),
            "startInvoke" => {
                let callback = self.loans.callbacks.borrow()[&request.id()].clone();
                vm.start_invoke(&callback, &request.list::<_, Vec<_>>(Reader::data)[..])
            }
            "settle" => match (request.count(), host::answer_of(request)) {
                (id, Ok(reply)) => vm.reply(id, &reply),
                (id, Err(failure)) => vm.fail(id, failure),
            },
            "abort" => vm.fail(request.count(), host::threw(request.text())),
            "setLimits" => {
                vm.set_limits(limits(request));
                Ok(())
            }
            "setAside" => vm.set_aside(),
            "takeUp" => vm.take_up(),
            "setGlobal" => vm.set_global(request.text(), request.data().to_owned()),
            "setVariable" => vm.set_variable(request.text(), &request.data()),
            "keepVariables" => {
                let older = objects::get::<Self>(request.id());
                out.put(vm.keep_variables_of(older.runner.borrow_mut().vm())?);
                Ok(())
            }
            _ => runner.tell(operation, request, out),
        }
    }

    fn restart(&self, started: Result<()>) -> Result<()> {
        self.loans.forget_stale_callbacks();
        started
    }
}

/// The first field of the response to a step.
mod progress {
    pub const PAUSED: u32 = 0;
    pub const WAITING: u32 = 1;
    pub const FINISHED: u32 = 2;
}

impl Runner {
    fn vm(&mut self) -> &mut Vm {
        match self {
            Self::Vm(vm) => vm,
            Self::Session(session) => session.vm(),
        }
    }

    fn step_as(&mut self, request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
        let units = request.count();
        match request.text() {
            "data" => self.step(units, out, Dynamic::<Lent>::put),
            "json" => self.step(units, out, |Json::<String>(text), out| text.put(out)),
            "literal" => self.step(units, out, |Literal(text), out| text.put(out)),
            _ => self.step(units, out, |IgnoredAny, out| ().put(out)),
        }
    }

    fn step<T: FromScript>(&mut self, units: u64, out: &mut Writer, put: fn(&T, &mut Writer)) -> Result<()> {
        let ended = match self.vm().step::<T>(units) {
            Ok(Progress::Finished(outcome)) => Ok(outcome),
            Ok(unfinished) => {
                out.put(if matches!(unfinished, Progress::Paused) { progress::PAUSED } else { progress::WAITING });
                return Ok(());
            }
            Err(error) => Err(error),
        };
        // JavaScript may yet refuse the result, so an entry that has succeeded waits for `keepEntry`.
        let Outcome { value, cost, peak_memory, output, .. } = match self {
            Self::Session(session) if ended.is_err() => session.end(ended)?,
            _ => ended?,
        };
        put(&value, out.put(progress::FINISHED).put(cost).put(peak_memory).put(output));
        Ok(())
    }

    /// The operations that tell of a machine, and those of a session alone.
    fn tell(&mut self, operation: &str, request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
        match (operation, self) {
            ("startEntry", Self::Session(session)) => session.start_entry(request.text())?,
            ("keepEntry", Self::Session(session)) => session.end(Result::Ok(()))?,
            ("setInput", Self::Session(session)) => request.data().as_input(|input| session.set_input(input))?,
            ("help", Self::Session(session)) => session.help(request.text())?.put(out),
            ("complete", Self::Session(session)) => {
                let text = request.text();
                let found = session.complete(text);
                object!(out, "start": text[..found.start].encode_utf16().count(), "words": found.words);
            }
            ("cost", any) => any.vm().cost().put(out),
            ("requests", any) => any.vm().requests().collect::<Vec<_>>().put(out),
            ("journal", any) => any.vm().journal().map(Bytes).put(out),
            ("functions", any) => any.vm().functions().collect::<Vec<_>>().put(out),
            ("variables", any) => any.vm().variables().collect::<Vec<_>>().put(out),
            ("variable", any) => any.vm().variable::<Dynamic<Lent>>(request.text())?.put(out),
            ("memoryInUse", any) => any.vm().memory_in_use().put(out),
            ("collect", any) => any.vm().collect().put(out),
            ("profile", any) => any.vm().profile().put(out),
            ("explanation", any) => any.vm().explanation().put(out),
            ("sites", any) => any.vm().sites().as_ref().map(|sites| sites.all()).put(out),
            _ => unreachable!("a machine has no operation `{operation}`"),
        }
        Ok(())
    }
}
