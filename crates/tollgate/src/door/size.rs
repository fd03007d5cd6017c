//! The length of data as compact JSON: with no white space, only the escapes that JSON requires, and each number in its
//! shortest spelling. So the size does not depend on how the data was written, and no text of it is shorter.

use tollgate_primitives::Number;
use tollgate_vm::heap::Heap;
use tollgate_vm::value::{Tag, Value as Raw};

use crate::convert::Depth;

/// The length of `\u0000`.
pub(super) const MOST_ESCAPE_BYTES: u64 = 6;

/// The most that an item or an entry takes, apart from the text of a key or of a long string, and what a container holds.
/// That is a short string of nothing but escapes, which is longer than any number, with four quotes, a colon and a comma.
pub(super) const MOST_MEMBER_BYTES: u64 = MOST_ESCAPE_BYTES * Raw::SHORT_BYTES as u64 + 6;

/// The size of a value that has only strings as keys.
pub(super) fn of(value: Raw, heap: &Heap, depth: Depth) -> u64 {
    let inner = |value| of(value, heap, depth.next());
    // Each member comes with the comma or bracket after it.
    let bracketed = |members: u64| 1 + members.max(1);
    match value.tag {
        Tag::List => depth.with_stack(|| bracketed(heap.items(value).iter().map(|&item| inner(item) + 1).sum())),
        Tag::Map => {
            depth.with_stack(|| bracketed(heap.entries(value).map(|(key, value)| inner(key) + inner(value) + 2).sum()))
        }
        _ if value.is_string() => 2 + heap.bytes(value).iter().map(|&byte| escaped(byte)).sum::<u64>(),
        _ if value.as_bool() == Some(false) => 5,
        _ => heap.number(value).map_or(4, spelt),
    }
}

fn escaped(byte: u8) -> u64 {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 2,
        ..b' ' => MOST_ESCAPE_BYTES,
        _ => 1,
    }
}

fn spelt(number: Number) -> u64 {
    let (is_negative, significand, exponent) = match number {
        Number::Int(int) => return u64::from(int < 0) + digits(int.unsigned_abs().into()),
        Number::Decimal(decimal) => {
            (decimal.is_sign_negative(), decimal.mantissa().unsigned_abs(), -i64::from(decimal.scale()))
        }
        Number::Float(float) => {
            let text = format!("{:e}", float.abs());
            let (figures, power) = text.split_once('e').unwrap_or_default();
            let places = figures.len().saturating_sub("1.".len()) as i64;
            let significand = figures.replace('.', "").parse().unwrap_or(0);
            (float.is_sign_negative(), significand, power.parse().unwrap_or(0) - places)
        }
    };
    u64::from(is_negative) + shortest(significand, exponent)
}

/// The length of `significand × 10^exponent`, written out or with an `e`, whichever is shorter.
fn shortest(mut significand: u128, mut exponent: i64) -> u64 {
    if significand == 0 {
        return 1;
    }
    while significand.is_multiple_of(10) {
        (significand, exponent) = (significand / 10, exponent + 1);
    }
    let (figures, shift) = (digits(significand), exponent.unsigned_abs());
    let written_out = if exponent >= 0 { figures + shift } else { figures.max(shift + 1) + 1 };
    written_out.min(figures + 1 + u64::from(exponent < 0) + digits(shift.into()))
}

fn digits(number: u128) -> u64 {
    u64::from(number.checked_ilog10().unwrap_or(0)) + 1
}
