//! Reads a slot in place of a copy of it, where nothing writes the slot while the copy lives.

use super::substitute;
use crate::{Function, Liveness, LocalKind, OpKind, Operand, Point};

pub(super) fn propagate(function: &mut Function) {
    // Every write of a slot, by slot and then in order.
    let mut writes = Vec::new();
    let dsts = function.blocks.iter().flat_map(|block| {
        let ops = block.ops.iter().map(|op| [op.dst, op.updates()]);
        ops.chain([[block.exit.dst, block.exit.updates()]])
    });
    for (index, written) in dsts.enumerate() {
        let slots = written.into_iter().flatten().filter(|local| function.locals[local.index()] == LocalKind::Slot);
        writes.extend(slots.map(|slot| (slot, Point::writing(index))));
    }
    if writes.is_empty() {
        return;
    }
    writes.sort_unstable();

    let liveness = Liveness::of(function);
    let mut originals = vec![None; function.locals.len()];
    for block in &mut function.blocks {
        for op in &mut block.ops {
            substitute(&mut op.operands, &originals);
            let (OpKind::Copy, Some(copy), &[Operand::Local(slot)]) = (op.kind, op.dst, &op.operands[..]) else {
                continue;
            };
            let Some(life) = liveness.interval(copy) else { continue };
            let next_write = writes.get(writes.partition_point(|&write| write <= (slot, life.start)));
            if function.locals[copy.index()] != LocalKind::Slot
                && next_write.is_none_or(|&write| write > (slot, life.end))
            {
                originals[copy.index()] = Some(slot.into());
                op.erase();
            }
        }
        substitute(&mut block.exit.operands, &originals);
    }
}
