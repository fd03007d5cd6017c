//! Hands a closure's captures on to a closure inside it, many to an instruction.
//!
//! In `a => b => c => a`, the middle lambda captures `a` only to pass it on: it *inherits* it. The graph reads each such
//! capture with an operation of its own, though the source names it once, so a short source may ask for a million of
//! them. But they are inherited in the order in which they were captured, and so come in runs. Here the operations of a
//! run are taken out of the graph, and the closure itself stands for each among the operands until they are loaded.

use rustc_hash::FxHashMap;
use tollgate_ir::{self as ir, Function, FunctionId, LocalKind, OpKind, Operand};

use super::Emitter;
use crate::{CaptureIndex, Op, Reg};

/// A shorter run keeps an instruction for each capture.
const LEAST_RUN: usize = 3;

/// By inner function, and then by its capture: the capture of the function being emitted that it is, if it is in a run.
#[derive(Default)]
pub(super) struct Inherited(FxHashMap<FunctionId, Vec<Option<u32>>>);

impl Inherited {
    /// Finds the runs of a function, and takes their operations out of it.
    pub(super) fn take_from(function: &mut Function) -> Self {
        let mut inherited = Self::default();
        let closes = |op: &ir::Op| matches!(op.kind, OpKind::NewClosure(_) | OpKind::NewThunk(_));
        // A dense function has a source in proportion to its operations.
        let has_runs = function.captures as usize >= LEAST_RUN
            && !function.blocks.is_dense()
            && function.blocks.iter().any(|block| block.ops.iter().any(closes));
        let Some(closure) = function.own_closure().filter(|_| has_runs) else { return inherited };
        // By local: the capture that it holds, and whether that is in a run.
        let (mut holds, mut is_taken) = (vec![None; function.locals.len()], vec![false; function.locals.len()]);
        for op in function.blocks.iter_mut().flat_map(|block| &mut block.ops) {
            match (op.kind, op.dst) {
                // A variable's value has a name, so a temporary that a closure captures is read by nothing else.
                (OpKind::GetCapture(index), Some(dst)) if function.locals[dst.index()] == LocalKind::Temporary => {
                    holds[dst.index()] = Some(index);
                }
                (OpKind::NewClosure(inner) | OpKind::NewThunk(inner), _) if op.operands.len() >= LEAST_RUN => {
                    let mut sources: Vec<_> = op.operands.iter().map(|one| holds[one.local()?.index()]).collect();
                    let short = sources.chunk_by_mut(follows).filter(|run| run.len() < LEAST_RUN);
                    short.for_each(|run| run.fill(None));
                    for (operand, _) in op.operands.iter_mut().zip(&sources).filter(|(_, source)| source.is_some()) {
                        let taken = std::mem::replace(operand, closure.into()).local();
                        taken.into_iter().for_each(|local| is_taken[local.index()] = true);
                    }
                    inherited.0.insert(inner, sources);
                }
                _ => {}
            }
        }
        let ops = function.blocks.iter_mut().flat_map(|block| &mut block.ops);
        ops.filter(|op| op.dst.is_some_and(|dst| is_taken[dst.index()])).for_each(ir::Op::erase);
        inherited
    }

    /// For each operand of an operation, the capture that it stands for. Empty if none stands for one.
    pub(super) fn of(&self, kind: OpKind) -> &[Option<u32>] {
        let (OpKind::NewClosure(inner) | OpKind::NewThunk(inner)) = kind else { return &[] };
        self.0.get(&inner).map_or(&[], Vec::as_slice)
    }
}

/// Whether two neighbours belong together: both are no captures, or the second is the capture after the first.
fn follows(first: &Option<u32>, second: &Option<u32>) -> bool {
    first.map(|index| index + 1) == *second
}

impl Emitter<'_> {
    /// Loads operands into consecutive registers, given which of them stand for captures.
    pub(super) fn load_inheriting(&mut self, mut dst: Reg, mut operands: &[Operand], sources: &[Option<u32>]) {
        for run in sources.chunk_by(follows) {
            let (these, rest) = operands.split_at(run.len());
            if let Some(first) = run[0] {
                let closure = self.register(these[0]).unwrap_or_else(|| {
                    self.load(dst, these[0]);
                    dst
                });
                let first = CaptureIndex::new(self.capture(first).get() as usize);
                self.emit(Op::GetCaptures { dst, closure, first, count: run.len() as u8 });
            } else {
                self.load_run(dst, these);
            }
            (dst, operands) = (dst.plus(run.len() as u8), rest);
        }
    }
}
