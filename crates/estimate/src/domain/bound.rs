//! An upper bound on a size or a number.
//!
//! Besides its absolute limit, a bound may be linked to what some quantities were at the start of a loop's pass. That is
//! how the analysis learns that a pass adds at most so much, or counts at least one step down.

use std::rc::Rc;

use crate::reason::Cause;

/// More terms than this are not worth following.
const MOST_TERMS: usize = 16;

/// Stands for an integer that a quantity did not exceed at the start of a pass. Those of inner loops are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Anchor(pub u32);

/// `anchor + step`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub anchor: Anchor,
    pub step: i64,
}

/// The greatest of a floor and some terms, which are in order of anchor.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Link {
    terms: Vec<Term>,
    floor: Option<i64>,
}

/// At most `most`, and at most its link.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    most: i64,
    /// Why there is no limit, if there is none.
    pub cause: Cause,
    link: Option<Rc<Link>>,
}

const OPEN: i64 = i64::MAX;

/// Adds, rounding up where the sum does not fit.
fn add(a: i64, b: i64) -> i64 {
    if a == OPEN || b == OPEN { OPEN } else { a.saturating_add(b).max(-OPEN) }
}

impl PartialEq for Bound {
    fn eq(&self, other: &Self) -> bool {
        self.most == other.most && self.link == other.link
    }
}

impl Default for Bound {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<usize> for Bound {
    fn from(count: usize) -> Self {
        Self::count(count as u64)
    }
}

impl Bound {
    pub const ZERO: Self = Self::at(0);
    pub const ONE: Self = Self::at(1);

    pub const fn at(most: i64) -> Self {
        Self { most: if most < -OPEN { -OPEN } else { most }, cause: Cause::TOO_LARGE, link: None }
    }

    pub fn count(most: u64) -> Self {
        Self::at(most.try_into().unwrap_or(OPEN))
    }

    pub const fn open(cause: Cause) -> Self {
        Self { most: OPEN, cause, link: None }
    }

    /// The limit, if there is one.
    pub fn limit(&self) -> Option<i64> {
        (self.most != OPEN).then_some(self.most)
    }

    /// The limit of a size, or `u64::MAX`.
    pub fn size(&self) -> u64 {
        self.limit().map_or(u64::MAX, |most| most.max(0) as u64)
    }

    pub fn is_open(&self) -> bool {
        self.most == OPEN
    }

    pub fn is_zero(&self) -> bool {
        self.most <= 0
    }

    pub fn exceeds(&self, other: &Self) -> bool {
        self.most > other.most
    }

    pub fn unlinked(&self) -> Self {
        Self { link: None, ..*self }
    }

    /// The same limit, and also at most `anchor + step`.
    pub fn linked(&self, anchor: Anchor, step: i64) -> Self {
        Self { link: Some(Rc::new(Link { terms: vec![Term { anchor, step }], floor: None })), ..*self }
    }

    pub fn terms(&self) -> &[Term] {
        self.link.as_ref().map_or(&[], |link| &link.terms)
    }

    /// What it can be other than by its terms.
    pub fn floor(&self) -> Option<Self> {
        let floor = self.link.as_ref().map_or(Some(self.most), |link| link.floor)?;
        Some(Self { most: floor.min(self.most), cause: self.cause, link: None })
    }

    /// The better explanation of a result that is made of both.
    fn blame(&self, other: &Self) -> Cause {
        match (self.is_open(), other.is_open()) {
            (true, true) => self.cause.or(other.cause),
            (true, false) => self.cause,
            (false, true) => other.cause,
            (false, false) => Cause::TOO_LARGE,
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        // Only one link can be kept. An accumulator is the larger operand, or the one of the inner loop.
        let rank = |bound: &Self| bound.terms().last().map(|term| (bound.most, term.anchor));
        let (kept, added) = if rank(other) > rank(self) { (other, self.most) } else { (self, other.most) };
        let link = kept.link.as_ref().filter(|_| added != OPEN).map(|link| {
            let terms = link.terms.iter().map(|term| Term { step: add(term.step, added), ..*term }).collect();
            Rc::new(Link { terms, floor: link.floor.map(|floor| add(floor, added)) })
        });
        Self { most: add(self.most, other.most), cause: self.blame(other), link }
    }

    pub fn offset(&self, by: i64) -> Self {
        self.plus(&Self::at(by))
    }

    /// The product of two sizes.
    pub fn times(&self, other: &Self) -> Self {
        match (self.most, other.most) {
            (..=0, _) | (_, ..=0) => Self::ZERO,
            (1, _) => other.clone(),
            (_, 1) => self.clone(),
            (a, b) => Self { most: a.saturating_mul(b), cause: self.blame(other), link: None },
        }
    }

    pub fn scaled(&self, by: u64) -> Self {
        self.times(&Self::count(by))
    }

    /// A rising function of a size.
    pub fn map(&self, rising: impl FnOnce(u64) -> u64) -> Self {
        if self.is_open() { self.unlinked() } else { Self::count(rising(self.size())) }
    }

    pub fn max(&self, other: &Self) -> Self {
        let link = (self.link.is_some() || other.link.is_some()).then(|| {
            let mut terms = [self.terms(), other.terms()].concat();
            terms.sort_by_key(|term| (term.anchor, -term.step));
            terms.dedup_by_key(|term| term.anchor);
            Link { terms, floor: [self, other].iter().filter_map(|bound| Some(bound.floor()?.most)).max() }
        });
        let link = link.filter(|link| link.floor != Some(OPEN) && link.terms.len() <= MOST_TERMS).map(Rc::new);
        Self { most: self.most.max(other.most), cause: self.blame(other), link }
    }

    pub fn min(&self, other: &Self) -> Self {
        let cause = if self.is_open() { self.cause.or(other.cause) } else { other.cause };
        Self { most: self.most.min(other.most), cause, link: self.link.clone().or_else(|| other.link.clone()) }
    }

    /// As a size, which is never negative.
    pub fn natural(&self) -> Self {
        if self.link.is_none() && self.most >= 0 { self.clone() } else { self.max(&Self::ZERO) }
    }
}
