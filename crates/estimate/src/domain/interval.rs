//! The range of a number, as a bound on it and a bound on its negative.
//!
//! Arithmetic here is that of real numbers. What floats and decimals add by rounding is [`Interval::rounded`].

use super::Bound;
use super::linear::{add_up, divide_up, multiply_up};
use crate::reason::Causes;

/// Every whole number below this is exact as an int, a float and a decimal.
pub(crate) const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// More than one operation or conversion can be off by: as a part of the result, and in the last place of a decimal.
const RELATIVE_ERROR: f64 = 4.0 * f64::EPSILON;
const ABSOLUTE_ERROR: f64 = 1e-27;

/// The numbers from `-down` to `up`.
#[derive(Clone, Default)]
pub(crate) struct Interval {
    pub up: Bound,
    pub down: Bound,
}

impl Interval {
    pub fn between(low: f64, high: f64) -> Self {
        Self { up: Bound::at(high.max(f64::MIN)), down: Bound::at((-low).max(f64::MIN)) }
    }

    pub fn point(number: f64) -> Self {
        Self::between(number, number)
    }

    /// From zero to a size.
    pub fn up_to(up: Bound) -> Self {
        Self { up, down: Bound::ZERO }
    }

    pub fn open(causes: &Causes) -> Self {
        Self { up: Bound::open(causes.clone()), down: Bound::open(causes.clone()) }
    }

    pub fn low(&self) -> f64 {
        -self.down.most
    }

    pub fn high(&self) -> f64 {
        self.up.most
    }

    pub fn single(&self) -> Option<f64> {
        (self.low() == self.high()).then(|| self.high())
    }

    pub fn is_empty(&self) -> bool {
        self.low() > self.high()
    }

    pub fn magnitude(&self) -> Bound {
        self.up.plain().max(&self.down.plain())
    }

    pub fn map(&self, mut each: impl FnMut(&Bound) -> Bound) -> Self {
        Self { up: each(&self.up), down: each(&self.down) }
    }

    pub fn zip(&self, other: &Self, mut each: impl FnMut(&Bound, &Bound) -> Bound) -> Self {
        Self { up: each(&self.up, &other.up), down: each(&self.down, &other.down) }
    }

    pub fn join(&self, other: &Self) -> Self {
        self.zip(other, Bound::max)
    }

    pub fn meet(&self, other: &Self) -> Self {
        self.zip(other, Bound::narrowed)
    }

    pub fn is_within(&self, wider: &Self) -> bool {
        self.up.is_within(&wider.up) && self.down.is_within(&wider.down)
    }

    pub fn negated(&self) -> Self {
        Self { up: self.down.clone(), down: self.up.clone() }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.zip(other, Bound::plus)
    }

    pub fn offset(&self, by: f64) -> Self {
        self.plus(&Self::point(by))
    }

    /// The greater of the number and zero.
    pub fn natural(&self) -> Self {
        if self.low() >= 0.0 { self.clone() } else { Self { up: self.up.natural(), down: self.down.capped(0.0) } }
    }

    pub fn times(&self, other: &Self) -> Self {
        match (self.single(), other.single()) {
            (_, Some(factor)) if factor >= 0.0 => self.map(|end| end.scaled(factor)),
            (_, Some(factor)) => self.negated().map(|end| end.scaled(-factor)),
            (Some(_), None) => other.times(self),
            _ => {
                let causes = self.magnitude().causes.and(&other.magnitude().causes);
                let end = |sign: f64| {
                    let products = |own: f64| multiply_up(own, other.low()).max(multiply_up(own, other.high()));
                    Bound::new(products(sign * self.low()).max(products(sign * self.high())), None, causes.clone())
                };
                let is_natural = self.low() >= 0.0 && other.low() >= 0.0;
                Self { up: if is_natural { self.up.times(&other.up) } else { end(1.0) }, down: end(-1.0) }
            }
        }
    }

    /// The quotient, unless the divisor may be as near to zero as it likes. A whole divisor is at least one from it.
    pub fn over(&self, divisor: &Self, is_whole: bool) -> Option<Self> {
        let least = if is_whole && divisor.low() == 0.0 { 1.0 } else { divisor.low() };
        if least > 0.0 && least == divisor.high() {
            Some(self.map(|end| end.divided(least)))
        } else if least > 0.0 {
            let most = divisor.high().max(least);
            Some(self.map(|end| match end.most {
                below if below < 0.0 => Bound::at(divide_up(below, most).min(0.0)),
                _ => end.natural().divided(least),
            }))
        } else if divisor.high() < 0.0 {
            self.negated().over(&divisor.negated(), is_whole)
        } else {
            is_whole.then(|| Self { up: self.magnitude(), down: self.magnitude() })
        }
    }

    /// The number rounded down.
    pub fn floor(&self) -> Self {
        let loss = 1.0 - self.down.form().grain().unwrap_or(0.0);
        let linear = self.down.offset(loss).linear;
        Self { up: self.up.floor(), down: Bound { most: self.down.most.ceil(), linear, ..self.down.clone() } }
    }

    pub fn ceil(&self) -> Self {
        self.negated().floor().negated()
    }

    /// What a number in it can be once it has been rounded to a float or a decimal. Rounding keeps order, so it never
    /// passes an end that is exact.
    pub fn rounded(&self) -> Self {
        let error = |size: f64| add_up(multiply_up(size.abs(), RELATIVE_ERROR), ABSOLUTE_ERROR);
        let anywhere = error(self.magnitude().most);
        self.map(|end| {
            let is_exact = end.most.fract() == 0.0 && end.most.abs() < EXACT;
            let most = if is_exact { end.most } else { add_up(end.most, error(end.most)) };
            Bound { most, linear: end.offset(anywhere).linear, ..end.clone() }
        })
    }
}
