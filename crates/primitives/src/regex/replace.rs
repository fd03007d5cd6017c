//! Replaces every match by a template, in which `$1`, `$name` and `${name}` stand for groups and `$$` for a dollar.
//!
//! A name without braces is as long as it can be; if that names no group and starts with digits, they alone are the
//! number, so `$1px` is group 1 and `px`. A group that took no part is empty. What names no group, such as `$5.00` when
//! there are four, stays as it is written. Time is linear, even over many an unclosed `${`.

use super::weight::{COPIED_BYTES_PER_STEP, PIECE_STEPS, TEMPLATE_STEPS_PER_BYTE};
use super::{Mode, Regex, Scratch};
use crate::buffer::Buffer;

enum Piece<'a> {
    Text(&'a str),
    Group(usize),
}

/// The pieces of a template, found in time linear in its length.
struct Pieces<'a> {
    regex: &'a Regex,
    rest: &'a str,
    /// The bytes after the template's last `}`, in which no `${` is closed.
    unclosed: usize,
}

impl<'a> Pieces<'a> {
    fn new(regex: &'a Regex, template: &'a str) -> Self {
        Self { regex, rest: template, unclosed: template.bytes().rev().take_while(|&byte| byte != b'}').count() }
    }

    /// Splits what follows a `$` into a group's name and the rest.
    fn reference(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        if let Some(braced) = text.strip_prefix('{') {
            return if braced.len() > self.unclosed { braced.split_once('}') } else { None };
        }
        let length = text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        (length > 0).then(|| text.split_at(length))
    }
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let Some(after) = self.rest.strip_prefix('$') else {
            let (text, rest) = self.rest.split_at(self.rest.find('$').unwrap_or(self.rest.len()));
            self.rest = rest;
            return (!text.is_empty()).then_some(Piece::Text(text));
        };
        let Some((name, rest)) = self.reference(after) else {
            self.rest = after.strip_prefix('$').unwrap_or(after);
            return Some(Piece::Text("$"));
        };
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let found = [(name, rest), after.split_at(digits)].into_iter().find_map(|(name, rest)| {
            let group = name.parse().ok().or_else(|| self.regex.group_number(name));
            Some((Piece::Group(group.filter(|&group| group < self.regex.group_count())?), rest))
        });
        let piece;
        (piece, self.rest) = found.unwrap_or((Piece::Text(&self.rest[..self.rest.len() - rest.len()]), rest));
        Some(piece)
    }
}

impl Regex {
    /// `text` with every match replaced by `template`. The steps paid cover copying the result. `hold` is told of the
    /// bytes that the result and the parsed template are about to take, and can refuse them.
    pub fn replace<E>(
        &self,
        text: &str,
        template: &str,
        scratch: &mut Scratch,
        pay: &mut impl FnMut(u64) -> Result<(), E>,
        hold: impl Fn(usize) -> Result<(), E>,
    ) -> Result<String, E> {
        pay(template.len() as u64 * TEMPLATE_STEPS_PER_BYTE)?;
        let mut pieces = Vec::new();
        for piece in Pieces::new(self, template) {
            hold(size_of_val(&*pieces) + size_of_val(&piece))?;
            pieces.push(piece);
        }
        let mode =
            if pieces.iter().any(|piece| matches!(piece, Piece::Group(1..))) { Mode::Groups } else { Mode::Whole };

        let mut out = String::new();
        let mut append = |part: &str, pay: &mut dyn FnMut(u64) -> Result<(), E>| {
            pay(PIECE_STEPS + part.len() as u64 / COPIED_BYTES_PER_STEP)?;
            hold(size_of_val(&*pieces) + out.len() + part.len())?;
            out.make_room(part.len());
            out.push_str(part);
            Ok(())
        };
        let mut copied = 0;
        let mut matches = self.matches(text, mode, scratch);
        while let Some(captures) = matches.next_captures(pay)? {
            let whole = captures.get(0).unwrap_or_default();
            let expansion = pieces.iter().map(|piece| match *piece {
                Piece::Text(part) => part,
                Piece::Group(group) => captures.get(group).and_then(|bytes| text.get(bytes)).unwrap_or_default(),
            });
            for part in std::iter::once(&text[copied..whole.start]).chain(expansion) {
                append(part, pay)?;
            }
            copied = whole.end;
        }
        append(&text[copied..], pay)?;
        Ok(out)
    }
}
