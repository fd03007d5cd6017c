//! A script's data, owned by the host.
//!
//! Serde has no decimals, so one travels as its spelling under a name that only this crate's serializer and
//! deserializer know. Any other format sees a string.

use std::fmt;
use std::ops::Index;

use serde::de::{self, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::convert::foreign::{NUMBER, is_serde_json};
use crate::convert::{DECIMAL_NAME, VALUE_NAME, transfer};
use crate::{Decimal, FromScript, Json, Literal, Result, ToScript};

/// Data from a script or for one, for hosts that have no types of their own. It shows in literal form.
///
/// A struct arrives as a map of its fields, a range as a list, and a time or duration as a string. Functions, thunks and
/// regexes cannot leave a script. `==` here compares variants and order, so it is stricter than the language's.
///
/// ```
/// use tollgate::{Json, Value};
///
/// let order = Value::new(&Json(r#"{"items": [{"qty": 2}]}"#))?;
/// assert_eq!(order["items"][0]["qty"], Value::Int(2));
/// assert_eq!(order["items"].to_string(), r#"[{"qty": 2}]"#);
/// # Ok::<(), tollgate::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `null`
    #[default]
    Null,
    /// A bool.
    Bool(bool),
    /// An int.
    Int(i64),
    /// A float.
    Float(f64),
    /// A decimal.
    Decimal(Decimal),
    /// A string.
    String(String),
    /// A list.
    List(Vec<Value>),
    /// The keys and values of a map, in order. A key is null, a bool, an int or a string.
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// What a script would see of `data`.
    pub fn new(data: &(impl ToScript + ?Sized)) -> Result<Self> {
        transfer(data)
    }

    /// What the host would get if a script gave this value.
    pub fn convert<T: FromScript>(&self) -> Result<T> {
        transfer(self)
    }

    /// The value of a string key, if this is a map that has it. Takes time in proportion to the map's length.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_map()?.iter().rev().find(|(known, _)| known.as_str() == Some(key)).map(|(_, value)| value)
    }

    /// Whether it is null.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The bool, if it is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(truth) = *self { Some(truth) } else { None }
    }

    /// The int, if it is one.
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(number) = *self { Some(number) } else { None }
    }

    /// The float, if it is one.
    pub fn as_float(&self) -> Option<f64> {
        if let Self::Float(number) = *self { Some(number) } else { None }
    }

    /// The decimal, if it is one.
    pub fn as_decimal(&self) -> Option<Decimal> {
        if let Self::Decimal(number) = *self { Some(number) } else { None }
    }

    /// The string, if it is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The items, if it is a list.
    pub fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// The keys and values, if it is a map.
    pub fn as_map(&self) -> Option<&[(Self, Self)]> {
        if let Self::Map(entries) = self { Some(entries) } else { None }
    }
}

/// The value of a key, or null if there is none.
impl Index<&str> for Value {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&Self::Null)
    }
}

/// An item of a list, or null if there is none.
impl Index<usize> for Value {
    type Output = Self;

    fn index(&self, index: usize) -> &Self {
        self.as_list().and_then(|items| items.get(index)).unwrap_or(&Self::Null)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.convert() {
            Ok(Literal(text)) => out.pad(&text),
            Err(error) => write!(out, "<{error}>"),
        }
    }
}

macro_rules! conversions {
    ($($variant:ident: $($from:ty),*;)*) => {$($(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

conversions! {
    Bool: bool;
    Int: i32, u32, i64;
    Float: f64;
    Decimal: Decimal;
    String: &str, String;
}

impl<T: Into<Self>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(truth) => serializer.serialize_bool(*truth),
            Self::Int(number) => serializer.serialize_i64(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Decimal(number) => serializer.serialize_newtype_struct(DECIMAL_NAME, &format_args!("{number}")),
            Self::String(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(VALUE_NAME, AnyValue)
    }
}

struct AnyValue;

/// A format's word on a length is trusted this far.
const MOST_RESERVED: usize = 4096;

/// A number that serde_json has kept as text, because of a Cargo feature, is read as it would be without.
fn of_json<E: de::Error>(text: &str) -> Result<Value, E> {
    Value::new(&Json(text)).map_err(|error| E::custom(error.message()))
}

/// An integer that may be wider than 64 bits.
fn wide<E: de::Error>(number: impl Serialize + fmt::Display) -> Result<Value, E> {
    if is_serde_json::<E>() {
        return of_json(&number.to_string());
    }
    Value::new(&number).map_err(|error| E::custom(error.message()))
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("null, a bool, a number, a string, a list or a map")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(Value::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(i64::try_from(number).map_or_else(|_| Value::Decimal(number.into()), Value::Int))
    }

    fn visit_i128<E: de::Error>(self, number: i128) -> Result<Value, E> {
        wide(number)
    }

    fn visit_u128<E: de::Error>(self, number: u128) -> Result<Value, E> {
        wide(number)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_string<E>(self, text: String) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::with_capacity(access.size_hint().unwrap_or(0).min(MOST_RESERVED));
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut entries = Vec::with_capacity(access.size_hint().unwrap_or(0).min(MOST_RESERVED));
        while let Some(entry) = access.next_entry()? {
            entries.push(entry);
        }
        match &entries[..] {
            [(Value::String(key), Value::String(text))] if is_serde_json::<A::Error>() && key == NUMBER => {
                of_json(text)
            }
            _ => Ok(Value::Map(entries)),
        }
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Value, A::Error> {
        let (name, content): (String, _) = access.variant()?;
        if name != DECIMAL_NAME {
            return Ok(Value::Map(vec![(name.into(), content.newtype_variant()?)]));
        }
        Decimal::from_str_exact(&content.newtype_variant::<String>()?).map(Value::Decimal).map_err(de::Error::custom)
    }
}
