//! Which parts of its input a program can use.
//!
//! The analysis is run on an input that may be anything, in which each field that is read becomes data of a source of its
//! own. The origin of a list or a map then tells its path, through any variable, container or call. Whatever is not known
//! to look only at the surface of its operands uses all that they hold, and where track is lost, the whole input is used.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use tollgate_cost::Builtin::{self, *};
use tollgate_cost::Walk;
use tollgate_ir::BinaryOperator::{Add, Equal, In, NotEqual, NotIn};
use tollgate_ir::{Constant, Exit, Export, Local, Missing, Namespace, Op, OpKind, Program, Test};

use super::super::inputs::From;
use super::super::{Analysis, Lessons};
use super::unreached::Index;
use super::{Inquiry, Inspector};
use crate::domain::{Atom, Callable, Kind, Kinds, Name, State, Value};
use crate::outline::{Caps, Form, Length, Node, NodeId, Openness, Outline};
use crate::{Call, Effort, Question};

/// How many lists or maps may be walked one inside another, with no field between, before the rest is used whole.
const LAYERS: usize = 3;

/// The most steps of a path, and the most paths. Beyond either, what would be longer is used whole.
const MOST_STEPS: usize = 12;
const MOST_PATHS: usize = 4096;

/// One step into a list or a map.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum PathStep {
    /// To the value of this key.
    Field(String),
    /// To every item of a list, or every entry of a map.
    Each,
}

/// A way into the input. It shows as `input.items[].sku`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct InputPath {
    /// With none, it is the whole input.
    pub steps: Vec<PathStep>,
}

impl InputPath {
    fn then(&self, step: PathStep) -> Self {
        Self { steps: self.steps.iter().cloned().chain([step]).collect() }
    }
}

impl fmt::Display for InputPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("input")?;
        self.steps.iter().try_for_each(|step| match step {
            PathStep::Field(name) if tollgate_syntax::is_name(name) => write!(out, ".{name}"),
            PathStep::Field(name) => write!(out, "[{}]", serde_json::Value::from(&**name)),
            PathStep::Each => out.write_str("[]"),
        })
    }
}

#[derive(Default)]
pub(super) struct Uses {
    /// The path of each [`From::Part`], and the other way round.
    parts: Vec<InputPath>,
    numbers: BTreeMap<InputPath, u32>,
    /// Each path that has been come to, and whether all that lies under it is used.
    reached: BTreeMap<InputPath, bool>,
    /// What `"name" in x` has asked, which is for a key if `x` is a map and for an item if it is a list.
    sought: BTreeSet<(InputPath, String)>,
}

impl Uses {
    fn reach(&mut self, path: InputPath, is_whole: bool) {
        *self.reached.entry(path).or_default() |= is_whole;
    }

    /// The paths that are used whole or lead no further, less those that lie under another.
    fn paths(mut self) -> Vec<InputPath> {
        let field_of = |path: &InputPath| match path.steps.split_last()? {
            (PathStep::Field(_), steps) => Some(InputPath { steps: steps.to_vec() }),
            (PathStep::Each, _) => None,
        };
        let maps: BTreeSet<_> = self.reached.keys().filter_map(field_of).collect();
        for (path, name) in std::mem::take(&mut self.sought) {
            match maps.contains(&path) {
                true => self.reach(path.then(PathStep::Field(name)), false),
                false => self.reach(path, true),
            }
        }
        let (mut paths, mut all) = (Vec::<InputPath>::new(), self.reached.into_iter().peekable());
        while let Some((mut path, is_whole)) = all.next() {
            let is_under = |next: &InputPath, path: &InputPath| next.steps.starts_with(&path.steps);
            if is_whole || all.peek().is_none_or(|next| !is_under(&next.0, &path)) {
                while path.steps.pop_if(|last| *last == PathStep::Each).is_some() {}
                while paths.pop_if(|earlier| is_under(earlier, &path)).is_some() {}
                paths.extend(paths.last().is_none_or(|earlier| !is_under(&path, earlier)).then_some(path));
            }
        }
        paths
    }
}

/// Any data, with a node for each of its first levels.
fn layered() -> Outline {
    let open = Length { most: None, usual: 0 };
    let text = || Form::Text { chars: open, bytes: open, ascii: false, usual: Vec::new() };
    let layer = |below: NodeId| {
        let (low, high) = (f64::NEG_INFINITY, f64::INFINITY);
        let number = Form::Number { low, high, whole: false, decimals: true, usual: (0.0, 0.0, true) };
        let map = Form::Map { len: open, fields: Vec::new(), others: Some((NodeId(LAYERS), below)) };
        vec![Form::Null, Form::Bool { usual: None }, number, text(), Form::List { len: open, items: below }, map]
    };
    let all = (1..=LAYERS).map(NodeId).map(layer).chain([vec![Form::Any(Openness::Undescribed)]]);
    let nodes = all.map(|forms| Node { path: Arc::default(), forms }).collect();
    Outline { nodes, caps: Caps::default(), conditional: BTreeSet::new() }
}

/// The parts of the input that the top level can use, or a call by the host of an export that the script does not call.
pub fn input_paths(question: Question<'_>, exports: &Namespace, effort: &Effort) -> Vec<InputPath> {
    let (program, everything) = (question.program, || vec![InputPath::default()]);
    let Some(steps) = super::steps(program, effort) else { return everything() };
    let (index, mut exports) = (Index::of(program), exports.clone());
    exports.retain(|_, export| !matches!(export, Export::Constant(Constant::Function(id)) if index.named.contains(id)));
    let (input, parameters) = (layered(), BTreeMap::new());
    let call = Call { exports: &exports, function: Export::Constant(Constant::Null), arguments: &[] };
    let question = Question { input: &input, call: Some(call), ..question };
    let (context, lessons) = (super::context(program, steps, effort), RefCell::new(Lessons::default()));
    loop {
        let inquiry = Inquiry { result: None, parameters: &parameters, place: None };
        let inspector = Inspector { uses: Some(RefCell::default()), ..Inspector::new(inquiry, program, false) };
        let analysis = Analysis::new(question, &context, &lessons, Some(Box::new(inspector)));
        analysis.stack.run(analysis.run());
        if context.allowance.is_spent() || analysis.inspector().is_cut_short.get() {
            return everything();
        } else if !analysis.learn() {
            return analysis.inspector().uses.as_ref().map_or_else(everything, |uses| uses.take().paths());
        }
    }
}

/// Whether a builtin looks at no more of its arguments than how many items they have, and under which keys.
fn is_superficial(builtin: Builtin) -> bool {
    matches!(builtin, ListLen | ListIsEmpty | ListFirst | ListLast | ListGet | ListSlice | ListToList | ListReversed)
        || matches!(builtin, ListEnumerate | ListZip | ListChunks | ListPush | ListExtend)
        || matches!(builtin, MapLen | MapIsEmpty | MapGet | MapContains | MapKeys | MapValues | MapEntries)
        || builtin.receivers() == [tollgate_cost::Receiver::String]
}

fn builtin_of(atom: &Atom) -> Option<Builtin> {
    if let Atom::Callable(Callable::Builtin(at)) = *atom { Some(Builtin::ALL[usize::from(at)]) } else { None }
}

/// One operation as it bears on the input.
pub(super) struct Usage<'v, 'a> {
    pub analysis: &'v Analysis<'a>,
    pub uses: &'v RefCell<Uses>,
}

impl Usage<'_, '_> {
    fn give_up(&self) {
        self.uses.borrow_mut().reach(InputPath::default(), true);
    }

    /// The path of an atom that is a part of the input.
    fn path(&self, atom: &Atom) -> Option<InputPath> {
        let origin = match atom {
            Atom::Tree(tree) => tree.origin,
            Atom::Unknown(_) => None,
            Atom::Frozen(_) | Atom::Object(_) | Atom::Callable(_) => return None,
        };
        let Some(origin) = origin else {
            self.give_up();
            return None;
        };
        self.analysis.context.allowance.spend(4);
        let mut path = match self.analysis.comes_from(origin) {
            From::Input => InputPath::default(),
            From::Part(number) => self.uses.borrow().parts[number as usize].clone(),
            _ => return None,
        };
        path.steps.extend((0..origin.node).map(|_| PathStep::Each));
        self.uses.borrow_mut().reach(path.clone(), origin.node as usize >= LAYERS);
        Some(path)
    }

    fn paths(&self, value: &Value) -> Vec<InputPath> {
        value.atoms.iter().filter_map(|atom| self.path(atom)).collect()
    }

    /// Notes that the items or entries of a value are counted or handed on.
    fn each(&self, value: &Value) {
        self.paths(value).into_iter().for_each(|path| self.uses.borrow_mut().reach(path.then(PathStep::Each), false));
    }

    /// Notes that all in a value is used.
    fn whole(&self, state: &State, value: &Value) {
        let (mut pending, mut seen) = (vec![value.clone()], BTreeSet::new());
        while let Some(value) = pending.pop().filter(|_| self.analysis.context.step(1)) {
            self.paths(&value).into_iter().for_each(|path| self.uses.borrow_mut().reach(path, true));
            for atom in &value.atoms {
                let held = match atom {
                    Atom::Frozen(container) => Some(container),
                    Atom::Object(address) => state.heap.get(*address).map(|object| &object.all),
                    Atom::Tree(tree) => self.analysis.patch(state, tree).map(|patch| &patch.all),
                    Atom::Callable(_) | Atom::Unknown(_) => None,
                };
                let is_data = |kind| !matches!(kind, Kind::Closure(_));
                let held = held.filter(|it| is_data(it.kind) && seen.insert(std::rc::Rc::as_ptr(it)));
                pending.extend(held.into_iter().flat_map(|container| container.held().cloned()));
            }
        }
    }

    /// What the parts of the input among `owner` have under a name, and the rest of `owner`.
    fn field(&self, owner: &Value, name: Name) -> (Value, Value) {
        let (analysis, mut found, mut rest) =
            (self.analysis, Value::never(), Value { constant: None, ..owner.clone() });
        rest.atoms.retain(|atom| {
            let Some(path) = self.path(atom) else { return true };
            let mut uses = self.uses.borrow_mut();
            if path.steps.len() >= MOST_STEPS || uses.parts.len() >= MOST_PATHS {
                uses.reach(path, true);
                return true;
            }
            let (path, next) =
                (path.then(PathStep::Field(analysis.context.spelling(name).text.to_string())), uses.parts.len());
            let number = *uses.numbers.entry(path.clone()).or_insert(next as u32);
            uses.parts.extend((number as usize == next).then(|| path.clone()));
            uses.reach(path, false);
            found = found.join(&analysis.input(From::Part(number)), analysis.context);
            false
        });
        if found.is_never() { (found, owner.clone()) } else { (found, rest) }
    }

    fn look_for(&self, state: &State, wanted: &Value, container: &Value) {
        match wanted.single_name().map(|name| self.analysis.context.spelling(name).text.to_string()) {
            Some(name) => {
                let paths = self.paths(container);
                self.uses.borrow_mut().sought.extend(paths.into_iter().map(|path| (path, name.clone())));
            }
            None if wanted.atoms.is_empty() => self.each(container),
            None => [wanted, container].into_iter().for_each(|value| self.whole(state, value)),
        }
    }

    fn write_to(&self, owner: &Value) {
        if !self.paths(owner).is_empty() {
            self.give_up();
        }
    }

    fn call(&self, state: &State, callee: &Value, receiver: &Value, arguments: &[Value]) {
        let all = || std::iter::once(receiver).chain(arguments);
        let is_own = |atom: &Atom| {
            builtin_of(atom).is_none() && !matches!(atom, Atom::Callable(Callable::Host(_) | Callable::HostMethod(_)))
        };
        self.paths(callee);
        for atom in callee.atoms.iter().filter(|atom| !is_own(atom)) {
            let builtin = builtin_of(atom);
            let outcome = builtin.map(Builtin::outcome);
            if matches!(
                outcome,
                Some(tollgate_cost::formula::Outcome::Adds(..) | tollgate_cost::formula::Outcome::Removes(_))
            ) {
                self.write_to(receiver);
            }
            // The host may call a function that it is given, and that may read anything.
            if matches!(builtin, None | Some(Spawn))
                && arguments.iter().any(|it| self.analysis.may_hold_function(state, it))
            {
                self.give_up();
            }
            match (builtin, arguments) {
                (Some(ListContains | MapContains), [wanted]) => self.look_for(state, wanted, receiver),
                (Some(Type | Budget | Force | ListPush), _) => {}
                (Some(ListGet | MapGet), [key, ..]) if key.single_name().is_some() => {}
                (Some(builtin), [.., _]) if builtin.walk().is_some() => {
                    match arguments.iter().flat_map(|it| &it.atoms).all(is_own) {
                        true => self.each(receiver),
                        false => all().for_each(|value| self.whole(state, value)),
                    }
                }
                (Some(builtin), _) if is_superficial(builtin) => all().for_each(|value| self.each(value)),
                _ => all().for_each(|value| self.whole(state, value)),
            }
        }
    }

    /// Does an operation in place of the analysis, as [`Analysis::inspect`] does.
    pub async fn operation(
        &self,
        op: &Op,
        built: Option<Local>,
        state: &mut State,
        operands: &[Value],
    ) -> (Value, bool) {
        let (analysis, mut operands) = (self.analysis, operands.to_vec());
        let or_missing = |missing| match missing {
            Missing::Absent => Value::from(Kinds::ABSENT),
            Missing::Null => Value::null(),
            Missing::Error | Missing::NoMatch => Value::never(),
        };
        // The operand that a field is read from, its name, and what stands for one that is missing.
        let read = match (op.kind, &operands[..]) {
            (OpKind::GetField(name, missing), _) => Some((0, analysis.name(name), or_missing(missing))),
            (OpKind::GetIndex(missing), [_, key]) => key.single_name().map(|name| (0, name, or_missing(missing))),
            (OpKind::CallFound(_), [callee, _, key, default @ ..])
                if callee.atoms.iter().any(|it| builtin_of(it) == Some(MapGet)) =>
            {
                key.single_name().map(|name| (1, name, default.first().cloned().unwrap_or_else(Value::null)))
            }
            _ => None,
        };
        let mut found = Value::never();
        if let Some((at, name, missing)) = &read {
            (found, operands[*at]) = self.field(&operands[*at], *name);
            found = if found.is_never() { found } else { found.join(missing, analysis.context) };
        }
        match (op.kind, &operands[..]) {
            (OpKind::GetGlobal(Program::INPUT), _) => self.uses.borrow_mut().reach(InputPath::default(), false),
            (OpKind::Call, [callee, arguments @ ..]) => self.call(state, callee, &Value::never(), arguments),
            (OpKind::CallFound(_), [callee, receiver, arguments @ ..]) => self.call(state, callee, receiver, arguments),
            (OpKind::CallBuiltin(builtin), arguments) => self.call(state, &builtin.into(), &Value::never(), arguments),
            (OpKind::Binary(In | NotIn), [wanted, container]) => self.look_for(state, wanted, container),
            (OpKind::Binary(Equal | NotEqual), sides) if sides.iter().any(|side| side.atoms.is_empty()) => {}
            (OpKind::SetField(_) | OpKind::SetIndex, [owner, ..]) => self.write_to(owner),
            (OpKind::GetField(..) | OpKind::GetIndex(_), _) if read.is_some() => {}
            (OpKind::GetIndex(_) | OpKind::Binary(Add) | OpKind::Extend | OpKind::Merge, all) => {
                all.iter().for_each(|value| self.each(value));
            }
            (OpKind::Rest { .. } | OpKind::StartItems, [source]) => self.each(source),
            (
                OpKind::Unary(_)
                | OpKind::Binary(_)
                | OpKind::Show(_)
                | OpKind::AssertComparison
                | OpKind::CallMethod(_),
                all,
            ) => {
                all.iter().for_each(|value| self.whole(state, value));
            }
            // These only move values about.
            _ => {}
        }
        let is_call = super::visits::is_call(op.kind);
        let value = match is_call {
            true => analysis.follow_call(op, analysis.inspector().caller.get(), state, &operands).await,
            false => analysis.operate(state, op.kind, &operands, built),
        };
        if state.chaos.is_some() || analysis.context.allowance.is_spent() {
            analysis.inspector().is_cut_short.set(true);
        }
        (value.join(&found, analysis.context), is_call)
    }

    pub fn exit(&self, exit: Exit, state: &State, operands: &[Value]) {
        match exit {
            Exit::Return if self.analysis.inspector().caller.get().depth > 0 => {}
            Exit::Branch { test: Test::List { .. }, .. } => self.each(&operands[0]),
            Exit::Branch { test: Test::True | Test::Null | Test::Absent | Test::Struct(_), .. } => {}
            _ => operands.iter().for_each(|value| self.whole(state, value)),
        }
    }

    pub fn returned(&self, walk: Walk, state: &State, returned: &Value) {
        match walk {
            Walk::Map | Walk::MapValues | Walk::Fold | Walk::Each => {}
            Walk::FlatMap => self.each(returned),
            _ => self.whole(state, returned),
        }
    }
}
