//! The outline of a script.

use std::ops::Range;

use tollgate_syntax::Span;
use tollgate_syntax::hashing::HashMap;
use tollgate_syntax::tree::Statement;

use super::{Analysis, Kind, bytes};

/// A declaration in the outline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// The place of the name.
    pub range: Range<usize>,
    /// The whole declaration.
    pub whole: Range<usize>,
    /// The index of the symbol that it is declared in, which is a lower one.
    pub parent: Option<usize>,
}

impl Analysis {
    /// The imports, functions, structs and their members, and the variables of the top level, in order.
    pub fn symbols(&self) -> Vec<Symbol> {
        let tree = &self.document.tree;
        let declaring = tree.top.statements.iter().filter_map(|statement| match statement {
            Statement::Let { pattern, .. } => Some(tree.pattern_span(*pattern)),
            Statement::LazyLet { name, .. } => Some(name.span),
            _ => None,
        });
        let declaring: Vec<_> = declaring.collect();
        let is_at_top = |name: Span| {
            declaring
                .get(declaring.partition_point(|span| span.end < name.end))
                .is_some_and(|span| span.start <= name.start)
        };
        let (mut symbols, mut indices) = (Vec::new(), HashMap::default());
        for (id, definition) in self.document.definitions() {
            let kind = Kind::from(definition.kind);
            if kind != Kind::Variable || is_at_top(definition.span) {
                let parent = definition.parent.and_then(|parent| indices.get(&parent).copied());
                let (range, whole) = (bytes(definition.span), bytes(definition.whole));
                indices.insert(id, symbols.len());
                symbols.push(Symbol { name: tree[definition.name].to_owned(), kind, range, whole, parent });
            }
        }
        symbols
    }
}
