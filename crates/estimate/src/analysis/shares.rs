//! Keeps each container's [`Share`] true as it, and what it holds, is changed.

use std::collections::BTreeSet;

use super::Analysis;
use super::containers::only;
use crate::domain::{Address, Atom, Bound, Bulk, Heap, Kind, Object, Share, State, Total, Value};

/// The most objects in a value whose bulk is measured, which keeps a long chain of them from taking quadratic time.
const MOST_MEASURED: usize = 32;

pub(super) fn is_data(kind: Kind) -> bool {
    matches!(kind, Kind::List | Kind::Map | Kind::Struct(_))
}

/// How some objects have been changed, as far as that matters to those that hold them.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    /// How many items a list has gained.
    pub grown: &'a Bound,
    /// What has been put in them.
    pub stored: &'a Value,
}

fn is_small(heap: &Heap, value: &Value) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(value.addresses()));
    while let Some(address) = pending.pop().filter(|_| seen.len() <= MOST_MEASURED) {
        if let Some(object) = heap.get(address).filter(|object| is_data(object.kind) && seen.insert(address)) {
            pending.extend(object.held().flat_map(Value::addresses));
        }
    }
    seen.len() <= MOST_MEASURED
}

/// Whether each of some objects stands for one thing, which is not among `others`.
fn are_new(heap: &Heap, objects: &Value, others: &Value) -> bool {
    heap.objects(objects).all(|(address, object)| !object.many && !others.atoms.contains(&Atom::Object(address)))
}

/// The greatest sum of lengths in any of some containers. `of` gives the limit on each length in one, and on their sum
/// if its share has that.
fn greatest_total<'a>(
    containers: impl Iterator<Item = &'a Object>,
    of: impl Fn(&'a Object) -> (Bound, Option<&'a Bound>),
) -> Bound {
    let total = |container: &'a Object| {
        let (each, together) = of(container);
        let apart = container.length().times(&each);
        together.map_or(apart.clone(), |total| total.min(&apart))
    };
    containers.map(total).reduce(|a, b| a.max(&b)).unwrap_or_default()
}

impl Analysis<'_> {
    /// The lists that some lists, maps and structs hold.
    pub(super) fn nested_lists(&self, heap: &Heap, owners: &Value) -> Value {
        let owners = heap.objects(owners).filter(|(_, owner)| is_data(owner.kind));
        owners.fold(Value::never(), |all, (_, owner)| {
            self.allowance.spend(all.weight() + owner.weight() / 4);
            let atoms = owner.held().flat_map(|held| only(heap, held, |kind| kind == Kind::List).atoms);
            atoms.fold(all, |all, list| all.join(&list.into()))
        })
    }

    /// The strings that some lists, maps and structs hold.
    pub(super) fn nested_texts(&self, heap: &Heap, owners: &Value) -> Value {
        let owners = heap.objects(owners).filter(|(_, owner)| is_data(owner.kind));
        let texts = owners.flat_map(|(_, owner)| owner.held()).inspect(|_| self.allowance.spend(1));
        let text = texts.filter_map(|held| held.text.clone()).reduce(|all, more| all.join(&more));
        Value { text, ..Value::never() }
    }

    /// The characters of the longest string in each item of one of these lists, added up.
    pub(super) fn total_of_texts(&self, heap: &Heap, lists: &Value) -> Bound {
        greatest_total(heap.each(Kind::List, lists), |list| {
            (self.longest(heap, &self.nested_texts(heap, &list.items)), list.share.texts.as_ref())
        })
    }

    /// The strings and lists whose lengths a container's share adds up, with that sum.
    pub(super) fn shared(&self, heap: &Heap, container: &Object) -> Option<(Value, Bound)> {
        let (total, contents) = (container.share.lengths.as_ref()?.most.clone(), container.contents());
        let Some(halves) = container.share.halves else { return Some((contents, total)) };
        let mut members = Value::never();
        for (_, pair) in heap.objects(&contents) {
            let (Kind::List, [_, _]) = (pair.kind, &pair.parts[..]) else { return None };
            pair.held().zip(halves).filter(|&(_, counted)| counted).for_each(|(half, _)| members.include(half));
        }
        contents.text.is_none().then_some((members, total))
    }

    /// The characters of a map's keys in all, if that is far less than each alone suggests.
    pub(super) fn shared_keys(&self, map: &Object) -> Option<Bound> {
        let total = map.share.keys.clone().filter(|_| map.kind == Kind::Map)?;
        let apart = map.length().times(&self.keys_of(map).text?.chars);
        (total.size() < apart.size() / 4).then_some(total)
    }

    /// The lengths of the strings and lists that one of these containers holds, added up.
    pub(super) fn total_length(&self, heap: &Heap, containers: &Value) -> Bound {
        greatest_total(heap.objects(containers).map(|(_, object)| &**object), |object| {
            (self.longest(heap, &object.contents()), object.share.own_lengths().map(|total| &total.most))
        })
    }

    /// What one more item adds to a container's share.
    pub(super) fn share_of_one(&self, heap: &Heap, container: &Object, item: &Value) -> Share {
        let (lists, nested) = (only(heap, item, |kind| kind == Kind::List), self.nested_lists(heap, item));
        let held = if item.atoms.is_empty() { Value::never() } else { container.contents() };
        let is_apart = nested.is_never() || are_new(heap, &nested, &self.nested_lists(heap, &held));
        let extent = (container.share.bulk.is_some() && is_small(heap, item)).then(|| self.extent(heap, item));
        Share {
            lengths: Some(Total { most: self.longest(heap, item), distinct: are_new(heap, &lists, &held) }),
            nested: Some(Total { most: self.longest(heap, &nested), distinct: is_apart }),
            texts: Some(self.longest(heap, &self.nested_texts(heap, item))),
            bulk: extent.map(|extent| Bulk { nodes: extent.nodes, bytes: extent.bytes }),
            ..Share::EMPTY
        }
    }

    /// What the items of a list or range add to the share of another list.
    pub(super) fn share_of_all(&self, heap: &Heap, source: &Value) -> Share {
        let items = self.items_of(heap, source);
        let lists = self.nested_lists(heap, &items);
        let nested = greatest_total(heap.each(Kind::List, source), |list| {
            (self.longest(heap, &lists), list.share.nested.as_ref().map(|total| &total.most))
        });
        let has_no_list = heap.each(Kind::List, &items).next().is_none();
        Share {
            lengths: Some(Total { most: self.total_length(heap, source), distinct: has_no_list }),
            nested: Some(Total { most: nested, distinct: lists.is_never() }),
            texts: Some(self.total_of_texts(heap, source)),
            bulk: self.bulk_within(heap, source),
            ..Share::EMPTY
        }
    }

    /// The bulk of all that one of some containers holds, with its keys.
    pub(super) fn bulk_within(&self, heap: &Heap, containers: &Value) -> Option<Bulk> {
        let extent = is_small(heap, containers).then(|| self.extent(heap, containers))?;
        Some(Bulk { nodes: extent.nodes.offset(-1).natural(), bytes: extent.bytes })
    }

    /// Those of `among` that hold any of some objects.
    fn holders(&self, among: &[(Address, &Object)], held: &BTreeSet<Address>) -> BTreeSet<Address> {
        if held.is_empty() {
            return BTreeSet::new();
        }
        self.allowance.spend(among.iter().map(|(_, object)| 1 + object.parts.len()).sum::<usize>() / 32);
        let holds = |holder: &Object| holder.held().flat_map(Value::addresses).any(|own| held.contains(&own));
        among.iter().filter(|(_, holder)| holds(holder)).map(|&(address, _)| address).collect()
    }

    /// Brings up to date the shares of all that holds some changed objects, at any depth.
    pub(super) fn tell_holders(&mut self, state: &mut State, changed: &Value, change: Change<'_>) {
        let heap = state.heap.clone();
        let data: Vec<_> = heap.iter().filter(|(_, it)| is_data(it.kind)).map(|(at, it)| (at, &**it)).collect();
        let parents = self.holders(&data, &changed.addresses().collect());
        let grandparents = self.holders(&data, &parents);
        let (mut ancestors, mut latest) = (&parents | &grandparents, grandparents.clone());
        while !latest.is_empty() && !self.allowance.is_spent() {
            latest = &self.holders(&data, &latest) - &ancestors;
            ancestors.extend(&latest);
        }
        let stores_list = heap.each(Kind::List, change.stored).next().is_some();
        for (address, holder) in ancestors.into_iter().filter_map(|at| Some((at, heap.get(at)?))) {
            let (is_parent, is_grandparent) = (parents.contains(&address), grandparents.contains(&address));
            let grown = |total: &Option<Total>, counts_it: bool| match total {
                Some(total) if counts_it && !change.grown.is_zero() => total.grown(change.grown),
                _ => total.clone(),
            };
            let own = &holder.share;
            let share = Share {
                lengths: grown(&own.lengths, if own.halves.is_some() { is_grandparent } else { is_parent }),
                nested: grown(&own.nested, is_grandparent).filter(|_| !(is_parent && stores_list)),
                texts: own.texts.clone().filter(|_| !(is_parent && change.stored.text.is_some())),
                bulk: None,
                ..own.clone()
            };
            if share != *own {
                self.write(state, address, Object { share, ..Object::clone(holder) });
            }
        }
    }
}
