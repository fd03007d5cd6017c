//! One match after another.
//!
//! As in the regex crate, matches never overlap, and an empty match that touches the one before it is left out. Each
//! search starts further on than the last.

use std::ops::Range;

use super::search::{Goal, Scratch};
use super::{Mode, Regex};

/// Where the groups of a match lie.
#[derive(Clone, Debug)]
pub struct Captures<'a> {
    whole: Range<usize>,
    scratch: &'a Scratch,
}

impl<'a> Captures<'a> {
    pub(super) fn new(whole: Range<usize>, scratch: &'a Scratch) -> Self {
        Self { whole, scratch }
    }

    /// The bytes of the group numbered `group`, if there is one and it took part. Group 0 is the whole match.
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        if group == 0 { Some(self.whole.clone()) } else { self.scratch.group(group) }
    }
}

/// The matches of a regex in a text. It borrows the meter only for a call, so its user can allocate in between.
#[derive(Debug)]
pub struct Matches<'a> {
    regex: &'a Regex,
    text: &'a str,
    mode: Mode,
    scratch: &'a mut Scratch,
    /// Where the next search starts, unless there is none to make.
    from: Option<usize>,
    last_end: Option<usize>,
}

impl<'a> Matches<'a> {
    pub(super) fn new(regex: &'a Regex, text: &'a str, mode: Mode, scratch: &'a mut Scratch) -> Self {
        Self { regex, text, mode, scratch, from: Some(0), last_end: None }
    }

    /// The bytes of the next match.
    pub fn next<E>(&mut self, pay: &mut impl FnMut(u64) -> Result<(), E>) -> Result<Option<Range<usize>>, E> {
        let goal = if self.mode == Mode::Groups { Goal::Groups } else { Goal::Whole };
        while let Some(from) = self.from.take() {
            let Some(found) = self.scratch.search(self.regex, self.text, from, goal, pay)? else { break };
            self.from = if self.regex.weight.anchored {
                None
            } else if found.is_empty() {
                self.text[found.end..].chars().next().map(|character| found.end + character.len_utf8())
            } else {
                Some(found.end)
            };
            if self.last_end.replace(found.end) != Some(found.end) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The groups of the next match. In [`Mode::Whole`] it has only group 0.
    pub fn next_captures<E>(&mut self, pay: &mut impl FnMut(u64) -> Result<(), E>) -> Result<Option<Captures<'_>>, E> {
        Ok(self.next(pay)?.map(|whole| Captures::new(whole, self.scratch)))
    }
}

/// The pieces of a text before, between and after the matches of a regex: always one more than the matches.
#[derive(Debug)]
pub struct Split<'a> {
    matches: Matches<'a>,
    start: Option<usize>,
}

impl<'a> Split<'a> {
    pub(super) fn new(matches: Matches<'a>) -> Self {
        Self { matches, start: Some(0) }
    }

    /// The bytes of the next piece.
    pub fn next<E>(&mut self, pay: &mut impl FnMut(u64) -> Result<(), E>) -> Result<Option<Range<usize>>, E> {
        let Some(start) = self.start else { return Ok(None) };
        let separator = self.matches.next(pay)?;
        self.start = separator.as_ref().map(|found| found.end);
        Ok(Some(start..separator.map_or(self.matches.text.len(), |found| found.start)))
    }
}
