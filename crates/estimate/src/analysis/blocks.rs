//! Runs a function's blocks in their order, which reaches each after all that lead to it, loops aside.

use std::collections::BTreeMap;
use std::rc::Rc;

use tollgate_cost::Builtin;
use tollgate_ir::{Block, BlockId, Exit, Frequencies, Function, FunctionId, Liveness, Op, OpKind, Point, Test};

use super::appends::Writers;
use super::loops::{Course, Exits, Focus, Target};
use super::refinement::{Origins, narrow_window};
use super::{Analysis, Place, RARELY};
use crate::domain::{Bound, Kinds, Locals, State, Value};

/// How many blocks are run before the ways through a pass, which can be very many, are joined after all.
const MOST_BLOCKS_APART: usize = 128;

/// What is worked out once for each function.
pub(super) struct Plan {
    liveness: Liveness,
    frequencies: Frequencies,
    /// By block.
    starts: Vec<Point>,
    /// The last block of each loop, by its header.
    loops: BTreeMap<BlockId, BlockId>,
    writers: Writers,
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
        Self {
            liveness: Liveness::of(function),
            frequencies: Frequencies::of(function),
            starts,
            loops,
            writers: Writers::of(function),
        }
    }
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    function: &'a Function,
    plan: &'a Plan,
    /// Where it was called.
    caller: Place,
}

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

    /// Follows some paths without joining them, and gives those that go round the loop that ends with `last`.
    fn ways_round(&mut self, frame: Frame<'_>, paths: Exits, last: BlockId) -> Exits {
        let (mut pending, mut ways, mut runs) = (Vec::from_iter(paths), Exits::new(), 0);
        while let Some((target, state)) = pending.pop() {
            match target {
                Target::Again => _ = ways.insert(Target::Way(ways.len()), state),
                Target::Block(id) if id <= last => {
                    runs += 1;
                    let until = if runs <= MOST_BLOCKS_APART { id } else { last };
                    pending.extend(self.run_blocks(frame, Exits::from([(target, state)]), until));
                }
                _ => {}
            }
        }
        ways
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
            let halvings = self.halvings(frame.function, header, last, &entry);
            let course = Course { passes: None, halvings, source: Value::never(), keys: None, span: opener.span };
            let exits = self.repeat(entry, &course, &mut |this, state, focus| {
                let mut paths = Exits::new();
                this.run_block(frame, header, state, &mut paths);
                if focus == Focus::Ways {
                    this.ways_round(frame, paths, last)
                } else {
                    this.run_blocks(frame, paths, last)
                }
            });
            return exits.into_iter().for_each(|(target, state)| self.leave(paths, target, state));
        };
        let Some(item) = block.exit.dst.or(block.exit.reads().next()) else { return };
        let source = self.operand(&entry, block.exit.operands[1]);
        entry.locals.retain(|local| local != item);
        let course = Course::over(self, &entry.heap, &source, true, block.exit.span);
        let exits = self.repeat(entry, &course, &mut |this, mut state, focus| {
            let mut paths = Exits::new();
            this.enter(frame, block, &block.exit, &mut state);
            let next = this.walked(&state.heap, &source);
            let next = this.cut_down(&mut state, &course, next, focus);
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
            (0..block.ops.len()).try_fold(state, |state, at| self.step(frame, id, at, state, &mut origins))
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
                Exit::Throw => {
                    self.dead_end = Some(self.place.span);
                    self.throw(State { value, ..state });
                }
                Exit::NoMatch | Exit::NextCount { .. } | Exit::NextItem { .. } => self.fail(&state, 1.0),
            }
        }
        self.unwind(frame, id, paths);
    }

    /// The state after an operation, unless it cannot succeed.
    fn step(
        &mut self,
        frame: Frame<'_>,
        id: BlockId,
        at: usize,
        mut state: State,
        origins: &mut Origins,
    ) -> Option<State> {
        let block = &frame.function.blocks[id.index()];
        let op = &block.ops[at];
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
        let mut operands: Vec<_> = op.operands.iter().map(|&operand| self.operand(&state, operand)).collect();
        let window = narrow_window(op.kind, &mut operands, origins);
        self.appended = self.appended(frame.function, &frame.plan.writers, (id, at), &state);
        let before = self.place.guarded.then(|| state.heap.clone());
        let mut value = self.operate(&mut state, op.kind, &operands);
        if let Some((range, window)) = value.range.as_mut().zip(window) {
            range.len = range.len.min(&window);
        }
        let value = Rc::new(value);
        // An operation that fails has changed nothing, but may have paid in full.
        if value.is_never() || before.is_some() && !matches!(op.kind, OpKind::Catch { .. }) {
            let heap = before.unwrap_or_else(|| state.heap.clone());
            self.fail(&State { heap, ..state.clone() }, if value.is_never() { 1.0 } else { RARELY });
        }
        if let (OpKind::CallBuiltin(Builtin::Assert), [condition, ..]) = (op.kind, &operands[..]) {
            self.asserted(&mut state, condition, origins);
        }
        if let Some(dst) = op.dst {
            origins.extend(self.origin(&state, op.kind, &operands, origins).map(|origin| (Rc::clone(&value), origin)));
            state.locals.set(dst, Rc::clone(&value));
        }
        (!value.is_never()).then_some(state)
    }
}
