//! Values of the host's own types, in the hands of a script.

use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tollgate_vm::fault::{self, Fault};
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};

use super::Function;
use crate::convert::Refusal;
use crate::convert::parcel::{self, HANDLE_NAME, Parcel};
use crate::{Declaration, FromScript, HostFunction, Reply};

/// What a handle takes besides its value: its counts, and its place in the heap's table.
const OVERHEAD_BYTES: usize = 64;

/// A shared value of the host's, which a script can store, compare and return, and use through the members of its
/// [`HandleType`]. It can neither make one nor look inside.
///
/// Like an `Arc`, it is cheap to clone, gives `&T`, and drops the value with its last clone; a script's clone goes at a
/// collection after the script has let go. It may lie anywhere in serde data that goes to or comes from a script, and has no
/// form in any other format. `==` asks whether two are the same handle.
pub struct Handle<T>(Arc<Shared<T>>);

struct Shared<T> {
    is_stale: AtomicBool,
    /// The name of its type, if `T` does not tell that.
    label: Option<Arc<str>>,
    value: T,
}

impl<T> Handle<T> {
    /// A new handle, which equals no other.
    pub fn new(value: T) -> Self {
        Self(Arc::new(Shared { is_stale: AtomicBool::new(false), label: None, value }))
    }

    /// A new handle of the type that [`HandleType::named`] has declared under this name.
    pub fn named(name: &str, value: T) -> Self {
        Self(Arc::new(Shared { is_stale: AtomicBool::new(false), label: Some(name.into()), value }))
    }

    /// How many clones of it there are, with this one and those that scripts hold.
    pub fn holders(&self) -> usize {
        Arc::strong_count(&self.0)
    }

    /// Makes it and all its clones stale. A script that then uses a member, or gives it for a parameter of type `Handle`,
    /// gets a `value` error, which it can catch.
    pub fn revoke(&self) {
        self.0.is_stale.store(true, Ordering::Release);
    }

    /// Whether it has been revoked.
    pub fn is_stale(&self) -> bool {
        self.0.is_stale.load(Ordering::Acquire)
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Handle<T> {}

impl<T: fmt::Debug> fmt::Debug for Handle<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Handle").field(&**self).finish()
    }
}

impl<T: Any + Send + Sync> Serialize for Handle<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        parcel::send(serializer, self.0.clone(), self.0.label.clone())
    }
}

impl<'de, T: Any + Send + Sync> Deserialize<'de> for Handle<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let shared = match parcel::receive(deserializer, HANDLE_NAME)? {
            Parcel::Handle(object, _) => object.downcast().ok(),
            Parcel::Wanted | Parcel::Function(_) => None,
        };
        shared.map(Self).ok_or_else(|| de::Error::custom("found a handle of another type"))
    }
}

/// An argument that is a handle, and not stale.
pub struct Fresh<T>(pub(super) Handle<T>);

impl<T: Any + Send + Sync> FromScript for Fresh<T> {
    #[inline]
    fn from_heap(runtime: &mut Runtime, value: Raw) -> Result<Self, Refusal> {
        let object = (value.tag == Tag::Handle).then(|| runtime.heap.host_object(value).clone());
        match object.and_then(|object| object.downcast().ok()).map(Handle::<T>) {
            Some(handle) if !handle.is_stale() => Ok(Self(handle)),
            found => Err(refusal(runtime, value, found.is_some(), TypeId::of::<Shared<T>>())),
        }
    }
}

#[cold]
fn refusal(runtime: &Runtime, value: Raw, is_stale: bool, wanted: TypeId) -> Refusal {
    let found = tollgate_vm::data::described(runtime, value);
    if is_stale {
        return Fault::new(fault::ErrorKind::Value, format!("{found} is stale")).into();
    }
    let name =
        runtime.heap.handle_kinds.iter().find(|kind| kind.id == Some(wanted)).map(|kind| format!(" <{}>", kind.name));
    Refusal::misfit(format_args!("expected a handle{}, found {found}", name.unwrap_or_default()))
}

/// The name, methods and fields that scripts know a [`Handle`]'s type by.
///
/// ```
/// use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
/// use tollgate::{Declaration, Engine, Handle, HandleType, Limits, Price, Vm};
///
/// struct Counter(AtomicI64);
///
/// let counter = HandleType::new::<Counter>("Counter")
///     .field(Declaration::new("count", Price::flat(5)), |me: Handle<Counter>| me.0.load(Relaxed))
///     .method(Declaration::new("add", Price::flat(10)), |me: Handle<Counter>, n: i64| drop(me.0.fetch_add(n, Relaxed)));
/// let program = Engine::builder().handle_type(counter).build().compile("a.toll", "input.add(2)\ninput.count")?;
/// let handle = Handle::new(Counter(AtomicI64::new(40)));
/// assert_eq!(Vm::new(&program, Limits::default()).run::<i64>(&handle)?.value, 42);
/// # Ok::<(), tollgate::Error>(())
/// ```
#[must_use]
pub struct HandleType {
    pub(crate) name: String,
    /// There is none for a type that a file declares.
    pub(crate) id: Option<TypeId>,
    pub(crate) is_named: bool,
    pub(crate) bytes: usize,
    /// Each with whether it is a field.
    pub(crate) members: Vec<(Function, bool)>,
}

impl HandleType {
    /// The type of each `Handle<T>`, for which `type(handle)` gives `name`.
    pub fn new<T: Any + Send + Sync>(name: &str) -> Self {
        Self { id: Some(TypeId::of::<Shared<T>>()), ..Self::declared(name) }.weight(size_of::<T>())
    }

    /// The type of each `Handle<T>` that [`Handle::named`] makes with this name. Any number of types may share one `T`, for a
    /// host that learns of its types while it runs.
    pub fn named<T: Any + Send + Sync>(name: &str) -> Self {
        Self { is_named: true, ..Self::new::<T>(name) }
    }

    pub(crate) fn declared(name: &str) -> Self {
        Self { name: name.to_owned(), id: None, is_named: false, bytes: OVERHEAD_BYTES, members: Vec::new() }
    }

    /// Says how many bytes each value holds, which count toward a script's memory limit each time that it is given one. By
    /// default it is the size of `T`, without what that owns.
    pub fn weight(self, bytes: usize) -> Self {
        Self { bytes: bytes.saturating_add(OVERHEAD_BYTES), ..self }
    }

    /// Adds a method. Its body is like that of [`EngineBuilder::define`](crate::EngineBuilder::define), and takes the
    /// `Handle<T>` before the declared parameters.
    pub fn method<F, Signature, Kind>(mut self, declaration: Declaration, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Reply<Kind>>,
    {
        self.members.push((Function::immediate(declaration, body), false));
        self
    }

    /// Adds a field, which a script can read and not write. Its body takes the `Handle<T>`, and runs at each read.
    pub fn field<F, Signature, Kind>(mut self, declaration: Declaration, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Reply<Kind>>,
    {
        self.members.push((Function::immediate(declaration, body), true));
        self
    }
}

impl fmt::Debug for HandleType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("HandleType").field("name", &self.name).finish_non_exhaustive()
    }
}
