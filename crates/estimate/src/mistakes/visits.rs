//! The hooks by which the analysis shows each operation, branch and callback, and how it goes on after a finding.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tollgate_cost::{Builtin, Walk};
use tollgate_ir::{BinaryOperator, Block, BlockId, Exit, FunctionId, Local, Op, OpKind, Operand, Span, Test};

use super::super::Analysis;
use super::Inspector;
use super::guards::Asks;
use super::uses::Usage;
use super::verdicts::{Finding, Remedy, Topic};
use crate::domain::{Atom, Callable, Kinds, State, Value};
use crate::reason::Reason;

/// The steps of putting a finding into words, which also keeps their memory in proportion to the allowance.
const FINDING_STEPS: usize = 400;

/// The steps that stand for the memory which is kept of each field that is read.
const READ_STEPS: usize = 32;

/// How the function that is being analysed was reached.
#[derive(Clone, Copy, Default)]
pub(super) struct Caller {
    /// A hash of the places of all the calls in progress, with how many they are and the place of the last.
    pub chain: u64,
    pub depth: u32,
    pub site: Option<Span>,
    /// Whether a `try` of the script's would catch a failure.
    pub is_caught: bool,
    /// Whether this is inside a pass of a loop.
    pub is_repeated: bool,
    /// Whether a later pass can come here again.
    pub recurs: bool,
    /// Whether no run comes here.
    pub is_dead: bool,
    /// Whether this is a branch of the top level that was written for the same input as those which runs do come to.
    pub fits_schema: bool,
    /// What the arguments depend on.
    pub asks: Asks,
}

/// One operation, with what is known of its operands this time.
#[derive(Clone, Copy)]
pub(super) struct Visit<'v, 'a> {
    pub analysis: &'v Analysis<'a>,
    pub inspector: &'v Inspector<'a>,
    pub state: &'v State,
    pub function: FunctionId,
    pub span: Span,
    pub caller: Caller,
    /// The operands as the graph names them. A value that a builtin hands to a callback has no such name.
    pub written: &'v [Operand],
    pub operands: &'v [Value],
}

impl<'a> Visit<'_, 'a> {
    pub fn spend(&self, steps: usize) {
        self.analysis.context.allowance.spend(steps);
    }

    /// Notes how the visit went, and says how to go on if there is a finding that is believed.
    fn judge(&self, topic: Topic, finding: Option<Finding>) -> Option<Remedy> {
        let (inspector, verdicts) = (self.inspector, &mut *self.inspector.verdicts.borrow_mut());
        if !self.analysis.context.step(if finding.is_some() { FINDING_STEPS } else { 1 }) {
            inspector.is_cut_short.set(true);
            return None;
        }
        let Some(finding) = finding else {
            verdicts.clear(self.span, topic, self.caller);
            return None;
        };
        verdicts.accuse((self.span, topic), self.caller, finding, inspector.is_lost.get())
    }
}

pub(super) fn is_call(kind: OpKind) -> bool {
    matches!(
        kind,
        OpKind::Call | OpKind::CallFunction(_) | OpKind::CallFound(_) | OpKind::CallMethod(_) | OpKind::Force
    )
}

/// Whether an operation gives a whole number, where no bound has had a use for knowing that.
fn gives_whole(kind: OpKind, operands: &[Value]) -> bool {
    let last = operands.last().filter(|last| !last.may_be(Kinds::FRACTION)).and_then(|last| last.number.as_deref());
    match kind {
        OpKind::CallBuiltin(Builtin::Div) => true,
        OpKind::CallBuiltin(Builtin::Round | Builtin::RoundEven | Builtin::Floor | Builtin::Ceil | Builtin::Trunc) => {
            operands.len() == 1 || last.is_some_and(|digits| digits.high() <= 0.0)
        }
        OpKind::Binary(BinaryOperator::Power) => {
            !operands[0].may_be(Kinds::FRACTION) && last.is_some_and(|it| it.high() >= 0.0)
        }
        _ => false,
    }
}

/// Whether a value may be a container or a function of the script's.
fn is_own(value: &Value) -> bool {
    let is_foreign =
        |atom: &Atom| matches!(atom, Atom::Tree(_) | Atom::Unknown(_) | Atom::Callable(Callable::Builtin(_)));
    !value.atoms.iter().all(is_foreign)
}

/// Whether a call of this may be one of a builtin that calls back for each item.
fn is_walk(callee: &Value) -> bool {
    let is_walk = |at: u8| Builtin::ALL[usize::from(at)].walk().is_some();
    callee.atoms.iter().any(|atom| matches!(*atom, Atom::Callable(Callable::Builtin(at)) if is_walk(at)))
}

impl<'a> Analysis<'a> {
    pub(super) fn inspector(&self) -> &Inspector<'a> {
        self.inspector.as_deref().expect("the hooks are called only while there is one")
    }

    fn usage(&self) -> Option<Usage<'_, 'a>> {
        Some(Usage { analysis: self, uses: self.inspector().uses.as_ref()? })
    }

    /// What stands in for a value that a mistake has left undefined, or that comes from nobody knows where.
    pub(super) fn anything(&self) -> Value {
        Value::unknown(&self.context.cause(Reason::Computed))
    }

    fn visit<'v>(
        &'v self,
        (function, block): (FunctionId, BlockId),
        state: &'v State,
        written: &'v [Operand],
        operands: &'v [Value],
    ) -> Visit<'v, 'a> {
        let (inspector, span) = (self.inspector(), self.place.get().span);
        let mut caller = inspector.caller.get();
        caller.is_caught |= self.program[function].blocks[block.index()].handler.is_some();
        caller.is_repeated |= inspector.coverage.borrow().is_in_loop(function, block);
        caller.recurs |= inspector.coverage.borrow().recurs(function, block);
        Visit { analysis: self, inspector, state, function, span, caller, written, operands }
    }

    /// The value with which the analysis goes on.
    fn remedied(&self, state: &mut State, remedy: Option<Remedy>, value: Value) -> Value {
        match remedy {
            Some(Remedy::Unknown) => self.anything(),
            Some(Remedy::Instead(value)) => value,
            Some(Remedy::Present(subject)) => {
                let present = subject.without(Kinds::ABSENT);
                let narrower = self.supposing(state, Test::Null, &present, false);
                narrower.into_iter().for_each(|narrower| *state = narrower);
                value
            }
            Some(Remedy::None) | None => value,
        }
    }

    /// Does an operation in place of the analysis. It gives the value, and whether any failure has been recorded.
    pub(in super::super) async fn inspect(
        &self,
        at: (FunctionId, BlockId),
        op: &Op,
        built: Option<Local>,
        state: &mut State,
        operands: &[Value],
    ) -> (Value, bool) {
        let inspector = self.inspector();
        if let Some(usage) = self.usage() {
            return Box::pin(usage.operation(op, built, state, operands)).await;
        }
        let is_call = is_call(op.kind);
        let is_assert = matches!(op.kind, OpKind::CallBuiltin(Builtin::Assert) | OpKind::AssertComparison);
        let outer = std::mem::take(&mut inspector.guards.borrow_mut().asked);
        let (caller, asks) = {
            let visit = self.visit(at, state, &op.operands, operands);
            (visit.caller, visit.asks_of_operands())
        };
        let mut value = if is_call {
            let visit = self.visit(at, state, &op.operands, operands);
            match visit.judge(Topic::Operation, visit.call(op.kind)) {
                Some(Remedy::Unknown) => {
                    inspector.has_guessed.set(true);
                    inspector.is_lost.set(inspector.is_lost.get() || operands.iter().any(is_own));
                    self.anything()
                }
                remedy => {
                    let instead = self.remedied(state, remedy, Value::never());
                    let value = self.follow_call(op, Caller { asks, ..caller }, state, operands).await;
                    if instead.is_never() { value } else { instead }
                }
            }
        } else {
            let mut value = self.identified(self.operate(state, op.kind, operands, built));
            if value.may_be(Kinds::FRACTION) && gives_whole(op.kind, operands) {
                value.kinds = value.kinds.without(Kinds::FRACTION);
            }
            let visit = self.visit(at, state, &op.operands, operands);
            let topic = match op.kind {
                OpKind::GetField(..) | OpKind::FindMethod(..) => Topic::Member,
                _ => Topic::Operation,
            };
            let remedy = if op.kind.is_pure() { None } else { visit.judge(topic, visit.operation(op.kind, &value)) };
            if matches!((op.kind, &remedy), (OpKind::FindMethod(..), Some(Remedy::Unknown))) {
                inspector.has_guessed.set(true);
            } else if op.kind == OpKind::CallBuiltin(Builtin::Type) {
                inspector.asks_types.set(true);
            } else if matches!(op.kind, OpKind::GetField(..) | OpKind::GetIndex(_)) {
                self.context.allowance.spend(READ_STEPS);
            }
            self.remedied(state, remedy, value)
        };
        let is_meant_to_end = is_call || caller.is_caught || is_assert;
        if value.is_never() && (caller.is_dead && caller.depth == 0 || !is_meant_to_end) {
            value = self.anything();
        }
        // What stands in for a mistake can change only what it is given. Any other unknown value may be the script's own.
        if state.chaos.take().is_some() && (!inspector.has_guessed.get() || operands.iter().any(is_own)) {
            inspector.is_lost.set(true);
        }
        if self.context.allowance.is_spent() {
            inspector.is_cut_short.set(true);
        }
        if is_assert {
            state.answers = state.answers.with(asks, true);
            inspector.guards.borrow_mut().waived |= if caller.is_repeated { asks } else { 0 };
        }
        let visit = self.visit(at, state, &op.operands, operands);
        visit.pass_asks_on(op, asks, outer, &value);
        visit.note_made(op.kind, &value);
        visit.note_sighting(op, &value);
        (value, is_call)
    }

    pub(super) async fn follow_call(&self, op: &Op, caller: Caller, state: &mut State, operands: &[Value]) -> Value {
        let (inspector, answers) = (self.inspector(), state.answers);
        let is_builtin = matches!(op.kind, OpKind::CallFound(_))
            && operands[0].atoms.iter().all(|atom| matches!(atom, Atom::Callable(Callable::Builtin(_))));
        let is_import = matches!(op.kind, OpKind::CallFunction(id) if self.is_top_level(id));
        if inspector.is_shallow && !is_builtin && !is_import {
            return self.anything();
        }
        let is_walk = matches!(op.kind, OpKind::CallFound(_)) && is_walk(&operands[0]);
        let outer = inspector.caller.replace(Caller {
            chain: FxBuildHasher.hash_one((caller.chain, op.span)),
            depth: caller.depth + 1,
            site: Some(op.span),
            // A thunk's body runs once, however often it is forced.
            is_repeated: op.kind != OpKind::Force && (caller.is_repeated || is_walk),
            recurs: op.kind != OpKind::Force && (caller.recurs || is_walk),
            ..caller
        });
        let value = match op.kind {
            OpKind::CallFunction(id) => Box::pin(self.call_function(state, id, operands.to_vec())).await,
            kind => Box::pin(self.call(state, kind, operands)).await,
        };
        inspector.caller.set(outer);
        state.answers = answers.and_then(state.answers);
        value
    }

    /// Looks at the way out of a block, and gives what its test depends on.
    pub(in super::super) fn inspect_exit(
        &self,
        at: (FunctionId, BlockId),
        block: &Block,
        state: &mut State,
        operands: &mut [Value],
    ) -> Asks {
        if let Some(usage) = self.usage() {
            usage.exit(block.exit.kind, state, operands);
            return 0;
        }
        let visit = self.visit(at, state, &block.exit.operands, operands);
        let (asks, inspector) = (visit.asks_of_operands(), visit.inspector);
        inspector.coverage.borrow_mut().finish(at);
        let is_in_own_loop = inspector.coverage.borrow().is_in_loop(at.0, at.1);
        let remedy = match block.exit.kind {
            Exit::Branch { test: Test::True, .. } => visit.judge(Topic::Condition, visit.condition()),
            Exit::Branch { test: Test::List { .. }, otherwise, .. } => {
                inspector.asks_types.set(inspector.asks_types.get() || operands[0].sole().is_none());
                let way_out = &self.program[at.0].blocks[otherwise.index()].exit;
                let must_fit = way_out.kind == Exit::NoMatch && way_out.span == block.exit.span;
                must_fit.then(|| visit.judge(Topic::Condition, visit.list_pattern())).flatten()
            }
            Exit::Return if at.0 == self.question.entry => {
                visit.judge(Topic::Result, visit.result());
                None
            }
            _ => None,
        };
        if block.exit.kind == Exit::Throw && visit.caller.is_repeated
            || block.exit.kind == Exit::Return && is_in_own_loop
        {
            inspector.guards.borrow_mut().waived |= state.answers.asks();
        }
        if let Some(first) = operands.first_mut().filter(|_| remedy.is_some()) {
            *first = self.remedied(state, remedy, first.clone());
        }
        asks
    }

    /// Looks at what a callback has given to a builtin, and gives the value to go on with.
    pub(in super::super) fn inspect_returned(&self, walk: Walk, state: &mut State, returned: Value) -> Value {
        if let Some(usage) = self.usage() {
            usage.returned(walk, state, &returned);
            return returned;
        }
        let (inspector, operands) = (self.inspector(), [returned]);
        let (function, span, caller) = (self.question.entry, self.place.get().span, inspector.caller.get());
        let visit =
            Visit { analysis: self, inspector, state, function, span, caller, written: &[], operands: &operands };
        let remedy = visit.judge(Topic::Callback, visit.returned(walk));
        let [returned] = operands;
        self.remedied(state, remedy, returned)
    }
}
