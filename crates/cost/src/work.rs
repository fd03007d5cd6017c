//! What operators, comparisons and indexes cost beyond their fixed price.
//!
//! The VM pays for the [`Work`] that it does, and the estimator for the dearest that the operands allow.

use crate::{Amount, Builtin, PriceList, Rate};

/// The arithmetic operators, as far as their prices differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// `+`, `-` or `*`, or negation.
    Plain,
    /// `/`
    Quotient,
    /// `%`
    Remainder,
    /// `**`
    Power,
}

/// The type that arithmetic is done in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// Every operand is an int.
    Ints,
    /// One is a float, and none a decimal.
    Floats,
    /// One is a decimal.
    Decimals,
}

/// A piece of work whose price depends on types or sizes.
#[derive(Clone, Copy, Debug)]
pub enum Work<A> {
    /// An operator on numbers.
    Arithmetic(Arithmetic, Numbers),
    /// The multiplications of a `**` on decimals, which come on top.
    Multiplications(A),
    /// Adding, subtracting or negating times and durations.
    Shifting,
    /// Multiplying or dividing with a duration.
    Scaling,
    /// `+` on two strings, before they are [copied](Self::Concatenation).
    JoiningStrings,
    /// Making one string of so many bytes out of several.
    Concatenation(A),
    /// `+` on two lists, or spreading into a list, with so many items.
    JoiningLists(A),
    /// Spreading a map of so many keys, before each is [looked up](Self::Lookup).
    Merging(A),
    /// Finding a computed key, which if it is a string has so many bytes.
    Lookup(A),
    /// Adding a key to a map.
    NewKey,
    /// Indexing a string that is not all ASCII.
    WideIndex,
    /// `in` on two strings, before the formula of [`Builtin::StringContains`].
    Substring,
    /// Going on to the next pair of items or fields in a comparison.
    Visit,
    /// Comparing two times, durations, lists, maps or structs, apart from what they hold, or a decimal with a number.
    ComparingBoxed,
    /// Comparing two strings that are not both short, of which the shorter has so many bytes.
    ComparingStrings(A),
    /// Comparing two regexes, of which the left has a pattern of so many bytes.
    ComparingPatterns(A),
}

impl PriceList {
    /// What some work costs.
    #[inline(always)]
    pub fn work<A: Amount>(&self, work: Work<A>) -> A {
        use Arithmetic::{Plain, Power, Quotient, Remainder};
        let fixed = |rate, count| A::exactly(self.rate(rate).of(count));
        let each = |rate, count: A| count.priced(self.rate(rate));
        let compared = |bytes: A| bytes.priced_by_whole_chunks(self.rate(Rate::TextCompared));
        match work {
            Work::Arithmetic(Plain, Numbers::Decimals) => fixed(Rate::Decimal, 1),
            Work::Arithmetic(Quotient | Remainder, Numbers::Decimals) | Work::Scaling => fixed(Rate::DecimalDivided, 1),
            Work::Arithmetic(Power, Numbers::Decimals) => fixed(Rate::DecimalDivided, 2),
            Work::Arithmetic(Power, _) | Work::Arithmetic(Remainder, Numbers::Floats) => fixed(Rate::Power, 1),
            Work::Arithmetic(Plain | Quotient | Remainder, _) => A::exactly(0),
            Work::Multiplications(count) => each(Rate::Decimal, count),
            Work::Shifting => fixed(Rate::Time, 1),
            Work::JoiningStrings => fixed(Rate::Join, 1),
            Work::Concatenation(bytes) => each(Rate::TextMade, bytes),
            Work::JoiningLists(items) => fixed(Rate::Join, 1).add(&each(Rate::ItemsCopied, items)),
            Work::Merging(keys) => fixed(Rate::Join, 1).add(&each(Rate::NewKey, keys)),
            Work::Lookup(bytes) => fixed(Rate::Lookup, 1).add(&self.key_bytes(&bytes)),
            Work::NewKey => fixed(Rate::NewKey, 1),
            Work::WideIndex => fixed(Rate::Position, 1),
            Work::Substring => A::exactly(self.base(Builtin::StringContains)),
            Work::Visit => fixed(Rate::Visit, 1),
            Work::ComparingBoxed => fixed(Rate::Compared, 1),
            Work::ComparingStrings(bytes) => fixed(Rate::Compared, 1).add(&compared(bytes)),
            Work::ComparingPatterns(bytes) => compared(bytes),
        }
    }

    /// What finding a string key of this length costs beyond the look-up itself.
    #[inline(always)]
    pub(crate) fn key_bytes<A: Amount>(&self, bytes: &A) -> A {
        bytes.if_over(Self::SHORT_BYTES as u64).priced(self.rate(Rate::KeyBytes))
    }
}
