//! Errors and warnings, which are those of `tollgate check`, with their mends.

use std::ops::Range;

use tollgate_syntax::tree::Statement;
use tollgate_syntax::{Diagnostic, Severity, SourceFile, Span, one_line};

use super::{Analysis, Edit, bytes};

/// The most characters of the text that a fix's title quotes.
const QUOTED_CHARACTERS: usize = 40;

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The place. An error in a module is shown at its import.
    pub range: Range<usize>,
    /// Whether it keeps the script from compiling.
    pub is_error: bool,
    /// The cause, in one line.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Remarks on other places.
    pub related: Vec<(Range<usize>, String)>,
    /// What mends it, if that is known.
    pub fix: Option<Fix>,
}

/// A mend for a [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// What it does, for a menu.
    pub title: String,
    /// The change.
    pub edit: Edit,
}

/// The name of a module without its folders.
pub(super) fn short_name(file: &SourceFile) -> &str {
    file.name().rsplit(['/', '\\']).next().unwrap_or_default()
}

impl Analysis {
    /// The errors if there are any, and otherwise the warnings.
    pub fn problems(&self) -> &[Problem] {
        self.problems.get_or_init(|| {
            let all =
                |found: &[tollgate::Diagnostic]| found.iter().filter_map(|one| self.problem(one.as_found())).collect();
            match self.program() {
                Ok(program) => all(self.checker.check(program, &self.input).diagnostics()),
                Err(error) => all(error.diagnostics()),
            }
        })
    }

    /// A module's warnings are left to its own document.
    fn problem(&self, found: &Diagnostic) -> Option<Problem> {
        let (is_error, help) = (found.severity == Severity::Error, found.help.clone());
        let Some(range) = self.own(found.span) else {
            let file = self.document.sources.file(self.document.sources.file_of(found.span));
            let message = format!("{}:{}: {}", short_name(file), file.line_of(found.span.start), found.message);
            let range = self.import_of(found.span).unwrap_or_default();
            return is_error.then_some(Problem { range, is_error, message, help, related: Vec::new(), fix: None });
        };
        let others = found.labels.iter().filter(|(span, _)| *span != found.span);
        let related = others.filter_map(|(span, remark)| Some((self.own(*span)?, remark.clone()))).collect();
        let fix = found.fix.as_deref().and_then(|(span, text)| Some(self.fix(self.own(*span)?, text)));
        Some(Problem { range, is_error, message: found.message.clone(), help, related, fix })
    }

    fn fix(&self, range: Range<usize>, text: &str) -> Fix {
        let [old, new] = [&self.text()[range.clone()], text].map(|text| one_line(text, QUOTED_CHARACTERS));
        let title = match (old.is_empty(), new.is_empty()) {
            (true, _) => format!("Insert `{new}`"),
            (_, true) => format!("Remove `{old}`"),
            _ => format!("Replace `{old}` with `{new}`"),
        };
        Fix { title, edit: Edit { range, text: text.to_owned() } }
    }

    /// The path of the import that brought in a place of a module. Files are stored in the order that they are met.
    fn import_of(&self, span: Span) -> Option<Range<usize>> {
        let (document, file) = (&self.document, self.document.sources.file_of(span));
        let imports = document.tree.top.statements.iter().filter_map(|statement| {
            let Statement::Import { path, alias } = statement else { return None };
            Some((document.module_file(self.definition_at(alias.span.start)?)?, path.span))
        });
        imports.filter(|(own, _)| *own <= file).rev().max_by_key(|(own, _)| *own).map(|(_, path)| bytes(path))
    }
}
