//! Symbols, and linear forms over them.
//!
//! A *symbol* names a number that the analysis does not know, such as the length of the item that a loop has reached.
//! It is no variable of the script: nothing assigns it, so it means the same wherever it appears.
//!
//! All arithmetic is rounded up, so that rounding can only loosen a bound.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Bound, Tick};

pub(crate) struct Symbol {
    pub id: Tick,
    /// It means nothing outside a loop or a call that began at or before this moment.
    pub scope: Tick,
    pub least: f64,
    /// A bound on it, in other symbols. It is never below `least`, so the symbol has a value on every path.
    pub upper: Bound,
    /// What it is likely to be. This only chooses between bounds that are all sound.
    pub mean: f64,
    pub is_whole: bool,
    /// The longest chain of symbols that `upper` and `role` lead through.
    pub depth: u32,
    pub role: Role,
}

/// What else is known of a symbol.
pub(crate) enum Role {
    Plain,
    /// It takes a value in each pass of the loop whose `scope` it has, and these add up to at most this total.
    Share(Bound),
    /// The sum of a symbol over the passes of its loop that are over, or with none, the number of those passes.
    Sum(Option<Rc<Symbol>>),
    /// The symbols that hold the same total, each times its weight, add up to at most that total.
    Member {
        total: Rc<Bound>,
        weight: f64,
    },
    /// The value that a number or a length had when a pass of a `while` began.
    Anchor,
}

pub(crate) fn add_up(a: f64, b: f64) -> f64 {
    let sum = a + b;
    if !sum.is_finite() {
        return if sum < 0.0 { f64::MIN } else { f64::INFINITY };
    }
    let b_part = sum - a;
    if (a - (sum - b_part)) + (b - b_part) > 0.0 { sum.next_up() } else { sum }
}

/// Zero times infinity is zero.
pub(crate) fn multiply_up(a: f64, b: f64) -> f64 {
    let product = a * b;
    match product {
        _ if a == 0.0 || b == 0.0 => 0.0,
        _ if a == 1.0 || b == 1.0 || product == f64::INFINITY => product,
        _ if !product.is_normal() || a.mul_add(b, -product) > 0.0 => product.next_up(),
        _ => product,
    }
}

/// `b` is positive.
pub(crate) fn divide_up(a: f64, b: f64) -> f64 {
    let quotient = a / b;
    match quotient {
        _ if a == 0.0 || a.is_infinite() => a,
        _ if !quotient.is_normal() || quotient.mul_add(b, -a) < 0.0 => quotient.next_up(),
        _ => quotient,
    }
}

/// `constant + Σ coefficient × symbol`
#[derive(Clone, Default)]
pub(crate) struct Linear {
    pub constant: f64,
    /// In order of id. No coefficient is zero.
    pub terms: SmallVec<[(Rc<Symbol>, f64); 2]>,
}

impl Linear {
    pub fn constant(constant: f64) -> Self {
        Self { constant, terms: SmallVec::new() }
    }

    pub fn coefficient(&self, symbol: &Symbol) -> f64 {
        self.terms.binary_search_by_key(&symbol.id, |(own, _)| own.id).map_or(0.0, |at| self.terms[at].1)
    }

    /// Sets a coefficient to `up`, where the true one is from `down` to `up`. To round it up loosens the form only if the
    /// symbol is not negative, and otherwise the form is given up.
    fn set(&mut self, symbol: &Rc<Symbol>, down: f64, up: f64) {
        if !up.is_finite() || down != up && symbol.least < 0.0 {
            self.constant = f64::INFINITY;
            return;
        }
        match self.terms.binary_search_by_key(&symbol.id, |(own, _)| own.id) {
            Ok(at) if up == 0.0 => _ = self.terms.remove(at),
            Ok(at) => self.terms[at].1 = up,
            Err(at) if up != 0.0 => self.terms.insert(at, (Rc::clone(symbol), up)),
            Err(_) => {}
        }
    }

    pub fn add_term(&mut self, symbol: &Rc<Symbol>, coefficient: f64, times: f64) {
        let own = self.coefficient(symbol);
        let sum = |sign: f64| sign * add_up(sign * own, multiply_up(sign * coefficient, times));
        self.set(symbol, if symbol.least < 0.0 { sum(-1.0) } else { 0.0 }, sum(1.0));
    }

    /// Adds `times` times another form. `times` may be negative.
    pub fn add(&mut self, other: &Self, times: f64) {
        self.constant = add_up(self.constant, multiply_up(other.constant, times));
        other.terms.iter().for_each(|(symbol, coefficient)| self.add_term(symbol, *coefficient, times));
    }

    pub fn plus(&self, other: &Self, times: f64) -> Self {
        let mut sum = self.clone();
        sum.add(other, times);
        sum
    }

    /// `divisor` is positive.
    pub fn divided(&self, divisor: f64) -> Self {
        let mut quotient = Self::constant(divide_up(self.constant, divisor));
        for (symbol, coefficient) in &self.terms {
            quotient.set(symbol, -divide_up(-coefficient, divisor), divide_up(*coefficient, divisor));
        }
        quotient
    }

    fn extreme(&self, sign: f64) -> f64 {
        self.terms.iter().fold(sign * self.constant, |sum, (symbol, coefficient)| {
            let coefficient = sign * coefficient;
            add_up(sum, multiply_up(coefficient, if coefficient > 0.0 { symbol.upper.most } else { symbol.least }))
        })
    }

    /// The most that it is for any values of the symbols.
    pub fn highest(&self) -> f64 {
        self.extreme(1.0)
    }

    pub fn lowest(&self) -> f64 {
        -self.extreme(-1.0)
    }

    pub fn mean(&self) -> f64 {
        self.terms.iter().fold(self.constant, |sum, (symbol, coefficient)| sum + coefficient * symbol.mean)
    }

    /// A form that is nowhere below either.
    pub fn max(&self, other: &Self) -> Self {
        let mut both = Self::default();
        for (symbol, _) in self.terms.iter().chain(&other.terms) {
            let greater = self.coefficient(symbol).max(other.coefficient(symbol));
            both.set(symbol, greater, greater);
        }
        both.constant = self.plus(&both, -1.0).highest().max(other.plus(&both, -1.0).highest());
        both
    }

    /// A number of which all its values are multiples, if there is a simple one: 1, ½, ¼ and so on.
    pub fn grain(&self) -> Option<f64> {
        let numbers = || self.terms.iter().map(|term| term.1).chain([self.constant]);
        let mut grains = (0..10).map(|halvings| 1.0 / f64::from(1 << halvings));
        let is_whole = self.terms.iter().all(|(symbol, _)| symbol.is_whole);
        grains.find(|grain| is_whole && numbers().all(|number| (number / grain).fract() == 0.0))
    }
}
