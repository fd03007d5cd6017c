//! Warns of calls that have the wrong number of arguments, where the callee is known.
//!
//! It is a warning because the language makes such a call a `type` error of the run, which a script may catch.

use tollgate_syntax::tree::{ExprId, Step, StepKind, Symbol};
use tollgate_syntax::{Diagnostic, Span};

use super::{Meaning, Resolver};
use crate::{Arity, Constant, Export};

/// A call of a function that no variable holds.
pub(super) struct KnownCall {
    callee: Constant,
    name: Symbol,
    span: Span,
    arguments: usize,
}

impl Resolver<'_> {
    /// Notes the call that a chain begins with. A function's parameters are counted only once its body is reached.
    pub(super) fn note_call(&mut self, head: ExprId, name: Symbol, step: &Step) {
        let (callee, name, arguments) = match (self.out.name(head), &step.kind) {
            (Meaning::Export(Export::Constant(callee)), StepKind::Call(arguments)) => (callee, name, arguments),
            (Meaning::Member(Export::Constant(callee)), StepKind::Method(name, arguments)) => {
                (callee, *name, arguments)
            }
            _ => return,
        };
        self.calls.push(KnownCall {
            callee,
            name,
            span: self.tree.span(head).to(step.span),
            arguments: arguments.len(),
        });
    }

    pub(super) fn warn_of_wrong_counts(&mut self) {
        for &KnownCall { callee, name, span, arguments } in &self.calls {
            let program = self.outer.program;
            let parameters = match callee {
                Constant::Function(id) => Some(Arity::exactly(self.additions.parameters(program, id))),
                Constant::Struct(id) => Some(Arity::exactly(self.additions.fields(program, id))),
                Constant::Host(id) => self.outer.host.arity(id),
                _ => None,
            };
            let message = match (callee, parameters) {
                (Constant::Builtin(builtin), _) if !builtin.takes(arguments) => {
                    format!("`{}` cannot take {}", builtin.signature(), Arity::exactly(arguments))
                }
                (_, Some(wanted)) if !wanted.takes(arguments) => {
                    format!("{} takes {wanted}, not {arguments}", self.quoted(name))
                }
                _ => continue,
            };
            self.reports.warn(Diagnostic::warning(span, message).with_label(span, "this fails if it is reached"));
        }
    }
}
