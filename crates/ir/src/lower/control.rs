//! Conditions, branches, `try` and loops.

use tollgate_cost::Rate;
use tollgate_syntax::Span;
use tollgate_syntax::tree::{Expr, ExprId, PatternId};

use super::{Destination, Label, Lowerer, OpenLoop};
use crate::{BinaryOperator, Constant, Construct, Exit, LocalKind, OpKind, Operand, Test, UnaryOperator};

impl Lowerer<'_> {
    /// Goes to the first label if a condition holds, and else to the second.
    fn condition(&mut self, id: ExprId, [then, otherwise]: [Label; 2]) {
        let (tree, span) = (self.tree, self.tree.span(id));
        crate::with_stack(|| match &tree[id] {
            &Expr::Group(inner) => self.condition(inner, [then, otherwise]),
            &Expr::Unary { operator: UnaryOperator::Not, at, operand } => {
                self.charge(Rate::Operator, at);
                self.condition(operand, [otherwise, then]);
            }
            expr @ (Expr::And(operands) | Expr::Or(operands)) => {
                let Some((&last, before)) = operands.split_last() else { return };
                for &operand in before {
                    let next = self.frame.graph.label();
                    self.condition(
                        operand,
                        if matches!(expr, Expr::And(_)) { [next, otherwise] } else { [then, next] },
                    );
                    self.frame.graph.place(next);
                }
                self.condition(last, [then, otherwise]);
            }
            _ => {
                self.probe_start(id);
                self.charge(Rate::Branch, span);
                let value = self.expr(id);
                self.probe_condition(id, value);
                self.frame.graph.branch(Test::True, [value], [then, otherwise], span);
            }
        });
    }

    /// Goes on if a condition holds, and else to `otherwise`.
    pub(super) fn require(&mut self, condition: ExprId, otherwise: Label) {
        let then = self.frame.graph.label();
        self.condition(condition, [then, otherwise]);
        self.frame.graph.place(then);
    }

    /// `&&` or `||` as a value.
    pub(super) fn logic(&mut self, id: ExprId, destination: Destination) {
        let (otherwise, done, span) = (self.frame.graph.label(), self.frame.graph.label(), self.tree.span(id));
        self.require(id, otherwise);
        self.deliver(Constant::Bool(true).into(), destination, span);
        self.frame.graph.jump(done, span);
        self.frame.graph.place(otherwise);
        self.deliver(Constant::Bool(false).into(), destination, span);
        self.frame.graph.fall_into(done, span);
    }

    pub(super) fn coalesce(&mut self, operands: &[ExprId], destination: Destination, span: Span) {
        let Some((&last, before)) = operands.split_last() else { return };
        let done = self.frame.graph.label();
        for &operand in before {
            let (next, span) = (self.frame.graph.label(), self.tree.span(operand));
            self.probe_start(operand);
            self.charge(Rate::Branch, span);
            let value = match &self.tree[operand] {
                Expr::Chain { head, steps } => self.chain(*head, steps, &mut Some(next), true),
                _ => self.expr(operand),
            };
            self.frame.graph.expect(Test::Null, false, value, next, span);
            self.deliver(value, destination, span);
            self.frame.graph.jump(done, span);
            self.frame.graph.place(next);
        }
        self.probe_start(last);
        self.expr_to(last, destination);
        self.frame.graph.fall_into(done, span);
    }

    pub(super) fn conditional(
        &mut self,
        branches: &[(ExprId, ExprId)],
        otherwise: Option<ExprId>,
        destination: Destination,
        span: Span,
    ) {
        let done = self.frame.graph.label();
        for &(condition, body) in branches {
            let next = self.frame.graph.label();
            self.require(condition, next);
            self.expr_to(body, destination);
            self.frame.graph.jump(done, span);
            self.frame.graph.place(next);
        }
        match otherwise {
            Some(body) => self.expr_to(body, destination),
            None => self.deliver(Operand::NULL, destination, span),
        }
        self.frame.graph.fall_into(done, span);
    }

    /// `try body catch binding handler`
    pub(super) fn guarded(
        &mut self,
        at: Span,
        body: ExprId,
        binding: Option<PatternId>,
        handler: ExprId,
        destination: Destination,
    ) {
        self.charge(Rate::Branch, at);
        let graph = &mut self.frame.graph;
        let (inside, catch, done) = (graph.label(), graph.label(), graph.label());
        graph.fall_into(inside, at);
        let outer = graph.handler.replace(catch);
        self.expr_to(body, destination);
        let graph = &mut self.frame.graph;
        graph.jump(done, at);
        graph.handler = outer;
        graph.place(catch);
        let caught = graph.value(OpKind::Catch { loops: self.frame.loops.len() as u32 }, [], at);
        if let Some(binding) = binding {
            self.destructure(binding, caught);
        }
        self.expr_to(handler, destination);
        self.frame.graph.fall_into(done, at);
    }

    pub(super) fn while_loop(&mut self, at: Span, condition: ExprId, body: ExprId) {
        self.charge(Rate::Loop, at);
        let graph = &mut self.frame.graph;
        let (header, leave, done) = (graph.label(), graph.label(), graph.label());
        graph.effect(OpKind::StartLoop, [], at);
        graph.fall_into(header, at);
        self.frame.loops.push(OpenLoop { again: Exit::Repeat(header.0), done });
        self.require(condition, leave);
        self.loop_body(body, at);
        self.frame.graph.place(leave);
        self.end_loops(1, at);
        self.frame.graph.fall_into(done, at);
    }

    pub(super) fn for_loop(&mut self, at: Span, pattern: PatternId, source: ExprId, body: ExprId) {
        self.charge(Rate::Loop, at);
        let graph = &mut self.frame.graph;
        let (header, pass, done, item) = (graph.label(), graph.label(), graph.label(), graph.local(LocalKind::Slot));
        let state = graph.local(LocalKind::Slot);
        let (exit, dst, operands) = match self.tree[source] {
            Expr::Binary {
                operator: operator @ (BinaryOperator::Range | BinaryOperator::RangeInclusive),
                at,
                lhs,
                rhs,
            } => {
                self.expr_to(lhs, Destination::Slot(item));
                self.charge(Rate::Operator, at);
                let (to, inclusive) = (self.expr(rhs), operator == BinaryOperator::RangeInclusive);
                self.frame.graph.push(OpKind::StartCount { inclusive }, Some(state), [item.into(), to], at);
                (Exit::NextCount { body: pass.0, done: done.0 }, None, [item.into(), state.into()])
            }
            _ => {
                let mut walked = self.expr(source);
                let (graph, span) = (&mut self.frame.graph, self.tree.span(source));
                if walked.local().is_none() {
                    walked = graph.value(OpKind::Copy, [walked], span);
                }
                graph.push(OpKind::StartItems, Some(state), [walked], span);
                (Exit::NextItem { body: pass.0, done: done.0 }, Some(item), [state.into(), walked])
            }
        };
        self.frame.graph.fall_into(header, at);
        self.charge(Rate::Pass, at);
        self.frame.graph.exit(exit, dst, operands, at);
        self.frame.graph.place(pass);
        self.frame.loops.push(OpenLoop { again: Exit::Jump(header.0), done });
        self.note_pattern(pattern, Construct::LoopPattern);
        self.destructure(pattern, item.into());
        self.holding(2, |this| this.loop_body(body, at));
        self.frame.graph.place(done);
    }

    fn loop_body(&mut self, body: ExprId, at: Span) {
        self.expr_to(body, Destination::Nowhere);
        self.next_pass(at);
        self.frame.loops.pop();
    }

    pub(super) fn next_pass(&mut self, span: Span) {
        let Some(&OpenLoop { again, .. }) = self.frame.loops.last() else { return };
        if matches!(again, Exit::Repeat(_)) {
            self.charge(Rate::Pass, span);
        }
        self.frame.graph.exit(again, None, [], span);
    }

    pub(super) fn leave_loop(&mut self, span: Span) {
        let Some(&OpenLoop { done, .. }) = self.frame.loops.last() else { return };
        self.end_loops(1, span);
        self.frame.graph.jump(done, span);
    }
}
