//! A call that the host makes once the top level has run.
//!
//! Any number of calls may have come before it, of any function that the script exports, and each may have failed midway.
//! That is a loop with no limit on its passes, so the call is analysed from the state that such a loop leaves.

use tollgate_ir::{Export, Operand};

use super::blocks::{Paths, Target};
use super::inputs::From;
use super::loops::Body;
use super::{Analysis, Place};
use crate::Call;
use crate::domain::{Atom, Bound, Callable, Kind, Kinds, State, Table, Value};
use crate::ledger::Cost;
use crate::reason::Reason;

impl<'a> Analysis<'a> {
    fn exported(&self, state: &State, export: Export) -> Value {
        match export {
            Export::Global { id, .. } => self.cell(state, &Atom::Object(id.0).into()).without(Kinds::ABSENT),
            Export::Constant(constant) => self.operand(state, Operand::Constant(constant)),
            Export::Module(_) => Value::never(),
        }
    }

    fn declared_arguments(&self, call: Call<'_>) -> Vec<Value> {
        (0..call.arguments.len()).map(|at| self.identified(self.input(From::Argument(at)))).collect()
    }

    /// The state after the call, with its result and its own cost alone.
    pub(super) async fn call_from_host(&self, loaded: State, call: Call<'a>) -> State {
        let (count, place) = (Bound::open(self.context.cause(Reason::EarlierCalls)), self.place.get());
        let loaded = State { value: Value::never(), ..loaded };
        let settled = self.settle(&loaded, &Body::HostCall(call), &count, None).await;
        let ready = self.conclude(&loaded, settled, Some(Target::Done)).remove(&Target::Done).unwrap_or(loaded);
        let mut state = State { cost: Cost::default(), debts: Table::default(), witness: None, ..ready };
        self.thrown.take();
        let function = self.exported(&state, call.function);
        let span = self.called_functions(&function).next().map_or(place.span, |(id, _)| self.program[id].span);
        self.place.set(Place { span, ..place });
        state.value = self.call_value(&mut state, &function, &Value::never(), &self.declared_arguments(call)).await;
        state
    }

    /// The script's own functions among what a value may be.
    fn called_functions<'v>(&self, value: &'v Value) -> impl Iterator<Item = (tollgate_ir::FunctionId, &'v Atom)> {
        value.atoms.iter().filter_map(|atom| match atom {
            Atom::Callable(Callable::Function(id)) => Some((*id, atom)),
            Atom::Frozen(closure) if let Kind::Closure(id) = closure.kind => Some((id, atom)),
            _ => None,
        })
    }

    /// One of the earlier calls.
    pub(super) async fn any_call_from_host(&self, state: State, call: Call<'a>) -> Paths {
        let mut after = Some(state.clone());
        self.place.set(self.place.get().surviving());
        for &export in call.exports.values().filter(|_| self.context.step(1)) {
            let function = self.exported(&state, export);
            let callees = self.called_functions(&function).map(|(id, atom)| (atom, self.program[id].parameters));
            let unknown = function.atoms.last().filter(|_| function.unknown_causes().is_some()).map(|atom| (atom, 0));
            for (callee, parameters) in callees.chain(unknown).collect::<Vec<_>>() {
                let arguments = match export == call.function {
                    true => self.declared_arguments(call),
                    false => (0..parameters).map(|_| self.identified(self.input(From::OtherCall))).collect(),
                };
                let mut own = state.clone();
                if !self.call_value(&mut own, &callee.clone().into(), &Value::never(), &arguments).await.is_never() {
                    self.join(&mut after, own);
                }
                self.thrown
                    .take()
                    .into_iter()
                    .for_each(|failed| self.join(&mut after, State { value: Value::never(), ..failed }));
            }
        }
        after.map(|after| (Target::Again, after)).into_iter().collect()
    }
}
