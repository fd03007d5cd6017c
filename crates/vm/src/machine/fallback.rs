//! The general case of each instruction that has a fast path in the dispatch loop and stays within its frame.

use tollgate_bytecode::ir::Missing;
use tollgate_bytecode::{Op, Program};
use tollgate_cost::Builtin;

use super::cursor;
use super::operate::{no_match, not_a_condition};
use super::{Machine, Registers, calls};
use crate::fault::{Cause, ErrorKind, Fault, Hint, Result};
use crate::value::Value;
use crate::{BinaryOperator, builtins, operators};

impl Machine {
    /// Carries out the instruction before `next`, which has paid its price, and says where to go on.
    #[cold]
    #[inline(never)]
    pub(super) fn fall_back(&mut self, program: &Program, r: &mut Registers, next: usize) -> Result<usize> {
        let (address, rt) = (next - 1, &mut self.runtime);
        match program.instructions[address].op {
            Op::Charge { units } => rt.till.account.add(units.get().into())?,
            Op::EndLoops { count } => (0..count.get()).for_each(|_| rt.till.account.end_loop()),

            Op::Add { dst, lhs, rhs }
            | Op::Subtract { dst, lhs, rhs }
            | Op::Multiply { dst, lhs, rhs }
            | Op::Divide { dst, lhs, rhs }
            | Op::Remainder { dst, lhs, rhs }
            | Op::BitAnd { dst, lhs, rhs }
            | Op::BitOr { dst, lhs, rhs }
            | Op::BitXor { dst, lhs, rhs }
            | Op::ShiftLeft { dst, lhs, rhs }
            | Op::ShiftRight { dst, lhs, rhs }
            | Op::Equal { dst, lhs, rhs, .. }
            | Op::Less { dst, lhs, rhs, .. }
            | Op::MultiplyAdd { dst, lhs, rhs, .. }
            | Op::MultiplySubtract { dst, lhs, rhs, .. }
            | Op::AddGetIndex { dst, lhs, rhs, .. }
            | Op::Binary { dst, lhs, rhs } => r[dst] = self.operate(program, address, r[lhs], r[rhs])?,
            Op::AddInt { dst, lhs, .. }
            | Op::StepRepeat { counter: dst @ lhs, .. }
            | Op::MultiplyInt { dst, lhs, .. }
            | Op::RemainderInt { dst, lhs, .. }
            | Op::BitAndInt { dst, lhs, .. }
            | Op::ShiftLeftInt { dst, lhs, .. }
            | Op::ShiftRightInt { dst, lhs, .. }
            | Op::AddFloat { dst, lhs, .. }
            | Op::MultiplyFloat { dst, lhs, .. } => r[dst] = self.operate(program, address, r[lhs], Value::NULL)?,
            Op::Unary { dst, operator, src } => r[dst] = operators::unary(rt, operator, r[src])?,
            Op::FloorDivide { dst, lhs, rhs } => r[dst] = builtins::call(rt, Builtin::Div, &[r[lhs], r[rhs]])?,
            Op::FloorDivideInt { dst, lhs, rhs } => {
                r[dst] = builtins::call(rt, Builtin::Div, &[r[lhs], Value::int(rhs.get().get().into())])?;
            }
            Op::SquareRoot { dst, src } => r[dst] = builtins::call(rt, Builtin::Sqrt, &[r[src]])?,
            Op::AssertComparison { dst, operands } => {
                let (sides, arguments) = r[usize::from(operands.base.0)..][..operands.count.into()].split_at(2);
                let explain = |fault: Fault| match *fault.0 {
                    Cause::Error { kind: ErrorKind::Assert, .. } => {
                        fault.with_hint(Hint::Compared([sides[0], sides[1]]))
                    }
                    _ => fault,
                };
                r[dst] = builtins::call(rt, Builtin::Assert, arguments).map_err(explain)?;
            }

            Op::JumpIf { src, .. } => return Err(not_a_condition(rt, r[src])),
            Op::JumpIfEqual { lhs, rhs, to, .. }
            | Op::JumpIfLess { lhs, rhs, to }
            | Op::JumpIfLessEqual { lhs, rhs, to } => {
                return Ok(if self.jumps(program, address, r[lhs], r[rhs])? { to.index() } else { next });
            }
            Op::JumpIfEqualInt { lhs, to, .. }
            | Op::JumpUnlessEqualInt { lhs, to, .. }
            | Op::JumpIfLessInt { lhs, to, .. }
            | Op::JumpIfGreaterInt { lhs, to, .. } => {
                return Ok(if self.jumps(program, address, r[lhs], Value::NULL)? { to.index() } else { next });
            }

            Op::StartCount { item, to, inclusive, .. } => {
                // It fails just as making the range would.
                let operator = if inclusive { BinaryOperator::RangeInclusive } else { BinaryOperator::Range };
                operators::binary(rt, operator, r[item], r[to])?;
                unreachable!("these bounds make no range")
            }
            Op::StartItems { source, .. } => return Err(cursor::not_walkable(rt, r[source])),
            Op::NextItem { item, cursor, source, body } => match cursor::step_any(&rt.heap, r[source], r[cursor])? {
                Some((value, after)) => {
                    r[cursor].bits = after;
                    r[item] = value;
                    rt.till.account.start_pass();
                    return Ok(body.index());
                }
                None => rt.till.account.end_loop(),
            },

            Op::GetField { dst, owner, .. } | Op::FindField { dst, owner, .. } => {
                r[dst] = self.get_field(program, address, r[owner])?;
            }
            Op::SetField { owner, src, .. } => self.set_field(program, address, r[owner], r[src])?,
            Op::GetIndexTwice { dst, container, key, .. } => {
                r[dst] = self.get_index(&r[container], &r[key], Missing::Error)?
            }
            Op::GetIndexInt { dst, container, index, missing } => {
                r[dst] = self.get_index(&r[container], &Value::int(index.get().into()), missing)?;
            }
            Op::FindMethod { dst, receiver, .. } => r[dst] = self.find_method(program, address, r[receiver])?,
            Op::Force { .. } => return Err(calls::needs_itself()),
            Op::NoMatch { src } => return Err(no_match(rt, r[src])),
            op => unreachable!("{} never falls back", op.name()),
        }
        Ok(next)
    }
}
