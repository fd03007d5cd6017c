//! The machine: a driver that owns the stack, around a dispatch loop that borrows it.
//!
//! The loop comes back to the driver for fuel, room, collections, errors and the rarer kinds of call. Frames hold only
//! indices, so between any two instructions a run can pause, collect, or move to another thread.

mod advice;
mod aside;
mod calls;
mod cursor;
mod dispatch;
mod failure;
mod fallback;
mod hosts;
mod literals;
mod members;
mod memory;
mod operate;
mod sites;
mod task;
mod unwind;
mod walks;

use std::sync::Arc;

use tollgate_bytecode::ir::{Export, FunctionId, GlobalId, HostId, Span};
use tollgate_bytecode::{Op, Program, Reg};
use tollgate_cost::{Admission, CostAccumulator};

pub use self::aside::Aside;
pub use self::failure::{Failure, FailureKind, LoopEntry, TraceEntry};
pub use self::hosts::{Answer, Ticket};
pub use self::sites::SiteReport;
use self::task::Task;
use crate::caches::Caches;
use crate::explainer::Sight;
use crate::fault::Fault;
use crate::heap::{Collecting, Mark, Refusal};
use crate::runtime::{Frame, Runtime};
use crate::value::{Tag, Value};

/// The registers that an instruction can name.
const WINDOW: usize = 256;

type Registers = [Value; WINDOW];

/// The limits of a run, and how it is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The most units.
    pub cost: u64,
    /// The most bytes of live data.
    pub memory: usize,
    /// The most calls and forces in progress.
    pub depth: usize,
    /// Whether to use inline caches.
    pub caches: bool,
    /// When to collect.
    pub collecting: Collecting,
}

/// Why [`Machine::resume`] has returned.
#[derive(Debug)]
pub enum Event {
    /// The call has returned this value, and handing it over is paid for. It is good until the next collection.
    Finished(Value),
    /// The slice is over.
    Paused,
    /// The script calls or spawns a host function. This is told again until [`Machine::answer`], [`Machine::defer`] or
    /// [`Machine::refuse`] meets it.
    HostCall(HostId),
    /// The script cannot go on until [`Machine::settle`] has answered a deferred call.
    Waiting,
    /// The call has failed. The heap is sound for the next.
    Failed(Box<Failure>),
}

/// Watches a run, instruction by instruction. A run without one pays nothing for the possibility.
pub trait Observer {
    /// The instruction at `address` is about to pay and run. If it lacks fuel or room, it is announced again.
    fn step(&mut self, program: &Program, address: usize, account: &CostAccumulator<Frame>);

    /// The construct at `span` has come to some values. This is told once for each time that it does.
    fn see(&mut self, _span: Span, _sight: Sight<'_>, _runtime: &Runtime) {}

    /// Whether the run must pause before the instruction at `address`.
    fn holds(&mut self, _program: &Program, _address: usize, _account: &CostAccumulator<Frame>) -> bool {
        false
    }
}

impl Observer for () {
    fn step(&mut self, _: &Program, _: usize, _: &CostAccumulator<Frame>) {}
}

/// Why the dispatch loop has returned. The program counter is then at the instruction concerned.
#[derive(Clone, Copy)]
enum Exit {
    /// Taking what its stretch is due has left the fuel below zero.
    Short,
    /// Taking its price has left the fuel below zero.
    Fuel,
    /// An observer holds the run before it.
    Held,
    /// A collection is due before it.
    Collect,
    /// It has paid, and needs a larger stack or accumulator before it does anything.
    Room,
    /// It has paid, and is the driver's to carry out.
    General,
    /// It has paid, and found a variable whose declaration has not run.
    Undefined,
    /// It has paid, and failed with the fault that is pending.
    Fault,
}

/// Runs one program, any number of times.
pub struct Machine {
    /// The heap, the account and the output.
    pub runtime: Runtime,
    program: Arc<Program>,
    /// The driver's own hold on the program. It is kept between calls, since counting it anew takes atomic operations.
    driven: Option<Arc<Program>>,
    settings: Settings,
    task: Task,
    globals: Vec<Value>,
    constants: Vec<Value>,
    caches: Caches,
    runs: sites::Runs,
    /// Why the dispatch loop last returned.
    exit: Exit,
    /// How many calls it has begun.
    calls: i64,
    /// The paused calls that others run before, the latest last.
    asides: Vec<Aside>,
    /// Where the constants end, if they lie together at the start of the heap.
    baseline: Option<Mark>,
}

impl Machine {
    /// A machine with nothing running.
    pub fn new(program: Arc<Program>, settings: Settings) -> Self {
        let mut machine = Self {
            runtime: Runtime::new(program.ir.prices, u64::MAX, settings.memory),
            program,
            driven: None,
            settings,
            task: Task::default(),
            globals: Vec::new(),
            constants: Vec::new(),
            caches: Caches::new(settings.caches),
            runs: sites::Runs::default(),
            exit: Exit::Held,
            calls: 0,
            asides: Vec::new(),
            baseline: None,
        };
        machine.apply(settings);
        machine.reset();
        machine
    }

    /// The program that it runs.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Adds units to the program, keeping the heap and the globals.
    pub fn extend_program<T>(&mut self, extend: impl FnOnce(&mut Program) -> T) -> T {
        self.driven = None;
        let result = extend(Arc::make_mut(&mut self.program));
        self.link();
        if self.counts_sites() {
            self.count_sites();
        }
        self.baseline = None;
        result
    }

    /// The settings.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Changes the settings for the calls that follow.
    #[inline]
    pub fn set_settings(&mut self, settings: Settings) {
        if settings != self.settings {
            self.apply(settings);
        }
    }

    fn apply(&mut self, settings: Settings) {
        if settings.caches != self.caches.enabled {
            self.caches.flush();
            self.caches.enabled = settings.caches;
        }
        self.runtime.heap.set_collecting(settings.collecting);
        self.runtime.heap.set_limit(settings.memory);
        self.settings = settings;
    }

    /// Gives a global its value.
    pub fn set_global(&mut self, id: GlobalId, value: Value) {
        self.globals[id.index()] = value;
    }

    /// The value of a global.
    pub fn global(&self, id: GlobalId) -> Value {
        self.globals[id.index()]
    }

    /// The present value of a top-level name, unless it has none. That of a `lazy let` is its thunk.
    pub fn export(&self, export: Export) -> Option<Value> {
        match export {
            Export::Global { id, .. } => Some(self.globals[id.index()]).filter(|value| value.tag != Tag::Absent),
            Export::Constant(constant) => memory::immediate(constant),
            Export::Module(_) => None,
        }
    }

    /// A function that captures nothing, as a value.
    pub fn function(id: FunctionId) -> Value {
        Value::pair(Tag::Closure, id.0, 0)
    }

    /// Begins a call with the whole cost limit, and abandons any that is under way.
    pub fn start(&mut self, callee: Value, arguments: &[Value]) {
        self.abandon();
        self.calls += 1;
        self.task.spawned.era = self.calls;
        self.runtime.till.account.reset_with_limit(self.settings.cost);
        self.task.entry = (callee.tag == Tag::Closure).then(|| FunctionId(callee.high()));
        (self.task.spent, self.task.last_return, self.runtime.output.sent_until) = (None, 0, 0);
        self.fit_scope_room();
        if self.task.stack.len() < arguments.len() + WINDOW {
            self.task.stack.resize(arguments.len() + WINDOW, Value::NULL);
        }
        (self.task.stack[0], self.task.stack[1]) = (callee, Value::int(arguments.len() as i64));
        // A call of `memcpy` takes longer than the few that there are.
        self.task.stack[2..].iter_mut().zip(arguments).for_each(|(slot, &argument)| *slot = argument);
    }

    /// The units that the present call has spent, or the last one did.
    #[inline]
    pub fn cost(&self) -> u64 {
        self.task.spent.unwrap_or_else(|| self.runtime.till.account.total_cost())
    }

    /// Goes on with the call until it ends, needs the host, or has spent `slice` more units.
    pub fn resume(&mut self, slice: Option<u64>) -> Event {
        self.drive::<false>(slice, &mut ())
    }

    /// As [`resume`](Self::resume), telling an observer of each instruction.
    pub fn resume_observed(&mut self, slice: Option<u64>, observer: &mut dyn Observer) -> Event {
        self.drive::<true>(slice, observer)
    }

    #[inline(always)]
    fn drive<const OBSERVED: bool>(&mut self, slice: Option<u64>, observer: &mut dyn Observer) -> Event {
        let program = self.driven.take().unwrap_or_else(|| Arc::clone(&self.program));
        let event = self.drive_in::<OBSERVED>(&program, slice, observer);
        self.driven = Some(program);
        event
    }

    fn drive_in<const OBSERVED: bool>(
        &mut self,
        program: &Program,
        mut slice: Option<u64>,
        observer: &mut dyn Observer,
    ) -> Event {
        if self.task.standing.is_some() || self.task.pending.is_some() {
            let before = self.cost();
            let event = self.task.standing.and_then(|standing| self.stand(standing));
            if let Some(event) = event.or_else(|| self.task.pending.take().and_then(|fault| self.raise(program, fault)))
            {
                return event;
            }
            let spent = self.cost() - before;
            if slice.is_some_and(|units| spent >= units.max(1)) {
                return Event::Paused;
            }
            slice = slice.map(|units| units - spent);
        }
        // However short the slice, it lets one instruction through.
        let slice = slice.map(|units| units.max(program.price(self.task.pc as usize).into()));
        self.runtime.till.account.meter.pause_after(slice);
        if !OBSERVED && self.task.pc == Program::RUN {
            self.enter_at_once(program);
        }
        loop {
            let mut stack = std::mem::take(&mut self.task.stack);
            let mut exit = if OBSERVED || self.counts_sites() {
                self.execute::<OBSERVED, true>(program, &mut stack, observer)
            } else {
                self.execute::<false, false>(program, &mut stack, observer)
            };
            if let Exit::Short = exit {
                let (meter, due) =
                    (&mut self.runtime.till.account.meter, program.instructions[self.task.pc as usize].due);
                meter.fuel += i64::from(due);
                meter.top_up();
                if meter.fuel < due.into() {
                    // The run may stop or pause within this stretch, so each instruction must pay for itself.
                    exit = self.execute::<true, true>(program, &mut stack, &mut ());
                }
            }
            self.task.stack = stack;
            let outcome = match exit {
                Exit::Short => None,
                Exit::Fuel => {
                    let price = program.price(self.task.pc as usize);
                    self.runtime.till.account.meter.fuel += i64::from(price);
                    self.task.paid = self.runtime.till.account.total_cost();
                    match self.runtime.till.account.meter.admit(price) {
                        Ok(Admission::Granted) => None,
                        Ok(Admission::Paused) => Some(Event::Paused),
                        Err(halt) => self.halt(program, halt, self.refused_part(program)),
                    }
                }
                Exit::Held => Some(Event::Paused),
                Exit::Collect => self.collect(None).err().and_then(|fault| self.raise(program, fault)),
                Exit::Room => {
                    self.note_paid();
                    match self.make_room(program) {
                        Ok(()) => self.try_again(program),
                        Err(fault) => self.recover(program, fault),
                    }
                }
                Exit::General if let Op::Probe { probe, values } = program.instructions[self.task.pc as usize].op => {
                    let values = &self.task.stack[self.task.base + usize::from(values.base.0)..][..values.count.into()];
                    observer.see(program.info(self.task.pc as usize).span, Sight::Probe(probe, values), &self.runtime);
                    self.task.pc += 1;
                    None
                }
                Exit::General if self.task.pc == Program::FINISH => return self.finish(),
                Exit::General => {
                    self.note_paid();
                    // The common outcomes are taken apart, since copying a result that was just written stalls the processor.
                    match self.carry_out(program) {
                        Ok(None) => continue,
                        Ok(Some(Event::HostCall(id))) => return Event::HostCall(id),
                        Ok(event) => event,
                        Err(fault) => self.recover(program, fault),
                    }
                }
                Exit::Undefined => self.raise(program, operate::undefined(program, self.task.pc as usize)),
                Exit::Fault => self.task.pending.take().and_then(|fault| self.recover(program, fault)),
            };
            if let Some(event) = outcome {
                return event;
            }
        }
    }

    #[inline(always)]
    fn note_paid(&mut self) {
        self.task.paid = self.runtime.till.account.total_cost();
    }

    /// Gives back what the instruction has paid, so that it can start again.
    fn try_again(&mut self, program: &Program) -> Option<Event> {
        self.runs.count_one(program, self.task.pc as usize, -1);
        self.runtime.till.account.meter.rewind(self.task.paid - u64::from(program.price(self.task.pc as usize)));
        None
    }

    /// Tries an instruction that lacked memory once more, after a collection; raises any other fault.
    fn recover(&mut self, program: &Program, fault: Fault) -> Option<Event> {
        let attempt = Some((self.task.pc, self.runtime.till.account.scopes().len(), self.task.paid));
        if let Some(bytes) = fault.refused_bytes()
            && std::mem::replace(&mut self.task.retried, attempt) != attempt
            && self
                .collect(Some(Refusal { bytes, units: self.runtime.till.account.total_cost() - self.task.paid }))
                .is_ok()
        {
            return self.try_again(program);
        }
        self.raise(program, fault)
    }

    /// Ends an instruction that the driver has carried out.
    fn deliver(&mut self, value: Value, dst: Reg, resume: u32) {
        self.task.stack[self.task.base + usize::from(dst.0)] = value;
        self.task.pc = resume;
    }

    #[inline(always)]
    fn register(&self, register: Reg) -> Value {
        self.task.stack[self.task.base + usize::from(register.0)]
    }
}
