//! The methods of a string. Each takes time linear in the bytes that it reads and writes.

use std::borrow::Cow;
use std::ops::Range;

use icu_normalizer::ComposingNormalizerBorrowed;
use memchr::memmem;
use tollgate_cost::Rate;
use tollgate_primitives::buffer::Buffer;

use super::Call;
use super::pieces::Pieces;
use super::reshape::list_of;
use crate::data::saturate;
use crate::fault::{Hint, Result};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// An end of a string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Start,
    Finish,
}

#[derive(Clone, Copy)]
pub(super) enum Case {
    Upper,
    Lower,
}

/// Where `part`, which is a slice of `whole`, lies in it.
#[inline(always)]
fn place_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// The byte offset at which `part` first occurs in `string`.
pub(crate) fn find_text(rt: &mut Runtime, string: Value, part: Value) -> Result<Option<usize>> {
    rt.till.pay(Rate::TextSearched, string.byte_len() + part.byte_len())?;
    let text = &*rt.heap.bytes(string);
    Ok(match *rt.heap.bytes(part) {
        [byte] => memchr::memchr(byte, text),
        ref part => memmem::find(text, part),
    })
}

/// The position of the character at a byte offset, or null. The search that found it has paid for the count.
#[inline]
fn position(rt: &Runtime, string: Value, offset: Option<usize>) -> Value {
    let Some(offset) = offset else { return Value::NULL };
    let index = if rt.heap.is_ascii(string) { offset } else { rt.heap.text(string)[..offset].chars().count() };
    Value::int(index as i64)
}

pub(super) fn index_of(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let offset = find_text(rt, call.get(0), call.string(rt, 1)?)?;
    Ok(position(rt, call.get(0), offset))
}

pub(super) fn last_index_of(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let [string, part] = call.paid_strings(rt, Rate::TextSearched)?;
    Ok(position(rt, string, memmem::rfind(&rt.heap.bytes(string), &rt.heap.bytes(part))))
}

#[inline]
pub(super) fn has_at(rt: &mut Runtime, call: Call<'_>, end: End) -> Result<bool> {
    let (string, part) = (call.get(0), call.string(rt, 1)?);
    rt.till.pay(Rate::TextCompared, string.byte_len().min(part.byte_len()))?;
    let (text, part) = (rt.heap.bytes(string), rt.heap.bytes(part));
    Ok(if end == End::Start { text.starts_with(&part) } else { text.ends_with(&part) })
}

pub(super) fn strip(rt: &mut Runtime, call: Call<'_>, end: End) -> Result<Value> {
    let string = call.get(0);
    if !has_at(rt, call, end)? {
        return Ok(string);
    }
    let (whole, stripped) = (string.byte_len(), call.get(1).byte_len());
    rt.till.pay(Rate::TextMade, whole - stripped)?;
    rt.heap.substring(string, if end == End::Start { stripped..whole } else { 0..whole - stripped })
}

pub(super) fn slice(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let string = call.get(0);
    let characters = rt.heap.char_len(string);
    let part = call.part(rt, characters as u64)?;
    let mut part = part.start as usize..part.end as usize;
    if characters != string.byte_len() {
        rt.till.pay(Rate::Position, 2)?;
        part = rt.heap.byte_offset(string, part.start)..rt.heap.byte_offset(string, part.end);
    }
    rt.till.pay(Rate::TextMade, part.len())?;
    rt.heap.substring(string, part)
}

/// A list of what `item` makes of each character.
#[inline]
pub(super) fn characters(rt: &mut Runtime, string: Value, item: impl Fn(char) -> Value) -> Result<Value> {
    let count = rt.heap.char_len(string);
    rt.till.pay(Rate::Visit, count)?;
    rt.heap.check_room(string.byte_len())?;
    rt.with_buffer(|rt, copy| {
        rt.heap.push_text(copy, string);
        let mut characters = copy.chars();
        list_of(&mut rt.heap, count as u64, |_, _| Ok(characters.next().map(&item).unwrap_or_default()))
    })
}

/// The second argument, as something to look for in all of the first, which is paid for.
fn sought(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let part = call.string(rt, 1)?;
    if part.byte_len() == 0 {
        let hint = Hint::Text("`s.chars()` gives the characters of a string");
        return Err(call.wrong_value(rt, 1, "at least one character").with_hint(hint));
    }
    rt.till.pay(Rate::TextSearched, call.get(0).byte_len() + part.byte_len())?;
    Ok(part)
}

/// Calls `found` with the offset of each `part` in `text`, from left to right and at most `most` times.
#[inline(always)]
fn each_place(text: &[u8], part: &[u8], most: usize, found: impl FnMut(usize) -> Result<()>) -> Result<()> {
    match *part {
        [byte] => memchr::memchr_iter(byte, text).take(most).try_for_each(found),
        _ => memmem::find_iter(text, part).take(most).try_for_each(found),
    }
}

pub(super) fn split(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (string, separator) = (call.get(0), sought(rt, call)?);
    let most_parts = if call.has(2) { saturate(call.count(rt, 2, 1)?) } else { usize::MAX };
    Pieces::cut(rt, string, |Runtime { heap, till, .. }, pieces| {
        let (text, separator) = (&*heap.bytes(string), &*heap.bytes(separator));
        let mut start = 0;
        each_place(text, separator, most_parts - 1, |at| {
            pieces.push(heap, till, text, std::mem::replace(&mut start, at + separator.len())..at)
        })?;
        pieces.push(heap, till, text, start..text.len())
    })
}

pub(super) fn words(rt: &mut Runtime, string: Value) -> Result<Value> {
    rt.till.pay(Rate::TextSearched, string.byte_len())?;
    Pieces::cut(rt, string, |Runtime { heap, till, .. }, pieces| {
        if !heap.is_ascii(string) {
            let text = &*heap.text(string);
            return text
                .split_whitespace()
                .try_for_each(|word| pieces.push(heap, till, text.as_bytes(), place_in(text, word)));
        }
        let text = &*heap.bytes(string);
        let mut start = 0;
        // Finding the spaces of a block without branches leaves one test for each word rather than for each byte.
        for (block, bytes) in text.chunks(64).enumerate() {
            let is_space = |&byte: &u8| u64::from(matches!(byte, b' ' | b'\t'..=b'\r'));
            let mut spaces = bytes.iter().rev().fold(0, |spaces: u64, byte| spaces << 1 | is_space(byte));
            while spaces != 0 {
                let at = block * 64 + spaces.trailing_zeros() as usize;
                if at > start {
                    pieces.push(heap, till, text, start..at)?;
                }
                start = at + 1;
                spaces &= spaces - 1;
            }
        }
        if start < text.len() { pieces.push(heap, till, text, start..text.len()) } else { Ok(()) }
    })
}

pub(super) fn lines(rt: &mut Runtime, string: Value) -> Result<Value> {
    rt.till.pay(Rate::TextSearched, string.byte_len())?;
    Pieces::cut(rt, string, |Runtime { heap, till, .. }, pieces| {
        let text = &*heap.text(string);
        text.lines().try_for_each(|line| pieces.push(heap, till, text.as_bytes(), place_in(text, line)))
    })
}

pub(super) fn trim(rt: &mut Runtime, string: Value, trim: fn(&str) -> &str) -> Result<Value> {
    rt.till.pay(Rate::TextSearched, string.byte_len())?;
    let text = &*rt.heap.text(string);
    let part = place_in(text, trim(text));
    rt.heap.substring(string, part)
}

pub(super) fn change_case(rt: &mut Runtime, string: Value, case: Case) -> Result<Value> {
    rt.till.pay(Rate::TextMade, string.byte_len())?;
    if !rt.heap.is_ascii(string) {
        rt.till.pay(Rate::TextCased, string.byte_len())?;
        // The text can triple, which with the string itself is within what the process may hold.
        rt.heap.check_room(string.byte_len().saturating_mul(2))?;
        let text = rt.heap.text(string);
        let changed = match case {
            Case::Upper => text.to_uppercase(),
            Case::Lower => text.to_lowercase(),
        };
        return rt.heap.new_text(&changed);
    }
    if string.tag == Tag::Short {
        let mut bytes = string.bits.to_le_bytes();
        match case {
            Case::Upper => bytes.make_ascii_uppercase(),
            Case::Lower => bytes.make_ascii_lowercase(),
        }
        return Ok(Value { bits: u64::from_le_bytes(bytes), ..string });
    }
    rt.heap.check_room(string.byte_len())?;
    rt.build_text(|rt, out| {
        rt.heap.push_text(out, string);
        match case {
            Case::Upper => out.make_ascii_uppercase(),
            Case::Lower => out.make_ascii_lowercase(),
        }
        Ok(())
    })
}

pub(super) fn normalized(rt: &mut Runtime, string: Value) -> Result<Value> {
    if rt.heap.is_ascii(string) {
        return Ok(string);
    }
    rt.till.pay(Rate::TextCased, string.byte_len())?;
    // A run of combining marks is sorted in a buffer, at up to four bytes for each of its own, beside as much again for
    // the sort and a result that can triple. Marks have under 256 classes, so the sort is linear.
    rt.heap.check_room(string.byte_len().saturating_mul(8))?;
    let changed = match ComposingNormalizerBorrowed::new_nfc().normalize(&rt.heap.text(string)) {
        Cow::Borrowed(_) => return Ok(string),
        Cow::Owned(changed) => changed,
    };
    rt.heap.new_text(&changed)
}

pub(super) fn replace(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (string, new, old) = (call.get(0), call.string(rt, 2)?, sought(rt, call)?);
    rt.build_text(|Runtime { heap, till, .. }, out| {
        let (text, new) = (&*heap.text(string), &*heap.text(new));
        let mut start = 0;
        each_place(text.as_bytes(), &heap.bytes(old), usize::MAX, |at| {
            till.pay(Rate::Piece, 1)?;
            till.pay_whole_chunks(Rate::TextMade, new.len())?;
            heap.check_room(out.len() + (at - start) + new.len())?;
            out.make_room((at - start) + new.len());
            out.push_str(&text[start..at]);
            out.push_str(new);
            start = at + old.byte_len();
            Ok(())
        })?;
        heap.check_room(out.len() + (text.len() - start))?;
        out.make_room(text.len() - start);
        out.push_str(&text[start..]);
        Ok(())
    })
}

/// Appends `text` over and over until `bytes` have been added, doubling what is there.
fn push_repeated(out: &mut String, text: &str, bytes: usize) {
    let start = out.len();
    out.make_room(bytes);
    out.reserve(bytes);
    if bytes > 0 {
        out.push_str(text);
    }
    while out.len() - start < bytes {
        let done = out.len() - start;
        out.extend_from_within(start..start + done.min(bytes - done));
    }
}

/// Pays for a new string, and checks that there is room to build it.
fn pay_for_text(rt: &mut Runtime, bytes: u64) -> Result<usize> {
    rt.till.pay_many(Rate::TextMade, bytes)?;
    rt.heap.check_room(saturate(bytes))?;
    Ok(saturate(bytes))
}

pub(super) fn repeat(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let string = call.get(0);
    let bytes = pay_for_text(rt, call.count(rt, 1, 0)?.saturating_mul(string.byte_len() as u64))?;
    rt.build_text(|rt, out| {
        push_repeated(out, &rt.heap.text(string), bytes);
        Ok(())
    })
}

pub(super) fn reversed(rt: &mut Runtime, string: Value) -> Result<Value> {
    rt.till.pay(Rate::TextRead, string.byte_len())?;
    rt.heap.check_room(string.byte_len())?;
    rt.build_text(|rt, out| {
        out.extend(rt.heap.text(string).chars().rev());
        Ok(())
    })
}

pub(super) fn pad(rt: &mut Runtime, call: Call<'_>, end: End) -> Result<Value> {
    let (string, width) = (call.get(0), call.int(rt, 1)?);
    let fill = if call.has(2) { call.string(rt, 2)? } else { Value::char(' ') };
    if rt.heap.char_len(fill) != 1 {
        return Err(call.wrong_value(rt, 2, "one character"));
    }
    let Ok(missing @ 1..) = u64::try_from(width.saturating_sub(rt.heap.char_len(string) as i64)) else {
        return Ok(string);
    };
    let bytes = missing.saturating_mul(fill.byte_len() as u64).saturating_add(string.byte_len() as u64);
    let padding = pay_for_text(rt, bytes)? - string.byte_len();
    rt.build_text(|rt, out| {
        out.make_room(padding + string.byte_len());
        if end == End::Finish {
            rt.heap.push_text(out, string);
        }
        push_repeated(out, &rt.heap.text(fill), padding);
        if end == End::Start {
            rt.heap.push_text(out, string);
        }
        Ok(())
    })
}
