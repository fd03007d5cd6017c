//! Costs, with the spans that they came from.
//!
//! Units are floats, so that the same code can find the worst cost and the mean. A worst cost is a whole number below
//! 2⁵³, and so exact, or else it is infinite.

use std::collections::BTreeMap;

use tollgate_ir::Span;

use crate::reason::Cause;

const MOST_UNITS: f64 = (1u64 << 53) as f64;

/// Which cost is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aim {
    /// The most that any run can cost.
    Worst,
    /// What a run costs on average.
    Typical,
}

/// The cost of the paths to some point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    pub units: f64,
    /// How likely those paths are.
    pub mass: f64,
    /// Where and why the units became infinite.
    pub open: Option<(Span, Cause)>,
    /// Its last entry in the ledger.
    pub entry: Option<u32>,
}

impl Cost {
    pub const FREE: Self = Self { units: 0.0, mass: 1.0, open: None, entry: None };

    pub fn max(self, other: Self) -> Self {
        if other.units > self.units { other } else { self }
    }
}

enum Entry {
    Charge {
        before: Option<u32>,
        span: Span,
        units: f64,
    },
    /// Two earlier entries, each so many times.
    Sum([(Option<u32>, f64); 2]),
}

/// Every charge that was made. An entry refers only to earlier ones.
pub(crate) struct Ledger {
    aim: Aim,
    entries: Vec<Entry>,
}

impl Ledger {
    pub fn new(aim: Aim) -> Self {
        Self { aim, entries: Vec::new() }
    }

    fn enter(&mut self, entry: Entry) -> Option<u32> {
        self.entries.push(entry);
        Some(self.entries.len() as u32 - 1)
    }

    /// Adds units, which are infinite for this cause if they are too many.
    pub fn charge(&mut self, cost: Cost, units: f64, span: Span, cause: Cause) -> Cost {
        if units == 0.0 || cost.open.is_some() {
            return cost;
        }
        let entry = self.enter(Entry::Charge { before: cost.entry, span, units });
        self.checked(Cost { units: cost.units + units, entry, ..cost }, span, cause)
    }

    /// `cost`, and then `more` so many times.
    pub fn then(&mut self, cost: Cost, more: Cost, times: f64, span: Span, cause: Cause) -> Cost {
        if times == 0.0 || more.units == 0.0 || cost.open.is_some() {
            return cost;
        }
        let entry = self.enter(Entry::Sum([(cost.entry, 1.0), (more.entry, times)]));
        // An open number of passes explains more than what each of them costs.
        let open = more.open.filter(|_| times.is_finite());
        self.checked(Cost { units: cost.units + more.units * times, entry, open, ..cost }, span, cause)
    }

    /// The same lines as `cost`, in proportion, for fewer units in all.
    pub fn reduced(&mut self, cost: Cost, units: f64, span: Span) -> Cost {
        let charged = Cost { mass: cost.mass, ..Cost::FREE };
        if units >= cost.units {
            cost
        } else if cost.open.is_some() {
            self.charge(charged, units, span, Cause::TOO_LARGE)
        } else {
            Cost { units, entry: self.enter(Entry::Sum([(cost.entry, units / cost.units), (None, 0.0)])), ..charged }
        }
    }

    fn checked(&self, cost: Cost, span: Span, cause: Cause) -> Cost {
        match self.aim {
            _ if cost.units < MOST_UNITS => cost,
            Aim::Worst => Cost { units: f64::INFINITY, open: cost.open.or(Some((span, cause))), ..cost },
            Aim::Typical => Cost { units: MOST_UNITS, ..cost },
        }
    }

    /// The cost of coming by either way: the dearer, or the mean.
    pub fn either(&mut self, a: Cost, b: Cost) -> Cost {
        if self.aim == Aim::Worst {
            return a.max(b);
        }
        let mass = a.mass + b.mass;
        let share = if mass > 0.0 { a.mass / mass } else { 0.5 };
        let entry = self.enter(Entry::Sum([(a.entry, share), (b.entry, 1.0 - share)]));
        Cost { units: a.units * share + b.units * (1.0 - share), mass, open: None, entry }
    }

    /// The units of a finite cost, by span.
    pub fn itemise(&self, cost: Cost) -> BTreeMap<Span, f64> {
        let (mut weights, mut spans) = (vec![0.0; self.entries.len()], BTreeMap::new());
        let add = |weights: &mut [f64], entry: Option<u32>, weight: f64| {
            entry.into_iter().for_each(|at| weights[at as usize] += weight)
        };
        add(&mut weights, cost.entry, 1.0);
        for (at, entry) in self.entries.iter().enumerate().rev() {
            let weight = weights[at];
            match *entry {
                _ if weight == 0.0 => {}
                Entry::Charge { before, span, units } => {
                    *spans.entry(span).or_default() += units * weight;
                    add(&mut weights, before, weight);
                }
                Entry::Sum(parts) => {
                    parts.into_iter().for_each(|(entry, times)| add(&mut weights, entry, times * weight))
                }
            }
        }
        spans
    }
}
