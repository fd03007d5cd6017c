//! Copies data from one version's heap to another's, with its sharing and its cycles. Nothing here recurses.
//!
//! An object is known by its offset in the old heap, which stands still.

use std::collections::BTreeSet;
use std::iter::{once, repeat_n};

use rustc_hash::{FxHashMap, FxHashSet};
use tollgate_vm::fault::Result;
use tollgate_vm::heap::{Heap, KeyOrigin};
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw, machinery};

use super::names::Counterparts;
use crate::Vm;

/// The old data, and which of it cannot be copied.
pub(super) struct Graph<'a> {
    old: &'a Runtime,
    counterparts: &'a Counterparts,
    /// For each object that leads to a value which cannot be copied, one such value.
    spoilt: FxHashMap<usize, Raw>,
}

fn holds_others(value: Raw) -> bool {
    matches!(value.tag, Tag::List | Tag::Map | Tag::Struct | Tag::Thunk)
}

impl<'a> Graph<'a> {
    pub(super) fn of(old: &'a Vm, counterparts: &'a Counterparts, roots: impl Iterator<Item = Raw>) -> Self {
        let mut graph = Self { old: &old.machine.runtime, counterparts, spoilt: FxHashMap::default() };
        let mut seen = FxHashSet::default();
        let mut pending: Vec<_> =
            roots.filter(|&root| graph.can_copy(root) && holds_others(root) && seen.insert(root.low())).collect();
        // Each link goes from an object to one that holds it.
        let (mut links, mut spreading) = (Vec::new(), Vec::new());
        while let Some(object) = pending.pop() {
            for part in graph.parts(object) {
                if !graph.can_copy(part) {
                    spreading.push((object.low(), part));
                } else if holds_others(part) {
                    links.push((part.low() as u32, object.low() as u32));
                    pending.extend(seen.insert(part.low()).then_some(part));
                }
            }
        }
        if !spreading.is_empty() {
            links.sort_unstable();
        }
        while let Some((object, obstacle)) = spreading.pop() {
            if graph.spoilt.insert(object, obstacle).is_none() {
                let holders = links[links.partition_point(|link| (link.0 as usize) < object)..].iter();
                spreading.extend(
                    holders.take_while(|link| link.0 as usize == object).map(|link| (link.1 as usize, obstacle)),
                );
            }
        }
        graph
    }

    /// Whether the new version has a place for a value, whatever that holds.
    fn can_copy(&self, value: Raw) -> bool {
        match value.tag {
            Tag::Struct => self.counterparts.structs.contains_key(&value.high()),
            Tag::Thunk => self.old.heap.forced(value).is_some(),
            Tag::Handle => self.counterparts.has_handle_kind[value.high() as usize],
            _ => !value.is_function() || self.counterparts.function(value).is_some(),
        }
    }

    /// The values that the copy of an object will hold, in order, apart from a map's keys.
    fn parts(&self, object: Raw) -> Vec<Raw> {
        let heap = &self.old.heap;
        match object.tag {
            Tag::List => heap.items(object).to_vec(),
            Tag::Map => heap.entries(object).map(|(_, value)| value).collect(),
            Tag::Struct => {
                let (old, positions) = (self.old.fields(object), &self.counterparts.structs[&object.high()].fields);
                positions.iter().map(|at| at.map_or(Raw::NULL, |at| old[at])).collect()
            }
            _ => heap.forced(object).into_iter().collect(),
        }
    }

    /// What keeps a value from being copied, in words.
    pub(super) fn obstacle_in(&self, value: Raw) -> Option<String> {
        let inside = || self.spoilt.get(&value.low()).copied().filter(|_| holds_others(value));
        let obstacle = if self.can_copy(value) { inside()? } else { value };
        Some(match obstacle.tag {
            Tag::Struct | Tag::Handle => format!("a `{}`, which the new version lacks", self.old.type_name(obstacle)),
            Tag::Thunk => "a thunk that has not been forced".to_owned(),
            _ => "a function that the new version has no name for".to_owned(),
        })
    }

    /// Copies values that have no obstacle.
    pub(super) fn copy(&self, values: &[Raw], heap: &mut Heap) -> Result<Copied> {
        let mut copier =
            Copier { graph: self, heap, copies: FxHashMap::default(), unfilled: Vec::new(), structs: BTreeSet::new() };
        let values = values.iter().map(|&value| copier.value(value)).collect::<Result<_>>()?;
        while let Some((old, new)) = copier.unfilled.pop() {
            copier.fill(old, new)?;
        }
        Ok(Copied { values, objects: copier.copies, structs: copier.structs })
    }
}

pub(super) struct Copied {
    pub(super) values: Vec<Raw>,
    /// The copy of each old object among all that they hold.
    pub(super) objects: FxHashMap<usize, Raw>,
    /// The ids of the old structs among those.
    pub(super) structs: BTreeSet<u32>,
}

struct Copier<'a> {
    graph: &'a Graph<'a>,
    heap: &'a mut Heap,
    copies: FxHashMap<usize, Raw>,
    /// The objects whose copies hold nothing yet, with those.
    unfilled: Vec<(Raw, Raw)>,
    structs: BTreeSet<u32>,
}

impl Copier<'_> {
    fn value(&mut self, value: Raw) -> Result<Raw> {
        let (old, counterparts) = (&self.graph.old.heap, self.graph.counterparts);
        let copy = match value.tag {
            Tag::Null | Tag::Bool | Tag::Int | Tag::Float | Tag::Short | machinery!() => return Ok(value),
            Tag::Closure | Tag::Builtin | Tag::Constructor | Tag::Host => {
                return Ok(counterparts.function(value).unwrap_or_default());
            }
            Tag::Symbol => return self.heap.new_text(&old.text(value)),
            _ if let Some(&copy) = self.copies.get(&value.low()) => return Ok(copy),
            Tag::Text => self.heap.new_text(&old.text(value))?,
            Tag::Decimal | Tag::Time | Tag::Duration => self.heap.new_words(value.tag, old.words(value))?,
            Tag::Range => self.heap.new_range(old.range(value))?,
            Tag::Regex => self.heap.new_regex(old.regex(value).clone())?,
            Tag::Handle => {
                let (object, label) = (old.host_object(value).clone(), old.handle_kind(value).label());
                self.heap.new_handle(object, label).transpose()?.unwrap_or_default()
            }
            Tag::List => self.heap.new_list(repeat_n(Raw::NULL, old.list_len(value)))?,
            Tag::Map => self.heap.new_map(old.map_len(value))?,
            Tag::Thunk => self.heap.new_inline(Tag::Thunk, 0, once(Raw::NULL))?,
            Tag::Struct => {
                let successor = &counterparts.structs[&value.high()];
                self.structs.insert(value.high());
                self.heap.new_inline(Tag::Struct, successor.id.0, repeat_n(Raw::NULL, successor.fields.len().max(1)))?
            }
        };
        self.copies.insert(value.low(), copy);
        self.unfilled.extend(holds_others(value).then_some((value, copy)));
        Ok(copy)
    }

    fn fill(&mut self, old: Raw, new: Raw) -> Result<()> {
        if old.tag == Tag::Map {
            return self.graph.old.heap.entries(old).try_for_each(|(key, value)| {
                let (key, value) = (self.value(key)?, self.value(value)?);
                self.heap.insert(new, key, value, KeyOrigin::Data)
            });
        }
        for (at, part) in self.graph.parts(old).into_iter().enumerate() {
            let part = self.value(part)?;
            if old.tag == Tag::List {
                self.heap.set_item(new, at as u64, part);
            } else {
                self.heap.set_slot(new.low() + at, part);
            }
        }
        Ok(())
    }
}
