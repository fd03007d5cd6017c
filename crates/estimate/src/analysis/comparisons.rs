//! What a comparison costs, which ways it can come out, and what each way says of its operands.

use std::rc::Rc;

use tollgate_cost::formula::Traversal;
use tollgate_cost::{Amount, PriceList, Work};
use tollgate_ir::BinaryOperator::{self, Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};

use super::Analysis;
use crate::domain::{Bound, Interval, Kind, Kinds, Passes, State, Text, Value};

pub(super) fn is_comparison(operator: BinaryOperator) -> bool {
    matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
}

pub(super) struct Outcome {
    /// What the operands can be.
    pub sides: [Value; 2],
    /// For an order of two numbers: two bounds whose sum is not negative.
    pub room: Option<[Bound; 2]>,
}

/// What follows if `lhs operator rhs` comes out as `holds`, unless it cannot.
pub(super) fn outcome(operator: BinaryOperator, holds: bool, lhs: &Value, rhs: &Value) -> Option<Outcome> {
    let swapped = |Outcome { sides: [rhs, lhs], room }| Outcome { sides: [lhs, rhs], room };
    let is_number = |side: &Value| side.is_only(Kinds::NUMBER.without(Kinds::NAN));
    let is_at_most = |low: &Value, high: &Value| {
        is_number(low) && is_number(high) && numbers(low, high).is_some_and(|(low, high)| low.high() <= high.low())
    };
    let found = match (operator, holds) {
        (Equal, true) | (NotEqual, false) => Outcome { sides: [equal_to(lhs, rhs), equal_to(rhs, lhs)], room: None },
        (Equal | NotEqual, _) if is_at_most(lhs, rhs) => ordered(lhs, rhs, true, true),
        (Equal | NotEqual, _) if is_at_most(rhs, lhs) => swapped(ordered(rhs, lhs, true, true)),
        (Equal | NotEqual, _) => Outcome { sides: [other_than(lhs, rhs), other_than(rhs, lhs)], room: None },
        (Less, true) | (GreaterEqual, false) => ordered(lhs, rhs, true, holds),
        (LessEqual, true) | (Greater, false) => ordered(lhs, rhs, false, holds),
        (Greater, true) | (LessEqual, false) => swapped(ordered(rhs, lhs, true, holds)),
        _ => swapped(ordered(rhs, lhs, false, holds)),
    };
    (!found.sides.iter().any(Value::is_never)).then_some(found)
}

/// The ranges of two numbers as each is seen by the other. A float beside a decimal is taken by its shortest spelling.
fn numbers(one: &Value, other: &Value) -> Option<(Interval, Interval)> {
    let is_mixed = |one: &Value, other: &Value| one.may_be(Kinds::FLOAT) && other.may_be(Kinds::DECIMAL);
    let seen = |own: &Rc<Interval>| {
        if is_mixed(one, other) || is_mixed(other, one) { own.rounded() } else { Interval::clone(own) }
    };
    Some((seen(one.number.as_ref()?), seen(other.number.as_ref()?)))
}

/// What follows if `low` is below `high`, or unless `strictly`, equal to it. Unless that `is_shown`, it is only that the
/// opposite test has failed, as it also does for `nan`.
fn ordered(low: &Value, high: &Value, strictly: bool, is_shown: bool) -> Outcome {
    let unordered = Kinds::NULL | Kinds::BOOL | Kinds::ABSENT;
    let Some((below, above)) = numbers(low, high) else {
        return Outcome { sides: [low, high].map(|side| side.without(unordered | Kinds::NUMBER)), room: None };
    };
    let [low_nan, high_nan] = [low, high].map(|side| side.may_be(Kinds::NAN) && !is_shown);
    let [low_whole, high_whole] = [low, high].map(|side| !side.may_be(Kinds::FRACTION));
    let gap = f64::from(strictly && low_whole && high_whole);
    let end = |limit: &Bound, is_whole: bool| match limit.offset(-gap) {
        end if strictly && is_whole => end.capped(Bound::at(limit.most.ceil()).offset(-1.0).most),
        end => end,
    };
    let within = |side: &Value, limits: Interval, own_nan: bool, other_nan: bool| match side
        .number
        .as_ref()
        .filter(|_| !other_nan)
    {
        // If there is still no limit, what it was compared with is the thing to give one.
        Some(own) => {
            let range =
                own.zip(&limits, |own, limit| Bound { causes: limit.narrowed(own).causes, ..own.narrowed(limit) });
            side.with_number(side.kinds.without(Kinds::NAN.when(!own_nan)), range).without(unordered)
        }
        None => side.without(unordered),
    };
    let none = || Bound::at(f64::INFINITY);
    let mut sides = [
        within(low, Interval { up: end(&above.up, low_whole), down: none() }, low_nan, high_nan),
        within(high, Interval { up: none(), down: end(&below.down, high_whole) }, high_nan, low_nan),
    ];
    // Numbers are ordered only among themselves.
    if sides.iter().any(|side| side.number.is_none()) {
        sides = sides.map(|side| side.without(Kinds::NUMBER));
    }
    let is_sure = !low_nan && !high_nan && (low.is_only(Kinds::NUMBER) || high.is_only(Kinds::NUMBER));
    Outcome { sides, room: is_sure.then(|| [above.up.offset(-gap), below.down]) }
}

/// The part of `value` that may equal something in `other`.
pub(super) fn equal_to(value: &Value, other: &Value) -> Value {
    let text = value.text.as_ref().zip(other.text.as_ref()).and_then(|(own, theirs)| own.meet(theirs)).map(Rc::new);
    let atoms = if other.atoms.is_empty() { Default::default() } else { value.atoms.clone() };
    let kinds = value.kinds.only(other.kinds).without(Kinds::NUMBER);
    let part = Value { kinds, number: None, text, atoms, ..value.clone() };
    let Some((own, (_, theirs))) = value.number.as_ref().zip(numbers(value, other)) else { return part };
    part.with_number(
        value.kinds.without(Kinds::NAN | Kinds::FRACTION.when(!other.may_be(Kinds::FRACTION))),
        own.meet(&theirs),
    )
}

/// The part of `value` that may differ from something in `other`.
fn other_than(value: &Value, other: &Value) -> Value {
    if let Some(kind) = [Kinds::NULL, Kinds::TRUE, Kinds::FALSE].into_iter().find(|&kind| other.is_only(kind)) {
        return value.without(kind);
    }
    let Some((text @ Text { known: Some(known), .. }, name)) = value.text.as_deref().zip(other.single_name()) else {
        return value.clone();
    };
    let known: Rc<[_]> = known.iter().copied().filter(|&own| own != name).collect();
    Value { text: (!known.is_empty()).then(|| Rc::new(Text { known: Some(known), ..text.clone() })), ..value.clone() }
}

/// Whether comparing the string can have a price.
pub(super) fn may_be_long(text: &Text) -> bool {
    text.bytes.most > PriceList::SHORT_BYTES as f64
}

impl Analysis<'_> {
    /// What a comparison costs beyond the operator itself.
    pub(super) fn comparison_price(&self, state: &State, operator: BinaryOperator, lhs: &Value, rhs: &Value) -> Bound {
        let decimals = lhs.number.is_some() && rhs.number.is_some() && (lhs.kinds | rhs.kinds).meets(Kinds::DECIMAL);
        let mut price =
            self.work_if(decimals || lhs.kinds.only(rhs.kinds).meets(Kinds::TEMPORAL), Work::ComparingBoxed);
        if let Some((left, right)) = lhs.text.as_deref().zip(rhs.text.as_deref()) {
            let long = [left, right].map(may_be_long);
            let is_read = if matches!(operator, Equal | NotEqual) { long == [true; 2] } else { long.contains(&true) };
            price = price.max(&self.work_if(is_read, Work::ComparingStrings(left.bytes.lesser(&right.bytes))));
        }
        let is_nested = |kind| matches!(kind, Kind::List | Kind::Map | Kind::Struct(_) | Kind::Regex);
        let [left, right] = [lhs, rhs].map(|value| self.of_kind(state, value, is_nested));
        if left.is_never() || right.is_never() {
            return price;
        }
        let mut walk = self.traversal_price(state, Traversal::Compare, [&left, &right]);
        // The two sides are stepped through together, but the keys that are looked up are those of the left.
        if self.extent(state, &right).keys.is_zero() {
            walk = walk.min(&self.traversal_price(state, Traversal::Compare, [&right, &left]));
        }
        price.max(&walk)
    }

    /// What it costs to find a value among the items of a list or range.
    pub(super) fn search_price(&self, state: &State, items: &Value, wanted: &Value) -> Bound {
        let in_range = self.contents(state, items, Kind::Range).is_some() && wanted.may_be(Kinds::DECIMAL);
        let in_list = self.contents(state, items, Kind::List).map_or(Bound::ZERO, |list| {
            let passes = Passes::new(self.context, &list.len.up);
            let item = passes.open(&list, self.context).1;
            passes.sum(&self.comparison_price(state, Equal, &item, wanted).plus(&self.work(Work::Visit)))
        });
        in_list.max(&self.work_if(in_range, Work::ComparingBoxed))
    }
}
