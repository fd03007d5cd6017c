//! The builtins: how one is found, and what its declaration says. The declarations themselves are in `table.rs`.

mod table;

pub use self::table::Builtin;
pub(crate) use self::table::V1_BASES;
use crate::formula::{Outcome, Term};

/// A type that has builtin methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the language reference defines each")]
pub enum Receiver {
    List,
    Range,
    Map,
    String,
    Regex,
    Time,
    Duration,
}

impl Receiver {
    /// Every receiver, by discriminant.
    pub const ALL: [Self; 7] =
        [Self::List, Self::Range, Self::Map, Self::String, Self::Regex, Self::Time, Self::Duration];

    /// The name of the type.
    pub fn name(self) -> &'static str {
        ["list", "range", "map", "string", "regex", "time", "duration"][self as usize]
    }
}

/// A builtin name that stands for a float.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constant {
    /// Its name.
    pub name: &'static str,
    /// Its value.
    pub value: f64,
    /// One line that says what it is.
    pub help: &'static str,
}

struct Declaration {
    name: &'static str,
    signature: &'static str,
    help: &'static str,
    receivers: &'static [Receiver],
    formula: &'static [Term],
    outcome: Outcome,
}

impl Builtin {
    /// Every constant.
    pub const CONSTANTS: &[Constant] = &[
        Constant { name: "PI", value: std::f64::consts::PI, help: "Half a turn, in radians." },
        Constant { name: "INF", value: f64::INFINITY, help: "The float that is greater than every other number." },
    ];

    /// The value of the constant of this name.
    pub fn constant(name: &str) -> Option<f64> {
        Self::CONSTANTS.iter().find(|constant| constant.name == name).map(|constant| constant.value)
    }

    /// The function of this name.
    pub fn function(name: &str) -> Option<Self> {
        table::function(name)
    }

    /// The method of this name.
    pub fn method(receiver: Receiver, name: &str) -> Option<Self> {
        match receiver {
            Receiver::List => table::sequence_method(name).or_else(|| table::list_method(name)),
            Receiver::Range => table::sequence_method(name),
            Receiver::Map => table::map_method(name),
            Receiver::String => table::string_method(name),
            Receiver::Regex => table::regex_method(name),
            Receiver::Time => table::time_method(name),
            Receiver::Duration => table::duration_method(name),
        }
    }

    fn declaration(self) -> &'static Declaration {
        &table::DECLARATIONS[self as usize]
    }

    /// Its name, without a receiver.
    pub fn name(self) -> &'static str {
        self.declaration().name
    }

    /// Whether it can be called with so many arguments, not counting a receiver.
    #[inline]
    pub fn takes(self, argument_count: usize) -> bool {
        let (least, most) = table::ARITIES[self as usize];
        argument_count >= least.into() && (argument_count <= most.into() || most == table::MANY)
    }

    /// Its name and parameters, such as `slice(from, to?)`.
    pub fn signature(self) -> &'static str {
        self.declaration().signature
    }

    /// The names of its parameters, without a receiver.
    pub fn parameters(self) -> impl Iterator<Item = &'static str> {
        let listed = self.signature()[self.name().len()..].split(',');
        listed.map(|parameter| parameter.trim_matches(['(', ')', '?', ' '])).filter(|name| !name.is_empty())
    }

    /// One line that says what it does.
    pub fn help(self) -> &'static str {
        self.declaration().help.trim()
    }

    /// The types whose method it is; none for a function.
    pub fn receivers(self) -> &'static [Receiver] {
        self.declaration().receivers
    }

    /// The most that a call costs beyond its [base](crate::PriceList::base). For a [`Walk`], the steps and the
    /// callback's own work come on top.
    pub fn formula(self) -> &'static [Term] {
        self.declaration().formula
    }

    /// What a call gives.
    pub fn outcome(self) -> Outcome {
        self.declaration().outcome
    }
}

macro_rules! walks {
    ($($walk:ident = $builtin:ident,)*) => {
        /// A builtin that calls a function for each item of its receiver.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Walk {
            $(#[doc = concat!("[`Builtin::", stringify!($builtin), "`]")] $walk,)*
        }

        impl Walk {
            /// Every walk, by discriminant.
            pub const ALL: &[Self] = &[$(Self::$walk,)*];

            /// The builtin that it is.
            pub fn builtin(self) -> Builtin {
                [$(Builtin::$builtin,)*][self as usize]
            }
        }

        impl Builtin {
            /// The walk that it is, if it takes a callback.
            #[inline]
            pub fn walk(self) -> Option<Walk> {
                match self {
                    $(Self::$builtin => Some(Walk::$walk),)*
                    _ => None,
                }
            }
        }
    };
}

walks! {
    Map = ListMap,
    Filter = ListFilter,
    FlatMap = ListFlatMap,
    Fold = ListFold,
    Each = ListEach,
    Any = ListAny,
    All = ListAll,
    Count = ListCount,
    Find = ListFind,
    FindIndex = ListFindIndex,
    Sum = ListSum,
    MinBy = ListMinBy,
    MaxBy = ListMaxBy,
    SortedBy = ListSortedBy,
    GroupBy = ListGroupBy,
    MapValues = MapMapValues,
}

impl Walk {
    /// The walk that a method of this name is, for some receiver.
    pub fn named(method_name: &str) -> Option<Self> {
        table::sequence_method(method_name).or_else(|| table::map_method(method_name))?.walk()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PriceList;

    #[test]
    fn every_builtin_is_found_by_its_name_and_has_a_price() {
        for (index, &builtin) in Builtin::ALL.iter().enumerate() {
            assert_eq!(builtin as usize, index);
            assert!(PriceList::V1.base(builtin) >= 1 && builtin.help().ends_with('.'), "{builtin:?}");
            assert_eq!(Builtin::function(builtin.name()) == Some(builtin), builtin.receivers().is_empty());
            for receiver in Receiver::ALL {
                let found = Builtin::method(receiver, builtin.name()) == Some(builtin);
                assert_eq!(found, builtin.receivers().contains(&receiver), "{builtin:?}");
            }
        }
    }

    #[test]
    fn a_signature_says_how_many_arguments_are_taken() {
        let taken = |builtin: Builtin| [0, 1, 2, 3, 300].map(|count| u8::from(builtin.takes(count)));
        assert_eq!(Builtin::ListSlice.signature(), "slice(from, to?)");
        assert_eq!(taken(Builtin::ListSlice), [0, 1, 1, 0, 0]);
        assert_eq!(taken(Builtin::ListLen), [1, 0, 0, 0, 0]);
        assert_eq!(taken(Builtin::ListSum), [1, 1, 0, 0, 0]);
        assert_eq!(taken(Builtin::Min), [0, 0, 1, 1, 1]);
        assert_eq!(taken(Builtin::Print), [1, 1, 1, 1, 1]);
    }

    #[test]
    fn walks_are_found_by_name() {
        for &walk in Walk::ALL {
            assert_eq!(Walk::named(walk.builtin().name()), Some(walk));
        }
        assert_eq!(Walk::named("len"), None);
    }
}
