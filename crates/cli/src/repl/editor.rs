//! Where entries come from: a line editor if input and output are a terminal, or else the lines of standard input. Both end
//! an entry at the first line's end that leaves it complete.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::rc::Rc;

use etcetera::BaseStrategy;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{ColorMode, CompletionType, Config, Context, Editor, Helper};
use tollgate::{Program, Session};

use super::command::{Argument, Command, Entry};
use super::paint;
use crate::problem::Problem;
use crate::terminal;

const MOST_HISTORY: usize = 1000;
/// The width that values are laid out in when there is no terminal, and the most when there is one.
const WIDTH: usize = 100;
const STANDARD_INPUT: &str = "<stdin>";

pub enum Reader {
    Terminal { editor: Box<Editor<Assistant, FileHistory>>, history: Option<PathBuf> },
    Pipe { lines_read: usize },
}

impl Reader {
    pub fn new(session: &Rc<RefCell<Session>>) -> Result<Self, Problem> {
        // The editor writes its prompts and escape codes to standard output, wherever that leads.
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            return Ok(Self::Pipe { lines_read: 0 });
        }
        let color = if paint::is_on() { ColorMode::Enabled } else { ColorMode::Disabled };
        let config = Config::builder().completion_type(CompletionType::List).color_mode(color);
        let editor = config.max_history_size(MOST_HISTORY).and_then(|config| Editor::with_config(config.build()));
        let mut editor = Box::new(editor.map_err(unreadable)?);
        editor.set_helper(Some(Assistant { session: Rc::clone(session), files: FilenameCompleter::new() }));
        let history = history_path();
        // There is none before the first entry. Trouble with it is told when it is written.
        history.iter().for_each(|path| _ = editor.load_history(path));
        Ok(Self::Terminal { editor, history })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Terminal { .. })
    }

    pub fn width(&mut self) -> usize {
        let Self::Terminal { editor, .. } = self else { return WIDTH };
        editor.dimensions().map_or(WIDTH, |(columns, _)| usize::from(columns).clamp(20, WIDTH))
    }

    /// The next entry, or `None` at the end of the input. One that was given up or cannot be read is empty.
    pub fn next(&mut self) -> Result<Option<String>, Problem> {
        match self {
            Self::Pipe { lines_read } => read_piped(lines_read),
            Self::Terminal { editor, history } => match editor.readline("> ") {
                Ok(entry) => {
                    remember(editor, history, &entry);
                    Ok(Some(entry))
                }
                Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
                Err(ReadlineError::Eof) => Ok(None),
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    Problem::usage("what was typed is not UTF-8 text").tell();
                    Ok(Some(String::new()))
                }
                Err(error) => Err(unreadable(error)),
            },
        }
    }
}

fn unreadable(error: ReadlineError) -> Problem {
    Problem::unreadable(STANDARD_INPUT, &io::Error::other(error))
}

fn history_path() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("tollgate").join("history"))
}

/// Saves each entry before it runs, so that none is lost with the process.
fn remember(editor: &mut Editor<Assistant, FileHistory>, history: &mut Option<PathBuf>, entry: &str) {
    let is_new = !entry.trim().is_empty() && editor.add_history_entry(entry).unwrap_or(false);
    let Some(path) = history.as_ref().filter(|_| is_new) else { return };
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    if let Err(error) = folder.map_err(ReadlineError::from).and_then(|()| editor.append_history(path)) {
        terminal::tell(&format!("warning: the history cannot be kept in {}: {error}\n", path.display()));
        *history = None;
    }
}

fn read_piped(lines_read: &mut usize) -> Result<Option<String>, Problem> {
    let (mut entry, mut continuation) = (String::new(), tollgate_syntax::Continuation::default());
    loop {
        let mut bytes = Vec::new();
        let room = (Program::MAX_SOURCE_BYTES + 1 - entry.len()) as u64;
        let read = io::stdin().lock().take(room).read_until(b'\n', &mut bytes);
        let count = read.map_err(|error| Problem::unreadable(STANDARD_INPUT, &error))?;
        if count == 0 {
            return Ok(Some(entry.trim_end().to_owned()).filter(|entry| !entry.is_empty()));
        }
        if count as u64 == room {
            return Err(Problem::oversized_script(STANDARD_INPUT));
        }
        *lines_read += 1;
        let line = match str::from_utf8(&bytes) {
            Ok(line) if *lines_read == 1 => line.trim_start_matches('\u{feff}'),
            Ok(line) => line,
            Err(error) => {
                let column = String::from_utf8_lossy(&bytes[..error.valid_up_to()]).chars().count() + 1;
                Problem::not_utf8(STANDARD_INPUT, *lines_read, column).tell();
                return Ok(Some(String::new()));
            }
        };
        entry += line;
        let typed = || entry.trim_end_matches(['\r', '\n']);
        if !continuation.goes_on(line, || Entry::parse(typed()).is_incomplete()) {
            return Ok(Some(typed().to_owned()));
        }
    }
}

/// Completes, colours and continues what is being typed.
pub struct Assistant {
    session: Rc<RefCell<Session>>,
    files: FilenameCompleter,
}

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let is_incomplete = Entry::parse(context.input()).is_incomplete();
        Ok(if is_incomplete { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let Some(code) = Entry::parse(line).code() else { return line.into() };
        [&line[..line.len() - code.len()], &paint::code(code)].concat().into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind == CmdKind::Other
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let (typed, pair) = (&line[..cursor], |word: &str| Pair { display: word.into(), replacement: word.into() });
        let word = typed.trim_start();
        if word.starts_with(':') && !word.contains(char::is_whitespace) {
            let names = Command::ALL.iter().map(|command| command.name()).filter(|name| name.starts_with(word));
            return Ok((cursor - word.len(), names.map(pair).collect()));
        }
        if typed.rsplit('\n').next().is_some_and(|last| last.trim().is_empty()) {
            return Ok((cursor, vec![pair("  ")]));
        }
        let code = match Entry::parse(typed) {
            Entry::Command(command, _) if command.argument() == Argument::File => {
                return self.files.complete_path(line, cursor);
            }
            Entry::Command(Command::Help, name) => name,
            entry => match entry.code() {
                Some(code) => code,
                None => return Ok((cursor, Vec::new())),
            },
        };
        let found = self.session.borrow().complete(code);
        Ok((cursor - code.len() + found.start, found.words.iter().map(|word| pair(word)).collect()))
    }
}
