//! Values of the host's own types, which a script can hold and cannot look into.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tollgate_bytecode::ir::HostId;

use super::{Foreign, Heap};
use crate::fault::Result;
use crate::value::{Tag, Value};

/// What a handle stands for.
pub type HostObject = Arc<dyn Any + Send + Sync>;

/// A type of the host's.
#[derive(Clone, Debug)]
pub struct HandleKind {
    /// What `type` gives.
    pub name: Arc<str>,
    /// That of its objects, unless it is only declared.
    pub id: Option<TypeId>,
    /// Whether other kinds may have the same `id`, so that an object must come with the name of its kind.
    pub is_named: bool,
    /// The memory that each handle counts as.
    pub bytes: usize,
    /// Its methods and fields.
    pub members: BTreeMap<Arc<str>, HandleMember>,
}

impl HandleKind {
    /// What tells it from the other kinds of its `id`, if there may be any.
    pub fn label(&self) -> Option<&str> {
        self.is_named.then_some(&self.name)
    }
}

/// A host function whose first argument is a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleMember {
    /// It is called as `handle.name(…)`.
    Method(HostId),
    /// It is read as `handle.name`.
    Field(HostId),
}

/// The heap's hold on an object.
#[derive(Clone)]
pub(super) struct Held {
    /// There is one until this is dropped.
    object: Option<HostObject>,
    pub(super) bytes: usize,
}

impl Drop for Held {
    // The host's `drop` runs in the middle of a collection, which a panic must not cut short.
    fn drop(&mut self) {
        let object = self.object.take();
        let _ = catch_unwind(AssertUnwindSafe(|| drop(object)));
    }
}

impl Heap {
    /// A handle to an object, unless its type is none of the host's.
    pub fn new_handle(&mut self, object: HostObject, label: Option<&str>) -> Option<Result<Value>> {
        let id = Some((*object).type_id());
        let kind = self.handle_kinds.iter().position(|kind| kind.id == id && kind.label() == label)?;
        let held = Held { object: Some(object), bytes: self.handle_kinds[kind].bytes };
        Some(self.new_foreign(Tag::Handle, kind as u32, Foreign::Handle(held)))
    }

    /// What a handle stands for.
    #[inline]
    pub fn host_object(&self, handle: Value) -> &HostObject {
        let Foreign::Handle(Held { object: Some(object), .. }) = self.foreign(handle) else {
            unreachable!("a handle stands for an object")
        };
        object
    }

    /// What tells a handle's object from every other that is alive.
    pub fn host_identity(&self, handle: Value) -> usize {
        Arc::as_ptr(self.host_object(handle)).addr()
    }

    /// The type of a handle.
    #[inline]
    pub fn handle_kind(&self, handle: Value) -> &HandleKind {
        &self.handle_kinds[handle.high() as usize]
    }
}
