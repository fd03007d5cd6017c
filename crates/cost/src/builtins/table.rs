//! Every builtin, declared once.
//!
//! A row reads `Variant "name" "(parameters)" = base + [terms] => outcome`. In the parameters, `?` marks an optional
//! one and `...` any number more.

use super::{Declaration, Receiver};
use crate::Rate;
use crate::formula::Measure::{
    Amount, Bytes, Containers, Depth, InnerItems, Items, Json, Keys, Nodes, Shown, ShownItems, Wide,
};
use crate::formula::Operand::{Argument, Arguments, Returned};
use crate::formula::Outcome::{
    Adds, Arithmetic, Bool, Count, Decimal, Duration, Either, Float, Forced, Int, Item, Key, List, Map, Null, Pair,
    Parsed, Record, Removes, Same, Sign, Text, Time, Within,
};
use crate::formula::RegexMeasure::{
    AllCaptures, AllMatches, Compiling, CompilingGlob, FirstCaptures, FirstMatch, Groups, Matches, ReplacedBytes,
    Replacing,
};
use crate::formula::Size::{AnyDecimal, AnyFloat, Excess, Fixed, Halvings, Least, Of, OfRegex, Product, Quotient, Sum};
use crate::formula::Term::{Each, Times, Traverse};
use crate::formula::Traversal::{Compare, Show};
use crate::formula::{Operand, Outcome, Size, Term};

/// As the most arguments, any number.
pub(super) const MANY: u8 = u8::MAX;

/// The least and the most arguments for a list of parameters.
const fn arity(parameters: &str) -> (u8, u8) {
    let (bytes, mut at) = (parameters.as_bytes(), 0);
    let (mut count, mut optional) = ((bytes.len() > "()".len()) as u8, 0);
    while at < bytes.len() {
        match bytes[at] {
            b',' => count += 1,
            b'?' => optional += 1,
            b'.' => return (count - 1, MANY),
            _ => {}
        }
        at += 1;
    }
    (count - optional, count)
}

macro_rules! builtins {
    ($($find:ident for $receivers:tt {$(
        #[doc = $help:literal]
        $builtin:ident $name:literal $parameters:literal = $base:literal $(+ $formula:tt)? => $outcome:expr;
    )*})*) => {
        /// A builtin function or method. Instructions and caches hold one in a byte, so a 257th does not compile.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Builtin {
            $($(#[doc = $help] $builtin,)*)*
        }

        impl Builtin {
            /// Every builtin, by discriminant.
            pub const ALL: &[Self] = &[$($(Self::$builtin,)*)*];
        }

        pub(crate) const V1_BASES: [u16; Builtin::ALL.len()] = [$($($base,)*)*];

        pub(super) static ARITIES: [(u8, u8); Builtin::ALL.len()] = [$($(arity($parameters),)*)*];

        pub(super) static DECLARATIONS: [Declaration; Builtin::ALL.len()] = [$($(Declaration {
            name: $name,
            signature: concat!($name, $parameters),
            help: $help,
            receivers: &$receivers,
            formula: builtins!(@formula $($formula)?),
            outcome: $outcome,
        },)*)*];

        $(pub(super) fn $find(name: &str) -> Option<Builtin> {
            match name {
                $($name => Some(Builtin::$builtin),)*
                _ => None,
            }
        })*
    };
    (@formula) => { &[] };
    (@formula $formula:tt) => { &$formula };
}

/// The receiver of a method, or the first argument of a function.
const FIRST: Operand = Argument(0);
const SECOND: Operand = Argument(1);
const THIRD: Operand = Argument(2);

const ONE: Size = Fixed(1);
const ITEMS: Size = Of(Items, FIRST);
const NODES: Size = Of(Nodes, FIRST);
const BYTES: Size = Of(Bytes, FIRST);
const SECOND_BYTES: Size = Of(Bytes, SECOND);
const BOTH_BYTES: Size = Sum(&[BYTES, SECOND_BYTES]);
/// How often the second argument can occur in the first, which may be the empty string.
const OCCURRENCES: Size = Sum(&[Least(&[Quotient(&BYTES, &SECOND_BYTES), Quotient(&ITEMS, &SECOND_ITEMS)]), ONE]);
const WORDS: Size = Quotient(&ITEMS, &Fixed(2));
/// One if the first argument has over 19 bytes.
const LONG: Size = Least(&[Excess(&BYTES, 19), ONE]);
const HALF_BYTES: Size = Quotient(&BYTES, &Fixed(2));
const INDENTED: Size = Sum(&[
    Of(Json, FIRST),
    Product(&[
        Fixed(2),
        NODES,
        Sum(&[Product(&[Of(Depth, FIRST), Of(Amount, SECOND)]), Least(&[Of(Nodes, SECOND), ONE])]),
    ]),
]);
const PRINTED: Size = Sum(&[Of(ShownItems, Arguments), Of(Items, Arguments), ONE]);
const JOINED: Size = Sum(&[Of(ShownItems, FIRST), Product(&[ITEMS, SECOND_BYTES])]);
const REPLACED: Size = Sum(&[BYTES, Product(&[OCCURRENCES, Of(Bytes, THIRD)])]);
const REPLACED_ITEMS: Size = Sum(&[ITEMS, Product(&[OCCURRENCES, Of(Items, THIRD)])]);
const REPEATED_ITEMS: Size = Product(&[ITEMS, Of(Amount, SECOND)]);
const REPEATED_BYTES: Size = Product(&[BYTES, Of(Amount, SECOND)]);
const PADDED: Size = Sum(&[BYTES, Product(&[Of(Amount, SECOND), Sum(&[ONE, Product(&[Fixed(3), Of(Wide, THIRD)])])])]);
const CASED: Size = Sum(&[BYTES, Product(&[Fixed(2), BYTES, Of(Wide, FIRST)])]);
const ZIPPED: Size = Least(&[ITEMS, Of(Items, SECOND)]);
const CHUNKS: Size = Quotient(&ITEMS, &Of(Amount, SECOND));
const MATCHES: Size = OfRegex(Matches);
const GROUP_KEYS: Size = Product(&[Fixed(2), OfRegex(Groups)]);
const PARTS: Size = Sum(&[MATCHES, ONE]);

const READ: Term = Each(Rate::TextRead, BYTES);
const COPIED: Term = Each(Rate::ItemsCopied, ITEMS);
const SEARCHED: Term = Each(Rate::TextSearched, BOTH_BYTES);
const SCANNED: Term = Each(Rate::TextSearched, BYTES);
const REMADE: Term = Each(Rate::TextMade, BYTES);
const RECASED: Term = Each(Rate::TextCased, Product(&[BYTES, Of(Wide, FIRST)]));
const LOOKUP: Term = Times(ONE, &[Each(Rate::Lookup, ONE), Each(Rate::KeyBytes, SECOND_BYTES)]);
const INSERTS: Term = Times(ITEMS, &[Each(Rate::Lookup, ONE), Each(Rate::KeyBytes, ONE), Each(Rate::NewKey, ONE)]);
const DECIMALS_HASHED: Term = Each(Rate::DecimalDivided, Product(&[NODES, AnyDecimal]));
const PREFIX: Term = Each(Rate::TextCompared, Of(Bytes, Returned));
const SORT: Term = Times(Halvings(&ITEMS), &[Each(Rate::Sort, ITEMS), Traverse(Compare, Returned)]);
/// The map of one match: a key for each group's number and name, and the bytes of the names.
const GROUP_MAP: Term = Times(ONE, &[Each(Rate::NewKey, GROUP_KEYS), Each(Rate::Piece, OfRegex(Groups)), REMADE]);
const ROUNDING: Term = Times(ONE, &[Each(Rate::Decimal, AnyDecimal), Each(Rate::Rounding, Of(Nodes, SECOND))]);
const AFFIX: Term = Each(Rate::TextCompared, Least(&[BYTES, SECOND_BYTES]));
const BOTH_NODES: Size = Sum(&[NODES, Of(Nodes, SECOND)]);
const BOTH_HASHED: Term = Times(
    ONE,
    &[
        Each(Rate::Hash, BOTH_NODES),
        Each(Rate::KeyBytes, BOTH_BYTES),
        Each(Rate::NewKey, Sum(&[ITEMS, SECOND_ITEMS])),
        Each(Rate::DecimalDivided, Product(&[BOTH_NODES, AnyDecimal])),
    ],
);
const GROUP_TEXT: Term = Each(Rate::TextMade, Product(&[OfRegex(Groups), SECOND_BYTES]));

const ITEM: Outcome = Item(&Same(FIRST));
const ITEM_OR_NULL: Outcome = Either(&[ITEM, Null]);
const ITEM_OR_DEFAULT: Outcome = Either(&[ITEM, Same(THIRD)]);
const RETURNED: Outcome = Item(&Same(Returned));
/// Items of the receiver, none of them twice.
const SELECTION: Outcome = Within(Bytes, BYTES, &Within(Nodes, NODES, &List(ITEMS, &ITEM)));
const CHARACTER: Outcome = Within(Items, ONE, &Text(Fixed(4)));
const WIDE: Size = Of(Wide, FIRST);
const SECOND_ITEMS: Size = Of(Items, SECOND);
const PART: Outcome = Within(Wide, WIDE, &Within(Items, ITEMS, &Text(BYTES)));
const MATCH: Outcome = Within(Wide, Of(Wide, SECOND), &Within(Items, SECOND_ITEMS, &Text(SECOND_BYTES)));
/// `ΐ` becomes three characters of two bytes.
const CAPITALS: Outcome = Within(
    Wide,
    WIDE,
    &Within(Items, Product(&[Fixed(3), ITEMS]), &Text(Least(&[CASED, Product(&[Fixed(6), ITEMS])]))),
);
/// `İ` becomes two characters, and none becomes more than four bytes.
const SMALL_LETTERS: Outcome = Within(
    Wide,
    WIDE,
    &Within(Items, Product(&[Fixed(2), ITEMS]), &Text(Least(&[CASED, Product(&[Fixed(4), ITEMS])]))),
);
const FILLED: Outcome =
    Within(Wide, Sum(&[WIDE, Of(Wide, THIRD)]), &Within(Items, Sum(&[ITEMS, Of(Amount, SECOND)]), &Text(PADDED)));
const GROUPS: Outcome = Map(GROUP_KEYS, &Either(&[Count(OfRegex(Groups)), Text(BYTES)]), &Either(&[MATCH, Null]));
const ROUNDED: Outcome = Either(&[Int, Arithmetic(Arguments)]);
const BASE64: Outcome = Within(Wide, Fixed(0), &Text(Product(&[Fixed(4), Quotient(&BYTES, &Fixed(3))])));
const DIGEST: Outcome = Within(Wide, Fixed(0), &Text(Fixed(64)));
/// No character has a composed form of over three times its bytes, or of over three characters.
const COMPOSED: Outcome =
    Within(Wide, WIDE, &Within(Items, Least(&[CASED, Product(&[Fixed(3), ITEMS])]), &Text(CASED)));
/// Each byte may become three, as `%20`.
const ESCAPED: Outcome = Within(Wide, Fixed(0), &Text(Product(&[Fixed(3), BYTES])));
const ESCAPED_OR_NULL: Outcome = Either(&[ESCAPED, Null]);
/// `㌖`, of three bytes, is six characters, which Punycode spells in sixteen. And the host `1` is `0.0.0.1`.
const HOST: Outcome = Within(Wide, Fixed(0), &Text(Product(&[Fixed(8), BYTES])));
const URL: Outcome = Record(&[
    ("scheme", Within(Wide, Fixed(0), &Text(ITEMS))),
    ("username", ESCAPED_OR_NULL),
    ("password", ESCAPED_OR_NULL),
    ("host", Either(&[HOST, Null])),
    ("port", Either(&[Count(Fixed(65_535)), Null])),
    ("path", ESCAPED),
    ("query", ESCAPED_OR_NULL),
    ("fragment", ESCAPED_OR_NULL),
]);

builtins! {
    function for [] {
        /// Writes the values with spaces between them, then a newline.
        Print "print" "(...)" = 24 + [Each(Rate::Show, Of(Nodes, Arguments)), Each(Rate::TextWritten, PRINTED)] => Null;
        /// The value as text: a string, time or duration bare, and all else in literal form.
        Str "str" "(value)" = 4 + [Traverse(Show, FIRST)] => Text(Of(Shown, FIRST));
        /// The name of the value's type.
        Type "type" "(value)" = 6 + [REMADE] => Text(Sum(&[Fixed(8), BYTES]));
        /// The value of a thunk, which is evaluated the first time; any other value as it is.
        Force "force" "(value)" = 6 => Forced(FIRST);
        /// Starts a call of a host function without waiting for it, and gives a thunk of its reply.
        Spawn "spawn" "(f, ...)" = 40 => Outcome::Spawned;
        /// Whether both are the very same list, map or struct.
        Same "same" "(a, b)" = 3 => Bool;
        /// A deep copy of lists, maps and structs.
        Copy "copy" "(value)" = 6 + [Each(Rate::Container, Of(Containers, FIRST)), Each(Rate::Visit, NODES)]
            => Outcome::Copy(FIRST);
        /// Calls `f` with at most so many units, and throws an error of kind `budget` if they run out.
        Budget "budget" "(units, f)" = 24 => RETURNED;
        /// Throws an error of kind `assert` unless the condition is true.
        Assert "assert" "(condition, message?)" = 3 + [Traverse(Show, SECOND)] => Null;
        /// The units used so far.
        Cost "cost" "()" = 3 => Int;
        /// A number truncated to an int, or a string read as one in a radix from 2 to 36.
        Int "int" "(value, radix?)" = 6 + [READ, Each(Rate::Decimal, AnyDecimal)] => Int;
        /// A number or a string as a float.
        Float "float" "(value)" = 6 + [READ, Each(Rate::DecimalDivided, AnyDecimal), Each(Rate::LongFloat, LONG)]
            => Float;
        /// A number or a string as a decimal; a float is taken by its shortest spelling.
        Decimal "decimal" "(value)" = 24 + [READ] => Decimal;
        /// The value of a JSON text.
        ParseJson "parse_json" "(text)" = 40 + [REMADE, READ, Each(Rate::Parse, Sum(&[HALF_BYTES, ONE]))]
            => Parsed(BYTES);
        /// The value as JSON: compact, or indented by so many spaces.
        ToJson "to_json" "(value, indent?)" = 16
            + [Each(Rate::Show, Sum(&[NODES, Of(Keys, FIRST)])), Each(Rate::TextWritten, INDENTED)]
            => Text(INDENTED);
        /// The string's UTF-8 in base 64, with padding.
        Base64 "base64" "(text)" = 20 + [Each(Rate::TextWritten, BYTES)] => BASE64;
        /// The string's UTF-8 in the base 64 of URLs and JWTs: with `-` and `_`, and no padding.
        Base64Url "base64_url" "(text)" = 20 + [Each(Rate::TextWritten, BYTES)] => BASE64;
        /// The string whose UTF-8 is given in either kind of base 64, with or without padding.
        FromBase64 "from_base64" "(text)" = 24 + [Each(Rate::TextWritten, BYTES)] => Text(BYTES);
        /// The string with `%` escapes for all but ASCII letters, digits and `-._~`.
        UrlEncode "url_encode" "(text)" = 20 + [READ, Each(Rate::TextMade, Product(&[Fixed(3), BYTES]))] => ESCAPED;
        /// The string with its `%` escapes undone; a `+` stays as it is.
        UrlDecode "url_decode" "(text)" = 24 + [READ] => Within(Items, ITEMS, &Text(BYTES));
        /// The SHA-256 digest of the string's UTF-8, in hexadecimal.
        Sha256 "sha256" "(text)" = 120 + [Each(Rate::TextWritten, BYTES)] => DIGEST;
        /// The HMAC of the text under the key, by SHA-256, in hexadecimal.
        HmacSha256 "hmac_sha256" "(key, text)" = 300 + [Each(Rate::TextWritten, BOTH_BYTES)] => DIGEST;
        /// A URL's `scheme`, `username`, `password`, `host`, `port`, `path`, `query` and `fragment`, as a browser reads it.
        ParseUrl "parse_url" "(text)" = 300 + [Each(Rate::TextRead, Product(&[Fixed(2), BYTES])), Each(Rate::HostName, BYTES)]
            => URL;
        /// Whether an IPv4 or IPv6 address lies in a network, such as `10.0.0.0/8`.
        InNetwork "in_network" "(address, network)" = 40 + [Each(Rate::TextRead, BOTH_BYTES)] => Bool;
        /// A quantity of Kubernetes, such as `500m` or `64Mi`, or a number, as a decimal.
        Quantity "quantity" "(value)" = 100 + [READ] => Decimal;
        /// -1, 0 or 1, as the first version comes before the second, with it or after it by SemVer.
        CompareVersions "compare_versions" "(a, b)" = 60 + [Each(Rate::TextRead, BOTH_BYTES)] => Sign;
        /// A number or a duration without its sign.
        Abs "abs" "(x)" = 2 + [Each(Rate::Decimal, AnyDecimal)] => Arithmetic(Arguments);
        /// The least of the values; the first of equals.
        Min "min" "(a, b, ...)" = 2 + [Traverse(Compare, Arguments)] => Item(&Same(Arguments));
        /// The greatest of the values; the first of equals.
        Max "max" "(a, b, ...)" = 2 + [Traverse(Compare, Arguments)] => Item(&Same(Arguments));
        /// `x`, or else the limit that it is beyond.
        Clamp "clamp" "(x, low, high)" = 6 + [Traverse(Compare, Arguments)] => Item(&Same(Arguments));
        /// The quotient, rounded down.
        Div "div" "(a, b)" = 2 + [Each(Rate::Power, AnyFloat), Each(Rate::DecimalDivided, AnyDecimal)]
            => Arithmetic(Arguments);
        /// The number rounded down: to an int, or with `digits` to so many places in its own type.
        Floor "floor" "(x, digits?)" = 4 + [ROUNDING] => ROUNDED;
        /// The number rounded up: to an int, or with `digits` to so many places in its own type.
        Ceil "ceil" "(x, digits?)" = 4 + [ROUNDING] => ROUNDED;
        /// The number rounded towards zero: to an int, or with `digits` to so many places in its own type.
        Trunc "trunc" "(x, digits?)" = 4 + [ROUNDING] => ROUNDED;
        /// The nearest int, or with `digits` the nearest number of the same type; halves go away from zero.
        Round "round" "(x, digits?)" = 4 + [ROUNDING] => ROUNDED;
        /// As `round`, but halves go to the even neighbour.
        RoundEven "round_even" "(x, digits?)" = 4 + [ROUNDING] => ROUNDED;
        /// The square root.
        Sqrt "sqrt" "(x)" = 4 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// e to the power of the number.
        Exp "exp" "(x)" = 12 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The natural logarithm.
        Ln "ln" "(x)" = 12 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The logarithm to base 2.
        Log2 "log2" "(x)" = 12 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The logarithm to base 10.
        Log10 "log10" "(x)" = 12 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The sine of an angle in radians.
        Sin "sin" "(x)" = 24 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The cosine of an angle in radians.
        Cos "cos" "(x)" = 24 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The tangent of an angle in radians.
        Tan "tan" "(x)" = 24 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The angle in radians that has this sine.
        Asin "asin" "(x)" = 20 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The angle in radians that has this cosine.
        Acos "acos" "(x)" = 20 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The angle in radians that has this tangent.
        Atan "atan" "(x)" = 20 + [Each(Rate::DecimalDivided, AnyDecimal)] => Float;
        /// The angle of the point (`x`, `y`), in radians.
        Atan2 "atan2" "(y, x)" = 20 + [Each(Rate::DecimalDivided, Product(&[Fixed(2), AnyDecimal]))] => Float;
        /// Whether the number is `nan`.
        IsNan "is_nan" "(x)" = 3 => Bool;
        /// The ints from `from`, by `step`, that come before `to`.
        Range "range" "(from, to, step)" = 8 => Outcome::Range;
        /// The character with this code point.
        Char "char" "(code)" = 4 => CHARACTER;
        /// Compiles a pattern, in the syntax of Rust's regex crate.
        Regex "regex" "(pattern)" = 24 + [Each(Rate::RegexStep, OfRegex(Compiling))] => Outcome::Regex;
        /// A regex for the whole of a text, from a pattern such as `*.{png,jpg}`; only `**` crosses the separator.
        Glob "glob" "(pattern, separator?)" = 48 + [READ, Each(Rate::RegexStep, OfRegex(CompilingGlob))] => Outcome::Regex;
        /// A time from RFC 3339, a date, a text in a strftime format, or seconds since 1970.
        Time "time" "(value, format?)" = 60 + [READ, Each(Rate::TimeFormat, SECOND_BYTES)] => Time;
        /// A duration from a text such as `1h30m` or `PT1H30M`.
        Duration "duration" "(text)" = 60 + [READ] => Duration;
    }

    sequence_method for [Receiver::List, Receiver::Range] {
        /// The number of items.
        ListLen "len" "()" = 1 => Count(ITEMS);
        /// Whether there are no items.
        ListIsEmpty "is_empty" "()" = 1 => Bool;
        /// The first item, or null.
        ListFirst "first" "()" = 4 => ITEM_OR_NULL;
        /// The last item, or null.
        ListLast "last" "()" = 4 => ITEM_OR_NULL;
        /// The item at an index, or else the default or null.
        ListGet "get" "(index, default?)" = 4 => ITEM_OR_DEFAULT;
        /// Whether an item equals the value.
        ListContains "contains" "(value)" = 4 + [Traverse(Compare, FIRST)] => Bool;
        /// The index of the first item that equals the value, or null.
        ListIndexOf "index_of" "(value)" = 4 + [Traverse(Compare, FIRST)] => Either(&[Count(ITEMS), Null]);
        /// The items from one position up to another; positions may be negative and are clamped.
        ListSlice "slice" "(from, to?)" = 10 + [COPIED] => SELECTION;
        /// What `f` gives for each item.
        ListMap "map" "(f)" = 10 => List(ITEMS, &RETURNED);
        /// The items for which `test` is true.
        ListFilter "filter" "(test)" = 10 => SELECTION;
        /// The items of the lists that `f` gives for each item.
        ListFlatMap "flat_map" "(f)" = 10 + [Each(Rate::Visit, ITEMS),
                Each(Rate::ItemsCopied, Of(InnerItems, Returned))]
            => List(Of(InnerItems, Returned), &Item(&RETURNED));
        /// Calls `f(total, item)` for each item, with `start` as the first total, and gives the last.
        ListFold "fold" "(start, f)" = 6 => Either(&[Same(SECOND), RETURNED]);
        /// Calls `f` for each item.
        ListEach "each" "(f)" = 6 => Null;
        /// Whether `test` is true for some item.
        ListAny "any" "(test)" = 6 => Bool;
        /// Whether `test` is true for every item.
        ListAll "all" "(test)" = 6 => Bool;
        /// The number of items for which `test` is true.
        ListCount "count" "(test)" = 6 => Count(ITEMS);
        /// The first item for which `test` is true, or null.
        ListFind "find" "(test)" = 6 => ITEM_OR_NULL;
        /// The index of the first item for which `test` is true, or null.
        ListFindIndex "find_index" "(test)" = 6 => Either(&[Count(ITEMS), Null]);
        /// The total of the numbers or durations, or of what `f` gives for each item; 0 if there are none.
        ListSum "sum" "(f?)" = 6 + [Each(Rate::Visit, ITEMS), Each(Rate::Decimal, Product(&[ITEMS, AnyDecimal]))]
            => Either(&[Count(Fixed(0)), Arithmetic(Returned)]);
        /// The first of the least items, or null.
        ListMin "min" "()" = 6 + [Traverse(Compare, FIRST)] => ITEM_OR_NULL;
        /// The first of the greatest items, or null.
        ListMax "max" "()" = 6 + [Traverse(Compare, FIRST)] => ITEM_OR_NULL;
        /// The first item with the least key, or null.
        ListMinBy "min_by" "(key)" = 6 + [Traverse(Compare, Returned)] => ITEM_OR_NULL;
        /// The first item with the greatest key, or null.
        ListMaxBy "max_by" "(key)" = 6 + [Traverse(Compare, Returned)] => ITEM_OR_NULL;
        /// The items in ascending order; equal ones keep their order.
        ListSorted "sorted" "()" = 24 + [Each(Rate::Visit, ITEMS), PREFIX, SORT] => SELECTION;
        /// The items in the order of their keys; those with equal keys keep their order.
        ListSortedBy "sorted_by" "(key, descending?)" = 32 + [Each(Rate::Visit, ITEMS), PREFIX, SORT] => SELECTION;
        /// The items from last to first.
        ListReversed "reversed" "()" = 10 + [COPIED] => SELECTION;
        /// The items that equal no earlier one.
        ListUnique "unique" "()" = 32
            + [Each(Rate::Hash, NODES), Each(Rate::KeyBytes, BYTES), Each(Rate::NewKey, ITEMS), DECIMALS_HASHED]
            => SELECTION;
        /// The items that are also in the other list, each once.
        ListIntersection "intersection" "(other)" = 40 + [BOTH_HASHED] => SELECTION;
        /// The items that are not in the other list, each once.
        ListDifference "difference" "(other)" = 40 + [BOTH_HASHED] => SELECTION;
        /// The items of each of the lists, in one list.
        ListFlatten "flatten" "()" = 10 + [Each(Rate::Join, ITEMS), Each(Rate::ItemsCopied, Of(InnerItems, FIRST))]
            => Within(Bytes, BYTES, &Within(Nodes, NODES, &List(Of(InnerItems, FIRST), &Item(&ITEM))));
        /// A map from each key to the list of the items that have it.
        ListGroupBy "group_by" "(key)" = 12
            + [INSERTS, Each(Rate::Container, ITEMS), Each(Rate::KeyBytes, Of(Bytes, Returned))]
            => Within(InnerItems, ITEMS, &Map(ITEMS, &RETURNED, &SELECTION));
        /// Pairs of an item and the other list's item at the same index, as far as the shorter goes.
        ListZip "zip" "(other)" = 10 + [Each(Rate::Piece, ZIPPED)] => List(ZIPPED, &Pair(&ITEM, &Item(&Same(SECOND))));
        /// Pairs of an index and its item.
        ListEnumerate "enumerate" "()" = 10 + [Each(Rate::Piece, ITEMS)]
            => Within(Bytes, BYTES, &List(ITEMS, &Pair(&Count(ITEMS), &ITEM)));
        /// The items in lists of `size`; the last may be shorter.
        ListChunks "chunks" "(size)" = 10 + [COPIED, Each(Rate::Piece, CHUNKS)]
            => Within(InnerItems, ITEMS, &Within(Bytes, BYTES, &List(CHUNKS,
                &List(Least(&[ITEMS, Of(Amount, SECOND)]), &ITEM))));
        /// The items as `str` shows them, with the separator between.
        ListJoin "join" "(separator)" = 12 + [Each(Rate::Show, NODES), Each(Rate::TextWritten, JOINED)] => Text(JOINED);
        /// The items, so many times over.
        ListRepeat "repeat" "(times)" = 10 + [Each(Rate::ItemsCopied, REPEATED_ITEMS)] => List(REPEATED_ITEMS, &ITEM);
        /// A new list of the same items.
        ListToList "to_list" "()" = 8 + [COPIED] => SELECTION;
        /// A map of the `[key, value]` pairs.
        ListToMap "to_map" "()" = 12 + [INSERTS, Each(Rate::KeyBytes, BYTES)]
            => Within(Bytes, BYTES, &Map(ITEMS, &Item(&ITEM), &Item(&ITEM)));
    }

    list_method for [Receiver::List] {
        /// Adds an item at the end.
        ListPush "push" "(item)" = 2 => Adds(ONE, &Same(SECOND));
        /// Adds an item before the one at an index, or at the end.
        ListInsert "insert" "(index, item)" = 10 + [Each(Rate::ItemsMoved, ITEMS)] => Adds(ONE, &Same(THIRD));
        /// Adds the items of a list or range at the end.
        ListExtend "extend" "(items)" = 10 + [Each(Rate::ItemsCopied, Of(Items, SECOND))]
            => Adds(Of(Items, SECOND), &Item(&Same(SECOND)));
        /// Removes every item.
        ListClear "clear" "()" = 4 => Removes(&Null);
        /// Removes the last item and gives it.
        ListPop "pop" "()" = 1 => Removes(&ITEM);
        /// Removes the item at an index and gives it.
        ListRemove "remove" "(index)" = 8 + [Each(Rate::ItemsMoved, ITEMS)] => Removes(&ITEM);
    }

    map_method for [Receiver::Map] {
        /// The number of keys.
        MapLen "len" "()" = 1 => Count(ITEMS);
        /// Whether there are no keys.
        MapIsEmpty "is_empty" "()" = 1 => Bool;
        /// Whether the map has the key.
        MapContains "contains" "(key)" = 3 + [LOOKUP] => Bool;
        /// The value of the key, or else the default or null.
        MapGet "get" "(key, default?)" = 3 + [LOOKUP] => ITEM_OR_DEFAULT;
        /// A list of the keys.
        MapKeys "keys" "()" = 10 + [Each(Rate::Visit, ITEMS)] => Within(Bytes, BYTES, &List(ITEMS, &Key(&Same(FIRST))));
        /// A list of the values.
        MapValues "values" "()" = 10 + [Each(Rate::Visit, ITEMS)] => SELECTION;
        /// A list of the `[key, value]` pairs.
        MapEntries "entries" "()" = 10 + [Each(Rate::Piece, ITEMS)]
            => Within(Bytes, BYTES, &List(ITEMS, &Pair(&Key(&Same(FIRST)), &ITEM)));
        /// A map of the same keys, with what `f` gives for each value.
        MapMapValues "map_values" "(f)" = 20 + [Each(Rate::Visit, ITEMS)] => Map(ITEMS, &Key(&Same(FIRST)), &RETURNED);
        /// A deep copy with the other map's entries put in; where both have a map under one key, those are merged too.
        MapMerged "merged" "(other)" = 16
            + [Each(Rate::Container, Sum(&[Of(Containers, FIRST), Of(Containers, SECOND)])), Each(Rate::Visit, BOTH_NODES),
                Times(Of(Keys, SECOND), &[Each(Rate::Lookup, ONE), Each(Rate::KeyBytes, ONE), Each(Rate::NewKey, ONE)]),
                Each(Rate::KeyBytes, SECOND_BYTES)]
            => Outcome::Merged(FIRST, SECOND);
        /// Removes the key and gives its value, or null.
        MapRemove "remove" "(key)" = 32 + [LOOKUP] => Removes(&ITEM_OR_NULL);
        /// Removes every key.
        MapClear "clear" "()" = 4 => Removes(&Null);
    }

    string_method for [Receiver::String] {
        /// The number of characters.
        StringLen "len" "()" = 1 => Count(ITEMS);
        /// Whether there are no characters.
        StringIsEmpty "is_empty" "()" = 1 => Bool;
        /// The characters from one position up to another; positions may be negative and are clamped.
        StringSlice "slice" "(from, to?)" = 10 + [Each(Rate::Position, Product(&[Fixed(2), Of(Wide, FIRST)])), REMADE]
            => PART;
        /// A list of the characters.
        StringChars "chars" "()" = 10 + [Each(Rate::Visit, ITEMS)]
            => List(ITEMS, &Within(Wide, WIDE, &CHARACTER));
        /// A list of the characters' code points.
        StringCodePoints "code_points" "()" = 10 + [Each(Rate::Visit, ITEMS)] => List(ITEMS, &Count(Fixed(0x10_ffff)));
        /// Whether the part occurs in the string.
        StringContains "contains" "(part)" = 10 + [SEARCHED] => Bool;
        /// Whether the string starts with the part.
        StringStartsWith "starts_with" "(part)" = 6 + [AFFIX] => Bool;
        /// Whether the string ends with the part.
        StringEndsWith "ends_with" "(part)" = 6 + [AFFIX] => Bool;
        /// The string without the part, if it starts with that.
        StringStripPrefix "strip_prefix" "(part)" = 12 + [AFFIX, REMADE] => PART;
        /// The string without the part, if it ends with that.
        StringStripSuffix "strip_suffix" "(part)" = 12 + [AFFIX, REMADE] => PART;
        /// The position at which the part first occurs, or null.
        StringIndexOf "index_of" "(part)" = 10 + [SEARCHED] => Either(&[Count(ITEMS), Null]);
        /// The position at which the part last occurs, or null.
        StringLastIndexOf "last_index_of" "(part)" = 16 + [SEARCHED] => Either(&[Count(ITEMS), Null]);
        /// The parts between the separators; the last of `most_parts` holds all the rest.
        StringSplit "split" "(separator, most_parts?)" = 24 + [SEARCHED, Each(Rate::Piece, OCCURRENCES)]
            => Within(InnerItems, ITEMS, &List(OCCURRENCES, &PART));
        /// The parts between runs of white space.
        StringWords "words" "()" = 16 + [SCANNED, Each(Rate::Piece, WORDS)]
            => Within(InnerItems, ITEMS, &List(WORDS, &PART));
        /// The lines, without their ends and without an empty last one.
        StringLines "lines" "()" = 16 + [SCANNED, Each(Rate::Piece, ITEMS)]
            => Within(InnerItems, ITEMS, &List(ITEMS, &PART));
        /// The string without white space at either end.
        StringTrim "trim" "()" = 10 + [SCANNED] => PART;
        /// The string without white space at its start.
        StringTrimStart "trim_start" "()" = 10 + [SCANNED] => PART;
        /// The string without white space at its end.
        StringTrimEnd "trim_end" "()" = 10 + [SCANNED] => PART;
        /// The string in capitals.
        StringUpper "upper" "()" = 12 + [REMADE, RECASED] => CAPITALS;
        /// The string in small letters.
        StringLower "lower" "()" = 12 + [REMADE, RECASED] => SMALL_LETTERS;
        /// The string in Unicode's form NFC, in which an accent is the same however it was typed.
        StringNormalized "normalized" "()" = 12 + [RECASED] => COMPOSED;
        /// The string with every `old` replaced by `new`.
        StringReplace "replace" "(old, new)" = 24
            + [SEARCHED, Each(Rate::Piece, OCCURRENCES),
                Each(Rate::TextMade, Product(&[OCCURRENCES, Of(Bytes, THIRD)]))]
            => Within(Wide, Sum(&[WIDE, Of(Wide, THIRD)]), &Within(Items, REPLACED_ITEMS, &Text(REPLACED)));
        /// The string, so many times over.
        StringRepeat "repeat" "(times)" = 16 + [Each(Rate::TextMade, REPEATED_BYTES)]
            => Within(Wide, WIDE, &Within(Items, REPEATED_ITEMS, &Text(REPEATED_BYTES)));
        /// The characters from last to first.
        StringReversed "reversed" "()" = 12 + [READ] => PART;
        /// The string, with spaces or the fill before it to make up the width.
        StringPadStart "pad_start" "(width, fill?)" = 16 + [Each(Rate::TextMade, PADDED)] => FILLED;
        /// The string, with spaces or the fill after it to make up the width.
        StringPadEnd "pad_end" "(width, fill?)" = 16 + [Each(Rate::TextMade, PADDED)] => FILLED;
    }

    regex_method for [Receiver::Regex] {
        /// Whether the regex matches somewhere in the text.
        RegexTest "test" "(text)" = 12 + [Each(Rate::RegexStep, OfRegex(FirstMatch))] => Bool;
        /// The first match, or null.
        RegexFind "find" "(text)" = 16 + [Each(Rate::RegexStep, OfRegex(FirstMatch))] => Either(&[MATCH, Null]);
        /// A list of the matches.
        RegexFindAll "find_all" "(text)" = 24 + [Each(Rate::RegexStep, OfRegex(AllMatches)), Each(Rate::Piece, MATCHES)]
            => Within(InnerItems, SECOND_ITEMS, &List(MATCHES, &MATCH));
        /// The groups of the first match, by number and by name, or null.
        RegexCaptures "captures" "(text)" = 48 + [Each(Rate::RegexStep, OfRegex(FirstCaptures)), GROUP_MAP, GROUP_TEXT]
            => Either(&[GROUPS, Null]);
        /// A list of the groups of each match.
        RegexCapturesAll "captures_all" "(text)" = 48
            + [Each(Rate::RegexStep, OfRegex(AllCaptures)), Times(MATCHES, &[GROUP_MAP]), GROUP_TEXT]
            => List(MATCHES, &GROUPS);
        /// The text with every match replaced; `$1` and `${name}` stand for groups.
        RegexReplace "replace" "(text, with)" = 48 + [Each(Rate::RegexStep, OfRegex(Replacing))]
            => Text(OfRegex(ReplacedBytes));
        /// The parts of the text between the matches.
        RegexSplit "split" "(text)" = 24 + [Each(Rate::RegexStep, OfRegex(AllMatches)), Each(Rate::Piece, PARTS)]
            => Within(InnerItems, SECOND_ITEMS, &List(PARTS, &MATCH));
    }

    time_method for [Receiver::Time] {
        /// The year.
        TimeYear "year" "()" = 20 => Int;
        /// The month, from 1.
        TimeMonth "month" "()" = 20 => Count(Fixed(12));
        /// The day of the month, from 1.
        TimeDay "day" "()" = 20 => Count(Fixed(31));
        /// The hour, from 0 to 23.
        TimeHour "hour" "()" = 20 => Count(Fixed(23));
        /// The minute, from 0 to 59.
        TimeMinute "minute" "()" = 20 => Count(Fixed(59));
        /// The second, from 0 to 59.
        TimeSecond "second" "()" = 20 => Count(Fixed(59));
        /// The day of the week, from 1 for Monday to 7.
        TimeWeekday "weekday" "()" = 20 => Count(Fixed(7));
        /// The whole seconds since the start of 1970.
        TimeUnix "unix" "()" = 6 => Int;
        /// The same instant in an IANA zone, such as `Europe/Paris`, or at an offset, such as `+05:30`.
        TimeInZone "in_zone" "(name)" = 120 => Time;
        /// The first instant of the same day.
        TimeStartOfDay "start_of_day" "()" = 80 => Time;
        /// The same time on the wall clock, so many days later.
        TimeAddDays "add_days" "(days)" = 80 => Time;
        /// The same time on the wall clock, so many months later; the day is clamped to the month.
        TimeAddMonths "add_months" "(months)" = 80 => Time;
        /// The whole days on this time's wall clock until the other; negative if that is earlier.
        TimeDaysUntil "days_until" "(other)" = 240 => Int;
        /// The whole months on this time's wall clock until the other; negative if that is earlier.
        TimeMonthsUntil "months_until" "(other)" = 240 => Int;
        /// The time as text, by a strftime format.
        TimeFormat "format" "(format)" = 60 + [Each(Rate::TimeFormat, SECOND_BYTES)]
            => Text(Product(&[Fixed(16), SECOND_BYTES]));
    }

    duration_method for [Receiver::Duration] {
        /// The whole length in seconds.
        DurationSeconds "seconds" "()" = 10 => Float;
        /// The whole length in minutes.
        DurationMinutes "minutes" "()" = 10 => Float;
        /// The whole length in hours.
        DurationHours "hours" "()" = 10 => Float;
        /// The whole length in days of 24 hours.
        DurationDays "days" "()" = 10 => Float;
    }
}
