//! The description of one value: each type that it may have, with what is known of it if it has that type.

use std::ops::BitOr;
use std::rc::Rc;

use smallvec::SmallVec;
use tollgate_cost::Builtin;
use tollgate_ir::{FunctionId, HostId, StructId};
use tollgate_vm::value::Value as Raw;

use super::{Bound, Container, Context, Interval, Join, Kind, Name, Text, Tick, Tree};
use crate::reason::Causes;

/// A set of the types that hold nothing else, and of two things that a number may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u16);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const TRUE: Self = Self(1 << 1);
    pub const FALSE: Self = Self(1 << 2);
    pub const INT: Self = Self(1 << 3);
    pub const FLOAT: Self = Self(1 << 4);
    pub const DECIMAL: Self = Self(1 << 5);
    /// A float or a decimal may have a fraction.
    pub const FRACTION: Self = Self(1 << 6);
    /// A float may be `nan`, of which the interval says nothing.
    pub const NAN: Self = Self(1 << 7);
    pub const TIME: Self = Self(1 << 8);
    pub const DURATION: Self = Self(1 << 9);
    /// No value: a key that is missing, a variable that is not yet defined. As what was thrown, a built-in error.
    pub const ABSENT: Self = Self(1 << 10);

    pub const BOOL: Self = Self(Self::TRUE.0 | Self::FALSE.0);
    pub const INEXACT: Self = Self(Self::FLOAT.0 | Self::DECIMAL.0);
    pub const NUMBER: Self = Self(Self::INT.0 | Self::INEXACT.0 | Self::FRACTION.0 | Self::NAN.0);
    pub const TEMPORAL: Self = Self(Self::TIME.0 | Self::DURATION.0);
    /// All that a script can hold.
    pub const ALL: Self = Self(Self::ABSENT.0 - 1);

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn only(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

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

/// Something to call that captures nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Callable {
    Function(FunctionId),
    /// A struct's method that has been looked up.
    Method(FunctionId),
    /// By its place in [`Builtin::ALL`].
    Builtin(u8),
    Constructor(StructId),
    Host(HostId),
    /// A handle's method that has been looked up.
    HostMethod(HostId),
}

/// One possibility for a value that is no scalar and no string.
#[derive(Clone)]
pub(crate) enum Atom {
    /// A container that nothing ever changes, described in place.
    Frozen(Rc<Container>),
    Tree(Rc<Tree>),
    /// A container that may change, described in the heap under this address.
    Object(Tick),
    Callable(Callable),
    /// Anything at all.
    Unknown(Causes),
}

/// A value has at most one atom for each key, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Frozen(Kind),
    Tree(Option<super::Origin>, Kind),
    Object(Tick),
    Callable(Callable),
    Unknown,
}

impl Atom {
    pub(super) fn key(&self) -> Key {
        match self {
            Self::Frozen(container) => Key::Frozen(container.kind),
            Self::Tree(tree) => Key::Tree(tree.origin, tree.kind),
            Self::Object(address) => Key::Object(*address),
            Self::Callable(callable) => Key::Callable(*callable),
            Self::Unknown(_) => Key::Unknown,
        }
    }

    /// Whether it may stand for what another description of the same value has under another key.
    fn is_vague(&self) -> bool {
        matches!(self.key(), Key::Tree(None, _) | Key::Unknown)
    }
}

/// More about a value, if it is the object at `address`.
pub(crate) struct View {
    pub address: Tick,
    /// A closer description, which holds while the address has this version.
    pub body: Option<(Tick, Rc<Container>)>,
    /// The identity of the entry of a map that it was read from.
    pub entry: Tick,
}

/// The default is no value at all: what an operation gives that cannot succeed.
#[derive(Clone, Default)]
pub(crate) struct Value {
    pub kinds: Kinds,
    /// Unless it is zero, two descriptions with the same identity are of the very same value.
    pub identity: Tick,
    /// Present exactly if `kinds` has a number.
    pub number: Option<Rc<Interval>>,
    pub text: Option<Rc<Text>>,
    pub atoms: SmallVec<[Atom; 1]>,
    pub view: Option<Rc<View>>,
    /// The value itself, in the heap that constants are worked out in, if it is known.
    pub constant: Option<Raw>,
}

impl From<Kinds> for Value {
    /// There must be no number among them.
    fn from(kinds: Kinds) -> Self {
        debug_assert!(!kinds.meets(Kinds::NUMBER));
        Self { kinds, ..Self::default() }
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self { text: Some(Rc::new(text)), ..Self::default() }
    }
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Self {
        Self { atoms: [atom].into(), ..Self::default() }
    }
}

impl From<Builtin> for Value {
    fn from(builtin: Builtin) -> Self {
        Atom::Callable(Callable::Builtin(builtin as u8)).into()
    }
}

impl Value {
    pub fn never() -> Self {
        Self::default()
    }

    pub fn null() -> Self {
        Kinds::NULL.into()
    }

    pub fn truth(may_hold: bool, may_fail: bool) -> Self {
        (Kinds::TRUE.when(may_hold) | Kinds::FALSE.when(may_fail)).into()
    }

    /// The numbers of some kinds in an interval, and whatever else `kinds` has.
    pub fn number(kinds: Kinds, interval: Interval) -> Self {
        Self { kinds, ..Self::default() }.with_number(kinds, interval)
    }

    pub fn int(interval: Interval) -> Self {
        Self::number(Kinds::INT, interval)
    }

    pub fn literal(context: &Context, name: Name) -> Self {
        Text::literal(context, name).into()
    }

    /// Any value at all.
    pub fn unknown(causes: &Causes) -> Self {
        let text = Some(Rc::new(Text::of_bytes(&Bound::open(causes.clone()), true)));
        Self { text, atoms: [Atom::Unknown(causes.clone())].into(), ..Self::number(Kinds::ALL, Interval::open(causes)) }
    }

    /// The same with other numbers.
    pub fn with_number(&self, kinds: Kinds, interval: Interval) -> Self {
        let kinds = kinds.only(Kinds::NUMBER);
        let kinds = kinds.without(Kinds::FRACTION.when(!kinds.meets(Kinds::INEXACT)));
        let kinds = kinds.without(Kinds::NAN.when(!kinds.meets(Kinds::FLOAT)));
        let interval = if kinds.meets(Kinds::FRACTION) { interval } else { interval.map(Bound::floor) };
        let (kinds, interval) = match interval.is_empty() {
            true => ((Kinds::FLOAT | Kinds::NAN).when(kinds.meets(Kinds::NAN)), Interval::default()),
            false => (kinds, interval),
        };
        let number = (kinds != Kinds::NONE).then(|| Rc::new(interval));
        Self { kinds: self.kinds.without(Kinds::NUMBER) | kinds, number, ..self.clone() }
    }

    pub fn is_never(&self) -> bool {
        self.is_only(Kinds::NONE)
    }

    pub fn may_be(&self, kinds: Kinds) -> bool {
        self.kinds.meets(kinds)
    }

    pub fn is_only(&self, kinds: Kinds) -> bool {
        self.kinds.without(kinds) == Kinds::NONE && self.text.is_none() && self.atoms.is_empty()
    }

    pub fn is_only_text(&self) -> bool {
        self.kinds == Kinds::NONE && self.atoms.is_empty()
    }

    /// Its one atom, if it can be nothing else.
    pub fn sole(&self) -> Option<&Atom> {
        if let ([atom], Kinds::NONE, None) = (&self.atoms[..], self.kinds, &self.text) { Some(atom) } else { None }
    }

    /// `kinds` has all the numbers or none.
    pub fn without(&self, kinds: Kinds) -> Self {
        let number = self.number.clone().filter(|_| !kinds.meets(Kinds::NUMBER));
        Self { kinds: self.kinds.without(kinds), number, ..self.clone() }
    }

    /// `kinds` are no numbers.
    pub fn or(&self, kinds: Kinds) -> Self {
        let constant = self.constant.filter(|_| kinds == Kinds::NONE);
        Self { kinds: self.kinds | kinds, constant, ..self.clone() }
    }

    /// Its part that is of these kinds.
    pub fn only(&self, kinds: Kinds) -> Self {
        let scalars = Self { kinds: self.kinds.only(kinds), identity: self.identity, ..Self::default() };
        self.number.as_deref().map_or(scalars.clone(), |number| scalars.with_number(scalars.kinds, number.clone()))
    }

    pub fn only_text(&self) -> Self {
        Self { text: self.text.clone(), identity: self.identity, ..Self::default() }
    }

    pub fn only_atoms(&self, mut keep: impl FnMut(&Atom) -> bool) -> Self {
        let atoms = self.atoms.iter().filter(|atom| keep(atom)).cloned().collect();
        Self { kinds: Kinds::NONE, number: None, text: None, atoms, ..self.clone() }
    }

    /// Its part that a map may have as a key.
    pub fn as_key(&self) -> Self {
        Self { text: self.text.clone(), ..self.only(Kinds::NULL | Kinds::BOOL | Kinds::INT) }
    }

    /// Its range, if it may be an int.
    pub fn ints(&self) -> Option<Interval> {
        let ints = self.number.as_ref().filter(|_| self.may_be(Kinds::INT))?.map(Bound::floor);
        (!ints.is_empty()).then_some(ints)
    }

    /// The one int that it is, if that is known.
    pub fn single_int(&self) -> Option<i64> {
        let int = self.number.as_ref().filter(|_| self.is_only(Kinds::INT))?.single()?;
        (int.abs() < super::EXACT).then_some(int as i64)
    }

    /// The one string that it is, if that is known.
    pub fn single_name(&self) -> Option<Name> {
        self.text.as_ref().filter(|_| self.is_only_text())?.single()
    }

    pub fn unknown_causes(&self) -> Option<&Causes> {
        if let Some(Atom::Unknown(causes)) = self.atoms.last() { Some(causes) } else { None }
    }

    pub fn addresses(&self) -> impl Iterator<Item = Tick> {
        self.atoms.iter().filter_map(|atom| if let Atom::Object(address) = atom { Some(*address) } else { None })
    }

    pub fn frozen(&self, kind: Kind) -> Option<&Rc<Container>> {
        self.atoms.iter().find_map(|atom| match atom {
            Atom::Frozen(container) if container.kind == kind => Some(container),
            _ => None,
        })
    }

    pub fn with_identity(self, identity: Tick) -> Self {
        Self { identity, ..self }
    }

    /// How many different keys it can be.
    pub fn variety(&self) -> f64 {
        let ints = self.ints().map_or(0.0, |ints| ints.up.plus(&ints.down).offset(1.0).most);
        let known = |text: &Rc<Text>| text.known.as_ref().map_or(f64::INFINITY, |known| known.len() as f64);
        let others = [Kinds::NULL, Kinds::TRUE, Kinds::FALSE].into_iter().filter(|&kind| self.may_be(kind)).count();
        Bound::at(ints).offset(self.text.as_ref().map_or(0.0, known) + others as f64).most
    }

    pub fn join(&self, other: &Self, context: &Context) -> Self {
        self.merge(other, context, &mut Join)
    }

    pub fn any_of<'a>(values: impl IntoIterator<Item = &'a Self>, context: &Context) -> Self {
        values.into_iter().fold(Self::never(), |all, value| all.join(value, context))
    }

    /// What a value can be that is within both descriptions.
    pub fn meet(&self, other: &Self) -> Self {
        let kinds = self.kinds.only(other.kinds);
        let text = self.text.as_ref().zip(other.text.as_ref()).and_then(|(own, theirs)| own.meet(theirs)).map(Rc::new);
        let is_vague = self.atoms.iter().chain(&other.atoms).any(Atom::is_vague) && !other.atoms.is_empty();
        let closer = |own: &Atom| match (own, other.atoms.iter().find(|theirs| theirs.key() == own.key())) {
            _ if is_vague => Some(own.clone()),
            (Atom::Tree(own), Some(Atom::Tree(theirs))) => Some(Atom::Tree(Rc::new(own.meet(theirs)))),
            (_, theirs) => theirs.cloned(),
        };
        let atoms = self.atoms.iter().filter_map(closer).collect();
        let rest = Self { kinds: kinds.without(Kinds::NUMBER), number: None, text, atoms, ..self.clone() };
        match self.number.as_ref().zip(other.number.as_ref()) {
            Some((own, theirs)) => rest.with_number(kinds, own.meet(theirs)),
            None => rest,
        }
    }
}
