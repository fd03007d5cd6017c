//! Reads JSON straight into the heap.
//!
//! The items and values of the open containers wait on one stack, so that each container is made once, at its full
//! size. The parser's own limit of 127 levels bounds the recursion.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use tollgate_cost::Rate;

use crate::fault::{ErrorKind, Fault, Result};
use crate::heap::{KeyOrigin, ShapeId};
use crate::runtime::Runtime;
use crate::value::Value;

/// The value of a JSON text. A run's input is not `metered`: it costs memory but no units.
pub fn read_json(rt: &mut Runtime, text: &str, metered: bool) -> Result<Value> {
    if metered {
        rt.till.pay(Rate::TextRead, text.len())?;
    }
    let parsed = parse(rt, text.strip_prefix('\u{feff}').unwrap_or(text), metered)?;
    parsed.map_err(|error| Fault::new(ErrorKind::Value, invalid(&error)))
}

/// What is wrong with an input's text.
#[derive(Clone, Debug)]
pub struct Malformed {
    /// The cause, without the place.
    pub message: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1, in code points.
    pub column: usize,
}

impl Malformed {
    /// What the parser found wrong with a text that has no BOM.
    #[cold]
    pub fn new(text: &[u8], error: &serde_json::Error) -> Self {
        let (line, place) = (error.line().max(1), format!(" at line {} column {}", error.line(), error.column()));
        let on_line = text.split(|&byte| byte == b'\n').nth(line - 1).unwrap_or_default();
        let column = characters(&on_line[..error.column().min(on_line.len())]).max(1);
        Self { message: invalid(error).replace(&place, ""), line, column }
    }
}

fn characters(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte as i8 >= -0x40).count()
}

/// The value of a run's input, or else what is wrong with its text.
pub fn read_input(rt: &mut Runtime, bytes: &[u8]) -> Result<Result<Value, Malformed>> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let text = match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) => {
            let lines = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n');
            let (line, before) = (1..).zip(lines).last().unwrap_or_default();
            let message = "invalid JSON: the text is not UTF-8".to_owned();
            return Ok(Err(Malformed { message, line, column: characters(before) + 1 }));
        }
    };
    Ok(parse(rt, text, false)?.map_err(|error| Malformed::new(bytes, &error)))
}

fn parse(rt: &mut Runtime, text: &str, metered: bool) -> Result<serde_json::Result<Value>> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let mut reader = Reader { rt, metered, waiting: Vec::new(), fault: None };
    let value = reader.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    reader.fault.map_or(Ok(value), Err)
}

#[cold]
fn invalid(error: &serde_json::Error) -> String {
    format!("invalid JSON: {error}").replace("recursion limit exceeded", "nested over 127 deep")
}

struct Reader<'a> {
    rt: &'a mut Runtime,
    metered: bool,
    waiting: Vec<Value>,
    /// Why reading stopped, if that was not the text's fault.
    fault: Option<Fault>,
}

impl Reader<'_> {
    /// Carries a fault out through the parser.
    #[inline(always)]
    fn attempt<T, E: de::Error>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T, E> {
        work(self).map_err(|fault| {
            self.fault = Some(fault);
            E::custom("stopped")
        })
    }

    #[inline(always)]
    fn pay_for_node(&mut self) -> Result<()> {
        if self.metered { self.rt.till.pay(Rate::Parse, 1) } else { Ok(()) }
    }

    #[inline(always)]
    fn wait(&mut self, value: Value) -> Result<()> {
        self.rt.heap.check_room(size_of_val(&*self.waiting))?;
        self.waiting.push(value);
        Ok(())
    }

    fn record(&mut self, shape: ShapeId, first: usize) -> Result<Value> {
        self.rt.heap.new_record(shape, self.waiting.drain(first..))
    }

    /// Reads the rest of an object that no shape fits, from the value of `key` on.
    fn irregular<'de, A: MapAccess<'de>>(&mut self, map: Value, key: Value, mut entries: A) -> Result<Value, A::Error> {
        let mut next = Some(Key::Loose(key));
        while let Some(Key::Loose(key)) = next {
            let value = entries.next_value_seed(&mut *self)?;
            self.attempt(|reader| reader.rt.heap.insert(map, key, value, KeyOrigin::Data))?;
            next = entries.next_key_seed(KeyReader { reader: self, shape: None })?;
        }
        Ok(map)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        self.attempt(Reader::pay_for_node)?;
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::NULL)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(Value::bool(truth))
    }

    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(Value::int(int))
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Result<Value, E> {
        match i64::try_from(whole) {
            Ok(int) => Ok(Value::int(int)),
            Err(_) => self.attempt(|reader| reader.rt.heap.new_decimal(whole.into())),
        }
    }

    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(Value::float(float))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.attempt(|reader| reader.rt.heap.new_text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let first = self.waiting.len();
        while let Some(item) = items.next_element_seed(&mut *self)? {
            self.attempt(|reader| reader.wait(item))?;
        }
        self.attempt(|reader| reader.rt.heap.new_list(reader.waiting.drain(first..)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (first, mut shape) = (self.waiting.len(), ShapeId::EMPTY);
        while let Some(key) = entries.next_key_seed(KeyReader { reader: self, shape: Some(shape) })? {
            match key {
                Key::Shaped(longer) => shape = longer,
                Key::Loose(key) => {
                    let map = self.attempt(|reader| reader.record(shape, first))?;
                    return self.irregular(map, key, entries);
                }
            }
            let value = entries.next_value_seed(&mut *self)?;
            self.attempt(|reader| reader.wait(value))?;
        }
        self.attempt(|reader| reader.record(shape, first))
    }
}

enum Key {
    /// The shape of the keys so far.
    Shaped(ShapeId),
    /// A string.
    Loose(Value),
}

struct KeyReader<'r, 'a> {
    reader: &'r mut Reader<'a>,
    /// That of the keys before this one, if they have one.
    shape: Option<ShapeId>,
}

impl<'de> DeserializeSeed<'de> for KeyReader<'_, '_> {
    type Value = Key;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Key, D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyReader<'_, '_> {
    type Value = Key;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, key: &str) -> Result<Key, E> {
        self.reader.attempt(|reader| {
            reader.pay_for_node()?;
            let heap = &mut reader.rt.heap;
            match self.shape.and_then(|shape| heap.shape_with_text(shape, key)) {
                Some(shape) => Ok(Key::Shaped(shape)),
                None => heap.new_text(key).map(Key::Loose),
            }
        })
    }
}
