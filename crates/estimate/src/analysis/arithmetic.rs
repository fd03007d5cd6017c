//! The types and ranges of the numbers that operators and builtins give.

use tollgate_cost::Builtin;
use tollgate_ir::BinaryOperator::{
    self, Add, BitAnd, Divide, Multiply, Power, Remainder, ShiftLeft, ShiftRight, Subtract,
};

use crate::domain::{Bound, Context, EXACT, Interval, Kinds, Value};
use crate::reason::Reason;

/// One more than the greatest int.
const INT_LIMIT: f64 = (1u64 << 63) as f64;

/// The types that arithmetic on these is done in.
pub(super) fn promoted(lhs: Kinds, rhs: Kinds) -> Kinds {
    let pairs = |one: Kinds, other: Kinds| lhs.meets(one) && rhs.meets(other) || rhs.meets(one) && lhs.meets(other);
    Kinds::INT.when(pairs(Kinds::INT, Kinds::INT))
        | Kinds::FLOAT.when(pairs(Kinds::FLOAT, Kinds::INT | Kinds::FLOAT))
        | Kinds::DECIMAL.when(pairs(Kinds::DECIMAL, Kinds::NUMBER))
}

/// Any number that is computed from some others.
pub(super) fn computed(kinds: Kinds, from: &[&Interval], context: &Context) -> Value {
    let open = from.iter().map(|range| range.magnitude()).find(|magnitude| !magnitude.causes.is_empty());
    let range = Interval::open(&open.map_or_else(|| context.cause(Reason::Computed), |open| open.causes));
    Value::number(kinds | Kinds::FRACTION | Kinds::NAN, range)
}

/// An operation that is done in some types, with all the rounding that those bring. `is_exact` says that real arithmetic
/// on whole operands gives a number that a float can hold, if it is small enough.
fn rounding(
    kinds: Kinds,
    [left, right]: [&Interval; 2],
    is_exact: bool,
    operation: impl Fn(&Interval, &Interval) -> Option<Interval>,
) -> Option<Interval> {
    let real = operation(left, right)?;
    if kinds == Kinds::INT || is_exact && [left, right, &real].iter().all(|range| range.magnitude().most < EXACT) {
        return Some(real);
    }
    Some(operation(&left.rounded(), &right.rounded())?.rounded())
}

/// `+ - * / % **` on the numbers among two values.
pub(super) fn arithmetic(operator: BinaryOperator, lhs: &Value, rhs: &Value, context: &Context) -> Value {
    let Some((left, right)) = lhs.number.as_deref().zip(rhs.number.as_deref()) else { return Value::never() };
    let (both, mut types) = (lhs.kinds | rhs.kinds, promoted(lhs.kinds, rhs.kinds));
    let (is_whole, sides) = (!both.meets(Kinds::FRACTION), [left, right]);
    let is_endless = sides.iter().any(|side| side.magnitude().is_open());
    let (mut fraction, mut nan) = (!is_whole, is_endless);
    let range = match operator {
        Add | Subtract => {
            let right = &if operator == Add { right.clone() } else { right.negated() };
            nan = left.up.is_open() && right.down.is_open() || left.down.is_open() && right.up.is_open();
            rounding(types, [left, right], is_whole, |left, right| Some(left.plus(right)))
        }
        Multiply => rounding(types, sides, is_whole, |left, right| Some(left.times(right))),
        Divide => {
            let halves = right.single().is_some_and(|by| by.abs() <= 1024.0 && (by.abs() as u64).is_power_of_two());
            (types, fraction) = (types.without(Kinds::INT) | Kinds::FLOAT.when(types.meets(Kinds::INT)), true);
            let is_exact = is_whole && halves && !types.meets(Kinds::DECIMAL);
            rounding(types, sides, is_exact, |left, right| left.over(right, !rhs.may_be(Kinds::FRACTION)))
        }
        Remainder if types == Kinds::INT || is_whole && sides.iter().all(|side| side.magnitude().most < EXACT) => {
            let beyond =
                |own: &Interval| if own.low() >= 1.0 { own.up.offset(-1.0) } else { own.up.offset(-1.0).natural() };
            let up = if left.low() >= 0.0 { beyond(right).narrowed(&left.up.plain()) } else { beyond(right) };
            Some(Interval { up, down: beyond(&right.negated()) })
        }
        Remainder => Some(right.map(Bound::plain).rounded().join(&Interval::point(0.0))),
        Power if types == Kinds::INT && right.low() >= 0.0 => {
            let base = left.magnitude().max(&Bound::ONE);
            let most = (0..right.up.count().min(64)).fold(Bound::ONE, |power, _| power.times(&base));
            let is_known = base.most <= 1.0 || right.high() <= 64.0;
            (is_known && !most.is_open())
                .then(|| Interval::between(if left.low() >= 0.0 { 0.0 } else { -most.most }, most.most))
        }
        _ => {
            types = types | Kinds::FLOAT.when(types.meets(Kinds::INT));
            None
        }
    };
    let kinds = types | Kinds::FRACTION.when(fraction) | Kinds::NAN.when(nan || both.meets(Kinds::NAN));
    range.map_or_else(|| computed(types, &sides, context), |range| Value::number(kinds, range))
}

/// The quotient of two ints, rounded down.
fn floor_quotient(left: &Interval, right: &Interval) -> Option<Interval> {
    let real = left.over(right, true)?;
    let Some(by) = right.single().filter(|&by| by > 1.0) else { return Some(real.floor()) };
    let down = Bound { most: real.down.most.ceil(), ..left.down.offset(by - 1.0).divided(by) };
    // An int with no known limit still has one, which a few divisions bring into reach.
    Some(Interval { up: real.up.floor(), down }.map(|end| end.capped((INT_LIMIT / by).ceil())))
}

pub(super) fn bits(operator: BinaryOperator, lhs: &Value, rhs: &Value, context: &Context) -> Value {
    let Some((left, right)) = lhs.ints().zip(rhs.ints()) else { return Value::never() };
    let natural = |ints: &Interval| (ints.low() >= 0.0).then(|| ints.up.plain());
    let power = |exponent: f64| (1u64 << (exponent.clamp(0.0, 63.0) as u32)) as f64;
    let range = match operator {
        BitAnd => {
            natural(&left).into_iter().chain(natural(&right)).reduce(|one, other| one.min(&other)).map(Interval::up_to)
        }
        ShiftRight => floor_quotient(&left, &Interval::between(power(right.low()), power(right.high()))),
        ShiftLeft => Some(left.times(&Interval::between(power(right.low()), power(right.high()))))
            .filter(|it| it.magnitude().most < INT_LIMIT),
        _ => natural(&left).zip(natural(&right)).map(|(left, right)| Interval::up_to(left.plus(&right))),
    };
    range.map_or_else(|| computed(Kinds::INT, &[&left, &right], context), Value::int)
}

/// The numbers that `int`, `float` or `decimal` can read from a string.
fn read_from(builtin: Builtin, arguments: &[Value], context: &Context) -> Value {
    let Some(text) = &arguments[0].text else { return Value::never() };
    let radix = arguments.get(1).map_or(10.0, |radix| radix.ints().map_or(0.0, |radix| radix.high().min(36.0)));
    match builtin {
        Builtin::Int if text.chars.high() <= 18.0 => {
            let most =
                (0..text.chars.up.count()).fold(Bound::ONE, |power, _| power.scaled(radix.max(2.0))).offset(-1.0).most;
            Value::int(Interval::between(-most / radix.max(2.0), most))
        }
        Builtin::Int => computed(Kinds::INT, &[], context),
        Builtin::Float => computed(Kinds::FLOAT, &[], context),
        _ => computed(Kinds::DECIMAL, &[], context),
    }
}

/// What a builtin on numbers gives, if more is known of that than its declaration says.
pub(super) fn numeric(builtin: Builtin, arguments: &[Value], context: &Context) -> Option<Value> {
    use Builtin::{Abs, Ceil, Clamp, Decimal, Div, Float, Floor, Int, Max, Min, Round, RoundEven, Sqrt, Trunc};
    let first = arguments.first()?;
    let of = |each: &dyn Fn(&Interval) -> Value| first.number.as_deref().map_or(Value::never(), each);
    let (flags, is_whole) = (first.kinds.only(Kinds::FRACTION | Kinds::NAN), !first.may_be(Kinds::FRACTION));
    let whole =
        |round: &dyn Fn(&Interval) -> Interval| of(&|own| Value::int(if is_whole { own.clone() } else { round(own) }));
    let nearby = |own: &Interval| Interval { up: own.ceil().up, down: own.floor().down };
    let truncated = |own: &Interval| match own {
        _ if own.low() >= 0.0 => own.floor(),
        _ if own.high() <= 0.0 => own.ceil(),
        _ => own.floor().join(&own.ceil()).meet(&own.join(&Interval::point(0.0))),
    };
    let converted = |kind: Kinds| {
        of(&|own| {
            Value::number(
                kind | flags,
                if is_whole && own.magnitude().most < EXACT { own.clone() } else { own.rounded() },
            )
        })
    };
    let or_read = |value: Value| value.join(&read_from(builtin, arguments, context), context);
    Some(match (builtin, arguments) {
        (Int, _) => or_read(whole(&truncated)),
        (Trunc, [_]) => whole(&truncated),
        (Float, _) => or_read(converted(Kinds::FLOAT)),
        (Decimal, _) => or_read(converted(Kinds::DECIMAL)),
        (Floor, [_]) => whole(&Interval::floor),
        (Ceil, [_]) => whole(&Interval::ceil),
        (Round | RoundEven, [_]) => whole(&nearby),
        (Floor | Ceil | Trunc | Round | RoundEven, [_, digits]) if digits.ints()?.low() >= 0.0 => of(&|own| {
            Value::number(first.kinds.only(Kinds::NUMBER), if is_whole { own.clone() } else { nearby(own).rounded() })
        }),
        (Abs, _) => {
            let size =
                |own: &Interval| if own.low() >= 0.0 { own.clone() } else { Interval::up_to(own.up.max(&own.down)) };
            of(&|own| Value::number(first.kinds.only(Kinds::NUMBER), size(own))).or(first.kinds.only(Kinds::DURATION))
        }
        (Clamp, [value, low, high]) => {
            let below = numeric(Min, &[value.clone(), high.clone()], context)?;
            numeric(Max, &[below, low.clone()], context)?
        }
        (Min | Max, _) => {
            let any = Value { constant: None, identity: 0, ..Value::any_of(arguments, context) };
            let is_mixed = any.may_be(Kinds::FLOAT) && any.may_be(Kinds::DECIMAL);
            let seen = |own: &Interval| if is_mixed { own.rounded() } else { own.clone() };
            let signed = |own: Interval| if builtin == Min { own } else { own.negated() };
            let Some(ranges) =
                arguments.iter().map(|it| it.number.as_deref().map(seen).map(signed)).collect::<Option<Vec<_>>>()
            else {
                return Some(any.without(Kinds::NUMBER));
            };
            let least =
                ranges.into_iter().reduce(|a, b| Interval { up: a.up.min(&b.up), down: a.down.max(&b.down) })?;
            let numbers = any.with_number(any.kinds.without(Kinds::NAN), signed(least));
            if arguments.iter().any(|it| it.is_only(Kinds::NUMBER)) { numbers.only(Kinds::NUMBER) } else { numbers }
        }
        (Div, [_, divisor]) => {
            let (left, right, types) =
                (first.number.as_deref()?, divisor.number.as_deref()?, promoted(first.kinds, divisor.kinds));
            let is_whole = !divisor.may_be(Kinds::FRACTION);
            let is_exact = !(first.kinds | divisor.kinds).meets(Kinds::FRACTION)
                && left.magnitude().max(&right.magnitude()).most < EXACT;
            let range = match types == Kinds::INT || is_exact {
                true => floor_quotient(left, right),
                false => rounding(types, [left, right], false, |left, right| left.over(right, is_whole))
                    .map(|it| nearby(&it).rounded()),
            };
            let nan = (first.kinds | divisor.kinds).meets(Kinds::NAN)
                || left.magnitude().is_open()
                || right.magnitude().is_open();
            range.map_or_else(
                || computed(types, &[left, right], context),
                |range| Value::number(types | Kinds::NAN.when(nan), range),
            )
        }
        (Sqrt, _) => of(&|own| {
            let most = Bound::new(own.high().max(0.0).sqrt().ceil().next_up(), None, own.up.causes.clone());
            Value::number(
                Kinds::FLOAT | Kinds::FRACTION | flags | Kinds::NAN.when(own.low() < 0.0),
                Interval::up_to(most),
            )
        }),
        _ => return None,
    })
}
