//! Values as text: for `str`, the holes of an f-string, JSON and messages.

use tollgate_cost::{Rate, Work};
use tollgate_primitives::{FormatSpec, Number};

use super::quick;
use super::saturate;
use super::writer::{CLIP_BYTES, Writer};
use crate::fault::Result;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// The string for a hole of an f-string; with no format, `str(value)`.
#[inline]
pub fn show(rt: &mut Runtime, value: Value, format: Option<FormatSpec>) -> Result<Value> {
    match format {
        Some(format) => show_formatted(rt, value, &format),
        None if value.is_string() => Ok(value),
        None => show_plain(rt, value),
    }
}

fn show_plain(rt: &mut Runtime, value: Value) -> Result<Value> {
    let Some(int) = value.as_int() else { return rt.build_text(|rt, out| Writer::new(rt, out).bare(value)) };
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(int);
    rt.till.pay(Rate::Show, 1)?;
    rt.till.pay(Rate::TextWritten, digits.len())?;
    rt.heap.new_text(digits)
}

/// Costs a node and the bytes written, which are at least the width. A value that is neither a number nor a string
/// pays for being shown first.
fn show_formatted(rt: &mut Runtime, value: Value, format: &FormatSpec) -> Result<Value> {
    let number = rt.heap.number(value);
    let text = if number.is_some() { Value::EMPTY_STRING } else { show(rt, value, None)? };
    let (foreseen, mut paid) = (format.added_bytes().max(text.byte_len() as u64), 0);
    rt.till.pay(Rate::Show, 1)?;
    rt.till.pay_up_to(Rate::TextWritten, foreseen, &mut paid)?;
    rt.heap.check_room(saturate(format.text_bound(text.byte_len() as u64)))?;
    rt.build_text(|rt, out| {
        match number {
            Some(Number::Int(int)) => format.write_int(int, out),
            Some(number) => {
                rt.till.pay(Rate::Rounding, 1)?;
                format.write_number(number, out)?;
            }
            None => format.write_text(&rt.heap.text(text), out)?,
        }
        rt.till.pay_up_to(Rate::TextWritten, out.len() as u64, &mut paid)
    })
}

/// The strings joined.
#[inline]
pub fn concat(rt: &mut Runtime, strings: &[Value]) -> Result<Value> {
    let bytes = strings.iter().map(|string| string.byte_len() as u64).sum();
    rt.till.pay_for(Work::Concatenation(bytes))?;
    rt.heap.concat(strings.iter().copied(), saturate(bytes))
}

/// Appends the literal form of a value.
pub fn literal(rt: &mut Runtime, value: Value, out: &mut String) -> Result<()> {
    quick::write(rt, value, true, out).map_or_else(|| Writer::new(rt, out).literal(value), Ok)
}

/// Appends a value as JSON: compact, or with each level indented by so many spaces.
pub fn write_json(rt: &mut Runtime, value: Value, indent: Option<u64>, out: &mut String) -> Result<()> {
    if indent.is_none() && quick::write(rt, value, false, out).is_some() {
        return Ok(());
    }
    Writer::json(rt, value, indent, out)
}

/// The start of a value's literal form, for a message. It is free, and its work is bounded.
pub fn clipped(rt: &Runtime, value: Value) -> String {
    clipped_to(rt, value, CLIP_BYTES)
}

/// The same, cut short after so many bytes.
pub fn clipped_to(rt: &Runtime, value: Value, bytes: usize) -> String {
    let mut out = String::with_capacity(2 * CLIP_BYTES);
    if Writer::for_message(rt, &mut out, bytes).literal(value).is_err() {
        out.truncate(out.floor_char_boundary(bytes));
        out.push('…');
    }
    out
}

/// A value with its type, for a message: `the int 1`, `null`, `a function`.
pub fn described(rt: &Runtime, value: Value) -> String {
    match value.tag {
        Tag::Null | Tag::Regex => clipped(rt, value),
        Tag::Struct => ["the struct ", &clipped(rt, value)].concat(),
        Tag::Handle => ["the handle ", &clipped(rt, value)].concat(),
        Tag::Thunk => "a thunk".into(),
        _ if value.is_function() => "a function".into(),
        _ => ["the ", rt.type_name(value), " ", &clipped(rt, value)].concat(),
    }
}
