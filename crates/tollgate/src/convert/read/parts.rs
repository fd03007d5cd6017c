//! Hands serde the parts of a list, range, map, struct or variant, one at a time.

use std::mem;
use std::str::FromStr;

use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use tollgate_vm::heap::Position;
use tollgate_vm::value::{Tag, Value as Raw};

use super::{Read, Reader};
use crate::Decimal;
use crate::convert::Refusal;
use crate::convert::foreign::is_marker;
use crate::convert::refusal::spell_key;

/// Where the items of a sequence come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// The items of a list, or the fields of a struct.
    Values(&'a [Raw]),
    /// The holder is a range.
    Range,
}

pub(super) struct Items<'a> {
    holder: Reader<'a>,
    source: Source<'a>,
    next: usize,
    len: usize,
}

impl<'a> Items<'a> {
    /// Gives `visitor` the items, all of which it must take.
    pub(super) fn visit<'de, V: Visitor<'de>>(holder: Reader<'a>, source: Source<'a>, visitor: V) -> Read<V::Value> {
        let len = match source {
            Source::Values(values) => values.len(),
            Source::Range => holder.runtime().heap.range(holder.value).len.try_into().unwrap_or(usize::MAX),
        };
        let mut items = Self { holder: holder.enter()?, source, next: 0, len };
        let read = visitor.visit_seq(&mut items)?;
        if items.next < len {
            return Err(Refusal::misfit(format_args!("expected {} items, found {len}", items.next)));
        }
        Ok(read)
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Refusal;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let index = self.next;
        if index == self.len {
            return Ok(None);
        }
        self.next += 1;
        let item = match self.source {
            Source::Values(values) => values[index],
            Source::Range => Raw::int(self.holder.runtime().heap.range(self.holder.value).item(index as u64)),
        };
        let read = match self.holder.reading.guess {
            Some(guess) => guess.at_index(index, self.len, || self.holder.part(item, seed)),
            None => self.holder.part(item, seed),
        };
        read.map(Some).map_err(|refusal| refusal.at_index(index))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.next)
    }
}

/// What a Rust map can make of a key of another type, so that two keys such as `1` and `"1"` become one.
#[derive(Clone, Copy)]
pub(super) enum KeyType {
    String,
    Integer,
    Decimal,
}

/// The entries of a map, with the one that is being read.
pub(super) struct Entries<'a> {
    map: Reader<'a>,
    from: Position,
    left: usize,
    key: Raw,
    value: Raw,
    /// Whether the keys are known to stay distinct when they are converted.
    is_checked: bool,
}

impl<'a> Entries<'a> {
    #[inline]
    pub(super) fn of(map: Reader<'a>) -> Read<Self> {
        let (left, key, value) = (map.runtime().heap.map_len(map.value), Raw::NULL, Raw::NULL);
        Ok(Self { map: map.enter()?, from: Position::default(), left, key, value, is_checked: false })
    }

    /// Refuses a map that serde_json, given the Cargo feature, would take for a number or a text to parse.
    pub(super) fn without_marker(self) -> Read<Self> {
        let heap = &self.map.runtime().heap;
        match heap.entries(self.map.value).next() {
            Some((key, _)) if key.is_string() && is_marker(&heap.text(key)) => {
                Err(Refusal::misfit(format_args!("serde_json keeps the key {:?} for itself", &*heap.text(key))))
            }
            _ => Ok(self),
        }
    }

    /// A number that two of the keys are read as.
    fn repeated_number<N: FromStr + From<i64> + Ord + ToString>(&self) -> Read<Option<String>> {
        let (heap, map) = (&self.map.runtime().heap, self.map.value);
        heap.check_room(heap.map_len(map) * size_of::<N>())?;
        let number = |key: Raw| if key.is_string() { heap.text(key).parse().ok() } else { key.as_int().map(N::from) };
        let mut numbers = Vec::with_capacity(heap.map_len(map));
        numbers.extend(heap.entries(map).filter_map(|(key, _)| number(key)));
        numbers.sort_unstable();
        Ok(numbers.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0].to_string()))
    }

    /// Refuses a map that would lose an entry with its keys converted.
    #[cold]
    fn check_distinct(&self, wanted: KeyType) -> Read<()> {
        let (heap, map) = (&self.map.runtime().heap, self.map.value);
        let shared = match wanted {
            KeyType::String => {
                let keys = heap.entries(map).map(|(key, _)| key);
                keys.filter(|key| !key.is_string()).map(spell_key).find(|spelling| heap.has_text_key(map, spelling))
            }
            KeyType::Integer => self.repeated_number::<i128>()?,
            KeyType::Decimal => self.repeated_number::<Decimal>()?,
        };
        shared.map_or(Ok(()), |key| {
            Err(Refusal::misfit(format_args!("two of the map's keys would both be read as {key}")))
        })
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Refusal;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some(entry) = self.map.runtime().heap.next_entry(self.map.value, self.from) else { return Ok(None) };
        (self.from, self.left, self.key, self.value) = (entry.position.after(), self.left - 1, entry.key, entry.value);
        let key = seed.deserialize(Reader { value: entry.key, is_key: true, ..self.map })?;
        if let Some(wanted) = self.map.reading.converted_key.take()
            && !mem::replace(&mut self.is_checked, true)
        {
            self.check_distinct(wanted)?;
        }
        Ok(Some(key))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        let heap = &self.map.runtime().heap;
        let read = match self.map.reading.guess.filter(|_| self.key.is_string()) {
            Some(guess) => guess.under_key(&heap.text(self.key), || self.map.part(self.value, seed)),
            None => self.map.part(self.value, seed),
        };
        read.map_err(|refusal| refusal.at_key(self.key, heap))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// The fields of a struct, by name.
pub(super) struct Fields<'a> {
    holder: Reader<'a>,
    next: usize,
}

impl<'a> Fields<'a> {
    pub(super) fn of(holder: Reader<'a>) -> Read<Self> {
        Ok(Self { holder: holder.enter()?, next: 0 })
    }

    fn name(&self) -> Option<&'a str> {
        self.holder.runtime().structs[self.holder.value.high() as usize].fields.get(self.next).map(|name| &**name)
    }
}

impl<'de> de::MapAccess<'de> for Fields<'_> {
    type Error = Refusal;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.name().map(|name| seed.deserialize(name.into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        let name = self.name().ok_or_else(|| Refusal::misfit("a value was asked for past the last field"))?;
        let value = self.holder.runtime().fields(self.holder.value)[self.next];
        self.next += 1;
        let read = match self.holder.reading.guess {
            Some(guess) => guess.under_key(name, || self.holder.part(value, seed)),
            None => self.holder.part(value, seed),
        };
        read.map_err(|refusal| refusal.at_field(name))
    }
}

/// A variant of an enum: the one entry of a map, or a struct of the variant's name.
pub(super) struct Variant<'a> {
    pub(super) name: &'a str,
    pub(super) holder: Reader<'a>,
    pub(super) content: Raw,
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
        self.read(|content| {
            let is_empty = content.value.tag == Tag::Struct && content.runtime().fields(content.value).is_empty();
            if is_empty { Ok(()) } else { de::Deserialize::deserialize(content) }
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
