//! How a handle or a callback crosses serde, which has no form for either.
//!
//! It goes as a newtype of a name that only this crate knows, around a unit. The thing itself waits in a slot of the thread
//! from just before that unit is visited. No data can fill the slot, so none can become a handle, and another format finds
//! the slot empty and fails.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserializer, Visitor};
use serde::ser::{self, Serialize, Serializer};
use tollgate_vm::heap::HostObject;
use tollgate_vm::lease::Lease;

pub(crate) const HANDLE_NAME: &str = "$tollgate::Handle";
pub(crate) const CALLBACK_NAME: &str = "$tollgate::Callback";

pub(crate) enum Parcel {
    /// The writer is waiting for a handle.
    Wanted,
    /// Going in, a [named](crate::Handle::named) one has the name of its type.
    Handle(HostObject, Option<Arc<str>>),
    Function(Lease),
}

thread_local! {
    static SLOT: Cell<Option<Parcel>> = const { Cell::new(None) };
}

/// Has a parcel in the slot while `visit` runs, and gives what is there afterwards.
pub(super) fn during<T>(parcel: Parcel, visit: impl FnOnce() -> T) -> (T, Option<Parcel>) {
    SLOT.set(Some(parcel));
    (visit(), SLOT.take())
}

/// Serializes a handle.
pub(crate) fn send<S: Serializer>(
    serializer: S,
    object: HostObject,
    label: Option<Arc<str>>,
) -> Result<S::Ok, S::Error> {
    struct Content(HostObject, Option<Arc<str>>);

    impl Serialize for Content {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let Some(Parcel::Wanted) = SLOT.take() else {
                return Err(ser::Error::custom("a handle can be given only to a script, and has no other form"));
            };
            SLOT.set(Some(Parcel::Handle(self.0.clone(), self.1.clone())));
            serializer.serialize_unit()
        }
    }
    serializer.serialize_newtype_struct(HANDLE_NAME, &Content(object, label))
}

/// Deserializes a handle or a callback, by its name.
pub(crate) fn receive<'de, D: Deserializer<'de>>(deserializer: D, name: &'static str) -> Result<Parcel, D::Error> {
    struct Receiver(&'static str);

    impl Visitor<'_> for Receiver {
        type Value = Parcel;

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str(if self.0 == HANDLE_NAME { "a handle" } else { "a function" })
        }

        fn visit_unit<E: de::Error>(self) -> Result<Parcel, E> {
            SLOT.take().ok_or_else(|| E::invalid_type(de::Unexpected::Unit, &self))
        }
    }
    deserializer.deserialize_newtype_struct(name, Receiver(name))
}
