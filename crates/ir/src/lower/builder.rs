//! Builds one function's graph. A block is named by a label before it is placed, so blocks end up in source order.

use tollgate_syntax::Span;

use crate::{Block, BlockId, Exit, Function, Local, LocalKind, Op, OpKind, Operand, Operands, Test};

/// A block that may not have been placed yet. Until the graph is finished, it stands in for a [`BlockId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(pub(super) BlockId);

pub(super) struct Builder {
    locals: Vec<LocalKind>,
    blocks: Vec<Block>,
    /// The operations of the block being built.
    ops: Vec<Op>,
    /// By label.
    placed: Vec<BlockId>,
    /// Where errors go from the block being built.
    pub(super) handler: Option<Label>,
}

impl Builder {
    pub(super) fn new(inputs: usize) -> Self {
        let locals = vec![LocalKind::Named; inputs];
        Self { locals, blocks: Vec::new(), ops: Vec::new(), placed: Vec::new(), handler: None }
    }

    pub(super) fn local(&mut self, kind: LocalKind) -> Local {
        self.locals.push(kind);
        Local(self.locals.len() as u32 - 1)
    }

    /// Notes that a value has been given a name.
    pub(super) fn name(&mut self, value: Operand) {
        if let Some(kind @ LocalKind::Temporary) = value.local().map(|local| &mut self.locals[local.index()]) {
            *kind = LocalKind::Named;
        }
    }

    pub(super) fn label(&mut self) -> Label {
        self.placed.push(BlockId(0));
        Label(BlockId(self.placed.len() as u32 - 1))
    }

    /// Names the block that starts now, just after an exit.
    pub(super) fn place(&mut self, label: Label) {
        debug_assert!(self.ops.is_empty());
        self.placed[label.0.index()] = BlockId(self.blocks.len() as u32);
    }

    /// Ends the block with a jump to the next, and names that.
    pub(super) fn fall_into(&mut self, label: Label, span: Span) {
        self.jump(label, span);
        self.place(label);
    }

    pub(super) fn charge(&mut self, price: u64, span: Span) {
        let price = self.take_charge(span).saturating_add(price.try_into().unwrap_or(u32::MAX));
        self.ops.push(Op { kind: OpKind::Charge, dst: None, operands: Operands::new(), span, price });
    }

    /// Lets an operation carry its own price when nothing stands between them.
    fn take_charge(&mut self, span: Span) -> u32 {
        self.ops.pop_if(|last| last.kind == OpKind::Charge && last.span == span).map_or(0, |charge| charge.price)
    }

    pub(super) fn push(
        &mut self,
        kind: OpKind,
        dst: Option<Local>,
        operands: impl IntoIterator<Item = Operand>,
        span: Span,
    ) {
        let price = self.take_charge(span);
        self.ops.push(Op { kind, dst, operands: operands.into_iter().collect(), span, price });
    }

    /// Adds an operation that gives nothing.
    pub(super) fn effect(&mut self, kind: OpKind, operands: impl IntoIterator<Item = Operand>, span: Span) {
        self.push(kind, None, operands, span);
    }

    /// Adds an operation that writes a new temporary.
    pub(super) fn value(&mut self, kind: OpKind, operands: impl IntoIterator<Item = Operand>, span: Span) -> Operand {
        let dst = self.local(LocalKind::Temporary);
        self.push(kind, Some(dst), operands, span);
        dst.into()
    }

    pub(super) fn copy(&mut self, dst: Local, value: Operand, span: Span) {
        self.push(OpKind::Copy, Some(dst), [value], span);
    }

    /// Ends the block. Whatever is added before the next [`place`](Self::place) is never reached.
    pub(super) fn exit(
        &mut self,
        kind: Exit,
        dst: Option<Local>,
        operands: impl IntoIterator<Item = Operand>,
        span: Span,
    ) {
        let exit = Op { kind, dst, operands: operands.into_iter().collect(), span, price: self.take_charge(span) };
        let handler = self.handler.map(|label| label.0);
        self.blocks.push(Block { ops: std::mem::take(&mut self.ops), exit, handler });
    }

    pub(super) fn jump(&mut self, to: Label, span: Span) {
        self.exit(Exit::Jump(to.0), None, [], span);
    }

    pub(super) fn branch(
        &mut self,
        test: Test,
        operands: impl IntoIterator<Item = Operand>,
        [then, otherwise]: [Label; 2],
        span: Span,
    ) {
        self.exit(Exit::Branch { test, then: then.0, otherwise: otherwise.0 }, None, operands, span);
    }

    /// Goes on in a new block if the test comes out as `wanted`, and else to `elsewhere`.
    pub(super) fn expect(&mut self, test: Test, wanted: bool, value: Operand, elsewhere: Label, span: Span) {
        let next = self.label();
        self.branch(test, [value], if wanted { [next, elsewhere] } else { [elsewhere, next] }, span);
        self.place(next);
    }

    /// Fills in a function, every path of which has left by now. `entry_price` is paid before all else.
    pub(super) fn finish(mut self, function: &mut Function, entry_price: u64) {
        self.exit(Exit::Return, None, [Operand::NULL], function.span);
        if entry_price > 0 {
            self.charge(entry_price, function.span);
            self.blocks[0].ops.splice(..0, self.ops);
        }
        (function.locals, function.blocks) = (self.locals, self.blocks);
        function.retarget(|label| self.placed[label.index()]);
        function.prune();
    }
}
