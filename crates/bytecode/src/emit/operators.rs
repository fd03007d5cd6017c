//! Chooses the instruction for a binary operator, as a value or as a branch.

use tollgate_ir::{BinaryOperator, Constant, Local, Operand};

use super::Emitter;
use crate::{Address, NearConstant, Op, Operator, Packed, Reg, SiteKind};

/// The most bytes of a string that the VM holds in a value's own bits.
const SHORT_STRING: usize = 8;

/// What gives the same result with its operands the other way round, for two numbers.
fn mirrored(operator: BinaryOperator) -> Option<BinaryOperator> {
    use BinaryOperator::*;
    match operator {
        Add | Multiply | BitAnd | Equal | NotEqual => Some(operator),
        Less => Some(Greater),
        Greater => Some(Less),
        LessEqual => Some(GreaterEqual),
        GreaterEqual => Some(LessEqual),
        _ => None,
    }
}

/// The comparison that holds when this one does not, for two numbers that are not `nan`.
fn negated(operator: BinaryOperator) -> BinaryOperator {
    use BinaryOperator::*;
    match operator {
        Equal => NotEqual,
        NotEqual => Equal,
        Less => GreaterEqual,
        GreaterEqual => Less,
        Greater => LessEqual,
        _ => Greater,
    }
}

/// An operation on a register and a constant, with the constant on the right.
#[derive(Clone, Copy)]
struct WithConstant {
    operator: BinaryOperator,
    other: Reg,
    constant: Constant,
    swapped: bool,
}

impl Emitter<'_> {
    fn with_constant(&self, operator: BinaryOperator, lhs: Operand, rhs: Operand) -> Option<WithConstant> {
        match (lhs, rhs) {
            _ if !self.program.options.optimize => None,
            (other, Operand::Constant(constant)) => {
                Some(WithConstant { operator, other: self.register(other)?, constant, swapped: false })
            }
            (Operand::Constant(constant), other) => Some(WithConstant {
                operator: mirrored(operator)?,
                other: self.register(other)?,
                constant,
                swapped: true,
            }),
            _ => None,
        }
    }

    fn emit_operator(
        &mut self,
        op: Op,
        operator: BinaryOperator,
        constant: Option<Constant>,
        swapped: bool,
        jumps_when: bool,
    ) {
        let constant = constant.map(|constant| self.constant(Some(constant)));
        self.emit_with_site(SiteKind::Operator(Operator { operator, constant, swapped, jumps_when }), |_| op);
    }

    pub(super) fn binary(&mut self, operator: BinaryOperator, dst: Option<Local>, lhs: Operand, rhs: Operand) {
        use BinaryOperator::*;
        let dst = self.write(dst);
        if let Some(form) = self.with_constant(operator, lhs, rhs)
            && let Some(op) = self.arithmetic_with_constant(&form, dst)
        {
            return self.emit_operator(op, operator, Some(form.constant), form.swapped, true);
        }
        let (lhs, rhs) = (self.read(lhs), self.read(rhs));
        let op = match operator {
            Add => Op::Add { dst, lhs, rhs },
            Subtract => Op::Subtract { dst, lhs, rhs },
            Multiply => Op::Multiply { dst, lhs, rhs },
            Divide => Op::Divide { dst, lhs, rhs },
            Remainder => Op::Remainder { dst, lhs, rhs },
            BitAnd => Op::BitAnd { dst, lhs, rhs },
            BitOr => Op::BitOr { dst, lhs, rhs },
            BitXor => Op::BitXor { dst, lhs, rhs },
            ShiftLeft => Op::ShiftLeft { dst, lhs, rhs },
            ShiftRight => Op::ShiftRight { dst, lhs, rhs },
            Equal | NotEqual => Op::Equal { dst, lhs, rhs, when: operator == Equal },
            Less | LessEqual => Op::Less { dst, lhs, rhs, or_equal: operator == LessEqual },
            Greater | GreaterEqual => Op::Less { dst, lhs: rhs, rhs: lhs, or_equal: operator == GreaterEqual },
            In | NotIn => Op::Contains { dst, item: lhs, container: rhs, when: operator == In },
            Power | Range | RangeInclusive => Op::Binary { dst, lhs, rhs },
        };
        self.emit_operator(op, operator, None, matches!(operator, Greater | GreaterEqual), true);
    }

    fn arithmetic_with_constant(&mut self, form: &WithConstant, dst: Reg) -> Option<Op> {
        use BinaryOperator::*;
        let lhs = form.other;
        if let Constant::Float(float) = form.constant {
            let mut rhs = |float| self.constant(Some(Constant::Float(float)));
            return match form.operator {
                Add => Some(Op::AddFloat { dst, lhs, rhs: rhs(float) }),
                Subtract => Some(Op::AddFloat { dst, lhs, rhs: rhs(-float) }),
                Multiply => Some(Op::MultiplyFloat { dst, lhs, rhs: rhs(float) }),
                _ => None,
            };
        }
        let rhs: i32 = self.immediate(form.constant.into())?;
        Some(match (form.operator, rhs) {
            (Add, _) => Op::AddInt { dst, lhs, rhs: Packed(rhs) },
            // Not zero, since `-0.0 - 0` is not `-0.0 + 0`.
            (Subtract, 1..) => Op::AddInt { dst, lhs, rhs: Packed(-rhs) },
            (Multiply, _) => Op::MultiplyInt { dst, lhs, rhs: Packed(rhs) },
            (Remainder, _) => Op::RemainderInt { dst, lhs, rhs: self.divisor(form.constant.into())? },
            (BitAnd, _) => Op::BitAndInt { dst, lhs, rhs: Packed(rhs) },
            (ShiftLeft, 0..64) => Op::ShiftLeftInt { dst, lhs, rhs: rhs as u8 },
            (ShiftRight, 0..64) => Op::ShiftRightInt { dst, lhs, rhs: rhs as u8 },
            _ => return None,
        })
    }

    /// Goes to `to` if a comparison comes out as `when`.
    pub(super) fn compare_and_jump(
        &mut self,
        operator: BinaryOperator,
        lhs: Operand,
        rhs: Operand,
        when: bool,
        to: Address,
    ) {
        use BinaryOperator::*;
        let taken = |operator| if when { operator } else { negated(operator) };
        if let Some(form) = self.with_constant(operator, lhs, rhs)
            && let Some(op) = self.jump_with_constant(&WithConstant { operator: taken(form.operator), ..form }, to)
        {
            return self.emit_operator(op, operator, Some(form.constant), form.swapped, when);
        }
        let (lhs, rhs) = (self.read(lhs), self.read(rhs));
        let (op, swapped) = match taken(operator) {
            Less => (Op::JumpIfLess { lhs, rhs, to }, false),
            LessEqual => (Op::JumpIfLessEqual { lhs, rhs, to }, false),
            Greater => (Op::JumpIfLess { lhs: rhs, rhs: lhs, to }, true),
            GreaterEqual => (Op::JumpIfLessEqual { lhs: rhs, rhs: lhs, to }, true),
            equality => (Op::JumpIfEqual { lhs, rhs, when: equality == Equal, to }, false),
        };
        self.emit_operator(op, operator, None, swapped, when);
    }

    fn jump_with_constant(&mut self, form: &WithConstant, to: Address) -> Option<Op> {
        use BinaryOperator::*;
        let lhs = form.other;
        let small = |int: i64, step: i64| i16::try_from(int.checked_add(step)?).ok().map(Packed);
        Some(match (form.operator, form.constant) {
            (Equal, Constant::Int(int)) => Op::JumpIfEqualInt { lhs, rhs: small(int, 0)?, to },
            (NotEqual, Constant::Int(int)) => Op::JumpUnlessEqualInt { lhs, rhs: small(int, 0)?, to },
            (Less, Constant::Int(int)) => Op::JumpIfLessInt { lhs, rhs: small(int, 0)?, to },
            (LessEqual, Constant::Int(int)) => Op::JumpIfLessInt { lhs, rhs: small(int, 1)?, to },
            (Greater, Constant::Int(int)) => Op::JumpIfGreaterInt { lhs, rhs: small(int, 0)?, to },
            (GreaterEqual, Constant::Int(int)) => Op::JumpIfGreaterInt { lhs, rhs: small(int, -1)?, to },
            (Equal | NotEqual, Constant::Null) => Op::JumpIfNull { src: lhs, when: form.operator == Equal, to },
            (Equal | NotEqual, Constant::String(text)) if self.program.ir[text].len() > SHORT_STRING => return None,
            (Equal | NotEqual, Constant::Bool(_) | Constant::String(_)) => {
                let index = Some(self.constant(Some(form.constant)).index())
                    .filter(|&index| (index as u64) < NearConstant::MOST)?;
                let rhs = NearConstant::new(index);
                if form.operator == Equal { Op::JumpIfIs { lhs, rhs, to } } else { Op::JumpUnlessIs { lhs, rhs, to } }
            }
            _ => return None,
        })
    }
}
