//! What a comparison costs, which ways it can come out, and what each way says of its operands.

use tollgate_cost::formula::Traversal;
use tollgate_cost::{PriceList, Rate};
use tollgate_ir::BinaryOperator::{self, Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};

use super::Analysis;
use super::containers::only;
use crate::domain::{Atom, Bound, Heap, Interval, Kind, Kinds, Text, Value};

pub(super) fn is_comparison(operator: BinaryOperator) -> bool {
    matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
}

/// What the operands can be if `lhs operator rhs` comes out as `holds`, unless it cannot.
pub(super) fn assume(operator: BinaryOperator, holds: bool, lhs: &Value, rhs: &Value) -> Option<(Value, Value)> {
    let swapped = |(rhs, lhs)| (lhs, rhs);
    let (lhs, rhs) = match (operator, holds) {
        (Equal, true) | (NotEqual, false) => (equal_to(lhs, rhs), equal_to(rhs, lhs)),
        (Equal, false) | (NotEqual, true) => (other_than(lhs, rhs), other_than(rhs, lhs)),
        (_, false) if may_be_nan(lhs) || may_be_nan(rhs) => (lhs.clone(), rhs.clone()),
        (Less, true) | (GreaterEqual, false) => ordered(lhs, rhs, true),
        (LessEqual, true) | (Greater, false) => ordered(lhs, rhs, false),
        (Greater, true) | (LessEqual, false) => swapped(ordered(rhs, lhs, true)),
        _ => swapped(ordered(rhs, lhs, false)),
    };
    (!lhs.is_never() && !rhs.is_never()).then_some((lhs, rhs))
}

fn may_be_nan(value: &Value) -> bool {
    value.may_be(Kinds::FLOAT)
        && value.number.as_ref().is_some_and(|number| number.up.is_open() && number.down.is_open())
}

/// A value whose numbers are only those within some limits.
fn within(value: &Value, limits: Option<Interval>) -> Value {
    let end = |own: &Bound, limit: &Bound| {
        // If there is still no limit, what it was compared with is the thing to give one.
        let mut end = own.min(&limit.unlinked());
        end.cause = limit.cause;
        end
    };
    let narrowed = value
        .number
        .as_ref()
        .zip(limits)
        .map(|(own, limits)| Interval { up: end(&own.up, &limits.up), down: end(&own.down, &limits.down) });
    match narrowed.filter(|narrowed| !narrowed.is_empty()) {
        Some(narrowed) => Value { number: Value::number(value.kinds, narrowed).number, ..value.clone() },
        None => value.without(Kinds::NUMBER),
    }
}

/// What `low` and `high` can be if the first is below the second, or unless `strictly`, equal to it.
fn ordered(low: &Value, high: &Value, strictly: bool) -> (Value, Value) {
    let gap = |value: &Value| -i64::from(strictly && !value.may_be(Kinds::FRACTIONAL));
    let below = high
        .number
        .as_ref()
        .zip(low.number.as_ref())
        .map(|(high, own)| Interval { up: high.up.offset(gap(low)), ..own.clone() });
    let above = low
        .number
        .as_ref()
        .zip(high.number.as_ref())
        .map(|(low, own)| Interval { down: low.down.offset(gap(high)), ..own.clone() });
    let (low, high) = (within(low, below), within(high, above));
    // Numbers are ordered only among themselves.
    let numbers = Kinds::NUMBER.when(low.number.is_none() || high.number.is_none());
    (low.without(numbers | Kinds::NULL | Kinds::BOOL), high.without(numbers | Kinds::NULL | Kinds::BOOL))
}

/// The part of `value` that may equal something in `other`.
fn equal_to(value: &Value, other: &Value) -> Value {
    let numbers = Kinds::NUMBER.when(other.number.is_some());
    let mut part = within(&value.without(value.kinds.without(other.kinds | numbers)), other.number.clone());
    let disjoint =
        |known: &[_]| other.text.as_ref().is_some_and(|theirs| !known.iter().any(|&name| theirs.may_be(name)));
    part.text = part.text.filter(|text| other.text.is_some() && !text.known.as_deref().is_some_and(disjoint));
    part.range = part.range.filter(|_| other.range.is_some());
    if other.atoms.is_empty() {
        part.atoms.clear();
    }
    part
}

/// The part of `value` that may differ from something in `other`.
fn other_than(value: &Value, other: &Value) -> Value {
    if let Some(kind) = [Kinds::NULL, Kinds::TRUE, Kinds::FALSE].into_iter().find(|&kind| other.is_only(kind)) {
        return value.without(kind);
    }
    let point = other.number.as_ref().and_then(Interval::single).filter(|_| other.is_only(Kinds::NUMBER));
    if let (Some(point), Some(own), false) = (point, &value.number, value.may_be(Kinds::FRACTIONAL)) {
        let end = |end: &Bound, at: i64| if end.limit() == Some(at) { end.unlinked().offset(-1) } else { end.clone() };
        return within(value, Some(Interval { up: end(&own.up, point), down: end(&own.down, -point) }));
    }
    let known =
        |value: &Value| value.text.as_ref().and_then(|text| text.known.clone()).filter(|known| known.len() == 1);
    let is_one_string = known(other).is_some() && Value { text: None, ..other.clone() }.is_never();
    if is_one_string && known(value) == known(other) { Value { text: None, ..value.clone() } } else { value.clone() }
}

impl Analysis<'_> {
    /// Whether comparing the string can have a price.
    pub(super) fn may_be_long(&self, text: &Text) -> bool {
        !self.usual(text.bytes.clone()).map(|bytes| bytes.saturating_sub(PriceList::SHORT_BYTES as u64)).is_zero()
    }

    /// What a comparison costs beyond the operator itself.
    pub(super) fn comparison_price(&self, heap: &Heap, operator: BinaryOperator, lhs: &Value, rhs: &Value) -> Bound {
        let decimals = lhs.number.is_some() && rhs.number.is_some() && (lhs.kinds | rhs.kinds).meets(Kinds::DECIMAL);
        let both = |kind| lhs.may_be(kind) && rhs.may_be(kind);
        let mut price = self.price_if(Rate::Compared, decimals || both(Kinds::TIME) || both(Kinds::DURATION));
        if let Some((left, right)) = lhs.text.as_ref().zip(rhs.text.as_ref()) {
            let long = [left, right].map(|text| self.may_be_long(text));
            let is_read = if matches!(operator, Equal | NotEqual) { long == [true; 2] } else { long.contains(&true) };
            let rate = self.program.prices.rate(Rate::TextCompared);
            let chunks = self.usual(left.bytes.min(&right.bytes)).map(|bytes| rate.of_whole_chunks(bytes));
            price = price.max(&chunks.plus(&self.price_if(Rate::Compared, is_read)));
        }
        let [left, right] = [lhs, rhs].map(|value| {
            let mut nested = only(heap, value, |kind| matches!(kind, Kind::List | Kind::Map | Kind::Struct(_)));
            nested.atoms.extend(value.atoms.iter().copied().filter(|atom| matches!(atom, Atom::Regex(_))));
            nested
        });
        if left.is_never() || right.is_never() {
            return price;
        }
        let mut walk = self.traversal_price(heap, Traversal::Compare, &[&left, &right]);
        // The two sides are stepped through together, but the keys that are looked up are those of the left.
        if self.extent(heap, &right).keys.is_zero() {
            walk = walk.min(&self.traversal_price(heap, Traversal::Compare, &[&right, &left]));
        }
        price.max(&walk)
    }

    /// What it costs to find a value among the items of a list or range.
    pub(super) fn search_price(&self, heap: &Heap, items: &Value, wanted: &Value) -> Bound {
        let lists = only(heap, items, |kind| kind == Kind::List);
        let each = self
            .comparison_price(heap, Equal, &self.items_of(heap, &lists), wanted)
            .plus(&self.price(Rate::Visit, &Bound::ONE));
        let one_by_one = self.usual(self.longest(heap, &lists).unlinked()).times(&each);
        let in_range =
            self.price(Rate::Compared, &usize::from(items.range.is_some() && wanted.may_be(Kinds::DECIMAL)).into());
        one_by_one.min(&self.traversal_price(heap, Traversal::Compare, &[&lists, wanted])).max(&in_range)
    }
}
