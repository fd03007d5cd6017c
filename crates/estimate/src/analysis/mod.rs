//! The abstract execution.
//!
//! An operation takes a [`State`] to the next and gives its value, which is `never` if the operation cannot succeed. A run
//! that fails has done only the start of some path, so outside `try` and `budget` a failure that is merely possible needs
//! no path of its own: one error is added at the end.

mod appends;
mod bisection;
mod blocks;
mod builtins;
mod calls;
mod classes;
mod comparisons;
mod containers;
mod extent;
mod formulas;
mod growth;
mod inputs;
mod loops;
mod operations;
mod operators;
mod refinement;
mod regexes;
mod shares;
mod strings;
mod walks;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use tollgate_cost::Rate;
use tollgate_ir::{FunctionId, FunctionKind, GlobalId, GlobalSource, HostName, OpKind, Program, Span, TextId};
use tollgate_primitives::regex::Weight;

use self::blocks::Plan;
use crate::allowance::Allowance;
use crate::domain::{Address, Bound, Heap, Kinds, Locals, Name, Object, State, Text, Total, Value};
use crate::ledger::{Aim, Cost, Ledger};
use crate::outline::USUAL_SIZE;
use crate::reason::{Cause, Reason, Reasons};
use crate::{Bill, Setting, Unbounded};

/// How likely an operation is to fail when it is not sure to.
const RARELY: f64 = 1e-6;

/// A string that is known letter for letter.
struct Spelling {
    text: Arc<str>,
    chars: usize,
    /// The characters that a literal form may write as an escape.
    escapes: usize,
}

/// Where the analysis is.
#[derive(Clone, Copy)]
struct Place {
    span: Span,
    /// A hash of the calls that led here.
    context: u64,
    /// How many objects the operation has made.
    made: u32,
    /// Whether a failure here could be caught.
    guarded: bool,
}

pub(crate) struct Analysis<'a> {
    program: &'a Program,
    setting: Setting<'a>,
    aim: Aim,
    /// Those of the outline that is being read.
    caps: crate::Caps,
    allowance: Allowance,
    ledger: Ledger,
    reasons: Reasons,
    /// The cause of every size of data that holds itself.
    nesting: Cause,
    /// What explains best why the allowance was spent.
    obstacle: Option<Cause>,
    place: Place,
    /// The failures since the block began.
    thrown: Option<State>,
    /// The latest place at which a path was sure to fail.
    dead_end: Option<Span>,
    /// For an assignment to an entry that is made from the one which it replaces, what it adds to the map's lengths.
    appended: Option<Total>,
    next_address: Address,
    /// By anchor: the limit of what it stands for.
    anchors: Vec<Bound>,
    /// By function: how many calls of it are being analysed.
    activations: Vec<u8>,
    recursive: BTreeSet<FunctionId>,
    /// The globals that something assigns.
    assigned: BTreeSet<GlobalId>,
    /// The bytes of the longest name of a struct.
    longest_type: usize,
    plans: BTreeMap<FunctionId, Rc<Plan>>,
    /// By name.
    spellings: Vec<Spelling>,
    names: BTreeMap<Arc<str>, Name>,
    text_names: BTreeMap<TextId, Name>,
    weights: BTreeMap<Name, Option<Weight>>,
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
    pub fn new(program: &'a Program, setting: Setting<'a>, aim: Aim) -> Self {
        let mut reasons = Reasons::new();
        let ops = program.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.ops);
        Self {
            program,
            setting,
            aim,
            caps: setting.input.caps,
            allowance: Allowance::new(),
            ledger: Ledger::new(aim),
            nesting: reasons.cause(Reason::Nesting),
            reasons,
            obstacle: None,
            place: Place { span: Span::default(), context: 0, made: 0, guarded: false },
            thrown: None,
            dead_end: None,
            appended: None,
            next_address: Address(program.globals.len() as u32),
            anchors: Vec::new(),
            activations: vec![0; program.functions.len()],
            recursive: BTreeSet::new(),
            assigned: ops.filter_map(|op| if let OpKind::SetGlobal(id) = op.kind { Some(id) } else { None }).collect(),
            longest_type: program.structs.iter().map(|declared| program[declared.name].len()).max().unwrap_or(0),
            plans: BTreeMap::new(),
            spellings: Vec::new(),
            names: BTreeMap::new(),
            text_names: BTreeMap::new(),
            weights: BTreeMap::new(),
        }
    }

    /// The cost of a whole run, with the hand-over of its result or of what it throws.
    pub fn run(mut self, entry: FunctionId) -> Result<Bill, Unbounded> {
        let function = &self.program[entry];
        let returns = function.blocks.iter().rev().find(|block| block.exit.kind == tollgate_ir::Exit::Return);
        self.place.span = returns.map_or(function.span, |block| block.exit.span);
        let mut state = self.first_state(entry);
        state.value = self.call_function(&mut state, entry, Vec::new());
        let (mut total, failure) = (None, self.dead_end.filter(|_| state.value.is_never()));
        for mut end in [Some(state), self.thrown.take()].into_iter().flatten() {
            let price = self.handover_price(&end.heap, &end.value);
            self.charge(&mut end, &price);
            if self.aim == Aim::Worst {
                self.pay(&mut end, Rate::Error, &Bound::ONE);
            }
            self.settle_debts(&mut end, Address(0));
            total = Some(total.map_or(end.cost, |total| self.ledger.either(total, end.cost)));
        }
        let total = total.unwrap_or(Cost::FREE);
        match total.open {
            _ if self.allowance.is_spent() => {
                let cause = self.obstacle.unwrap_or_else(|| self.reasons.cause(Reason::Allowance));
                Err(self.reasons.explain(function.span, cause))
            }
            Some((span, cause)) => Err(self.reasons.explain(span, cause)),
            None => Ok(Bill { units: total.units, spans: self.ledger.itemise(total), failure }),
        }
    }

    fn first_state(&mut self, entry: FunctionId) -> State {
        let (program, setting, is_session) = (self.program, self.setting, is_session(self.program, entry));
        let (locals, heap, debts) = (Locals::default(), Heap::default(), BTreeMap::new());
        let mut state = State { locals, heap, value: Value::never(), cost: Cost::FREE, debts };
        (0..self.next_address.0).for_each(|id| state.heap.set(Address(id), Object::cell(Kinds::ABSENT.into())));
        for (id, global) in program.globals.iter().enumerate() {
            let name = &program[global.name];
            let value = match global.source {
                GlobalSource::Input => self.instantiate(&mut state, setting.input, name),
                GlobalSource::Host(host) => self.host_data(&mut state, HostName::Value(host)),
                GlobalSource::Script if is_session => {
                    let cause = self.reasons.cause(Reason::Earlier(Arc::clone(name)));
                    self.unknown(&mut state, cause).join(&Kinds::ABSENT.into())
                }
                GlobalSource::Script => continue,
            };
            state.heap.set(Address(id as u32), Object::cell(value));
        }
        state
    }

    /// A size, or for the expected cost the usual one in place of no limit.
    fn usual(&self, size: Bound) -> Bound {
        if self.aim == Aim::Typical && size.is_open() { Bound::count(USUAL_SIZE) } else { size }
    }

    fn price(&self, rate: Rate, count: &Bound) -> Bound {
        self.usual(count.unlinked()).map(|count| self.program.prices.rate(rate).of(count))
    }

    fn charge(&mut self, state: &mut State, units: &Bound) {
        let amount = self.usual(units.unlinked()).limit().map_or(f64::INFINITY, |units| units.max(0) as f64);
        state.cost = self.ledger.charge(state.cost, amount, self.place.span, units.cause);
    }

    fn pay(&mut self, state: &mut State, rate: Rate, count: &Bound) {
        self.charge(state, &self.price(rate, count));
    }

    fn add_cost(&mut self, cost: Cost, more: Cost) -> Cost {
        self.ledger.then(cost, more, 1.0, self.place.span, Cause::TOO_LARGE)
    }

    /// Pays for the thunks from `first` on, which nothing can force again.
    fn settle_debts(&mut self, state: &mut State, first: Address) {
        for debt in state.debts.split_off(&first).into_values() {
            state.cost = self.add_cost(state.cost, debt);
        }
    }

    fn join(&mut self, into: &mut Option<State>, state: State) {
        match into {
            Some(known) => known.join(&state, &mut self.ledger, &self.allowance),
            None => *into = Some(state),
        }
    }

    /// Notes a path that throws `state.value`, in which [`Kinds::ABSENT`] stands for a built-in error.
    fn throw(&mut self, state: State) {
        let mut thrown = self.thrown.take();
        self.join(&mut thrown, state);
        self.thrown = thrown;
    }

    /// Notes a path that raises `error`, with the chance of that.
    fn raise(&mut self, state: &State, error: Value, chance: f64) {
        self.allowance.spend(1 + state.locals.len() / 8);
        let mut failed = State { value: error, ..state.clone() };
        failed.cost.mass *= chance;
        if self.place.guarded || self.aim == Aim::Typical {
            self.pay(&mut failed, Rate::Error, &Bound::ONE);
        }
        self.throw(failed);
    }

    fn fail(&mut self, state: &State, chance: f64) {
        // A call that cannot return comes here too, with no mass left, and the place inside it says more.
        if chance == 1.0 && state.cost.mass > 0.0 {
            self.dead_end = Some(self.place.span);
        }
        self.raise(state, Kinds::ABSENT.into(), chance);
    }

    fn may_fail(&mut self, state: &State) {
        if self.place.guarded {
            self.fail(state, RARELY);
        }
    }

    fn reserve(&mut self) -> Address {
        self.next_address.0 += 1;
        Address(self.next_address.0 - 1)
    }

    /// A hash of this place and of how much has been made at it.
    fn next_site(&mut self) -> u64 {
        let (place, mut hasher) = (&mut self.place, DefaultHasher::new());
        (place.context, place.span.start, place.span.end, place.made).hash(&mut hasher);
        place.made += 1;
        hasher.finish()
    }

    fn write(&self, state: &mut State, address: Address, object: Object) {
        self.allowance.spend(object.weight() + state.heap.len() / 256);
        state.heap.set(address, object);
    }

    fn place_at(&mut self, state: &mut State, address: Address, object: Object) {
        let site = self.next_site();
        self.write(state, address, Object { site, ..object });
    }

    fn allocate(&mut self, state: &mut State, object: Object) -> Value {
        let address = self.reserve();
        self.place_at(state, address, object);
        address.into()
    }

    fn name(&mut self, text: &Arc<str>) -> Name {
        self.allowance.spend(text.len() / 256);
        *self.names.entry(Arc::clone(text)).or_insert_with(|| {
            let escapes = text.chars().filter(|&next| matches!(next, '"' | '\\') || !matches!(next, ' '..='~')).count();
            self.spellings.push(Spelling { text: Arc::clone(text), chars: text.chars().count(), escapes });
            Name(self.spellings.len() as u32 - 1)
        })
    }

    fn name_of(&mut self, id: TextId) -> Name {
        self.text_names.get(&id).copied().unwrap_or_else(|| {
            let name = self.name(&self.program[id]);
            *self.text_names.entry(id).or_insert(name)
        })
    }

    fn spelling(&self, name: Name) -> &Spelling {
        &self.spellings[name.0 as usize]
    }

    /// Exactly these strings, which are in order.
    fn known_text(&self, names: impl IntoIterator<Item = Name>) -> Value {
        let names: Rc<[Name]> = names.into_iter().collect();
        let spellings = || names.iter().map(|&name| self.spelling(name));
        let (Some(chars), Some(bytes)) =
            (spellings().map(|it| it.chars).max(), spellings().map(|it| it.text.len()).max())
        else {
            return Value::never();
        };
        let wide = spellings().any(|it| it.chars != it.text.len());
        let shortest = spellings().map(|it| it.chars as u64).min().unwrap_or(0);
        Text { chars: chars.into(), bytes: bytes.into(), shortest, wide, known: Some(names), entry: None, filler: None }
            .into()
    }
}
