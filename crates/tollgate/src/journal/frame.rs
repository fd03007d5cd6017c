//! How entries lie in a journal, so that a torn end can be told from damage.
//!
//! After the heading, each entry is in a CBOR array of four: its length, the CRC-32 of that length as eight big-endian
//! bytes, the entry, and the CRC-32 of all entries up to and including it. A damaged length would otherwise pass for an
//! entry that was cut short, and hide all that follows it.

use std::convert::Infallible;
use std::ops::Range;

use minicbor::{Decoder, Encoder, decode, encode};

/// The first item of a journal is an array of this and the version of its format.
const NAME: &str = "tollgate journal";

/// The newest format. Every earlier one is read too.
pub(super) const VERSION: u64 = 1;

pub(crate) type Out<'a> = Encoder<&'a mut Vec<u8>>;
pub(crate) type Encoded = Result<(), encode::Error<Infallible>>;

/// Adds some CBOR to a vector, and says whether all of it has a form: a handle has none.
pub(crate) fn encode_onto(bytes: &mut Vec<u8>, write: impl FnOnce(&mut Out<'_>) -> Encoded) -> bool {
    write(&mut Encoder::new(bytes)).is_ok()
}

fn continued(check: u32, entry: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(check);
    hasher.update(entry);
    hasher.finalize()
}

fn check_of(length: u64) -> u32 {
    crc32fast::hash(&length.to_be_bytes())
}

/// Whole entries, to which more can be added.
#[derive(Clone)]
pub(crate) struct Frames {
    pub(crate) bytes: Vec<u8>,
    /// Of all the entries.
    check: u32,
}

impl Frames {
    pub(crate) fn new() -> Self {
        let mut bytes = Vec::new();
        encode_onto(&mut bytes, |out| out.array(2)?.str(NAME)?.u64(VERSION)?.ok());
        Self { bytes, check: 0 }
    }

    pub(crate) fn append(&mut self, entry: &[u8]) {
        let length = entry.len() as u64;
        self.check = continued(self.check, entry);
        encode_onto(&mut self.bytes, |out| out.array(4)?.u64(length)?.u32(check_of(length))?.ok());
        self.bytes.extend_from_slice(entry);
        encode_onto(&mut self.bytes, |out| out.u32(self.check)?.ok());
    }
}

/// Why there is no next entry.
pub(super) enum Gap {
    /// The bytes end before it does.
    Cut,
    Damage,
}

impl From<decode::Error> for Gap {
    fn from(error: decode::Error) -> Self {
        if error.is_end_of_input() { Self::Cut } else { Self::Damage }
    }
}

/// Finds the entries of a journal, one after another.
pub(super) struct FrameReader<'a> {
    bytes: &'a [u8],
    /// Where the last whole entry ends.
    pub(super) offset: usize,
    check: u32,
}

impl<'a> FrameReader<'a> {
    /// Reads the heading, and gives the version that it names.
    pub(super) fn open(bytes: &'a [u8]) -> Result<(Self, u64), Gap> {
        let mut decoder = Decoder::new(bytes);
        let heading = Frames::new().bytes;
        let name = &heading[..heading.len() - 1];
        if !bytes.starts_with(name) {
            let is_begun = name.starts_with(without_zeros(bytes));
            return Err(if is_begun { Gap::Cut } else { Gap::Damage });
        }
        decoder.set_position(name.len());
        let version = decoder.u64()?;
        Ok((Self { bytes, offset: decoder.position(), check: 0 }, version))
    }

    /// The place of the next entry.
    pub(super) fn next(&mut self) -> Result<Range<usize>, Gap> {
        // A file system may lengthen a file before it stores the data, which a crash then leaves as zeros.
        let found = self.entry_in(self.bytes).or_else(|_| self.entry_in(without_zeros(self.bytes)));
        let entry;
        (entry, self.offset, self.check) = found?;
        Ok(entry)
    }

    fn entry_in(&self, bytes: &[u8]) -> Result<(Range<usize>, usize, u32), Gap> {
        let mut decoder = Decoder::new(bytes);
        decoder.set_position(self.offset);
        let (items, length) = (decoder.array()?, decoder.u64()?);
        if items != Some(4) || decoder.u32()? != check_of(length) {
            return Err(Gap::Damage);
        }
        let start = decoder.position();
        let entry =
            usize::try_from(length).ok().and_then(|length| bytes.get(start..)?.get(..length)).ok_or(Gap::Cut)?;
        decoder.set_position(start + entry.len());
        let check = continued(self.check, entry);
        if decoder.u32()? != check {
            return Err(Gap::Damage);
        }
        Ok((start..start + entry.len(), decoder.position(), check))
    }

    /// The entries that have been read, out of the bytes that it read them from.
    pub(super) fn keeper(&self) -> impl FnOnce(Vec<u8>) -> Frames + use<> {
        let (offset, check) = (self.offset, self.check);
        move |mut bytes| {
            bytes.truncate(offset);
            Frames { bytes, check }
        }
    }
}

fn without_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
