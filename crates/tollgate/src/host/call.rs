//! What a host function can reach while it runs.

use std::any::{Any, type_name};
use std::fmt;

use tollgate_cost::Halt;
use tollgate_vm::Machine;
use tollgate_vm::fault::{self, Fault};
use tollgate_vm::value::{Tag, Value as Raw};

use super::Function;
use crate::convert::Refusal;
use crate::door::Plans;
use crate::vm::place;
use crate::{Declaration, ErrorKind, FromScript, HostError, ToScript, Value};

/// The call of a host function that is in progress. A closure gets it by taking `&mut Call` as its first parameter.
///
/// ```
/// use tollgate::{Call, Engine, HostError, Limits, Price, Vm};
///
/// struct Audit(Vec<String>);
///
/// let log = |call: &mut Call, line: String| -> Result<(), HostError> {
///     call.charge(10 * line.lines().count() as u64)?;
///     call.state::<Audit>()?.0.push(line);
///     Ok(())
/// };
/// let engine = Engine::builder().function("log", Price::flat(50), log).build();
/// let mut vm = Vm::new(&engine.compile("rule.toll", "log('approved')")?, Limits::default());
/// vm.set_state(Audit(Vec::new()));
/// vm.run::<()>(&())?;
/// assert_eq!(vm.state::<Audit>().unwrap().0, ["approved"]);
/// # Ok::<(), tollgate::Error>(())
/// ```
pub struct Call<'vm> {
    pub(super) machine: &'vm mut Machine,
    state: Option<&'vm mut (dyn Any + Send)>,
    /// What the host has lent for this step.
    lent: Option<&'vm mut (dyn Any + Send)>,
    declared: &'vm Declaration,
    /// How many arguments come before the declared ones.
    receivers: usize,
    /// What the function has charged or tried to.
    pub(crate) charged: u64,
    /// Why a charge was refused. It ends the call whatever the function then replies.
    pub(super) refused: Option<Halt>,
    /// That of its request, if it comes to have one.
    pub(crate) id: u64,
    pub(crate) is_left_open: bool,
}

impl<'vm> Call<'vm> {
    pub(crate) fn new(machine: &'vm mut Machine, function: &'vm Function) -> Self {
        let (declared, receivers) = (&function.declared, function.receivers);
        Self {
            machine,
            state: None,
            lent: None,
            declared,
            receivers,
            charged: 0,
            refused: None,
            id: 0,
            is_left_open: false,
        }
    }

    pub(crate) fn with_states(
        self,
        state: Option<&'vm mut (dyn Any + Send)>,
        lent: Option<&'vm mut (dyn Any + Send)>,
    ) -> Self {
        Self { state, lent, ..self }
    }

    /// Pays for more work, before it is done. If this fails, the script has run out or been cancelled, and the function
    /// should return; its reply is then ignored.
    pub fn charge(&mut self, units: u64) -> Result<(), HostError> {
        if self.refused.is_none() {
            self.charged = self.charged.saturating_add(units);
            self.refused = self.machine.runtime.till.account.add(units).err();
        }
        self.refused.map_or(Ok(()), |halt| Err(HostError::fault(halt.into())))
    }

    /// What the run has cost so far, this call's price included.
    pub fn cost(&self) -> u64 {
        self.machine.cost()
    }

    /// How much more may be charged before the limit, or a `budget` around the call, runs out.
    pub fn remaining(&self) -> u64 {
        let meter = &self.machine.runtime.till.account.meter;
        meter.deadline() - meter.total()
    }

    /// The [`id`](crate::Request::id) that its request would have. This is for JavaScript.
    #[doc(hidden)]
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Makes a request of this call, and has the body's reply ignored. The run must be one that is stepped. This is for
    /// JavaScript, where nothing tells that a function is async until it has returned a promise.
    #[doc(hidden)]
    pub fn leave_open(&mut self) {
        self.is_left_open = true;
    }

    /// What the host has lent by [`Vm::finish_with`](crate::Vm::finish_with) or its like, or else what
    /// [`Vm::set_state`](crate::Vm::set_state) was given. If neither is an `S`, the error ends the run with kind
    /// [`Usage`](ErrorKind::Usage).
    pub fn state<S: Any>(&mut self) -> Result<&mut S, HostError> {
        [&mut self.lent, &mut self.state].into_iter().flatten().find_map(|state| state.downcast_mut()).ok_or_else(
            || {
                let message = format!(
                    "`{}` needs state of type `{}`, which the VM was not given",
                    self.declared.name,
                    type_name::<S>()
                );
                HostError::ending(ErrorKind::Usage, message)
            },
        )
    }

    pub(super) fn argument<T: FromScript>(&mut self, index: usize) -> Result<T, HostError> {
        let value = self.machine.host_arguments()[index];
        T::from_heap(&mut self.machine.runtime, value).map_err(|refusal| self.wrong_argument(index, refusal))
    }

    /// Every argument, for a request.
    pub(crate) fn arguments(&mut self) -> impl Iterator<Item = Result<Value, HostError>> {
        (0..self.machine.host_arguments().len()).map(|index| self.argument(index))
    }

    /// Checks an argument against the schema of its parameter, in the form in which the host gets it.
    pub(super) fn hold_to_schema(&mut self, index: usize) -> Result<(), HostError> {
        let position = index - self.receivers;
        let Some(schema) = self.declared.parameter_at(position).and_then(|it| it.fit.as_ref()) else { return Ok(()) };
        let (rules, mut value) = (schema.rules(), self.machine.host_arguments()[index]);
        if value.tag == Tag::Null && self.declared.arity.is_optional(position) {
            return Ok(());
        }
        let fitted = rules.admit(value, None, &self.machine.runtime.heap, &mut Plans::default());
        let Err(refusal) = fitted else { return Ok(()) };
        // It may hold a struct, a range or a time, which has another form for the host.
        let Ok(data) = self.argument::<Value>(index) else { return Err(self.wrong_argument(index, refusal)) };
        value = place(self.machine, |runtime| data.to_heap(runtime)).map_err(|why| self.wrong_argument(index, why))?;
        let fitted = rules.admit(value, None, &self.machine.runtime.heap, &mut Plans::default());
        fitted.map_err(|refusal| self.wrong_argument(index, refusal))
    }

    #[cold]
    fn wrong_argument(&self, index: usize, refusal: Refusal) -> HostError {
        let index = index.saturating_sub(self.receivers);
        let name = self.declared.parameter_at(index).map(|it| &it.name).filter(|name| !name.is_empty());
        let name = name.cloned().unwrap_or_else(|| format!("argument {}", index + 1));
        HostError::fault(refusal.into_misfit().map_or_else(
            |fault| fault,
            |misfit| {
                Fault::new(fault::ErrorKind::Type, format!("`{}`, {}", self.declared.name, misfit.describe(&name)))
            },
        ))
    }

    pub(super) fn give(&mut self, reply: &impl ToScript) -> Result<Raw, HostError> {
        place(self.machine, |runtime| reply.to_heap(runtime)).map_err(|refusal| match refusal.into_misfit() {
            Ok(misfit) => HostError::new(format_args!("`{}`, {}", self.declared.name, misfit.describe("reply"))),
            Err(fault) => HostError::fault(fault),
        })
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Call")
            .field("function", &self.declared.name)
            .field("cost", &self.cost())
            .finish_non_exhaustive()
    }
}
