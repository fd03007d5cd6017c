//! Reads JSON (RFC 8259) one token at a time, and builds nothing.
//!
//! The caller pulls, so between any two tokens it can charge a price, check a schema or stop. It asks for a
//! [`value`](Reader::value), and the token says what to ask for next:
//!
//! | token | then |
//! |---|---|
//! | `String` | [`string`](Reader::string) |
//! | `List` | while [`has_item`](Reader::has_item): a value |
//! | `Map` | while [`has_key`](Reader::has_key): `string`, [`colon`](Reader::colon) and a value |
//!
//! After the outermost value it calls [`end`](Reader::end). Lists and maps nest [`MOST_DEPTH`] deep at most, so a caller
//! may recurse.
//!
//! `parse_json` pays token by token, so the step at which a flaw is found is part of what a failed call costs: no step
//! may look further ahead than it does now.

mod flaw;
mod number;
mod string;

use self::flaw::Cause;
pub use self::flaw::{Flaw, Malformed, decode};
pub use self::string::{needs_escape, special_bytes};
use crate::Number;

/// How deep lists and maps may nest.
pub const MOST_DEPTH: u32 = 127;

/// The type that a number is read as when it is no int.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// A float, except that an integer from 2⁶³ to 2⁶⁴ − 1 is a decimal, so that a 64-bit id keeps its digits.
    Floats,
    /// A decimal if one holds it exactly, and otherwise a float.
    Decimals,
}

/// A whole value, or the start of one.
#[derive(Clone, Copy, Debug)]
pub enum Token<'a> {
    /// `null`
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A number, and its text.
    Number(Number, &'a str),
    /// The start of a string.
    String,
    /// The start of a list.
    List,
    /// The start of a map.
    Map,
}

/// A place in a JSON text. After a flaw it is of no more use.
#[derive(Debug)]
pub struct Reader<'a> {
    text: &'a str,
    /// The offset of the next byte to read.
    at: usize,
    depth: u32,
    /// Whether a list or map has just opened, so that no comma is due.
    is_first: bool,
    numbers: Numbers,
}

impl<'a> Reader<'a> {
    /// The start of a text that has no BOM.
    #[inline]
    pub fn new(text: &'a str, numbers: Numbers) -> Self {
        Self { text, at: 0, depth: 0, is_first: false, numbers }
    }

    /// Reads a value, or the start of one.
    #[inline(always)]
    pub fn value(&mut self) -> Result<Token<'a>, Flaw> {
        match self.peek_past_space() {
            Some(b'"') => Ok(Token::String),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b'{') => self.open().map(|()| Token::Map),
            Some(b'[') => self.open().map(|()| Token::List),
            Some(b't') => self.word(b"true").map(|()| Token::Bool(true)),
            Some(b'f') => self.word(b"false").map(|()| Token::Bool(false)),
            Some(b'n') => self.word(b"null").map(|()| Token::Null),
            _ => Err(self.flaw_or_end(Cause::ExpectedValue, Cause::EndInValue)),
        }
    }

    /// Whether the list has another item. If not, the list is closed.
    #[inline(always)]
    pub fn has_item(&mut self) -> Result<bool, Flaw> {
        self.has_more(b']', Cause::ExpectedListComma, Cause::EndInList).map(|next| next.is_some())
    }

    /// Whether the map has another key. If not, the map is closed.
    #[inline(always)]
    pub fn has_key(&mut self) -> Result<bool, Flaw> {
        match self.has_more(b'}', Cause::ExpectedMapComma, Cause::EndInMap)? {
            Some(b'"') => Ok(true),
            Some(_) => Err(self.flaw(Cause::ExpectedKey)),
            None => Ok(false),
        }
    }

    /// Reads the `:` after a key.
    #[inline(always)]
    pub fn colon(&mut self) -> Result<(), Flaw> {
        if self.peek_past_space() != Some(b':') {
            return Err(self.flaw_or_end(Cause::ExpectedColon, Cause::EndInMap));
        }
        self.at += 1;
        Ok(())
    }

    /// Checks that only white space is left.
    #[inline]
    pub fn end(&mut self) -> Result<(), Flaw> {
        self.peek_past_space().map_or(Ok(()), |_| Err(self.flaw(Cause::TrailingCharacters)))
    }

    /// Passes a comma if one is due, and gives the first byte of the next member; or else passes `closer`.
    #[inline(always)]
    fn has_more(&mut self, closer: u8, no_comma: Cause, at_end: Cause) -> Result<Option<u8>, Flaw> {
        let is_first = std::mem::take(&mut self.is_first);
        match self.peek_past_space() {
            Some(b',') if !is_first => {
                self.at += 1;
                match self.peek_past_space() {
                    Some(next) if next != closer => Ok(Some(next)),
                    _ => Err(self.flaw_or_end(Cause::TrailingComma, Cause::EndInValue)),
                }
            }
            Some(next) if next == closer => {
                (self.at, self.depth) = (self.at + 1, self.depth - 1);
                Ok(None)
            }
            Some(next) if is_first => Ok(Some(next)),
            _ => Err(self.flaw_or_end(no_comma, at_end)),
        }
    }

    #[inline(always)]
    fn open(&mut self) -> Result<(), Flaw> {
        if self.depth == MOST_DEPTH {
            return Err(self.flaw(Cause::TooDeep));
        }
        (self.at, self.depth, self.is_first) = (self.at + 1, self.depth + 1, true);
        Ok(())
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8]) -> Result<(), Flaw> {
        if self.rest().starts_with(word) {
            self.at += word.len();
            return Ok(());
        }
        self.at += self.rest().iter().zip(word).take_while(|(found, wanted)| found == wanted).count();
        Err(self.flaw_or_end(Cause::ExpectedWord, Cause::EndInValue))
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline(always)]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline(always)]
    fn peek_past_space(&mut self) -> Option<u8> {
        loop {
            let next = self.peek()?;
            if next > b' ' || !matches!(next, b' ' | b'\n' | b'\r' | b'\t') {
                return Some(next);
            }
            self.at += 1;
        }
    }

    /// A flaw at the next byte.
    #[cold]
    fn flaw(&self, cause: Cause) -> Flaw {
        Flaw::new(cause, self.text, self.text.len().min(self.at + 1))
    }

    /// A flaw at the next byte, with another cause if the text has ended there.
    #[cold]
    fn flaw_or_end(&self, cause: Cause, at_end: Cause) -> Flaw {
        self.flaw(if self.peek().is_some() { cause } else { at_end })
    }
}
