//! The dispatch loop. An arm holds its instruction's common case and goes on to the next instruction. If it does not,
//! the loop falls back on the general case, which decodes the instruction afresh so that no arm keeps operands for it.
//!
//! The fuel, the program counter and the frame are locals here, stored back before anything else can look at them.
//! Every call out is marked cold, or the compiler would keep those locals in memory for the sake of it.
//! A fast path charges exactly what the general one would.

use std::cmp::Ordering;
use std::hint::{black_box, cold_path};

use tollgate_bytecode::{Op, Program, Reg, WalkSlot, Window};
use tollgate_cost::{Builtin, Walk};
use tollgate_primitives::number::{int_floor_divide, int_remainder};

use super::calls::{self, callee_key};
use super::cursor::{self, Step};
use super::members::{field, locate, method, receiver_key};
use super::operate::{unpriced_between, unpriced_equal};
use super::walks::{self, at};
use super::{Exit, Machine, Observer, Registers, WINDOW};
use crate::heap::Heap;
use crate::runtime::Frame;
use crate::value::{Tag, Value};
use crate::{UnaryOperator, operators};

/// The registers of the frame at `base`, if the stack reaches that far.
#[inline(always)]
fn try_window(stack: &mut [Value], base: u32) -> Option<&mut Registers> {
    stack.get_mut(base as usize..base as usize + WINDOW)?.as_mut_array()
}

/// The registers of a frame that has been entered.
#[inline(always)]
fn window(stack: &mut [Value], base: usize) -> &mut Registers {
    try_window(stack, base as u32).expect("a frame is entered only if its whole window is in the stack")
}

#[inline(always)]
fn ints(lhs: &Value, rhs: &Value) -> Option<(i64, i64)> {
    (lhs.tag == Tag::Int && rhs.tag == Tag::Int).then_some((lhs.bits as i64, rhs.bits as i64))
}

#[inline(always)]
fn floats(lhs: &Value, rhs: &Value) -> Option<(f64, f64)> {
    (lhs.tag == Tag::Float && rhs.tag == Tag::Float).then_some((f64::from_bits(lhs.bits), f64::from_bits(rhs.bits)))
}

/// An int or a float, as a float.
#[inline(always)]
fn widened(value: Value) -> Option<f64> {
    value.as_float().or_else(|| value.as_int().map(|int| int as f64))
}

/// Two ints or floats as floats, if those differ. Rounding keeps order, so they then compare as the values do.
#[inline(always)]
fn apart(lhs: Value, rhs: Value) -> Option<(f64, f64)> {
    widened(lhs).zip(widened(rhs)).filter(|(a, b)| a.partial_cmp(b).is_some_and(Ordering::is_ne))
}

/// Whether two values are equal, where their tags and bits can tell.
#[inline(always)]
fn plainly_equal(lhs: Value, rhs: Value) -> Option<bool> {
    let has_one_form = |value: Value| matches!(value.tag, Tag::Null | Tag::Bool | Tag::Short);
    (ints(&lhs, &rhs).is_some() || has_one_form(lhs) || has_one_form(rhs)).then(|| lhs.is(rhs))
}

/// `container[key]`, for a list that has an item at that index from its start.
#[inline(always)]
fn list_item(heap: &Heap, container: &Value, key: &Value) -> Option<Value> {
    if container.tag == Tag::List && key.tag == Tag::Int { heap.item(*container, key.bits) } else { None }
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
        let stack_len = stack.len();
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
        // The opaque call keeps the compiler from merging the ends of arms, which would cost each a jump or two more.
        macro_rules! next {
            () => {{
                black_box(());
                continue;
            }};
        }
        macro_rules! go_to {
            ($address:expr) => {{
                pc = $address as usize;
                next!()
            }};
        }
        macro_rules! jump_if {
            ($condition:expr, $to:expr) => {
                if $condition { go_to!($to.index()) } else { continue }
            };
        }
        // Ends the instruction with a value.
        macro_rules! give {
            ($dst:expr, $value:expr) => {{
                let value = $value;
                r[*$dst] = value;
                next!()
            }};
        }
        // Returns to the driver.
        macro_rules! leave {
            ($exit:expr) => {
                leave!($exit, pc - 1)
            };
            ($exit:expr, $pc:expr) => {{
                cold_path();
                (account!().meter.fuel, self.pc) = (fuel, $pc as u32);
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
                cold_path();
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
                if heap!().wants_collection() { leave!(Exit::Collect, pc) } else { continue }
            };
        }
        // Ends the instruction with the value of something that may charge, fail or allocate.
        macro_rules! produce {
            ($dst:expr, $work:expr) => {{
                r[*$dst] = attempt!($work);
                allocated!()
            }};
        }
        macro_rules! arithmetic {
            ($dst:expr, $lhs:expr, $rhs:expr, $checked:ident, $operator:tt) => {{
                let (lhs, rhs) = (&r[*$lhs], &r[*$rhs]);
                if lhs.tag == Tag::Int {
                    if let Some(b) = rhs.as_int() {
                        if let Some(int) = (lhs.bits as i64).$checked(b) { give!($dst, Value::int(int)) }
                    } else if let Some(b) = rhs.as_float() {
                        cold_path();
                        give!($dst, Value::float(lhs.bits as i64 as f64 $operator b))
                    }
                } else if let Some(a) = lhs.as_float() {
                    if let Some(b) = rhs.as_float() { give!($dst, Value::float(a $operator b)) }
                    cold_path();
                    if let Some(b) = rhs.as_int() { give!($dst, Value::float(a $operator b as f64)) }
                }
            }};
        }
        // Ends an instruction that has `first` for its own value, and the next one too if that has a value and fuel.
        macro_rules! give_both {
            ($dst:expr, $first:expr, $second_dst:expr, $second:expr, $price:expr) => {{
                r[*$dst] = $first;
                if !OBSERVED
                    && let Some(second) = $second
                    && fuel >= i64::from(*$price)
                {
                    (pc, fuel) = (pc + 1, fuel - i64::from(*$price));
                    give!($second_dst, second)
                }
                cold_path();
                continue;
            }};
        }
        macro_rules! multiply_then {
            ($dst:expr, $lhs:expr, $rhs:expr, $then:expr, $other:expr, $price:expr, $checked:ident, $operator:tt) => {{
                if let Some((a, b)) = floats(&r[*$lhs], &r[*$rhs]) {
                    let result = |other: Value| Some(Value::float(other.as_float()? $operator a * b));
                    give_both!($dst, Value::float(a * b), $then, result(r[*$other]), $price)
                }
                if let Some(product) = ints(&r[*$lhs], &r[*$rhs]).and_then(|(a, b)| a.checked_mul(b)) {
                    let result = |other: Value| other.as_int()?.$checked(product).map(Value::int);
                    give_both!($dst, Value::int(product), $then, result(r[*$other]), $price)
                }
                cold_path();
                arithmetic!($dst, $lhs, $rhs, checked_mul, *)
            }};
        }
        macro_rules! arithmetic_with_int {
            ($dst:expr, $lhs:expr, $rhs:expr, $checked:ident, $operator:tt) => {
                if let Some(a) = r[*$lhs].as_int() {
                    if let Some(int) = a.$checked($rhs.get().into()) { give!($dst, Value::int(int)) }
                } else if let Some(a) = r[*$lhs].as_float() {
                    cold_path();
                    give!($dst, Value::float(a $operator f64::from($rhs.get())))
                }
            };
        }
        macro_rules! arithmetic_with_float {
            ($dst:expr, $lhs:expr, $rhs:expr, $operator:tt) => {
                if let Some(a) = widened(r[*$lhs]) {
                    give!($dst, Value::float(a $operator f64::from_bits(self.constants[$rhs.index()].bits)))
                }
            };
        }
        macro_rules! on_ints {
            ($dst:expr, $lhs:expr, $rhs:expr, $fast:expr) => {
                if let Some(int) = ints(&r[*$lhs], &r[*$rhs]).and_then($fast) {
                    give!($dst, Value::int(int))
                }
            };
        }
        macro_rules! on_int {
            ($dst:expr, $lhs:expr, $fast:expr) => {
                if let Some(int) = r[*$lhs].as_int().map($fast) {
                    give!($dst, Value::int(int))
                }
            };
        }
        // With a `nan`, the opposite of a comparison is not what the emitter has put in its place.
        macro_rules! jump_if_ordered {
            ($lhs:expr, $operator:tt, $rhs:expr, $to:expr) => {{
                let (lhs, rhs) = (&r[*$lhs], &r[*$rhs]);
                if let Some((a, b)) = ints(lhs, rhs) { jump_if!(a $operator b, $to) }
                if let Some((a, b)) = floats(lhs, rhs) && a.partial_cmp(&b).is_some() { jump_if!(a $operator b, $to) }
                cold_path();
                if let Some((a, b)) = apart(*lhs, *rhs) { jump_if!(a $operator b, $to) }
            }};
        }
        // The emitter writes `x <= 3` as `x < 4`, which is the same for a float unless it is near.
        macro_rules! jump_if_int {
            ($lhs:expr, $operator:tt, $rhs:expr, $to:expr) => {{
                if let Some(a) = r[*$lhs].as_int() { jump_if!(a $operator i64::from($rhs.get()), $to) }
                cold_path();
                if let Some(a) = r[*$lhs].as_float() && (a - f64::from($rhs.get())).abs() > 1.0 {
                    jump_if!(a $operator f64::from($rhs.get()), $to)
                }
            }};
        }
        macro_rules! jump_if_equal_int {
            ($lhs:expr, $rhs:expr, $when:expr, $to:expr) => {{
                if let Some(a) = r[*$lhs].as_int() {
                    jump_if!((a == i64::from($rhs.get())) == $when, $to)
                }
                cold_path();
                if let Some(equal) = unpriced_equal(r[*$lhs], Value::int($rhs.get().into())) {
                    jump_if!(equal == $when, $to)
                }
            }};
        }
        macro_rules! defined {
            ($value:expr) => {{
                let value: Value = $value;
                if value.tag == Tag::Absent {
                    leave!(Exit::Undefined)
                }
                value
            }};
        }
        macro_rules! start_loop {
            () => {
                account!().meter.fuel = fuel;
                if account!().start_loop(pc as u32 - 1).is_err() {
                    leave!(Exit::Room)
                }
            };
        }
        // Opens a scope and a frame at a register, to come back to `resume`.
        macro_rules! enter {
            ($dst:expr, $base:expr, $resume:expr) => {{
                let frame = Frame { resume: $resume as u32, base: self.base as u32, dst: $dst.0 };
                let base = frame.base + u32::from($base.0);
                let Some(registers) = try_window(stack, base) else { leave!(Exit::Room) };
                account!().meter.fuel = fuel;
                if account!().start_scope(frame).is_err() {
                    leave!(Exit::Room)
                }
                (r, self.base) = (registers, base as usize);
            }};
        }
        // Enters a closure with `count` arguments from a register and gives its entry, unless it takes another count.
        macro_rules! enter_closure {
            ($dst:expr, $closure:expr, $base:expr, $count:expr) => {{
                let code = &program.functions[$closure.high() as usize];
                if code.parameters != u32::from($count) {
                    leave!(Exit::General)
                }
                enter!($dst, $base, pc);
                r[Reg($count)] = $closure;
                code.entry
            }};
        }
        macro_rules! give_back {
            ($value:expr) => {{
                let value = $value;
                let Some(Frame { resume, base, dst }) = account!().end_scope() else {
                    unreachable!("a function has a scope")
                };
                (self.base, self.after_return) = (base as usize, pc as u32);
                r = window(stack, base as usize);
                r[Reg(dst)] = value;
                go_to!(resume)
            }};
        }
        // The commonest methods of lists pay their base price out of the fuel in hand, if there is enough.
        macro_rules! builtin_method {
            ($dst:expr, $index:expr, $receiver:expr, $base:expr, $count:expr) => {{
                let (index, receiver, base, count): (u8, Value, Reg, u8) = ($index, $receiver, $base, $count);
                let prices = self.runtime.till.prices;
                let quick = |builtin: Builtin, arguments| {
                    let fits = index == builtin as u8 && count == arguments && receiver.tag == Tag::List;
                    fits.then(|| fuel - prices.base(builtin) as i64).filter(|&left| left >= 0)
                };
                if let Some(left) = quick(Builtin::ListPush, 1)
                    && heap!().push_in_place(receiver, r[base.plus(1)])
                {
                    fuel = left;
                    give!($dst, Value::NULL)
                } else if let Some(left) = quick(Builtin::ListLen, 0) {
                    fuel = left;
                    give!($dst, Value::int(heap!().list_len(receiver) as i64))
                }
                r[base] = receiver;
                produce!($dst, self.call_builtin_method(r, index.into(), base, count))
            }};
        }

        loop {
            if OBSERVED {
                account!().meter.fuel = fuel;
                if observer.holds(program, pc, &account!()) {
                    leave!(Exit::Held, pc)
                }
                observer.step(program, pc, &account!());
            }
            let instruction = &code[pc];
            pc += 1;
            fuel -= i64::from(instruction.price);
            if fuel < 0 {
                leave!(Exit::Fuel);
            }
            match &instruction.op {
                Op::Charge { units } => {
                    if fuel >= i64::from(units.get()) {
                        fuel -= i64::from(units.get());
                        next!()
                    }
                }
                Op::Move { dst, src } => give!(dst, r[*src]),
                Op::MoveTwo { dst, first, second } => {
                    r[*dst] = r[*first];
                    give!(&dst.plus(1), r[*second])
                }
                Op::LoadInt { dst, value } => give!(dst, Value::int(value.get().into())),
                Op::LoadConstant { dst, constant } => give!(dst, self.constants[constant.index()]),
                Op::Widen { slots } => {
                    let base = (self.base as u32).saturating_add(slots.get());
                    let Some(registers) = try_window(stack, base) else { leave!(Exit::Room) };
                    (r, self.base) = (registers, base as usize);
                    next!()
                }
                Op::Spill { below, src } => {
                    let value = r[*src];
                    stack[self.base - below.get() as usize] = value;
                    r = window(stack, self.base);
                    next!()
                }
                Op::Reload { dst, below } => {
                    let value = stack[self.base - below.get() as usize];
                    r = window(stack, self.base);
                    give!(dst, value)
                }

                Op::Add { dst, lhs, rhs } => arithmetic!(dst, lhs, rhs, checked_add, +),
                Op::Subtract { dst, lhs, rhs } => arithmetic!(dst, lhs, rhs, checked_sub, -),
                Op::Multiply { dst, lhs, rhs } => arithmetic!(dst, lhs, rhs, checked_mul, *),
                Op::Divide { dst, lhs, rhs } => {
                    if let Some((a, b)) = widened(r[*lhs]).zip(widened(r[*rhs]))
                        && b != 0.0
                    {
                        give!(dst, Value::float(a / b))
                    }
                }
                Op::Remainder { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| int_remainder(a, b)),
                Op::BitAnd { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| Some(a & b)),
                Op::BitOr { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| Some(a | b)),
                Op::BitXor { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| Some(a ^ b)),
                Op::ShiftLeft { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| a.checked_shl(b.try_into().ok()?)),
                Op::ShiftRight { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| a.checked_shr(b.try_into().ok()?)),
                Op::Equal { dst, lhs, rhs, when } => {
                    if let Some(equal) = plainly_equal(r[*lhs], r[*rhs]) {
                        give!(dst, Value::bool(equal == *when))
                    }
                    cold_path();
                    if let Some(equal) = unpriced_equal(r[*lhs], r[*rhs]) {
                        give!(dst, Value::bool(equal == *when))
                    }
                }
                Op::Less { dst, lhs, rhs, or_equal } => {
                    if let Some((a, b)) = ints(&r[*lhs], &r[*rhs]) {
                        give!(dst, Value::bool((a < b) | or_equal & (a == b)))
                    }
                    if let Some((a, b)) = floats(&r[*lhs], &r[*rhs]).or_else(|| apart(r[*lhs], r[*rhs])) {
                        give!(dst, Value::bool((a < b) | or_equal & (a == b)))
                    }
                }
                Op::Binary { .. } | Op::AssertComparison { .. } => {}
                Op::Contains { dst, item, container, when } => {
                    produce!(dst, self.contains(&r[*item], &r[*container], *when))
                }
                Op::AddInt { dst, lhs, rhs } => arithmetic_with_int!(dst, lhs, rhs, checked_add, +),
                Op::MultiplyInt { dst, lhs, rhs } => arithmetic_with_int!(dst, lhs, rhs, checked_mul, *),
                Op::RemainderInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| a.rem_euclid(rhs.get().get().into())),
                Op::BitAndInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| a & i64::from(rhs.get())),
                Op::ShiftLeftInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| a.wrapping_shl((*rhs).into())),
                Op::ShiftRightInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| a.wrapping_shr((*rhs).into())),
                Op::AddFloat { dst, lhs, rhs } => arithmetic_with_float!(dst, lhs, rhs, +),
                Op::MultiplyFloat { dst, lhs, rhs } => arithmetic_with_float!(dst, lhs, rhs, *),
                Op::Unary { dst, operator, src } => match (operator, r[*src]) {
                    (UnaryOperator::Not, Value { tag: Tag::Bool, bits }) => give!(dst, Value::bool(bits == 0)),
                    (UnaryOperator::Negate, value) if let Some(int) = value.as_int().and_then(i64::checked_neg) => {
                        give!(dst, Value::int(int))
                    }
                    (UnaryOperator::Negate, value) if let Some(float) = value.as_float() => {
                        give!(dst, Value::float(-float))
                    }
                    _ => {}
                },
                Op::FloorDivide { dst, lhs, rhs } => on_ints!(dst, lhs, rhs, |(a, b)| int_floor_divide(a, b)),
                Op::FloorDivideInt { dst, lhs, rhs } => on_int!(dst, lhs, |a| match rhs.get() {
                    power if power.is_power_of_two() => a >> power.trailing_zeros(),
                    divisor => a.div_euclid(divisor.get().into()),
                }),
                Op::SquareRoot { dst, src } => {
                    if let Some(number) = widened(r[*src])
                        && number >= 0.0
                    {
                        give!(dst, Value::float(number.sqrt()))
                    }
                }

                Op::MultiplyAdd { dst, lhs, rhs, sum, other, price } => {
                    multiply_then!(dst, lhs, rhs, sum, other, price, checked_add, +)
                }
                Op::MultiplySubtract { dst, lhs, rhs, difference, other, price } => {
                    multiply_then!(dst, lhs, rhs, difference, other, price, checked_sub, -)
                }
                Op::GetIndexTwice { dst, container, key, item, column, price } => {
                    if let Some(row) = list_item(&heap!(), &r[*container], &r[*key]) {
                        give_both!(dst, row, item, list_item(&heap!(), &row, &r[*column]), price)
                    }
                }
                Op::AddGetIndex { dst, lhs, rhs, item, container, price } => {
                    if let Some(key) = ints(&r[*lhs], &r[*rhs]).and_then(|(a, b)| a.checked_add(b)).map(Value::int) {
                        give_both!(dst, key, item, list_item(&heap!(), &r[*container], &key), price)
                    }
                }
                Op::StepRepeat { counter, step, to, price } => {
                    if let Some(int) = r[*counter].as_int().and_then(|int| int.checked_add((*step).into())) {
                        r[*counter].bits = int as u64;
                        if OBSERVED || fuel < i64::from(*price) {
                            continue;
                        }
                        fuel -= i64::from(*price);
                        account!().start_pass();
                        go_to!(to.index())
                    }
                }

                Op::Jump { to } => go_to!(to.index()),
                Op::JumpIf { src, when, to } => {
                    if r[*src].tag == Tag::Bool {
                        jump_if!(r[*src].bits == u64::from(*when), to)
                    }
                }
                Op::JumpIfNull { src, when, to } => jump_if!((r[*src].tag == Tag::Null) == *when, to),
                Op::JumpIfAbsent { src, when, to } => jump_if!((r[*src].tag == Tag::Absent) == *when, to),
                Op::JumpIfEqual { lhs, rhs, when, to } => {
                    if let Some(equal) = plainly_equal(r[*lhs], r[*rhs]) {
                        jump_if!(equal == *when, to)
                    }
                    cold_path();
                    if let Some(equal) = unpriced_equal(r[*lhs], r[*rhs]) {
                        jump_if!(equal == *when, to)
                    }
                }
                Op::JumpIfLess { lhs, rhs, to } => jump_if_ordered!(lhs, <, rhs, to),
                Op::JumpIfLessEqual { lhs, rhs, to } => jump_if_ordered!(lhs, <=, rhs, to),
                Op::JumpIfEqualInt { lhs, rhs, to } => jump_if_equal_int!(lhs, rhs, true, to),
                Op::JumpUnlessEqualInt { lhs, rhs, to } => jump_if_equal_int!(lhs, rhs, false, to),
                Op::JumpIfLessInt { lhs, rhs, to } => jump_if_int!(lhs, <, rhs, to),
                Op::JumpIfGreaterInt { lhs, rhs, to } => jump_if_int!(lhs, >, rhs, to),
                Op::JumpIfIs { lhs, rhs, to } => jump_if!(r[*lhs].is(self.constants[rhs.index()]), to),
                Op::JumpUnlessIs { lhs, rhs, to } => jump_if!(!r[*lhs].is(self.constants[rhs.index()]), to),
                Op::JumpUnlessStruct { src, declaration, to } => {
                    jump_if!(r[*src].tag != Tag::Struct || r[*src].high() != u32::from(declaration.get()), to)
                }
                Op::JumpUnlessList { src, len, to } => {
                    jump_if!(r[*src].tag != Tag::List || heap!().list_len(r[*src]) != usize::from(len.get()), to)
                }
                Op::JumpUnlessListFrom { src, len, to } => {
                    jump_if!(r[*src].tag != Tag::List || heap!().list_len(r[*src]) < usize::from(len.get()), to)
                }

                Op::StartLoop {} => {
                    start_loop!();
                    account!().start_pass();
                    next!()
                }
                Op::Repeat { to } => {
                    account!().start_pass();
                    go_to!(to.index())
                }
                Op::StartCount { item, end, to, inclusive } => {
                    let holds_every_int = |&bounds: &_| *inclusive && bounds == (i64::MIN, i64::MAX);
                    if let Some((first, last)) = ints(&r[*item], &r[*to]).filter(|bounds| !holds_every_int(bounds)) {
                        start_loop!();
                        r[*item].bits = first.wrapping_sub(1) as u64;
                        give!(
                            end,
                            Value::int(if first > last { first } else { last.wrapping_add((*inclusive).into()) })
                        )
                    }
                }
                Op::NextCount { item, end, body } => {
                    let next = r[*item].bits.wrapping_add(1);
                    if next != r[*end].bits {
                        r[*item].bits = next;
                        account!().start_pass();
                        go_to!(body.index())
                    }
                    cold_path();
                    account!().end_loop();
                    next!()
                }
                Op::StartItems { cursor, source } => {
                    if let Some(start) = cursor::start(&heap!(), r[*source]) {
                        start_loop!();
                        give!(cursor, start)
                    }
                }
                Op::NextItem { item, cursor, source, body } => match cursor::step(&heap!(), &r[*source], &r[*cursor]) {
                    Step::Item(value, after) => {
                        r[*cursor].bits = after;
                        r[*item] = value;
                        account!().start_pass();
                        go_to!(body.index())
                    }
                    Step::Done => {
                        account!().end_loop();
                        next!()
                    }
                    Step::Other => {
                        cold_path();
                        if let Step::Item(value, after) = cursor::step_other(&heap!(), &r[*source], &r[*cursor]) {
                            r[*cursor].bits = after;
                            r[*item] = value;
                            account!().start_pass();
                            go_to!(body.index())
                        }
                    }
                    Step::Changed => {}
                },
                Op::EndLoops { .. } => {}
                Op::EndLoop {} => {
                    account!().end_loop();
                    next!()
                }

                Op::GetGlobal { dst, global } => give!(dst, defined!(self.globals[global.get() as usize])),
                Op::SetGlobal { global, src } => {
                    let slot = &mut self.globals[global.get() as usize];
                    defined!(*slot);
                    *slot = r[*src];
                    next!()
                }
                Op::DefineGlobal { global, src } => {
                    self.globals[global.get() as usize] = r[*src];
                    next!()
                }
                Op::IsDefined { dst, global } => {
                    give!(dst, Value::bool(self.globals[global.get() as usize].tag != Tag::Absent))
                }
                Op::NewCell { dst, src } => produce!(dst, self.new_cell(r[*src])),
                Op::GetCell { dst, cell } => give!(dst, defined!(heap!().slot(r[*cell].low()))),
                Op::SetCell { cell, src } => {
                    defined!(heap!().slot(r[*cell].low()));
                    heap!().set_slot(r[*cell].low(), r[*src]);
                    next!()
                }
                Op::DefineCell { cell, src } => {
                    heap!().set_slot(r[*cell].low(), r[*src]);
                    next!()
                }
                Op::GetSlot { dst, object, index } => give!(dst, heap!().slot(r[*object].low() + index.get() as usize)),
                Op::GetCaptures { dst, closure, first, count } => {
                    cold_path();
                    let first = r[*closure].low() + first.index();
                    (0..*count).for_each(|offset| r[dst.plus(offset)] = heap!().slot(first + usize::from(offset)));
                    next!()
                }
                Op::GetCapturedCell { dst, closure, index } => {
                    let cell = heap!().slot(r[*closure].low() + index.get() as usize);
                    give!(dst, defined!(heap!().slot(cell.low())))
                }
                Op::SetCapturedCell { closure, index, src } => {
                    let cell = heap!().slot(r[*closure].low() + index.get() as usize);
                    defined!(heap!().slot(cell.low()));
                    heap!().set_slot(cell.low(), r[*src]);
                    next!()
                }

                Op::NewClosure { dst, function, captures } => {
                    produce!(dst, self.new_object(r, Tag::Closure, function.index(), *captures))
                }
                Op::NewThunk { dst, function, captures } => {
                    produce!(dst, self.new_thunk(r, function.index(), *captures))
                }
                Op::NewStruct { dst, declaration, fields } => {
                    produce!(dst, self.new_object(r, Tag::Struct, declaration.index(), *fields))
                }
                Op::NewList { dst, items } => produce!(dst, self.new_list(r, *items)),
                Op::Append { list, items } => {
                    attempt!(self.append(r, *list, *items));
                    allocated!()
                }
                Op::Extend { list, source } => {
                    attempt!(operators::extend(&mut self.runtime, r[*list], r[*source]));
                    allocated!()
                }
                Op::NewRecord { dst, values, site } => produce!(dst, self.new_record(program, r, *values, *site)),
                Op::Merge { map, source } => {
                    attempt!(operators::merge(&mut self.runtime, r[*map], r[*source]));
                    allocated!()
                }
                Op::Show { dst, src, format } => produce!(dst, self.show(program, r[*src], format.get())),
                Op::Concat { dst, strings } => produce!(dst, self.concat(r, *strings)),

                Op::GetField { dst, owner, site } => {
                    if let Some((key, fields)) = locate(&heap!(), &r[*owner])
                        && let Some(target) = self.caches.get(site.index(), key)
                    {
                        if let Some(value) = heap!().slot_at(fields, target) {
                            give!(dst, value)
                        }
                        if target == field::NULL {
                            give!(dst, Value::NULL)
                        }
                        if target == field::ABSENT {
                            give!(dst, Value::ABSENT)
                        }
                    }
                    if r[*owner].tag == Tag::Handle {
                        leave!(Exit::General)
                    }
                }
                Op::FindField { dst, owner, site } => {
                    if let Some((key, fields)) = locate(&heap!(), &r[*owner])
                        && let Some(target) = self.caches.get(site.index(), key)
                    {
                        if let Some(value) = heap!().slot_at(fields, target) {
                            pc += 1;
                            give!(dst, value)
                        }
                        if target == field::ABSENT {
                            give!(dst, Value::ABSENT)
                        }
                    }
                    if r[*owner].tag == Tag::Handle {
                        leave!(Exit::General)
                    }
                }
                Op::SetField { owner, src, site } => {
                    if let Some((key, fields)) = locate(&heap!(), &r[*owner])
                        && let Some(target) = self.caches.get(site.index(), key)
                        && heap!().set_slot_at(fields, target, r[*src])
                    {
                        next!()
                    }
                }
                Op::GetIndex { dst, container, key, missing } => {
                    if let Some(item) = list_item(&heap!(), &r[*container], &r[*key]) {
                        give!(dst, item)
                    }
                    give!(dst, attempt!(self.get_index(&r[*container], &r[*key], *missing)))
                }
                Op::GetIndexInt { dst, container, index, .. } => {
                    if let Some(item) = list_item(&heap!(), &r[*container], &Value::int(index.get().into())) {
                        give!(dst, item)
                    }
                }
                Op::SetIndex { container, key, src } => {
                    if r[*container].tag == Tag::List
                        && r[*key].tag == Tag::Int
                        && heap!().set_item(r[*container], r[*key].bits, r[*src])
                    {
                        next!()
                    }
                    attempt!(self.set_index(&r[*container], &r[*key], &r[*src]));
                    allocated!()
                }
                Op::IsKeyed { dst, src } => give!(dst, Value::bool(matches!(r[*src].tag, Tag::Map | Tag::Struct))),
                Op::IsBetween { dst, src, low, high, inclusive } => {
                    if let Some(((a, low), (_, high))) = apart(r[*src], r[*low]).zip(apart(r[*src], r[*high])) {
                        give!(dst, Value::bool((low < a) & (a < high)))
                    }
                    cold_path();
                    if let Some(fits) = unpriced_between(r[*src], r[*low], r[*high], *inclusive) {
                        give!(dst, Value::bool(fits))
                    }
                    produce!(
                        dst,
                        operators::between(&mut self.runtime, r[*src], r[*low], r[*high], *inclusive).map(Value::bool)
                    )
                }
                Op::Rest { dst, list, before, after } => produce!(dst, self.rest(r[*list], before.get(), after.get())),

                Op::Call { dst, callee, base, site } => {
                    let callee = r[*callee];
                    let target = self.caches.get(site.index(), callee_key(callee));
                    let Some(target) = target.filter(|&target| target != calls::GENERAL) else { leave!(Exit::General) };
                    enter!(dst, base, pc);
                    r[Reg((target >> 24) as u8)] = callee;
                    go_to!(target & 0xff_ffff)
                }
                Op::CallFunction { dst, base, entry } => {
                    enter!(dst, base, pc);
                    go_to!(entry.get())
                }
                Op::CallBuiltin { dst, builtin, arguments: arguments @ Window { base, count } } => {
                    if *count == 2
                        && let Some((a, b)) = ints(&r[*base], &r[base.plus(1)])
                    {
                        if *builtin == Builtin::Min {
                            give!(dst, Value::int(a.min(b)))
                        }
                        if *builtin == Builtin::Max {
                            give!(dst, Value::int(a.max(b)))
                        }
                    }
                    if *builtin == Builtin::Abs
                        && let Some(int) = r[*base].as_int().and_then(i64::checked_abs)
                    {
                        give!(dst, Value::int(int))
                    }
                    produce!(dst, self.call_builtin(r, *builtin, *arguments))
                }
                Op::CallMethod { dst, receiver, base, site } => {
                    let Some(target) = self.caches.get(site.index(), receiver_key(&heap!(), &r[*receiver])) else {
                        leave!(Exit::General)
                    };
                    let receiver = r[*receiver];
                    if target >> 24 == method::SCRIPT {
                        enter!(dst, base, pc);
                        r[Reg(0)] = receiver;
                        go_to!(target)
                    }
                    if method::is_builtin(&heap!(), receiver, target) {
                        builtin_method!(dst, target as u8, receiver, *base, (target >> 8) as u8)
                    }
                    let Some(function @ Value { tag: Tag::Closure, .. }) = method::field(&heap!(), receiver, target)
                    else {
                        leave!(Exit::General)
                    };
                    go_to!(enter_closure!(dst, function, base.plus(1), (target >> 16) as u8))
                }
                Op::FindMethod { dst, receiver, site } => {
                    if let Some(target) = self.caches.get(site.index(), receiver_key(&heap!(), &r[*receiver])) {
                        if method::is_builtin(&heap!(), r[*receiver], target) {
                            give!(dst, Value { tag: Tag::BuiltinMethod, bits: (target as u8).into() })
                        }
                        if target >> 24 == method::SCRIPT {
                            give!(dst, Value::pair(Tag::Method, target, 0))
                        }
                        if let Some(function) = method::field(&heap!(), r[*receiver], target)
                            && function.is_function()
                        {
                            give!(dst, function)
                        }
                    }
                }
                Op::CallFound { dst, method, receiver, arguments: Window { base, count } } => {
                    let (method, receiver, before) = (r[*method], r[*receiver], Reg(base.0.wrapping_sub(1)));
                    match method.tag {
                        _ if *count == Window::LISTED => leave!(Exit::General),
                        Tag::BuiltinMethod => builtin_method!(dst, method.bits as u8, receiver, before, *count),
                        Tag::Method => {
                            let entry = enter_closure!(dst, method, before, count + 1);
                            r[Reg(0)] = receiver;
                            go_to!(entry)
                        }
                        Tag::Closure => go_to!(enter_closure!(dst, method, base, *count)),
                        _ => leave!(Exit::General),
                    }
                }
                Op::StartWalk { method, receiver, arguments, .. } => {
                    let Some(walk) = walks::walk_of(r[*method], *arguments) else { leave!(Exit::General) };
                    if !account!().has_loop_room() {
                        leave!(Exit::Room)
                    }
                    attempt!(self.start_walk(program, r, walk, *receiver, *arguments));
                    start_loop!();
                    next!()
                }
                Op::Walk { dst, base, walk } => {
                    let state = walks::state_at(r, base.0.into());
                    let (gathered, given) = (state[WalkSlot::State], state[WalkSlot::Result]);
                    if given.tag != Tag::Absent {
                        match walk {
                            Walk::Map if heap!().push_in_place(gathered, given) => {}
                            Walk::Filter | Walk::Any | Walk::Count | Walk::Find if given.is(Value::bool(false)) => {}
                            Walk::Filter
                                if given.tag == Tag::Bool && heap!().push_in_place(gathered, state[WalkSlot::Item]) => {
                            }
                            Walk::Fold => state[WalkSlot::State] = given,
                            _ => attempt!(self.absorb(state, *walk)),
                        }
                        state[WalkSlot::Result].tag = Tag::Absent;
                    }
                    let (item, after) = match walks::step(&heap!(), state) {
                        Step::Item(item, after) => (item, after),
                        Step::Done => {
                            if OBSERVED && let Some(sight) = self.search_outcome(state, *walk) {
                                observer.see(program.info(pc - 1).span, sight, &self.runtime);
                            }
                            produce!(dst, self.finish_walk(state, *walk))
                        }
                        Step::Changed | Step::Other => leave!(Exit::General),
                    };
                    let (entry, frame) = (state[WalkSlot::Entry], at(*base, WalkSlot::Frame));
                    // The cursor moves only once the call cannot be refused.
                    let has_room =
                        account!().has_scope_room() && self.base + usize::from(frame.0) + WINDOW <= stack_len;
                    if entry.tag == Tag::Absent || !has_room {
                        leave!(Exit::General)
                    }
                    walks::pass(state, *walk, item, item);
                    state[WalkSlot::Cursor].bits = after;
                    account!().start_pass();
                    enter!(at(*base, WalkSlot::Result), frame, pc - 1);
                    go_to!(entry.bits)
                }
                Op::Force { dst, src, base } => {
                    let thunk = r[*src];
                    let state = if thunk.tag == Tag::Thunk { heap!().slot(thunk.low()) } else { thunk };
                    if state.tag == Tag::Absent {
                        enter!(dst, base, pc);
                        heap!().set_slot(thunk.low(), Value::RUNNING);
                        r[Reg(0)] = thunk;
                        go_to!(program.functions[thunk.high() as usize].entry)
                    }
                    if state.tag == Tag::Spawned {
                        leave!(Exit::General)
                    }
                    if state.tag != Tag::Running {
                        give!(dst, state)
                    }
                }
                Op::Return { src } => give_back!(r[*src]),
                Op::ReturnNull {} => give_back!(Value::NULL),
                Op::FinishThunk { thunk, src } => {
                    heap!().set_slot(r[*thunk].low(), r[*src]);
                    give_back!(r[*src])
                }
                Op::NoMatch { .. } => {}
                Op::Catch { dst, .. } => give!(dst, std::mem::take(&mut self.thrown)),
                Op::Throw { .. } | Op::Probe { .. } | Op::Enter {} | Op::EndBudget {} | Op::Finish {} => {
                    leave!(Exit::General)
                }
            }
            pc = attempt!(self.fall_back(program, r, pc));
            allocated!()
        }
    }
}
