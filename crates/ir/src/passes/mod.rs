//! The optimiser. Each pass takes time linear in its function, and none moves a price: an operation that is folded or
//! deleted leaves its price behind in its place, as a [`Charge`](crate::OpKind::Charge).

mod copies;
mod fold;
mod fuse;
mod hoist;

use crate::{Function, OpKind, Operand};

type Pass = fn(&mut Function);

const PASSES: [(&str, Pass); 6] = [
    ("folding", fold::fold),
    ("copy propagation", copies::propagate),
    ("dead code", remove_dead),
    ("fusion", fuse::fuse),
    ("hoisting", hoist::hoist),
    ("tidying", drop_free_charges),
];

/// Those that need only one block at a time, which is all that a [dense](crate::Blocks::is_dense) function can give.
const DENSE_PASSES: [(&str, Pass); 1] = [("fusion", fuse::fuse)];

/// A function with the same results and the same cost on every path, in fewer operations.
pub fn optimize(function: &Function) -> Function {
    let mut function = function.working_copy();
    let passes: &[_] = if function.blocks.is_dense() { &DENSE_PASSES } else { &PASSES };
    for (name, pass) in passes {
        pass(&mut function);
        crate::validate::debug_check(&function, name);
    }
    function
}

/// How many operands name each local.
fn count_reads(function: &Function) -> Vec<u32> {
    let mut reads = vec![0; function.locals.len()];
    function.blocks.visit(|_, block| {
        block
            .ops
            .iter()
            .flat_map(|op| op.reads())
            .chain(block.exit.reads())
            .for_each(|local| reads[local.index()] += 1);
    });
    reads
}

/// Has each operand name what stands for it, if anything does.
fn substitute(operands: &mut [Operand], replacements: &[Option<Operand>]) {
    for operand in operands {
        *operand = operand.local().and_then(|local| replacements[local.index()]).unwrap_or(*operand);
    }
}

fn remove_dead(function: &mut Function) {
    let mut reads = count_reads(function);
    for op in function.blocks.iter_mut().flat_map(|block| &mut block.ops).rev() {
        if op.kind.is_pure() && op.dst.is_some_and(|dst| reads[dst.index()] == 0) {
            op.reads().for_each(|local| reads[local.index()] -= 1);
            op.erase();
        }
    }
}

fn drop_free_charges(function: &mut Function) {
    for block in &mut function.blocks {
        block.ops.retain(|op| op.kind != OpKind::Charge || op.price > 0);
    }
}
