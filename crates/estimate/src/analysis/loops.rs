//! Loops of every kind: a state that holds at the start of any pass is found, and then one pass stands for them all.

use std::collections::BTreeMap;
use std::rc::Rc;

use tollgate_ir::{BlockId, MIN_PROBABILITY, Span};

use super::Analysis;
use super::classes::Classes;
use super::containers::sole;
use super::growth::{self, Growth};
use crate::domain::{Address, Bound, Heap, Kind, Object, State, Value};
use crate::ledger::{Aim, Cost};
use crate::outline::USUAL_SIZE;
use crate::reason::{Cause, Reason};

/// The passes that are followed one by one when no rule for their growth is found: enough to halve any int to nothing.
const MOST_UNROLLED: u64 = 66;

/// The same, while the allowance is ample.
const MOST_UNROLLED_AT_LEISURE: u64 = 1024;

/// Where a path goes. Blocks come first, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Block(BlockId),
    /// To the start of the next pass.
    Again,
    /// The same, by one of several ways that are kept apart.
    Way(usize),
    /// On from a loop that has run out of items.
    Done,
    Return,
    /// Out of the function, with an error.
    Escape,
}

pub(super) type Exits = BTreeMap<Target, State>;

/// What is wanted of one pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Focus {
    Any,
    /// Only the items that are no longer than this.
    Shorter(u64),
    /// Only the keys that are no longer than this, and whose values are not.
    ShorterEntry(u64),
    /// Only the items that hold no list which is longer than this.
    HoldingShorter(u64),
    /// The same, for the strings that they hold.
    HoldingShorterText(u64),
    /// Only the item at this position of a table.
    At(u32),
    /// Only the ways round a `while`, each by itself.
    Ways,
}

/// Runs one pass.
pub(super) type Body<'a, 'b> = dyn FnMut(&mut Analysis<'b>, State, Focus) -> Exits + 'a;

/// What a loop walks.
pub(super) struct Course {
    /// The most passes, unless it is a `while`.
    pub passes: Option<Bound>,
    /// For a `while` that halves an interval, the most passes that go round again.
    pub halvings: Option<u64>,
    /// The containers whose items it takes, or the map each of whose keys it takes once.
    pub source: Value,
    /// In the second case, what it takes the keys from: the map itself or a list of them.
    pub keys: Option<Value>,
    pub span: Span,
}

impl Course {
    /// A walk over the items of `source`, or with `maps_give_keys`, over its keys if it is a map.
    pub fn over(analysis: &Analysis<'_>, heap: &Heap, source: &Value, maps_give_keys: bool, span: Span) -> Self {
        let passes = Some(analysis.len_of(heap, source));
        let is_map = heap.each(Kind::Map, source).next().is_some();
        let keyed = match sole(heap, source).filter(|_| source.text.is_none() && source.range.is_none()) {
            Some(map) if is_map => maps_give_keys.then(|| map.into()),
            Some(list) => heap.get(list).and_then(|list| list.keys_of).map(Value::from),
            None => None,
        };
        let is_worth_keys =
            |map: &Object| map.share.lengths.is_some() && !analysis.longest(heap, &map.contents()).is_zero();
        let keyed = keyed.filter(|map| sole(heap, map).is_some() && heap.each(Kind::Map, map).any(is_worth_keys));
        let items = if is_map && maps_give_keys { Value::never() } else { source.clone() };
        Self {
            passes,
            halvings: None,
            keys: keyed.is_some().then(|| source.clone()),
            source: keyed.unwrap_or(items),
            span,
        }
    }
}

struct Pass {
    /// The state that goes round again, with all that the pass made merged into the summaries.
    back: Option<State>,
    exits: Exits,
}

/// One loop while it is analysed.
struct Run<'a, 'b, 'c> {
    analysis: &'a mut Analysis<'b>,
    body: &'a mut Body<'c, 'b>,
    course: &'a Course,
    /// The state before the first pass, at no cost.
    entry: State,
    /// The object that stands for all that earlier passes made at each site.
    summaries: BTreeMap<(u64, Kind), Address>,
    /// For the expected cost, the length that items are taken to have.
    usual_focus: Focus,
}

impl<'b> Analysis<'b> {
    pub(super) fn leave(&mut self, exits: &mut Exits, target: Target, state: State) {
        let mut known = exits.remove(&target);
        self.join(&mut known, state);
        exits.extend(known.map(|state| (target, state)));
    }

    /// Every way out of a loop.
    pub(super) fn repeat(&mut self, mut entry: State, course: &Course, body: &mut Body<'_, 'b>) -> Exits {
        let (before, debts) = (std::mem::replace(&mut entry.cost, Cost::FREE), std::mem::take(&mut entry.debts));
        // Locals that hold the same value now may differ after a pass.
        self.allowance.spend(1 + entry.locals.len());
        entry.locals.iter_mut().for_each(|(_, value)| *value = Rc::new(Value::clone(value)));
        let mut run = Run { analysis: self, body, course, entry, summaries: BTreeMap::new(), usual_focus: Focus::Any };
        let mut exits = crate::with_stack(|| run.exits());
        for state in exits.values_mut() {
            let cost = self.ledger.then(before, state.cost, 1.0, course.span, Cause::TOO_LARGE);
            state.cost = Cost { mass: before.mass * state.cost.mass, ..cost };
            debts.iter().for_each(|(&thunk, &debt)| state.owe(thunk, debt));
        }
        exits
    }
}

impl Run<'_, '_, '_> {
    fn exits(&mut self) -> Exits {
        let course = self.course;
        let mut passes = course.passes.clone().map(|passes| self.analysis.usual(passes));
        if self.analysis.aim == Aim::Typical {
            let heap = &self.entry.heap;
            let classes = passes.as_ref().and_then(|passes| self.analysis.classes(course, heap, heap, passes));
            self.usual_focus = classes.map_or(Focus::Any, |classes| classes.mean());
        }
        if passes.as_ref().is_some_and(|passes| passes.size() <= 1) || self.walks_a_table() {
            return self.unrolled(passes.as_ref().map(Bound::size)).unwrap_or_default();
        }

        let cause = self.analysis.reasons.cause(Reason::Growth(course.span));
        let (mut growth, mut header) = (Growth::new(self.analysis, passes.is_none(), cause), self.entry.clone());
        let mut pass = self.pass(&header, Focus::Any);
        while pass.back.as_ref().is_some_and(|back| growth.widen(self.analysis, &mut header, back)) {
            pass = self.pass(&header, Focus::Any);
        }
        if passes.is_none() {
            passes = pass.back.as_ref().map_or(Some(Bound::ZERO), |back| self.counted(&growth, &header, back));
        }
        if passes.is_none()
            && let Some(exits) = self.unrolled(None)
        {
            return exits;
        }
        let passes = passes.unwrap_or_else(|| {
            let cause = self.analysis.reasons.cause(Reason::NoCounter(course.span));
            self.analysis.obstacle.get_or_insert(cause);
            Bound::open(cause)
        });

        if !growth.is_empty() {
            while self.limit_growth(&mut growth, &header, &pass, &passes) {
                growth.apply(&mut header, &self.entry, true);
                pass = self.pass(&header, Focus::Any);
            }
            if course.passes.is_some() && passes.size() <= MOST_UNROLLED / 4 && growth.lost_a_length() {
                return self.unrolled(Some(passes.size())).unwrap_or_default();
            }
            growth.apply(&mut header, &self.entry, false);
            pass = self.pass(&header, Focus::Any);
        }
        self.priced(header, pass, &passes)
    }

    /// Whether the source is a short list literal of numbers, records or the like, which differ too much to be taken
    /// together.
    fn walks_a_table(&self) -> bool {
        let (heap, source) = (&self.entry.heap, &self.course.source);
        let is_table =
            |list: &Object| !list.parts.is_empty() && (list.items.number.is_some() || !list.items.atoms.is_empty());
        self.analysis.allowance.is_ample()
            && self.course.keys.is_none()
            && sole(heap, source).is_some_and(|list| *source == list.into())
            && heap.each(Kind::List, source).any(is_table)
    }

    /// The most passes of a `while` that go round again, if something counts them.
    fn counted(&mut self, growth: &Growth, header: &State, back: &State) -> Option<Bound> {
        let by_one = growth.count(&[growth::read(back, &self.entry)]);
        let known = by_one.into_iter().chain(self.course.halvings.map(Bound::count)).reduce(|a, b| a.min(&b));
        if known.as_ref().is_some_and(|known| !known.is_open()) {
            return known;
        }
        // Each way round may have a counter of its own, or set a flag that makes it the last.
        let mut readings = Vec::new();
        for way in self.run_body(header.clone(), Focus::Ways).into_values() {
            self.analysis.allowance.spend(way.locals.len() + way.heap.len() / 4);
            let reading = growth::read(&way, &self.entry);
            if self.run_body(way, Focus::Any).contains_key(&Target::Again) {
                readings.push(reading);
            }
        }
        growth.count(&readings).map(|passes| passes.offset(1)).or(known)
    }

    fn limit_growth(&mut self, growth: &mut Growth, header: &State, pass: &Pass, passes: &Bound) -> bool {
        let classes = pass.back.as_ref().and_then(|back| self.worst_classes(back, passes));
        let shorter = classes.iter().flat_map(Classes::shorter);
        let shorter: Vec<_> = shorter.map(|focus| self.pass(header, focus).back).collect();
        let read = |back: &Option<State>| back.as_ref().map(|back| growth::read(back, &self.entry)).unwrap_or_default();
        let readings: Vec<_> = shorter.iter().chain([&pass.back]).map(read).collect();
        let passes = self.analysis.usual(passes.clone());
        growth.solve(self.analysis, &readings, |steps| {
            let apart = passes.times(&Bound::count(steps.iter().copied().max().unwrap_or(0)));
            let each: Vec<_> = steps.iter().map(|&step| step as f64).collect();
            classes.as_ref().map_or(apart.clone(), |classes| apart.min(&Bound::count(classes.most(&each) as u64)))
        })
    }

    /// Follows the passes one by one: so many, or for a `while` until it must end, if that is soon.
    fn unrolled(&mut self, passes: Option<u64>) -> Option<Exits> {
        let (mut all, mut state) = (Exits::new(), self.entry.clone());
        let is_table = self.walks_a_table();
        for pass in 0..passes.unwrap_or(MOST_UNROLLED_AT_LEISURE) {
            if passes.is_none() && pass >= MOST_UNROLLED && !self.analysis.allowance.is_ample() {
                return None;
            }
            if passes.is_some() && self.analysis.aim == Aim::Worst {
                self.analysis.leave(&mut all, Target::Done, state.clone());
            }
            let mut exits = self.run_body(state.clone(), if is_table { Focus::At(pass as u32) } else { Focus::Any });
            let again = exits.remove(&Target::Again);
            exits.into_iter().for_each(|(target, state)| self.analysis.leave(&mut all, target, state));
            let Some(again) = again else {
                if passes.is_some() && pass == 0 && !all.contains_key(&Target::Done) {
                    all.insert(Target::Done, State { cost: Cost { mass: MIN_PROBABILITY, ..state.cost }, ..state });
                }
                return Some(all);
            };
            if passes.is_none() && again.locals == state.locals && again.heap == state.heap {
                return None;
            }
            state = again;
        }
        passes.map(|_| {
            self.analysis.leave(&mut all, Target::Done, state);
            all
        })
    }

    fn run_body(&mut self, state: State, focus: Focus) -> Exits {
        self.analysis.allowance.spend(1 + state.locals.len() / 8);
        if self.analysis.allowance.is_spent() {
            return Exits::new();
        }
        let focus = if focus == Focus::Any { self.usual_focus } else { focus };
        let mut exits = (self.body)(self.analysis, state, focus);
        if let Some(again) = exits.get_mut(&Target::Again) {
            again.locals.retain(|local| self.entry.locals.get(local).is_some());
        }
        exits
    }

    fn pass(&mut self, header: &State, focus: Focus) -> Pass {
        let first_made = self.analysis.next_address;
        let mut exits = self.run_body(header.clone(), focus);
        Pass { back: exits.remove(&Target::Again).map(|back| self.summarised(back, header, first_made)), exits }
    }

    /// Merges what a pass has made into the summaries, and drops what nothing refers to.
    fn summarised(&mut self, mut back: State, header: &State, first_made: Address) -> State {
        let analysis = &mut *self.analysis;
        analysis.settle_debts(&mut back, first_made);
        analysis.allowance.spend(back.heap.len() / 16);
        let made = back.heap.clone();
        back.heap.truncate(first_made);
        let mut holders = back.heap.written_since(&header.heap);
        let is_new = |address: &Address| *address >= first_made;
        holders.retain(|(_, object)| object.held().flat_map(Value::addresses).any(|held| is_new(&held)));
        let mut pending: Vec<_> =
            holders.iter().flat_map(|(_, object)| object.held().flat_map(Value::addresses)).collect();
        back.locals.iter_mut().for_each(|(_, value)| pending.extend(value.addresses()));
        let mut renamed = BTreeMap::new();
        while let Some(address) = pending.pop() {
            if let Some(object) = made.get(address).filter(|_| is_new(&address) && !renamed.contains_key(&address)) {
                let summary = *self.summaries.entry((object.site, object.kind)).or_insert_with(|| analysis.reserve());
                renamed.insert(address, summary);
                pending.extend(object.held().flat_map(Value::addresses));
            }
        }
        let rename = |address| renamed.get(&address).copied().unwrap_or(address);
        for (_, value) in back.locals.iter_mut().filter(|(_, value)| value.addresses().any(|held| is_new(&held))) {
            Rc::make_mut(value).rename(rename);
        }
        for (address, holder) in holders {
            let mut holder = Rc::unwrap_or_clone(holder);
            holder.held_mut().for_each(|held| held.rename(rename));
            analysis.write(&mut back, address, holder);
        }
        for (summary, object) in renamed.iter().filter_map(|(&address, &summary)| Some((summary, made.get(address)?))) {
            let mut object = Object { many: true, ..Object::clone(object) };
            object.held_mut().for_each(|held| held.rename(rename));
            let merged = back.heap.get(summary).map_or(object.clone(), |earlier| earlier.join(&object));
            analysis.write(&mut back, summary, merged);
        }
        back
    }

    fn worst_classes(&self, back: &State, passes: &Bound) -> Option<Classes> {
        let is_wanted = self.analysis.aim == Aim::Worst;
        is_wanted.then(|| self.analysis.classes(self.course, &self.entry.heap, &back.heap, passes)).flatten()
    }

    /// Adds to each way out the passes before it.
    fn priced(&mut self, header: State, Pass { back, mut exits }: Pass, passes: &Bound) -> Exits {
        let (span, is_while) = (self.course.span, self.course.passes.is_none());
        let each = back.as_ref().map_or(Cost { mass: 0.0, ..Cost::FREE }, |back| back.cost);
        let odds = self.odds(each.mass, passes, exits.values().map(|exit| exit.cost.mass).sum());
        let mut all = self.analysis.ledger.then(Cost::FREE, each, odds.passes, span, passes.cause);
        if let Some(classes) = back.as_ref().and_then(|back| self.worst_classes(back, passes)) {
            let shorter =
                classes.shorter().map(|focus| self.pass(&header, focus).back.map_or(0.0, |back| back.cost.units));
            let units = classes.most(&shorter.chain([each.units]).collect::<Vec<_>>());
            all = self.analysis.ledger.reduced(all, if units.is_nan() { f64::INFINITY } else { units }, span);
        }
        let ledger = &mut self.analysis.ledger;
        let some = ledger.then(Cost::FREE, each, odds.passes_before_exit, span, passes.cause);
        let some = if some.units > all.units { all } else { some };
        for exit in exits.values_mut() {
            exit.cost = Cost {
                mass: exit.cost.mass * odds.exit_scale,
                ..ledger.then(some, exit.cost, 1.0, span, Cause::TOO_LARGE)
            };
        }
        if !is_while {
            exits.insert(Target::Done, State { cost: Cost { mass: odds.finishing, ..all }, ..header });
        } else if back.is_some() {
            // A pass that fails may have gone most of the way round, and an endless loop has no other way out.
            let cost = Cost { mass: odds.finishing, ..ledger.then(all, each, 1.0, span, Cause::TOO_LARGE) };
            let value = crate::domain::Kinds::ABSENT.into();
            self.analysis.leave(&mut exits, Target::Escape, State { cost, value, ..header });
        }
        for (&thunk, &debt) in back.iter().flat_map(|back| &back.debts) {
            exits.values_mut().for_each(|exit| exit.owe(thunk, debt));
        }
        exits
    }

    /// `again` is the chance that a pass goes round, and `leaving` that it takes some other way.
    fn odds(&self, again: f64, passes: &Bound, leaving: f64) -> Odds {
        let is_while = self.course.passes.is_none();
        let most = passes.limit().map(|passes| passes as f64);
        if self.analysis.aim == Aim::Worst {
            let passes = most.unwrap_or(f64::INFINITY);
            return Odds {
                passes,
                passes_before_exit: if is_while { passes } else { passes - 1.0 },
                finishing: 1.0,
                exit_scale: 1.0,
            };
        }
        let again = again.min(1.0 - MIN_PROBABILITY * MIN_PROBABILITY);
        if is_while {
            let passes = most.unwrap_or(if leaving > 0.0 {
                f64::min(again / (1.0 - again), USUAL_SIZE as f64)
            } else {
                1.0 / MIN_PROBABILITY
            });
            let exit_scale = if leaving > 0.0 { 1.0 / leaving } else { 0.0 };
            return Odds {
                passes,
                passes_before_exit: passes,
                finishing: if leaving > 0.0 { 0.0 } else { 1.0 },
                exit_scale,
            };
        }
        let passes = most.unwrap_or(USUAL_SIZE as f64);
        let finishing = again.powi(passes as i32);
        let begun = (1.0 - finishing) / (1.0 - again);
        let passes_before_exit = ((begun * again - passes * finishing) / (1.0 - finishing)).clamp(0.0, passes - 1.0);
        Odds { passes, passes_before_exit, finishing: finishing.max(MIN_PROBABILITY), exit_scale: begun }
    }
}

/// How a loop ends.
struct Odds {
    /// The passes of a loop that runs to its end, and the chance of that.
    passes: f64,
    finishing: f64,
    /// The whole passes of a loop that is left in the middle of one.
    passes_before_exit: f64,
    /// From the chance of a way out in one pass to its chance in the whole loop.
    exit_scale: f64,
}
