//! What each operation of the graph that runs no function does to a state.

use tollgate_cost::{Rate, Work};
use tollgate_ir::{BinaryOperator, Constant, Local, Missing, OpKind, Operand, Test};

use super::Analysis;
use super::constants::Operation;
use super::identities::{Selector, Term};
use crate::domain::{Atom, Bound, Callable, Contents, Interval, Kind, Kinds, State, Value};
use crate::reason::Reason;

/// What reading a member gives, when it may be absent.
fn or_else(found: Value, missing: Missing) -> Value {
    match missing {
        Missing::Absent => found,
        Missing::Null => found.without(Kinds::ABSENT).or(Kinds::NULL.when(found.may_be(Kinds::ABSENT))),
        Missing::Error | Missing::NoMatch => found.without(Kinds::ABSENT),
    }
}

impl Analysis<'_> {
    pub(super) fn operand(&self, state: &State, operand: Operand) -> Value {
        let callable = |callable| Atom::Callable(callable).into();
        match operand {
            Operand::Local(local) => match state.locals.get(local.0) {
                Some(value) => state.resolve(value),
                None => Value::unknown(&self.context.cause(Reason::Allowance)),
            },
            Operand::Constant(Constant::Null) => Value::null(),
            Operand::Constant(Constant::Bool(truth)) => Value::truth(truth, !truth),
            Operand::Constant(Constant::Int(int)) => self.number(int.into()),
            Operand::Constant(Constant::Float(float)) => self.number(float.into()),
            Operand::Constant(Constant::Decimal(id)) => self.number(self.program[id].into()),
            Operand::Constant(Constant::String(text)) => self.text(text),
            Operand::Constant(Constant::Function(id)) => callable(Callable::Function(id)),
            Operand::Constant(Constant::Builtin(builtin)) => builtin.into(),
            Operand::Constant(Constant::Struct(id)) => callable(Callable::Constructor(id)),
            Operand::Constant(Constant::Host(id)) => callable(Callable::Host(id)),
        }
    }

    /// The value of an operation; `null` for one that gives none. `built` is its first operand if that is a list or map
    /// which is still being made.
    pub(super) fn operate(&self, state: &mut State, kind: OpKind, operands: &[Value], built: Option<Local>) -> Value {
        let (program, context) = (self.program, self.context);
        if let Some(value) = Operation::of(kind).and_then(|operation| self.worked_out(state, operation, operands)) {
            return value;
        }
        let done = |possible: bool| Value::from(Kinds::NULL.when(possible));
        let global = |id: tollgate_ir::GlobalId| Value::from(Atom::Object(id.0));
        let all = || operands.iter().cloned();
        match kind {
            OpKind::Charge | OpKind::StartLoop | OpKind::EndLoops(_) | OpKind::StartItems => done(true),
            OpKind::Probe(_) => done(true),
            OpKind::Copy => operands[0].clone(),
            OpKind::Unary(operator) => self.unary(state, operator, &operands[0]),
            OpKind::Binary(operator) => self.binary(state, operator, &operands[0], &operands[1]),
            OpKind::GetGlobal(id) => self.cell(state, &global(id)).without(Kinds::ABSENT),
            OpKind::SetGlobal(id) | OpKind::DefineGlobal(id) => done(self.set_cell(state, &global(id), &operands[0])),
            OpKind::IsDefined(id) => {
                let content = self.cell(state, &global(id));
                Value::truth(!content.is_only(Kinds::ABSENT), content.may_be(Kinds::ABSENT))
            }
            OpKind::NewCell => {
                self.make(state, Contents::holder(Kind::Cell, all().next().unwrap_or(Kinds::ABSENT.into())))
            }
            OpKind::GetCell => self.cell(state, &operands[0]).without(Kinds::ABSENT),
            OpKind::SetCell | OpKind::DefineCell => done(self.set_cell(state, &operands[0], &operands[1])),
            OpKind::GetCapture(index) | OpKind::FieldAt(index) => self.position(state, &operands[0], index),
            OpKind::GetCapturedCell(index) => {
                self.cell(state, &self.position(state, &operands[0], index)).without(Kinds::ABSENT)
            }
            OpKind::SetCapturedCell(index) => {
                let cell = self.position(state, &operands[0], index);
                done(self.set_cell(state, &cell, &operands[1]))
            }
            OpKind::NewClosure(id) => self.make(state, Contents::fixed(Kind::Closure(id), all())),
            OpKind::NewThunk(id) => {
                self.make(state, Contents { items: Kinds::ABSENT.into(), ..Contents::fixed(Kind::Thunk(id), all()) })
            }
            OpKind::NewList => {
                let list = self.make(state, Contents::tuple(all().collect(), context));
                self.with_constant_list(list, operands.iter())
            }
            OpKind::NewRecord(keys) => {
                let fields: Vec<_> = program[keys].iter().map(|&key| self.name(key)).zip(all()).collect();
                let record = self.make(state, Contents::record(fields.iter().cloned()));
                self.with_constant_map(record, &fields)
            }
            OpKind::NewStruct(id) => self.make(state, Contents::fixed(Kind::Struct(id), all())),
            OpKind::Append => {
                done(self.add_items(state, &operands[0], built, Contents::tuple(all().skip(1).collect(), context)))
            }
            OpKind::Extend => {
                let Some(source) = self.sequence(state, &operands[1]) else { return Value::never() };
                self.charge(state, &self.work(Work::JoiningLists(source.len.up.clone())));
                done(self.add_items(state, &operands[0], built, Contents::clone(&source)))
            }
            OpKind::Merge => done(self.merge(state, &operands[0], built, &operands[1])),
            OpKind::Show(format) => self.show(state, &operands[0], format.map(|id| program[id])),
            OpKind::Concat => self.concat(state, operands),
            OpKind::GetField(name, missing) => {
                if let Some(found) = self.field_of_handles(state, &operands[0], name) {
                    return or_else(found, missing);
                }
                let found = or_else(self.field(state, &operands[0], name), missing);
                if matches!(missing, Missing::Error | Missing::NoMatch) {
                    self.witness_field(state, &operands[0], name);
                }
                found
            }
            OpKind::SetField(name) => done(self.set_field(state, &operands[0], built, name, &operands[1])),
            OpKind::GetIndex(missing) => {
                let price = self.index_price(state, &operands[0], &operands[1]);
                self.charge(state, &price);
                or_else(self.index(state, &operands[0], &operands[1]), missing)
            }
            OpKind::SetIndex => done(self.set_index(state, &operands[0], built, &operands[1], &operands[2])),
            OpKind::CallBuiltin(builtin) => self.builtin(state, builtin, operands),
            OpKind::AssertComparison => self.builtin(state, tollgate_cost::Builtin::Assert, &operands[2..]),
            OpKind::FindMethod(name, missing) => {
                let found = or_else(self.find_method(state, &operands[0], name), missing);
                // Null has no methods.
                let is_tested = missing == Missing::Error && operands[0].may_be(Kinds::NULL) && !found.is_never();
                let narrower = is_tested.then(|| self.supposing(state, Test::Null, &operands[0], false)).flatten();
                narrower.into_iter().for_each(|narrower| *state = narrower);
                found
            }
            OpKind::IsKeyed => {
                let keyed = self.of_kind(state, &operands[0], |kind| matches!(kind, Kind::Map | Kind::Struct(_)));
                Value::truth(!keyed.is_never(), true)
            }
            OpKind::IsBetween { inclusive } => {
                let [number, low, high] = [0, 1, 2].map(|at| operands[at].clone());
                for end in [&low, &high] {
                    let price = self.comparison_price(state, BinaryOperator::Less, &number.only(Kinds::NUMBER), end);
                    self.charge(state, &price);
                }
                let below = if inclusive { BinaryOperator::LessEqual } else { BinaryOperator::Less };
                let tests = [
                    self.comparison(BinaryOperator::GreaterEqual, &number, &low),
                    self.comparison(below, &number, &high),
                ];
                let may_fail = !number.is_only(Kinds::NUMBER) || tests.iter().any(|test| test.may_be(Kinds::FALSE));
                let answer = Value::truth(tests.iter().all(|test| test.may_be(Kinds::TRUE)), may_fail);
                self.defined_as(answer, Term::Between([number, low, high], below))
            }
            OpKind::Rest { before, after } => {
                let Some(list) = self.contents(state, &operands[0], Kind::List) else { return Value::never() };
                let taken = f64::from(before) + f64::from(after);
                let len = list.len.meet(&Interval::between(taken, f64::INFINITY)).offset(-taken);
                self.pay(state, Rate::ItemsCopied, &len.up);
                self.make(state, list.selection(len, context))
            }
            OpKind::StartCount { inclusive } => self.range(&operands[0], &operands[1], inclusive),
            OpKind::Catch { .. } => self.catch(state),
            OpKind::Call | OpKind::CallFunction(_) | OpKind::CallFound(_) | OpKind::CallMethod(_) | OpKind::Force => {
                self.call_unknown(state, &context.cause(Reason::Allowance))
            }
        }
    }

    /// A capture of a closure or thunk, or a field of a struct.
    fn position(&self, state: &State, owner: &Value, index: u32) -> Value {
        let part = |atom: &Atom| match self.container(state, owner, atom) {
            Some(container) => container.at(index).without(Kinds::ABSENT),
            None => {
                Value::unknown(&owner.unknown_causes().cloned().unwrap_or_else(|| self.context.cause(Reason::Nesting)))
            }
        };
        let found = owner.atoms.iter().fold(Value::never(), |all, atom| all.join(&part(atom), self.context));
        self.as_member(state, owner, Selector::Position(index), None, found)
    }

    /// The price of finding a computed key.
    pub(super) fn lookup_price(&self, key: &Value) -> Bound {
        self.work(Work::Lookup(key.text.as_ref().map_or(Bound::ZERO, |text| text.bytes.clone())))
    }

    fn index_price(&self, state: &State, container: &Value, key: &Value) -> Bound {
        let is_map = !self.of_kind(state, container, |kind| kind == Kind::Map).is_never();
        let in_text = self.work_if(container.text.as_ref().is_some_and(|text| text.wide), Work::WideIndex);
        if is_map { self.lookup_price(key).max(&in_text) } else { in_text }
    }
}
