//! The methods of lists, ranges and maps that run no function, and `copy`.

use std::rc::Rc;

use tollgate_cost::Builtin::{self, *};
use tollgate_ir::BinaryOperator;

use super::Analysis;
use super::arithmetic::arithmetic;
use super::writes::Change;
use crate::domain::{Atom, Bound, Container, Contents, Interval, Kind, Kinds, Name, Path, Slot, State, Step, Value};
use crate::reason::Reason;

/// How many levels of a value `copy` follows.
pub(super) const MOST_COPIED_LEVELS: u32 = 6;

impl Analysis<'_> {
    /// The lengths of what `slice` takes out of a whole.
    pub(super) fn slice_len(&self, whole: &Interval, from: &Value, to: Option<&Value>) -> Interval {
        let Some(first) = from.ints() else { return Interval::up_to(whole.up.clone()) };
        let given = to.filter(|to| to.is_only(Kinds::NUMBER));
        let end = match given.and_then(Value::ints) {
            Some(to) if to.low() >= 0.0 => Interval::up_to(whole.up.min(&to.up)),
            Some(to) if to.high() < 0.0 => whole.plus(&to),
            _ if to.is_some() => Interval::up_to(whole.up.clone()),
            _ => whole.clone(),
        };
        let len = match first {
            _ if first.low() >= 0.0 => end.plus(&first.negated()).natural(),
            _ if first.high() < 0.0 => Interval::up_to(end.up.natural().min(&first.down)),
            _ => Interval::up_to(end.up.natural()),
        };
        let gap = given.and_then(|to| self.gap(from, to));
        Interval { up: gap.map_or(len.up.clone(), |gap| len.up.min(&gap)), ..len }
    }

    /// The list of what each item of a list has at one position.
    pub(super) fn column(&self, state: &State, pairs: &Value, position: u32) -> Contents {
        let (context, Some(pairs)) = (self.context, self.sequence(state, pairs)) else { return Contents::default() };
        pairs.gather(context, |_, _, pair| {
            let part = self.contents(state, &pair, Kind::List).map(|pair| pair.at(position).without(Kinds::ABSENT));
            Contents::list(Interval::point(1.0), part.unwrap_or_default())
        })
    }

    /// A new list of a pair for each key and item of a container.
    fn pairs(
        &self,
        state: &mut State,
        source: &Contents,
        len: Interval,
        pair: impl FnOnce(Value, Value, Value) -> [Value; 2],
    ) -> Value {
        let context = self.context;
        let pairs = source.gather(context, |passes, key, item| {
            let pair = pair(Value::int(Interval::up_to(Bound::of(&passes.index))), key, item);
            let is_possible = !pair.iter().any(Value::is_never);
            Contents::list(
                Interval::point(1.0),
                if is_possible { Contents::tuple(pair.into(), context).seal(context).into() } else { Value::never() },
            )
        });
        // The objects among the items are now one level down, where any deeper ones are too far to be of use.
        let is_flat = source
            .held()
            .flat_map(|held| &held.atoms)
            .all(|atom| !matches!(atom, Atom::Frozen(inner) if inner.has_objects));
        let len = if pairs.items.is_never() { Interval::default() } else { len };
        let pairs = self.make_items(state, Contents { len, unshared: source.unshared && is_flat, ..pairs }, Kind::List);
        self.make(state, pairs)
    }

    /// `copy(value)`. A tree is left as it is, since a write to one is taken to be a write to any of its form.
    pub(super) fn copied(&self, state: &mut State, value: &Value, depth: u32) -> Value {
        let context = self.context;
        let mut copy = Value { atoms: Default::default(), view: None, constant: None, identity: 0, ..value.clone() };
        for atom in value.atoms.iter().filter(|_| context.step(2)) {
            let is_data = matches!(self.kind_of(state, atom), Some(Kind::List | Kind::Map | Kind::Struct(_)));
            let one = match self.container(state, value, atom).filter(|_| is_data && !matches!(atom, Atom::Tree(_))) {
                None => atom.clone().into(),
                Some(_) if depth >= MOST_COPIED_LEVELS => Value::unknown(&context.cause(Reason::Nesting)),
                Some(old) => {
                    let mut new = Contents { unshared: false, ..Contents::clone(&old) };
                    new.totals.retain(|_| !old.has_objects);
                    for held in new.parts.iter_mut().map(|part| &mut part.1).chain([&mut new.items]) {
                        *held = self.copied(state, held, depth + 1);
                    }
                    self.make_many(state, new, depth, Self::copies_at(depth))
                }
            };
            copy = copy.join(&one, context);
        }
        copy
    }

    /// How many containers a copy may make at some depth.
    pub(super) fn copies_at(depth: u32) -> Bound {
        Bound::at(if depth == 0 { 1.0 } else { f64::INFINITY })
    }

    /// Removes items or keys, and says whether that may succeed.
    fn remove(
        &self,
        state: &mut State,
        owner: &Value,
        kind: Kind,
        apply: &dyn Fn(&Rc<Container>) -> Option<Contents>,
    ) -> bool {
        self.write(state, owner, None, Change { kind, added: Contents { kind, ..Contents::default() }, apply })
    }

    /// What a method of a list, range or map gives, unless its declaration says all.
    pub(super) fn of_collection(&self, state: &mut State, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        use tollgate_cost::Receiver;
        match *builtin.receivers().first()? {
            Receiver::List => self.of_list(state, builtin, arguments),
            Receiver::Map => self.of_map(state, builtin, arguments),
            _ => None,
        }
    }

    fn or_default(&self, found: Value, default: Option<&Value>) -> Value {
        match default {
            _ if !found.may_be(Kinds::ABSENT) => found,
            None => found.without(Kinds::ABSENT).or(Kinds::NULL),
            Some(default) => found.without(Kinds::ABSENT).join(default, self.context).with_identity(0),
        }
    }

    fn of_list(&self, state: &mut State, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        let (context, owner) = (self.context, &arguments[0]);
        let Some(list) = self.sequence(state, owner) else { return Some(Value::never()) };
        let (len, done) = (list.len.clone(), |possible: bool| Some(Value::from(Kinds::NULL.when(possible))));
        let some = || Interval { up: len.up.clone(), down: Bound::at(-len.low().min(1.0)) };
        let made = match (builtin, &arguments[1..]) {
            (ListFirst | ListLast, _) => {
                let index = self.number(if builtin == ListFirst { 0 } else { -1 }.into());
                let found = self.index(state, owner, &index);
                return Some(
                    self.or_default(if len.low() >= 1.0 { found.without(Kinds::ABSENT) } else { found }, None),
                );
            }
            (ListGet, [index, default @ ..]) => {
                return Some(self.or_default(self.index(state, owner, index), default.first()));
            }
            (ListMin | ListMax, _) => return Some(list.any_item(context).or(Kinds::NULL.when(len.low() < 1.0))),
            (ListSum, _) => {
                let item = list.any_item(context);
                let count = Value::int(Interval::up_to(len.up.plain()));
                let sum = arithmetic(BinaryOperator::Multiply, &item, &count, context);
                // Each addition may round, which over any number of items cannot double the sum.
                let is_exact = item.is_only(Kinds::INT)
                    || !item.may_be(Kinds::FRACTION)
                        && sum.number.as_ref().is_none_or(|it| it.magnitude().most < crate::domain::EXACT);
                let sum = sum.number.as_ref().map_or(sum.clone(), |range| {
                    sum.with_number(sum.kinds, range.map(|end| end.scaled(if is_exact { 1.0 } else { 2.0 })))
                });
                return Some(sum.join(&Value::int(Interval::point(0.0)), context).or(item.kinds.only(Kinds::DURATION)));
            }
            (ListPush, [item]) => {
                return done(self.add_items(state, owner, None, Contents::tuple(vec![item.clone()], context)));
            }
            (ListExtend, [more]) => {
                return done(
                    self.sequence(state, more)
                        .is_some_and(|more| self.add_items(state, owner, None, Contents::clone(&more))),
                );
            }
            // As a list whose items are not told apart, it makes the whole one too.
            (ListInsert, [_, item]) => {
                return done(self.add_items(state, owner, None, Contents::list(Interval::point(1.0), item.clone())));
            }
            (ListClear, _) => return done(self.remove(state, owner, Kind::List, &|_| Some(Contents::default()))),
            (ListPop | ListRemove, _) => {
                let shorter = |old: &Rc<Container>| {
                    let len = old.len.meet(&Interval::between(1.0, f64::INFINITY)).offset(-1.0);
                    (!len.is_empty()).then(|| old.selection(len, context))
                };
                return Some(if self.remove(state, owner, Kind::List, &shorter) {
                    list.any_item(context)
                } else {
                    Value::never()
                });
            }
            (ListSlice, [from, to @ ..]) => list.selection(self.slice_len(&len, from, to.first()), context),
            (ListToList, _) => Contents::clone(&list),
            (ListSorted | ListReversed, _) => list.selection(len, context),
            (ListUnique | ListIntersection | ListDifference, others) => {
                let is_keys = list.items.atoms.is_empty()
                    && list.items.kinds.without(Kinds::NULL | Kinds::BOOL | Kinds::INT) == Kinds::NONE;
                let up = len.up.capped(if is_keys { list.items.variety() } else { f64::INFINITY });
                let len = match others.first().map(|other| self.sequence(state, other)) {
                    None => Interval { up, ..some() },
                    Some(None) => return Some(Value::never()),
                    Some(Some(other)) if builtin == ListIntersection => Interval::up_to(up.min(&other.len.up)),
                    Some(Some(_)) => Interval::up_to(up),
                };
                Contents { distinct: true, ..list.selection(len, context) }
            }
            (ListRepeat, [times]) => {
                let Some(times) = times.ints().map(|times| times.natural()) else { return Some(Value::never()) };
                let mut repeated = Contents::list(len.times(&times), list.any_item(context));
                repeated.totals = repeated.totals_by(context, |path| list.total(path, context).times(&times.up));
                repeated
            }
            (ListFlatten, _) => {
                let passes = crate::domain::Passes::new(context, &len.up);
                let inner = self.sequence(state, &self.open(state, &passes, &list).1);
                inner.map_or_else(Contents::default, |inner| passes.gather(&inner, context))
            }
            (ListEnumerate, _) => return Some(self.pairs(state, &list, len, |index, _, item| [index, item])),
            (ListZip, [other]) => {
                let Some(other) = self.sequence(state, other) else { return Some(Value::never()) };
                let len = Interval { up: len.up.min(&other.len.up), down: len.down.max(&other.len.down) };
                let own = Contents { unshared: false, ..list.selection(len.clone(), context) };
                return Some(self.pairs(state, &own, len, |_, _, item| [item, other.any_item(context)]));
            }
            (ListChunks, [size]) => {
                let Some(size) = size.ints().filter(|size| size.high() >= 1.0) else { return Some(Value::never()) };
                let chunk = list.selection(Interval { up: len.up.min(&size.up), down: Bound::at(-1.0) }, context);
                let least = size.low().max(1.0);
                let chunks = self.divided(len.up.natural().offset(least - 1.0).divided(least).floor(), &list, chunk);
                self.make_items(state, chunks, Kind::List)
            }
            (ListToMap, _) => self.zipped_map(some(), &self.column(state, owner, 0), &self.column(state, owner, 1)),
            _ => return None,
        };
        Some(self.make(state, made))
    }

    /// A list of so many lists like `piece`, among which the items of `whole` are divided.
    pub(super) fn divided(&self, count: Bound, whole: &Contents, piece: Contents) -> Contents {
        let length = (Path::new(Slot::Items, &[Step::Len(Kind::List)]), whole.len.up.clone());
        let mut totals: Vec<_> =
            piece.totals.iter().map(|(path, total)| (path.nested(Kind::List), total.clone())).chain([length]).collect();
        totals.sort_by(|one, other| one.0.cmp(&other.0));
        let items = if piece.items.is_never() { Value::never() } else { piece.seal(self.context).into() };
        Contents { totals, ..Contents::list(Interval::up_to(count), items) }
    }

    fn of_map(&self, state: &mut State, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        let (context, owner) = (self.context, &arguments[0]);
        if let (MapGet, [key, default @ ..]) = (builtin, &arguments[1..]) {
            return Some(self.or_default(self.index(state, owner, key), default.first()));
        }
        let Some(map) = self.contents(state, owner, Kind::Map) else { return Some(Value::never()) };
        Some(match (builtin, &arguments[1..]) {
            (MapKeys, _) => self.make(state, self.keys_of(&map)),
            (MapValues, _) => self.make(state, Contents { distinct: false, ..map.selection(map.len.clone(), context) }),
            (MapEntries, _) => self.pairs(state, &map, map.len.clone(), |_, key, item| [key, item]),
            (MapMerged, [other]) => self.merged(state, owner, other, 0),
            (MapClear, _) => {
                Kinds::NULL.when(self.remove(state, owner, Kind::Map, &|_| Some(Contents::record([])))).into()
            }
            (MapRemove, [key]) => {
                let without = |old: &Rc<Container>| {
                    let mut new = Contents {
                        len: Interval { down: old.len.down.offset(1.0), ..old.len.clone() },
                        ..Contents::clone(old)
                    };
                    for (_, part) in new
                        .parts
                        .iter_mut()
                        .filter(|part| key.text.as_ref().is_some_and(|key| key.may_be(Name(part.0))))
                    {
                        *part = if key.single_name().is_some() {
                            Kinds::ABSENT.into()
                        } else {
                            part.or(Kinds::ABSENT).with_identity(0)
                        };
                    }
                    Some(new)
                };
                self.remove(state, owner, Kind::Map, &without);
                self.or_default(map.entry(key, context), None).with_identity(0)
            }
            _ => return None,
        })
    }
}
