//! Fixed-point fractions, so that splitting and merging lose nothing and give the same bits on every platform.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

/// The chance that an edge is taken: a numerator over 2³¹.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BranchProbability(u32);

impl BranchProbability {
    /// What every numerator is over.
    pub const DENOMINATOR: u32 = 1 << 31;
    /// 0
    pub const NEVER: Self = Self(0);
    /// 1
    pub const ALWAYS: Self = Self(Self::DENOMINATOR);

    /// The nearest to `part / whole`, and at most 1.
    pub const fn new(part: u64, whole: u64) -> Self {
        if part >= whole {
            return Self::ALWAYS;
        }
        Self(((part as u128 * Self::DENOMINATOR as u128 + whole as u128 / 2) / whole as u128) as u32)
    }

    /// Its numerator.
    pub const fn numerator(self) -> u32 {
        self.0
    }

    /// The chance that the edge is not taken.
    pub const fn complement(self) -> Self {
        Self(Self::DENOMINATOR - self.0)
    }

    /// As a number from 0 to 1.
    pub fn to_f64(self) -> f64 {
        f64::from(self.0) / f64::from(Self::DENOMINATOR)
    }
}

/// Rounds down.
impl Mul for BranchProbability {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(((u64::from(self.0) * u64::from(other.0)) >> 31) as u32)
    }
}

/// Stops at 0.
impl Sub for BranchProbability {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for BranchProbability {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_f64() * 100.0 {
            percent if percent > 0.0 && percent < 0.05 => out.write_str("~0%"),
            percent => write!(out, "{}%", (percent * 10.0).round() / 10.0),
        }
    }
}

/// The share of one pass of a loop, or of one call, that reaches a block. `u64::MAX` is 1, and arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockMass(pub u64);

impl BlockMass {
    /// 0
    pub const EMPTY: Self = Self(0);
    /// 1
    pub const FULL: Self = Self(u64::MAX);

    /// Whether it is 0.
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// Whether it is 1.
    pub fn is_full(self) -> bool {
        self == Self::FULL
    }

    /// As a number above 0 and up to 1.
    pub fn to_scaled(self) -> f64 {
        if self.is_full() { 1.0 } else { (self.0 + 1) as f64 / (1u128 << 64) as f64 }
    }

    /// Takes `weight / total` of it away, and `weight` from `total`. The last weight gets all that remains.
    pub fn take_share(&mut self, weight: u64, total: &mut u64) -> Self {
        let share = match weight {
            0 => Self::EMPTY,
            _ if weight >= *total => *self,
            _ => Self((u128::from(self.0) * u128::from(weight) / u128::from(*total)) as u64),
        };
        *self -= share;
        *total = total.saturating_sub(weight);
        share
    }
}

impl Add for BlockMass {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for BlockMass {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for BlockMass {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl SubAssign for BlockMass {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Mul for BlockMass {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self((u128::from(self.0) * u128::from(other.0) / u128::from(u64::MAX)) as u64)
    }
}

impl Mul<BranchProbability> for BlockMass {
    type Output = Self;

    fn mul(self, probability: BranchProbability) -> Self {
        Self(((u128::from(self.0) * u128::from(probability.0)) >> 31) as u64)
    }
}

impl fmt::Display for BlockMass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#018x}", self.0)
    }
}
