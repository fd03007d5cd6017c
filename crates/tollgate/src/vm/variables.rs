//! What the host can see and change of a script that has been loaded.

use std::mem;

use tollgate_cost::CostAccumulator;
use tollgate_ir::{Constant, Export, GlobalId};
use tollgate_vm::data;
use tollgate_vm::value::{Tag, Value as Raw};

use super::{Vm, place};
use crate::convert::Refusal;
use crate::{Error, ErrorKind, FromScript, Result, ToScript};

impl Vm {
    /// The names of the functions that [`call`](Self::call) would now find, in order.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        let is_struct = |export: &Export| matches!(export, Export::Constant(Constant::Struct(_)));
        let exports = self.program.0.exports.iter().filter(move |(_, export)| !is_struct(export));
        exports.filter(|(_, export)| self.exported(**export).is_some_and(Raw::is_function)).map(|(name, _)| &**name)
    }

    /// The names of the top-level variables that hold no function, in order. A script keeps only those that one of its
    /// functions uses, unless it was compiled to [keep them all](crate::Compiler::keep_variables).
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let holds_data = |export: &Export| self.exported(*export).is_some_and(|value| !value.is_function());
        self.program.0.exports.iter().filter(move |(_, export)| holds_data(export)).map(|(name, _)| &**name)
    }

    fn exported(&self, export: Export) -> Option<Raw> {
        self.machine.export(export).filter(|_| self.loaded)
    }

    /// The value of a top-level variable. It costs nothing, but must be one that a call could hand over within the limits.
    /// A call that is paused stays so.
    ///
    /// ```
    /// use tollgate::{Engine, Limits, Vm};
    ///
    /// let mut vm = Vm::new(&Engine::new().compile("a.toll", "var lives = 3\nfn die() { lives -= 1 }")?, Limits::default());
    /// vm.load(&())?;
    /// vm.set_variable("lives", &9)?;
    /// vm.call::<()>("die", ())?;
    /// assert_eq!(vm.variable::<u32>("lives")?, 8);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn variable<T: FromScript>(&mut self, name: &str) -> Result<T> {
        let (id, _, is_lazy) = self.global_of(name)?;
        let mut read = self.read_global(id, is_lazy);
        if read.as_ref().is_err_and(Refusal::is_for_room) {
            self.machine.collect_all();
            read = self.read_global(id, is_lazy);
        }
        read.map_err(|refusal| refusal.into_error(ErrorKind::Mismatch, name))
    }

    fn read_global<T: FromScript>(&mut self, id: GlobalId, is_lazy: bool) -> Result<T, Refusal> {
        let (mut value, runtime) = (self.machine.global(id), &mut self.machine.runtime);
        if is_lazy {
            value =
                runtime.heap.forced(value).ok_or_else(|| Refusal::misfit("it is lazy, and has not been used yet"))?;
        }
        let account = mem::replace(&mut runtime.till.account, CostAccumulator::new(0, self.limits.cost));
        let paid = data::pay_for_handover(runtime, value);
        runtime.till.account = account;
        paid?;
        T::from_heap(runtime, value)
    }

    /// Gives a top-level `var` a new value. A call that is paused stays so, and may overwrite it at once: first
    /// [set it aside](Self::set_aside). No [estimate](crate::Estimator::estimate_call) allows for this.
    pub fn set_variable(&mut self, name: &str, value: &(impl ToScript + ?Sized)) -> Result<()> {
        let (id, is_mutable, _) = self.global_of(name)?;
        if !is_mutable {
            return Err(Error::new(ErrorKind::Usage, format!("`{name}` is a `let`, and only a `var` can be set")));
        }
        let placed = place(&mut self.machine, |runtime| value.to_heap(runtime));
        self.machine.set_global(id, placed.map_err(|refusal| refusal.into_error(ErrorKind::Input, name))?);
        Ok(())
    }

    /// Its global, whether it is a `var`, and whether it is lazy.
    fn global_of(&self, name: &str) -> Result<(GlobalId, bool, bool)> {
        let refuse = |why: &str| Error::new(ErrorKind::Usage, format!("cannot reach the variable `{name}`: {why}"));
        match self.program.0.exports.get(name) {
            _ if !self.loaded => Err(refuse("the script has not been loaded")),
            Some(&Export::Global { id, mutable, lazy }) if self.machine.global(id).tag != Tag::Absent => {
                Ok((id, mutable, lazy))
            }
            Some(Export::Global { .. }) => Err(refuse("its declaration has not run")),
            Some(_) => Err(refuse("it is no variable")),
            None => {
                let close =
                    tollgate_syntax::closest(name, self.variables()).map(|close| format!("did you mean `{close}`?"));
                let kept = "a script keeps only the variables that its functions use, unless it is compiled with `keep_variables`";
                Err(refuse(&format!("{} keeps none of that name", self.program.name()))
                    .with_help(close.unwrap_or(kept.into())))
            }
        }
    }

    /// The bytes that the script holds, garbage included. It takes no time to ask.
    pub fn memory_in_use(&self) -> usize {
        self.machine.runtime.heap.used()
    }

    /// Frees all that the script can no longer reach, its [handles](crate::Handle) too, and gives the bytes that are live.
    /// It takes time in proportion to those, and changes no result and no cost. A call that is paused stays so.
    pub fn collect(&mut self) -> usize {
        // A result that has yet to be handed over is no root.
        if self.over.is_none() {
            self.machine.collect_all();
        }
        self.memory_in_use()
    }
}
