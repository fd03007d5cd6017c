//! Works out operations on constants exactly, by having the VM's own code do them in a heap of the analysis's.
//!
//! So `regex(words.join("|"))` has the very pattern, and the very price, that it will have in a run. A constant list or
//! map is frozen, and only what changes nothing and calls nothing is done here.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tollgate_cost::formula::Outcome;
use tollgate_cost::{Amount, Builtin};
use tollgate_ir::{BinaryOperator, FormatId, OpKind, Program, Span, UnaryOperator};
use tollgate_primitives::Number;
use tollgate_vm::fault::{Cause, Result};
use tollgate_vm::heap::KeyOrigin;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};
use tollgate_vm::{builtins, data, operators};

use super::Analysis;
use crate::domain::{Atom, Bound, Contents, EXACT, Interval, Kind, Kinds, MOST_PARTS, Name, Site, State, Value};

/// The most memory that constants may take, and the most units that one operation on them may cost.
const MEMORY: usize = 16 << 20;
const MOST_UNITS: u64 = 1_000_000;

/// The units of a run that take about as long as a step of the analysis.
const UNITS_PER_STEP: u64 = 16;

/// How deeply a result may nest and still be described as a constant.
const MOST_DEPTH: u32 = 6;

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Unary(UnaryOperator),
    Binary(BinaryOperator),
    Show(Option<FormatId>),
    Concat,
    Index,
    Builtin(Builtin),
}

impl Operation {
    pub fn of(kind: OpKind) -> Option<Self> {
        match kind {
            OpKind::Unary(operator) => Some(Self::Unary(operator)),
            OpKind::Binary(operator) => Some(Self::Binary(operator)),
            OpKind::Show(format) => Some(Self::Show(format)),
            OpKind::Concat => Some(Self::Concat),
            OpKind::GetIndex(_) => Some(Self::Index),
            _ => None,
        }
    }

    /// Whether it gives the same in every run, and does nothing else.
    fn is_pure(self) -> bool {
        let Self::Builtin(builtin) = self else { return true };
        !matches!(
            builtin,
            Builtin::Print
                | Builtin::Cost
                | Builtin::Same
                | Builtin::Assert
                | Builtin::Force
                | Builtin::Spawn
                | Builtin::Budget
        ) && !matches!(builtin.outcome(), Outcome::Adds(..) | Outcome::Removes(_))
    }
}

/// A call of a builtin: where it stands, and the tags and bits of its arguments.
type Call = (Span, Builtin, SmallVec<[(u8, u64); 2]>);

pub(super) struct Constants {
    runtime: Runtime,
    strings: FxHashMap<Name, Raw>,
    /// What calls have given and cost, since a loop's body is analysed several times.
    calls: FxHashMap<Call, Option<(Value, u64)>>,
}

impl Constants {
    pub fn new(program: &Program) -> Self {
        Self {
            runtime: Runtime::new(program.prices, MOST_UNITS, MEMORY),
            strings: FxHashMap::default(),
            calls: FxHashMap::default(),
        }
    }

    pub fn forget(&mut self) {
        self.calls.clear();
    }
}

fn described_number(number: Number) -> Value {
    let near = number.to_float();
    let (kinds, is_exact) = match number {
        Number::Int(_) => (Kinds::INT, near.abs() < EXACT),
        Number::Float(_) if near.is_nan() => return Value::number(Kinds::FLOAT | Kinds::NAN, Interval::default()),
        Number::Float(_) => (Kinds::FLOAT | Kinds::FRACTION.when(near.is_finite() && near.fract() != 0.0), true),
        Number::Decimal(decimal) if decimal.fract().is_zero() => (Kinds::DECIMAL, near.abs() < EXACT),
        Number::Decimal(_) => (Kinds::DECIMAL | Kinds::FRACTION, false),
    };
    let [low, high] = if is_exact { [near; 2] } else { [near.next_down().next_down(), near.next_up().next_up()] };
    Value::number(kinds, Interval::between(low, high))
}

impl Analysis<'_> {
    pub(super) fn number(&self, number: Number) -> Value {
        Value { constant: self.constants.borrow_mut().runtime.heap.new_number(number).ok(), ..described_number(number) }
    }

    fn raw_name(&self, name: Name) -> Option<Raw> {
        let Constants { runtime, strings, .. } = &mut *self.constants.borrow_mut();
        let known = strings.get(&name).copied();
        known.or_else(|| {
            Some(*strings.entry(name).or_insert(runtime.heap.new_text(&self.context.spelling(name).text).ok()?))
        })
    }

    /// The one value that a description holds, if that is known.
    fn raw(&self, value: &Value) -> Option<Raw> {
        let only = |(kinds, raw): (Kinds, Raw)| value.is_only(kinds).then_some(raw);
        let simple = [(Kinds::NULL, Raw::NULL), (Kinds::TRUE, Raw::bool(true)), (Kinds::FALSE, Raw::bool(false))];
        let known =
            value.constant.or_else(|| simple.into_iter().find_map(only)).or_else(|| value.single_int().map(Raw::int));
        known.or_else(|| self.raw_name(value.single_name()?)).filter(|_| !value.is_never())
    }

    /// A copy of a list that may change, if it is sure to hold just these strings and scalars now.
    fn snapshot(&self, state: &State, list: &Value) -> Option<Raw> {
        let atom = list.sole().filter(|atom| matches!(atom, Atom::Object(_)))?;
        let list = self.container(state, list, atom).filter(|list| list.kind == Kind::List && list.is_itemised())?;
        self.context.allowance.spend(list.parts.len() / 4);
        let items = list.parts.iter().map(|(_, item)| self.raw(item).filter(|_| item.atoms.is_empty()));
        let items = items.collect::<Option<Vec<_>>>()?;
        self.constants.borrow_mut().runtime.heap.new_list(items.into_iter()).ok()
    }

    /// A list that has just been made of some items, as a constant if they all are.
    pub(super) fn with_constant_list<'v>(&self, list: Value, items: impl Iterator<Item = &'v Value>) -> Value {
        let items = list.frozen(Kind::List).and_then(|_| items.map(|item| self.raw(item)).collect::<Option<Vec<_>>>());
        Value {
            constant: items.and_then(|items| self.constants.borrow_mut().runtime.heap.new_list(items.into_iter()).ok()),
            ..list
        }
    }

    pub(super) fn with_constant_map(&self, map: Value, fields: &[(Name, Value)]) -> Value {
        let entry =
            |(name, value): &(Name, Value)| self.raw(value).and_then(|value| Some((self.raw_name(*name)?, value)));
        let Some(entries) = map.frozen(Kind::Map).and_then(|_| fields.iter().map(entry).collect::<Option<Vec<_>>>())
        else {
            return map;
        };
        let heap = &mut self.constants.borrow_mut().runtime.heap;
        let made = heap.new_map(entries.len()).and_then(|made| {
            entries
                .into_iter()
                .try_for_each(|(key, value)| heap.insert(made, key, value, KeyOrigin::Source))
                .map(|()| made)
        });
        Value { constant: made.ok(), ..map }
    }

    /// The description of a constant. Its containers are frozen ones of `site`; with none, it must have none.
    fn described(&self, runtime: &Runtime, raw: Raw, site: Option<Site>, depth: u32) -> Option<Value> {
        let (context, heap) = (self.context, &runtime.heap);
        let inner = |raw: Raw| self.described(runtime, raw, site, depth + 1);
        let text = |text: &str| Value::literal(context, context.name(text));
        let frozen = |contents: Contents| Some(Value::from(Contents { site: site?, ..contents }.seal(context)));
        let value = match raw.tag {
            _ if depth > MOST_DEPTH || !context.step(2) => return None,
            Tag::Null => Value::null(),
            Tag::Bool => Value::truth(raw.bits != 0, raw.bits == 0),
            Tag::Int | Tag::Float | Tag::Decimal => described_number(heap.number(raw)?),
            _ if raw.is_string() => return Some(text(&heap.text(raw))),
            Tag::Time => Kinds::TIME.into(),
            Tag::Duration => Kinds::DURATION.into(),
            Tag::Regex => Contents::holder(Kind::Regex, text(heap.regex(raw).pattern())).seal(context).into(),
            Tag::Range => {
                let range = heap.range(raw);
                let ends = [0, range.len.saturating_sub(1)].map(|index| described_number(range.item(index).into()));
                let len = Some(range.len as f64)
                    .filter(|&len| len < EXACT)
                    .map_or(Interval::up_to(Bound::exactly(range.len)), Interval::point);
                self.range_of(len, ends[0].join(&ends[1], context).ints()?)
            }
            Tag::List => frozen(Contents::tuple(
                heap.items(raw).iter().map(|&item| inner(item)).collect::<Option<_>>()?,
                context,
            ))?,
            Tag::Map => {
                let mut map = Contents::record([]);
                for (key, value) in heap.entries(raw) {
                    context.allowance.spend(map.parts.len().min(MOST_PARTS) / 4);
                    map.put(&inner(key)?, &inner(value)?, true, context);
                }
                frozen(Contents { len: Interval::point(heap.map_len(raw) as f64), ..map })?
            }
            _ => return None,
        };
        Some(Value { constant: Some(raw), ..value })
    }

    fn carry_out(&self, runtime: &mut Runtime, operation: Operation, raws: &[Raw]) -> Result<Option<Raw>> {
        match operation {
            Operation::Unary(operator) => operators::unary(runtime, operator, raws[0]).map(Some),
            Operation::Binary(operator) => operators::binary(runtime, operator, raws[0], raws[1]).map(Some),
            Operation::Show(format) => data::show(runtime, raws[0], format.map(|id| self.program[id])).map(Some),
            Operation::Concat => data::concat(runtime, raws).map(Some),
            Operation::Index => operators::index(runtime, raws[0], raws[1]),
            Operation::Builtin(builtin) => builtins::call(runtime, builtin, raws).map(Some),
        }
    }

    /// Does an operation and pays for it, if all its operands are constants and it is not too much work. It gives `never`
    /// for an error.
    pub(super) fn worked_out(&self, state: &mut State, operation: Operation, operands: &[Value]) -> Option<Value> {
        let is_changeable = |value: &Value| value.frozen(Kind::List).or(value.frozen(Kind::Map)).is_some();
        // An item of a short list is described already.
        let is_itemised =
            |value: &Value| matches!(value.sole(), Some(Atom::Frozen(container)) if container.is_itemised());
        if !operation.is_pure()
            || state.chaos.is_some() && operands.iter().any(is_changeable)
            || matches!(operation, Operation::Index) && is_itemised(&operands[0])
        {
            return None;
        }
        // A copy will do where the result is a new text, which cannot be the list or hold it.
        let gives_text = matches!(operation, Operation::Builtin(Builtin::ListJoin) | Operation::Show(_));
        let raw = |operand| self.raw(operand).or_else(|| gives_text.then(|| self.snapshot(state, operand))?);
        let raws: SmallVec<[_; 2]> = operands.iter().map(raw).collect::<Option<_>>()?;
        let call = match operation {
            Operation::Builtin(builtin) => {
                Some((self.place.get().span, builtin, raws.iter().map(|raw| (raw.tag as u8, raw.bits)).collect()))
            }
            _ => None,
        };
        let known = call.as_ref().and_then(|call| self.constants.borrow().calls.get(call).cloned());
        let found = known.unwrap_or_else(|| {
            let runtime = &mut self.constants.borrow_mut().runtime;
            runtime.till.account.reset();
            let result = self.carry_out(runtime, operation, &raws);
            let units = runtime.till.account.total_cost();
            self.context.allowance.spend((2 + units / UNITS_PER_STEP) as usize);
            match result {
                Ok(raw) => {
                    let site = matches!(raw?.tag, Tag::List | Tag::Map)
                        .then(|| self.site(0))
                        .filter(|site| !site.1)
                        .map(|site| site.0);
                    Some((self.described(runtime, raw?, site, 0)?, units))
                }
                Err(fault) => matches!(*fault.0, Cause::Error { .. }).then(|| (Value::never(), units)),
            }
        });
        self.constants.borrow_mut().calls.extend(call.zip(Some(found.clone())));
        let (value, units) = found?;
        self.charge(state, &Bound::exactly(units));
        Some(value)
    }
}
