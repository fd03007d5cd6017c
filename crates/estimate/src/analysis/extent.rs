//! How large a value is with all that it holds.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tollgate_cost::Amount;
use tollgate_primitives::number::MAX_SPELLING_BYTES;
use tollgate_primitives::regex::MAX_PATTERN_BYTES;
use tollgate_primitives::{Duration, Time};

use super::Analysis;
use super::comparisons::may_be_long;
use crate::domain::{
    Atom, Bound, Container, EXACT, Interval, Kind, Kinds, Name, Origin, Passes, State, Text, Tick, Tree, Value,
};
use crate::reason::{Causes, Reason};

/// `\u0001`
const ESCAPE_BYTES: f64 = 6.0;
/// `-9223372036854775808`
const INT_BYTES: u64 = 20;
/// `<function>`
const FUNCTION_BYTES: f64 = 10.0;

/// How many containers deep a value is followed. Beyond that it is taken to nest without end.
const MOST_DEPTH: usize = 48;

/// How often a part of an outline that has no limit is gone through again, to name it by another path.
const MOST_REVISITS: usize = 64;

/// Limits on the measures of the same names.
#[derive(Clone, Default)]
pub(super) struct Extent {
    pub nodes: Bound,
    pub containers: Bound,
    pub keys: Bound,
    pub bytes: Bound,
    /// The bytes of its literal form, or of its JSON less the items of ranges.
    pub literal: Bound,
    pub range_items: Bound,
    pub depth: Bound,
    /// Whether a node may be a decimal or a duration.
    pub decimal: bool,
    /// Whether a node may be one of those, a time or a long string.
    pub boxed: bool,
}

impl Extent {
    fn leaf(bytes: Bound, literal: Bound) -> Self {
        Self { nodes: Bound::ONE, bytes, literal, ..Self::default() }
    }

    fn endless(causes: &Causes) -> Self {
        let open = Bound::open(causes.clone());
        Self { depth: open.clone(), decimal: true, boxed: true, ..Self::default().map(|_| open.clone()) }
    }

    /// That of a tree of some size. A number takes two of the size, with its comma, and may be spelled at full length.
    fn of_size(tree: &Tree) -> Self {
        let (size, longest) = (
            tree.size.natural(),
            if tree.origin.is_some() { MAX_SPELLING_BYTES } else { Time::MAX_TEXT_BYTES.max(Duration::MAX_TEXT_BYTES) },
        );
        let one_in = |weight: f64| size.divided(weight).floor();
        Self {
            nodes: one_in(2.0).offset(1.0),
            // A list that is the only item of another needs no comma.
            containers: one_in(2.0).offset(1.0),
            keys: one_in(5.0),
            bytes: tree.size_in_bytes(),
            literal: size.scaled(longest.max(MAX_SPELLING_BYTES) as f64 / 2.0 + 3.0).offset(2.0),
            range_items: Bound::ZERO,
            depth: one_in(2.0).offset(1.0),
            decimal: true,
            boxed: true,
        }
    }

    /// Applies something to all the measures that add up.
    fn map(&self, mut each: impl FnMut(&Bound) -> Bound) -> Self {
        self.zip(self, |own, _| each(own))
    }

    fn zip(&self, other: &Self, mut each: impl FnMut(&Bound, &Bound) -> Bound) -> Self {
        Self {
            nodes: each(&self.nodes, &other.nodes),
            containers: each(&self.containers, &other.containers),
            keys: each(&self.keys, &other.keys),
            bytes: each(&self.bytes, &other.bytes),
            literal: each(&self.literal, &other.literal),
            range_items: each(&self.range_items, &other.range_items),
            depth: self.depth.plain().max(&other.depth.plain()),
            decimal: self.decimal || other.decimal,
            boxed: self.boxed || other.boxed,
        }
    }

    fn plus(&self, other: &Self) -> Self {
        self.zip(other, Bound::plus)
    }

    /// By two limits on the same values.
    fn least(&self, other: &Self) -> Self {
        let (decimal, boxed) = (self.decimal && other.decimal, self.boxed && other.boxed);
        Self { depth: self.depth.min(&other.depth), decimal, boxed, ..self.zip(other, Bound::min) }
    }

    fn is_open(&self) -> bool {
        self.nodes.is_open() || self.bytes.is_open()
    }

    /// The same with so many more bytes in its literal form.
    fn punctuated(self, bytes: f64) -> Self {
        Self { literal: self.literal.offset(bytes), ..self }
    }

    /// A container of all this.
    fn enclosed(&self) -> Self {
        let outer = Self { containers: Bound::ONE, ..Self::leaf(Bound::ZERO, Bound::at(2.0)) };
        Self { depth: self.depth.offset(1.0), ..self.plus(&outer) }
    }

    pub fn json(&self) -> Bound {
        self.literal.plus(&self.range_items.scaled((INT_BYTES + 1) as f64))
    }
}

/// The bytes of the digits and sign of the whole part of some numbers.
pub(super) fn digits(numbers: &Interval) -> Option<u64> {
    let most = Some(numbers.magnitude()).filter(|most| most.most < EXACT)?;
    Some(u64::from(most.count().max(1).ilog10()) + 1 + u64::from(numbers.low() < 0.0))
}

/// The bytes of the longest of some numbers when it is shown.
pub(super) fn number_bytes(kinds: Kinds, numbers: &Interval) -> u64 {
    match digits(numbers) {
        _ if kinds.meets(Kinds::DECIMAL | Kinds::FRACTION) => MAX_SPELLING_BYTES as u64,
        // `.0`, and the sign of a zero.
        Some(digits) if kinds.meets(Kinds::FLOAT) => digits + 3,
        None if kinds.meets(Kinds::FLOAT) => MAX_SPELLING_BYTES as u64,
        digits => digits.unwrap_or(INT_BYTES),
    }
}

#[derive(PartialEq)]
enum Visit {
    Object(Tick),
    Form(Origin, Kind),
    Patches(u32),
    Other,
}

struct Surveyor<'s, 'a> {
    analysis: &'s Analysis<'a>,
    state: &'s State,
    /// The containers that the present one lies in.
    path: Vec<Visit>,
    known: FxHashMap<*const Container, (Rc<Container>, Extent)>,
    /// The extents by outline, if there are patches and so these hold only for this state.
    patched: Option<FxHashMap<(Origin, Kind), Extent>>,
    revisits: usize,
}

impl Analysis<'_> {
    pub(super) fn extent(&self, state: &State, value: &Value) -> Extent {
        let patched = (!self.patches(state).is_empty()).then(FxHashMap::default);
        Surveyor { analysis: self, state, path: Vec::new(), known: FxHashMap::default(), patched, revisits: 0 }
            .value(value)
    }

    fn escaped_bytes(&self, text: &Text) -> Bound {
        let Some(known) = &text.known else { return text.chars.up.natural().scaled(ESCAPE_BYTES) };
        let escaped = known
            .iter()
            .map(|&name| self.context.spelling(name))
            .map(|it| it.text.len() + it.escapes * (ESCAPE_BYTES as usize - 1));
        escaped.max().unwrap_or(0).into()
    }

    /// What `str` gives.
    pub(super) fn shown(&self, state: &State, value: &Value) -> Option<Text> {
        let others = Value { text: None, ..value.without(Kinds::ABSENT) };
        let others = (!others.is_never())
            .then(|| Text::of_bytes(&self.extent(state, &others).literal, !others.atoms.is_empty()));
        others.into_iter().chain(value.text.as_deref().cloned()).reduce(|a, b| a.join(&b))
    }
}

impl Surveyor<'_, '_> {
    fn value(&mut self, value: &Value) -> Extent {
        let (analysis, mut all) = (self.analysis, None::<Extent>);
        if !analysis.context.step(4) {
            return Extent::default();
        }
        let mut or = |one: Extent| all = Some(all.take().map_or(one.clone(), |all| all.zip(&one, Bound::max)));
        if value.may_be(Kinds::ALL) {
            let numbers = value.number.as_ref().map_or(0, |numbers| number_bytes(value.kinds, numbers));
            let others = [
                (Kinds::NULL | Kinds::BOOL, "false".len()),
                (Kinds::TIME, Time::MAX_TEXT_BYTES + 2),
                (Kinds::DURATION, Duration::MAX_TEXT_BYTES + 2),
            ];
            let bytes = others
                .into_iter()
                .filter(|other| value.may_be(other.0))
                .fold(numbers, |most, other| most.max(other.1 as u64));
            let decimal = value.may_be(Kinds::DECIMAL | Kinds::DURATION);
            or(Extent {
                decimal,
                boxed: decimal || value.may_be(Kinds::TIME),
                ..Extent::leaf(Bound::ZERO, Bound::exactly(bytes))
            });
        }
        if let Some(text) = &value.text {
            or(Extent {
                boxed: may_be_long(text),
                ..Extent::leaf(text.bytes.natural(), analysis.escaped_bytes(text).offset(2.0))
            });
        }
        for atom in &value.atoms {
            or(match (atom, analysis.unknown_in(self.state, atom)) {
                (_, Some(causes)) => Extent::endless(&causes),
                (Atom::Tree(tree), _) if self.state.chaos.is_none() => self.tree(tree),
                _ if let Some(container) = analysis.container(self.state, value, atom) => {
                    let visit = if let Atom::Object(address) = atom { Visit::Object(*address) } else { Visit::Other };
                    self.inside(visit, |this| this.container(&container))
                }
                _ => Extent::leaf(Bound::ZERO, Bound::at(FUNCTION_BYTES)),
            });
        }
        all.unwrap_or_default()
    }

    fn inside(&mut self, visit: Visit, survey: impl FnOnce(&mut Self) -> Extent) -> Extent {
        if self.path.len() >= MOST_DEPTH || visit != Visit::Other && self.path.contains(&visit) {
            return Extent::endless(&self.analysis.context.cause(Reason::Nesting));
        }
        self.path.push(visit);
        let extent = survey(self);
        self.path.pop();
        extent
    }

    fn tree(&mut self, tree: &Tree) -> Extent {
        let (analysis, by_size) = (self.analysis, Extent::of_size(tree));
        let Some(origin) = tree.origin else { return by_size };
        let (key, is_plain) = ((origin, tree.kind), tree.limits.is_empty() && tree.len.up.is_open());
        let known = self
            .patched
            .as_ref()
            .map_or_else(|| analysis.inputs.borrow().extents.get(&key).cloned(), |known| known.get(&key).cloned());
        let by_outline = match known.filter(|_| is_plain) {
            Some(known) if !known.is_open() || !tree.size.is_open() => known,
            Some(known) if self.revisits >= MOST_REVISITS => {
                known.map(|size| Bound { causes: Causes::NONE, ..size.clone() })
            }
            _ if self.path.contains(&Visit::Form(origin, tree.kind)) => {
                Extent::endless(&analysis.context.cause(Reason::Deep(tree.path.trim_end_matches("[]").into())))
            }
            known => {
                self.revisits += usize::from(known.is_some());
                let sizeless = Tree { size: Bound::open(tree.size.causes.clone()), ..tree.clone() };
                let extent = self.inside(Visit::Form(origin, tree.kind), |this| {
                    this.container(&analysis.expand(this.state, &sizeless, 0))
                });
                if is_plain {
                    self.patched
                        .as_mut()
                        .unwrap_or(&mut analysis.inputs.borrow_mut().extents)
                        .insert(key, extent.clone());
                }
                extent
            }
        };
        if tree.size.is_open() {
            return by_outline;
        }
        // Whatever has been written into the data comes on top of its size.
        let patches: Vec<_> =
            analysis.patches(self.state).into_iter().filter(|patch| patch.0 == origin.source).collect();
        let with_patches = patches.into_iter().fold(by_size, |sum, (source, patch)| {
            let added = self.inside(Visit::Patches(source), |this| match patch.body() {
                Some(body) => this
                    .entry(body.kind, &body.any_key(analysis.context), &body.any_item(analysis.context))
                    .map(|each| body.len.up.times(each)),
                None => Extent::endless(&analysis.context.cause(Reason::Nesting)),
            });
            Extent { depth: sum.depth.plus(&added.depth), ..sum.plus(&added) }
        });
        by_outline.least(&with_patches)
    }

    /// One item of a list, or one entry of a map, with its punctuation.
    fn entry(&mut self, kind: Kind, key: &Value, item: &Value) -> Extent {
        let item = self.value(item).punctuated(", ".len() as f64);
        // JSON puts quotes round a key that is no string.
        if kind == Kind::Map {
            Extent { keys: Bound::ONE, ..self.value(key) }.punctuated(4.0).plus(&item)
        } else {
            item
        }
    }

    fn container(&mut self, container: &Rc<Container>) -> Extent {
        if let Some((_, known)) = self.known.get(&Rc::as_ptr(container)) {
            return known.clone();
        }
        let (analysis, context, kind) = (self.analysis, self.analysis.context, container.kind);
        let extent = match kind {
            Kind::List | Kind::Map => {
                let mut by_parts = Extent::default();
                for (key, part) in container.parts.iter().filter(|part| !part.1.is_only(Kinds::ABSENT)) {
                    let key = if kind == Kind::Map { Value::literal(context, Name(*key)) } else { Value::never() };
                    by_parts = by_parts.plus(&self.entry(kind, &key, part));
                }
                if !container.is_itemised() && !container.parts.is_empty() {
                    let others = container.len.up.capped(container.keys.variety());
                    by_parts = by_parts
                        .plus(&self.entry(kind, &container.keys, &container.items).map(|each| others.times(each)));
                }
                let has_more_parts = container.len.high() < container.parts.len() as f64;
                let is_told = container.is_itemised() || !container.parts.is_empty();
                if is_told
                    && container.totals.is_empty()
                    && !has_more_parts
                    && !(container.unshared && container.has_objects)
                {
                    by_parts.enclosed()
                } else {
                    context.allowance.spend(16);
                    let passes = Passes::new(context, &container.len.up);
                    let (key, item) = analysis.open(self.state, &passes, container);
                    let summed = self.entry(kind, &key, &item).map(|each| passes.sum(each));
                    if is_told { by_parts.least(&summed) } else { summed }.enclosed()
                }
            }
            Kind::Struct(id) => {
                let declared = &analysis.program[id];
                let names: usize =
                    declared.fields.iter().chain([&declared.name]).map(|&name| analysis.program[name].len()).sum();
                let own = Extent { bytes: names.into(), literal: names.into(), ..Extent::default() };
                container.parts.iter().fold(own, |sum, part| sum.plus(&self.value(&part.1).punctuated(4.0))).enclosed()
            }
            Kind::Range => {
                let (len, literal) = (container.len.up.natural(), "range(, , )".len() as u64 + 3 * (INT_BYTES + 1));
                Extent {
                    nodes: len.offset(1.0),
                    range_items: len,
                    depth: Bound::ONE,
                    ..Extent::leaf(Bound::ZERO, Bound::exactly(literal))
                }
            }
            Kind::Regex => {
                let bytes = container
                    .items
                    .text
                    .as_ref()
                    .map_or(Bound::ZERO, |text| text.bytes.natural().capped(MAX_PATTERN_BYTES as f64));
                Extent::leaf(bytes.clone(), bytes.scaled(ESCAPE_BYTES).offset("regex(\"\")".len() as f64))
            }
            Kind::Handle(kind) => {
                let name = analysis.handle_kind(kind).name.len();
                Extent::leaf(name.into(), (name + "<>".len()).into())
            }
            Kind::Cell | Kind::Closure(_) | Kind::Thunk(_) | Kind::Spawned(_) => {
                Extent::leaf(Bound::ZERO, Bound::at(FUNCTION_BYTES))
            }
        };
        self.known.insert(Rc::as_ptr(container), (Rc::clone(container), extent.clone()));
        extent
    }
}
