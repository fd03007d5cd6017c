//! Writes values as text, in literal form or as JSON.
//!
//! A writer pays for each node before it looks at it, and for the bytes as they mount up: it is never in debt by more
//! than one number, time or name.

use std::fmt::Write;

use tollgate_cost::Rate;
use tollgate_primitives::buffer::Buffer;
use tollgate_primitives::json::needs_escape;
use tollgate_primitives::number::write_int;

use super::cursor::{Child, Cursor, Path, enter, is_container};
use super::{described, saturate};
use crate::fault::{ErrorKind, Fault, Result};
use crate::heap::{Heap, Range};
use crate::runtime::{Runtime, StructNames, Till};
use crate::value::{Tag, Value, function, machinery};

/// The most bytes of a value that a message quotes.
pub(super) const CLIP_BYTES: usize = 60;

/// The most bytes that one takes once it is escaped.
pub(super) const MOST_ESCAPED_BYTES: u64 = 6;

/// The most bytes that are written before they are paid for: a number or a time, and some punctuation.
const MOST_UNSETTLED_BYTES: usize = 128;

/// The letter that follows a backslash for a byte that needs one, unless it is spelled by its number.
#[inline(always)]
fn escape_letter(byte: u8) -> Option<u8> {
    match byte {
        b'"' | b'\\' => Some(byte),
        b'\n' => Some(b'n'),
        b'\r' => Some(b'r'),
        b'\t' => Some(b't'),
        0x08 => Some(b'b'),
        0x0c => Some(b'f'),
        _ => None,
    }
}

/// Gives the bytes that spell one which needs an escape.
#[inline(always)]
pub(super) fn escape(byte: u8, put: impl FnMut(u8)) {
    let digit = |value: u8| b"0123456789abcdef"[usize::from(value & 0xf)];
    match escape_letter(byte) {
        Some(letter) => [b'\\', letter].into_iter().for_each(put),
        None => [b'\\', b'u', b'0', b'0', digit(byte >> 4), digit(byte)].into_iter().for_each(put),
    }
}

/// The bytes that a text takes once it is escaped.
pub(super) fn escaped_len(text: &[u8]) -> u64 {
    let added = |&byte: &u8| u64::from(needs_escape(byte)) * if escape_letter(byte).is_some() { 1 } else { 5 };
    let plain = text.iter().position(|&byte| needs_escape(byte)).unwrap_or(text.len());
    text.len() as u64 + text[plain..].iter().map(added).sum::<u64>()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Literal,
    Json,
    IndentedJson(u64),
}

/// Why writing stopped early.
enum Stop {
    Fault(Fault),
    /// This value has no JSON form.
    NotJson(Value),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// Appends values to a buffer.
pub(crate) struct Writer<'a> {
    heap: &'a Heap,
    structs: &'a [StructNames],
    /// None for a message, which is free and fails soon after `clip` bytes.
    till: Option<&'a mut Till>,
    clip: usize,
    out: &'a mut String,
    /// The length of the buffer before anything was written.
    start: usize,
    /// The units paid for bytes.
    paid: u64,
    form: Form,
}

impl<'a> Writer<'a> {
    /// A writer that charges the run.
    #[inline]
    pub(crate) fn new(rt: &'a mut Runtime, out: &'a mut String) -> Self {
        let Runtime { heap, structs, till, .. } = rt;
        Self { heap, structs, till: Some(till), clip: 0, start: out.len(), out, paid: 0, form: Form::Literal }
    }

    pub(super) fn for_message(rt: &'a Runtime, out: &'a mut String, clip: usize) -> Self {
        Self {
            heap: &rt.heap,
            structs: &rt.structs,
            till: None,
            clip,
            start: out.len(),
            out,
            paid: 0,
            form: Form::Literal,
        }
    }

    /// The heap that it reads.
    pub(crate) fn heap(&self) -> &'a Heap {
        self.heap
    }

    /// Pays for what has been written and for so many bytes to come, and checks that there is room for them.
    #[inline(always)]
    fn settle(&mut self, coming: u64) -> Result<()> {
        let written = self.out.len() - self.start;
        let Some(till) = &mut self.till else {
            return if written > self.clip { Err(Fault::needs_room(written)) } else { Ok(()) };
        };
        let bytes = coming.saturating_add(written as u64);
        till.pay_up_to(Rate::TextWritten, bytes, &mut self.paid)?;
        self.heap.check_room(saturate(bytes))?;
        self.out.make_room(saturate(coming) + MOST_UNSETTLED_BYTES);
        Ok(())
    }

    #[inline(always)]
    fn pay_for_node(&mut self) -> Result<()> {
        self.till.as_deref_mut().map_or(Ok(()), |till| till.pay(Rate::Show, 1))
    }

    /// As much of a text as can matter.
    #[inline(always)]
    fn wanted<'t>(&self, text: &'t str) -> &'t str {
        if self.till.is_some() { text } else { &text[..text.ceil_char_boundary(self.clip + 1)] }
    }

    /// Writes text that is no value.
    #[inline]
    pub(crate) fn text(&mut self, text: &str) -> Result<()> {
        self.settle(text.len() as u64)?;
        self.out.push_str(self.wanted(text));
        Ok(())
    }

    /// Writes a value as `str` shows it.
    #[inline]
    pub(crate) fn bare(&mut self, value: Value) -> Result<()> {
        if !value.is_string() && !matches!(value.tag, Tag::Time | Tag::Duration) {
            return self.literal(value);
        }
        self.pay_for_node()?;
        if value.is_string() {
            self.settle(value.byte_len() as u64)?;
            self.heap.push_text(self.out, value);
            return Ok(());
        }
        self.moment(value);
        self.settle(0)
    }

    /// Writes a value in literal form.
    pub(super) fn literal(&mut self, value: Value) -> Result<()> {
        match self.nested(value) {
            Err(Stop::Fault(fault)) => Err(fault),
            _ => Ok(()),
        }
    }

    /// Writes a value as JSON.
    pub(super) fn json(rt: &mut Runtime, value: Value, indent: Option<u64>, out: &mut String) -> Result<()> {
        let form = indent.map_or(Form::Json, Form::IndentedJson);
        Writer { form, ..Writer::new(rt, out) }.nested(value).map_err(|stop| match stop {
            Stop::Fault(fault) => fault,
            Stop::NotJson(part) => Fault::new(ErrorKind::Value, format!("{} has no JSON form", described(rt, part))),
        })
    }

    fn nested(&mut self, mut value: Value) -> Result<(), Stop> {
        let mut path = Path::new();
        loop {
            self.pay_for_node()?;
            if is_container(value) {
                enter(&mut path, Cursor::new(value))?;
                self.open(value)?;
            } else {
                self.scalar(value, path.len())?;
            }
            value = loop {
                self.settle(0)?;
                let depth = path.len();
                let Some(cursor) = path.last_mut() else { return Ok(()) };
                let (container, has_moved) = (cursor.container, cursor.has_moved());
                if let Some(child) = cursor.next(self.heap, self.structs) {
                    self.separate(has_moved, depth)?;
                    self.label(container, child)?;
                    break child.value;
                }
                path.pop();
                if has_moved {
                    self.new_line(depth - 1)?;
                }
                self.out.push(self.brackets(container).1);
            };
        }
    }

    fn brackets(&self, container: Value) -> (char, char) {
        match container.tag {
            Tag::List => ('[', ']'),
            Tag::Struct if self.form == Form::Literal => ('(', ')'),
            _ => ('{', '}'),
        }
    }

    fn open(&mut self, container: Value) -> Result<()> {
        if container.tag == Tag::Struct && self.form == Form::Literal {
            self.text(&self.structs[container.high() as usize].name)?;
        }
        self.out.push(self.brackets(container).0);
        Ok(())
    }

    #[inline]
    fn separate(&mut self, follows_another: bool, depth: usize) -> Result<()> {
        if follows_another {
            self.out.push(',');
            if self.form == Form::Literal {
                self.out.push(' ');
            }
        }
        self.new_line(depth)
    }

    #[inline]
    fn new_line(&mut self, depth: usize) -> Result<()> {
        if let Form::IndentedJson(indent) = self.form {
            let spaces = indent.saturating_mul(depth as u64);
            self.out.push('\n');
            self.settle(spaces)?;
            self.out.extend(std::iter::repeat_n(' ', saturate(spaces)));
        }
        Ok(())
    }

    /// Writes the key or the field's name that goes before a child, if any does.
    fn label(&mut self, container: Value, child: Child) -> Result<(), Stop> {
        match container.tag {
            Tag::Map => {
                self.pay_for_node()?;
                if self.form == Form::Literal || child.key.is_string() {
                    self.scalar(child.key, 0)?;
                } else {
                    self.key_as_string(container, child.key)?;
                }
            }
            Tag::Struct if self.form != Form::Literal => {
                self.quoted(&self.structs[container.high() as usize].fields[child.at])?;
            }
            _ => return Ok(()),
        }
        self.out.push(':');
        if self.form != Form::Json {
            self.out.push(' ');
        }
        Ok(())
    }

    fn key_as_string(&mut self, map: Value, key: Value) -> Result<(), Stop> {
        // This pays for the look-up.
        self.pay_for_node()?;
        self.out.push('"');
        let start = self.out.len();
        self.scalar(key, 0)?;
        let spelling = &self.out[start..];
        if self.heap.has_text_key(map, spelling) {
            let message = format!("the keys {spelling} and \"{spelling}\" are the same in JSON");
            return Err(Fault::new(ErrorKind::Value, message).into());
        }
        self.out.push('"');
        Ok(())
    }

    fn scalar(&mut self, value: Value, depth: usize) -> Result<(), Stop> {
        let (heap, is_literal) = (self.heap, self.form == Form::Literal);
        match value.tag {
            Tag::Null => self.out.push_str("null"),
            Tag::Bool => self.out.push_str(if value.bits == 0 { "false" } else { "true" }),
            Tag::Float if !is_literal && !f64::from_bits(value.bits).is_finite() => return Err(Stop::NotJson(value)),
            Tag::Int | Tag::Float | Tag::Decimal => {
                heap.number(value).into_iter().for_each(|number| number.write(self.out))
            }
            Tag::Short | Tag::Symbol | Tag::Text => self.quoted(&heap.text(value))?,
            Tag::Time | Tag::Duration => {
                self.out.push('"');
                self.moment(value);
                self.out.push('"');
            }
            Tag::Range if is_literal => self.range_literal(heap.range(value)),
            Tag::Range => self.range_items(heap.range(value), depth)?,
            Tag::Regex | Tag::Handle | Tag::Thunk | function!() | machinery!() if !is_literal => {
                return Err(Stop::NotJson(value));
            }
            Tag::Regex => {
                self.out.push_str("regex(");
                self.quoted(heap.regex(value).pattern())?;
                self.out.push(')');
            }
            Tag::Handle => {
                ["<", &heap.handle_kind(value).name, ">"].into_iter().for_each(|part| self.out.push_str(part))
            }
            Tag::Thunk => self.out.push_str("<thunk>"),
            function!() | machinery!() => self.out.push_str("<function>"),
            Tag::List | Tag::Map | Tag::Struct => unreachable!("a container is written part by part"),
        }
        Ok(())
    }

    fn moment(&mut self, value: Value) {
        if value.tag == Tag::Time {
            self.heap.time(value).write(self.out)
        } else {
            self.heap.duration(value).write(self.out)
        }
    }

    fn range_literal(&mut self, Range { start, step, len }: Range) {
        let end = i128::from(start) + i128::from(step) * i128::from(len);
        // Writing to a string cannot fail.
        let _ = match i64::try_from(end) {
            Ok(end) if step == 1 => write!(self.out, "{start}..{end}"),
            Err(_) if step == 1 => write!(self.out, "{start}..={}", i64::MAX),
            _ => write!(self.out, "range({start}, {}, {step})", end.clamp(i64::MIN.into(), i64::MAX.into())),
        };
    }

    fn range_items(&mut self, range: Range, depth: usize) -> Result<()> {
        self.out.push('[');
        for index in 0..range.len {
            self.pay_for_node()?;
            self.separate(index > 0, depth + 1)?;
            write_int(range.item(index), self.out);
            self.settle(0)?;
        }
        if range.len > 0 {
            self.new_line(depth)?;
        }
        self.out.push(']');
        Ok(())
    }

    fn quoted(&mut self, text: &str) -> Result<()> {
        let text = self.wanted(text);
        self.out.push('"');
        self.settle(text.len() as u64)?;
        let mut written = 0;
        if let Some(first) = text.bytes().position(needs_escape) {
            self.settle(first as u64 + escaped_len(&text.as_bytes()[first..]))?;
            for (at, byte) in text.bytes().enumerate().skip(first).filter(|&(_, byte)| needs_escape(byte)) {
                if written < at {
                    self.out.push_str(&text[written..at]);
                }
                escape(byte, |part| self.out.push(char::from(part & 0x7f)));
                written = at + 1;
            }
        }
        self.out.push_str(&text[written..]);
        self.out.push('"');
        Ok(())
    }
}
