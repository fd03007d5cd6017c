//! Writes data for JavaScript.

use tollgate::{Dynamic, Value};
use tollgate_primitives::buffer::Buffer;

use super::{mail, tag};
use crate::running::loans::{self, Lent};

pub struct Writer(Vec<u8>);

impl Writer {
    pub fn new() -> Self {
        Self(mail::buffer())
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    pub fn put(&mut self, value: impl Put) -> &mut Self {
        value.put(self);
        self
    }

    /// An object with these members.
    pub fn object(&mut self, members: &[(&str, &dyn Put)]) {
        self.head(tag::OBJECT, members.len() as u32);
        for (name, value) in members {
            self.put(name).put(value);
        }
    }

    fn head(&mut self, tag: u8, number: u32) {
        let [a, b, c, d] = number.to_le_bytes();
        self.append(&[tag, a, b, c, d]);
    }

    fn word(&mut self, tag: u8, word: u64) {
        self.append(&[tag]);
        self.append(&word.to_le_bytes());
    }

    fn bytes(&mut self, tag: u8, bytes: &[u8]) {
        self.head(tag, bytes.len() as u32);
        self.append(bytes);
    }

    #[inline]
    fn append(&mut self, bytes: &[u8]) {
        self.0.make_room(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    fn entries(&mut self, entries: &[(Value, impl Put)]) {
        let is_object = entries.iter().all(|(key, _)| key.as_str().is_some());
        self.head(if is_object { tag::OBJECT } else { tag::MAP }, entries.len() as u32);
        for (key, value) in entries {
            self.put(key).put(value);
        }
    }
}

/// Writes an object: `object!(out, "name": value, …)`. After `at place,` it begins with the members of a place that may be none.
macro_rules! object {
    ($out:expr, at $place:expr, $($name:literal: $value:expr),* $(,)?) => {{
        let place = $place;
        let place: Option<&tollgate::Location> = place.into();
        $crate::wire::object!(
            $out, $($name: $value,)*
            "file": place.map(|place| &place.file),
            "line": place.map(|place| place.line),
            "column": place.map(|place| place.column),
        )
    }};
    ($out:expr, $($name:literal: $value:expr),* $(,)?) => {
        $out.object(&[$(($name, &$value)),*])
    };
}
pub(crate) use object;

/// What has a form as data.
pub trait Put {
    fn put(&self, out: &mut Writer);
}

/// What becomes a `Uint8Array`.
pub struct Bytes<'a>(pub &'a [u8]);

impl Put for Bytes<'_> {
    fn put(&self, out: &mut Writer) {
        out.bytes(tag::BYTES, self.0);
    }
}

/// A list of what a closure writes for each item.
pub struct Each<'a, T, F: Fn(&T, &mut Writer)>(pub &'a [T], pub F);

impl<T, F: Fn(&T, &mut Writer)> Put for Each<'_, T, F> {
    fn put(&self, out: &mut Writer) {
        out.head(tag::LIST, self.0.len() as u32);
        self.0.iter().for_each(|item| self.1(item, out));
    }
}

impl<T: Put> Put for [T] {
    fn put(&self, out: &mut Writer) {
        Each(self, T::put).put(out);
    }
}

impl<T: Put> Put for Vec<T> {
    fn put(&self, out: &mut Writer) {
        self[..].put(out);
    }
}

impl<T: Put + ?Sized> Put for &T {
    fn put(&self, out: &mut Writer) {
        T::put(self, out);
    }
}

impl<T: Put> Put for Option<T> {
    fn put(&self, out: &mut Writer) {
        match self {
            Some(value) => value.put(out),
            None => ().put(out),
        }
    }
}

impl Put for () {
    fn put(&self, out: &mut Writer) {
        out.append(&[tag::NULL]);
    }
}

impl Put for bool {
    fn put(&self, out: &mut Writer) {
        out.append(&[if *self { tag::TRUE } else { tag::FALSE }]);
    }
}

impl Put for f64 {
    fn put(&self, out: &mut Writer) {
        out.word(tag::FLOAT, self.to_bits());
    }
}

/// A count, such as a cost, is always a `number`.
macro_rules! counts {
    ($($count:ty),*) => {$(
        impl Put for $count {
            fn put(&self, out: &mut Writer) {
                match i32::try_from(*self) {
                    Ok(small) => out.head(tag::SMALL, small as u32),
                    Err(_) => (*self as f64).put(out),
                }
            }
        }
    )*};
}

counts!(u32, u64, usize);

impl Put for str {
    fn put(&self, out: &mut Writer) {
        out.bytes(tag::TEXT, self.as_bytes());
    }
}

impl Put for String {
    fn put(&self, out: &mut Writer) {
        self.as_str().put(out);
    }
}

impl Put for Value {
    fn put(&self, out: &mut Writer) {
        match self {
            Self::Null => ().put(out),
            Self::Bool(truth) => truth.put(out),
            Self::Int(int) => match i32::try_from(*int) {
                Ok(small) => out.head(tag::SMALL, small as u32),
                Err(_) => out.word(tag::INT, *int as u64),
            },
            Self::Float(float) => float.put(out),
            Self::Decimal(decimal) => out.bytes(tag::DECIMAL, decimal.to_string().as_bytes()),
            Self::String(text) => text.put(out),
            Self::List(items) => items.put(out),
            Self::Map(entries) => out.entries(entries),
            _ => unreachable!("every kind of value has a tag"),
        }
    }
}

impl Put for Dynamic<Lent> {
    fn put(&self, out: &mut Writer) {
        match self {
            Self::Data(value) => value.put(out),
            Self::List(items) => items.put(out),
            Self::Map(entries) => out.entries(entries),
            Self::Handle(handle) => out.head(tag::HANDLE, handle.0),
            Self::Function(callback) => out.head(tag::CALLBACK, loans::keep(callback)),
        }
    }
}
