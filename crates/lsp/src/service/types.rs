//! What a value may be, as the checker finds it.
//!
//! The checker knows what stands before the dot of each field and method. So to learn of anything else, a field is put
//! after it in an [excerpt](super::excerpt) of the text. That is compiled as a draft, and need not be free of errors.

use tollgate_estimate::{Known, Shape};
use tollgate_ir::{Occurrence, Target, Usage};
use tollgate_syntax::Span;

use super::{Analysis, Edit, bytes};

/// The steps of one question. Someone is waiting for the answer, and can do without it.
const ALLOWANCE: u64 = 500_000;

/// The field that is put in.
const PROBE: &str = "_";

impl Analysis {
    /// What is known of the field or method whose name ends the text of an edit.
    fn known(&self, edit: Edit) -> Option<Known> {
        let mut edits = self.cuts_around(&edit.range);
        let at = edits.partition_point(|cut| cut.range.start < edit.range.start);
        let cut: usize = edits[..at].iter().map(|cut| cut.range.len()).sum();
        let end = edit.range.start - cut + edit.text.len();
        edits.insert(at, edit);
        let text = &Edit::apply(&edits, self.text());
        let before = &text[..text.floor_char_boundary(end - 1)];
        let (line, column) =
            (before.matches('\n').count() + 1, before.chars().rev().take_while(|&next| next != '\n').count() + 1);
        let draft = self.compiler().draft(&self.name, text)?;
        let mut known = self.checker.clone().allowance(ALLOWANCE).known_at(&draft, &self.input, line, column);
        for shape in [&mut known.owner, &mut known.value] {
            // What is broken in a draft is null.
            shape.take_if(|shape| shape.types.is_empty() || shape.types == ["null"]);
        }
        Some(known)
    }

    /// What is known of a field or method, whose name may be yet to be typed.
    pub(super) fn known_of_member(&self, name: Span) -> Option<Known> {
        let range = bytes(name);
        let text = if range.is_empty() { PROBE } else { &self.text()[range.clone()] }.to_owned();
        self.known(Edit { range, text })
    }

    /// What the operand that ends at an offset may be. The text from there to `end` is left out.
    pub(super) fn shape_before(&self, offset: usize, end: usize) -> Option<Shape> {
        self.known(Edit { range: offset..end, text: format!(".{PROBE}") })?.owner
    }

    /// What a variable may be where it is read. Anywhere else, what it is given, or else what it may be at its first read.
    pub(super) fn shape_of(&self, named: &Occurrence) -> Option<Shape> {
        let value = match named.target {
            Target::Definition(id) if named.usage == Usage::Declares => self.document[id].value,
            _ => None,
        };
        let edit = match value {
            Some(value) => {
                let range = bytes(self.document.tree.span(value));
                Edit { text: format!("({}).{PROBE}", &self.text()[range.clone()]), range }
            }
            None => {
                let mut places = [named].into_iter().chain(self.document.occurrences_of(named.target));
                let read = places.find(|place| place.usage == Usage::Reads)?;
                let (name, end) = (&self.text()[bytes(read.span)], read.span.end as usize);
                Edit {
                    range: end..end,
                    text: if read.is_shorthand { format!(": {name}.{PROBE}") } else { format!(".{PROBE}") },
                }
            }
        };
        self.known(edit)?.owner
    }
}
