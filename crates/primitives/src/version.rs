//! Versions, in the order of Semantic Versioning 2.0.0.
//!
//! Tags are often written `v1.2`, so a `v` may come first and numbers at the end may be left out. The semver crate
//! takes neither, nor a number over 64 bits, and so reads only what follows the numbers.

use std::cmp::Ordering;

use semver::{BuildMetadata, Prerelease};

use crate::Error;
use crate::error::quote;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version<'a> {
    /// Each number's length and digits, which order it however long it is.
    numbers: [(usize, &'a str); 3],
    prerelease: Prerelease,
}

/// `compare_versions(a, b)`. Time and memory are linear in the two lengths.
pub fn compare_versions(a: &str, b: &str) -> Result<Ordering, Error> {
    let read = |text| {
        parse(text).ok_or_else(|| {
            Error::value(format!("{} is not a version, such as \"1.2.3\" or \"v2.0.0-rc.1\"", quote(text))).with_help(
                Some(
                    "a version has up to three numbers with no leading zeros, then perhaps `-prerelease` and `+build`",
                ),
            )
        })
    };
    Ok(read(a)?.cmp(&read(b)?))
}

fn parse(text: &str) -> Option<Version<'_>> {
    let mut rest = text.strip_prefix(['v', 'V']).unwrap_or(text);
    if let Some((before, build)) = rest.split_once('+') {
        BuildMetadata::new(build).ok().filter(|build| !build.is_empty())?;
        rest = before;
    }
    let mut version = Version { numbers: [(1, "0"); 3], prerelease: Prerelease::EMPTY };
    if let Some((before, prerelease)) = rest.split_once('-') {
        version.prerelease = Prerelease::new(prerelease).ok().filter(|prerelease| !prerelease.is_empty())?;
        rest = before;
    }
    for (index, digits) in rest.split('.').enumerate() {
        let is_number = matches!(digits.as_bytes(), [b'0'] | [b'1'..=b'9', ..]);
        if !is_number || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        *version.numbers.get_mut(index)? = (digits.len(), digits);
    }
    Some(version)
}
