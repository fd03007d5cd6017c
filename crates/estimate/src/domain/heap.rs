//! Everything that is shared by reference.
//!
//! An object stands for exactly one thing in a run, and can then be overwritten, unless it is marked `many`. Addresses
//! are never used twice and only rise, so what a loop's pass has made is the end of the heap.

use std::rc::Rc;

use tollgate_ir::{FunctionId, StructId};

use super::{Bound, Kinds, Name, Share, Value};
use crate::allowance::Allowance;

/// An object of a [`Heap`]. The first are the globals, by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address(pub u32);

/// What an [`Object`] is, which decides what its `parts` and `items` mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// `items` holds every item. If there are `parts`, they are exactly its items, by position.
    List,
    /// `parts` are the entries whose keys are known, by [`Name`], and may be absent. `keys` and `items` are the others.
    Map,
    /// `parts` are the fields, by position.
    Struct(StructId),
    /// `items` is the content.
    Cell,
    /// `parts` are the captures.
    Closure(FunctionId),
    /// `parts` are the captures, and `items` is the result, which is absent until it is forced.
    Thunk(FunctionId),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Object {
    pub kind: Kind,
    /// A hash of where it was made, and through which calls.
    pub site: u64,
    pub many: bool,
    pub len: Bound,
    /// The least length of a list.
    pub fewest: u64,
    /// In order.
    pub parts: Vec<(u32, Value)>,
    pub keys: Value,
    pub items: Value,
    pub share: Share,
    /// The bytes of the JSON text that it was read from, unless something in it may have changed since.
    pub parsed: Option<u64>,
    /// For a list in which no item is twice, the map whose keys they were.
    pub keys_of: Option<Address>,
}

impl Object {
    pub fn new(kind: Kind, parts: impl IntoIterator<Item = Value>) -> Self {
        let (parts, never) = ((0..).zip(parts).collect::<Vec<_>>(), Value::never);
        Self {
            kind,
            site: 0,
            many: false,
            len: parts.len().into(),
            fewest: 0,
            parts,
            keys: never(),
            items: never(),
            share: Share::default(),
            parsed: None,
            keys_of: None,
        }
    }

    pub fn cell(content: Value) -> Self {
        Self { items: content, ..Self::new(Kind::Cell, []) }
    }

    pub fn list(len: Bound, items: Value) -> Self {
        let len = if items.is_never() { Bound::ZERO } else { len };
        Self { len, items, ..Self::new(Kind::List, []) }
    }

    pub fn tuple(items: Vec<Value>) -> Self {
        Self { items: Value::any_of(&items), ..Self::new(Kind::List, items) }
    }

    pub fn dictionary(len: Bound, keys: Value, items: Value) -> Self {
        Self { kind: Kind::Map, keys, ..Self::list(len, items) }
    }

    pub fn record(fields: impl IntoIterator<Item = (Name, Value)>) -> Self {
        let mut parts: Vec<_> = fields.into_iter().map(|(name, value)| (name.0, value)).collect();
        parts.sort_by_key(|&(name, _)| name);
        Self {
            len: parts.len().into(),
            share: if parts.is_empty() { Share::EMPTY } else { Share::default() },
            parts,
            ..Self::new(Kind::Map, [])
        }
    }

    pub fn part(&self, key: u32) -> Option<&Value> {
        self.parts.binary_search_by_key(&key, |&(key, _)| key).ok().map(|at| &self.parts[at].1)
    }

    pub fn set_part(&mut self, key: u32, value: Value) {
        match self.parts.binary_search_by_key(&key, |&(key, _)| key) {
            Ok(at) => self.parts[at].1 = value,
            Err(at) => self.parts.insert(at, (key, value)),
        }
    }

    /// What a map has under a known key.
    pub fn entry(&self, name: Name) -> Value {
        match self.part(name.0) {
            Some(value) => value.clone(),
            None if self.keys.text.as_ref().is_some_and(|keys| keys.may_be(name)) => {
                self.items.join(&Kinds::ABSENT.into())
            }
            None => Kinds::ABSENT.into(),
        }
    }

    /// The items of a list or the keys of a map.
    pub fn length(&self) -> Bound {
        if self.kind == Kind::Map {
            self.len.min(&self.keys.variety().plus(&self.parts.len().into()))
        } else {
            self.len.clone()
        }
    }

    /// Every item of a list or value of a map.
    pub fn contents(&self) -> Value {
        if self.kind == Kind::List { self.items.clone() } else { Value::any_of(self.held()).without(Kinds::ABSENT) }
    }

    /// All that it holds but keys, which are never objects.
    pub fn held(&self) -> impl Iterator<Item = &Value> {
        self.parts.iter().map(|(_, value)| value).chain([&self.items])
    }

    pub fn held_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.parts.iter_mut().map(|(_, value)| value).chain([&mut self.items])
    }

    pub fn weight(&self) -> usize {
        self.held().map(Value::weight).sum()
    }

    /// Both must be of one kind.
    pub fn join(&self, other: &Self) -> Self {
        let parts = if self.kind == Kind::Map {
            let mut names: Vec<_> = self.parts.iter().chain(&other.parts).map(|&(name, _)| name).collect();
            names.sort_unstable();
            names.dedup();
            names.into_iter().map(|name| (name, self.entry(Name(name)).join(&other.entry(Name(name))))).collect()
        } else if self.parts.len() == other.parts.len() {
            self.parts.iter().zip(&other.parts).map(|((at, ours), (_, theirs))| (*at, ours.join(theirs))).collect()
        } else {
            Vec::new()
        };
        Self {
            many: self.many || other.many,
            len: self.len.max(&other.len),
            fewest: self.fewest.min(other.fewest),
            parts,
            keys: self.keys.join(&other.keys),
            items: self.items.join(&other.items),
            share: self.share.join(&other.share),
            parsed: self.parsed.zip(other.parsed).map(|(ours, theirs)| ours.max(theirs)),
            keys_of: self.keys_of.filter(|_| self.keys_of == other.keys_of),
            ..*self
        }
    }
}

type Entry = (Address, Rc<Object>);

/// Objects in order of address. A copy shares them until they are written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heap(Rc<Vec<Entry>>);

impl PartialEq for Heap {
    fn eq(&self, other: &Self) -> bool {
        let same = |((a, ours), (b, theirs)): (&Entry, &Entry)| a == b && (Rc::ptr_eq(ours, theirs) || ours == theirs);
        self.len() == other.len() && self.0.iter().zip(other.0.iter()).all(same)
    }
}

impl Heap {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, address: Address) -> Option<&Rc<Object>> {
        self.0.binary_search_by_key(&address, |&(address, _)| address).ok().map(|at| &self.0[at].1)
    }

    pub fn set(&mut self, address: Address, object: Object) {
        let objects = Rc::make_mut(&mut self.0);
        match objects.binary_search_by_key(&address, |&(address, _)| address) {
            Ok(at) => objects[at].1 = Rc::new(object),
            Err(at) => objects.insert(at, (address, Rc::new(object))),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Address, &Rc<Object>)> {
        self.0.iter().map(|(address, object)| (*address, object))
    }

    /// The objects that a value may be.
    pub fn objects<'a>(&'a self, value: &'a Value) -> impl Iterator<Item = (Address, &'a Rc<Object>)> {
        value.addresses().filter_map(|address| Some((address, self.get(address)?)))
    }

    /// Those of one kind.
    pub fn each<'a>(&'a self, kind: Kind, value: &'a Value) -> impl Iterator<Item = &'a Object> {
        self.objects(value).map(|(_, object)| &**object).filter(move |object| object.kind == kind)
    }

    /// The objects that are new or have been written since this was `earlier`.
    pub fn written_since(&self, earlier: &Self) -> Vec<(Address, Rc<Object>)> {
        let written = |(address, object): &&Entry| earlier.get(*address).is_none_or(|old| !Rc::ptr_eq(old, object));
        if Rc::ptr_eq(&self.0, &earlier.0) { Vec::new() } else { self.0.iter().filter(written).cloned().collect() }
    }

    /// Drops every object from `first` on.
    pub fn truncate(&mut self, first: Address) {
        let kept = self.0.partition_point(|&(address, _)| address < first);
        if kept < self.len() {
            Rc::make_mut(&mut self.0).truncate(kept);
        }
    }

    pub fn join(&mut self, other: &Self, allowance: &Allowance) {
        if Rc::ptr_eq(&self.0, &other.0) {
            return;
        }
        allowance.spend((self.len() + other.len()) / 16);
        let (mut all, mut theirs) = (Vec::with_capacity(self.len()), other.0.iter().peekable());
        for (address, ours) in self.0.iter() {
            all.extend(std::iter::from_fn(|| theirs.next_if(|(next, _)| next < address).cloned()));
            let joined = theirs.next_if(|(next, _)| next == address).filter(|(_, theirs)| !Rc::ptr_eq(ours, theirs));
            all.push((
                *address,
                joined.map_or_else(
                    || Rc::clone(ours),
                    |(_, theirs)| {
                        allowance.spend(ours.weight() + theirs.weight());
                        Rc::new(ours.join(theirs))
                    },
                ),
            ));
        }
        all.extend(theirs.cloned());
        self.0 = Rc::new(all);
    }
}
