//! Calls of the script's own functions, and the reuse of what was found for earlier ones.
//!
//! A function is analysed on the descriptions of the very arguments that it is given. If that took much work, the outcome
//! is kept, and serves for any later call with the same arguments, heap and knowledge. A function that calls itself is
//! followed call by call for as long as that may come to an end, and is otherwise left to `recursion`.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tollgate_ir::FunctionId;

use super::Analysis;
use super::blocks::{Paths, Target};
use super::recursion::Assumption;
use crate::domain::{Atom, Bound, Kind, Rewrite, State, Table, Tick, Value};
use crate::ledger::Cost;

/// The most calls of one function that are followed one inside another, and the part of the allowance that they may use.
const MOST_ACTIVATIONS: usize = 100;
const RECURSION_PART: u64 = 8;

/// A call that took fewer steps is analysed again each time, which keeps more of what its caller knows.
const STEPS_WORTH_KEEPING: u64 = 400;

/// After so many dear analyses of a function, its arguments lose their identities, so that more of its calls are alike.
const MOST_PARTICULAR_ANALYSES: usize = 32;

/// The most summaries that are kept for one function.
const MOST_SUMMARIES: usize = 8;

struct Summary {
    inputs: Vec<Value>,
    entry: State,
    guard: super::Guard,
    ends: Paths,
}

#[derive(Default)]
struct History {
    /// How many calls of it are being analysed, and how many steps had been used when the first of them began.
    active: usize,
    began_at: u64,
    dear_analyses: usize,
    summaries: VecDeque<Rc<Summary>>,
}

#[derive(Default)]
pub(super) struct Calls {
    histories: FxHashMap<FunctionId, History>,
    /// What was known when the outermost call without identities began.
    known: Option<Table<Value>>,
    /// What is assumed of the recursive functions that are being analysed, and how often that has been relied on.
    pub assumptions: Vec<Rc<Assumption>>,
    pub reliances: usize,
}

fn is_sizeless_list(value: &Value) -> bool {
    matches!(value.sole(), Some(Atom::Tree(tree)) if tree.kind == Kind::List && tree.size.is_open())
}

impl<'a> Analysis<'a> {
    /// `inputs` are the arguments, and then for a closure or thunk, itself.
    pub(super) async fn call_function(&self, state: &mut State, id: FunctionId, inputs: Vec<Value>) -> Value {
        let assumed = self.calls.borrow().assumptions.iter().rev().find(|it| it.function == id).cloned();
        let (allowance, is_recursive) = (&self.context.allowance, self.lessons.borrow().recursive.contains(&id));
        let (active, began_at) = self.calls.borrow().histories.get(&id).map_or((0, 0), |it| (it.active, it.began_at));
        let ends = match assumed {
            Some(assumed) => self.call_on_assumption(state, &assumed, &inputs),
            // A list of the input is not described as the lists that are made from it are, so a contract for both is vague.
            None if is_recursive && active == 0 && inputs.iter().any(is_sizeless_list) => {
                self.call_by_summary(state, id, inputs).await
            }
            None if is_recursive && active <= 1 => Box::pin(self.call_recursive(state, id, &inputs)).await,
            None if is_recursive
                || active >= MOST_ACTIVATIONS
                || active > 0 && allowance.is_much(allowance.used() - began_at, RECURSION_PART) =>
            {
                // This attempt will be thrown away.
                self.lessons.borrow_mut().recursive.insert(id);
                Paths::new()
            }
            None => self.call_by_summary(state, id, inputs).await,
        };
        let (mut returned, caller) = (None, state.clone());
        for (target, end) in ends {
            let cost = self.ledger.then(&caller.cost, &end.cost);
            let mut end = State { locals: caller.locals.clone(), cost, ..end };
            self.take_debts(&mut end, &caller);
            if target == Target::Return { returned = Some(end) } else { self.throw(end) }
        }
        returned.map_or(Value::never(), |returned| {
            *state = returned;
            std::mem::take(&mut state.value)
        })
    }

    /// The state in which a function begins, with nothing spent or owed.
    pub(super) fn entering(&self, state: &State, inputs: &[Value]) -> State {
        let mut entry = State {
            locals: Table::default(),
            value: Value::never(),
            cost: Cost::default(),
            debts: Table::default(),
            ..state.clone()
        };
        (0..).zip(inputs).for_each(|(key, input)| entry.locals.set(key, self.identified(state.resolve(input))));
        entry
    }

    async fn call_by_summary(&self, state: &State, id: FunctionId, mut inputs: Vec<Value>) -> Paths {
        let (context, guard, began_at) = (self.context, self.place.get().guard, self.context.allowance.used());
        let (summaries, is_reentered, is_general, outer_known, reliances) = {
            let calls = &mut *self.calls.borrow_mut();
            let history = calls.histories.entry(id).or_default();
            let is_general = history.active > 0 || history.dear_analyses >= MOST_PARTICULAR_ANALYSES;
            (history.summaries.clone(), history.active > 0, is_general, calls.known.clone(), calls.reliances)
        };
        let known = outer_known.clone().filter(|_| is_general).unwrap_or_else(|| state.known.clone());
        if is_general {
            inputs = inputs
                .iter()
                .map(|input| state.resolve(input).rewritten(&Rewrite::new(1, Bound::clone), context))
                .collect();
        }
        let is_alike = |summary: &&Rc<Summary>| {
            let Summary { entry, .. } = &***summary;
            let is_same = |(own, theirs): (&Value, &Value)| own.covers(theirs, context) && theirs.covers(own, context);
            summary.guard == guard
                && entry.heap.is(&state.heap)
                && entry.known.is(&known)
                && entry.chaos.is_some() == state.chaos.is_some()
                && summary.inputs.iter().zip(&inputs).all(is_same)
        };
        let as_caller_sees = |end: &State| State {
            known: if is_general { &state.known } else { &end.known }.clone(),
            facts: state.facts.clone(),
            witness: state.witness.clone(),
            ..end.clone()
        };
        if let Some(summary) = summaries.iter().find(is_alike) {
            context.allowance.spend(8);
            return summary.ends.iter().map(|(&target, end)| (target, as_caller_sees(end))).collect();
        }

        let (start, entry) = (context.tick(), State { known: known.clone(), ..self.entering(state, &inputs) });
        self.note_call(id, |calls, history| {
            history.began_at = if is_reentered { history.began_at } else { began_at };
            history.active += 1;
            *calls = outer_known.clone().or(is_general.then_some(known));
        });
        let mut ends = self.run_function(id, entry.clone()).await;
        let is_dear = is_reentered || context.allowance.used() - began_at >= STEPS_WORTH_KEEPING;
        let is_sure = reliances == self.calls.borrow().reliances && !context.allowance.is_spent();
        let kept = (is_dear && is_sure).then(|| self.reusable(&ends, &entry, start)).flatten();
        self.note_call(id, |calls, history| {
            (history.active, history.dear_analyses, *calls) =
                (history.active - 1, history.dear_analyses + usize::from(is_dear), outer_known);
            if let Some(ends) = kept {
                history.summaries.truncate(MOST_SUMMARIES - 1);
                history.summaries.push_front(Rc::new(Summary { inputs, entry, guard, ends }));
            }
        });
        if is_general {
            ends.values_mut()
                .for_each(|end| *end = as_caller_sees(&State { value: end.resolve(&end.value), ..end.clone() }));
        }
        ends
    }

    fn note_call(&self, id: FunctionId, note: impl FnOnce(&mut Option<Table<Value>>, &mut History)) {
        let Calls { histories, known, .. } = &mut *self.calls.borrow_mut();
        note(known, histories.entry(id).or_default());
    }

    /// The ends of a call that began at `start` with all that is particular to that call taken out, unless it has made an
    /// object that outlives it.
    fn reusable(&self, ends: &Paths, entry: &State, start: Tick) -> Option<Paths> {
        let general = |(&target, end): (&Target, &State)| {
            let mut end = end.resolved(entry, self.context);
            self.settle_debts(&mut end, start);
            end.cost.units = end.cost.units.eliminated(start);
            let is_clean = end.collect(entry, start, self.context).is_empty();
            is_clean.then(|| (target, end.rewritten(entry, &Rewrite::leaving(start), self.context)))
        };
        ends.iter().map(general).collect()
    }

    /// Drops whatever may have been worked out after the allowance ran out.
    pub(super) fn forget_unfinished_work(&self) {
        self.calls.borrow_mut().histories.values_mut().for_each(|history| history.summaries.clear());
        self.inputs.borrow_mut().forget();
        self.identities.borrow_mut().entries.clear();
        self.constants.borrow_mut().forget();
    }
}
