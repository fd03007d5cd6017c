//! Handing over and writing small, plain data with one payment: null, bools, numbers, strings, lists and maps that have a shape.
//!
//! Each pass adds up what the general one would charge node by node, and pays only if all of it is covered by the fuel in hand
//! and fits the heap. Otherwise it has done nothing, and the general pass finds the exact point at which to fail. So the work that
//! is thrown away is no more than that pass goes on to pay for.

use std::mem;

use tollgate_cost::{PriceList, Rate};
use tollgate_primitives::json::{needs_escape, special_bytes};

use super::handover::NODE_BYTES;
use super::writer::{MOST_ESCAPED_BYTES, escape};
use crate::heap::Heap;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// This bounds the recursion.
const MOST_DEPTH: u32 = 32;

/// The longest text, which is written before the heap is asked if it has room.
const MOST_TEXT_BYTES: u64 = 64 << 10;

fn fuel(rt: &Runtime) -> u64 {
    rt.till.account.meter.fuel.max(0) as u64
}

fn settle(rt: &mut Runtime, units: u64, bytes: u64) -> Option<()> {
    (units <= fuel(rt) && rt.heap.check_room(super::saturate(bytes)).is_ok()).then_some(())?;
    rt.till.account.add(units).ok()
}

/// Pays for handing over a value.
pub(super) fn hand_over(rt: &mut Runtime, value: Value) -> Option<()> {
    let mut tally = Tally { heap: &rt.heap, prices: rt.till.prices, fuel: fuel(rt), nodes: 0, text: 0, units: 0 };
    tally.value(value, MOST_DEPTH)?;
    let (units, most_bytes) = (tally.total(), tally.nodes * NODE_BYTES + tally.text * MOST_ESCAPED_BYTES);
    settle(rt, units, most_bytes)
}

struct Tally<'a> {
    heap: &'a Heap,
    prices: &'a PriceList,
    fuel: u64,
    nodes: u64,
    /// The bytes of the strings and decimals, and the price of the strings.
    text: u64,
    units: u64,
}

impl Tally<'_> {
    #[inline(always)]
    fn total(&self) -> u64 {
        self.nodes * self.prices.rate(Rate::Handover).of(1) + self.units
    }

    #[inline(always)]
    fn string(&mut self, string: Value) {
        let bytes = string.byte_len() as u64;
        self.text += bytes;
        self.units += self.prices.rate(Rate::TextWritten).of_whole_chunks(bytes);
    }

    #[inline(always)]
    fn value(&mut self, value: Value, depth: u32) -> Option<()> {
        self.nodes += 1;
        match value.tag {
            Tag::Null | Tag::Bool | Tag::Int | Tag::Float => {}
            Tag::Decimal => self.text += NODE_BYTES,
            Tag::Short | Tag::Symbol | Tag::Text => self.string(value),
            _ => self.container(value, depth)?,
        }
        Some(())
    }

    fn container(&mut self, container: Value, depth: u32) -> Option<()> {
        let (depth, (keys, values)) = (depth.checked_sub(1)?, parts(self.heap, container)?);
        self.nodes += keys.len() as u64;
        keys.iter().for_each(|&key| self.string(key));
        (self.total() + values.len() as u64 <= self.fuel).then_some(())?;
        values.iter().try_for_each(|&value| self.value(value, depth))
    }
}

/// The keys of a map that has a shape, or none for a list, with the values.
#[inline(always)]
fn parts(heap: &Heap, container: Value) -> Option<(&[Value], &[Value])> {
    match container.tag {
        Tag::List => Some((&[], heap.items(container))),
        Tag::Map => heap.record(container),
        _ => None,
    }
}

/// Writes a value into a buffer that is empty, and is so again if this gives none. For such data, the literal form is
/// compact JSON with a space after each comma and colon.
pub(super) fn write(rt: &mut Runtime, value: Value, is_literal: bool, out: &mut String) -> Option<()> {
    out.is_empty().then_some(())?;
    let (most, bytes) = (fuel(rt).min(MOST_TEXT_BYTES) as usize, mem::take(out).into_bytes());
    let mut writer = Writer { heap: &rt.heap, out: bytes, most, nodes: 0, is_literal };
    let written = writer.value(value, MOST_DEPTH);
    let (Writer { out: mut bytes, nodes, .. }, prices) = (writer, rt.till.prices);
    let units = nodes * prices.rate(Rate::Show).of(1) + prices.rate(Rate::TextWritten).of(bytes.len() as u64);
    let paid = written.and_then(|()| settle(rt, units, bytes.len() as u64));
    if paid.is_none() {
        bytes.clear();
    }
    *out = String::from_utf8(bytes).expect("only whole strings and ASCII were written");
    paid
}

struct Writer<'a> {
    heap: &'a Heap,
    /// Bytes, since a short string could not be added to a `String` without a check of its own.
    out: Vec<u8>,
    /// The length at which it gives up.
    most: usize,
    nodes: u64,
    is_literal: bool,
}

impl Writer<'_> {
    #[inline(always)]
    fn value(&mut self, value: Value, depth: u32) -> Option<()> {
        self.nodes += 1;
        match value.tag {
            Tag::Short | Tag::Symbol | Tag::Text => self.string(value)?,
            Tag::Null => self.out.extend_from_slice(b"null"),
            Tag::Bool if value.bits == 0 => self.out.extend_from_slice(b"false"),
            Tag::Bool => self.out.extend_from_slice(b"true"),
            Tag::Float if !f64::from_bits(value.bits).is_finite() => return None,
            Tag::Int | Tag::Float | Tag::Decimal => {
                self.heap.number(value)?.spell(|part| self.out.extend_from_slice(part.as_bytes()));
            }
            _ => self.container(value, depth)?,
        }
        Some(())
    }

    fn container(&mut self, container: Value, depth: u32) -> Option<()> {
        let (depth, (keys, values)) = (depth.checked_sub(1)?, parts(self.heap, container)?);
        let [open, close] = if container.tag == Tag::List { *b"[]" } else { *b"{}" };
        self.nodes += keys.len() as u64;
        self.out.push(open);
        for (at, &value) in values.iter().enumerate() {
            (self.out.len() <= self.most).then_some(())?;
            if at > 0 {
                self.separate(b',');
            }
            if let Some(&key) = keys.get(at) {
                self.string(key)?;
                self.separate(b':');
            }
            self.value(value, depth)?;
        }
        self.out.push(close);
        Some(())
    }

    #[inline(always)]
    fn separate(&mut self, mark: u8) {
        if self.is_literal { self.out.extend_from_slice(&[mark, b' ']) } else { self.out.push(mark) }
    }

    #[inline(always)]
    fn string(&mut self, string: Value) -> Option<()> {
        let len = string.byte_len();
        // The padding of a short string needs no escape either.
        if string.tag == Tag::Short && special_bytes(string.bits) == 0 {
            let (mut quoted, end) = ([b'"'; 10], self.out.len() + len + 1);
            quoted[1..9].copy_from_slice(&string.bits.to_le_bytes());
            self.out.extend_from_slice(&quoted);
            self.out.truncate(end);
            self.out.push(b'"');
            return Some(());
        }
        (self.out.len() + len <= self.most).then_some(())?;
        self.quoted(&self.heap.bytes(string));
        Some(())
    }

    fn quoted(&mut self, text: &[u8]) {
        let (words, last) = (text.as_chunks().0.iter(), text.last_chunk());
        self.out.push(b'"');
        if last.is_some() && words.chain(last).all(|&word| special_bytes(u64::from_le_bytes(word)) == 0) {
            self.out.extend_from_slice(text);
        } else {
            for &byte in text {
                if needs_escape(byte) { escape(byte, |part| self.out.push(part)) } else { self.out.push(byte) }
            }
        }
        self.out.push(b'"');
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Writer, handover, literal, pay_for_handover, read_json, write_json};
    use super::*;
    use crate::fault::Result;

    type Pass = fn(&mut Runtime, Value, &mut String) -> Result<()>;

    const TEXT: &str = r#"{"": [[], {}, null, true, false, -7, 2.5e30, 18446744073709551615], "a \"long\" key\n": "größe", "8 bytes!": "\u001f\\",
        "plain": "a text that is longer than any chunk which has a price, and then some more, and more", "last": "seventeen bytes \t"}"#;

    #[test]
    fn each_pass_gives_and_charges_what_the_general_one_does_under_any_limit() {
        let pairs: [[Pass; 2]; 3] = [
            [|rt, value, _| pay_for_handover(rt, value), |rt, value, _| handover::pay_node_by_node(rt, value)],
            [literal, |rt, value, out| Writer::new(rt, out).literal(value)],
            [|rt, value, out| write_json(rt, value, None, out), |rt, value, out| Writer::json(rt, value, None, out)],
        ];
        for (pair, limit) in pairs.into_iter().flat_map(|pair| (0..2_000).step_by(3).map(move |limit| (pair, limit))) {
            let [quick, general] = pair.map(|pass| {
                let (mut rt, mut out) = (Runtime::new(PriceList::V1, limit, 1 << 20), String::new());
                let value = read_json(&mut rt, TEXT, false).unwrap();
                (pass(&mut rt, value, &mut out).is_ok(), out, rt.till.account.total_cost())
            });
            assert_eq!(quick, general);
        }
        let mut rt = Runtime::new(PriceList::V1, 1_990, 1 << 20);
        let value = read_json(&mut rt, TEXT, false).unwrap();
        assert!(hand_over(&mut rt, value).is_some());
        rt.till.account.reset();
        assert!(write(&mut rt, value, true, &mut String::new()).is_some());
    }
}
