//! The one error type. It owns all that it shows, so it outlives its VM, and it is one word wide.

mod kind;
mod trace;

use std::fmt;

use tollgate_syntax::{SourceMap, Span};
use tollgate_vm::{Failure, FailureKind};

pub use self::kind::ErrorKind;
pub use self::trace::{Frame, Loop};
use crate::{Diagnostic, Location, Program, Request, Value};

/// The result of compiling or running a script.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of the host's own.
pub(crate) type Source = Box<dyn std::error::Error + Send + Sync>;

/// Why a script did not compile or a run did not finish.
///
/// `Display` gives one line, with the place and the message. [`render`](Self::render) gives the full report, and so
/// does `Debug`, so that `unwrap` and a failing `main` show it.
pub struct Error(pub(crate) Box<Details>);

pub(crate) struct Details {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) location: Option<Location>,
    pub(crate) cost: u64,
    pub(crate) peak_memory: usize,
    pub(crate) output: String,
    pub(crate) thrown: Option<Value>,
    pub(crate) source: Option<Source>,
    pub(crate) open_requests: Vec<Request>,
    help: Option<String>,
    /// The source to mark, if the place is in a script.
    marked: Option<(Program, Span)>,
    trace: Vec<Frame>,
    omitted_calls: usize,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            location: None,
            cost: 0,
            peak_memory: 0,
            output: String::new(),
            thrown: None,
            source: None,
            open_requests: Vec::new(),
            help: None,
            marked: None,
            trace: Vec::new(),
            omitted_calls: 0,
            diagnostics: Vec::new(),
        }))
    }

    pub(crate) fn compile(diagnostics: Vec<Diagnostic>) -> Self {
        let first = diagnostics.first();
        let mut error = Self::new(ErrorKind::Compile, first.map_or("the script does not compile", Diagnostic::message));
        error.0.location = first.map(|first| first.location().clone());
        error.0.help = first.and_then(Diagnostic::help).map(str::to_owned);
        error.0.diagnostics = diagnostics;
        error
    }

    /// The kind and words of a failure, without its place.
    pub(crate) fn unplaced(failure: &Failure) -> Self {
        let kind = match failure.kind {
            FailureKind::Error(kind) => ErrorKind::of(kind),
            FailureKind::Thrown(_) => ErrorKind::Thrown,
            FailureKind::Cost => ErrorKind::Cost,
            FailureKind::Memory => ErrorKind::Memory,
            FailureKind::Depth => ErrorKind::Depth,
            FailureKind::Interrupted => ErrorKind::Cancelled,
        };
        let mut error = Self::new(kind, &failure.message);
        error.0.help.clone_from(&failure.help);
        error
    }

    /// A failure of a run of `program`, with its place and trace.
    pub(crate) fn placed(failure: &Failure, program: &Program) -> Self {
        let mut error = Self::unplaced(failure).at(failure.span, program);
        error.0.trace = failure.trace.iter().map(|entry| Frame::of(entry, program.ir())).collect();
        error.0.omitted_calls = failure.omitted;
        error
    }

    /// The same, at a place in `program`.
    pub(crate) fn at(mut self, span: Span, program: &Program) -> Self {
        self.0.location = Some(Location::of(span, &program.ir().sources));
        self.0.marked = Some((program.clone(), span));
        self
    }

    /// Takes the kind, words and source of another error, and keeps its own place and figures.
    pub(crate) fn give_way_to(&mut self, cause: Self) {
        let (own, Details { kind, message, source, help, .. }) = (&mut *self.0, *cause.0);
        (own.kind, own.message, own.source, own.help, own.thrown) = (kind, message, source, help, None);
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, in one line that clips the values it quotes. Of several compile errors, the first.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The place, if it has one.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Replaces the help of a failed run, for example to say how this host's users can raise a limit.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The calls that were in progress, innermost first. Recursion is folded, and a very long trace is cut short.
    pub fn trace(&self) -> &[Frame] {
        &self.0.trace
    }

    /// What the run had cost. A run that its cost limit stopped has cost exactly that limit.
    pub fn cost(&self) -> u64 {
        self.0.cost
    }

    /// The most bytes that the run had held.
    pub fn peak_memory(&self) -> usize {
        self.0.peak_memory
    }

    /// What the run had printed, unless [`Vm::on_print`](crate::Vm::on_print) sent it elsewhere.
    pub fn output(&self) -> &str {
        &self.0.output
    }

    /// For [`ErrorKind::Thrown`], what was thrown, if a [`Value`] can hold it.
    pub fn thrown(&self) -> Option<&Value> {
        self.0.thrown.as_ref()
    }

    /// The calls of async or bodiless host functions that had no answer when the run stopped, oldest first. The futures of
    /// async ones have been dropped.
    pub fn open_requests(&self) -> &[Request] {
        &self.0.open_requests
    }

    /// For [`ErrorKind::Compile`], the errors in the order of the source: one at least, and 50 at most. Names are
    /// checked only once the syntax is right, so mending these may bring others to light.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// Draws the message, the marked source, the help and the trace, with ANSI colours if `color` is set.
    /// The text ends with a line's end.
    pub fn render(&self, color: bool) -> String {
        let details = &*self.0;
        if details.kind == ErrorKind::Compile {
            return details.diagnostics.iter().map(|one| one.render(color)).collect::<Vec<_>>().join("\n");
        }
        let nowhere = SourceMap::default();
        let (sources, span, message) = match &details.marked {
            Some((program, span)) => (&program.ir().sources, *span, details.message.clone()),
            None => (&nowhere, Span::default(), self.to_string()),
        };
        let label = match details.kind {
            ErrorKind::Thrown => "thrown here".to_owned(),
            ErrorKind::Mismatch => "returned here".to_owned(),
            kind if kind.is_limit() => "stopped here".to_owned(),
            ErrorKind::Cancelled | ErrorKind::Aborted | ErrorKind::Usage | ErrorKind::Journal => {
                "stopped here".to_owned()
            }
            kind => format!("{kind} error"),
        };
        let diagnostic = tollgate_syntax::Diagnostic {
            help: details.help.clone(),
            notes: trace::describe(&details.trace, details.omitted_calls, details.kind.is_limit()),
            ..tollgate_syntax::Diagnostic::error(span, message).with_label(span, label)
        };
        tollgate_syntax::render(&diagnostic, sources, color)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(out, "{location}: ")?;
        }
        out.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = self.render(false);
        out.write_str(report.strip_prefix("error: ").unwrap_or(&report).trim_end())
    }
}

impl std::error::Error for Error {
    /// The host's own error, if a host function aborted the run with one or the sink of `print` failed.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
