//! Blocks, declarations and assignments.

use tollgate_cost::Rate;
use tollgate_syntax::tree::{Block, Expr, ExprId, Function, Literal, PatternId, Statement, StepKind};
use tollgate_syntax::{Diagnostic, Span};

use super::{Destination, Lowerer};
use crate::resolve::{Declared, Meaning};
use crate::{BinaryOperator, Constant, Construct, Missing, ModuleId, OpKind, Operand, Probe, Test};

/// Methods whose like in other languages change their receiver.
const COPYING_METHODS: [&str; 8] = ["sorted", "sorted_by", "reversed", "filter", "upper", "lower", "trim", "replace"];

impl Lowerer<'_> {
    pub(super) fn block(&mut self, block: &Block, destination: Destination) {
        for statement in &block.statements {
            if let Statement::Function(function) = statement {
                self.declare_function(function, true);
            }
        }
        let (statements, last) = match block.statements.split_last() {
            Some((&Statement::Expr(last), before)) => (before, Some(last)),
            _ => (&block.statements[..], None),
        };
        statements.iter().for_each(|statement| self.statement(statement));
        match last {
            Some(last) => {
                self.probe_start(last);
                self.expr_to(last, destination);
            }
            None => self.deliver(Operand::NULL, destination, block.span),
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            &Statement::Let { pattern, value, .. } => {
                self.probe(Probe::Start, &[], self.tree.pattern_span(pattern).to(self.tree.span(value)));
                self.charge(Rate::Binding, self.tree.pattern_span(pattern));
                let value = self.expr(value);
                self.note_pattern(pattern, Construct::BindingPattern);
                self.destructure(pattern, value);
            }
            &Statement::LazyLet { name, value } => {
                self.probe(Probe::Start, &[], name.span);
                self.charge(Rate::Binding, name.span);
                self.define_closure(value, &[], name.span);
            }
            Statement::Function(function) => self.declare_function(function, false),
            Statement::Struct { methods, .. } => {
                methods.iter().for_each(|method| self.body(method.body, &method.parameters));
            }
            Statement::Import { path, alias } => {
                // Only in a draft can it be missing.
                if let Some(&module) = self.imports.get(&alias.span.start) {
                    self.import(module, path.span);
                }
            }
            &Statement::Expr(expr) => {
                self.probe_start(expr);
                self.expr_to(expr, Destination::Nowhere);
            }
        }
    }

    /// Lowers a `fn` if its time has come: on entry to its block, or at its declaration.
    fn declare_function(&mut self, function: &Function, on_entry: bool) {
        let resolved = self.resolution.body(function.body);
        match resolved.variable {
            _ if resolved.hoisted != on_entry => {}
            Some(_) => self.define_closure(function.body, &function.parameters, function.name.span),
            None => self.body(function.body, &function.parameters),
        }
    }

    fn define_closure(&mut self, body: ExprId, parameters: &[PatternId], span: Span) {
        let closure = self.closure(body, parameters, span);
        if let Some(variable) = self.resolution.body(body).variable {
            self.define(variable, closure);
        }
    }

    /// Runs a module, unless an earlier import has.
    fn import(&mut self, module: ModuleId, span: Span) {
        let module = &self.program.modules[module.index()];
        let (entry, ran) = (module.entry, module.ran);
        self.charge(Rate::Call, span);
        let graph = &mut self.frame.graph;
        let (has_run, done) = (graph.value(OpKind::IsDefined(ran), [], span), graph.label());
        graph.expect(Test::True, false, has_run, done, span);
        graph.value(OpKind::CallFunction(entry), [], span);
        graph.effect(OpKind::DefineGlobal(ran), [Constant::Bool(true).into()], span);
        graph.fall_into(done, span);
    }

    pub(super) fn assign(&mut self, operator: Option<BinaryOperator>, at: Span, place: ExprId, value: ExprId) {
        let (tree, span) = (self.tree, self.tree.span(place));
        let new_value = |this: &mut Self, old: &dyn Fn(&mut Self) -> Operand| match operator {
            Some(operator) => {
                let old = old(this);
                this.binary(operator, at, old, value)
            }
            None => this.expr(value),
        };
        let Expr::Chain { head, steps } = &tree[place] else {
            let meaning = self.resolution.name(place);
            self.charge(Rate::Binding, at);
            if let (None, Some(slot)) = (operator, self.slot(meaning)) {
                self.expr_to(value, Destination::Slot(slot));
                return self.probe(Probe::Binding, &[slot.into()], span);
            }
            let value = new_value(self, &|this| this.read(meaning, span));
            self.write(meaning, value, span);
            return self.probe(Probe::Binding, &[value], span);
        };
        let Some((last, before)) = steps.split_last() else { return };
        let (owner, span) = (self.chain(*head, before, &mut None, false), last.span);
        self.note(span, Construct::Assigned);
        if before.is_empty() {
            self.note_operand(span, *head);
        }
        match last.kind {
            StepKind::Field(name) => {
                let text = self.text(name);
                self.charge_named(Rate::Field, name, span);
                let value = new_value(self, &|this| {
                    this.charge_named(Rate::Field, name, span);
                    this.frame.graph.value(OpKind::GetField(text, Missing::Error), [owner], span)
                });
                self.frame.graph.effect(OpKind::SetField(text), [owner, value], span);
                self.probe(Probe::Binding, &[value], tree.span(place));
            }
            StepKind::Index(index) => {
                self.charge(Rate::Index, span);
                let key = self.expr(index);
                let value = new_value(self, &|this| {
                    this.charge(Rate::Index, span);
                    this.frame.graph.value(OpKind::GetIndex(Missing::Error), [owner, key], span)
                });
                self.frame.graph.effect(OpKind::SetIndex, [owner, key, value], span);
                self.probe(Probe::Binding, &[value], tree.span(place));
            }
            StepKind::Call(_) | StepKind::Method(..) => {}
        }
    }

    /// Deals with an expression whose value nothing uses.
    pub(super) fn discard(&mut self, id: ExprId) {
        let span = self.tree.span(id);
        let (only_reads, help) = match &self.tree[id] {
            Expr::Name(_) | Expr::Literal(_) => (true, None),
            Expr::Binary { operator: BinaryOperator::Equal, .. } => (false, Some("to assign, write `=`")),
            Expr::Chain { head, steps } => match steps.last().map(|step| &step.kind) {
                Some(StepKind::Field(_) | StepKind::Index(_)) => {
                    (steps.len() == 1 && matches!(self.resolution.name(*head), Meaning::Member(_)), None)
                }
                Some(&StepKind::Method(name, _)) if COPYING_METHODS.contains(&&self.tree[name]) => {
                    (false, Some("the method gives a new value, and leaves its receiver as it is"))
                }
                _ => return,
            },
            Expr::Binary { .. } | Expr::Unary { .. } | Expr::Format(_) | Expr::List(_) | Expr::Map(_) => (false, None),
            Expr::Lambda { .. } | Expr::Lazy(_) => (false, None),
            _ => return,
        };
        if only_reads {
            self.charge(Rate::Binding, span);
        }
        let forces = matches!(self.resolution.name(id), Meaning::Variable(variable, _)
            if self.resolution.variables[variable.index()].declared == Declared::Lazy);
        if !forces && !matches!(self.tree[id], Expr::Literal(Literal::Null)) {
            let warning = Diagnostic::warning(span, "this value is never used").with_label(span, "thrown away");
            self.reports.warn(Diagnostic { help: help.map(str::to_owned), ..warning });
        }
    }
}
