//! Places in the source, and what the compiler and the checker have to say about them.

use std::fmt;
use std::sync::Arc;

use tollgate_syntax::{Arrange, Severity, SourceMap, Span};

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

/// A change to a script that mends a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// The first character that is replaced.
    pub start: Location,
    /// The place just after the last.
    pub end: Location,
    /// What takes their place.
    pub text: String,
}

impl Fix {
    /// The text of a file with some of its fixes applied, and how many were. One that touches an earlier one is left out.
    /// All else stays as it is, line ends and a BOM included.
    pub fn apply<'f>(source: &str, fixes: impl IntoIterator<Item = &'f Self>) -> (String, usize) {
        let place = |at: &Location| (at.line, at.column);
        let mut fixes = Vec::from_iter(fixes);
        fixes.arrange_by_key(|fix| place(&fix.start));
        let (mut offset, mut reached) =
            (if source.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 }, (1, 1));
        let mut seek = |wanted: (usize, usize)| {
            while let Some(next) = source[offset..].chars().next().filter(|_| reached < wanted) {
                offset += if source[offset..].starts_with("\r\n") { 2 } else { next.len_utf8() };
                reached = if matches!(next, '\n' | '\r') { (reached.0 + 1, 1) } else { (reached.0, reached.1 + 1) };
            }
            (reached == wanted).then_some(offset)
        };
        let (mut text, mut copied, mut count) = (String::new(), 0, 0);
        for fix in fixes {
            let Some(start) = seek(place(&fix.start)).filter(|&start| count == 0 || start > copied) else { continue };
            let Some(end) = seek(place(&fix.end)) else { continue };
            text.extend([&source[copied..start], &fix.text]);
            (copied, count) = (end, count + 1);
        }
        (text + &source[copied..], count)
    }
}

/// One error or warning of the compiler or the [`Checker`](crate::Checker). It shows as one line: the place and the message.
#[derive(Clone)]
pub struct Diagnostic {
    pub(crate) found: tollgate_syntax::Diagnostic,
    location: Location,
    end: Location,
    fix: Option<Box<Fix>>,
    sources: Arc<SourceMap>,
}

impl Diagnostic {
    pub(crate) fn all(found: Vec<tollgate_syntax::Diagnostic>, sources: &SourceMap) -> Vec<Self> {
        let mut shared = None;
        let place = |found: tollgate_syntax::Diagnostic| Self {
            location: Location::of(found.span, sources),
            end: Location::of(Span { start: found.span.end, ..found.span }, sources),
            fix: found.fix.as_deref().map(|(span, text)| {
                let end = Location::of(Span { start: span.end, ..*span }, sources);
                Box::new(Fix { start: Location::of(*span, sources), end, text: text.clone() })
            }),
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

    /// Whether it keeps the script from compiling. If not, it is a warning.
    pub fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    /// The change that mends it, where that is certain.
    pub fn fix(&self) -> Option<&Fix> {
        self.fix.as_deref()
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.found.help.as_deref()
    }

    /// Draws it with the marked source, in several lines, and with ANSI colours if `color` is set.
    pub fn render(&self, color: bool) -> String {
        tollgate_syntax::render(&self.found, &self.sources, color)
    }

    /// With its spans and labels. This is for the language server.
    #[doc(hidden)]
    pub fn as_found(&self) -> &tollgate_syntax::Diagnostic {
        &self.found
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
