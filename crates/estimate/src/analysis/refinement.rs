//! What a block knows beyond each value alone: what a test says of the places that its operands were read from, and how
//! far apart two positions are that were worked out from one number.

use std::rc::Rc;

use tollgate_cost::Builtin;
use tollgate_ir::{BinaryOperator, Block, Missing, OpKind, Operand, Test};

use super::Analysis;
use super::comparisons::{assume, is_comparison};
use super::containers::{only, sole};
use crate::domain::{Address, Atom, Bound, Interval, Kind, Kinds, Object, State, Text, Value};
use crate::ledger::Aim;
use crate::reason::Cause;

/// How many of a block's latest values are searched for an offset.
const RECENT: usize = 16;

/// What a value was read from, so that a test of the value can tell of that too.
pub(super) enum Origin {
    /// The content of a cell, a part of a map or struct, or the length of a list, while the object is still this one.
    Object(Address, Rc<Object>, Option<u32>),
    /// The length of a string.
    Text(Rc<Value>),
    /// Another number, plus an offset.
    Offset(Rc<Value>, Interval),
    /// A comparison of two values.
    Comparison(BinaryOperator, [Rc<Value>; 2]),
}

/// Those of the values that a block has made so far.
pub(super) type Origins = Vec<(Rc<Value>, Origin)>;

fn origin_of<'a>(value: &Rc<Value>, origins: &'a Origins) -> Option<&'a Origin> {
    origins.iter().rfind(|(made, _)| Rc::ptr_eq(made, value)).map(|(_, origin)| origin)
}

/// The number that an int was worked out from, and its distance from that.
fn base(value: &Rc<Value>, origins: &Origins) -> (Rc<Value>, Interval) {
    match origins.iter().rev().take(RECENT).find(|(made, _)| Rc::ptr_eq(made, value)) {
        Some((_, Origin::Offset(base, offset))) => (Rc::clone(base), offset.clone()),
        _ => (Rc::clone(value), Interval::between(0, 0)),
    }
}

fn offset(kind: OpKind, operands: &[Rc<Value>], origins: &Origins) -> Option<Origin> {
    let [first, second] = operands else { return None };
    let (left, right) = first.number.as_ref().zip(second.number.as_ref())?;
    let open = Bound::open(Cause::COMPUTED);
    let mut bases = [first, second].map(|operand| base(operand, origins));
    let is_offset = |operand: &Rc<Value>, base: &Rc<Value>| !Rc::ptr_eq(operand, base);
    let swapped =
        kind != OpKind::Binary(BinaryOperator::Subtract) && (left.single().is_some() || is_offset(second, &bases[1].0));
    if swapped {
        bases.swap(0, 1);
    }
    let ([(base, own), _], other) = (bases, if swapped { left } else { right });
    let further = match kind {
        OpKind::Binary(BinaryOperator::Add) => other.clone(),
        OpKind::Binary(BinaryOperator::Subtract) => other.negated(),
        OpKind::CallBuiltin(Builtin::Min) => Interval { up: Bound::ZERO, down: open },
        OpKind::CallBuiltin(Builtin::Max) => Interval { up: open, down: Bound::ZERO },
        _ => return None,
    };
    // A float that is too large for its ends to be kept may be rounded by any amount.
    let exact =
        |value: &Value| !value.may_be(Kinds::INEXACT) || value.number.as_ref().is_some_and(|own| own.ends().is_some());
    let small = |numbers: &Interval| numbers.magnitude().size() < 1 << 50;
    let all_ints = !(first.kinds | second.kinds).meets(Kinds::INEXACT);
    (exact(&base) && (all_ints || small(left) && small(right))).then(|| Origin::Offset(base, own.plus(&further)))
}

/// For a range such as `i..i + 3`, its length. For a `slice` between such positions, puts others as far apart in their place.
pub(super) fn narrow_window(kind: OpKind, operands: &mut [Rc<Value>], origins: &Origins) -> Option<Bound> {
    let [.., from, to] = &*operands else { return None };
    let ((start, before), (end, after)) = (base(from, origins), base(to, origins));
    let distance =
        Rc::ptr_eq(&start, &end).then(|| after.up.plus(&before.down).unlinked()).filter(|most| !most.is_open())?;
    match (kind, operands) {
        (OpKind::StartCount { inclusive }, _) => Some(distance.offset(inclusive.into()).natural()),
        (OpKind::Binary(BinaryOperator::Range), _) => Some(distance.natural()),
        (OpKind::Binary(BinaryOperator::RangeInclusive), _) => Some(distance.offset(1).natural()),
        (OpKind::CallFound(_), [method, _, from, to]) => {
            let slices = [Builtin::ListSlice, Builtin::StringSlice].map(Atom::from);
            if method.atoms.iter().all(|atom| slices.contains(atom)) && to.ints()?.at_least(0) {
                (*from, *to) = (
                    Value::int(Interval::between(0, 0)).into(),
                    Value::int(Interval::up_to(distance.natural())).into(),
                );
            }
            None
        }
        _ => None,
    }
}

impl Analysis<'_> {
    pub(super) fn origin(
        &mut self,
        state: &State,
        kind: OpKind,
        operands: &[Rc<Value>],
        origins: &Origins,
    ) -> Option<Origin> {
        let heap = &state.heap;
        let of = |owner: &Value| sole(heap, owner).and_then(|address| Some((address, Rc::clone(heap.get(address)?))));
        let is_just_objects = |value: &Value| Value { atoms: Default::default(), ..value.clone() }.is_never();
        let ((address, object), part) = match kind {
            OpKind::GetGlobal(id) => (of(&Address(id.0).into())?, None),
            OpKind::GetCell => (of(&operands[0])?, None),
            OpKind::GetCapturedCell(index) => (of(of(&operands[0])?.1.part(index)?)?, None),
            OpKind::GetField(name, Missing::Error) => {
                let owner = of(&operands[0])?;
                let part = self.part_named(&owner.1, name).filter(|&part| owner.1.part(part).is_some())?;
                (owner, Some(part))
            }
            OpKind::CallFound(_) if operands[0].atoms[..] == [Builtin::StringLen.into()] => {
                return Some(Origin::Text(Rc::clone(&operands[1])));
            }
            OpKind::CallFound(_)
                if operands[0].atoms[..] == [Builtin::ListLen.into()] && operands[1].range.is_none() =>
            {
                (of(&operands[1]).filter(|_| is_just_objects(&operands[1].without(Kinds::NULL)))?, None)
            }
            OpKind::Binary(operator) if is_comparison(operator) => {
                return Some(Origin::Comparison(operator, [0, 1].map(|at| Rc::clone(&operands[at]))));
            }
            _ => return offset(kind, operands, origins),
        };
        Some(Origin::Object(address, object, part))
    }

    /// The state in which a block's test has come out as `holds`, unless it cannot.
    pub(super) fn supposing(
        &mut self,
        block: &Block,
        test: Test,
        holds: bool,
        state: &State,
        origins: &Origins,
    ) -> Option<State> {
        self.allowance.spend(state.locals.len() / 8 + origins.len() / 8);
        let (mut state, tested) = (state.clone(), self.operand(state, block.exit.operands[0]));
        let just = |kinds: Kinds| if holds { tested.kinds.only(kinds).into() } else { tested.without(kinds) };
        let narrowed = match test {
            Test::True => tested.kinds.only(if holds { Kinds::TRUE } else { Kinds::FALSE }).into(),
            Test::Null => just(Kinds::NULL),
            Test::Absent => just(Kinds::ABSENT),
            Test::List { .. } | Test::Struct(_) if tested.unknown().is_some() => Value::clone(&tested),
            Test::List { len, .. } if holds => {
                let long_enough =
                    |(_, list): &(Address, &Rc<Object>)| list.kind == Kind::List && list.len.size() >= len.into();
                let lists = state
                    .heap
                    .objects(&tested)
                    .filter(|found| long_enough(found) || self.aim == Aim::Typical && found.1.kind == Kind::List);
                Value { atoms: lists.map(|(address, _)| Atom::Object(address)).collect(), ..Value::never() }
            }
            Test::List { len, or_more: false } => {
                let mut others = Value::clone(&tested);
                let fits =
                    |object: &Rc<Object>| object.kind == Kind::List && len > 0 && object.parts.len() == len as usize;
                others.atoms.retain(
                    |atom| !matches!(*atom, Atom::Object(address) if state.heap.get(address).is_some_and(fits)),
                );
                others
            }
            Test::Struct(id) => {
                let (fitting, mut others) =
                    (only(&state.heap, &tested, |kind| kind == Kind::Struct(id)), Value::clone(&tested));
                others.atoms.retain(|atom| !fitting.atoms.contains(atom));
                if holds { fitting } else { others }
            }
            Test::List { .. } | Test::Compare(_) => Value::clone(&tested),
        };
        if narrowed.is_never() {
            return None;
        }
        state.locals.refine(&tested, narrowed);
        if let Some((operator, lhs, rhs)) = comparison(block).filter(|_| test == Test::True) {
            let operands = [lhs, rhs].map(|operand| self.operand(&state, operand));
            self.compared(&mut state, operator, holds, &operands, origins)?;
        }
        Some(state)
    }

    /// Learns from an `assert` that has been passed, if its condition is a comparison.
    pub(super) fn asserted(&mut self, state: &mut State, condition: &Rc<Value>, origins: &Origins) {
        if let Some(Origin::Comparison(operator, operands)) = origin_of(condition, origins)
            && self.compared(state, *operator, true, operands, origins).is_some()
        {
            self.allowance.spend(state.locals.len() / 8 + origins.len() / 8);
        }
    }

    /// Narrows the operands of a comparison that has come out as `holds`, unless it cannot.
    fn compared(
        &mut self,
        state: &mut State,
        operator: BinaryOperator,
        holds: bool,
        [lhs, rhs]: &[Rc<Value>; 2],
        origins: &Origins,
    ) -> Option<()> {
        let (left, right) = assume(operator, holds, lhs, rhs)?;
        self.learn(state, lhs, left, origins);
        self.learn(state, rhs, right, origins);
        Some(())
    }

    /// Narrows a value wherever it is kept.
    fn learn(&mut self, state: &mut State, old: &Rc<Value>, new: Value, origins: &Origins) {
        if **old == new {
            return state.locals.refine(old, new);
        }
        let length = new.number.as_ref().map(|length| length.up.unlinked().natural());
        match (origin_of(old, origins), length) {
            (Some(Origin::Text(text)), Some(length)) => {
                let clipped = text.text.as_ref().map(|own| Text { shortest: own.shortest, ..own.clipped(&length) });
                state.locals.refine(text, Value { text: clipped, ..Value::clone(text) });
            }
            (Some(Origin::Object(address, object, part)), length)
                if state.heap.get(*address).is_some_and(|now| Rc::ptr_eq(now, object)) =>
            {
                let mut object = Object::clone(object);
                match (*part, object.kind, length) {
                    (Some(part), ..) => object.set_part(part, new.clone()),
                    (None, Kind::List, Some(length)) => object.len = object.len.min(&length),
                    (None, Kind::Cell, _) => object.items = new.clone(),
                    _ => {}
                }
                self.write(state, *address, object);
            }
            _ => {}
        }
        state.locals.refine(old, new);
    }
}

/// The comparison that gives a block's condition.
pub(super) fn comparison(block: &Block) -> Option<(BinaryOperator, Operand, Operand)> {
    let last = block.ops.last().filter(|last| last.dst.is_some() && last.dst == block.exit.reads().next())?;
    let (OpKind::Binary(operator), &[lhs, rhs]) = (last.kind, &last.operands[..]) else { return None };
    is_comparison(operator).then_some((operator, lhs, rhs))
}
