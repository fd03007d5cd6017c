//! The kinds of error, with the names that reports give them.

use std::fmt;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal,)*) => {
        /// What sort of thing went wrong. A script can catch those from `Type` to `Thrown`, and no other.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $($(#[$doc])* $kind,)*
        }

        impl ErrorKind {
            /// Its name in lower case, as a script and the command's JSON spell it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                [$(Self::$kind),*].into_iter().find(|kind| kind.name() == name)
            }
        }
    };
}

kinds! {
    /// An operand or argument of the wrong type, a wrong number of arguments, or an unknown method.
    Type "type",
    /// A value of the right type that makes no sense, or a result with no JSON form.
    Value "value",
    /// A missing key or field.
    Key "key",
    /// An index out of range.
    Index "index",
    /// An overflow or a division by zero.
    Arithmetic "arithmetic",
    /// No pattern fits.
    Match "match",
    /// A failed `assert`.
    Assert "assert",
    /// A `budget` ran out.
    Budget "budget",
    /// A host function failed with [`HostError::new`](crate::HostError::new).
    Host "host",
    /// The script threw a value and did not catch it.
    Thrown "thrown",
    /// The script does not compile.
    Compile "compile",
    /// An input, argument, constant or global cannot be given to a script, or it or a reply does not fit its schema.
    Input "input",
    /// A value does not fit the Rust type that was asked for.
    Mismatch "mismatch",
    /// The limit on cost was reached.
    Cost "cost",
    /// The limit on memory was reached.
    Memory "memory",
    /// The limit on depth was reached.
    Depth "depth",
    /// A [`CancelHandle`](crate::CancelHandle) stopped the run.
    Cancelled "cancelled",
    /// A host function aborted the run or panicked, or the sink of `print` or of the journal failed.
    Aborted "aborted",
    /// The host asked for what cannot be done, such as to resume a run that has ended.
    Usage "usage",
    /// A journal is damaged, in a newer format or of another script, or the run does not do what it says.
    Journal "journal",
}

impl ErrorKind {
    /// Whether it is one of the [`Limits`](crate::Limits).
    pub fn is_limit(self) -> bool {
        matches!(self, Self::Cost | Self::Memory | Self::Depth)
    }

    /// The same as a built-in error of the language, if it is one.
    pub(crate) fn built_in(self) -> Option<tollgate_vm::fault::ErrorKind> {
        tollgate_vm::fault::ErrorKind::ALL.into_iter().find(|&kind| Self::of(kind) == self)
    }

    pub(crate) fn of(kind: tollgate_vm::fault::ErrorKind) -> Self {
        use tollgate_vm::fault::ErrorKind as Builtin;
        match kind {
            Builtin::Type => Self::Type,
            Builtin::Value => Self::Value,
            Builtin::Key => Self::Key,
            Builtin::Index => Self::Index,
            Builtin::Arithmetic => Self::Arithmetic,
            Builtin::Match => Self::Match,
            Builtin::Assert => Self::Assert,
            Builtin::Budget => Self::Budget,
            Builtin::Host => Self::Host,
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
