//! Descriptions of values that hold others, and the ways of making one from others.

use std::ops::Deref;
use std::rc::Rc;

use tollgate_ir::{FunctionId, HostId, StructId};

use super::{Atom, Bound, Context, Interval, Kinds, Name, Passes, Path, Site, Text, Tick, Value};

/// The most items of a list, and keys of a map, that are told apart as they are added.
pub(crate) const MOST_PARTS: usize = 64;

/// A map of more keys than this is a table and no record, so none of them is told apart.
pub(super) const MOST_FIELDS: usize = 4 * MOST_PARTS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    #[default]
    List,
    Range,
    Map,
    Struct(StructId),
    /// Its item is its pattern.
    Regex,
    /// Its parts are what it captures.
    Closure(FunctionId),
    /// Its parts are what it captures, and its item is its value, which is absent until it is forced.
    Thunk(FunctionId),
    /// A thunk of what a host function replies. It holds nothing: each force gives any such reply.
    Spawned(HostId),
    /// An object of the host's type at this position. It holds nothing.
    Handle(u32),
    /// A variable that functions share. Its item is its value.
    Cell,
}

/// Some of what a container holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Slot {
    /// Every item of a list, or value of a map.
    Items,
    Keys,
    /// The item or field at this position, or the value of the key that has this [`Name`].
    Part(u32),
}

#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub kind: Kind,
    pub site: Site,
    pub len: Interval,
    /// By position or name, in order. A list has a part for every item or for none. A map's part may be absent.
    pub parts: Vec<(u32, Value)>,
    /// The keys of a map that have no part.
    pub keys: Value,
    /// Every item of a list, or the values of a map that have no part.
    pub items: Value,
    /// Bounds on sums over all that it holds, in order: see [`Path`].
    pub totals: Vec<(Path, Bound)>,
    /// Whether no two items of a list or range are equal.
    pub distinct: bool,
    /// Whether no object of the heap is among its items or values twice, or twice at the same part of them.
    pub unshared: bool,
    /// Whether a regex is that of a glob, whose characters `len` then counts. That limits its weight.
    pub is_glob: bool,
}

/// Contents that no longer change, with what is known of them as a whole.
pub(crate) struct Container {
    contents: Contents,
    /// How many frozen containers nest in it, itself included.
    pub depth: u32,
    /// The latest moment that anything in it was made at.
    pub newest: Tick,
    /// Whether it may lead to an object of the heap.
    pub has_objects: bool,
}

impl Deref for Container {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.contents
    }
}

impl From<Rc<Container>> for Value {
    fn from(container: Rc<Container>) -> Self {
        Atom::Frozen(container).into()
    }
}

impl Value {
    /// The latest moment that anything in it was made at.
    pub fn newest(&self) -> Tick {
        let intervals = self.number.as_deref().into_iter().chain(self.text.as_ref().map(|text| &text.chars));
        let bounds = intervals.flat_map(|it| [&it.up, &it.down]).chain(self.text.as_ref().map(|text| &text.bytes));
        let atoms = self.atoms.iter().map(|atom| match atom {
            Atom::Frozen(container) => container.newest,
            Atom::Tree(tree) => tree.size.newest(),
            Atom::Object(address) => *address,
            Atom::Callable(_) | Atom::Unknown(_) => 0,
        });
        let own = if self.view.is_some() { Tick::MAX } else { self.identity };
        bounds.map(Bound::newest).chain(atoms).fold(own, Tick::max)
    }

    pub fn depth(&self) -> u32 {
        self.atoms
            .iter()
            .map(|atom| if let Atom::Frozen(container) = atom { container.depth } else { 0 })
            .fold(0, u32::max)
    }

    pub fn has_objects(&self) -> bool {
        self.atoms.iter().any(|atom| match atom {
            Atom::Frozen(container) => container.has_objects,
            Atom::Object(_) | Atom::Unknown(_) => true,
            Atom::Tree(_) | Atom::Callable(_) => false,
        })
    }
}

impl Contents {
    pub fn seal(mut self, context: &Context) -> Rc<Container> {
        context.allowance.spend(2 + self.parts.len() / 2 + self.totals.len() / 2);
        self.len = Interval { up: self.len.up.floor(), down: self.len.down.capped(0.0) };
        let bounds = [&self.len.up, &self.len.down].into_iter().chain(self.totals.iter().map(|total| &total.1));
        let newest = self.held().map(Value::newest).chain(bounds.map(Bound::newest)).fold(0, Tick::max);
        let (depth, has_objects) =
            (self.held().map(Value::depth).fold(0, u32::max), self.held().any(Value::has_objects));
        self.unshared |= !has_objects;
        // A handle is a leaf, and so is never too deep to describe.
        let depth = depth + u32::from(!matches!(self.kind, Kind::Handle(_)));
        Rc::new(Container { contents: self, depth, newest, has_objects })
    }

    pub fn held(&self) -> impl Iterator<Item = &Value> {
        self.parts.iter().map(|part| &part.1).chain([&self.keys, &self.items])
    }

    pub fn list(len: Interval, items: Value) -> Self {
        let len = if items.is_never() { Interval::default() } else { len };
        Self { len, items: items.with_identity(0), ..Self::default() }
    }

    pub fn dictionary(len: Interval, keys: &Value, items: Value) -> Self {
        let (list, keys) = (Self::list(len, items), keys.as_key().with_identity(0));
        Self { kind: Kind::Map, len: Interval { up: list.len.up.capped(keys.variety()), ..list.len }, keys, ..list }
    }

    /// Something other than a list or a map, with these at its positions.
    pub fn fixed(kind: Kind, parts: impl IntoIterator<Item = Value>) -> Self {
        let parts: Vec<_> = (0..).zip(parts).collect();
        Self { kind, len: Interval::point(parts.len() as f64), parts, ..Self::default() }
    }

    /// Something that holds one item.
    pub fn holder(kind: Kind, items: Value) -> Self {
        Self { kind, items, ..Self::default() }
    }

    /// A list of exactly these.
    pub fn tuple(items: Vec<Value>, context: &Context) -> Self {
        let mut list =
            Self { items: Value::any_of(&items, context).with_identity(0), ..Self::fixed(Kind::List, items) };
        if list.parts.len() > MOST_PARTS {
            list.totals = list.all_totals(context);
            list.parts = Vec::new();
        }
        list
    }

    /// A map of these names, which all differ.
    pub fn record(fields: impl IntoIterator<Item = (Name, Value)>) -> Self {
        let mut parts: Vec<_> = fields.into_iter().map(|(name, value)| (name.0, value)).collect();
        parts.sort_by_key(|part| part.0);
        let present = parts.iter().filter(|part| !part.1.may_be(Kinds::ABSENT)).count();
        Self { kind: Kind::Map, len: Interval::between(present as f64, parts.len() as f64), parts, ..Self::default() }
    }

    /// Whether its parts are all that it holds.
    pub fn is_itemised(&self) -> bool {
        match self.kind {
            Kind::List | Kind::Range => !self.parts.is_empty() || self.len.up.is_zero(),
            Kind::Map => self.keys.is_never(),
            _ => true,
        }
    }

    pub fn part(&self, key: u32) -> Option<&Value> {
        self.parts.binary_search_by_key(&key, |part| part.0).ok().map(|at| &self.parts[at].1)
    }

    pub fn set_part(&mut self, key: u32, value: Value) {
        match self.parts.binary_search_by_key(&key, |part| part.0) {
            Ok(at) => self.parts[at].1 = value,
            Err(at) => self.parts.insert(at, (key, value)),
        }
    }

    /// What is at a position or under a name, which is absent where there may be nothing.
    pub fn at(&self, key: u32) -> Value {
        match (self.part(key), self.kind) {
            (Some(part), _) => part.clone(),
            (None, Kind::Map) if self.keys.text.as_ref().is_some_and(|keys| keys.may_be(Name(key))) => {
                self.items.or(Kinds::ABSENT)
            }
            (None, Kind::List | Kind::Range) if self.len.high() > key.into() => {
                self.items.or(Kinds::ABSENT.when(self.len.low() <= key.into()))
            }
            (None, _) => Kinds::ABSENT.into(),
        }
    }

    /// Any one of its items, or of its values if it is a map.
    pub fn any_item(&self, context: &Context) -> Value {
        match self.kind {
            Kind::List | Kind::Range if self.len.up.is_zero() => Value::never(),
            Kind::List | Kind::Range => self.items.clone(),
            _ => {
                let values = self.parts.iter().map(|part| &part.1).chain([&self.items]);
                Value::any_of(values, context).without(Kinds::ABSENT).with_identity(0)
            }
        }
    }

    /// Any one of its keys.
    pub fn any_key(&self, context: &Context) -> Value {
        let names = self.parts.iter().filter(|part| self.kind == Kind::Map && !part.1.is_only(Kinds::ABSENT));
        names.fold(self.keys.clone(), |all, part| all.join(&Value::literal(context, Name(part.0)), context))
    }

    /// What a map has under a key, which is absent where there may be nothing.
    pub fn entry(&self, key: &Value, context: &Context) -> Value {
        let others = self.items.or(Kinds::ABSENT);
        let by_name = match key.text.as_deref() {
            Some(Text { known: Some(known), .. }) => {
                known.iter().fold(Value::never(), |all, name| all.join(&self.at(name.0), context))
            }
            Some(_) => self.any_item(context).or(Kinds::ABSENT),
            None => Value::never(),
        };
        if key.may_be(Kinds::NULL | Kinds::BOOL | Kinds::INT) { by_name.join(&others, context) } else { by_name }
    }

    /// A list of some of its items or values, in any order and none of them twice.
    pub fn selection(&self, len: Interval, context: &Context) -> Self {
        let mut totals = self.all_totals(context);
        totals.retain(|(path, _)| path.slot() == Slot::Items);
        Self { totals, distinct: self.distinct, unshared: self.unshared, ..Self::list(len, self.any_item(context)) }
    }

    /// A list of the items of both.
    pub fn then(&self, next: &Self, context: &Context) -> Self {
        let (len, items) = (self.len.plus(&next.len), self.any_item(context).join(&next.any_item(context), context));
        let mut list = Self { site: self.site, ..Self::list(len, items) };
        list.unshared = self.unshared && next.unshared && !(self.items.has_objects() && next.items.has_objects());
        if self.is_itemised() && next.is_itemised() && self.parts.len() + next.parts.len() <= MOST_PARTS {
            list.parts = (0..).zip(self.parts.iter().chain(&next.parts).map(|part| part.1.clone())).collect();
        } else {
            list.totals = list.totals_by(context, |path| self.total(path, context).plus(&next.total(path, context)));
        }
        list
    }

    /// The lists that `each` makes of its keys and items, one after another. `each` is asked once, for any of them.
    pub fn gather(&self, context: &Context, each: impl FnOnce(&Passes, Value, Value) -> Self) -> Self {
        let passes = Passes::new(context, &self.len.up);
        let (key, item) = passes.open(self, context);
        passes.gather(&each(&passes, key, item), context)
    }

    /// Stops telling a map's keys apart.
    pub(super) fn merge_parts(&mut self, context: &Context) {
        (self.keys, self.items, self.parts) = (self.any_key(context), self.any_item(context), Vec::new());
    }

    /// Has a map hold a value under one of some keys. With `surely`, the write is sure to be to this very map. Its totals
    /// are left for the caller to mend.
    pub fn put(&mut self, key: &Value, value: &Value, surely: bool, context: &Context) {
        let before = self.entry(key, context);
        let mut others = key.as_key().with_identity(0);
        let is_table = self.len.high() > MOST_FIELDS as f64 && self.len.low() >= MOST_PARTS as f64;
        if is_table && !self.parts.is_empty() {
            self.merge_parts(context);
        }
        match key.text.as_deref() {
            Some(Text { known: Some(known), .. }) if !is_table && self.parts.len() + known.len() <= MOST_PARTS => {
                let surely = surely && key.as_key().single_name().is_some();
                for name in known.iter() {
                    let part = if surely { value.clone() } else { self.at(name.0).join(value, context) };
                    self.set_part(name.0, part);
                }
                others.text = None;
            }
            Some(text) => {
                for (_, part) in self.parts.iter_mut().filter(|part| text.may_be(Name(part.0))) {
                    *part = part.join(value, context);
                }
                let has_part = |known: &Rc<[Name]>| known.iter().all(|name| self.part(name.0).is_some());
                others.text.take_if(|text| text.known.as_ref().is_some_and(has_part));
            }
            None => {}
        }
        if !others.is_never() {
            self.keys = self.keys.join(&others, context);
            self.items = self.items.join(value, context).with_identity(0);
        }
        if before.may_be(Kinds::ABSENT) {
            let fewest = f64::from(surely && before.is_only(Kinds::ABSENT));
            self.len = self.len.plus(&Interval::between(fewest, 1.0));
            self.len.up = self.len.up.capped(self.keys.variety() + self.parts.len() as f64);
        }
    }
}
