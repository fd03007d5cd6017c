//! The closures that can be host functions. The marker types only keep the implementations apart, and are inferred.

use std::any::{Any, type_name};
use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::DerefMut;

use serde::de::DeserializeOwned;
use tollgate_vm::data;
use tollgate_vm::value::Value as Raw;

use super::handle::Fresh;
use crate::{Call, Callback, Decimal, FromScript, Handle, HostError, Json, Literal, ToScript, Value};

/// The type of a host function's parameter. An argument that does not fit is a `type` error, which names the path to
/// the part that is wrong.
///
/// A reference to any [`FromScript`] type is a parameter, as in `|order: &Order|`, and so are `&str` and `&[T]`.
/// Numbers, strings, collections, `Option`, [`Value`], [`Handle`] and [`Callback`] may also be taken by value.
pub trait Parameter {
    #[doc(hidden)]
    type Owned: FromScript;
    #[doc(hidden)]
    type Passed<'a>;
    /// A JSON Schema that every argument which it takes fits.
    #[doc(hidden)]
    const SCHEMA: &'static str = ANY;
    #[doc(hidden)]
    fn pass(owned: Self::Owned, slot: &mut Slot<Self::Owned>) -> Self::Passed<'_>;
}

const ANY: &str = "true";
const BOOL: &str = r#"{"type": "boolean"}"#;
const INTEGER: &str = r#"{"type": "integer"}"#;
const NATURAL: &str = r#"{"type": "integer", "minimum": 0}"#;
const NUMBER: &str = r#"{"type": "number"}"#;
const DIGITS: &str = r#"{"type": ["number", "string"]}"#;
const STRING: &str = r#"{"type": "string"}"#;
const LIST: &str = r#"{"type": "array"}"#;
const MAP: &str = r#"{"type": "object"}"#;

/// Holds an argument while the function borrows it.
pub struct Slot<T>(Option<T>);

impl<T: FromScript + 'static> Parameter for &T {
    type Owned = T;
    type Passed<'a> = &'a T;

    fn pass(owned: T, slot: &mut Slot<T>) -> &T {
        slot.0.insert(owned)
    }
}

impl<T: DeserializeOwned + 'static> Parameter for &[T] {
    type Owned = Vec<T>;
    type Passed<'a> = &'a [T];
    const SCHEMA: &'static str = LIST;

    fn pass(owned: Vec<T>, slot: &mut Slot<Vec<T>>) -> &[T] {
        slot.0.insert(owned)
    }
}

impl Parameter for &str {
    type Owned = String;
    type Passed<'a> = &'a str;
    const SCHEMA: &'static str = STRING;

    fn pass(owned: String, slot: &mut Slot<String>) -> &str {
        slot.0.insert(owned)
    }
}

impl<T: Any + Send + Sync> Parameter for Handle<T> {
    type Owned = Fresh<T>;
    type Passed<'a> = Self;

    fn pass(Fresh(handle): Fresh<T>, _: &mut Slot<Fresh<T>>) -> Self {
        handle
    }
}

macro_rules! by_value {
    ($($(for[$($generics:tt)*])? ($owned:ty: $schema:ident))*) => {$(
        impl<$($($generics)*)?> Parameter for $owned {
            type Owned = Self;
            type Passed<'a> = Self;
            const SCHEMA: &'static str = $schema;

            fn pass(owned: Self, _: &mut Slot<Self>) -> Self {
                owned
            }
        }
    )*};
}

by_value! {
    (bool: BOOL) (char: STRING) (f32: NUMBER) (f64: NUMBER) (Decimal: DIGITS) (String: STRING)
    (Value: ANY) (Callback: ANY) (Json: ANY) (Literal: ANY)
    (i8: INTEGER) (i16: INTEGER) (i32: INTEGER) (i64: INTEGER) (i128: INTEGER) (isize: INTEGER)
    (u8: NATURAL) (u16: NATURAL) (u32: NATURAL) (u64: NATURAL) (u128: NATURAL) (usize: NATURAL)
    for[T: DeserializeOwned] (Option<T>: ANY)
    for[T: DeserializeOwned] (Vec<T>: LIST)
    for[K: DeserializeOwned + Ord, V: DeserializeOwned] (BTreeMap<K, V>: MAP)
    for[K: DeserializeOwned + Eq + Hash, V: DeserializeOwned, S: BuildHasher + Default] (HashMap<K, V, S>: MAP)
}

/// What a host function gives: any [`ToScript`] value, or a `Result` of one.
///
/// The error of a `Result` is a [`HostError`], or else one that a script can catch: a string, a [`std::error::Error`], or
/// a box of one such as `Box<dyn Error>` and `anyhow::Error`. An error that is also `Serialize` fits twice, and needs
/// `map_err(HostError::new)`.
///
/// A reply takes the run's memory, and costs units only by a [`reply_price`](crate::Declaration::reply_price).
pub trait Reply<Kind> {
    #[doc(hidden)]
    fn reply_to(self, call: &mut Call<'_>) -> Result<Answer, HostError>;
}

/// A reply in the heap.
pub struct Answer(pub(super) Raw);

/// Marks a reply that is a value.
pub struct Plain;

/// Marks a reply that is a `Result`, with the sort of its error.
pub struct Fallible<Sort: ?Sized>(PhantomData<Sort>);

/// Marks an error that is not in a box.
pub struct Bare;

impl<T: ToScript> Reply<Plain> for T {
    fn reply_to(self, call: &mut Call<'_>) -> Result<Answer, HostError> {
        let value = call.give(&self)?;
        // A `Result<_, String>` is `Serialize`, so it comes here, and has become `{Ok: …}` or `{Err: …}`.
        let result = type_name::<Result<(), ()>>().strip_suffix("(), ()>");
        if !result.is_some_and(|result| type_name::<T>().starts_with(result)) {
            return Ok(Answer(value));
        }
        let runtime = &call.machine.runtime;
        match runtime.heap.entries(value).next() {
            Some((variant, content)) if &*runtime.heap.text(variant) == "Ok" => Ok(Answer(content)),
            Some((_, error)) if error.is_string() => Err(HostError::new(&*runtime.heap.text(error))),
            other => Err(HostError::new(data::clipped(runtime, other.map_or(value, |(_, error)| error)))),
        }
    }
}

impl<T: ToScript> Reply<Fallible<HostError>> for Result<T, HostError> {
    fn reply_to(self, call: &mut Call<'_>) -> Result<Answer, HostError> {
        call.give(&self?).map(Answer)
    }
}

impl<T: ToScript, E: Error> Reply<Fallible<Bare>> for Result<T, E> {
    fn reply_to(self, call: &mut Call<'_>) -> Result<Answer, HostError> {
        call.give(&self?).map(Answer)
    }
}

// `DerefMut` leaves out `Arc<dyn Error>`, which is an `Error` itself and would fit twice.
macro_rules! boxed {
    ($($error:ty),*) => {$(
        impl<T: ToScript, E: DerefMut<Target = $error>> Reply<Fallible<$error>> for Result<T, E> {
            fn reply_to(self, call: &mut Call<'_>) -> Result<Answer, HostError> {
                call.give(&self.map_err(|error| HostError::new(&*error))?).map(Answer)
            }
        }
    )*};
}

boxed!(dyn Error, dyn Error + Send + Sync);

/// A closure or function of up to eight [`Parameter`]s, after an optional [`&mut Call`](Call). A closure must spell out
/// the types of its parameters.
pub trait HostFunction<Signature>: Send + Sync + 'static {
    /// What it returns.
    type Output;
    #[doc(hidden)]
    const PARAMETERS: Option<&'static [&'static str]>;
    #[doc(hidden)]
    fn invoke(&self, call: &mut Call<'_>) -> Result<Returned<Self::Output>, HostError>;
}

/// What a closure returned.
pub struct Returned<T>(pub(super) T);

/// Marks a closure that takes the call.
pub struct WithCall;

/// Marks a closure that does not.
pub struct WithoutCall;

// The first `Fn` bound infers the parameters, and the second lets them borrow for one call. `apply` picks the second.
macro_rules! signatures {
    ($(($($kind:ident $name:ident $index:literal),*))*) => {$(
        impl<Body, Out, $($kind: Parameter),*> HostFunction<(WithoutCall, Out, $($kind),*)> for Body
        where
            Body: Fn($($kind),*) -> Out + Fn($($kind::Passed<'_>),*) -> Out + Send + Sync + 'static,
        {
            type Output = Out;
            const PARAMETERS: Option<&'static [&'static str]> = Some(&[$($kind::SCHEMA),*]);

            #[allow(clippy::too_many_arguments, unused_variables, reason = "it has the closure's arity")]
            fn invoke(&self, call: &mut Call<'_>) -> Result<Returned<Out>, HostError> {
                fn apply<Out, $($kind),*>(body: impl Fn($($kind),*) -> Out, $($name: $kind),*) -> Out {
                    body($($name),*)
                }
                $(let mut $name = Slot(None); let $name = $kind::pass(call.argument($index)?, &mut $name);)*
                Ok(Returned(apply(self, $($name),*)))
            }
        }

        impl<Body, Out, $($kind: Parameter),*> HostFunction<(WithCall, Out, $($kind),*)> for Body
        where
            Body: Fn(&mut Call<'_>, $($kind),*) -> Out + Fn(&mut Call<'_>, $($kind::Passed<'_>),*) -> Out,
            Body: Send + Sync + 'static,
        {
            type Output = Out;
            const PARAMETERS: Option<&'static [&'static str]> = Some(&[$($kind::SCHEMA),*]);

            #[allow(clippy::too_many_arguments, reason = "it has the closure's arity")]
            fn invoke(&self, call: &mut Call<'_>) -> Result<Returned<Out>, HostError> {
                fn apply<First, Out, $($kind),*>(body: impl Fn(First, $($kind),*) -> Out, first: First, $($name: $kind),*) -> Out {
                    body(first, $($name),*)
                }
                $(let mut $name = Slot(None); let $name = $kind::pass(call.argument($index)?, &mut $name);)*
                Ok(Returned(apply(self, call, $($name),*)))
            }
        }
    )*};
}

signatures! {
    ()
    (A a 0)
    (A a 0, B b 1)
    (A a 0, B b 1, C c 2)
    (A a 0, B b 1, C c 2, D d 3)
    (A a 0, B b 1, C c 2, D d 3, E e 4)
    (A a 0, B b 1, C c 2, D d 3, E e 4, F f 5)
    (A a 0, B b 1, C c 2, D d 3, E e 4, F f 5, G g 6)
    (A a 0, B b 1, C c 2, D d 3, E e 4, F f 5, G g 6, H h 7)
}
