//! Loads the constants and captures that a loop reads once, before the outermost loop around it.
//!
//! Reading either is free, so this moves no price. The cap keeps the loads within what starting a loop pays for.

use smallvec::{SmallVec, smallvec};

use super::substitute;
use crate::{BinaryOperator, Constant, Exit, Function, Local, LocalKind, Locals, Op, OpKind, Operand, Span, Test};

const MOST_LOADS: usize = 8;

/// What is loaded before one loop.
struct Loads<'a> {
    ops: SmallVec<[Op; 2]>,
    locals: &'a mut Locals,
}

impl Loads<'_> {
    /// The local that holds the value of an operation, unless there are too many.
    fn local(&mut self, kind: OpKind, operand: Operand, span: Span) -> Option<Local> {
        // `0.0` equals `-0.0`, but cannot stand for it.
        let sign = |operand| matches!(operand, Operand::Constant(Constant::Float(float)) if float.is_sign_negative());
        let same = |op: &&Op| op.kind == kind && op.operands[0] == operand && sign(op.operands[0]) == sign(operand);
        if let Some(known) = self.ops.iter().find(same) {
            return known.dst;
        }
        let dst = (self.ops.len() < MOST_LOADS).then_some(Local(self.locals.len() as u32))?;
        self.locals.push(LocalKind::Named);
        self.ops.push(Op { kind, dst: Some(dst), operands: smallvec![operand], span, price: 0 });
        Some(dst)
    }

    fn replace(&mut self, operand: &mut Operand, span: Span) {
        if matches!(operand, Operand::Constant(_)) {
            *operand = self.local(OpKind::Copy, *operand, span).map_or(*operand, Operand::Local);
        }
    }
}

/// The operands of an operation that an instruction can only take from a register.
fn in_registers(kind: OpKind, operands: &mut [Operand]) -> &mut [Operand] {
    use BinaryOperator::*;
    match kind {
        OpKind::SetIndex | OpKind::SetField(_) => operands,
        OpKind::Binary(Add | Multiply | BitAnd) => &mut [],
        OpKind::Binary(Subtract | Remainder | ShiftLeft | ShiftRight) => &mut operands[..1],
        OpKind::Binary(_) => operands,
        _ => &mut [],
    }
}

pub(super) fn hoist(function: &mut Function) {
    let mut loops = function.loops();
    loops.dedup_by(|inner, outer| inner.header <= outer.last);
    let mut captures = vec![None; if loops.is_empty() { 0 } else { function.locals.len() }];
    for outermost in &loops {
        let blocks = outermost.header.index()..=outermost.last.index();
        let mut loads = Loads { ops: SmallVec::new(), locals: &mut function.locals };
        // The end of a loop is the likeliest to be in its innermost one.
        for block in function.blocks[blocks.clone()].iter_mut().rev() {
            if let Exit::Branch { test: Test::Compare(_), .. } = block.exit.kind {
                let is_large = |operand: &&mut Operand| match **operand {
                    Operand::Constant(Constant::Int(int)) => int.unsigned_abs() >= i16::MAX as u64,
                    other => matches!(other, Operand::Constant(Constant::Float(_))),
                };
                block
                    .exit
                    .operands
                    .iter_mut()
                    .filter(is_large)
                    .for_each(|operand| loads.replace(operand, block.exit.span));
            }
            for op in &mut block.ops {
                in_registers(op.kind, &mut op.operands).iter_mut().for_each(|operand| loads.replace(operand, op.span));
                if let (OpKind::GetCapture(_), Some(dst)) = (op.kind, op.dst)
                    && loads.locals[dst.index()] != LocalKind::Slot
                    && let Some(local) = loads.local(op.kind, op.operands[0], op.span)
                {
                    captures[dst.index()] = Some(local.into());
                    op.erase();
                }
            }
        }
        // The block before a header is the one that starts its loop.
        function.blocks[blocks.start() - 1].ops.extend(loads.ops);
    }
    if captures.iter().any(Option::is_some) {
        captures.resize(function.locals.len(), None);
        for block in &mut function.blocks {
            block.ops.iter_mut().for_each(|op| substitute(&mut op.operands, &captures));
            substitute(&mut block.exit.operands, &captures);
        }
    }
}
