//! What each operation of the graph does to a state.

use std::rc::Rc;

use tollgate_cost::Rate;
use tollgate_ir::{BinaryOperator, Constant, Missing, OpKind, Operand};

use super::Analysis;
use super::containers::only;
use super::operators::range;
use crate::domain::{Address, Atom, Bound, Interval, Kind, Kinds, Object, State, Value};
use crate::reason::Cause;

impl Analysis<'_> {
    pub(super) fn operand(&mut self, state: &State, operand: Operand) -> Rc<Value> {
        let constant = match operand {
            Operand::Local(local) => return state.locals.get(local).cloned().unwrap_or_default(),
            Operand::Constant(constant) => constant,
        };
        Rc::new(match constant {
            Constant::Null => Kinds::NULL.into(),
            Constant::Bool(truth) => Value::truth(truth, !truth),
            Constant::Int(int) => Value::int(Interval::between(int, int)),
            Constant::Float(float) => Value::number(Kinds::FLOAT, Interval::around(float)),
            Constant::Decimal(id) => {
                let ends =
                    i64::try_from(self.program[id].floor()).ok().zip(i64::try_from(self.program[id].ceil()).ok());
                Value::number(
                    Kinds::DECIMAL,
                    ends.map_or(Interval::open(Cause::TOO_LARGE), |(low, high)| Interval::between(low, high)),
                )
            }
            Constant::String(text) => {
                let name = self.name_of(text);
                self.known_text([name])
            }
            Constant::Function(id) => Atom::Function(id).into(),
            Constant::Builtin(builtin) => Atom::from(builtin).into(),
            Constant::Struct(id) => Atom::Constructor(id).into(),
            Constant::Host(id) => Atom::Host(id).into(),
        })
    }

    /// The value of an operation; `null` for one that gives none.
    pub(super) fn operate(&mut self, state: &mut State, kind: OpKind, operands: &[Rc<Value>]) -> Value {
        let (program, heap) = (self.program, state.heap.clone());
        let from = |first: usize| -> Vec<Value> { operands[first..].iter().map(|value| Value::clone(value)).collect() };
        let done = |possible: bool| Value::from(Kinds::NULL.when(possible));
        let defined = |content: Value| content.without(Kinds::ABSENT);
        let part = |index: u32| Value::any_of(heap.objects(&operands[0]).filter_map(|(_, object)| object.part(index)));
        match kind {
            OpKind::Charge | OpKind::Copy | OpKind::StartLoop | OpKind::EndLoops(_) | OpKind::StartItems => done(true),
            OpKind::Unary(operator) => self.unary(state, operator, &operands[0]),
            OpKind::Binary(operator) => self.binary(state, operator, &operands[0], &operands[1]),
            OpKind::GetGlobal(id) => defined(self.content(&heap, &Address(id.0).into())),
            OpKind::SetGlobal(id) | OpKind::DefineGlobal(id) => {
                done(self.set_cell(state, &Address(id.0).into(), &operands[0]))
            }
            OpKind::IsDefined(id) => {
                let content = self.content(&heap, &Address(id.0).into());
                Value::truth(!content.is_only(Kinds::ABSENT), content.may_be(Kinds::ABSENT))
            }
            OpKind::NewCell => self.allocate(state, Object::cell(from(0).pop().unwrap_or(Kinds::ABSENT.into()))),
            OpKind::GetCell => defined(self.content(&heap, &operands[0])),
            OpKind::SetCell | OpKind::DefineCell => done(self.set_cell(state, &operands[0], &operands[1])),
            OpKind::GetCapture(index) => part(index),
            OpKind::GetCapturedCell(index) => defined(self.content(&heap, &part(index))),
            OpKind::SetCapturedCell(index) => done(self.set_cell(state, &part(index), &operands[1])),
            OpKind::NewClosure(id) => self.allocate(state, Object::new(Kind::Closure(id), from(0))),
            OpKind::NewThunk(id) => {
                self.allocate(state, Object { items: Kinds::ABSENT.into(), ..Object::new(Kind::Thunk(id), from(0)) })
            }
            OpKind::NewList => self.new_list(state, from(0)),
            OpKind::Append => {
                operands[1..].iter().for_each(|item| self.push(state, &operands[0], item));
                done(true)
            }
            OpKind::Extend => {
                let count = self.extend(state, &operands[0], &operands[1]);
                self.pay(state, Rate::Join, &Bound::ONE);
                self.pay(state, Rate::ItemsCopied, &count);
                done(true)
            }
            OpKind::NewRecord(keys) => {
                let record = Object::record(program[keys].iter().map(|&key| self.name_of(key)).zip(from(0)));
                self.allocate(state, record)
            }
            OpKind::Merge => done(self.merge(state, &operands[0], &operands[1])),
            OpKind::NewStruct(id) => self.allocate(state, Object::new(Kind::Struct(id), from(0))),
            OpKind::Show(format) => self.show(state, &operands[0], format.map(|id| program[id])),
            OpKind::Concat => self.concat(state, &from(0)),
            OpKind::GetField(name, missing) => or_else(self.field(&heap, &operands[0], name), missing),
            OpKind::SetField(name) => done(self.set_field(state, &operands[0], name, &operands[1])),
            OpKind::GetIndex(missing) => {
                let (found, price) = self.index(&heap, &operands[0], &operands[1]);
                self.charge(state, &price);
                or_else(self.under_key(state, &operands[0], &operands[1], found), missing)
            }
            OpKind::SetIndex => done(self.set_index(state, &operands[0], &operands[1], &operands[2])),
            OpKind::Call => self.call_value(state, &operands[0], &from(1)),
            OpKind::CallFunction(id) => self.call_function(state, id, from(0)),
            OpKind::CallBuiltin(builtin) => self.call_builtin(state, builtin, from(0)),
            OpKind::FindMethod(name, missing) => {
                let found = self.find_method(&heap, &operands[0], name);
                or_else(found.join(&Kinds::ABSENT.into()), missing)
            }
            OpKind::CallFound(_) => self.call_found(state, &operands[0], &operands[1], &from(2)),
            OpKind::CallMethod(name) => {
                let found = self.find_method(&heap, &operands[0], name);
                self.call_found(state, &found, &operands[0], &from(1))
            }
            OpKind::Force => self.force(state, &operands[0]),
            OpKind::IsKeyed => Kinds::BOOL.into(),
            OpKind::IsBetween { .. } => {
                operands[1..].iter().for_each(|end| {
                    self.charge(state, &self.comparison_price(&heap, BinaryOperator::Less, &operands[0], end))
                });
                Value::truth(operands[0].number.is_some(), true)
            }
            OpKind::FieldAt(index) => match operands[0].unknown() {
                Some(_) => self.items_of(&heap, &operands[0]).join(&defined(part(index))),
                None => part(index),
            },
            OpKind::Rest { before, after } => {
                let lists = only(&heap, &operands[0], |kind| kind == Kind::List);
                let len = self.longest(&heap, &lists).offset(-i64::from(before) - i64::from(after)).natural();
                self.pay(state, Rate::ItemsCopied, &len);
                self.allocate(state, Object::list(len, self.items_of(&heap, &lists)))
            }
            OpKind::StartCount { inclusive } => range(&operands[0], &operands[1], inclusive),
            OpKind::Catch { .. } => self.catch(state),
        }
    }
}

/// What reading a member gives, when it may be absent.
fn or_else(found: Value, missing: Missing) -> Value {
    match missing {
        Missing::Absent => found,
        Missing::Null if found.may_be(Kinds::ABSENT) => found.without(Kinds::ABSENT).join(&Kinds::NULL.into()),
        _ => found.without(Kinds::ABSENT),
    }
}
