//! An outline in the form that is quickest to check: a rule for each node, with its forms sorted by the type of value that
//! they admit, the caps filled in wherever a length is open, and "anything" spelt out as a rule like any other.

use std::sync::Arc;

use tollgate_estimate::outline::{Caps, Form, Length, NodeId, Outline};
use tollgate_primitives::Number;
use tollgate_syntax::Arrange;
use tollgate_vm::heap::Heap;
use tollgate_vm::value::{Tag, Value as Raw};

/// JSON is read as a decimal from here up, so such a decimal needs no leave.
const FIRST_WIDE: u64 = 1 << 63;

/// Within so much of zero, every int is a float, and so is the difference of any two.
const EXACT_INTS: f64 = (1_u64 << 51) as f64;

/// The index of a rule, which is that of its node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RuleId(u32);

impl From<NodeId> for RuleId {
    fn from(NodeId(index): NodeId) -> Self {
        Self(index as u32)
    }
}

pub(crate) struct Rules {
    rules: Vec<Rule>,
    pub(super) most_bytes: Option<u64>,
}

/// A value fits if any one of the parts for its type admits it.
#[derive(Default)]
pub(super) struct Rule {
    pub null: bool,
    pub bool: bool,
    pub ranges: Vec<Numbers>,
    /// The ranges of one number each, in order.
    pub points: Vec<Numbers>,
    pub texts: Vec<Texts>,
    pub sure: Sure,
    /// In order.
    pub literals: Vec<Arc<str>>,
    /// The bits of the literals that a value holds in itself, in order.
    short_literals: Vec<u64>,
    pub lists: Vec<Lists>,
    pub maps: Vec<Maps>,
    /// The names of types.
    pub handles: Vec<Arc<str>>,
}

/// The commonest values of those that a rule admits, which take only a comparison or two to tell.
#[derive(Clone, Copy, Default)]
pub(super) struct Sure {
    /// Any string of fewer bytes.
    bytes: usize,
    /// Any ASCII string of fewer bytes.
    ascii_bytes: usize,
    /// The first of some consecutive ints, and how many they are.
    first_int: i64,
    ints: u64,
}

impl Sure {
    #[inline(always)]
    pub fn has_text(&self, text: Raw, heap: &Heap) -> bool {
        text.byte_len() < self.bytes || text.byte_len() < self.ascii_bytes && heap.is_ascii(text)
    }

    #[inline(always)]
    pub fn has_int(&self, int: Raw) -> bool {
        int.bits.wrapping_sub(self.first_int as u64) < self.ints
    }
}

/// The most of something, with where that figure comes from.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub most: usize,
    pub is_cap: bool,
}

impl Limit {
    fn new(own: Option<u64>, cap: Option<u64>) -> Self {
        Self { most: own.or(cap).and_then(|most| most.try_into().ok()).unwrap_or(usize::MAX), is_cap: own.is_none() }
    }
}

/// Both ends are finite, so no range holds an infinity or `nan`.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub low: f64,
    pub high: f64,
    pub whole: bool,
    pub decimals: bool,
}

impl Numbers {
    #[inline(always)]
    pub fn spans(&self, nearest: f64) -> bool {
        self.low <= nearest && nearest <= self.high
    }

    #[inline(always)]
    fn takes_type_of(&self, number: Number) -> bool {
        match number {
            Number::Int(_) => true,
            Number::Float(float) => !self.whole || float.fract() == 0.0,
            Number::Decimal(decimal) => {
                (self.decimals || decimal >= FIRST_WIDE.into()) && (!self.whole || decimal.is_integer())
            }
        }
    }
}

pub(super) struct Texts {
    pub characters: Limit,
    pub bytes: Limit,
    pub ascii: bool,
}

pub(super) struct Lists {
    pub len: Limit,
    pub items: RuleId,
}

pub(super) struct Maps {
    pub len: Limit,
    /// In the order of their names.
    pub fields: Vec<Field>,
    pub required: usize,
    pub others: Option<Others>,
}

pub(super) struct Field {
    pub name: Arc<str>,
    pub rule: RuleId,
    pub required: bool,
}

/// The keys of a map that are not among its fields.
pub(super) struct Others {
    pub count: Limit,
    pub keys: RuleId,
    pub values: RuleId,
}

impl Rules {
    pub(super) const ROOT: RuleId = RuleId(0);

    pub(crate) fn of(outline: &Outline) -> Self {
        let (last, open) = (NodeId(outline.nodes.len()), Length { most: None, usual: 0 });
        let (low, high) = (f64::MIN, f64::MAX);
        let anything = [
            Form::Null,
            Form::Bool { usual: None },
            Form::Number { low, high, whole: false, decimals: true, usual: (low, high, false) },
            Form::Text { chars: open, bytes: open, ascii: false, usual: Vec::new() },
            Form::List { len: open, items: last },
            Form::Map { len: open, fields: Vec::new(), others: Some((last, last)) },
        ];
        let nodes = outline.nodes.iter().map(|node| &node.forms[..]).chain([&anything[..]]);
        let rule = |forms: &[Form]| {
            let more = if forms.iter().any(|form| matches!(form, Form::Any(_))) { &anything[..] } else { &[] };
            Rule::of(forms.iter().chain(more), outline.caps)
        };
        Self { rules: nodes.map(rule).collect(), most_bytes: outline.caps.input }
    }
}

impl std::ops::Index<RuleId> for Rules {
    type Output = Rule;

    #[inline(always)]
    fn index(&self, RuleId(index): RuleId) -> &Rule {
        &self.rules[index as usize]
    }
}

/// Adds to a list that will mostly have one item, and takes no room for more until there is a second.
fn add<T>(list: &mut Vec<T>, item: T) {
    list.reserve_exact(list.is_empty().into());
    list.push(item);
}

impl Rule {
    fn of<'a>(forms: impl Iterator<Item = &'a Form>, caps: Caps) -> Self {
        let mut rule = Self::default();
        for form in forms {
            match *form {
                Form::Any(_) => {}
                Form::Handle(ref name) => add(&mut rule.handles, Arc::clone(name)),
                Form::Null => rule.null = true,
                Form::Bool { .. } => rule.bool = true,
                Form::Number { low, high, whole, decimals, .. } => {
                    let numbers = Numbers { low: low.max(f64::MIN), high: high.min(f64::MAX), whole, decimals };
                    add(if low == high { &mut rule.points } else { &mut rule.ranges }, numbers);
                }
                Form::Literal(ref text) => add(&mut rule.literals, Arc::clone(text)),
                Form::Text { chars, bytes, ascii, .. } => {
                    let (characters, bytes) = (Limit::new(chars.most, caps.length), Limit::new(bytes.most, None));
                    let sure = if ascii { &mut rule.sure.ascii_bytes } else { &mut rule.sure.bytes };
                    *sure = characters.most.min(bytes.most).saturating_add(1).max(*sure);
                    add(&mut rule.texts, Texts { characters, bytes, ascii });
                }
                Form::List { len, items } => {
                    add(&mut rule.lists, Lists { len: Limit::new(len.most, caps.items), items: items.into() });
                }
                Form::Map { len, ref fields, others } => {
                    let mut fields: Vec<_> = (fields.iter())
                        .map(|own| Field { name: Arc::clone(&own.name), rule: own.node.into(), required: own.required })
                        .collect();
                    fields.arrange_by(|one, other| one.name.cmp(&other.name));
                    let count = Limit::new(len.most, caps.items);
                    let others =
                        others.map(|(keys, values)| Others { count, keys: keys.into(), values: values.into() });
                    let required = fields.iter().filter(|field| field.required).count();
                    add(&mut rule.maps, Maps { len: Limit::new(len.most, None), fields, required, others });
                }
            }
        }
        if let Some(range) = rule.ranges.first() {
            let (first, last) = (range.low.max(-EXACT_INTS).ceil(), range.high.min(EXACT_INTS).floor());
            (rule.sure.first_int, rule.sure.ints) = (first as i64, (last - first + 1.0) as u64);
        }
        rule.points.arrange_by(|one, other| one.low.total_cmp(&other.low));
        rule.literals.arrange();
        rule.literals.dedup();
        rule.short_literals = rule.literals.iter().filter_map(|text| Some(Raw::short(text)?.bits)).collect();
        rule.short_literals.arrange();
        rule
    }

    /// Whether it admits a few strings or numbers and no container, as does a field that tells alternatives apart.
    pub fn is_tag(&self) -> bool {
        let has_constants = !(self.literals.is_empty() && self.points.is_empty());
        has_constants && self.texts.is_empty() && self.lists.is_empty() && self.maps.is_empty()
    }

    /// Whether it admits a value that is no list or map.
    #[inline]
    pub fn admits(&self, value: Raw, heap: &Heap) -> bool {
        match value.tag {
            _ if value.is_string() => self.admits_text(value, heap),
            Tag::Null => self.null,
            Tag::Bool => self.bool,
            Tag::Handle => self.handles.contains(&heap.handle_kind(value).name),
            _ => self.admits_number(value, heap),
        }
    }

    #[inline(never)]
    fn admits_text(&self, text: Raw, heap: &Heap) -> bool {
        let within = |texts: &Texts| {
            let (characters, bytes) = (heap.char_len(text), text.byte_len());
            characters <= texts.characters.most && bytes <= texts.bytes.most && (!texts.ascii || characters == bytes)
        };
        self.texts.iter().any(within)
            || if text.tag == Tag::Short {
                self.short_literals.binary_search(&text.bits).is_ok()
            } else {
                let bytes = heap.bytes(text);
                self.literals.binary_search_by(|literal| literal.as_bytes().cmp(&bytes)).is_ok()
            }
    }

    #[inline(never)]
    fn admits_number(&self, value: Raw, heap: &Heap) -> bool {
        heap.number(value).is_some_and(|number| self.around(number.to_float()).any(|own| own.takes_type_of(number)))
    }

    /// The ranges and points that hold a number.
    #[inline(always)]
    pub fn around(&self, nearest: f64) -> impl Iterator<Item = &Numbers> {
        let from_it = &self.points[self.points.partition_point(|point| point.low < nearest)..];
        let points = from_it.iter().take_while(move |point| point.spans(nearest));
        self.ranges.iter().filter(move |range| range.spans(nearest)).chain(points)
    }
}

impl Maps {
    pub fn field(&self, name: &[u8]) -> Option<&Field> {
        self.fields.binary_search_by(|field| field.name.as_bytes().cmp(name)).ok().map(|at| &self.fields[at])
    }
}
