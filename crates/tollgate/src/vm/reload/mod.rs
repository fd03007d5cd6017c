//! A new version of a plugin, with the variables of the old.
//!
//! The new version is loaded in a machine of its own, and the old is only read, so any failure leaves that as it was.
//!
//! | module | job |
//! |---|---|
//! | `names` | pairs the variables, functions and structs of two versions |
//! | `edits` | finds the `let`s that the new text defines anew |
//! | `carry` | copies data from one heap to another |
//! | `relink` | leads the new version's closures to the copies |

mod carry;
mod edits;
mod names;
mod relink;

use std::{fmt, mem};

use tollgate_ir::HostName;
use tollgate_syntax::Arrange;

use self::carry::{Copied, Graph};
use self::names::Pairing;
use super::{Global, Outcome, Vm, place};
use crate::{Error, ErrorKind, Program, Result, ToScript};

/// Something of a plugin's state that a reload has not kept. It shows as its name and the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// A variable, such as `score`, or `lib.toll:cache` in a module, or a struct's field, such as `Point.z`.
    pub name: String,
    /// Why not, and what it holds now.
    pub reason: String,
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.name, self.reason)
    }
}

impl Vm {
    /// Loads a new version of the script, and [keeps the variables](Self::keep_variables_of) of this one. The outcome is
    /// that of the load, with what could not be kept. The limits, state, globals and sink of `print` stay.
    ///
    /// A call that is paused first runs on as under [`set_aside`](Self::set_aside). After an error, the old version goes on
    /// as if nothing had happened, and so does that call. After success, it and those that are set aside are abandoned, and
    /// the old version's [`Callback`](crate::Callback)s are stale.
    ///
    /// ```
    /// use tollgate::{Engine, Limits, Vm};
    ///
    /// let version = |step| Engine::new().compile("a.toll", &format!("var n = 0\nfn next() {{ n += {step}; n }}"));
    /// let mut vm = Vm::new(&version(1)?, Limits::default());
    /// vm.load(&())?;
    /// vm.call::<u32>("next", ())?;
    /// assert!(vm.reload(&version(10)?, &())?.value.is_empty());
    /// assert_eq!(vm.call::<u32>("next", ())?.value, 11);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn reload(&mut self, program: &Program, input: &(impl ToScript + ?Sized)) -> Result<Outcome<Vec<Loss>>> {
        if self.running && self.loaded && self.over.is_none() {
            // A failure on the way is the paused call's, which tells of it if it is resumed.
            self.over = self.reach_seam().err().map(Err);
            self.running = true;
        }
        let mut new = Self::new(program, self.limits);
        new.watchers = self.watchers.afresh();
        if self.machine.counts_sites() {
            new.count_sites();
        }
        if !self.running {
            self.retire_bound_handle();
            new.cancel = self.cancel.take();
            [&mut *self, &mut new].into_iter().for_each(Self::listen_for_cancel);
        }
        let changed: Vec<_> = self.globals.iter().filter(|global| global.changed).map(|global| global.id).collect();
        self.lend_settings_to(&mut new);
        let loaded = new.load(input).and_then(|Outcome { cost, peak_memory, output, .. }| {
            let value = if self.loaded { new.keep_variables_of(self)? } else { Vec::new() };
            Ok(Outcome { value, cost, peak_memory, output })
        });
        if loaded.is_ok() {
            new.recording = mem::take(&mut self.recording);
            new.recording.forget();
            new.requests.made = new.requests.made.max(self.requests.made);
            *self = new;
        } else {
            new.lend_settings_to(self);
            self.globals.iter_mut().for_each(|global| global.changed = changed.contains(&global.id));
        }
        loaded
    }

    /// Moves what the host has set to another VM: all but the globals that its engine does not declare.
    fn lend_settings_to(&mut self, other: &mut Self) {
        other.state = self.state.take();
        other.machine.runtime.output.sink = self.machine.runtime.output.sink.take();
        let (own, theirs) = (&self.program.0.engine.0.names, &other.program.0.engine.0.names);
        for global in mem::take(&mut self.globals) {
            let name = own.iter().find(|&(_, &item)| item == HostName::Value(global.id)).map(|(name, _)| name);
            match name.and_then(|name| theirs.get(name)) {
                Some(&HostName::Value(id)) => other.globals.push(Global { id, ..global }),
                _ => self.globals.push(global),
            }
        }
    }

    /// Gives this VM's top-level variables, and those of its modules, the values that they have in `old`, by name. Both
    /// must be loaded, in whatever way suits the host. `old` is not changed, and after an error neither is this.
    ///
    /// Sharing, cycles, times and handles are kept. A struct becomes the new struct of its name, and a top-level function the
    /// new function. A variable keeps its new value, and is among the losses, if it holds any other closure, or if it is a
    /// `let` whose declaration has been edited, or uses one that has. What the new top level has taken from a kept
    /// variable, as for a handler, becomes what lies at the same place in the kept value.
    pub fn keep_variables_of(&mut self, old: &Self) -> Result<Vec<Loss>> {
        if !self.loaded || !old.loaded {
            return Err(Error::new(
                ErrorKind::Usage,
                "variables can be kept only between scripts that have been loaded",
            ));
        }
        let Pairing { variables, counterparts, mut losses, mut outdated, in_order } = Pairing::of(old, self);
        let graph = Graph::of(old, &counterparts, variables.iter().map(|variable| variable.value));
        let mut kept = Vec::new();
        for variable in variables {
            match graph.obstacle_in(variable.value) {
                None => kept.push(variable),
                Some(obstacle) => {
                    outdated.push(variable.value);
                    losses
                        .push(Loss { name: variable.name, reason: format!("it holds {obstacle}, so it starts anew") });
                }
            }
        }
        let values: Vec<_> = kept.iter().map(|variable| variable.value).collect();
        let copied = place(&mut self.machine, |runtime| Ok(graph.copy(&values, &mut runtime.heap)?));
        let Copied { values, objects, structs } =
            copied.map_err(|_| Error::new(ErrorKind::Memory, "the kept variables do not fit the memory limit"))?;
        let outdated =
            outdated.into_iter().filter_map(|old| Some(objects.get(&relink::identity(old)?)?.low())).collect();
        let kept = kept.iter().map(|variable| variable.slot).zip(values).collect();
        relink::install(&mut self.machine, &in_order, &kept, &outdated);
        losses.extend(structs.into_iter().flat_map(|id| counterparts.changes_to(id, old, self)));
        losses.arrange_by(|one, other| one.name.cmp(&other.name));
        Ok(losses)
    }
}
