//! The memory that a program's graphs and tables hold, without what the allocator adds to each allocation.

use std::collections::HashMap;

use smallvec::{Array, SmallVec};

use crate::exports::Module;
use crate::{Block, Export, Function, Namespace, Program, Span, StructType};

/// The two counts at the start of an `Arc`.
const COUNTS: usize = 2 * size_of::<usize>();

/// The memory that a vector holds, less what its items point to.
pub fn vec_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

/// The same for a hash table, which keeps an eighth of its places free and has a byte of its own for each.
pub fn table_bytes<K, V, S>(table: &HashMap<K, V, S>) -> usize {
    table.capacity() * 8 / 7 * (size_of::<(K, V)>() + 1)
}

/// The memory that a namespace holds, if its nodes are two thirds full.
pub fn namespace_bytes(names: &Namespace) -> usize {
    names.keys().map(|name| COUNTS + name.len() + size_of::<(&str, Export)>() * 3 / 2).sum()
}

/// The same for a vector that holds a few items in itself.
fn outside<A: Array>(items: &SmallVec<A>) -> usize {
    if items.spilled() { items.capacity() * size_of::<A::Item>() } else { 0 }
}

impl Block {
    pub(crate) fn bytes(&self) -> usize {
        let operands = self.ops.iter().map(|op| &op.operands).chain([&self.exit.operands]);
        vec_bytes(&self.ops) + operands.map(outside).sum::<usize>()
    }
}

impl Program {
    /// The memory that it holds, its sources included.
    pub fn memory_bytes(&self) -> usize {
        let function = |function: &Function| outside(&function.locals) + function.blocks.bytes();
        let members = |declared: &StructType| vec_bytes(&declared.fields) + vec_bytes(&declared.methods);
        let names = |one: &Module| namespace_bytes(&one.exports) + one.places.len() * size_of::<(&str, Span)>() * 3 / 2;
        [
            self.sources.memory_bytes(),
            vec_bytes(&self.functions) + self.functions.iter().map(function).sum::<usize>(),
            vec_bytes(&self.structs) + self.structs.iter().map(members).sum::<usize>(),
            vec_bytes(&self.keys) + self.keys.iter().map(|keys| size_of_val(&**keys)).sum::<usize>(),
            vec_bytes(&self.modules) + self.modules.iter().map(names).sum::<usize>(),
            vec_bytes(&self.texts) + self.texts.iter().map(|text| COUNTS + text.len()).sum::<usize>(),
            table_bytes(&self.text_ids),
            vec_bytes(&self.globals) + vec_bytes(&self.host_globals),
            vec_bytes(&self.decimals) + vec_bytes(&self.formats) + vec_bytes(&self.constructs),
        ]
        .iter()
        .sum()
    }
}
