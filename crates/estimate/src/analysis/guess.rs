//! Guesses the state that holds at the start of every pass of a loop. Nothing here has to be right: `loops` checks it.
//!
//! Where a pass has ended above the guess, the guess is that every pass adds that much. If `n` was guessed to be 0 and has
//! come out as `s + 1`, it is next guessed to be the sum of `s` over the earlier passes, plus their number. The plain
//! number beside that form is raised to what was seen, and is given up once the value is seen to build on itself.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Analysis;
use super::loops::one_pass_on;
use crate::domain::{Bound, Contents, Linear, Merge, Object, Passes, Role, State, Symbol, Tick};
use crate::reason::Reason;

/// From this round on, guesses are cruder: no number is raised, and no share is summed.
const CRUDE_ROUND: usize = 5;

/// From this round on, what is still not covered has no bound.
const LAST_ROUND: usize = 8;

/// What a step that is not whole is raised by, for the rounding of the larger sums that it will make.
const MARGIN: f64 = 1.0 + 1.0 / 1024.0;

pub(super) struct Guesser<'a, 'b> {
    analysis: &'b Analysis<'a>,
    passes: &'b Passes,
    round: usize,
    /// By the id of a symbol: its sum over the earlier passes.
    sums: BTreeMap<Tick, Rc<Symbol>>,
    /// Whether a bound has been given up.
    pub is_vague: bool,
}

impl<'a, 'b> Guesser<'a, 'b> {
    pub fn new(analysis: &'b Analysis<'a>, passes: &'b Passes) -> Self {
        Self { analysis, passes, round: 0, sums: BTreeMap::new(), is_vague: false }
    }

    /// A better guess, now that a pass from `guess` has ended in `next`.
    pub fn widen(&mut self, guess: &State, next: &State) -> State {
        let (context, mut guess) = (self.analysis.context, guess.clone());
        // Before the first pass there were none of the objects that passes make.
        for address in next.heap.differences(&guess.heap).into_iter().filter(|&address| address > self.passes.start) {
            if let (None, Some(object)) = (guess.heap.get(address), next.heap.get(address)) {
                let none = Contents { site: object.all.site, ..Contents::default() }.seal(context);
                guess.heap.set(address, Object { all: none, version: context.tick() });
            }
        }
        let wider = guess.merge(next, context, self);
        self.round += 1;
        wider
    }

    fn is_sum(&self, symbol: &Symbol) -> bool {
        symbol.scope == self.passes.start && matches!(symbol.role, Role::Sum(_))
    }

    fn sum_of(&mut self, symbol: &Rc<Symbol>) -> Option<Rc<Symbol>> {
        // A sum of sums is the mark of growth that no polynomial follows.
        if symbol.least < 0.0 || self.is_sum(symbol) && symbol.id != self.passes.index.id {
            return None;
        }
        let (context, passes) = (self.analysis.context, self.passes);
        let sum = self.sums.entry(symbol.id).or_insert_with(|| {
            let total = passes.sum(&Bound::of(symbol));
            let sum = context.symbol(
                Some(passes.start),
                total.clone(),
                total.mean() / 2.0,
                Role::Sum(Some(Rc::clone(symbol))),
            );
            Rc::new(Symbol { is_whole: symbol.is_whole, ..sum })
        });
        Some(Rc::clone(sum))
    }

    /// The form of `guess`, with what `seen` has over `expected` added in every pass.
    fn grown(&mut self, guess: &Bound, expected: &Bound, seen: &Bound) -> Option<Linear> {
        let (mut form, start) = (guess.form().into_owned(), self.passes.start);
        if seen.is_within(&Bound { most: f64::INFINITY, ..expected.clone() }) && expected.linear.is_some() {
            return Some(form);
        }
        let seen = seen.without(|symbol| self.round >= CRUDE_ROUND && symbol.scope == start && !self.is_sum(symbol));
        let excess = seen.form().plus(&expected.form(), -1.0);
        if self.round >= LAST_ROUND || !excess.constant.is_finite() || !form.constant.is_finite() {
            return None;
        }
        let margin = |step: f64| if (step * 4.0).fract() == 0.0 { 1.0 } else { MARGIN };
        form.add_term(&self.passes.index, excess.constant.max(0.0), margin(excess.constant));
        for (symbol, step) in excess.terms.iter().filter(|term| term.1 > 0.0) {
            form.add_term(&self.sum_of(symbol)?, *step, margin(*step));
        }
        Some(form)
    }
}

impl Merge for Guesser<'_, '_> {
    fn bound(&mut self, guess: &Bound, seen: &Bound) -> Bound {
        let expected = one_pass_on(guess, self.passes);
        if seen.is_within(&expected) {
            return guess.clone();
        }
        let builds_on_itself = seen.symbols().any(|symbol| self.is_sum(symbol));
        let most = match seen.most {
            most if most <= guess.most => guess.most,
            _ if builds_on_itself || self.round >= CRUDE_ROUND => f64::INFINITY,
            most => most,
        };
        let linear = self.grown(guess, &expected, seen);
        let mut causes = seen.causes.and(&guess.causes);
        if linear.is_none() && most.is_infinite() {
            self.is_vague |= !seen.is_open();
            causes = causes.and(&self.analysis.context.cause(Reason::Growth(self.analysis.place.get().span)));
        }
        Bound::claim(most, linear, causes)
    }

    fn loosens(&self) -> bool {
        self.round >= CRUDE_ROUND - 2
    }
}
