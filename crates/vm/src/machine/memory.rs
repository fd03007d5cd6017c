//! What a machine holds besides its heap, and the roots that it gives a collection.
//!
//! Every slot of the stack is either kept or cleared by each collection, so a stale register never points at nothing.

use std::sync::Arc;

use tollgate_bytecode::ir::Constant;
use tollgate_bytecode::{Op, Program};

use super::{Machine, WINDOW};
use crate::fault::{Cause, Fault, Result};
use crate::heap::{Mark, Sizes};
use crate::runtime::{Runtime, StructNames};
use crate::value::{Tag, Value};

/// Enough for a few calls without growing, and little to clear between runs.
pub(super) const LEAST_STACK: usize = WINDOW + 32;
pub(super) const LEAST_SCOPES: usize = 8;

impl Sizes for Program {
    #[inline]
    fn fields(&self, id: u32) -> usize {
        self.ir.structs[id as usize].fields.len()
    }

    #[inline]
    fn captures(&self, id: u32) -> usize {
        self.functions[id as usize].captures as usize
    }
}

/// A constant that needs no heap.
pub(super) fn immediate(constant: Constant) -> Option<Value> {
    Some(match constant {
        Constant::Null => Value::NULL,
        Constant::Bool(truth) => Value::bool(truth),
        Constant::Int(int) => Value::int(int),
        Constant::Float(float) => Value::float(float),
        Constant::Function(id) => Machine::function(id),
        Constant::Builtin(builtin) => Value { tag: Tag::Builtin, bits: builtin as u64 },
        Constant::Struct(id) => Value { tag: Tag::Constructor, bits: id.0.into() },
        Constant::Host(id) => Value { tag: Tag::Host, bits: id.0.into() },
        Constant::Decimal(_) | Constant::String(_) => return None,
    })
}

impl Machine {
    /// Forgets the heap, the globals and the captured output, so that nothing of one run shows in the next.
    /// The caches stay warm.
    pub fn reset(&mut self) {
        // What a run under way holds is about to go, so there is nothing to unwind.
        (self.pc, self.base, self.spent) = (Program::RUN, 0, Some(0));
        self.runtime.till.account.reset_with_limit(u64::MAX);
        self.abandon();
        if self.stack.len() > 4 * LEAST_STACK {
            self.stack = vec![Value::NULL; LEAST_STACK];
            self.runtime.till.account.shrink(LEAST_SCOPES);
        }
        // No frame has started above the last window, or used more registers than the largest.
        let used = self.stack.len() - WINDOW + self.program.most_registers as usize + 2;
        self.stack.iter_mut().take(used).for_each(|slot| slot.tag = Tag::Null);
        self.globals.fill(Value::ABSENT);
        self.runtime.output.captured.clear();
        self.runtime.output.captured.shrink_to(4096);
        if self.runtime.heap.shapes.is_crowded() {
            self.runtime.heap.shapes.flush();
            self.caches.flush();
        }
        let outside = self.bytes_outside();
        self.runtime.heap.truncate(self.baseline.unwrap_or(Mark::EMPTY), outside);
        if self.baseline.is_none() {
            self.constants.clear();
            self.link();
            self.baseline = Some(self.runtime.heap.mark());
        }
        self.runtime.heap.restart_peak();
        self.globals[tollgate_bytecode::ir::Program::INPUT.index()] = Value::NULL;
    }

    /// Makes what the program has gained since the last time: constants, globals, sites and the names of structs.
    pub(super) fn link(&mut self) {
        let (program, heap) = (&*self.program, &mut self.runtime.heap);
        // The limit on source bounds the constants. If they pass the memory limit, the first collection says so.
        heap.set_limit(usize::MAX);
        for &constant in &program.constants[self.constants.len()..] {
            self.constants.push(match constant {
                Some(Constant::String(id)) => heap.new_text(&program.ir[id]).unwrap_or_default(),
                Some(Constant::Decimal(id)) => heap.new_decimal(program.ir[id]).unwrap_or_default(),
                _ => constant.and_then(immediate).unwrap_or(Value::ABSENT),
            });
        }
        heap.set_limit(self.settings.memory);
        self.globals.resize(program.ir.globals.len(), Value::ABSENT);
        self.caches.cover(program.sites.len());
        let name = |&id| Arc::clone(&program.ir[id]);
        let known = self.runtime.structs.len();
        self.runtime.structs.extend(program.ir.structs[known..].iter().map(|declaration| StructNames {
            name: name(&declaration.name),
            fields: declaration.fields.iter().map(name).collect(),
        }));
    }

    fn bytes_outside(&self) -> usize {
        let values = self.stack.len() + self.globals.len() + self.constants.len();
        values * size_of::<Value>() + self.runtime.till.account.bytes() + self.runtime.output.captured.len()
    }

    /// Runs something that allocates. If it lacks memory, gives back what it paid, collects, and runs it once more.
    /// Any value that it uses must be one that it makes, since a collection moves the rest.
    pub fn with_room<T>(&mut self, mut work: impl FnMut(&mut Runtime) -> Result<T>) -> Result<T> {
        self.twice(|this| work(&mut this.runtime))
    }

    pub(super) fn twice<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        if self.runtime.heap.wants_collection() {
            self.collect()?;
        }
        let before = self.runtime.till.account.total_cost();
        match work(self) {
            Err(fault) if fault.needs_more_room() => {
                self.runtime.till.account.meter.rewind(before);
                self.collect()?;
                work(self)
            }
            result => result,
        }
    }

    /// Frees all that the run cannot reach. Fails if what is left is over the limit.
    pub fn collect(&mut self) -> Result<()> {
        let top = self.clear_dead_registers();
        if self.stack.len() > 4 * (top + LEAST_STACK) {
            self.stack.truncate(2 * (top + LEAST_STACK));
            self.stack.shrink_to_fit();
            let account = &mut self.runtime.till.account;
            account.shrink(account.scopes().len() + LEAST_SCOPES);
        }
        let outside = self.bytes_outside();
        let fits = self.runtime.heap.collect(&*self.program, |roots| {
            self.constants.iter_mut().for_each(|constant| roots.keep(constant));
            self.baseline = Some(roots.mark());
            let held = self.stack[..top].iter_mut().chain(&mut self.globals).chain(&mut self.host_arguments);
            held.chain([&mut self.thrown]).for_each(|value| roots.keep(value));
            outside
        });
        if fits { Ok(()) } else { Err(Fault::needs_room()) }
    }

    /// Clears the registers that no frame will read again, and says how much of the stack is in use.
    fn clear_dead_registers(&mut self) -> usize {
        let infos = &self.program.infos;
        let callers = self
            .runtime
            .till
            .account
            .scopes()
            .iter()
            .map(|scope| (scope.payload.resume - 1, scope.payload.base as usize));
        for (address, base) in callers.chain([(self.pc, self.base)]) {
            for offset in self.program.dead_slots(address as usize) {
                self.stack[base.wrapping_add_signed(offset)] = Value::NULL;
            }
        }
        let extent = match self.pc {
            Program::RUN if self.spent.is_some() => 0,
            Program::RUN => 2 + self.stack[1].low(),
            address => infos[address as usize].extent as usize,
        };
        self.stack[self.base + extent..].fill(Value::NULL);
        self.base + extent
    }

    /// Makes the room that the present instruction has found lacking.
    pub(super) fn make_room(&mut self, program: &Program) -> Result<()> {
        match program.instructions[self.pc as usize].op {
            Op::Widen { slots } => self.reserve_stack(self.base + slots.get() as usize),
            Op::StartLoop {} | Op::StartCount { .. } | Op::StartItems { .. } | Op::StartWalk { .. } => {
                self.resize_account(|account| account.make_loop_room())
            }
            _ => self.reserve_frame(self.base + WINDOW),
        }
    }

    /// Makes room for one more scope, with its registers from `base`.
    pub(super) fn reserve_frame(&mut self, base: usize) -> Result<()> {
        let account = &self.runtime.till.account;
        let depth = account.scopes().len();
        if depth >= self.most_scopes() {
            return Err(Fault(Box::new(Cause::TooDeep)));
        }
        if depth == account.scope_room() {
            let room = self.most_scopes().min(depth + depth / 2 + LEAST_SCOPES);
            self.resize_account(|account| account.set_scope_room(room))?;
        }
        self.reserve_stack(base)
    }

    /// Makes the stack reach a whole window past `base`.
    pub(super) fn reserve_stack(&mut self, base: usize) -> Result<()> {
        if base + WINDOW > self.stack.len() {
            let len = (base + WINDOW).max(self.stack.len() + self.stack.len() / 2);
            if u32::try_from(len).is_err() {
                return Err(Fault::needs_room());
            }
            self.runtime.heap.take_room((len - self.stack.len()) * size_of::<Value>())?;
            self.stack.reserve_exact(len - self.stack.len());
            self.stack.resize(len, Value::NULL);
        }
        Ok(())
    }

    /// No change makes the accumulator more than twice as large.
    fn resize_account(
        &mut self,
        resize: impl FnOnce(&mut tollgate_cost::CostAccumulator<crate::runtime::Frame>),
    ) -> Result<()> {
        let Runtime { heap, till, .. } = &mut self.runtime;
        let before = till.account.bytes();
        heap.check_room(before)?;
        resize(&mut till.account);
        heap.note_used(till.account.bytes().saturating_sub(before));
        Ok(())
    }

    /// The script's top level has a scope too, and so has each budget, but neither counts as a call.
    fn most_scopes(&self) -> usize {
        let is_script =
            self.entry.is_some_and(|id| self.program.ir[id].kind == tollgate_bytecode::ir::FunctionKind::Script);
        self.settings.depth.saturating_add(usize::from(is_script) + self.runtime.till.account.budgets())
    }

    /// Keeps the accumulator's room, which is what the dispatch loop checks, within the depth limit.
    pub(super) fn fit_scope_room(&mut self, wanted: usize) {
        let room = self.runtime.till.account.scope_room().max(wanted).min(self.most_scopes());
        self.runtime.till.account.set_scope_room(room);
    }
}
