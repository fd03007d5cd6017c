//! Why a size or a cost has no bound, and what would help.

use std::rc::Rc;
use std::sync::Arc;

use tollgate_ir::Span;
use tollgate_syntax::hashing::HashMap;

use crate::Unbounded;

/// The most causes that are kept for one bound.
const MOST_CAUSES: usize = 24;

/// A set of reasons, each with the place that had to be priced if that is known, as numbers that [`Reasons`] gave out.
#[derive(Clone, Default)]
pub(crate) struct Causes(Option<Rc<[u32]>>);

impl Causes {
    pub const NONE: Self = Self(None);

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn and(&self, other: &Self) -> Self {
        match (&self.0, &other.0) {
            (Some(own), Some(theirs)) if own.len() < MOST_CAUSES && !theirs.iter().all(|one| own.contains(one)) => {
                let more = theirs.iter().filter(|one| !own.contains(one));
                Self(Some(own.iter().chain(more).copied().take(MOST_CAUSES).collect()))
            }
            (None, _) => other.clone(),
            _ => self.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reason {
    TooLarge,
    Computed,
    /// The schema of this path lacks a limit.
    Lacks(Arc<str>, Limit),
    /// Nothing describes this path.
    Undescribed(Arc<str>),
    /// The schema allows this path properties that it does not name.
    Extensible(Arc<str>),
    /// A host function of this name declares no result.
    HostResult(Arc<str>),
    HostError(Arc<str>),
    /// A session's earlier entry defined this.
    Earlier(Arc<str>),
    /// Earlier calls of a plugin's functions may have made a value grow.
    EarlierCalls,
    Growth(Span),
    NoCounter(Span),
    Recursion(Span, Arc<str>),
    /// The input may nest to any depth at this path.
    Deep(Arc<str>),
    Nesting,
    Allowance,
    Cancelled,
}

/// A limit that a schema may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Limit {
    Items,
    Length,
    Properties,
    KeyLength,
    Maximum,
    Minimum,
}

#[derive(Default)]
pub(crate) struct Reasons {
    all: Vec<(Reason, Option<Span>)>,
    numbers: HashMap<Reason, u32>,
    /// By the number of a reason that has no place: its number at the first place where a price depended on it.
    placed: HashMap<u32, u32>,
}

impl Reasons {
    pub fn cause(&mut self, reason: Reason) -> Causes {
        let number = *self.numbers.entry(reason).or_insert_with_key(|reason| {
            self.all.push((reason.clone(), None));
            self.all.len() as u32 - 1
        });
        Causes(Some([number].into()))
    }

    /// The same causes, as those of a price at `span`.
    pub fn place(&mut self, causes: &Causes, span: Span) -> Causes {
        let causes = if causes.is_empty() { self.cause(Reason::TooLarge) } else { causes.clone() };
        let place = |&number: &u32| match self.all[number as usize].clone() {
            (_, Some(_)) => number,
            (reason, None) => *self.placed.entry(number).or_insert_with(|| {
                self.all.push((reason, Some(span)));
                self.all.len() as u32 - 1
            }),
        };
        Causes(causes.0.map(|numbers| numbers.iter().map(place).collect()))
    }

    /// The causes in words, of which there is at least one. Those that may only follow from others are left out if there
    /// are others.
    pub fn explain(&mut self, causes: &Causes, anywhere: Span) -> Vec<Unbounded> {
        let numbers = self.place(causes, anywhere).0.unwrap_or_default();
        let reasons = || numbers.iter().map(|&number| &self.all[number as usize]);
        let rank = |reason: &Reason| match reason {
            Reason::TooLarge => 2,
            Reason::Growth(_) | Reason::Deep(_) | Reason::Nesting => 1,
            _ => 0,
        };
        let first = reasons().map(|(reason, _)| rank(reason)).min();
        let kept = reasons().filter(|(reason, _)| Some(rank(reason)) == first);
        kept.map(|(reason, span)| reason.explain(span.unwrap_or(anywhere))).collect()
    }
}

impl Reason {
    pub fn explain(&self, priced: Span) -> Unbounded {
        let span = match *self {
            Self::Growth(span) | Self::NoCounter(span) | Self::Recursion(span, _) => span,
            _ => priced,
        };
        let (reason, help): (String, String) = match self {
            Self::TooLarge => {
                ("the cost can be too large to count".into(), "lower the limits that it depends on".into())
            }
            Self::Computed => (
                "the cost depends on a computed number with no known limit".into(),
                "limit the number, as in `min(n, 100)`".into(),
            ),
            Self::Lacks(path, limit) => {
                let (keyword, instead) = match limit {
                    Limit::Items => ("maxItems", "give --max-items or --max-input"),
                    Limit::Properties => ("maxProperties", "give --max-items or --max-input"),
                    Limit::Length => ("maxLength", "give --max-length or --max-input"),
                    Limit::KeyLength => ("propertyNames with a maxLength", "give --max-length or --max-input"),
                    Limit::Maximum => ("maximum", "limit the number in the script"),
                    Limit::Minimum => ("minimum", "limit the number in the script"),
                };
                (format!("`{path}` has no {keyword}"), format!("{instead}, or add {keyword} to the schema"))
            }
            Self::Undescribed(path) => (
                format!("`{path}` may be of any type and size"),
                "give --max-input, or --max-items and --max-length, or describe it by a schema".into(),
            ),
            Self::Extensible(path) => (
                format!("`{path}` may have properties that its schema does not describe"),
                "give --max-input, or --max-items and --max-length, or set additionalProperties in the schema".into(),
            ),
            Self::HostResult(name) => (
                format!("the result of the host's `{name}` may be of any size"),
                "describe its result by a schema".into(),
            ),
            Self::Earlier(name) => (
                format!("`{name}` comes from an earlier entry, and may be anything"),
                "define it in the same entry".into(),
            ),
            Self::EarlierCalls => (
                "the cost depends on a value that earlier calls may have made grow".into(),
                "cut the value down with `min` or `slice`, or test its size before it is used".into(),
            ),
            Self::Growth(_) => (
                "a value may grow by more than a fixed amount in each pass of this loop".into(),
                "add a limited amount in each pass, or cut the value down with `min` or `slice`".into(),
            ),
            Self::NoCounter(_) => (
                "this `while` does not count toward a limit".into(),
                "write it as a `for` over a range, with a `break`, or run it under `budget` and limit the size of what it builds".into(),
            ),
            Self::Recursion(_, name) => (
                format!("`{name}` is recursive"),
                "recur on a number or a size that shrinks, give --max-input if it descends into the input, or run it \
                 under `budget`"
                    .into(),
            ),
            Self::Deep(path) => (
                format!("`{path}` may nest to any depth"),
                "give --max-input, since --max-items and --max-length limit each level and not their number".into(),
            ),
            Self::Nesting => (
                "the cost depends on data that may nest to any depth".into(),
                "give --max-input, or give the data a fixed number of levels".into(),
            ),
            Self::HostError(name) => (
                format!("the message and data of an error from the host's `{name}` may be of any size"),
                "use only the error's `kind`".into(),
            ),
            Self::Allowance => (
                "the script is too intricate to analyse".into(),
                "shorten it, nest loops and calls less deeply, or rely on the run's limit".into(),
            ),
            Self::Cancelled => ("the estimate was cancelled".into(), "estimate it again".into()),
        };
        Unbounded { span, reason, help }
    }
}
