//! Operators and literals, and the choice between them and the constructs that branch.

use std::collections::HashSet;

use tollgate_cost::Rate;
use tollgate_primitives::FormatSpec;
use tollgate_syntax::tree::{Entry, Expr, ExprId, Item, Literal, Name, Piece, Symbol};
use tollgate_syntax::{Diagnostic, Span};

use super::{Destination, Lowerer};
use crate::{BinaryOperator, Exit, FormatId, KeysId, LocalKind, OpKind, Operand, Operands};

/// The most keys of a map literal that is priced and built as a record.
const MOST_RECORD_KEYS: usize = 64;

impl Lowerer<'_> {
    /// Evaluates an expression to an operand that nothing later changes.
    pub(super) fn expr(&mut self, id: ExprId) -> Operand {
        crate::with_stack(|| {
            self.straight(id).unwrap_or_else(|| {
                let slot = self.frame.graph.local(LocalKind::Slot);
                self.expr_to(id, Destination::Slot(slot));
                slot.into()
            })
        })
    }

    pub(super) fn operands(&mut self, exprs: impl ExactSizeIterator<Item = ExprId>) -> Operands {
        self.holding(exprs.len(), |this| exprs.map(|expr| this.expr(expr)).collect())
    }

    /// Evaluates an expression that has one way to its value; for any other, does nothing.
    fn straight(&mut self, id: ExprId) -> Option<Operand> {
        let (tree, span) = (self.tree, self.tree.span(id));
        Some(match &tree[id] {
            Expr::Error => Operand::NULL,
            &Expr::Literal(literal) => self.literal(literal),
            Expr::Name(_) => self.read(self.resolution.name(id), span),
            Expr::Format(pieces) => self.format(pieces, span),
            Expr::List(items) => self.list(items, span),
            Expr::Map(entries) => self.map(entries, span),
            &Expr::Group(inner) => self.expr(inner),
            Expr::Chain { head, steps } => self.whole_chain(*head, steps, span),
            &Expr::Unary { operator, at, operand } => {
                self.charge(Rate::Operator, at);
                let operand = self.expr(operand);
                self.frame.graph.value(OpKind::Unary(operator), [operand], at)
            }
            Expr::Binary { .. } if let Some(comparison) = self.comparison(id) => comparison.truth,
            Expr::Binary { .. } => {
                let (first, rest) = tree.spine(id);
                self.note_operand(rest[0].1, first);
                let first = self.expr(first);
                rest.into_iter().fold(first, |lhs, (operator, at, rhs)| self.binary(operator, at, lhs, rhs))
            }
            Expr::Lambda { parameters, body } => self.closure(*body, parameters, span),
            &Expr::Lazy(body) => self.closure(body, &[], span),
            _ => return None,
        })
    }

    /// Evaluates an expression and sends its value on.
    pub(super) fn expr_to(&mut self, id: ExprId, destination: Destination) {
        crate::with_stack(|| self.expr_to_here(id, destination));
    }

    fn expr_to_here(&mut self, id: ExprId, destination: Destination) {
        let (tree, span) = (self.tree, self.tree.span(id));
        match &tree[id] {
            &Expr::Group(inner) => return self.expr_to(inner, destination),
            Expr::Block(block) => return self.block(block, destination),
            Expr::And(_) | Expr::Or(_) => return self.logic(id, destination),
            Expr::Coalesce(operands) => return self.coalesce(operands, destination, span),
            Expr::If { branches, otherwise } => return self.conditional(branches, *otherwise, destination, span),
            Expr::Match { at, subject, arms } => return self.match_arms(*at, *subject, arms, destination),
            &Expr::Try { at, body, binding, handler } => return self.guarded(at, body, binding, handler, destination),
            &Expr::Throw { at, value } => {
                self.charge(Rate::Throw, at);
                let value = self.expr(value);
                return self.frame.graph.exit(Exit::Throw, None, [value], at);
            }
            &Expr::Return(Some(value)) => return self.expr_to(value, Destination::Return),
            Expr::Return(None) => return self.deliver(Operand::NULL, Destination::Return, span),
            Expr::Break => return self.leave_loop(span),
            Expr::Continue => return self.next_pass(span),
            &Expr::Assign { operator, at, place, value } => self.assign(operator, at, place, value),
            &Expr::While { at, condition, body } => self.while_loop(at, condition, body),
            &Expr::For { at, pattern, source, body } => self.for_loop(at, pattern, source, body),
            _ => {
                if destination == Destination::Nowhere {
                    self.discard(id);
                }
                let value = self.straight(id).unwrap_or(Operand::NULL);
                return self.deliver(value, destination, span);
            }
        }
        self.deliver(Operand::NULL, destination, span);
    }

    pub(super) fn binary(&mut self, operator: BinaryOperator, at: Span, lhs: Operand, rhs: ExprId) -> Operand {
        self.binary_and_right(operator, at, lhs, rhs).0
    }

    /// The value of an operator, and that of its right operand.
    pub(super) fn binary_and_right(
        &mut self,
        operator: BinaryOperator,
        at: Span,
        lhs: Operand,
        rhs: ExprId,
    ) -> (Operand, Operand) {
        let is_range = matches!(operator, BinaryOperator::Range | BinaryOperator::RangeInclusive);
        self.charge(if is_range { Rate::Literal } else { Rate::Operator }, at);
        let rhs = self.holding(1, |this| this.expr(rhs));
        (self.frame.graph.value(OpKind::Binary(operator), [lhs, rhs], at), rhs)
    }

    pub(super) fn charge_literal(&mut self, items: usize, span: Span) {
        self.frame.graph.charge(self.price(Rate::Literal, 1) + self.price(Rate::Item, items), span);
    }

    fn format(&mut self, pieces: &[Piece], span: Span) -> Operand {
        self.charge_literal(pieces.len(), span);
        let piece = |this: &mut Self, piece: &Piece| match *piece {
            Piece::Text(text) => this.literal(Literal::String(text)),
            Piece::Hole { value, format } => {
                let (shown, format) = (this.expr(value), format.and_then(|format| this.format_spec(format)));
                this.frame.graph.value(OpKind::Show(format), [shown], this.tree.span(value))
            }
        };
        let strings: Operands =
            self.holding(pieces.len(), |this| pieces.iter().map(|each| piece(this, each)).collect());
        match strings[..] {
            [only] => only,
            _ => self.frame.graph.value(OpKind::Concat, strings, span),
        }
    }

    fn format_spec(&mut self, format: Name) -> Option<FormatId> {
        let text = &self.tree[format.symbol];
        let refuse = |error: tollgate_primitives::Error| Diagnostic {
            help: (text.ends_with(['f', 'd', 's']).then_some("leave the last letter out, as in `{total:.2}`"))
                .or(error.help)
                .map(str::to_owned),
            ..Diagnostic::error(format.span, error.to_string())
        };
        let spec = FormatSpec::parse(text).map_err(|error| self.reports.error(refuse(error))).ok()?;
        let formats = &mut self.program.formats;
        formats.push(spec);
        Some(FormatId(formats.len() as u32 - 1))
    }

    fn list(&mut self, items: &[Item], span: Span) -> Operand {
        self.charge_literal(items.len(), span);
        let expr = |&(Item::One(expr) | Item::Spread(expr)): &Item| expr;
        let plain = items.iter().take_while(|item| matches!(item, Item::One(_))).count();
        let first = self.operands(items[..plain].iter().map(expr));
        let list = self.frame.graph.value(OpKind::NewList, first, span);
        for run in items[plain..].chunk_by(|a, b| matches!((a, b), (Item::One(_), Item::One(_)))) {
            let values = self.operands(run.iter().map(expr));
            let (kind, span) = match run[0] {
                Item::One(_) => (OpKind::Append, span),
                Item::Spread(source) => (OpKind::Extend, self.tree.span(source)),
            };
            self.frame.graph.effect(kind, std::iter::once(list).chain(values), span);
        }
        list
    }

    fn map(&mut self, entries: &[Entry], span: Span) -> Operand {
        let named = |entry: &Entry| match *entry {
            Entry::Pair { key, value } => match self.tree[key] {
                Expr::Literal(Literal::String(name)) => Some((name, value)),
                _ => None,
            },
            Entry::Spread(_) => None,
        };
        let mut seen = HashSet::with_hasher(tollgate_syntax::hashing::RandomState::default());
        let record: Vec<_> =
            entries.iter().map_while(named).take(MOST_RECORD_KEYS).take_while(|(name, _)| seen.insert(*name)).collect();
        // An entry is two items: its key and its value.
        self.charge_literal(2 * entries.len(), span);
        let map = self.record(&record, span);
        for entry in &entries[record.len()..] {
            match *entry {
                Entry::Spread(source) => {
                    let entries = self.expr(source);
                    self.frame.graph.effect(OpKind::Merge, [map, entries], self.tree.span(source));
                }
                Entry::Pair { key, value } => self.entry(map, key, value),
            }
        }
        map
    }

    fn record(&mut self, entries: &[(Symbol, ExprId)], span: Span) -> Operand {
        let prices = self.program.prices;
        self.frame.graph.charge(entries.iter().map(|&(name, _)| prices.key(self.tree[name].len())).sum(), span);
        let values = self.operands(entries.iter().map(|&(_, value)| value));
        let names = entries.iter().map(|&(name, _)| self.text(name)).collect();
        let keys = &mut self.program.keys;
        keys.push(names);
        self.frame.graph.value(OpKind::NewRecord(KeysId(keys.len() as u32 - 1)), values, span)
    }

    fn entry(&mut self, map: Operand, key: ExprId, value: ExprId) {
        let span = self.tree.span(key);
        if let Expr::Literal(Literal::String(name)) = self.tree[key] {
            self.charge_named(Rate::Field, name, span);
            let (name, value) = (self.text(name), self.expr(value));
            self.frame.graph.effect(OpKind::SetField(name), [map, value], span);
        } else {
            self.charge(Rate::Index, span);
            let pair = self.operands([key, value].into_iter());
            self.frame.graph.effect(OpKind::SetIndex, std::iter::once(map).chain(pair), span);
        }
    }
}
