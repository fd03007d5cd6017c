//! IP addresses, and networks in CIDR notation.
//!
//! An IPv4 address and its mapped form, `::ffff:192.0.2.1`, are one address: a server that listens on both families
//! reports the second, and a rule about the first must not miss it.

use std::net::{IpAddr, Ipv6Addr};

use crate::Error;
use crate::error::quote;

/// The bits of an IPv6 address that come before the IPv4 address which it maps.
const MAPPING_BITS: u32 = 96;

/// `in_network(address, network)`. Time is linear in the two lengths.
pub fn in_network(address: &str, network: &str) -> Result<bool, Error> {
    let (start, prefix) = parse_network(network).ok_or_else(|| {
        Error::value(format!("{} is not a network, such as \"192.0.2.0/24\" or \"2001:db8::/32\"", quote(network)))
    })?;
    let address = parse_address(address).ok_or_else(|| {
        Error::value(format!("{} is not an IP address, such as \"192.0.2.1\" or \"2001:db8::1\"", quote(address)))
            .with_help(Some("an address has no port, prefix or zone, and the numbers of IPv4 no leading zeros"))
    })?;
    // A network as wide as `::/0` is of IPv6, although it holds the mapped addresses.
    let is_of_its_family = address.is_ipv6() || prefix >= MAPPING_BITS;
    Ok(is_of_its_family && (bits(address) ^ start).leading_zeros() >= prefix)
}

/// An IPv6 address may stand in brackets, as it does in the host of a URL.
fn parse_address(text: &str) -> Option<IpAddr> {
    match text.strip_prefix('[') {
        Some(rest) => rest.strip_suffix(']')?.parse::<Ipv6Addr>().ok().map(IpAddr::V6),
        None => text.parse().ok(),
    }
}

/// An address in the network as IPv6, and how many of its bits count. An address alone is a network of one.
fn parse_network(text: &str) -> Option<(u128, u32)> {
    let Some((address, prefix)) = text.split_once('/') else {
        return Some((bits(text.parse().ok()?), Ipv6Addr::BITS));
    };
    let address: IpAddr = address.parse().ok()?;
    let is_plain = prefix == "0" || !prefix.starts_with(['0', '+']);
    let prefix = u32::from(prefix.parse::<u8>().ok()?) + if address.is_ipv4() { MAPPING_BITS } else { 0 };
    (is_plain && prefix <= Ipv6Addr::BITS).then_some((bits(address), prefix))
}

fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}
