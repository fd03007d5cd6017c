//! The dispatch loop. An arm holds its instruction's common case, and calls out or returns to the driver for the rest.
//!
//! The fuel, the program counter and the frame are locals here, stored back before anything else can look at them.
//! A fast path charges exactly what the general one would.

use tollgate_bytecode::{Op, Program, Reg, WalkSlot, Window};
use tollgate_cost::{Builtin, Walk};
use tollgate_primitives::number::{int_floor_divide, int_remainder};

use super::calls::{self, callee_key};
use super::cursor::{self, Step};
use super::members::{field, locate, method};
use super::operate::{no_match, not_a_condition, undefined};
use super::walks::{self, at};
use super::{Exit, Machine, Observer, Registers};
use crate::builtins;
use crate::runtime::Frame;
use crate::value::{Tag, Value};
use crate::{BinaryOperator, UnaryOperator, data, operators};

/// The registers of the frame at `base`, for which the driver has made room.
#[inline(always)]
pub(super) fn window(stack: &mut [Value], base: usize) -> &mut Registers {
    stack[base..].first_chunk_mut().expect("a frame is entered only if its whole window is in the stack")
}

#[inline(always)]
fn ints(lhs: Value, rhs: Value) -> Option<(i64, i64)> {
    (lhs.tag as u8 | rhs.tag as u8 == Tag::Int as u8).then_some((lhs.bits as i64, rhs.bits as i64))
}

#[inline(always)]
fn floats(lhs: Value, rhs: Value) -> Option<(f64, f64)> {
    lhs.as_float().zip(rhs.as_float())
}

/// An int or a float, as a float.
#[inline(always)]
fn widened(value: Value) -> Option<f64> {
    value.as_float().or_else(|| value.as_int().map(|int| int as f64))
}

/// Whether two values are equal, where their tags and bits can tell.
#[inline(always)]
fn plainly_equal(lhs: Value, rhs: Value) -> Option<bool> {
    let has_one_form = |value: Value| matches!(value.tag, Tag::Null | Tag::Bool | Tag::Short);
    (ints(lhs, rhs).is_some() || has_one_form(lhs) || has_one_form(rhs)).then(|| lhs.is(rhs))
}

impl Machine {
    /// Runs instructions until one needs the driver.
    #[inline(never)]
    pub(super) fn execute<const OBSERVED: bool>(
        &mut self,
        program: &Program,
        stack: &mut [Value],
        observer: &mut dyn Observer,
    ) -> Exit {
        let code = &program.instructions[..];
        let mut pc = self.pc as usize;
        let mut fuel = self.runtime.till.account.meter.fuel;
        let last_base = stack.len() - super::WINDOW;
        let mut r = window(stack, self.base);

        macro_rules! account {
            () => {
                self.runtime.till.account
            };
        }
        macro_rules! heap {
            () => {
                self.runtime.heap
            };
        }
        // Returns to the driver, at the instruction that `pc` has just passed.
        macro_rules! leave {
            ($exit:expr) => {{
                (account!().meter.fuel, self.pc) = (fuel, pc as u32 - 1);
                return $exit;
            }};
        }
        macro_rules! fail {
            ($fault:expr) => {
                leave!(Exit::Fault($fault))
            };
        }
        // Calls something that may charge or fail.
        macro_rules! attempt {
            ($work:expr) => {{
                account!().meter.fuel = fuel;
                self.note_paid();
                let result = $work;
                fuel = account!().meter.fuel;
                match result {
                    Ok(value) => value,
                    Err(fault) => fail!(fault),
                }
            }};
        }
        // Ends an instruction that may have allocated.
        macro_rules! allocated {
            () => {
                if heap!().wants_collection() {
                    pc += 1;
                    leave!(Exit::Collect);
                }
            };
        }
        // Ends an instruction with the value of something that may charge, fail or allocate.
        macro_rules! produce {
            ($dst:expr, $work:expr) => {{
                r[$dst] = attempt!($work);
                allocated!();
            }};
        }
        // Ends an operator with the value of its fast path, if that has one.
        macro_rules! operator {
            ($dst:expr, $lhs:expr, $rhs:expr, $fast:expr) => {
                match $fast {
                    Some(value) => r[$dst] = value,
                    None => produce!($dst, self.operate(program, pc - 1, r[$lhs], r[$rhs])),
                }
            };
        }
        macro_rules! arithmetic {
            ($dst:expr, $lhs:expr, $rhs:expr, $second:expr, $checked:ident, $operator:tt) => {{
                let (first, second) = (r[$lhs], $second);
                operator!($dst, $lhs, $rhs, if let Some((a, b)) = ints(first, second) {
                    a.$checked(b).map(Value::int)
                } else if let Some((a, b)) = floats(first, second) {
                    Some(Value::float(a $operator b))
                } else {
                    widened(first).zip(widened(second)).map(|(a, b)| Value::float(a $operator b))
                })
            }};
        }
        macro_rules! on_ints {
            ($dst:expr, $lhs:expr, $rhs:expr, $fast:expr) => {
                operator!($dst, $lhs, $rhs, ints(r[$lhs], r[$rhs]).and_then($fast).map(Value::int))
            };
        }
        macro_rules! on_int {
            ($dst:expr, $lhs:expr, $fast:expr) => {
                operator!($dst, $lhs, $lhs, r[$lhs].as_int().and_then($fast).map(Value::int))
            };
        }
        // A branch that stays a branch: as a conditional move, it would make the next fetch wait for the comparison.
        macro_rules! jump_if {
            ($condition:expr, $to:expr) => {
                if $condition {
                    pc = $to.index();
                    std::hint::black_box(());
                }
            };
        }
        macro_rules! comparison {
            ($lhs:expr, $rhs:expr, $to:expr, $fast:expr) => {
                match $fast {
                    Some(holds) => jump_if!(holds, $to),
                    None => jump_if!(attempt!(self.compare(program, pc - 1, r[$lhs], r[$rhs])), $to),
                }
            };
        }
        // Whether `lhs operator rhs`, for two ints or two floats that have an order.
        macro_rules! ordered {
            ($lhs:expr, $operator:tt, $rhs:expr) => {
                ints(r[$lhs], r[$rhs]).map(|(a, b)| a $operator b).or_else(|| {
                    floats(r[$lhs], r[$rhs]).filter(|(a, b)| a.partial_cmp(b).is_some()).map(|(a, b)| a $operator b)
                })
            };
        }
        macro_rules! defined {
            ($value:expr) => {{
                let value: Value = $value;
                if value.tag == Tag::Absent {
                    fail!(undefined(program, pc - 1));
                }
                value
            }};
        }
        macro_rules! start_loop {
            () => {
                account!().meter.fuel = fuel;
                if account!().start_loop(pc as u32 - 1).is_err() {
                    leave!(Exit::Room);
                }
            };
        }
        // Starts a frame at a register, to come back to `resume`.
        macro_rules! enter {
            ($dst:expr, $base:expr, $entry:expr, $resume:expr) => {{
                let (frame, base) = (
                    Frame { resume: $resume as u32, base: self.base as u32, dst: $dst.0 },
                    self.base + usize::from($base.0),
                );
                let Some(registers) = stack.get_mut(base..).and_then(<[Value]>::first_chunk_mut) else {
                    leave!(Exit::Room)
                };
                account!().meter.fuel = fuel;
                if account!().start_scope(frame).is_err() {
                    leave!(Exit::Room);
                }
                (r, self.base, pc) = (registers, base, $entry as usize);
            }};
        }
        // Calls a closure with `count` arguments from a register, unless it takes another count.
        macro_rules! call_closure {
            ($dst:expr, $closure:expr, $base:expr, $count:expr) => {{
                let closure = $closure;
                match program.functions.get(closure.high() as usize) {
                    Some(code) if code.parameters == u32::from($count) => enter!($dst, $base, code.entry, pc),
                    _ => leave!(Exit::General),
                }
                r[Reg($count)] = closure;
            }};
        }
        macro_rules! give_back {
            ($value:expr) => {{
                let value = $value;
                let Some(Frame { resume, base, dst }) = account!().end_scope() else {
                    unreachable!("a function runs in a scope")
                };
                (self.base, pc) = (base as usize, resume as usize);
                r = window(stack, base as usize);
                r[Reg(dst)] = value;
            }};
        }
        // Pays a builtin's base price out of the fuel in hand, if there is enough.
        macro_rules! affords {
            ($builtin:expr) => {
                fuel >= self.runtime.till.prices.base($builtin) as i64
            };
        }
        macro_rules! builtin_method {
            ($dst:expr, $index:expr, $receiver:expr, $base:expr, $count:expr) => {{
                let (index, receiver, base, count): (usize, Value, Reg, u8) = ($index, $receiver, $base, $count);
                let is = |builtin: Builtin, arguments| {
                    index == builtin as usize && count == arguments && receiver.tag == Tag::List
                };
                if is(Builtin::ListPush, 1)
                    && affords!(Builtin::ListPush)
                    && heap!().push_in_place(receiver, r[base.plus(1)])
                {
                    fuel -= self.runtime.till.prices.base(Builtin::ListPush) as i64;
                    r[$dst] = Value::NULL;
                } else if is(Builtin::ListLen, 0) && affords!(Builtin::ListLen) {
                    fuel -= self.runtime.till.prices.base(Builtin::ListLen) as i64;
                    r[$dst] = Value::int(heap!().list_len(receiver) as i64);
                } else {
                    r[base] = receiver;
                    produce!($dst, self.call_builtin_method(r, index, base, count));
                }
            }};
        }

        loop {
            if OBSERVED {
                account!().meter.fuel = fuel;
                observer.step(program, pc, &account!());
            }
            let instruction = &code[pc];
            pc += 1;
            fuel -= i64::from(instruction.price);
            if fuel < 0 {
                fuel += i64::from(instruction.price);
                leave!(Exit::Fuel);
            }
            match instruction.op {
                Op::Charge { units } => attempt!(account!().add(units.get().into()).map_err(Into::into)),
                Op::Move { dst, src } => r[dst] = r[src],
                Op::LoadInt { dst, value } => r[dst] = Value::int(value.get().into()),
                Op::LoadConstant { dst, constant } => r[dst] = self.constants[constant.index()],
                Op::Widen { slots } => {
                    let base = self.base + slots.get() as usize;
                    let Some(registers) = stack.get_mut(base..).and_then(<[Value]>::first_chunk_mut) else {
                        leave!(Exit::Room)
                    };
                    (r, self.base) = (registers, base);
                }
                Op::Spill { below, src } => {
                    let value = r[src];
                    stack[self.base - below.get() as usize] = value;
                    r = window(stack, self.base);
                }
                Op::Reload { dst, below } => {
                    let value = stack[self.base - below.get() as usize];
                    r = window(stack, self.base);
                    r[dst] = value;
                }

                Op::Add { dst, lhs, rhs } => arithmetic!(dst, lhs, rhs, r[rhs], checked_add, +),
                Op::Subtract { dst, lhs, rhs } => arithmetic!(dst, lhs, rhs, r[rhs], checked_sub, -),
                Op::Multiply { dst, lhs, rhs } => arithmetic!(dst, lhs, rhs, r[rhs], checked_mul, *),
                Op::Divide { dst, lhs, rhs } => {
                    let operands = widened(r[lhs]).zip(widened(r[rhs]));
                    operator!(dst, lhs, rhs, operands.filter(|&(_, b)| b != 0.0).map(|(a, b)| Value::float(a / b)));
                }
                Op::Remainder { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| int_remainder(a, b)),
                Op::BitAnd { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| Some(a & b)),
                Op::BitOr { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| Some(a | b)),
                Op::BitXor { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| Some(a ^ b)),
                Op::ShiftLeft { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| a.checked_shl(b.try_into().ok()?)),
                Op::ShiftRight { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| a.checked_shr(b.try_into().ok()?)),
                Op::Equal { dst, lhs, rhs, when } => {
                    operator!(dst, lhs, rhs, plainly_equal(r[lhs], r[rhs]).map(|equal| Value::bool(equal == when)));
                }
                Op::Less { dst, lhs, rhs, or_equal } => {
                    let holds = if or_equal { ordered!(lhs, <=, rhs) } else { ordered!(lhs, <, rhs) };
                    operator!(dst, lhs, rhs, holds.map(Value::bool));
                }
                Op::Binary { dst, lhs, rhs } => operator!(dst, lhs, rhs, None),
                Op::AddInt { dst, lhs, rhs } => {
                    arithmetic!(dst, lhs, lhs, Value::int(rhs.get().into()), checked_add, +)
                }
                Op::MultiplyInt { dst, lhs, rhs } => {
                    arithmetic!(dst, lhs, lhs, Value::int(rhs.get().into()), checked_mul, *)
                }
                Op::RemainderInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| int_remainder(a, rhs.get().into())),
                Op::BitAndInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| Some(a & i64::from(rhs.get()))),
                Op::ShiftLeftInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| Some(a.wrapping_shl(rhs.into()))),
                Op::ShiftRightInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| Some(a.wrapping_shr(rhs.into()))),
                Op::AddFloat { dst, lhs, rhs } => {
                    let b = f64::from_bits(self.constants[rhs.index()].bits);
                    operator!(dst, lhs, lhs, widened(r[lhs]).map(|a| Value::float(a + b)));
                }
                Op::MultiplyFloat { dst, lhs, rhs } => {
                    let b = f64::from_bits(self.constants[rhs.index()].bits);
                    operator!(dst, lhs, lhs, widened(r[lhs]).map(|a| Value::float(a * b)));
                }
                Op::Unary { dst, operator, src } => match (operator, r[src]) {
                    (UnaryOperator::Not, Value { tag: Tag::Bool, bits }) => r[dst] = Value::bool(bits == 0),
                    (UnaryOperator::Negate, value) if let Some(int) = value.as_int().and_then(i64::checked_neg) => {
                        r[dst] = Value::int(int);
                    }
                    (UnaryOperator::Negate, value) if let Some(float) = value.as_float() => {
                        r[dst] = Value::float(-float)
                    }
                    (_, value) => produce!(dst, operators::unary(&mut self.runtime, operator, value)),
                },
                Op::FloorDivide { dst, lhs, rhs } => {
                    match ints(r[lhs], r[rhs]).and_then(|(a, b)| int_floor_divide(a, b)) {
                        Some(quotient) => r[dst] = Value::int(quotient),
                        None => produce!(dst, builtins::call(&mut self.runtime, Builtin::Div, &[r[lhs], r[rhs]])),
                    }
                }
                Op::FloorDivideInt { dst, lhs, rhs } => {
                    match r[lhs].as_int().and_then(|a| int_floor_divide(a, rhs.get().into())) {
                        Some(quotient) => r[dst] = Value::int(quotient),
                        None => produce!(
                            dst,
                            builtins::call(&mut self.runtime, Builtin::Div, &[r[lhs], Value::int(rhs.get().into())])
                        ),
                    }
                }
                Op::SquareRoot { dst, src } => match widened(r[src]).filter(|&number| number >= 0.0) {
                    Some(number) => r[dst] = Value::float(number.sqrt()),
                    None => produce!(dst, builtins::call(&mut self.runtime, Builtin::Sqrt, &[r[src]])),
                },

                Op::Jump { to } => pc = to.index(),
                Op::JumpIf { src, when, to } => match r[src].as_bool() {
                    Some(truth) => jump_if!(truth == when, to),
                    None => fail!(not_a_condition(&self.runtime, r[src])),
                },
                Op::JumpIfNull { src, when, to } => jump_if!((r[src].tag == Tag::Null) == when, to),
                Op::JumpIfAbsent { src, when, to } => jump_if!((r[src].tag == Tag::Absent) == when, to),
                Op::JumpIfEqual { lhs, rhs, when, to } => {
                    comparison!(lhs, rhs, to, plainly_equal(r[lhs], r[rhs]).map(|equal| equal == when));
                }
                Op::JumpIfLess { lhs, rhs, to } => comparison!(lhs, rhs, to, ordered!(lhs, <, rhs)),
                Op::JumpIfLessEqual { lhs, rhs, to } => comparison!(lhs, rhs, to, ordered!(lhs, <=, rhs)),
                Op::JumpIfEqualInt { lhs, rhs, to } => {
                    comparison!(lhs, lhs, to, r[lhs].as_int().map(|a| a == i64::from(rhs.get())))
                }
                Op::JumpUnlessEqualInt { lhs, rhs, to } => {
                    comparison!(lhs, lhs, to, r[lhs].as_int().map(|a| a != i64::from(rhs.get())))
                }
                Op::JumpIfLessInt { lhs, rhs, to } => {
                    comparison!(lhs, lhs, to, r[lhs].as_int().map(|a| a < rhs.get().into()))
                }
                Op::JumpIfGreaterInt { lhs, rhs, to } => {
                    comparison!(lhs, lhs, to, r[lhs].as_int().map(|a| a > rhs.get().into()))
                }
                Op::JumpIfIs { lhs, rhs, to } => jump_if!(r[lhs].is(self.constants[rhs.index()]), to),
                Op::JumpUnlessIs { lhs, rhs, to } => jump_if!(!r[lhs].is(self.constants[rhs.index()]), to),
                Op::JumpUnlessStruct { src, declaration, to } => {
                    jump_if!(r[src].tag != Tag::Struct || r[src].high() != u32::from(declaration.get()), to);
                }
                Op::JumpUnlessList { src, len, to } => {
                    jump_if!(r[src].tag != Tag::List || heap!().list_len(r[src]) != usize::from(len.get()), to);
                }
                Op::JumpUnlessListFrom { src, len, to } => {
                    jump_if!(r[src].tag != Tag::List || heap!().list_len(r[src]) < len.get().into(), to);
                }

                Op::StartLoop {} => {
                    start_loop!();
                    account!().start_pass();
                }
                Op::Repeat { to } => {
                    account!().start_pass();
                    pc = to.index();
                }
                Op::StartCount { item, end, to, inclusive } => {
                    let bounds = ints(r[item], r[to]).filter(|&bounds| bounds != (i64::MIN, i64::MAX) || !inclusive);
                    let Some((first, last)) = bounds else {
                        // It fails just as making the range would.
                        let operator = if inclusive { BinaryOperator::RangeInclusive } else { BinaryOperator::Range };
                        attempt!(operators::binary(&mut self.runtime, operator, r[item], r[to]));
                        unreachable!("these bounds make no range")
                    };
                    start_loop!();
                    r[end] = Value::int(if first > last { first } else { last.wrapping_add(inclusive.into()) });
                    r[item].bits = first.wrapping_sub(1) as u64;
                }
                Op::NextCount { item, end, body } => {
                    let next = r[item].bits.wrapping_add(1);
                    if next == r[end].bits {
                        account!().end_loop();
                    } else {
                        r[item].bits = next;
                        account!().start_pass();
                        pc = body.index();
                    }
                }
                Op::StartItems { cursor, source } => {
                    let Some(start) = cursor::start(&heap!(), r[source]) else {
                        fail!(cursor::not_walkable(&self.runtime, r[source]))
                    };
                    start_loop!();
                    r[cursor] = start;
                }
                Op::NextItem { item, cursor, source, body } => match cursor::step(&heap!(), r[source], r[cursor]) {
                    Step::Item(value, after) => {
                        r[cursor].bits = after;
                        r[item] = value;
                        account!().start_pass();
                        pc = body.index();
                    }
                    Step::Done => account!().end_loop(),
                    Step::Changed => fail!(cursor::changed(r[source])),
                },
                Op::EndLoops { count } => (0..count.get()).for_each(|_| account!().end_loop()),

                Op::GetGlobal { dst, global } => r[dst] = defined!(self.globals[global.get() as usize]),
                Op::SetGlobal { global, src } => {
                    defined!(self.globals[global.get() as usize]);
                    self.globals[global.get() as usize] = r[src];
                }
                Op::DefineGlobal { global, src } => self.globals[global.get() as usize] = r[src],
                Op::IsDefined { dst, global } => {
                    r[dst] = Value::bool(self.globals[global.get() as usize].tag != Tag::Absent)
                }
                Op::NewCell { dst, src } => produce!(dst, self.new_cell(r[src])),
                Op::GetCell { dst, cell } => r[dst] = defined!(heap!().slot(r[cell].low())),
                Op::SetCell { cell, src } => {
                    defined!(heap!().slot(r[cell].low()));
                    heap!().set_slot(r[cell].low(), r[src]);
                }
                Op::DefineCell { cell, src } => heap!().set_slot(r[cell].low(), r[src]),
                Op::GetSlot { dst, object, index } => r[dst] = heap!().slot(r[object].low() + index.get() as usize),
                Op::GetCapturedCell { dst, closure, index } => {
                    let cell = heap!().slot(r[closure].low() + index.get() as usize);
                    r[dst] = defined!(heap!().slot(cell.low()));
                }
                Op::SetCapturedCell { closure, index, src } => {
                    let cell = heap!().slot(r[closure].low() + index.get() as usize);
                    defined!(heap!().slot(cell.low()));
                    heap!().set_slot(cell.low(), r[src]);
                }

                Op::NewClosure { dst, function, captures } => {
                    produce!(dst, self.new_object(r, Tag::Closure, function.index(), captures))
                }
                Op::NewThunk { dst, function, captures } => {
                    produce!(dst, self.new_thunk(r, function.index(), captures))
                }
                Op::NewStruct { dst, declaration, fields } => {
                    produce!(dst, self.new_object(r, Tag::Struct, declaration.index(), fields))
                }
                Op::NewList { dst, items } => produce!(dst, self.new_list(r, items)),
                Op::Append { list, items } => attempt!(self.append(r, list, items)),
                Op::Extend { list, source } => {
                    attempt!(operators::extend(&mut self.runtime, r[list], r[source]));
                    allocated!();
                }
                Op::NewRecord { dst, values, site } => produce!(dst, self.new_record(program, r, values, site)),
                Op::Merge { map, source } => {
                    attempt!(operators::merge(&mut self.runtime, r[map], r[source]));
                    allocated!();
                }
                Op::Show { dst, src, format } => {
                    let format = format.get().checked_sub(1).map(|index| program.ir.formats[index as usize]);
                    produce!(dst, data::show(&mut self.runtime, r[src], format));
                }
                Op::Concat { dst, strings } => produce!(dst, self.concat(r, strings)),

                Op::GetField { dst, owner, site } => {
                    let (key, fields) = locate(&heap!(), r[owner]);
                    match self.caches.get(site, key).unwrap_or_else(|| self.miss_field(program, site, r[owner])) {
                        position @ ..field::GENERAL => r[dst] = heap!().slot(fields + position as usize),
                        field::NULL => r[dst] = Value::NULL,
                        field::ABSENT => r[dst] = Value::ABSENT,
                        field::GENERAL => r[dst] = attempt!(self.get_field(program, site, r[owner])),
                    }
                }
                Op::SetField { owner, src, site } => {
                    let (key, fields) = locate(&heap!(), r[owner]);
                    match self.caches.get(site, key).unwrap_or_else(|| self.miss_field(program, site, r[owner])) {
                        position @ ..field::GENERAL => heap!().set_slot(fields + position as usize, r[src]),
                        _ => {
                            attempt!(self.set_field(program, site, r[owner], r[src]));
                            allocated!();
                        }
                    }
                }
                Op::GetIndex { dst, container, key, missing } => {
                    let is_plain = r[container].tag == Tag::List && r[key].tag == Tag::Int;
                    match is_plain.then(|| heap!().item(r[container], r[key].bits)).flatten() {
                        Some(item) => r[dst] = item,
                        None => r[dst] = attempt!(self.get_index(r[container], r[key], missing)),
                    }
                }
                Op::GetIndexInt { dst, container, index, missing } => {
                    let key = Value::int(index.get().into());
                    match (r[container].tag == Tag::List).then(|| heap!().item(r[container], key.bits)).flatten() {
                        Some(item) => r[dst] = item,
                        None => r[dst] = attempt!(self.get_index(r[container], key, missing)),
                    }
                }
                Op::SetIndex { container, key, src } => {
                    let is_plain = r[container].tag == Tag::List && r[key].tag == Tag::Int;
                    if is_plain && let Some(item) = heap!().item_mut(r[container], r[key].bits) {
                        *item = r[src];
                    } else {
                        attempt!(operators::set_index(&mut self.runtime, r[container], r[key], r[src]));
                        allocated!();
                    }
                }
                Op::IsKeyed { dst, src } => r[dst] = Value::bool(matches!(r[src].tag, Tag::Map | Tag::Struct)),
                Op::IsBetween { dst, src, low, high, inclusive } => {
                    r[dst] = Value::bool(attempt!(operators::between(
                        &mut self.runtime,
                        r[src],
                        r[low],
                        r[high],
                        inclusive
                    )));
                }
                Op::Rest { dst, list, before, after } => produce!(dst, self.rest(r[list], before.get(), after.get())),

                Op::Call { dst, callee, base, site } => {
                    let callee = r[callee];
                    let target = self
                        .caches
                        .get(site, callee_key(callee))
                        .unwrap_or_else(|| self.miss_call(program, site, callee));
                    if target == calls::GENERAL {
                        leave!(Exit::General);
                    }
                    enter!(dst, base, target & 0xff_ffff, pc);
                    r[Reg((target >> 24) as u8)] = callee;
                }
                Op::CallFunction { dst, base, entry } => enter!(dst, base, entry.get(), pc),
                Op::CallBuiltin { dst, builtin, arguments } => produce!(dst, self.call_builtin(r, builtin, arguments)),
                Op::CallMethod { dst, receiver, base, site } => {
                    let receiver = r[receiver];
                    let (key, fields) = locate(&heap!(), receiver);
                    let target =
                        self.caches.get(site, key).unwrap_or_else(|| self.miss_method(program, site, receiver));
                    let [low, middle, high, kind] = target.to_le_bytes();
                    if u32::from(kind) == method::SCRIPT {
                        enter!(dst, base, target, pc);
                        r[Reg(0)] = receiver;
                    } else if u32::from(kind) == method::BUILTIN
                        || u32::from(kind) == method::OF_DICTIONARY && !heap!().may_hold_functions(receiver)
                    {
                        builtin_method!(dst, low.into(), receiver, base, middle);
                    } else if u32::from(kind) == method::FIELD
                        && let function @ Value { tag: Tag::Closure, .. } =
                            heap!().slot(fields + usize::from(target as u16))
                    {
                        call_closure!(dst, function, base.plus(1), high);
                    } else {
                        leave!(Exit::General);
                    }
                }
                Op::FindMethod { dst, receiver, site } => {
                    let receiver = r[receiver];
                    let (key, fields) = locate(&heap!(), receiver);
                    let target =
                        self.caches.get(site, key).unwrap_or_else(|| self.miss_method(program, site, receiver));
                    let builtin = Value { tag: Tag::BuiltinMethod, bits: (target as u8).into() };
                    r[dst] = match target >> 24 {
                        method::SCRIPT => Value::pair(Tag::Method, target, 0),
                        method::BUILTIN => builtin,
                        method::OF_DICTIONARY if !heap!().may_hold_functions(receiver) => builtin,
                        method::FIELD
                            if let function = heap!().slot(fields + usize::from(target as u16))
                                && function.is_function() =>
                        {
                            function
                        }
                        _ => attempt!(self.find_method(program, site, receiver)),
                    };
                }
                Op::CallFound { dst, method, receiver, arguments: Window { base, count } } => {
                    let (method, receiver, before) = (r[method], r[receiver], Reg(base.0.wrapping_sub(1)));
                    match method.tag {
                        _ if count == Window::LISTED => leave!(Exit::General),
                        Tag::BuiltinMethod => builtin_method!(dst, method.low(), receiver, before, count),
                        Tag::Method => {
                            call_closure!(dst, method, before, count + 1);
                            r[Reg(0)] = receiver;
                        }
                        Tag::Closure => call_closure!(dst, method, base, count),
                        _ => leave!(Exit::General),
                    }
                }
                Op::StartWalk { method, receiver, arguments, .. } => {
                    let Some(walk) = walks::walk_of(r[method], arguments) else { leave!(Exit::General) };
                    if !account!().has_loop_room() {
                        leave!(Exit::Room);
                    }
                    let receiver = r[receiver];
                    attempt!(self.start_walk(program, r, walk, receiver, arguments));
                    start_loop!();
                }
                Op::Walk { dst, base, walk } => {
                    let (cursor, result, state) =
                        (at(base, WalkSlot::Cursor), at(base, WalkSlot::Result), at(base, WalkSlot::State));
                    if r[result].tag != Tag::Absent {
                        let (item, given) = (r[at(base, WalkSlot::Item)], r[result]);
                        let is_over = match walk {
                            Walk::Fold => {
                                r[state] = given;
                                false
                            }
                            Walk::Map if heap!().push_in_place(r[state], given) => false,
                            Walk::Filter
                                if given
                                    .as_bool()
                                    .is_some_and(|keep| !keep || heap!().push_in_place(r[state], item)) =>
                            {
                                false
                            }
                            _ => attempt!(self.absorb(r, state, walk, item, given)),
                        };
                        r[result].tag = Tag::Absent;
                        if is_over {
                            r[cursor].tag = Tag::Null;
                        }
                    }
                    match if r[cursor].tag == Tag::Null {
                        Step::Done
                    } else {
                        cursor::step(&heap!(), r[base], r[cursor])
                    } {
                        Step::Item(item, after) => {
                            let entry = r[at(base, WalkSlot::Entry)];
                            if entry.tag == Tag::Absent {
                                leave!(Exit::General);
                            }
                            let (callback, count) = walks::pass(self, r, base, walk, item);
                            let frame = at(base, WalkSlot::Frame);
                            r[frame.plus(count)] = callback;
                            // The cursor moves only once the call cannot be refused.
                            if !account!().has_scope_room() || self.base + usize::from(frame.0) > last_base {
                                leave!(Exit::Room);
                            }
                            r[cursor].bits = after;
                            account!().start_pass();
                            enter!(result, frame, entry.bits, pc - 1);
                        }
                        Step::Done => produce!(dst, self.finish_walk(r, base, walk)),
                        Step::Changed => fail!(cursor::changed(r[base])),
                    }
                }
                Op::Force { dst, src, base } => {
                    let thunk = r[src];
                    let state = if thunk.tag == Tag::Thunk { heap!().slot(thunk.low()) } else { thunk };
                    match state.tag {
                        Tag::Absent => {
                            enter!(dst, base, program.functions[thunk.high() as usize].entry, pc);
                            heap!().set_slot(thunk.low(), Value::RUNNING);
                            r[Reg(0)] = thunk;
                        }
                        Tag::Running => fail!(calls::needs_itself()),
                        _ => r[dst] = state,
                    }
                }
                Op::Return { src } => give_back!(r[src]),
                Op::FinishThunk { thunk, src } => {
                    heap!().set_slot(r[thunk].low(), r[src]);
                    give_back!(r[src]);
                }
                Op::NoMatch { src } => fail!(no_match(&self.runtime, r[src])),
                Op::Catch { dst, .. } => r[dst] = std::mem::take(&mut self.thrown),
                Op::Throw { .. } | Op::Enter {} | Op::EndBudget {} | Op::Finish {} => leave!(Exit::General),
            }
        }
    }
}
