//! All that is known at one point of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Atom, Bound, Container, Contents, Context, Interval, Kind, Merge, Rewrite, Site, Table, Tick, Value};
use crate::ledger::Cost;
use crate::reason::Causes;

/// What an address stands for: one container that may change, or several that one site made in the passes of a loop.
#[derive(Clone)]
pub(crate) struct Object {
    /// Those containers, described as if they were the frozen items of a list. So its length says how many there may be,
    /// and its totals what they hold between them.
    pub all: Rc<Container>,
    /// Each write makes a new one, so what was read under a version can be read again under it.
    pub version: Tick,
}

impl Object {
    pub fn new(body: Rc<Container>, count: Bound, context: &Context) -> Self {
        let all = Contents { site: body.site, ..Contents::list(Interval::up_to(count), body.into()) };
        Self { all: all.seal(context), version: context.tick() }
    }

    /// The description of any one of them, unless that has been given up.
    pub fn body(&self) -> Option<&Rc<Container>> {
        if let Some(Atom::Frozen(body)) = self.all.items.sole() { Some(body) } else { None }
    }

    /// Whether a write to it replaces what it held, since it cannot be to another.
    pub fn is_single(&self) -> bool {
        self.all.len.high() <= 1.0
    }
}

/// Which way the branches on a path have gone, with a bit for each thing that a script may have asked of its data. It
/// serves `mistakes::guards`, and no bound relies on it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Answers([u64; 2]);

impl Answers {
    /// Those that have an answer.
    pub fn asks(self) -> u64 {
        self.0[0] | self.0[1]
    }

    /// The same, with this answer to those of some asks that have none.
    pub fn with(mut self, asks: u64, answer: bool) -> Self {
        self.0[usize::from(answer)] |= asks & !self.asks();
        self
    }

    pub fn and_then(self, later: Self) -> Self {
        self.with(later.0[0], false).with(later.0[1], true)
    }

    pub fn common(self, other: Self) -> Self {
        Self([0, 1].map(|at| self.0[at] & other.0[at]))
    }
}

#[derive(Clone, Default)]
pub(crate) struct State {
    /// Those of the function that is running.
    pub locals: Table<Value>,
    /// By address. The first addresses are the globals.
    pub heap: Table<Object>,
    /// What is being returned or thrown.
    pub value: Value,
    /// Present once something that the analysis could not follow has run. Any container may then hold anything.
    pub chaos: Option<Causes>,
    /// By identity: what the tests on this path have shown of a value.
    pub known: Table<Value>,
    /// Forms in anchors that the tests on this path have shown not to be negative, and the open limits that
    /// anchors were compared with.
    pub facts: Vec<Bound>,
    /// A bound that is at least one on this path, though it is usually less: for a line of at least 40 characters, its
    /// length over 40. Few passes of a loop can take such a path.
    pub witness: Option<Bound>,
    /// What has been spent since the function, pass or budget began.
    pub cost: Cost,
    /// By address: what forcing a thunk costs. Its body ends at most once, so this is paid once, when no force can follow.
    pub debts: Table<Cost>,
    pub answers: Answers,
}

impl State {
    /// A value, with what tests have shown of it.
    pub fn resolve(&self, value: &Value) -> Value {
        self.known.get(value.identity).map_or_else(|| value.clone(), |known| value.meet(known))
    }

    /// An object, with what tests have shown of what it holds.
    pub(super) fn resolve_object(&self, object: &Object, context: &Context) -> Rc<Container> {
        let is_known = |value: &Value| self.known.get(value.identity).is_some();
        let Some(body) = object.body().filter(|body| body.held().any(is_known)) else { return Rc::clone(&object.all) };
        let parts = body.parts.iter().map(|(key, part)| (*key, self.resolve(part))).collect();
        let body = Contents { parts, items: self.resolve(&body.items), ..Contents::clone(body) };
        Contents { items: body.seal(context).into(), ..Contents::clone(&object.all) }.seal(context)
    }

    /// The objects of both.
    pub fn merge_heaps(&self, other: &Self, context: &Context, how: &mut dyn Merge) -> Table<Object> {
        let mut heap = self.heap.clone();
        for address in self.heap.differences(&other.heap).into_iter().filter(|_| context.step(1)) {
            match (self.heap.get(address), other.heap.get(address)) {
                (Some(own), Some(theirs)) => {
                    let [one, another] = [self.resolve_object(own, context), other.resolve_object(theirs, context)];
                    let version = if own.version == theirs.version { own.version } else { context.tick() };
                    let is_one = |object: &Object| object.all.len.high() == 1.0 && object.all.len.up.linear.is_none();
                    let all = if is_one(own) && is_one(theirs) {
                        // One object needs no totals beside its own.
                        let len = one.len.zip(&another.len, |one, another| how.bound(one, another));
                        let items = one.items.merge(&another.items, context, how);
                        Contents { site: one.site, ..Contents::list(len, items) }.seal(context)
                    } else {
                        Container::merge(&one, &another, context, how)
                    };
                    heap.set(address, Object { all, version });
                }
                (None, Some(theirs)) => heap.set(address, theirs.clone()),
                (_, None) => {}
            }
        }
        heap
    }

    /// A guess that has the values and objects of both, and in all else is like this state.
    pub fn merge(&self, other: &Self, context: &Context, how: &mut dyn Merge) -> Self {
        Self {
            locals: self.locals.common(&other.locals, |own, theirs| self.resolve(own).merge(theirs, context, how)),
            heap: self.merge_heaps(other, context, how),
            value: self.value.merge(&other.value, context, how),
            chaos: self.chaos.as_ref().or(other.chaos.as_ref()).cloned(),
            ..self.clone()
        }
    }

    /// Applies `change` to each value and object that differs from those of `base`.
    fn changed(
        &self,
        base: &Self,
        context: &Context,
        value: impl Fn(&Value) -> Value,
        object: impl Fn(&Object) -> Rc<Container>,
    ) -> Self {
        let mut state = Self { value: value(&self.value), ..self.clone() };
        for key in self.locals.differences(&base.locals).into_iter().filter(|_| context.step(1)) {
            self.locals.get(key).into_iter().for_each(|local| state.locals.set(key, value(local)));
        }
        for address in self.heap.differences(&base.heap).into_iter().filter(|_| context.step(1)) {
            let Some(old) = self.heap.get(address) else { continue };
            state.heap.set(address, Object { all: object(old), version: old.version });
        }
        state
    }

    /// Rewrites all that differs from `base`, which is older than the rewrite's moment.
    pub fn rewritten(&self, base: &Self, how: &Rewrite<'_>, context: &Context) -> Self {
        let object = |object: &Object| Container::rewritten(&object.all, how, context);
        self.changed(base, context, |value| value.rewritten(how, context), object)
    }

    /// The same, with what tests have shown written into all that differs from `base`.
    pub fn resolved(&self, base: &Self, context: &Context) -> Self {
        self.changed(base, context, |value| self.resolve(value), |object| self.resolve_object(object, context))
    }

    /// Drops the objects made since `start` that nothing leads to, and gives the addresses of the others.
    pub fn collect(&mut self, base: &Self, start: Tick, context: &Context) -> BTreeSet<Tick> {
        let (new, old): (Vec<_>, Vec<_>) = self.heap.differences(&base.heap).into_iter().partition(|&at| at >= start);
        let all = |address: Tick| self.heap.get(address).map(|object| Value::from(Rc::clone(&object.all)));
        let locals = self.locals.differences(&base.locals).into_iter().filter_map(|key| self.locals.get(key).cloned());
        let (mut reached, mut seen) = (BTreeSet::new(), BTreeSet::new());
        let mut pending: Vec<_> = locals.chain(old.into_iter().filter_map(all)).chain([self.value.clone()]).collect();
        while let Some(value) = pending.pop().filter(|_| !new.is_empty() && context.step(1)) {
            for atom in &value.atoms {
                match atom {
                    Atom::Object(address) if *address >= start && reached.insert(*address) => {
                        pending.extend(all(*address))
                    }
                    Atom::Frozen(inner)
                        if inner.has_objects && inner.newest >= start && seen.insert(Rc::as_ptr(inner)) =>
                    {
                        pending.extend(inner.held().cloned());
                    }
                    _ => {}
                }
            }
        }
        new.into_iter().filter(|address| !reached.contains(address)).for_each(|address| self.heap.remove(address));
        reached
    }

    /// The state as the next pass of a loop, or a caller, sees it. Of the objects made since `start`, those of one site
    /// are put under one address, which `homes` keeps from one pass to the next, and `how` is applied to the whole.
    pub fn folded(
        &self,
        base: &Self,
        start: Tick,
        homes: &mut BTreeMap<(Site, Option<Kind>), Tick>,
        mut how: Rewrite<'_>,
        context: &Context,
    ) -> Self {
        let mut state = self.resolved(base, context);
        for address in state.collect(base, start, context) {
            let Some(object) = state.heap.get(address) else { continue };
            let key = (context.leader(object.all.site), object.body().map(|body| body.kind));
            let is_home = homes.values().any(|&home| home == address);
            context.allowance.spend(homes.len() / 16);
            how.addresses
                .insert(address, if is_home { address } else { *homes.entry(key).or_insert_with(|| context.tick()) });
        }
        for (&address, &home) in how.addresses.iter().filter(|(address, home)| address != home) {
            let Some(object) = state.heap.get(address).cloned() else { continue };
            let all = state
                .heap
                .get(home)
                .map_or(Rc::clone(&object.all), |earlier| earlier.all.then(&object.all, context).seal(context));
            state.heap.remove(address);
            state.heap.set(home, Object { all, version: context.tick() });
        }
        state.rewritten(base, &how, context)
    }
}
