//! Reads JSON straight into the heap.
//!
//! The items and values of the open containers wait on one stack, so that each container is made once, at its full
//! size. The reader's limit on nesting bounds the recursion.

use std::mem;

use tollgate_cost::Rate;
use tollgate_primitives::Number;
use tollgate_primitives::buffer::Buffer;
use tollgate_primitives::json::{self, Flaw, Numbers, Reader, Token};

use crate::fault::{ErrorKind, Fault, Result};
use crate::heap::{KeyOrigin, ShapeId};
use crate::runtime::{KEPT_BUFFER_BYTES, Runtime};
use crate::value::Value;

/// The value of a JSON text. A run's input is not `metered`: it costs memory but no units.
pub fn read_json(rt: &mut Runtime, text: &str, metered: bool) -> Result<Value> {
    if metered {
        rt.till.pay(Rate::TextRead, text.len())?;
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    build(rt, text, Numbers::Floats, metered)?.map_err(|flaw| Fault::new(ErrorKind::Value, flaw.to_string()))
}

/// The value of a run's input, or else what is wrong with its text.
pub fn read_input(rt: &mut Runtime, bytes: &[u8], numbers: Numbers) -> Result<Result<Value, Flaw>> {
    match json::decode(bytes) {
        Ok(text) => build(rt, text, numbers, false),
        Err(flaw) => Ok(Err(flaw)),
    }
}

fn build(rt: &mut Runtime, text: &str, numbers: Numbers, metered: bool) -> Result<Result<Value, Flaw>> {
    let (reader, ascii) = (Reader::new(text, numbers), if text.is_ascii() { text } else { "" });
    let waiting = mem::take(&mut rt.value_buffer);
    let mut builder = Builder { rt, reader, ascii, metered, waiting, unescaped: String::new() };
    let built = builder.value(ShapeId::EMPTY).and_then(|value| Ok(builder.reader.end().map(|()| value)?));
    if builder.waiting.capacity() * size_of::<Value>() <= KEPT_BUFFER_BYTES {
        builder.waiting.clear();
        builder.rt.value_buffer = builder.waiting;
    }
    match built {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Flaw(flaw)) => Ok(Err(flaw)),
        Err(Stop::Fault(fault)) => Err(fault),
    }
}

/// Why reading has stopped short.
enum Stop {
    Flaw(Flaw),
    Fault(Fault),
}

impl From<Flaw> for Stop {
    fn from(flaw: Flaw) -> Self {
        Self::Flaw(flaw)
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

struct Builder<'a> {
    rt: &'a mut Runtime,
    reader: Reader<'a>,
    /// The whole text, if it is ASCII. A string that lies in it need not have its characters counted.
    ascii: &'a str,
    metered: bool,
    waiting: Vec<Value>,
    /// The last string that had escapes.
    unescaped: String,
}

impl Builder<'_> {
    /// A value is paid for before it is read, and a key after. It lies under the last key of `holder`, if that has one.
    #[inline(always)]
    fn value(&mut self, holder: ShapeId) -> Result<Value, Stop> {
        self.pay()?;
        let heap = &mut self.rt.heap;
        Ok(match self.reader.value()? {
            Token::Null => Value::NULL,
            Token::Bool(truth) => Value::bool(truth),
            Token::Number(Number::Int(int), _) => Value::int(int),
            Token::Number(Number::Float(float), _) => Value::float(float),
            Token::Number(Number::Decimal(decimal), _) => heap.new_decimal(decimal)?,
            Token::String => {
                let text =
                    self.reader.string(&mut self.unescaped, |bytes| heap.check_room(bytes).map_err(Stop::Fault))?;
                let is_ascii = self.ascii.as_bytes().as_ptr_range().contains(&text.as_ptr());
                if is_ascii { heap.new_counted_text(text, Some(text.len()))? } else { heap.new_text(text)? }
            }
            Token::List => self.list(holder)?,
            Token::Map => self.map(holder)?,
        })
    }

    #[inline(always)]
    fn pay(&mut self) -> Result<()> {
        if self.metered { self.rt.till.pay(Rate::Parse, 1) } else { Ok(()) }
    }

    #[inline(never)]
    fn key(&mut self) -> Result<(&mut Runtime, &str), Stop> {
        let key =
            self.reader.string(&mut self.unescaped, |bytes| self.rt.heap.check_room(bytes).map_err(Stop::Fault))?;
        if self.metered {
            self.rt.till.pay(Rate::Parse, 1)?;
        }
        Ok((self.rt, key))
    }

    #[inline(never)]
    fn list(&mut self, holder: ShapeId) -> Result<Value, Stop> {
        let first = self.waiting.len();
        while self.reader.has_item()? {
            let item = self.value(holder)?;
            self.wait(item)?;
        }
        let list = self.rt.heap.new_list(self.waiting[first..].iter().copied())?;
        self.waiting.truncate(first);
        Ok(list)
    }

    #[inline(never)]
    fn map(&mut self, holder: ShapeId) -> Result<Value, Stop> {
        let (first, mut shape) = (self.waiting.len(), ShapeId::EMPTY);
        let mut expected = self.rt.heap.shapes.expected_in(holder);
        while self.reader.has_key()? {
            if let Some(longer) = self.rt.heap.shapes.read_expected(&mut expected, &mut self.reader) {
                self.pay()?;
                shape = longer;
            } else {
                let (rt, key) = self.key()?;
                let Some(longer) = rt.heap.shapes.with_text(shape, key) else {
                    let key = rt.heap.new_text(key)?;
                    let map = self.record(shape, first)?;
                    return self.irregular(map, key);
                };
                shape = longer;
            }
            self.reader.colon()?;
            let value = self.value(shape)?;
            self.wait(value)?;
        }
        self.rt.heap.shapes.expect_in(holder, shape);
        Ok(self.record(shape, first)?)
    }

    /// Reads the rest of an object that no shape fits, from the colon after `key` on.
    #[inline(never)]
    fn irregular(&mut self, map: Value, mut key: Value) -> Result<Value, Stop> {
        loop {
            self.reader.colon()?;
            let value = self.value(ShapeId::EMPTY)?;
            self.rt.heap.insert(map, key, value, KeyOrigin::Data)?;
            if !self.reader.has_key()? {
                return Ok(map);
            }
            let (rt, text) = self.key()?;
            key = rt.heap.new_text(text)?;
        }
    }

    #[inline(always)]
    fn record(&mut self, shape: ShapeId, first: usize) -> Result<Value> {
        let record = self.rt.heap.new_record(shape, self.waiting[first..].iter().copied());
        self.waiting.truncate(first);
        record
    }

    #[inline(always)]
    fn wait(&mut self, value: Value) -> Result<()> {
        if self.waiting.len() == self.waiting.capacity() {
            self.make_room_to_wait()?;
        }
        self.waiting.push(value);
        Ok(())
    }

    /// Grows by only a quarter, so that a list is not refused while it is well within the limit.
    #[cold]
    fn make_room_to_wait(&mut self) -> Result<()> {
        let more = self.waiting.len() / 4 + 32;
        self.rt.heap.check_room((self.waiting.len() + more) * size_of::<Value>())?;
        self.waiting.make_room(more);
        self.waiting.reserve_exact(more);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tollgate_cost::PriceList;

    use super::*;

    /// The value as JSON, or the flaw, with the cost.
    fn read(rt: &mut Runtime, text: &str) -> (String, u64) {
        rt.till.account.reset();
        let (read, mut out) = (read_json(rt, text, true), String::new());
        let cost = rt.till.account.total_cost();
        read.and_then(|value| crate::data::write_json(rt, value, None, &mut out))
            .unwrap_or_else(|fault| out = format!("{fault:?}"));
        (out, cost)
    }

    #[test]
    fn an_escape_in_ascii_text_counts_as_the_character_that_it_stands_for() {
        let mut rt = Runtime::new(PriceList::V1, u64::MAX, 1 << 24);
        let list = read_json(&mut rt, r#"["plain and long", "caf\u00e9 au lait"]"#, false).unwrap();
        let lengths: Vec<_> = rt.heap.items(list).iter().map(|&string| rt.heap.char_len(string)).collect();
        assert_eq!(lengths, [14, 12]);
    }

    #[test]
    fn what_was_read_before_changes_no_value_flaw_or_cost() {
        let keys = [
            "",
            "a",
            "ab",
            r"a\\",
            r#"a\""#,
            r#"a\": 1, \"b"#,
            r"\u0061",
            "a\n",
            "8 bytes!",
            "8 bytes!!",
            "8 bytes!!!",
            "größe",
        ];
        let texts = keys
            .iter()
            .flat_map(|one| keys.map(|two| format!(r#"{{"{one}": 1, "b" : [{{"{two}": 2}}], "{two}": 30000000}}"#)));
        let (texts, fresh) = (texts.collect::<Vec<_>>(), || Runtime::new(PriceList::V1, u64::MAX, 1 << 24));
        let mut warm = fresh();
        for text in &texts {
            let wanted = read(&mut fresh(), text);
            for before in texts.iter().step_by(5) {
                read(&mut warm, before);
                assert_eq!(read(&mut warm, text), wanted, "{text} after {before}");
            }
        }
    }
}
