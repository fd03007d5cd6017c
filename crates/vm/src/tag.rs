//! Every tag, declared once: what its bits mean, how its object lies in the heap, and whether it may be a map's key.
//!
//! The collector and the verifier know a tag only by its [`Layout`]. Equality, hashing, writing and handover match on
//! tags with no catch-all arm, so a new row here does not compile until each of them has been told what to do.

/// What a tag's bits point to. In every layout but the first, their low half is the offset of a run of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Nothing: the bits are all there is.
    Bits,
    /// A header that finds the bytes in the heap's text, and then an index of them unless they are ASCII.
    Text,
    /// A [`Tag::ListHeader`], which finds the items.
    List,
    /// A [`Tag::MapHeader`] or [`Tag::ErrorHeader`], which finds the values, and the slots that go with it.
    Map,
    /// The fields of the struct declaration in the high half.
    Fields,
    /// The captures of the function in the high half.
    Captures,
    /// A state, and until that is the thunk's value, the captures of the function in the high half.
    Thunk,
    /// One value.
    Variable,
    /// So many [`Tag::Raw`] slots.
    Words(usize),
    /// One [`Tag::Raw`] slot, with an index into what the heap holds outside its vectors.
    Foreign,
}

macro_rules! tags {
    (
        values { $($(#[$value_doc:meta])* $value:ident: $name:literal, $layout:expr, key $is_key:literal;)* }
        machinery { $($(#[$part_doc:meta])* $part:ident: $part_layout:expr;)* }
    ) => {
        /// What the bits of a [`Value`](crate::value::Value) mean. Tags that are tested together stand together.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Tag {
            $($(#[$value_doc])* $value,)*
            $($(#[$part_doc])* $part,)*
        }

        /// The pattern of every tag that a script never sees.
        #[macro_export]
        macro_rules! machinery {
            () => { $($crate::value::Tag::$part)|* };
        }
        pub use machinery;

        impl Tag {
            const POINTERS: u64 = {
                let all = [$(Self::$value,)* $(Self::$part,)*];
                let (mut mask, mut index) = (0, 0);
                while index < all.len() {
                    mask |= (!matches!(all[index].layout(), Layout::Bits) as u64) << index;
                    index += 1;
                }
                mask
            };
            const KEYS: u64 = $(($is_key as u64) << Self::$value as u32)|*;

            #[inline(always)]
            pub(crate) const fn layout(self) -> Layout {
                use Layout::*;
                match self {
                    $(Self::$value => $layout,)*
                    $(Self::$part => $part_layout,)*
                }
            }

            /// What `type(value)` gives, except that a struct or a handle goes by the name of its declaration.
            pub fn type_name(self) -> &'static str {
                match self {
                    $(Self::$value => $name,)*
                    $(Self::$part)|* => "nothing",
                }
            }
        }
    };
}

tags! {
    values {
        /// An `i64`.
        Int: "int", Bits, key true;
        /// An `f64`.
        Float: "float", Bits, key false;
        /// Zero.
        Null: "null", Bits, key true;
        /// Zero or one.
        Bool: "bool", Bits, key true;
        /// Up to 8 bytes of UTF-8, padded with `0xFF`.
        Short: "string", Bits, key true;
        /// A longer string that the shape table holds: its length, its id and the byte `0xFE`.
        Symbol: "string", Bits, key true;
        /// A longer string in the heap, with its length in the high half.
        Text: "string", Text, key true;
        /// A list.
        List: "list", List, key false;
        /// A map.
        Map: "map", Map, key false;
        /// An instance of a struct.
        Struct: "struct", Fields, key false;
        /// Its start, step and length.
        Range: "range", Words(3), key false;
        /// A decimal.
        Decimal: "decimal", Words(2), key false;
        /// A time.
        Time: "time", Words(2), key false;
        /// A duration.
        Duration: "duration", Words(2), key false;
        /// A compiled regex.
        Regex: "regex", Foreign, key false;
        /// An object of the host's, with the id of its type in the high half.
        Handle: "handle", Foreign, key false;
        /// A thunk, forced or not.
        Thunk: "thunk", Thunk, key false;
        /// A function of the script. One at top level captures nothing, and has offset zero.
        Closure: "function", Captures, key false;
        /// The index of a builtin.
        Builtin: "function", Bits, key false;
        /// The id of a struct's declaration.
        Constructor: "function", Bits, key false;
        /// The id of a host function.
        Host: "function", Bits, key false;
    }
    machinery {
        /// A variable that is captured and assigned.
        Cell: Variable;
        /// A method that has been looked up: the function's id.
        Method: Bits;
        /// A builtin method that has been looked up: its index.
        BuiltinMethod: Bits;
        /// A handle's method that has been looked up: the id of the host function.
        HostMethod: Bits;
        /// No value: a variable not yet defined, a missing key, a thunk not yet forced.
        Absent: Bits;
        /// The state of a thunk that is being forced.
        Running: Bits;
        /// The state of a thunk that stands for a call of a host function, and holds its answer once there is one.
        Spawned: List;
        /// Bits that are not a value: a word, a count, a loop's cursor.
        Raw: Bits;
        /// The length of a list, and the offset of its items.
        ListHeader: Bits;
        /// The shape of a map, and the offset of its values.
        MapHeader: Bits;
        /// The same, for a map that stands for a built-in error.
        ErrorHeader: Bits;
        /// Room for the list or map that ends just before it to grow into.
        Spare: Bits;
        /// During a collection, the new offset of what was here.
        Moved: Bits;
    }
}

/// The pattern of every tag that can be called.
macro_rules! function {
    () => {
        Tag::Closure | Tag::Builtin | Tag::Constructor | Tag::Host
    };
}
pub(crate) use function;

impl Tag {
    /// Whether the low half of the bits is an offset into the heap.
    #[inline(always)]
    pub(crate) const fn is_pointer(self) -> bool {
        Self::POINTERS >> self as u32 & 1 == 1
    }

    /// True of every pointer, and in one comparison false of the scalars that are declared before them.
    #[inline(always)]
    pub(crate) const fn may_be_pointer(self) -> bool {
        self as u32 >= Self::POINTERS.trailing_zeros()
    }

    /// Whether a value with this tag may be a map's key.
    #[inline(always)]
    pub const fn is_key(self) -> bool {
        Self::KEYS >> self as u32 & 1 == 1
    }
}
