//! Colour on standard output. It never changes the text or its width.

use std::io::{self, IsTerminal};

use tollgate_syntax::{TokenClass, highlight};

use crate::terminal;

pub fn is_on() -> bool {
    terminal::color() && io::stdout().is_terminal()
}

/// Code or a literal form, with its tokens in colour if that is on.
pub fn code(text: &str) -> String {
    let (mut painted, mut done) = (String::new(), 0);
    for (bytes, class) in if is_on() { highlight(text) } else { Vec::new() } {
        let style = match class {
            TokenClass::Keyword => "35",
            TokenClass::Number => "33",
            TokenClass::String => "32",
            TokenClass::Comment => "2",
            TokenClass::Name | TokenClass::Punctuation | TokenClass::Invalid => continue,
        };
        painted.extend([&text[done..bytes.start], "\x1b[", style, "m", &text[bytes.clone()], "\x1b[0m"]);
        done = bytes.end;
    }
    painted + &text[done..]
}
