//! Leads what the new top level has made, such as its handlers, to the data that was kept.
//!
//! The top level has built a *fresh* value for each variable, and a closure or another variable may hold a part of it. A part
//! belongs to the first variable that holds it. If that is kept, the part gives way to what lies at the same place in the kept value.

use rustc_hash::{FxHashMap, FxHashSet};
use tollgate_ir::{GlobalId, GlobalSource};
use tollgate_vm::Machine;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};

/// Gives each variable in `kept` its value, and every other holder of a fresh part the kept one. No part gives way to an
/// object in `outdated`, which would undo an edit. What the host has given stays as it is.
pub(super) fn install(
    machine: &mut Machine,
    in_order: &[GlobalId],
    kept: &FxHashMap<GlobalId, Raw>,
    outdated: &FxHashSet<usize>,
) {
    let globals = (0..).map(GlobalId).zip(&machine.program().ir.globals);
    let given = globals.filter(|(_, global)| global.source != GlobalSource::Script);
    let given = pair(&machine.runtime, given.map(|(id, _)| (machine.global(id), Raw::NULL)), outdated);
    let own = in_order.iter().map(|id| (machine.global(*id), kept.get(id).copied().unwrap_or_default()));
    let own = pair(&machine.runtime, own, outdated);
    let successor = |value: Raw| Some(own.get(&identity(value)?)?.1).filter(|kept| kept.tag == value.tag);
    machine.redirect(successor, given.values().map(|&(object, _)| object));
    for &id in in_order {
        machine.set_global(id, successor(machine.global(id)).unwrap_or(machine.global(id)));
    }
    kept.iter().for_each(|(&id, &value)| machine.set_global(id, value));
}

/// What tells an object that can change, or a handle, from every other.
pub(super) fn identity(value: Raw) -> Option<usize> {
    matches!(value.tag, Tag::List | Tag::Map | Tag::Struct | Tag::Handle).then(|| value.low())
}

/// Each fresh object that the first of a pair holds, with what the second has in its place, or null.
fn pair(
    runtime: &Runtime,
    roots: impl Iterator<Item = (Raw, Raw)>,
    outdated: &FxHashSet<usize>,
) -> FxHashMap<usize, (Raw, Raw)> {
    let (heap, mut pairs) = (&runtime.heap, FxHashMap::default());
    for root in roots {
        let mut pending = std::collections::VecDeque::from([root]);
        while let Some((fresh, kept)) = pending.pop_front() {
            let Some(id) = identity(fresh).filter(|id| !pairs.contains_key(id)) else { continue };
            let has_types = matches!(fresh.tag, Tag::Struct | Tag::Handle);
            let is_alike = kept.tag == fresh.tag && (!has_types || kept.high() == fresh.high());
            let kept = (is_alike && !outdated.contains(&kept.low())).then_some(kept);
            pairs.insert(id, (fresh, kept.unwrap_or_default()));
            let in_place = |key| kept.and_then(|kept| heap.get(kept, key)).unwrap_or_default();
            let parts = |object: Raw| if object.tag == Tag::List { heap.items(object) } else { runtime.fields(object) };
            match fresh.tag {
                Tag::Map => pending.extend(heap.entries(fresh).map(|(key, value)| (value, in_place(key)))),
                Tag::Handle => {}
                _ => {
                    let kept = kept.map(parts).unwrap_or_default().iter().chain(std::iter::repeat(&Raw::NULL));
                    pending.extend(parts(fresh).iter().copied().zip(kept.copied()));
                }
            }
        }
    }
    pairs
}
