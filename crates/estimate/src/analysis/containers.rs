//! Reading and changing lists, maps, structs and cells.

use std::collections::BTreeMap;

use tollgate_cost::Rate;
use tollgate_ir::TextId;

use super::Analysis;
use super::shares::{Change, is_data};
use crate::domain::{Address, Atom, Bound, Heap, Kind, Kinds, Name, Object, Share, State, Text, Value};

/// The most keys that a map is given parts for.
const MOST_FIELDS: usize = 256;

/// The most items of a list literal that are told apart.
const MOST_TUPLE: usize = 16;

/// The one object that a value is if it is any, when that stands for just one thing.
pub(super) fn sole(heap: &Heap, value: &Value) -> Option<Address> {
    let [Atom::Object(address)] = value.atoms[..] else { return None };
    heap.get(address).is_some_and(|object| !object.many).then_some(address)
}

/// The part of a value that is of one kind of object.
pub(super) fn only(heap: &Heap, value: &Value, keep: impl Fn(Kind) -> bool) -> Value {
    let kept = heap.objects(value).filter(|(_, object)| keep(object.kind)).map(|(address, _)| Atom::Object(address));
    Value { atoms: kept.collect(), ..Value::never() }
}

fn character(text: &Text) -> Value {
    Text::new(&Bound::ONE, &text.bytes.unlinked(), text.wide).into()
}

impl Analysis<'_> {
    /// The items of its lists and ranges, and the values of its maps.
    pub(super) fn items_of(&self, heap: &Heap, value: &Value) -> Value {
        let held = heap.objects(value).filter(|(_, object)| matches!(object.kind, Kind::List | Kind::Map));
        let first = value
            .range
            .as_ref()
            .filter(|range| !range.len.is_zero())
            .map_or(Value::never(), |range| Value::int(range.items.clone()));
        held.fold(first, |all, (_, object)| {
            self.allowance.spend(object.weight() + all.weight());
            all.join(&object.contents())
        })
    }

    pub(super) fn keys_of(&self, map: &Object) -> Value {
        self.known_text(map.parts.iter().map(|&(name, _)| Name(name))).join(&map.keys)
    }

    /// What a `for` over it gives.
    pub(super) fn walked(&self, heap: &Heap, source: &Value) -> Value {
        let sequences = Value { range: source.range.clone(), ..only(heap, source, |kind| kind == Kind::List) };
        let others =
            heap.each(Kind::Map, source).map(|map| self.keys_of(map)).chain(source.text.as_ref().map(character));
        others.fold(self.items_of(heap, &sequences), |all, more| all.join(&more))
    }

    pub(super) fn new_list(&mut self, state: &mut State, items: Vec<Value>) -> Value {
        let mut list = Object { share: Share::EMPTY, ..Object::tuple(Vec::new()) };
        for item in &items {
            self.allowance.spend(list.items.weight());
            list.share = list.share.plus(&self.share_of_one(&state.heap, &list, item));
            list.items.include(item);
        }
        (list.len, list.fewest) = (items.len().into(), items.len() as u64);
        if items.len() <= MOST_TUPLE {
            list.parts = (0..).zip(items).collect();
        }
        self.allocate(state, list)
    }

    /// Changes each object of one kind that `owner` may be. The last argument of `change` is whether it is sure to be
    /// the very thing that changes.
    fn change(
        &mut self,
        state: &mut State,
        owner: &Value,
        kind: impl Fn(Kind) -> bool,
        change: impl Fn(&Self, &Heap, &mut Object, bool),
    ) -> bool {
        let (heap, sole) = (state.heap.clone(), sole(&state.heap, owner));
        let mut changed = false;
        for (address, object) in heap.objects(owner).filter(|(_, object)| kind(object.kind)) {
            // What was read from JSON is a list and a map that hold each other.
            for (twin, other) in
                heap.objects(&object.items).filter(|(_, other)| object.parsed.and(other.parsed).is_some())
            {
                let current = state.heap.get(twin).unwrap_or(other);
                self.write(state, twin, Object { parsed: None, ..Object::clone(current) });
            }
            let mut object = Object { parsed: None, keys_of: None, ..Object::clone(object) };
            change(self, &heap, &mut object, sole == Some(address));
            self.write(state, address, object);
            changed = true;
        }
        if let Some(cause) = owner.unknown() {
            self.havoc(state, cause);
        }
        changed
    }

    /// Adds so many items to a list. `share` gives what they add to its own.
    fn add_items(
        &mut self,
        state: &mut State,
        lists: &Value,
        count: &Bound,
        items: &Value,
        share: impl Fn(&Self, &Heap, &Object) -> Share,
    ) {
        self.change(
            state,
            lists,
            |kind| kind == Kind::List,
            |this, heap, list, _| {
                list.share = list.share.plus(&share(this, heap, list));
                (list.len, list.parts) = (list.len.plus(count), Vec::new());
                list.items.include(items);
            },
        );
        self.tell_holders(state, lists, Change { grown: count, stored: items });
    }

    /// Adds one item to a list, anywhere in it.
    pub(super) fn push(&mut self, state: &mut State, list: &Value, item: &Value) {
        self.add_items(state, list, &Bound::ONE, item, |this, heap, list| this.share_of_one(heap, list, item));
        if let Some((address, list)) = sole(&state.heap, list).and_then(|at| Some((at, state.heap.get(at)?))) {
            let list = Object { fewest: list.fewest + 1, ..Object::clone(list) };
            self.write(state, address, list);
        }
    }

    /// Adds the items of a list or range to a list, and gives their number.
    pub(super) fn extend(&mut self, state: &mut State, list: &Value, source: &Value) -> Bound {
        let source = Value { range: source.range.clone(), ..only(&state.heap, source, |kind| kind == Kind::List) };
        let (count, items) = (self.len_of(&state.heap, &source), self.items_of(&state.heap, &source));
        self.add_items(state, list, &count, &items, |this, heap, _| this.share_of_all(heap, &source));
        count
    }

    /// Allows for items or keys having been removed: exactly one if `one`.
    pub(super) fn shrink(&mut self, state: &mut State, owner: &Value, one: bool) {
        self.change(
            state,
            owner,
            |kind| matches!(kind, Kind::List | Kind::Map),
            |_, _, object, sure| {
                if object.kind == Kind::Map {
                    return object.parts.iter_mut().for_each(|(_, value)| value.include(&Kinds::ABSENT.into()));
                }
                (object.parts, object.fewest) = (Vec::new(), 0);
                if sure && one && !object.len.is_zero() {
                    object.len = object.len.offset(-1);
                }
            },
        );
    }

    fn field_position(&self, object: &Object, name: TextId) -> Option<u32> {
        let Kind::Struct(id) = object.kind else { return None };
        self.allowance.spend(object.parts.len() / 16);
        self.program[id].fields.iter().position(|&field| field == name).map(|at| at as u32)
    }

    /// Which part of an object a field's name stands for.
    pub(super) fn part_named(&mut self, object: &Object, name: TextId) -> Option<u32> {
        if object.kind == Kind::Map { Some(self.name_of(name).0) } else { self.field_position(object, name) }
    }

    /// `owner.name`, which is absent where there is none.
    pub(super) fn field(&mut self, heap: &Heap, owner: &Value, name: TextId) -> Value {
        let all_objects = Value { atoms: Default::default(), ..owner.clone() }.is_never()
            && owner.addresses().count() == owner.atoms.len();
        let mut found = Value::from(Kinds::ABSENT.when(!all_objects));
        for (_, object) in heap.objects(owner) {
            self.allowance.spend(found.weight());
            found.include(&match self.part_named(object, name) {
                Some(name) if object.kind == Kind::Map => object.entry(Name(name)),
                position => position.and_then(|at| object.part(at).cloned()).unwrap_or(Kinds::ABSENT.into()),
            });
        }
        found
    }

    pub(super) fn set_field(&mut self, state: &mut State, owner: &Value, name: TextId, value: &Value) -> bool {
        let key = self.name_of(name);
        let in_map = self.set_entry(state, owner, &self.known_text([key]), value);
        let in_struct = self.change(
            state,
            owner,
            |kind| matches!(kind, Kind::Struct(_)),
            |this, _, object, sure| {
                if let Some((_, field)) = this.field_position(object, name).map(|at| &mut object.parts[at as usize]) {
                    *field = if sure { value.clone() } else { field.join(value) };
                }
            },
        );
        self.tell_holders(state, owner, Change { grown: &Bound::ZERO, stored: value });
        in_map || in_struct
    }

    /// The price of finding a computed key.
    pub(super) fn lookup_price(&self, key: &Value) -> Bound {
        let bytes = self.usual(key.text.as_ref().map_or(Bound::ZERO, |text| text.bytes.unlinked()));
        self.price(Rate::Lookup, &Bound::ONE).plus(&bytes.map(|bytes| self.program.prices.key(bytes as usize)))
    }

    /// What a map has under a key, which is absent where there is nothing.
    pub(super) fn entry(&self, map: &Object, key: &Value) -> Value {
        self.allowance.spend(map.weight() + key.weight() * 8);
        let others = map.items.join(&Kinds::ABSENT.into());
        let by_name = match key.text.as_ref().map(|text| &text.known) {
            Some(Some(known)) => known.iter().fold(Value::never(), |all, &name| all.join(&map.entry(name))),
            Some(None) => Value::any_of(map.held()).join(&others),
            None => Value::never(),
        };
        if key.may_be(Kinds::NULL | Kinds::BOOL | Kinds::INT) { by_name.join(&others) } else { by_name }
    }

    /// `container[key]`, which is absent where there is none, with its price.
    pub(super) fn index(&self, heap: &Heap, container: &Value, key: &Value) -> (Value, Bound) {
        let (mut found, mut price) = (Value::from(Kinds::ABSENT), Bound::ZERO);
        for map in heap.each(Kind::Map, container) {
            found.include(&self.entry(map, key));
            price = self.lookup_price(key);
        }
        let Some(positions) = key.ints() else { return (found, price) };
        for list in heap.each(Kind::List, container) {
            self.allowance.spend(found.weight());
            let from_start =
                positions.single().map(|at| if at < 0 { at.saturating_add(list.parts.len() as i64) } else { at });
            found.include(from_start.and_then(|at| list.part(at.try_into().ok()?)).unwrap_or(&list.items));
        }
        if let Some(range) = &container.range {
            found.include(&Value::int(range.items.clone()));
        }
        if let Some(text) = &container.text {
            found.include(&character(text));
            price = price.max(&self.price(Rate::Position, &usize::from(text.wide).into()));
        }
        (found, price)
    }

    /// Has a map hold a value under some of these keys, and says whether that may add a key.
    fn put(&self, map: &mut Object, key: &Value, value: &Value, sure: bool) -> bool {
        let adds = self.entry(map, key).may_be(Kinds::ABSENT);
        let mut others = Value::number(
            key.kinds.only(Kinds::NULL | Kinds::BOOL | Kinds::INT),
            key.number.clone().unwrap_or(crate::domain::Interval::between(0, 0)),
        );
        match key.text.as_ref().map(|text| (text, &text.known)) {
            Some((_, Some(known))) if map.parts.len() + known.len() <= MOST_FIELDS => {
                let sure = sure && known.len() == 1 && others.is_never();
                // What is overwritten may grow unseen, and then be stored again as if it were still the entry.
                if sure && !map.entry(known[0]).atoms.is_empty() {
                    map.share.lengths = None;
                }
                known.iter().for_each(|&name| {
                    map.set_part(name.0, if sure { value.clone() } else { map.entry(name).join(value) })
                });
            }
            Some((text, _)) => {
                map.parts
                    .iter_mut()
                    .filter(|(name, _)| text.may_be(Name(*name)))
                    .for_each(|(_, part)| part.include(value));
                others.text = Some(text.clone());
            }
            None => {}
        }
        if !others.is_never() {
            map.keys.include(&others);
            map.items.include(value);
        }
        adds
    }

    /// `map[key] = value`, less the look-up. Says whether `owner` may be a map.
    fn set_entry(&mut self, state: &mut State, owner: &Value, key: &Value, value: &Value) -> bool {
        if state.heap.each(Kind::Map, owner).any(|map| self.entry(map, key).may_be(Kinds::ABSENT)) {
            self.pay(state, Rate::NewKey, &Bound::ONE);
        }
        self.change(
            state,
            owner,
            |kind| kind == Kind::Map,
            |this, heap, map, sure| {
                let own = this.share_of_one(heap, map, value);
                let keys = Some(key.text.as_ref().map_or(Bound::ZERO, |text| text.chars.clone()));
                map.share = map.share.plus(&Share { lengths: this.appended.clone().or(own.lengths), keys, ..own });
                if this.put(map, key, value, sure) {
                    map.len = map.len.offset(1);
                }
            },
        )
    }

    pub(super) fn set_index(&mut self, state: &mut State, container: &Value, key: &Value, value: &Value) -> bool {
        if state.heap.each(Kind::Map, container).next().is_some() {
            self.charge(state, &self.lookup_price(key));
        }
        let in_map = self.set_entry(state, container, key, value);
        let in_list = self.change(
            state,
            container,
            |kind| kind == Kind::List,
            |this, heap, list, _| {
                list.share = list.share.plus(&this.share_of_one(heap, list, value));
                list.parts.clear();
                list.items.include(value);
            },
        );
        self.tell_holders(state, container, Change { grown: &Bound::ZERO, stored: value });
        in_map || in_list
    }

    /// `...source` in the literal that is making `map`.
    pub(super) fn merge(&mut self, state: &mut State, map: &Value, source: &Value) -> bool {
        let Some(source) = state.heap.each(Kind::Map, source).cloned().reduce(|a, b| a.join(&b)) else { return false };
        let len = source.length();
        self.pay(state, Rate::Join, &Bound::ONE);
        self.pay(state, Rate::NewKey, &len);
        self.charge(state, &self.usual(len.unlinked()).times(&self.lookup_price(&self.keys_of(&source))));
        self.change(
            state,
            map,
            |kind| kind == Kind::Map,
            |this, _, map, sure| {
                this.put(map, &source.keys, &source.items, false);
                for (name, value) in &source.parts {
                    let key = this.known_text([Name(*name)]);
                    this.put(map, &key, &value.without(Kinds::ABSENT), sure && !value.may_be(Kinds::ABSENT));
                }
                (map.len, map.share) = (map.len.plus(&len), Share::default());
            },
        )
    }

    /// What these cells hold, which is absent if one may not yet be defined.
    pub(super) fn content(&self, heap: &Heap, cells: &Value) -> Value {
        Value::any_of(heap.each(Kind::Cell, cells).map(|cell| &cell.items))
    }

    pub(super) fn set_cell(&mut self, state: &mut State, cells: &Value, value: &Value) -> bool {
        self.change(
            state,
            cells,
            |kind| kind == Kind::Cell,
            |_, _, cell, sure| {
                cell.items = if sure { value.clone() } else { cell.items.join(value) };
            },
        )
    }

    /// `copy(value)`
    pub(super) fn deep_copy(&mut self, state: &mut State, value: &Value) -> Value {
        let (heap, mut copies) = (state.heap.clone(), BTreeMap::new());
        let (mut pending, mut originals): (Vec<_>, _) = (value.addresses().collect(), Vec::new());
        while let Some(address) = pending.pop() {
            let object = heap.get(address).filter(|object| is_data(object.kind));
            if let Some(object) = object.filter(|_| !copies.contains_key(&address)) {
                originals.push((*copies.entry(address).or_insert(self.reserve()), object));
                pending.extend(object.held().flat_map(Value::addresses));
            }
        }
        let rename = |address| copies.get(&address).copied().unwrap_or(address);
        // One site for them all, or else a loop that copies its own copies would make new sites for ever.
        let site = self.next_site();
        for (address, original) in originals {
            let mut copy = Object { many: true, site, parsed: None, ..Object::clone(original) };
            copy.held_mut().for_each(|held| held.rename(rename));
            self.write(state, address, copy);
        }
        let mut copy = value.clone();
        copy.rename(rename);
        copy
    }
}
