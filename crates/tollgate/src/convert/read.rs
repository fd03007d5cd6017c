//! A serde deserializer that reads straight from the heap.
//!
//! Shared data unfolds as it is read. That is bounded, because a value is read only once its handing over has been
//! paid for, which refuses what would not fit the memory limit.

use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Unexpected, Visitor};
use tollgate_primitives::Number;
use tollgate_vm::fault::{self, Fault};
use tollgate_vm::heap::Position;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};

use super::refusal::spell_key;
use super::{DECIMAL_NAME, Depth, Refusal, VALUE_NAME};
use crate::Decimal;

type Read<T> = Result<T, Refusal>;

/// Makes a `T` of a script's value.
#[inline]
pub(super) fn read<T: DeserializeOwned>(runtime: &Runtime, value: Raw) -> Read<T> {
    T::deserialize(Reader { runtime, value, depth: Depth::TOP, is_key: false })
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    runtime: &'a Runtime,
    value: Raw,
    depth: Depth,
    /// Keys pass between strings and ints as they do through JSON.
    is_key: bool,
}

impl<'de> Reader<'_> {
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
        (self.value.tag == Tag::Decimal).then(|| self.runtime.heap.decimal(self.value))
    }

    fn visit_items<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let runtime = self.runtime;
        let len = match self.value.tag {
            Tag::List => runtime.heap.list_len(self.value),
            Tag::Range => runtime.heap.range(self.value).len.try_into().unwrap_or(usize::MAX),
            _ => runtime.fields(self.value).len(),
        };
        let mut items = Items { holder: self.enter()?, next: 0, len };
        let read = visitor.visit_seq(&mut items)?;
        if items.next < len {
            return Err(Refusal::misfit(format_args!("expected {} items, found {len}", items.next)));
        }
        Ok(read)
    }

    #[inline]
    fn integer<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.value.as_int() {
            Some(int) => visitor.visit_i64(int),
            None => self.unusual_integer(visitor),
        }
    }

    fn unusual_integer<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let whole = match self.decimal() {
            Some(number) if number.is_integer() => Some(number.normalize().mantissa()),
            None if self.is_key && self.value.is_string() => self.runtime.heap.text(self.value).parse().ok(),
            _ => None,
        };
        match whole {
            Some(whole) => visit_whole(whole, visitor),
            None => self.strictly(visitor),
        }
    }

    /// As `deserialize_any`, for a type that has no use for a decimal, even as a string.
    fn strictly<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.decimal() {
            Some(number) => Err(de::Error::invalid_type(Unexpected::Other(&format!("the decimal {number}")), &visitor)),
            None => self.deserialize_any(visitor),
        }
    }

    #[cold]
    fn wrong_type(self, expected: &dyn de::Expected) -> Refusal {
        let found = format!("a value of type {}", self.runtime.type_name(self.value));
        de::Error::invalid_type(Unexpected::Other(&found), expected)
    }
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
        let (heap, value) = (&self.runtime.heap, self.value);
        match value.tag {
            Tag::Null => visitor.visit_unit(),
            Tag::Bool => visitor.visit_bool(value.bits != 0),
            Tag::Int => visitor.visit_i64(value.bits as i64),
            Tag::Float => visitor.visit_f64(f64::from_bits(value.bits)),
            Tag::Short | Tag::Symbol | Tag::Text => visitor.visit_str(&heap.text(value)),
            Tag::List | Tag::Range => self.visit_items(visitor),
            Tag::Map => {
                let left = heap.map_len(value);
                let (key, value) = (Raw::NULL, Raw::NULL);
                visitor.visit_map(Entries { map: self.enter()?, from: Position::default(), left, key, value })
            }
            Tag::Struct => visitor.visit_map(Fields { holder: self.enter()?, next: 0 }),
            // Serde has no decimals. These two forms lose nothing, and `Decimal` reads both.
            Tag::Decimal => match heap.decimal(value) {
                number if number.scale() == 0 && (i64::MIN.into()..=u64::MAX.into()).contains(&number.mantissa()) => {
                    visit_whole(number.mantissa(), visitor)
                }
                number => visitor.visit_str(&number.to_string()),
            },
            Tag::Time => visitor.visit_string(heap.time(value).to_string()),
            Tag::Duration => visitor.visit_string(heap.duration(value).to_string()),
            _ => Err(self.wrong_type(&visitor)),
        }
    }

    forward! { integer:
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
    }

    forward! { strictly:
        deserialize_bool() deserialize_char() deserialize_bytes() deserialize_byte_buf() deserialize_unit()
        deserialize_unit_struct(&'static str) deserialize_seq() deserialize_map()
        deserialize_struct(&'static str, &'static [&'static str])
    }

    forward! { deserialize_f64: deserialize_f32() }
    forward! { deserialize_str: deserialize_string() deserialize_identifier() }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.decimal() {
            Some(number) => visitor.visit_f64(Number::Decimal(number).to_float()),
            None => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.value.is_string() {
            visitor.visit_str(&self.runtime.heap.text(self.value))
        } else if self.is_key {
            visitor.visit_string(spell_key(self.value))
        } else if let Some(number) = self.decimal() {
            visitor.visit_string(number.to_string())
        } else {
            self.deserialize_any(visitor)
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.value.tag == Tag::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Read<V::Value> {
        match self.decimal() {
            Some(number) if name == VALUE_NAME => {
                let entry = MapDeserializer::new([(DECIMAL_NAME, number.to_string())].into_iter());
                visitor.visit_enum(MapAccessDeserializer::new(entry))
            }
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        if self.value.tag == Tag::Struct { self.visit_items(visitor) } else { self.strictly(visitor) }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &'static str, len: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &'static [&'static str], visitor: V) -> Read<V::Value> {
        let (runtime, value) = (self.runtime, self.value);
        let heap = &runtime.heap;
        match value.tag {
            _ if value.is_string() => visitor.visit_enum((*heap.text(value)).into_deserializer()),
            Tag::Struct => visitor.visit_enum(Variant { name: runtime.type_name(value), holder: self, content: value }),
            Tag::Map => match heap.entries(value).next() {
                Some((key, content)) if key.is_string() && heap.map_len(value) == 1 => {
                    visitor.visit_enum(Variant { name: &heap.text(key), holder: self.enter()?, content })
                }
                _ => Err(Refusal::misfit("expected a map whose one key names a variant")),
            },
            _ => Err(self.wrong_type(&visitor)),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }
}

/// The items of a list or range, or the fields of a struct.
struct Items<'a> {
    holder: Reader<'a>,
    next: usize,
    len: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Refusal;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let (runtime, holder, index) = (self.holder.runtime, self.holder.value, self.next);
        if index == self.len {
            return Ok(None);
        }
        self.next += 1;
        let item = match holder.tag {
            Tag::List => runtime.heap.items(holder)[index],
            Tag::Range => Raw::int(runtime.heap.range(holder).item(index as u64)),
            _ => runtime.fields(holder)[index],
        };
        self.holder.part(item, seed).map(Some).map_err(|refusal| refusal.at_index(index))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.next)
    }
}

/// The entries of a map, with the one that is being read.
struct Entries<'a> {
    map: Reader<'a>,
    from: Position,
    left: usize,
    key: Raw,
    value: Raw,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Refusal;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some(entry) = self.map.runtime.heap.next_entry(self.map.value, self.from) else { return Ok(None) };
        (self.from, self.left, self.key, self.value) = (entry.position.after(), self.left - 1, entry.key, entry.value);
        seed.deserialize(Reader { value: entry.key, is_key: true, ..self.map }).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        self.map.part(self.value, seed).map_err(|refusal| refusal.at_key(self.key, &self.map.runtime.heap))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// The fields of a struct, by name.
struct Fields<'a> {
    holder: Reader<'a>,
    next: usize,
}

impl<'a> Fields<'a> {
    fn name(&self) -> Option<&'a str> {
        self.holder.runtime.structs[self.holder.value.high() as usize].fields.get(self.next).map(|name| &**name)
    }
}

impl<'de> de::MapAccess<'de> for Fields<'_> {
    type Error = Refusal;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.name().map(|name| seed.deserialize(name.into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        let name = self.name().ok_or_else(|| Refusal::misfit("a value was asked for past the last field"))?;
        let value = self.holder.runtime.fields(self.holder.value)[self.next];
        self.next += 1;
        self.holder.part(value, seed).map_err(|refusal| refusal.at_field(name))
    }
}

/// A variant of an enum: the one entry of a map, or a struct of the variant's name.
struct Variant<'a> {
    name: &'a str,
    holder: Reader<'a>,
    content: Raw,
}

impl<'a> Variant<'a> {
    fn read<T>(self, read: impl FnOnce(Reader<'a>) -> Read<T>) -> Read<T> {
        let content = Reader { value: self.content, is_key: false, ..self.holder };
        content.depth.with_stack(|| read(content)).map_err(|refusal| refusal.at_field(self.name))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Refusal;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<(S::Value, Self)> {
        seed.deserialize(self.name.into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Refusal;

    fn unit_variant(self) -> Read<()> {
        self.read(|content| match content.value.tag {
            Tag::Struct if content.runtime.fields(content.value).is_empty() => Ok(()),
            _ => de::Deserialize::deserialize(content),
        })
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        self.read(|content| seed.deserialize(content))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.read(|content| content.deserialize_tuple(len, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [&'static str], visitor: V) -> Read<V::Value> {
        self.read(|content| content.strictly(visitor))
    }
}
