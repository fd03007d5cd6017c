//! Messages as bytes.
//!
//! `lsp_server`'s own reader gives up at the first message that it cannot parse, and allocates whatever length a header
//! claims. Here a bad message is answered and passed over, and only a bad header, after which no message can be found,
//! ends the session.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

/// The longest message. The largest script fits, with each of its bytes escaped.
const MOST_BYTES: u64 = 32 << 20;
const MOST_HEADER_BYTES: u64 = 4 << 10;

/// A message, or the answer to what was meant to be one.
pub(super) type Packet = Result<Message, Refusal>;

/// An error whose id, unlike a [`lsp_server::Response`]'s, may be anything.
pub(super) struct Refusal {
    id: Value,
    code: ErrorCode,
    message: String,
}

/// The next message, unless the input has ended.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Packet>> {
    let Some(length) = read_header(input)? else { return Ok(None) };
    let refuse = |id, code, message| Ok(Some(Err(Refusal { id, code, message })));
    let (mut body, mut bytes) = (input.take(length), Vec::new());
    if length > MOST_BYTES {
        io::copy(&mut body, &mut io::sink())?;
        return refuse(Value::Null, ErrorCode::InvalidRequest, format!("a message may hold {} MiB", MOST_BYTES >> 20));
    }
    body.read_to_end(&mut bytes)?;
    mend_surrogates(&mut bytes);
    let json: Value = match serde_json::from_str(&String::from_utf8_lossy(&bytes)) {
        Ok(json) => json,
        Err(error) => return refuse(Value::Null, ErrorCode::ParseError, format!("the message is not JSON: {error}")),
    };
    let (id, is_object) = (json.get("id").cloned().unwrap_or_default(), json.is_object());
    match serde_json::from_value(json) {
        Ok(Message::Notification(_)) if !id.is_null() => {
            refuse(id, ErrorCode::InvalidRequest, "an id is a string or a 32-bit integer".to_owned())
        }
        Ok(message) if is_object => Ok(Some(Ok(message))),
        _ => refuse(id, ErrorCode::InvalidRequest, "this is no request, response or notification".to_owned()),
    }
}

fn read_header(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let malformed = || io::Error::new(io::ErrorKind::InvalidData, "a message must start with a Content-Length header");
    let (mut length, mut has_begun) = (None, false);
    for line in input.take(MOST_HEADER_BYTES).lines() {
        let line =
            line.map_err(|error| if error.kind() == io::ErrorKind::InvalidData { malformed() } else { error })?;
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => length = value.trim().parse().ok(),
            Some(_) => {}
            None if !line.is_empty() => return Err(malformed()),
            None if has_begun => return length.map(Some).ok_or_else(malformed),
            None => continue,
        }
        has_begun = true;
    }
    if has_begun { Err(malformed()) } else { Ok(None) }
}

/// Turns each escape for half of a surrogate pair, which an editor in JavaScript can send, into one for U+FFFD.
fn mend_surrogates(json: &mut [u8]) {
    let unit =
        |escape: &[u8]| u16::from_str_radix(str::from_utf8(escape.strip_prefix(br"\u")?.get(..4)?).ok()?, 16).ok();
    let mut at = 0;
    while let Some(skipped) = json.get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += skipped;
        match unit(&json[at..]) {
            Some(0xd800..0xdc00) if matches!(unit(&json[at + 6..]), Some(0xdc00..0xe000)) => at += 6,
            Some(0xd800..0xe000) => json[at + 2..at + 6].copy_from_slice(b"fffd"),
            _ => {}
        }
        at += 2;
    }
}

pub(super) fn write(output: &mut impl Write, packet: Packet) -> io::Result<()> {
    let Refusal { id, code, message } = match packet {
        Ok(message) => return message.write(output),
        Err(refusal) => refusal,
    };
    let body = json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": message}}).to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
