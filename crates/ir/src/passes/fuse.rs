//! Joins an operation with the only one that reads its value.

use super::count_reads;
use crate::{BinaryOperator, Block, Exit, Function, LocalKind, Missing, Op, OpKind, Operand, Test};

pub(super) fn fuse(function: &mut Function) {
    let mut reads = count_reads(function);
    // A slot has several writers, so none of them can be joined with its reader.
    reads
        .iter_mut()
        .zip(&function.locals)
        .filter(|(_, kind)| **kind == LocalKind::Slot)
        .for_each(|(count, _)| *count = 0);
    function.blocks.rewrite(move |block| {
        // Whether `op` gives `operand`, and nothing else reads it.
        let feeds =
            |op: &Op, operand: Operand| op.dst.is_some_and(|dst| operand == dst.into() && reads[dst.index()] == 1);
        for index in 0..block.ops.len() {
            let (before, [op, ..]) = block.ops.split_at_mut(index) else { continue };
            match op.kind {
                OpKind::Copy => write_in_place(before, op, feeds),
                OpKind::CallFound(_) => call_method(before, op, feeds),
                _ => {}
            }
        }
        compare_and_branch(block, feeds);
    });
}

/// Has an operation write the slot that its value is copied to. Writing a register before a price is paid is safe, since
/// whatever stops the run there also ends the frame.
fn write_in_place(before: &mut [Op], copy: &mut Op, feeds: impl Fn(&Op, Operand) -> bool) {
    if let Some(source) = before.iter_mut().rfind(|op| op.kind != OpKind::Charge)
        && feeds(source, copy.operands[0])
    {
        source.dst = copy.dst;
        copy.erase();
    }
}

/// Finds a method as it is called, if nothing in between could tell.
fn call_method(before: &mut [Op], call: &mut Op, feeds: impl Fn(&Op, Operand) -> bool) {
    let unseen = |op: &Op| op.price == 0 && (op.kind.is_pure() || op.kind == OpKind::Charge);
    if let Some(find) = before.iter_mut().rfind(|op| !unseen(op))
        && let OpKind::FindMethod(name, Missing::Error) = find.kind
        && feeds(find, call.operands[0])
    {
        call.kind = OpKind::CallMethod(name);
        call.operands.remove(0);
        find.erase();
    }
}

fn compare_and_branch(block: &mut Block, feeds: impl Fn(&Op, Operand) -> bool) {
    use BinaryOperator::*;
    if let Exit::Branch { test: test @ Test::True, .. } = &mut block.exit.kind
        && block.exit.price == 0
        && let Some(compare) = block.ops.last_mut()
        && let OpKind::Binary(operator @ (Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)) = compare.kind
        && feeds(compare, block.exit.operands[0])
    {
        *test = Test::Compare(operator);
        (block.exit.operands, block.exit.span) = (std::mem::take(&mut compare.operands), compare.span);
        compare.erase();
    }
}
