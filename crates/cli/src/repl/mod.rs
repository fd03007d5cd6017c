//! `tollgate repl`: reads entries, and shows what a [`Session`] makes of them.
//!
//! Only the end of the input, `:quit` or a failure of the standard streams ends it.

mod command;
mod editor;
mod layout;
mod paint;

use std::cell::RefCell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use clap::{Args, Parser};
use indicatif::HumanCount;
use tollgate::{CancelHandle, Error, ErrorKind, Json, Limits, Literal, Outcome, Schema, Session};
use tollgate_syntax::SourceMap;
use tollgate_syntax::tree::{Expr, Statement};

use self::command::{Command, Entry};
use self::editor::Reader;
use crate::files::{self, Script};
use crate::imports::Imports;
use crate::options::{EngineOptions, LimitOptions, parse_limit};
use crate::problem::{Problem, Status};
use crate::terminal::{self, SharedStdout};
use crate::yaml::Use;
use crate::{Ended, guide};

const EXAMPLES: &str = "\
Examples:
  tollgate
  tollgate repl --input order.json --limit 1M

Type :help in the session for its commands.";

/// The handle of the entry that is running, for the thread that hears of Ctrl-C.
static RUNNING: Mutex<Option<CancelHandle>> = Mutex::new(None);

/// Try code entry by entry, and see what each costs (the default)
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Repl {
    /// A JSON or YAML file to bind to `input`
    #[arg(long, short, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Read the input's numbers that are no int as decimals, digit for digit
    #[arg(long)]
    decimals: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

/// As with no option given.
impl Default for Repl {
    fn default() -> Self {
        #[derive(Parser)]
        struct Alone {
            #[command(flatten)]
            repl: Repl,
        }
        Alone::parse_from(["repl"]).repl
    }
}

impl Repl {
    pub fn execute(self) -> Ended {
        let out = SharedStdout::new();
        let session = Rc::new(RefCell::new(new_session(&self.engine, self.limits.limits(), &out)?));
        let mut console = Console {
            reader: Reader::new(&session)?,
            session,
            engine: self.engine,
            out,
            decimals: self.decimals,
            sample: None,
        };
        if let Some(path) = &self.input {
            console.bind_input(path)?;
        }
        stop_entries_on_interrupt(console.reader.is_terminal());
        if console.reader.is_terminal() {
            writeln!(console.out, "Tollgate {}. Type :help for help, and Ctrl-D to leave.", env!("CARGO_PKG_VERSION"))?;
        }
        console.converse()
    }
}

fn new_session(engine: &EngineOptions, limits: Limits, out: &SharedStdout) -> Result<Session, Problem> {
    let (mut session, mut sink) = (Session::new(&engine.builder(Imports::default())?.build(), limits), out.clone());
    session.on_print(move |line| sink.write_all(line.as_bytes()));
    session.count_sites();
    Ok(session)
}

/// Between entries, Ctrl-C ends a session that is waiting for a pipe.
fn stop_entries_on_interrupt(is_terminal: bool) {
    let handler = move || match &*RUNNING.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(entry) => entry.cancel(),
        None if is_terminal => {}
        None => std::process::exit(crate::interrupt::STATUS),
    };
    if let Err(error) = ctrlc::set_handler(handler) {
        terminal::tell(&format!("warning: Ctrl-C will end the session, not only an entry: {error}\n"));
    }
}

/// Whether the value of an entry is worth showing even if it is null, which that of a declaration always is.
fn ends_in_value(code: &str) -> bool {
    let mut sources = SourceMap::default();
    let Ok(file) = sources.add("", code) else { return false };
    let (tree, _) = tollgate_syntax::parse(sources.file(file));
    let Some(&Statement::Expr(last)) = tree.top.statements.last() else { return false };
    !matches!(tree[last], Expr::Assign { .. } | Expr::While { .. } | Expr::For { .. })
}

struct Console {
    /// The line editor reads it too, while no entry runs.
    session: Rc<RefCell<Session>>,
    reader: Reader,
    engine: EngineOptions,
    out: SharedStdout,
    /// Whether `input` is read with decimals.
    decimals: bool,
    /// The text that `input` was read from.
    sample: Option<Vec<u8>>,
}

impl Console {
    fn converse(&mut self) -> Ended {
        while let Some(text) = self.reader.next()? {
            let done = match Entry::parse(&text) {
                Entry::Code(code) if code.trim().is_empty() => Ok(()),
                Entry::Code(code) => self.run(None, code),
                Entry::Command(Command::Quit, "") => break,
                Entry::Command(command, argument) => self.obey(command, argument.trim_end()),
                Entry::Unknown(word) => Err(Problem::usage(&command::unknown(word))),
            };
            self.out.flush()?;
            match done {
                Err(problem @ Problem::Output(..)) => return Err(problem),
                Err(problem) => _ = problem.tell(),
                Ok(()) => {}
            }
        }
        Ok(Status::Success)
    }

    fn obey(&mut self, command: Command, argument: &str) -> Result<(), Problem> {
        if !command.accepts(argument) {
            return Err(Problem::usage(&format!("write `{}`", command.usage())));
        }
        let failed = |error| Problem::failed(error, None);
        let text = match command {
            Command::Help if argument.is_empty() => command::overview(),
            Command::Help => match Entry::parse(argument) {
                Entry::Command(command, _) => command.summary(),
                _ => self.help(argument).map_err(failed)?,
            },
            Command::Limit => self.limit(argument)?,
            Command::Profile => self.profile(argument)?,
            Command::Estimate => {
                let input = Schema::from_sample(self.sample.as_deref().unwrap_or(b"null")).map_err(failed)?;
                let input = if self.decimals { input.with_decimals() } else { input };
                self.session.borrow().estimate(argument, &input).map_err(failed)?.to_string()
            }
            Command::Ir => self.session.borrow().inspect(argument).map_err(failed)?.ir(),
            Command::Bytecode => self.session.borrow().inspect(argument).map_err(failed)?.bytecode(),
            Command::Caches => self.session.borrow().sites().map(|sites| sites.to_string()).unwrap_or_default(),
            Command::Load => {
                let script = Script::read(&file_path(argument)?)?;
                return self.run(Some(&script.name), &script.text);
            }
            Command::Input => return self.bind_input(&file_path(argument)?),
            Command::Reset => {
                let limits = self.session.borrow().limits();
                self.session.replace(new_session(&self.engine, limits, &self.out)?);
                self.sample = None;
                return Ok(());
            }
            Command::Quit => return Ok(()),
        };
        Ok(self.out.write_all(text.as_bytes())?)
    }

    /// All that a word is: a name of the session's or a builtin, a type, and a part of the language.
    fn help(&self, word: &str) -> tollgate::Result<String> {
        let (named, more) = (self.session.borrow().help(word), guide::methods(word).or_else(|| guide::section(word)));
        match (named, more) {
            (Ok(named), Some(more)) => Ok(format!("{named}\n{more}")),
            (named, more) => more.map_or(named, Ok),
        }
    }

    /// Runs an entry, and shows its value or its error, and its cost.
    fn run(&mut self, name: Option<&str>, code: &str) -> Result<(), Problem> {
        let mut session = self.session.borrow_mut();
        let watch = |handle| *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = handle;
        watch(Some(session.cancel_handle()));
        let ran = match name {
            Some(name) => session.run_named(name, code),
            None => session.run(code),
        };
        watch(None);
        let (value, cost) = match ran {
            Ok(Outcome { value: Literal(value), cost, .. }) if value != "null" || ends_in_value(code) => {
                (layout::lay_out(&value, self.reader.width()) + "  ", cost)
            }
            Ok(outcome) => (String::new(), outcome.cost),
            Err(error) => {
                let (kind, cost) = (error.kind(), error.cost());
                if let Some(meant) = command::meant_by(code).filter(|_| kind == ErrorKind::Compile) {
                    return Err(Problem::usage(&format!("a command starts with a colon: write `{}`", meant.name())));
                }
                if let Some(advice) =
                    command::stray_continuation(code).filter(|_| kind == ErrorKind::Compile && name.is_none())
                {
                    return Err(Problem::usage(&advice));
                }
                if kind == ErrorKind::Cancelled && self.reader.is_terminal() {
                    // The terminal has echoed `^C`.
                    writeln!(self.out)?;
                }
                self.out.flush()?;
                match explain(error) {
                    problem @ Problem::Script(..) if kind != ErrorKind::Compile => _ = problem.tell(),
                    problem => return Err(problem),
                }
                (String::new(), cost)
            }
        };
        Ok(writeln!(self.out, "{}{}", paint::code(&value), paint::code(&format!("// cost {}", HumanCount(cost))))?)
    }

    fn profile(&mut self, code: &str) -> Result<String, Problem> {
        self.session.borrow_mut().set_profiling(true);
        let ran = self.run(None, code);
        let mut session = self.session.borrow_mut();
        session.set_profiling(false);
        ran.map(|()| session.profile().map(|profile| format!("\n{profile}")).unwrap_or_default())
    }

    fn limit(&mut self, count: &str) -> Result<String, Problem> {
        let mut session = self.session.borrow_mut();
        if !count.is_empty() {
            let limits = session.limits().cost(parse_limit(count).map_err(|wrong| Problem::usage(&wrong))?);
            session.set_limits(limits);
        }
        Ok(match session.limits().cost {
            u64::MAX => "an entry may cost anything\n".to_owned(),
            most => format!("an entry may cost {}\n", HumanCount(most)),
        })
    }

    fn bind_input(&mut self, path: &Path) -> Result<(), Problem> {
        refuse_standard_input(path)?;
        let (mut session, name) = (self.session.borrow_mut(), files::name(path));
        let text = files::open(path)?.value_up_to(crate::options::most_input_bytes(session.limits()), Use::Input)?;
        let text = text.ok_or_else(|| Problem::oversized_input(&name, None))?;
        let json = Json(&text);
        let bound = if self.decimals { session.set_input(&json.with_decimals()) } else { session.set_input(&json) };
        bound.map_err(|error| match error.kind() {
            ErrorKind::Input => Problem::bad_input(&error, &name),
            _ => explain(error),
        })?;
        self.sample = Some(text);
        Ok(())
    }
}

/// The file of a command, written bare or as completion writes it: in quotes, with its spaces escaped, or from `~`.
fn file_path(argument: &str) -> Result<PathBuf, Problem> {
    let quoted = ['"', '\''].into_iter().find_map(|quote| Some(argument.strip_prefix(quote)?.trim_end_matches(quote)));
    let escape = cfg!(unix).then_some('\\');
    let path = PathBuf::from(&*quoted.map_or_else(|| rustyline::completion::unescape(argument, escape), Into::into));
    let path = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(path);
    refuse_standard_input(&path).map(|()| path)
}

fn refuse_standard_input(path: &Path) -> Result<(), Problem> {
    if files::is_standard_input(path) {
        Err(Problem::usage("standard input holds the entries; name a file"))
    } else {
        Ok(())
    }
}

/// A failed entry, with advice that fits a session.
fn explain(error: Error) -> Problem {
    let help = match error.kind() {
        ErrorKind::Cost => "raise the limit with `:limit N`, or lift it with `:limit none`",
        ErrorKind::Memory => "let go of what large names hold, `:reset`, or start the session with --memory SIZE",
        ErrorKind::Depth => "to raise the limit, start the session with --depth N",
        _ => return Problem::failed(error, None),
    };
    Problem::Script(error.with_help(help), None)
}
