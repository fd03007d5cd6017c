//! An upper bound on a quantity: a number, and perhaps a linear form as well. The quantity is within both.
//!
//! The length of one line of a text of 1,000 characters is at most 1,000, and also at most `s`, where the values of `s`
//! for all the lines add up to 1,000. The number says how long one line can be, and the form makes a loop over them all
//! linear.
//!
//! A bound holds where its quantity exists. `n - 1` may bound the length of a list that is made only if `n` is
//! positive, so whatever counts a missing quantity as zero goes through [`Bound::natural`].

use std::borrow::Cow;
use std::rc::Rc;

use tollgate_cost::{Amount, Price};

use super::linear::{Linear, Role, Symbol, add_up, divide_up, multiply_up};
use super::{Tick, USUAL_SIZE};
use crate::reason::Causes;

/// A form of more terms is given up, so that all arithmetic takes constant time.
const MOST_TERMS: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct Bound {
    /// If it is infinite, the bound is *open*.
    pub most: f64,
    /// It has at least one term.
    pub linear: Option<Rc<Linear>>,
    /// Why it is open, if it is.
    pub causes: Causes,
}

impl From<usize> for Bound {
    fn from(count: usize) -> Self {
        Self::exactly(count as u64)
    }
}

impl Bound {
    pub const ZERO: Self = Self::at(0.0);
    pub const ONE: Self = Self::at(1.0);

    pub const fn at(most: f64) -> Self {
        Self { most, linear: None, causes: Causes::NONE }
    }

    pub fn open(causes: Causes) -> Self {
        Self { most: f64::INFINITY, linear: None, causes }
    }

    pub fn of(symbol: &Rc<Symbol>) -> Self {
        let linear = Linear { constant: 0.0, terms: [(Rc::clone(symbol), 1.0)].into_iter().collect() };
        Self::new(symbol.upper.most, Some(linear), symbol.upper.causes.clone())
    }

    /// Exactly these limits: `most` is not lowered to the highest value of the form.
    pub fn claim(most: f64, linear: Option<Linear>, causes: Causes) -> Self {
        let linear = linear.filter(|linear| linear.constant.is_finite() && linear.terms.len() <= MOST_TERMS);
        let (most, linear) = match linear {
            Some(linear) if linear.terms.is_empty() => (most.min(linear.constant), None),
            linear => (most, linear.map(Rc::new)),
        };
        Self { most, linear, causes: if most == f64::INFINITY { causes } else { Causes::NONE } }
    }

    pub fn new(most: f64, linear: Option<Linear>, causes: Causes) -> Self {
        Self::claim(linear.as_ref().map_or(most, |linear| most.min(linear.highest())), linear, causes)
    }

    /// The same, with the least number that its form allows.
    pub fn tightened(&self) -> Self {
        let Some(linear) = &self.linear else { return self.clone() };
        let open = linear.terms.iter().filter(|(symbol, coefficient)| *coefficient > 0.0 && symbol.upper.is_open());
        let causes = open.fold(self.causes.clone(), |all, (symbol, _)| all.and(&symbol.upper.causes));
        Self { causes, ..self.clone() }.capped(linear.highest())
    }

    pub fn is_open(&self) -> bool {
        self.most == f64::INFINITY
    }

    pub fn is_zero(&self) -> bool {
        self.most <= 0.0
    }

    /// Its number as a count, which saturates.
    pub fn count(&self) -> u64 {
        self.most as u64
    }

    /// Its form, or else its number as one.
    pub fn form(&self) -> Cow<'_, Linear> {
        self.linear.as_deref().map_or_else(|| Cow::Owned(Linear::constant(self.most)), Cow::Borrowed)
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Rc<Symbol>> {
        self.linear.iter().flat_map(|linear| &linear.terms).map(|term| &term.0)
    }

    /// The latest scope of its symbols.
    pub fn newest(&self) -> Tick {
        self.symbols().map(|symbol| symbol.scope).max().unwrap_or(0)
    }

    /// What the quantity is likely to be.
    pub fn mean(&self) -> f64 {
        Some(self.most.min(self.form().mean())).filter(|mean| mean.is_finite()).unwrap_or(USUAL_SIZE as f64)
    }

    /// Its number alone.
    pub fn plain(&self) -> Self {
        Self { linear: None, ..self.clone() }
    }

    /// The same, without a form that is likely to be above its number. A sum has one form, which such a part would spoil.
    pub fn useful(&self) -> Self {
        if self.form().mean() > self.most { self.plain() } else { self.clone() }
    }

    pub fn capped(&self, most: f64) -> Self {
        if most >= self.most { self.clone() } else { Self { most, linear: self.linear.clone(), causes: Causes::NONE } }
    }

    /// For a quantity that is a whole number.
    pub fn floor(&self) -> Self {
        self.capped(self.most.floor())
    }

    pub fn plus(&self, other: &Self) -> Self {
        let linear = (self.linear.is_some() || other.linear.is_some()).then(|| self.form().plus(&other.form(), 1.0));
        Self::new(add_up(self.most, other.most), linear, self.causes.and(&other.causes))
    }

    pub fn offset(&self, by: f64) -> Self {
        self.plus(&Self::at(by))
    }

    /// `factor` is not negative.
    pub fn scaled(&self, factor: f64) -> Self {
        let linear = self.linear.as_ref().map(|linear| Linear::default().plus(linear, factor));
        Self::new(multiply_up(self.most, factor), linear, self.causes.clone())
    }

    /// `divisor` is positive.
    pub fn divided(&self, divisor: f64) -> Self {
        let linear = self.linear.as_ref().map(|linear| linear.divided(divisor));
        Self::new(divide_up(self.most, divisor), linear, self.causes.clone())
    }

    /// A bound on the product of two quantities that are not negative. One of them has to stand at its number.
    pub fn times(&self, other: &Self) -> Self {
        let (own, other) = (self.natural(), other.natural());
        let [one, another] = [own.scaled(other.most), other.scaled(own.most)];
        let is_better = another.linear.is_some() && (one.linear.is_none() || another.mean() < one.mean());
        let Self { most, linear, .. } = if is_better { another } else { one };
        Self { most, linear, causes: if most.is_finite() { Causes::NONE } else { own.causes.and(&other.causes) } }
    }

    /// A bound on whichever of two quantities is the greater.
    pub fn max(&self, other: &Self) -> Self {
        let linear = match (&self.linear, &other.linear) {
            (None, None) => None,
            (Some(own), _) if other.most <= own.lowest() => Some(Linear::clone(own)),
            (_, Some(theirs)) if self.most <= theirs.lowest() => Some(Linear::clone(theirs)),
            _ => Some(self.form().max(&other.form())),
        };
        Self::new(self.most.max(other.most), linear, self.causes.and(&other.causes))
    }

    /// A bound on a quantity that is within both, with the form that is likely to be lower.
    pub fn min(&self, other: &Self) -> Self {
        let is_better = other.linear.is_some() && (self.linear.is_none() || other.form().mean() < self.form().mean());
        if is_better { other.narrowed(self).useful() } else { self.narrowed(other).useful() }
    }

    /// A bound on a quantity that is within both, with its own form if it has one.
    pub fn narrowed(&self, other: &Self) -> Self {
        let (most, linear) = (self.most.min(other.most), self.linear.as_ref().or(other.linear.as_ref()).cloned());
        let causes = if self.causes.is_empty() { &other.causes } else { &self.causes };
        Self { most, linear, causes: if most.is_finite() { Causes::NONE } else { causes.clone() } }
    }

    /// A bound on the quantity and on zero.
    pub fn natural(&self) -> Self {
        let Some(linear) = &self.linear else { return Self { most: self.most.max(0.0), ..self.clone() } };
        let lowest = linear.lowest();
        if lowest >= 0.0 && self.most >= 0.0 {
            return self.clone();
        }
        let [raised, levelled] =
            [linear.plus(&Linear::constant(lowest.min(0.0)), -1.0), linear.max(&Linear::default())];
        let better = if raised.mean() < levelled.mean() { raised } else { levelled };
        Self::new(self.most.max(0.0), Some(better), self.causes.clone())
    }

    /// Whether whatever is within this is sure to be within `wider`, for all values of the symbols.
    pub fn is_within(&self, wider: &Self) -> bool {
        self.most <= wider.most
            && wider.linear.as_ref().is_none_or(|theirs| {
                self.most <= theirs.lowest()
                    || self.linear.as_ref().is_some_and(|own| own.plus(theirs, -1.0).highest() <= 0.0)
            })
    }

    /// The same claim with some symbols replaced, all at once, by forms that are equal to them.
    pub fn substituted(&self, by: impl Fn(&Rc<Symbol>) -> Option<Linear>) -> Self {
        let Some(linear) = &self.linear else { return self.clone() };
        let mut result = Linear::constant(linear.constant);
        for (symbol, coefficient) in &linear.terms {
            match by(symbol) {
                Some(form) if form.constant.is_finite() => result.add(&form, *coefficient),
                Some(_) => result.constant = f64::INFINITY,
                None => result.add_term(symbol, *coefficient, 1.0),
            }
        }
        Self::claim(self.most, Some(result), self.causes.clone())
    }

    /// A bound that holds whatever the symbols are whose scope is `from` or later, and does not name them.
    pub fn eliminated(&self, from: Tick) -> Self {
        self.without(|symbol| symbol.scope >= from)
    }

    /// A bound in which each symbol that is to `go` has been put at its worst. The deepest goes first, so that the members
    /// of one total are all there when their turn comes.
    pub fn without(&self, go: impl Fn(&Symbol) -> bool) -> Self {
        let mut bound = self.clone();
        while let Some(deepest) = bound.symbols().filter(|symbol| go(symbol)).max_by_key(|symbol| symbol.depth) {
            let weight_of = |symbol: &Symbol| match (&deepest.role, &symbol.role) {
                (Role::Member { total: own, .. }, Role::Member { total, weight }) if Rc::ptr_eq(own, total) => {
                    Some(*weight)
                }
                _ => (symbol.id == deepest.id).then_some(1.0),
            };
            let (mut rest, mut apart, mut rate) = (Linear::constant(bound.form().constant), Self::ZERO, 0f64);
            for (symbol, coefficient) in &bound.form().terms {
                match weight_of(symbol).filter(|_| go(symbol)) {
                    None => rest.add_term(symbol, *coefficient, 1.0),
                    Some(_) if *coefficient < 0.0 => rest.add(&Linear::constant(symbol.least), *coefficient),
                    Some(weight) => {
                        apart = apart.plus(&symbol.upper.scaled(*coefficient));
                        rate = rate.max(divide_up(*coefficient, weight));
                    }
                }
            }
            let gone =
                if let Role::Member { total, .. } = &deepest.role { total.scaled(rate).min(&apart) } else { apart };
            let rest = Self::new(f64::INFINITY, Some(rest), bound.causes.clone());
            bound = rest.plus(&gone).capped(bound.most);
        }
        bound
    }
}

impl Amount for Bound {
    fn exactly(number: u64) -> Self {
        let nearest = number as f64;
        Self::at(if (nearest as u128) < number.into() { nearest.next_up() } else { nearest })
    }

    fn add(&self, other: &Self) -> Self {
        self.plus(other)
    }

    fn multiply(&self, other: &Self) -> Self {
        self.times(other)
    }

    fn lesser(&self, other: &Self) -> Self {
        self.min(other)
    }

    fn excess(&self, floor: u64) -> Self {
        self.offset(-(floor as f64)).natural()
    }

    fn if_over(&self, floor: u64) -> Self {
        if self.most > floor as f64 { self.clone() } else { Self::ZERO }
    }

    fn divide(&self, divisor: u64) -> Self {
        // A divisor that a float cannot hold is taken to be a smaller one that it can.
        let divisor = divisor.min(1 << f64::MANTISSA_DIGITS) as f64;
        self.offset(divisor - 1.0).divided(divisor).floor()
    }

    fn halvings(&self) -> Self {
        Self::exactly(self.count().halvings())
    }

    fn priced(&self, price: Price) -> Self {
        self.natural().divide(price.chunk()).scaled(price.units().into())
    }

    fn priced_by_whole_chunks(&self, price: Price) -> Self {
        self.natural().divided(price.chunk() as f64).floor().scaled(price.units().into())
    }
}
