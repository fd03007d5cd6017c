//! The dispatch loop. It runs the common case of each instruction, which charges exactly what the general case would.
//!
//! An instruction ends in one of the ways that [`Step`] names. One of them falls back on the general case, which decodes
//! the instruction afresh. Operands are passed by reference for a like reason: each is read only where it is needed, and
//! none is kept in a register for another path's sake.

mod arithmetic;
mod calls;
mod control;
mod core;
mod objects;
mod places;

use std::cmp::Ordering;
use std::hint::cold_path;

use tollgate_bytecode::{Op, Program, Reg};
use tollgate_primitives::number::{int_floor_divide, int_remainder};

use self::arithmetic::Arithmetic::{Add, Multiply, Subtract};
use self::arithmetic::{divide, equal, floor_divide, less, remainder, square_root, unary};
use self::core::{Core, Detour, FALL_BACK, Step, keep_apart};
use super::{Exit, Machine, Observer, Registers, WINDOW};
use crate::fault::Fault;
use crate::operators;
use crate::runtime::Frame;
use crate::value::{Tag, Value};

/// The registers of a frame that has been entered.
#[inline(always)]
fn window(stack: &mut [Value], base: usize) -> &mut Registers {
    let base = base as u32 as usize;
    stack[base..base + WINDOW].as_mut_array().expect("that is a window's length")
}

#[cold]
#[inline(never)]
fn spill(stack: &mut [Value], base: usize, program: &Program, address: usize) {
    match program.instructions[address].op {
        Op::Spill { below, src } => stack[base - below.get() as usize] = stack[base + usize::from(src.0)],
        Op::Reload { dst, below } => stack[base + usize::from(dst.0)] = stack[base - below.get() as usize],
        _ => unreachable!("no other instruction reaches below its frame"),
    }
}

impl Machine {
    #[cold]
    #[inline(never)]
    fn hold_fault(&mut self, fault: Fault) {
        (self.task.pending, self.exit) = (Some(fault), Exit::Fault);
    }

    /// Runs instructions until one needs the driver.
    #[inline(never)]
    pub(super) fn execute<const OBSERVED: bool, const COUNTED: bool>(
        &mut self,
        program: &Program,
        stack: &mut [Value],
        observer: &mut dyn Observer,
    ) -> Exit {
        let mut core = Core::new::<OBSERVED, COUNTED>(self, program, stack.len());
        let _ = core.run_all(stack, observer);
        core.machine.task.pc = core.pc as u32;
        core.settled_account();
        self.exit
    }
}

impl Core<'_> {
    /// Runs instructions until one leaves.
    #[inline(always)]
    fn run_all(&mut self, stack: &mut [Value], observer: &mut dyn Observer) -> Step {
        let (program, mut r) = (self.program, window(stack, self.machine.task.base));
        self.pay_stretch()?;
        loop {
            if self.is_observed {
                let (pc, account) = (self.pc, self.settled_account());
                if observer.holds(program, pc, account) {
                    return self.stop(Exit::Held);
                }
                observer.step(program, pc, account);
                self.pay_price()?;
            }
            match self.run(r, observer) {
                Ok(()) => keep_apart()?,
                Err(Detour::NewFrame) => {
                    r = window(stack, self.machine.task.base);
                    self.pay_stretch()?;
                }
                Err(Detour::Return) => {
                    let Frame { resume, base, dst } = self.account().end_scope().expect("a function has a scope");
                    (self.machine.task.base, self.machine.task.last_return) = (base as usize, self.pc as u32);
                    r = window(stack, base as usize);
                    r[Reg(dst)] = self.result;
                    self.go_to(resume as usize)?;
                }
                Err(Detour::Spill) => {
                    cold_path();
                    spill(stack, self.machine.task.base, program, self.pc);
                    r = window(stack, self.machine.task.base);
                    self.next()?;
                }
                Err(Detour::FallBack) => {
                    cold_path();
                    self.refund();
                    let next = self.pc + 1;
                    let address = self.attempt(|machine| machine.fall_back(program, r, next))?;
                    self.go_after_allocating(address)?;
                }
                Err(Detour::Leave) => {
                    self.refund();
                    return Ok(());
                }
                Err(Detour::Stop) => return Ok(()),
            }
        }
    }

    /// Runs the present instruction, which has paid its price.
    #[inline(always)]
    fn run(&mut self, r: &mut Registers, observer: &mut dyn Observer) -> Step {
        let program = self.program;
        match &self.instruction.op {
            Op::Charge { units } if self.spend(units.get()) => self.next_stretch(),
            Op::Charge { .. } => FALL_BACK,
            Op::Move { dst, src } => self.give(r, dst, r[*src]),
            Op::MoveTwo { dst, first, second } => {
                r[*dst] = r[*first];
                self.give(r, &dst.plus(1), r[*second])
            }
            Op::LoadInt { dst, value } => self.give(r, dst, Value::int(value.get().into())),
            Op::LoadConstant { dst, constant } => self.give(r, dst, self.machine.constants[constant.index()]),
            Op::Widen { slots } => self.widen(slots.get()),
            Op::Spill { .. } | Op::Reload { .. } => Err(Detour::Spill),

            Op::Add { dst, lhs, rhs } => self.arithmetic(r, Add, [dst, lhs, rhs]),
            Op::Subtract { dst, lhs, rhs } => self.arithmetic(r, Subtract, [dst, lhs, rhs]),
            Op::Multiply { dst, lhs, rhs } => self.arithmetic(r, Multiply, [dst, lhs, rhs]),
            Op::Divide { dst, lhs, rhs } => self.give_some(r, dst, divide(r[*lhs], r[*rhs])),
            Op::Remainder { dst, lhs, rhs } => self.on_ints(r, [dst, lhs, rhs], int_remainder),
            Op::BitAnd { dst, lhs, rhs } => self.on_ints(r, [dst, lhs, rhs], |a, b| Some(a & b)),
            Op::BitOr { dst, lhs, rhs } => self.on_ints(r, [dst, lhs, rhs], |a, b| Some(a | b)),
            Op::BitXor { dst, lhs, rhs } => self.on_ints(r, [dst, lhs, rhs], |a, b| Some(a ^ b)),
            Op::ShiftLeft { dst, lhs, rhs } => {
                self.on_ints(r, [dst, lhs, rhs], |a, b| a.checked_shl(b.try_into().ok()?))
            }
            Op::ShiftRight { dst, lhs, rhs } => {
                self.on_ints(r, [dst, lhs, rhs], |a, b| a.checked_shr(b.try_into().ok()?))
            }
            Op::Equal { dst, lhs, rhs, when } => {
                self.give_some(r, dst, equal(r[*lhs], r[*rhs]).map(|equal| Value::bool(equal == *when)))
            }
            Op::Less { dst, lhs, rhs, or_equal } => self.give_some(r, dst, less(&r[*lhs], &r[*rhs], *or_equal)),
            Op::Binary { .. } | Op::AssertComparison { .. } => FALL_BACK,
            Op::Contains { dst, item, container, when } => self.contains(r, [dst, item, container], *when),
            Op::AddInt { dst, lhs, rhs } => self.with_int(r, Add, [dst, lhs], rhs),
            Op::MultiplyInt { dst, lhs, rhs } => self.with_int(r, Multiply, [dst, lhs], rhs),
            Op::RemainderInt { dst, lhs, rhs } => self.on_int(r, [dst, lhs], |a| remainder(a, rhs.get())),
            Op::BitAndInt { dst, lhs, rhs } => self.on_int(r, [dst, lhs], |a| a & i64::from(rhs.get())),
            Op::ShiftLeftInt { dst, lhs, rhs } => self.on_int(r, [dst, lhs], |a| a.wrapping_shl((*rhs).into())),
            Op::ShiftRightInt { dst, lhs, rhs } => self.on_int(r, [dst, lhs], |a| a.wrapping_shr((*rhs).into())),
            Op::AddFloat { dst, lhs, rhs } => self.with_float(r, Add, [dst, lhs], rhs),
            Op::MultiplyFloat { dst, lhs, rhs } => self.with_float(r, Multiply, [dst, lhs], rhs),
            Op::Unary { dst, operator, src } => self.give_some(r, dst, unary(*operator, r[*src])),
            Op::FloorDivide { dst, lhs, rhs } => self.on_ints(r, [dst, lhs, rhs], int_floor_divide),
            Op::FloorDivideInt { dst, lhs, rhs } => self.on_int(r, [dst, lhs], |a| floor_divide(a, rhs.get())),
            Op::SquareRoot { dst, src } => self.give_some(r, dst, square_root(r[*src])),

            Op::MultiplyAdd { dst, lhs, rhs, sum, other } => self.multiply_then(r, Add, [dst, lhs, rhs, sum, other]),
            Op::MultiplySubtract { dst, lhs, rhs, difference, other } => {
                self.multiply_then(r, Subtract, [dst, lhs, rhs, difference, other])
            }
            Op::GetIndexTwice { dst, container, key, item, column } => {
                self.get_index_twice(r, [dst, container, key, item, column])
            }
            Op::AddGetIndex { dst, lhs, rhs, item, container } => {
                self.add_get_index(r, [dst, lhs, rhs, item, container])
            }
            Op::StepRepeat { counter, step, to } => self.step_repeat(&mut r[*counter], *step, to),

            Op::Jump { to } => self.go_to(to.index()),
            Op::JumpIf { src, when, to } => self.jump_when(r[*src].as_bool(), *when, to),
            Op::JumpIfNull { src, when, to } => self.jump_if((r[*src].tag == Tag::Null) == *when, to),
            Op::JumpIfAbsent { src, when, to } => self.jump_if((r[*src].tag == Tag::Absent) == *when, to),
            Op::JumpIfEqual { lhs, rhs, when, to } => self.jump_when(equal(r[*lhs], r[*rhs]), *when, to),
            Op::JumpIfLess { lhs, rhs, to } => self.jump_if_less(&r[*lhs], &r[*rhs], false, to),
            Op::JumpIfLessEqual { lhs, rhs, to } => self.jump_if_less(&r[*lhs], &r[*rhs], true, to),
            Op::JumpIfEqualInt { lhs, rhs, to } => self.jump_on_int(&r[*lhs], rhs, true, to),
            Op::JumpUnlessEqualInt { lhs, rhs, to } => self.jump_on_int(&r[*lhs], rhs, false, to),
            Op::JumpIfLessInt { lhs, rhs, to } => self.jump_if_beyond(&r[*lhs], Ordering::Less, rhs, to),
            Op::JumpIfGreaterInt { lhs, rhs, to } => self.jump_if_beyond(&r[*lhs], Ordering::Greater, rhs, to),
            Op::JumpIfIs { lhs, rhs, to } => self.jump_on_constant(&r[*lhs], rhs, true, to),
            Op::JumpUnlessIs { lhs, rhs, to } => self.jump_on_constant(&r[*lhs], rhs, false, to),
            Op::JumpUnlessStruct { src, declaration, to } => {
                self.jump_if(r[*src].tag != Tag::Struct || r[*src].high() != u32::from(declaration.get()), to)
            }
            Op::JumpUnlessList { src, len, to } => self.jump_if(self.list_len(r[*src]) != Some(len.get().into()), to),
            Op::JumpUnlessListFrom { src, len, to } => {
                self.jump_if(self.list_len(r[*src]) < Some(len.get().into()), to)
            }

            Op::StartLoop {} => self.start_loop().and_then(|()| self.start_pass(self.pc + 1)),
            Op::Repeat { to } => self.start_pass(to.index()),
            Op::StartCount { item, end, to, inclusive } => self.start_count(r, [item, end, to], *inclusive),
            Op::NextCount { item, end, body } => self.next_count(r, [item, end], body),
            Op::StartItems { cursor, source } => self.start_items(r, [cursor, source]),
            Op::NextItem { item, cursor, source, body } => self.next_item(r, [item, cursor, source], body),
            Op::EndLoop {} => {
                self.account().end_loop();
                self.next()
            }
            Op::EndLoops { .. } => FALL_BACK,

            Op::GetGlobal { dst, global } => self.give_defined(r, dst, self.machine.globals[global.get() as usize]),
            Op::SetGlobal { global, .. } if self.global(global).tag == Tag::Absent => self.leave(Exit::Undefined),
            Op::SetGlobal { global, src } => self.define_global(global, r[*src]),
            Op::DefineGlobal { global, src } => self.define_global(global, r[*src]),
            Op::IsDefined { dst, global } => {
                let is_defined = self.global(global).tag != Tag::Absent;
                self.give(r, dst, Value::bool(is_defined))
            }
            Op::NewCell { dst, src } => self.produce(r, dst, |machine, r| machine.new_cell(r[*src])),
            Op::GetCell { dst, cell } => self.give_defined(r, dst, self.slot(r[*cell], 0)),
            Op::SetCell { cell, src } => self.set_cell(r[*cell], r[*src]),
            Op::DefineCell { cell, src } => self.define_cell(r[*cell], r[*src]),
            Op::GetSlot { dst, object, index } => self.give(r, dst, self.slot(r[*object], index.get())),
            Op::GetCaptures { dst, closure, first, count } => {
                cold_path();
                let (closure, first) = (r[*closure], first.index() as u32);
                for offset in 0..*count {
                    r[dst.plus(offset)] = self.slot(closure, first + u32::from(offset));
                }
                self.next()
            }
            Op::GetCapturedCell { dst, closure, index } => {
                self.give_defined(r, dst, self.slot(self.slot(r[*closure], index.get()), 0))
            }
            Op::SetCapturedCell { closure, index, src } => self.set_cell(self.slot(r[*closure], index.get()), r[*src]),

            Op::NewClosure { dst, function, captures } => {
                self.new_object(r, dst, Tag::Closure, function.index(), *captures)
            }
            Op::NewThunk { dst, function, captures } => self.new_thunk(r, dst, function.index(), *captures),
            Op::NewStruct { dst, declaration, fields } => {
                self.new_object(r, dst, Tag::Struct, declaration.index(), *fields)
            }
            Op::NewList { dst, items } => self.new_list(r, dst, *items),
            Op::Append { list, items } => self.perform(|machine| machine.append(r, *list, *items)),
            Op::Extend { list, source } => {
                cold_path();
                self.perform(|machine| operators::extend(&mut machine.runtime, r[*list], r[*source]))
            }
            Op::NewRecord { dst, values, site } => {
                self.produce(r, dst, |machine, r| machine.new_record(program, r, *values, *site))
            }
            Op::Merge { map, source } => {
                cold_path();
                self.perform(|machine| operators::merge(&mut machine.runtime, r[*map], r[*source]))
            }
            Op::Show { dst, src, format } => {
                self.produce(r, dst, |machine, r| machine.show(program, r[*src], format.get()))
            }
            Op::Concat { dst, strings } => self.produce(r, dst, |machine, r| machine.concat(r, *strings)),

            Op::GetField { dst, owner, site } => self.get_field(r, [dst, owner], site, false),
            Op::FindField { dst, owner, site } => self.get_field(r, [dst, owner], site, true),
            Op::SetField { owner, src, site } => self.set_field(&r[*owner], &r[*src], site),
            Op::GetIndex { dst, container, key, missing } => self.get_index(r, [dst, container, key], missing),
            Op::GetIndexInt { dst, container, index, .. } => {
                self.give_some(r, dst, self.list_item(&r[*container], &Value::int(index.get().into())))
            }
            Op::SetIndex { container, key, src } => self.set_index(&r[*container], &r[*key], &r[*src]),
            Op::IsKeyed { dst, src } => self.give(r, dst, Value::bool(matches!(r[*src].tag, Tag::Map | Tag::Struct))),
            Op::IsBetween { dst, src, low, high, inclusive } => self.is_between(r, [dst, src, low, high], *inclusive),
            Op::Rest { dst, list, before, after } => {
                self.produce(r, dst, |machine, r| machine.rest(r[*list], before.get(), after.get()))
            }

            Op::Call { dst, callee, base, site } => self.call(r, [dst, callee, base], site),
            Op::CallFunction { dst, base, entry } => self.call_function(dst, base, entry.get()),
            Op::CallBuiltin { dst, builtin, arguments } => self.call_builtin(r, dst, *builtin, *arguments),
            Op::CallMethod { dst, receiver, base, site } => self.call_method(r, [dst, receiver, base], site),
            Op::FindMethod { dst, receiver, site } => self.find_method(r, [dst, receiver], site),
            Op::CallFound { dst, method, receiver, arguments } => {
                self.call_found(r, [dst, method, receiver], *arguments)
            }
            Op::StartWalk { method, receiver, arguments, .. } => self.start_walk(r, [method, receiver], *arguments),
            Op::Walk { dst, base, walk } => self.walk(r, [dst, base], *walk, observer),
            Op::Force { dst, src, base } => self.force(r, [dst, src, base]),
            Op::Return { src } => self.give_back(r[*src]),
            Op::ReturnNull {} => self.give_back(Value::NULL),
            Op::FinishThunk { thunk, src } => {
                self.heap().set_slot(r[*thunk].low(), r[*src]);
                self.give_back(r[*src])
            }
            Op::NoMatch { .. } => FALL_BACK,
            Op::Catch { dst, .. } => {
                let thrown = std::mem::take(&mut self.machine.task.thrown);
                self.give(r, dst, thrown)
            }
            Op::Throw { .. } | Op::Probe { .. } | Op::Enter {} | Op::EndBudget {} | Op::Finish {} => {
                self.leave(Exit::General)
            }
        }
    }
}
