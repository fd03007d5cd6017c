//! The bytes between JavaScript and this module. `src/wire` is the other end, and both change together.
//!
//! All is little-endian. *Data* says what it is: a tag, and then what the table gives.
//!
//! | tag | content |
//! |---|---|
//! | null, false, true | none |
//! | small, int, float | 4, 8 and 8 bytes |
//! | text, decimal, bytes, either JSON | a length of 4 bytes, and so many bytes |
//! | list | a count of 4 bytes, and the items |
//! | object, map | a count, and each key before its value. An object's keys are all text |
//! | handle | an id of 4 bytes, and toward the script its type's name |
//! | callback | an id |
//!
//! What this module writes is all data. What it reads has fields with no tags, in an order that the operation knows: a flag
//! is a byte, a number is a float, and a text or a piece of data follows its length.

mod data;
pub mod mail;
mod reader;
mod writer;

pub use self::data::Data;
pub use self::reader::Reader;
#[cfg(feature = "tools")]
pub use self::writer::Each;
pub(crate) use self::writer::object;
pub use self::writer::{Bytes, Put, Writer};

mod tag {
    pub const NULL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const SMALL: u8 = 3;
    pub const INT: u8 = 4;
    pub const FLOAT: u8 = 5;
    pub const TEXT: u8 = 6;
    pub const DECIMAL: u8 = 7;
    pub const LIST: u8 = 8;
    pub const OBJECT: u8 = 9;
    pub const MAP: u8 = 10;
    pub const HANDLE: u8 = 11;
    pub const CALLBACK: u8 = 12;
    pub const BYTES: u8 = 13;
    pub const JSON: u8 = 14;
    pub const DECIMAL_JSON: u8 = 15;
}
