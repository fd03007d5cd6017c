//! The measures that builtins' formulas ask for, of values that are known only by their descriptions.

use std::cell::OnceCell;

use tollgate_cost::formula::{Measure, Measures, Operand, RegexMeasure, Size, Term, Traversal};

use super::Analysis;
use super::extent::Extent;
use crate::domain::{Bound, Contents, Kinds, Passes, State, Value};

/// The values in a call of a builtin.
pub(super) struct Call<'c, 'a> {
    analysis: &'c Analysis<'a>,
    state: &'c State,
    /// A method's receiver comes first.
    arguments: Vec<Value>,
    /// The list of what a callback returned.
    returned: Option<Value>,
    /// How often the second argument can occur in the first, if more is known of that than their lengths say.
    occurrences: Option<f64>,
    /// Of each argument, of what was returned, and of the list of the arguments.
    extents: Vec<OnceCell<Extent>>,
}

impl<'c, 'a> Call<'c, 'a> {
    pub fn new(analysis: &'c Analysis<'a>, state: &'c State, arguments: Vec<Value>) -> Self {
        Self {
            analysis,
            state,
            extents: vec![OnceCell::new(); arguments.len() + 2],
            arguments,
            returned: None,
            occurrences: None,
        }
    }

    pub fn returning(self, returned: Value) -> Self {
        Self { returned: Some(returned), ..self }
    }

    pub fn with_occurrences(self, occurrences: Option<f64>) -> Self {
        Self { occurrences, ..self }
    }

    pub fn price(&self, terms: &[Term]) -> Bound {
        self.analysis.context.allowance.spend(4 * terms.len());
        self.analysis.program.prices.most(terms, self)
    }

    pub fn size(&self, size: Size) -> Bound {
        self.analysis.context.allowance.spend(2);
        size.most(self)
    }

    /// An operand with its place among the extents, unless it is left out.
    fn operand(&self, operand: Operand) -> Option<(usize, Value)> {
        let (count, context) = (self.arguments.len(), self.analysis.context);
        match operand {
            Operand::Argument(index) => Some((index.into(), self.arguments.get(usize::from(index))?.clone())),
            Operand::Returned => {
                self.returned.clone().map(|list| (count, list)).or_else(|| self.operand(Operand::Argument(0)))
            }
            Operand::Arguments => {
                Some((count + 1, Contents::tuple(self.arguments.clone(), context).seal(context).into()))
            }
        }
    }

    fn extent(&self, (index, value): &(usize, Value)) -> &Extent {
        self.extents[*index].get_or_init(|| self.analysis.extent(self.state, value))
    }

    fn any(&self, test: impl Fn(&Extent) -> bool) -> bool {
        self.arguments.iter().chain(&self.returned).cloned().enumerate().any(|operand| test(self.extent(&operand)))
    }

    /// The sum of something over the items of a list or range.
    fn over_items(&self, value: &Value, each: impl Fn(&Value) -> Option<Bound>) -> Bound {
        let (analysis, each) = (self.analysis, |item: &Value| each(item).map_or(Bound::ZERO, |size| size.natural()));
        analysis.sequence(self.state, value).map_or(Bound::ZERO, |list| match list.is_itemised() {
            true => list.parts.iter().fold(Bound::ZERO, |sum, part| sum.plus(&each(&part.1))),
            false => {
                let passes = Passes::new(analysis.context, &list.len.up);
                passes.sum(&each(&analysis.open(self.state, &passes, &list).1))
            }
        })
    }
}

impl Measures<Bound> for Call<'_, '_> {
    fn most(&self, measure: Measure, operand: Operand) -> Bound {
        let (Some(operand), analysis) = (self.operand(operand), self.analysis) else { return Bound::ZERO };
        let value = &operand.1;
        let shown = |value: &Value| analysis.shown(self.state, value).map(|text| text.bytes);
        let length = |value: &Value| analysis.length(self.state, value).map(|len| len.up);
        let size = match measure {
            Measure::Nodes => Some(self.extent(&operand).nodes.clone()),
            Measure::Containers => Some(self.extent(&operand).containers.clone()),
            Measure::Keys => Some(self.extent(&operand).keys.clone()),
            Measure::Bytes => Some(self.extent(&operand).bytes.clone()),
            Measure::Depth => Some(self.extent(&operand).depth.clone()),
            Measure::Json => Some(self.extent(&operand).json()),
            Measure::Items => length(value),
            Measure::Wide => value.text.as_ref().map(|text| usize::from(text.wide).into()),
            Measure::Amount => value.ints().map(|ints| ints.up),
            Measure::Shown => shown(value),
            Measure::InnerItems => Some(self.over_items(value, length)),
            Measure::ShownItems => Some(self.over_items(value, shown)),
        };
        size.map_or(Bound::ZERO, |size| size.natural())
    }

    fn least(&self, measure: Measure, operand: Operand) -> u64 {
        let Some((index, value)) = self.operand(operand) else { return 0 };
        match (measure, &value.text, &self.arguments[0].text) {
            (Measure::Amount, ..) => value.ints().map_or(0, |ints| ints.low() as u64),
            // To occur only so often is as good as to be long.
            (Measure::Items, Some(part), Some(whole)) if let (Some(most), 1) = (self.occurrences, index) => {
                (part.chars.low() as u64).max((whole.chars.high() / most.max(1.0)) as u64)
            }
            (Measure::Bytes | Measure::Items, Some(text), _) => text.chars.low() as u64,
            _ => 0,
        }
    }

    fn of_regex(&self, measure: RegexMeasure) -> Bound {
        self.analysis.of_regex(self.state, &self.arguments, measure)
    }

    fn any_decimal(&self) -> bool {
        self.any(|extent| extent.decimal)
    }

    fn any_boxed(&self) -> bool {
        self.any(|extent| extent.boxed)
    }

    fn any_float(&self) -> bool {
        self.arguments.iter().any(|value| value.may_be(Kinds::FLOAT))
    }
}

impl Analysis<'_> {
    /// The price of a traversal of the first of some values.
    pub(super) fn traversal_price<const N: usize>(
        &self,
        state: &State,
        traversal: Traversal,
        values: [&Value; N],
    ) -> Bound {
        Call::new(self, state, values.map(Value::clone).into()).price(traversal.formula())
    }

    pub(super) fn handover_price(&self, state: &State, value: &Value) -> Bound {
        self.traversal_price(state, Traversal::Handover, [value])
    }
}
