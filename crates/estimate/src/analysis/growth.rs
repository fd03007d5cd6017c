//! How far a loop can take the quantities that it changes.
//!
//! Each is given an anchor and, if it has been seen to grow, no limit. A pass then shows what each can come to in terms
//! of the anchors: `anchor + step` limits it to its first value plus the steps of all the passes, and a negative step
//! toward a limit counts the passes of a `while`.

use std::collections::{BTreeMap, BTreeSet};

use super::Analysis;
use crate::domain::{Anchor, Bound, Facet, Quantity, State};
use crate::reason::Cause;

/// The bounds at the end of a pass, each with whether it is of a value that can only be a number.
pub(super) type Readings = BTreeMap<Quantity, (Bound, bool)>;

struct Tracked {
    anchor: Anchor,
    /// Its bound before the loop, if it was there.
    first: Option<Bound>,
    /// Its bound at the start of any pass, in terms of outer loops only.
    solved: Bound,
}

pub(super) struct Growth {
    tracked: BTreeMap<Quantity, Tracked>,
    quantities: BTreeMap<Anchor, Quantity>,
    /// Earlier anchors are those of outer loops.
    first_anchor: Anchor,
    /// Whether a counter is being looked for.
    counting: bool,
    cause: Cause,
}

pub(super) fn read(state: &State, earlier: &State) -> Readings {
    let mut readings = Readings::new();
    state
        .clone()
        .visit_written(earlier, |quantity, bound, numeric| _ = readings.insert(quantity, (bound.clone(), numeric)));
    readings
}

impl Growth {
    pub fn new(analysis: &Analysis<'_>, counting: bool, cause: Cause) -> Self {
        let first_anchor = Anchor(analysis.anchors.len() as u32);
        Self { tracked: BTreeMap::new(), quantities: BTreeMap::new(), first_anchor, counting, cause }
    }

    pub fn is_empty(&self) -> bool {
        self.tracked.is_empty()
    }

    /// Whether a length that had a limit before the loop has none in it.
    pub fn lost_a_length(&self) -> bool {
        self.tracked.iter().any(|(quantity, tracked)| {
            let had_limit = tracked.first.as_ref().is_none_or(|first| !first.is_open());
            matches!(quantity.facet, Facet::Bytes | Facet::Len) && had_limit && tracked.solved.is_open()
        })
    }

    /// Makes `header` describe `back` too, and says whether that changed it.
    pub fn widen(&mut self, analysis: &mut Analysis<'_>, header: &mut State, back: &State) -> bool {
        let mut next = header.clone();
        next.join(back, &mut analysis.ledger, &analysis.allowance);
        (next.cost, next.debts) = (header.cost, header.debts.clone());
        let before = read(header, &next);
        analysis.allowance.spend(before.len());
        next.visit_written(header, |quantity, bound, numeric| {
            let first = before.get(&quantity).map(|(first, _)| first);
            let may_count = self.counting && (numeric || quantity.facet == Facet::Len);
            let is_ours = bound.terms().last().is_some_and(|term| term.anchor >= self.first_anchor);
            let moves = first.map_or(is_ours || bound.is_open(), |first| may_count || first != bound);
            if !moves && !self.tracked.contains_key(&quantity) {
                return;
            }
            let limit = if first.is_some_and(|first| bound.exceeds(first)) {
                Bound::open(self.cause)
            } else {
                bound.unlinked()
            };
            let tracked = self.tracked.entry(quantity).or_insert_with(|| {
                let anchor = Anchor(analysis.anchors.len() as u32);
                analysis.anchors.push(Bound::ZERO);
                self.quantities.insert(anchor, quantity);
                Tracked { anchor, first: first.cloned(), solved: Bound::ZERO }
            });
            *bound = limit.linked(tracked.anchor, 0);
            (analysis.anchors[tracked.anchor.0 as usize], tracked.solved) = (limit.clone(), limit);
        });
        let changed = next.locals != header.locals || next.heap != header.heap;
        if changed {
            *header = next;
        }
        changed
    }

    /// The most passes that go round by some ways, if each way takes a step with a counter that none of them sets back.
    pub fn count(&self, ways: &[Readings]) -> Option<Bound> {
        let steady: Vec<_> = (self.tracked.keys().copied())
            .filter(|&quantity| ways.iter().all(|way| self.step(quantity, way).is_some()))
            .collect();
        let mut counters = BTreeMap::<Quantity, (Bound, u64)>::new();
        for way in ways {
            let stepping = steady.iter().filter_map(|&quantity| {
                Some((quantity, self.distance(quantity, way)?, self.step(quantity, way).filter(|&step| step > 0)?))
            });
            let (quantity, distance, step) =
                stepping.min_by_key(|(_, distance, step)| distance.map(|most| most / step).size())?;
            let (furthest, least) = counters.entry(quantity).or_insert((distance.clone(), step));
            (*furthest, *least) = (furthest.max(&distance), step.min(*least));
        }
        Some(counters.values().fold(Bound::ZERO, |sum, (distance, step)| sum.plus(&distance.map(|most| most / step))))
    }

    /// How far a pass is sure to lower a number's bound or a length, unless it may raise it.
    fn step(&self, quantity: Quantity, readings: &Readings) -> Option<u64> {
        let (bound, numeric) = readings.get(&quantity)?;
        let (&[term], None) = (bound.terms(), bound.floor()) else { return None };
        let counts = *numeric || quantity.facet == Facet::Len;
        (counts && term.anchor == self.tracked[&quantity].anchor && term.step <= 0).then_some(term.step.unsigned_abs())
    }

    /// From where a quantity starts to the lowest that a pass leaves it, unless nothing in the loop stops it.
    fn distance(&self, quantity: Quantity, readings: &Readings) -> Option<Bound> {
        let end = match quantity.facet {
            Facet::Up => readings.get(&quantity.with(Facet::Down))?.0.unlinked(),
            Facet::Down => readings.get(&quantity.with(Facet::Up))?.0.unlinked(),
            Facet::Len => Bound::ZERO,
            _ => return None,
        };
        let first = self.tracked[&quantity].first.as_ref()?;
        (!end.is_open() || end.cause != self.cause).then(|| first.unlinked().plus(&end))
    }

    /// Limits each quantity by what the passes can add, and says whether another round could limit more of them.
    /// `total` is given the step in each of the readings, of which the last holds for every pass.
    pub fn solve(
        &mut self,
        analysis: &mut Analysis<'_>,
        readings: &[Readings],
        total: impl Fn(&[u64]) -> Bound,
    ) -> bool {
        let mut found = Vec::new();
        for (&quantity, tracked) in self.tracked.iter().take_while(|_| !analysis.allowance.is_spent()) {
            let (base, steps) = self.sources(analysis, quantity, readings);
            let last = readings.last().and_then(|all| all.get(&quantity)).map(|(bound, _)| bound.unlinked());
            let direct = tracked.first.clone().into_iter().chain(last).reduce(|a, b| a.max(&b)).unwrap_or_default();
            found.push(base.map_or(direct.clone(), |base| base.plus(&total(&steps)).min(&direct)));
        }
        let mut progress = false;
        for (tracked, found) in self.tracked.values_mut().zip(found) {
            progress |= tracked.solved.is_open() && !found.is_open();
            tracked.solved = found.min(&tracked.solved);
            analysis.anchors[tracked.anchor.0 as usize] = tracked.solved.unlinked();
        }
        progress && self.tracked.values().any(|tracked| tracked.solved.is_open() && tracked.solved.cause == self.cause)
    }

    /// The most that any quantity which this one takes from can start at, and their greatest step in each reading.
    fn sources(&self, analysis: &Analysis<'_>, quantity: Quantity, readings: &[Readings]) -> (Option<Bound>, Vec<u64>) {
        let (mut starts, mut steps) = (Vec::new(), vec![0; readings.len()]);
        let (mut seen, mut pending) = (BTreeSet::from([quantity]), vec![quantity]);
        while let Some(source) = pending.pop() {
            analysis.allowance.spend(readings.len());
            starts.extend(self.tracked.get(&source).and_then(|tracked| tracked.first.clone()));
            for (step, (bound, _)) in
                steps.iter_mut().zip(readings).filter_map(|(step, all)| Some((step, all.get(&source)?)))
            {
                starts.extend(bound.floor());
                for term in bound.terms() {
                    let Some(&next) = self.quantities.get(&term.anchor) else {
                        let most = analysis.anchors[term.anchor.0 as usize].offset(term.step).min(&bound.unlinked());
                        starts.push(most.linked(term.anchor, term.step));
                        continue;
                    };
                    *step = (*step).max(term.step.max(0) as u64);
                    pending.extend(seen.insert(next).then_some(next));
                }
            }
        }
        (starts.into_iter().reduce(|a, b| a.max(&b)), steps)
    }

    /// Puts what has been solved into a header: with anchors for another round, or without for the last.
    pub fn apply(&self, header: &mut State, entry: &State, anchored: bool) {
        header.visit_written(entry, |quantity, bound, _| {
            if let Some(Tracked { anchor, solved, .. }) = self.tracked.get(&quantity) {
                *bound = if anchored { solved.linked(*anchor, 0) } else { solved.clone() };
            }
        });
    }
}
