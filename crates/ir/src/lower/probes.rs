//! What lets a run be explained: the operands that a failed `assert` shows, and the probes of a program that has them.
//!
//! Neither has a price, nor counts toward the size of a frame, so neither changes a cost.

use tollgate_syntax::Span;
use tollgate_syntax::tree::{Expr, ExprId, StepKind};

use super::Lowerer;
use crate::{BinaryOperator, OpKind, Operand, Probe};

/// A comparison that has been evaluated.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub(super) truth: Operand,
    pub(super) sides: [Operand; 2],
}

fn compares(operator: BinaryOperator) -> bool {
    use BinaryOperator::*;
    matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | In | NotIn)
}

impl Lowerer<'_> {
    /// Adds a probe, if the program is to have them.
    pub(super) fn probe(&mut self, probe: Probe, values: &[Operand], span: Span) {
        if self.program.has_probes {
            self.frame.graph.effect(OpKind::Probe(probe), values.iter().copied(), span);
        }
    }

    /// Marks the start of something that a run may pass by. A block is marked statement by statement.
    pub(super) fn probe_start(&mut self, id: ExprId) {
        if !matches!(self.tree[id], Expr::Block(_)) {
            self.probe(Probe::Start, &[], self.tree.span(id));
        }
    }

    /// Shows the value of a condition, unless it is plain to see or is shown with more detail already.
    pub(super) fn probe_condition(&mut self, id: ExprId, value: Operand) {
        let is_shown = match &self.tree[id] {
            Expr::Literal(_) => true,
            &Expr::Binary { operator, .. } => compares(operator),
            Expr::Chain { steps, .. } => steps.last().is_some_and(
                |last| matches!(last.kind, StepKind::Method(name, _) if matches!(&self.tree[name], "any" | "all")),
            ),
            _ => false,
        };
        if !is_shown {
            self.probe(Probe::Condition, &[value], self.tree.span(id));
        }
    }

    /// Evaluates an expression if it is a comparison, in parentheses or not; for any other, does nothing.
    pub(super) fn comparison(&mut self, mut id: ExprId) -> Option<Comparison> {
        while let Expr::Group(inner) = self.tree[id] {
            id = inner;
        }
        let Expr::Binary { operator, at, lhs, rhs } = self.tree[id] else { return None };
        // Comparisons cannot be chained, so the recursion is no deeper than the source nests.
        let lhs = compares(operator).then(|| self.expr(lhs))?;
        let (truth, rhs) = self.binary_and_right(operator, at, lhs, rhs);
        self.probe(Probe::Condition, &[truth, lhs, rhs], self.tree.span(id));
        Some(Comparison { truth, sides: [lhs, rhs] })
    }

    /// A call of `assert` that has paid its price.
    pub(super) fn assertion(&mut self, arguments: &[ExprId], span: Span) -> Operand {
        let (mut kind, mut operands) = (OpKind::CallBuiltin(tollgate_cost::Builtin::Assert), crate::Operands::new());
        self.holding(1 + arguments.len(), |this| {
            if let Some(Comparison { truth, sides }) = this.comparison(arguments[0]) {
                kind = OpKind::AssertComparison;
                operands.extend(sides.into_iter().chain([truth]));
            } else {
                let truth = this.expr(arguments[0]);
                this.probe_condition(arguments[0], truth);
                operands.push(truth);
            }
            operands.extend(arguments[1..].iter().map(|&message| this.expr(message)));
        });
        self.frame.graph.value(kind, operands, span)
    }
}
