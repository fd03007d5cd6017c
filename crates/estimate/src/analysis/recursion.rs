//! Bounds a recursive function by guessing and then checking.
//!
//! The guess is a *contract*: a call that begins within `entry` costs at most `cost`, and ends within `ends`. The body is
//! run once from `entry`, with the contract standing in for each call that it makes of itself. If all those calls begin
//! within `entry`, and the body keeps to `cost` and `ends`, the contract holds by induction on the depth of calls. The body
//! is run as if under `try`, so that `ends` also covers every run that is cut short.
//!
//! The first contract says only what the values can be, and has no bound on the cost. The second puts a symbol, a
//! *parameter*, for each size or number that differs from call to call, and guesses costs and results that are linear in
//! those. It holds for all values of the parameters, so each call may choose its own. A call on a part of a tree, or on
//! `n - 1`, then costs less than its caller may, which leaves room for the caller's own work.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use tollgate_ir::FunctionId;

use super::Analysis;
use super::blocks::{Paths, Target};
use crate::domain::{
    Atom, Bound, Context, Interval, Join, Kind, Kinds, Linear, Merge, Object, Rewrite, Role, State, Symbol, Table,
    Text, Tick, Tree, Value,
};
use crate::ledger::Cost;
use crate::reason::{Causes, Reason};

/// From this round on, all that a guess falls short by is put on the parameters that shrink.
const CRUDE_ROUND: usize = 7;

/// From this round on, what is still not covered has no bound.
const LAST_ROUND: usize = 12;

#[derive(Clone)]
struct Contract {
    /// The state of the outermost call, less its arguments, and the moment at which that began.
    base: State,
    start: Tick,
    entry: State,
    parameters: Vec<Rc<Symbol>>,
    cost: Cost,
    ends: Paths,
}

/// A contract that is being checked, with what the calls that rely on it have shown.
pub(super) struct Assumption {
    pub function: FunctionId,
    contract: Contract,
    /// The states in which those calls began, and whether each was within the contract.
    calls: RefCell<Option<State>>,
    is_met: Cell<bool>,
    /// By parameter: the most that a call has raised it by.
    rises: RefCell<BTreeMap<Tick, f64>>,
}

type Bindings = BTreeMap<Tick, Bound>;

/// A bound with each parameter at its binding.
fn bound_by(bound: &Bound, parameters: &[Rc<Symbol>], bindings: &Bindings) -> Bound {
    let is_parameter = |symbol: &Rc<Symbol>| parameters.iter().any(|parameter| parameter.id == symbol.id);
    let mut rest = bound.form().into_owned();
    rest.terms.retain(|(symbol, _)| !is_parameter(symbol));
    let rest = Bound::new(f64::INFINITY, Some(rest), bound.causes.clone());
    let term = |parameter: &Rc<Symbol>| match (bound.form().coefficient(parameter), bindings.get(&parameter.id)) {
        (coefficient, Some(binding)) if coefficient >= 0.0 => binding.scaled(coefficient),
        (coefficient, _) => Bound::at(Linear::default().plus(&Linear::constant(parameter.least), coefficient).constant),
    };
    parameters.iter().fold(rest, |sum, parameter| sum.plus(&term(parameter))).capped(bound.most)
}

/// The parameter that a bound is, if it is one.
fn as_parameter<'s>(bound: &'s Bound, parameters: &[Rc<Symbol>]) -> Option<&'s Rc<Symbol>> {
    bound.symbols().next().filter(|symbol| parameters.iter().any(|parameter| parameter.id == symbol.id))
}

/// Notes what stands in a call where the contract has a parameter.
struct Binder<'c>(&'c [Rc<Symbol>], Bindings);

impl Merge for Binder<'_> {
    fn bound(&mut self, entry: &Bound, actual: &Bound) -> Bound {
        if let Some(parameter) = as_parameter(entry, self.0) {
            let least = self.1.get(&parameter.id).cloned().unwrap_or(Bound::at(parameter.least));
            self.1.insert(parameter.id, if parameter.least.is_finite() { actual.max(&least) } else { actual.clone() });
        }
        entry.clone()
    }
}

/// The number or the length that a value is sure to have.
fn quantity(value: &Value) -> Option<&Interval> {
    match (value.number.as_deref(), value.text.as_deref(), value.sole()) {
        (Some(number), ..) if value.is_only(Kinds::NUMBER.without(Kinds::NAN)) => Some(number),
        (_, Some(text), _) if value.is_only_text() => Some(&text.chars),
        (.., Some(Atom::Frozen(container))) if container.kind == Kind::List => Some(&container.len),
        _ => None,
    }
}

impl Contract {
    /// Values for the parameters under which the contract may cover a call. Each is at least its parameter's least.
    fn bind(&self, call: &State, context: &Context) -> Bindings {
        let mut binder = Binder(&self.parameters, Bindings::new());
        if !self.parameters.is_empty() {
            self.entry.merge(call, context, &mut binder);
        }
        for key in self.entry.locals.keys() {
            let [Some(entry), Some(actual)] = [&self.entry, call].map(|state| quantity(state.locals.get(key)?)) else {
                continue;
            };
            // What the path has shown of a quantity holds of its bound too, though the form alone does not say so.
            for (entry, actual, least) in
                [(&entry.up, &actual.up, actual.low()), (&entry.down, &actual.down, -actual.high())]
            {
                let parameter = as_parameter(entry, &self.parameters).filter(|parameter| least >= parameter.least);
                binder.1.extend(parameter.map(|parameter| (parameter.id, actual.clone())));
            }
        }
        for parameter in &self.parameters {
            binder.1.entry(parameter.id).or_insert(Bound::at(if parameter.least.is_finite() {
                parameter.least
            } else {
                0.0
            }));
        }
        binder.1
    }
}

/// Puts a parameter wherever the calls that a function makes of itself differ from what covers them all.
struct Generaliser<'c>(&'c Context, Vec<Rc<Symbol>>);

impl Generaliser<'_> {
    fn parameter(&mut self, most: &Bound, least: f64, is_whole: bool) -> Bound {
        let upper = most.plain().max(&Bound::at(least.max(f64::MIN)));
        // A small mean has forms in the parameter win over plain numbers, which would grow with each level of calls.
        let symbol = self.0.symbol(None, upper, least.max(0.0) + 1.0, Role::Plain);
        self.1.push(Rc::new(Symbol { least, is_whole, ..symbol }));
        Bound::of(&self.1[self.1.len() - 1])
    }

    fn differing(&mut self, entry: &Bound, inner: &Bound, least: f64, is_whole: bool) -> Bound {
        if entry.is_within(inner) && !entry.is_open() { entry.clone() } else { self.parameter(entry, least, is_whole) }
    }
}

impl Merge for Generaliser<'_> {
    fn bound(&mut self, entry: &Bound, inner: &Bound) -> Bound {
        if entry.most > 0.0 { self.differing(entry, inner, 0.0, true) } else { entry.clone() }
    }

    fn number(&mut self, entry: &Interval, inner: &Interval) -> Interval {
        let (up, down) = ((&entry.up, &inner.up, inner.low()), (&entry.down, &inner.down, -inner.high()));
        let [up, down] = [up, down].map(|(entry, inner, least)| self.differing(entry, inner, least, false));
        Interval { up, down }
    }
}

/// Makes a contract wider where it has fallen short.
struct Widener {
    round: usize,
    causes: Causes,
    /// The parameters that calls use up.
    measures: Vec<Rc<Symbol>>,
    /// Those of them that are the sizes of trees. A list may hold maps and a map lists, so all need the same rate.
    trees: Vec<Tick>,
}

impl Widener {
    fn grown(&self, guess: &Bound, seen: &Bound) -> Option<Linear> {
        let (mut form, excess) = (guess.form().into_owned(), seen.form().plus(&guess.form(), -1.0));
        if excess.highest() <= 0.0 && guess.linear.is_some() {
            return Some(form);
        } else if self.round >= LAST_ROUND || self.measures.is_empty() {
            return None;
        }
        let mut shortfall = excess.constant.max(0.0);
        for (symbol, more) in excess.terms.iter().filter(|term| term.1 > 0.0) {
            match self.measures.iter().any(|measure| measure.id == symbol.id) {
                true if self.round >= CRUDE_ROUND => shortfall += more * symbol.upper.most,
                // Raising a rate raises what the inner calls cost too, so it is raised by more than it fell short.
                is_measure => form.add_term(
                    symbol,
                    more.ceil(),
                    if is_measure { f64::from(1 << self.round.min(CRUDE_ROUND)) } else { 1.0 },
                ),
            }
        }
        form.constant += shortfall.ceil();
        let trees = || self.measures.iter().filter(|measure| self.trees.contains(&measure.id));
        let rate = form
            .terms
            .iter()
            .filter(|term| !term.0.upper.is_open())
            .fold(0.0, |most: f64, term| most.max(term.1.ceil()));
        trees().for_each(|tree| form.add_term(tree, rate - form.coefficient(tree), 1.0));
        for measure in &self.measures {
            // A function that calls itself twice pays the constant twice, so the rate has to outgrow it.
            let haste = if (2..CRUDE_ROUND).contains(&self.round) { f64::from(1 << (self.round - 1)) } else { 1.0 };
            form.add(&Bound::of(measure).offset(-measure.least).form(), shortfall.ceil() * haste);
        }
        Some(form)
    }
}

impl Merge for Widener {
    fn bound(&mut self, guess: &Bound, seen: &Bound) -> Bound {
        if seen.is_within(guess) {
            return guess.clone();
        }
        let most = if seen.most <= guess.most || self.round < 2 { seen.most.max(guess.most) } else { f64::INFINITY };
        Bound::claim(most, self.grown(guess, seen), seen.causes.and(&guess.causes).and(&self.causes))
    }

    fn loosens(&self) -> bool {
        self.round >= 2
    }
}

impl<'a> Analysis<'a> {
    /// The ends of a call by a contract.
    fn fulfil(&self, state: &State, contract: &Contract, bindings: &Bindings) -> Paths {
        let (context, Contract { base, start, parameters, .. }) = (self.context, contract);
        let units = self.placed(bound_by(&contract.cost.units, parameters, bindings));
        let times = if units.is_open() { units.mean() } else { units.mean() / contract.cost.units.mean().max(1.0) };
        let cost = self.ledger.repeated(&contract.cost, times, None, units);
        let end = |end: &State| {
            let mut how = Rewrite::new(*start, |bound| bound_by(bound, parameters, bindings));
            let changed = end.heap.differences(&base.heap);
            // What one call has made is not what another has.
            how.addresses =
                changed.iter().filter(|&address| address >= start).map(|&made| (made, context.tick())).collect();
            let (end, mut heap) = (end.rewritten(base, &how, context), state.heap.clone());
            for (address, object) in changed.iter().filter_map(|address| Some((address, end.heap.get(*address)?))) {
                heap.set(
                    *how.addresses.get(address).unwrap_or(address),
                    Object { all: Rc::clone(&object.all), version: context.tick() },
                );
            }
            let chaos = end.chaos.or(state.chaos.clone());
            State { heap, value: end.value, chaos, cost: cost.clone(), debts: Table::default(), ..state.clone() }
        };
        let mut ends: Paths = contract.ends.iter().map(|(&target, own)| (target, end(own))).collect();
        ends.entry(Target::Escape).or_insert_with(|| State {
            value: Kinds::ABSENT.into(),
            cost: cost.clone(),
            ..state.clone()
        });
        ends.entry(Target::Escape).and_modify(|failed| failed.cost = self.ledger.way(&failed.cost, super::RARELY));
        ends
    }

    /// A call of a function whose contract is being checked.
    pub(super) fn call_on_assumption(&self, state: &State, assumed: &Assumption, inputs: &[Value]) -> Paths {
        let (context, contract @ Contract { base, start, parameters, .. }) = (self.context, &assumed.contract);
        self.calls.borrow_mut().reliances += 1;
        let mut call = self.entering(state, inputs).resolved(base, context);
        // The callee cannot reach the objects that its callers have made, or else nothing is known of what it does.
        if !call.collect(base, *start, context).is_empty() {
            let causes = self.recursion_cause(assumed.function);
            let inputs = vec![Value::unknown(&causes); inputs.len()];
            call = State { heap: base.heap.clone(), chaos: Some(causes), ..self.entering(state, &inputs) };
        }
        let bindings = contract.bind(&call, context);
        let entry = contract.entry.rewritten(
            base,
            &Rewrite::new(*start, |bound| bound_by(bound, parameters, &bindings)),
            context,
        );
        assumed.is_met.set(assumed.is_met.get() && entry.covers(&call, *start, context));
        for parameter in parameters {
            let inner = bindings[&parameter.id].eliminated(parameters[parameters.len() - 1].id + 1);
            let rise = inner.form().plus(&Bound::of(parameter).form(), -1.0).highest();
            assumed.rises.borrow_mut().entry(parameter.id).and_modify(|most| *most = most.max(rise)).or_insert(rise);
        }
        let call =
            State { known: base.known.clone(), ..call.rewritten(base, &Rewrite::new(*start, Bound::plain), context) };
        let calls = assumed.calls.take().map_or(call.clone(), |calls| calls.merge(&call, context, &mut Join));
        assumed.calls.replace(Some(calls));
        self.fulfil(state, contract, &bindings)
    }

    fn recursion_cause(&self, id: FunctionId) -> Causes {
        let function = &self.program[id];
        self.context.cause(Reason::Recursion(function.span, self.program[function.name].clone()))
    }

    /// The states that `entry` is made of, by the type of the first argument that may be a tree. In each, a tree that is
    /// sure to be there has a size of at least one.
    fn cases(&self, contract: &Contract) -> Vec<State> {
        let (context, entry) =
            (self.context, self.head(&contract.entry, &contract.base, &Rewrite::new(contract.start, Bound::tightened)));
        let is_sized =
            |atom: &Atom| matches!(atom, Atom::Tree(tree) if as_parameter(&tree.size, &contract.parameters).is_some());
        let mut arguments = entry.locals.keys().into_iter().filter_map(|key| Some((key, entry.locals.get(key)?)));
        let Some((key, argument)) = arguments.find(|(_, argument)| argument.atoms.iter().any(is_sized)) else {
            return vec![entry];
        };
        let mut rest = argument.clone();
        rest.atoms.retain(|atom| !is_sized(atom));
        let trees = argument.atoms.iter().filter(|atom| is_sized(atom)).filter_map(|atom| {
            let Atom::Tree(tree) = atom else { return None };
            let size = context.symbol(None, tree.size.clone(), tree.size.mean(), Role::Plain);
            let size = Bound::of(&Rc::new(Symbol { least: 1f64.min(size.upper.most), ..size }));
            Some(Atom::Tree(Rc::new(Tree { size, ..Tree::clone(tree) })).into())
        });
        let case = |value: Value| {
            let mut case = entry.clone();
            case.locals.set(key, value.with_identity(context.tick()));
            case
        };
        trees.chain([rest]).filter(|value| !value.is_never()).map(case).collect()
    }

    /// Widens a contract until it holds, and gives it with the states of the calls that it makes of itself. One that has
    /// parameters is given up if a call does not begin within it.
    async fn prove(&self, function: FunctionId, mut contract: Contract) -> Option<(Contract, Option<State>)> {
        let (context, start, parameters) = (self.context, contract.start, contract.parameters.clone());
        let is_inner = |symbol: &Symbol| symbol.scope >= start && parameters.iter().all(|own| own.id != symbol.id);
        let mut widener = Widener {
            round: 0,
            causes: self.recursion_cause(function),
            measures: Vec::new(),
            trees: tree_parameters(&contract),
        };
        let mut homes = BTreeMap::new();
        while context.step(8) {
            let (calls, is_met, rises) = (RefCell::default(), Cell::new(true), RefCell::default());
            let assumed = Rc::new(Assumption { function, contract: contract.clone(), calls, is_met, rises });
            self.calls.borrow_mut().assumptions.push(Rc::clone(&assumed));
            let (mut ends, mut cost) = (Paths::new(), None::<Cost>);
            for case in self.cases(&contract) {
                for (target, mut end) in self.run_function(function, case).await {
                    self.settle_debts(&mut end, 0);
                    end.cost.units = end.cost.units.without(is_inner);
                    cost = Some(cost.map_or(end.cost.clone(), |cost| self.ledger.either(&cost, &end.cost)));
                    let how = Rewrite::new(start, |bound| bound.without(is_inner));
                    let end = State {
                        known: contract.base.known.clone(),
                        ..end.folded(&contract.base, start, &mut homes, how, context)
                    };
                    let end = ends.get(&target).map_or(end.clone(), |earlier| earlier.merge(&end, context, &mut Join));
                    ends.insert(target, end);
                }
            }
            self.calls.borrow_mut().assumptions.pop();

            let (cost, calls) = (cost.unwrap_or_default(), assumed.calls.take());
            let is_covered = |(target, end): (&Target, &State)| {
                contract.ends.get(target).is_some_and(|own| own.covers(end, start, context))
            };
            if assumed.is_met.get() && cost.units.is_within(&contract.cost.units) && ends.iter().all(is_covered) {
                let units = contract.cost.units;
                contract.cost = self.ledger.repeated(&cost, 1.0, None, units);
                return Some((contract, calls));
            }
            if let Some(calls) = calls.filter(|_| !assumed.is_met.get()) {
                if !contract.parameters.is_empty() {
                    return None;
                }
                contract.entry = contract.entry.merge(&calls, context, &mut widener);
            }
            let (rises, trees) = (assumed.rises.take(), &widener.trees);
            let is_measure = |it: &&Rc<Symbol>| {
                (it.upper.most - it.least).is_finite()
                    && (trees.contains(&it.id) || rises.get(&it.id).is_some_and(|&rise| rise < 0.0))
            };
            widener.measures = contract.parameters.iter().filter(is_measure).cloned().collect();
            if widener.measures.is_empty() {
                // A number that the body tests against a floor might be one, if its start had a limit.
                let floored = contract.parameters.iter().filter(|it| !it.is_whole && it.least.is_finite());
                widener.causes = floored.fold(widener.causes, |causes, it| it.upper.causes.and(&causes));
            }
            let is_first = contract.ends.is_empty() && !contract.parameters.is_empty();
            contract.cost.units = if is_first { cost.units } else { widener.bound(&contract.cost.units, &cost.units) };
            for (target, end) in ends {
                let end = contract.ends.get(&target).map_or(end.clone(), |own| own.merge(&end, context, &mut widener));
                contract.ends.insert(target, end);
            }
            widener.round += 1;
        }
        None
    }

    /// A contract that has yet to be widened, with parameters where the inner `calls` differ from one that holds.
    fn with_parameters(&self, plain: &Contract, calls: &State) -> Contract {
        let mut generaliser = Generaliser(self.context, Vec::new());
        let mut entry = plain.entry.merge(calls, self.context, &mut generaliser);
        for key in entry.locals.keys() {
            let Some(mut argument) = entry.locals.get(key).filter(|argument| argument.identity == 0).cloned() else {
                continue;
            };
            // All the trees of one kind that an argument may be have one parameter, as they have one share of a parent.
            for kind in [Kind::List, Kind::Map] {
                let trees = argument
                    .atoms
                    .iter_mut()
                    .filter_map(|atom| if let Atom::Tree(tree) = atom { Some(tree) } else { None });
                let trees: Vec<_> = trees.filter(|tree| tree.kind == kind && !tree.size.is_open()).collect();
                let Some(most) = trees.iter().map(|tree| tree.size.plain()).reduce(|one, other| one.max(&other)) else {
                    continue;
                };
                let size = generaliser.parameter(&most, 0.0, true);
                trees.into_iter().for_each(|tree| Rc::make_mut(tree).size = size.clone());
            }
            if let Some(text) =
                argument.text.as_mut().filter(|_| argument.atoms.iter().any(|atom| matches!(atom, Atom::Tree(_))))
            {
                let bytes = generaliser.parameter(&text.bytes, 0.0, true);
                *text = Rc::new(Text { chars: Interval::up_to(bytes.clone()), bytes, ..Text::clone(text) });
            }
            entry.locals.set(key, argument);
        }
        Contract { entry, parameters: generaliser.1, cost: Cost::default(), ends: Paths::new(), ..plain.clone() }
    }

    /// The outermost call of a recursive function.
    pub(super) async fn call_recursive(&self, state: &State, id: FunctionId, inputs: &[Value]) -> Paths {
        let (context, place) = (self.context, self.place.get());
        let call = State { witness: None, facts: Vec::new(), ..self.entering(state, inputs) };
        let (base, start, mut cost) =
            (State { locals: Table::default(), ..call.clone() }, context.tick(), Cost::default());
        cost.units = Bound::open(self.recursion_cause(id));
        let entry = call.rewritten(&base, &Rewrite::leaving(start), context);
        let first = Contract { base, start, entry, parameters: Vec::new(), cost, ends: Paths::new() };
        self.place.set(place.surviving());
        let mut contracts = Vec::new();
        if let Some((plain, calls)) = self.prove(id, first).await {
            let general =
                calls.filter(|_| plain.entry.chaos.is_none()).map(|calls| self.with_parameters(&plain, &calls));
            let general = general.unwrap_or(Contract { cost: Cost::default(), ..plain.clone() });
            contracts.extend(self.prove(id, general).await.map(|(general, _)| general));
            contracts.push(plain);
        }
        self.place.set(place);
        let fits = |contract: &Contract| {
            let bindings = contract.bind(&call, context);
            let how = Rewrite::new(start, |bound| bound_by(bound, &contract.parameters, &bindings));
            let is_met = contract.entry.rewritten(&contract.base, &how, context).covers(&call, start, context);
            is_met.then(|| self.fulfil(state, contract, &bindings))
        };
        contracts.iter().find_map(fits).unwrap_or_else(|| {
            let mut state = State { cost: Cost::default(), ..state.clone() };
            state.value = Value::unknown(&self.recursion_cause(id));
            (state.chaos, state.cost.units) = (Some(self.recursion_cause(id)), Bound::open(self.recursion_cause(id)));
            state.cost = self.ledger.unknown(&state.cost, &self.recursion_cause(id));
            Paths::from([
                (Target::Escape, State { value: state.value.or(Kinds::ABSENT), ..state.clone() }),
                (Target::Return, state),
            ])
        })
    }
}

/// The parameters that are the sizes of arguments that are trees.
fn tree_parameters(contract: &Contract) -> Vec<Tick> {
    let arguments = contract.entry.locals.keys().into_iter().filter_map(|key| contract.entry.locals.get(key));
    let size = |atom: &Atom| {
        if let Atom::Tree(tree) = atom { Some(as_parameter(&tree.size, &contract.parameters)?.id) } else { None }
    };
    arguments.flat_map(|argument| &argument.atoms).filter_map(size).collect()
}
