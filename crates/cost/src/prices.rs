//! The price list. A released version never changes: repricing adds a version.
//!
//! A price follows the worst case that the calibration benchmark knows, which is seldom the processor's own work. A
//! step that follows a reference can wait for memory, and each byte that is allocated near the memory limit has the
//! collector copy four, so a slot costs two units.

use crate::builtins::{Builtin, V1_BASES};

/// `units × ⌈n / chunk⌉` for `n` of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    units: u32,
    chunk_log2: u32,
}

impl Price {
    const fn new(units: u32, chunk: u32) -> Self {
        assert!(chunk.is_power_of_two(), "a chunk is a power of two, so that charging never divides");
        Self { units, chunk_log2: chunk.ilog2() }
    }

    /// The units for each chunk that is begun.
    pub const fn units(self) -> u32 {
        self.units
    }

    /// How many make a chunk.
    pub const fn chunk(self) -> u64 {
        1 << self.chunk_log2
    }

    /// What `count` cost.
    #[inline(always)]
    pub const fn of(self, count: u64) -> u64 {
        (count.saturating_add(self.chunk() - 1) >> self.chunk_log2).saturating_mul(self.units as u64)
    }

    /// What the whole chunks in `count` cost. Many counts charged this way never cost more than their sum does.
    #[inline(always)]
    pub const fn of_whole_chunks(self, count: u64) -> u64 {
        (count >> self.chunk_log2).saturating_mul(self.units as u64)
    }
}

macro_rules! rates {
    ($(#[doc = $help:literal] $rate:ident $name:literal = $units:literal per $chunk:literal $counted:literal;)*) => {
        /// A kind of work with a price of its own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rate {
            $(#[doc = $help] $rate,)*
        }

        impl Rate {
            /// Every rate, in the order of the list.
            pub const ALL: &[Self] = &[$(Self::$rate,)*];

            /// Its name in the printed list.
            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            /// What its price is counted in.
            pub fn counted(self) -> &'static str {
                [$($counted,)*][self as usize]
            }

            /// When it is charged.
            pub fn help(self) -> &'static str {
                [$($help,)*][self as usize].trim()
            }
        }

        const V1_RATES: [Price; Rate::ALL.len()] = [$(Price::new($units, $chunk),)*];
    };
}

rates! {
    /// Any operator; operands other than ints and floats add their own work.
    Operator "operator" = 1 per 1 "use";
    /// A `let`, a `var` or an assignment to a variable, and a statement that only reads a value.
    Binding "binding" = 1 per 1 "use";
    /// Each condition tested by `if`, `while`, a guard, `&&`, `||` or `??`, and entering a `try`.
    Branch "branch" = 1 per 1 "use";
    /// Starting a loop.
    Loop "loop" = 6 per 1 "loop";
    /// Each pass of a loop, and the step of a `for` that finds no more.
    Pass "pass" = 1 per 1 "pass";
    /// Reading or assigning a field.
    Field "field" = 12 per 1 "use";
    /// Reading or assigning by index or key, and each part that a pattern takes out of a list or struct.
    Index "index" = 6 per 1 "use";
    /// Each test of a pattern.
    Pattern "pattern" = 1 per 1 "test";
    /// Any call, of a method too, except that of a builtin function or a struct by its own name.
    Call "call" = 8 per 1 "call";
    /// Each argument of a call, that of a builtin too.
    Argument "argument" = 1 per 1 "argument";
    /// Entering a body that holds more than 32 variables and pending operands.
    Frame "frame" = 1 per 2 "variable";
    /// Making a closure or a thunk.
    Closure "closure" = 8 per 1 "use";
    /// Each variable that a closure or thunk captures, and declaring a `var` that is captured and assigned; not at top level.
    Capture "capture" = 4 per 1 "variable";
    /// Each use of a `lazy let` name.
    Force "force" = 6 per 1 "use";
    /// A list, map or f-string literal, a new struct, or a range that no `for` counts through at once.
    Literal "literal" = 8 per 1 "use";
    /// Each item, entry, piece or field of a literal or a new struct.
    Item "item" = 2 per 1 "item";
    /// A `throw`.
    Throw "throw" = 12 per 1 "use";
    /// Raising a built-in error.
    Error "error" = 160 per 1 "use";
    /// Hashing and comparing a key or a field's name longer than 8 bytes.
    KeyBytes "key_bytes" = 1 per 8 "byte";
    /// Looking a computed key up in a map.
    Lookup "lookup" = 8 per 1 "key";
    /// Adding a key to a map.
    NewKey "new_key" = 24 per 1 "key";
    /// Making a string.
    TextMade "text_made" = 1 per 4 "byte";
    /// Copying items into a list.
    ItemsCopied "items_copied" = 2 per 1 "item";
    /// Shifting the items of a list, to insert or remove one.
    ItemsMoved "items_moved" = 1 per 4 "item";
    /// Joining two strings or two lists with `+`, spreading into a literal, and each list that is flattened.
    Join "join" = 8 per 1 "use";
    /// Each string or pair that a builtin makes as one of many.
    Piece "piece" = 10 per 1 "piece";
    /// Each list, map or struct that a builtin makes as one of many.
    Container "container" = 24 per 1 "container";
    /// Each value that is compared, added up, copied or looked at as part of a list, map or struct.
    Visit "visit" = 2 per 1 "value";
    /// Comparing a decimal, time, duration, list, map, struct or string of over 8 bytes with one that might equal it.
    Compared "compared" = 10 per 1 "pair";
    /// Each item of a sort, once for each time that the list can be halved.
    Sort "sort" = 2 per 1 "item";
    /// Hashing a value to find its duplicates.
    Hash "hash" = 12 per 1 "value";
    /// Each value that is shown or written as JSON.
    Show "show" = 6 per 1 "value";
    /// Each value or key that is read from JSON.
    Parse "parse" = 16 per 1 "value";
    /// Each value or key that is handed to the host.
    Handover "handover" = 20 per 1 "value";
    /// Comparing two strings, by the whole chunks of the shorter.
    TextCompared "text_compared" = 1 per 16 "byte";
    /// Searching, splitting or trimming a string.
    TextSearched "text_searched" = 1 per 2 "byte";
    /// The text of a value that is shown, encoded or handed to the host.
    TextWritten "text_written" = 1 per 2 "byte";
    /// Reading a string character by character: to parse, decode, hash or reverse it.
    TextRead "text_read" = 2 per 1 "byte";
    /// Normalizing, or changing the case of, a string that is not all ASCII.
    TextCased "text_cased" = 6 per 1 "byte";
    /// Finding a position in a string that is not all ASCII.
    Position "position" = 12 per 1 "position";
    /// `**` on ints and floats, and `%` or `div` with a float.
    Power "power" = 16 per 1 "use";
    /// Adding, subtracting, multiplying or negating with a decimal, and each multiplication of its `**`.
    Decimal "decimal" = 24 per 1 "use";
    /// `/`, `%`, `div` or `**` with a decimal, hashing one or making it a float, and scaling a duration.
    DecimalDivided "decimal_divided" = 60 per 1 "use";
    /// Rounding to some places, and showing a float or a decimal by a format.
    Rounding "rounding" = 24 per 1 "use";
    /// Reading a float from a string of over 19 significant digits.
    LongFloat "long_float" = 1500 per 1 "use";
    /// Adding, subtracting or negating times and durations.
    Time "time" = 20 per 1 "use";
    /// Reading or writing a time by a format.
    TimeFormat "time_format" = 8 per 1 "byte";
    /// The part of a URL in which its host may stand, unless that is plain ASCII with no `%` or `--`.
    HostName "host_name" = 48 per 1 "byte";
    /// Compiling a regex, by its pattern; and searching, by the pattern's weight for each byte read.
    RegexStep "regex_step" = 1 per 2 "step";
}

/// One version of every price.
#[derive(Debug, PartialEq, Eq)]
pub struct PriceList {
    version: &'static str,
    rates: [Price; Rate::ALL.len()],
    bases: [u16; Builtin::ALL.len()],
}

impl PriceList {
    /// The first version.
    pub const V1: &'static Self = &Self { version: "v1", rates: V1_RATES, bases: V1_BASES };

    /// The most bytes of a string that is hashed and compared for nothing.
    pub const SHORT_BYTES: usize = 8;

    /// Its name, such as `v1`.
    pub fn version(&self) -> &'static str {
        self.version
    }

    /// The price of a kind of work.
    #[inline(always)]
    pub fn rate(&self, rate: Rate) -> Price {
        self.rates[rate as usize]
    }

    /// What every call of a builtin costs, before the terms of its [formula](Builtin::formula).
    #[inline(always)]
    pub fn base(&self, builtin: Builtin) -> u64 {
        self.bases[builtin as usize].into()
    }

    /// What finding a string key of this length costs beyond the look-up itself.
    #[inline(always)]
    pub fn key(&self, bytes: usize) -> u64 {
        self.key_bytes(&(bytes as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_begun_chunk_is_paid_for_and_nothing_overflows() {
        let price = Price::new(3, 8);
        assert_eq!([0, 1, 8, 9].map(|count| price.of(count)), [0, 3, 3, 6]);
        assert_eq!(Price::new(3, 1).of(u64::MAX), u64::MAX);
    }
}
