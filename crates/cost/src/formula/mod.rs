//! The language in which a builtin declares its price and its result.
//!
//! A formula is never less than what the VM charges, whether the call succeeds or fails. Every [`Size`] but a
//! [`Size::Quotient`] grows with its parts, so bounds on the measures give a bound on the price.

mod spelling;

pub use self::spelling::glossary;
use crate::{Amount, PriceList, Rate};

/// Declares an enum whose variants the printed list names and explains.
macro_rules! named {
    ($(#[doc = $about:literal])* $kind:ident { $(#[doc = $help:literal] $variant:ident $name:literal,)* }) => {
        $(#[doc = $about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $kind {
            $(#[doc = $help] $variant,)*
        }

        impl $kind {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            fn help(self) -> &'static str {
                [$($help,)*][self as usize].trim()
            }
        }
    };
}

/// A value that takes part in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// An argument, counted from zero. A method's receiver comes first. One that is left out measures zero.
    Argument(u8),
    /// The list of all the arguments.
    Arguments,
    /// The list of all that the callback returned; with no callback, the receiver.
    Returned,
}

named! {
    /// Something to count in a value. A measure that does not apply to the value's type is zero.
    Measure {
        /// The items of a list or range, the keys of a map or the characters of a string.
        Items "items",
        /// The items of its items, in all.
        InnerItems "inner_items",
        /// The value and all that is nested in it: items, those of a range too, keys, values and fields.
        Nodes "nodes",
        /// The lists, maps and structs among its nodes.
        Containers "containers",
        /// The keys of the maps among its nodes.
        Keys "keys",
        /// The bytes of the strings and regex patterns among its nodes, and of the names of structs and their fields.
        Bytes "bytes",
        /// One if it is a string that is not all ASCII.
        Wide "wide",
        /// How deep its containers nest.
        Depth "depth",
        /// An int itself, unless it is negative.
        Amount "amount",
        /// The bytes of what `str` gives.
        Shown "shown",
        /// The bytes of what `str` gives for each of its items, in all.
        ShownItems "shown_items",
        /// The bytes of its compact JSON, with what has no JSON form counted in literal form.
        Json "json",
    }
}

named! {
    /// Something that follows from the weight of a pattern and the lengths of the other arguments. The pattern is the
    /// first argument, as a regex or a string; the text is the second and a replacement the third.
    RegexMeasure {
        /// The steps of compiling the pattern.
        Compiling "compiling",
        /// The steps of compiling the pattern that a glob stands for.
        CompilingGlob "compiling_glob",
        /// The steps of finding the first match.
        FirstMatch "first_match",
        /// The steps of finding the first match, with its groups.
        FirstCaptures "first_captures",
        /// The steps of finding every match.
        AllMatches "all_matches",
        /// The steps of finding every match, with its groups.
        AllCaptures "all_captures",
        /// The steps of replacing every match.
        Replacing "replacing",
        /// The bytes of the text once every match is replaced.
        ReplacedBytes "replaced_bytes",
        /// The matches.
        Matches "matches",
        /// The groups of the pattern, the whole match among them.
        Groups "groups",
    }
}

/// A number that follows from the values in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// This number.
    Fixed(u64),
    /// A measure of an operand.
    Of(Measure, Operand),
    /// A measure of the regex in the call.
    OfRegex(RegexMeasure),
    /// One if a node of an argument, or of what a callback returned, is a decimal or a duration.
    AnyDecimal,
    /// The same, for a decimal, a duration, a time or a string of over 8 bytes.
    AnyBoxed,
    /// One if an argument is a float.
    AnyFloat,
    /// The parts added up.
    Sum(&'static [Size]),
    /// The parts multiplied.
    Product(&'static [Size]),
    /// The least of the parts.
    Least(&'static [Size]),
    /// By how much it is over this number, if it is.
    Excess(&'static Size, u64),
    /// The first divided by the second, or by one if that is zero, rounded up. A bound needs the least divisor.
    Quotient(&'static Size, &'static Size),
    /// How often it can be halved, rounding up, before it is one.
    Halvings(&'static Size),
}

/// The values in a call, or bounds on them.
pub trait Measures<A = u64> {
    /// The most that a measure of an operand can be.
    fn most(&self, measure: Measure, operand: Operand) -> A;
    /// The least that it can be.
    fn least(&self, measure: Measure, operand: Operand) -> u64;
    /// The most that a measure of the regex can be.
    fn of_regex(&self, measure: RegexMeasure) -> A;
    /// Whether [`Size::AnyDecimal`] can be one.
    fn any_decimal(&self) -> bool;
    /// Whether [`Size::AnyBoxed`] can be one.
    fn any_boxed(&self) -> bool;
    /// Whether [`Size::AnyFloat`] can be one.
    fn any_float(&self) -> bool;
}

impl Size {
    /// The most that it can be.
    pub fn most<A: Amount>(self, call: &dyn Measures<A>) -> A {
        let reduce = |parts: &[Self], each: fn(&A, &A) -> A| {
            parts.iter().map(|part| part.most(call)).reduce(|all, next| each(&all, &next)).unwrap_or(A::exactly(0))
        };
        match self {
            Self::Fixed(number) => A::exactly(number),
            Self::Of(measure, operand) => call.most(measure, operand),
            Self::OfRegex(measure) => call.of_regex(measure),
            Self::AnyDecimal => A::exactly(call.any_decimal().into()),
            Self::AnyBoxed => A::exactly(call.any_boxed().into()),
            Self::AnyFloat => A::exactly(call.any_float().into()),
            Self::Sum(parts) => reduce(parts, A::add),
            Self::Product(parts) => reduce(parts, A::multiply),
            Self::Least(parts) => reduce(parts, A::lesser),
            Self::Excess(size, floor) => size.most(call).excess(floor),
            Self::Quotient(dividend, &divisor) => dividend.most(call).divide(match divisor {
                Self::Fixed(number) => number.max(1),
                Self::Of(measure, operand) => call.least(measure, operand).max(1),
                _ => 1,
            }),
            Self::Halvings(size) => size.most(call).halvings(),
        }
    }
}

/// How often `count` can be halved, rounding up, before it is one.
pub fn halvings(count: u64) -> u64 {
    (u64::BITS - count.saturating_sub(1).leading_zeros()).into()
}

/// A part of a price.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// A rate, for so many of what it counts.
    Each(Rate, Size),
    /// A pass over every node of an operand.
    Traverse(Traversal, Operand),
    /// Some terms, so many times.
    Times(Size, &'static [Term]),
}

named! {
    /// A pass over nested data, which operators and several builtins share.
    Traversal {
        /// `==` or `<` with this on the left, or of each of its items with something else.
        Compare "comparing",
        /// Showing it, as `str`, `print` and an f-string do.
        Show "showing",
        /// Handing it to the host, as a result, an uncaught value or an argument.
        Handover "handing_over",
    }
}

impl Traversal {
    /// Its price, in which the first argument stands for what is traversed.
    pub fn formula(self) -> &'static [Term] {
        use Term::Each;
        const IT: Operand = Operand::Argument(0);
        const NODES: Size = Size::Of(Measure::Nodes, IT);
        const KEYS: Size = Size::Of(Measure::Keys, IT);
        const BYTES: Size = Size::Of(Measure::Bytes, IT);
        const COMPARED: Size = Size::Least(&[
            NODES,
            Size::Sum(&[Size::Of(Measure::Containers, IT), Size::Product(&[NODES, Size::AnyBoxed])]),
        ]);
        match self {
            Self::Compare => &[
                Each(Rate::Visit, NODES),
                Each(Rate::Lookup, KEYS),
                Each(Rate::TextCompared, BYTES),
                Term::Times(Size::Least(&[KEYS, Size::Fixed(1)]), &[Each(Rate::KeyBytes, BYTES)]),
                Each(Rate::Compared, COMPARED),
            ],
            Self::Show => &[Each(Rate::Show, NODES), Each(Rate::TextWritten, Size::Of(Measure::Shown, IT))],
            Self::Handover => &[Each(Rate::Handover, NODES), Each(Rate::TextWritten, BYTES)],
        }
    }
}

/// A call seen from inside a traversal of one of its operands.
struct Traversed<'a, A>(&'a dyn Measures<A>, Operand);

impl<A> Measures<A> for Traversed<'_, A> {
    fn most(&self, measure: Measure, _: Operand) -> A {
        self.0.most(measure, self.1)
    }

    fn least(&self, measure: Measure, _: Operand) -> u64 {
        self.0.least(measure, self.1)
    }

    fn of_regex(&self, measure: RegexMeasure) -> A {
        self.0.of_regex(measure)
    }

    fn any_decimal(&self) -> bool {
        self.0.any_decimal()
    }

    fn any_boxed(&self) -> bool {
        self.0.any_boxed()
    }

    fn any_float(&self) -> bool {
        self.0.any_float()
    }
}

impl PriceList {
    /// The most that some terms can cost.
    pub fn most<A: Amount>(&self, terms: &[Term], call: &dyn Measures<A>) -> A {
        let price = |term: &Term| match *term {
            Term::Each(rate, size) => size.most(call).priced(self.rate(rate)),
            Term::Traverse(traversal, operand) => self.most(traversal.formula(), &Traversed(call, operand)),
            Term::Times(size, terms) => size.most(call).multiply(&self.most(terms, call)),
        };
        terms.iter().fold(A::exactly(0), |sum, term| sum.add(&price(term)))
    }
}

/// What a builtin gives. Every size is an upper bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `null`
    Null,
    /// A bool.
    Bool,
    /// Any int.
    Int,
    /// An int from zero to this.
    Count(Size),
    /// -1, 0 or 1.
    Sign,
    /// A float.
    Float,
    /// A decimal.
    Decimal,
    /// A time.
    Time,
    /// A duration.
    Duration,
    /// A regex of the first argument, which is a pattern or a glob.
    Regex,
    /// The range of the arguments.
    Range,
    /// What arithmetic on the items of this operand gives: a number or a duration.
    Arithmetic(Operand),
    /// A string of so many bytes.
    Text(Size),
    /// A new list of so many of these.
    List(Size, &'static Outcome),
    /// A new list of exactly these two.
    Pair(&'static Outcome, &'static Outcome),
    /// A new map of so many of these keys and values.
    Map(Size, &'static Outcome, &'static Outcome),
    /// A new map of exactly these keys, in this order.
    Record(&'static [(&'static str, Outcome)]),
    /// A new map of what two maps hold, in which nothing is shared with them.
    Merged(Operand, Operand),
    /// What JSON of so many bytes can hold.
    Parsed(Size),
    /// The operand itself, or `null` if it is left out.
    Same(Operand),
    /// A deep copy of the operand.
    Copy(Operand),
    /// The value of the operand if it is a thunk, and otherwise the operand.
    Forced(Operand),
    /// A thunk of what a host function replies.
    Spawned,
    /// An item of this, or a value if it is a map.
    Item(&'static Outcome),
    /// A key of this.
    Key(&'static Outcome),
    /// Any one of these.
    Either(&'static [Outcome]),
    /// This, of which a measure is known as a whole.
    Within(Measure, Size, &'static Outcome),
    /// `null`, once so many of these have been added to the receiver.
    Adds(Size, &'static Outcome),
    /// This, once items have been removed from the receiver.
    Removes(&'static Outcome),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halvings_are_the_levels_of_a_merge_sort() {
        assert_eq!([0, 1, 2, 3, 4, 5, 1024, 1025, u64::MAX].map(halvings), [0, 0, 1, 2, 2, 3, 10, 11, 64]);
    }
}
