//! Types of other crates whose serde form depends on Cargo features, which any crate in the host's build may turn on.
//!
//! | type | form | with |
//! |---|---|---|
//! | `Decimal` | a string | |
//! | | a float | rust_decimal's `serde-float` |
//! | | a `serde_json::Number` | that and `serde-arbitrary-precision` |
//! | `serde_json::Number` | an int or a float | |
//! | | its text, under the key [`NUMBER`] | serde_json's `arbitrary_precision` |
//! | `RawValue` | its text, under the key [`RAW_VALUE`] | |
//!
//! Serde tells a format nothing of the type that it serves, so types are known by their names. Each test of a name
//! folds to a constant.

use std::any::type_name;

use tollgate_primitives::number::parse_decimal;

use super::Refusal;
use crate::Decimal;

/// The name of the struct, and of its one field, in which serde_json passes the text of a number.
pub(crate) const NUMBER: &str = "$serde_json::private::Number";

/// The same for any JSON text.
pub(super) const RAW_VALUE: &str = "$serde_json::private::RawValue";

/// Whether serde_json may take a map with this key for one of its own.
#[inline(always)]
pub(super) fn is_marker(key: &str) -> bool {
    key == NUMBER || key == RAW_VALUE
}

/// Whether `T` is one of serde_json's types.
#[inline(always)]
pub(crate) fn is_serde_json<T: ?Sized>() -> bool {
    type_name::<T>().starts_with("serde_json::")
}

/// Whether the two types are one.
#[inline(always)]
pub(super) fn is_type<T: ?Sized, Known>() -> bool {
    type_name::<T>() == type_name::<Known>()
}

/// Whether `T` is a `Decimal`. References and boxes pass a serializer on without a word, so they are looked through.
#[inline(always)]
pub(super) fn is_decimal<T: ?Sized>() -> bool {
    let (name, decimal) = (type_name::<T>(), type_name::<Decimal>());
    let is_boxed = name.starts_with("alloc::") || name.starts_with("&alloc::");
    name.strip_suffix(">").filter(|_| is_boxed).unwrap_or(name).ends_with(decimal)
}

/// The decimal that `serde-float` has made a float of, less any zeros at its end.
///
/// Up to 15 digits come through a float. rust_decimal's conversion may be off by a bit or two, depending on the zeros that
/// follow them. A float that no such number gives stands for a decimal whose digits are lost.
#[cold]
pub(super) fn decimal_of_float(float: f64) -> Result<Decimal, Refusal> {
    let gives_it = |&short: &Decimal| {
        (short.scale()..=Decimal::MAX_SCALE).any(|scale| {
            let mut padded = short;
            padded.rescale(scale);
            f64::try_from(padded) == Ok(float)
        })
    };
    parse_decimal(&format!("{float:.14e}")).ok().map(|short| short.normalize()).filter(gives_it).ok_or_else(|| {
        Refusal::misfit(
            "this decimal has more than the 15 digits that rust_decimal's feature `serde-float` lets through; \
             give it as a `tollgate::Value`, or turn on `serde-arbitrary-precision` too",
        )
    })
}
