//! The operators and the holes of f-strings: what they give, and what their operands add to their fixed price.

use tollgate_cost::formula::Traversal;
use tollgate_cost::{Amount, Arithmetic, Builtin, Numbers, Rate, Work};
use tollgate_ir::BinaryOperator::{self, *};
use tollgate_ir::UnaryOperator;
use tollgate_primitives::FormatSpec;

use super::Analysis;
use super::arithmetic::{arithmetic, bits, promoted};
use super::comparisons::{equal_to, is_comparison, outcome};
use super::extent::{digits, number_bytes};
use super::formulas::Call;
use super::identities::Term;
use crate::domain::{Bound, Contents, Interval, Kind, Kinds, State, Text, Value};

/// The most decimal multiplications in a `**`, for each bit of the exponent and in all.
const MULTIPLICATIONS_PER_BIT: u64 = 4;
const EXPONENT_BITS: u32 = 96;

/// The kinds that an operator gives for times and durations, with the work that it then does.
fn temporal(operator: BinaryOperator, lhs: Kinds, rhs: Kinds) -> (Kinds, Work<Bound>) {
    let gives = |left: Kinds, right: Kinds, result: Kinds| result.when(lhs.meets(left) && rhs.meets(right));
    let (time, duration, number) = (Kinds::TIME, Kinds::DURATION, Kinds::NUMBER);
    let moved = gives(time, duration, time) | gives(duration, duration, duration);
    match operator {
        Add => (moved | gives(duration, time, time), Work::Shifting),
        Subtract => (moved | gives(time, time, duration), Work::Shifting),
        Multiply => (gives(duration, number, duration) | gives(number, duration, duration), Work::Scaling),
        Divide => (gives(duration, number, duration) | gives(duration, duration, Kinds::FLOAT), Work::Scaling),
        _ => (Kinds::NONE, Work::Shifting),
    }
}

/// The bytes of a number by a format, before any padding.
fn formatted_bytes(kinds: Kinds, numbers: &Interval, format: FormatSpec) -> u64 {
    let whole = match (digits(numbers), format.precision()) {
        (Some(digits), Some(_)) => digits.max(3) + 2,
        (None, Some(_)) if kinds.meets(Kinds::FLOAT) => f64::MAX_10_EXP as u64 + 2,
        _ => number_bytes(kinds, numbers),
    };
    // Commas, and the one that a zero for padding may bring with it.
    let commas = if format.is_grouped() { whole / 3 + 1 } else { 0 };
    whole + commas + format.precision().map_or(0, |places| u64::from(places) + 1)
}

impl Analysis<'_> {
    pub(super) fn unary(&self, state: &mut State, operator: UnaryOperator, value: &Value) -> Value {
        match operator {
            UnaryOperator::Not => self.defined_as(
                Value::truth(value.may_be(Kinds::FALSE), value.may_be(Kinds::TRUE)),
                Term::Not(value.clone()),
            ),
            UnaryOperator::Complement => {
                value.ints().map_or(Value::never(), |ints| Value::int(ints.negated().offset(-1.0)))
            }
            UnaryOperator::Negate => {
                let decimal =
                    self.work_if(value.may_be(Kinds::DECIMAL), Work::Arithmetic(Arithmetic::Plain, Numbers::Decimals));
                self.charge(state, &decimal.max(&self.work_if(value.may_be(Kinds::DURATION), Work::Shifting)));
                let range = value.number.as_deref().map_or(Interval::default(), Interval::negated);
                Value::number(value.kinds.only(Kinds::NUMBER | Kinds::DURATION), range)
            }
        }
    }

    /// The bool that a comparison gives, less its price.
    pub(super) fn comparison(&self, operator: BinaryOperator, lhs: &Value, rhs: &Value) -> Value {
        let [holds, fails] = [true, false].map(|truth| outcome(operator, truth, lhs, rhs).is_some());
        self.defined_as(Value::truth(holds, fails), Term::Compare(operator, lhs.clone(), rhs.clone()))
    }

    pub(super) fn binary(&self, state: &mut State, operator: BinaryOperator, lhs: &Value, rhs: &Value) -> Value {
        let context = self.context;
        context.allowance.spend(4);
        let (value, price) = match operator {
            _ if is_comparison(operator) => {
                (self.comparison(operator, lhs, rhs), self.comparison_price(state, operator, lhs, rhs))
            }
            In | NotIn => (self.membership(state, lhs, rhs, operator == In), self.membership_price(state, lhs, rhs)),
            Range | RangeInclusive => return self.range(lhs, rhs, operator == RangeInclusive),
            ShiftLeft | ShiftRight | BitAnd | BitXor | BitOr => return bits(operator, lhs, rhs, context),
            _ => {
                let (kinds, work) = temporal(operator, lhs.kinds, rhs.kinds);
                let mut price =
                    self.arithmetic_price(operator, lhs, rhs).max(&self.work_if(kinds != Kinds::NONE, work));
                let mut value = arithmetic(operator, lhs, rhs, context).or(kinds.without(Kinds::FLOAT));
                if kinds.meets(Kinds::FLOAT) {
                    value = value.join(&super::arithmetic::computed(Kinds::FLOAT, &[], context), context);
                }
                if let Some((left, right)) = lhs.text.as_ref().zip(rhs.text.as_ref()).filter(|_| operator == Add) {
                    let text = left.then(right);
                    price = price.max(
                        &self.work(Work::JoiningStrings).plus(&self.work(Work::Concatenation(text.bytes.clone()))),
                    );
                    value = value.join(&text.into(), context);
                }
                let list = |side| self.contents(state, side, Kind::List).filter(|_| operator == Add);
                if let Some((left, right)) = list(lhs).and_then(|left| Some((left, list(rhs)?))) {
                    let list = left.then(&right, context);
                    price = price.max(&self.work(Work::JoiningLists(list.len.up.clone())));
                    value = value.join(&self.make(state, list), context);
                }
                match operator {
                    Add if value.may_be(Kinds::INT) => {
                        (self.defined_as(value, Term::Plus(lhs.clone(), rhs.clone())), price)
                    }
                    Subtract if value.may_be(Kinds::INT) => {
                        (self.defined_as(value, Term::Minus(lhs.clone(), rhs.clone())), price)
                    }
                    _ => (value, price),
                }
            }
        };
        self.charge(state, &price);
        value
    }

    fn arithmetic_price(&self, operator: BinaryOperator, lhs: &Value, rhs: &Value) -> Bound {
        let (types, arithmetic) = (
            promoted(lhs.kinds, rhs.kinds),
            match operator {
                Divide => Arithmetic::Quotient,
                Remainder => Arithmetic::Remainder,
                Power => Arithmetic::Power,
                _ => Arithmetic::Plain,
            },
        );
        let exponent =
            rhs.number.as_ref().map(|exponent| exponent.magnitude()).filter(|most| most.most < crate::domain::EXACT);
        let bits = exponent.map_or(EXPONENT_BITS, |most| (most.count() + 1).ilog2() + 1);
        let products = Work::Multiplications(Bound::exactly(u64::from(bits) * MULTIPLICATIONS_PER_BIT));
        let dearest =
            [(Kinds::INT, Numbers::Ints), (Kinds::FLOAT, Numbers::Floats), (Kinds::DECIMAL, Numbers::Decimals)]
                .map(|(kind, numbers)| self.work_if(types.meets(kind), Work::Arithmetic(arithmetic, numbers)))
                .into_iter()
                .fold(Bound::ZERO, |most, price| most.max(&price));
        dearest.plus(&self.work_if(operator == Power && types.meets(Kinds::DECIMAL), products))
    }

    /// `from..to`
    pub(super) fn range(&self, from: &Value, to: &Value, inclusive: bool) -> Value {
        let Some((first, end)) = from.ints().zip(to.ints()) else { return Value::never() };
        let beyond = f64::from(inclusive);
        let mut len = end.plus(&first.negated()).offset(beyond).natural();
        len.up = self.gap(from, to).map_or(len.up.clone(), |gap| len.up.min(&gap.offset(beyond)));
        self.range_of(len, Interval { up: end.up.offset(beyond - 1.0), down: first.down })
    }

    pub(super) fn range_of(&self, len: Interval, items: Interval) -> Value {
        Contents { kind: Kind::Range, distinct: true, ..Contents::list(len, Value::int(items)) }
            .seal(self.context)
            .into()
    }

    /// `wanted in container`, or unless `when`, its negation.
    pub(super) fn membership(&self, state: &State, wanted: &Value, container: &Value, when: bool) -> Value {
        let answer = |may_be_there: bool, may_be_missing: bool| {
            if when { Value::truth(may_be_there, may_be_missing) } else { Value::truth(may_be_missing, may_be_there) }
        };
        let is_map = !self.of_kind(state, container, |kind| kind == Kind::Map).is_never();
        match (self.sequence(state, container), is_map, &container.text) {
            (None, false, None) => Value::never(),
            (Some(list), false, None) => {
                let items = list.any_item(self.context);
                self.defined_as(
                    answer(!equal_to(wanted, &items).is_never(), true),
                    Term::Among { wanted: wanted.clone(), items, when },
                )
            }
            (None, true, None) => {
                let entry = self.index(state, container, wanted);
                self.defined_as(
                    answer(!entry.is_only(Kinds::ABSENT), entry.may_be(Kinds::ABSENT)),
                    Term::Has { entry, when },
                )
            }
            _ => Kinds::BOOL.into(),
        }
    }

    fn membership_price(&self, state: &State, wanted: &Value, container: &Value) -> Bound {
        let is_map = !self.of_kind(state, container, |kind| kind == Kind::Map).is_never();
        let price = self.search_price(state, container, wanted).max(&if is_map {
            self.lookup_price(wanted)
        } else {
            Bound::ZERO
        });
        if container.text.is_none() || wanted.text.is_none() {
            return price;
        }
        let search = Call::new(self, state, vec![container.only_text(), wanted.only_text()])
            .price(Builtin::StringContains.formula());
        price.max(&search.plus(&self.work(Work::Substring)))
    }

    /// A hole of an f-string.
    pub(super) fn show(&self, state: &mut State, value: &Value, format: Option<FormatSpec>) -> Value {
        let unformatted = if format.is_some() { value.without(Kinds::NUMBER) } else { value.clone() };
        let spelled = Value { text: None, ..unformatted.clone() };
        if !spelled.is_never() {
            let price = self.traversal_price(state, Traversal::Show, [&spelled]);
            self.charge(state, &price);
        }
        let plain = self.shown(state, &unformatted);
        let Some(format) = format else { return plain.map_or(Value::never(), Value::from) };
        let numbers = value
            .number
            .as_ref()
            .map(|it| Text::of_bytes(&Bound::exactly(formatted_bytes(value.kinds, it, format)), false));
        let Some(text) = plain.into_iter().chain(numbers).reduce(|a, b| a.join(&b)) else { return Value::never() };
        let (width, fill) = (Bound::exactly(format.width().into()), f64::from(format.fill_bytes()));
        // Padding only makes up the width, so it adds nothing to a long text that takes no more bytes than its fill does.
        let wide = text.wide || fill > 1.0;
        let bytes = if wide { text.bytes.plus(&width.scaled(fill)) } else { text.bytes.max(&width) };
        // A zero that pads a grouped number may bring a comma with it.
        let extra = f64::from(format.is_grouped());
        let text = Text::new(Interval::up_to(text.chars.up.max(&width).offset(extra)), &bytes.offset(extra), wide);
        self.pay(state, Rate::Show, &Bound::ONE);
        self.pay(state, Rate::TextWritten, &text.bytes.max(&Bound::exactly(format.added_bytes())));
        self.pay(state, Rate::Rounding, &usize::from(value.may_be(Kinds::INEXACT)).into());
        text.into()
    }

    pub(super) fn concat(&self, state: &mut State, pieces: &[Value]) -> Value {
        let text =
            pieces.iter().filter_map(|piece| piece.text.as_ref()).fold(Text::default(), |all, next| all.then(next));
        self.charge(state, &self.work(Work::Concatenation(text.bytes.clone())));
        text.into()
    }
}
