//! What a machine holds besides its heap, and the roots that it gives a collection.
//!
//! Every slot of the stack is either kept or cleared by each collection, so a stale register never points at nothing.

use std::sync::Arc;

use smallvec::SmallVec;
use tollgate_bytecode::ir::Constant;
use tollgate_bytecode::{Op, Program};
use tollgate_primitives::buffer::Buffer;

use super::{Machine, WINDOW};
use crate::fault::{Cause, Fault, Result};
use crate::heap::{Generation, Mark, Refusal, Roots, Sizes};
use crate::runtime::{Runtime, StructNames};
use crate::value::{Tag, Value};

/// Enough for a few calls without growing, and little to clear between runs.
pub(super) const LEAST_STACK: usize = WINDOW + 32;

/// The most that the accumulator and the regex searches keep from one run to the next.
const MOST_KEPT_BYTES: usize = 16 << 10;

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
        (self.task.pc, self.task.base, self.task.spent) = (Program::RUN, 0, Some(0));
        self.runtime.till.account.reset_with_limit(u64::MAX);
        self.abandon();
        if self.task.stack.len() > 4 * LEAST_STACK {
            self.task.stack = vec![Value::NULL; LEAST_STACK];
        }
        if self.runtime.buffer_bytes() > MOST_KEPT_BYTES {
            self.runtime.release_buffers();
        }
        // No frame has started above the last window, or used more registers than the largest.
        let used = self.task.stack.len() - WINDOW + self.program.most_registers as usize + 2;
        self.task.stack.iter_mut().take(used).for_each(|slot| slot.tag = Tag::Null);
        self.globals.fill(Value::ABSENT);
        self.runtime.leases.forget();
        self.asides.clear();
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
        let values = self.task.stack.len() + self.globals.len() + self.constants.len() + self.task.spawned.open.len();
        let asides: usize = self.asides.iter().map(super::Aside::bytes).sum();
        values * size_of::<Value>() + self.runtime.buffer_bytes() + self.runtime.output.captured.len() + asides
    }

    /// Puts its successor in place of each value in the heap that has one, except within the objects that are `spared`.
    pub fn redirect(&mut self, successor: impl Fn(Value) -> Option<Value>, spared: impl Iterator<Item = Value>) {
        self.runtime.heap.redirect(successor, spared, &*self.program);
    }

    /// Frees all that cannot be reached, at the host's wish and at no charge to the call in progress.
    pub fn collect_all(&mut self) {
        // If too much is left, the next collection that the call itself needs will say so.
        let _ = self.collect_once(Some(Refusal::default()));
        self.runtime.heap.open_credit();
    }

    /// Runs something that allocates. If it lacks memory, gives back what it paid, collects, and runs it once more.
    /// Any value that it uses must be one that it makes, since a collection moves the rest.
    #[inline]
    pub fn with_room<T>(&mut self, mut work: impl FnMut(&mut Runtime) -> Result<T>) -> Result<T> {
        self.giving(|this| work(&mut this.runtime))
    }

    /// The same, for work that may also use the machine's roots.
    #[inline]
    pub(super) fn giving<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        self.twice(|this| {
            let before = this.runtime.heap.used();
            let result = work(this);
            this.runtime.heap.credit_given(this.runtime.heap.used() - before);
            result
        })
    }

    #[inline(always)]
    pub(super) fn twice<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        if self.runtime.heap.wants_collection() {
            self.collect(None)?;
        }
        let before = self.runtime.till.account.total_cost();
        match work(self) {
            Ok(done) => Ok(done),
            Err(fault) => self.once_more(fault, before, work),
        }
    }

    #[cold]
    fn once_more<T>(&mut self, fault: Fault, before: u64, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let Some(bytes) = fault.refused_bytes() else { return Err(fault) };
        self.collect(Some(Refusal { bytes, units: self.runtime.till.account.total_cost() - before }))?;
        self.runtime.till.account.meter.rewind(before);
        work(self)
    }

    /// Frees what the run cannot reach, because a collection is due or because of a refusal. Fails if
    /// the run must stop on memory.
    pub(super) fn collect(&mut self, refusal: Option<Refusal>) -> Result<()> {
        self.collect_once(refusal)?;
        // A young collection may find that a full one is due.
        if self.runtime.heap.wants_collection() { self.collect_once(None) } else { Ok(()) }
    }

    fn collect_once(&mut self, refusal: Option<Refusal>) -> Result<()> {
        let generation = self.runtime.heap.due_collection(self.runtime.till.account.total_cost(), refusal.is_some());
        let (top, held) = (self.clear_dead_registers(), self.bytes_outside());
        if generation == Generation::All {
            self.task.stack.truncate(top + top / 4 + 2 * LEAST_STACK);
            self.task.stack.shrink_to_fit();
            self.runtime.release_buffers();
        }
        let (outside, (leased, lease_bytes)) = (self.bytes_outside(), self.runtime.leases.roots());
        let thrown = std::slice::from_mut(&mut self.task.thrown);
        let own = [
            &mut self.task.stack,
            &mut self.globals,
            &mut self.task.host_arguments,
            &mut self.task.spawned.open,
            leased,
        ];
        let own = own.into_iter().map(Vec::as_mut_slice).chain([thrown]);
        let mut values: SmallVec<[_; 6]> = own.chain(self.asides.iter_mut().flat_map(super::Aside::roots)).collect();
        let roots = Roots {
            sizes: &*self.program,
            constants: &mut self.constants,
            values: &mut values,
            outside: outside + lease_bytes,
            released: held - outside,
            refusal: refusal.unwrap_or_default(),
        };
        let collected = self.runtime.heap.collect(generation, roots);
        self.baseline = collected.constants.or(self.baseline);
        if collected.fits { Ok(()) } else { Err(Fault::needs_room(0)) }
    }

    /// Clears the registers that no frame will read again, and says how much of the stack is in use.
    pub(super) fn clear_dead_registers(&mut self) -> usize {
        let callers = self
            .runtime
            .till
            .account
            .scopes()
            .iter()
            .map(|scope| (scope.payload.resume - 1, scope.payload.base as usize));
        for (address, base) in callers.chain([(self.task.pc, self.task.base)]) {
            for offset in self.program.dead_slots(address as usize) {
                self.task.stack[base.wrapping_add_signed(offset)] = Value::NULL;
            }
        }
        let extent = match self.task.pc {
            Program::RUN if self.task.spent.is_some() => 0,
            Program::RUN => 2 + self.task.stack[1].low(),
            address => self.program.info(address as usize).extent as usize,
        };
        self.task.stack[self.task.base + extent..].fill(Value::NULL);
        self.task.base + extent
    }

    /// Makes the room that the present instruction has found lacking.
    pub(super) fn make_room(&mut self, program: &Program) -> Result<()> {
        match program.instructions[self.task.pc as usize].op {
            Op::Widen { slots } => self.reserve_stack(self.task.base + slots.get() as usize),
            Op::StartLoop {} | Op::StartCount { .. } | Op::StartItems { .. } | Op::StartWalk { .. } => {
                let Runtime { heap, till, .. } = &mut self.runtime;
                till.account.reserve_loop(|bytes| heap.take_room(bytes))
            }
            _ => self.reserve_frame(self.task.base + WINDOW),
        }
    }

    /// Makes room for one more scope, with its registers from `base`.
    #[inline]
    pub(super) fn reserve_frame(&mut self, base: usize) -> Result<()> {
        let has_room = self.runtime.till.account.has_scope_room() && base + WINDOW <= self.task.stack.len();
        if has_room { Ok(()) } else { self.grow_for_frame(base) }
    }

    #[cold]
    fn grow_for_frame(&mut self, base: usize) -> Result<()> {
        if !self.runtime.till.account.has_scope_room() {
            if self.runtime.till.account.scopes().len() >= self.most_scopes() {
                return Err(Fault(Box::new(Cause::TooDeep)));
            }
            let Runtime { heap, till, .. } = &mut self.runtime;
            till.account.reserve_scope(|bytes| heap.take_room(bytes))?;
            self.fit_scope_room();
        }
        self.reserve_stack(base)
    }

    /// Makes the stack reach a whole window past `base`.
    pub(super) fn reserve_stack(&mut self, base: usize) -> Result<()> {
        if base + WINDOW > self.task.stack.len() {
            let len = (base + WINDOW).max(self.task.stack.len() + (self.task.stack.len() / 4).max(WINDOW));
            if u32::try_from(len).is_err() {
                return Err(Fault::needs_room(usize::MAX));
            }
            let more = len - self.task.stack.len();
            self.runtime.heap.take_room(more * size_of::<Value>())?;
            self.task.stack.make_room(more);
            self.task.stack.reserve_exact(more);
            self.task.stack.resize(len, Value::NULL);
        }
        Ok(())
    }

    /// The script's top level has a scope too, and so has each budget, but neither counts as a call.
    fn most_scopes(&self) -> usize {
        let is_script =
            self.task.entry.is_some_and(|id| self.program.ir[id].kind == tollgate_bytecode::ir::FunctionKind::Script);
        self.settings.depth.saturating_add(usize::from(is_script) + self.runtime.till.account.budgets())
    }

    /// Keeps the accumulator's room, which is what the dispatch loop checks, within the depth limit.
    pub(super) fn fit_scope_room(&mut self) {
        let most = self.most_scopes();
        self.runtime.till.account.allow_scopes(most);
    }
}
