//! Calls, forces and budgets. A function is analysed afresh at each call.

use std::sync::Arc;

use tollgate_cost::{Builtin, Rate, Receiver};
use tollgate_ir::{FunctionId, HostId, HostName, Local, StructId, TextId};

use super::builtins::as_receiver;
use super::loops::Target;
use super::{Analysis, Place, RARELY};
use crate::domain::{Address, Atom, Bound, Heap, Kind, Kinds, Locals, Object, State, Text, Value};
use crate::ledger::{Aim, Cost};
use crate::outline::USUAL_SIZE;
use crate::reason::{Cause, Reason};
use crate::rough;

/// A function that is entered this often at once is taken to be recursive. A helper that takes a callback may well be
/// entered again from that callback.
const MOST_ACTIVATIONS: u8 = 5;

/// The most bytes in the message of a built-in error, less any name of a struct: a sentence and two clipped quotations.
const MESSAGE_BYTES: usize = 1024;
const USUAL_MESSAGE_BYTES: usize = 48;

impl Analysis<'_> {
    /// Goes each of several ways, and joins them.
    fn any_way<Way>(
        &mut self,
        state: &mut State,
        ways: Vec<Way>,
        mut go: impl FnMut(&mut Self, &mut State, Way) -> Value,
    ) -> Value {
        let (count, mut joined) = (ways.len(), None);
        for way in ways {
            if count == 1 {
                return go(self, state, way);
            }
            if self.allowance.is_spent() {
                break;
            }
            self.allowance.spend(1 + state.locals.len() / 8);
            let mut own = state.clone();
            own.cost.mass /= count as f64;
            own.value = go(self, &mut own, way);
            if own.value.is_never() { self.fail(&own, RARELY) } else { self.join(&mut joined, own) }
        }
        let Some(joined) = joined else { return Value::never() };
        *state = joined;
        std::mem::take(&mut state.value)
    }

    /// `inputs` are the arguments, and then for a closure or thunk, itself.
    pub(super) fn call_function(&mut self, state: &mut State, id: FunctionId, inputs: Vec<Value>) -> Value {
        let active = self.activations[id.index()];
        if active >= MOST_ACTIVATIONS || active > 0 && self.recursive.contains(&id) {
            return self.recur(state, id);
        }
        let mut entry = State { locals: Locals::default(), ..state.clone() };
        (0..).zip(inputs).for_each(|(index, input)| entry.locals.set(Local(index), input));
        let context = self.next_site();
        let (place, earlier) = (self.place, self.thrown.take());
        self.place.context = context;
        self.activations[id.index()] += 1;
        let mut exits = crate::with_stack(|| self.run_function(id, entry));
        self.activations[id.index()] -= 1;
        (self.place, self.thrown) = (place, earlier);
        if let Some(thrown) = exits.remove(&Target::Escape) {
            self.throw(State { locals: state.locals.clone(), ..thrown });
        }
        let Some(returned) = exits.remove(&Target::Return) else {
            state.cost.mass = 0.0;
            return Value::never();
        };
        *state = State { locals: std::mem::take(&mut state.locals), ..returned };
        std::mem::take(&mut state.value)
    }

    fn recur(&mut self, state: &mut State, id: FunctionId) -> Value {
        self.recursive.insert(id);
        let function = &self.program[id];
        let cause = self.reasons.cause(Reason::Recursion(self.place.span, Arc::clone(&self.program[function.name])));
        self.obstacle.get_or_insert(cause);
        if self.aim == Aim::Typical {
            self.allowance.spend(function.blocks.len());
            self.charge(state, &Bound::count((rough::own_cost(function) * USUAL_SIZE as f64) as u64));
        }
        self.call_unknown(state, cause)
    }

    fn call_unknown(&mut self, state: &mut State, cause: Cause) -> Value {
        self.charge(state, &Bound::open(cause));
        let anything = self.havoc(state, cause);
        if self.place.guarded {
            self.raise(state, anything.clone(), RARELY);
        }
        anything
    }

    /// The possibilities of a value that can be called.
    fn callable(&self, heap: &Heap, value: &Value) -> Vec<Atom> {
        let can_be_called = |atom: &Atom| match *atom {
            Atom::Object(address) => heap.get(address).is_some_and(|object| matches!(object.kind, Kind::Closure(_))),
            Atom::Regex(_) => false,
            _ => true,
        };
        value.atoms.iter().copied().filter(can_be_called).collect()
    }

    pub(super) fn call_value(&mut self, state: &mut State, callee: &Value, arguments: &[Value]) -> Value {
        self.call_found(state, callee, &Value::never(), arguments)
    }

    /// Calls what [`find_method`](Self::find_method) gave, or any other value.
    pub(super) fn call_found(
        &mut self,
        state: &mut State,
        callee: &Value,
        receiver: &Value,
        arguments: &[Value],
    ) -> Value {
        self.any_way(state, self.callable(&state.heap, callee), |this, state, callee| {
            let (first, id, last) = match callee {
                Atom::Function(id) => (None, id, None),
                Atom::Method(id) => (Some(this.with_method(&state.heap, receiver, id)), id, None),
                Atom::Object(address) => match state.heap.get(address).map(|closure| closure.kind) {
                    Some(Kind::Closure(id)) => (None, id, Some(address.into())),
                    _ => return Value::never(),
                },
                Atom::Builtin(index) => {
                    return this.call_by_value(state, Builtin::ALL[usize::from(index)], receiver, arguments);
                }
                Atom::Constructor(id) => return this.construct(state, id, arguments),
                Atom::Host(id) => return this.call_host(state, id, arguments),
                Atom::Unknown(cause) => return this.call_unknown(state, cause),
                Atom::Regex(_) => return Value::never(),
            };
            let inputs: Vec<_> = first.into_iter().chain(arguments.iter().cloned()).chain(last).collect();
            if inputs.len() == this.program[id].inputs() {
                this.call_function(state, id, inputs)
            } else {
                Value::never()
            }
        })
    }

    /// The part of a receiver that has this method.
    fn with_method(&self, heap: &Heap, receiver: &Value, method: FunctionId) -> Value {
        let declares = |id: StructId| self.program[id].methods.iter().any(|&(_, declared)| declared == method);
        super::containers::only(heap, receiver, |kind| matches!(kind, Kind::Struct(id) if declares(id)))
    }

    fn call_by_value(&mut self, state: &mut State, builtin: Builtin, receiver: &Value, arguments: &[Value]) -> Value {
        self.charge(state, &Bound::count(self.program.prices.base(builtin)));
        if !builtin.takes(arguments.len()) {
            return Value::never();
        }
        let parts = builtin.receivers().iter().map(|&kind| as_receiver(&state.heap, receiver, kind));
        let receiver = parts.reduce(|a, b| a.join(&b));
        self.call_builtin(state, builtin, receiver.into_iter().chain(arguments.iter().cloned()).collect())
    }

    fn construct(&mut self, state: &mut State, id: StructId, fields: &[Value]) -> Value {
        let count = self.program[id].fields.len();
        self.pay(state, Rate::Literal, &Bound::ONE);
        self.pay(state, Rate::Item, &count.max(fields.len()).into());
        if count == fields.len() {
            self.allocate(state, Object::new(Kind::Struct(id), fields.iter().cloned()))
        } else {
            Value::never()
        }
    }

    fn call_host(&mut self, state: &mut State, id: HostId, arguments: &[Value]) -> Value {
        let (hosts, mut size) = (self.setting.hosts, Bound::ZERO);
        for argument in arguments {
            self.charge(state, &self.handover_price(&state.heap, argument));
            let bytes = argument.text.as_ref().map_or(Bound::ZERO, |text| text.bytes.clone());
            size = size.plus(&self.len_of(&state.heap, argument).max(&bytes));
        }
        let mut price = Bound::count(hosts.price(id, self.usual(size.clone()).size()));
        price.cause = size.cause;
        self.charge(state, &price);
        let name: Arc<str> = hosts.name(HostName::Function(id)).into();
        if self.place.guarded {
            let (mut failed, cause) = (state.clone(), self.reasons.cause(Reason::HostError(name)));
            let error = self.error_map(&mut failed, Text::of_bytes(&Bound::open(cause)));
            self.raise(&failed, error, RARELY);
        }
        self.host_data(state, HostName::Function(id))
    }

    /// The methods and functions that `receiver.name(…)` may call.
    pub(super) fn find_method(&mut self, heap: &Heap, receiver: &Value, name: TextId) -> Value {
        let (program, held) = (self.program, self.field(heap, receiver, name));
        let mut atoms = self.callable(heap, &held);
        // Anything else that is held there is found too, and fails only when it is called.
        let kinds = Kinds::NULL.when(!held.is_only(Kinds::ABSENT));
        for (_, object) in heap.objects(receiver) {
            let methods = if let Kind::Struct(id) = object.kind { &program[id].methods[..] } else { &[] };
            self.allowance.spend(methods.len() / 16);
            atoms.extend(methods.iter().find(|&&(declared, _)| declared == name).map(|&(_, id)| Atom::Method(id)));
        }
        let types = Receiver::ALL.into_iter().filter(|&kind| !as_receiver(heap, receiver, kind).is_never());
        atoms.extend(types.filter_map(|kind| Builtin::method(kind, &program[name])).map(Atom::from));
        atoms.sort();
        atoms.dedup();
        Value { kinds, atoms: atoms.into(), ..Value::never() }
    }

    /// The map that a built-in error is caught as.
    pub(super) fn error_map(&mut self, state: &mut State, message: Text) -> Value {
        let kind = Text::ascii(&"arithmetic".len().into());
        let fields = [("kind", kind), ("message", message)].map(|(key, text)| (self.name(&key.into()), text.into()));
        self.allocate(state, Object::record(fields))
    }

    /// What a handler receives.
    pub(super) fn catch(&mut self, state: &mut State) -> Value {
        let thrown = std::mem::take(&mut state.value);
        if !thrown.may_be(Kinds::ABSENT) {
            return thrown;
        }
        let bytes = if self.aim == Aim::Worst { MESSAGE_BYTES + 2 * self.longest_type } else { USUAL_MESSAGE_BYTES };
        self.error_map(state, Text::of_bytes(&bytes.into())).join(&thrown.without(Kinds::ABSENT))
    }

    pub(super) fn force(&mut self, state: &mut State, value: &Value) -> Value {
        let thunks = super::containers::only(&state.heap, value, |kind| matches!(kind, Kind::Thunk(_)));
        let mut others = value.clone();
        others.atoms.retain(|atom| !thunks.atoms.contains(atom));
        let ways = thunks.addresses().map(Some).chain((!others.is_never()).then_some(None)).collect();
        self.any_way(state, ways, |this, state, thunk| match (thunk, others.unknown()) {
            (Some(thunk), _) => this.force_thunk(state, thunk),
            (None, Some(cause)) => this.call_unknown(state, cause).join(&others),
            (None, None) => others.clone(),
        })
    }

    fn force_thunk(&mut self, state: &mut State, address: Address) -> Value {
        let Some((Kind::Thunk(id), thunk)) = state.heap.get(address).map(|thunk| (thunk.kind, thunk.clone())) else {
            return Value::never();
        };
        let kept = thunk.items.without(Kinds::ABSENT);
        if !thunk.items.may_be(Kinds::ABSENT) {
            return kept;
        }
        // Where nothing can catch a failure, the body runs to its end at most once, however many forces there are.
        let once = !thunk.many && !self.place.guarded;
        let ways = if kept.is_never() { vec![true] } else { vec![false, true] };
        self.any_way(state, ways, |this, state, runs| {
            let value = match runs {
                false => kept.clone(),
                true if once => this.apart(
                    state,
                    |this, state| this.call_function(state, id, vec![address.into()]),
                    |state, cost| state.owe(address, cost),
                ),
                true => this.call_function(state, id, vec![address.into()]),
            };
            if let Some(now) = state.heap.get(address).filter(|_| !value.is_never()) {
                let items = if thunk.many { now.items.join(&value) } else { value.clone() };
                this.write(state, address, Object { items, ..Object::clone(now) });
            }
            value
        })
    }

    /// Runs something and has `account` deal with its cost. A failure inside it pays in the usual way.
    fn apart(
        &mut self,
        state: &mut State,
        run: impl FnOnce(&mut Self, &mut State) -> Value,
        account: impl FnOnce(&mut State, Cost),
    ) -> Value {
        let (before, earlier) = (state.cost, self.thrown.take());
        state.cost = Cost { mass: before.mass, ..Cost::FREE };
        let value = run(self, state);
        let inside = std::mem::replace(&mut state.cost, before);
        state.cost.mass = inside.mass;
        account(state, inside);
        if let Some(mut failed) = std::mem::replace(&mut self.thrown, earlier) {
            failed.cost = Cost { mass: failed.cost.mass, ..self.add_cost(before, failed.cost) };
            self.throw(failed);
        }
        value
    }

    /// `budget(units, function)`
    pub(super) fn budget(&mut self, state: &mut State, units: &Value, function: &Value) -> Value {
        let Some(most) = units.ints().map(|units| units.up.limit().map_or(f64::INFINITY, |most| most.max(0) as f64))
        else {
            return Value::never();
        };
        let (before, earlier, place) = (state.cost, self.thrown.take(), self.place);
        state.cost = Cost { mass: before.mass, ..Cost::FREE };
        // It may be cut short anywhere, which is as if every operation could fail.
        self.place = Place { guarded: true, ..place };
        self.fail(state, RARELY);
        let value = self.call_value(state, function, &[]);
        self.fail(state, if value.is_never() { 1.0 } else { RARELY });
        self.place.guarded = place.guarded;
        let mut failed = std::mem::replace(&mut self.thrown, earlier);
        for end in failed.iter_mut().chain([&mut *state]) {
            let inside = self.ledger.reduced(end.cost, most, place.span);
            end.cost = Cost { mass: inside.mass, ..self.add_cost(before, inside) };
        }
        if let Some(mut failed) = failed {
            self.pay(&mut failed, Rate::Error, &Bound::ONE);
            self.throw(failed);
        }
        if value.is_never() {
            state.cost.mass = 0.0;
        }
        value
    }
}
