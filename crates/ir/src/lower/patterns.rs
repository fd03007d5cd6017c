//! Patterns, as tests that go on or leave for a label.

use tollgate_cost::Rate;
use tollgate_syntax::Span;
use tollgate_syntax::tree::{Arm, ExprId, Literal, Pattern, PatternId, Symbol};

use super::{Destination, Label, Lowerer};
use crate::resolve::PatternMeaning;
use crate::{BinaryOperator, Constant, Construct, Exit, Missing, OpKind, Operand, Probe, Test};

/// What happens when a pattern does not fit.
#[derive(Clone, Copy)]
struct Misfit {
    to: Label,
    /// Whether `to` only raises a `match` error, which a missing field can then raise for itself.
    raises: bool,
}

impl Lowerer<'_> {
    pub(super) fn match_arms(&mut self, at: Span, subject: ExprId, arms: &[Arm], destination: Destination) {
        self.charge(Rate::Branch, at);
        let (subject, done) = (self.expr(subject), self.frame.graph.label());
        let mut tag = None;
        for arm in arms {
            let misfit = Misfit { to: self.frame.graph.label(), raises: false };
            let next = misfit.to;
            match &self.tree[arm.pattern] {
                Pattern::Map(entries) => {
                    self.map_pattern(entries, subject, misfit, &mut tag, self.tree.pattern_span(arm.pattern))
                }
                _ => self.pattern(arm.pattern, subject, misfit),
            }
            if let Some(guard) = arm.guard {
                // It may change the subject.
                tag = None;
                self.require(guard, next);
            }
            self.probe(Probe::Arm, &[subject], self.tree.pattern_span(arm.pattern));
            self.probe_start(arm.body);
            self.expr_to(arm.body, destination);
            self.frame.graph.jump(done, at);
            self.frame.graph.place(next);
        }
        self.note(at, Construct::Match);
        self.frame.graph.exit(Exit::NoMatch, None, [subject], at);
        self.frame.graph.place(done);
    }

    /// Notes whose pattern this is, if a value can fail to fit it.
    pub(super) fn note_pattern(&mut self, id: PatternId, construct: Construct) {
        if !matches!(self.tree[id], Pattern::Wildcard | Pattern::Bind(_)) {
            self.note(self.tree.pattern_span(id), construct);
        }
    }

    /// Binds a pattern that must fit.
    pub(super) fn destructure(&mut self, id: PatternId, value: Operand) {
        let (misfit, span) = (self.frame.graph.label(), self.tree.pattern_span(id));
        self.pattern(id, value, Misfit { to: misfit, raises: true });
        if !matches!(self.tree[id], Pattern::Wildcard | Pattern::Bind(_)) {
            let graph = &mut self.frame.graph;
            let done = graph.step_over(span);
            graph.place(misfit);
            graph.exit(Exit::NoMatch, None, [value], span);
            graph.place(done);
        }
    }

    fn pattern(&mut self, id: PatternId, value: Operand, misfit: Misfit) {
        let (tree, span) = (self.tree, self.tree.pattern_span(id));
        crate::with_stack(|| match (&tree[id], self.resolution.pattern(id)) {
            (_, PatternMeaning::Binds(variable)) => {
                self.define(variable, value);
                self.probe(Probe::Binding, &[value], self.resolution.variables[variable.index()].name.span);
            }
            (Pattern::Literal(_) | Pattern::Range { .. }, _) => self.alternatives(&[id], value, misfit),
            (Pattern::Alternatives(alternatives), _) => self.alternatives(alternatives, value, misfit),
            (Pattern::List { before, rest, after }, _) => self.list_pattern(before, *rest, after, value, misfit, span),
            (Pattern::Map(entries), _) => self.map_pattern(entries, value, misfit, &mut None, span),
            (Pattern::Struct { fields, .. }, PatternMeaning::Struct(declaration)) => {
                self.charge(Rate::Pattern, span);
                self.frame.graph.expect(Test::Struct(declaration), true, value, misfit.to, span);
                for (index, &field) in fields.iter().enumerate() {
                    self.part(field, OpKind::FieldAt(index as u32), &[value], misfit);
                }
            }
            // Only in a draft can the struct be unknown.
            (Pattern::Struct { fields, .. }, _) => {
                fields.iter().for_each(|&field| self.pattern(field, Operand::NULL, misfit))
            }
            (Pattern::Wildcard | Pattern::Bind(_), _) => {}
        });
    }

    /// Goes on if a value fits one of these literals and ranges.
    fn alternatives(&mut self, alternatives: &[PatternId], value: Operand, misfit: Misfit) {
        let fits = self.frame.graph.label();
        for (index, &id) in alternatives.iter().enumerate() {
            let (is_last, span) = (index + 1 == alternatives.len(), self.tree.pattern_span(id));
            let next = if is_last { misfit.to } else { self.frame.graph.label() };
            let answer = match self.tree[id] {
                Pattern::Literal(literal) => {
                    let operands = [value, self.literal(literal)];
                    self.ask(OpKind::Binary(BinaryOperator::Equal), &operands, span)
                }
                Pattern::Range { low, high, inclusive } => {
                    // An end that is left out is infinite, and takes that infinity in.
                    let inclusive = inclusive || high.is_none();
                    let low = low.unwrap_or(Literal::Float(f64::NEG_INFINITY));
                    let high = high.unwrap_or(Literal::Float(f64::INFINITY));
                    let operands = [value, self.literal(low), self.literal(high)];
                    self.ask(OpKind::IsBetween { inclusive }, &operands, span)
                }
                // Only a draft has any other alternative.
                _ => {
                    self.pattern(id, value, misfit);
                    Constant::Bool(true).into()
                }
            };
            self.frame.graph.branch(Test::True, [answer], [fits, next], span);
            self.frame.graph.place(if is_last { fits } else { next });
        }
    }

    /// The answer to one test of a pattern.
    fn ask(&mut self, question: OpKind, operands: &[Operand], span: Span) -> Operand {
        self.charge(Rate::Pattern, span);
        self.frame.graph.value(question, operands.iter().copied(), span)
    }

    /// Takes out a part that is known to be there, unless its pattern is `_`.
    fn part(&mut self, id: PatternId, take: OpKind, operands: &[Operand], misfit: Misfit) {
        if !matches!(self.tree[id], Pattern::Wildcard) {
            let span = self.tree.pattern_span(id);
            self.charge(if matches!(take, OpKind::Rest { .. }) { Rate::Literal } else { Rate::Index }, span);
            let part = self.frame.graph.value(take, operands.iter().copied(), span);
            self.pattern(id, part, misfit);
        }
    }

    fn list_pattern(
        &mut self,
        before: &[PatternId],
        rest: Option<PatternId>,
        after: &[PatternId],
        list: Operand,
        misfit: Misfit,
        span: Span,
    ) {
        self.charge(Rate::Pattern, span);
        let test = Test::List { len: (before.len() + after.len()) as u32, or_more: rest.is_some() };
        self.frame.graph.expect(test, true, list, misfit.to, span);
        for (index, &item) in (0..).zip(before).chain((-(after.len() as i64)..).zip(after)) {
            self.part(item, OpKind::GetIndex(Missing::Error), &[list, Constant::Int(index).into()], misfit);
        }
        if let Some(rest) = rest {
            self.part(rest, OpKind::Rest { before: before.len() as u32, after: after.len() as u32 }, &[list], misfit);
        }
    }

    /// `tag` is the first field that an earlier arm compared with a literal, which need not be read again.
    fn map_pattern(
        &mut self,
        entries: &[(Literal, PatternId)],
        owner: Operand,
        misfit: Misfit,
        tag: &mut Option<(Symbol, Operand)>,
        span: Span,
    ) {
        // A field is missing from whatever is not a map or a struct, but an index would find a list's item.
        if !matches!(entries.first(), Some((Literal::String(_), _))) {
            let is_keyed = self.ask(OpKind::IsKeyed, &[owner], span);
            self.frame.graph.expect(Test::True, true, is_keyed, misfit.to, span);
        }
        for (index, &(key, pattern)) in entries.iter().enumerate() {
            let span = self.tree.pattern_span(pattern);
            let missing = match self.tree[pattern] {
                _ if misfit.raises => Missing::NoMatch,
                // A null fails the comparison that follows, so a missing key needs no test of its own.
                Pattern::Literal(literal) if literal != Literal::Null => Missing::Null,
                _ => Missing::Absent,
            };
            let value = if let Literal::String(name) = key {
                self.charge_named(Rate::Field, name, span);
                let kind = OpKind::GetField(self.text(name), missing);
                match *tag {
                    _ if index > 0 || missing != Missing::Null => self.frame.graph.value(kind, [owner], span),
                    Some((known, value)) if known == name => value,
                    _ => tag.insert((name, self.frame.graph.value(kind, [owner], span))).1,
                }
            } else {
                self.charge(Rate::Index, span);
                let key = self.literal(key);
                self.frame.graph.value(OpKind::GetIndex(missing), [owner, key], span)
            };
            if missing == Missing::Absent {
                self.frame.graph.expect(Test::Absent, false, value, misfit.to, span);
            }
            self.pattern(pattern, value, misfit);
        }
    }
}
