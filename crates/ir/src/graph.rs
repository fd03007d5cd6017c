//! A function as basic blocks.
//!
//! Blocks stand in source order, block 0 is the entry, and all are reachable. So every edge goes forward, except those
//! that go back to a loop's header; a loop's blocks are contiguous; and a handler comes after the blocks that it guards.

use smallvec::SmallVec;
use tollgate_syntax::{Arrange, Span};

use crate::{Blocks, Exit, Op, TextId};

crate::index! {
    /// A block of a [`Function`].
    BlockId;
    /// A parameter, temporary or variable of a [`Function`].
    Local;
}

/// How a [`Local`] is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalKind {
    /// Once, and it has no name.
    Temporary,
    /// Once: a parameter, or a value that `let` has named.
    Named,
    /// Any number of times: a `var`, the state of a loop, or the value of a construct with several branches.
    Slot,
}

/// The kind of each [`Local`] of a function.
pub type Locals = SmallVec<[LocalKind; 16]>;

/// What a [`Function`] was written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// The top level of a script, module or session entry.
    Script,
    /// A top-level `fn` or a method, which captures nothing.
    Function,
    /// A lambda or an inner `fn`.
    Closure,
    /// The body of a `lazy`.
    Thunk,
}

/// Operations that run in order, and the way out.
#[derive(Clone, Debug)]
pub struct Block {
    /// The operations.
    pub ops: Vec<Op>,
    /// The way out.
    pub exit: Op<Exit>,
    /// Where an error raised here goes: a block that starts with [`Catch`](crate::OpKind::Catch).
    pub handler: Option<BlockId>,
}

/// The graph of one script, function or thunk.
#[derive(Clone, Debug)]
pub struct Function {
    /// What traces and profiles call it.
    pub name: TextId,
    /// What it was written as.
    pub kind: FunctionKind,
    /// Where it was written.
    pub span: Span,
    /// The first locals are the parameters, this many. A closure or thunk itself comes next.
    pub parameters: u32,
    /// How many variables it captures.
    pub captures: u32,
    /// Every local.
    pub locals: Locals,
    /// Every block.
    pub blocks: Blocks,
}

/// The blocks from a header to the last that goes back to it. Two loops are nested or apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The first block.
    pub header: BlockId,
    /// The last block.
    pub last: BlockId,
}

impl Function {
    /// A function that is yet to be lowered.
    pub(crate) fn empty(name: TextId, kind: FunctionKind, span: Span) -> Self {
        Self { name, kind, span, parameters: 0, captures: 0, locals: Locals::new(), blocks: Vec::new().into() }
    }

    /// The local that holds the running closure or thunk, if it is one.
    pub fn own_closure(&self) -> Option<Local> {
        matches!(self.kind, FunctionKind::Closure | FunctionKind::Thunk).then_some(Local(self.parameters))
    }

    /// How many locals have a value on entry.
    pub fn inputs(&self) -> usize {
        self.parameters as usize + usize::from(self.own_closure().is_some())
    }

    /// Every loop, in order of header, so that an outer loop comes before those inside it.
    pub fn loops(&self) -> Vec<Loop> {
        let mut loops = Vec::new();
        for last in self.blocks.ids().rev() {
            loops.extend(
                self.blocks
                    .outline(last)
                    .exit
                    .successors()
                    .filter(|&to| to <= last)
                    .map(|header| Loop { header, last }),
            );
        }
        loops.arrange_by_key(|found| found.header);
        loops.dedup_by_key(|found| found.header);
        loops
    }

    /// Drops the blocks that nothing reaches.
    pub fn prune(&mut self) {
        crate::blocks::prune(&mut self.blocks);
    }

    /// A copy to compile from, whose blocks are plain unless they are [dense](Blocks::is_dense).
    pub fn working_copy(&self) -> Self {
        Self { locals: Locals::from_slice(&self.locals), blocks: self.blocks.working_copy(), ..*self }
    }
}
