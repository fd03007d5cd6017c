//! A call that the host makes once the top level has run.
//!
//! Any number of calls may have come before it, of any function that the script exports, and each may have failed midway.
//! A callback that the host may have kept is not followed: it may have changed anything.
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
        self.note_given(&loaded, &loaded.value);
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

    /// Notes if the host is given a function, which it could keep as a callback.
    pub(super) fn note_given(&self, state: &State, value: &Value) {
        if self.question.call.is_some() && !self.has_given_function.get() {
            self.has_given_function.set(self.may_hold_function(state, value));
        }
    }

    /// Whether one of the script's functions may lie in a value, at any depth.
    pub(super) fn may_hold_function(&self, state: &State, value: &Value) -> bool {
        let (mut pending, mut seen) = (value.atoms.to_vec(), std::collections::BTreeSet::new());
        while let Some(atom) = pending.pop() {
            let held = match &atom {
                _ if !self.context.step(1) || self.unknown_in(state, &atom).is_some() => return true,
                Atom::Callable(Callable::Function(_)) | Atom::Unknown(_) => return true,
                Atom::Frozen(container) if matches!(container.kind, Kind::Closure(_)) => return true,
                Atom::Frozen(container) => Some(container),
                Atom::Object(address) => state.heap.get(*address).map(|object| &object.all),
                Atom::Tree(tree) => self.patch(state, tree).map(|patch| &patch.all),
                Atom::Callable(_) => None,
            };
            let held = held.filter(|it| !matches!(it.kind, Kind::Thunk(_)) && seen.insert(std::rc::Rc::as_ptr(it)));
            pending.extend(
                held.into_iter().flat_map(|container| container.held()).flat_map(|it| it.atoms.iter().cloned()),
            );
        }
        false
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
                let result = self.call_value(&mut own, &callee.clone().into(), &Value::never(), &arguments).await;
                if !result.is_never() {
                    self.note_given(&own, &result);
                    self.join(&mut after, own);
                }
                self.thrown
                    .take()
                    .into_iter()
                    .for_each(|failed| self.join(&mut after, State { value: Value::never(), ..failed }));
            }
        }
        if self.has_given_function.get() {
            let mut own = state.clone();
            self.call_unknown(&mut own, &self.context.cause(Reason::EarlierCalls));
            self.thrown.take();
            self.join(&mut after, own);
        }
        after.map(|after| (Target::Again, after)).into_iter().collect()
    }
}
