//! A script's data as CBOR, with nothing lost of what a host can give.
//!
//! Equal data gives equal bytes, on every machine and in every release, since a call's arguments are compared as bytes.

use minicbor::Decoder;
use minicbor::data::{IanaTag, Int, Type};
use tollgate_vm::heap::KeyOrigin;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw, machinery};

use super::frame::{Encoded, Out};
use crate::convert::{Depth, Refusal};
use crate::{Decimal, FromScript, ToScript};

/// Writes a value that is a tree or has been paid for as one. What only a script can make takes the form that the host sees.
pub(crate) fn write(out: &mut Out<'_>, runtime: &Runtime, value: Raw) -> Encoded {
    write_at(out, runtime, value, Depth::TOP)
}

pub(crate) fn write_list(out: &mut Out<'_>, runtime: &Runtime, items: &[Raw]) -> Encoded {
    out.array(items.len() as u64)?;
    items.iter().try_for_each(|&item| write(out, runtime, item))
}

fn write_at(out: &mut Out<'_>, runtime: &Runtime, value: Raw, depth: Depth) -> Encoded {
    let heap = &runtime.heap;
    let inner = |out: &mut Out<'_>, value| depth.with_stack(|| write_at(out, runtime, value, depth.next()));
    match value.tag {
        Tag::Null => out.null()?.ok(),
        Tag::Bool => out.bool(value.bits != 0)?.ok(),
        Tag::Int => out.i64(value.bits as i64)?.ok(),
        // Processors differ in the sign of the `nan` that they make.
        Tag::Float if f64::from_bits(value.bits).is_nan() => out.f64(f64::from_bits(0x7ff8 << 48))?.ok(),
        Tag::Float => out.f64(f64::from_bits(value.bits))?.ok(),
        Tag::Decimal => write_decimal(out, heap.decimal(value)),
        Tag::Short | Tag::Symbol | Tag::Text => out.str(&heap.text(value))?.ok(),
        Tag::Time => out.str(&heap.time(value).to_string())?.ok(),
        Tag::Duration => out.str(&heap.duration(value).to_string())?.ok(),
        Tag::List => {
            out.array(heap.list_len(value) as u64)?;
            heap.items(value).iter().try_for_each(|&item| inner(out, item))
        }
        Tag::Range => {
            let range = heap.range(value);
            out.array(range.len)?;
            (0..range.len).try_for_each(|index| out.i64(range.item(index))?.ok())
        }
        Tag::Map => {
            out.map(heap.map_len(value) as u64)?;
            heap.entries(value).flat_map(|(key, value)| [key, value]).try_for_each(|part| inner(out, part))
        }
        Tag::Struct => {
            let names = &runtime.structs[value.high() as usize].fields;
            out.map(names.len() as u64)?;
            names.iter().zip(runtime.fields(value)).try_for_each(|(name, &field)| inner(out.str(name)?, field))
        }
        Tag::Handle => Err(minicbor::encode::Error::message("a handle")),
        Tag::Regex | Tag::Thunk | Tag::Closure | Tag::Builtin | Tag::Constructor | Tag::Host | machinery!() => {
            out.undefined()?.ok()
        }
    }
}

fn write_decimal(out: &mut Out<'_>, number: Decimal) -> Encoded {
    out.tag(IanaTag::Decimal)?.array(2)?.i64(-i64::from(number.scale()))?;
    let digits = number.mantissa();
    if let Ok(small) = Int::try_from(digits) {
        return out.int(small)?.ok();
    }
    let (tag, magnitude) = if digits < 0 { (IanaTag::NegBignum, -1 - digits) } else { (IanaTag::PosBignum, digits) };
    out.tag(tag)?.bytes(&magnitude.to_be_bytes()[magnitude.leading_zeros() as usize / 8..])?.ok()
}

/// The start of a value.
enum Token<'a> {
    Scalar(Raw),
    Decimal(Decimal),
    Text(&'a str),
    List(usize),
    Map(usize),
}

fn token<'a>(decoder: &mut Decoder<'a>) -> Option<Token<'a>> {
    // Each item takes a byte at least, so a greater count is a lie, and must not be made room for.
    let left = decoder.input().len().saturating_sub(decoder.position());
    let count = |claimed: Option<u64>| usize::try_from(claimed?).ok().filter(|&count| count <= left);
    Some(match decoder.datatype().ok()? {
        Type::Null | Type::Undefined => decoder.skip().ok().map(|()| Token::Scalar(Raw::NULL))?,
        Type::Bool => Token::Scalar(Raw::bool(decoder.bool().ok()?)),
        Type::F32 | Type::F64 => Token::Scalar(Raw::float(decoder.f64().ok()?)),
        Type::Tag => Token::Decimal(read_decimal(decoder)?),
        Type::String => Token::Text(decoder.str().ok()?),
        Type::Array => Token::List(count(decoder.array().ok()?)?),
        Type::Map => Token::Map(count(decoder.map().ok()?)?),
        _ => Token::Scalar(Raw::int(decoder.i64().ok()?)),
    })
}

fn read_decimal(decoder: &mut Decoder<'_>) -> Option<Decimal> {
    (decoder.tag().ok()? == IanaTag::Decimal.tag() && decoder.array().ok()? == Some(2)).then_some(())?;
    let scale = u32::try_from(decoder.i64().ok()?.checked_neg()?).ok()?;
    let digits = if decoder.datatype().ok()? == Type::Tag {
        let (tag, bytes) = (decoder.tag().ok()?, decoder.bytes().ok().filter(|bytes| bytes.len() <= 12)?);
        let magnitude = bytes.iter().fold(0, |sum: i128, &byte| sum << 8 | i128::from(byte));
        match IanaTag::try_from(tag).ok()? {
            IanaTag::PosBignum => magnitude,
            IanaTag::NegBignum => -1 - magnitude,
            _ => return None,
        }
    } else {
        decoder.int().ok()?.into()
    };
    Decimal::try_from_i128_with_scale(digits, scale).ok()
}

/// Passes over a value, unless it is none that a script could hold.
pub(super) fn skip(decoder: &mut Decoder<'_>, depth: Depth) -> Option<()> {
    let (count, has_keys) = match token(decoder)? {
        Token::List(count) => (count, false),
        Token::Map(count) => (count, true),
        Token::Scalar(_) | Token::Decimal(_) | Token::Text(_) => return Some(()),
    };
    (0..count).try_for_each(|_| {
        if has_keys {
            let key = token(decoder)?;
            (matches!(key, Token::Text(_)) || matches!(key, Token::Scalar(key) if key.is_key())).then_some(())?;
        }
        match depth.deeper() {
            Some(deeper) => depth.with_stack(|| skip(decoder, deeper)),
            // An argument may have a range at its deepest level, where a list would be one too many.
            None => decoder.i64().ok().map(drop),
        }
    })
}

/// One value in CBOR.
pub(crate) struct Cbor<Bytes>(pub(crate) Bytes);

impl<Bytes: AsRef<[u8]>> ToScript for Cbor<Bytes> {
    fn to_heap(&self, runtime: &mut Runtime) -> Result<Raw, Refusal> {
        read(&mut Decoder::new(self.0.as_ref()), runtime, Depth::TOP)
    }
}

impl FromScript for Cbor<Vec<u8>> {
    fn from_heap(runtime: &mut Runtime, value: Raw) -> Result<Self, Refusal> {
        let mut bytes = Vec::new();
        super::frame::encode_onto(&mut bytes, |out| write(out, runtime, value));
        Ok(Self(bytes))
    }
}

fn read(decoder: &mut Decoder<'_>, runtime: &mut Runtime, depth: Depth) -> Result<Raw, Refusal> {
    let wrong = || Refusal::misfit("the CBOR is not that of a script's data");
    let inner = |decoder: &mut Decoder<'_>, runtime: &mut Runtime| {
        let deeper = depth.deeper().ok_or_else(wrong)?;
        depth.with_stack(|| read(decoder, runtime, deeper))
    };
    Ok(match token(decoder).ok_or_else(wrong)? {
        Token::Scalar(value) => value,
        Token::Decimal(number) => runtime.heap.new_decimal(number)?,
        Token::Text(text) => runtime.heap.new_text(text)?,
        Token::List(count) => {
            let list = runtime.heap.new_list_for(count)?;
            for _ in 0..count {
                let item = inner(decoder, runtime)?;
                runtime.heap.push(list, item)?;
            }
            list
        }
        Token::Map(count) => {
            let map = runtime.heap.new_map(count)?;
            for _ in 0..count {
                let key = Some(inner(decoder, runtime)?).filter(|key| key.is_key()).ok_or_else(wrong)?;
                let value = inner(decoder, runtime)?;
                runtime.heap.insert(map, key, value, KeyOrigin::Data)?;
            }
            map
        }
    })
}
