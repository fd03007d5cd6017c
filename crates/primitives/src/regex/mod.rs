//! Regexes in the syntax of the regex crate, with every step paid for.
//!
//! A *step* is at most about three nanoseconds of work on the worst data. The steps of an operation follow from the
//! pattern's syntax tree and from how far its meaning makes a search read, never from what a library builds.
//!
//! Compiling has two stages, so that each can be paid for first:
//!
//! ```
//! use tollgate_primitives::regex::{Pattern, Scratch, parse_steps};
//!
//! let mut spent = 0;
//! let mut pay = |steps| {
//!     spent += steps;
//!     if spent <= 100_000 { Ok(()) } else { Err("over the limit") }
//! };
//! pay(parse_steps(3))?;
//! let pattern = Pattern::parse(r"\d+")?;
//! pay(pattern.weight().build_steps)?;
//! let digits = pattern.build()?;
//! assert_eq!(digits.find("a12b", &mut Scratch::default(), &mut pay)?, Some(1..3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A search pays through its callback in batches, and is never more than a few thousand steps in debt. An error from
//! the callback ends it. Positions are byte offsets on character boundaries.

mod backtrack;
mod class_weight;
mod glob;
mod matches;
mod part;
mod program;
mod reasons;
mod replace;
mod search;
mod weigh;
mod weight;

use std::fmt;
use std::ops::Range;

use regex_syntax::ast::{self, Ast};
use regex_syntax::hir::translate::Translator;

pub use glob::{glob_pattern, glob_pattern_bytes};
pub use matches::{Captures, Matches, Split};
pub use search::Scratch;
pub use weight::{
    COPIED_BYTES_PER_STEP, MAX_GROUPS, MAX_NESTING, MAX_PATTERN_BYTES, Mode, PIECE_STEPS, TEMPLATE_STEPS_PER_BYTE,
    Weight, parse_steps,
};

use crate::Error;
use crate::error::quote;
use program::Program;

/// The weight of `pattern`, without compiling it. Some mistakes, such as an unknown `\p{…}`, show only in compiling.
pub fn weigh(pattern: &str) -> Result<Weight, Error> {
    Pattern::parse(pattern).map(|parsed| parsed.weight)
}

/// A pattern that has been parsed and found to be within the caps.
#[derive(Debug)]
pub struct Pattern {
    text: Box<str>,
    tree: Ast,
    weight: Weight,
    names: Names,
}

/// Each named group's name and number, sorted by name.
type Names = Box<[(Box<str>, usize)]>;

impl Pattern {
    /// Parses and weighs `text`, in [`parse_steps`]. A mistake or a pattern over a cap is a `value` error.
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_PATTERN_BYTES {
            return Err(refuse(text, format_args!("it is over {MAX_PATTERN_BYTES} bytes long")));
        }
        let mut parser = ast::parse::ParserBuilder::new().nest_limit(MAX_NESTING).build();
        let tree = parser.parse(text).map_err(|error| refuse(text, reasons::of_syntax(error.kind())))?;
        let (weight, names) = weigh::weigh_tree(&tree, text.len());
        match weight.excess() {
            Some(reason) => Err(refuse(text, reason)),
            None => Ok(Self { text: text.into(), tree, weight, names }),
        }
    }

    /// What building and searching will take.
    pub fn weight(&self) -> &Weight {
        &self.weight
    }

    /// Each named group's name and number, sorted by name.
    pub fn named_groups(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.names.iter().map(|(name, group)| (&**name, *group))
    }

    /// Builds the regex, in [`Weight::build_steps`].
    pub fn build(self) -> Result<Regex, Error> {
        let Self { text, tree, weight, names } = self;
        let hir = Translator::new()
            .translate(&text, &tree)
            .map_err(|error| refuse(&text, reasons::of_meaning(error.kind())))?;
        let program = Program::build(&hir, weight.groups).map_err(|_| refuse(&text, "it is too large"))?;
        Ok(Regex { text, weight, names, program })
    }
}

fn refuse(pattern: &str, reason: impl fmt::Display) -> Error {
    Error::value(format!("{} is not a usable regex: {reason}", quote(pattern)))
}

/// A compiled regex. It never changes, so it can be cached and shared between threads.
#[derive(Debug)]
pub struct Regex {
    text: Box<str>,
    weight: Weight,
    names: Names,
    program: Program,
}

impl Regex {
    /// Parses and builds `pattern` in one go, for a caller that is not metered.
    pub fn new(pattern: &str) -> Result<Self, Error> {
        Pattern::parse(pattern)?.build()
    }

    /// The pattern as it was written.
    pub fn pattern(&self) -> &str {
        &self.text
    }

    /// The same weight that the pattern had, by which a cache replays the charges for compiling.
    pub fn weight(&self) -> &Weight {
        &self.weight
    }

    /// The bytes that this regex holds. With those of a [`Scratch`] for it, they are at most [`Weight::bytes`].
    pub fn bytes(&self) -> usize {
        let names: usize = self.names.iter().map(|entry| size_of_val(entry) + entry.0.len()).sum();
        size_of::<Self>() + self.text.len() + names + self.program.bytes()
    }

    /// The number of groups, counting group 0, the whole match.
    pub fn group_count(&self) -> usize {
        self.weight.groups + 1
    }

    /// Each named group's name and number, sorted by name.
    pub fn named_groups(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.names.iter().map(|(name, group)| (&**name, *group))
    }

    fn group_number(&self, name: &str) -> Option<usize> {
        self.names.binary_search_by(|(other, _)| (**other).cmp(name)).ok().map(|index| self.names[index].1)
    }

    /// Whether the regex matches anywhere in `text`. It stops at the first sign of a match.
    pub fn test<E>(
        &self,
        text: &str,
        scratch: &mut Scratch,
        pay: &mut impl FnMut(u64) -> Result<(), E>,
    ) -> Result<bool, E> {
        Ok(scratch.search(self, text, 0, search::Goal::AnyMatch, pay)?.is_some())
    }

    /// The leftmost match, with alternatives tried in order.
    pub fn find<E>(
        &self,
        text: &str,
        scratch: &mut Scratch,
        pay: &mut impl FnMut(u64) -> Result<(), E>,
    ) -> Result<Option<Range<usize>>, E> {
        self.matches(text, Mode::Whole, scratch).next(pay)
    }

    /// The groups of the leftmost match.
    pub fn captures<'a, E>(
        &self,
        text: &str,
        scratch: &'a mut Scratch,
        pay: &mut impl FnMut(u64) -> Result<(), E>,
    ) -> Result<Option<Captures<'a>>, E> {
        let found = self.matches(text, Mode::Groups, scratch).next(pay)?;
        Ok(found.map(|whole| Captures::new(whole, scratch)))
    }

    /// Every match in turn, for `find_all` and, in [`Mode::Groups`], `captures_all`.
    pub fn matches<'a>(&'a self, text: &'a str, mode: Mode, scratch: &'a mut Scratch) -> Matches<'a> {
        Matches::new(self, text, mode, scratch)
    }

    /// The pieces of `text` between the matches.
    pub fn split<'a>(&'a self, text: &'a str, scratch: &'a mut Scratch) -> Split<'a> {
        Split::new(self.matches(text, Mode::Whole, scratch))
    }
}
