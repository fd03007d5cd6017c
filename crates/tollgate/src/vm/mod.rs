//! The public VM: what a host may ask of a machine, in which order. `drive` does the work.

mod admit;
mod aside;
mod cancel;
mod drive;
mod future;
mod record;
mod reload;
mod requests;
mod restore;
mod serve;
mod variables;
mod watch;

use std::any::Any;
use std::{fmt, io};

use serde::de::IgnoredAny;
use tollgate_ir::{HostId, HostName};
use tollgate_vm::{Machine, Settings};

pub use self::cancel::CancelHandle;
pub(crate) use self::drive::place;
pub(crate) use self::future::SLICE as ASYNC_SLICE;
pub use self::reload::Loss;
pub use self::requests::{Progress, Request};
use crate::door::Plans;
use crate::engine::HostValue;
use crate::{Arguments, Callback, Error, ErrorKind, FromScript, Limits, Program, Result, ToScript};

/// What a run or call gave, and what it took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// The result.
    pub value: T,
    /// The units that it cost: the same for the same script and data, on every machine.
    pub cost: u64,
    /// The most bytes that it held, garbage included. Unlike the cost, this may change between releases.
    pub peak_memory: usize,
    /// What it printed, unless [`Vm::on_print`] sent that elsewhere.
    pub output: String,
}

/// How a slice of a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Step<T> {
    /// There is more to do.
    Paused,
    /// The run is over.
    Finished(Outcome<T>),
}

/// A global's value, and whether the heap has yet to get it.
struct Global {
    id: HostId,
    value: Box<dyn ToScript + Send>,
    changed: bool,
}

/// Runs one [`Program`], any number of times. It is cheap to make and cheaper to reuse, and may move between threads
/// at any time, even in the middle of a run.
///
/// | | at one go | in slices | as a future |
/// |---|---|---|---|
/// | the script, isolated | [`run`](Self::run) | [`start`](Self::start), [`resume`](Self::resume) | [`run_async`](Self::run_async) |
/// | a [`Callback`] | [`invoke`](Self::invoke) | [`start_invoke`](Self::start_invoke), [`resume`](Self::resume) | [`invoke_async`](Self::invoke_async) |
/// | one of its functions | [`call`](Self::call) | [`start_call`](Self::start_call), [`resume`](Self::resume) | [`call_async`](Self::call_async) |
///
/// [`step`](Self::step) takes the place of `resume` where the host answers calls itself. Results and costs are the same each way. Starting a run or call abandons one that is paused, unless that is [set aside](Self::set_aside), and no failure harms
/// the VM.
pub struct Vm {
    pub(crate) program: Program,
    pub(crate) machine: Machine,
    limits: Limits,
    /// Whether the machine may be resumed.
    running: bool,
    /// Whether a future has paused the machine. The future borrows the VM, so whoever else sees this knows that it has
    /// been dropped.
    yielded: bool,
    /// How the run has ended, if the host has yet to be told.
    over: Option<Result<tollgate_vm::value::Value>>,
    requests: requests::Requests,
    /// Beside the calls that the machine has set aside.
    asides: Vec<aside::Aside>,
    recording: record::Recording,
    /// There is one while a restored run has yet to catch up, and after it has failed to.
    replay: Option<Box<restore::Replay>>,
    /// Whether the top level has run to its end, so that its functions may be called.
    loaded: bool,
    globals: Vec<Global>,
    state: Option<Box<dyn Any + Send>>,
    cancel: cancel::Cancellation,
    watchers: watch::Watchers,
    plans: Plans,
}

fn settings(program: &Program, limits: Limits) -> Settings {
    let Limits { cost, memory, depth, .. } = limits;
    let engine = &program.0.engine.0;
    Settings { cost, memory, depth, caches: engine.caches, collecting: engine.collecting }
}

impl Vm {
    /// A VM for `program`. Each run and each call has the whole of `limits` to itself.
    pub fn new(program: &Program, limits: Limits) -> Self {
        let (mut machine, kinds) =
            (Machine::new(program.0.code.clone(), settings(program, limits)), &program.0.engine.0.handle_kinds);
        if !kinds.is_empty() {
            machine.runtime.heap.handle_kinds = kinds.clone();
        }
        Self {
            machine,
            program: program.clone(),
            limits,
            running: false,
            yielded: false,
            over: None,
            requests: requests::Requests::default(),
            recording: record::Recording::default(),
            replay: None,
            asides: Vec::new(),
            loaded: false,
            globals: Vec::new(),
            state: None,
            cancel: cancel::Cancellation::default(),
            watchers: watch::Watchers::default(),
            plans: Plans::default(),
        }
    }

    /// Runs the script with `input`; `&()` is null. Nothing that an earlier run or call did shows in it.
    pub fn run<T: FromScript>(&mut self, input: &(impl ToScript + ?Sized)) -> Result<Outcome<T>> {
        self.start(input)?;
        self.finish(None)
    }

    /// Runs the script for the sake of its functions, and ignores its result.
    pub fn load(&mut self, input: &(impl ToScript + ?Sized)) -> Result<Outcome<()>> {
        let Outcome { value: IgnoredAny, cost, peak_memory, output } = self.run(input)?;
        Ok(Outcome { value: (), cost, peak_memory, output })
    }

    /// Calls a top-level function of the script, with a fresh cost limit. The script's variables are as the last
    /// [`load`](Self::load) or run, which must have finished, and the calls since have left them. A call that fails
    /// keeps the changes that it had made.
    ///
    /// The function is a `fn`, or a lambda that `let` names. If there is none, or it takes another number of arguments,
    /// the error is of kind [`Usage`](ErrorKind::Usage).
    ///
    /// ```
    /// use tollgate::{Engine, Limits, Vm};
    ///
    /// let program = Engine::new().compile("tally.toll", "var total = 0\nfn add(n) { total += n; total }")?;
    /// let mut plugin = Vm::new(&program, Limits::default().cost(1_000));
    /// plugin.load(&())?;
    /// assert_eq!(plugin.call::<i64>("add", (40,))?.value, 40);
    /// assert_eq!(plugin.call::<i64>("add", (2,))?.value, 42);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn call<T: FromScript>(&mut self, function: &str, arguments: impl Arguments) -> Result<Outcome<T>> {
        self.start_call(function, arguments)?;
        self.finish(None)
    }

    /// As [`call`](Self::call), for a function that the script has given to the host. If the callback is stale or belongs to
    /// another VM, the error is of kind [`Usage`](ErrorKind::Usage), and a call that is paused stays so.
    ///
    /// ```
    /// use tollgate::{Callback, Engine, Limits, Vm};
    ///
    /// let mut vm = Vm::new(&Engine::new().compile("a.toll", "var total = input\nn => { total += n; total }")?, Limits::default());
    /// let add: Callback = vm.run(&40)?.value;
    /// assert_eq!(vm.invoke::<i64>(&add, (2,))?.value, 42);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn invoke<T: FromScript>(&mut self, callback: &Callback, arguments: impl Arguments) -> Result<Outcome<T>> {
        self.start_invoke(callback, arguments)?;
        self.finish(None)
    }

    /// Prepares an [`invoke`](Self::invoke), for [`resume`](Self::resume) to carry out.
    pub fn start_invoke(&mut self, callback: &Callback, arguments: impl Arguments) -> Result<()> {
        self.begin_callback(callback, &arguments)
    }

    /// Takes what was started to its end. Meanwhile [`Call::state`](crate::Call::state) finds `state`, which the VM only
    /// borrows, before any that it owns.
    ///
    /// ```
    /// use tollgate::{Call, Engine, Limits, Price, Vm};
    ///
    /// let push = |call: &mut Call, n: u8| call.state::<Vec<u8>>().map(|world| world.push(n));
    /// let program = Engine::builder().function("push", Price::flat(10), push).build().compile("a.toll", "push(input)")?;
    /// let (mut vm, mut world) = (Vm::new(&program, Limits::default()), vec![1_u8]);
    /// vm.start(&2)?;
    /// vm.finish_with::<()>(&mut world)?;
    /// assert_eq!(world, [1, 2]);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn finish_with<T: FromScript>(&mut self, state: &mut (impl Any + Send)) -> Result<Outcome<T>> {
        self.finish(Some(state))
    }

    /// Whether [`call`](Self::call) would now find a function of this name.
    pub fn has_function(&self, name: &str) -> bool {
        self.function(name).is_ok()
    }

    /// Prepares a [`run`](Self::run), for [`resume`](Self::resume) to carry out.
    pub fn start(&mut self, input: &(impl ToScript + ?Sized)) -> Result<()> {
        self.begin_run(&|runtime| input.to_heap(runtime), input.text_bytes())
    }

    /// Prepares a [`call`](Self::call), for [`resume`](Self::resume) to carry out.
    pub fn start_call(&mut self, function: &str, arguments: impl Arguments) -> Result<()> {
        self.begin_call(function, &arguments)
    }

    /// Goes on with what was started, for about `slice` units. A slice is no limit: it always makes progress, and may
    /// overshoot by one builtin or host function.
    ///
    /// ```
    /// use tollgate::{Engine, Limits, Step, Vm};
    ///
    /// let program = Engine::new().compile("sum.toll", "(0..input).sum(n => n * n)")?;
    /// let mut vm = Vm::new(&program, Limits::default());
    /// vm.start(&1000)?;
    /// let outcome = loop {
    ///     match vm.resume::<i64>(500)? {
    ///         Step::Paused => std::thread::yield_now(),
    ///         Step::Finished(outcome) => break outcome,
    ///     }
    /// };
    /// assert_eq!(outcome.value, 332_833_500);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn resume<T: FromScript>(&mut self, slice: u64) -> Result<Step<T>> {
        match self.drive(Some(slice), None)? {
            Some(value) => self.conclude(value).map(Step::Finished),
            None => Ok(Step::Paused),
        }
    }

    /// What the run or call in progress, or else the last, has cost.
    pub fn cost(&self) -> u64 {
        self.machine.cost()
    }

    /// The program that it runs.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The limits of the next run or call.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Changes the limits, from the next run or call on.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Gives a value to a name that [`EngineBuilder::global`](crate::EngineBuilder::global) declared, from the next run
    /// or call on. Each run gets a fresh copy.
    pub fn set_global(&mut self, name: &str, value: impl ToScript + Send + 'static) -> Result<()> {
        let engine = &self.program.0.engine.0;
        let id = match engine.names.get(name) {
            Some(&HostName::Value(id)) if matches!(engine.values[id.index()], HostValue::Global) => id,
            _ => return Err(Error::new(ErrorKind::Usage, format!("the engine declares no global `{name}`"))),
        };
        self.globals.retain(|global| global.id != id);
        self.globals.push(Global { id, value: Box::new(value), changed: true });
        Ok(())
    }

    /// Gives host functions a value of the host's own, through [`Call::state`](crate::Call::state), in place of any
    /// earlier one. Scripts never see it.
    pub fn set_state(&mut self, state: impl Any + Send) {
        self.state = Some(Box::new(state));
    }

    /// The state, if it is an `S`.
    pub fn state<S: Any>(&self) -> Option<&S> {
        self.state.as_ref()?.downcast_ref()
    }

    /// The state, to be changed, if it is an `S`.
    pub fn state_mut<S: Any>(&mut self) -> Option<&mut S> {
        self.state.as_mut()?.downcast_mut()
    }

    /// Takes the state out, if it is an `S`.
    pub fn take_state<S: Any>(&mut self) -> Option<S> {
        self.state.take_if(|state| state.is::<S>())?.downcast().ok().map(|state| *state)
    }

    /// Sends each line that `print` writes, with its line end, to `sink` instead of capturing it. An error from the
    /// sink ends the run with kind [`Aborted`](ErrorKind::Aborted).
    pub fn on_print(&mut self, sink: impl FnMut(&str) -> io::Result<()> + Send + 'static) {
        self.machine.runtime.output.sink = Some(Box::new(sink));
    }
}

impl fmt::Debug for Vm {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Vm").field("program", &self.program).field("limits", &self.limits).finish_non_exhaustive()
    }
}
