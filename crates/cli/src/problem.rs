//! Whatever keeps the command from a result, with its words and its exit status.

use std::error::Error as _;
use std::time::Duration;
use std::{fmt, io};

use tollgate::{Error, ErrorKind, Program};

use crate::report::Stats;
use crate::terminal;

/// The exit status. Of several, the highest holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Success,
    Failed,
    /// Wrong usage, or a file or input that cannot be read.
    Usage,
    Compile,
    Limit,
}

/// Why the command has no result to give.
#[derive(Debug)]
pub enum Problem {
    /// The library's error, with the time that the run took if `--stats` should show it.
    Script(Error, Option<Duration>),
    /// Something that the command found by itself.
    Outside(Box<Complaint>),
    /// Standard output failed.
    Output(io::ErrorKind, String),
}

/// A problem that is not in a script.
#[derive(Debug)]
pub struct Complaint {
    pub kind: ErrorKind,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

impl Problem {
    fn outside(
        kind: ErrorKind,
        message: String,
        file: Option<&str>,
        line: Option<usize>,
        column: Option<usize>,
    ) -> Self {
        Self::Outside(Box::new(Complaint { kind, message, file: file.map(str::to_owned), line, column }))
    }

    pub fn usage(message: &str) -> Self {
        Self::outside(ErrorKind::Usage, message.to_owned(), None, None, None)
    }

    pub fn unreadable(file: &str, error: &io::Error) -> Self {
        Self::outside(ErrorKind::Input, format!("cannot read the file: {error}"), Some(file), None, None)
    }

    pub fn not_utf8(file: &str, line: usize, column: usize) -> Self {
        let message = "the file is not UTF-8 text; save it as UTF-8".to_owned();
        Self::outside(ErrorKind::Input, message, Some(file), Some(line), Some(column))
    }

    pub fn oversized_script(file: &str) -> Self {
        let most = Program::MAX_SOURCE_BYTES >> 20;
        let message = format!("the source is too large: a script and its imports may hold {most} MiB");
        Self::outside(ErrorKind::Compile, message, Some(file), None, None)
    }

    pub fn oversized_input(file: &str, line: Option<usize>) -> Self {
        let message = "the input is larger than the memory limit; raise it with --memory".to_owned();
        Self::outside(ErrorKind::Memory, message, Some(file), line, None)
    }

    /// A file that was read but cannot be used.
    pub fn unusable(message: &str, file: &str, line: Option<usize>, column: Option<usize>) -> Self {
        Self::outside(ErrorKind::Input, message.to_owned(), Some(file), line, column)
    }

    /// The library's refusal of a journal.
    pub fn bad_journal(error: &Error, file: &str) -> Self {
        let help = error.help().map(|help| format!("; {help}")).unwrap_or_default();
        Self::outside(ErrorKind::Journal, format!("{}{help}", error.message()), Some(file), None, None)
    }

    /// The library's refusal of a file of JSON.
    pub fn bad_input(error: &Error, file: &str) -> Self {
        let starts_later_line = error.location().is_some_and(|place| place.line > 1 && place.column == 1);
        let has_more_lines = starts_later_line && error.message().contains("trailing characters");
        let hint = if has_more_lines { "; for JSON Lines, use run --lines" } else { "" };
        Self::bad_json(error, file, error.location().map(|place| place.line), hint)
    }

    /// The library's refusal of a line of JSON Lines.
    pub fn bad_line(error: &Error, file: &str, line: usize) -> Self {
        let is_not_one_value = ["EOF while", "trailing characters"].iter().any(|cause| error.message().contains(cause));
        let is_malformed = error.location().is_some();
        let hint = if is_malformed && is_not_one_value { "; --lines needs one whole value on each line" } else { "" };
        Self::bad_json(error, file, Some(line), hint)
    }

    fn bad_json(error: &Error, file: &str, line: Option<usize>, hint: &str) -> Self {
        let column = error.location().map(|place| place.column);
        Self::outside(ErrorKind::Input, format!("{}{hint}", error.message()), Some(file), line, column)
    }

    /// A script that did not compile or finish.
    pub fn failed(error: Error, time: Option<Duration>) -> Self {
        // No host function has a body here, so only `print` can fail this way.
        if let Some(cause) = error.source().and_then(|cause| cause.downcast_ref::<io::Error>()) {
            return Self::Output(cause.kind(), cause.to_string());
        }
        let flag = match error.kind() {
            ErrorKind::Cost => "--limit N, or lift it with --limit none",
            ErrorKind::Memory => "--memory SIZE",
            ErrorKind::Depth => "--depth N",
            ErrorKind::Usage if error.message().contains("has no body") => {
                let help =
                    "the command has no host: give replies in a case of `tollgate test`, or use `tollgate replay`";
                return Self::Script(error.with_help(help), time);
            }
            _ => return Self::Script(error, time),
        };
        Self::Script(error.with_help(format!("raise the limit with {flag}")), time)
    }

    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Script(error, _) => error.kind(),
            Self::Outside(complaint) => complaint.kind,
            Self::Output(..) => ErrorKind::Usage,
        }
    }

    /// Its words, without its place.
    pub fn message(&self) -> &str {
        match self {
            Self::Script(error, _) => error.message(),
            Self::Outside(complaint) => &complaint.message,
            Self::Output(_, cause) => cause,
        }
    }

    pub fn status(&self) -> Status {
        match self.kind() {
            _ if self.is_closed_pipe() => Status::Success,
            ErrorKind::Input | ErrorKind::Usage | ErrorKind::Journal => Status::Usage,
            ErrorKind::Compile => Status::Compile,
            kind if kind.is_limit() => Status::Limit,
            _ => Status::Failed,
        }
    }

    /// What `--stats` shows for a run that failed.
    pub fn stats(&self) -> Option<Stats> {
        let Self::Script(error, Some(time)) = self else { return None };
        Some(Stats { cost: error.cost(), peak_memory: error.peak_memory(), time: *time })
    }

    fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(io::ErrorKind::BrokenPipe, _))
    }

    /// Reports it on standard error.
    pub fn tell(self) -> Status {
        self.tell_of();
        self.status()
    }

    /// The same, for one that is needed afterwards.
    pub fn tell_of(&self) {
        match self {
            Self::Script(error, _) => terminal::tell(&error.render(terminal::color())),
            _ if self.is_closed_pipe() => {}
            _ => terminal::tell(&self.in_one_line("")),
        }
        if let Some(stats) = self.stats() {
            terminal::tell(&format!("{stats}\n"));
        }
    }

    /// A line for standard error, in which nothing that a file or script chose can steer the terminal.
    pub fn in_one_line(&self, prefix: &str) -> String {
        let title = if terminal::color() { "\x1b[31merror:\x1b[0m" } else { "error:" };
        format!("{title} {}\n", format!("{prefix}{self}").replace(char::is_control, "\u{fffd}"))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Script(error, _) => write!(out, "{error}"),
            Self::Output(_, cause) => write!(out, "cannot write the output: {cause}"),
            Self::Outside(complaint) => {
                if let Some(file) = &complaint.file {
                    out.write_str(file)?;
                    [complaint.line, complaint.column]
                        .iter()
                        .flatten()
                        .try_for_each(|number| write!(out, ":{number}"))?;
                    out.write_str(": ")?;
                }
                out.write_str(&complaint.message)
            }
        }
    }
}

/// A failure to write standard output. One to read a file goes through [`Problem::unreadable`].
impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Output(error.kind(), error.to_string())
    }
}
