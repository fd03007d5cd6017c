//! Brackets and what they hold.

use tollgate_syntax::TokenKind;

use super::{Gap, Writer};
use crate::layout::{Break, Item};

impl Writer<'_> {
    /// Writes a pair of brackets into the open group, with `inside` after each break. If the author ended the line
    /// after the opener, the group is broken.
    pub(super) fn bracketed(&mut self, padding: Break, inside: impl FnOnce(&mut Self)) {
        self.word();
        if self.ahead(0).kind.closes() && self.comments_before(0).is_empty() {
            inside(self);
            return self.word();
        }
        if self.starts_line(0) {
            self.layout.spread();
        }
        self.layout.push(Item::Indent);
        if !self.ahead(0).kind.closes() {
            self.gap(Gap::Item(padding));
        }
        inside(self);
        self.gap(Gap::Closing(padding));
        self.word();
    }

    /// Writes brackets and the items between them: all on one line, or each on its own with a comma after it.
    pub(super) fn list<T>(&mut self, items: &[T], item: impl Fn(&mut Self, &T)) {
        self.list_with(items, item, |this| this.gap(Gap::Item(Break::Line)));
    }

    /// As [`list`](Self::list), but with as many items on each line as fit, or as the author put there.
    pub(super) fn filled_list<T>(&mut self, items: &[T], item: impl Fn(&mut Self, &T)) {
        let keeps_lines = self.starts_line(1);
        self.list_with(items, item, |this| {
            this.layout.open();
            if keeps_lines && this.starts_line(0) {
                this.layout.spread();
            }
            this.gap(Gap::Item(Break::Line));
            this.layout.close();
        });
    }

    fn list_with<T>(&mut self, items: &[T], item: impl Fn(&mut Self, &T), between: impl Fn(&mut Self)) {
        // After `=>` or `lazy`, a map of one name is told from a block by its comma.
        let needs_comma = matches!(self.previous(), Some(TokenKind::Arrow | TokenKind::Lazy))
            && [0, 1, 2].map(|count| self.ahead(count).kind)
                == [TokenKind::MapOpen, TokenKind::Name, TokenKind::BraceClose];
        self.open();
        self.bracketed(Break::Soft, |this| {
            for (index, each) in items.iter().enumerate() {
                if index > 0 {
                    between(this);
                }
                item(this, each);
                this.layout.end_tail();
                this.separator(',', needs_comma || index + 1 < items.len(), true);
            }
        });
        self.layout.close();
    }
}
