//! Intervals with integer ends, for ints, floats and decimals alike.
//!
//! An interval that is limited on either side holds no `nan`. Rounding never carries a float or a decimal past an end,
//! because their ends are kept only while they are exact as floats.

use super::Bound;
use crate::reason::Cause;

/// Every integer up to here is a float.
const EXACT: i64 = 1 << 53;

/// The numbers from `-down` to `up`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Interval {
    pub up: Bound,
    pub down: Bound,
}

impl Interval {
    pub fn between(low: i64, high: i64) -> Self {
        Self { up: Bound::at(high), down: Bound::at(low.saturating_neg()) }
    }

    /// From zero to a size.
    pub fn up_to(size: Bound) -> Self {
        Self { up: size, down: Bound::ZERO }
    }

    pub fn open(cause: Cause) -> Self {
        Self { up: Bound::open(cause), down: Bound::open(cause) }
    }

    pub fn around(number: f64) -> Self {
        if number.is_nan() {
            Self::open(Cause::COMPUTED)
        } else {
            Self::between(number.floor() as i64, number.ceil() as i64).inexact()
        }
    }

    pub fn low(&self) -> Option<i64> {
        self.down.limit().map(|down| -down)
    }

    pub fn ends(&self) -> Option<(i64, i64)> {
        self.low().zip(self.up.limit())
    }

    pub fn single(&self) -> Option<i64> {
        self.ends().filter(|(low, high)| low == high).map(|(low, _)| low)
    }

    pub fn is_empty(&self) -> bool {
        self.ends().is_some_and(|(low, high)| low > high)
    }

    pub fn at_least(&self, least: i64) -> bool {
        self.low().is_some_and(|low| low >= least)
    }

    pub fn is_negative(&self) -> bool {
        self.up.limit().is_some_and(|most| most < 0)
    }

    pub fn magnitude(&self) -> Bound {
        self.up.max(&self.down)
    }

    /// Drops the ends that a float or decimal could be rounded past.
    pub fn inexact(self) -> Self {
        let end = |end: Bound| {
            if end.limit().is_some_and(|most| most.abs() >= EXACT) { Bound::open(Cause::TOO_LARGE) } else { end }
        };
        Self { up: end(self.up), down: end(self.down) }
    }

    pub fn join(&self, other: &Self) -> Self {
        Self { up: self.up.max(&other.up), down: self.down.max(&other.down) }
    }

    pub fn negated(&self) -> Self {
        Self { up: self.down.clone(), down: self.up.clone() }
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self { up: self.up.plus(&other.up), down: self.down.plus(&other.down) }
    }

    /// With `ints`, an open end is no infinity, so a product keeps its sign.
    pub fn times(&self, other: &Self, ints: bool) -> Self {
        if let (Some((a, b)), Some((c, d))) = (self.ends(), other.ends()) {
            let corners = [a.saturating_mul(c), a.saturating_mul(d), b.saturating_mul(c), b.saturating_mul(d)];
            return Self::between(
                corners.into_iter().fold(i64::MAX, i64::min),
                corners.into_iter().fold(i64::MIN, i64::max),
            );
        }
        let open = Self::open(self.magnitude().max(&other.magnitude()).cause);
        if ints && self.at_least(0) && other.at_least(0) { Self { down: Bound::ZERO, ..open } } else { open }
    }

    /// Holds the quotient, exact or rounded down. With `ints`, a divisor that is not zero is at least one from it.
    pub fn over(&self, divisor: &Self, ints: bool) -> Self {
        let least = divisor.low().map(|low| if ints && low == 0 { 1 } else { low }).filter(|&low| low >= 1);
        let (Some(least), true) = (least, ints || self.ends().is_some()) else {
            let magnitude = if ints { self.magnitude().unlinked() } else { Bound::open(Cause::COMPUTED) };
            return Self { up: magnitude.clone(), down: magnitude };
        };
        let end = |end: &Bound| end.map(|most| most.div_ceil(least as u64));
        Self { up: end(&self.up), down: end(&self.down) }
    }

    /// Holds the quotient of two ints, rounded down.
    pub fn floor_over(&self, divisor: &Self) -> Self {
        let mut quotient = self.over(divisor, true);
        if let Some(least) = divisor.low().filter(|&least| least >= 1) {
            quotient.up = self.up.map(|most| most / least as u64).min(&self.up.natural());
        }
        quotient
    }

    /// Holds the remainder of a division by these ints.
    pub fn remainders(&self) -> Self {
        Self { up: self.up.unlinked().offset(-1).natural(), down: self.down.unlinked().offset(-1).natural() }
    }
}
