//! Calls of functions, methods and builtins, and forces. Nothing changes until a call is sure of its room.

use std::hint::cold_path;

use tollgate_bytecode::{Reg, SiteId, WalkSlot, WideSiteId, Window};
use tollgate_cost::{Builtin, Walk};

use super::arithmetic::ints;
use super::core::{Core, Detour, FALL_BACK, Step};
use crate::machine::calls::{self, callee_key};
use crate::machine::cursor::Stepped;
use crate::machine::members::{method, receiver_key};
use crate::machine::walks::{self, at};
use crate::machine::{Exit, Observer, Registers};
use crate::runtime::Frame;
use crate::value::{Tag, Value};

impl Core<'_> {
    /// Moves the frame up by some slots, if the stack reaches that far.
    #[inline(always)]
    fn moved_base(&mut self, slots: u32) -> Step<usize> {
        let base = self.machine.task.base + slots as usize;
        if base <= self.last_base { Ok(base) } else { self.leave(Exit::Room) }
    }

    #[inline(always)]
    pub(super) fn widen(&mut self, slots: u32) -> Step {
        self.machine.task.base = self.moved_base(slots)?;
        self.start_at(self.pc + 1)
    }

    /// Opens a scope, and a frame at `base`, that come back to `resume`.
    #[inline(always)]
    fn open_frame(&mut self, dst: Reg, base: Reg, resume: usize) -> Step {
        let frame = Frame { resume: resume as u32, base: self.machine.task.base as u32, dst: dst.0 };
        let (base, fuel) = (self.moved_base(base.0.into())?, self.fuel);
        let total = self.account().meter.total_at(fuel);
        self.account().start_scope_at(total, frame).or_else(|_| self.leave(Exit::Room))?;
        self.machine.task.base = base;
        Ok(())
    }

    #[inline(always)]
    fn start_at(&mut self, entry: usize) -> Step {
        self.move_to(entry);
        Err(Detour::NewFrame)
    }

    #[inline(always)]
    pub(super) fn call_function(&mut self, dst: &Reg, base: &Reg, entry: u32) -> Step {
        self.open_frame(*dst, *base, self.pc + 1)?;
        self.start_at(entry as usize)
    }

    /// Calls a closure on `count` arguments from `base`, unless it takes another count.
    #[inline(always)]
    fn call_closure(&mut self, r: &mut Registers, dst: &Reg, closure: Value, Window { base, count }: Window) -> Step {
        let code = &self.program.functions[closure.high() as usize];
        if code.parameters != u32::from(count) {
            return self.leave(Exit::General);
        }
        self.open_frame(*dst, base, self.pc + 1)?;
        r[base.plus(count)] = closure;
        self.start_at(code.entry as usize)
    }

    #[inline(always)]
    pub(super) fn call(&mut self, r: &mut Registers, [dst, callee, base]: [&Reg; 3], site: &SiteId) -> Step {
        let callee = r[*callee];
        let target = self.machine.caches.get(site.index(), callee_key(callee));
        let Some(target) = target.filter(|&target| target != calls::GENERAL) else { return self.leave(Exit::General) };
        self.open_frame(*dst, *base, self.pc + 1)?;
        r[base.plus((target >> 24) as u8)] = callee;
        self.start_at(target as usize & 0xff_ffff)
    }

    #[inline(always)]
    pub(super) fn call_builtin(&mut self, r: &mut Registers, dst: &Reg, builtin: Builtin, arguments: Window) -> Step {
        let (first, second) = (&r[arguments.base], &r[arguments.base.plus(1)]);
        let int = match builtin {
            Builtin::Min if arguments.count == 2 => ints(first, second).map(|(a, b)| a.min(b)),
            Builtin::Max if arguments.count == 2 => ints(first, second).map(|(a, b)| a.max(b)),
            Builtin::Abs => first.as_int().and_then(i64::checked_abs),
            _ => None,
        };
        match int {
            Some(int) => self.give_last(r, dst, Value::int(int)),
            None => self.produce(r, dst, |machine, r| machine.call_builtin(r, builtin, arguments)),
        }
    }

    /// The commonest methods of lists pay their base price out of the fuel in hand, if there is enough. The `count`
    /// arguments follow `base`.
    #[inline(always)]
    fn call_builtin_method(
        &mut self,
        r: &mut Registers,
        dst: &Reg,
        index: u8,
        receiver: Value,
        Window { base, count }: Window,
    ) -> Step {
        let prices = self.machine.runtime.till.prices;
        let is =
            |builtin: Builtin, arguments| index == builtin as u8 && count == arguments && receiver.tag == Tag::List;
        if is(Builtin::ListPush, 1) && self.spend(prices.base(Builtin::ListPush) as i64) {
            if self.heap().push_in_place(receiver, r[base.plus(1)]) {
                return self.give_last(r, dst, Value::NULL);
            }
            self.unspend(prices.base(Builtin::ListPush) as i64);
        } else if is(Builtin::ListLen, 0) && self.spend(prices.base(Builtin::ListLen) as i64) {
            let len = self.heap().list_len(receiver);
            return self.give_last(r, dst, Value::int(len as i64));
        }
        r[base] = receiver;
        self.produce(r, dst, |machine, r| machine.call_builtin_method(r, index.into(), base, count))
    }

    #[inline(always)]
    fn method_target(&self, receiver: &Value, site: usize) -> Option<u32> {
        self.machine.caches.get(site, receiver_key(&self.machine.runtime.heap, receiver))
    }

    #[inline(always)]
    pub(super) fn call_method(&mut self, r: &mut Registers, [dst, receiver, base]: [&Reg; 3], site: &SiteId) -> Step {
        let Some(target) = self.method_target(&r[*receiver], site.index()) else { return self.leave(Exit::General) };
        let receiver = r[*receiver];
        if target >> 24 == method::SCRIPT {
            self.open_frame(*dst, *base, self.pc + 1)?;
            r[*base] = receiver;
            return self.start_at(target as usize);
        }
        if method::is_builtin(self.heap(), receiver, target) {
            let arguments = Window { base: *base, count: (target >> 8) as u8 };
            return self.call_builtin_method(r, dst, target as u8, receiver, arguments);
        }
        match method::field(self.heap(), receiver, target) {
            Some(closure @ Value { tag: Tag::Closure, .. }) => {
                self.call_closure(r, dst, closure, Window { base: base.plus(1), count: (target >> 16) as u8 })
            }
            _ => self.leave(Exit::General),
        }
    }

    #[inline(always)]
    pub(super) fn find_method(&mut self, r: &mut Registers, [dst, receiver]: [&Reg; 2], site: &WideSiteId) -> Step {
        let Some(target) = self.method_target(&r[*receiver], site.index()) else { return FALL_BACK };
        let found = if method::is_builtin(self.heap(), r[*receiver], target) {
            Some(Value { tag: Tag::BuiltinMethod, bits: (target as u8).into() })
        } else if target >> 24 == method::SCRIPT {
            Some(Value::pair(Tag::Method, target, 0))
        } else {
            method::field(self.heap(), r[*receiver], target).filter(|function| function.is_function())
        };
        self.give_some(r, dst, found)
    }

    #[inline(always)]
    pub(super) fn call_found(
        &mut self,
        r: &mut Registers,
        [dst, method, receiver]: [&Reg; 3],
        arguments: Window,
    ) -> Step {
        let (method, receiver, base) = (r[*method], r[*receiver], Reg(arguments.base.0.wrapping_sub(1)));
        match method.tag {
            _ if arguments.count == Window::LISTED => self.leave(Exit::General),
            Tag::BuiltinMethod => {
                self.call_builtin_method(r, dst, method.bits as u8, receiver, Window { base, ..arguments })
            }
            Tag::Method => {
                r[base] = receiver;
                self.call_closure(r, dst, method, Window { base, count: arguments.count + 1 })
            }
            Tag::Closure => self.call_closure(r, dst, method, arguments),
            _ => self.leave(Exit::General),
        }
    }

    #[inline(always)]
    pub(super) fn start_walk(&mut self, r: &mut Registers, [method, receiver]: [&Reg; 2], arguments: Window) -> Step {
        let Some(walk) = walks::walk_of(r[*method], arguments) else { return self.leave(Exit::General) };
        if !self.account().has_loop_room() {
            return self.leave(Exit::Room);
        }
        let program = self.program;
        self.attempt(|machine| machine.start_walk(program, r, walk, *receiver, arguments))?;
        self.start_loop()?;
        self.next_stretch()
    }

    #[inline(always)]
    pub(super) fn walk(
        &mut self,
        r: &mut Registers,
        [dst, base]: [&Reg; 2],
        walk: Walk,
        observer: &mut dyn Observer,
    ) -> Step {
        let state = walks::state_at(r, base.0.into());
        let (gathered, given) = (state[WalkSlot::State], state[WalkSlot::Result]);
        if given.tag != Tag::Absent {
            match walk {
                Walk::Map if self.heap().push_in_place(gathered, given) => {}
                Walk::Filter | Walk::Any | Walk::Count | Walk::Find if given.is(Value::bool(false)) => {}
                Walk::Filter
                    if given.tag == Tag::Bool && self.heap().push_in_place(gathered, state[WalkSlot::Item]) => {}
                Walk::Fold => state[WalkSlot::State] = given,
                _ => self.attempt(|machine| machine.absorb(state, walk))?,
            }
            state[WalkSlot::Result].tag = Tag::Absent;
        }
        let (item, after) = match walks::step(self.heap(), state) {
            Stepped::Item(item, after) => (item, after),
            Stepped::Done => {
                cold_path();
                if self.is_observed
                    && let Some(sight) = self.machine.search_outcome(state, walk)
                {
                    observer.see(self.program.info(self.pc).span, sight, &self.machine.runtime);
                }
                r[*dst] = self.attempt(|machine| machine.finish_walk(state, walk))?;
                return self.go_after_allocating(self.pc + 1);
            }
            Stepped::Changed | Stepped::Other => return self.leave(Exit::General),
        };
        let entry = state[WalkSlot::Entry];
        if entry.tag == Tag::Absent {
            return self.leave(Exit::General);
        }
        // The last result has been taken in, so the driver must finish the step and not start it again.
        self.open_frame(at(*base, WalkSlot::Result), at(*base, WalkSlot::Frame), self.pc)
            .or_else(|_| self.leave(Exit::General))?;
        walks::pass(state, walk, item, item);
        state[WalkSlot::Cursor].bits = after;
        self.account().start_pass();
        self.start_at(entry.bits as usize)
    }

    #[inline(always)]
    pub(super) fn force(&mut self, r: &mut Registers, [dst, src, base]: [&Reg; 3]) -> Step {
        let thunk = r[*src];
        let state = if thunk.tag == Tag::Thunk { self.slot(thunk, 0) } else { thunk };
        match state.tag {
            Tag::Absent => {
                self.open_frame(*dst, *base, self.pc + 1)?;
                self.heap().set_slot(thunk.low(), Value::RUNNING);
                r[*base] = thunk;
                self.start_at(self.program.functions[thunk.high() as usize].entry as usize)
            }
            Tag::Spawned => self.leave(Exit::General),
            Tag::Running => FALL_BACK,
            _ => self.give_last(r, dst, state),
        }
    }
}
