//! Weighs a class from how it is written, without opening a Unicode table.
//!
//! Two things make a class slow to translate: each item merged into it sorts the ranges so far, and ignoring case
//! visits every code point of each range that holds a cased letter. The sizes assumed of the tables leave them room to
//! grow.

use regex_syntax::ast::{
    ClassBracketed, ClassPerl, ClassPerlKind, ClassSet, ClassSetItem, ClassUnicode, ClassUnicodeKind,
};

pub(super) const MERGE_STEPS_PER_RANGE: u64 = 3;
const ITEM_STEPS: u64 = 30;
const TABLE_STEPS_PER_RANGE: u64 = 1;
/// `\p{age=…}` merges a table for each version of Unicode.
const VALUED_PROPERTY_STEPS: u64 = 30_000;

const FOLD_STEPS_PER_RANGE: u64 = 16;
const FOLD_STEPS_PER_POINT: u64 = 16;
/// Folding `\w` or a general category, whose long ranges hold no cased letters.
const FOLD_TABLE_STEPS: u64 = 60_000;
/// Folding all of Unicode.
const FOLD_ALL_STEPS: u64 = 1_200_000;
/// The most ranges that folding adds to a class.
const FOLDED_RANGES: u64 = 1_500;

const SPACE_RANGES: u64 = 12;
const DIGIT_RANGES: u64 = 96;
const TABLE_RANGES: u64 = 1_024;

/// The flags that bear on a weight.
#[derive(Clone, Copy)]
pub(super) struct Flags {
    pub unicode: bool,
    pub ignore_case: bool,
    pub multi_line: bool,
}

/// Bounds on a set of characters.
#[derive(Clone, Copy, Default)]
pub(super) struct Set {
    pub ranges: u64,
    /// The steps of visiting its code points to fold their case.
    fold_steps: u64,
    has_table: bool,
    /// It has a table or a written character beyond ASCII.
    is_wide: bool,
}

impl Set {
    fn small(ranges: u64, points: u64) -> Self {
        Self { ranges, fold_steps: points * FOLD_STEPS_PER_POINT, ..Self::default() }
    }

    fn span(first: char, last: char) -> Self {
        Self { is_wide: !last.is_ascii(), ..Self::small(1, u64::from(last).saturating_sub(first.into()) + 1) }
    }

    fn table(fold_steps: u64) -> Self {
        Self { ranges: TABLE_RANGES, fold_steps, has_table: true, is_wide: true }
    }

    fn negate_if(self, negated: bool) -> Self {
        if negated { Self { ranges: self.ranges + 1, fold_steps: FOLD_ALL_STEPS, ..self } } else { self }
    }

    fn join(self, other: Self) -> Self {
        let has_table = self.has_table || other.has_table;
        // Filling a table's gaps can attach its long ranges to cased letters.
        let bridges = has_table && self.is_wide && other.is_wide;
        Self {
            ranges: self.ranges + other.ranges,
            fold_steps: if bridges { FOLD_ALL_STEPS } else { self.fold_steps + other.fold_steps },
            has_table,
            is_wide: self.is_wide || other.is_wide,
        }
    }
}

/// Adds up the steps of translating one class.
pub(super) struct ClassWeigher {
    pub flags: Flags,
    pub steps: u64,
}

impl ClassWeigher {
    pub fn literal(&mut self) -> Set {
        self.fold(Set::small(1, 1))
    }

    pub fn dot(&mut self) -> Set {
        Set::small(3, 0)
    }

    /// These classes already hold both cases, so on their own they are not folded.
    pub fn perl(&mut self, class: &ClassPerl) -> Set {
        let set = match class.kind {
            _ if !self.flags.unicode => Set::small(4, 0),
            ClassPerlKind::Space => Set::small(SPACE_RANGES, 32),
            ClassPerlKind::Digit => Set::small(DIGIT_RANGES, 32),
            ClassPerlKind::Word => Set::table(FOLD_TABLE_STEPS),
        };
        self.steps += set.ranges * TABLE_STEPS_PER_RANGE;
        self.negate(set, class.negated)
    }

    pub fn property(&mut self, class: &ClassUnicode) -> Set {
        let set = Set::table(match &class.kind {
            ClassUnicodeKind::OneLetter(_) => FOLD_TABLE_STEPS,
            ClassUnicodeKind::Named(name) if name.len() <= 2 => FOLD_TABLE_STEPS,
            ClassUnicodeKind::Named(_) => FOLD_ALL_STEPS,
            ClassUnicodeKind::NamedValue { .. } => {
                self.steps += VALUED_PROPERTY_STEPS;
                FOLD_ALL_STEPS
            }
        });
        // `\p{Assigned}` is the negation of a table.
        self.steps += 2 * set.ranges * TABLE_STEPS_PER_RANGE;
        let folded = self.fold(set);
        self.negate(folded, class.is_negated())
    }

    pub fn bracketed(&mut self, class: &ClassBracketed) -> Set {
        let set = self.set(&class.kind);
        let folded = self.fold(set);
        self.negate(folded, class.negated)
    }

    fn set(&mut self, set: &ClassSet) -> Set {
        match set {
            ClassSet::Item(item) => self.add_item(Set::default(), item),
            ClassSet::BinaryOp(operation) => {
                let [left, right] = [&operation.lhs, &operation.rhs].map(|operand| {
                    let set = self.set(operand);
                    self.fold(set)
                });
                // A symmetric difference is an intersection, a union and a difference.
                self.steps += 3 * (ITEM_STEPS + (left.ranges + right.ranges) * MERGE_STEPS_PER_RANGE);
                left.join(right)
            }
        }
    }

    fn add_item(&mut self, so_far: Set, item: &ClassSetItem) -> Set {
        self.steps += ITEM_STEPS;
        let merged = match item {
            ClassSetItem::Empty(_) => return so_far,
            ClassSetItem::Literal(literal) => return self.insert(so_far, Set::span(literal.c, literal.c)),
            ClassSetItem::Range(range) => return self.insert(so_far, Set::span(range.start.c, range.end.c)),
            ClassSetItem::Union(union) => return union.items.iter().fold(so_far, |set, item| self.add_item(set, item)),
            ClassSetItem::Ascii(class) => {
                let folded = self.fold(Set::small(6, 128));
                self.negate(folded, class.negated)
            }
            ClassSetItem::Perl(class) => self.perl(class),
            ClassSetItem::Unicode(class) => self.property(class),
            ClassSetItem::Bracketed(class) => self.bracketed(class),
        };
        let set = so_far.join(merged);
        self.steps += set.ranges * MERGE_STEPS_PER_RANGE;
        set
    }

    /// A single range is put in its place, by moving those after it.
    fn insert(&mut self, so_far: Set, range: Set) -> Set {
        self.steps += so_far.ranges / 16;
        so_far.join(range)
    }

    fn negate(&mut self, set: Set, negated: bool) -> Set {
        if negated {
            self.steps += set.ranges * TABLE_STEPS_PER_RANGE;
        }
        set.negate_if(negated)
    }

    fn fold(&mut self, set: Set) -> Set {
        if !self.flags.ignore_case {
            return set;
        }
        self.steps += ITEM_STEPS + set.ranges * FOLD_STEPS_PER_RANGE + set.fold_steps.min(FOLD_ALL_STEPS);
        // A character has at most three other cases.
        let added = (3 * set.fold_steps / FOLD_STEPS_PER_POINT).min(if set.is_wide { FOLDED_RANGES } else { 8 });
        Set { ranges: set.ranges + added, ..set }
    }
}
