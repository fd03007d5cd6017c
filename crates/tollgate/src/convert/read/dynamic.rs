//! Any value that can leave a script, for a host that does not know what to expect.

use std::any::Any;

use tollgate_vm::fault::{self, Fault};
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};

use super::{Read, read};
use crate::convert::Depth;
use crate::{Callback, FromScript, Handle, Value};

/// What a [`Value`] would hold, with [`Handle`]s of `T` and [`Callback`]s anywhere in it. It is out only.
///
/// ```
/// use tollgate::{Dynamic, Engine, Limits, Value, Vm};
///
/// let mut vm = Vm::new(&Engine::new().compile("a.toll", "[7, n => n + 1]")?, Limits::default());
/// let Dynamic::<()>::List(items) = vm.run(&())?.value else { panic!() };
/// assert!(matches!(items[..], [Dynamic::Data(Value::Int(7)), Dynamic::Function(_)]));
/// # Ok::<(), tollgate::Error>(())
/// ```
#[derive(Debug)]
pub enum Dynamic<T> {
    /// What can hold no handle and no function: anything but a list, a map or a struct. A range is a [`Value::List`].
    Data(Value),
    /// A list.
    List(Vec<Self>),
    /// A map, or the fields of a struct, in order.
    Map(Vec<(Value, Self)>),
    /// A handle.
    Handle(Handle<T>),
    /// A function.
    Function(Callback),
}

impl<T: Any + Send + Sync> FromScript for Dynamic<T> {
    #[inline]
    fn from_heap(runtime: &mut Runtime, value: Raw) -> Read<Self> {
        let read = unfold(runtime, value, Depth::TOP);
        runtime.count_leases();
        read
    }
}

/// As `collect`, which would not know the count, and would double its way there.
fn gather<T>(count: usize, mut parts: impl Iterator<Item = Read<T>>) -> Read<Vec<T>> {
    let mut all = Vec::with_capacity(count);
    parts.try_for_each(|part| part.map(|part| all.push(part))).map(|()| all)
}

fn unfold<T: Any + Send + Sync>(runtime: &Runtime, value: Raw, depth: Depth) -> Read<Dynamic<T>> {
    let heap = &runtime.heap;
    let part = |value| depth.with_stack(|| unfold(runtime, value, depth.next()));
    match value.tag {
        Tag::List | Tag::Map | Tag::Struct if depth.deeper().is_none() => {
            Err(Fault::new(fault::ErrorKind::Value, Depth::REFUSAL).into())
        }
        Tag::List => {
            let items = heap.items(value).iter().enumerate();
            gather(heap.list_len(value), items.map(|(at, &item)| part(item).map_err(|why| why.at_index(at))))
                .map(Dynamic::List)
        }
        Tag::Map => {
            let entry = |(key, item)| Ok((read(runtime, key)?, part(item).map_err(|why| why.at_key(key, heap))?));
            gather(heap.map_len(value), heap.entries(value).map(entry)).map(Dynamic::Map)
        }
        Tag::Struct => {
            let field = |(name, &item): (&str, _)| Ok((name.into(), part(item).map_err(|why| why.at_field(name))?));
            let names = runtime.structs[value.high() as usize].fields.iter().map(|name| &**name);
            names.zip(runtime.fields(value)).map(field).collect::<Read<_>>().map(Dynamic::Map)
        }
        Tag::Handle => read(runtime, value).map(Dynamic::Handle),
        _ if value.is_function() => read(runtime, value).map(Dynamic::Function),
        _ => read(runtime, value).map(Dynamic::Data),
    }
}
