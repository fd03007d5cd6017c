//! Recognises a binary search: a `while low < high` in which every way round moves one end to the middle.
//!
//! Intervals cannot show this, since it rests on the gap between two numbers. So each int in a pass is followed as a sum
//! of what `low` and the gap were at its start.

use std::collections::{BTreeMap, BTreeSet};

use tollgate_cost::Builtin;
use tollgate_ir::BinaryOperator::{Add, Divide, Greater, GreaterEqual, Less, LessEqual, ShiftRight, Subtract};
use tollgate_ir::{Block, BlockId, Constant, Exit, Function, Local, Op, OpKind, Operand, Test};

use super::Analysis;
use super::refinement::comparison;
use crate::domain::{Kinds, State};

/// The most ways into one block that are told apart.
const MOST_WAYS: usize = 16;

/// Keeps the ends so small that a float holds their sum exactly.
const FURTHEST: u64 = 1 << 48;

/// The most passes that are counted. Halving the widest gap takes fewer.
const MOST_PASSES: u64 = 64;

/// So many times each of: `low`, half the gap rounded down, half the gap rounded up, and one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sum([i16; 4]);

impl Sum {
    const LOW: Self = Self([1, 0, 0, 0]);
    const HIGH: Self = Self([1, 1, 1, 0]);
    const TWO: Self = Self([0, 0, 0, 2]);

    fn plus(self, other: Self, sign: i16) -> Option<Self> {
        let mut sum = self.0;
        for (own, more) in sum.iter_mut().zip(other.0) {
            *own = own.checked_add(more.checked_mul(sign)?)?;
        }
        Some(Self(sum))
    }

    /// Half of it, rounded down.
    fn halved(self) -> Option<Self> {
        let Self([low @ (0 | 2), 1, 1, more]) = self else { return None };
        let odd = more.rem_euclid(2);
        Some(Self([low / 2, 1 - odd, odd, more.div_euclid(2)]))
    }

    /// The gap after a pass, if this is it and it rises with the gap before.
    fn next_gap(self, gap: i64) -> Option<i64> {
        match self.0 {
            [0, 1, 0, more] => Some(gap.div_euclid(2) + i64::from(more)),
            [0, 0, 1, more] => Some((gap + 1).div_euclid(2) + i64::from(more)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Number {
    Int(Sum),
    /// The float that `/ 2` gives.
    Half(Sum),
}

/// What is known of the locals on one way through a pass.
type Way = BTreeMap<Local, Number>;

fn number(way: &Way, operand: Operand) -> Option<Number> {
    match operand {
        Operand::Local(local) => way.get(&local).copied(),
        Operand::Constant(Constant::Int(int)) => Some(Number::Int(Sum([0, 0, 0, int.try_into().ok()?]))),
        Operand::Constant(_) => None,
    }
}

fn result(way: &Way, op: &Op) -> Option<Number> {
    use Number::{Half, Int};
    let operands = op.operands.iter().map(|&operand| number(way, operand)).collect::<Option<Vec<_>>>()?;
    match (op.kind, &operands[..]) {
        (OpKind::Copy, &[value]) => Some(value),
        (OpKind::Binary(Add), &[Int(left), Int(right)]) => left.plus(right, 1).map(Int),
        (OpKind::Binary(Subtract), &[Int(left), Int(right)]) => left.plus(right, -1).map(Int),
        (OpKind::Binary(Divide), &[Int(whole), Int(Sum::TWO)]) => Some(Half(whole)),
        (OpKind::Binary(ShiftRight), &[Int(whole), Int(Sum([0, 0, 0, 1]))])
        | (OpKind::CallBuiltin(Builtin::Div), &[Int(whole), Int(Sum::TWO)])
        | (OpKind::CallBuiltin(Builtin::Floor), &[Half(whole)]) => whole.halved().map(Int),
        _ => None,
    }
}

/// The variables that a loop's first block compares, and the least gap between them at which the loop goes on.
fn ends(header: &Block, last: BlockId) -> Option<(Local, Local, i64)> {
    let Exit::Branch { test: Test::True, otherwise, .. } = header.exit.kind else { return None };
    let (operator, lhs, rhs) = comparison(header).filter(|_| otherwise > last)?;
    let variable = |operand: Operand| {
        let copy = header.ops.iter().find(|op| op.kind == OpKind::Copy && op.dst == operand.local());
        copy.map_or(operand, |copy| copy.operands[0]).local()
    };
    let (left, right) = variable(lhs).zip(variable(rhs)).filter(|(left, right)| left != right)?;
    if header.ops.iter().any(|op| op.dst == Some(left) || op.dst == Some(right)) {
        return None;
    }
    match operator {
        Less | LessEqual => Some((left, right, (operator == Less).into())),
        Greater | GreaterEqual => Some((right, left, (operator == Greater).into())),
        _ => None,
    }
}

impl Analysis<'_> {
    /// The most passes that go round a `while` again, if it is a binary search.
    pub(super) fn halvings(&self, function: &Function, header: BlockId, last: BlockId, entry: &State) -> Option<u64> {
        let (low, high, least) = ends(&function.blocks[header.index()], last)?;
        let ints = |local| {
            let value = entry.locals.get(local).filter(|value| value.is_only(Kinds::INT))?;
            value.ints().filter(|ints| ints.magnitude().size() < FURTHEST)?.ends()
        };
        let mut gap = ints(high)?.1 - ints(low)?.0;
        let gaps = self.next_gaps(function, header, last, [low, high])?;
        for passes in 0..MOST_PASSES {
            if gap < least {
                return Some(passes);
            }
            gap = gaps.iter().try_fold(least - 1, |widest, next| Some(widest.max(next.next_gap(gap)?)))?;
        }
        None
    }

    /// The gap at the end of each way round.
    fn next_gaps(
        &self,
        function: &Function,
        header: BlockId,
        last: BlockId,
        [low, high]: [Local; 2],
    ) -> Option<Vec<Sum>> {
        let first = Way::from([(low, Number::Int(Sum::LOW)), (high, Number::Int(Sum::HIGH))]);
        let (mut pending, mut gaps) = (BTreeMap::from([(header, BTreeSet::from([first]))]), Vec::new());
        while let Some((id, ways)) = pending.pop_first().filter(|(id, _)| *id <= last) {
            let block = &function.blocks[id.index()];
            let is_plain = block.handler.is_none_or(|handler| handler > last) && block.exit.updates().is_none();
            if !is_plain || ways.len() > MOST_WAYS || self.allowance.is_spent() {
                return None;
            }
            for mut way in ways {
                self.allowance.spend(block.ops.len() + way.len());
                for op in &block.ops {
                    let value = result(&way, op);
                    op.dst.iter().chain(&op.updates()).for_each(|written| _ = way.remove(written));
                    way.extend(op.dst.zip(value));
                }
                for to in block.exit.kind.successors() {
                    match (way.get(&low), way.get(&high)) {
                        _ if to > id => _ = pending.entry(to).or_default().insert(way.clone()),
                        (Some(&Number::Int(low)), Some(&Number::Int(high))) if to == header => {
                            gaps.push(high.plus(low, -1)?)
                        }
                        _ => return None,
                    }
                }
            }
        }
        Some(gaps)
    }
}
