//! A message about a place in the source.

use crate::Span;

/// Whether a diagnostic stops the script from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The script cannot run, or has failed.
    Error,
    /// The script runs, but probably not as meant.
    Warning,
}

/// A message about a place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops the script.
    pub severity: Severity,
    /// The cause, in one line that starts in lower case.
    pub message: String,
    /// The place.
    pub span: Span,
    /// Remarks on this place and on others.
    pub labels: Vec<(Span, String)>,
    /// What to do about it.
    pub help: Option<String>,
    /// Further facts, one to a line.
    pub notes: Vec<String>,
    /// A part of the source and the text to put in its place, where that is sure to be what was meant.
    pub fix: Option<Box<(Span, String)>>,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, message, span, labels: Vec::new(), help: None, notes: Vec::new(), fix: None }
    }

    /// A warning at `span`.
    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    /// Adds a remark on a place.
    pub fn with_label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Says what to do about it.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Says what to put in place of `span`. Tools apply it without asking.
    pub fn with_fix(mut self, span: Span, text: impl Into<String>) -> Self {
        self.fix = Some(Box::new((span, text.into())));
        self
    }
}
