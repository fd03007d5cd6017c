//! Why a size or a cost has no bound, and what would help.

use std::collections::BTreeMap;
use std::sync::Arc;

use tollgate_ir::Span;

use crate::Unbounded;

/// A [`Reason`] in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cause {
    /// Whether it only follows from some other cause, or may yet be lifted.
    weak: bool,
    index: u32,
}

impl Cause {
    pub const TOO_LARGE: Self = Self { weak: true, index: 0 };
    pub const COMPUTED: Self = Self { weak: false, index: 1 };

    /// The one that explains more.
    pub fn or(self, other: Self) -> Self {
        if self.weak && !other.weak || self == Self::TOO_LARGE { other } else { self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    TooLarge,
    Computed,
    /// The schema of this path lacks this keyword.
    Lacks(Arc<str>, &'static str),
    /// Nothing describes this path.
    Undescribed(Arc<str>),
    /// The schema allows this path properties that it does not name.
    Extensible(Arc<str>),
    /// A host function of this name declares no result.
    HostResult(Arc<str>),
    HostError(Arc<str>),
    /// A session's earlier entry defined this.
    Earlier(Arc<str>),
    Growth(Span),
    NoCounter(Span),
    Recursion(Span, Arc<str>),
    Nesting,
    Allowance,
}

pub(crate) struct Reasons {
    reasons: Vec<Reason>,
    causes: BTreeMap<Reason, Cause>,
}

impl Reasons {
    pub fn new() -> Self {
        Self { reasons: vec![Reason::TooLarge, Reason::Computed], causes: BTreeMap::new() }
    }

    pub fn cause(&mut self, reason: Reason) -> Cause {
        *self.causes.entry(reason).or_insert_with_key(|reason| {
            self.reasons.push(reason.clone());
            Cause { weak: matches!(reason, Reason::Growth(_)), index: self.reasons.len() as u32 - 1 }
        })
    }

    /// Puts into words why what stands at `priced` has no bound.
    pub fn explain(&self, priced: Span, cause: Cause) -> Unbounded {
        self.reasons[cause.index as usize].explain(priced)
    }
}

impl Reason {
    pub fn explain(&self, priced: Span) -> Unbounded {
        let span = if let Self::Growth(span) | Self::NoCounter(span) | Self::Recursion(span, _) = *self {
            span
        } else {
            priced
        };
        let (reason, help): (String, String) = match self {
            Self::TooLarge => {
                ("the cost can be too large to count".into(), "lower the limits that it depends on".into())
            }
            Self::Computed => (
                "the cost depends on a computed number with no known limit".into(),
                "limit the number, as in `min(n, 100)`".into(),
            ),
            Self::Lacks(path, keyword) => {
                (format!("`{path}` has no {keyword}"), format!("add \"{keyword}\" to its schema"))
            }
            Self::Undescribed(path) => {
                (format!("`{path}` may be of any type and size"), "describe it by a schema, with its limits".into())
            }
            Self::Extensible(path) => (
                format!("`{path}` may have properties that its schema does not describe"),
                "list them under \"properties\", and set \"additionalProperties\" to false or to a schema".into(),
            ),
            Self::HostResult(name) => (
                format!("the result of the host's `{name}` may be of any size"),
                "describe its result by a schema".into(),
            ),
            Self::Earlier(name) => (
                format!("`{name}` comes from an earlier entry, and may be anything"),
                "define it in the same entry".into(),
            ),
            Self::Growth(_) => (
                "a value may grow by more than a fixed amount in each pass of this loop".into(),
                "add a limited amount in each pass, or cut the value down with `min` or `slice`".into(),
            ),
            Self::NoCounter(_) => (
                "this `while` does not count toward a limit".into(),
                "write it as a `for` over a range, with a `break`, or run it under `budget`".into(),
            ),
            Self::Recursion(_, name) => {
                (format!("`{name}` is recursive"), "write it as a loop, or run it under `budget`".into())
            }
            Self::Nesting => (
                "the cost depends on data that may nest to any depth".into(),
                "give the data a fixed number of levels".into(),
            ),
            Self::HostError(name) => (
                format!("the message of an error from the host's `{name}` may be of any length"),
                "use only the error's `kind`".into(),
            ),
            Self::Allowance => (
                "the script is too intricate to analyse".into(),
                "nest loops and calls less deeply, or rely on the run's limit".into(),
            ),
        };
        Unbounded { span, reason, help }
    }
}
