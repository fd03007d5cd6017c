//! Weighs a class from how it is written, without opening a Unicode table.
//!
//! Two things make a class slow to translate: each item merged into it sorts the ranges so far, and ignoring case
//! visits every code point of each range that holds a cased letter. The sizes assumed of the tables leave them room to
//! grow.

use regex_syntax::ast::{
    ClassBracketed, ClassPerl, ClassPerlKind, ClassSet, ClassSetItem, ClassUnicode, ClassUnicodeKind,
};

pub(super) const MERGE_STEPS_PER_RANGE: u64 = 3;
pub(super) const ITEM_STEPS: u64 = 30;
const TABLE_STEPS_PER_RANGE: u64 = 3;
/// `\p{age=…}` merges a table for each version of Unicode.
const VALUED_PROPERTY_STEPS: u64 = 48_000;

const FOLD_STEPS_PER_RANGE: u64 = 16;
const FOLD_STEPS_PER_POINT: u64 = 16;
/// Folding `\w` or a general category, whose long ranges hold no cased letters.
const FOLD_TABLE_STEPS: u64 = 60_000;
/// Folding all of Unicode.
const FOLD_ALL_STEPS: u64 = 2_400_000;
/// The most ranges that folding adds to a class.
const FOLDED_RANGES: u64 = 1_500;
const FOLDED_ASCII_RANGES: u64 = 28;

const SPACE_RANGES: u64 = 12;
const DIGIT_RANGES: u64 = 96;
const TABLE_RANGES: u64 = 1_024;

const ASCII_DIGITS: u128 = ascii_span('0', '9');
const ASCII_LETTERS: u128 = ascii_span('A', 'Z') | ascii_span('a', 'z');
const ASCII_SPACES: u128 = ascii_span('\t', '\r') | ascii_span(' ', ' ');
const ASCII_WORD: u128 = ASCII_LETTERS | ASCII_DIGITS | ascii_span('_', '_');

/// A bit for each ASCII character from `first` to `last`.
pub(super) const fn ascii_span(first: char, last: char) -> u128 {
    if first.is_ascii() { (u128::MAX << first as u32) & (u128::MAX >> 127_u32.saturating_sub(last as u32)) } else { 0 }
}

/// The flags that bear on a weight.
#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub ascii: bool,
    pub ignore_case: bool,
    pub multi_line: bool,
}

/// A set in which all the characters beyond ASCII count as one.
#[derive(Clone, Copy, Default)]
pub(super) struct Characters {
    ascii: u128,
    beyond: bool,
}

impl Characters {
    const ALL: Self = Self { ascii: u128::MAX, beyond: true };

    pub fn union(self, other: Self) -> Self {
        Self { ascii: self.ascii | other.ascii, beyond: self.beyond || other.beyond }
    }

    pub fn meets(self, other: Self) -> bool {
        self.ascii & other.ascii != 0 || (self.beyond && other.beyond)
    }
}

/// Bounds on a class.
#[derive(Clone, Copy, Default)]
pub(super) struct Set {
    pub ranges: u64,
    /// The characters that it may hold.
    pub possible: Characters,
    /// The ASCII characters that it does hold, which its negation therefore does not.
    certain: u128,
    /// The steps of visiting its code points to fold their case.
    fold_steps: u64,
    has_table: bool,
    /// It has a table or a written character beyond ASCII.
    is_wide: bool,
}

impl Set {
    pub const DOT: Self = Self::small(3, 0);

    /// Some set of so many ranges and code points.
    const fn small(ranges: u64, points: u64) -> Self {
        let fold_steps = points * FOLD_STEPS_PER_POINT;
        Self { ranges, possible: Characters::ALL, certain: 0, fold_steps, has_table: false, is_wide: false }
    }

    fn table(fold_steps: u64) -> Self {
        Self { fold_steps, has_table: true, is_wide: true, ..Self::small(TABLE_RANGES, 0) }
    }

    fn span(first: char, last: char) -> Self {
        let (points, is_wide) = (u64::from(last).saturating_sub(first.into()) + 1, !last.is_ascii());
        Self { is_wide, ..Self::small(1, points) }.holding(ascii_span(first, last), is_wide)
    }

    fn holding(self, ascii: u128, beyond: bool) -> Self {
        Self { possible: Characters { ascii, beyond }, certain: ascii, ..self }
    }

    fn join(self, other: Self) -> Self {
        let has_table = self.has_table || other.has_table;
        // Filling a table's gaps can attach its long ranges to cased letters.
        let bridges = has_table && self.is_wide && other.is_wide;
        Self {
            ranges: self.ranges + other.ranges,
            possible: self.possible.union(other.possible),
            certain: self.certain | other.certain,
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
    pub fn literal(&mut self, character: char) -> Set {
        self.fold(Set::span(character, character))
    }

    /// These classes already hold both cases, so on their own they are not folded.
    pub fn perl(&mut self, class: &ClassPerl) -> Set {
        let (unicode, ascii) = match class.kind {
            ClassPerlKind::Space => (Set::small(SPACE_RANGES, 32), ASCII_SPACES),
            ClassPerlKind::Digit => (Set::small(DIGIT_RANGES, 32), ASCII_DIGITS),
            ClassPerlKind::Word => (Set::table(FOLD_TABLE_STEPS), ASCII_WORD),
        };
        let set = if self.flags.ascii { Set::small(4, 0) } else { unicode };
        self.steps += set.ranges * TABLE_STEPS_PER_RANGE;
        self.negate(set.holding(ascii, !self.flags.ascii), class.negated)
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
        self.steps += set.ranges * TABLE_STEPS_PER_RANGE;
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
                Set { certain: 0, ..left.join(right) }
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
        if !negated {
            return set;
        }
        self.steps += set.ranges * TABLE_STEPS_PER_RANGE;
        let possible = Characters { ascii: !set.certain, beyond: true };
        Set { ranges: set.ranges + 1, possible, certain: !set.possible.ascii, fold_steps: FOLD_ALL_STEPS, ..set }
    }

    fn fold(&mut self, set: Set) -> Set {
        if !self.flags.ignore_case {
            return set;
        }
        self.steps += ITEM_STEPS + set.ranges * FOLD_STEPS_PER_RANGE + set.fold_steps.min(FOLD_ALL_STEPS);
        // A character has at most three other cases, and `k` and `s` each have one beyond ASCII.
        let most = if set.is_wide { FOLDED_RANGES } else { FOLDED_ASCII_RANGES };
        let ranges = set.ranges + most.min(3 * set.fold_steps / FOLD_STEPS_PER_POINT);
        let letters = Characters { ascii: ASCII_LETTERS, beyond: true };
        Set {
            ranges,
            possible: if set.possible.meets(letters) { set.possible.union(letters) } else { set.possible },
            ..set
        }
    }
}
