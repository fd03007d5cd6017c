//! Data on its way to a script. It goes from its bytes straight into the heap.

use std::cell::Cell;

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};
use tollgate::{Decimal, Json, ToScript, Value};

use super::{Reader, tag};
use crate::running::loans;

/// The bytes of one value.
pub struct Data<Bytes>(pub(super) Bytes);

impl Data<&[u8]> {
    pub fn to_owned(&self) -> Data<Vec<u8>> {
        Data(self.0.to_vec())
    }

    /// Lends it as an input. One that is all JSON text is read as the command reads a file, with no tree in between.
    pub fn as_input<T>(&self, take: impl FnOnce(&dyn ToScript) -> T) -> T {
        let mut reader = Reader::new(self.0);
        match reader.byte() {
            tag::JSON => take(&Json(reader.bytes())),
            tag::DECIMAL_JSON => take(&Json(reader.bytes()).with_decimals()),
            _ => take(self),
        }
    }
}

impl<Bytes: AsRef<[u8]>> Serialize for Data<Bytes> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Next(Cell::new(Reader::new(self.0.as_ref()))).serialize(serializer)
    }
}

/// The value that comes next. Serializing it moves on to the one after.
struct Next<'a>(Cell<Reader<'a>>);

impl<'a> Next<'a> {
    #[inline(always)]
    fn read<T>(&self, read: impl FnOnce(&mut Reader<'a>) -> T) -> T {
        let mut reader = self.0.get();
        let field = read(&mut reader);
        self.0.set(reader);
        field
    }

    /// A key, which is mostly a text. It is read first, since a serializer may look at a key twice.
    #[inline]
    fn key(&self) -> Result<&'a str, Value> {
        match self.read(Reader::byte) {
            tag::TEXT => Ok(self.read(Reader::text)),
            tag::SMALL => Err((self.read(Reader::id) as i32).into()),
            tag::INT => Err((self.read(Reader::word) as i64).into()),
            tag::NULL => Err(Value::Null),
            truth => Err((truth == tag::TRUE).into()),
        }
    }

    #[cold]
    #[inline(never)]
    fn unusual<S: Serializer>(&self, tag: u8, serializer: S) -> Result<S::Ok, S::Error> {
        let value = match tag {
            tag::HANDLE => return loans::handle(self.read(Reader::id), self.read(Reader::text)).serialize(serializer),
            tag::DECIMAL => {
                Ok(Value::Decimal(Decimal::from_str_exact(self.read(Reader::text)).map_err(Error::custom)?))
            }
            tag::JSON => Value::new(&Json(self.read(Reader::bytes))),
            tag::DECIMAL_JSON => Value::new(&Json(self.read(Reader::bytes)).with_decimals()),
            _ => unreachable!("no data for a script has the tag {tag}"),
        };
        value.map_err(|error| S::Error::custom(error.message()))?.serialize(serializer)
    }
}

impl Serialize for Next<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.read(Reader::byte) {
            tag::NULL => serializer.serialize_unit(),
            tag::FALSE => serializer.serialize_bool(false),
            tag::TRUE => serializer.serialize_bool(true),
            tag::SMALL => serializer.serialize_i32(self.read(Reader::id) as i32),
            tag::INT => serializer.serialize_i64(self.read(Reader::word) as i64),
            tag::FLOAT => serializer.serialize_f64(f64::from_bits(self.read(Reader::word))),
            tag::TEXT => serializer.serialize_str(self.read(Reader::text)),
            tag::LIST => {
                let count = self.read(Reader::id) as usize;
                let mut list = serializer.serialize_seq(Some(count))?;
                (0..count).try_for_each(|_| list.serialize_element(self))?;
                list.end()
            }
            tag::MAP => {
                let count = self.read(Reader::id) as usize;
                let mut map = serializer.serialize_map(Some(count))?;
                (0..count).try_for_each(|_| match self.key() {
                    Ok(text) => map.serialize_entry(text, self),
                    Err(other) => map.serialize_entry(&other, self),
                })?;
                map.end()
            }
            tag => self.unusual(tag, serializer),
        }
    }
}
