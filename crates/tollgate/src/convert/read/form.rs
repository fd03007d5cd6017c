//! What each tag is to the host. No arm catches all, so a new tag does not compile until it has a form.

use tollgate_vm::value::{Tag, Value as Raw, machinery};

#[derive(Clone, Copy)]
pub(super) enum Form {
    Null,
    Bool,
    Int,
    Float,
    Decimal,
    String,
    List,
    Range,
    Map,
    Struct,
    Time,
    Duration,
    /// It cannot leave the script as data.
    Opaque,
}

impl Form {
    #[inline(always)]
    pub(super) fn of(value: Raw) -> Self {
        match value.tag {
            Tag::Null => Self::Null,
            Tag::Bool => Self::Bool,
            Tag::Int => Self::Int,
            Tag::Float => Self::Float,
            Tag::Decimal => Self::Decimal,
            Tag::Short | Tag::Symbol | Tag::Text => Self::String,
            Tag::List => Self::List,
            Tag::Range => Self::Range,
            Tag::Map => Self::Map,
            Tag::Struct => Self::Struct,
            Tag::Time => Self::Time,
            Tag::Duration => Self::Duration,
            Tag::Regex | Tag::Handle | Tag::Thunk | Tag::Closure | Tag::Builtin | Tag::Constructor | Tag::Host => {
                Self::Opaque
            }
            machinery!() => Self::Opaque,
        }
    }
}
