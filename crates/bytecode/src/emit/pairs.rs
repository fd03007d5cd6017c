//! Lets an instruction do the next one's work too, which saves a dispatch.
//!
//! The second instruction stays where it is. The first skips it only when both take their fast paths, and they share a
//! stretch, so jumps, errors, stops and profiles need know nothing of this.

use tollgate_ir::Missing;

use crate::{Instruction, Op};

pub(super) fn join(instructions: &mut [Instruction]) {
    for index in 1..instructions.len() {
        let second = instructions[index].op;
        let first = &mut instructions[index - 1].op;
        *first = match (*first, second) {
            (Op::Multiply { dst, lhs, rhs }, Op::Add { dst: sum, lhs: a, rhs: b }) if dst == a || dst == b => {
                Op::MultiplyAdd { dst, lhs, rhs, sum, other: if dst == a { b } else { a } }
            }
            (Op::Multiply { dst, lhs, rhs }, Op::Subtract { dst: difference, lhs: other, rhs: b }) if dst == b => {
                Op::MultiplySubtract { dst, lhs, rhs, difference, other }
            }
            (
                Op::GetIndex { dst, container, key, missing: Missing::Error },
                Op::GetIndex { dst: item, container: row, key: column, .. },
            ) if dst == row => Op::GetIndexTwice { dst, container, key, item, column },
            (Op::Add { dst, lhs, rhs }, Op::GetIndex { dst: item, container, key, .. }) if dst == key => {
                Op::AddGetIndex { dst, lhs, rhs, item, container }
            }
            (Op::AddInt { dst, lhs, rhs }, Op::Repeat { to })
                if let Ok(step) = rhs.get().try_into()
                    && dst == lhs =>
            {
                Op::StepRepeat { counter: dst, step, to }
            }
            (op, _) => op,
        };
    }
}
