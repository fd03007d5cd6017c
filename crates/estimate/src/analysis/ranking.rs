//! Counts the passes of a `while`, by finding something that each pass uses up.
//!
//! Each number or length that the loop changes is given an *anchor*: a symbol for its value when the pass begins. The pass
//! is then run with the ways through it kept apart. A test such as `i < n` leaves the fact that `n - i - 1` is not
//! negative, and any such form may serve as a *measure*. The way *consumes* a measure if it has it as a fact and ends with
//! it lower, by a fixed step or a fixed ratio. A measure counts only if no way can raise it. If every way consumes one
//! that counts, there are no more rounds than the measures allow between them.

use std::rc::Rc;

use super::Analysis;
use super::blocks::Target;
use super::loops::{Body, Settled};
use crate::domain::{
    Atom, Bound, Contents, Interval, Kind, Kinds, Linear, Object, Rewrite, Role, State, Symbol, Text, Tick, Value,
};
use crate::reason::Causes;

/// The most anchors and measures that are tried.
const MOST_ANCHORS: usize = 32;
const MOST_MEASURES: usize = 16;

/// The ratios that a measure may shrink by. Each is exact as a float.
const RATIOS: [f64; 3] = [0.5, 0.9375, 1.0];

/// The most rounds that a ratio is followed for, which takes any float to below one.
const MOST_GEOMETRIC_ROUNDS: usize = 12_000;

pub(super) struct Rank {
    /// How often the loop can go round. If that is open, its causes are the limits that were missing, if any.
    pub rounds: Bound,
    /// Whether it rests on a ratio, which may well be smaller than the one that was tried.
    pub is_geometric: bool,
}

/// Where a number or a length is kept.
#[derive(Clone, Copy)]
enum Spot {
    Local(u32),
    /// The length of an object.
    Len(Tick),
    /// The value of a cell, or a part of another object.
    Held(Tick, Option<u32>),
}

/// The number or the length that a value is sure to have.
fn quantity(value: &Value) -> Option<Interval> {
    match (&value.number, &value.text, value.sole()) {
        (Some(number), ..) if value.is_only(Kinds::NUMBER.without(Kinds::NAN)) => Some(Interval::clone(number)),
        (_, Some(text), _) if value.is_only_text() => Some(text.chars.clone()),
        (.., Some(Atom::Frozen(container))) if matches!(container.kind, Kind::List | Kind::Map) => {
            Some(container.len.clone())
        }
        _ => None,
    }
}

impl Spot {
    fn read(self, state: &State) -> Option<Value> {
        let body = |address| state.heap.get(address).filter(|it| it.is_single() && state.chaos.is_none())?.body();
        Some(state.resolve(&match self {
            Self::Local(key) => state.locals.get(key)?.clone(),
            Self::Len(address) => Rc::clone(body(address)?).into(),
            Self::Held(address, None) => body(address).filter(|body| body.kind == Kind::Cell)?.items.clone(),
            Self::Held(address, Some(key)) => body(address)?.part(key)?.clone(),
        }))
    }
}

struct Anchor {
    spot: Spot,
    symbol: Rc<Symbol>,
}

/// A bound on a measure in a state.
fn measured(measure: &Linear, anchors: &[Anchor], state: &State) -> Option<Bound> {
    measure.terms.iter().try_fold(Bound::at(measure.constant), |sum, (symbol, coefficient)| {
        let Some(anchor) = anchors.iter().find(|anchor| anchor.symbol.id == symbol.id) else {
            let term = Linear::default().plus(&Bound::of(symbol).form(), *coefficient);
            return Some(sum.plus(&Bound::new(f64::INFINITY, Some(term), symbol.upper.causes.clone())));
        };
        let now = quantity(&anchor.spot.read(state)?)?;
        Some(sum.plus(&if *coefficient > 0.0 { now.up } else { now.down }.scaled(coefficient.abs())))
    })
}

/// How often a measure that starts within `first` can be at least zero, if each time it goes from `m` to at most
/// `ratio × m + step`.
fn rounds(first: &Bound, ratio: f64, step: f64, grain: Option<f64>) -> Option<Bound> {
    if step >= 0.0 {
        None
    } else if ratio == 1.0 || first.is_open() {
        Some(first.divided(-step).offset(1.0).natural().floor())
    } else {
        let whole =
            |measure: Bound| grain.map_or(measure.clone(), |grain| measure.divided(grain).floor().scaled(grain));
        let values = std::iter::successors(Some(first.plain()), |last| Some(whole(last.scaled(ratio).offset(step))));
        values.take(MOST_GEOMETRIC_ROUNDS).position(|measure| measure.most < 0.0).map(Bound::from)
    }
}

impl<'a> Analysis<'a> {
    /// Has a spot hold exactly a new anchor.
    fn anchor(&self, state: &mut State, spot: Spot) -> Option<Anchor> {
        let (context, old) = (self.context, spot.read(state)?);
        let range = quantity(&old)?;
        let symbol = context.symbol(None, range.up.plain(), 0.0, Role::Anchor);
        let symbol = Rc::new(Symbol { least: range.low(), is_whole: !old.may_be(Kinds::FRACTION), ..symbol });
        let down =
            Bound { linear: Some(Rc::new(Linear::default().plus(&Bound::of(&symbol).form(), -1.0))), ..range.down };
        let exact = Interval { up: Bound::of(&symbol), down };
        let new = self.identified(match (&old.text, old.sole()) {
            (Some(text), _) => Text { chars: exact, ..Text::clone(text) }.into(),
            (_, Some(Atom::Frozen(container))) => {
                Contents { len: exact, ..Contents::clone(container) }.seal(context).into()
            }
            _ => Value::number(old.kinds, exact),
        });
        let (Spot::Len(address) | Spot::Held(address, _)) = spot else {
            let Spot::Local(key) = spot else { return None };
            state.locals.set(key, new);
            return Some(Anchor { spot, symbol });
        };
        let mut body = Contents::clone(state.heap.get(address)?.body()?);
        match spot {
            Spot::Held(_, Some(key)) => body.set_part(key, new),
            Spot::Held(_, None) => body.items = new,
            _ => body.len = quantity(&new)?,
        }
        state.heap.set(address, Object::new(body.seal(context), Bound::ONE, context));
        Some(Anchor { spot, symbol })
    }

    /// The ways round a loop from a state.
    async fn ways_round(&self, body: &Body<'a>, state: State) -> Vec<State> {
        let ends = self.pass(body, state, Value::null(), true).await;
        ends.into_iter().filter(|(target, _)| matches!(target, Target::Way(_))).map(|(_, way)| way).collect()
    }

    /// How often a loop can go round, given a state that holds at the start of every pass.
    pub(super) async fn rank(&self, body: &Body<'a>, settled: &Settled) -> Rank {
        let (context, base) = (self.context, &settled.base);
        let mut head = self.head(
            &settled.guess,
            base,
            &Rewrite::new(settled.start(), |it| it.eliminated(settled.start()).tightened()),
        );
        head.facts.clear();
        let mut spots: Vec<_> = head.locals.differences(&base.locals).into_iter().map(Spot::Local).collect();
        // Only an object from before the loop is sure to be the same one in every pass.
        for address in head.heap.differences(&base.heap) {
            let Some(body) = base.heap.get(address).and(head.heap.get(address)).and_then(Object::body) else {
                continue;
            };
            spots.extend([Spot::Len(address), Spot::Held(address, None)]);
            spots.extend(body.parts.iter().map(|part| Spot::Held(address, Some(part.0))));
        }
        let anchors: Vec<_> =
            spots.into_iter().filter_map(|spot| self.anchor(&mut head, spot)).take(MOST_ANCHORS).collect();
        // Any other symbol that the loop has made may stand for something else in each pass.
        let is_passing =
            |symbol: &Symbol| symbol.scope >= settled.start() && anchors.iter().all(|own| own.symbol.id != symbol.id);
        let all_ways = self.ways_round(body, head).await;
        let open_limits = all_ways.iter().flat_map(|way| &way.facts).filter(|fact| fact.linear.is_none());
        let missing = open_limits.fold(Causes::NONE, |all, limit| all.and(&limit.causes));

        // A way after which the loop is sure to be left, as when it sets a flag, is taken at most once.
        let (mut ways, mut last_round) = (Vec::new(), 0.0);
        for way in all_ways {
            let sets_a_flag = way.locals.differences(&base.locals).into_iter().any(|key| {
                base.locals.get(key).is_some() && way.locals.get(key).is_some_and(|now| now.is_only(Kinds::BOOL))
            });
            if sets_a_flag && self.ways_round(body, way.clone()).await.is_empty() {
                last_round = 1.0;
            } else {
                ways.push(way);
            }
        }

        let facts =
            |way: &State| way.facts.iter().filter_map(|fact| fact.without(is_passing).linear).collect::<Vec<_>>();
        let facts: Vec<_> = ways.iter().map(facts).collect();
        let differs_by = |one: &Linear, other: &Linear| {
            Some(one.plus(other, -1.0)).filter(|it| it.terms.is_empty()).map(|it| it.constant)
        };
        let mut measures = Vec::<&Rc<Linear>>::new();
        for fact in facts.iter().flatten().filter(|_| context.step(MOST_MEASURES)) {
            if measures.len() < MOST_MEASURES && !measures.iter().any(|known| differs_by(known, fact) == Some(0.0)) {
                measures.push(fact);
            }
        }
        // Each measure that counts, with the ways that consume it.
        let mut counted = Vec::new();
        for (measure, ratio) in measures.into_iter().flat_map(|measure| RATIOS.map(|ratio| (measure, ratio))) {
            context.allowance.spend(4 * ways.len());
            let (mut consumers, mut step) = (Vec::new(), f64::NEG_INFINITY);
            let is_never_raised = ways.iter().zip(&facts).all(|(way, facts)| {
                let Some(after) = measured(measure, &anchors, way).map(|after| after.without(is_passing)) else {
                    return false;
                };
                let beyond = |ratio: f64| after.form().plus(measure, -ratio).highest();
                let is_fact = facts.iter().any(|fact| differs_by(fact, measure).is_some_and(|more| more <= 0.0));
                consumers.push(is_fact && beyond(ratio) < 0.0);
                if is_fact && beyond(ratio) < 0.0 {
                    step = step.max(beyond(ratio));
                    return true;
                }
                beyond(1.0) <= 0.0
            });
            let first = measured(measure, &anchors, base).filter(|_| is_never_raised && step.is_finite());
            let found = first.and_then(|first| rounds(&first, ratio, step, measure.grain()));
            context
                .allowance
                .spend(found.as_ref().filter(|_| ratio < 1.0).map_or(0, |it| it.count().min(1 << 14) as usize));
            counted.extend(found.map(|rounds| (Rank { rounds, is_geometric: ratio < 1.0 }, consumers)));
        }
        counted.sort_by(|one, other| {
            one.0.rounds.most.total_cmp(&other.0.rounds.most).then(one.0.is_geometric.cmp(&other.0.is_geometric))
        });

        let (mut rank, mut is_counted) =
            (Rank { rounds: Bound::at(last_round), is_geometric: false }, vec![false; ways.len()]);
        let by_one = counted.iter().position(|(own, consumers)| !own.rounds.is_open() && !consumers.contains(&false));
        for (own, consumers) in by_one.map_or(&counted[..], |at| &counted[at..=at]) {
            if consumers.iter().zip(&is_counted).any(|(&consumes, &is_counted)| consumes && !is_counted) {
                rank =
                    Rank { rounds: rank.rounds.plus(&own.rounds), is_geometric: rank.is_geometric || own.is_geometric };
                is_counted.iter_mut().zip(consumers).for_each(|(is_counted, consumes)| *is_counted |= consumes);
            }
        }
        if is_counted.contains(&false) || context.allowance.is_spent() {
            rank.rounds = Bound::open(missing);
        }
        rank
    }
}
