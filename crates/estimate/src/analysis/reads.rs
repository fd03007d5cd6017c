//! Reading lists, maps, structs and cells, however they are described.

use std::rc::Rc;

use tollgate_ir::TextId;

use super::Analysis;
use super::identities::{BY_ADDRESS, Entry, Selector};
use crate::domain::{
    Atom, Bound, Container, Contents, Interval, Join, Kind, Kinds, Object, Passes, Path, Role, Slot, State, Step, Tick,
    Value, View,
};
use crate::reason::{Causes, Reason};

impl Analysis<'_> {
    /// The kind of container that an atom is, if it is known to be one.
    pub(super) fn kind_of(&self, state: &State, atom: &Atom) -> Option<Kind> {
        match atom {
            Atom::Frozen(container) => Some(container.kind),
            Atom::Tree(tree) => Some(tree.kind),
            Atom::Object(address) => Some(state.heap.get(*address)?.body()?.kind),
            Atom::Callable(_) | Atom::Unknown(_) => None,
        }
    }

    /// Why an atom may be anything, if it may.
    pub(super) fn unknown_in(&self, state: &State, atom: &Atom) -> Option<Causes> {
        match atom {
            Atom::Unknown(causes) => Some(causes.clone()),
            Atom::Object(_) if self.kind_of(state, atom).is_none() => Some(self.context.cause(Reason::Nesting)),
            Atom::Frozen(_) | Atom::Tree(_) | Atom::Object(_) | Atom::Callable(_) => None,
        }
    }

    /// The part of a value that may be a container of some kinds.
    pub(super) fn of_kind(&self, state: &State, value: &Value, keep: impl Fn(Kind) -> bool) -> Value {
        self.context.allowance.spend(value.atoms.len() / 4);
        value.only_atoms(|atom| self.kind_of(state, atom).map_or(!matches!(atom, Atom::Callable(_)), &keep))
    }

    /// A number that changes whenever anything that a value may be is written to, unless that cannot be followed.
    pub(super) fn version(&self, state: &State, value: &Value) -> Option<Tick> {
        value.atoms.iter().try_fold(0, |latest: Tick, atom| match atom {
            Atom::Callable(_) => Some(latest),
            Atom::Frozen(container) if !matches!(container.kind, Kind::List | Kind::Map | Kind::Struct(_)) => {
                Some(latest)
            }
            _ if state.chaos.is_some() => None,
            Atom::Frozen(_) => Some(latest),
            Atom::Tree(tree) => Some(latest.max(self.patch(state, tree).map_or(0, |patch| patch.version))),
            Atom::Object(address) => Some(latest.max(state.heap.get(*address)?.version)),
            Atom::Unknown(_) => None,
        })
    }

    /// Any container of a kind.
    pub(super) fn any_of_kind(&self, kind: Kind, causes: &Causes) -> Rc<Container> {
        let (any, len) = (Value::unknown(causes), Interval::up_to(Bound::open(causes.clone())));
        let contents = match kind {
            Kind::List => Contents::list(len, any),
            Kind::Range => Contents { kind, ..Contents::list(len, any.only(Kinds::INT)) },
            Kind::Map => Contents::dictionary(len, &any.clone(), any),
            Kind::Struct(id) => Contents::fixed(kind, self.program[id].fields.iter().map(|_| any.clone())),
            Kind::Regex => Contents::holder(kind, any.only_text()),
            Kind::Closure(id) | Kind::Thunk(id) => Contents {
                items: any.or(Kinds::ABSENT),
                ..Contents::fixed(kind, (0..self.program[id].captures).map(|_| any.clone()))
            },
            Kind::Spawned(_) | Kind::Handle(_) => Contents::fixed(kind, []),
            Kind::Cell => Contents::holder(kind, any.or(Kinds::ABSENT)),
        };
        contents.seal(self.context)
    }

    /// What one atom of a value holds now, if it is known to be a container.
    pub(super) fn container(&self, state: &State, value: &Value, atom: &Atom) -> Option<Rc<Container>> {
        let kind = self.kind_of(state, atom)?;
        match (atom, &state.chaos) {
            (Atom::Frozen(container), _)
                if matches!(
                    kind,
                    Kind::Range | Kind::Regex | Kind::Closure(_) | Kind::Spawned(_) | Kind::Handle(_)
                ) =>
            {
                Some(Rc::clone(container))
            }
            (&Atom::Object(address), chaos) => {
                let object = state.heap.get(address)?;
                let is_fixed =
                    self.assigned.get(address as usize) == Some(&false) && !object.body()?.items.may_be(Kinds::ABSENT);
                let view =
                    value.view.as_ref().filter(|view| view.address == address).and_then(|view| view.body.as_ref());
                match (chaos.as_ref().filter(|_| !is_fixed), view) {
                    (Some(causes), _) => Some(self.any_of_kind(kind, causes)),
                    (None, Some((version, body))) if *version == object.version => Some(Rc::clone(body)),
                    (None, _) => object.body().cloned(),
                }
            }
            (_, Some(causes)) => Some(self.any_of_kind(kind, causes)),
            (Atom::Frozen(container), None) => Some(Rc::clone(container)),
            (Atom::Tree(tree), None) => Some(self.expand(state, tree, value.identity)),
            (Atom::Callable(_) | Atom::Unknown(_), None) => None,
        }
    }

    pub(super) fn any_container(&self, containers: impl Iterator<Item = Rc<Container>>) -> Option<Rc<Container>> {
        containers.reduce(|one, other| Container::merge(&one, &other, self.context, &mut Join))
    }

    /// What a value holds if it is a container of this kind, unless it cannot be.
    pub(super) fn contents(&self, state: &State, value: &Value, kind: Kind) -> Option<Rc<Container>> {
        self.any_container(value.atoms.iter().filter_map(|atom| match self.unknown_in(state, atom) {
            Some(causes) => Some(self.any_of_kind(kind, &causes)),
            None if self.kind_of(state, atom) == Some(kind) => self.container(state, value, atom),
            None => None,
        }))
    }

    /// What a value holds if it is a list or a range, as a list.
    pub(super) fn sequence(&self, state: &State, value: &Value) -> Option<Rc<Container>> {
        let range = self.contents(state, value, Kind::Range);
        let range = range.map(|range| Contents { kind: Kind::List, ..Contents::clone(&range) }.seal(self.context));
        self.any_container(self.contents(state, value, Kind::List).into_iter().chain(range))
    }

    /// The length of a string, list, range or map, unless the value can be none of those.
    pub(super) fn length(&self, state: &State, value: &Value) -> Option<Interval> {
        let containers =
            [Kind::List, Kind::Range, Kind::Map].into_iter().filter_map(|kind| self.contents(state, value, kind));
        containers
            .map(|it| it.len.clone())
            .chain(value.text.iter().map(|text| text.chars.clone()))
            .reduce(|a, b| a.join(&b))
    }

    /// As [`Passes::open`]. If no object of the heap is in the container twice, its objects share their totals too, for as
    /// long as none of them is written to.
    pub(super) fn open(&self, state: &State, passes: &Passes, container: &Container) -> (Value, Value) {
        let (context, (key, item)) = (self.context, passes.open(container, self.context));
        let viewed = |value: &Value| {
            let is_shared = |object: &&Object| !object.all.totals.is_empty() && object.version < passes.start;
            let (address, object) =
                value.addresses().find_map(|at| Some((at, state.heap.get(at).filter(is_shared)?)))?;
            let Some(Atom::Frozen(body)) = passes.open(&object.all, context).1.sole().cloned() else { return None };
            Some(Value {
                view: Some(Rc::new(View { address, body: Some((object.version, body)), entry: 0 })),
                ..value.clone()
            })
        };
        let item = match item.sole() {
            _ if !container.unshared || !container.has_objects => item,
            Some(Atom::Frozen(pair)) => {
                let parts = pair.parts.iter().map(|(key, part)| (*key, viewed(part).unwrap_or(part.clone()))).collect();
                Contents { parts, ..Contents::clone(pair) }.seal(context).into()
            }
            _ => viewed(&item).unwrap_or(item),
        };
        (key, item)
    }

    /// Gives what has been read from `owner` its identity, and all that is known under that.
    pub(super) fn as_member(
        &self,
        state: &State,
        owner: &Value,
        selector: Selector,
        part: Option<(Kind, u32)>,
        found: Value,
    ) -> Value {
        if found.identity != 0 && !found.may_be(Kinds::ABSENT) {
            return state.resolve(&found);
        }
        let identity = self.member_identity(owner.identity, selector, self.version(state, owner));
        if identity != 0 && matches!(selector, Selector::Field(_) | Selector::Key(_) | Selector::Index(_)) {
            self.define_member(identity, owner, part);
        }
        state.resolve(&found.with_identity(identity))
    }

    /// What some cells or thunks hold, which is absent if one may hold nothing yet.
    pub(super) fn cell(&self, state: &State, cells: &Value) -> Value {
        let content = |atom: &Atom| match self.container(state, cells, atom) {
            Some(cell) => cell.items.clone(),
            None => Value::unknown(&self.unknown_in(state, atom).unwrap_or_default()).or(Kinds::ABSENT),
        };
        let found = cells.atoms.iter().fold(Value::never(), |all, atom| all.join(&content(atom), self.context));
        // A cell that is the only one at its address needs no other identity than that.
        let single = cells
            .addresses()
            .next()
            .filter(|&at| cells.atoms.len() == 1 && state.heap.get(at).is_some_and(Object::is_single));
        let owner = single.map_or(cells.clone(), |_| cells.clone().with_identity(BY_ADDRESS));
        match found.may_be(Kinds::ABSENT) {
            true => found.with_identity(0),
            false => self.as_member(state, &owner, Selector::Content(single.unwrap_or(0)), None, found),
        }
    }

    pub(super) fn field_position(&self, kind: Kind, name: TextId) -> Option<u32> {
        let Kind::Struct(id) = kind else { return None };
        self.context.allowance.spend(self.program[id].fields.len() / 16);
        self.program[id].fields.iter().position(|&field| field == name).map(|at| at as u32)
    }

    /// What `owner` has in one part, or absent. `part` says which part of a container of each kind, if any.
    fn part_of(&self, state: &State, owner: &Value, part: impl Fn(Kind) -> Option<u32>) -> Value {
        let found = |atom: &Atom| match (atom, self.kind_of(state, atom).and_then(&part)) {
            _ if let Some(causes) = self.unknown_in(state, atom) => Value::unknown(&causes).or(Kinds::ABSENT),
            (Atom::Tree(tree), Some(part)) if state.chaos.is_none() => {
                self.tree_part(state, tree, owner.identity, part)
            }
            (_, Some(part)) if let Some(container) = self.container(state, owner, atom) => container.at(part),
            _ => Kinds::ABSENT.into(),
        };
        let found = owner.atoms.iter().fold(Value::never(), |all, atom| all.join(&found(atom), self.context));
        found.or(Kinds::ABSENT.when(owner.kinds != Kinds::NONE || owner.text.is_some()))
    }

    /// `owner.name`, which is absent where there is none.
    pub(super) fn field(&self, state: &State, owner: &Value, name: TextId) -> Value {
        let key = self.name(name).0;
        let found = self
            .part_of(state, owner, |kind| if kind == Kind::Map { Some(key) } else { self.field_position(kind, name) });
        // Only a struct has a field that is no key.
        let is_key = self.of_kind(state, owner, |kind| matches!(kind, Kind::Struct(_))).is_never();
        self.as_member(
            state,
            owner,
            if is_key { Selector::Key(key) } else { Selector::Field(key) },
            Some((Kind::Map, key)),
            found,
        )
    }

    pub(super) fn selector(key: &Value) -> Selector {
        match (key.single_name(), key.single_int()) {
            (Some(name), _) => Selector::Key(name.0),
            (_, Some(index)) => Selector::Index(index),
            _ => Selector::Computed(key.identity),
        }
    }

    /// `container[key]`, which is absent where there is none.
    pub(super) fn index(&self, state: &State, owner: &Value, key: &Value) -> Value {
        let (context, selector) = (self.context, Self::selector(key));
        let is_only =
            |kind| owner.text.is_none() && owner.atoms.iter().all(|atom| self.kind_of(state, atom) == Some(kind));
        let part = match selector {
            Selector::Key(name) => Some((Kind::Map, name)),
            Selector::Index(index) if is_only(Kind::List) => u32::try_from(index).ok().map(|index| (Kind::List, index)),
            _ => None,
        };
        if let Some((wanted, part)) = part {
            let found = self.part_of(state, owner, |kind| (kind == wanted).then_some(part));
            return self.as_member(state, owner, selector, Some((wanted, part)), found);
        }
        let identity = self.member_identity(owner.identity, selector, self.version(state, owner));
        let in_map = self
            .contents(state, owner, Kind::Map)
            .map(|map| self.entry(state, owner, &map, key, identity, map.entry(key, context)));
        let in_list = key.ints().and(self.sequence(state, owner)).map(|list| {
            let from_end = key.single_int().filter(|_| list.is_itemised()).map(|index| index + list.parts.len() as i64);
            let found = from_end
                .filter(|_| key.single_int() < Some(0))
                .and_then(|index| list.part(index.try_into().ok()?))
                .cloned();
            found.unwrap_or_else(|| {
                self.entry(state, owner, &list, key, identity, list.any_item(context).or(Kinds::ABSENT))
            })
        });
        let in_text = key.ints().and(owner.text.as_ref()).map(|text| Value::from(text.character()).or(Kinds::ABSENT));
        let is_sure = owner.sole().is_some() && (is_only(Kind::Map) || is_only(Kind::List));
        let found =
            Value::any_of(in_map.iter().chain(&in_list).chain(&in_text), context).or(Kinds::ABSENT.when(!is_sure));
        self.as_member(state, owner, selector, None, found)
    }

    /// What has been `found` under a computed key, tied to the totals of its container.
    ///
    /// If the key is the item of a loop and differs in each pass, the entry has a share of them, as if the loop were over
    /// the container itself. Otherwise its sizes are given symbols, so that to replace it by a longer one adds to the totals
    /// only what it has gained.
    fn entry(
        &self,
        state: &State,
        owner: &Value,
        container: &Rc<Container>,
        key: &Value,
        identity: Tick,
        found: Value,
    ) -> Value {
        let (context, known) = (self.context, self.identities.borrow().entries.get(&identity).cloned());
        if let Some(known) = known.filter(|known| Rc::ptr_eq(&known.container, container)) {
            return if known.found.covers(&found, context) { known.value.clone() } else { found };
        } else if identity == 0 || key.identity == 0 {
            return found;
        }
        let passes = self.loops.borrow().distinct.iter().rev().find(|it| it.0 == key.identity).map(|it| it.1.clone());
        let is_older = |passes: &Passes| {
            self.birth(owner.identity).max(self.version(state, owner).unwrap_or(Tick::MAX)) < passes.start
        };
        // Two indexes that differ may still count to one item, from the start and from the end.
        let is_one_to_one = container.kind == Kind::Map || key.ints().is_some_and(|ints| ints.low() >= 0.0);
        let (mut value, mut sizes) = (found.clone(), Vec::new());
        if let Some(passes) = passes.filter(|passes| is_one_to_one && is_older(passes)) {
            value = self.open(state, &passes, container).1.or(Kinds::ABSENT);
        } else if let Some(Atom::Object(_)) = owner.sole() {
            for (path, total) in container.totals.iter().filter(|total| total.0.slot() == Slot::Items) {
                let upper = value.measure(&path.1, context).min(total);
                let size = Bound::of(&context.size(None, &upper, upper.mean() / 2.0, Role::Plain));
                value = value.limited(&path.1, &size, context);
                sizes.push((path.clone(), size));
            }
            let view = |address| Rc::new(View { address, body: None, entry: identity });
            let first = value.addresses().next();
            value.view = first.map(view);
        }
        let entry = Entry { container: Rc::clone(container), found, value: value.clone(), sizes };
        self.identities.borrow_mut().keep_entry(identity, entry);
        value
    }

    /// The list of a map's keys.
    pub(super) fn keys_of(&self, map: &Contents) -> Contents {
        let mut list = Contents { distinct: true, ..Contents::list(map.len.clone(), map.any_key(self.context)) };
        list.totals = list.totals_by(self.context, |path| map.total(&Path::new(Slot::Keys, &path.1), self.context));
        list
    }

    /// A map of some of the keys in one list, each with another of the values in a second.
    pub(super) fn zipped_map(&self, len: Interval, keys: &Contents, values: &Contents) -> Contents {
        let context = self.context;
        let mut map = Contents::dictionary(len, &keys.any_item(context), values.any_item(context));
        let total = |Path(slot, steps): &Path| {
            if *slot == Slot::Keys { keys } else { values }.total(&Path::new(Slot::Items, steps as &[Step]), context)
        };
        (map.totals, map.unshared) = (map.totals_by(context, total), values.unshared);
        map
    }
}
