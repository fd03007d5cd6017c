//! Runs a function's blocks in their order, which reaches each after all that lead to it, loops aside.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use smallvec::SmallVec;
use tollgate_ir::{Block, BlockId, Exit, Frequencies, Function, FunctionId, LocalKind, Op, OpKind, Test};

use super::loops::{Body, Course};
use super::{Analysis, Guard, Place};
use crate::domain::{Bound, Kinds, State, Table, Value};
use crate::stack;

/// How many blocks are run before the ways through a pass, which can be very many, are joined after all.
const MOST_BLOCKS_APART: usize = 128;

/// The steps of setting up the frames of one call or pass, which keeps their memory in proportion to the allowance.
const FRAME_STEPS: usize = 24;

/// Where a path goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Block(BlockId),
    /// Round the innermost loop: by any way, or by the way of this number if they are kept apart.
    Again,
    Way(usize),
    /// Out of a loop that has had all its items.
    Done,
    /// Nowhere: it stands for runs that are cut short in a loop.
    Cut,
    Return,
    /// Out of the function, by an error or a `throw`.
    Escape,
}

pub(super) type Paths = BTreeMap<Target, State>;

/// What is worked out once for each function.
pub(super) struct Plan {
    frequencies: Frequencies,
    /// The last block of each loop, by its header.
    loops: BTreeMap<BlockId, BlockId>,
    /// The writes to a new list or map that nothing has yet read. They only finish making it, so it can still be frozen.
    building: BTreeSet<(BlockId, usize)>,
    /// By local: the last operation that names it, if one block makes it and uses it up. A long expression would otherwise
    /// keep the description of every step.
    last_uses: Vec<Option<usize>>,
}

fn last_uses(function: &Function) -> Vec<Option<usize>> {
    let (mut homes, mut last) = (vec![None; function.locals.len()], vec![None; function.locals.len()]);
    for (id, block) in function.blocks.iter().enumerate() {
        for (at, op) in block.ops.iter().enumerate() {
            for (local, is_written) in op.reads().map(|read| (read, false)).chain(op.dst.map(|dst| (dst, true))) {
                let is_own = match homes[local.index()].replace(id) {
                    Some(home) => home == id && last[local.index()].is_some(),
                    None => is_written,
                };
                last[local.index()] = is_own.then_some(at);
            }
        }
        for local in block.exit.reads().chain(block.exit.dst) {
            (homes[local.index()], last[local.index()]) = (Some(id), None);
        }
    }
    last
}

impl Plan {
    fn of(function: &Function) -> Self {
        let is_header = |block: &Block| matches!(block.exit.kind, Exit::NextCount { .. } | Exit::NextItem { .. });
        let blocks = || (0..).map(BlockId).zip(&function.blocks);
        let mut loops: BTreeMap<_, _> =
            blocks().filter(|(_, block)| is_header(block)).map(|(id, _)| (id, id)).collect();
        loops.extend(function.loops().into_iter().map(|found| (found.header, found.last)));
        // By local: the innermost loop that it was made in, until something reads it.
        let (mut unread, mut open, mut building) = (BTreeMap::new(), Vec::<(BlockId, BlockId)>::new(), BTreeSet::new());
        for (id, block) in blocks() {
            while open.pop_if(|(_, last)| *last < id).is_some() {}
            open.extend(loops.get(&id).map(|&last| (id, last)));
            let innermost = open.last().copied();
            for (at, op) in block.ops.iter().enumerate() {
                op.operands
                    .iter()
                    .skip(1)
                    .filter_map(|operand| operand.local())
                    .for_each(|read| _ = unread.remove(&read));
                let first = op.operands.first().and_then(|operand| operand.local());
                match op.kind {
                    OpKind::Append | OpKind::Extend | OpKind::Merge | OpKind::SetField(_) | OpKind::SetIndex
                        if first.is_some_and(|first| unread.get(&first) == Some(&innermost)) =>
                    {
                        building.insert((id, at));
                    }
                    _ => first.into_iter().for_each(|read| _ = unread.remove(&read)),
                }
                let made = op.dst.filter(|_| matches!(op.kind, OpKind::NewList | OpKind::NewRecord(_)));
                unread
                    .extend(made.filter(|made| function.locals[made.index()] != LocalKind::Slot).zip(Some(innermost)));
            }
            block.exit.reads().for_each(|read| _ = unread.remove(&read));
        }
        Self { frequencies: Frequencies::of(function), loops, building, last_uses: last_uses(function) }
    }
}

/// A call in progress.
#[derive(Clone)]
pub(super) struct Frame<'a> {
    id: FunctionId,
    function: &'a Function,
    plan: Rc<Plan>,
    /// Whether a caller could catch a failure.
    guard: Guard,
}

impl<'a> Analysis<'a> {
    /// The paths out of a function, whose first locals are set in `entry`.
    pub(super) async fn run_function(&self, id: FunctionId, entry: State) -> Paths {
        self.run_function_from(id, BlockId(0), entry).await
    }

    pub(super) async fn run_function_from(&self, id: FunctionId, first: BlockId, entry: State) -> Paths {
        let (function, place, earlier) = (&self.program[id], self.place.get(), self.thrown.take());
        let plan = Rc::clone(self.plans.borrow_mut().entry(id).or_insert_with(|| Rc::new(Plan::of(function))));
        let paths = Paths::from([(Target::Block(first), entry)]);
        let frame = Frame { id, function, plan, guard: place.guard };
        self.context.allowance.spend(FRAME_STEPS);
        let paths = self.stack.call(self.shared().blocks_in_frame(frame, paths)).await;
        self.place.set(place);
        self.thrown.replace(earlier);
        paths
    }

    fn blocks_in_frame(self: Rc<Self>, frame: Frame<'a>, paths: Paths) -> stack::Frame<'a, Paths> {
        Box::pin(async move { self.run_blocks(&frame, paths, BlockId(u32::MAX)).await })
    }

    /// Follows some paths until each has gone past `last` or left.
    async fn run_blocks(&self, frame: &Frame<'a>, mut paths: Paths, last: BlockId) -> Paths {
        while let Some(next) = paths.first_entry().filter(|next| *next.key() <= Target::Block(last)) {
            let (Target::Block(id), state) = next.remove_entry() else { break };
            if !self.context.step(2) {
                return Paths::new();
            } else if self.inspector.is_some() && !self.inspect_block(frame.id, id, &state) {
                continue;
            }
            match frame.plan.loops.get(&id) {
                Some(&last) => Box::pin(self.run_loop(frame, id, last, state, &mut paths)).await,
                None => self.run_block(frame, id, state, &mut paths).await,
            }
        }
        paths
    }

    /// One pass of the loop from `header` to `last`. With `apart`, the ways round it are not joined.
    pub(super) async fn pass_of_blocks(
        &self,
        (frame, header, last): (&Frame<'a>, BlockId, BlockId),
        mut state: State,
        item: Value,
        apart: bool,
    ) -> Paths {
        let (block, mut paths) = (&frame.function.blocks[header.index()], Paths::new());
        self.context.allowance.spend(FRAME_STEPS);
        if let Exit::NextCount { body, .. } | Exit::NextItem { body, .. } = block.exit.kind {
            self.enter(frame, block, &block.exit, &mut state);
            block
                .exit
                .dst
                .or(block.exit.reads().next())
                .into_iter()
                .for_each(|local| state.locals.set(local.0, item.clone()));
            self.go(header, body, state, &mut paths);
        } else {
            Box::pin(self.run_block(frame, header, state, &mut paths)).await;
        }
        let (mut pending, mut ends, mut runs) = (vec![paths], Paths::new(), 0);
        while let Some(paths) = pending.pop() {
            let is_apart = apart && runs < MOST_BLOCKS_APART;
            let paths = if is_apart { paths } else { Box::pin(self.run_blocks(frame, paths, last)).await };
            for (target, state) in paths {
                match target {
                    Target::Block(id) if id <= last => {
                        runs += 1;
                        pending.push(Box::pin(self.run_blocks(frame, Paths::from([(target, state)]), id)).await);
                    }
                    Target::Again if apart => _ = ends.insert(Target::Way(ends.len()), state),
                    _ => self.leave(&mut ends, target, state),
                }
            }
        }
        ends
    }

    fn enter<Kind>(&self, frame: &Frame<'_>, block: &Block, op: &Op<Kind>, state: &mut State) {
        self.context.allowance.spend(1 + op.operands.len());
        self.place.set(Place { span: op.span, guard: block.handler.map_or(frame.guard, |_| Guard::Caught) });
        self.charge(state, &Bound::at(op.price.into()));
    }

    pub(super) fn leave(&self, paths: &mut Paths, target: Target, state: State) {
        let state = paths.get(&target).map_or(state.clone(), |earlier| self.joined(earlier, &state));
        paths.insert(target, state);
    }

    fn go(&self, from: BlockId, to: BlockId, state: State, paths: &mut Paths) {
        self.leave(paths, if to <= from { Target::Again } else { Target::Block(to) }, state);
    }

    /// Sends the failures in a block to its handler.
    fn unwind(&self, frame: &Frame<'_>, id: BlockId, paths: &mut Paths) {
        match (self.thrown.take(), frame.function.blocks[id.index()].handler) {
            (Some(thrown), Some(handler)) => self.go(id, handler, thrown, paths),
            (Some(thrown), None) => self.leave(paths, Target::Escape, State { locals: Table::default(), ..thrown }),
            (None, _) => {}
        }
    }

    async fn run_loop(&self, frame: &Frame<'a>, header: BlockId, last: BlockId, mut entry: State, paths: &mut Paths) {
        let (block, body) = (&frame.function.blocks[header.index()], Body::Blocks(frame.clone(), header, last));
        // The block before the header has the span of the keyword.
        let opener = &frame.function.blocks[header.index().saturating_sub(1)].exit;
        self.place.set(Place { span: opener.span, guard: block.handler.map_or(frame.guard, |_| Guard::Caught) });
        let place = self.place.get();
        let ends = match block.exit.kind {
            Exit::NextCount { .. } | Exit::NextItem { .. } => {
                let [first, source] = [0, 1].map(|at| self.operand(&entry, block.exit.operands[at]));
                let first = first.ints().filter(|_| matches!(block.exit.kind, Exit::NextCount { .. }));
                block.exit.reads().take(1).for_each(|updated| entry.locals.remove(updated.0));
                // A string has many more items for its size than a list has, and the body can do much less with them.
                let is_mixed = source.text.is_some() && !source.atoms.is_empty();
                let sources =
                    if is_mixed { vec![source.only_text(), source.only_atoms(|_| true)] } else { vec![source] };
                let mut ends = Vec::new();
                for source in sources {
                    let course = Course::new(self, &entry, source, true, first.clone());
                    ends.extend(Box::pin(self.repeat_for(entry.clone(), &body, &course)).await);
                }
                ends
            }
            _ => Vec::from_iter(Box::pin(self.repeat_while(entry, &body)).await),
        };
        for (target, mut state) in ends {
            match (target, block.exit.kind) {
                (Target::Done, Exit::NextCount { done, .. } | Exit::NextItem { done, .. }) => {
                    self.enter(frame, block, &block.exit, &mut state);
                    // The source may have changed in any of the passes, which this state stands for.
                    self.may_fail(&state);
                    self.go(header, done, state, paths);
                }
                (Target::Cut, _) => {
                    self.place.set(place);
                    self.raise(&state, &Value::never(), super::RARELY);
                }
                _ => self.leave(paths, target, state),
            }
        }
        self.unwind(frame, header, paths);
    }

    async fn run_block(&self, frame: &Frame<'a>, id: BlockId, mut state: State, paths: &mut Paths) {
        let block = &frame.function.blocks[id.index()];
        for (at, op) in block.ops.iter().enumerate() {
            self.enter(frame, block, op, &mut state);
            if matches!(op.kind, OpKind::Charge | OpKind::StartLoop | OpKind::EndLoops(_)) {
                continue;
            }
            let operands: SmallVec<[_; 2]> = op.operands.iter().map(|&operand| self.operand(&state, operand)).collect();
            let can_fail = !op.kind.is_pure() && !matches!(op.kind, OpKind::Catch { .. });
            let before = (can_fail && self.place.get().is_guarded()).then(|| Box::new(state.clone()));
            let built = || op.reads().next().filter(|_| frame.plan.building.contains(&(id, at)));
            let (value, is_call) = match op.kind {
                _ if self.context.allowance.is_spent() => return,
                _ if self.inspector.is_some() => {
                    Box::pin(self.inspect((frame.id, id), op, built(), &mut state, &operands)).await
                }
                OpKind::CallFunction(id) => {
                    (Box::pin(self.call_function(&mut state, id, operands.into_vec())).await, true)
                }
                OpKind::Call | OpKind::CallFound(_) | OpKind::CallMethod(_) | OpKind::Force => {
                    (Box::pin(self.call(&mut state, op.kind, &operands)).await, true)
                }
                _ => (self.operate(&mut state, op.kind, &operands, built()), false),
            };
            // An operation that fails has changed nothing, but may have paid in full.
            let failed = before.map(|before| State { cost: state.cost.clone(), ..*before });
            if value.is_never() && !is_call {
                self.fail(failed.as_ref().unwrap_or(&state));
            } else if let Some(failed) = failed {
                self.may_fail(&failed);
            }
            if value.is_never() {
                return self.unwind(frame, id, paths);
            }
            op.dst.into_iter().for_each(|dst| state.locals.set(dst.0, self.identified(value.clone())));
            let spent = op.reads().chain(op.dst).filter(|local| frame.plan.last_uses[local.index()] == Some(at));
            spent.for_each(|local| state.locals.remove(local.0));
        }
        self.run_exit(frame, id, state, paths);
        self.unwind(frame, id, paths);
    }

    fn run_exit(&self, frame: &Frame<'_>, id: BlockId, mut state: State, paths: &mut Paths) {
        let block = &frame.function.blocks[id.index()];
        self.enter(frame, block, &block.exit, &mut state);
        let mut operands: SmallVec<[_; 2]> = block.exit.operands.iter().map(|&it| self.operand(&state, it)).collect();
        let asks =
            self.inspector.as_ref().map_or(0, |_| self.inspect_exit((frame.id, id), block, &mut state, &mut operands));
        let value = operands.first().cloned().unwrap_or_default();
        match block.exit.kind {
            Exit::Jump(to) | Exit::Repeat(to) => self.go(id, to, state, paths),
            Exit::Branch { test, then, otherwise } => {
                let (test, value) = match test {
                    Test::Compare(operator) => {
                        (Test::True, self.operate(&mut state, OpKind::Binary(operator), &operands, None))
                    }
                    _ => (test, value),
                };
                let ways = [true, false].map(|holds| self.supposing(&state, test, &value, holds));
                let is_forked = ways.iter().all(Option::is_some);
                if ways.iter().all(Option::is_none) {
                    self.fail(&state);
                } else if test == Test::True && !value.is_only(Kinds::BOOL) {
                    self.may_fail(&state);
                }
                for ((to, way), (_, odds)) in
                    [then, otherwise].into_iter().zip(ways).zip(frame.plan.frequencies.edges(id))
                {
                    let Some(mut state) = way else { continue };
                    if is_forked {
                        state.cost = self.ledger.way(&state.cost, odds.to_f64());
                        state.answers = state.answers.with(asks, to == then);
                    }
                    self.go(id, to, state, paths);
                }
            }
            Exit::Return => self.leave(paths, Target::Return, State { locals: Table::default(), value, ..state }),
            Exit::Throw => {
                self.dead_end.set(Some(self.place.get().span));
                self.throw(State { value, ..state });
            }
            Exit::NoMatch | Exit::NextCount { .. } | Exit::NextItem { .. } => _ = self.fail(&state),
        }
    }
}
