//! Chains of operators and of steps. A broken one has an operator or a dot at the start of each further line.

use tollgate_syntax::tree::{BinaryOperator, Expr, ExprId, Link, Step, StepKind};

use super::{Gap, Writer};
use crate::layout::{Break, Item, Tail};

fn is_call(step: &Step) -> bool {
    matches!(step.kind, StepKind::Call(_) | StepKind::Method(..))
}

fn is_range(operator: BinaryOperator) -> bool {
    matches!(operator, BinaryOperator::Range | BinaryOperator::RangeInclusive)
}

impl Writer<'_> {
    /// `a && b && c`, and the like with `||` and `??`.
    pub(super) fn logical(&mut self, id: ExprId, operands: &[ExprId]) {
        let [first, rest @ ..] = operands else { return };
        if matches!(self.tree[id], Expr::Coalesce(_)) && rest.len() == 1 {
            self.expr(*first);
            self.open_indented();
        } else {
            self.gap(Gap::Nothing);
            self.open_indented();
            self.expr(*first);
        }
        self.operands(rest.iter().copied());
    }

    /// Each run of operators of one precedence is a group, inside those of the looser operators that follow it.
    pub(super) fn binary(&mut self, id: ExprId) {
        let (first, links) = self.tree.spine(id);
        let precedence = |&(_, at, _): &Link| self.ahead(self.distance_to(at.start)).kind.precedence();
        let runs: Vec<_> = links.chunk_by(|one, next| precedence(one) == precedence(next)).collect();
        let can_break = |run: &[Link]| !is_range(run[0].0) && run[0].0 != BinaryOperator::Power;
        // A lone operator may follow a broken operand on its last line, as in `) > 0`.
        let is_lone = links.len() == 1;
        self.gap(Gap::Nothing);
        runs.iter().filter(|run| can_break(run) && !is_lone).for_each(|_| self.open_indented());
        self.expr(first);
        for run in runs {
            if can_break(run) {
                if is_lone {
                    self.open_indented();
                }
                self.operands(run.iter().map(|&(.., operand)| operand));
                continue;
            }
            for &(operator, _, operand) in run {
                if is_range(operator) {
                    self.word()
                } else {
                    self.spaced_word()
                }
                self.expr(operand);
            }
        }
    }

    /// Writes each operand after its operator, and closes the group.
    fn operands(&mut self, operands: impl ExactSizeIterator<Item = ExprId>) {
        let count = operands.len();
        for (index, operand) in operands.enumerate() {
            self.gap_before_operator(Break::Line);
            self.word_then_space();
            if index + 1 == count
                && let Some(tail) = self.as_tail(operand)
            {
                self.layout.begin_tail(if count == 1 { tail } else { Tail::IfSpread });
            }
            self.expr(operand);
        }
        self.layout.push(Item::Outdent);
        self.layout.close();
    }

    /// Whether an expression that comes last may run over several lines while all before it stays on one.
    fn as_tail(&self, id: ExprId) -> Option<Tail> {
        match &self.tree[id] {
            _ if self.is_bracketed(id) => Some(Tail::Always),
            Expr::If { .. } | Expr::Try { .. } | Expr::While { .. } | Expr::For { .. } => Some(Tail::IfSpread),
            Expr::Chain { steps, .. } if steps.iter().position(is_call) == Some(steps.len() - 1) => {
                let last = steps.last()?;
                let name = self.distance_to(last.span.start);
                let is_broken =
                    matches!(last.kind, StepKind::Method(..)) && (self.starts_line(name - 1) || self.starts_line(name));
                (!is_broken).then_some(Tail::IfSpread)
            }
            _ => None,
        }
    }

    /// A chain can break before its first method, and at each dot after a call. It does so only if it has two calls or
    /// more, or where the author broke it.
    pub(super) fn chain(&mut self, head: ExprId, steps: &[Step]) {
        let has_calls = steps.iter().filter(|step| is_call(step)).count() > 1;
        let (mut is_open, mut follows_call, mut has_had_call) = (false, false, false);
        self.expr(head);
        for (index, step) in steps.iter().enumerate() {
            let is_joint = match step.kind {
                StepKind::Method(..) => follows_call || !has_had_call,
                StepKind::Field(_) => follows_call,
                StepKind::Index(_) | StepKind::Call(_) => false,
            };
            if is_joint && (has_calls || self.is_at_line_end()) {
                if !std::mem::replace(&mut is_open, true) {
                    self.open_indented();
                }
                self.gap_before_operator(Break::Soft);
            }
            self.words_up_to(step.span.start);
            match &step.kind {
                StepKind::Field(_) => self.word(),
                &StepKind::Index(key) => self.enclosed(key),
                StepKind::Call(arguments) | StepKind::Method(_, arguments) => {
                    if let StepKind::Method(..) = step.kind {
                        self.word();
                    }
                    if is_open && index + 1 == steps.len() {
                        self.layout.begin_tail(Tail::IfSpread);
                    }
                    self.arguments(arguments);
                }
            }
            follows_call = is_call(step) || follows_call && matches!(step.kind, StepKind::Index(_));
            has_had_call |= follows_call;
        }
        if is_open {
            self.layout.push(Item::Outdent);
            self.layout.close();
        }
    }

    fn arguments(&mut self, arguments: &[ExprId]) {
        let tree = self.tree;
        self.list(arguments, |this, &argument| match &tree[argument] {
            _ if arguments.last() != Some(&argument) => this.expr(argument),
            &Expr::Lambda { ref parameters, body } => {
                this.lambda_head(parameters);
                if let Some(tail) = this.as_tail(body).filter(|_| this.loose_comments() == 0 && !this.is_table(body)) {
                    this.layout.begin_tail(tail);
                }
                this.value(body, true);
            }
            _ => {
                if let Some(tail) = this.as_tail(argument) {
                    this.layout.begin_tail(tail);
                }
                this.expr(argument);
            }
        });
    }
}
