//! A serde serializer that builds its data straight in the heap. Allocating never collects, so what is built so far
//! needs no roots.

use serde::ser::{self, Serialize};
use tollgate_primitives::json::Numbers;
use tollgate_primitives::number::parse_decimal;
use tollgate_vm::heap::KeyOrigin;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};

use super::foreign::{decimal_of_float, is_decimal, is_marker};
use super::parcel::{self, HANDLE_NAME, Parcel};
use super::{DECIMAL_NAME, Depth, Refusal, key, malformed};
use crate::Decimal;

const UNDECLARED: &str = "a handle is no data, and can be given only to a script whose engine declares its type";

type Written<T = Raw> = Result<T, Refusal>;

/// Builds `data` in the heap.
#[inline]
pub(super) fn write<T: Serialize + ?Sized>(data: &T, runtime: &mut Runtime, depth: Depth) -> Written {
    let meaning = if is_decimal::<T>() { Meaning::Decimal } else { Meaning::Itself };
    depth.with_stack(|| data.serialize(Writer { runtime, depth, meaning }))
}

/// What a string, or for a decimal also a float, stands for. See [`foreign`](super::foreign).
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Itself,
    Decimal,
    Json,
}

struct Writer<'a> {
    runtime: &'a mut Runtime,
    depth: Depth,
    meaning: Meaning,
}

impl<'a> Writer<'a> {
    /// An integer that is no int becomes a decimal, as it does in source and in JSON.
    #[cold]
    fn wide(self, number: i128) -> Written {
        if let Ok(int) = i64::try_from(number) {
            return Ok(Raw::int(int));
        }
        Ok(self
            .runtime
            .heap
            .new_decimal(Decimal::try_from_i128_with_scale(number, 0).map_err(|_| too_wide(number))?)?)
    }

    #[inline]
    fn list(self, len: usize, variant: Option<&'static str>) -> Written<Container<'a>> {
        let value = self.runtime.heap.new_list_for(len)?;
        self.container(value, variant)
    }

    #[inline]
    fn map(self, len: usize, variant: Option<&'static str>) -> Written<Container<'a>> {
        let value = self.runtime.heap.new_map(len)?;
        self.container(value, variant)
    }

    #[inline]
    fn container(self, value: Raw, variant: Option<&'static str>) -> Written<Container<'a>> {
        let depth = self.depth.deeper().ok_or_else(|| Refusal::misfit(Depth::REFUSAL))?;
        Ok(Container { runtime: self.runtime, depth, value, key: Raw::NULL, variant, meaning: Meaning::Itself })
    }

    /// Stands in for the struct in whose one field serde_json passes a text.
    fn marker(self) -> Container<'a> {
        let meaning = if self.meaning == Meaning::Decimal { Meaning::Decimal } else { Meaning::Json };
        Container { runtime: self.runtime, depth: self.depth, value: Raw::NULL, key: Raw::NULL, variant: None, meaning }
    }

    fn handle<T: Serialize + ?Sized>(self, data: &T) -> Written {
        let (written, parcel) = parcel::during(Parcel::Wanted, || write(data, self.runtime, self.depth));
        let Some(Parcel::Handle(object, label)) = parcel else { return written };
        Ok(self.runtime.heap.new_handle(object, label.as_deref()).ok_or_else(|| Refusal::misfit(UNDECLARED))??)
    }

    /// The text is no file of the host's, so its error has a path and not a line.
    fn json(self, text: &str) -> Written {
        let read = tollgate_vm::data::read_input(self.runtime, text.as_bytes(), Numbers::Floats)?;
        read.map_err(|flaw| Refusal::misfit(malformed::explain(flaw, text.as_bytes()).message))
    }
}

fn too_wide(number: impl std::fmt::Display) -> Refusal {
    Refusal::misfit(format_args!("{number} is too large: a script's numbers hold 96 bits"))
}

macro_rules! ints {
    ($($method:ident $int:ty,)*) => {$(
        #[inline]
        fn $method(self, number: $int) -> Written {
            Ok(Raw::int(number.into()))
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = Raw;
    type Error = Refusal;
    type SerializeSeq = Container<'a>;
    type SerializeTuple = Container<'a>;
    type SerializeTupleStruct = Container<'a>;
    type SerializeTupleVariant = Container<'a>;
    type SerializeMap = Container<'a>;
    type SerializeStruct = Container<'a>;
    type SerializeStructVariant = Container<'a>;

    ints! {
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32,
    }

    #[inline]
    fn serialize_u64(self, number: u64) -> Written {
        i64::try_from(number).map_or_else(|_| self.wide(number.into()), |int| Ok(Raw::int(int)))
    }

    fn serialize_i128(self, number: i128) -> Written {
        self.wide(number)
    }

    fn serialize_u128(self, number: u128) -> Written {
        self.wide(number.try_into().map_err(|_| too_wide(number))?)
    }

    #[inline]
    fn serialize_bool(self, truth: bool) -> Written {
        Ok(Raw::bool(truth))
    }

    /// By its shortest spelling, so that `0.1f32` equals a script's `0.1`.
    fn serialize_f32(self, number: f32) -> Written {
        Ok(Raw::float(format!("{number:e}").parse().unwrap_or(number.into())))
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Written {
        if self.meaning == Meaning::Decimal {
            return Ok(self.runtime.heap.new_decimal(decimal_of_float(number)?)?);
        }
        Ok(Raw::float(number))
    }

    #[inline]
    fn serialize_char(self, character: char) -> Written {
        Ok(Raw::char(character))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Written {
        match self.meaning {
            Meaning::Itself => Ok(self.runtime.heap.new_text(text)?),
            Meaning::Decimal => Ok(self.runtime.heap.new_decimal(parse_decimal(text).map_err(Refusal::misfit)?)?),
            Meaning::Json => self.json(text),
        }
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        Ok(self.runtime.heap.new_list(bytes.iter().map(|&byte| Raw::int(byte.into())))?)
    }

    #[inline]
    fn serialize_none(self) -> Written {
        Ok(Raw::NULL)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, data: &T) -> Written {
        write(data, self.runtime, self.depth)
    }

    #[inline]
    fn serialize_unit(self) -> Written {
        Ok(Raw::NULL)
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Written {
        Ok(Raw::NULL)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Written {
        Ok(self.runtime.heap.new_text(variant)?)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, data: &T) -> Written {
        if name == DECIMAL_NAME {
            return data.serialize(Self { meaning: Meaning::Decimal, ..self });
        } else if name == HANDLE_NAME {
            return self.handle(data);
        }
        write(data, self.runtime, self.depth)
    }

    fn serialize_newtype_variant<T>(self, _: &'static str, _: u32, variant: &'static str, data: &T) -> Written
    where
        T: Serialize + ?Sized,
    {
        let mut map = self.map(1, None)?;
        map.field(variant, data)?;
        map.finish()
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Written<Container<'a>> {
        self.list(len.unwrap_or(0), None)
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Written<Container<'a>> {
        self.list(len, None)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Written<Container<'a>> {
        self.list(len, None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, len: usize) -> Written<Container<'a>> {
        self.list(len, Some(variant))
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Written<Container<'a>> {
        self.map(len.unwrap_or(4), None)
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, len: usize) -> Written<Container<'a>> {
        if is_marker(name) { Ok(self.marker()) } else { self.map(len, None) }
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, len: usize) -> Written<Container<'a>> {
        self.map(len, Some(variant))
    }
}

/// A list or map that is being filled.
struct Container<'a> {
    runtime: &'a mut Runtime,
    depth: Depth,
    value: Raw,
    /// The key whose value comes next.
    key: Raw,
    /// The variant of an enum that it is the content of.
    variant: Option<&'static str>,
    /// Unless this is `Itself`, there is no map: the value is what the one field stands for.
    meaning: Meaning,
}

impl Container<'_> {
    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, data: &T) -> Written<()> {
        let item = write(data, self.runtime, self.depth);
        let item = item.map_err(|refusal| self.in_variant(refusal.at_index(self.runtime.heap.list_len(self.value))))?;
        Ok(self.runtime.heap.push(self.value, item)?)
    }

    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, data: &T) -> Written<()> {
        // The name is mostly a constant, so that testing it first leaves no code in other structs.
        if is_marker(name) && self.meaning != Meaning::Itself {
            self.value = data.serialize(Writer { runtime: self.runtime, depth: self.depth, meaning: self.meaning })?;
            return Ok(());
        }
        let value = write(data, self.runtime, self.depth).map_err(|refusal| self.in_variant(refusal.at_field(name)))?;
        Ok(self.runtime.heap.insert_text(self.value, name, value)?)
    }

    #[cold]
    fn in_variant(&self, refusal: Refusal) -> Refusal {
        self.variant.into_iter().fold(refusal, Refusal::at_field)
    }

    #[inline]
    fn finish(self) -> Written {
        let Some(variant) = self.variant else { return Ok(self.value) };
        let map = self.runtime.heap.new_map(1)?;
        self.runtime.heap.insert_text(map, variant, self.value)?;
        Ok(map)
    }
}

macro_rules! containers {
    ($($kind:ident $method:ident $fill:ident($($name:ident)?);)*) => {$(
        impl ser::$kind for Container<'_> {
            type Ok = Raw;
            type Error = Refusal;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? data: &T) -> Written<()> {
                self.$fill($($name,)? data)
            }

            #[inline]
            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

containers! {
    SerializeSeq serialize_element item();
    SerializeTuple serialize_element item();
    SerializeTupleStruct serialize_field item();
    SerializeTupleVariant serialize_field item();
    SerializeStruct serialize_field field(name);
    SerializeStructVariant serialize_field field(name);
}

impl ser::SerializeMap for Container<'_> {
    type Ok = Raw;
    type Error = Refusal;

    /// A string key is inserted as a struct's field is, so a record that is like the last needs no lookup.
    #[inline]
    fn serialize_entry<K: Serialize + ?Sized, T: Serialize + ?Sized>(&mut self, key: &K, data: &T) -> Written<()> {
        let insert = |name: &str| {
            let value = write(data, self.runtime, self.depth).map_err(|refusal| refusal.at_field(name))?;
            Ok(self.runtime.heap.insert_text(self.value, name, value)?)
        };
        key::with_text(key, insert).unwrap_or_else(|| self.serialize_key(key).and_then(|()| self.serialize_value(data)))
    }

    fn serialize_key<T: Serialize + ?Sized>(&mut self, data: &T) -> Written<()> {
        let key = write(data, self.runtime, self.depth)?;
        let heap = &mut self.runtime.heap;
        self.key = if key.is_key() {
            key
        } else if key.tag == Tag::Decimal {
            // No map has a decimal key, but the largest `u64` ids must not be lost.
            heap.new_text(&heap.decimal(key).to_string())?
        } else {
            return Err(Refusal::misfit("a map's key must be null, a bool, an int or a string"));
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, data: &T) -> Written<()> {
        let value =
            write(data, self.runtime, self.depth).map_err(|refusal| refusal.at_key(self.key, &self.runtime.heap))?;
        Ok(self.runtime.heap.insert(self.value, self.key, value, KeyOrigin::Data)?)
    }

    fn end(self) -> Written {
        self.finish()
    }
}
