//! Reads JSON straight into the heap.
//!
//! The items and values of the open containers wait on one stack, so that each container is made once, at its full
//! size. The reader's limit on nesting bounds the recursion.

use std::mem;

use tollgate_cost::Rate;
use tollgate_primitives::Number;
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
    let reader = Reader::new(text.strip_prefix('\u{feff}').unwrap_or(text), Numbers::Floats);
    build(rt, reader, metered)?.map_err(|flaw| Fault::new(ErrorKind::Value, flaw.to_string()))
}

/// The value of a run's input, or else what is wrong with its text.
pub fn read_input(rt: &mut Runtime, bytes: &[u8], numbers: Numbers) -> Result<Result<Value, Flaw>> {
    match json::decode(bytes) {
        Ok(text) => build(rt, Reader::new(text, numbers), false),
        Err(flaw) => Ok(Err(flaw)),
    }
}

fn build(rt: &mut Runtime, reader: Reader<'_>, metered: bool) -> Result<Result<Value, Flaw>> {
    let waiting = mem::take(&mut rt.value_buffer);
    let mut builder = Builder { rt, reader, metered, waiting, unescaped: String::new() };
    let built = builder.value().and_then(|value| Ok(builder.reader.end().map(|()| value)?));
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
    metered: bool,
    waiting: Vec<Value>,
    /// The last string that had escapes.
    unescaped: String,
}

impl Builder<'_> {
    /// A value is paid for before it is read, and a key after.
    #[inline(always)]
    fn value(&mut self) -> Result<Value, Stop> {
        if self.metered {
            self.rt.till.pay(Rate::Parse, 1)?;
        }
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
                heap.new_text(text)?
            }
            Token::List => self.list()?,
            Token::Map => self.map()?,
        })
    }

    #[inline(always)]
    fn key(&mut self) -> Result<(&mut Runtime, &str), Stop> {
        let key =
            self.reader.string(&mut self.unescaped, |bytes| self.rt.heap.check_room(bytes).map_err(Stop::Fault))?;
        if self.metered {
            self.rt.till.pay(Rate::Parse, 1)?;
        }
        Ok((self.rt, key))
    }

    #[inline(never)]
    fn list(&mut self) -> Result<Value, Stop> {
        let first = self.waiting.len();
        while self.reader.has_item()? {
            let item = self.value()?;
            self.wait(item)?;
        }
        let list = self.rt.heap.new_list(self.waiting[first..].iter().copied())?;
        self.waiting.truncate(first);
        Ok(list)
    }

    #[inline(never)]
    fn map(&mut self) -> Result<Value, Stop> {
        let (first, mut shape) = (self.waiting.len(), ShapeId::EMPTY);
        while self.reader.has_key()? {
            let (rt, key) = self.key()?;
            let Some(longer) = rt.heap.shape_with_text(shape, key) else {
                let key = rt.heap.new_text(key)?;
                let map = self.record(shape, first)?;
                return self.irregular(map, key);
            };
            shape = longer;
            self.reader.colon()?;
            let value = self.value()?;
            self.wait(value)?;
        }
        Ok(self.record(shape, first)?)
    }

    /// Reads the rest of an object that no shape fits, from the colon after `key` on.
    #[inline(never)]
    fn irregular(&mut self, map: Value, mut key: Value) -> Result<Value, Stop> {
        loop {
            self.reader.colon()?;
            let value = self.value()?;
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
        self.waiting.reserve_exact(more);
        Ok(())
    }
}
