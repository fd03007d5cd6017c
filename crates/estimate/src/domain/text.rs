//! Descriptions of strings.

use std::rc::Rc;

use super::{Bound, Context, Interval, Name};

/// The most strings that a description lists.
const MOST_KNOWN: usize = 32;

/// The most bytes of one character.
pub(crate) const CHARACTER_BYTES: f64 = 4.0;

#[derive(Clone, Default)]
pub(crate) struct Text {
    pub chars: Interval,
    pub bytes: Bound,
    /// Whether it may hold more than ASCII.
    pub wide: bool,
    /// The strings that it may be, in order of name, if they are few.
    pub known: Option<Rc<[Name]>>,
    pub alphabet: Option<Alphabet>,
}

/// All but `strays` of a string's characters are in `set`, which has a bit for each ASCII character. After `&` has been
/// replaced by `&amp;`, this is what shows that the longer text holds no more `<` than the first did.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Alphabet {
    pub set: u128,
    pub strays: f64,
}

impl Alphabet {
    /// The set of a string's characters, if they are all ASCII.
    pub fn set_of(text: &str) -> Option<u128> {
        text.bytes().try_fold(0, |set, byte| Some(set | 1u128.checked_shl(byte.into())?))
    }
}

impl Text {
    /// The strings within both lengths, each of which also limits the other.
    pub fn new(chars: Interval, bytes: &Bound, wide: bool) -> Self {
        let up = chars.up.min(bytes).floor();
        let bytes = if wide { bytes.min(&up.scaled(CHARACTER_BYTES)).floor() } else { up.clone() };
        Self { chars: Interval { up, down: chars.down.capped(0.0) }, bytes, wide, known: None, alphabet: None }
    }

    pub fn of_bytes(bytes: &Bound, wide: bool) -> Self {
        Self::new(Interval::up_to(bytes.clone()), bytes, wide)
    }

    /// Exactly one string.
    pub fn literal(context: &Context, name: Name) -> Self {
        let spelling = context.spelling(name);
        let (chars, bytes) = (Interval::point(spelling.chars as f64), spelling.text.len());
        Self { chars, bytes: bytes.into(), wide: bytes != spelling.chars, known: Some([name].into()), alphabet: None }
    }

    /// The one string that it is, if that is known.
    pub fn single(&self) -> Option<Name> {
        if let [name] = *self.known.as_deref()? { Some(name) } else { None }
    }

    pub fn may_be(&self, name: Name) -> bool {
        self.known.as_ref().is_none_or(|known| known.contains(&name))
    }

    /// Any run of its characters, of so many.
    pub fn part(&self, chars: Interval) -> Self {
        Self::new(chars, &self.bytes, self.wide)
    }

    pub fn any_part(&self) -> Self {
        self.part(Interval::up_to(self.chars.up.clone()))
    }

    pub fn character(&self) -> Self {
        Self::new(Interval::point(1.0), &Bound::at(CHARACTER_BYTES), self.wide)
    }

    /// It, and then another.
    pub fn then(&self, next: &Self) -> Self {
        let (chars, bytes) = (self.chars.plus(&next.chars), self.bytes.plus(&next.bytes));
        Self { chars, bytes, wide: self.wide || next.wide, known: None, alphabet: None }
    }

    /// The strings of either, with lengths that `each` makes from theirs.
    pub fn merge(&self, other: &Self, mut each: impl FnMut(&Bound, &Bound) -> Bound) -> Self {
        let known = self.known.as_ref().zip(other.known.as_ref()).and_then(|(own, theirs)| {
            let mut all = [&own[..], theirs].concat();
            all.sort_unstable();
            all.dedup();
            (all.len() <= MOST_KNOWN).then(|| all.into())
        });
        let chars = self.chars.zip(&other.chars, &mut each);
        Self {
            chars: Interval { down: chars.down.capped(0.0), ..chars },
            bytes: each(&self.bytes, &other.bytes),
            wide: self.wide || other.wide,
            known,
            alphabet: self.alphabet.filter(|&own| other.alphabet == Some(own)),
        }
    }

    pub fn join(&self, other: &Self) -> Self {
        self.merge(other, Bound::max)
    }

    /// The strings that are in both, unless there are none.
    pub fn meet(&self, other: &Self) -> Option<Self> {
        let known = match &self.known {
            Some(own) => Some(own.iter().copied().filter(|&name| other.may_be(name)).collect()),
            None => other.known.clone(),
        };
        let (chars, wide) = (self.chars.meet(&other.chars), self.wide && other.wide);
        let bytes = self.bytes.narrowed(&other.bytes).capped(chars.high() * if wide { CHARACTER_BYTES } else { 1.0 });
        let is_empty = chars.is_empty() || known.as_ref().is_some_and(|known: &Rc<[Name]>| known.is_empty());
        (!is_empty).then_some(Self { chars, bytes, wide, known, alphabet: self.alphabet })
    }

    pub fn is_within(&self, wider: &Self) -> bool {
        let is_listed = |known: &Rc<[Name]>| known.iter().all(|&name| wider.may_be(name));
        self.chars.is_within(&wider.chars)
            && self.bytes.is_within(&wider.bytes)
            && (wider.wide || !self.wide)
            && (wider.known.is_none() || self.known.as_ref().is_some_and(is_listed))
            && (wider.alphabet.is_none() || wider.alphabet == self.alphabet)
    }
}
