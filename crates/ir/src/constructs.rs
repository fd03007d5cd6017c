//! What the source says around an operation, where that changes the advice for its failure.
//!
//! A missing key calls for other advice in `m.k += 1` than in `m.k + 1`, yet both start with the same operation. So
//! lowering notes such places by their span, and the VM looks the span up if an error there is never caught.

use tollgate_syntax::Span;

use crate::Program;

/// What an operation is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    /// It is applied to `input` itself.
    OnInput,
    /// The field or index that is assigned, by `=` or by the like of `+=`.
    Assigned,
    /// The `.b` of `a.b?.c`: a field or index that must be there, although the step after it need not.
    BeforeOptional,
    /// The pattern of a `for`.
    LoopPattern,
    /// The pattern of a `let` or a `var`.
    BindingPattern,
    /// A `match`.
    Match,
    /// A call of `min` or `max`.
    Extreme,
}

impl Program {
    /// Whether the operation at a span is part of such a construct.
    pub fn is_part_of(&self, span: Span, construct: Construct) -> bool {
        let first = self.constructs.partition_point(|&(place, _)| place < span);
        self.constructs[first..].iter().take_while(|&&(place, _)| place == span).any(|&(_, noted)| noted == construct)
    }
}
