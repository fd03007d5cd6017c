//! All that an operator or a builtin may touch. The fields are separate so that it can pay while it reads the heap.

use std::sync::Arc;

use tollgate_cost::{CostAccumulator, PriceList, Rate, Work};
use tollgate_primitives::buffer::Buffer;

use crate::builtins::RegexCache;
use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::heap::Heap;
use crate::lease::Leases;
use crate::value::{Tag, Value};

/// The most bytes of a buffer that are kept for the next operation.
pub(crate) const KEPT_BUFFER_BYTES: usize = 256 << 10;

impl From<tollgate_primitives::Error> for Fault {
    #[cold]
    fn from(error: tollgate_primitives::Error) -> Self {
        let kind = match error.kind {
            tollgate_primitives::ErrorKind::Type => ErrorKind::Type,
            tollgate_primitives::ErrorKind::Value => ErrorKind::Value,
            tollgate_primitives::ErrorKind::Arithmetic => ErrorKind::Arithmetic,
        };
        Self::new(kind, error.message).with_hint(error.help.map_or(Hint::None, Hint::Text))
    }
}

/// Where a call goes back to: the payload of its scope.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    /// The instruction to go on with. The one before it is the call, or stands for it.
    pub resume: u32,
    /// The caller's first register in the stack.
    pub base: u32,
    /// The caller's register for the result.
    pub dst: u8,
}

/// The account of a run, with the prices that it is charged at.
#[derive(Debug)]
pub struct Till {
    /// The account.
    pub account: CostAccumulator<Frame>,
    /// The prices.
    pub prices: &'static PriceList,
}

impl Till {
    /// Pays for `count` of some work, before it is done.
    #[inline(always)]
    pub fn pay(&mut self, rate: Rate, count: usize) -> Result<()> {
        self.pay_many(rate, count as u64)
    }

    /// As [`pay`](Self::pay), for a count that may be more than memory could hold.
    #[inline(always)]
    pub fn pay_many(&mut self, rate: Rate, count: u64) -> Result<()> {
        Ok(self.account.add(self.prices.rate(rate).of(count))?)
    }

    /// Pays for the whole chunks in `count`, where some other price covers the last part.
    #[inline(always)]
    pub fn pay_whole_chunks(&mut self, rate: Rate, count: usize) -> Result<()> {
        Ok(self.account.add(self.prices.rate(rate).of_whole_chunks(count as u64))?)
    }

    /// Pays what a count that has grown to `count` costs beyond the units already `paid` for it.
    #[inline(always)]
    pub fn pay_up_to(&mut self, rate: Rate, count: u64, paid: &mut u64) -> Result<()> {
        let due = self.prices.rate(rate).of(count).saturating_sub(*paid);
        self.account.add(due)?;
        *paid += due;
        Ok(())
    }

    /// Pays for the work of an operator, before it is done.
    #[inline(always)]
    pub fn pay_for(&mut self, work: Work<u64>) -> Result<()> {
        Ok(self.account.add(self.prices.work(work))?)
    }

    /// Pays for finding a computed key in a map.
    #[inline(always)]
    pub fn pay_lookup(&mut self, key: Value) -> Result<()> {
        let bytes = if key.is_long_string() { key.byte_len() } else { 0 };
        self.pay_for(Work::Lookup(bytes as u64))
    }
}

/// Takes each line that `print` writes, with its line end.
pub type Sink = Box<dyn FnMut(&str) -> std::io::Result<()> + Send>;

/// Where `print` goes.
#[derive(Default)]
pub struct Output {
    /// What was printed while there was no sink. It counts as the run's memory.
    pub captured: String,
    /// Takes the lines instead.
    pub sink: Option<Sink>,
    /// The cost up to which the run's lines have been sent. A run that is repeated sends none of those again.
    pub sent_until: u64,
    /// Why the sink refused a line, which ends the run.
    pub failure: Option<std::io::Error>,
}

/// The names of a struct and its fields.
#[derive(Clone, Debug)]
pub struct StructNames {
    /// The struct's.
    pub name: Arc<str>,
    /// Those of its fields, in order.
    pub fields: Vec<Arc<str>>,
}

/// The state of a VM, less its stack, globals and caches.
pub struct Runtime {
    /// Every object.
    pub heap: Heap,
    /// The account.
    pub till: Till,
    /// Where `print` goes.
    pub output: Output,
    /// Every struct declaration, by the id in [`Value::high`].
    pub structs: Vec<StructNames>,
    /// The values that the host keeps.
    pub leases: Leases,
    /// Empty between operations.
    text_buffer: String,
    /// Empty between operations.
    pub(crate) value_buffer: Vec<Value>,
    pub(crate) regexes: Option<Box<RegexCache>>,
}

impl Runtime {
    /// A runtime with an empty heap.
    pub fn new(prices: &'static PriceList, cost_limit: u64, memory_limit: usize) -> Self {
        let till = Till { account: CostAccumulator::new(0, cost_limit), prices };
        Self {
            heap: Heap::new(memory_limit),
            till,
            output: Output::default(),
            structs: Vec::new(),
            leases: Leases::default(),
            text_buffer: String::new(),
            value_buffer: Vec::new(),
            regexes: None,
        }
    }

    /// The memory of the accumulator and of regex searches, which grows with a run and is not given back at once.
    pub(crate) fn buffer_bytes(&self) -> usize {
        self.till.account.bytes() + self.regexes.as_ref().map_or(0, |regexes| regexes.scratch.bytes())
    }

    /// Gives back what is not in use of that.
    pub(crate) fn release_buffers(&mut self) {
        self.till.account.shrink();
        self.regexes.iter_mut().for_each(|regexes| regexes.scratch = Default::default());
    }

    /// Lends `work` an empty buffer.
    #[inline(always)]
    pub(crate) fn with_buffer<T>(&mut self, work: impl FnOnce(&mut Self, &mut String) -> T) -> T {
        let mut buffer = std::mem::take(&mut self.text_buffer);
        let result = work(self, &mut buffer);
        if buffer.capacity() <= KEPT_BUFFER_BYTES {
            buffer.clear();
            self.text_buffer = buffer;
        }
        result
    }

    /// A string of what `write` puts in a buffer.
    #[inline(always)]
    pub(crate) fn build_text(&mut self, write: impl FnOnce(&mut Self, &mut String) -> Result<()>) -> Result<Value> {
        self.with_buffer(|rt, out| {
            write(rt, out)?;
            rt.heap.new_text_of_buffer(out)
        })
    }

    /// Prints a line that has been paid for.
    pub fn print(&mut self, line: &str) -> Result<()> {
        let cost = self.till.account.total_cost();
        match &mut self.output.sink {
            Some(_) if cost <= self.output.sent_until => Ok(()),
            Some(sink) => {
                self.output.sent_until = cost;
                sink(line).map_err(|error| {
                    self.output.failure = Some(error);
                    tollgate_cost::Halt::Interrupted.into()
                })
            }
            None => {
                self.heap.take_room(line.len())?;
                self.output.captured.make_room(line.len());
                self.output.captured.push_str(line);
                Ok(())
            }
        }
    }

    /// The fields of a struct value.
    #[inline]
    pub fn fields(&self, value: Value) -> &[Value] {
        self.heap.inline(value, self.structs[value.high() as usize].fields.len())
    }

    /// What `type(value)` gives.
    pub fn type_name(&self, value: Value) -> &str {
        match value.tag {
            Tag::Struct => &self.structs[value.high() as usize].name,
            Tag::Handle => &self.heap.handle_kind(value).name,
            tag => tag.type_name(),
        }
    }

    /// Counts the memory of the leases that have been granted since the last time.
    #[inline]
    pub fn count_leases(&mut self) {
        if let bytes @ 1.. = self.leases.take_fresh_bytes() {
            self.heap.count_room(bytes);
        }
    }
}
