//! Numbers, times and durations, between their values and the types that do arithmetic on them.

use tollgate_primitives::{Duration, Number, Time};

use super::Heap;
use crate::fault::Result;
use crate::value::{Tag, Value};

impl Heap {
    /// The number, if the value is one.
    #[inline(always)]
    pub fn number(&self, value: Value) -> Option<Number> {
        match value.tag {
            Tag::Int => Some(Number::Int(value.bits as i64)),
            Tag::Float => Some(Number::Float(f64::from_bits(value.bits))),
            Tag::Decimal => Some(Number::Decimal(self.decimal(value))),
            _ => None,
        }
    }

    /// A number of any type.
    #[inline(always)]
    pub fn new_number(&mut self, number: Number) -> Result<Value> {
        match number {
            Number::Int(int) => Ok(Value::int(int)),
            Number::Float(float) => Ok(Value::float(float)),
            Number::Decimal(decimal) => self.new_decimal(decimal),
        }
    }

    /// The time of a time value.
    pub fn time(&self, value: Value) -> Time {
        Time::from_words(self.words(value))
    }

    /// A time.
    pub fn new_time(&mut self, time: Time) -> Result<Value> {
        self.new_words(Tag::Time, time.to_words())
    }

    /// The length of a duration value.
    pub fn duration(&self, value: Value) -> Duration {
        Duration::from_words(self.words(value))
    }

    /// A duration.
    pub fn new_duration(&mut self, duration: Duration) -> Result<Value> {
        self.new_words(Tag::Duration, duration.to_words())
    }
}
