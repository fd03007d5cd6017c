//! The instructions that end a block.

use tollgate_ir::{self as ir, BlockId, Exit, FunctionKind, Local, Operand, Test};

use super::Emitter;
use crate::{Address, Instruction, Op, Packed, Reg};

impl Emitter<'_> {
    pub(super) fn exit(&mut self, id: BlockId, block: &ir::Block) {
        let exit = &block.exit;
        // A jump to a block that only steps a loop or returns is replaced by that step.
        let copied = match exit.kind {
            Exit::Jump(to) if self.program.options.optimize => Some(self.layout.target(to)).filter(|&to| {
                let target = self.function.blocks.outline(to);
                let is_step = !matches!(target.exit, Exit::Jump(_) | Exit::Branch { .. });
                Some(to) != self.next && target.ops == 0 && is_step
            }),
            _ => None,
        };
        self.operation(id, block, block.ops.len(), exit.span, exit.price, |this| {
            if copied.is_none() {
                this.way_out(exit);
            }
        });
        if let Some(target) = copied {
            self.exit(target, &self.function.blocks.read(target));
        }
    }

    fn way_out(&mut self, exit: &ir::Op<Exit>) {
        let operands = &exit.operands[..];
        let op = match exit.kind {
            Exit::Jump(to) => return self.go_on(to),
            Exit::Repeat(to) => Op::Repeat { to: self.address(to) },
            Exit::Branch { test, then, otherwise } => return self.branch(test, operands, then, otherwise),
            Exit::NextCount { body, done } => {
                let (item, end) = (self.update(operands[0]), self.read(operands[1]));
                return self.step(|body| Op::NextCount { item, end, body }, body, done);
            }
            Exit::NextItem { body, done } => {
                let item = self.write(exit.dst);
                // The item may be built in the outgoing area, and must not overwrite a spilled cursor there.
                self.free.0 = self.free.0.max(item.0 + 1);
                let (cursor, source) = (self.update(operands[0]), self.read(operands[1]));
                return self.step(|body| Op::NextItem { item, cursor, source, body }, body, done);
            }
            Exit::Return if self.function.kind == FunctionKind::Thunk => {
                Op::FinishThunk { thunk: self.read(Local(0).into()), src: self.read(operands[0]) }
            }
            Exit::Return if operands[0] == Operand::NULL => Op::ReturnNull {},
            Exit::Return => Op::Return { src: self.read(operands[0]) },
            Exit::Throw => Op::Throw { src: self.read(operands[0]) },
            Exit::NoMatch => Op::NoMatch { src: self.read(operands[0]) },
        };
        self.emit(op);
    }

    fn address(&self, block: BlockId) -> Address {
        Address::new(self.layout.target(block).index())
    }

    fn go_on(&mut self, to: BlockId) {
        let to = self.layout.target(to);
        if Some(to) != self.next {
            self.emit(Op::Jump { to: self.address(to) });
        } else if !self.layout.has_one_way_in(to) {
            self.settle();
        }
    }

    /// The step of a `for`. If its state is spilled, the way to the body leads past the stores.
    fn step(&mut self, op: impl FnOnce(Address) -> Op, body: BlockId, done: BlockId) {
        if self.stores.is_empty() {
            self.emit(op(self.address(body)));
            return self.go_on(done);
        }
        self.emit(op(Address::new(self.labels.len())));
        self.emit(Op::Jump { to: self.address(done) });
        self.labels.push(self.program.instructions.len() as u32);
        self.store_spills();
        self.go_on(body);
    }

    /// If the last instruction reads a field into `tested`, has it skip the next whenever it finds one.
    fn skip_test_when_found(&mut self, tested: Reg) {
        if let Some(Instruction { op, .. }) = self.program.instructions.last_mut()
            && let Op::GetField { dst, owner, site } = *op
            && dst == tested
            && self.program.options.optimize
        {
            *op = Op::FindField { dst, owner, site };
        }
    }

    fn branch(&mut self, test: Test, operands: &[Operand], then: BlockId, otherwise: BlockId) {
        let reversible = !matches!(test, Test::List { .. } | Test::Struct(_));
        let when = reversible && Some(self.layout.target(then)) != self.next;
        let (taken, passed) = if when { (then, otherwise) } else { (otherwise, then) };
        let to = self.address(taken);
        let op = match test {
            Test::Compare(operator) => {
                self.compare_and_jump(operator, operands[0], operands[1], when, to);
                return self.go_on(passed);
            }
            Test::True => Op::JumpIf { src: self.read(operands[0]), when, to },
            Test::Null => Op::JumpIfNull { src: self.read(operands[0]), when, to },
            Test::Absent => {
                let src = self.read(operands[0]);
                if when && self.unpaid == 0 {
                    self.skip_test_when_found(src);
                }
                Op::JumpIfAbsent { src, when, to }
            }
            Test::List { len, or_more } => {
                let (src, len) = (self.read(operands[0]), Packed(len as u16));
                if or_more { Op::JumpUnlessListFrom { src, len, to } } else { Op::JumpUnlessList { src, len, to } }
            }
            Test::Struct(id) => {
                Op::JumpUnlessStruct { src: self.read(operands[0]), declaration: Packed(id.0 as u16), to }
            }
        };
        self.emit(op);
        self.go_on(passed);
    }
}
