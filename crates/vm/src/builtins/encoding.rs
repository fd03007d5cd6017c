//! Base 64, percent escapes and digests, all of a string's UTF-8.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};
use sha2::{Digest, Sha256};
use tollgate_cost::Rate;

use super::Call;
use crate::fault::Result;
use crate::runtime::Runtime;
use crate::value::Value;

/// All but what RFC 3986 calls unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) fn base64(rt: &mut Runtime, call: Call<'_>, engine: &GeneralPurpose) -> Result<Value> {
    let text = call.paid_string(rt, 0, Rate::TextWritten)?;
    rt.heap.check_room(text.byte_len().div_ceil(3) * 4)?;
    rt.build_text(|rt, out| {
        engine.encode_string(&*rt.heap.bytes(text), out);
        Ok(())
    })
}

pub(super) fn from_base64(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = call.paid_string(rt, 0, Rate::TextWritten)?;
    rt.heap.check_room(text.byte_len() / 4 * 3)?;
    let coded = &*rt.heap.bytes(text);
    // A text that mixes the alphabets, or has only some of its padding, is of no kind.
    let engine = match (memchr::memchr2(b'-', b'_', coded).is_some(), coded.ends_with(b"=")) {
        (false, true) => &STANDARD,
        (false, false) => &STANDARD_NO_PAD,
        (true, true) => &URL_SAFE,
        (true, false) => &URL_SAFE_NO_PAD,
    };
    let bytes = engine.decode(coded).map_err(|_| call.wrong_value(rt, 0, "base 64"))?;
    let decoded = str::from_utf8(&bytes).map_err(|_| call.wrong_value(rt, 0, "the base 64 of UTF-8 text"))?;
    rt.heap.new_text(decoded)
}

pub(super) fn url_encode(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = call.paid_string(rt, 0, Rate::TextRead)?;
    let bytes = percent_encode(&rt.heap.bytes(text), ESCAPED).map(str::len).sum();
    rt.till.pay(Rate::TextMade, bytes)?;
    rt.heap.check_room(bytes)?;
    rt.build_text(|rt, out| {
        out.reserve(bytes);
        out.extend(percent_encode(&rt.heap.bytes(text), ESCAPED));
        Ok(())
    })
}

/// As in a browser's address, a `%` without two hexadecimal digits is itself.
pub(super) fn url_decode(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = call.paid_string(rt, 0, Rate::TextRead)?;
    rt.heap.check_room(text.byte_len())?;
    let mut bytes = Vec::with_capacity(text.byte_len());
    bytes.extend(percent_decode(&rt.heap.bytes(text)));
    let decoded = str::from_utf8(&bytes).map_err(|_| call.wrong_value(rt, 0, "the escapes of UTF-8 text"))?;
    rt.heap.new_text(decoded)
}

pub(super) fn sha256(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = call.paid_string(rt, 0, Rate::TextWritten)?;
    let digest = Sha256::digest(&*rt.heap.bytes(text));
    hexadecimal(rt, &digest)
}

pub(super) fn hmac_sha256(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let [key, text] = call.paid_strings(rt, Rate::TextWritten)?;
    let keyed = Hmac::<Sha256>::new_from_slice(&rt.heap.bytes(key)).expect("HMAC takes a key of any length");
    let digest = keyed.chain_update(&*rt.heap.bytes(text)).finalize().into_bytes();
    hexadecimal(rt, &digest)
}

fn hexadecimal(rt: &mut Runtime, bytes: &[u8]) -> Result<Value> {
    rt.build_text(|_, out| {
        let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        out.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
        Ok(())
    })
}
