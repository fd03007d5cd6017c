//! Patterns.

use tollgate_syntax::TokenKind;
use tollgate_syntax::tree::{Pattern, PatternId};

use super::{Writer, with_stack};
use crate::layout::{Break, Item};

impl Writer<'_> {
    pub(super) fn pattern(&mut self, id: PatternId) {
        let tree = self.tree;
        with_stack(|| match &tree[id] {
            Pattern::Wildcard | Pattern::Bind(_) | Pattern::Literal(_) | Pattern::Range { .. } => {
                self.words_up_to(tree.pattern_span(id).end);
            }
            Pattern::Alternatives(alternatives) => self.alternatives(alternatives),
            Pattern::List { before, rest, after } => {
                // The words up to the end of the rest's name take in its `...`.
                let parts: Vec<_> = before.iter().chain(rest).chain(after).copied().collect();
                self.list(&parts, |this, &part| this.pattern(part));
            }
            Pattern::Map(entries) => self.list(entries, |this, &(_, part)| {
                let start = tree.pattern_span(part).start;
                if this.ahead(0).span.start < start {
                    this.words_up_to(start);
                    this.space();
                }
                this.pattern(part);
            }),
            Pattern::Struct { name, fields, .. } => {
                self.words_up_to(name.span.end);
                self.list(fields, |this, &field| this.pattern(field));
            }
        });
    }

    /// As many on each line as fit, or as the author put there.
    fn alternatives(&mut self, alternatives: &[PatternId]) {
        for &alternative in alternatives {
            if self.is_at(TokenKind::Bar) {
                self.open_indented();
                self.gap_before_operator(Break::Line);
                self.layout.push(Item::Outdent);
                self.layout.close();
                self.word_then_space();
            }
            self.pattern(alternative);
        }
    }
}
