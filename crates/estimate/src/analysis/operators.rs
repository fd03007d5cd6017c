//! The operators and the holes of f-strings: what they give, and what their operands add to their fixed price.

use tollgate_cost::formula::Traversal;
use tollgate_cost::{Builtin, Rate};
use tollgate_ir::BinaryOperator::{self, *};
use tollgate_ir::UnaryOperator;
use tollgate_primitives::FormatSpec;
use tollgate_primitives::regex::MAX_PATTERN_BYTES;

use super::Analysis;
use super::comparisons::{assume, is_comparison};
use super::containers::only;
use super::formulas::Call;
use crate::domain::{self, Bound, Heap, Interval, Kind, Kinds, State, Text, Value};
use crate::ledger::Aim;
use crate::reason::Cause;

/// The most decimal multiplications in a `**`, for each bit of the exponent and in all.
const MULTIPLICATIONS_PER_BIT: u64 = 4;
const EXPONENT_BITS: u64 = 96;

/// The kinds of number that arithmetic on these gives, if ints give ints.
pub(super) fn promoted(lhs: Kinds, rhs: Kinds) -> Kinds {
    let plain = Kinds::INT | Kinds::FLOAT;
    let pairs = |one: Kinds, other: Kinds| lhs.meets(one) && rhs.meets(other) || rhs.meets(one) && lhs.meets(other);
    Kinds::INT.when(pairs(Kinds::INT, Kinds::INT))
        | Kinds::FLOAT.when(pairs(Kinds::FLOAT, plain))
        | Kinds::DECIMAL.when(pairs(Kinds::DECIMAL, Kinds::NUMBER))
}

/// `from..to`, or with a step other than one, every so many of those.
pub(super) fn range(from: &Value, to: &Value, inclusive: bool) -> Value {
    let Some((from, to)) = from.ints().zip(to.ints()) else { return Value::never() };
    let last = to.up.offset(i64::from(inclusive) - 1);
    let len = last.plus(&from.down).offset(1).natural();
    domain::Range { len, items: Interval { up: last, down: from.down.clone() } }.into()
}

fn arithmetic(operator: BinaryOperator, lhs: &Value, rhs: &Value) -> Value {
    let Some((left, right)) = lhs.number.as_ref().zip(rhs.number.as_ref()) else { return Value::never() };
    let whole = !matches!(operator, Divide | Power) && !(lhs.kinds | rhs.kinds).meets(Kinds::FRACTIONAL);
    let kinds = promoted(lhs.kinds, rhs.kinds).without(Kinds::FRACTION.when(whole));
    let ints = kinds == Kinds::INT;
    let open = || Interval::open(left.magnitude().max(&right.magnitude()).cause.or(Cause::COMPUTED));
    // An int that meets a float is rounded first.
    let (left, right) =
        if ints { (left.clone(), right.clone()) } else { (left.clone().inexact(), right.clone().inexact()) };
    match operator {
        Add => Value::number(kinds, left.plus(&right)),
        Subtract => Value::number(kinds, left.plus(&right.negated())),
        Multiply => Value::number(kinds, left.times(&right, ints)),
        Divide => Value::number(
            kinds.without(Kinds::INT) | Kinds::FLOAT.when(kinds.meets(Kinds::INT)),
            left.over(&right, ints),
        ),
        Remainder if ints => Value::int(right.remainders()),
        Remainder if left.ends().and(right.ends()).is_some() => {
            Value::number(kinds, right.join(&Interval::between(0, 0)))
        }
        Power if ints && right.at_least(0) => {
            let power = |(base, times): (i64, i64)| base.max(1).checked_pow(times.try_into().ok()?);
            let most = left.magnitude().limit().zip(right.up.limit()).and_then(power);
            Value::int(most.map_or_else(open, |most| Interval::between(if left.at_least(0) { 0 } else { -most }, most)))
        }
        Power => Value::number(kinds | Kinds::FLOAT, open()),
        _ => Value::number(kinds, open()),
    }
}

fn bits(operator: BinaryOperator, left: &Interval, right: &Interval) -> Interval {
    let natural = |ints: &Interval| ints.up.limit().filter(|_| ints.at_least(0));
    let most = match operator {
        BitAnd => natural(left).into_iter().chain(natural(right)).min(),
        ShiftRight => natural(left).map(|most| most >> right.low().unwrap_or(0).clamp(0, 63)),
        ShiftLeft => natural(left)
            .zip(natural(right))
            .and_then(|(most, by)| most.checked_mul(2i64.checked_pow(by.try_into().ok()?)?)),
        _ => natural(left).zip(natural(right)).and_then(|(left, right)| left.checked_add(right)),
    };
    most.map_or(Interval::open(Cause::COMPUTED), |most| Interval::between(0, most))
}

/// The kinds that an operator gives for times and durations, with the rate that it then pays.
fn temporal(operator: BinaryOperator, lhs: Kinds, rhs: Kinds) -> (Kinds, Rate) {
    let gives = |left: Kinds, right: Kinds, result: Kinds| result.when(lhs.meets(left) && rhs.meets(right));
    let (time, duration, number) = (Kinds::TIME, Kinds::DURATION, Kinds::NUMBER);
    let moved = gives(time, duration, time) | gives(duration, duration, duration);
    match operator {
        Add => (moved | gives(duration, time, time), Rate::Time),
        Subtract => (moved | gives(time, time, duration), Rate::Time),
        Multiply => (gives(duration, number, duration) | gives(number, duration, duration), Rate::DecimalDivided),
        Divide => (gives(duration, number, duration) | gives(duration, duration, Kinds::FLOAT), Rate::DecimalDivided),
        _ => (Kinds::NONE, Rate::Time),
    }
}

impl Analysis<'_> {
    pub(super) fn price_if(&self, rate: Rate, condition: bool) -> Bound {
        self.price(rate, &usize::from(condition).into())
    }

    pub(super) fn unary(&mut self, state: &mut State, operator: UnaryOperator, value: &Value) -> Value {
        match operator {
            UnaryOperator::Not => Value::truth(value.may_be(Kinds::FALSE), value.may_be(Kinds::TRUE)),
            UnaryOperator::Complement => {
                value.ints().map_or(Value::never(), |ints| Value::int(ints.negated().plus(&Interval::between(-1, -1))))
            }
            UnaryOperator::Negate => {
                let decimal = self.price_if(Rate::Decimal, value.may_be(Kinds::DECIMAL));
                self.charge(state, &decimal.max(&self.price_if(Rate::Time, value.may_be(Kinds::DURATION))));
                let kinds = value.kinds.only(Kinds::NUMBER | Kinds::DURATION);
                Value { kinds, number: value.number.as_ref().map(Interval::negated), ..Value::never() }
            }
        }
    }

    pub(super) fn binary(&mut self, state: &mut State, operator: BinaryOperator, lhs: &Value, rhs: &Value) -> Value {
        let (value, price) = match operator {
            _ if is_comparison(operator) => {
                let [holds, fails] = [true, false].map(|outcome| assume(operator, outcome, lhs, rhs).is_some());
                (Value::truth(holds, fails), self.comparison_price(&state.heap, operator, lhs, rhs))
            }
            In | NotIn => (Kinds::BOOL.into(), self.membership_price(&state.heap, lhs, rhs)),
            Range | RangeInclusive => return range(lhs, rhs, operator == RangeInclusive),
            ShiftLeft | ShiftRight | BitAnd | BitXor | BitOr => {
                return lhs
                    .ints()
                    .zip(rhs.ints())
                    .map_or(Value::never(), |(left, right)| Value::int(bits(operator, left, right)));
            }
            _ => {
                let (numbers, (kinds, rate)) =
                    (arithmetic(operator, lhs, rhs), temporal(operator, lhs.kinds, rhs.kinds));
                let price = self.arithmetic_price(operator, lhs, rhs).max(&self.price_if(rate, kinds != Kinds::NONE));
                let (joined, joining) = if operator == Add { self.joined(state, lhs, rhs) } else { Default::default() };
                (Value::any_of([&numbers, &kinds.into(), &joined]), price.max(&joining))
            }
        };
        self.charge(state, &price);
        value
    }

    fn arithmetic_price(&self, operator: BinaryOperator, lhs: &Value, rhs: &Value) -> Bound {
        let kinds = promoted(lhs.kinds, rhs.kinds);
        let decimal = kinds.meets(Kinds::DECIMAL);
        match operator {
            Divide => self.price_if(Rate::DecimalDivided, decimal),
            Remainder => {
                self.price_if(Rate::DecimalDivided, decimal).max(&self.price_if(Rate::Power, kinds.meets(Kinds::FLOAT)))
            }
            Power if decimal => {
                let exponent = rhs.number.as_ref().and_then(|exponent| exponent.magnitude().limit());
                let bits = exponent.map_or(EXPONENT_BITS, |most| u64::from(most.max(1).ilog2()) + 1);
                let products = self.price(Rate::Decimal, &Bound::count(bits * MULTIPLICATIONS_PER_BIT));
                self.price(Rate::DecimalDivided, &Bound::at(2)).plus(&products).max(&self.price_if(Rate::Power, true))
            }
            Power => self.price_if(Rate::Power, true),
            _ => self.price_if(Rate::Decimal, decimal),
        }
    }

    /// `+` on strings and on lists, with its price.
    fn joined(&mut self, state: &mut State, lhs: &Value, rhs: &Value) -> (Value, Bound) {
        let (mut value, mut price) = (Value::never(), Bound::ZERO);
        if let Some((left, right)) = lhs.text.as_ref().zip(rhs.text.as_ref()) {
            let text = self.strung(&[left, right]);
            (price, value) = (self.price(Rate::TextMade, &text.bytes), text.into());
        }
        let sides = [lhs, rhs].map(|side| only(&state.heap, side, |kind| kind == Kind::List));
        if !sides.iter().any(Value::is_never) {
            let list = self.new_list(state, Vec::new());
            let [left, right] = sides.map(|side| self.extend(state, &list, &side));
            price = price.max(&self.price(Rate::ItemsCopied, &left.plus(&right)));
            value.include(&list);
        }
        let price = price.plus(&self.price_if(Rate::Join, !value.is_never()));
        (value, price)
    }

    fn membership_price(&self, heap: &Heap, wanted: &Value, container: &Value) -> Bound {
        let mut price = self.search_price(heap, container, wanted);
        if heap.each(Kind::Map, container).next().is_some() {
            price = price.max(&self.lookup_price(wanted));
        }
        if let Some((text, part)) = container.text.clone().zip(wanted.text.clone()) {
            let (call, builtin) = (Call::new(vec![text.into(), part.into()]), Builtin::StringContains);
            let search = self.reading(heap, &call).price(builtin.formula());
            price = price.max(&search.plus(&Bound::count(self.program.prices.base(builtin))));
        }
        price
    }

    /// A hole of an f-string.
    pub(super) fn show(&mut self, state: &mut State, value: &Value, format: Option<FormatSpec>) -> Value {
        let unformatted = if format.is_some() { value.without(Kinds::NUMBER) } else { value.clone() };
        let spelled = Value { text: None, ..unformatted.clone() };
        if !spelled.is_never() {
            self.charge(state, &self.traversal_price(&state.heap, Traversal::Show, &[&spelled]));
        }
        let plain = self.shown(&state.heap, &unformatted);
        let Some(format) = format else { return plain.map_or(Value::never(), Value::from) };
        let numbers = value
            .number
            .as_ref()
            .map(|numbers| Text::ascii(&Bound::count(self.formatted_bytes(value.kinds, numbers, format))));
        let Some(text) = plain.into_iter().chain(numbers).reduce(|a, b| a.join(&b)) else { return Value::never() };
        let (width, fill) = (Bound::count(format.width().into()), u64::from(format.fill_bytes()));
        // Padding only makes up the width, so it adds nothing to a long text that takes no more bytes than its fill does.
        let padded = if text.wide || fill > 1 { text.bytes.plus(&width.scaled(fill)) } else { text.bytes.max(&width) };
        let text = Text::new(&text.chars.max(&width), &padded, text.wide || fill > 1);
        self.pay(state, Rate::Show, &Bound::ONE);
        self.pay(state, Rate::TextWritten, &text.bytes.max(&Bound::count(format.added_bytes())));
        self.charge(state, &self.price_if(Rate::Rounding, value.may_be(Kinds::INEXACT)));
        text.into()
    }

    /// The bytes of a number by a format, before any padding.
    fn formatted_bytes(&self, kinds: Kinds, numbers: &Interval, format: FormatSpec) -> u64 {
        let spelling =
            self.extent(&Heap::default(), &Value::number(kinds.only(Kinds::NUMBER), numbers.clone())).literal.size();
        let whole = match (self.digits(numbers), format.precision()) {
            (Some(digits), Some(_)) => digits + 1,
            (None, Some(_)) if kinds.meets(Kinds::FLOAT) && self.aim == Aim::Worst => f64::MAX_10_EXP as u64 + 2,
            _ => spelling,
        };
        // Commas, and the one that a zero for padding may bring with it.
        let commas = if format.is_grouped() { whole / 3 + 1 } else { 0 };
        whole + commas + format.precision().map_or(0, |places| u64::from(places) + 1)
    }

    /// Some strings one after another. If each is known, so is the whole, which may be the pattern of a regex.
    fn strung(&mut self, pieces: &[&Text]) -> Text {
        let text = pieces.iter().fold(Text::ascii(&Bound::ZERO), |all, next| all.then(next));
        let spelled =
            |piece: &&Text| if let [name] = *piece.known.as_deref()? { Some(&*self.spelling(name).text) } else { None };
        let is_short = self.aim == Aim::Worst && text.bytes.size() <= MAX_PATTERN_BYTES as u64;
        let whole: Option<String> = is_short.then(|| pieces.iter().map(spelled).collect()).flatten();
        Text { known: whole.map(|whole| [self.name(&whole.into())].into()), ..text }
    }

    pub(super) fn concat(&mut self, state: &mut State, pieces: &[Value]) -> Value {
        let text = self.strung(&pieces.iter().filter_map(|piece| piece.text.as_ref()).collect::<Vec<_>>());
        self.pay(state, Rate::TextMade, &text.bytes);
        text.into()
    }
}
