//! Fields, indexes and calls.

use std::iter::once;

use tollgate_cost::{Builtin, Rate};
use tollgate_syntax::Span;
use tollgate_syntax::tree::{Expr, ExprId, Step, StepKind};

use super::{Label, Lowerer};
use crate::resolve::Meaning;
use crate::{Constant, Construct, LocalKind, Missing, OpKind, Operand, Test};

impl Lowerer<'_> {
    /// Evaluates a chain, to null if a `?.` cuts it short.
    pub(super) fn whole_chain(&mut self, head: ExprId, steps: &[Step], span: Span) -> Operand {
        let mut skip = None;
        let value = self.chain(head, steps, &mut skip, false);
        let Some(skip) = skip else { return value };
        let graph = &mut self.frame.graph;
        let (slot, done) = (graph.local(LocalKind::Slot), graph.label());
        graph.copy(slot, value, span);
        graph.jump(done, span);
        graph.place(skip);
        graph.copy(slot, Operand::NULL, span);
        graph.fall_into(done, span);
        slot.into()
    }

    /// Evaluates a chain. An optional step that finds nothing goes to `skip`, which is made if it is needed.
    /// With `lenient`, as to the left of `??`, every field and index is optional.
    pub(super) fn chain(
        &mut self,
        head: ExprId,
        mut steps: &[Step],
        skip: &mut Option<Label>,
        lenient: bool,
    ) -> Operand {
        if let Some(first) = steps.first() {
            self.note_operand(first.span, head);
        }
        let mut value = match (self.resolution.name(head), steps) {
            (member @ Meaning::Member(_), [first, rest @ ..]) => {
                steps = rest;
                let value = self.read(member, first.span);
                match &first.kind {
                    StepKind::Method(_, arguments) => self.call(value, arguments, first.span),
                    _ => value,
                }
            }
            _ => self.expr(head),
        };
        for (index, step) in steps.iter().enumerate() {
            let span = step.span;
            let missing = match step.optional || lenient {
                false => Missing::Error,
                true if index + 1 == steps.len() => Missing::Null,
                true => Missing::Absent,
            };
            let reads_member = matches!(step.kind, StepKind::Field(_) | StepKind::Index(_));
            if reads_member && missing == Missing::Error && steps.get(index + 1).is_some_and(|next| next.optional) {
                self.note(span, Construct::BeforeOptional);
            }
            value = match &step.kind {
                &StepKind::Field(name) => {
                    self.charge_named(Rate::Field, name, span);
                    let kind = OpKind::GetField(self.text(name), missing);
                    let field = self.frame.graph.value(kind, [value], span);
                    self.skip_if_absent(field, missing, skip, span)
                }
                &StepKind::Index(key) => {
                    self.charge(Rate::Index, span);
                    // The key of a null is not evaluated.
                    if missing != Missing::Error && !matches!(self.tree[key], Expr::Literal(_)) {
                        let graph = &mut self.frame.graph;
                        let skip = *skip.get_or_insert_with(|| graph.label());
                        graph.expect(Test::Null, false, value, skip, span);
                    }
                    let key = self.holding(1, |this| this.expr(key));
                    let item = self.frame.graph.value(OpKind::GetIndex(missing), [value, key], span);
                    self.skip_if_absent(item, missing, skip, span)
                }
                StepKind::Call(arguments) => {
                    // The name of the callee tells more than its brackets.
                    let span = if index == 0 { self.tree.span(head).to(span) } else { span };
                    self.call(value, arguments, span)
                }
                StepKind::Method(name, arguments) => {
                    self.charge_named(Rate::Call, *name, span);
                    self.frame.graph.charge(self.price(Rate::Argument, arguments.len()), span);
                    let (name, missing) =
                        (self.text(*name), if step.optional { Missing::Absent } else { Missing::Error });
                    let method = self.frame.graph.value(OpKind::FindMethod(name, missing), [value], span);
                    self.skip_if_absent(method, missing, skip, span);
                    let arguments = self.holding(2, |this| this.operands(arguments.iter().copied()));
                    self.frame.graph.value(OpKind::CallFound(name), [method, value].into_iter().chain(arguments), span)
                }
            };
        }
        value
    }

    fn skip_if_absent(&mut self, value: Operand, missing: Missing, skip: &mut Option<Label>, span: Span) -> Operand {
        if missing == Missing::Absent {
            let graph = &mut self.frame.graph;
            let skip = *skip.get_or_insert_with(|| graph.label());
            graph.expect(Test::Absent, false, value, skip, span);
        }
        value
    }

    fn call(&mut self, callee: Operand, arguments: &[ExprId], span: Span) -> Operand {
        if let Operand::Constant(Constant::Builtin(Builtin::Min | Builtin::Max)) = callee {
            self.note(span, Construct::Extreme);
        }
        let (program, count) = (&*self.program, arguments.len());
        let (call, each) = (self.price(Rate::Call, 1), self.price(Rate::Argument, count));
        let (kind, price) = match callee {
            Operand::Constant(Constant::Function(id)) if program[id].parameters as usize == count => {
                (OpKind::CallFunction(id), call + each)
            }
            Operand::Constant(Constant::Struct(id)) if program[id].fields.len() == count => {
                (OpKind::NewStruct(id), self.price(Rate::Literal, 1) + self.price(Rate::Item, count))
            }
            Operand::Constant(Constant::Builtin(builtin))
                if !matches!(builtin, Builtin::Budget | Builtin::Spawn) && builtin.takes(count) =>
            {
                let kind = if builtin == Builtin::Force { OpKind::Force } else { OpKind::CallBuiltin(builtin) };
                (kind, program.prices.base(builtin) + each)
            }
            _ => (OpKind::Call, call + each),
        };
        self.frame.graph.charge(price, span);
        if kind == OpKind::CallBuiltin(Builtin::Assert) {
            return self.assertion(arguments, span);
        }
        let arguments = self.holding(1, |this| this.operands(arguments.iter().copied()));
        self.frame.graph.value(kind, once(callee).filter(|_| kind == OpKind::Call).chain(arguments), span)
    }
}
