//! What is said of a name, in a hover or beside a completion.

use std::fmt;

use tollgate_cost::Builtin;
use tollgate_ir::DefinitionKind;
use tollgate_syntax::{Span, one_line};

use super::Analysis;

/// The most characters of a title, and the most lines of a comment, that are shown.
const TITLE_CHARACTERS: usize = 200;
const COMMENT_LINES: usize = 20;

/// A few lines on a name. It shows as plain text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Help {
    /// One line of code: a declaration or a signature.
    pub title: String,
    /// Plain text that someone else wrote, such as the comment above a declaration.
    pub quoted: String,
    /// Tollgate's own words, in Markdown that reads well as it is.
    pub body: String,
}

impl Help {
    pub(super) fn titled(title: &str) -> Self {
        Self { title: one_line(title, TITLE_CHARACTERS), ..Self::default() }
    }

    /// As Markdown, in which nothing that a script, a schema or a setting says can be taken for markup.
    pub fn to_markdown(&self) -> String {
        let longest = self.title.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let mut quoted = String::new();
        for character in self.quoted.chars() {
            quoted.extend(character.is_ascii_punctuation().then_some('\\').into_iter().chain([character]));
        }
        paragraphs([&format!("{fence}tollgate\n{}\n{fence}", self.title), &quoted, &self.body])
    }
}

impl fmt::Display for Help {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&paragraphs([&self.title, &self.quoted, &self.body]))
    }
}

fn paragraphs(parts: [&str; 3]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

impl Analysis {
    /// What the REPL's `:help` says, with a paragraph for what it does and one for its price.
    pub(super) fn help_on_builtin(&self, builtin: Builtin) -> Help {
        let described = self.settings.prices.describe(builtin);
        let mut lines = described.lines().map(str::trim);
        let (title, purpose) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        Help { body: format!("{purpose}\n\n{}", lines.collect::<Vec<_>>().join("\n")), ..Help::titled(title) }
    }

    pub(super) fn help_on_constant(name: &str) -> Option<Help> {
        let constant = Builtin::CONSTANTS.iter().find(|constant| constant.name == name)?;
        Some(Help { body: constant.help.to_owned(), ..Help::titled(name) })
    }

    pub(super) fn help_on_host_function(&self, name: &str) -> Option<Help> {
        let [signature, quoted, price] = self.settings.declarations.help_on(name)?;
        let body = format!("A function of the host's.\n\n{price} Handing over its arguments is paid for too.");
        Some(Help { quoted, body, ..Help::titled(&signature) })
    }

    /// Of a member of one of these types of the host's, or with none, of any.
    pub(super) fn help_on_handle_member(&self, types: &[String], name: &str) -> Option<Help> {
        let [signature, quoted, body] = self.settings.declarations.help_on_member(types, name)?;
        Some(Help { quoted, body, ..Help::titled(&signature) })
    }

    /// Of the name that is declared at a span, in this file or in a module.
    pub(super) fn help_on_declared(&self, kind: DefinitionKind, span: Span) -> Help {
        let sources = &self.document.sources;
        let (name, file) = (sources.text(span), sources.file(sources.file_of(span)));
        let with_parameters = |keyword: &str| {
            let rest = &file.text()[(span.start - file.start()) as usize..];
            let rest = &rest[..rest.floor_char_boundary(4 * TITLE_CHARACTERS)];
            // The first `)` is nearly always the last, and then the body need not be lexed.
            let found = rest.split_inclusive(')').next().and_then(signature).or_else(|| signature(rest));
            format!("{keyword} {}", found.as_deref().unwrap_or(name))
        };
        let title = match kind {
            DefinitionKind::Function | DefinitionKind::Method => with_parameters("fn"),
            DefinitionKind::Struct => with_parameters("struct"),
            DefinitionKind::Let => format!("let {name}"),
            DefinitionKind::Var => format!("var {name}"),
            DefinitionKind::Lazy => format!("lazy let {name}"),
            DefinitionKind::Module => format!("module {name}"),
            DefinitionKind::Parameter
            | DefinitionKind::LoopItem
            | DefinitionKind::Matched
            | DefinitionKind::Caught
            | DefinitionKind::Field => {
                return Help::titled(name);
            }
        };
        let above = (1..file.line_of(span.start)).rev().take(COMMENT_LINES);
        let comment = |line| Some(file.line(line)?.trim_start().strip_prefix("//")?.trim_start_matches('/').trim());
        let mut lines: Vec<_> = above.map_while(comment).map(|line| one_line(line, TITLE_CHARACTERS)).collect();
        lines.reverse();
        Help { quoted: lines.join("\n"), ..Help::titled(&title) }
    }
}

/// The name and the parameters that a text starts with, on one line.
fn signature(text: &str) -> Option<String> {
    let (pieces, mut depth, mut signature) = (tollgate_syntax::highlight(text), 0, String::new());
    for (bytes, _) in pieces.into_iter().filter(|(_, class)| *class != tollgate_syntax::TokenClass::Comment) {
        let piece = &text[bytes];
        depth += i32::from(piece == "(") - i32::from(piece == ")");
        if piece == ")" && depth == 0 {
            return Some(signature.trim_end_matches(", ").to_owned() + piece);
        }
        signature.extend([piece, if matches!(piece, "," | ":") { " " } else { "" }]);
    }
    None
}
