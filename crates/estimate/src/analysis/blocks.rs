//! Runs a function's blocks in their order, which reaches each after all that lead to it, loops aside.

use std::collections::BTreeMap;
use std::rc::Rc;

use tollgate_cost::Rate;
use tollgate_ir::{
    BinaryOperator, Block, BlockId, Constant, Exit, Frequencies, Function, FunctionId, Liveness, Missing, Op, OpKind,
    Operand, Point, Test,
};

use super::comparisons::{assume, is_comparison};
use super::containers::{only, sole};
use super::loops::{Course, Exits, Target};
use super::operators::range;
use super::{Analysis, Place, RARELY};
use crate::domain::{Address, Atom, Bound, Interval, Kind, Kinds, Locals, Object, State, Value};
use crate::ledger::Aim;
use crate::reason::Cause;

/// What is worked out once for each function.
pub(super) struct Plan {
    liveness: Liveness,
    frequencies: Frequencies,
    /// By block.
    starts: Vec<Point>,
    /// The last block of each loop, by its header.
    loops: BTreeMap<BlockId, BlockId>,
}

impl Plan {
    fn of(function: &Function) -> Self {
        let mut loops = BTreeMap::new();
        let (mut starts, mut ops) = (Vec::new(), 0);
        for (id, block) in (0..).map(BlockId).zip(&function.blocks) {
            starts.push(Point::reading(ops));
            ops += block.ops.len() + 1;
            if matches!(block.exit.kind, Exit::NextCount { .. } | Exit::NextItem { .. }) {
                loops.insert(id, id);
            }
        }
        loops.extend(function.loops().into_iter().map(|found| (found.header, found.last)));
        Self { liveness: Liveness::of(function), frequencies: Frequencies::of(function), starts, loops }
    }
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    function: &'a Function,
    plan: &'a Plan,
    /// Where it was called.
    caller: Place,
}

/// What a value was read from, so that a test of the value can tell of that too.
enum Origin {
    /// The content of a cell, a part of a map or struct, or the length of a list, while the object is still this one.
    Object(Address, Rc<Object>, Option<u32>),
    /// The length of a string.
    Text(Rc<Value>),
}

type Origins = Vec<(Rc<Value>, Origin)>;

impl Analysis<'_> {
    pub(super) fn run_function(&mut self, id: FunctionId, entry: State) -> Exits {
        let function = &self.program[id];
        let plan = Rc::clone(self.plans.entry(id).or_insert_with(|| Rc::new(Plan::of(function))));
        let frame = Frame { function, plan: &plan, caller: self.place };
        self.run_blocks(frame, Exits::from([(Target::Block(BlockId(0)), entry)]), BlockId(u32::MAX))
    }

    /// Follows some paths until each has gone past `last` or left.
    fn run_blocks(&mut self, frame: Frame<'_>, mut paths: Exits, last: BlockId) -> Exits {
        while let Some(next) = paths.first_entry().filter(|next| *next.key() <= Target::Block(last)) {
            let (Target::Block(id), state) = next.remove_entry() else { break };
            if self.allowance.is_spent() {
                return Exits::new();
            }
            match frame.plan.loops.get(&id) {
                Some(&last) => self.run_loop(frame, id, last, state, &mut paths),
                None => self.run_block(frame, id, state, &mut paths),
            }
        }
        paths
    }

    fn enter<Kind>(&mut self, frame: Frame<'_>, block: &Block, op: &Op<Kind>, state: &mut State) {
        self.allowance.spend(1 + op.operands.len() / 2);
        self.place =
            Place { span: op.span, made: 0, guarded: frame.caller.guarded || block.handler.is_some(), ..frame.caller };
        self.charge(state, &Bound::at(op.price.into()));
    }

    fn go(&mut self, frame: Frame<'_>, from: BlockId, to: BlockId, mut state: State, paths: &mut Exits) {
        if to <= from {
            return self.leave(paths, Target::Again, state);
        }
        let start = frame.plan.starts[to.index()];
        self.allowance.spend(state.locals.len() / 16 + state.heap.len() / 64);
        state.locals.retain(|local| frame.plan.liveness.interval(local).is_some_and(|life| life.end >= start));
        self.leave(paths, Target::Block(to), state);
    }

    /// Sends the failures in a block to its handler.
    fn unwind(&mut self, frame: Frame<'_>, id: BlockId, paths: &mut Exits) {
        match (self.thrown.take(), frame.function.blocks[id.index()].handler) {
            (Some(thrown), Some(handler)) => self.go(frame, id, handler, thrown, paths),
            (Some(thrown), None) => self.leave(paths, Target::Escape, State { locals: Locals::default(), ..thrown }),
            (None, _) => {}
        }
    }

    fn run_loop(&mut self, frame: Frame<'_>, header: BlockId, last: BlockId, mut entry: State, paths: &mut Exits) {
        let block = &frame.function.blocks[header.index()];
        let (Exit::NextCount { body, done } | Exit::NextItem { body, done }) = block.exit.kind else {
            let opener = &frame.function.blocks[header.index().saturating_sub(1)].exit;
            let course = Course { passes: None, source: Value::never(), span: opener.span };
            let exits = self.repeat(entry, &course, &mut |this, state, _| {
                let mut paths = Exits::new();
                this.run_block(frame, header, state, &mut paths);
                this.run_blocks(frame, paths, last)
            });
            return exits.into_iter().for_each(|(target, state)| self.leave(paths, target, state));
        };
        let Some(item) = block.exit.dst.or(block.exit.reads().next()) else { return };
        let source = self.operand(&entry, block.exit.operands[1]);
        entry.locals.retain(|local| local != item);
        // A `for` over a map takes its keys, of which a share says nothing.
        let shared =
            if entry.heap.each(Kind::Map, &source).next().is_some() { Value::never() } else { Value::clone(&source) };
        let course = Course { passes: Some(self.len_of(&entry.heap, &source)), source: shared, span: block.exit.span };
        let exits = self.repeat(entry, &course, &mut |this, mut state, longest| {
            let mut paths = Exits::new();
            this.enter(frame, block, &block.exit, &mut state);
            let next = this.walked(&state.heap, &source);
            let next = this.cut_down(&mut state, &source, next, longest);
            if !next.is_never() {
                state.locals.set(item, next);
                this.go(frame, header, body, state, &mut paths);
            }
            this.run_blocks(frame, paths, last)
        });
        for (target, mut state) in exits {
            if target != Target::Done {
                self.leave(paths, target, state);
                continue;
            }
            self.enter(frame, block, &block.exit, &mut state);
            // The source may have changed in any of the passes, which this state stands for.
            self.may_fail(&state);
            self.unwind(frame, header, paths);
            self.go(frame, header, done, state, paths);
        }
    }

    fn run_block(&mut self, frame: Frame<'_>, id: BlockId, state: State, paths: &mut Exits) {
        let block = &frame.function.blocks[id.index()];
        let mut origins = Origins::new();
        if let Some(mut state) =
            block.ops.iter().try_fold(state, |state, op| self.step(frame, block, op, state, &mut origins))
        {
            self.enter(frame, block, &block.exit, &mut state);
            let value = block
                .exit
                .operands
                .first()
                .map(|&operand| Value::clone(&self.operand(&state, operand)))
                .unwrap_or_default();
            match block.exit.kind {
                Exit::Jump(to) | Exit::Repeat(to) => self.go(frame, id, to, state, paths),
                Exit::Branch { test, then, otherwise } => {
                    let ways = [true, false].map(|holds| self.supposing(block, test, holds, &state, &origins));
                    let both = ways.iter().all(Option::is_some);
                    if ways.iter().all(Option::is_none) {
                        self.fail(&state, 1.0);
                    } else if test == Test::True && !value.is_only(Kinds::BOOL) {
                        self.may_fail(&state);
                    }
                    for ((to, way), (_, odds)) in
                        [then, otherwise].into_iter().zip(ways).zip(frame.plan.frequencies.edges(id))
                    {
                        let Some(mut state) = way else { continue };
                        state.cost.mass *= if both { odds.to_f64() } else { 1.0 };
                        self.go(frame, id, to, state, paths);
                    }
                }
                Exit::Return => self.leave(paths, Target::Return, State { locals: Locals::default(), value, ..state }),
                Exit::Throw => self.throw(State { value, ..state }),
                Exit::NoMatch | Exit::NextCount { .. } | Exit::NextItem { .. } => self.fail(&state, 1.0),
            }
        }
        self.unwind(frame, id, paths);
    }

    /// The state after an operation, unless it cannot succeed.
    fn step(
        &mut self,
        frame: Frame<'_>,
        block: &Block,
        op: &Op,
        mut state: State,
        origins: &mut Origins,
    ) -> Option<State> {
        self.enter(frame, block, op, &mut state);
        if self.allowance.is_spent() {
            return None;
        }
        match op.kind {
            OpKind::Charge | OpKind::StartLoop | OpKind::EndLoops(_) => return Some(state),
            OpKind::Copy => {
                let value = self.operand(&state, op.operands[0]);
                state.locals.set(op.dst?, value);
                return Some(state);
            }
            _ => {}
        }
        let operands: Vec<_> = op.operands.iter().map(|&operand| self.operand(&state, operand)).collect();
        let before = self.place.guarded.then(|| state.heap.clone());
        let value = Rc::new(self.operate(&mut state, op.kind, &operands));
        // An operation that fails has changed nothing, but may have paid in full.
        if value.is_never() || before.is_some() && !matches!(op.kind, OpKind::Catch { .. }) {
            let heap = before.unwrap_or_else(|| state.heap.clone());
            self.fail(&State { heap, ..state.clone() }, if value.is_never() { 1.0 } else { RARELY });
        }
        if let Some(dst) = op.dst {
            origins.extend(self.origin(&state, op.kind, &operands).map(|origin| (Rc::clone(&value), origin)));
            state.locals.set(dst, Rc::clone(&value));
        }
        (!value.is_never()).then_some(state)
    }

    fn operand(&mut self, state: &State, operand: Operand) -> Rc<Value> {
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
    fn operate(&mut self, state: &mut State, kind: OpKind, operands: &[Rc<Value>]) -> Value {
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
                or_else(found, missing)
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
                operands[1..]
                    .iter()
                    .for_each(|end| self.charge(state, &self.comparison_price(&heap, &operands[0], end)));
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

    fn origin(&mut self, state: &State, kind: OpKind, operands: &[Rc<Value>]) -> Option<Origin> {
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
            OpKind::CallFound(_) if operands[0].atoms[..] == [tollgate_cost::Builtin::StringLen.into()] => {
                return Some(Origin::Text(Rc::clone(&operands[1])));
            }
            OpKind::CallFound(_)
                if operands[0].atoms[..] == [tollgate_cost::Builtin::ListLen.into()] && operands[1].range.is_none() =>
            {
                (of(&operands[1]).filter(|_| is_just_objects(&operands[1].without(Kinds::NULL)))?, None)
            }
            _ => return None,
        };
        Some(Origin::Object(address, object, part))
    }

    /// The state in which a block's test has come out as `holds`, unless it cannot.
    fn supposing(&mut self, block: &Block, test: Test, holds: bool, state: &State, origins: &Origins) -> Option<State> {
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
            let [lhs, rhs] = [lhs, rhs].map(|operand| self.operand(&state, operand));
            let (left, right) = assume(operator, holds, &lhs, &rhs)?;
            self.learn(&mut state, &lhs, left, origins);
            self.learn(&mut state, &rhs, right, origins);
        }
        Some(state)
    }

    /// Narrows a value wherever it is kept.
    fn learn(&mut self, state: &mut State, old: &Rc<Value>, new: Value, origins: &Origins) {
        if **old == new {
            return;
        }
        let length = new.number.as_ref().map(|length| length.up.unlinked().natural());
        match (origins.iter().rfind(|(read, _)| Rc::ptr_eq(read, old)).map(|(_, origin)| origin), length) {
            (Some(Origin::Text(text)), Some(length)) => {
                state.locals.refine(
                    text,
                    Value { text: text.text.as_ref().map(|text| text.clipped(&length)), ..Value::clone(text) },
                );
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
fn comparison(block: &Block) -> Option<(BinaryOperator, Operand, Operand)> {
    let last = block.ops.last().filter(|last| last.dst.is_some() && last.dst == block.exit.reads().next())?;
    let (OpKind::Binary(operator), &[lhs, rhs]) = (last.kind, &last.operands[..]) else { return None };
    is_comparison(operator).then_some((operator, lhs, rhs))
}

/// What reading a member gives, when it may be absent.
fn or_else(found: Value, missing: Missing) -> Value {
    match missing {
        Missing::Absent => found,
        Missing::Null if found.may_be(Kinds::ABSENT) => found.without(Kinds::ABSENT).join(&Kinds::NULL.into()),
        _ => found.without(Kinds::ABSENT),
    }
}
