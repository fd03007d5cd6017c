//! The arithmetic that prices are worked out in.
//!
//! A run prices exact counts, and an estimate prices upper bounds on them. Each price is written once, over [`Amount`],
//! and serves both. Every operation grows with its operands, so bounds on the counts give a bound on the price.

use crate::Price;

/// A whole number that is not negative, or an upper bound on one.
pub trait Amount: Sized {
    /// Exactly this number.
    fn exactly(number: u64) -> Self;
    /// The sum.
    fn add(&self, other: &Self) -> Self;
    /// The product.
    fn multiply(&self, other: &Self) -> Self;
    /// The lesser.
    fn lesser(&self, other: &Self) -> Self;
    /// By how much it is over `floor`, if it is.
    fn excess(&self, floor: u64) -> Self;
    /// Itself if it is over `floor`, and otherwise zero.
    fn if_over(&self, floor: u64) -> Self;
    /// The quotient, rounded up. `divisor` is not zero.
    fn divide(&self, divisor: u64) -> Self;
    /// How often it can be halved, rounding up, before it is one.
    fn halvings(&self) -> Self;
    /// What so many cost: see [`Price::of`].
    fn priced(&self, price: Price) -> Self;
    /// What the whole chunks in so many cost: see [`Price::of_whole_chunks`].
    fn priced_by_whole_chunks(&self, price: Price) -> Self;
}

/// It saturates.
impl Amount for u64 {
    #[inline(always)]
    fn exactly(number: u64) -> Self {
        number
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        self.saturating_add(*other)
    }

    fn multiply(&self, other: &Self) -> Self {
        self.saturating_mul(*other)
    }

    fn lesser(&self, other: &Self) -> Self {
        *self.min(other)
    }

    fn excess(&self, floor: u64) -> Self {
        self.saturating_sub(floor)
    }

    #[inline(always)]
    fn if_over(&self, floor: u64) -> Self {
        if *self > floor { *self } else { 0 }
    }

    fn divide(&self, divisor: u64) -> Self {
        self.div_ceil(divisor)
    }

    fn halvings(&self) -> Self {
        crate::formula::halvings(*self)
    }

    #[inline(always)]
    fn priced(&self, price: Price) -> Self {
        price.of(*self)
    }

    #[inline(always)]
    fn priced_by_whole_chunks(&self, price: Price) -> Self {
        price.of_whole_chunks(*self)
    }
}
