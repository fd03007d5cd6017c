//! The blocks of one function, in either of two forms.
//!
//! A [`Block`] is easy to read and change, but takes about a hundred bytes for each operation, and a source may hold
//! two operations in each byte. So only a program's first blocks are kept *plain*. The functions after those are
//! *packed*, at about a fifth of the size, and each is unpacked for as long as it takes to optimise and emit it.
//!
//! A function that would be too large even for that is *dense*. It stays packed, and whatever compiles or lists a
//! function therefore goes through [`Blocks::read`] and [`Blocks::outline`], which hold one block at a time. To treat
//! `Blocks` as a `Vec` is always right, but unpacks them all.

mod packing;

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Arc, OnceLock};

pub(crate) use self::packing::{Head, Packer, Store};
use crate::{Block, BlockId, Exit};

/// Every block of a function.
#[derive(Clone)]
pub struct Blocks(Form);

#[derive(Clone)]
enum Form {
    Plain(Vec<Block>),
    Packed(Box<Packed>),
}

type Rewrite = Arc<dyn Fn(&mut Block) + Send + Sync>;

#[derive(Clone)]
struct Packed {
    store: Arc<Store>,
    /// The function's part of the store.
    heads: Range<usize>,
    is_dense: bool,
    /// What is done to each block as it is read.
    rewrite: Option<Rewrite>,
    /// Filled only if something asks for all the blocks at once.
    unpacked: OnceLock<Vec<Block>>,
}

/// What can be known of a block without unpacking it.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    /// The way out. The test of a branch may be the one that it had before it was optimised.
    pub exit: Exit,
    /// Where an error raised here goes.
    pub handler: Option<BlockId>,
    /// How many operations come before the exit.
    pub ops: u32,
}

impl Blocks {
    pub(crate) fn packed(store: Arc<Store>, heads: Range<usize>, is_dense: bool) -> Self {
        Self(Form::Packed(Box::new(Packed { store, heads, is_dense, rewrite: None, unpacked: OnceLock::new() })))
    }

    /// How many there are.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "a function has at least its entry")]
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Plain(blocks) => blocks.len(),
            Form::Packed(packed) => packed.heads.len(),
        }
    }

    /// Their ids, in order.
    #[inline]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + Clone + use<> {
        (0..self.len() as u32).map(BlockId)
    }

    /// The outline of one block.
    #[inline]
    pub fn outline(&self, id: BlockId) -> Outline {
        match &self.0 {
            Form::Plain(blocks) => blocks[id.index()].outline(),
            Form::Packed(packed) => packed.head(id).outline(),
        }
    }

    /// The outline of each block, in order.
    #[inline]
    pub fn outlines(&self) -> impl Iterator<Item = Outline> {
        self.ids().map(|id| self.outline(id))
    }

    /// One block, which is unpacked if it must be.
    #[inline]
    pub fn read(&self, id: BlockId) -> Cow<'_, Block> {
        match &self.0 {
            Form::Plain(blocks) => Cow::Borrowed(&blocks[id.index()]),
            Form::Packed(packed) => Cow::Owned(packed.read(id)),
        }
    }

    /// Shows each block to `visit`, in order, holding one at a time.
    #[inline]
    pub fn visit(&self, mut visit: impl FnMut(BlockId, &Block)) {
        self.ids().for_each(|id| visit(id, &self.read(id)));
    }

    /// Whether they came too late in a long program to be kept plain.
    #[inline]
    pub fn is_packed(&self) -> bool {
        matches!(self.0, Form::Packed(_))
    }

    /// Whether they are too many to unpack at once.
    #[inline]
    pub fn is_dense(&self) -> bool {
        matches!(&self.0, Form::Packed(packed) if packed.is_dense)
    }

    /// A copy to compile from: plain, unless they are dense.
    pub(crate) fn working_copy(&self) -> Self {
        match &self.0 {
            Form::Packed(packed) if !packed.is_dense => packed.unpack().into(),
            _ => self.clone(),
        }
    }

    /// Changes each block on its own, in a way that keeps its edges and its number of operations. If they are packed,
    /// that is put off until a block is read.
    pub(crate) fn rewrite(&mut self, rewrite: impl Fn(&mut Block) + Send + Sync + 'static) {
        match &mut self.0 {
            Form::Packed(packed) if packed.rewrite.is_none() => {
                packed.rewrite = Some(Arc::new(rewrite));
                packed.unpacked.take();
            }
            _ => self.iter_mut().for_each(rewrite),
        }
    }

    /// The memory that they hold. Of a store, it is all counted toward the first function in it.
    pub(crate) fn bytes(&self) -> usize {
        let plain = |blocks: &Vec<Block>| crate::vec_bytes(blocks) + blocks.iter().map(Block::bytes).sum::<usize>();
        match &self.0 {
            Form::Plain(blocks) => plain(blocks),
            Form::Packed(packed) => {
                let store = if packed.heads.start == 0 { packed.store.bytes() } else { 0 };
                size_of::<Packed>() + store + packed.unpacked.get().map_or(0, plain)
            }
        }
    }
}

impl Packed {
    #[inline]
    fn head(&self, id: BlockId) -> &Head {
        &self.store.heads[self.heads.clone()][id.index()]
    }

    fn read(&self, id: BlockId) -> Block {
        let mut block = self.store.unpack(self.head(id));
        self.rewrite.iter().for_each(|rewrite| rewrite(&mut block));
        block
    }

    fn unpack(&self) -> Vec<Block> {
        (0..self.heads.len() as u32).map(|index| self.read(BlockId(index))).collect()
    }
}

impl From<Vec<Block>> for Blocks {
    fn from(blocks: Vec<Block>) -> Self {
        Self(Form::Plain(blocks))
    }
}

impl Deref for Blocks {
    type Target = Vec<Block>;

    #[inline]
    fn deref(&self) -> &Vec<Block> {
        match &self.0 {
            Form::Plain(blocks) => blocks,
            Form::Packed(packed) => packed.unpacked.get_or_init(|| packed.unpack()),
        }
    }
}

impl DerefMut for Blocks {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<Block> {
        if let Form::Packed(packed) = &self.0 {
            *self = packed.unpack().into();
        }
        let Form::Plain(blocks) = &mut self.0 else { unreachable!("they have just been unpacked") };
        blocks
    }
}

impl<'a> IntoIterator for &'a Blocks {
    type Item = &'a Block;
    type IntoIter = std::slice::Iter<'a, Block>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Blocks {
    type Item = &'a mut Block;
    type IntoIter = std::slice::IterMut<'a, Block>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl fmt::Debug for Blocks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.ids().map(|id| self.read(id))).finish()
    }
}

/// A block, plain or packed, as far as its edges go.
pub(crate) trait Node {
    fn outline(&self) -> Outline;

    /// Its way out and its handler.
    fn edges_mut(&mut self) -> (&mut Exit, &mut Option<BlockId>);
}

impl Node for Block {
    #[inline]
    fn outline(&self) -> Outline {
        Outline { exit: self.exit.kind, handler: self.handler, ops: self.ops.len() as u32 }
    }

    fn edges_mut(&mut self) -> (&mut Exit, &mut Option<BlockId>) {
        (&mut self.exit.kind, &mut self.handler)
    }
}

/// Sends every edge to the block that `to` gives for its present end.
pub(crate) fn retarget(blocks: &mut [impl Node], to: impl Fn(BlockId) -> BlockId) {
    for (exit, handler) in blocks.iter_mut().map(Node::edges_mut) {
        exit.retarget(&to);
        *handler = handler.map(&to);
    }
}

/// Drops the blocks that nothing reaches.
pub(crate) fn prune(blocks: &mut Vec<impl Node>) {
    let mut reached = vec![false; blocks.len()];
    reached[0] = true;
    let mut count = 0;
    let mut renumbered = Vec::with_capacity(blocks.len());
    for (index, Outline { exit, handler, .. }) in blocks.iter().map(Node::outline).enumerate() {
        renumbered.push(BlockId(count));
        if reached[index] {
            count += 1;
            exit.successors().chain(handler).for_each(|to| reached[to.index()] = true);
        }
    }
    if count as usize != blocks.len() {
        let mut reached = reached.into_iter();
        blocks.retain(|_| reached.next() == Some(true));
        retarget(blocks, |block| renumbered[block.index()]);
    }
}
