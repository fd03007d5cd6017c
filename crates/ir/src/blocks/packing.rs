//! The packed form of blocks.
//!
//! A block is a [`Head`], which has its edges, and a run of numbers in the [`Store`] of its script or module. An
//! operation is the numbers of its kind, destination, span, price and operands. Kinds and constants are numbered by
//! their places in two tables, so that a new kind of operation needs nothing here. A local or a place in the source
//! is given by its distance from the one before it in the block, which is nearly always small. A number takes a byte for
//! each seven of its bits, lowest first, and the eighth bit of a byte says that another follows.

use std::collections::HashMap;

use tollgate_syntax::hashing::RandomState;

use super::{Node, Outline};
use crate::{Block, BlockId, Constant, Exit, Local, Op, OpKind, Operand, Span, vec_bytes};

/// A packed block.
#[derive(Clone, Copy)]
pub(crate) struct Head {
    outline: Outline,
    /// Where its numbers start.
    start: u32,
}

impl Node for Head {
    #[inline]
    fn outline(&self) -> Outline {
        self.outline
    }

    fn edges_mut(&mut self) -> (&mut Exit, &mut Option<BlockId>) {
        (&mut self.outline.exit, &mut self.outline.handler)
    }
}

/// The packed blocks of one script, module or session entry.
#[derive(Default)]
pub(crate) struct Store {
    /// Those of each function stand together.
    pub(crate) heads: Vec<Head>,
    numbers: Vec<u8>,
    kinds: Vec<OpKind>,
    constants: Vec<Constant>,
}

/// The local and the place in the source that a block has named last.
#[derive(Default)]
struct Recent {
    local: u32,
    place: u32,
}

/// The way from `last` to `next`, which then is the last: twice the distance, less one if it is backward.
fn step_to(last: &mut u32, next: u32) -> u32 {
    let from = std::mem::replace(last, next);
    2 * from.abs_diff(next) - u32::from(next < from)
}

/// Where such a step leads.
fn take_step(last: &mut u32, step: u32) -> u32 {
    *last = if step.is_multiple_of(2) { *last + step / 2 } else { *last - step.div_ceil(2) };
    *last
}

/// Fills a [`Store`].
#[derive(Default)]
pub(crate) struct Packer {
    pub(crate) store: Store,
    kinds: HashMap<OpKind, u32, RandomState>,
    constants: HashMap<(u8, u64), u32, RandomState>,
}

impl Packer {
    /// Adds a block's numbers to the store. Its head is the caller's to add, once its edges are settled.
    pub(crate) fn pack(&mut self, block: &Block) -> Head {
        let (start, recent) = (self.store.numbers.len() as u32, &mut Recent::default());
        for op in &block.ops {
            let kind = *self.kinds.entry(op.kind).or_insert_with(|| append(&mut self.store.kinds, op.kind));
            self.number(kind);
            self.fields(op, recent);
        }
        self.fields(&block.exit, recent);
        Head { outline: block.outline(), start }
    }

    /// The store, with no room to spare.
    pub(crate) fn finish(self) -> Store {
        let mut store = self.store;
        store.heads.shrink_to_fit();
        store.numbers.shrink_to_fit();
        store
    }

    /// All of an operation but its kind.
    fn fields<Kind>(&mut self, op: &Op<Kind>, recent: &mut Recent) {
        let dst = op.dst.map_or(0, |dst| step_to(&mut recent.local, dst.0) + 1);
        let Span { start, end } = op.span;
        [dst, step_to(&mut recent.place, start), end - start, op.price, op.operands.len() as u32]
            .into_iter()
            .for_each(|field| self.number(field));
        for &operand in &op.operands {
            let number = match operand {
                Operand::Local(local) => 2 * step_to(&mut recent.local, local.0),
                Operand::Constant(constant) => {
                    let place = self.constants.entry(constant.identity());
                    2 * *place.or_insert_with(|| append(&mut self.store.constants, constant)) + 1
                }
            };
            self.number(number);
        }
    }

    fn number(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.store.numbers.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.store.numbers.push(number as u8);
    }
}

/// Adds an entry to a table, and gives its place.
fn append<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}

impl Store {
    pub(crate) fn unpack(&self, &Head { outline, start }: &Head) -> Block {
        let mut reader = Reader {
            numbers: self.numbers[start as usize..].iter(),
            constants: &self.constants,
            recent: Recent::default(),
        };
        let op = |_| {
            let kind = self.kinds[reader.number() as usize];
            reader.op(kind)
        };
        let ops = (0..outline.ops).map(op).collect();
        Block { ops, exit: reader.op(outline.exit), handler: outline.handler }
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.heads) + vec_bytes(&self.numbers) + vec_bytes(&self.kinds) + vec_bytes(&self.constants)
    }
}

struct Reader<'a> {
    numbers: std::slice::Iter<'a, u8>,
    constants: &'a [Constant],
    recent: Recent,
}

impl Reader<'_> {
    #[inline(always)]
    fn number(&mut self) -> u32 {
        let (mut number, mut shift) = (0, 0);
        for &byte in &mut self.numbers {
            number |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
            shift += 7;
        }
        number
    }

    #[inline(always)]
    fn op<Kind>(&mut self, kind: Kind) -> Op<Kind> {
        let (dst, start) = (self.number().checked_sub(1), self.number());
        let dst = dst.map(|step| Local(take_step(&mut self.recent.local, step)));
        let start = take_step(&mut self.recent.place, start);
        let (end, price, count) = (start + self.number(), self.number(), self.number());
        let operand = |_| match self.number() {
            even if even % 2 == 0 => Operand::Local(Local(take_step(&mut self.recent.local, even / 2))),
            odd => Operand::Constant(self.constants[odd as usize / 2]),
        };
        Op { kind, dst, operands: (0..count).map(operand).collect(), span: Span { start, end }, price }
    }
}

#[cfg(test)]
mod tests {
    use tollgate_cost::PriceList;

    use super::*;
    use crate::Program;

    #[test]
    fn a_block_comes_back_as_it_was() {
        let script = "struct P(x)\nvar a = [0.0, -0.0, 0, 1.5d, 'text', null, true, P, abs, 9223372036854775807]\n\
                      for [x, ...y] in input { try { a = x?.b(y) ?? (() => f'{x:.2}{a}') } catch e { throw {e,} } }";
        let mut program = Program::new(PriceList::V1);
        program.add_script("a.toll", &(" ".repeat(3_000_000) + script), &()).unwrap();
        let blocks: Vec<_> = program.functions.iter().flat_map(|function| &function.blocks).collect();
        let mut packer = Packer::default();
        let heads: Vec<_> = blocks.iter().map(|block| packer.pack(block)).collect();
        let store = packer.finish();
        let unpacked: Vec<_> = heads.iter().map(|head| store.unpack(head)).collect();
        assert!(blocks.len() > 10);
        assert_eq!(format!("{unpacked:?}"), format!("{blocks:?}"));
    }
}
