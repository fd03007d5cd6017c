//! Builds one function's graph. A block is named by a label before it is placed, so blocks end up in source order.

use std::ops::Range;
use std::sync::Arc;

use tollgate_syntax::Span;

use crate::blocks::{self, Head, Node, Packer};
use crate::{
    Block, BlockId, Blocks, Exit, Function, FunctionId, Local, LocalKind, Locals, Op, OpKind, Operand, Operands,
    Program, Test,
};

/// A longer run of operations is cut into several blocks, since a packed block is unpacked whole.
const MOST_BLOCK_OPERATIONS: usize = 1 << 14;

/// A function is dense if it has more operations than this, plus one for every [`BYTES_PER_OPERATION`] of its file.
const LEAST_DENSE_OPERATIONS: usize = 1 << 17;
const BYTES_PER_OPERATION: usize = 4;

/// Decides which functions of a unit are packed, and holds their blocks. It is handed from builder to builder.
#[derive(Default)]
pub(crate) struct Packing {
    /// How many more operations may stay plain.
    plain_room: usize,
    packer: Option<Box<Packer>>,
    /// The functions that have been packed, each with its heads in the store.
    functions: Vec<(FunctionId, Range<usize>)>,
}

impl Packing {
    pub(super) fn new(program: &Program) -> Self {
        Self { plain_room: program.plain_room, ..Self::default() }
    }

    /// Gives the packed functions their blocks, once the whole of a file of `source_bytes` is lowered.
    pub(crate) fn finish(self, program: &mut Program, source_bytes: usize) {
        program.plain_room = self.plain_room;
        let Some(packer) = self.packer else { return };
        let store = Arc::new(packer.finish());
        for (id, heads) in self.functions {
            let operations: usize = store.heads[heads.clone()].iter().map(|head| head.outline().ops as usize + 1).sum();
            let is_dense =
                program.is_all_dense || operations > LEAST_DENSE_OPERATIONS + source_bytes / BYTES_PER_OPERATION;
            program.functions[id.index()].blocks = Blocks::packed(Arc::clone(&store), heads, is_dense);
        }
    }
}

/// A block that may not have been placed yet. Until the graph is finished, it stands in for a [`BlockId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(pub(super) BlockId);

pub(super) struct Builder {
    locals: Locals,
    /// The blocks so far, until there is no room for plain ones. Then they all move to `heads`.
    blocks: Vec<Block>,
    heads: Vec<Head>,
    pub(super) packing: Packing,
    /// The operations of the block being built.
    ops: Vec<Op>,
    /// By label.
    placed: Vec<BlockId>,
    /// The label that was placed last, while its block has nothing in it.
    fresh: Option<Label>,
    /// Where errors go from the block being built.
    pub(super) handler: Option<Label>,
}

impl Builder {
    pub(super) fn new(inputs: usize, packing: Packing) -> Self {
        let locals = Locals::from_elem(LocalKind::Named, inputs);
        Self {
            locals,
            blocks: Vec::new(),
            heads: Vec::new(),
            packing,
            ops: Vec::new(),
            placed: Vec::new(),
            fresh: None,
            handler: None,
        }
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
        self.fresh = Some(label);
        self.placed[label.0.index()] = BlockId((self.blocks.len() + self.heads.len()) as u32);
    }

    /// Ends the block so that another can be put in here, and gives the label at which to go on after that.
    pub(super) fn step_over(&mut self, span: Span) -> Label {
        // A block that has nothing yet is simply placed again.
        self.fresh.take().filter(|_| self.ops.is_empty()).unwrap_or_else(|| {
            let after = self.label();
            self.jump(after, span);
            after
        })
    }

    /// Ends the block with a jump to the next, and names that.
    pub(super) fn fall_into(&mut self, label: Label, span: Span) {
        self.jump(label, span);
        self.place(label);
    }

    pub(super) fn charge(&mut self, price: u64, span: Span) {
        let price = self.take_charge(span).saturating_add(price.try_into().unwrap_or(u32::MAX));
        self.add(Op { kind: OpKind::Charge, dst: None, operands: Operands::new(), span, price });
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
        self.add(Op { kind, dst, operands: operands.into_iter().collect(), span, price });
    }

    #[inline(always)]
    fn add(&mut self, op: Op) {
        if self.ops.len() == MOST_BLOCK_OPERATIONS {
            self.cut(op.span);
        }
        self.ops.push(op);
    }

    #[cold]
    fn cut(&mut self, span: Span) {
        let next = self.label();
        self.fall_into(next, span);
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
        self.fresh = None;
        let room = self.packing.plain_room.checked_sub(self.ops.len() + 1);
        self.packing.plain_room = room.unwrap_or(0);
        self.blocks.push(Block { ops: std::mem::take(&mut self.ops), exit, handler });
        if room.is_none() {
            self.pack();
        }
    }

    #[cold]
    fn pack(&mut self) {
        let packer = self.packing.packer.get_or_insert_default();
        self.heads.extend(self.blocks.drain(..).map(|block| packer.pack(&block)));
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

    /// Fills in a function, every path of which has left by now. `entry_price` is paid before all else. If the function
    /// is packed, it gets its blocks from [`Packing::finish`].
    pub(super) fn finish(mut self, id: FunctionId, function: &mut Function, entry_price: u64) -> Packing {
        self.exit(Exit::Return, None, [Operand::NULL], function.span);
        if entry_price > 0 {
            self.charge(entry_price, function.span);
        }
        function.locals = self.locals;
        let placed = |label: BlockId| self.placed[label.index()];
        match &mut self.packing.packer {
            Some(packer) => {
                if !self.ops.is_empty() {
                    let mut entry = packer.store.unpack(&self.heads[0]);
                    entry.ops.splice(..0, self.ops);
                    self.heads[0] = packer.pack(&entry);
                }
                blocks::retarget(&mut self.heads, placed);
                blocks::prune(&mut self.heads);
                let first = packer.store.heads.len();
                // One function may be nearly all of a program, and is then better not copied.
                if first == 0 {
                    packer.store.heads = self.heads
                } else {
                    packer.store.heads.extend(self.heads)
                }
                self.packing.functions.push((id, first..packer.store.heads.len()));
            }
            None => {
                if !self.ops.is_empty() {
                    self.blocks[0].ops.splice(..0, self.ops);
                }
                blocks::retarget(&mut self.blocks, placed);
                blocks::prune(&mut self.blocks);
                function.blocks = self.blocks.into();
            }
        }
        self.packing
    }
}
