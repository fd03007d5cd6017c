//! Statements, blocks and arms: all that a line's end separates.

use tollgate_syntax::TokenKind;
use tollgate_syntax::tree::{Arm, Expr, ExprId, Function, Statement};

use super::{Gap, Writer};
use crate::layout::Break;

impl Writer<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for (index, statement) in statements.iter().enumerate() {
            if index > 0 || self.next == 0 {
                self.gap(Gap::Item(Break::Hard));
            }
            let following = statements.get(index + 1);
            self.statement(statement, following);
            let lacks_body =
                matches!(statement, Statement::Struct { .. }) && self.previous() == Some(TokenKind::ParenClose);
            let is_like_body =
                self.ahead(0).kind.opens() && matches!(self.ahead(1).kind, TokenKind::Fn | TokenKind::BraceClose);
            let is_needed = lacks_body && is_like_body || self.would_continue_line();
            self.separator(';', is_needed, is_needed);
        }
    }

    /// Whether the next statement or arm starts with a sign that, being apart from its operand, would be read as an
    /// operator of the line before.
    fn would_continue_line(&self) -> bool {
        let count = match self.ahead(0).kind {
            TokenKind::Minus => 1,
            TokenKind::Range | TokenKind::RangeInclusive => {
                let ends_pattern = |kind| matches!(kind, TokenKind::Arrow | TokenKind::If | TokenKind::EndOfFile);
                (1..).find(|&count| ends_pattern(self.ahead(count).kind)).unwrap_or(0)
            }
            _ => 0,
        };
        self.ahead(count).comments_before > self.ahead(0).comments_before
    }

    fn statement(&mut self, statement: &Statement, following: Option<&Statement>) {
        match statement {
            &Statement::Let { pattern, value, .. } => {
                self.word_then_space();
                self.pattern(pattern);
                self.assigned(value);
            }
            &Statement::LazyLet { value, .. } => {
                self.word_then_space();
                self.word_then_space();
                self.word();
                self.assigned(value);
            }
            Statement::Function(function) => self.function(function),
            Statement::Struct { fields, methods, .. } => {
                self.word_then_space();
                self.word();
                self.list(fields, |this, _| this.word());
                let is_next = matches!(following, Some(&Statement::Expr(next))
                    if self.tree.span(next).start == self.ahead(0).span.start);
                if self.is_at(TokenKind::BlockOpen) && !is_next {
                    self.methods(methods);
                }
            }
            Statement::Import { .. } => {
                (0..3).for_each(|_| self.word_then_space());
                self.word();
            }
            &Statement::Expr(expr) => self.expr_starting_line(expr),
        }
    }

    /// `= value`, or the like of `+= value`.
    pub(super) fn assigned(&mut self, value: ExprId) {
        self.space();
        self.word();
        self.value(value, false);
    }

    fn methods(&mut self, methods: &[Function]) {
        self.space();
        self.open();
        self.bracketed(Break::Line, |this| {
            for (index, method) in methods.iter().enumerate() {
                if index > 0 {
                    this.gap(Gap::Item(Break::Hard));
                }
                this.function(method);
                this.separator(';', false, false);
            }
        });
        self.layout.close();
    }

    fn function(&mut self, function: &Function) {
        self.open();
        self.word_then_space();
        self.word();
        self.list(&function.parameters, |this, &parameter| this.pattern(parameter));
        self.space();
        self.body(function.body);
        self.layout.close();
    }

    /// Writes the braces of a construct into its group, so that all its blocks are on one line or none is.
    pub(super) fn body(&mut self, body: ExprId) {
        let Expr::Block(block) = &self.tree[body] else { return };
        self.bracketed(Break::Line, |this| this.statements(&block.statements));
    }

    /// A block that is an expression by itself.
    pub(super) fn block(&mut self, statements: &[Statement]) {
        // Without a semicolon, `{}` and `{ name }` would be maps.
        let is_like_map = match *statements {
            [] => true,
            [Statement::Expr(only)] => matches!(self.tree[only], Expr::Name(_)),
            _ => false,
        };
        self.open();
        self.bracketed(Break::Line, |this| {
            if !is_like_map {
                return this.statements(statements);
            }
            statements.iter().for_each(|_| this.word());
            this.separator(';', true, true);
        });
        self.layout.close();
    }

    pub(super) fn arms(&mut self, arms: &[Arm]) {
        self.bracketed(Break::Line, |this| {
            for (index, arm) in arms.iter().enumerate() {
                if index > 0 {
                    this.gap(Gap::Item(Break::Line));
                }
                this.pattern(arm.pattern);
                if let Some(guard) = arm.guard {
                    this.spaced_word();
                    this.expr(guard);
                }
                this.space();
                this.word();
                this.value(arm.body, true);
                this.separator(',', index + 1 < arms.len(), this.would_continue_line());
            }
        });
    }
}
