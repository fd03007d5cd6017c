//! Calls of the builtins that run no function. The price comes from the declaration, and so does the result, unless the
//! descriptions at hand say more than a declaration can.

use std::rc::Rc;

use tollgate_cost::Builtin::{self, *};
use tollgate_cost::Receiver;
use tollgate_cost::formula::{Measure, Operand, Outcome};
use tollgate_ir::BinaryOperator;

use super::Analysis;
use super::arithmetic::{computed, numeric};
use super::constants::Operation;
use super::formulas::Call;
use super::identities::Term;
use crate::domain::{Atom, Bound, Contents, Interval, Kind, Kinds, State, Text, Value};
use crate::reason::Reason;

/// What `type` gives for each of the kinds that hold nothing.
const TYPE_NAMES: [(Kinds, &str); 7] = [
    (Kinds::NULL, "null"),
    (Kinds::BOOL, "bool"),
    (Kinds::INT, "int"),
    (Kinds::FLOAT, "float"),
    (Kinds::DECIMAL, "decimal"),
    (Kinds::TIME, "time"),
    (Kinds::DURATION, "duration"),
];

impl<'a> Analysis<'a> {
    /// Calls a builtin whose base has been paid. A method's receiver comes first, and is of its type.
    pub(super) fn builtin(&self, state: &mut State, builtin: Builtin, arguments: &[Value]) -> Value {
        if let Some(value) = self.worked_out(state, Operation::Builtin(builtin), arguments) {
            return value;
        }
        let price = match (builtin, arguments) {
            (ListContains | ListIndexOf, [items, wanted]) => self.search_price(state, items, wanted),
            _ if builtin.formula().is_empty() => Bound::ZERO,
            _ => self.call_of(state, builtin, self.as_read(state, builtin, arguments)).price(builtin.formula()),
        };
        if let (Assert, [condition, message @ ..]) = (builtin, arguments) {
            return self.assert(state, condition, message.first(), &price);
        }
        self.charge(state, &price);
        let found = self.general(state, builtin, arguments).or_else(|| numeric(builtin, arguments, self.context));
        let found = found
            .or_else(|| self.of_collection(state, builtin, arguments))
            .or_else(|| self.of_string(state, builtin, arguments));
        found
            .or_else(|| self.of_search(state, builtin, arguments))
            .unwrap_or_else(|| self.as_declared(state, builtin, arguments))
    }

    fn call_of<'c>(&'c self, state: &'c State, builtin: Builtin, arguments: Vec<Value>) -> Call<'c, 'a> {
        let occurrences =
            matches!(builtin, StringReplace | StringSplit).then(|| self.occurrences(&arguments[0], &arguments[1]));
        Call::new(self, state, arguments).with_occurrences(occurrences.flatten())
    }

    /// Arguments for which the formula is as high as what the call can cost: what the builtin would refuse or never read is
    /// left out of them.
    fn as_read(&self, state: &State, builtin: Builtin, arguments: &[Value]) -> Vec<Value> {
        let context = self.context;
        let flat = |value: &Value| Value { atoms: Default::default(), ..value.clone() };
        let list = |len: Interval, items: Value| Contents::list(len, items).seal(context).into();
        match (builtin, arguments) {
            (Print | Str | Copy | Assert | Min | Max | Clamp, _)
            | (ListExtend | ListZip | ListIntersection | ListDifference | MapMerged, _) => arguments.to_vec(),
            (Type, _) => vec![Text::of_bytes(&self.longest_struct_name().into(), true).into()],
            (StringSlice | ListSlice, [whole, from, to @ ..]) => {
                let len = self.slice_len(&self.length(state, whole).unwrap_or_default(), from, to.first());
                vec![
                    whole
                        .text
                        .as_ref()
                        .map_or_else(|| list(len.clone(), Value::null()), |text| text.part(len.clone()).into()),
                ]
            }
            (ListToMap, [pairs]) => {
                let keys = self.column(state, pairs, 0);
                let keys = Contents {
                    len: self.length(state, pairs).unwrap_or_default(),
                    items: keys.items.as_key().or(Kinds::NULL),
                    ..keys
                };
                vec![keys.seal(context).into()]
            }
            (_, [first, rest @ ..]) if builtin == ToJson || !builtin.receivers().is_empty() => {
                std::iter::once(first.clone()).chain(rest.iter().map(flat)).collect()
            }
            _ => arguments.iter().map(flat).collect(),
        }
    }

    /// The message is shown, and paid for, only if the condition is false.
    fn assert(&self, state: &mut State, condition: &Value, message: Option<&Value>, price: &Bound) -> Value {
        let mut failed = state.clone();
        if self.assume(&mut failed, condition, false) {
            self.charge(&mut failed, price);
            match message
                .and_then(|message| self.shown(&failed, message))
                .filter(|_| self.place.get().guard == super::Guard::Caught)
            {
                Some(message) => self.may_raise_with(&failed, message, None),
                None => self.raise(&failed, &Value::never(), super::RARELY),
            }
        }
        Kinds::NULL.when(self.assume(state, condition, true)).into()
    }

    /// What `type` gives for an atom, unless that may be anything.
    pub(super) fn type_name(&self, state: &State, atom: &Atom) -> Option<&str> {
        Some(match self.kind_of(state, atom) {
            None if matches!(atom, Atom::Callable(_)) => "function",
            None | Some(Kind::Cell) => return None,
            Some(Kind::List) => "list",
            Some(Kind::Range) => "range",
            Some(Kind::Map) => "map",
            Some(Kind::Struct(id)) => &self.program[self.program[id].name],
            Some(Kind::Handle(kind)) => &self.handle_kind(kind).name,
            Some(Kind::Regex) => "regex",
            Some(Kind::Closure(_)) => "function",
            Some(Kind::Thunk(_) | Kind::Spawned(_)) => "thunk",
        })
    }

    /// All that `type` may give for a value, unless that may be anything.
    pub(super) fn type_names(&self, state: &State, value: &Value) -> Option<Vec<&str>> {
        let simple = TYPE_NAMES.iter().filter(|(kinds, _)| value.may_be(*kinds)).map(|(_, name)| *name);
        let simple = simple.chain(value.text.as_ref().map(|_| "string")).map(Some);
        simple.chain(value.atoms.iter().map(|atom| self.type_name(state, atom))).collect()
    }

    /// The part of a value for which `type` gives one of some strings.
    pub(super) fn of_types(&self, state: &State, value: &Value, names: &Value) -> Value {
        let is_named = |name: &str| names.text.as_ref().is_some_and(|names| names.may_be(self.context.name(name)));
        let kinds = TYPE_NAMES
            .iter()
            .filter(|(_, name)| is_named(name))
            .fold(Kinds::FRACTION | Kinds::NAN, |all, one| all | one.0);
        let kinds = if kinds.meets(Kinds::INT | Kinds::INEXACT) { kinds } else { kinds.without(Kinds::NUMBER) };
        let atoms = value.only_atoms(|atom| self.type_name(state, atom).is_none_or(is_named)).atoms;
        Value {
            text: value.text.clone().filter(|_| is_named("string")),
            atoms,
            view: value.view.clone(),
            ..value.only(kinds)
        }
    }

    fn general(&self, state: &mut State, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        let context = self.context;
        let len = |owner: &Value| {
            let len = self.length(state, owner).map_or(Value::never(), Value::int);
            self.defined_as(len, Term::Len(owner.clone(), self.version(state, owner)))
        };
        Some(match (builtin, arguments) {
            (Str, [value]) if value.is_only_text() => value.clone(),
            (Str, [value]) => self.shown(state, value)?.into(),
            (Type, [value]) => {
                let names = self.type_names(state, value).map(|names| {
                    names.iter().fold(Value::never(), |all, name| {
                        all.join(&Value::literal(context, context.name(name)), context)
                    })
                });
                let any = || Text::of_bytes(&self.longest_struct_name().max("function".len()).into(), true).into();
                self.defined_as(names.unwrap_or_else(any), Term::Type(value.clone()))
            }
            (ListLen | MapLen | StringLen, [owner]) => len(owner),
            (ListIsEmpty | MapIsEmpty | StringIsEmpty, [owner]) => {
                self.comparison(BinaryOperator::Equal, &len(owner), &self.number(0.into()))
            }
            (ListContains | MapContains, [container, wanted]) => self.membership(state, wanted, container, true),
            (Copy, [value]) => self.copied(state, value, 0),
            (ParseJson, [text]) => text.text.as_ref().map_or(Value::never(), |text| self.parsed(text)),
            (Regex, [pattern]) if pattern.text.is_some() => {
                self.make(state, Contents::holder(Kind::Regex, pattern.only_text().with_identity(0)))
            }
            (Glob, _) => self.glob(arguments).map_or(Value::never(), |regex| self.make(state, regex)),
            (Range, [from, to, step]) => {
                let Some(((from, to), step)) = from.ints().zip(to.ints()).zip(step.ints()) else {
                    return Some(Value::never());
                };
                // Upward, and then the same with every sign turned.
                let way = |from: &Interval, to: &Interval, step: &Interval| {
                    let stride = step.low().max(1.0);
                    let len = to.up.plus(&from.down).natural().offset(stride - 1.0).divided(stride).floor();
                    (step.high() >= 1.0).then(|| (len, Interval { up: to.up.offset(-1.0), down: from.down.clone() }))
                };
                let down =
                    way(&from.negated(), &to.negated(), &step.negated()).map(|(len, items)| (len, items.negated()));
                let ways = way(&from, &to, &step)
                    .into_iter()
                    .chain(down)
                    .map(|(len, items)| self.range_of(Interval::up_to(len), items));
                ways.fold(Value::never(), |all, range| all.join(&range, context))
            }
            _ => return None,
        })
    }

    /// What the declaration says that a call gives.
    pub(super) fn as_declared(&self, state: &mut State, builtin: Builtin, arguments: &[Value]) -> Value {
        let call = self.call_of(state, builtin, self.as_read(state, builtin, arguments));
        let (Some(value), _) = (self.declared(&call, builtin.outcome(), arguments), drop(call)) else {
            // It is of a kind that nothing here knows, and may have changed anything.
            let causes = self.context.cause(Reason::Computed);
            state.chaos = Some(causes.clone());
            return Value::unknown(&causes);
        };
        if let Some(record) = value.frozen(Kind::Map) {
            return self.make(state, Contents::clone(record));
        }
        let Some(list) = value.frozen(Kind::List) else { return value };
        // The pieces of a string have no more bytes between them than it has.
        let mut list = Contents::clone(list);
        let whole = &arguments[usize::from(builtin.receivers() == [Receiver::Regex])];
        if let Some(whole) = whole.text.as_ref().filter(|_| list.items.text.is_some()) {
            list.totals =
                list.totals_by(self.context, |path| Value::from(Text::clone(whole)).measure(&path.1, self.context));
        }
        if let (StringSplit, [_, _, most]) = (builtin, arguments)
            && most.is_only(Kinds::NUMBER)
        {
            list.len.up = most.ints().map_or(list.len.up.clone(), |most| list.len.up.min(&most.up.natural()));
        }
        self.make(state, list)
    }

    /// A scalar, a string, or a list or record of those, that fits an outcome.
    fn declared(&self, call: &Call<'_, '_>, outcome: Outcome, arguments: &[Value]) -> Option<Value> {
        let context = self.context;
        Some(match outcome {
            Outcome::Null => Value::null(),
            Outcome::Bool => Kinds::BOOL.into(),
            Outcome::Int => computed(Kinds::INT, &[], context),
            Outcome::Float => computed(Kinds::FLOAT, &[], context),
            Outcome::Decimal => computed(Kinds::DECIMAL, &[], context),
            Outcome::Time => Kinds::TIME.into(),
            Outcome::Duration => Kinds::DURATION.into(),
            Outcome::Count(most) => Value::int(Interval::up_to(call.size(most))),
            Outcome::Sign => Value::int(Interval::between(-1.0, 1.0)),
            Outcome::Record(fields) => {
                let field = |&(name, outcome)| Some((context.name(name), self.declared(call, outcome, arguments)?));
                Contents::record(fields.iter().map(field).collect::<Option<Vec<_>>>()?).seal(context).into()
            }
            Outcome::Text(bytes) => Text::of_bytes(&call.size(bytes), true).into(),
            Outcome::Regex => Value::never(),
            Outcome::Arithmetic(Operand::Arguments) => {
                let kinds = arguments.iter().fold(Kinds::NONE, |all, argument| all | argument.kinds);
                let numbers = kinds.only(Kinds::INT | Kinds::INEXACT);
                if numbers == Kinds::NONE { Value::never() } else { computed(numbers, &[], context) }
                    .or(kinds.only(Kinds::DURATION))
            }
            Outcome::List(len, item) => {
                Contents::list(Interval::up_to(call.size(len)), self.declared(call, *item, arguments)?)
                    .seal(context)
                    .into()
            }
            Outcome::Either(outcomes) => outcomes
                .iter()
                .try_fold(Value::never(), |all, one| Some(all.join(&self.declared(call, *one, arguments)?, context)))?,
            Outcome::Within(measure, most, inner) => {
                let mut value = self.declared(call, *inner, arguments)?;
                match (measure, &mut value.text) {
                    (Measure::Items, Some(text)) => *text = Rc::new(text.part(Interval::up_to(call.size(most)))),
                    (Measure::Wide, Some(text)) if call.size(most).is_zero() => {
                        *text = Rc::new(Text::new(text.chars.clone(), &text.bytes, false))
                    }
                    _ => {}
                }
                value
            }
            _ => return None,
        })
    }
}
