//! The builtins that call a function for each item, as loops with two variables of their own.

use std::rc::Rc;

use tollgate_cost::Walk;
use tollgate_ir::{BinaryOperator, step_price};

use super::Analysis;
use super::arithmetic::arithmetic;
use super::blocks::{Paths, Target};
use super::formulas::Call;
use super::identities::Term;
use super::loops::{Body, Course};
use crate::domain::{Bound, Container, Contents, Interval, Kind, Kinds, State, Table, Value};

/// The result so far, or the list of what the function has returned.
const RESULT: u32 = 0;
/// The list of the items so far, for a walk that gives them back in another order.
const ITEMS: u32 = 1;

impl<'a> Analysis<'a> {
    fn list_in(&self, state: &State, value: &Value) -> Rc<Container> {
        self.sequence(state, value).unwrap_or_else(|| Contents::default().seal(self.context))
    }

    fn appended(&self, state: &State, list: &Value, more: &Contents) -> Value {
        self.list_in(state, list).then(more, self.context).seal(self.context).into()
    }

    pub(super) async fn pass_of_walk(&self, walk: Walk, function: &Value, mut state: State, item: Value) -> Paths {
        self.charge(&mut state, &Bound::at(step_price(self.program.prices, walk) as f64));
        self.may_fail(&state);
        let so_far = state.locals.get(RESULT).map(|so_far| state.resolve(so_far)).unwrap_or_default();
        let arguments: Vec<_> =
            (walk == Walk::Fold).then(|| so_far.clone()).into_iter().chain([item.clone()]).collect();
        let mut returned = self.call_value(&mut state, function, &Value::never(), &arguments).await;
        if self.inspector.is_some() && !returned.is_never() {
            returned = self.inspect_returned(walk, &mut state, returned);
        }
        let mut paths = Paths::new();
        if !returned.is_never() {
            let returned = self.identified(returned);
            let result = self.absorb(&mut state, walk, &so_far, &item, &returned);
            self.may_fail(&state);
            if let Some(result) = result {
                state.locals.set(RESULT, result);
                paths.insert(Target::Again, state);
            } else {
                self.fail(&state);
            }
        }
        paths.extend(self.thrown.take().map(|thrown| (Target::Escape, State { locals: Table::default(), ..thrown })));
        paths
    }

    /// Pays for taking in what the function gave for an item, and gives the result so far, unless that must fail. A walk
    /// that may end early is taken to go on, which covers its ending.
    fn absorb(&self, state: &mut State, walk: Walk, so_far: &Value, item: &Value, returned: &Value) -> Option<Value> {
        let context = self.context;
        let one = |value: &Value| Contents::tuple(vec![value.clone()], context);
        if matches!(walk, Walk::FlatMap | Walk::Sum | Walk::MinBy | Walk::MaxBy | Walk::GroupBy | Walk::MapValues) {
            // These pay item by item, each as its formula says for a list of one.
            let priced = match walk {
                Walk::Sum => returned.only(Kinds::ALL),
                Walk::GroupBy => returned.as_key(),
                _ => returned.clone(),
            };
            let total = if walk == Walk::Sum { so_far.clone() } else { Value::null() };
            let call = Call::new(self, state, vec![one(&Value::null()).seal(context).into(), total]);
            let price = call.returning(one(&priced).seal(context).into()).price(walk.builtin().formula());
            self.charge(state, &price);
        }
        // The item as it is if the function's answer was this one.
        let given = |truth: bool| {
            let mut state = state.clone();
            if self.assume(&mut state, returned, truth) { state.resolve(item) } else { Value::never() }
        };
        let is_test = matches!(walk, Walk::Filter | Walk::Any | Walk::All | Walk::Count | Walk::Find | Walk::FindIndex);
        let result = match walk {
            _ if is_test && !returned.may_be(Kinds::BOOL) => return None,
            Walk::Each => so_far.clone(),
            Walk::Fold => returned.clone(),
            Walk::Map | Walk::MapValues | Walk::SortedBy => self.appended(state, so_far, &one(returned)),
            Walk::GroupBy => {
                self.appended(state, so_far, &one(&Some(returned.as_key()).filter(|key| !key.is_never())?))
            }
            Walk::FlatMap => self.appended(state, so_far, &*self.sequence(state, returned)?),
            Walk::Filter => match given(true) {
                kept if kept.is_never() => so_far.clone(),
                kept if returned.may_be(Kinds::FALSE) => {
                    self.appended(state, so_far, &one(&kept)).join(so_far, context)
                }
                kept => self.appended(state, so_far, &one(&kept)),
            },
            Walk::All | Walk::Find => so_far.join(&given(true), context),
            Walk::Any => so_far.join(&given(false), context),
            Walk::MinBy | Walk::MaxBy => so_far.join(item, context),
            Walk::Count | Walk::FindIndex => so_far.clone(),
            Walk::Sum => {
                let sum = arithmetic(BinaryOperator::Add, so_far, returned, context);
                Some(sum.or(returned.kinds.only(Kinds::DURATION) | so_far.kinds.only(Kinds::DURATION)))
                    .filter(|sum| !sum.is_never())?
            }
        };
        if let Some(items) = state.locals.get(ITEMS) {
            let items = self.appended(state, items, &one(item));
            state.locals.set(ITEMS, items);
        }
        Some(result)
    }

    /// The receiver is the first argument.
    pub(super) async fn walk(&self, state: &mut State, walk: Walk, arguments: &[Value]) -> Value {
        let (context, source) = (self.context, &arguments[0]);
        let (mut entry, empty) =
            (State { locals: Table::default(), ..state.clone() }, || Contents::default().seal(context).into());
        let first = match walk {
            Walk::Fold => arguments[1].clone(),
            Walk::Sum => Value::int(Interval::point(0.0)),
            Walk::Each | Walk::Count | Walk::Find | Walk::FindIndex | Walk::MinBy | Walk::MaxBy => Value::null(),
            Walk::Any | Walk::All => Kinds::ABSENT.into(),
            Walk::Map | Walk::Filter | Walk::FlatMap | Walk::SortedBy | Walk::GroupBy | Walk::MapValues => empty(),
        };
        entry.locals.set(RESULT, first);
        if matches!(walk, Walk::SortedBy | Walk::GroupBy) {
            entry.locals.set(ITEMS, empty());
        }
        let body = Body::Callback(walk, arguments[if walk == Walk::Fold { 2 } else { 1 }].clone());
        let course = Course::new(self, state, source.clone(), false, None);
        let mut ends = self.repeat_for(entry, &body, &course).await;
        if let Some(failed) = ends.remove(&Target::Escape) {
            self.throw(State { locals: state.locals.clone(), ..failed });
        }
        let Some(done) = ends.remove(&Target::Done) else { return Value::never() };
        let [result, items] =
            [RESULT, ITEMS].map(|key| done.locals.get(key).map(|it| done.resolve(it)).unwrap_or_default());
        *state = State { locals: std::mem::take(&mut state.locals), ..done };
        self.charge(state, &Bound::at(step_price(self.program.prices, walk) as f64));
        let value = self.finish_walk(state, walk, &course, source, [result, items]);
        self.may_fail(state);
        value
    }

    fn finish_walk(
        &self,
        state: &mut State,
        walk: Walk,
        course: &Course,
        source: &Value,
        [result, items]: [Value; 2],
    ) -> Value {
        let (context, walked) = (self.context, &course.list);
        let is_unchanged = course.version.is_some() && self.version(state, source) == course.version;
        // What has been gathered, which has no more items than the source had.
        let list = |value: &Value, len: Interval| {
            let list = self.list_in(state, value);
            Contents {
                len: if list.is_itemised() { list.len.clone() } else { list.len.zip(&len, Bound::min) },
                ..Contents::clone(&list)
            }
        };
        let chosen = |list: Contents| Contents {
            distinct: is_unchanged && walked.distinct,
            unshared: is_unchanged && walked.unshared,
            ..list
        };
        let (all, some) = (walked.len.clone(), Interval::up_to(walked.len.up.clone()));
        let made = match walk {
            Walk::Each | Walk::Fold | Walk::Sum | Walk::Find | Walk::MinBy | Walk::MaxBy => return result,
            Walk::Count => return Value::int(some),
            Walk::FindIndex => return Value::int(Interval::up_to(some.up.offset(-1.0).natural())).or(Kinds::NULL),
            Walk::Any | Walk::All if is_unchanged => {
                let every = Term::Every {
                    source: source.clone(),
                    item: result.without(Kinds::ABSENT),
                    when: walk == Walk::All,
                };
                return self.defined_as(Kinds::BOOL.into(), every);
            }
            Walk::Any | Walk::All => return Kinds::BOOL.into(),
            Walk::Map => list(&result, all),
            Walk::Filter => chosen(list(&result, some)),
            Walk::FlatMap => Contents::clone(&self.list_in(state, &result)),
            Walk::SortedBy => {
                let (sorted, keys) = (list(&items, all.clone()), list(&result, all).seal(context));
                let call = Call::new(
                    self,
                    state,
                    vec![Contents::list(sorted.len.clone(), Value::null()).seal(context).into()],
                );
                let price = call.returning(keys.into()).price(walk.builtin().formula());
                self.charge(state, &price);
                chosen(sorted.selection(sorted.len.clone(), context))
            }
            Walk::MapValues => {
                let (values, old) = (list(&result, all), self.contents(state, source, Kind::Map));
                let keys = old.map_or_else(Contents::default, |old| self.keys_of(&old));
                self.zipped_map(walked.len.clone(), &keys, &values)
            }
            Walk::GroupBy => {
                let (keys, items) = (list(&result, all.clone()), list(&items, all));
                let group = items.selection(Interval { up: items.len.up.clone(), down: Bound::at(-1.0) }, context);
                let groups = self.divided(some.up.capped(keys.items.variety()), &items, group);
                let groups = self.make_items(state, groups, Kind::List);
                self.zipped_map(groups.len.clone(), &keys, &groups)
            }
        };
        let parts = (made.kind == Kind::List && made.is_itemised()).then(|| made.parts.clone());
        let made = self.make(state, made);
        parts.map_or(made.clone(), |parts| self.with_constant_list(made, parts.iter().map(|part| &part.1)))
    }
}
