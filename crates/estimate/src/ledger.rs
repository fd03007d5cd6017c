//! Costs, and the record of how each was made up.
//!
//! The bound is a [`Cost`]'s own `units`, and depends on nothing in the record. The record is read afterwards: along the
//! dearer way at each merge to share the bound out among lines, and by the odds of each way for the expected cost.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tollgate_ir::{Program, Span};

use crate::Description;
use crate::ceilings::{self, Ceiling, Note};
use crate::domain::{Bound, Context};
use crate::reason::Causes;

/// The cost of the paths to some point.
#[derive(Clone, Default)]
pub(crate) struct Cost {
    pub units: Bound,
    /// Its last entry in the ledger. Entry zero is that of nothing.
    entry: u32,
}

/// An entry refers only to earlier ones.
pub(crate) enum Entry {
    Nothing,
    Charge {
        before: u32,
        span: Span,
        units: f32,
    },
    /// One way out of a branch, which is taken with these odds.
    Way {
        before: u32,
        odds: f32,
    },
    /// Either of two, of which the first is the dearer.
    Either(u32, u32),
    /// `inner` so many times after `before`. If that is `once`, the odds of `inner` carry over.
    Then {
        before: u32,
        inner: u32,
        times: f32,
        once: bool,
    },
    Seen {
        before: u32,
        span: Span,
        values: Box<[Description]>,
    },
}

impl Entry {
    /// The entries that it is made of, with zero for none.
    pub fn sources(&self) -> [u32; 2] {
        match *self {
            Self::Nothing => [0; 2],
            Self::Charge { before, .. } | Self::Way { before, .. } | Self::Seen { before, .. } => [before, 0],
            Self::Either(one, other) | Self::Then { before: one, inner: other, .. } => [one, other],
        }
    }
}

/// How to read a merge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Dearest,
    Mean,
    /// The dearer way for each line by itself.
    Ceilings,
}

/// The entries, and a note beside some of them if they are to be read for [`ceilings`].
pub(crate) struct Ledger(RefCell<Vec<Entry>>, RefCell<Option<FxHashMap<u32, Note>>>);

impl Ledger {
    pub fn new() -> Self {
        Self(RefCell::new(vec![Entry::Nothing]), RefCell::default())
    }

    /// Says, before the first entry, how it will be read.
    pub fn prepare(&self, reading: Reading) {
        self.1.replace((reading == Reading::Ceilings).then(FxHashMap::default));
    }

    fn noted(&self, cost: Cost, note: impl FnOnce(&Cost) -> Note) -> Cost {
        if let Some(notes) = &mut *self.1.borrow_mut() {
            notes.insert(cost.entry, note(&cost));
        }
        cost
    }

    fn enter(&self, units: Bound, entry: Entry) -> Cost {
        let mut entries = self.0.borrow_mut();
        entries.push(entry);
        Cost { units, entry: entries.len() as u32 - 1 }
    }

    pub fn charge(&self, cost: &Cost, units: &Bound, span: Span) -> Cost {
        let entry = Entry::Charge { before: cost.entry, span, units: units.mean() as f32 };
        self.noted(self.enter(cost.units.plus(units), entry), |_| Note::Charge(units.plain()))
    }

    /// Records that code of which nothing is known has run. Its cost is in `cost` already.
    pub fn unknown(&self, cost: &Cost, causes: &Causes) -> Cost {
        self.noted(self.way(cost, 1.0), |_| Note::Unknown(Bound::open(causes.clone())))
    }

    pub fn way(&self, cost: &Cost, odds: f64) -> Cost {
        self.enter(cost.units.clone(), Entry::Way { before: cost.entry, odds: odds as f32 })
    }

    pub fn either(&self, one: &Cost, other: &Cost) -> Cost {
        let [dearer, cheaper] = if one.units.most >= other.units.most { [one, other] } else { [other, one] };
        self.enter(one.units.max(&other.units), Entry::Either(dearer.entry, cheaper.entry))
    }

    /// `cost`, and then `inner`.
    pub fn then(&self, cost: &Cost, inner: &Cost) -> Cost {
        let entry = Entry::Then { before: cost.entry, inner: inner.entry, times: 1.0, once: true };
        self.enter(cost.units.plus(&inner.units), entry)
    }

    /// `inner` about so many times, and at most `most` times if that is known, for `units` in all.
    pub fn repeated(&self, inner: &Cost, times: f64, most: Option<&Bound>, units: Bound) -> Cost {
        let cost = self.enter(units, Entry::Then { before: 0, inner: inner.entry, times: times as f32, once: false });
        self.noted(cost, |Cost { units, .. }| Note::Repeat {
            times: most.map_or_else(|| Bound::open(units.causes.clone()), Bound::plain),
            total: units.plain(),
        })
    }

    /// The most that each line adds to a cost of `total`, if the ledger was prepared for that.
    pub fn ceilings(&self, cost: &Cost, total: &Bound, program: &Program, context: &Context) -> Vec<Ceiling> {
        let entries = &self.0.borrow()[..=cost.entry as usize];
        self.1.take().map_or(Vec::new(), |notes| ceilings::find(entries, &notes, total, program, context))
    }

    /// Notes what some values are at this point.
    pub fn see(&self, cost: &Cost, span: Span, values: Box<[Description]>) -> Cost {
        self.enter(cost.units.clone(), Entry::Seen { before: cost.entry, span, values })
    }

    /// What was seen on the paths that make up a cost. A guess that was turned down is on none of them.
    pub fn sightings(&self, cost: &Cost) -> Vec<(Span, Vec<Description>)> {
        let entries = self.0.borrow();
        let (mut reached, mut found) = (vec![false; entries.len()], Vec::new());
        reached[cost.entry as usize] = true;
        for (at, entry) in entries.iter().enumerate().rev() {
            let earlier = match *entry {
                _ if !reached[at] => continue,
                Entry::Nothing => [0; 2],
                Entry::Charge { before, .. } | Entry::Way { before, .. } => [before; 2],
                Entry::Either(one, other) | Entry::Then { before: one, inner: other, .. } => [one, other],
                Entry::Seen { before, span, ref values } => {
                    found.push((span, values.to_vec()));
                    [before; 2]
                }
            };
            earlier.into_iter().for_each(|entry| reached[entry as usize] = true);
        }
        found
    }

    /// The units of a cost, by span, with each size at what it is likely to be.
    pub fn itemise(&self, cost: &Cost, reading: Reading) -> BTreeMap<Span, f64> {
        let entries = self.0.borrow();
        let mut odds = Vec::<f64>::with_capacity(entries.len());
        for entry in entries.iter() {
            let of = |entry: u32| odds[entry as usize];
            odds.push(match *entry {
                Entry::Nothing => 1.0,
                Entry::Way { before, odds } => of(before) * f64::from(odds),
                Entry::Either(one, other) => of(one) + of(other),
                Entry::Then { before, inner, once: true, .. } => of(before) * of(inner),
                Entry::Charge { before, .. } | Entry::Then { before, .. } | Entry::Seen { before, .. } => of(before),
            });
        }
        let (mut weights, mut spans) = (vec![0.0; entries.len()], BTreeMap::new());
        weights[cost.entry as usize] = 1.0;
        for (at, entry) in entries.iter().enumerate().rev() {
            let weight: f64 = weights[at];
            let earlier = match *entry {
                _ if weight == 0.0 => continue,
                Entry::Nothing => continue,
                Entry::Way { before, .. } | Entry::Seen { before, .. } => [(before, 1.0), (0, 0.0)],
                Entry::Charge { before, span, units } => {
                    *spans.entry(span).or_default() += f64::from(units).clamp(0.0, MOST_WEIGHT) * weight;
                    [(before, 1.0), (0, 0.0)]
                }
                Entry::Either(dearer, cheaper) => {
                    let share = Some(odds[dearer as usize] / odds[at]).filter(|share| share.is_finite());
                    let share = share.filter(|_| reading == Reading::Mean).unwrap_or(1.0);
                    [(dearer, share), (cheaper, 1.0 - share)]
                }
                Entry::Then { before, inner, times, .. } => [(before, 1.0), (inner, times.into())],
            };
            for (entry, times) in earlier {
                weights[entry as usize] = MOST_WEIGHT.min(weights[entry as usize] + weight * times);
            }
        }
        spans
    }
}

/// Keeps sums finite.
const MOST_WEIGHT: f64 = 1e18;
