//! The order in which blocks are emitted, and the blocks that need not be.

use tollgate_ir::{Block, BlockId, Exit, Frequencies, Function, OpKind, Outline};
use tollgate_syntax::Arrange;

use crate::registers::Allocation;

/// An edge less likely than this leads to a cold block: one that throws, in practice.
const COLD: f64 = 0.001;

pub(super) struct Layout {
    /// The blocks to emit: in source order, but with the cold ones last.
    pub(super) order: Vec<BlockId>,
    /// By block, where a jump to it should go: past any blocks that only jump on.
    targets: Vec<BlockId>,
    /// By block, how many edges come to it.
    arrivals: Vec<u32>,
}

impl Layout {
    pub(super) fn new(function: &Function, allocation: &Allocation, optimize: bool) -> Self {
        let blocks = &function.blocks;
        let mut targets: Vec<_> = blocks.ids().collect();
        for id in blocks.ids().skip(1).rev() {
            if let Exit::Jump(to) = blocks.outline(id).exit
                && optimize
                && does_nothing(&blocks.read(id), allocation)
            {
                targets[id.index()] = targets[to.index()];
            }
        }
        let mut order: Vec<_> = blocks.ids().filter(|id| targets[id.index()] == *id).collect();
        let mut arrivals = vec![0; targets.len()];
        for &id in &order {
            blocks.outline(id).exit.successors().for_each(|to| arrivals[targets[to.index()].index()] += 1);
        }
        let throws = |block: Outline| block.handler.is_some() || matches!(block.exit, Exit::Throw | Exit::NoMatch);
        if optimize && blocks.outlines().any(throws) {
            let warm = warm_blocks(function);
            order.arrange_by_key(|id| !warm[id.index()]);
        }
        Self { order, targets, arrivals }
    }

    pub(super) fn target(&self, block: BlockId) -> BlockId {
        self.targets[block.index()]
    }

    /// Whether only one edge comes to a block, so that a price may be carried into it.
    pub(super) fn has_one_way_in(&self, block: BlockId) -> bool {
        self.arrivals[block.index()] == 1
    }
}

fn does_nothing(block: &Block, allocation: &Allocation) -> bool {
    let place = |local: Option<_>| local.map(|local| allocation.place(local));
    let stays = |op: &tollgate_ir::Op| op.kind == OpKind::Copy && place(op.dst) == place(op.operands[0].local());
    block.exit.price == 0 && block.ops.iter().all(|op| op.price == 0 && stays(op))
}

/// By block, whether a path of likely edges reaches it.
fn warm_blocks(function: &Function) -> Vec<bool> {
    let (frequencies, mut warm) = (Frequencies::of(function), vec![false; function.blocks.len()]);
    warm[0] = true;
    for index in 0..warm.len() {
        if warm[index] {
            let likely =
                frequencies.edges(BlockId(index as u32)).filter(|&(_, probability)| probability.to_f64() >= COLD);
            likely.for_each(|(to, _)| warm[to.index()] = true);
        }
    }
    warm
}
