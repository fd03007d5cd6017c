//! A console's entries, compiled one at a time onto one machine and never replayed.
//!
//! An entry's names join the namespace only once it has run to its end. A global that nothing can read any more is
//! cleared, so that what a failed entry made, or a name held before it was defined again, stops counting as live data.

mod complete;
mod help;

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::{fmt, io};

use tollgate_ir::{Export, FunctionId, FunctionKind, GlobalId, GlobalSource, Namespace, OpKind};
use tollgate_vm::value::Value as Raw;

pub use self::complete::Completions;
use crate::engine::Environment;
use crate::inspect::{Inspection, Sites};
use crate::{
    CancelHandle, Engine, Estimate, FromScript, Limits, Outcome, Profile, Program, Result, Schema, ToScript, Vm,
};

/// Runs entries one after another, each of which sees the names that those before it defined: the engine of a console.
///
/// Each entry has the whole cost limit to itself, and may define a name again. One that fails defines nothing, though
/// what it had changed stays changed. The memory limit is on all that the session holds, and
/// [`Program::MAX_SOURCE_BYTES`] on all its entries together.
///
/// ```
/// use tollgate::{Engine, Limits, Literal, Session};
///
/// let mut session = Session::new(&Engine::new(), Limits::default().cost(10_000));
/// session.run::<()>("var total = 40")?;
/// assert!(session.run::<()>("while true {}").is_err());
/// let Literal(shown) = session.run("[total + 2]")?.value;
/// assert_eq!(shown, "[42]");
/// # Ok::<(), tollgate::Error>(())
/// ```
pub struct Session {
    /// Its program is the newest entry.
    vm: Vm,
    /// What the VM holds while an entry is added, so that the machine's code has one owner and need not be copied.
    empty: Program,
    names: Namespace,
    /// The globals that some function uses, and may go on using after their name has gone.
    shared: BTreeSet<GlobalId>,
    /// The first global of an entry that has begun and not finished.
    unfinished: Option<usize>,
    /// How many of the program's host globals have their values.
    host_globals: usize,
    entries: usize,
}

impl Session {
    /// A session in which nothing is defined, and `input` is null.
    pub fn new(engine: &Engine, limits: Limits) -> Self {
        let empty = engine.compile("<session>", "").expect("the empty script compiles");
        let vm = Vm::new(&empty, limits);
        let (names, shared) = Default::default();
        Self { vm, empty, names, shared, unfinished: None, host_globals: 0, entries: 0 }
    }

    /// Whether a console should ask for another line before it runs this text: a bracket, string or comment is open, or
    /// the last statement must go on. A text that is simply wrong is not incomplete.
    pub fn is_incomplete(source: &str) -> bool {
        tollgate_syntax::is_incomplete(source)
    }

    /// Compiles and runs an entry. Errors and traces call the first `<entry 1>`, and so on.
    pub fn run<T: FromScript>(&mut self, source: &str) -> Result<Outcome<T>> {
        let name = self.next_name();
        self.run_named(&name, source)
    }

    /// As [`run`](Self::run), under a name, such as that of a file.
    pub fn run_named<T: FromScript>(&mut self, name: &str, source: &str) -> Result<Outcome<T>> {
        let ran = self.start(name, source).and_then(|()| self.vm.finish(None));
        self.end(ran)
    }

    /// As [`run`](Self::run), as a future like that of [`Vm::run_async`]. Dropping it makes the entry one that failed.
    pub async fn run_async<T: FromScript>(&mut self, source: &str) -> Result<Outcome<T>> {
        let name = self.next_name();
        if let Err(error) = self.start(&name, source) {
            return self.end(Err(error));
        }
        let ran = self.vm.finish_async(crate::vm::ASYNC_SLICE).await;
        self.end(ran)
    }

    /// Shows what an entry would be compiled to, and neither runs nor keeps it.
    pub fn inspect(&self, source: &str) -> Result<Inspection> {
        self.preview(source).map(|program| program.inspect())
    }

    /// As [`Program::estimate`], for an entry, which is neither run nor kept. The variables of earlier entries are
    /// taken to hold anything.
    pub fn estimate(&self, source: &str, input: &Schema) -> Result<Estimate> {
        self.preview(source).map(|program| program.estimate(input))
    }

    /// Binds `input` for the entries that follow.
    pub fn set_input(&mut self, input: &(impl ToScript + ?Sized)) -> Result<()> {
        self.abandon();
        self.vm.give_input(&|runtime| input.to_heap(runtime)).map(drop)
    }

    /// The limits of the next entry.
    pub fn limits(&self) -> Limits {
        self.vm.limits()
    }

    /// Changes the limits, from the next entry on.
    pub fn set_limits(&mut self, limits: Limits) {
        self.vm.set_limits(limits);
    }

    /// As [`Vm::set_global`].
    pub fn set_global(&mut self, name: &str, value: impl ToScript + Send + 'static) -> Result<()> {
        self.vm.set_global(name, value)
    }

    /// As [`Vm::set_state`].
    pub fn set_state(&mut self, state: impl Any + Send) {
        self.vm.set_state(state);
    }

    /// As [`Vm::state_mut`].
    pub fn state_mut<S: Any>(&mut self) -> Option<&mut S> {
        self.vm.state_mut()
    }

    /// As [`Vm::on_print`].
    pub fn on_print(&mut self, sink: impl FnMut(&str) -> io::Result<()> + Send + 'static) {
        self.vm.on_print(sink);
    }

    /// A handle that stops the next entry, and no later one.
    pub fn cancel_handle(&mut self) -> CancelHandle {
        self.vm.cancel_handle()
    }

    /// Switches profiling, from the next entry on.
    pub fn set_profiling(&mut self, on: bool) {
        self.vm.set_profiling(on);
    }

    /// The profile of the last entry, if it compiled and began while profiling was on.
    pub fn profile(&self) -> Option<Profile> {
        self.vm.profile()
    }

    /// As [`Vm::count_sites`].
    pub fn count_sites(&mut self) {
        self.vm.count_sites();
    }

    /// As [`Vm::sites`], for every entry so far.
    pub fn sites(&self) -> Option<Sites> {
        self.vm.sites()
    }

    /// Begins an entry, for JavaScript, which steps the [`vm`](Self::vm) and gives its last result to [`end`](Self::end).
    #[doc(hidden)]
    pub fn start_entry(&mut self, source: &str) -> Result<()> {
        let name = self.next_name();
        self.start(&name, source).inspect_err(|_| self.forget_unfinished())
    }

    /// The VM that runs the entries.
    #[doc(hidden)]
    pub fn vm(&mut self) -> &mut Vm {
        &mut self.vm
    }

    fn next_name(&mut self) -> String {
        self.entries += 1;
        format!("<entry {}>", self.entries)
    }

    fn ir(&self) -> &tollgate_ir::Program {
        &self.vm.machine.program().ir
    }

    /// An entry, compiled onto a copy of the session's code.
    fn preview(&self, source: &str) -> Result<Program> {
        let (engine, name) = (&self.empty.0.engine, "<code>");
        let mut code = tollgate_bytecode::Program::clone(self.vm.machine.program());
        let unit = code.ir.add_entry(name, source, &Environment(&engine.0), &self.names);
        Program::assemble(engine, name, code, unit)
    }

    fn start(&mut self, name: &str, source: &str) -> Result<()> {
        self.abandon();
        self.vm.program = self.empty.clone();
        self.unfinished = Some(self.ir().globals.len());
        let engine = &self.empty.0.engine;
        let unit = self.vm.machine.extend_program(|code| {
            let unit = code.ir.add_entry(name, source, &Environment(&engine.0), &self.names);
            Program::emit(code, unit)
        })?;
        let entry = unit.entry;
        self.vm.program = Program::of_unit(engine, name, Arc::clone(self.vm.machine.program()), unit);
        self.note_shared(entry);
        self.vm.machine.runtime.heap.restart_peak();
        self.vm.give_host_values(self.host_globals)?;
        self.host_globals = self.ir().host_globals.len();
        self.vm.begin(tollgate_vm::Machine::function(entry), &[]);
        Ok(())
    }

    /// Notes the globals that the functions from `first` on use.
    fn note_shared(&mut self, first: FunctionId) {
        let functions = self.vm.program.ir().functions[first.index()..].iter();
        for function in functions.filter(|function| function.kind != FunctionKind::Script) {
            function.blocks.visit(|_, block| {
                self.shared.extend(block.ops.iter().filter_map(|op| match op.kind {
                    OpKind::GetGlobal(id) | OpKind::SetGlobal(id) => Some(id),
                    _ => None,
                }));
            });
        }
    }

    /// Defines the names of an entry that has succeeded, and forgets those of one that has failed.
    #[doc(hidden)]
    pub fn end<T, E>(&mut self, ran: Result<T, E>) -> Result<T, E> {
        self.vm.retire_cancel_handle();
        if ran.is_err() {
            self.forget_unfinished();
            return ran;
        }
        self.unfinished = None;
        for (name, &export) in &self.vm.program.0.exports {
            if let Some(Export::Global { id, .. }) = self.names.insert(Arc::clone(name), export)
                && !self.shared.contains(&id)
            {
                self.vm.machine.set_global(id, Raw::ABSENT);
            }
        }
        ran
    }

    /// Ends an entry whose future was dropped.
    fn abandon(&mut self) {
        self.vm.prepare();
        if self.unfinished.is_some() {
            self.vm.machine.fail(tollgate_cost::Halt::Interrupted.into());
            self.forget_unfinished();
        }
    }

    /// Clears the globals that a failed entry added. Those of its modules are among them, so the modules will run again.
    fn forget_unfinished(&mut self) {
        let Some(first) = self.unfinished.take() else { return };
        for id in (first as u32..self.ir().globals.len() as u32).map(GlobalId) {
            if self.ir()[id].source == GlobalSource::Script {
                self.vm.machine.set_global(id, Raw::ABSENT);
            }
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Session").field("names", &self.names.keys()).finish_non_exhaustive()
    }
}
