//! The arguments of a builtin, read as the types that it needs. Messages take their names from its signature.

use std::ops::Range;

use tollgate_cost::{Builtin, Rate, Receiver};
use tollgate_primitives::Number;

use crate::data::{Sequence, clipped, described};
use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// A builtin with its arguments, of which a method's receiver is the first.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    builtin: Builtin,
    args: &'a [Value],
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub(super) fn new(builtin: Builtin, args: &'a [Value]) -> Self {
        Self { builtin, args }
    }

    /// Whether an optional argument was given.
    #[inline(always)]
    pub(super) fn has(self, index: usize) -> bool {
        index < self.args.len()
    }

    /// An argument, or null if it was left out.
    #[inline(always)]
    pub(super) fn get(self, index: usize) -> Value {
        self.args.get(index).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn int(self, rt: &Runtime, index: usize) -> Result<i64> {
        self.get(index).as_int().ok_or_else(|| self.wrong_type(rt, index, "an int"))
    }

    /// An int that is at least `least`.
    #[inline]
    pub(super) fn count(self, rt: &Runtime, index: usize, least: u64) -> Result<u64> {
        let count = u64::try_from(self.int(rt, index)?).ok().filter(|&count| count >= least);
        count.ok_or_else(|| self.wrong_value(rt, index, &format!("at least {least}")))
    }

    #[inline(always)]
    pub(super) fn bool(self, rt: &Runtime, index: usize) -> Result<bool> {
        self.get(index).as_bool().ok_or_else(|| self.wrong_type(rt, index, "a bool"))
    }

    #[inline(always)]
    pub(super) fn number(self, rt: &Runtime, index: usize) -> Result<Number> {
        rt.heap.number(self.get(index)).ok_or_else(|| self.wrong_type(rt, index, "a number"))
    }

    #[inline(always)]
    pub(super) fn string(self, rt: &Runtime, index: usize) -> Result<Value> {
        let value = self.get(index);
        if value.is_string() { Ok(value) } else { Err(self.wrong_type(rt, index, "a string")) }
    }

    /// A string, having paid `rate` for its bytes.
    #[inline(always)]
    pub(super) fn paid_string(self, rt: &mut Runtime, index: usize, rate: Rate) -> Result<Value> {
        let text = self.string(rt, index)?;
        rt.till.pay(rate, text.byte_len())?;
        Ok(text)
    }

    /// The first two arguments as strings, having paid `rate` for their bytes together.
    pub(super) fn paid_strings(self, rt: &mut Runtime, rate: Rate) -> Result<[Value; 2]> {
        let texts = [self.string(rt, 0)?, self.string(rt, 1)?];
        rt.till.pay(rate, texts[0].byte_len() + texts[1].byte_len())?;
        Ok(texts)
    }

    #[inline(always)]
    pub(super) fn sequence(self, rt: &Runtime, index: usize) -> Result<Sequence> {
        Sequence::of(&rt.heap, self.get(index)).ok_or_else(|| self.wrong_type(rt, index, "a list or a range"))
    }

    /// The part of `len` items that the arguments of `slice` ask for.
    #[inline]
    pub(super) fn part(self, rt: &Runtime, len: u64) -> Result<Range<u64>> {
        let clamp = |at: i64| if at < 0 { len.saturating_add_signed(at) } else { len.min(at as u64) };
        let from = clamp(self.int(rt, 1)?);
        let to = if self.has(2) { clamp(self.int(rt, 2)?) } else { len };
        Ok(from..to.max(from))
    }

    #[cold]
    pub(super) fn wrong_type(self, rt: &Runtime, index: usize, wanted: &str) -> Fault {
        let fault = self.complain(ErrorKind::Type, index, wanted, &described(rt, self.get(index)));
        if self.get(index).tag == Tag::Regex && self.builtin.receivers() == [Receiver::String] {
            return fault.with_hint(Hint::Text("a regex has methods of its own, as in `pattern.replace(text, with)`"));
        }
        fault
    }

    #[cold]
    pub(super) fn wrong_value(self, rt: &Runtime, index: usize, wanted: &str) -> Fault {
        self.complain(ErrorKind::Value, index, wanted, &clipped(rt, self.get(index)))
    }

    fn complain(self, kind: ErrorKind, index: usize, wanted: &str, found: &str) -> Fault {
        let signature = self.builtin.signature();
        let position = index.checked_sub(usize::from(!self.builtin.receivers().is_empty()));
        let name = position.and_then(|position| self.builtin.parameters().nth(position)).unwrap_or("self");
        Fault::new(kind, ["`", name, "` in `", signature, "` must be ", wanted, ", not ", found].concat())
    }
}

/// The error for an item of the receiver, or a result of the callback, that is of the wrong type.
#[cold]
pub(super) fn wrong_item(rt: &Runtime, builtin: Builtin, wanted: &str, found: Value) -> Fault {
    Fault::new(ErrorKind::Type, format!("`{}` needs {wanted}, not {}", builtin.name(), described(rt, found)))
}
