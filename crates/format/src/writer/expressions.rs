//! Expressions, apart from chains of operators and of steps.

use tollgate_syntax::tree::{self, Entry, Expr, ExprId, PatternId};

use super::{Gap, Writer, with_stack};
use crate::layout::{Break, Item, Tail};

impl Writer<'_> {
    pub(super) fn expr(&mut self, id: ExprId) {
        with_stack(|| self.expr_here(id));
    }

    /// An expression that may be a table, since it has its lines to itself.
    pub(super) fn expr_starting_line(&mut self, id: ExprId) {
        match &self.tree[id] {
            Expr::If { branches, otherwise } => self.conditional(branches, *otherwise, self.is_table(id)),
            _ => self.expr(id),
        }
    }

    fn expr_here(&mut self, id: ExprId) {
        let tree = self.tree;
        match &tree[id] {
            Expr::Error | Expr::Literal(_) | Expr::Name(_) | Expr::Format(_) | Expr::Break | Expr::Continue => {
                self.words_up_to(tree.span(id).end);
            }
            Expr::List(items) => self.list_literal(items),
            Expr::Map(entries) => self.list(entries, Self::entry),
            &Expr::Group(inner) => self.enclosed(inner),
            Expr::Block(block) => self.block(&block.statements),
            Expr::Chain { head, steps } => self.chain(*head, steps),
            &Expr::Unary { operand, .. } => {
                self.word();
                self.expr(operand);
            }
            Expr::Binary { .. } => self.binary(id),
            Expr::And(operands) | Expr::Or(operands) | Expr::Coalesce(operands) => self.logical(id, operands),
            Expr::Lambda { parameters, body } => {
                self.lambda_head(parameters);
                self.value(*body, true);
            }
            &(Expr::Lazy(value) | Expr::Throw { value, .. } | Expr::Return(Some(value))) => {
                self.word_then_space();
                self.expr(value);
            }
            Expr::Return(None) => self.word(),
            Expr::If { branches, otherwise } => self.conditional(branches, *otherwise, false),
            Expr::Match { subject, arms, .. } => self.construct(|this| {
                this.head(*subject);
                this.arms(arms);
            }),
            &Expr::Try { body, binding, handler, .. } => self.construct(|this| {
                this.body(body);
                this.spaced_word();
                binding.iter().for_each(|_| this.word_then_space());
                this.body(handler);
            }),
            &Expr::Assign { place, value, .. } => {
                self.expr(place);
                self.assigned(value);
            }
            &Expr::While { condition, body, .. } => self.construct(|this| {
                this.head(condition);
                this.body(body);
            }),
            &Expr::For { pattern, source, body, .. } => self.construct(|this| {
                this.pattern(pattern);
                this.spaced_word();
                this.head(source);
                this.body(body);
            }),
        }
    }

    /// `(inner)` or `[inner]`.
    pub(super) fn enclosed(&mut self, inner: ExprId) {
        self.word();
        self.expr(inner);
        self.word();
    }

    /// A keyword and what follows it, as one group.
    fn construct(&mut self, rest: impl FnOnce(&mut Self)) {
        self.open();
        self.word_then_space();
        rest(self);
        self.layout.close();
    }

    /// The expression before a body.
    fn head(&mut self, id: ExprId) {
        self.expr(id);
        self.gap(Gap::Inner(Break::Body));
    }

    /// Whether it is an `if` that the author wrote with an `else` at the start of a line:
    ///
    /// ```text
    /// if n < 0 { "negative" }
    /// else { "positive" }
    /// ```
    pub(super) fn is_table(&self, id: ExprId) -> bool {
        let Expr::If { branches, otherwise } = &self.tree[id] else { return false };
        let before_else = &branches[..branches.len() - usize::from(otherwise.is_none())];
        before_else.iter().any(|&(_, body)| self.starts_line(self.distance_to(self.tree.span(body).end)))
    }

    fn conditional(&mut self, branches: &[(ExprId, ExprId)], otherwise: Option<ExprId>, is_table: bool) {
        let write_else = |this: &mut Self| {
            this.gap(if is_table { Gap::Inner(Break::Row) } else { Gap::Nothing });
            this.spaced_word();
        };
        self.construct(|this| {
            for (index, &(condition, body)) in branches.iter().enumerate() {
                if index > 0 {
                    write_else(this);
                    this.word_then_space();
                }
                this.head(condition);
                this.body(body);
            }
            if let Some(body) = otherwise {
                write_else(this);
                this.body(body);
            }
        });
    }

    /// Whether an expression ends in brackets that are the natural place to break it.
    pub(super) fn is_bracketed(&self, id: ExprId) -> bool {
        match self.tree[id] {
            Expr::List(_) | Expr::Map(_) | Expr::Block(_) | Expr::Match { .. } => true,
            Expr::Lambda { body, .. } | Expr::Lazy(body) | Expr::Return(Some(body)) => self.is_bracketed(body),
            _ => false,
        }
    }

    /// What follows `=`, `:` or `=>`. It moves to the next line if all of it fits only there. After `=` and `:`, a chain
    /// is broken at its dots instead.
    pub(super) fn value(&mut self, id: ExprId, follows_arrow: bool) {
        let stays = self.is_bracketed(id) || !follows_arrow && matches!(self.tree[id], Expr::Chain { .. });
        if stays && self.loose_comments() == 0 {
            self.space();
            return self.expr(id);
        }
        let is_table = self.is_table(id);
        self.open_indented();
        self.gap(Gap::Inner(Break::Line));
        self.layout.begin_tail(Tail::Always);
        self.expr_starting_line(id);
        self.layout.push(Item::Outdent);
        self.layout.close_hanging(is_table);
    }

    /// The parameters and the `=>`.
    pub(super) fn lambda_head(&mut self, parameters: &[PatternId]) {
        if self.ahead(0).kind.opens() {
            self.list(parameters, |this, &parameter| this.pattern(parameter));
        } else {
            self.word();
        }
        self.space();
        self.word();
    }

    fn list_literal(&mut self, items: &[tree::Item]) {
        let tree = self.tree;
        let item = |this: &mut Self, &(tree::Item::One(id) | tree::Item::Spread(id)): &tree::Item| {
            this.words_up_to(tree.span(id).start);
            this.expr(id);
        };
        let is_scalar =
            |item: &tree::Item| matches!(*item, tree::Item::One(id) if matches!(tree[id], Expr::Literal(_)));
        if items.iter().all(is_scalar) { self.filled_list(items, item) } else { self.list(items, item) }
    }

    fn entry(&mut self, entry: &Entry) {
        match *entry {
            Entry::Spread(source) => {
                self.word();
                self.expr(source);
            }
            Entry::Pair { key, value } if self.tree.span(key) == self.tree.span(value) => self.word(),
            Entry::Pair { key, value } => {
                let is_computed = self.ahead(0).span.start < self.tree.span(key).start;
                if is_computed {
                    self.enclosed(key)
                } else {
                    self.expr(key)
                }
                self.word();
                self.value(value, false);
            }
        }
    }
}
