//! Weighs the visits of each operation against each other.
//!
//! The first guesses about a loop are too narrow: in them `previous` is only null. So a finding stands only if no visit
//! clears the operation. Visits are grouped by the chain of calls that led to them, which lets a helper be right for one
//! caller and wrong for another.

use rustc_hash::{FxHashMap, FxHashSet};
use tollgate_ir::Span;
use tollgate_syntax::Diagnostic;

use super::visits::Caller;
use crate::domain::Value;

/// The most that are reported, as of the compiler's own warnings.
const MOST_MISTAKES: usize = 50;

/// What a finding rests on, which decides where it is believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    /// A name that is nearly a right one.
    Slip,
    /// Literals that cannot work, however the operation is reached.
    Literal,
    /// The types of the operands.
    Types,
    /// The same, where a schema gives one of them.
    Schema,
    /// What the script's own containers and variables hold.
    Contents,
    /// A field that may be missing or null.
    Optional,
    /// The operation succeeds, but cannot be what was meant.
    Sense,
}

/// How the analysis goes on after a finding.
pub(super) enum Remedy {
    Unknown,
    Instead(Value),
    /// As it would have, where this value has now been shown to be neither missing nor null.
    Present(Value),
    None,
}

pub(super) struct Finding {
    pub diagnostic: Diagnostic,
    pub basis: Basis,
    pub remedy: Remedy,
    /// Whether a visit from any other call clears it too.
    pub is_general: bool,
    /// Tells it from the other visits of the same call, if none of them is to clear it.
    pub variant: u32,
}

impl Finding {
    pub fn new(basis: Basis, span: Span, message: impl Into<String>) -> Self {
        let (remedy, label) = match basis {
            Basis::Optional => (Remedy::None, "this can fail"),
            Basis::Sense => (Remedy::None, "here"),
            _ => (Remedy::Unknown, "this fails if it is reached"),
        };
        let diagnostic = Diagnostic::warning(span, message).with_label(span, label);
        Self { diagnostic, basis, remedy, is_general: matches!(basis, Basis::Contents | Basis::Sense), variant: 0 }
    }

    pub fn help(mut self, help: Option<impl Into<String>>) -> Self {
        self.diagnostic.help = help.map(Into::into);
        self
    }

    pub fn label(mut self, label: &str) -> Self {
        self.diagnostic.labels = vec![(self.diagnostic.span, label.to_owned())];
        self
    }

    pub fn fix(mut self, fix: Option<(Span, String)>) -> Self {
        self.diagnostic.fix = fix.map(Box::new);
        self
    }

    pub fn remedy(self, remedy: Remedy) -> Self {
        Self { remedy, ..self }
    }

    pub fn general(self, is_general: bool) -> Self {
        Self { is_general: self.is_general || is_general, ..self }
    }
}

/// Which of the things that can share a span is being visited.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Topic {
    Member,
    Operation,
    Callback,
    Condition,
    Result,
}

struct Standing {
    diagnostic: Diagnostic,
    basis: Basis,
    is_general: bool,
    call: Option<Span>,
}

#[derive(Default)]
pub(super) struct Verdicts {
    /// By chain of calls and variant: the latest finding, or none once a visit has cleared it.
    by_call: FxHashMap<(Span, Topic, u64, u32), Option<Box<Standing>>>,
    cleared: FxHashSet<(Span, Topic)>,
}

impl Verdicts {
    pub fn clear(&mut self, span: Span, topic: Topic, caller: Caller) {
        self.by_call.insert((span, topic, caller.chain, 0), None);
        self.cleared.insert((span, topic));
    }

    /// Notes a finding, and gives its remedy unless it is not believed here.
    pub fn accuse(
        &mut self,
        (span, topic): (Span, Topic),
        caller: Caller,
        finding: Finding,
        is_lost: bool,
    ) -> Option<Remedy> {
        let Finding { diagnostic, basis, remedy, is_general, variant } = finding;
        // Code that no run reaches is visited with values that it was not written for. Under `try`, to fail may be the plan.
        let is_plain = matches!(basis, Basis::Slip | Basis::Literal) || caller.fits_schema && basis == Basis::Schema;
        let is_believed = (!caller.is_dead || is_plain)
            && (!caller.is_caught || matches!(basis, Basis::Slip | Basis::Schema | Basis::Sense))
            && !(is_lost && basis == Basis::Contents);
        if !is_believed {
            if is_lost && basis == Basis::Contents {
                self.clear(span, topic, caller);
            }
            return None;
        }
        let standing = Standing { diagnostic, basis, is_general: is_general || caller.is_caught, call: caller.site };
        let entry = self.by_call.entry((span, topic, caller.chain, variant));
        if !matches!(&entry, std::collections::hash_map::Entry::Occupied(known) if known.get().is_none()) {
            entry.insert_entry(Some(Box::new(standing)));
        }
        Some(remedy)
    }

    /// What stands. Unless every visit has been made, that is only what no further one would be likely to clear.
    pub fn findings(self, is_complete: bool) -> Vec<(Topic, Diagnostic)> {
        let stands = |((span, topic, ..), standing): ((Span, Topic, u64, u32), Option<Box<Standing>>)| {
            let Standing { diagnostic, basis, is_general, call } = *standing?;
            let is_cleared_elsewhere = self.cleared.contains(&(span, topic));
            let is_sure = is_complete || matches!(basis, Basis::Slip | Basis::Literal);
            let diagnostic = match call.filter(|&call| is_cleared_elsewhere && call != span) {
                Some(call) => diagnostic.with_label(call, "when it is called from here"),
                None => diagnostic,
            };
            // What is right for another caller is not to be rewritten.
            let fix = diagnostic.fix.clone().filter(|_| !is_cleared_elsewhere);
            (is_sure && !(is_general && is_cleared_elsewhere)).then_some((topic, Diagnostic { fix, ..diagnostic }))
        };
        self.by_call.into_iter().filter_map(stands).collect()
    }
}

/// One mistake for each place, in the order of the source.
pub(super) fn in_order(mut found: Vec<(Topic, Diagnostic)>) -> Vec<Diagnostic> {
    found.sort_by_cached_key(|(topic, it)| (it.span, *topic, it.message.clone(), it.labels.last().map(|it| it.0)));
    found.dedup_by(|(_, later), (_, first)| {
        let is_same_place = later.span == first.span;
        // If the place is wrong in another way too, the fix is not all that it needs.
        first.fix.take_if(|fix| is_same_place && later.fix.as_ref() != Some(fix));
        is_same_place
    });
    found.into_iter().take(MOST_MISTAKES).map(|(_, diagnostic)| diagnostic).collect()
}
