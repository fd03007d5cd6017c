//! The commands of the session, each declared once for parsing, completion and `:help`.

use std::fmt::Write;

use tollgate_syntax::{closest, one_line};

/// What follows a command's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    None,
    Name,
    Count,
    Code,
    File,
}

impl Argument {
    fn placeholder(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Name => " [NAME]",
            Self::Count => " [N]",
            Self::Code => " CODE",
            Self::File => " FILE",
        }
    }
}

macro_rules! commands {
    ($(#[doc = $help:literal] $command:ident $name:literal $argument:ident,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Command {
            $(#[doc = $help] $command,)*
        }

        impl Command {
            pub const ALL: &[Self] = &[$(Self::$command,)*];

            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            pub fn argument(self) -> Argument {
                [$(Argument::$argument,)*][self as usize]
            }

            fn help(self) -> &'static str {
                [$($help,)*][self as usize].trim()
            }
        }
    };
}

commands! {
    /// List these commands, or describe a name, a type or a keyword: `sum`, `string`, `match`
    Help ":help" Name,
    /// Show or set the cost limit of each entry: 5000, 2k, 5M, 1G or none
    Limit ":limit" Count,
    /// Run an entry, then show its cost by line and by scope
    Profile ":profile" Code,
    /// Show an entry's expected cost and bound, without running it
    Estimate ":estimate" Code,
    /// Show an entry's graph, without running it
    Ir ":ir" Code,
    /// Show an entry's instructions, without running it
    Bytecode ":bytecode" Code,
    /// Show the state of each inline cache
    Caches ":caches" None,
    /// Run a file as an entry, keeping what it defines
    Load ":load" File,
    /// Bind `input` to a JSON or YAML file
    Input ":input" File,
    /// Forget every name and module, and the input
    Reset ":reset" None,
    /// Leave; so does Ctrl-D
    Quit ":quit" None,
}

/// An entry, taken apart.
pub enum Entry<'a> {
    Code(&'a str),
    /// With its argument, which runs to the end of the text.
    Command(Command, &'a str),
    Unknown(&'a str),
}

impl<'a> Entry<'a> {
    /// Any start of a command's name that no other has will do.
    pub fn parse(text: &'a str) -> Self {
        if !text.trim_start().starts_with(':') {
            return Self::Code(text);
        }
        let text = text.trim_start();
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let mut fitting = Command::ALL.iter().filter(|command| command.name().starts_with(word));
        match (fitting.next(), fitting.next()) {
            (Some(&command), None) => Self::Command(command, rest.trim_start()),
            _ => Self::Unknown(word),
        }
    }

    /// The part that is in the language. It runs to the end of the text.
    pub fn code(&self) -> Option<&'a str> {
        match *self {
            Self::Code(code) => Some(code),
            Self::Command(command, code) if command.argument() == Argument::Code => Some(code),
            _ => None,
        }
    }

    pub fn is_incomplete(&self) -> bool {
        self.code().is_some_and(tollgate::Session::is_incomplete)
    }
}

impl Command {
    pub fn usage(self) -> String {
        format!("{}{}", self.name(), self.argument().placeholder())
    }

    pub fn accepts(self, argument: &str) -> bool {
        match self.argument() {
            Argument::None => argument.is_empty(),
            Argument::Name | Argument::Count => true,
            Argument::Code | Argument::File => !argument.is_empty(),
        }
    }

    /// Its line of `:help`.
    pub fn summary(self) -> String {
        format!("  {:<16}{}\n", self.usage(), self.help())
    }
}

pub fn overview() -> String {
    let mut text =
        "Type an entry to see its value and cost. Tab completes, and Ctrl-C stops a running entry.\n".to_owned();
    Command::ALL.iter().for_each(|command| _ = text.write_str(&command.summary()));
    text
}

/// The command that other consoles spell this way.
pub fn meant_by(word: &str) -> Option<Command> {
    match word.trim().trim_start_matches([':', '.']).trim_end_matches("()") {
        "exit" | "quit" => Some(Command::Quit),
        "help" | "?" => Some(Command::Help),
        _ => None,
    }
}

/// What to do about an entry that starts as only the later line of a statement can.
pub fn stray_continuation(code: &str) -> Option<String> {
    let code = code.trim_start();
    let word = code.split(|character: char| !character.is_alphanumeric() && character != '_').next()?;
    let (start, remedy) = match ["?.", ".", "&&", "||", "??"].into_iter().find(|start| code.starts_with(start)) {
        _ if matches!(word, "else" | "catch") => (word, format!("write `}} {word} {{` on one line")),
        Some(".") if code[1..].starts_with(|next: char| next == '.' || next.is_ascii_digit()) => return None,
        Some(dot @ ("." | "?.")) => {
            (dot, format!("end the line before with the `{dot}` (the input's fields are `input.name`)"))
        }
        operator => (operator?, format!("end the line before with the `{}`", operator?)),
    };
    Some(format!(
        "an entry cannot start with `{start}`, since each runs as soon as it is complete; {remedy}, or open a `(` before \
         the first line and close it after the last"
    ))
}

pub fn unknown(word: &str) -> String {
    let names = || Command::ALL.iter().map(|command| -> &str { command.name() });
    let fitting: Vec<_> = names().filter(|name| name.starts_with(word)).collect();
    if !fitting.is_empty() {
        return format!("`{word}` could be any of `{}`", fitting.join("`, `"));
    }
    let close = meant_by(word).map(Command::name).or_else(|| closest(word, names()));
    let advice = close.map_or("`:help` lists them".to_owned(), |close| format!("did you mean `{close}`?"));
    format!("there is no command `{}`; {advice}", one_line(word, 40))
}
