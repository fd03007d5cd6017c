//! Gets at the text of a map's key without making a string of it in the heap.

use std::fmt;

use serde::ser::{self, Impossible, Serialize, Serializer};

use super::foreign::is_decimal;

/// Gives the key to `take`, if it is a plain string.
#[inline(always)]
pub(super) fn with_text<K: Serialize + ?Sized, T>(key: &K, take: impl FnOnce(&str) -> T) -> Option<T> {
    if is_decimal::<K>() { None } else { key.serialize(TextOnly(take)).ok() }
}

struct TextOnly<F>(F);

#[derive(Debug)]
struct NoText;

impl fmt::Display for NoText {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the key is no string")
    }
}

impl std::error::Error for NoText {}

impl ser::Error for NoText {
    fn custom<M: fmt::Display>(_: M) -> Self {
        Self
    }
}

macro_rules! refuse {
    ($($method:ident $(<$data:ident>)? ($($ignored:ty),*) -> $ok:ty;)*) => {$(
        fn $method $(<$data: Serialize + ?Sized>)? (self, $(_: $ignored),*) -> Result<$ok, NoText> {
            Err(NoText)
        }
    )*};
}

type Never<T> = Impossible<T, NoText>;

impl<T, F: FnOnce(&str) -> T> Serializer for TextOnly<F> {
    type Ok = T;
    type Error = NoText;
    type SerializeSeq = Never<T>;
    type SerializeTuple = Never<T>;
    type SerializeTupleStruct = Never<T>;
    type SerializeTupleVariant = Never<T>;
    type SerializeMap = Never<T>;
    type SerializeStruct = Never<T>;
    type SerializeStructVariant = Never<T>;

    #[inline(always)]
    fn serialize_str(self, text: &str) -> Result<T, NoText> {
        Ok(self.0(text))
    }

    refuse! {
        serialize_bool(bool) -> T; serialize_char(char) -> T; serialize_bytes(&[u8]) -> T;
        serialize_i8(i8) -> T; serialize_i16(i16) -> T; serialize_i32(i32) -> T; serialize_i64(i64) -> T;
        serialize_u8(u8) -> T; serialize_u16(u16) -> T; serialize_u32(u32) -> T; serialize_u64(u64) -> T;
        serialize_f32(f32) -> T; serialize_f64(f64) -> T;
        serialize_none() -> T; serialize_some<D>(&D) -> T;
        serialize_unit() -> T; serialize_unit_struct(&str) -> T; serialize_unit_variant(&str, u32, &str) -> T;
        serialize_newtype_struct<D>(&str, &D) -> T; serialize_newtype_variant<D>(&str, u32, &str, &D) -> T;
        serialize_seq(Option<usize>) -> Never<T>; serialize_map(Option<usize>) -> Never<T>;
        serialize_tuple(usize) -> Never<T>; serialize_tuple_struct(&str, usize) -> Never<T>;
        serialize_tuple_variant(&str, u32, &str, usize) -> Never<T>;
        serialize_struct(&str, usize) -> Never<T>; serialize_struct_variant(&str, u32, &str, usize) -> Never<T>;
    }
}
