//! Bounds a loop by guessing and then checking.
//!
//! The guess is a state in which sizes and numbers may depend on how far the loop has come: after `xs.push(line)`, that
//! `xs` has as many items as there have been passes, and as many characters as their lines had together. `guess` makes it,
//! and may be as crude or as clever as it likes. [`Analysis::settle`] accepts it only if
//!
//! 1. with no pass made, it covers the state in which the loop is entered, and
//! 2. a pass from it ends in a state that it covers with one more pass made.
//!
//! By induction it then holds at the start of every pass, so that one pass from it stands for them all. A wrong guess
//! loses a bound, and never breaks one.
//!
//! A loop over a short list of known items, or a short one for which no guess is close, is simply run pass by pass.

use std::collections::BTreeMap;
use std::rc::Rc;

use tollgate_cost::Walk;
use tollgate_ir::BlockId;

use super::Analysis;
use super::blocks::{Frame, Paths, Target};
use super::guess::Guesser;
use crate::domain::{
    Bound, Container, Contents, Interval, Kind, Linear, Passes, Rewrite, Role, State, Symbol, Table, Tick, Value,
};
use crate::ledger::Cost;
use crate::reason::Reason;
use crate::stack;

/// The most passes that are run one by one because no guess was close: of a `for`, and of a `while`, which may halve an int.
const MOST_FOR_PASSES: usize = 16;
const MOST_WHILE_PASSES: usize = 66;

/// The most passes over known items that are run one by one, multiplied by those of the loops around.
const MOST_KNOWN_PASSES: usize = 256;

/// What a loop does in each pass.
#[derive(Clone)]
pub(super) enum Body<'a> {
    /// The blocks from a header to a last one.
    Blocks(Frame<'a>, BlockId, BlockId),
    /// A builtin's call of a function.
    Callback(Walk, Value),
    /// Any call that a host may make.
    HostCall(crate::Call<'a>),
}

/// The loops that are being analysed.
#[derive(Default)]
pub(super) struct OpenLoops {
    /// Those whose item is different in each pass, with the identity of that item.
    pub distinct: Vec<(Tick, Passes)>,
    /// The passes of each that is being run pass by pass.
    unrolled: Vec<usize>,
}

/// What a `for` or a builtin goes through.
pub(super) struct Course {
    source: Value,
    /// Whether it takes the keys of a map and the characters of a string, as a `for` does.
    is_for: bool,
    /// The first item, if each is one more than the last.
    first: Option<Interval>,
    /// Its items, as they were when the source had this version.
    pub list: Rc<Container>,
    pub version: Option<Tick>,
}

impl Course {
    pub fn new(analysis: &Analysis<'_>, state: &State, source: Value, is_for: bool, first: Option<Interval>) -> Self {
        Self {
            list: analysis.walked(state, &source, is_for),
            version: analysis.version(state, &source),
            source,
            is_for,
            first,
        }
    }

    /// The item of the pass of this index, which is `unchanged` unless the source has been written to. Its length cannot
    /// have changed, since that is an error.
    fn item(&self, analysis: &Analysis<'_>, state: &State, unchanged: &Value, index: &Interval) -> Value {
        if let Some((first, own)) = self.first.as_ref().zip(unchanged.ints()) {
            Value::int(first.plus(index).meet(&own)).with_identity(unchanged.identity)
        } else if self.version.is_some() && analysis.version(state, &self.source) == self.version {
            unchanged.clone()
        } else {
            analysis.identified(analysis.walked(state, &self.source, self.is_for).any_item(analysis.context))
        }
    }
}

/// A guess that has been accepted.
pub(super) struct Settled {
    /// The state in which the loop was entered, with nothing spent or owed.
    pub base: State,
    pub guess: State,
    passes: Passes,
    /// The paths of one pass from the guess.
    ends: Paths,
    /// Whether something that had a limit has none in the guess.
    is_vague: bool,
}

fn is_of(passes: &Passes, symbol: &Symbol) -> bool {
    symbol.scope == passes.start
}

/// What a bound of a guess says once this pass is over too.
pub(super) fn one_pass_on(bound: &Bound, passes: &Passes) -> Bound {
    bound.substituted(|symbol| {
        let Role::Sum(summed) = &symbol.role else { return None };
        let more = summed.as_ref().map_or(Bound::ONE, Bound::of);
        is_of(passes, symbol).then(|| Bound::of(symbol).form().plus(&more.form(), 1.0))
    })
}

impl<'a> Analysis<'a> {
    pub(super) async fn pass(&self, body: &Body<'a>, state: State, item: Value, apart: bool) -> Paths {
        let (place, earlier) = (self.place.get(), self.thrown.take());
        let paths = self.stack.call(self.shared().pass_in_frame(body.clone(), state, item, apart)).await;
        self.place.set(place);
        self.thrown.replace(earlier);
        paths
    }

    fn pass_in_frame(
        self: Rc<Self>,
        body: Body<'a>,
        state: State,
        item: Value,
        apart: bool,
    ) -> stack::Frame<'a, Paths> {
        Box::pin(async move {
            match &body {
                Body::Blocks(frame, header, last) => {
                    self.pass_of_blocks((frame, *header, *last), state, item, apart).await
                }
                Body::Callback(walk, function) => Box::pin(self.pass_of_walk(*walk, function, state, item)).await,
                Body::HostCall(call) => Box::pin(self.any_call_from_host(state, *call)).await,
            }
        })
    }

    /// A guess as a state to run: with its numbers worked out, and its variables ready to be tested.
    pub(super) fn head(&self, guess: &State, base: &State, how: &Rewrite<'_>) -> State {
        let mut state = guess.rewritten(base, how, self.context);
        for key in state.locals.differences(&base.locals) {
            let local = state.locals.get(key).cloned();
            local.into_iter().for_each(|local| state.locals.set(key, self.identified(local)));
        }
        state
    }

    /// Finds a state that holds at the start of each of at most `count` passes.
    pub(super) async fn settle(
        &self,
        entry: &State,
        body: &Body<'a>,
        count: &Bound,
        course: Option<&Course>,
    ) -> Settled {
        let (context, passes) = (self.context, Passes::new(self.context, count));
        let (start, index) = (passes.start, Bound::of(&passes.index));
        let index = Interval {
            down: Bound::new(0.0, Some(Linear::default().plus(&index.form(), -1.0)), index.causes.clone()),
            up: index,
        };
        let opened = course.map_or(Value::null(), |course| self.identified(self.open(entry, &passes, &course.list).1));
        let is_distinct = course.is_some_and(|course| course.list.distinct);
        self.loops.borrow_mut().distinct.extend(is_distinct.then(|| (opened.identity, passes.clone())));

        let base = State {
            value: Value::never(),
            witness: None,
            cost: Cost::default(),
            debts: Table::default(),
            ..entry.clone()
        };
        let (mut guess, mut guesser, mut homes) = (base.clone(), Guesser::new(self, &passes), BTreeMap::new());
        let ends = loop {
            let head = self.head(&guess, &base, &Rewrite::new(start, Bound::tightened));
            let item = course.map_or(Value::null(), |course| course.item(self, &head, &opened, &index));
            let ends = if item.is_never() { Paths::new() } else { self.pass(body, head, item, false).await };
            let next = ends.get(&Target::Again).map(|again| {
                let locals = again.locals.common(&base.locals, |own, _| own.clone());
                let again = State { locals, value: Value::never(), ..again.clone() };
                again.folded(&base, start, &mut homes, Rewrite::leaving(start + 1), context)
            });
            let at = |how: &dyn Fn(&Bound) -> Bound| guess.rewritten(&base, &Rewrite::new(start, how), context);
            let holds_at_first = at(&|bound| bound.substituted(|symbol| is_of(&passes, symbol).then(Linear::default)));
            let is_kept = |next: &State| at(&|bound| one_pass_on(bound, &passes)).covers(next, start, context);
            if holds_at_first.covers(&base, start, context) && next.as_ref().is_none_or(is_kept) || !context.step(8) {
                break ends;
            }
            // A share changes from one pass to the next, so no guess may name one.
            let is_share = |symbol: &Symbol| is_of(&passes, symbol) && !matches!(symbol.role, Role::Sum(_));
            let wider = guesser.widen(&guess, next.as_ref().unwrap_or(&base));
            guess = wider.rewritten(&base, &Rewrite::new(start, |bound| bound.without(is_share)), context);
        };
        self.loops.borrow_mut().distinct.pop_if(|_| is_distinct);
        let is_vague = guesser.is_vague;
        Settled { base, guess, passes, ends, is_vague }
    }

    /// The paths out of a loop, from the pass that stands for them all. `rest` is where a run goes that has made every
    /// pass.
    pub(super) fn conclude(&self, entry: &State, settled: Settled, rest: Option<Target>) -> Paths {
        let (Settled { base, guess, mut passes, mut ends, .. }, context) = (settled, self.context);
        let (start, mut again) = (passes.start, ends.remove(&Target::Again));
        again.iter_mut().for_each(|again| self.settle_debts(again, start));
        match &again {
            None => passes.count = passes.count.capped(1.0),
            // Each pass that goes round has its witness, and one more may begin.
            Some(State { witness: Some(witness), .. }) => {
                passes.count = passes.count.min(&passes.sum(witness).offset(1.0))
            }
            Some(_) => {}
        }
        let round = again.as_ref().map_or(Cost::default(), |again| again.cost.clone());
        let total = |passes: &Passes, each: &Bound| self.placed(passes.sum(each));
        let after = |mut state: State, cost: &Cost| {
            [Some(entry), again.as_ref()].into_iter().flatten().for_each(|other| self.take_debts(&mut state, other));
            State {
                cost: self.ledger.then(&entry.cost, cost),
                witness: entry.witness.clone(),
                facts: entry.facts.clone(),
                ..state
            }
        };
        let (mut paths, times) = (Paths::new(), passes.count.mean());
        let earlier = Passes { count: passes.count.offset(-1.0).natural(), ..passes.clone() };
        for (target, end) in ends {
            let rounds = self.ledger.repeated(
                &round,
                (times - 1.0).max(0.0),
                Some(&earlier.count),
                total(&earlier, &round.units),
            );
            let apart = rounds.units.plus(&end.cost.units.eliminated(start));
            let mut cost = self.ledger.then(&rounds, &end.cost);
            cost.units = total(&passes, &round.units.max(&end.cost.units)).min(&apart);
            let end = self.head(&end.resolved(&base, context), &base, &Rewrite::leaving(start));
            paths.insert(target, after(end, &cost));
        }
        if let Some(target) = rest {
            let made = Bound::of(&context.size(None, &passes.count, times, Role::Plain));
            let how = |bound: &Bound| {
                let bound =
                    bound.substituted(|symbol| (symbol.id == passes.index.id).then(|| made.form().into_owned()));
                bound.eliminated(start).tightened()
            };
            let cost = self.ledger.repeated(&round, times, Some(&passes.count), total(&passes, &round.units));
            paths.insert(target, after(self.head(&guess, &base, &Rewrite::new(start, how)), &cost));
        }
        paths
    }

    /// Runs at most so many passes one by one. What would then go round again is left under [`Target::Again`].
    async fn unroll(&self, mut state: State, body: &Body<'a>, count: usize, course: Option<&Course>) -> Paths {
        let mut paths = Paths::new();
        self.loops.borrow_mut().unrolled.push(count);
        for index in 0..=count {
            let mut item = Value::null();
            if let Some(course) = course {
                let unchanged = self.identified(course.list.at(index as u32).without(crate::domain::Kinds::ABSENT));
                if index < count {
                    item = course.item(self, &state, &state.resolve(&unchanged), &Interval::point(index as f64));
                }
                if index == count || item.is_never() || course.list.len.low() <= index as f64 {
                    let odds = if index == count || item.is_never() { 1.0 } else { 1.0 / count as f64 };
                    self.leave(
                        &mut paths,
                        Target::Done,
                        State { cost: self.ledger.way(&state.cost, odds), ..state.clone() },
                    );
                }
            } else if index == count {
                paths.insert(Target::Again, state.clone());
            }
            if index == count || item.is_never() {
                break;
            }
            let mut ends = self.pass(body, state, item, false).await;
            let again = ends.remove(&Target::Again);
            ends.into_iter().for_each(|(target, end)| self.leave(&mut paths, target, end));
            let Some(again) = again else { break };
            state = again;
        }
        self.loops.borrow_mut().unrolled.pop();
        paths
    }

    /// A loop with a pass for each item of something.
    pub(super) async fn repeat_for(&self, entry: State, body: &Body<'a>, course: &Course) -> Paths {
        let (list, allowance) = (&course.list, &self.context.allowance);
        let around =
            self.loops.borrow().unrolled.iter().fold(1, |all: usize, &passes| all.saturating_mul(passes.max(1)));
        let is_few =
            |passes: usize| passes <= 1 || allowance.is_ample() && around.saturating_mul(passes) <= MOST_KNOWN_PASSES;
        let count = list.len.up.count().try_into().unwrap_or(usize::MAX);
        if list.kind == Kind::List && list.is_itemised() && is_few(count) || count == 0 {
            return self.unroll(entry, body, count, Some(course)).await;
        }
        let settled = self.settle(&entry, body, &list.len.up, Some(course)).await;
        if settled.is_vague && count <= MOST_FOR_PASSES && is_few(count) {
            return self.unroll(entry, body, count, Some(course)).await;
        }
        let can_finish = settled.ends.contains_key(&Target::Again) || list.len.low() <= 0.0 || settled.ends.is_empty();
        self.conclude(&entry, settled, can_finish.then_some(Target::Done))
    }

    /// A loop that goes on until its body leaves it.
    pub(super) async fn repeat_while(&self, entry: State, body: &Body<'a>) -> Paths {
        let endless = self.context.cause(Reason::NoCounter(self.place.get().span));
        let mut settled = self.settle(&entry, body, &Bound::open(endless.clone()), None).await;
        let rank = Box::pin(self.rank(body, &settled)).await;
        let is_few = rank.rounds.is_open() || rank.is_geometric && rank.rounds.most < MOST_WHILE_PASSES as f64;
        if is_few && self.context.allowance.is_ample() && self.loops.borrow().unrolled.len() < 3 {
            let count = rank.rounds.offset(1.0).count().min(MOST_WHILE_PASSES as u64);
            let mut paths = self.unroll(entry.clone(), body, count as usize, None).await;
            let again = paths.remove(&Target::Again);
            if again.is_none() || !rank.rounds.is_open() {
                // No run goes round once more, but one may fail on the way.
                paths.extend(again.map(|again| (Target::Cut, again)));
                return paths;
            }
        }
        if !rank.rounds.is_open() || !rank.rounds.causes.is_empty() {
            settled = self.settle(&entry, body, &rank.rounds.offset(1.0), None).await;
        }
        self.conclude(&entry, settled, Some(Target::Cut))
    }

    /// The items that a `for`, or else a builtin, takes from a value.
    fn walked(&self, state: &State, source: &Value, is_for: bool) -> Rc<Container> {
        let context = self.context;
        let of_map = self.contents(state, source, Kind::Map).map(|map| match is_for {
            true => self.keys_of(&map),
            false => map.selection(map.len.clone(), context),
        });
        let of_text = source
            .text
            .as_ref()
            .filter(|_| is_for)
            .map(|text| Contents::list(text.chars.clone(), text.character().into()));
        let lists = self
            .sequence(state, source)
            .into_iter()
            .chain(of_map.into_iter().chain(of_text).map(|list| list.seal(context)));
        self.any_container(lists).unwrap_or_else(|| Contents::default().seal(context))
    }
}

impl Settled {
    pub fn start(&self) -> Tick {
        self.passes.start
    }
}
