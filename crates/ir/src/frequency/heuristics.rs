//! Guesses how likely each branch is. The first rule that fits decides: a constant, a known trip count, a path that can
//! only throw, staying in a loop, an equality test; else the odds are even.

use super::BranchProbability;
use crate::{BinaryOperator, Block, BlockId, Constant, Exit, Function, Loop, Op, OpKind, Operand, Test};

/// The chance of an error, or of a path that ends in one.
pub(super) const RARE: BranchProbability = BranchProbability::new(1, 1 << 20);
const STAYING: BranchProbability = BranchProbability::new(124, 124 + 4);
const EQUAL: BranchProbability = BranchProbability::new(12, 12 + 20);
const EVEN: BranchProbability = BranchProbability::new(1, 2);

#[derive(Clone, Copy, Default)]
struct Prospect {
    /// The innermost loop that the block is in.
    within: Option<Loop>,
    /// Whether it can get back to that loop's header.
    repeats: bool,
    /// Whether every path from it ends in a throw.
    throws: bool,
}

pub(super) struct Heuristics<'a> {
    function: &'a Function,
    /// By block.
    prospects: Vec<Prospect>,
}

impl<'a> Heuristics<'a> {
    pub(super) fn new(function: &'a Function) -> Self {
        let (mut loops, mut open) = (function.loops().into_iter().peekable(), Vec::<Loop>::new());
        let prospect = |id| {
            while open.pop_if(|around| around.last < id).is_some() {}
            open.extend(loops.next_if(|next| next.header == id));
            Prospect { within: open.last().copied(), ..Prospect::default() }
        };
        let mut this = Self { function, prospects: function.blocks.ids().map(prospect).collect() };
        for id in function.blocks.ids().rev() {
            let (index, exit) = (id.index(), function.blocks.outline(id).exit);
            this.prospects[index].repeats = exit.successors().any(|to| this.stays(id, to));
            this.prospects[index].throws = exit != Exit::Return && exit.successors().all(|to| this.throws(id, to));
        }
        this
    }

    fn stays(&self, from: BlockId, to: BlockId) -> bool {
        self.prospects[from.index()].within.is_some_and(|within| {
            let target = self.prospects[to.index()];
            to == within.header || from < to && to <= within.last && (target.repeats || target.within != Some(within))
        })
    }

    fn throws(&self, from: BlockId, to: BlockId) -> bool {
        from < to && self.prospects[to.index()].throws
    }

    /// The chance that a block with two successors goes to the first.
    pub(super) fn odds(&self, id: BlockId, [first, second]: [BlockId; 2]) -> BranchProbability {
        let block = &*self.function.blocks.read(id);
        let favouring = |first_holds: bool, second_holds: bool, odds: BranchProbability| {
            (first_holds != second_holds).then_some(if first_holds { odds } else { odds.complement() })
        };
        let Exit::Branch { test, .. } = block.exit.kind else {
            let trips = id.0.checked_sub(1).and_then(|before| trip_count(&self.function.blocks.read(BlockId(before))));
            return trips.map_or(STAYING, |trips| BranchProbability::new(trips, trips.saturating_add(1)));
        };
        let constant = match (test, &block.exit.operands[..]) {
            (Test::True, &[Operand::Constant(Constant::Bool(truth))]) => {
                favouring(truth, !truth, BranchProbability::ALWAYS)
            }
            _ => None,
        };
        constant
            .or_else(|| favouring(self.throws(id, first), self.throws(id, second), RARE))
            .or_else(|| favouring(self.stays(id, first), self.stays(id, second), STAYING))
            .unwrap_or_else(|| by_test(block, test))
    }
}

fn by_test(block: &Block, test: Test) -> BranchProbability {
    let operator = match (test, block.ops.last()) {
        (Test::Null | Test::Absent, _) => return EQUAL,
        (Test::Compare(operator), _) => operator,
        (Test::True, Some(&Op { kind: OpKind::Binary(operator), dst, .. })) if dst == block.exit.reads().next() => {
            operator
        }
        _ => return EVEN,
    };
    match operator {
        BinaryOperator::Equal => EQUAL,
        BinaryOperator::NotEqual => EQUAL.complement(),
        _ => EVEN,
    }
}

/// The passes of the `for` that `opener` starts, if it walks a range of constants or a list literal.
fn trip_count(opener: &Block) -> Option<u64> {
    let (start, before) = opener.ops.split_last()?;
    let subject = start.reads().next()?;
    let source = before.iter().rfind(|op| op.dst == Some(subject) || op.reads().any(|local| local == subject))?;
    let int = |operand: &Operand| {
        if let Operand::Constant(Constant::Int(int)) = *operand { Some(i128::from(int)) } else { None }
    };
    match (start.kind, source.kind) {
        (OpKind::StartCount { inclusive }, OpKind::Copy) => {
            let trips = int(start.operands.get(1)?)? - int(source.operands.first()?)? + i128::from(inclusive);
            Some(trips.clamp(0, u64::MAX.into()) as u64)
        }
        (OpKind::StartItems, OpKind::NewList) if source.dst == Some(subject) => Some(source.operands.len() as u64),
        _ => None,
    }
}
