//! Runs the code that no run of the top level reaches.
//!
//! A function that nothing calls may be called by the host or by an importer, so it is run on unknown arguments, after
//! anything may have been done to the script's variables. A block that no run reaches is run from the furthest state that
//! its function had. That state need not suit it, so only misspellings and bad literals are believed there, and at
//! the top level what the schema shows.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tollgate_ir::{
    BlockId, Constant, Exit, Function, FunctionId, FunctionKind, OpKind, Operand, Program, StructId, TextId,
};

use super::super::{Analysis, Place};
use super::visits::{Caller, Visit};
use crate::domain::{Bound, Contents, Kind, Kinds, Object, State, Table, Value};
use crate::reason::Reason;

/// The steps that stand for the memory of a state that is kept.
const KEEPING_STEPS: usize = 100;

/// What has been reached of one function.
struct Reach {
    /// By block: the first exploration that came to its end, counted from one, or else zero.
    finished_in: Vec<u32>,
    is_in_loop: Vec<bool>,
    /// By block: whether a run can come back to it, which is not so of one that leaves its loops.
    recurs: Vec<bool>,
    furthest: (BlockId, State),
    /// Whether every call of it has been under `try`.
    is_caught: bool,
}

#[derive(Default)]
pub(super) struct Coverage {
    functions: FxHashMap<FunctionId, Reach>,
    /// The closures and thunks that have been made and not run, each with the state in which it was made and how that
    /// was reached.
    made: BTreeMap<FunctionId, (State, Value, Caller)>,
    /// How many explorations have come before this one. The first is the run of the top level.
    earlier: u32,
    /// The heap that was last weakened, and what was made of it.
    weakened: [Table<Object>; 2],
}

impl Coverage {
    pub fn is_in_loop(&self, function: FunctionId, block: BlockId) -> bool {
        self.functions.get(&function).is_some_and(|reach| reach.is_in_loop[block.index()])
    }

    pub fn recurs(&self, function: FunctionId, block: BlockId) -> bool {
        self.functions.get(&function).is_some_and(|reach| reach.recurs[block.index()])
    }

    pub fn finish(&mut self, (function, block): (FunctionId, BlockId)) {
        let first = self.functions.get_mut(&function).map(|reach| &mut reach.finished_in[block.index()]);
        first.filter(|first| **first == 0).into_iter().for_each(|first| *first = self.earlier + 1);
    }
}

fn recurring(function: &Function) -> Vec<bool> {
    // By block: the earliest header to which it leads back.
    let mut earliest = vec![usize::MAX; function.blocks.len()];
    for block in function.blocks.ids().rev() {
        let header = |to: BlockId| if to <= block { to.index() } else { earliest[to.index()] };
        let first = function.blocks.outline(block).exit.successors().map(header).min();
        earliest[block.index()] = first.unwrap_or(usize::MAX);
    }
    earliest.into_iter().enumerate().map(|(block, header)| header <= block).collect()
}

/// What the whole program mentions.
pub(super) struct Index {
    /// The functions that some other one names.
    pub named: FxHashSet<FunctionId>,
    /// The names under which a struct or a map of the script's may have a function.
    pub members: FxHashSet<TextId>,
}

impl Index {
    pub fn of(program: &Program) -> Self {
        let declared = program.structs.iter().flat_map(|it| it.fields.iter().chain(it.methods.iter().map(|it| &it.0)));
        let members = declared.chain(program.keys.iter().flatten()).copied().collect();
        let mut index = Self { named: FxHashSet::default(), members };
        for (own, function) in (0..).map(FunctionId).zip(&program.functions) {
            for block in &function.blocks {
                for operand in block.ops.iter().flat_map(|op| &op.operands).chain(&block.exit.operands) {
                    match *operand {
                        Operand::Constant(Constant::Function(id)) if id != own => _ = index.named.insert(id),
                        Operand::Constant(Constant::String(text)) => _ = index.members.insert(text),
                        _ => {}
                    }
                }
                for op in &block.ops {
                    match op.kind {
                        OpKind::CallFunction(id) if id != own => _ = index.named.insert(id),
                        OpKind::SetField(name) => _ = index.members.insert(name),
                        _ => {}
                    }
                }
            }
        }
        index
    }
}

impl Visit<'_, '_> {
    /// Keeps a closure or a thunk that has just been made, in case nothing runs it.
    pub fn note_made(&self, kind: OpKind, value: &Value) {
        let (OpKind::NewClosure(id) | OpKind::NewThunk(id)) = kind else { return };
        let coverage = &mut *self.inspector.coverage.borrow_mut();
        let is_news = !self.caller.is_dead || !coverage.made.contains_key(&id);
        if is_news && !coverage.functions.contains_key(&id) {
            self.spend(KEEPING_STEPS);
            coverage.made.insert(id, (self.state.clone(), value.clone(), self.caller));
        }
    }
}

impl Analysis<'_> {
    pub(super) fn is_top_level(&self, id: FunctionId) -> bool {
        self.program[id].kind == FunctionKind::Script
    }

    /// Notes that a path has come to a block, and says whether it is to go on.
    pub(in super::super) fn inspect_block(&self, id: FunctionId, block: BlockId, state: &State) -> bool {
        let (inspector, function) = (self.inspector(), &self.program[id]);
        if inspector.uses.is_some() {
            return true;
        }
        let (coverage, caller) = (&mut *inspector.coverage.borrow_mut(), inspector.caller.get());
        let reach = coverage.functions.entry(id).or_insert_with(|| {
            let (mut is_in_loop, mut end) = (vec![false; function.blocks.len()], 0);
            for found in function.loops() {
                let start = end.max(found.header.index());
                end = end.max(found.last.index() + 1);
                is_in_loop[start..end].fill(true);
            }
            coverage.made.remove(&id);
            Reach {
                finished_in: vec![0; is_in_loop.len()],
                is_in_loop,
                recurs: recurring(function),
                furthest: (block, state.clone()),
                is_caught: true,
            }
        });
        reach.is_caught &= caller.is_caught;
        if caller.is_dead && caller.depth == 0 && (1..=coverage.earlier).contains(&reach.finished_in[block.index()]) {
            return false;
        }
        if block >= reach.furthest.0 {
            reach.furthest = (block, state.clone());
        }
        let (guards, exit) = (&mut *inspector.guards.borrow_mut(), &function.blocks[block.index()].exit);
        if block == BlockId(0) && caller.asks != 0 {
            (0..function.inputs() as u32).for_each(|input| guards.add(id, tollgate_ir::Local(input), caller.asks));
        }
        if matches!(exit.kind, Exit::NextCount { .. } | Exit::NextItem { .. }) {
            let asks = exit.operands.iter().fold(0, |all, &operand| all | guards.of(id, operand));
            exit.dst.into_iter().for_each(|item| guards.add(id, item, asks));
            coverage.finish((id, block));
        }
        true
    }

    /// Runs the top level, and then all that it has not reached.
    pub(super) async fn run_everything(&self) {
        let (inspector, program, entry) = (self.inspector(), self.program, self.question.entry);
        let mut state = self.first_state();
        self.place.set(Place { span: program[entry].span, ..Place::default() });
        let first = Caller { is_dead: inspector.is_shallow, ..Caller::default() };
        inspector.caller.set(first);
        if self.call_function(&mut state, entry, Vec::new()).await.is_never() {
            state = inspector.coverage.borrow().functions.get(&entry).map_or(state, |reach| reach.furthest.1.clone());
        }
        if !self.context.step(1) || !self.mistaken.borrow().is_empty() && !inspector.is_shallow {
            return;
        }
        let is_reached = |id: FunctionId| inspector.coverage.borrow().functions.contains_key(&id);
        let ids = || (entry.0..program.functions.len() as u32).map(FunctionId).take_while(|_| self.context.step(1));
        let loaded = self.weakened(&state);
        let mut receivers = FxHashMap::default();
        for (own, declared) in (0..).map(StructId).zip(&program.structs) {
            receivers.extend(declared.methods.iter().map(|method| (method.1, own)));
        }
        let inputs = |id: FunctionId, own: Option<Value>| {
            let receiver = receivers.get(&id).map(|&own| self.any_struct(own));
            let arguments = receiver.into_iter().chain(std::iter::repeat_with(|| self.anything()));
            let own = program[id].own_closure().map(|_| own.unwrap_or_else(|| self.anything()));
            arguments.take(program[id].parameters as usize).chain(own).collect::<Vec<_>>()
        };
        // A function that others name is left to them, since they may guard it.
        for id in ids().filter(|&id| program[id].kind == FunctionKind::Function) {
            if !is_reached(id) && !inspector.index.get_or_init(|| Index::of(program)).named.contains(&id) {
                self.explore(id, BlockId(0), self.entering(&loaded, &inputs(id, None)), first).await;
            }
        }
        let next_made = || inspector.coverage.borrow_mut().made.pop_first().filter(|_| self.context.step(1));
        let explore_made = async || {
            while let Some((id, (state, own, maker))) = next_made() {
                let entry = self.entering(&self.weakened(&state), &inputs(id, Some(own)));
                self.explore(id, BlockId(0), entry, maker).await;
            }
        };
        explore_made().await;
        for id in ids() {
            for block in program[id].blocks.ids().take_while(|_| !self.context.allowance.is_spent()) {
                let (state, is_caught) = match inspector.coverage.borrow().functions.get(&id) {
                    Some(reach) if reach.finished_in[block.index()] != 0 => continue,
                    Some(reach) => (reach.furthest.1.clone(), reach.is_caught),
                    None => (self.entering(&loaded, &inputs(id, None)), false),
                };
                let fits_schema = id == entry && !inspector.asks_types.get() && !inspector.is_shallow;
                self.explore(id, block, state, Caller { is_dead: true, is_caught, fits_schema, ..first }).await;
                explore_made().await;
            }
        }
    }

    async fn explore(
        &self,
        id: FunctionId,
        block: BlockId,
        state: State,
        Caller { is_dead, is_caught, fits_schema, .. }: Caller,
    ) {
        let inspector = self.inspector();
        inspector.coverage.borrow_mut().earlier += 1;
        let chain = inspector.coverage.borrow().earlier.into();
        // What a module has for its other importers may be meant for other inputs.
        let file_of = |id: FunctionId| self.program.sources.file_of(self.program[id].span);
        let is_dead = is_dead || file_of(id) != file_of(self.question.entry);
        inspector.caller.set(Caller { chain, is_dead, is_caught, fits_schema, ..Caller::default() });
        inspector.is_lost.set(false);
        self.run_function_from(id, block, state).await;
    }

    fn any_struct(&self, id: StructId) -> Value {
        self.any_of_kind(Kind::Struct(id), &self.context.cause(Reason::Computed)).into()
    }

    /// A state in which all that can change may hold anything.
    fn weakened(&self, state: &State) -> State {
        let causes = self.context.cause(Reason::EarlierCalls);
        let [last, heap] = &mut self.inspector().coverage.borrow_mut().weakened;
        for address in last.differences(&state.heap).into_iter().filter(|_| self.context.step(16)) {
            let Some(object) = state.heap.get(address) else {
                heap.remove(address);
                continue;
            };
            heap.set(address, object.clone());
            let Some(body) = object.body().filter(|body| !matches!(body.kind, Kind::Thunk(_))) else { continue };
            if self.assigned.get(address as usize) == Some(&false) && !body.items.may_be(Kinds::ABSENT) {
                continue;
            }
            let any = Contents { site: body.site, ..Contents::clone(&self.any_of_kind(body.kind, &causes)) };
            let count = if object.is_single() { Bound::ONE } else { Bound::open(causes.clone()) };
            heap.set(address, Object::new(any.seal(self.context), count, self.context));
        }
        *last = state.heap.clone();
        State { heap: heap.clone(), ..state.clone() }
    }
}
