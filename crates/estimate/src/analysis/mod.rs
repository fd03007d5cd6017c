//! Runs a program's unoptimised graph on descriptions of values, and adds up its prices.
//!
//! An operation takes a [`State`] to the next and gives its value, which is `never` if it cannot succeed. Paths are joined
//! where the graph merges. Four rules make the total a bound:
//!
//! 1. **An operation is charged the most that it can cost**, whether it then succeeds or fails.
//! 2. **No path is dropped.** One that is sure to fail is recorded with its cost. One that only may fail has cost no more
//!    than the path which goes on, so it needs a record only where the failure can be caught.
//! 3. **Loops and recursion are guessed, and then checked**: see `loops` and `recursion`.
//! 4. **Containers are taken to be frozen until one is written to.** A frozen container is described in place, where no
//!    write through another name can concern it. An attempt that does write to one is thrown away, and the next keeps all
//!    the containers of that site in the heap. Only an attempt that has learnt nothing new is believed.

mod arithmetic;
mod blocks;
mod builtins;
mod calls;
mod collections;
mod comparisons;
mod constants;
mod extent;
mod formulas;
mod guess;
mod handles;
mod hosts;
mod identities;
mod inputs;
mod loops;
mod merging;
// It is no part of finding a bound, but must see inside the analysis.
#[path = "../mistakes/mod.rs"]
pub(crate) mod mistakes;
mod narrowing;
mod operations;
mod operators;
mod plugins;
mod ranking;
mod reads;
mod recursion;
mod regexes;
mod sightings;
mod strings;
mod summaries;
mod walks;
mod writes;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};
use tollgate_cost::{Amount, Rate, Work};
use tollgate_ir::{Exit, FunctionId, FunctionKind, GlobalSource, HostName, OpKind, Program, Span, TextId};

use self::identities::Term;
use crate::allowance::Allowance;
use crate::domain::{Bound, Contents, Context, EXACT, Join, Kind, Kinds, Name, Object, Site, State, Tick, Value};
use crate::ledger::{Cost, Ledger, Reading};
use crate::reason::{Causes, Reason};
use crate::stack::Stack;
use crate::{Ceiling, Description, Question, Unbounded};

/// How likely an operation is to fail when it is not sure to.
const RARELY: f64 = 1e-6;

/// After so many attempts, no container is taken to be frozen.
const MOST_HOPEFUL_ATTEMPTS: usize = 12;

/// What earlier attempts have shown.
#[derive(Default)]
pub(crate) struct Lessons {
    /// By span, and by which of the containers of one operation.
    sites: FxHashMap<(Span, u32), Site>,
    /// The sites whose containers may be written to.
    thawed: FxHashSet<Site>,
    all_thawed: bool,
    /// The functions whose recursion is too deep to follow call by call.
    recursive: BTreeSet<FunctionId>,
    /// How many attempts have written to a frozen container.
    hopeful_attempts: usize,
}

pub(crate) struct Findings {
    pub bound: Result<u64, Vec<Unbounded>>,
    /// The units by span, unless the allowance was spent.
    pub spans: Option<BTreeMap<Span, f64>>,
    /// Under [`Reading::Ceilings`], the bound of each line.
    pub ceilings: Vec<Ceiling>,
    pub failure: Option<Span>,
    pub sightings: Option<Vec<(Span, Vec<Description>)>>,
    /// How much of the allowance was used.
    pub steps: u64,
}

/// Where the analysis is.
#[derive(Clone, Copy, Default)]
struct Place {
    span: Span,
    guard: Guard,
}

/// What can become of a failure at some place.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Guard {
    /// It ends the run.
    #[default]
    None,
    /// The run may go on from it, as when a budget runs out, but no script sees the error.
    Survived,
    /// A `try` may catch it.
    Caught,
}

impl Place {
    fn is_guarded(self) -> bool {
        self.guard != Guard::None
    }

    /// The same, where a run may go on from any failure.
    fn surviving(self) -> Self {
        Self { guard: self.guard.max(Guard::Survived), ..self }
    }
}

/// One attempt. Its frames are suspended while others run, so all that changes is in cells, and no borrow of one is held
/// over an `await`.
struct Analysis<'a> {
    me: Weak<Self>,
    question: Question<'a>,
    program: &'a Program,
    context: &'a Context,
    stack: Stack<'a>,
    ledger: Ledger,
    lessons: &'a RefCell<Lessons>,
    /// The sites of the frozen containers that have been written to.
    mistaken: RefCell<FxHashSet<Site>>,
    place: Cell<Place>,
    /// The failures since the block began.
    thrown: RefCell<Option<State>>,
    /// The latest place at which a path was sure to fail.
    dead_end: Cell<Option<Span>>,
    /// By global: whether anything assigns it.
    assigned: Vec<bool>,
    /// Whether anything has a `throw`.
    has_throw: bool,
    /// Whether the host may have been given a function of the script's, which it can call at any later time.
    has_given_function: Cell<bool>,
    dearest_spawned_reply: std::cell::OnceCell<Bound>,
    texts: RefCell<FxHashMap<TextId, Value>>,
    plans: RefCell<FxHashMap<FunctionId, Rc<blocks::Plan>>>,
    identities: RefCell<identities::Identities>,
    inputs: RefCell<inputs::Inputs<'a>>,
    constants: RefCell<constants::Constants>,
    calls: RefCell<summaries::Calls>,
    loops: RefCell<loops::OpenLoops>,
    weights: RefCell<regexes::Weights>,
    /// How many functions were known to be recursive when this attempt began.
    recursive: usize,
    /// With one, the attempt looks for mistakes, and its costs are no bounds.
    inspector: Option<Box<mistakes::Inspector<'a>>>,
}

pub(crate) fn analyse(
    question: Question<'_>,
    allowance: Allowance,
    lessons: &mut Lessons,
    reading: Reading,
) -> Findings {
    let context = Context::new(allowance, first_patch(question.program) + inputs::MOST_PATCHES);
    let (learnt, span) = (RefCell::new(std::mem::take(lessons)), question.program[question.entry].span);
    learnt.borrow_mut().hopeful_attempts = 0;
    let findings = loop {
        let analysis = Analysis::new(question, &context, &learnt, None);
        analysis.ledger.prepare(reading);
        let (cost, failure) = analysis.stack.run(analysis.run());
        let steps = context.allowance.used();
        if context.allowance.is_spent() {
            let reason = if context.allowance.is_cancelled() { Reason::Cancelled } else { Reason::Allowance };
            break Findings {
                bound: Err(vec![reason.explain(span)]),
                spans: None,
                ceilings: Vec::new(),
                failure: None,
                sightings: None,
                steps,
            };
        }
        if !analysis.learn() {
            let units = cost.units.eliminated(0);
            let bound = match units.most < EXACT {
                true => Ok(units.count()),
                false => Err(context.reasons.borrow_mut().explain(&units.causes, span)),
            };
            let sightings = question.watched.map(|_| analysis.ledger.sightings(&cost));
            let (spans, failure) = (Some(analysis.ledger.itemise(&cost, reading)), failure.filter(|_| bound.is_ok()));
            let ceilings = analysis.ledger.ceilings(&cost, &units, question.program, &context);
            break Findings { bound, spans, ceilings, failure, sightings, steps };
        }
    };
    *lessons = learnt.take();
    findings
}

/// The addresses below this are those of the globals.
fn first_patch(program: &Program) -> Tick {
    program.globals.len() as Tick
}

/// Whether something may have run before `entry`, which is so if the program has a top level that it does not import.
fn is_session(program: &Program, entry: FunctionId) -> bool {
    let kinds = |id: FunctionId| program[id].blocks.iter().flat_map(|block| &block.ops).map(|op| op.kind);
    let is_top = |id: &FunctionId| program[*id].kind == FunctionKind::Script;
    let (mut imported, mut pending) = (BTreeSet::from([entry]), vec![entry]);
    while let Some(id) = pending.pop() {
        let called = kinds(id).filter_map(|kind| if let OpKind::CallFunction(id) = kind { Some(id) } else { None });
        pending.extend(called.filter(|id| is_top(id) && imported.insert(*id)));
    }
    (0..program.functions.len() as u32).map(FunctionId).filter(is_top).count() > imported.len()
}

impl<'a> Analysis<'a> {
    fn new(
        question: Question<'a>,
        context: &'a Context,
        lessons: &'a RefCell<Lessons>,
        inspector: Option<Box<mistakes::Inspector<'a>>>,
    ) -> Rc<Self> {
        let program = question.program;
        let mut assigned = vec![false; program.globals.len()];
        for op in program.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.ops) {
            if let OpKind::SetGlobal(id) = op.kind {
                assigned[id.index()] = true;
            }
        }
        Rc::new_cyclic(|me| Self {
            me: Weak::clone(me),
            question,
            program,
            context,
            stack: Stack::default(),
            ledger: Ledger::new(),
            lessons,
            mistaken: RefCell::default(),
            place: Cell::default(),
            thrown: RefCell::default(),
            dead_end: Cell::default(),
            assigned,
            has_given_function: Cell::default(),
            dearest_spawned_reply: Default::default(),
            has_throw: program
                .functions
                .iter()
                .flat_map(|function| &function.blocks)
                .any(|block| block.exit.kind == Exit::Throw),
            texts: RefCell::default(),
            plans: RefCell::default(),
            identities: RefCell::default(),
            inputs: RefCell::default(),
            constants: RefCell::new(constants::Constants::new(program)),
            calls: RefCell::default(),
            loops: RefCell::default(),
            weights: RefCell::default(),
            recursive: lessons.borrow().recursive.len(),
            inspector,
        })
    }

    /// Keeps what this attempt has shown, and says whether that calls for another.
    fn learn(&self) -> bool {
        let mistaken: FxHashSet<_> = self.mistaken.take().into_iter().map(|site| self.context.leader(site)).collect();
        let Lessons { sites, thawed, all_thawed, recursive, hopeful_attempts } = &mut *self.lessons.borrow_mut();
        if mistaken.is_empty() && recursive.len() == self.recursive {
            return false;
        }
        self.context.allowance.spend(sites.len());
        thawed.extend(sites.values().filter(|&&site| mistaken.contains(&self.context.leader(site))));
        *hopeful_attempts += usize::from(!mistaken.is_empty());
        *all_thawed |= *hopeful_attempts >= MOST_HOPEFUL_ATTEMPTS;
        true
    }

    /// Itself, for a frame of its own to hold.
    fn shared(&self) -> Rc<Self> {
        self.me.upgrade().expect("it is being called through an `Rc`")
    }

    /// The cost of a whole run, with the hand-over of its result or of what it throws, and where it fails if it must.
    async fn run(&self) -> (Cost, Option<Span>) {
        let function = &self.program[self.question.entry];
        let returns = function.blocks.iter().rev().find(|block| block.exit.kind == Exit::Return);
        self.place.set(Place { span: returns.map_or(function.span, |block| block.exit.span), guard: Guard::None });
        let mut state = self.first_state();
        state.value = self.call_function(&mut state, self.question.entry, Vec::new()).await;
        if let Some(call) = self.question.call.filter(|_| !state.value.is_never()) {
            state = self.call_from_host(state, call).await;
        }
        let failure = self.dead_end.get().filter(|_| state.value.is_never());
        let ends = [(Some(state).filter(|state| !state.value.is_never()), RARELY), (self.thrown.take(), 1.0)];
        let mut total = None::<Cost>;
        for (mut end, odds) in ends.into_iter().filter_map(|(end, odds)| Some((end?, odds))) {
            let price = self.handover_price(&end, &end.value);
            self.charge(&mut end, &price);
            self.settle_debts(&mut end, 0);
            // Even the hand-over may fail.
            let before = std::mem::take(&mut end.cost);
            end.cost = self.ledger.way(&before, odds);
            self.pay(&mut end, Rate::Error, &Bound::ONE);
            let cost = if odds < 1.0 { self.ledger.either(&end.cost, &before) } else { end.cost };
            total = Some(total.map_or(cost.clone(), |total| self.ledger.either(&total, &cost)));
        }
        (total.unwrap_or_default(), failure)
    }

    fn first_state(&self) -> State {
        let (mut state, is_session) = (State::default(), is_session(self.program, self.question.entry));
        for (address, global) in (0..).zip(&self.program.globals) {
            let name = &self.program[global.name];
            let value = match global.source {
                GlobalSource::Input => self.input(inputs::From::Input),
                GlobalSource::Host(host) => self.input(inputs::From::Host(HostName::Value(host))),
                GlobalSource::Script if is_session => {
                    Value::unknown(&self.context.cause(Reason::Earlier(name.clone()))).or(Kinds::ABSENT)
                }
                GlobalSource::Script => Kinds::ABSENT.into(),
            };
            let cell = Contents::holder(Kind::Cell, value).seal(self.context);
            state.heap.set(address, Object::new(cell, Bound::ONE, self.context));
        }
        state
    }

    fn price(&self, rate: Rate, count: &Bound) -> Bound {
        count.priced(self.program.prices.rate(rate))
    }

    fn work(&self, work: Work<Bound>) -> Bound {
        self.program.prices.work(work)
    }

    fn work_if(&self, condition: bool, work: Work<Bound>) -> Bound {
        if condition { self.work(work) } else { Bound::ZERO }
    }

    /// Makes a price that is too large to count open, and gives its causes the place where it is due.
    fn placed(&self, units: Bound) -> Bound {
        if units.most < EXACT {
            return units;
        }
        Bound {
            most: f64::INFINITY,
            causes: self.context.reasons.borrow_mut().place(&units.causes, self.place.get().span),
            ..units
        }
    }

    fn charge(&self, state: &mut State, units: &Bound) {
        if !units.is_zero() {
            state.cost = self.ledger.charge(&state.cost, &self.placed(units.natural().useful()), self.place.get().span);
        }
    }

    fn pay(&self, state: &mut State, rate: Rate, count: &Bound) {
        self.charge(state, &self.price(rate, count));
    }

    /// Pays for the thunks from `first` on, which nothing can force again.
    fn settle_debts(&self, state: &mut State, first: Tick) {
        for address in state.debts.keys().into_iter().filter(|&address| self.context.step(1) && address >= first) {
            state.cost =
                state.debts.get(address).map_or(state.cost.clone(), |debt| self.ledger.then(&state.cost, debt));
            state.debts.remove(address);
        }
    }

    /// Has `state` owe, for each thunk, the greater of its own debt and that in `other`.
    fn take_debts(&self, state: &mut State, other: &State) {
        for address in state.debts.differences(&other.debts).into_iter().filter(|_| self.context.step(1)) {
            let both = state.debts.get(address).zip(other.debts.get(address));
            let debt = both.map(|(own, theirs)| self.ledger.either(own, theirs)).or(other.debts.get(address).cloned());
            debt.into_iter().for_each(|debt| state.debts.set(address, debt));
        }
    }

    /// The state of a run that came by either way.
    fn joined(&self, one: &State, other: &State) -> State {
        let context = self.context;
        context.allowance.spend(4);
        let value = |own: &Value, theirs: &Value| {
            let sides = [(one, one.resolve(own)), (other, other.resolve(theirs))];
            let joined = sides[0].1.join(&sides[1].1, context);
            if joined.identity != 0 || joined.is_never() {
                return joined;
            }
            // If only one way gives `true`, then `true` shows all that was known on that way.
            let way = |truth: Kinds| match sides.iter().filter(|side| side.1.may_be(truth)).collect::<Vec<_>>()[..] {
                [(state, value)] => Some((state.known.clone(), value.clone())),
                _ => None,
            };
            match [way(Kinds::FALSE), way(Kinds::TRUE)] {
                [None, None] => self.identified(joined),
                ways => self.defined_as(joined, Term::Either(ways)),
            }
        };
        let form = |bound: &Bound| bound.linear.as_ref().map(Rc::as_ptr);
        let has_one_witness = one.witness.as_ref().map(form) == other.witness.as_ref().map(form);
        let cost = |own: &State, theirs: &State| match &own.witness {
            // The witness is lost here, so what this way costs beyond the other is first put in terms of it.
            Some(witness) if !has_one_witness && own.cost.units.most.is_finite() => {
                let more = (own.cost.units.form().constant - theirs.cost.units.form().constant.max(0.0)).max(0.0);
                let linear = own.cost.units.form().plus(&witness.offset(-1.0).form(), more);
                let mut cost = own.cost.clone();
                cost.units = Bound::new(cost.units.most, Some(linear), Causes::NONE);
                cost
            }
            _ => own.cost.clone(),
        };
        let facts = one.facts.iter().zip(&other.facts).take_while(|(own, theirs)| form(own) == form(theirs));
        let mut state = State {
            locals: one.locals.common(&other.locals, value),
            heap: one.merge_heaps(other, context, &mut Join),
            value: value(&one.value, &other.value),
            chaos: one.chaos.as_ref().or(other.chaos.as_ref()).cloned(),
            known: one.known.common(&other.known, |own, theirs| own.join(theirs, context)),
            facts: facts.map(|(own, _)| own.clone()).collect(),
            witness: one.witness.clone().filter(|_| has_one_witness),
            cost: self.ledger.either(&cost(one, other), &cost(other, one)),
            debts: one.debts.clone(),
            answers: one.answers.common(other.answers),
        };
        self.take_debts(&mut state, other);
        state
    }

    fn join(&self, into: &mut Option<State>, state: State) {
        *into = Some(into.take().map_or(state.clone(), |earlier| self.joined(&earlier, &state)));
    }

    /// Records a path that throws `state.value`. The price of a built-in error is paid where it is caught.
    fn throw(&self, state: State) {
        let mut thrown = self.thrown.take();
        self.join(&mut thrown, state);
        self.thrown.replace(thrown);
    }

    /// Records a path that raises a built-in error, which is `error` unless that is `never`.
    fn raise(&self, state: &State, error: &Value, odds: f64) {
        let cost = self.ledger.way(&state.cost, odds);
        self.throw(State { value: error.or(Kinds::ABSENT), cost, ..state.clone() });
    }

    /// Records a path that is sure to fail here.
    fn fail(&self, state: &State) -> Value {
        self.dead_end.set(Some(self.place.get().span));
        self.raise(state, &Value::never(), 1.0);
        Value::never()
    }

    fn may_fail(&self, state: &State) {
        if self.place.get().is_guarded() {
            self.raise(state, &Value::never(), RARELY);
        }
    }

    /// A string of the program.
    fn text(&self, id: TextId) -> Value {
        let mut texts = self.texts.borrow_mut();
        texts.entry(id).or_insert_with(|| Value::literal(self.context, self.context.name(&self.program[id]))).clone()
    }

    fn name(&self, id: TextId) -> Name {
        self.text(id).single_name().unwrap_or_else(|| self.context.name(&self.program[id]))
    }
}
