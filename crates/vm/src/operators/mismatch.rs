//! The errors for operands of the wrong types, with advice on habits from other languages.

use crate::data::described;
use crate::fault::{ErrorKind, Fault, Hint};
use crate::runtime::Runtime;
use crate::value::{Tag, Value};
use crate::{BinaryOperator, UnaryOperator};

const FORCE: &str = "`force(t)` gives the value of a thunk";

#[cold]
pub(super) fn binary(rt: &Runtime, operator: BinaryOperator, lhs: Value, rhs: Value) -> Fault {
    let message = format!("cannot apply `{}` to {} and {}", operator.symbol(), described(rt, lhs), described(rt, rhs));
    Fault::new(ErrorKind::Type, message).with_hint(advice(operator, lhs, rhs).map_or(Hint::None, Hint::Text))
}

fn advice(operator: BinaryOperator, lhs: Value, rhs: Value) -> Option<&'static str> {
    use BinaryOperator::*;
    let either_is = |tag| lhs.tag == tag || rhs.tag == tag;
    let both_are = |tag| lhs.tag == tag && rhs.tag == tag;
    let has_string = lhs.is_string() || rhs.is_string();
    let has_number = either_is(Tag::Int) || either_is(Tag::Float) || either_is(Tag::Decimal);
    Some(match operator {
        _ if either_is(Tag::Thunk) => FORCE,
        _ if either_is(Tag::Null) => "`??` gives a default in place of null, as in `(x ?? 0)`",
        _ if lhs.is_function() || rhs.is_function() => "to call a function, write `()` after it",
        In | NotIn => "`in` finds an item of a list or range, a key of a map, or a string in a string",
        Range if has_string => "`+` joins two strings, and f\"{a}{b}\" joins any values",
        Range | RangeInclusive => "the ends of a range are ints",
        Add if has_string => "write f\"{a}{b}\" or use `str(x)` to join text; `int(s)` and `decimal(s)` read a number",
        Add if either_is(Tag::List) => "`xs + [x]` gives a longer list, and `xs.push(x)` adds to this one",
        Add if both_are(Tag::Map) => "`{...a, ...b}` merges two maps",
        Add | Subtract if has_number && (either_is(Tag::Time) || either_is(Tag::Duration)) => {
            "a length of time is a duration, such as `duration(\"1h\")`"
        }
        Multiply if either_is(Tag::Int) && (has_string || either_is(Tag::List)) => {
            "`x.repeat(n)` repeats a string or a list; `int(s)` and `decimal(s)` read a number"
        }
        Remainder if lhs.is_string() => "an f-string formats values, as in f\"{total:.2}\"",
        BitAnd | BitOr | BitXor if both_are(Tag::Bool) => "`&&`, `||` and `!=` combine bools",
        ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor => "bit operators take ints",
        _ if has_string && has_number => "`int(s)`, `float(s)` and `decimal(s)` read a number from a string",
        _ if has_string && either_is(Tag::Time) => "`time(s)` reads a time from a string",
        _ => return None,
    })
}

#[cold]
pub(super) fn unary(rt: &Runtime, operator: UnaryOperator, value: Value) -> Fault {
    let (symbol, hint) = match operator {
        UnaryOperator::Negate => ('-', Hint::None),
        UnaryOperator::Not => ('!', Hint::Text("nothing is truthy: test `x == null`, `x == 0` or `x.is_empty()`")),
        UnaryOperator::Complement => ('~', Hint::Text("`~` takes an int, and `!` a bool")),
    };
    let hint = if value.tag == Tag::Thunk { Hint::Text(FORCE) } else { hint };
    Fault::new(ErrorKind::Type, format!("cannot apply `{symbol}` to {}", described(rt, value))).with_hint(hint)
}
