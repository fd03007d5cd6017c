//! Places in the source, and what the compiler has to say about them.

use std::fmt;
use std::sync::Arc;

use tollgate_syntax::{Severity, SourceMap, Span};

/// A place in a script or an input. It shows as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The name of the script or module; for a place in [`Json`](crate::Json) text, `input`.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1, in code points.
    pub column: usize,
}

impl Location {
    pub(crate) fn of(span: Span, sources: &SourceMap) -> Self {
        Self::at(sources.position(span), sources)
    }

    pub(crate) fn at(position: tollgate_syntax::Position, sources: &SourceMap) -> Self {
        let file = sources.file(position.file).name().to_owned();
        Self { file, line: position.line as usize, column: position.column as usize }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// One error or warning of the compiler. It shows as one line: the place and the message.
#[derive(Clone)]
pub struct Diagnostic {
    found: tollgate_syntax::Diagnostic,
    location: Location,
    end: Location,
    sources: Arc<SourceMap>,
}

impl Diagnostic {
    pub(crate) fn all(found: Vec<tollgate_syntax::Diagnostic>, sources: &SourceMap) -> Vec<Self> {
        let mut shared = None;
        let place = |found: tollgate_syntax::Diagnostic| Self {
            location: Location::of(found.span, sources),
            end: Location::of(Span { start: found.span.end, ..found.span }, sources),
            sources: Arc::clone(shared.get_or_insert_with(|| Arc::new(sources.clone()))),
            found,
        };
        found.into_iter().map(place).collect()
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.found.message
    }

    /// The place.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The place just after its last character.
    pub fn end(&self) -> &Location {
        &self.end
    }

    pub(crate) fn severity(&self) -> Severity {
        self.found.severity
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.found.help.as_deref()
    }

    /// Draws it with the marked source, in several lines, and with ANSI colours if `color` is set.
    pub fn render(&self, color: bool) -> String {
        tollgate_syntax::render(&self.found, &self.sources, color)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.location, self.message())
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
