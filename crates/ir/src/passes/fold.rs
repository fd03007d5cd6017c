//! Works out operators on constants, and branches on them.
//!
//! Only ints, floats and bools are folded, and only where the result is no error: those have no price beyond the fixed one.

use tollgate_primitives::Number;

use super::substitute;
use crate::{BinaryOperator, Constant, Exit, Function, LocalKind, OpKind, Operand, Test, UnaryOperator};

pub(super) fn fold(function: &mut Function) {
    let mut known = vec![None; function.locals.len()];
    for block in &mut function.blocks {
        for op in &mut block.ops {
            substitute(&mut op.operands, &known);
            let folded = match (op.kind, &op.operands[..]) {
                (OpKind::Unary(operator), &[Operand::Constant(value)]) => unary(operator, value),
                (OpKind::Binary(operator), &[Operand::Constant(lhs), Operand::Constant(rhs)]) => {
                    binary(operator, lhs, rhs)
                }
                _ => None,
            };
            if let (Some(value), Some(dst)) =
                (folded, op.dst.filter(|dst| function.locals[dst.index()] != LocalKind::Slot))
            {
                known[dst.index()] = Some(value.into());
                op.erase();
            }
        }
        let exit = &mut block.exit;
        substitute(&mut exit.operands, &known);
        if let (Exit::Branch { test, then, otherwise }, &[Operand::Constant(value)]) = (exit.kind, &exit.operands[..]) {
            let holds = match (test, value) {
                (Test::True, Constant::Bool(truth)) => truth,
                (Test::Null, _) => value == Constant::Null,
                _ => continue,
            };
            exit.kind = Exit::Jump(if holds { then } else { otherwise });
            exit.operands.clear();
        }
    }
    function.prune();
}

fn number(constant: Constant) -> Option<Number> {
    match constant {
        Constant::Int(int) => Some(Number::Int(int)),
        Constant::Float(float) => Some(Number::Float(float)),
        _ => None,
    }
}

fn constant(number: Number) -> Option<Constant> {
    match number {
        Number::Int(int) => Some(Constant::Int(int)),
        Number::Float(float) => Some(Constant::Float(float)),
        Number::Decimal(_) => None,
    }
}

fn unary(operator: UnaryOperator, value: Constant) -> Option<Constant> {
    match (operator, value) {
        (UnaryOperator::Negate, _) => constant(number(value)?.negate().ok()?),
        (UnaryOperator::Not, Constant::Bool(truth)) => Some(Constant::Bool(!truth)),
        (UnaryOperator::Complement, Constant::Int(int)) => Some(Constant::Int(!int)),
        _ => None,
    }
}

fn binary(operator: BinaryOperator, lhs: Constant, rhs: Constant) -> Option<Constant> {
    use BinaryOperator::*;
    let (lhs, rhs) = (number(lhs)?, number(rhs)?);
    let int = |int| Some(Constant::Int(int));
    let ordered = |holds: fn(std::cmp::Ordering) -> bool| lhs.compare(rhs).map(|order| Constant::Bool(holds(order)));
    match (operator, lhs, rhs) {
        (Add, ..) => constant(lhs.add(rhs).ok()?),
        (Subtract, ..) => constant(lhs.subtract(rhs).ok()?),
        (Multiply, ..) => constant(lhs.multiply(rhs).ok()?),
        (Divide, ..) => constant(lhs.divide(rhs).ok()?),
        (Remainder, Number::Int(_), Number::Int(_)) => constant(lhs.remainder(rhs).ok()?),
        (BitAnd, Number::Int(a), Number::Int(b)) => int(a & b),
        (BitOr, Number::Int(a), Number::Int(b)) => int(a | b),
        (BitXor, Number::Int(a), Number::Int(b)) => int(a ^ b),
        (ShiftLeft, Number::Int(a), Number::Int(b @ 0..64)) => int(a << b),
        (ShiftRight, Number::Int(a), Number::Int(b @ 0..64)) => int(a >> b),
        (Equal, ..) => ordered(|order| order.is_eq()),
        (NotEqual, ..) => ordered(|order| order.is_ne()),
        (Less, ..) => ordered(|order| order.is_lt()),
        (LessEqual, ..) => ordered(|order| order.is_le()),
        (Greater, ..) => ordered(|order| order.is_gt()),
        (GreaterEqual, ..) => ordered(|order| order.is_ge()),
        _ => None,
    }
}
