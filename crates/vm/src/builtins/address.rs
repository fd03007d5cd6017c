//! URLs, by the WHATWG's standard, and IP networks.

use tollgate_cost::formula::Outcome;
use tollgate_cost::{Builtin, Rate};
use url::{ParseError, Url};

use super::Call;
use crate::fault::{Hint, Result};
use crate::runtime::Runtime;
use crate::value::Value;

/// What reading an international host may hold for each of its bytes: two characters of four bytes, in a buffer that
/// may be half empty, and then their Punycode.
const ROOM_PER_HOST_BYTE: usize = 24;

/// The bytes of the part of a URL in which its host may stand, unless that is plain.
///
/// Punycode takes time quadratic in a label, which may have a thousand characters, so this must be paid for before the
/// URL is parsed. It looks only at the text, and so no change in the parser can move a price. The part starts after
/// the first `:` and any slashes, and ends at the next `/`, `?` or `#`. A parser drops tabs and line ends anywhere.
fn intricate_host_bytes(url: &[u8]) -> usize {
    let rest = &url[memchr::memchr(b':', url).map_or(url.len(), |colon| colon + 1)..];
    let rest = &rest[rest.iter().take_while(|byte| matches!(byte, b'/' | b'\\' | b'\t' | b'\n' | b'\r')).count()..];
    let part = &rest[..memchr::memchr3(b'/', b'?', b'#', rest).unwrap_or(rest.len())];
    let is_plain = part.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != b'%')
        && !part.windows(2).any(|pair| pair == b"--");
    if is_plain { 0 } else { part.len() }
}

pub(super) fn parse_url(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = call.string(rt, 0)?;
    rt.till.pay(Rate::TextRead, text.byte_len().saturating_mul(2))?;
    let host_bytes = intricate_host_bytes(&rt.heap.bytes(text));
    rt.till.pay(Rate::HostName, host_bytes)?;
    // Escapes can triple the text, and the parser sets a path aside while it builds the rest.
    rt.heap
        .check_room(text.byte_len().saturating_mul(6).saturating_add(host_bytes.saturating_mul(ROOM_PER_HOST_BYTE)))?;
    let url =
        Url::parse(&rt.heap.text(text)).map_err(|error| call.wrong_value(rt, 0, "a URL").with_hint(advice(error)))?;

    let Outcome::Record(fields) = Builtin::ParseUrl.outcome() else { unreachable!("a URL is declared as a record") };
    let mut string = |part: Option<&str>| part.map_or(Ok(Value::NULL), |part| rt.heap.new_text(part));
    let values = [
        string(Some(url.scheme()))?,
        string(Some(url.username()).filter(|name| !name.is_empty()))?,
        string(url.password())?,
        string(url.host_str())?,
        url.port().map_or(Value::NULL, |port| Value::int(port.into())),
        string(Some(url.path()))?,
        string(url.query())?,
        string(url.fragment())?,
    ];
    let map = rt.heap.new_map(values.len())?;
    for ((name, _), value) in fields.iter().zip(values) {
        rt.heap.insert_text(map, name, value)?;
    }
    Ok(map)
}

fn advice(error: ParseError) -> Hint {
    Hint::Text(match error {
        ParseError::RelativeUrlWithoutBase => "a URL starts with its scheme, as in \"https://example.com/path\"",
        ParseError::InvalidPort => "a port is a number up to 65535",
        ParseError::EmptyHost => "its host is missing",
        ParseError::InvalidIpv4Address | ParseError::InvalidIpv6Address => "its host is no valid IP address",
        ParseError::IdnaError | ParseError::InvalidDomainCharacter => "its host is no valid name",
        _ => return Hint::None,
    })
}

pub(super) fn in_network(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let [address, network] = call.paid_strings(rt, Rate::TextRead)?;
    Ok(Value::bool(tollgate_primitives::in_network(&rt.heap.text(address), &rt.heap.text(network))?))
}
