//! The deep copy and the deep merge. Each container is copied flat, and then the containers in that copy are replaced by their own.

use tollgate_cost::Rate;

use super::cursor::{Child, Cursor, Path, enter, is_container};
use crate::fault::Result;
use crate::heap::{KeyOrigin, Position};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

/// `copy(value)`
pub(crate) fn copy(rt: &mut Runtime, value: Value) -> Result<Value> {
    if !is_container(value) {
        return Ok(value);
    }
    let root = flat_copy(rt, value)?;
    let mut path = Path::new();
    enter(&mut path, Cursor::new(root))?;
    while let Some(cursor) = path.last_mut() {
        let parent = cursor.container;
        let Some(child) = cursor.next(&rt.heap, &rt.structs) else {
            path.pop();
            continue;
        };
        if is_container(child.value) {
            let twin = flat_copy(rt, child.value)?;
            match parent.tag {
                Tag::List => _ = rt.heap.set_item(parent, child.at as u64, twin),
                Tag::Map => rt.heap.set_value_at(parent, Position(child.at as u32), twin),
                _ => rt.heap.set_slot(parent.low() + child.at, twin),
            }
            enter(&mut path, Cursor::new(twin))?;
        }
    }
    Ok(root)
}

/// `base.merged(other)`, of two maps. Their copies are trees of bounded depth that no script has seen, so one can be
/// poured into the other, and a failure half way changes nothing.
pub(crate) fn merged(rt: &mut Runtime, base: Value, other: Value) -> Result<Value> {
    let (root, other) = (copy(rt, base)?, copy(rt, other)?);
    let mut path = Path::new();
    enter(&mut path, (root, Cursor::new(other)))?;
    while let Some(&mut (target, ref mut source)) = path.last_mut() {
        let Some(Child { key, value, .. }) = source.next(&rt.heap, &rt.structs) else {
            path.pop();
            continue;
        };
        rt.till.pay_lookup(key)?;
        match rt.heap.find(target, key).map(|position| (position, rt.heap.value_at(target, position))) {
            Some((_, old)) if old.tag == Tag::Map && value.tag == Tag::Map => {
                enter(&mut path, (old, Cursor::new(value)))?
            }
            Some((position, _)) => rt.heap.set_value_at(target, position, value),
            None => {
                rt.till.pay(Rate::NewKey, 1)?;
                rt.heap.add_key(target, key, value, KeyOrigin::Data)?;
            }
        }
    }
    Ok(root)
}

fn flat_copy(rt: &mut Runtime, container: Value) -> Result<Value> {
    let nodes = match container.tag {
        Tag::List => rt.heap.list_len(container),
        Tag::Map => 2 * rt.heap.map_len(container),
        _ => rt.fields(container).len(),
    };
    rt.till.pay(Rate::Container, 1)?;
    rt.till.pay(Rate::Visit, nodes)?;
    match container.tag {
        Tag::List => rt.heap.copy_list(container, 0..nodes),
        Tag::Map => rt.heap.copy_map(container),
        _ => rt.heap.copy_struct(container, nodes),
    }
}
