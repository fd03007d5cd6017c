//! The general form of every call, and the other instructions that the driver carries out.
//!
//! As in the dispatch loop, nothing changes until all that can fail for room has succeeded.

use tollgate_bytecode::ir::{FunctionId, StructId};
use tollgate_bytecode::{Op, Program, Reg, SiteKind, Window};
use tollgate_cost::{Builtin, Rate};

use super::{Event, Machine};
use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::heap::HandleMember;
use crate::runtime::{Frame, Runtime};
use crate::value::{Tag, Value};
use crate::{builtins, data};

/// The target of a call's site is a count of arguments in its top byte and an entry below, or this.
pub(super) const GENERAL: u32 = u32::MAX;

/// A callee's key at a call's site.
#[inline(always)]
pub(super) fn callee_key(callee: Value) -> u32 {
    match callee.tag {
        Tag::Closure => callee.high(),
        tag => 1 << 31 | (tag as u32) << 24 | if callee.is_function() { callee.bits as u32 & 0xff_ffff } else { 0 },
    }
}

/// A call whose arguments are in the stack.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub(super) callee: Value,
    /// Where they start, which is where the callee's frame will.
    pub(super) first: usize,
    pub(super) count: usize,
    pub(super) dst: Reg,
    pub(super) resume: u32,
}

#[cold]
fn wrong_count(name: &str, wanted: usize, given: usize) -> Fault {
    let name =
        if name.starts_with('<') { "the function".into() } else { format!("`{}`", tollgate_primitives::clip(name)) };
    let plural = if wanted == 1 { "" } else { "s" };
    Fault::new(ErrorKind::Type, format!("{name} takes {wanted} argument{plural}, not {given}"))
        .with_hint(Hint::ArgumentCount)
}

#[cold]
pub(super) fn needs_itself() -> Fault {
    Fault::new(ErrorKind::Value, "the thunk needs its own value")
}

impl Machine {
    fn argument_count(program: &Program, address: usize) -> u8 {
        match *program.site(address).1 {
            SiteKind::Call { count } | SiteKind::Method { count: Some(count), .. } => count,
            _ => unreachable!("a call's instruction has a call's site"),
        }
    }

    /// Records the target of a call's site, if its cache has none for this callee.
    fn note_callee(&mut self, program: &Program, address: usize, callee: Value) {
        let count = Self::argument_count(program, address);
        self.caches.get_or_record(program.site(address).0, callee_key(callee), || {
            let code = (callee.tag == Tag::Closure).then(|| program.functions[callee.high() as usize]);
            let fitting = code.filter(|code| count != Window::LISTED && code.parameters == u32::from(count));
            fitting.map_or(GENERAL, |code| u32::from(count) << 24 | code.entry)
        });
    }

    /// Carries out the present instruction, which the dispatch loop has paid for and left.
    pub(super) fn carry_out(&mut self, program: &Program) -> Result<Option<Event>> {
        let (address, next) = (self.task.pc as usize, self.task.pc + 1);
        let call = match program.instructions[address].op {
            Op::Call { dst, callee, base, .. } => {
                self.note_callee(program, address, self.register(callee));
                let arguments = Window { base, count: Self::argument_count(program, address) };
                self.arrange(self.register(callee), Value::NULL, arguments, dst, next)?
            }
            Op::CallMethod { dst, receiver, base, .. } => {
                let arguments = Window { base: base.plus(1), count: Self::argument_count(program, address) };
                let receiver = self.register(receiver);
                let method = self.find_method(program, address, receiver)?;
                self.arrange(method, receiver, arguments, dst, next)?
            }
            Op::CallFound { dst, method, receiver, arguments } => {
                self.arrange(self.register(method), self.register(receiver), arguments, dst, next)?
            }
            Op::StartWalk { dst, method, receiver, arguments } => {
                self.arrange(self.register(method), self.register(receiver), arguments, dst, next + 1)?
            }
            Op::Walk { dst, base, walk } => return self.call_back(program, dst, base, walk),
            Op::GetField { dst, owner, .. } | Op::FindField { dst, owner, .. } => {
                let owner = self.register(owner);
                if let Some(HandleMember::Field(getter)) = self.handle_member(program, address, owner) {
                    return self.call_getter(getter, owner, dst, next);
                }
                let value = self.lacking_field(program, address, owner)?;
                self.deliver(value, dst, next);
                return Ok(None);
            }
            Op::Force { dst, src, .. } => return self.force_spawned(self.register(src), dst, next),
            Op::Enter {} => self.stub_call(),
            Op::EndBudget {} => {
                self.runtime.till.account.end_budget();
                self.runtime.till.account.end_scope().into_iter().for_each(|frame| self.return_to(frame));
                self.fit_scope_room();
                return Ok(None);
            }
            Op::Throw { src } => return Ok(self.throw(program, self.register(src))),
            op => unreachable!("the dispatch loop carries out {}", op.name()),
        };
        self.call(program, call)
    }

    /// The call that an [`Op::Enter`] makes.
    #[inline(always)]
    fn stub_call(&self) -> Call {
        let (callee, count) = (self.register(Reg(0)), self.register(Reg(1)).low());
        Call { callee, first: self.task.base + 2, count, dst: Reg(0), resume: self.task.pc + 1 }
    }

    /// Makes the host's call of a closure without a turn of the dispatch loop, unless anything stands in its way.
    #[inline(always)]
    pub(super) fn enter_at_once(&mut self, program: &Program) {
        let call @ Call { callee, first, count, .. } = self.stub_call();
        if callee.tag == Tag::Closure && self.runtime.till.account.meter.fuel >= 0 {
            let code = program.functions[callee.high() as usize];
            if code.parameters as usize == count && self.enter(call, code.entry).is_ok() {
                self.task.stack[first + count] = callee;
            }
        }
    }

    fn return_to(&mut self, frame: Frame) {
        let value = self.register(Reg(0));
        self.task.base = frame.base as usize;
        self.deliver(value, Reg(frame.dst), frame.resume);
    }

    /// Lays out a call: the receiver first if the callee is a method, and listed arguments one to a slot.
    fn arrange(&mut self, callee: Value, receiver: Value, arguments: Window, dst: Reg, resume: u32) -> Result<Call> {
        let (mut first, mut count) = (self.task.base + usize::from(arguments.base.0), arguments.count.into());
        if arguments.count == Window::LISTED {
            let list = self.task.stack[first];
            // They go above every register that the instruction names, so that it can be tried again.
            (first, count) = (
                self.task.base + self.program.info(self.task.pc as usize).extent as usize + 1,
                self.runtime.heap.list_len(list),
            );
            self.reserve_stack(first + count)?;
            self.task.stack[first..][..count].copy_from_slice(self.runtime.heap.items(list));
        }
        if matches!(callee.tag, Tag::Method | Tag::BuiltinMethod | Tag::HostMethod) {
            (first, count) = (first - 1, count + 1);
            self.task.stack[first] = receiver;
        }
        Ok(Call { callee, first, count, dst, resume })
    }

    pub(super) fn call(&mut self, program: &Program, call: Call) -> Result<Option<Event>> {
        let Call { callee, first, count, dst, resume } = call;
        let receivers = usize::from(matches!(callee.tag, Tag::Method | Tag::BuiltinMethod));
        let value = match callee.tag {
            Tag::Closure | Tag::Method => {
                let code = program.functions[callee.high() as usize];
                if code.parameters as usize != count {
                    let name = &program.ir[program.ir[FunctionId(callee.high())].name];
                    return Err(wrong_count(name, code.parameters as usize - receivers, count - receivers));
                }
                self.enter(call, code.entry)?;
                self.task.stack[first + count] = callee;
                return Ok(None);
            }
            Tag::Builtin | Tag::BuiltinMethod => {
                let builtin = Builtin::ALL[callee.low()];
                self.admit_builtin(builtin, count - receivers)?;
                match builtin {
                    Builtin::Force => return self.force(program, call),
                    Builtin::Spawn => return self.spawn(call),
                    Builtin::Budget => return self.budget(call).map(|()| None),
                    _ => builtins::call(&mut self.runtime, builtin, &self.task.stack[first..][..count])?,
                }
            }
            Tag::Constructor => {
                let declaration = &program.ir[StructId(callee.low() as u32)];
                if declaration.fields.len() != count {
                    return Err(wrong_count(&program.ir[declaration.name], declaration.fields.len(), count));
                }
                self.runtime.till.pay(Rate::Literal, 1)?;
                self.runtime.till.pay(Rate::Item, count)?;
                self.runtime.heap.new_object(
                    Tag::Struct,
                    callee.low() as u32,
                    None,
                    &self.task.stack[first..][..count],
                )?
            }
            Tag::Host | Tag::HostMethod => return self.call_host(call, false),
            _ => {
                let hint = if callee.tag == Tag::Thunk {
                    Hint::Text("to get a thunk's value, write `force(x)`")
                } else {
                    Hint::None
                };
                let message = format!("{} cannot be called", data::described(&self.runtime, callee));
                return Err(Fault::new(ErrorKind::Type, message).with_hint(hint));
            }
        };
        self.deliver(value, dst, resume);
        Ok(None)
    }

    /// Checks the count of a builtin's arguments, and pays its base price.
    #[inline(always)]
    pub(super) fn admit_builtin(&mut self, builtin: Builtin, count: usize) -> Result<()> {
        #[cold]
        fn refusal(builtin: Builtin, count: usize) -> Fault {
            let plural = if count == 1 { "" } else { "s" };
            let hint =
                if builtin == Builtin::Range { Hint::Text("to count up by one, write `0..n`") } else { Hint::None };
            Fault::new(ErrorKind::Type, format!("`{}` cannot take {count} argument{plural}", builtin.signature()))
                .with_hint(hint)
        }
        if !builtin.takes(count) {
            return Err(refusal(builtin, count));
        }
        let till = &mut self.runtime.till;
        Ok(till.account.add(till.prices.base(builtin))?)
    }

    #[inline(always)]
    fn enter(&mut self, Call { first, count, dst, resume, .. }: Call, entry: u32) -> Result<()> {
        self.reserve_frame(first + count)?;
        // There is room for the scope now.
        let _ = self.runtime.till.account.start_scope(Frame { resume, base: self.task.base as u32, dst: dst.0 });
        (self.task.base, self.task.pc) = (first, entry);
        Ok(())
    }

    /// `force`, called as a value.
    fn force(&mut self, program: &Program, call: Call) -> Result<Option<Event>> {
        let thunk = self.task.stack[call.first];
        let state = if thunk.tag == Tag::Thunk { self.runtime.heap.slot(thunk.low()) } else { thunk };
        match state.tag {
            Tag::Running => return Err(needs_itself()),
            Tag::Spawned => return self.force_spawned(thunk, call.dst, call.resume),
            Tag::Absent => {
                self.enter(call, program.functions[thunk.high() as usize].entry)?;
                self.runtime.heap.set_slot(thunk.low(), Value::RUNNING);
            }
            _ => self.deliver(state, call.dst, call.resume),
        }
        Ok(None)
    }

    fn budget(&mut self, call: Call) -> Result<()> {
        let (units, function) = (self.task.stack[call.first], self.task.stack[call.first + 1]);
        let wrong = |kind, wanted: &str, value| {
            Err(Fault::new(kind, format!("`budget` needs {wanted}, not {}", data::described(&self.runtime, value))))
        };
        let units = match units.as_int().map(u64::try_from) {
            None => return wrong(ErrorKind::Type, "an int for its units", units),
            Some(_) if !function.is_function() => return wrong(ErrorKind::Type, "a function to call", function),
            Some(Err(_)) => return wrong(ErrorKind::Value, "zero units or more", units),
            Some(Ok(units)) => units,
        };
        let Runtime { heap, till, .. } = &mut self.runtime;
        till.account.reserve_budget(|bytes| heap.take_room(bytes))?;
        self.enter(call, Program::BUDGET)?;
        self.task.stack[call.first..][..2].copy_from_slice(&[function, Value::int(0)]);
        self.runtime.till.account.start_budget(units);
        Ok(())
    }
}
