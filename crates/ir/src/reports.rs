//! The errors and warnings of one compilation, up to a fixed number of each.

use tollgate_syntax::{Arrange, Diagnostic, SourceMap};

/// The most diagnostics that one compilation keeps of each severity.
const MOST_DIAGNOSTICS: usize = tollgate_syntax::MOST_ERRORS;

#[derive(Default)]
pub(crate) struct Reports {
    /// Each with whether it comes from a later phase than parsing.
    errors: Vec<(bool, Diagnostic)>,
    warnings: Vec<Diagnostic>,
}

impl Reports {
    pub(crate) fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub(crate) fn room(&self) -> usize {
        MOST_DIAGNOSTICS - self.errors.len()
    }

    pub(crate) fn syntax_errors(&mut self, errors: Vec<Diagnostic>) {
        self.errors.extend(errors.into_iter().take(self.room()).map(|error| (false, error)));
    }

    /// Keeps an error. It is made only if there is room for it, since a suggestion takes time.
    pub(crate) fn error_with(&mut self, error: impl FnOnce() -> Diagnostic) {
        if self.room() > 0 {
            self.errors.push((true, error()));
        }
    }

    pub(crate) fn error(&mut self, error: Diagnostic) {
        self.error_with(|| error);
    }

    pub(crate) fn warn(&mut self, warning: Diagnostic) {
        if self.warnings.len() < MOST_DIAGNOSTICS {
            self.warnings.push(warning);
        }
    }

    /// The errors and the warnings, each in order of place, except that a file's syntax errors come before its others.
    pub(crate) fn finish(mut self, sources: &SourceMap) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        self.errors.arrange_by_key(|(is_later, error)| (sources.file_of(error.span), *is_later, error.span));
        self.warnings.arrange_by_key(|warning| warning.span);
        let errors = self.errors.into_iter().map(|(_, error)| error).collect();
        (noting_cap(errors, "errors"), noting_cap(self.warnings, "warnings"))
    }
}

/// If there was room for no more, the last one says so.
fn noting_cap(mut diagnostics: Vec<Diagnostic>, what: &str) -> Vec<Diagnostic> {
    if let Some(last) = diagnostics.get_mut(MOST_DIAGNOSTICS - 1) {
        last.notes.push(format!("at most {MOST_DIAGNOSTICS} {what} are reported, so there may be more"));
    }
    diagnostics
}
