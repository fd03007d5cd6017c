//! Making containers, and changing them.

use std::rc::Rc;

use tollgate_cost::Work;
use tollgate_ir::{Local, TextId};

use super::Analysis;
use crate::domain::{
    Atom, Bound, Container, Contents, Interval, Join, Kind, Kinds, Name, Object, Passes, Path, Site, Slot, State, Step,
    Value,
};
use crate::reason::Reason;

/// A write.
pub(super) struct Change<'c> {
    /// The kind of container that it applies to.
    pub kind: Kind,
    /// All that it may add, as a container of that kind.
    pub added: Contents,
    /// What it makes of the very container that is written to, unless it must fail.
    pub apply: &'c dyn Fn(&Rc<Container>) -> Option<Contents>,
}

impl Analysis<'_> {
    /// The site of what this operation makes at some depth, and whether its containers may be written to.
    pub(super) fn site(&self, depth: u32) -> (Site, bool) {
        let lessons = &mut *self.lessons.borrow_mut();
        let next = Site(lessons.sites.len() as u32 + 1);
        let site = *lessons.sites.entry((self.place.get().span, depth)).or_insert(next);
        (site, lessons.all_thawed || lessons.thawed.contains(&site))
    }

    fn allocate(&self, state: &mut State, object: Object) -> Value {
        let address = self.context.tick();
        self.context.allowance.spend(4);
        state.heap.set(address, object);
        Atom::Object(address).into()
    }

    pub(super) fn make(&self, state: &mut State, contents: Contents) -> Value {
        self.make_many(state, contents, 0, Bound::ONE)
    }

    /// So many new containers, which lie at some depth in what this operation makes.
    pub(super) fn make_many(&self, state: &mut State, contents: Contents, depth: u32, count: Bound) -> Value {
        let (site, is_thawed) = self.site(depth);
        let container = Contents { site, ..contents }.seal(self.context);
        match container.kind {
            Kind::List | Kind::Map | Kind::Struct(_) if !is_thawed => Value::from(container).shallow(self.context),
            Kind::Range | Kind::Regex | Kind::Closure(_) | Kind::Spawned(_) | Kind::Handle(_) => {
                Value::from(container).shallow(self.context)
            }
            Kind::List | Kind::Map | Kind::Struct(_) | Kind::Thunk(_) | Kind::Cell => {
                self.allocate(state, Object::new(container, count, self.context))
            }
        }
    }

    /// A list whose items are all new containers of one kind, with those made.
    pub(super) fn make_items(&self, state: &mut State, list: Contents, kind: Kind) -> Contents {
        let Some(inner) = list.items.frozen(kind).filter(|_| list.parts.is_empty()) else { return list };
        let (site, is_thawed) = self.site(1);
        let items = Value::from(Contents { site, ..Contents::clone(inner) }.seal(self.context));
        if !is_thawed {
            return Contents { items: items.shallow(self.context), ..list };
        }
        let all =
            Contents { site, len: Interval::up_to(list.len.up.clone()), items, ..list.clone() }.seal(self.context);
        let items = self.allocate(state, Object { all, version: self.context.tick() });
        Contents { items, totals: Vec::new(), unshared: true, ..list }
    }

    /// Writes to whatever `owner` may be, and says whether that may succeed. `built` is the local that holds the only
    /// reference to it, if there is one.
    pub(super) fn write(&self, state: &mut State, owner: &Value, built: Option<Local>, change: Change<'_>) -> bool {
        let (context, mut may_succeed) = (self.context, false);
        if let (Some(local), Some(Atom::Frozen(old))) = (built, owner.sole())
            && old.kind == change.kind
        {
            let Some(new) = (change.apply)(old) else { return false };
            let new = Value::from(Contents { site: old.site, ..new }.seal(context)).shallow(context);
            state.locals.set(local.0, self.identified(new));
            return true;
        }
        for atom in &self.of_kind(state, owner, |kind| kind == change.kind).atoms {
            may_succeed |= match atom {
                Atom::Frozen(container) => {
                    self.mistaken.borrow_mut().insert(container.site);
                    true
                }
                Atom::Tree(tree) => self.add_to_patch(state, tree, &change.added) || self.lose_track(state, None),
                Atom::Object(_)
                    if let Some(causes) = &state.chaos
                        && change.kind != Kind::Cell =>
                {
                    self.lose_track(state, Some(causes.clone()))
                }
                &Atom::Object(address)
                    if let Some((object, old)) = state.heap.get(address).and_then(|it| Some((it, it.body()?))) =>
                {
                    let Some(new) = (change.apply)(old).map(|new| Contents { site: old.site, ..new }.seal(context))
                    else {
                        continue;
                    };
                    // If it is not sure to be the one that is written to, it may also be as it was.
                    let is_sure = owner.atoms.len() == 1 && object.is_single();
                    let items = if is_sure { new } else { Container::merge(old, &new, context, &mut Join) }.into();
                    let mut all = Contents { items, totals: Vec::new(), ..Contents::clone(&object.all) };
                    if !object.is_single() {
                        let added = Value::from(change.added.clone().seal(context));
                        all.totals = all.totals_by(context, |path| {
                            object.all.total(path, context).plus(&added.measure(&anywhere(path), context))
                        });
                    }
                    state.heap.set(address, Object { all: all.seal(context), version: context.tick() });
                    true
                }
                Atom::Object(_) | Atom::Unknown(_) | Atom::Callable(_) => {
                    self.lose_track(state, self.unknown_in(state, atom))
                }
            };
        }
        may_succeed
    }

    /// Allows for a write to a container that cannot be told from the others.
    fn lose_track(&self, state: &mut State, causes: Option<crate::reason::Causes>) -> bool {
        state.chaos = Some(causes.unwrap_or_else(|| self.context.cause(Reason::Nesting)));
        true
    }

    /// Gives a value to a cell or a thunk.
    pub(super) fn set_cell(&self, state: &mut State, cells: &Value, value: &Value) -> bool {
        let kind = cells.atoms.first().and_then(|atom| self.kind_of(state, atom)).unwrap_or(Kind::Cell);
        let apply = |old: &Rc<Container>| Some(Contents { items: value.clone(), ..Contents::clone(old) });
        self.write(state, cells, None, Change { kind, added: Contents::default(), apply: &apply })
    }

    /// Whether a container still holds no object twice once a value is in it, in place of the entry of this identity.
    fn stays_unshared(&self, state: &State, container: &Container, value: &Value, entry: u32) -> bool {
        let is_new = |atom: &Atom| match *atom {
            Atom::Object(address)
                if value.view.as_ref().is_some_and(|it| it.address == address && it.entry == entry && entry != 0) =>
            {
                true
            }
            Atom::Object(address) => {
                let may_be_it = |held: &Atom| match held {
                    Atom::Object(own) => *own == address,
                    _ => Value::from(held.clone()).has_objects(),
                };
                state.heap.get(address).is_some_and(Object::is_single)
                    && !container.held().flat_map(|held| &held.atoms).any(may_be_it)
            }
            _ => !Value::from(atom.clone()).has_objects(),
        };
        container.unshared && value.atoms.iter().all(is_new)
    }

    /// Adds items at the end of a list.
    pub(super) fn add_items(&self, state: &mut State, list: &Value, built: Option<Local>, added: Contents) -> bool {
        let (before, more) = (state.clone(), added.clone().seal(self.context));
        let apply = |old: &Rc<Container>| {
            let new = old.then(&more, self.context);
            let is_one_more = more.len.high() <= 1.0 && self.stays_unshared(&before, old, &more.items, 0);
            Some(Contents { unshared: new.unshared || is_one_more, ..new })
        };
        self.write(state, list, built, Change { kind: Kind::List, added, apply: &apply })
    }

    /// The totals of a container once `added` is in it, in place of the entry of this identity.
    fn totals_with(&self, old: &Rc<Container>, new: &Contents, added: &Contents, entry: u32) -> Vec<(Path, Bound)> {
        let (context, entry) = (self.context, self.identities.borrow().entries.get(&entry).cloned());
        let sizes = entry.iter().filter(|entry| Rc::ptr_eq(&entry.container, old)).flat_map(|entry| &entry.sizes);
        new.totals_by(context, |path| {
            let sum = old.total(path, context).plus(&added.total(path, context));
            let Some((_, replaced)) = sizes.clone().find(|size| size.0 == *path) else { return sum };
            Bound::new(sum.most, Some(sum.form().plus(&replaced.form(), -1.0)), sum.causes.clone())
        })
    }

    /// `map[key] = value`, less the look-up.
    fn set_entry(&self, state: &mut State, owner: &Value, built: Option<Local>, key: &Value, value: &Value) -> bool {
        let (context, maps) = (self.context, self.of_kind(state, owner, |kind| kind == Kind::Map));
        if maps.is_never() || key.as_key().is_never() {
            return false;
        }
        let is_new =
            self.contents(state, &maps, Kind::Map).is_some_and(|map| map.entry(key, context).may_be(Kinds::ABSENT));
        self.charge(state, &self.work_if(is_new, Work::NewKey));
        let is_one = matches!(owner.sole(), Some(Atom::Object(_)));
        let entry = if is_one {
            self.member_identity(owner.identity, Self::selector(key), self.version(state, owner))
        } else {
            0
        };
        let (before, added) = (
            state.clone(),
            match key.single_name() {
                Some(name) => Contents::record([(name, value.clone())]),
                None => Contents::dictionary(Interval::point(1.0), key, value.clone()),
            },
        );
        let apply = |old: &Rc<Container>| {
            let mut new = Contents::clone(old);
            new.put(key, value, true, context);
            new.unshared = self.stays_unshared(&before, old, value, entry);
            let is_record = new.is_itemised() && old.totals.is_empty() && key.single_name().is_some();
            new.totals = if is_record { Vec::new() } else { self.totals_with(old, &new, &added, entry) };
            Some(new)
        };
        self.write(state, owner, built, Change { kind: Kind::Map, added: added.clone(), apply: &apply })
    }

    pub(super) fn set_field(
        &self,
        state: &mut State,
        owner: &Value,
        built: Option<Local>,
        name: TextId,
        value: &Value,
    ) -> bool {
        let mut may_succeed = self.set_entry(state, owner, built, &self.text(name), value);
        let mut kinds: Vec<_> = owner.atoms.iter().filter_map(|atom| self.kind_of(state, atom)).collect();
        kinds.sort();
        kinds.dedup();
        for (kind, position) in kinds.into_iter().filter_map(|kind| Some((kind, self.field_position(kind, name)?))) {
            let apply = |old: &Rc<Container>| {
                let mut new = Contents { totals: Vec::new(), unshared: false, ..Contents::clone(old) };
                new.set_part(position, value.clone());
                Some(new)
            };
            may_succeed |= self.write(
                state,
                owner,
                None,
                Change { kind, added: Contents::fixed(kind, [value.clone()]), apply: &apply },
            );
        }
        may_succeed
    }

    pub(super) fn set_index(
        &self,
        state: &mut State,
        owner: &Value,
        built: Option<Local>,
        key: &Value,
        value: &Value,
    ) -> bool {
        let context = self.context;
        if !self.of_kind(state, owner, |kind| kind == Kind::Map).is_never() {
            self.charge(state, &self.lookup_price(key));
        }
        let is_one = matches!(owner.sole(), Some(Atom::Object(_)));
        let entry = if is_one {
            self.member_identity(owner.identity, Self::selector(key), self.version(state, owner))
        } else {
            0
        };
        let (before, added) = (state.clone(), Contents::tuple(vec![value.clone()], context));
        let apply = |old: &Rc<Container>| {
            let mut new = Contents {
                distinct: false,
                unshared: self.stays_unshared(&before, old, value, entry),
                ..Contents::clone(old)
            };
            new.items = old.items.join(value, context).with_identity(0);
            match key
                .single_int()
                .and_then(|index| u32::try_from(index).ok())
                .filter(|&index| old.part(index).is_some())
            {
                Some(index) => {
                    new.set_part(index, value.clone());
                    new.totals.clear();
                }
                None => {
                    new.parts.clear();
                    new.totals = self.totals_with(old, &new, &added, entry);
                }
            }
            (!old.len.up.is_zero()).then_some(new)
        };
        let in_map = self.set_entry(state, owner, built, key, value);
        let in_list = key.ints().is_some()
            && self.write(state, owner, built, Change { kind: Kind::List, added: added.clone(), apply: &apply });
        in_map || in_list
    }

    /// `...source` in the literal that is making `map`.
    pub(super) fn merge(&self, state: &mut State, map: &Value, built: Option<Local>, source: &Value) -> bool {
        let (context, Some(source)) = (self.context, self.contents(state, source, Kind::Map)) else { return false };
        let passes = Passes::new(context, &source.len.up);
        let lookups = passes.sum(&self.lookup_price(&passes.open(&source, context).0));
        self.charge(state, &self.work(Work::Merging(source.len.up.clone())).plus(&lookups));
        let apply = |old: &Rc<Container>| {
            if old.len.up.is_zero() {
                return Some(Contents::clone(&source));
            }
            let mut new = Contents { unshared: false, ..Contents::clone(old) };
            if !source.keys.is_never() {
                new.put(&source.keys, &source.items, false, context);
            }
            for (name, value) in source.parts.iter().filter(|part| !part.1.is_only(Kinds::ABSENT)) {
                new.put(
                    &Value::literal(context, Name(*name)),
                    &value.without(Kinds::ABSENT),
                    !value.may_be(Kinds::ABSENT),
                    context,
                );
            }
            let up = old.len.up.plus(&source.len.up).capped(new.keys.variety() + new.parts.len() as f64);
            new.len = Interval { up, down: old.len.down.min(&source.len.down) };
            new.totals = if new.is_itemised() { Vec::new() } else { self.totals_with(old, &new, &source, 0) };
            Some(new)
        };
        self.write(state, map, built, Change { kind: Kind::Map, added: Contents::clone(&source), apply: &apply })
    }
}

/// The steps from an object to what a path counts in it, wherever in the object that has been put.
fn anywhere(path: &Path) -> Vec<Step> {
    let mut steps = path.1.to_vec();
    if let Some(Step::Into(_, slot @ Slot::Part(_))) = steps.first_mut() {
        *slot = Slot::Items;
    }
    steps
}
