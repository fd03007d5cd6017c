//! What a value may be, as the checker finds it.
//!
//! The checker knows what stands before the dot of each field and method. So to learn of anything else, a field is put
//! after it in a copy of the text. The copy is compiled as a draft, and need not be free of errors.

use std::slice;

use tollgate_estimate::{Known, Shape};
use tollgate_ir::{Occurrence, Target, Usage};
use tollgate_syntax::Span;

use super::{Analysis, Edit, bytes};

/// The steps of one question. Someone is waiting for the answer, and can do without it.
const ALLOWANCE: u64 = 150_000;

/// The field that is put in.
const PROBE: &str = "_";

impl Analysis {
    /// What is known of the field or method whose name starts at an offset of a text.
    fn known(&self, text: &str, offset: usize) -> Option<Known> {
        let before = &text[..offset];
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
        self.known(&Edit::apply(&[Edit { range, text }], self.text()), name.start as usize)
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
        let text = Edit::apply(slice::from_ref(&edit), self.text());
        self.known(&text, edit.range.start + edit.text.len() - PROBE.len())?.owner
    }
}
