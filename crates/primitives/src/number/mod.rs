//! Ints, floats and decimals, and the rules by which they meet.
//!
//! An int meeting a float gives a float; either meeting a decimal gives a decimal, the float taken by its shortest
//! spelling. No decimal that leaves this module is a negative zero. Time is bounded by a constant unless a function
//! says otherwise.

mod arithmetic;
mod compare;
mod convert;
mod decimal;
mod digits;
mod maths;
mod quantity;
mod rounding;
mod spell;

pub use arithmetic::{float_floor_divide, float_remainder, int_floor_divide, int_power, int_remainder};
pub use compare::NumberKey;
pub use convert::{exact_decimal, may_parse_slowly, parse_decimal, parse_float, parse_int};
pub(crate) use digits::Digits;
pub use maths::{acos, asin, atan, atan2, cos, exp, ln, log2, log10, sin, sqrt, tan};
pub use quantity::parse_quantity;
pub use rounding::Rounding;
pub(crate) use spell::float_spelling;
pub use spell::{MAX_SPELLING_BYTES, write_decimal, write_float, write_int};

use rust_decimal::Decimal;

/// A number of any of the three types. `==` and `<` are the language's: they compare values, across types.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// A 64-bit integer whose overflow is an error.
    Int(i64),
    /// An IEEE double.
    Float(f64),
    /// 96 bits and a scale of up to 28.
    Decimal(Decimal),
}

impl Number {
    /// What `type(x)` gives.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Decimal(_) => "decimal",
        }
    }

    /// Whether this is the float `nan`.
    pub fn is_nan(self) -> bool {
        matches!(self, Self::Float(float) if float.is_nan())
    }

    /// Whether this is a zero of any type, sign or scale.
    pub fn is_zero(self) -> bool {
        match self {
            Self::Int(int) => int == 0,
            Self::Float(float) => float == 0.0,
            Self::Decimal(decimal) => decimal.is_zero(),
        }
    }
}

impl From<i64> for Number {
    fn from(int: i64) -> Self {
        Self::Int(int)
    }
}

impl From<f64> for Number {
    fn from(float: f64) -> Self {
        Self::Float(float)
    }
}

impl From<Decimal> for Number {
    fn from(decimal: Decimal) -> Self {
        Self::Decimal(decimal::without_negative_zero(decimal))
    }
}
