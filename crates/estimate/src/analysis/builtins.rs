//! Calls of builtins. Price and result come from the declaration; where the values at hand say more than a declaration
//! can, such as the interval of a number or the entry under a known key, that narrows the result.

use tollgate_cost::Builtin::{self, *};
use tollgate_cost::Receiver;
use tollgate_cost::formula::{Measure, Operand, Outcome, Size};

use super::containers::{only, sole};
use super::formulas::Call;
use super::operators::{promoted, range};
use super::{Analysis, RARELY};
use crate::domain::{self, Atom, Bound, Bulk, Heap, Interval, Kind, Kinds, Object, Share, State, Text, Total, Value};
use crate::ledger::Aim;
use crate::reason::Cause;

/// The part of a value that is of a type with builtin methods.
pub(super) fn as_receiver(heap: &Heap, value: &Value, receiver: Receiver) -> Value {
    match receiver {
        Receiver::List => only(heap, value, |kind| kind == Kind::List),
        Receiver::Map => only(heap, value, |kind| kind == Kind::Map),
        Receiver::Range => Value { range: value.range.clone(), ..Value::never() },
        Receiver::String => Value { text: value.text.clone(), ..Value::never() },
        Receiver::Regex => Value {
            atoms: value.atoms.iter().copied().filter(|atom| matches!(atom, Atom::Regex(_))).collect(),
            ..Value::never()
        },
        Receiver::Time => value.kinds.only(Kinds::TIME).into(),
        Receiver::Duration => value.kinds.only(Kinds::DURATION).into(),
    }
}

/// The most items between two positions of `slice`, out of `whole`.
fn slice_len(whole: &Bound, from: &Value, to: Option<&Value>) -> Bound {
    let Some(from) = from.ints() else { return whole.clone() };
    let to = to.filter(|to| to.is_only(Kinds::NUMBER)).and_then(Value::ints);
    let end = match to {
        Some(to) if to.at_least(0) => whole.min(&to.up.unlinked()),
        Some(to) if to.is_negative() => whole.plus(&to.up.unlinked()),
        _ => whole.clone(),
    };
    match from {
        _ if from.at_least(0) => end.plus(&from.down.unlinked()),
        _ if from.is_negative() => end.min(&from.down.unlinked()),
        _ => end,
    }
    .natural()
}

/// For `slice`, the same call on a receiver no longer than the slice, which costs as much.
fn sliced(builtin: Builtin, call: &Call, len: impl FnOnce(&Value) -> Bound) -> Option<Call> {
    let (StringSlice | ListSlice, [whole, from, to @ ..]) = (builtin, &call.arguments[..]) else { return None };
    let len = slice_len(&len(whole), from, to.first());
    let items = domain::Range { len: len.clone(), items: Interval::between(0, 0) };
    Some(Call::new(vec![whole.text.as_ref().map_or(items.into(), |text| text.clipped(&len).into())]))
}

/// `range(from, to, step)`
fn stepped_range(from: &Value, to: &Value, step: &Interval) -> Value {
    let way = |from, to, step: &Interval| {
        let every = step.low().unwrap_or(1).max(1) as u64;
        let range = range(from, to, false).range.filter(|_| !step.up.is_zero())?;
        Some(domain::Range { len: range.len.map(|len| len.div_ceil(every)), items: range.items })
    };
    let negated = |value: &Value| value.ints().map_or(Value::never(), |ints| Value::int(ints.negated()));
    let (high, low) = (negated(from), negated(to));
    let down = way(&high, &low, &step.negated()).map(|range| domain::Range { items: range.items.negated(), ..range });
    way(from, to, step).into_iter().chain(down).fold(Value::never(), |all, range| all.join(&range.into()))
}

/// The interval of the number that a builtin gives, where it follows from those of its arguments.
fn interval(builtin: Builtin, arguments: &[Value]) -> Option<Interval> {
    let first = arguments.first()?;
    let numbers = || arguments.iter().map(|value| value.number.clone()).collect::<Option<Vec<_>>>();
    let extreme = |numbers: Vec<Interval>| {
        numbers.into_iter().reduce(|a, b| Interval { up: a.up.min(&b.up), down: a.down.max(&b.down) })
    };
    match (builtin, arguments) {
        (Int, [_, radix @ ..]) if first.text.is_some() => {
            let radix = radix.first().map_or(Some(10), |radix| radix.ints()?.up.limit())?.max(10);
            let most = radix.checked_pow(first.text.as_ref()?.chars.size().try_into().ok()?)?;
            Some(first.number.iter().fold(Interval::between(-most / radix, most - 1), |all, own| all.join(own)))
        }
        (Int | Float | Decimal | Floor | Ceil | Round, [_]) if first.text.is_none() => first.number.clone(),
        (Round, [_, digits]) if digits.ints()?.at_least(0) => first.number.clone(),
        (Abs, _) => first
            .number
            .as_ref()
            .filter(|own| !first.may_be(Kinds::FLOAT) || own.ends().is_some())
            .map(|own| Interval::up_to(own.magnitude())),
        (Min, _) => extreme(numbers()?),
        (Max, _) => Some(extreme(numbers()?.iter().map(Interval::negated).collect())?.negated()),
        (Div, [_, divisor]) if promoted(first.kinds, divisor.kinds) == Kinds::INT => {
            Some(first.ints()?.floor_over(divisor.ints()?))
        }
        (Div, [_, divisor]) => Some(first.number.as_ref()?.over(divisor.number.as_ref()?, false)),
        (Sqrt, _) => first
            .number
            .as_ref()
            .filter(|own| own.at_least(0))
            .map(|own| Interval::up_to(own.up.map(|most| most.isqrt() + 1))),
        _ => None,
    }
}

impl Analysis<'_> {
    /// Calls a builtin whose base has been paid. A method's receiver comes first, and is of its type.
    pub(super) fn call_builtin(&mut self, state: &mut State, builtin: Builtin, mut arguments: Vec<Value>) -> Value {
        match (builtin, builtin.walk(), &arguments[..]) {
            (Force, _, [value]) => return self.force(state, value),
            (Budget, _, [units, function]) => return self.budget(state, units, function),
            (_, Some(walk), [_, _, ..]) => return self.walk(state, walk, arguments),
            (Type, ..) => arguments = vec![Text::of_bytes(&self.longest_type.into()).into()],
            (Int | Float | Decimal | Time | Duration | ParseJson | Regex, _, [first, ..]) => {
                // Nothing else is read before it is refused.
                arguments[0] = Value { atoms: Default::default(), range: None, ..first.clone() };
            }
            _ => {}
        }
        let mut call = Call::new(arguments);
        if builtin == Regex || builtin.receivers() == [Receiver::Regex] {
            call.weights = self.weights_of(&call.arguments[0]);
        }
        if let (StringReplace | StringSplit, [text, part, ..]) = (builtin, &call.arguments[..]) {
            call.occurrences = self.occurrences(text, part);
        }
        let price = match (builtin, &call.arguments[..]) {
            (ListContains | ListIndexOf, [items, wanted]) => self.search_price(&state.heap, items, wanted),
            (Assert, _) if self.aim == Aim::Typical => Bound::ZERO,
            _ => {
                let part = sliced(builtin, &call, |whole| self.len_of(&state.heap, whole));
                self.reading(&state.heap, part.as_ref().unwrap_or(&call)).price(builtin.formula())
            }
        };
        self.charge(state, &price);
        if let (Assert, [_, message], true) = (builtin, &call.arguments[..], self.place.guarded) {
            let mut failed = state.clone();
            let message = self.shown(&failed.heap, message).unwrap_or(Text::ascii(&Bound::ZERO));
            let error = self.error_map(&mut failed, message);
            self.raise(&failed, error, RARELY);
        }
        self.result(state, builtin, &call)
    }

    /// What a call gives, once it has been paid for and any callback has run.
    pub(super) fn result(&mut self, state: &mut State, builtin: Builtin, call: &Call) -> Value {
        let (heap, arguments) = (state.heap.clone(), &call.arguments[..]);
        let or_default = |found: Value, default: Option<&Value>| match found.may_be(Kinds::ABSENT) {
            true => found.without(Kinds::ABSENT).join(default.unwrap_or(&Kinds::NULL.into())),
            false => found,
        };
        match (builtin, arguments) {
            (Str, [value]) => return self.shown(&heap, value).map_or(Value::never(), Value::from),
            (MapGet | ListGet, [owner, key, default @ ..]) => {
                let found = self.index(&heap, owner, key).0;
                return or_default(self.under_key(state, owner, key, found), default.first());
            }
            (ListLen | StringLen, [owner]) => return Value::int(self.lengths(&heap, owner)),
            (ListIsEmpty | StringIsEmpty, [owner]) if self.aim == Aim::Worst => {
                let lengths = self.lengths(&heap, owner);
                return Value::truth(!lengths.at_least(1), !lengths.up.is_zero());
            }
            (RegexFind | RegexCaptures, _) if self.is_too_short(call) => return Kinds::NULL.into(),
            (RegexTest, _) if self.is_too_short(call) => return Value::truth(false, true),
            (ListExtend, [list, source]) => {
                self.extend(state, list, source);
                return Kinds::NULL.into();
            }
            (Range, [from, to, step]) => {
                return step.ints().map_or(Value::never(), |step| stepped_range(from, to, step));
            }
            _ => {}
        }
        let mut value = self.outcome(state, builtin, builtin.outcome(), call, false);
        if let Some(narrower) = interval(builtin, arguments).filter(|_| value.number.is_some()) {
            value.number = Value::number(value.kinds, narrower).number;
        }
        if let (ListSum, Some(summed)) = (builtin, call.value(Operand::Returned)) {
            let (count, each) =
                (Interval::up_to(self.len_of(&heap, summed).unlinked()), self.items_of(&heap, summed).number);
            let total = each.map_or(Interval::between(0, 0), |each| each.times(&count, !value.may_be(Kinds::INEXACT)));
            value.number = Value::number(value.kinds, total).number;
        }
        value.text = value.text.map(|text| self.narrow_text(&heap, builtin, call, &text).unwrap_or(text));
        self.narrow_share(state, builtin, call, &value);
        self.narrow_list(state, builtin, arguments, &value);
        value
    }

    /// The lengths that some strings, lists or ranges may have.
    fn lengths(&self, heap: &Heap, value: &Value) -> Interval {
        let lists = heap.each(Kind::List, value).map(|list| list.fewest);
        let least = lists.chain(value.text.iter().map(|text| text.shortest)).chain(value.range.iter().map(|_| 0)).min();
        let up = self.usual(self.len_of(heap, value));
        let least = least.unwrap_or(0).min(up.size()).try_into().unwrap_or(0i64);
        Interval { up, down: Bound::at(-least) }
    }

    /// What follows from its arguments for a string that a builtin has made, if anything does.
    fn narrow_text(&self, heap: &Heap, builtin: Builtin, call: &Call, made: &Text) -> Option<Text> {
        Some(match (builtin, &call.arguments[..]) {
            (StringSlice, [_, from, to @ ..]) => made.clipped(&slice_len(&made.chars.unlinked(), from, to.first())),
            (StringReplace, [text, old, new]) => {
                self.replaced(made, [text.text.as_ref()?, old.text.as_ref()?, new.text.as_ref()?], call.occurrences)
            }
            (ListJoin, [list, separator]) => self.joined_items(heap, made, list, separator.text.as_ref()?),
            (RegexReplace, _) => self.regex_replaced(made, call),
            _ => return None,
        })
    }

    /// Adds to a container that a builtin has just made what is known of all that it holds together.
    fn narrow_share(&mut self, state: &mut State, builtin: Builtin, call: &Call, made: &Value) {
        let heap = state.heap.clone();
        let Some((address, container)) = heap.objects(made).next() else { return };
        let returned = call.returned.as_ref().and_then(|list| Some((list, heap.each(Kind::List, list).next()?)));
        let share = match (builtin, &call.arguments[..], returned) {
            (ListGroupBy, _, Some((keys, _))) => {
                Share { keys: Some(self.total_length(&heap, keys)), ..container.share.clone() }
            }
            (MapMapValues, [map, ..], Some((_, values))) => {
                let keys = heap.each(Kind::Map, map).map(|map| map.share.keys.clone());
                Share { keys: keys.reduce(|a, b| Some(a?.max(&b?))).flatten(), ..values.share.clone() }
            }
            (ListToMap, [pairs], _) => {
                let keys = Some(self.total_of_texts(&heap, pairs));
                Share { keys, bulk: self.bulk_within(&heap, pairs), ..Share::default() }
            }
            // Matches do not overlap, and no group is longer than its match.
            (RegexCapturesAll, [_, Value { text: Some(text), .. }], _) => {
                Share { texts: Some(text.chars.unlinked()), ..Share::default() }
            }
            _ => return,
        };
        self.write(state, address, Object { share, ..Object::clone(container) });
    }

    /// Adds to a list that a builtin has just made what follows from its receiver.
    fn narrow_list(&mut self, state: &mut State, builtin: Builtin, arguments: &[Value], made: &Value) {
        let selects = matches!(
            builtin,
            ListSlice | ListFilter | ListSorted | ListSortedBy | ListReversed | ListUnique | ListToList | MapValues
        );
        let follows = selects
            || matches!(builtin, MapKeys | MapEntries | ListEnumerate | StringSplit | StringLines | StringWords);
        let heap = state.heap.clone();
        let Some((address, list)) = heap.objects(made).next().filter(|_| follows) else { return };
        let mut list = Object::clone(list);
        let most = match (builtin, &arguments[1..]) {
            (ListSlice, [from, to @ ..]) => Some(slice_len(&list.len.unlinked(), from, to.first())),
            (StringSplit, [_, parts]) if parts.is_only(Kinds::NUMBER) => {
                parts.ints().map(|parts| parts.up.unlinked().natural())
            }
            (StringSplit | StringLines | StringWords, _) if self.aim == Aim::Typical => {
                self.usual_parts(builtin, arguments)
            }
            (ListUnique, _)
                if Value { text: None, ..list.items.clone() }.is_only(Kinds::NULL | Kinds::BOOL | Kinds::INT) =>
            {
                Some(list.items.variety())
            }
            (ListFilter, _) if self.aim == Aim::Typical => Some(list.len.map(|len| len - len / 3)),
            _ => None,
        };
        list.len = most.map_or(list.len.clone(), |most| list.len.min(&most));
        // No item of the receiver is in the list twice, so their lengths add up to no more than they did.
        let receivers = heap.objects(&arguments[0]).map(|(_, receiver)| Object::clone(receiver));
        if let Some(receiver) = receivers.reduce(|a, b| a.join(&b)).filter(|_| arguments[0].range.is_none()) {
            let (own, keys) = (receiver.share.own_lengths().cloned(), receiver.share.keys.clone().map(Total::of));
            let bulk = self.bulk_within(&heap, &arguments[0]);
            let halves = |halves, lengths| {
                let bulk = bulk.clone().map(|bulk| Bulk { nodes: bulk.nodes.plus(&list.len.scaled(2)), ..bulk });
                Share { lengths, halves: Some(halves), bulk, ..Share::default() }
            };
            (list.share, list.keys_of) = match builtin {
                MapKeys => (Share { lengths: keys, ..Share::default() }, sole(&heap, &arguments[0])),
                MapEntries if let Some(keys) = self.shared_keys(&receiver).map(Total::of) => match own {
                    Some(own) => (halves([true, true], Some(own.plus(&keys))), None),
                    None => (halves([true, false], Some(keys)), None),
                },
                MapEntries | ListEnumerate => (halves([false, true], own), None),
                _ => (Share { bulk, ..receiver.share }, receiver.keys_of),
            };
        }
        self.write(state, address, list);
    }

    /// A value that fits an outcome. What is made is `many` if it is one of the items of something.
    fn outcome(&mut self, state: &mut State, builtin: Builtin, outcome: Outcome, call: &Call, many: bool) -> Value {
        let size = |this: &Self, state: &State, size: Size| this.reading(&state.heap, call).size(size);
        let operand = |operand| call.value(operand).cloned().unwrap_or(Kinds::NULL.into());
        let inner = |this: &mut Self, state: &mut State, outcome: &Outcome, many| {
            this.outcome(state, builtin, *outcome, call, many)
        };
        match outcome {
            Outcome::Null => Kinds::NULL.into(),
            Outcome::Bool => Kinds::BOOL.into(),
            Outcome::Int => Kinds::INT.into(),
            Outcome::Float => Kinds::FLOAT.into(),
            Outcome::Decimal => Kinds::DECIMAL.into(),
            Outcome::Time => Kinds::TIME.into(),
            Outcome::Duration => Kinds::DURATION.into(),
            Outcome::Count(most) => Value::int(Interval::up_to(size(self, state, most))),
            Outcome::Text(bytes) => Text::of_bytes(&size(self, state, bytes)).into(),
            Outcome::Range => {
                domain::Range { len: Bound::open(Cause::COMPUTED), items: Interval::open(Cause::COMPUTED) }.into()
            }
            Outcome::Regex => match operand(Operand::Argument(0)).text.map(|text| text.known) {
                Some(Some(known)) => {
                    Value { atoms: known.iter().map(|&name| Atom::Regex(Some(name))).collect(), ..Value::never() }
                }
                Some(None) => Atom::Regex(None).into(),
                None => Value::never(),
            },
            Outcome::Arithmetic(of) => {
                let items = call
                    .value(of)
                    .map_or_else(|| Value::any_of(&call.arguments), |list| self.items_of(&state.heap, list));
                items.kinds.only(Kinds::NUMBER | Kinds::DURATION).into()
            }
            Outcome::List(len, item) => {
                let list = Object::list(size(self, state, len), inner(self, state, item, true));
                self.allocate(state, Object { many, ..list })
            }
            Outcome::Pair(first, second) => {
                let items = [first, second].map(|item| inner(self, state, item, many));
                if items.iter().any(Value::is_never) {
                    return Value::never();
                }
                self.allocate(state, Object { many, ..Object::tuple(items.into()) })
            }
            Outcome::Map(len, key, item) => {
                let (keys, items) = (inner(self, state, key, true), inner(self, state, item, true));
                let keys =
                    Value { atoms: Default::default(), range: None, ..keys.without(Kinds::INEXACT | Kinds::TEMPORAL) };
                let map = Object::dictionary(size(self, state, len), keys, items);
                self.allocate(state, Object { many, ..map })
            }
            Outcome::Parsed(bytes) => self.any_data(state, &size(self, state, bytes), Value::never()),
            Outcome::Same(of) | Outcome::Forced(of) => operand(of),
            Outcome::Copy(of) => self.deep_copy(state, &operand(of)),
            Outcome::Item(&Outcome::Same(Operand::Arguments)) => Value::any_of(&call.arguments),
            Outcome::Item(outer) => {
                let outer = inner(self, state, outer, many);
                self.items_of(&state.heap, &outer)
            }
            Outcome::Key(outer) => {
                let outer = inner(self, state, outer, many);
                state.heap.each(Kind::Map, &outer).fold(Value::never(), |all, map| all.join(&self.keys_of(map)))
            }
            Outcome::Either(outcomes) => {
                outcomes.iter().fold(Value::never(), |all, one| all.join(&inner(self, state, one, many)))
            }
            Outcome::Within(measure, most, outcome) => {
                let value = inner(self, state, outcome, many);
                self.limited(state, value, measure, |this, state| size(this, state, most))
            }
            Outcome::Adds(count, item) => {
                let (count, item) = (size(self, state, count), inner(self, state, item, true));
                if count == Bound::ONE {
                    self.push(state, &call.arguments[0], &item);
                } else {
                    let items = self.allocate(state, Object::list(count, item));
                    self.extend(state, &call.arguments[0], &items);
                }
                Kinds::NULL.into()
            }
            Outcome::Removes(given) => {
                let given = inner(self, state, given, many);
                self.shrink(state, &call.arguments[0], matches!(builtin, ListPop | ListRemove));
                given
            }
        }
    }

    /// A string or container that has just been made, with one more limit where the analysis has a place for that.
    fn limited(
        &mut self,
        state: &mut State,
        mut value: Value,
        measure: Measure,
        most: impl Fn(&Self, &State) -> Bound,
    ) -> Value {
        match (measure, &mut value.text) {
            (Measure::Items, Some(text)) => *text = Text::new(&most(self, state), &text.bytes, text.wide),
            (Measure::Wide, Some(text)) if most(self, state).is_zero() => {
                *text = Text::new(&text.chars, &text.bytes, false)
            }
            (Measure::InnerItems, _) => {
                let share = Share { lengths: Some(Total::of(most(self, state))), ..Share::default() };
                for (address, object) in state.heap.clone().objects(&value) {
                    self.write(state, address, Object { share: share.clone(), ..Object::clone(object) });
                }
            }
            _ => {}
        }
        value
    }
}
