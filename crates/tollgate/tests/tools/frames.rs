//! Takes a journal apart and puts it together, with none of the library's code. The fuzz target uses this too.

use minicbor::{Decoder, Encoder};

/// The entries of a journal, as the manual describes them.
pub fn entries(bytes: &[u8]) -> Vec<Vec<u8>> {
    let (mut decoder, mut all) = (Decoder::new(bytes), Vec::new());
    decoder.skip().unwrap();
    while decoder.array().is_ok() {
        let (length, _, start) = (decoder.u64().unwrap() as usize, decoder.u32(), decoder.position());
        all.push(bytes[start..][..length].to_vec());
        decoder.set_position(start + length);
        decoder.u32().unwrap();
    }
    all
}

pub fn framed(version: u8, entries: &[Vec<u8>]) -> Vec<u8> {
    let (mut out, mut all) = (Encoder::new(Vec::new()), crc32fast::Hasher::new());
    out.array(2).unwrap().str("tollgate journal").unwrap().u8(version).unwrap();
    for entry in entries {
        let length = entry.len() as u64;
        all.update(entry);
        out.array(4).unwrap().u64(length).unwrap().u32(crc32fast::hash(&length.to_be_bytes())).unwrap();
        out.writer_mut().extend(entry);
        out.u32(all.clone().finalize()).unwrap();
    }
    out.into_writer()
}
