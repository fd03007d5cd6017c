//! Reads the sizes and prices that builtins declare, over values that are known only by their limits.

use std::cell::OnceCell;

use tollgate_cost::formula::{Measure, Operand, Size, Term, Traversal, halvings};
use tollgate_primitives::regex::Weight;

use super::Analysis;
use super::extent::Extent;
use crate::domain::{Bound, Heap, Kind, Kinds, Value};
use crate::ledger::Aim;

/// How far apart the separators or matches in a text usually are, as a multiple of how close they could be.
pub(super) const USUAL_SPACING: u64 = 4;

/// The values in a call of a builtin.
pub(super) struct Call {
    /// A method's receiver comes first.
    pub arguments: Vec<Value>,
    /// The list of what a callback returned.
    pub returned: Option<Value>,
    /// The weights of the patterns that the first argument may be.
    pub weights: Vec<Weight>,
    /// How often the second argument can occur in the first, if more is known of that than their lengths say.
    pub occurrences: Option<u64>,
    /// Of the arguments, and then of what was returned.
    pub extents: Vec<OnceCell<Extent>>,
}

impl Call {
    pub fn new(arguments: Vec<Value>) -> Self {
        Self {
            extents: vec![OnceCell::new(); arguments.len() + 1],
            arguments,
            returned: None,
            weights: Vec::new(),
            occurrences: None,
        }
    }

    fn index(&self, operand: Operand) -> Option<usize> {
        match operand {
            Operand::Returned if self.returned.is_some() => Some(self.arguments.len()),
            Operand::Returned => self.index(Operand::Argument(0)),
            Operand::Argument(index) => Some(index.into()).filter(|&index| index < self.arguments.len()),
            Operand::Arguments => None,
        }
    }

    fn at(&self, index: usize) -> Option<&Value> {
        self.arguments.get(index).or(self.returned.as_ref())
    }

    /// Unless it is left out, or is the list of the arguments.
    pub fn value(&self, operand: Operand) -> Option<&Value> {
        self.at(self.index(operand)?)
    }
}

/// A call in a heap.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a, 'b> {
    analysis: &'a Analysis<'b>,
    heap: &'a Heap,
    call: &'a Call,
    /// What every operand stands for inside a traversal.
    traversed: Option<Operand>,
}

impl<'b> Analysis<'b> {
    pub(super) fn reading<'a>(&'a self, heap: &'a Heap, call: &'a Call) -> Reading<'a, 'b> {
        Reading { analysis: self, heap, call, traversed: None }
    }

    /// The price of a traversal of the first of some values.
    pub(super) fn traversal_price(&self, heap: &Heap, traversal: Traversal, values: &[&Value]) -> Bound {
        self.reading(heap, &Call::new(values.iter().copied().cloned().collect())).price(traversal.formula())
    }

    pub(super) fn handover_price(&self, heap: &Heap, value: &Value) -> Bound {
        self.traversal_price(heap, Traversal::Handover, &[value])
    }

    /// The items of a list or range, the keys of a map or the characters of a string.
    pub(super) fn len_of(&self, heap: &Heap, value: &Value) -> Bound {
        let others = heap
            .each(Kind::Map, value)
            .map(|map| map.length())
            .chain(value.range.iter().map(|range| range.len.clone()));
        others.fold(self.longest(heap, value), |most, len| if most == Bound::ZERO { len } else { most.max(&len) })
    }
}

impl Reading<'_, '_> {
    pub fn price(self, terms: &[Term]) -> Bound {
        let price = |term: &Term| match *term {
            Term::Each(rate, size) => self.analysis.price(rate, &self.size(size)),
            Term::Traverse(traversal, operand) => Self { traversed: Some(operand), ..self }.price(traversal.formula()),
            Term::Times(size, terms) => self.size(size).unlinked().times(&self.price(terms)),
        };
        terms.iter().fold(Bound::ZERO, |sum, term| sum.plus(&price(term)))
    }

    pub fn size(self, size: Size) -> Bound {
        let fold = |parts: &[Size], each: fn(&Bound, &Bound) -> Bound| {
            parts.iter().map(|&part| self.size(part)).reduce(|a, b| each(&a, &b)).unwrap_or_default()
        };
        self.analysis.usual(match size {
            Size::Fixed(number) => Bound::count(number),
            Size::Of(measure, operand) => self.measure(measure, self.traversed.unwrap_or(operand)),
            Size::OfRegex(measure) => self.analysis.of_regex(self.call, measure),
            Size::AnyDecimal => {
                usize::from((0..self.call.extents.len()).any(|index| self.extent_at(index).decimal)).into()
            }
            Size::AnyBoxed => usize::from((0..self.call.extents.len()).any(|index| self.extent_at(index).boxed)).into(),
            Size::AnyFloat => usize::from(self.call.arguments.iter().any(|value| value.may_be(Kinds::FLOAT))).into(),
            Size::Sum(parts) => fold(parts, Bound::plus),
            Size::Product(parts) => fold(parts, Bound::times),
            Size::Least(parts) => fold(parts, Bound::min),
            Size::Quotient(&dividend, &divisor) => {
                let quotient = self.size(dividend).map(|most| most.div_ceil(self.least(divisor).max(1)));
                let occurrences =
                    self.call.occurrences.filter(|_| matches!(divisor, Size::Of(_, Operand::Argument(1))));
                occurrences.map_or(quotient.clone(), |most| quotient.min(&Bound::count(most)))
            }
            Size::Excess(&size, floor) => self.size(size).map(|most| most.saturating_sub(floor)),
            Size::Halvings(&size) => self.size(size).map(halvings),
        })
    }

    fn least(self, size: Size) -> u64 {
        let analysis = self.analysis;
        let (measure, value) = match size {
            Size::Fixed(number) => return number,
            Size::Of(measure, operand) => (measure, self.call.value(operand)),
            _ => return 0,
        };
        let spacing = if analysis.aim == Aim::Typical { USUAL_SPACING } else { 1 };
        match measure {
            Measure::Amount => value.and_then(|value| value.ints()?.low()).map_or(0, |low| low.max(0) as u64),
            Measure::Bytes | Measure::Items => {
                value.and_then(|value| value.text.as_ref()).map_or(0, |text| text.shortest.saturating_mul(spacing))
            }
            _ => 0,
        }
    }

    fn extent_at(&self, index: usize) -> &Extent {
        let extent =
            || self.call.at(index).map_or_else(Extent::default, |value| self.analysis.extent(self.heap, value));
        self.call.extents[index].get_or_init(extent)
    }

    fn measure(self, measure: Measure, operand: Operand) -> Bound {
        let (analysis, heap, arguments) = (self.analysis, self.heap, &self.call.arguments);
        let shown = |value: &Value| analysis.shown(heap, value).map_or(Bound::ZERO, |text| text.bytes);
        let sum =
            |each: &dyn Fn(&Value) -> Bound| arguments.iter().fold(Bound::ZERO, |sum, value| sum.plus(&each(value)));
        let extent = || match self.call.index(operand) {
            Some(index) => self.extent_at(index).clone(),
            None => {
                let all = (0..arguments.len()).fold(Extent::default(), |sum, index| sum.plus(self.extent_at(index)));
                all.enclosed(&(2 * arguments.len()).into())
            }
        };
        match (measure, self.call.value(operand)) {
            (_, None) if operand != Operand::Arguments => Bound::ZERO,
            (Measure::Nodes, _) => extent().nodes,
            (Measure::Containers, _) => extent().containers,
            (Measure::Keys, _) => extent().keys,
            (Measure::Bytes, _) => extent().bytes,
            (Measure::Depth, _) => extent().depth,
            (Measure::Json, _) => extent().json(),
            (Measure::Items, None) => arguments.len().into(),
            (Measure::InnerItems, None) => sum(&|value| analysis.len_of(heap, value)),
            (Measure::ShownItems, None) => sum(&shown),
            (Measure::Shown, None) => extent().literal,
            (Measure::Wide | Measure::Amount, None) => Bound::ZERO,
            (Measure::Items, Some(value)) => analysis.len_of(heap, value),
            (Measure::Wide, Some(value)) => usize::from(value.text.as_ref().is_some_and(|text| text.wide)).into(),
            (Measure::Amount, Some(value)) => value.ints().map_or(Bound::ZERO, |ints| ints.up.natural()),
            (Measure::Shown, Some(value)) => shown(value),
            (Measure::InnerItems, Some(value)) => {
                let items = analysis.items_of(heap, value);
                let apart = analysis.len_of(heap, value).times(&analysis.len_of(heap, &items));
                let all_counted = items.range.is_none() && heap.each(Kind::Map, &items).next().is_none();
                if all_counted { analysis.total_length(heap, value).min(&apart) } else { apart }
            }
            (Measure::ShownItems, Some(value)) => {
                let (len, items) = (analysis.len_of(heap, value), analysis.items_of(heap, value));
                let strings = items.text.as_ref().map_or(Bound::ZERO, |_| extent().bytes);
                let others = shown(&Value { text: None, ..items.clone() }).times(&len);
                len.times(&shown(&items)).min(&strings.plus(&others))
            }
        }
    }
}
