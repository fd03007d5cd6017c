//! The values that an expression may have: a union with one part for each type. With no part, it is never reached.

use std::ops::BitOr;
use std::rc::Rc;

use smallvec::SmallVec;
use tollgate_cost::Builtin;
use tollgate_ir::{FunctionId, HostId, StructId};

use super::{Address, Bound, Interval};
use crate::reason::Cause;

/// The most strings that are told apart in one value.
const MOST_KNOWN: usize = 256;

/// A string that is known letter for letter. Equal strings have equal names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name(pub u32);

/// A set of the types that need no more description than an [`Interval`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u16);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const TRUE: Self = Self(1 << 1);
    pub const FALSE: Self = Self(1 << 2);
    pub const INT: Self = Self(1 << 3);
    /// A float that is not a whole number.
    pub const FRACTION: Self = Self(1 << 4);
    pub const DECIMAL: Self = Self(1 << 5);
    pub const TIME: Self = Self(1 << 6);
    pub const DURATION: Self = Self(1 << 7);
    /// No value: a missing key, a variable before its `let`, a thunk before it is forced.
    pub const ABSENT: Self = Self(1 << 8);
    /// A float such as `1.0`, which is how JSON may write an integer.
    pub const WHOLE_FLOAT: Self = Self(1 << 9);
    pub const FLOAT: Self = Self(Self::FRACTION.0 | Self::WHOLE_FLOAT.0);
    /// The numbers that may lie between two integers.
    pub const FRACTIONAL: Self = Self(Self::FRACTION.0 | Self::DECIMAL.0);
    pub const BOOL: Self = Self(Self::TRUE.0 | Self::FALSE.0);
    pub const INEXACT: Self = Self(Self::FLOAT.0 | Self::DECIMAL.0);
    pub const NUMBER: Self = Self(Self::INT.0 | Self::INEXACT.0);
    pub const TEMPORAL: Self = Self(Self::TIME.0 | Self::DURATION.0);

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn only(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }

    pub fn without(self, dropped: Self) -> Self {
        Self(self.0 & !dropped.0)
    }

    /// These if the condition holds, and else none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Says that all but a few characters of a string are of a set, so that a chain of replacements does not multiply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Filler {
    /// A bit for each ASCII character.
    pub set: [u64; 2],
    /// The most characters that are not in the set.
    pub others: u64,
}

impl Filler {
    pub fn has(self, character: char) -> bool {
        self.set.get(character as usize / 64).is_some_and(|bits| bits >> (character as usize % 64) & 1 == 1)
    }

    /// The same, with these characters in the set too, unless one is not ASCII.
    pub fn with(mut self, text: &str) -> Option<Self> {
        for character in text.chars() {
            *self.set.get_mut(character as usize / 64)? |= 1 << (character as usize % 64);
        }
        Some(self)
    }
}

/// Some strings.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Text {
    pub chars: Bound,
    pub bytes: Bound,
    /// The fewest characters.
    pub shortest: u64,
    /// Whether one may be other than ASCII.
    pub wide: bool,
    /// All of them, in order, if they are known.
    pub known: Option<Rc<[Name]>>,
    /// A map, and the greatest length of what it holds under this key.
    pub entry: Option<(Address, u64)>,
    /// What replacements have put in.
    pub filler: Option<Filler>,
}

impl Text {
    pub fn new(chars: &Bound, bytes: &Bound, wide: bool) -> Self {
        let widest = if wide { chars.scaled(4) } else { chars.clone() };
        // Each keeps its own link: a pass adds to the characters and to the bytes separately.
        let cap = |own: &Bound, other: &Bound| own.min(&other.unlinked());
        Self {
            chars: cap(chars, bytes),
            bytes: cap(bytes, &widest),
            shortest: 0,
            wide,
            known: None,
            entry: None,
            filler: None,
        }
    }

    pub fn ascii(bytes: &Bound) -> Self {
        Self::new(bytes, bytes, false)
    }

    pub fn of_bytes(bytes: &Bound) -> Self {
        Self::new(bytes, bytes, true)
    }

    pub fn then(&self, next: &Self) -> Self {
        let both = Self::new(&self.chars.plus(&next.chars), &self.bytes.plus(&next.bytes), self.wide || next.wide);
        Self { shortest: self.shortest.saturating_add(next.shortest), ..both }
    }

    /// Those that have at most so many characters.
    pub fn clipped(&self, chars: &Bound) -> Self {
        Self { known: self.known.clone(), ..Self::new(&self.chars.min(chars), &self.bytes, self.wide) }
    }

    pub fn join(&self, other: &Self) -> Self {
        let known = self.known.as_ref().zip(other.known.as_ref()).and_then(|(ours, theirs)| {
            let all: Vec<_> = union(ours, theirs);
            (all.len() <= MOST_KNOWN).then(|| all.into())
        });
        Self {
            chars: self.chars.max(&other.chars),
            bytes: self.bytes.max(&other.bytes),
            shortest: self.shortest.min(other.shortest),
            wide: self.wide || other.wide,
            entry: self.entry.filter(|_| self.entry == other.entry),
            filler: self.filler.filter(|_| self.filler == other.filler),
            known,
        }
    }

    pub fn may_be(&self, name: Name) -> bool {
        self.known.as_ref().is_none_or(|known| known.binary_search(&name).is_ok())
    }
}

/// Some ranges.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Range {
    pub len: Bound,
    pub items: Interval,
}

/// A possibility that is told apart from the others of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Atom {
    Object(Address),
    Function(FunctionId),
    /// A struct's method that has been found and awaits its receiver.
    Method(FunctionId),
    /// A builtin function, or a builtin method that has been found: its place in [`Builtin::ALL`].
    Builtin(u8),
    Constructor(StructId),
    Host(HostId),
    /// A regex, with its pattern if that is known.
    Regex(Option<Name>),
    /// Any function, thunk or struct, or a second way to any object.
    Unknown(Cause),
}

impl From<Builtin> for Atom {
    fn from(builtin: Builtin) -> Self {
        Self::Builtin(builtin as u8)
    }
}

/// Some values. `number` is there exactly when `kinds` has a number.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Value {
    pub kinds: Kinds,
    pub number: Option<Interval>,
    pub text: Option<Text>,
    pub range: Option<Box<Range>>,
    /// In order.
    pub atoms: SmallVec<[Atom; 2]>,
}

fn union<T: Copy + Ord, All: FromIterator<T> + AsMut<[T]>>(ours: &[T], theirs: &[T]) -> All {
    let mut all: All =
        ours.iter().chain(theirs.iter().filter(|item| ours.binary_search(item).is_err())).copied().collect();
    all.as_mut().sort();
    all
}

fn either<T: Clone>(ours: &Option<T>, theirs: &Option<T>, join: impl FnOnce(&T, &T) -> T) -> Option<T> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => Some(join(ours, theirs)),
        _ => ours.clone().or_else(|| theirs.clone()),
    }
}

impl Value {
    pub fn never() -> Self {
        Self::default()
    }

    pub fn number(kinds: Kinds, interval: Interval) -> Self {
        let interval = if kinds.meets(Kinds::INEXACT) { interval.inexact() } else { interval };
        Self { kinds, number: kinds.meets(Kinds::NUMBER).then_some(interval), ..Self::never() }
    }

    pub fn int(interval: Interval) -> Self {
        Self::number(Kinds::INT, interval)
    }

    pub fn truth(may_hold: bool, may_fail: bool) -> Self {
        (Kinds::TRUE.when(may_hold) | Kinds::FALSE.when(may_fail)).into()
    }

    pub fn is_never(&self) -> bool {
        self.is_only(Kinds::NONE)
    }

    pub fn is_only(&self, kinds: Kinds) -> bool {
        self.kinds.without(kinds) == Kinds::NONE && self.text.is_none() && self.range.is_none() && self.atoms.is_empty()
    }

    pub fn may_be(&self, kinds: Kinds) -> bool {
        self.kinds.meets(kinds)
    }

    /// The interval of its ints, if it has any.
    pub fn ints(&self) -> Option<&Interval> {
        self.number.as_ref().filter(|_| self.may_be(Kinds::INT))
    }

    pub fn without(&self, kinds: Kinds) -> Self {
        let kinds = self.kinds.without(kinds);
        Self { kinds, number: self.number.clone().filter(|_| kinds.meets(Kinds::NUMBER)), ..self.clone() }
    }

    pub fn addresses(&self) -> impl Iterator<Item = Address> + '_ {
        self.atoms.iter().filter_map(|atom| if let Atom::Object(address) = *atom { Some(address) } else { None })
    }

    pub fn unknown(&self) -> Option<Cause> {
        if let Some(&Atom::Unknown(cause)) = self.atoms.last() { Some(cause) } else { None }
    }

    /// How many keys of a map it can be.
    pub fn variety(&self) -> Bound {
        let plain = [Kinds::NULL, Kinds::TRUE, Kinds::FALSE].into_iter().filter(|&kind| self.may_be(kind)).count();
        let ints = self.ints().map_or(Bound::ZERO, |ints| ints.up.plus(&ints.down).unlinked().offset(1).natural());
        let texts = self.text.as_ref().map_or(Bound::ZERO, |text| {
            text.known.as_ref().map_or(Bound::open(Cause::TOO_LARGE), |known| known.len().into())
        });
        ints.plus(&texts).plus(&plain.into())
    }

    pub fn join(&self, other: &Self) -> Self {
        let kinds = self.kinds | other.kinds;
        let number = either(&self.number, &other.number, Interval::join);
        Self {
            kinds,
            number: if kinds.meets(Kinds::INEXACT) { number.map(Interval::inexact) } else { number },
            text: either(&self.text, &other.text, Text::join),
            range: either(&self.range, &other.range, |a, b| {
                Box::new(Range { len: a.len.max(&b.len), items: a.items.join(&b.items) })
            }),
            atoms: union(&self.atoms, &other.atoms),
        }
    }

    pub fn include(&mut self, other: &Self) {
        *self = self.join(other);
    }

    pub fn any_of<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        values.into_iter().fold(Self::never(), |all, value| all.join(value))
    }

    pub fn rename(&mut self, rename: impl Fn(Address) -> Address) {
        for atom in &mut self.atoms {
            if let Atom::Object(address) = atom {
                *address = rename(*address);
            }
        }
        self.atoms.sort();
        self.atoms.dedup();
    }

    /// A measure of the work of handling it.
    pub fn weight(&self) -> usize {
        1 + (self.atoms.len() + self.text.as_ref().and_then(|text| text.known.as_ref()).map_or(0, |known| known.len()))
            / 8
    }
}

/// Any value of these kinds.
impl From<Kinds> for Value {
    fn from(kinds: Kinds) -> Self {
        Self::number(kinds, Interval::open(Cause::COMPUTED))
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self { text: Some(text), ..Self::never() }
    }
}

impl From<Range> for Value {
    fn from(range: Range) -> Self {
        Self { range: Some(Box::new(range)), ..Self::never() }
    }
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Self {
        Self { atoms: SmallVec::from_slice(&[atom]), ..Self::never() }
    }
}

impl From<Address> for Value {
    fn from(address: Address) -> Self {
        Atom::Object(address).into()
    }
}
