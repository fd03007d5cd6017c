//! A serde deserializer that reads straight from the heap.
//!
//! Shared data unfolds as it is read. That is bounded, because a value is read only once its handing over has been
//! paid for, which refuses what would not fit the memory limit.

mod buffered;
mod dynamic;
mod form;
mod parts;

use std::cell::Cell;

use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Unexpected, Visitor};
use tollgate_primitives::Number;
use tollgate_vm::fault::{self, Fault};
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};

use self::buffered::Guess;
pub use self::dynamic::Dynamic;
use self::form::Form;
use self::parts::{Entries, Fields, Items, KeyType, Source, Variant};
use super::foreign::{RAW_VALUE, is_type};
use super::parcel::{self, CALLBACK_NAME, HANDLE_NAME, Parcel};
use super::refusal::spell_key;
use super::{DECIMAL_NAME, Depth, Refusal, VALUE_NAME};
use crate::{Decimal, Json, Value};

type Read<T> = Result<T, Refusal>;

/// Makes a `T` of a script's value.
#[inline]
pub(super) fn read<T: DeserializeOwned>(runtime: &Runtime, value: Raw) -> Read<T> {
    let reading = Reading::new(runtime, None);
    match T::deserialize(reading.top(value)) {
        Err(refusal) if reading.has_chosen_blind.get() => {
            buffered::read_again(refusal, &|guess| T::deserialize(Reading::new(runtime, Some(guess)).top(value)))
        }
        read => read,
    }
}

/// One pass over a value.
struct Reading<'a> {
    runtime: &'a Runtime,
    /// There is none in the first pass.
    guess: Option<&'a Guess>,
    /// Whether a number with two forms has been given to a type that did not say which it wants.
    has_chosen_blind: Cell<bool>,
    /// The type that the last key was turned into, if it had another.
    converted_key: Cell<Option<KeyType>>,
}

impl<'a> Reading<'a> {
    #[inline]
    fn new(runtime: &'a Runtime, guess: Option<&'a Guess>) -> Self {
        Self { runtime, guess, has_chosen_blind: Cell::new(false), converted_key: Cell::new(None) }
    }

    #[inline]
    fn top(&'a self, value: Raw) -> Reader<'a> {
        Reader { reading: self, value, depth: Depth::TOP, is_key: false }
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    reading: &'a Reading<'a>,
    value: Raw,
    depth: Depth,
    /// Keys pass between strings and ints as they do through JSON.
    is_key: bool,
}

impl<'de, 'a> Reader<'a> {
    #[inline(always)]
    fn runtime(self) -> &'a Runtime {
        self.reading.runtime
    }

    /// The same value, as the holder of others.
    #[inline]
    fn enter(self) -> Read<Self> {
        let depth = self.depth.deeper().ok_or_else(|| Fault::new(fault::ErrorKind::Value, Depth::REFUSAL))?;
        Ok(Self { depth, ..self })
    }

    /// Reads something that this value holds.
    #[inline]
    fn part<S: DeserializeSeed<'de>>(self, value: Raw, seed: S) -> Read<S::Value> {
        self.depth.with_stack(|| seed.deserialize(Self { value, is_key: false, ..self }))
    }

    #[inline]
    fn decimal(self) -> Option<Decimal> {
        (self.value.tag == Tag::Decimal).then(|| self.runtime().heap.decimal(self.value))
    }

    /// The integer that a decimal or a float is equal to. From 2⁵³ up a float may have been rounded, and is none.
    fn whole(self) -> Option<i128> {
        let is_exact = |float: &f64| float.abs() < (1_u64 << 53) as f64 && float.fract() == 0.0;
        let of_decimal = self.decimal().filter(Decimal::is_integer).map(|number| number.normalize().mantissa());
        of_decimal.or_else(|| self.value.as_float().filter(is_exact).map(|float| float as i128))
    }

    /// Gives the value in the one of serde's forms that loses least.
    fn visit<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let (heap, value) = (&self.runtime().heap, self.value);
        match Form::of(value) {
            Form::Null => visitor.visit_unit(),
            Form::Bool => visitor.visit_bool(value.bits != 0),
            Form::Int => visitor.visit_i64(value.bits as i64),
            Form::Float => visitor.visit_f64(f64::from_bits(value.bits)),
            Form::String => visitor.visit_str(&heap.text(value)),
            Form::List => Items::visit(self, Source::Values(heap.items(value)), visitor),
            Form::Range => Items::visit(self, Source::Range, visitor),
            Form::Map => visitor.visit_map(Entries::of(self)?),
            Form::Struct => visitor.visit_map(Fields::of(self)?),
            // Serde has no decimals. These two forms lose nothing, and `Decimal` reads both.
            Form::Decimal => match heap.decimal(value) {
                number if number.scale() == 0 && fits_64_bits(number.mantissa()) => {
                    visit_whole(number.mantissa(), visitor)
                }
                number => visitor.visit_str(&number.to_string()),
            },
            Form::Time => visitor.visit_string(heap.time(value).to_string()),
            Form::Duration => visitor.visit_string(heap.duration(value).to_string()),
            Form::Opaque => Err(self.wrong_type(&visitor)),
        }
    }

    fn visit_parcel<V: Visitor<'de>>(self, wants_handle: bool, visitor: V) -> Read<V::Value> {
        let parcel = match self.value.tag {
            Tag::Handle if wants_handle => Parcel::Handle(self.runtime().heap.host_object(self.value).clone(), None),
            _ if !wants_handle && self.value.is_function() => Parcel::Function(self.runtime().leases.grant(self.value)),
            _ => return Err(self.wrong_type(&visitor)),
        };
        parcel::during(parcel, || visitor.visit_unit()).0
    }

    /// Gives a float or a decimal to a type that takes anything, which may be [serde's buffer](buffered).
    fn visit_blind<V: Visitor<'de>>(self, number: Number, visitor: V) -> Read<V::Value> {
        let whole = self.whole().filter(|&whole| fits_64_bits(whole));
        let float = number.to_float();
        if !float.is_finite() && is_type::<V::Value, serde_json::Value>() {
            return Err(de::Error::invalid_value(Unexpected::Float(float), &visitor));
        } else if whole.is_none() && matches!(number, Number::Float(_)) {
            return self.visit(visitor);
        }
        let would_round = || whole.is_none() && float.to_string().parse().ok() != self.decimal();
        self.reading.has_chosen_blind.set(true);
        match (self.reading.guess.is_some_and(|guess| guess.is_plain(float, would_round)), whole) {
            (false, _) => self.visit(visitor),
            (true, Some(whole)) => visit_whole(whole, visitor),
            (true, None) => visitor.visit_f64(float),
        }
    }

    /// Gives the value to a `Decimal`. Which form that asks for, and how it reads a float, depend on Cargo features,
    /// but it reads a string the same under all.
    fn visit_for_decimal<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.is_key {
            self.reading.converted_key.set(Some(KeyType::Decimal));
        }
        match Form::of(self.value) {
            Form::Float => match f64::from_bits(self.value.bits) {
                float if float.abs() < Decimal::MAX.mantissa() as f64 => visitor.visit_str(&float.to_string()),
                float => Err(de::Error::invalid_value(Unexpected::Float(float), &visitor)),
            },
            Form::Map | Form::Struct => Err(de::Error::invalid_type(Unexpected::Map, &visitor)),
            Form::Null
            | Form::Bool
            | Form::Int
            | Form::Decimal
            | Form::String
            | Form::List
            | Form::Range
            | Form::Time
            | Form::Duration
            | Form::Opaque => self.visit(visitor),
        }
    }

    /// Gives a range to a struct of a `start` and an `end`, which would otherwise take its first two items.
    fn visit_ends<V: Visitor<'de>>(self, is_inclusive: bool, visitor: V) -> Read<V::Value> {
        let range = self.runtime().heap.range(self.value);
        if range.step != 1 {
            return Err(de::Error::invalid_value(Unexpected::Other("a range with a step"), &visitor));
        }
        let end = i64::try_from(i128::from(range.start) + i128::from(range.len) - i128::from(is_inclusive));
        let end = end.map_err(|_| Refusal::misfit("the end of the range does not fit an int"))?;
        visitor.visit_map(MapDeserializer::new([("start", range.start), ("end", end)].into_iter()))
    }

    /// Gives the value to serde_json's `RawValue`, as JSON text.
    fn visit_as_text<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let value: Value = de::Deserialize::deserialize(self)?;
        let Json(text) = value.convert().map_err(|error| Refusal::misfit(error.message()))?;
        visitor.visit_map(MapDeserializer::new([(RAW_VALUE, text)].into_iter()))
    }

    #[inline]
    fn integer<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.value.as_int() {
            Some(int) => visitor.visit_i64(int),
            None => self.unusual_integer(visitor),
        }
    }

    fn unusual_integer<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let whole = if self.is_key && self.value.is_string() {
            self.reading.converted_key.set(Some(KeyType::Integer));
            self.runtime().heap.text(self.value).parse().ok()
        } else {
            self.whole()
        };
        match whole {
            Some(whole) => visit_whole(whole, visitor),
            None => self.strictly(visitor),
        }
    }

    /// As [`visit`](Self::visit), for a type that has no use for a decimal, even as a string.
    fn strictly<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.decimal() {
            Some(number) => Err(de::Error::invalid_type(Unexpected::Other(&format!("the decimal {number}")), &visitor)),
            None => self.visit(visitor),
        }
    }

    #[cold]
    fn wrong_type(self, expected: &dyn de::Expected) -> Refusal {
        let found = format!("a value of type {}", self.runtime().type_name(self.value));
        de::Error::invalid_type(Unexpected::Other(&found), expected)
    }
}

fn fits_64_bits(number: i128) -> bool {
    (i64::MIN.into()..=u64::MAX.into()).contains(&number)
}

fn visit_whole<'de, V: Visitor<'de>>(number: i128, visitor: V) -> Read<V::Value> {
    match (i64::try_from(number), u64::try_from(number)) {
        (Ok(int), _) => visitor.visit_i64(int),
        (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
        _ => visitor.visit_i128(number),
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident($($ignored:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Read<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if is_type::<V::Value, Decimal>() {
            self.visit_for_decimal(visitor)
        } else if is_type::<V::Value, Value>() {
            self.visit(visitor)
        } else if let Some(number @ (Number::Float(_) | Number::Decimal(_))) = self.runtime().heap.number(self.value) {
            self.visit_blind(number, visitor)
        } else if self.value.tag == Tag::Map {
            visitor.visit_map(Entries::of(self)?.without_marker()?)
        } else {
            self.visit(visitor)
        }
    }

    forward! { integer:
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
    }

    forward! { strictly:
        deserialize_bool() deserialize_char() deserialize_bytes() deserialize_byte_buf() deserialize_unit()
        deserialize_unit_struct(&'static str) deserialize_seq() deserialize_map()
    }

    forward! { deserialize_f64: deserialize_f32() }
    forward! { deserialize_str: deserialize_string() deserialize_identifier() }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.decimal() {
            _ if is_type::<V::Value, Decimal>() => self.visit_for_decimal(visitor),
            Some(number) => visitor.visit_f64(Number::Decimal(number).to_float()),
            None => self.visit(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if is_type::<V::Value, Decimal>() {
            self.visit_for_decimal(visitor)
        } else if self.value.is_string() {
            visitor.visit_str(&self.runtime().heap.text(self.value))
        } else if self.is_key {
            self.reading.converted_key.set(Some(KeyType::String));
            visitor.visit_string(spell_key(self.value))
        } else if let Some(number) = self.decimal() {
            visitor.visit_string(number.to_string())
        } else {
            self.visit(visitor)
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.value.tag == Tag::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Read<V::Value> {
        match self.decimal() {
            _ if name == RAW_VALUE => self.visit_as_text(visitor),
            _ if name == HANDLE_NAME || name == CALLBACK_NAME => self.visit_parcel(name == HANDLE_NAME, visitor),
            Some(number) if name == VALUE_NAME => {
                let entry = MapDeserializer::new([(DECIMAL_NAME, number.to_string())].into_iter());
                visitor.visit_enum(MapAccessDeserializer::new(entry))
            }
            _ => visitor.visit_newtype_struct(self),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, fields: &[&str], visitor: V) -> Read<V::Value> {
        if self.value.tag != Tag::Range {
            return self.strictly(visitor);
        }
        match fields {
            ["start", "end"] => self.visit_ends(name == "RangeInclusive", visitor),
            ["start" | "end"] => Err(self.wrong_type(&visitor)),
            _ => self.strictly(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        if self.value.tag == Tag::Struct {
            Items::visit(self, Source::Values(self.runtime().fields(self.value)), visitor)
        } else {
            self.strictly(visitor)
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &'static str, len: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &'static [&'static str], visitor: V) -> Read<V::Value> {
        let (runtime, value) = (self.runtime(), self.value);
        let heap = &runtime.heap;
        match Form::of(value) {
            Form::String => visitor.visit_enum((*heap.text(value)).into_deserializer()),
            Form::Struct => {
                visitor.visit_enum(Variant { name: runtime.type_name(value), holder: self, content: value })
            }
            Form::Map => match heap.entries(value).next() {
                Some((key, content)) if key.is_string() && heap.map_len(value) == 1 => {
                    visitor.visit_enum(Variant { name: &heap.text(key), holder: self.enter()?, content })
                }
                _ => Err(Refusal::misfit("expected a map whose one key names a variant")),
            },
            Form::Null
            | Form::Bool
            | Form::Int
            | Form::Float
            | Form::Decimal
            | Form::List
            | Form::Range
            | Form::Time
            | Form::Duration
            | Form::Opaque => Err(self.wrong_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }
}
