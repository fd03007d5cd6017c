//! Which meaning an arithmetic or ordering operator has for two types, and carrying that out.

use tollgate_cost::{Arithmetic, Numbers, Work};

use super::mismatch;
use crate::BinaryOperator::{
    self, Add, BitAnd, BitOr, BitXor, Divide, Greater, GreaterEqual, Less, LessEqual, Multiply, Power, Remainder,
    ShiftLeft, ShiftRight, Subtract,
};
use crate::data;
use crate::fault::{ErrorKind, Fault, Result};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// A meaning of an operator, which an inline cache can keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Overload {
    /// Arithmetic on ints and floats.
    Numbers,
    /// Arithmetic on numbers of which at least one is a decimal.
    Decimals,
    /// A bit operator on ints.
    Bits,
    /// Ordering two values of one kind.
    Order,
    /// Joining strings.
    Strings,
    /// Joining lists.
    Lists,
    /// Adding or subtracting times and durations.
    Times,
    /// Multiplying or dividing with a duration.
    Scaling,
}

/// The types that operators tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Number,
    String,
    List,
    Time,
    Duration,
}

impl Kind {
    #[inline(always)]
    fn of(tag: Tag) -> Option<Self> {
        match tag {
            Tag::Int | Tag::Float | Tag::Decimal => Some(Self::Number),
            Tag::Short | Tag::Symbol | Tag::Text => Some(Self::String),
            Tag::List => Some(Self::List),
            Tag::Time => Some(Self::Time),
            Tag::Duration => Some(Self::Duration),
            _ => None,
        }
    }
}

impl Overload {
    /// Every overload, by discriminant.
    pub const ALL: [Self; 8] = [
        Self::Numbers,
        Self::Decimals,
        Self::Bits,
        Self::Order,
        Self::Strings,
        Self::Lists,
        Self::Times,
        Self::Scaling,
    ];

    /// The meaning of an arithmetic, bit or ordering operator for these operands, if it has one.
    #[inline]
    pub fn find(operator: BinaryOperator, lhs: Tag, rhs: Tag) -> Option<Self> {
        Some(match (operator, Kind::of(lhs)?, Kind::of(rhs)?) {
            (Add | Subtract | Multiply | Divide | Remainder | Power, Kind::Number, Kind::Number) => {
                if lhs == Tag::Decimal || rhs == Tag::Decimal { Self::Decimals } else { Self::Numbers }
            }
            (ShiftLeft | ShiftRight | BitAnd | BitXor | BitOr, ..) if lhs == Tag::Int && rhs == Tag::Int => Self::Bits,
            (Less | LessEqual | Greater | GreaterEqual, left, right) if left == right => Self::Order,
            (Add, Kind::String, Kind::String) => Self::Strings,
            (Add, Kind::List, Kind::List) => Self::Lists,
            (Add | Subtract, Kind::Time | Kind::Duration, Kind::Duration)
            | (Add, Kind::Duration, Kind::Time)
            | (Subtract, Kind::Time, Kind::Time) => Self::Times,
            (Multiply | Divide, Kind::Duration, Kind::Number)
            | (Multiply, Kind::Number, Kind::Duration)
            | (Divide, Kind::Duration, Kind::Duration) => Self::Scaling,
            _ => return None,
        })
    }

    /// Applies the operator to operands of the types for which this overload was found.
    #[inline]
    pub fn apply(self, rt: &mut Runtime, operator: BinaryOperator, lhs: Value, rhs: Value) -> Result<Value> {
        match self {
            Self::Numbers | Self::Decimals => arithmetic(rt, operator, lhs, rhs),
            Self::Bits => bits(operator, lhs.bits as i64, rhs.bits as i64).map(Value::int),
            Self::Order => Ok(Value::bool(data::order(rt, lhs, rhs)?.is_some_and(|ordering| match operator {
                Less => ordering.is_lt(),
                LessEqual => ordering.is_le(),
                Greater => ordering.is_gt(),
                _ => ordering.is_ge(),
            }))),
            Self::Strings => {
                rt.till.pay_for(Work::JoiningStrings)?;
                data::concat(rt, &[lhs, rhs])
            }
            Self::Lists => join_lists(rt, lhs, rhs),
            Self::Times => times(rt, operator, lhs, rhs),
            Self::Scaling => scaling(rt, operator, lhs, rhs),
        }
    }
}

fn arithmetic(rt: &mut Runtime, operator: BinaryOperator, lhs: Value, rhs: Value) -> Result<Value> {
    let (Some(left), Some(right)) = (rt.heap.number(lhs), rt.heap.number(rhs)) else {
        return Err(mismatch::binary(rt, operator, lhs, rhs));
    };
    let either_is = |tag| lhs.tag == tag || rhs.tag == tag;
    let numbers = match (either_is(Tag::Decimal), either_is(Tag::Float)) {
        (true, _) => Numbers::Decimals,
        (false, true) => Numbers::Floats,
        (false, false) => Numbers::Ints,
    };
    let arithmetic = match operator {
        Divide => Arithmetic::Quotient,
        Remainder => Arithmetic::Remainder,
        Power => Arithmetic::Power,
        _ => Arithmetic::Plain,
    };
    rt.till.pay_for(Work::Arithmetic(arithmetic, numbers))?;
    if (arithmetic, numbers) == (Arithmetic::Power, Numbers::Decimals) {
        rt.till.pay_for(Work::Multiplications(left.power_multiplications(right).into()))?;
    }
    rt.heap.new_number(match operator {
        Add => left.add(right),
        Subtract => left.subtract(right),
        Multiply => left.multiply(right),
        Divide => left.divide(right),
        Remainder => left.remainder(right),
        _ => left.power(right),
    }?)
}

fn bits(operator: BinaryOperator, left: i64, right: i64) -> Result<i64> {
    Ok(match operator {
        BitAnd => left & right,
        BitXor => left ^ right,
        BitOr => left | right,
        _ if !(0..64).contains(&right) => {
            return Err(Fault::new(ErrorKind::Arithmetic, format!("a shift must be by 0 to 63 bits, not {right}")));
        }
        ShiftLeft => left << right,
        _ => left >> right,
    })
}

fn join_lists(rt: &mut Runtime, lhs: Value, rhs: Value) -> Result<Value> {
    let (left, right) = (rt.heap.list_len(lhs), rt.heap.list_len(rhs));
    rt.till.pay_for(Work::JoiningLists((left + right) as u64))?;
    let list = rt.heap.new_list_for(left + right)?;
    rt.heap.extend(list, lhs, 0..left)?;
    rt.heap.extend(list, rhs, 0..right)?;
    Ok(list)
}

fn times(rt: &mut Runtime, operator: BinaryOperator, lhs: Value, rhs: Value) -> Result<Value> {
    rt.till.pay_for(Work::Shifting)?;
    let heap = &mut rt.heap;
    match (lhs.tag, operator, rhs.tag) {
        (Tag::Time, _, Tag::Time) => heap.new_duration(heap.time(lhs).since(heap.time(rhs))),
        (Tag::Time, Add, _) => heap.new_time(heap.time(lhs).add(heap.duration(rhs))?),
        (Tag::Time, ..) => heap.new_time(heap.time(lhs).subtract(heap.duration(rhs))?),
        (.., Tag::Time) => heap.new_time(heap.time(rhs).add(heap.duration(lhs))?),
        (_, Add, _) => heap.new_duration(heap.duration(lhs).add(heap.duration(rhs))?),
        _ => heap.new_duration(heap.duration(lhs).subtract(heap.duration(rhs))?),
    }
}

fn scaling(rt: &mut Runtime, operator: BinaryOperator, lhs: Value, rhs: Value) -> Result<Value> {
    rt.till.pay_for(Work::Scaling)?;
    let heap = &mut rt.heap;
    match (heap.number(lhs), operator, heap.number(rhs)) {
        (Some(factor), ..) => heap.new_duration(heap.duration(rhs).multiply(factor)?),
        (_, Multiply, Some(factor)) => heap.new_duration(heap.duration(lhs).multiply(factor)?),
        (.., Some(divisor)) => heap.new_duration(heap.duration(lhs).divide(divisor)?),
        _ => Ok(Value::float(heap.duration(lhs).ratio(heap.duration(rhs))?)),
    }
}
