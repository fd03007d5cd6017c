//! Data that comes from outside the script, or from `parse_json`.
//!
//! Its lists and maps are trees, which are *expanded* one level at a time as the script reads them. If a tree has a size,
//! its expansion shares that out: the number of its items, the bytes of their strings and the sizes of their lists and maps
//! are members of one total. That is what makes nested loops over one input, and recursion into it, linear.
//!
//! A write to a tree is logged in a *patch*, one for each form of the outline. Reading a tree gives what the outline allows
//! there or anything in the patch.

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use tollgate_cost::Amount;
use tollgate_ir::{HostId, HostName, Span, TextId};

use super::extent::Extent;
use super::{Analysis, first_patch};
use crate::domain::{
    Atom, Bound, CHARACTER_BYTES, Container, Contents, EXACT, Interval, Join, Kind, Kinds, Name, Object, Origin, Path,
    Role, Slot, State, Step, Text, Tick, Tree, Value,
};
use crate::outline::{Caps, Form, NodeId, Openness, Outline, field_path, step};
use crate::reason::{Causes, Limit, Reason};

/// The most forms that may be written to.
pub(super) const MOST_PATCHES: Tick = 256;

/// The most trees whose division is remembered. One that is divided anew only has a looser bound.
const MOST_DIVISIONS: usize = 1 << 13;

/// The least integer that JSON is read as a decimal for.
const FIRST_DECIMAL: f64 = i64::MAX as f64;

/// What an item takes of its list's size besides its own, and an entry of its map's besides its key's bytes.
const ITEM_WEIGHT: f64 = 2.0;
const ENTRY_WEIGHT: f64 = 5.0;

static ANY: LazyLock<Outline> = LazyLock::new(Outline::any);

/// Where data comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum From {
    Input,
    Host(HostName),
    /// The data of a host function's error.
    Failure(HostId),
    /// An argument of the call that is being estimated, or one of any other call by the host.
    Argument(usize),
    OtherCall,
    Parsed(Span),
    /// A field of the input that is told apart from all others, by its number in `mistakes::uses`.
    Part(u32),
}

#[derive(Clone)]
struct Source<'a> {
    from: From,
    outline: &'a Outline,
    /// Whether the host has said nothing of it.
    is_undeclared: bool,
}

/// Bounds on one value if it is a string, a list and a map: its bytes or characters, and its sizes.
#[derive(Clone)]
struct Sizes {
    of: [Bound; 3],
    counts_characters: bool,
}

/// What has been worked out for one tree of one identity.
struct Division {
    size: Bound,
    expansion: Option<Rc<Container>>,
    /// The total that its single parts are members of, and those parts.
    total: Rc<Bound>,
    parts: FxHashMap<u32, Sizes>,
}

#[derive(Default)]
pub(super) struct Inputs<'a> {
    sources: Vec<Source<'a>>,
    divisions: FxHashMap<(Tick, Option<Origin>, Kind), Division>,
    /// In order of address.
    patched: Vec<(Origin, Kind)>,
    /// The extents that outlines alone give.
    pub extents: FxHashMap<(Origin, Kind), Extent>,
}

impl Inputs<'_> {
    pub fn forget(&mut self) {
        self.divisions.clear();
        self.extents.clear();
    }
}

/// A node of an outline, or with none, anything that a loose tree may hold.
type Node = Option<(u32, NodeId)>;

/// The least weight of a value that fits a node, as far as a few levels show.
fn least_weight(outline: &Outline, node: NodeId, levels: u32, steps: &mut usize) -> f64 {
    let mut weight = |form: &Form| match form {
        Form::Map { fields, .. } if levels > 0 && *steps < 256 => {
            *steps += fields.len();
            let required = fields.iter().filter(|field| field.required);
            1.0 + required
                .map(|it| {
                    it.name.chars().count().min(64) as f64 + 4.0 + least_weight(outline, it.node, levels - 1, steps)
                })
                .sum::<f64>()
        }
        _ => 1.0,
    };
    outline.nodes[node.0]
        .forms
        .iter()
        .take(64)
        .map(&mut weight)
        .chain((outline.nodes[node.0].forms.len() > 64).then_some(1.0))
        .reduce(f64::min)
        .unwrap_or(1.0)
}

impl<'a> Analysis<'a> {
    fn source(&self, source: u32) -> Source<'a> {
        self.inputs.borrow().sources[source as usize].clone()
    }

    /// Any data that may come from somewhere.
    pub(super) fn input(&self, from: From) -> Value {
        let hosts = self.question.hosts;
        let (outline, path) = match from {
            From::Input | From::Part(_) => (Some(self.question.input), "input".to_owned()),
            From::Host(item @ HostName::Value(_)) => (hosts.outline(item), hosts.name(item).to_owned()),
            From::Host(item) => (hosts.outline(item), format!("{}(…)", hosts.name(item))),
            From::Failure(_) => (None, "the error's data".to_owned()),
            From::Argument(at) => (self.question.call.map(|call| &call.arguments[at]), format!("arguments[{at}]")),
            From::OtherCall => (None, "an argument of an earlier call".to_owned()),
            From::Parsed(_) => (None, "parse_json(…)".to_owned()),
        };
        let size = outline.and_then(|outline| outline.caps.input).map_or(Bound::at(f64::INFINITY), Bound::exactly);
        self.data(from, outline, &path, &size, false)
    }

    /// What `parse_json` gives for a text.
    pub(super) fn parsed(&self, text: &Text) -> Value {
        // An escape is longer than the bytes that it stands for, so in ASCII the two counts are one.
        self.data(From::Parsed(self.place.get().span), None, "parse_json(…)", &text.chars.up, text.wide)
    }

    fn data(
        &self,
        from: From,
        outline: Option<&'a Outline>,
        path: &str,
        weight: &Bound,
        counts_characters: bool,
    ) -> Value {
        let source = {
            let sources = &mut self.inputs.borrow_mut().sources;
            self.context.allowance.spend(4 + sources.len() / 8);
            sources.iter().position(|source| source.from == from).unwrap_or_else(|| {
                sources.push(Source { from, outline: outline.unwrap_or(&ANY), is_undeclared: outline.is_none() });
                sources.len() - 1
            })
        };
        let total = Rc::new(weight.offset(-1.0).natural());
        let sizes = Sizes { of: [(); 3].map(|()| self.member(&total, 1.0, 1.0, f64::INFINITY)), counts_characters };
        self.values(Some((source as u32, NodeId(0))), &path.into(), &sizes)
    }

    /// Why nothing limits what an undescribed value at a path may be.
    fn undescribed(&self, source: &Source<'_>, openness: Openness, path: &Arc<str>) -> Causes {
        self.context.cause(match source.from {
            From::Host(item @ HostName::Function(_)) if source.is_undeclared => {
                Reason::HostResult(self.question.hosts.name(item).into())
            }
            From::Failure(function) => Reason::HostError(self.question.hosts.name(HostName::Function(function)).into()),
            From::OtherCall => Reason::EarlierCalls,
            // The text's own causes explain its sizes, which leaves its numbers.
            From::Parsed(_) => Reason::Computed,
            _ => openness.reason(Arc::clone(path)),
        })
    }

    /// A length that is within the first of some limits that there is, or else open.
    fn within(limits: [Option<u64>; 2], causes: impl FnOnce() -> Causes) -> Bound {
        limits[0].or(limits[1]).map_or_else(|| Bound::open(causes()), Bound::exactly)
    }

    /// The values of a node that are within some sizes.
    fn values(&self, node: Node, path: &Arc<str>, sizes: &Sizes) -> Value {
        let (context, [text_size, list_size, map_size]) = (self.context, &sizes.of);
        let text = |chars: Bound, bytes: Option<u64>, wide: bool| {
            let by_size = text_size.scaled(if sizes.counts_characters { CHARACTER_BYTES } else { 1.0 });
            let chars = if text_size.causes.is_empty() { chars.min(text_size) } else { text_size.min(&chars) };
            let bytes = bytes.map_or(by_size.clone(), |bytes| by_size.min(&Bound::exactly(bytes)));
            Value::from(Text::new(Interval::up_to(chars.clone()), &chars.scaled(CHARACTER_BYTES).min(&bytes), wide))
        };
        let tree = |kind, origin, size: &Bound| {
            let tree = Tree {
                counts_characters: sizes.counts_characters,
                ..Tree::new(kind, origin, Arc::clone(path), size.clone())
            };
            Value::from(Atom::Tree(Rc::new(tree)))
        };
        let anything = |origin, kinds, numbers: Interval, chars: Bound| {
            let parts = [
                Value::number(kinds, numbers),
                text(chars, None, true),
                tree(Kind::List, origin, list_size),
                tree(Kind::Map, origin, map_size),
            ];
            Value::any_of(&parts, context)
        };
        let Some((id, node)) = node else {
            let data = anything(None, Kinds::ALL, Interval::open(&context.cause(Reason::Computed)), text_size.clone());
            return data.join(&self.handles(None), context);
        };
        let source = self.source(id);
        let lacks = |limit| context.cause(Reason::Lacks(Arc::clone(path), limit));
        let Caps { length, .. } = source.outline.caps;
        let value = |(at, form): (u32, &Form)| {
            let origin = Some(Origin { source: id, node: node.0 as u32, form: at });
            match form {
                &Form::Any(openness) => {
                    let causes = self.undescribed(&source, openness, path);
                    let is_capped = length.is_some() || !text_size.is_open();
                    let numbers = if is_capped { context.cause(Reason::Computed) } else { causes.clone() };
                    let is_from_host = matches!(source.from, From::Host(_) | From::Failure(_) | From::OtherCall)
                        && source.is_undeclared;
                    let kinds = Kinds::ALL.without((Kinds::TEMPORAL | Kinds::NAN).when(!is_from_host));
                    let data =
                        anything(origin, kinds, Interval::open(&numbers), Self::within([None, length], || causes));
                    if is_from_host { data.join(&self.handles(None), context) } else { data }
                }
                Form::Handle(name) => self.handles(Some(name)),
                Form::Null => Value::null(),
                Form::Bool { .. } => Kinds::BOOL.into(),
                &Form::Number { low, high, whole, decimals, .. } => {
                    let decimals = decimals || high >= FIRST_DECIMAL;
                    // A number that no float can hold is within its limits only once it is rounded.
                    let end = |end: f64, limit| match end {
                        f64::INFINITY => Bound::open(lacks(limit)),
                        _ if end.abs() >= EXACT || decimals && !whole => Bound::at(end.next_up()),
                        _ => Bound::at(end),
                    };
                    // Even an `integer` may be written `1.0`, and is then read as a float.
                    let kinds =
                        Kinds::INT | Kinds::FLOAT | Kinds::FRACTION.when(!whole) | Kinds::DECIMAL.when(decimals);
                    Value::number(kinds, Interval { up: end(high, Limit::Maximum), down: end(-low, Limit::Minimum) })
                }
                Form::Literal(text) => Value::literal(context, context.name(text)),
                Form::Text { chars, bytes, ascii, .. } => {
                    text(Self::within([chars.most, length], || lacks(Limit::Length)), bytes.most, !ascii)
                }
                Form::List { .. } => tree(Kind::List, origin, list_size),
                Form::Map { .. } => tree(Kind::Map, origin, map_size),
            }
        };
        let forms = (0..).zip(&source.outline.nodes[node.0].forms).take_while(|_| context.step(12));
        forms.fold(Value::never(), |all, form| all.join(&value(form), context))
    }

    /// The form of a tree, unless it is loose.
    fn form(&self, tree: &Tree) -> Option<(Source<'a>, Origin, &'a Form)> {
        let (origin, source) = (tree.origin?, self.source(tree.origin?.source));
        let form = &source.outline.nodes[origin.node as usize].forms[origin.form as usize];
        Some((source, origin, form))
    }

    pub(super) fn outline_of(&self, tree: &Tree) -> Option<(&'a Outline, &'a Form)> {
        self.form(tree).map(|(source, _, form)| (source.outline, form))
    }

    pub(super) fn comes_from(&self, origin: Origin) -> From {
        self.source(origin.source).from
    }

    /// The node and the path of what a tree holds, other than its fields.
    fn others(&self, tree: &Tree) -> Option<(Node, Arc<str>)> {
        let Some((source, origin, form)) = self.form(tree) else { return Some((None, Arc::clone(&tree.path))) };
        let node = match form {
            Form::List { items, .. } => *items,
            Form::Map { others, .. } => others.as_ref()?.1,
            _ => NodeId(origin.node as usize),
        };
        // What nothing describes is named by the last path that something does.
        let is_described = !matches!(form, Form::Any(_))
            && !matches!(source.outline.nodes[node.0].forms[..], [Form::Any(Openness::Extensible)]);
        Some((Some((origin.source, node)), if is_described { step(&tree.path, "[]") } else { Arc::clone(&tree.path) }))
    }

    /// A new member of a total, of which each unit takes `weight`, and at least `alone` if it is the only one counted.
    fn member(&self, total: &Rc<Bound>, weight: f64, alone: f64, most: f64) -> Bound {
        let upper = total.divided(alone).capped(most).floor();
        if total.is_open() || total.symbols().any(|symbol| symbol.depth >= crate::domain::MOST_SYMBOL_DEPTH) {
            return upper;
        }
        Bound::of(&self.context.size(
            None,
            &upper,
            upper.mean() / 2.0,
            Role::Member { total: Rc::clone(total), weight },
        ))
    }

    fn members(&self, tree: &Tree, total: &Rc<Bound>) -> Sizes {
        Sizes {
            of: [(); 3].map(|()| self.member(total, 1.0, 1.0, f64::INFINITY)),
            counts_characters: tree.counts_characters,
        }
    }

    /// Reads or fills in what has been worked out for a tree of an identity.
    fn division<T>(&self, tree: &Tree, identity: Tick, read: impl FnOnce(&mut Division) -> T) -> T {
        let new = || {
            let total = Rc::new(tree.size.offset(-1.0).natural());
            Division { size: tree.size.clone(), expansion: None, total, parts: FxHashMap::default() }
        };
        if identity == 0 {
            return read(&mut new());
        }
        let divisions = &mut self.inputs.borrow_mut().divisions;
        if divisions.len() >= MOST_DIVISIONS {
            divisions.clear();
        }
        let known = divisions.entry((identity, tree.origin, tree.kind)).or_insert_with(new);
        if !(known.size.is_within(&tree.size) && tree.size.is_within(&known.size)) {
            *known = new();
        }
        read(known)
    }

    /// What a tree holds by its outline and its size.
    fn expand_afresh(&self, tree: &Tree) -> Rc<Container> {
        let (context, total, form) = (self.context, Rc::new(tree.size.natural()), self.form(tree));
        let (sizes, others) = (self.members(tree, &total), self.others(tree));
        let lacks = |limit| context.cause(Reason::Lacks(Arc::clone(&tree.path), limit));
        let node_of = |node: NodeId| form.as_ref().map(|(_, origin, _)| (origin.source, node));
        let caps = form.as_ref().map_or(Caps::default(), |(source, ..)| source.outline.caps);
        // If nothing says what it holds, that explains more than their number or their names do.
        let undescribed = form.as_ref().zip(others.as_ref().and_then(|others| others.0)).and_then(
            |((source, _, form), (_, node))| match (form, &source.outline.nodes[node.0].forms[..]) {
                (&&Form::Any(openness), _) | (_, &[Form::Any(openness @ Openness::Extensible)]) => {
                    Some(self.undescribed(source, openness, &tree.path))
                }
                _ => None,
            },
        );
        let why = |limit| match (&undescribed, &form) {
            _ if !tree.size.causes.is_empty() || form.is_none() => tree.size.causes.clone(),
            (Some(causes), _) => causes.clone(),
            (None, _) => lacks(limit),
        };
        let items = others.as_ref().map_or(Value::never(), |(node, path)| self.values(*node, path, &sizes));
        let count = |most: Bound, weight: f64, alone: f64| {
            self.member(&total, weight, alone, most.most).narrowed(&most).narrowed(&Bound::open(most.causes))
        };
        let mut key_bytes = Bound::ZERO;
        let mut contents = match (tree.kind, form.as_ref().map(|form| form.2)) {
            (Kind::List, list) => {
                let (own, least) = match (list, &form) {
                    (Some(Form::List { len, items, .. }), Some((source, ..))) => {
                        (len.most, least_weight(source.outline, *items, 2, &mut 0))
                    }
                    _ => (None, 1.0),
                };
                Contents::list(
                    Interval::up_to(count(
                        Self::within([own, caps.items], || why(Limit::Items)),
                        ITEM_WEIGHT,
                        least + 1.0,
                    )),
                    items,
                )
            }
            (_, map) => {
                let (own, fields, keys) = match map {
                    Some(Form::Map { len, fields, others, .. }) => {
                        (len.most, &fields[..], others.map(|others| others.0))
                    }
                    _ => (None, &[][..], None),
                };
                let field = |field: &crate::outline::Field| {
                    let value = self.values(node_of(field.node), &field_path(&tree.path, &field.name), &sizes);
                    (context.name(&field.name), value.or(Kinds::ABSENT.when(!field.required)))
                };
                let mut map = Contents::record(fields.iter().take_while(|_| context.step(2)).map(field));
                key_bytes = self.member(&total, 1.0, 1.0, f64::INFINITY);
                let more = if items.is_never() {
                    Bound::ZERO
                } else {
                    Self::within([own, caps.items], || why(Limit::Properties))
                };
                let most =
                    more.offset(fields.len() as f64).capped(own.map_or(f64::INFINITY, |own| Bound::exactly(own).most));
                map.len.up = count(most, ENTRY_WEIGHT, ENTRY_WEIGHT);
                if !items.is_never() {
                    let key_sizes = Sizes { of: [key_bytes.clone(), Bound::ZERO, Bound::ZERO], ..sizes.clone() };
                    let node = keys.map_or(others.as_ref().and_then(|others| others.0), node_of);
                    let any = self.values(node, &tree.path, &key_sizes);
                    let is_any = !matches!(form, Some((_, _, Form::Map { .. })));
                    let mut keys = if is_any { any.as_key() } else { any.only_text() };
                    if keys.text.as_ref().is_some_and(|text| text.bytes.is_open()) {
                        keys.text = Some(Rc::new(Text::of_bytes(&Bound::open(why(Limit::KeyLength)), true)));
                    }
                    (map.keys, map.items) = (keys, items);
                }
                map
            }
        };
        if !tree.size.is_open() {
            let stretch = if tree.counts_characters { CHARACTER_BYTES } else { 1.0 };
            contents.totals = contents.totals_by(context, |Path(slot, steps)| {
                match (steps[0], if *slot == Slot::Keys { &key_bytes } else { &sizes.of[0] }) {
                    (Step::Chars, text) => text.clone(),
                    (Step::Bytes, text) => text.scaled(stretch),
                    (Step::Size(Kind::List) | Step::LooseSize(Kind::List), _) => sizes.of[1].clone(),
                    (Step::Size(_) | Step::LooseSize(_), _) => sizes.of[2].clone(),
                    (Step::Len(_) | Step::Into(..), _) => Bound::at(f64::INFINITY),
                }
            });
        }
        contents.seal(context)
    }

    /// What is left of a value by what tests have shown of a part of a tree.
    fn tested(tree: &Tree, part: Option<u32>, value: &Value) -> Value {
        let every = tree.limit(Slot::Items).map_or(value.clone(), |limit| value.meet(&limit.or(Kinds::ABSENT)));
        part.and_then(|part| tree.limit(Slot::Part(part))).map_or(every.clone(), |limit| every.meet(limit))
    }

    /// All that a tree may hold now.
    pub(super) fn expand(&self, state: &State, tree: &Tree, identity: Tick) -> Rc<Container> {
        let context = self.context;
        let base =
            self.division(tree, identity, |known| known.expansion.clone()).unwrap_or_else(|| self.expand_afresh(tree));
        self.division(tree, identity, |known| known.expansion = Some(Rc::clone(&base)));
        let patch = self.patch(state, tree).map(|patch| patch.body().cloned());
        if tree.limits.is_empty() && base.len.is_within(&tree.len) && patch.is_none() {
            return base;
        }
        let parts = base.parts.iter().map(|(key, part)| (*key, Self::tested(tree, Some(*key), part))).collect();
        let mut tested = Contents { parts, items: Self::tested(tree, None, &base.items), ..Contents::clone(&base) };
        let Some(patch) = patch else {
            tested.len = base.len.meet(&tree.len);
            return tested.seal(context);
        };
        let Some(patch) = patch else { return self.any_of_kind(tree.kind, &context.cause(Reason::Nesting)) };
        tested.len = Interval::up_to(base.len.up.narrowed(&tree.len.up));
        let tested = tested.seal(context);
        let mut all = Contents::clone(&Container::merge(&tested, &patch, context, &mut Join));
        all.parts.iter_mut().for_each(|part| part.1 = part.1.or(Kinds::ABSENT).with_identity(0));
        let more = if tree.kind == Kind::Map {
            patch.len.up.capped(patch.keys.variety() + patch.parts.len() as f64)
        } else {
            patch.len.up.clone()
        };
        (all.len, all.unshared) = (Interval::up_to(tested.len.up.plus(&more)), false);
        all.totals = all.totals_by(context, |path| tested.total(path, context).plus(&patch.total(path, context)));
        all.seal(context)
    }

    /// What a tree may now have under one name or at one position, which is absent where there may be nothing.
    pub(super) fn tree_part(&self, state: &State, tree: &Tree, identity: Tick, part: u32) -> Value {
        let context = self.context;
        let name = (tree.kind == Kind::Map).then(|| context.spelling(Name(part)));
        let field = match (self.form(tree), &name) {
            (Some((_, origin, Form::Map { fields, .. })), Some(name)) => {
                context.allowance.spend_many(fields.len() as u64 * (1 + name.text.len() as u64 / 256) / 8);
                fields.iter().find(|field| field.name == name.text).map(|field| (origin.source, field))
            }
            _ => None,
        };
        let place = match field {
            Some((source, field)) => Some((Some((source, field.node)), field_path(&tree.path, &field.name))),
            None => self.others(tree),
        };
        let own = place.map_or(Value::never(), |(node, path)| {
            let known =
                self.division(tree, identity, |known| known.parts.get(&part).cloned().ok_or(Rc::clone(&known.total)));
            let sizes = known.unwrap_or_else(|total| self.members(tree, &total));
            self.division(tree, identity, |known| known.parts.insert(part, sizes.clone()));
            self.values(node, &path, &sizes)
        });
        let is_there =
            field.map_or(tree.kind == Kind::List && tree.len.low() > part.into(), |(_, field)| field.required);
        let own = Self::tested(tree, Some(part), &own.or(Kinds::ABSENT.when(!is_there)));
        match self.patch(state, tree).map(Object::body) {
            None => own,
            Some(None) => Value::unknown(&context.cause(Reason::Nesting)).or(Kinds::ABSENT),
            // The items of a list may have moved.
            Some(Some(_)) if tree.kind == Kind::List => {
                self.expand(state, tree, identity).any_item(context).or(Kinds::ABSENT)
            }
            Some(Some(patch)) => own.join(&patch.at(part), context).or(Kinds::ABSENT).with_identity(0),
        }
    }

    /// Notes that a value has been found to have a field, which a small tree has no room for.
    pub(super) fn witness_field(&self, state: &mut State, owner: &Value, name: TextId) {
        let is_keyed = |atom: &&Atom| !matches!(self.kind_of(state, atom), Some(Kind::List));
        if let [Atom::Tree(tree)] = owner.atoms.iter().filter(is_keyed).collect::<Vec<_>>()[..]
            && self.version(state, owner) == Some(0)
        {
            self.witness(state, &tree.size, ENTRY_WEIGHT + self.context.spelling(self.name(name)).chars as f64);
        }
    }

    pub(super) fn patch<'s>(&self, state: &'s State, tree: &Tree) -> Option<&'s Object> {
        let at = self
            .inputs
            .borrow()
            .patched
            .iter()
            .position(|&(origin, kind)| Some(origin) == tree.origin && kind == tree.kind)?;
        state.heap.get(first_patch(self.program) + at as Tick)
    }

    /// Every patch, each with its source.
    pub(super) fn patches<'s>(&self, state: &'s State) -> Vec<(u32, &'s Object)> {
        let patched = &self.inputs.borrow().patched;
        self.context.allowance.spend(patched.len() / 4);
        (first_patch(self.program)..)
            .zip(patched)
            .filter_map(|(at, (origin, _))| Some((origin.source, state.heap.get(at)?)))
            .collect()
    }

    /// Logs a write to a tree, unless there is no place for that. The length of a patch counts all that was ever added.
    pub(super) fn add_to_patch(&self, state: &mut State, tree: &Tree, added: &Contents) -> bool {
        let (context, Some(origin)) = (self.context, tree.origin) else { return false };
        let at = {
            let patched = &mut self.inputs.borrow_mut().patched;
            let at = patched.iter().position(|&known| known == (origin, tree.kind)).unwrap_or(patched.len());
            if at == patched.len() && at < MOST_PATCHES as usize {
                patched.push((origin, tree.kind));
            }
            at as Tick
        };
        let none = Contents { kind: tree.kind, ..Contents::default() }.seal(context);
        let Some(old) = self.patch(state, tree).map_or(Some(&none), Object::body).filter(|_| at < MOST_PATCHES) else {
            return false;
        };
        let all =
            Container::merge(old, &Contents { kind: tree.kind, ..added.clone() }.seal(context), context, &mut Join);
        let parts = if tree.kind == Kind::Map { all.parts.clone() } else { Vec::new() };
        let len = Interval::up_to(old.len.up.plus(&added.len.up));
        let all =
            Contents { len, parts, totals: Vec::new(), distinct: false, unshared: false, ..Contents::clone(&all) };
        state.heap.set(first_patch(self.program) + at, Object::new(all.seal(context), Bound::ONE, context));
        true
    }
}
