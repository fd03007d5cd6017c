//! Why a pattern is refused. A script can read these words, so they must not change with the parser's releases.

use regex_syntax::{ast, hir};

const OTHERWISE: &str = "it is malformed";

pub(super) fn of_syntax(kind: &ast::ErrorKind) -> &'static str {
    use ast::ErrorKind::*;
    match kind {
        GroupUnclosed => "a `(` is never closed",
        GroupUnopened => "a `)` closes nothing",
        ClassUnclosed => "a `[` is never closed",
        ClassRangeInvalid => "a range of characters runs backwards",
        ClassRangeLiteral => "a range of characters must go from one character to another",
        ClassEscapeInvalid => "it has an escape that cannot stand within `[…]`",
        EscapeUnexpectedEof => "it ends within an escape",
        EscapeUnrecognized | SpecialWordBoundaryUnclosed | SpecialWordBoundaryUnrecognized => {
            "it has an unknown escape"
        }
        EscapeHexEmpty | EscapeHexInvalid | EscapeHexInvalidDigit => "a hexadecimal escape names no character",
        FlagDanglingNegation
        | FlagDuplicate { .. }
        | FlagRepeatedNegation { .. }
        | FlagUnexpectedEof
        | FlagUnrecognized => "what follows `(?` is no list of flags",
        GroupNameDuplicate { .. } => "two groups have one name",
        GroupNameEmpty | GroupNameInvalid | GroupNameUnexpectedEof => "a group's name is malformed",
        NestLimitExceeded(_) => "it is nested too deep",
        RepetitionMissing => "a `*`, `+`, `?` or `{` has nothing before it to repeat",
        RepetitionCountInvalid => "the least count of a repeat is above its most",
        DecimalEmpty | DecimalInvalid | RepetitionCountDecimalEmpty => "the count of a repeat is no number",
        RepetitionCountUnclosed | SpecialWordOrRepetitionUnexpectedEof => "a `{` is never closed",
        UnicodeClassInvalid => UNKNOWN_CLASS,
        UnsupportedBackreference => "there are no backreferences",
        UnsupportedLookAround => "there is no look-around",
        _ => OTHERWISE,
    }
}

const UNKNOWN_CLASS: &str = "it names an unknown Unicode class";

pub(super) fn of_meaning(kind: &hir::ErrorKind) -> &'static str {
    use hir::ErrorKind::*;
    match kind {
        UnicodePropertyNotFound | UnicodePropertyValueNotFound => UNKNOWN_CLASS,
        UnicodeNotAllowed => "it needs Unicode where that is switched off",
        InvalidUtf8 => "it could match a part of a character",
        _ => OTHERWISE,
    }
}
