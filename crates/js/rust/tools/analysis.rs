//! The language services, with their answers as the objects that `src/tools/analysis.ts` describes.

use std::ops::Range;

use serde_json::json;
use tollgate::{Engine, Result};
use tollgate_lsp::service::{Analysis, Completion, Edit, Fix, Help, Hint, Problem, Settings};

use super::offsets::Offsets;
use crate::reports::rounded_up;
use crate::wire::{Each, Put, Reader, Writer, object};
use crate::{compiling, host, objects};

pub struct Document {
    analysis: Analysis,
    offsets: Offsets,
}

/// Gives the id of a new document, or else why its text is refused.
pub fn open(request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
    let declarations = objects::get::<Engine>(request.id()).declarations().to_json();
    let settings = json!({"prices": compiling::prices(request).name(), "declarations": "engine"});
    let (settings, _) = Settings::read(&settings, Some(&Ok(declarations.into_bytes())));
    let (name, text, schema) = (request.text(), request.text(), compiling::optional_schema(request)?);
    match Analysis::new(name, text, settings.into(), schema, host::Modules) {
        Ok(analysis) => out.put(objects::insert(Document { analysis, offsets: Offsets::of(text) })),
        Err(reason) => out.put(reason),
    };
    Ok(())
}

/// Something with places in a document.
struct Within<'a, T>(&'a Document, T);

/// Writes an object that begins with a range.
macro_rules! spanned {
    ($out:expr, $document:expr, $range:expr, $($members:tt)*) => {
        object!($out, "from": $document.offsets.units($range.start), "to": $document.offsets.units($range.end), $($members)*)
    };
}

fn lower_name(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

impl Document {
    pub fn answer(&self, operation: &str, request: &mut Reader<'_>, out: &mut Writer) {
        let (analysis, offset) = (&self.analysis, self.offsets.byte(request.size()));
        match operation {
            "diagnostics" => Each(analysis.problems(), |it, out| self.problem(it, out)).put(out),
            "completions" => Each(&analysis.completions(offset), |it, out| self.completion(it, out)).put(out),
            "bounds" => Each(analysis.hints(), |it, out| self.hint(it, out)).put(out),
            "hover" => analysis.hover(offset).map(|hover| Within(self, hover)).put(out),
            "format" => {
                let edits = analysis.format();
                edits.as_ref().map(|edits| Each(edits, |it, out| Within(self, it).put(out))).put(out);
            }
            "tokens" => {
                let tokens = tollgate_syntax::highlight(analysis.text());
                Each(&tokens, |(range, class), out| spanned!(out, self, range, "kind": lower_name(class))).put(out);
            }
            _ => unreachable!("a document has no operation `{operation}`"),
        }
    }

    fn problem(&self, problem: &Problem, out: &mut Writer) {
        spanned!(out, self, problem.range,
            "severity": if problem.is_error { "error" } else { "warning" },
            "message": problem.message,
            "help": problem.help,
            "related": Each(&problem.related, |(range, remark), out| spanned!(out, self, range, "message": remark)),
            "fix": problem.fix.as_ref().map(|fix| Within(self, fix)),
        );
    }

    fn completion(&self, completion: &Completion, out: &mut Writer) {
        spanned!(out, self, completion.edit.range,
            "text": completion.edit.text,
            "label": completion.label,
            "kind": lower_name(completion.kind),
            "detail": completion.detail,
            "help": completion.help,
        );
    }

    fn hint(&self, hint: &Hint, out: &mut Writer) {
        spanned!(out, self, hint.line, "bound": hint.bound.map(rounded_up), "label": hint.label, "tooltip": hint.tooltip);
    }
}

impl Put for Help {
    fn put(&self, out: &mut Writer) {
        object!(out, "title": self.title, "quoted": self.quoted, "body": self.body);
    }
}

impl Put for Within<'_, (Range<usize>, Help)> {
    fn put(&self, out: &mut Writer) {
        let Self(document, (range, help)) = self;
        spanned!(out, document, range, "help": help);
    }
}

impl Put for Within<'_, &Edit> {
    fn put(&self, out: &mut Writer) {
        spanned!(out, self.0, self.1.range, "text": self.1.text);
    }
}

impl Put for Within<'_, &Fix> {
    fn put(&self, out: &mut Writer) {
        let Self(document, Fix { title, edit, .. }) = self;
        spanned!(out, document, edit.range, "text": edit.text, "title": title);
    }
}
