//! Turns a glob into the pattern of a regex that must match the whole text.
//!
//! | glob | matches |
//! |---|---|
//! | `*`, `?` | any text, or any one character, without the separator |
//! | `**` | any text. With the separator `/`, a `**/` that starts a segment also matches no folder at all |
//! | `[a-c]`, `[!a-c]`, `[^a-c]`, `[[:digit:]]` | one character of a class, or one that is neither that nor the separator |
//! | `{a,b}` | one of several globs |
//! | `\*` | the character after the backslash |
//!
//! What is written here fixes a regex's weight, so it is part of the price list.

use regex_syntax::ast::ClassAsciiKind;

use super::weight::{MAX_PATTERN_BYTES, Weight, parse_steps};
use crate::Error;
use crate::error::quote;

const START: &str = "(?s)^";

/// What means something in a pattern or in a class. The regex crate's own list may grow, which would move a price.
const ESCAPED: &str = r"\.+*?()|[]{}^$#&-~";

/// The most bytes in the pattern of a glob of so many characters. The longest is a `*` with a wide separator.
pub fn glob_pattern_bytes(characters: u64) -> u64 {
    characters.saturating_mul("[^😀]*".len() as u64).saturating_add(START.len() as u64 + 1)
}

/// The pattern for a glob, in time linear in the glob.
pub fn glob_pattern(glob: &str, separator: Option<char>) -> Result<String, Error> {
    let mut translator = Translator { rest: glob, separator, out: String::from(START) };
    let outcome = if glob.len() > MAX_PATTERN_BYTES { Err("it is too long") } else { translator.whole() };
    match outcome {
        Ok(()) => Ok(translator.out),
        Err(reason) => Err(Error::value(format!("{} is not a usable glob: {reason}", quote(glob)))
            .with_help(Some("a backslash makes the next character plain, as in r\"\\[\""))),
    }
}

impl Weight {
    /// A weight that is no less than that of any glob of so many characters.
    pub fn of_any_glob(characters: u64) -> Self {
        let characters = characters.min(MAX_PATTERN_BYTES as u64);
        let bytes = glob_pattern_bytes(characters).min(MAX_PATTERN_BYTES as u64);
        let search = super::weigh::most_search_steps_of_glob(characters).min(Self::MAX.search);
        Self {
            parse_steps: parse_steps(bytes as usize),
            build_steps: super::weigh::most_build_steps_of_glob(characters).min(Self::MAX.build_steps),
            search,
            captures: search,
            groups: 0,
            anchored: true,
            ..Self::MAX
        }
    }
}

struct Translator<'a> {
    rest: &'a str,
    separator: Option<char>,
    out: String,
}

type Step<T = ()> = Result<T, &'static str>;

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn plain(&mut self, character: char) {
        if ESCAPED.contains(character) {
            self.out.push('\\');
        }
        self.out.push(character);
    }

    /// The character that one stands for, which for a backslash is the next.
    fn unescaped(&mut self, character: char) -> Step<char> {
        if character == '\\' { self.next().ok_or("it ends with a backslash") } else { Ok(character) }
    }

    fn whole(&mut self) -> Step {
        // For each open brace, whether it stands at the start of a segment.
        let (mut braces, mut starts_segment) = (Vec::new(), true);
        while let Some(character) = self.next() {
            let was_start = std::mem::take(&mut starts_segment);
            match character {
                '*' if self.eat('*') => {
                    self.rest = self.rest.trim_start_matches('*');
                    starts_segment = was_start && self.separator == Some('/') && self.eat('/');
                    self.out.push_str(if starts_segment { "(?:.*/)?" } else { ".*" });
                }
                '*' => {
                    self.any_character();
                    self.out.push('*');
                }
                '?' => self.any_character(),
                '[' => self.class()?,
                '{' => {
                    braces.push(was_start);
                    starts_segment = was_start;
                    self.out.push_str("(?:");
                }
                ',' if let Some(&is_at_start) = braces.last() => {
                    starts_segment = is_at_start;
                    self.out.push('|');
                }
                '}' if braces.pop().is_some() => self.out.push(')'),
                _ => {
                    let character = self.unescaped(character)?;
                    starts_segment = self.separator == Some(character);
                    self.plain(character);
                }
            }
        }
        self.out.push('$');
        if braces.is_empty() { Ok(()) } else { Err("a `{` is not closed") }
    }

    fn any_character(&mut self) {
        let Some(separator) = self.separator else { return self.out.push('.') };
        self.out.push_str("[^");
        self.plain(separator);
        self.out.push(']');
    }

    /// What follows a `[`. As in a shell, a `]` that comes first is a member, and so is a `-` at either end.
    fn class(&mut self) -> Step {
        const UNCLOSED: &str = "a `[` is not closed";
        self.out.push('[');
        if self.eat('!') || self.eat('^') {
            self.out.push('^');
            self.separator.into_iter().for_each(|separator| self.plain(separator));
        }
        loop {
            if self.rest.starts_with("[:") {
                self.named_class()?;
            } else {
                let low = self.next().ok_or(UNCLOSED).and_then(|low| self.unescaped(low))?;
                self.plain(low);
                if !self.rest.starts_with("-]") && self.eat('-') {
                    let high = self.next().ok_or(UNCLOSED).and_then(|high| self.unescaped(high))?;
                    if high < low {
                        return Err("a range ends before it starts");
                    }
                    self.out.push('-');
                    self.plain(high);
                }
            }
            if self.eat(']') {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    /// `[:digit:]` and its like.
    fn named_class(&mut self) -> Step {
        let name = self.rest["[:".len()..].split_once(":]").map(|(name, _)| name);
        let name = name.filter(|name| ClassAsciiKind::from_name(name).is_some()).ok_or("`[:` starts no known class")?;
        let (class, rest) = self.rest.split_at(name.len() + "[::]".len());
        self.out.push_str(class);
        self.rest = rest;
        Ok(())
    }
}
