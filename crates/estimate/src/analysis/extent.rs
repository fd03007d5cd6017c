//! How large a value is with all that it holds.

use std::collections::BTreeMap;

use tollgate_primitives::number::MAX_SPELLING_BYTES;
use tollgate_primitives::regex::MAX_PATTERN_BYTES;
use tollgate_primitives::{Duration, Time};

use super::Analysis;
use crate::domain::{Address, Atom, Bound, Bulk, Heap, Interval, Kind, Kinds, Object, Text, Value};
use crate::ledger::Aim;

/// `\u0001`
const ESCAPE_BYTES: u64 = 6;
/// `-9223372036854775808`
const INT_BYTES: u64 = 20;
/// `<function>`
const FUNCTION_BYTES: u64 = 10;
/// `1e15,` is written back as `1000000000000000.0, `, and no JSON grows more than a byte that is then escaped.
const REWRITTEN_BYTES: u64 = ESCAPE_BYTES + 2;
/// More than any node takes in a literal form, with its punctuation but without its text. The longest is a range.
const NODE_BYTES: u64 = 96;
/// What a float, a decimal or an int with no limit usually takes.
const USUAL_NUMBER_BYTES: u64 = 5;

/// Limits on the measures of the same names.
#[derive(Clone, Debug, Default)]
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

    fn all(size: &Bound) -> Self {
        let most = Self::default().combine(&Self::default(), |_, _| size.clone());
        Self {
            depth: size.clone(),
            literal: size.scaled(REWRITTEN_BYTES),
            range_items: Bound::ZERO,
            decimal: true,
            boxed: true,
            ..most
        }
    }

    fn combine(&self, other: &Self, each: impl Fn(&Bound, &Bound) -> Bound) -> Self {
        Self {
            nodes: each(&self.nodes, &other.nodes),
            containers: each(&self.containers, &other.containers),
            keys: each(&self.keys, &other.keys),
            bytes: each(&self.bytes, &other.bytes),
            literal: each(&self.literal, &other.literal),
            range_items: each(&self.range_items, &other.range_items),
            depth: self.depth.max(&other.depth),
            decimal: self.decimal || other.decimal,
            boxed: self.boxed || other.boxed,
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, Bound::plus)
    }

    fn max(&self, other: &Self) -> Self {
        self.combine(other, Bound::max)
    }

    /// By two limits on the same values.
    fn least(&self, other: &Self) -> Self {
        Self { depth: self.depth.clone(), decimal: self.decimal, boxed: self.boxed, ..self.combine(other, Bound::min) }
    }

    fn of_bulk(Bulk { nodes, bytes }: &Bulk) -> Self {
        let literal = bytes.scaled(ESCAPE_BYTES).plus(&nodes.scaled(NODE_BYTES));
        Self { bytes: bytes.clone(), literal, ..Self::default().combine(&Self::default(), |_, _| nodes.clone()) }
    }

    fn times(&self, count: &Bound) -> Self {
        if count.is_zero() { Self::default() } else { self.combine(self, |own, _| count.times(own)) }
    }

    /// A container of all this, with so many bytes of punctuation.
    pub fn enclosed(&self, punctuation: &Bound) -> Self {
        let outer = Self { containers: Bound::ONE, ..Self::leaf(Bound::ZERO, punctuation.offset(2)) };
        Self { depth: self.depth.offset(1), ..self.plus(&outer) }
    }

    pub fn json(&self) -> Bound {
        self.literal.plus(&self.range_items.scaled(INT_BYTES + 1))
    }
}

/// Which strings and lists to count as empty, since a share accounts for what they hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Emptied {
    None,
    Itself,
    /// These halves of a pair.
    Halves([bool; 2]),
    /// The lists that it holds.
    Nested,
    /// Itself, if it is a list.
    List,
    /// The strings that it holds.
    NestedTexts,
    /// Itself, if it is a string.
    Text,
}

pub(super) struct Surveyor<'a, 'b> {
    analysis: &'a Analysis<'b>,
    heap: &'a Heap,
    known: BTreeMap<Address, Extent>,
}

impl<'b> Analysis<'b> {
    pub(super) fn surveyor<'a>(&'a self, heap: &'a Heap) -> Surveyor<'a, 'b> {
        Surveyor { analysis: self, heap, known: BTreeMap::new() }
    }

    pub(super) fn extent(&self, heap: &Heap, value: &Value) -> Extent {
        self.surveyor(heap).value(value)
    }

    /// The bytes of the digits and sign of the whole part of some numbers.
    pub(super) fn digits(&self, numbers: &Interval) -> Option<u64> {
        let digits = numbers.magnitude().limit()?.max(1).ilog10() + 1;
        Some(u64::from(digits) + u64::from(!numbers.at_least(0)))
    }

    /// The bytes of the longest value of these kinds when it is shown.
    fn scalar_bytes(&self, value: &Value) -> u64 {
        let typical = self.aim == Aim::Typical;
        let ints = value
            .ints()
            .map_or(0, |ints| self.digits(ints).unwrap_or(if typical { USUAL_NUMBER_BYTES } else { INT_BYTES }));
        [
            (Kinds::NULL | Kinds::BOOL, "false".len() as u64),
            (Kinds::INEXACT, if typical { USUAL_NUMBER_BYTES } else { MAX_SPELLING_BYTES as u64 }),
            (Kinds::TIME, Time::MAX_TEXT_BYTES as u64 + 2),
            (Kinds::DURATION, Duration::MAX_TEXT_BYTES as u64 + 2),
        ]
        .into_iter()
        .filter(|&(kinds, _)| value.may_be(kinds))
        .fold(ints, |most, (_, bytes)| most.max(bytes))
    }

    fn escaped_bytes(&self, text: &Text) -> Bound {
        let Some(known) = text.known.as_ref().filter(|_| self.aim == Aim::Worst) else {
            return if self.aim == Aim::Worst { text.chars.scaled(ESCAPE_BYTES) } else { text.bytes.clone() };
        };
        let escaped =
            |&name| self.spelling(name).text.len() + self.spelling(name).escapes * (ESCAPE_BYTES as usize - 1);
        known.iter().map(escaped).max().unwrap_or(0).into()
    }

    /// What `str` gives.
    pub(super) fn shown(&self, heap: &Heap, value: &Value) -> Option<Text> {
        let others = Value { text: None, ..value.without(Kinds::ABSENT) };
        let bytes = (!others.is_never()).then(|| self.extent(heap, &others).literal);
        let others = bytes.map(|bytes| Text::new(&bytes, &bytes, !others.atoms.is_empty()));
        others.into_iter().chain(value.text.clone()).reduce(|a, b| a.join(&b))
    }

    /// The length of the longest string or list among some values.
    pub(super) fn longest(&self, heap: &Heap, value: &Value) -> Bound {
        let lengths =
            value.text.iter().map(|text| &text.chars).chain(heap.each(Kind::List, value).map(|list| &list.len));
        lengths.cloned().reduce(|a, b| a.max(&b)).unwrap_or_default()
    }
}

impl Surveyor<'_, '_> {
    pub fn value(&mut self, value: &Value) -> Extent {
        self.value_with(value, Emptied::None)
    }

    fn value_with(&mut self, value: &Value, emptied: Emptied) -> Extent {
        let analysis = self.analysis;
        analysis.allowance.spend(value.weight());
        let mut parts = Vec::new();
        if value.kinds.without(Kinds::ABSENT) != Kinds::NONE {
            let leaf = Extent::leaf(Bound::ZERO, Bound::count(analysis.scalar_bytes(value)));
            let decimal = value.may_be(Kinds::DECIMAL | Kinds::DURATION);
            parts.push(Extent { decimal, boxed: decimal || value.may_be(Kinds::TIME), ..leaf });
        }
        parts.extend(value.text.as_ref().map(|text| match emptied {
            Emptied::Itself | Emptied::Text => Extent::leaf(Bound::ZERO, Bound::at(2)),
            _ => Extent {
                boxed: analysis.may_be_long(text),
                ..Extent::leaf(text.bytes.clone(), analysis.escaped_bytes(text).offset(2))
            },
        }));
        parts.extend(value.range.as_ref().map(|range| {
            let leaf = Extent::leaf(Bound::ZERO, Bound::count("range(, , )".len() as u64 + 3 * (INT_BYTES + 1)));
            Extent { nodes: range.len.offset(1), range_items: range.len.clone(), depth: Bound::ONE, ..leaf }
        }));
        for &atom in &value.atoms {
            parts.push(match atom {
                Atom::Object(address) => self.object(address, emptied),
                Atom::Regex(pattern) => {
                    let bytes =
                        Bound::from(pattern.map_or(MAX_PATTERN_BYTES, |name| analysis.spelling(name).text.len()));
                    Extent::leaf(bytes.clone(), bytes.scaled(ESCAPE_BYTES).plus(&"regex(\"\")".len().into()))
                }
                _ => Extent::leaf(Bound::ZERO, Bound::count(FUNCTION_BYTES)),
            });
        }
        parts.into_iter().reduce(|a, b| a.max(&b)).unwrap_or_default()
    }

    fn object(&mut self, address: Address, emptied: Emptied) -> Extent {
        let Some(object) = self.heap.get(address).filter(|_| !self.analysis.allowance.is_spent()) else {
            return Extent::default();
        };
        match (object.kind, emptied, &object.parts[..]) {
            (Kind::List, Emptied::Itself | Emptied::List, _) => return Extent::default().enclosed(&Bound::ZERO),
            (Kind::List, Emptied::Halves(halves), [(_, first), (_, second)]) => {
                let [one, other] = halves.map(|counted| if counted { Emptied::Itself } else { Emptied::None });
                return self.value_with(first, one).plus(&self.value_with(second, other)).enclosed(&Bound::at(2));
            }
            (_, Emptied::Nested, _) => return self.whole(object, Emptied::List),
            (_, Emptied::NestedTexts, _) => return self.whole(object, Emptied::Text),
            _ => {}
        }
        if let Some(size) = object.parsed {
            return Extent::all(&Bound::count(size));
        }
        if let Some(known) = self.known.get(&address) {
            return known.clone();
        }
        let cause = if object.len.is_open() { object.len.cause } else { self.analysis.nesting };
        let endless = Bound::open(cause);
        self.known.insert(address, Extent { range_items: endless.clone(), ..Extent::all(&endless) });
        let extent = crate::with_stack(|| self.whole(object, Emptied::None));
        self.known.insert(address, extent.clone());
        extent
    }

    /// `emptied` is for what it holds.
    fn whole(&mut self, object: &Object, emptied: Emptied) -> Extent {
        let (analysis, len) = (self.analysis, object.length());
        match object.kind {
            Kind::List => self.contents(object, emptied).enclosed(&len.scaled(2)),
            Kind::Map => {
                let named = object.parts.iter().map(|&(name, _)| analysis.known_text([crate::domain::Name(name)]));
                let others = self.value(&object.keys).times(&len.min(&object.keys.variety()));
                let mut keys = named.fold(others, |sum, key| sum.plus(&self.value(&key)));
                if let Some(chars) = &object.share.keys {
                    let all = analysis.keys_of(object);
                    let shared = self.value_with(&all, Emptied::Itself).times(&len).plus(&self.unit(&all).times(chars));
                    keys = keys.least(&shared);
                }
                // `: ` and `, `, and the quotes that JSON gives a key which is no string.
                let entries = Extent { keys: len.clone(), ..keys }.plus(&self.contents(object, emptied));
                entries.enclosed(&len.scaled(6))
            }
            Kind::Struct(id) => {
                let declared = &analysis.program[id];
                let names: usize =
                    declared.fields.iter().chain([&declared.name]).map(|&name| analysis.program[name].len()).sum();
                let fields = Extent { bytes: names.into(), ..Extent::default() }.plus(&self.contents(object, emptied));
                fields.enclosed(&len.scaled(4).plus(&names.into()))
            }
            Kind::Cell | Kind::Closure(_) | Kind::Thunk(_) => Extent::leaf(Bound::ZERO, Bound::count(FUNCTION_BYTES)),
        }
    }

    /// The items, values or fields of a container, together.
    fn contents(&mut self, object: &Object, emptied: Emptied) -> Extent {
        let (analysis, len, share) = (self.analysis, object.length(), &object.share);
        let others = match object.kind {
            Kind::Map => len.min(&object.keys.variety()),
            _ if object.parts.is_empty() => len.clone(),
            _ => Bound::ZERO,
        };
        let rest =
            if others.is_zero() { Extent::default() } else { self.value_with(&object.items, emptied).times(&others) };
        let mut whole = object.parts.iter().fold(rest, |sum, (_, part)| sum.plus(&self.value_with(part, emptied)));
        if emptied != Emptied::None {
            return whole;
        }
        if let Some((members, total)) = analysis.shared(self.heap, object) {
            let shells = self.value_with(&object.contents(), share.halves.map_or(Emptied::Itself, Emptied::Halves));
            whole = whole.least(&shells.times(&len).plus(&self.unit(&members).times(&total)));
        }
        if let Some(total) = share.nested.as_ref().filter(|total| !total.most.is_zero()) {
            let items = object.contents();
            let units = self.heap.objects(&items).map(|(_, item)| self.nested_unit(item)).collect::<Vec<_>>();
            let unit = units.iter().fold(Extent::default(), |most, unit| most.max(unit));
            whole = whole.least(&self.value_with(&items, Emptied::Nested).times(&len).plus(&unit.times(&total.most)));
        }
        if let Some(total) = share.texts.as_ref().filter(|total| !total.is_zero()) {
            let items = object.contents();
            let each = self.heap.objects(&items).fold(Bound::ZERO, |most, (_, item)| most.max(&item.length()));
            let texts = self.unit(&analysis.nested_texts(self.heap, &items)).times(&each).times(total);
            whole = whole.least(&self.value_with(&items, Emptied::NestedTexts).times(&len).plus(&texts));
        }
        share.bulk.as_ref().map_or(whole.clone(), |bulk| whole.least(&Extent::of_bulk(bulk)))
    }

    /// What one more item in each of the lists that an object holds adds to it.
    fn nested_unit(&mut self, owner: &Object) -> Extent {
        let mut unit = |held: &Value| self.unit(&Value { text: None, ..held.clone() });
        let rest = if owner.kind == Kind::List && !owner.parts.is_empty() { Bound::ZERO } else { owner.length() };
        let rest = unit(&owner.items).times(&rest);
        owner.parts.iter().fold(rest, |sum, (_, part)| sum.plus(&unit(part)))
    }

    /// What one more character or item adds to these strings and lists.
    fn unit(&mut self, members: &Value) -> Extent {
        let character = members.text.as_ref().map_or(Extent::default(), |text| {
            let one = Text::new(&Bound::ONE, &text.bytes, text.wide);
            Extent { literal: self.analysis.escaped_bytes(&one), bytes: one.bytes, ..Extent::default() }
        });
        let comma = Extent { literal: Bound::at(2), ..Extent::default() };
        self.heap
            .each(Kind::List, members)
            .fold(character, |most, list| most.max(&self.value(&list.items).plus(&comma)))
    }
}
