//! Calls of values and methods, forces and budgets.

use tollgate_cost::{Amount, Builtin, Rate, Receiver};
use tollgate_ir::{OpKind, StructId, TextId};
use tollgate_vm::heap::HandleMember;

use super::{Analysis, RARELY};
use crate::domain::{Atom, Bound, Callable, Container, Contents, Join, Kind, Kinds, Object, State, Text, Tick, Value};
use crate::ledger::Cost;
use crate::reason::{Causes, Reason};

/// The most bytes in the message of a built-in error, less any name of a struct: a sentence and two clipped quotations.
const MESSAGE_BYTES: usize = 1024;

fn can_be_called(atom: &Atom) -> bool {
    match atom {
        Atom::Frozen(container) => matches!(container.kind, Kind::Closure(_)),
        Atom::Callable(_) | Atom::Unknown(_) => true,
        Atom::Tree(_) | Atom::Object(_) => false,
    }
}

impl<'a> Analysis<'a> {
    /// An operation that may run a function. If it gives `never`, all its failures have been recorded.
    pub(super) async fn call(&self, state: &mut State, kind: OpKind, operands: &[Value]) -> Value {
        match kind {
            OpKind::Force => Box::pin(self.force(state, &operands[0])).await,
            OpKind::CallFound(_) => self.call_value(state, &operands[0], &operands[1], &operands[2..]).await,
            OpKind::CallMethod(name) => {
                let found = self.find_method(state, &operands[0], name);
                Box::pin(self.call_value(state, &found, &operands[0], &operands[1..])).await
            }
            _ => self.call_value(state, &operands[0], &Value::never(), &operands[1..]).await,
        }
    }

    /// Takes one of `count` ways that a call may go.
    pub(super) fn one_way(&self, state: &State, count: usize) -> State {
        State { cost: self.ledger.way(&state.cost, 1.0 / count as f64), ..state.clone() }
    }

    /// Goes on from all the ways that have succeeded.
    pub(super) fn rejoin(&self, state: &mut State, ways: impl IntoIterator<Item = State>) -> Value {
        let ways = ways.into_iter().filter(|way| !way.value.is_never());
        let Some(joined) = ways.reduce(|one, other| self.joined(&one, &other)) else { return Value::never() };
        *state = joined;
        std::mem::take(&mut state.value)
    }

    /// Calls what [`find_method`](Self::find_method) gave for `receiver`, or any other value.
    pub(super) async fn call_value(
        &self,
        state: &mut State,
        callee: &Value,
        receiver: &Value,
        arguments: &[Value],
    ) -> Value {
        let callees: Vec<_> = callee.atoms.iter().filter(|atom| can_be_called(atom)).collect();
        if callees.is_empty() {
            return self.fail(state);
        }
        // `len` and `is_empty` are each one call whatever the receiver's type, so that a test of the answer narrows it.
        let builtin = |atom: &&Atom| {
            if let Atom::Callable(Callable::Builtin(at)) = atom { Some(Builtin::ALL[usize::from(*at)]) } else { None }
        };
        if let Some(all @ [first, _, ..]) = callees.iter().map(builtin).collect::<Option<Vec<_>>>().as_deref()
            && matches!(first.name(), "len" | "is_empty")
            && arguments.is_empty()
            && all.iter().all(|other| other.name() == first.name() && other.formula().is_empty())
        {
            self.charge(
                state,
                &Bound::exactly(all.iter().map(|&builtin| self.program.prices.base(builtin)).fold(0, u64::max)),
            );
            let sized = Value { kinds: Kinds::NONE, number: None, constant: None, ..receiver.clone() };
            return Some(self.builtin(state, *first, &[sized]))
                .filter(|value| !value.is_never())
                .unwrap_or_else(|| self.fail(state));
        }
        let mut ways = Vec::new();
        for atom in callees.iter().filter(|_| self.context.step(2)) {
            let mut own = self.one_way(state, callees.len());
            let callee = Value::from(Atom::clone(atom)).with_identity(callee.identity);
            own.value = self.call_atom(&mut own, &callee, receiver, arguments).await;
            ways.push(own);
        }
        self.rejoin(state, ways)
    }

    async fn call_atom(&self, state: &mut State, callee: &Value, receiver: &Value, arguments: &[Value]) -> Value {
        let (first, id, last) = match callee.atoms[0] {
            Atom::Callable(Callable::Function(id)) => (None, id, None),
            Atom::Callable(Callable::Method(id)) => {
                let declares = |own: StructId| self.program[own].methods.iter().any(|&(_, method)| method == id);
                (
                    Some(self.of_kind(state, receiver, |kind| matches!(kind, Kind::Struct(own) if declares(own)))),
                    id,
                    None,
                )
            }
            Atom::Frozen(ref closure) if let Kind::Closure(id) = closure.kind => (None, id, Some(callee.clone())),
            Atom::Callable(Callable::Builtin(index)) => {
                return Box::pin(self.call_builtin(state, Builtin::ALL[usize::from(index)], receiver, arguments)).await;
            }
            Atom::Callable(Callable::Constructor(id)) => return self.construct(state, id, arguments),
            Atom::Callable(Callable::Host(id)) => return self.call_host(state, id, arguments),
            Atom::Callable(Callable::HostMethod(id)) => return self.call_member(state, id, arguments),
            Atom::Unknown(ref causes) => return self.call_unknown(state, causes),
            Atom::Frozen(_) | Atom::Tree(_) | Atom::Object(_) => return self.fail(state),
        };
        let inputs: Vec<_> = first.into_iter().chain(arguments.iter().cloned()).chain(last).collect();
        if inputs.len() != self.program[id].inputs() {
            return self.fail(state);
        }
        Box::pin(self.call_function(state, id, inputs)).await
    }

    /// Allows for code of which nothing is known.
    pub(super) fn call_unknown(&self, state: &mut State, causes: &Causes) -> Value {
        self.charge(state, &Bound::open(causes.clone()));
        state.cost = self.ledger.unknown(&state.cost, causes);
        state.chaos = Some(causes.clone());
        let thrown = if self.has_throw { Value::unknown(causes) } else { Value::never() };
        self.raise(state, &thrown, RARELY);
        Value::unknown(causes)
    }

    async fn call_builtin(&self, state: &mut State, builtin: Builtin, receiver: &Value, arguments: &[Value]) -> Value {
        self.charge(state, &Bound::exactly(self.program.prices.base(builtin)));
        let is_method = !builtin.receivers().is_empty();
        let receiver = is_method.then(|| self.as_receiver(state, receiver, builtin.receivers()));
        if !builtin.takes(arguments.len()) || receiver.as_ref().is_some_and(Value::is_never) {
            return self.fail(state);
        }
        let arguments: Vec<_> = receiver.into_iter().chain(arguments.iter().cloned()).collect();
        match (builtin, builtin.walk(), &arguments[..]) {
            (Builtin::Force, _, [value]) => Box::pin(self.force(state, value)).await,
            (Builtin::Spawn, _, [function, arguments @ ..]) => self.spawn(state, function, arguments),
            (Builtin::Budget, _, [units, function]) => Box::pin(self.budget(state, units, function)).await,
            (_, Some(walk), [_, _, ..]) => Box::pin(self.walk(state, walk, &arguments)).await,
            _ => Some(self.builtin(state, builtin, &arguments))
                .filter(|value| !value.is_never())
                .unwrap_or_else(|| self.fail(state)),
        }
    }

    /// The part of a value that is of some types with builtin methods.
    pub(super) fn as_receiver(&self, state: &State, value: &Value, receivers: &[Receiver]) -> Value {
        match receivers {
            [Receiver::String] => value.only_text(),
            [Receiver::Time] => Value { constant: value.constant, ..value.only(Kinds::TIME) },
            [Receiver::Duration] => Value { constant: value.constant, ..value.only(Kinds::DURATION) },
            _ => self.of_kind(state, value, |kind| match kind {
                Kind::List => receivers.contains(&Receiver::List),
                Kind::Range => receivers.contains(&Receiver::Range),
                Kind::Map => receivers.contains(&Receiver::Map),
                Kind::Regex => receivers.contains(&Receiver::Regex),
                Kind::Struct(_)
                | Kind::Closure(_)
                | Kind::Thunk(_)
                | Kind::Spawned(_)
                | Kind::Handle(_)
                | Kind::Cell => false,
            }),
        }
    }

    fn construct(&self, state: &mut State, id: StructId, fields: &[Value]) -> Value {
        let count = self.program[id].fields.len();
        self.pay(state, Rate::Literal, &Bound::ONE);
        self.pay(state, Rate::Item, &count.max(fields.len()).into());
        if count == fields.len() {
            self.make(state, Contents::fixed(Kind::Struct(id), fields.iter().cloned()))
        } else {
            self.fail(state)
        }
    }

    /// The methods and functions that `receiver.name(…)` may call, or absent.
    pub(super) fn find_method(&self, state: &State, receiver: &Value, name: TextId) -> Value {
        let (program, context) = (self.program, self.context);
        let mut found = self.field(state, receiver, name).only_atoms(can_be_called);
        (found.constant, found.identity) = (None, 0);
        for atom in &receiver.atoms {
            let Some(Kind::Struct(id)) = self.kind_of(state, atom) else { continue };
            context.allowance.spend(program[id].methods.len() / 16);
            let method = program[id].methods.iter().find(|method| method.0 == name);
            found = method.map_or(found.clone(), |method| {
                found.join(&Atom::Callable(Callable::Method(method.1)).into(), context)
            });
        }
        for member in self.handle_members(state, receiver, name) {
            if let HandleMember::Method(id) = member {
                found = found.join(&Atom::Callable(Callable::HostMethod(id)).into(), context);
            }
        }
        for kind in Receiver::ALL {
            if let Some(builtin) = Builtin::method(kind, &program[name])
                && !self.as_receiver(state, receiver, &[kind]).is_never()
            {
                found = found.join(&builtin.into(), context);
            }
        }
        found.or(Kinds::ABSENT)
    }

    /// The map that a built-in error is caught as.
    fn error_map(&self, state: &mut State, message: Text, data: Option<Value>) -> Value {
        let kind = Text::of_bytes(&"arithmetic".len().into(), false);
        let fields = [("kind", kind), ("message", message)].map(|(key, text)| (self.context.name(key), text.into()));
        let plain = Contents::record(fields.clone());
        let contents = data.map_or(plain.clone(), |data| {
            let full = Contents::record(fields.into_iter().chain([(self.context.name("data"), data)]));
            let [plain, full] = [plain, full].map(|contents| contents.seal(self.context));
            Contents::clone(&Container::merge(&plain, &full, self.context, &mut Join))
        });
        self.make(state, contents)
    }

    /// Records that a built-in error with a message of the script's or the host's may be caught. It may have `data`.
    pub(super) fn may_raise_with(&self, state: &State, message: Text, data: Option<Value>) {
        let mut failed = state.clone();
        let error = self.error_map(&mut failed, message, data);
        self.raise(&failed, &error, RARELY);
    }

    /// What a handler receives.
    pub(super) fn catch(&self, state: &mut State) -> Value {
        let thrown = std::mem::take(&mut state.value);
        if !thrown.may_be(Kinds::ABSENT) {
            return thrown;
        }
        self.pay(state, Rate::Error, &Bound::ONE);
        let message = Text::of_bytes(&(MESSAGE_BYTES + 2 * self.longest_struct_name()).into(), true);
        // What the analysis has not followed may have failed an `assert` with any message.
        let message = state.chaos.as_ref().map_or(message, |causes| Text::of_bytes(&Bound::open(causes.clone()), true));
        let data = state.chaos.as_ref().map(Value::unknown);
        self.error_map(state, message, data).join(&thrown.without(Kinds::ABSENT), self.context)
    }

    pub(super) fn longest_struct_name(&self) -> usize {
        self.context.allowance.spend(self.program.structs.len() / 8);
        let handles = self.question.hosts.handle_kinds().iter().map(|kind| kind.name.len());
        self.program.structs.iter().map(|declared| self.program[declared.name].len()).chain(handles).max().unwrap_or(0)
    }

    async fn force(&self, state: &mut State, value: &Value) -> Value {
        let is_thunk = |atom: &Atom| {
            matches!(atom, Atom::Object(_)) && matches!(self.kind_of(state, atom), Some(Kind::Thunk(_)) | None)
        };
        let spawned_by = |atom: &Atom| match self.kind_of(state, atom) {
            Some(Kind::Spawned(function)) => Some(function),
            _ => None,
        };
        let spawned: Vec<_> = value.atoms.iter().filter_map(spawned_by).collect();
        let (thunks, mut others) = (value.only_atoms(is_thunk), value.clone());
        others.atoms.retain(|atom| !is_thunk(atom) && spawned_by(atom).is_none());
        let count = thunks.atoms.len() + spawned.len() + usize::from(!others.is_never());
        let mut ways = vec![State { value: others.clone(), ..self.one_way(state, count) }];
        if let Some(causes) = others.unknown_causes() {
            ways[0].value = self.call_unknown(&mut ways[0], causes);
        }
        for function in spawned.into_iter().filter(|_| self.context.step(2)) {
            let mut own = self.one_way(state, count);
            own.value = self.force_spawned(&mut own, function);
            ways.push(own);
        }
        for address in thunks.addresses().filter(|_| self.context.step(2)) {
            let kept = self.cell(state, &Atom::Object(address).into());
            ways.push(State { value: kept.without(Kinds::ABSENT), ..self.one_way(state, count) });
            if kept.may_be(Kinds::ABSENT) {
                let mut own = self.one_way(state, count);
                own.value = self.run_thunk(&mut own, address).await;
                ways.push(own);
            }
        }
        self.rejoin(state, ways)
    }

    async fn run_thunk(&self, state: &mut State, address: Tick) -> Value {
        let (thunk, object) = (Value::from(Atom::Object(address)), state.heap.get(address));
        let Some(Kind::Thunk(id)) = object.and_then(Object::body).map(|body| body.kind) else {
            return self.call_unknown(state, &self.context.cause(Reason::Nesting));
        };
        // Where nothing can catch a failure, the body runs to its end at most once, however many forces there are.
        let is_once = object.is_some_and(Object::is_single) && !self.place.get().is_guarded();
        let (before, earlier) = (std::mem::take(&mut state.cost), self.thrown.take());
        let value = Box::pin(self.call_function(state, id, vec![thunk.clone()])).await;
        if let Some(failed) = self.thrown.replace(earlier) {
            self.throw(State { cost: self.ledger.then(&before, &failed.cost), ..failed });
        }
        let mut inside = std::mem::replace(&mut state.cost, before);
        if is_once {
            let mut owing = State::default();
            inside.units = inside.units.eliminated(address);
            owing.debts.set(address, inside);
            self.take_debts(state, &owing);
        } else {
            state.cost = self.ledger.then(&state.cost, &inside);
        }
        if !value.is_never() {
            self.set_cell(state, &thunk, &value);
        }
        value
    }

    /// `budget(units, function)`. What `function` does costs no more than that even if the analysis cannot follow it.
    async fn budget(&self, state: &mut State, units: &Value, function: &Value) -> Value {
        let Some(units) = units.ints().map(|units| units.up.natural()) else { return self.fail(state) };
        let (before, earlier, place) = (std::mem::take(&mut state.cost), self.thrown.take(), self.place.get());
        let (entry, allowance) = (state.clone(), &self.context.allowance);
        // It may be cut short anywhere, which is as if every operation could fail.
        self.place.set(place.surviving());
        let reserved = allowance.reserve_half();
        let mut value = self.call_value(state, function, &Value::never(), &[]).await;
        let is_lost = allowance.is_spent();
        allowance.release(reserved);
        self.place.set(place.surviving());
        if is_lost {
            self.forget_unfinished_work();
            (*state, _) = (entry.clone(), self.thrown.take());
            value = self.call_unknown(state, &self.context.cause(Reason::Allowance));
        }
        self.may_fail(&entry);
        if !value.is_never() {
            self.may_fail(state);
        }
        let units_with_replies = units.plus(&self.replies_owed_after(&units));
        let within = |inside: &Cost| {
            let units = inside.units.min(&units_with_replies);
            let capped = self.ledger.repeated(
                inside,
                (units.mean() / inside.units.mean().max(1.0)).min(1.0),
                Some(&Bound::ONE),
                units,
            );
            self.ledger.then(&before, &capped)
        };
        if let Some(mut failed) = self.thrown.replace(earlier) {
            // To raise an error may itself use the budget up, and then a second is raised.
            self.pay(&mut failed, Rate::Error, &Bound::ONE);
            let odds = if value.is_never() { 1.0 } else { RARELY };
            self.throw(State { cost: self.ledger.way(&within(&failed.cost), odds), ..failed });
        }
        state.cost = within(&state.cost);
        self.place.set(place);
        value
    }
}
