//! From text to tokens, with brackets paired. Any text can be lexed, in linear time and without recursion.
//!
//! The tokens end with [`Kind::EndOfFile`]. Unless [`Lexed::imbalance`] is set, every bracket has its partner.
//! Numbers and escapes are only delimited here; `literal` reads them.

use logos::{Lexer, Logos};

use crate::token::{Kind, Text, Token};
use crate::{Diagnostic, MOST_ERRORS, Span};

/// The tokens of a text, and what is wrong with it so far.
#[derive(Default)]
pub(crate) struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    /// Errors after which the tokens can still be parsed.
    pub errors: Vec<Diagnostic>,
    /// The first bracket, string or comment that lacks its partner.
    pub imbalance: Option<Imbalance>,
    /// What opens each bracket, string and comment that the text ends in, outermost first.
    pub unclosed: Vec<Span>,
}

/// Something opened and not closed, or closed and not opened.
pub(crate) struct Imbalance {
    pub error: Diagnostic,
    /// Whether more text could mend it.
    pub cut_short: bool,
}

/// Lexes a text without parsing it, and says how many tokens it has.
pub fn count_tokens(text: &str) -> usize {
    lex(Text { whole: text, start: 0 }).tokens.len() - 1
}

pub(crate) fn lex(text: Text<'_>) -> Lexed {
    scan(text, false)
}

/// Lexes as if a string ended with its line at the latest, so that one missing quote spoils only that line.
pub(crate) fn lex_with_short_strings(text: Text<'_>) -> Lexed {
    scan(text, true)
}

fn scan(text: Text<'_>, has_short_strings: bool) -> Lexed {
    let lexed = Lexed { tokens: Vec::with_capacity(text.whole.len().min(4096) / 3 + 1), ..Lexed::default() };
    let logos = Kind::lexer(text.whole);
    Scanner { text, logos, lexed, open: Vec::new(), open_formats: 0, starts_line: false, has_short_strings }.run()
}

struct Scanner<'src> {
    text: Text<'src>,
    logos: Lexer<'src, Kind>,
    lexed: Lexed,
    /// The brackets, f-strings and holes that are open, as indices of tokens.
    open: Vec<usize>,
    /// How many of those are f-strings.
    open_formats: usize,
    starts_line: bool,
    has_short_strings: bool,
}

impl Scanner<'_> {
    fn run(mut self) -> Lexed {
        if self.text.whole.starts_with("#!") {
            self.line_comment();
        }
        while let Some(kind) = self.logos.next() {
            match kind {
                Err(()) => self.foreign(),
                Ok(Kind::LineEnd) => self.line_end(),
                Ok(Kind::LineComment) => self.line_comment(),
                Ok(Kind::BlockComment) => self.block_comment(),
                Ok(kind @ (Kind::String | Kind::RawString)) => self.string(kind),
                Ok(Kind::FormatOpen) => {
                    self.push_opener(Kind::FormatOpen, self.span());
                    self.open_formats += 1;
                    self.format_text();
                }
                Ok(kind @ (Kind::ParenOpen | Kind::BracketOpen | Kind::BlockOpen)) => {
                    self.push_opener(kind, self.span());
                }
                Ok(kind @ (Kind::ParenClose | Kind::BracketClose | Kind::BraceClose)) => self.close_bracket(kind),
                Ok(Kind::Colon) if self.innermost().is_some_and(|open| open.kind == Kind::HoleOpen) => {
                    self.format_spec();
                }
                Ok(Kind::Minus) if self.is_decrement() => {
                    self.logos.bump(1);
                    self.push(Kind::Foreign, self.span());
                }
                Ok(Kind::In) => self.membership(),
                Ok(kind) => self.push(kind, self.span()),
            }
        }
        if let Some(opener) = self.innermost() {
            self.unbalanced(self.unclosed(opener), true);
        }
        // A plain string or a comment may be there already, and is the innermost.
        self.lexed.unclosed.splice(..0, self.open.iter().map(|&index| self.lexed.tokens[index].span));
        let end = self.lexed.tokens.last().map_or(self.text.start, |last| last.span.end);
        self.push(Kind::EndOfFile, Span { start: end, end });
        self.lexed
    }

    fn span(&self) -> Span {
        self.text.span(self.logos.span())
    }

    /// Steps over so many bytes, and gives their span.
    fn take(&mut self, bytes: usize) -> Span {
        let start = self.logos.span().end;
        self.logos.bump(bytes);
        self.text.span(start..start + bytes)
    }

    fn push(&mut self, kind: Kind, span: Span) {
        self.lexed.tokens.push(Token { kind, starts_line: std::mem::take(&mut self.starts_line), reach: 0, span });
    }

    fn push_opener(&mut self, kind: Kind, span: Span) {
        self.open.push(self.lexed.tokens.len());
        self.push(kind, span);
    }

    fn push_closer(&mut self, kind: Kind, span: Span) {
        self.open_formats -= usize::from(kind == Kind::FormatClose);
        if let Some(opener) = self.open.pop() {
            self.lexed.tokens[opener].reach = (self.lexed.tokens.len() - opener) as u32;
        }
        self.push(kind, span);
    }

    fn innermost(&self) -> Option<Token> {
        self.open.last().map(|&index| self.lexed.tokens[index])
    }

    fn report(&mut self, error: Diagnostic) {
        if self.lexed.errors.len() < MOST_ERRORS && self.lexed.imbalance.is_none() {
            self.lexed.errors.push(error);
        }
    }

    fn unbalanced(&mut self, error: Diagnostic, cut_short: bool) {
        self.lexed.imbalance.get_or_insert(Imbalance { error, cut_short });
    }

    /// Whether this `-` starts `x--` at a line's end, which would otherwise quietly add the next line to `x`.
    fn is_decrement(&self) -> bool {
        let Some(rest) = self.logos.remainder().strip_prefix('-') else { return false };
        let rest = rest.trim_start_matches([' ', '\t']);
        (rest.is_empty() || rest.starts_with('\n') || rest.starts_with("//"))
            && self
                .lexed
                .tokens
                .last()
                .is_some_and(|last| last.kind.ends_operand() && last.span.end == self.span().start)
    }

    /// Joins `!in` here, since as a token of its own it would also take the start of `!inside`.
    fn membership(&mut self) {
        let span = self.span();
        match self.lexed.tokens.last_mut() {
            Some(bang) if bang.kind == Kind::Bang && bang.span.end == span.start => {
                bang.kind = Kind::NotIn;
                bang.span.end = span.end;
            }
            _ => self.push(Kind::In, span),
        }
    }

    fn line_end(&mut self) {
        while self.has_short_strings
            && self.open_formats > 0
            && let Some(opener) = self.innermost()
        {
            let end = self.span().start;
            self.push_closer(opener.kind.closer(), Span { start: end, end });
        }
        self.starts_line = true;
    }

    fn line_comment(&mut self) {
        let rest = self.logos.remainder();
        self.logos.bump(rest.find('\n').unwrap_or(rest.len()));
        self.lexed.comments.push(self.span());
    }

    fn block_comment(&mut self) {
        let rest = self.logos.remainder();
        let length = rest.find("*/").map(|end| end + 2);
        if length.is_none() {
            let error = Diagnostic::error(self.span(), "this comment is never closed").with_help("end it with `*/`");
            self.unbalanced(error, true);
            self.lexed.unclosed.push(self.span());
        }
        self.logos.bump(length.unwrap_or(rest.len()));
        self.starts_line |= self.logos.slice().contains('\n');
        self.lexed.comments.push(self.span());
    }

    /// Takes the comments and strings of other languages whole, so that each is one error whatever it holds.
    fn foreign(&mut self) {
        let start = self.logos.span().start;
        let first = self.text.whole[start..].chars().next().unwrap_or_default();
        let rest = self.logos.remainder();
        let is_first = self.starts_line || self.lexed.tokens.is_empty();
        if first == '#' && (is_first || !rest.starts_with(char::is_alphabetic)) {
            let error = Diagnostic::error(self.span(), "`#` does not start a comment");
            let error = if is_first && rest.starts_with(' ') { error.with_fix(self.span(), "//") } else { error };
            self.report(error.with_help("write `// …` or `/* … */`"));
            return self.line_comment();
        }
        let closers: &[char] = match first {
            '`' => &['`'],
            '“' | '”' | '„' => &['”', '“', '"', '\n'],
            '‘' | '’' => &['’', '\'', '\n'],
            _ => return self.push(Kind::Foreign, self.span()),
        };
        let through_closer = rest.split_inclusive(closers).next().unwrap_or_default();
        self.logos.bump(through_closer.trim_end_matches('\n').len());
        self.push(Kind::Foreign, self.span());
    }

    fn string(&mut self, kind: Kind) {
        let opener = self.span();
        let quote = self.quote_of(opener);
        let rest = self.logos.remainder().as_bytes();
        let mut length = 0;
        while let Some(&byte) = rest.get(length).filter(|&&byte| byte != quote && !self.cuts_string(byte)) {
            length += if byte == b'\\' && kind == Kind::String { 2 } else { 1 };
        }
        if length >= rest.len() {
            self.unclosed_string(opener);
            self.lexed.unclosed.push(opener);
        }
        self.logos.bump(rest.len().min(length + usize::from(rest.get(length) == Some(&quote))));
        self.push(kind, self.span());
    }

    fn cuts_string(&self, byte: u8) -> bool {
        byte == b'\n' && self.has_short_strings
    }

    fn quote_of(&self, opener: Span) -> u8 {
        if self.text.under(opener).ends_with('"') { b'"' } else { b'\'' }
    }

    fn unclosed_string(&mut self, opener: Span) {
        let error = match self.innermost() {
            Some(hole) if hole.kind == Kind::HoleOpen => self.unclosed(hole),
            _ => {
                let error =
                    Diagnostic::error(opener, "this string is never closed").with_label(opener, "it starts here");
                let quote = self.quote_of(opener) as char;
                let error = error.with_help(format!("end it with `{quote}`"));
                // One missing quote turns every later string inside out, so the fault is usually further up.
                let spans_lines =
                    |token: &&Token| token.kind == Kind::String && self.text.under(token.span).contains('\n');
                match self.lexed.tokens.iter().find(spans_lines) {
                    Some(&Token { span: Span { start, .. }, .. }) => error.with_label(
                        Span { start, end: start + 1 },
                        "this one runs past the end of its line, so its closing quote may be the missing one",
                    ),
                    None => error,
                }
            }
        };
        self.unbalanced(error, true);
    }

    /// Reads the innermost f-string up to its next hole or its end.
    fn format_text(&mut self) {
        let Some(opener) = self.innermost() else { return };
        let quote = self.quote_of(opener.span);
        let rest = self.logos.remainder().as_bytes();
        let mut length = 0;
        while length < rest.len() {
            length += match rest[length..] {
                [b'\\', b'u', b'{', ref digits @ ..] => {
                    let count = digits.iter().take_while(|digit| digit.is_ascii_alphanumeric()).count();
                    3 + count + usize::from(digits.get(count) == Some(&b'}'))
                }
                [b'\\', _, ..] | [b'{', b'{', ..] | [b'}', b'}', ..] => 2,
                [byte, ..] if byte == quote || byte == b'{' || self.cuts_string(byte) => break,
                _ => 1,
            };
        }
        if length > 0 {
            let span = self.take(length);
            self.push(Kind::FormatText, span);
        }
        let Some(&stop) = rest.get(length) else { return self.unclosed_string(opener.span) };
        if self.cuts_string(stop) {
            return;
        }
        let span = self.take(1);
        if stop == quote { self.push_closer(Kind::FormatClose, span) } else { self.push_opener(Kind::HoleOpen, span) }
    }

    fn format_spec(&mut self) {
        let rest = self.logos.remainder();
        // A fill may be a brace or a quote, but only where the rest of a format follows it.
        let mut characters = rest.chars();
        let fill = characters.next().map_or(0, char::len_utf8);
        let has_fill = matches!(characters.next(), Some('<' | '>' | '^'))
            && characters.find(|next| !matches!(next, '0'..='9' | ',' | '.' | 'x')) == Some('}');
        let skipped = if has_fill { fill } else { 0 };
        let length = rest[skipped..].find(['}', '{', '"', '\'', '\n']).map_or(rest.len(), |end| skipped + end);
        self.logos.bump(length);
        self.push(Kind::FormatSpec, self.span());
    }

    fn close_bracket(&mut self, kind: Kind) {
        let span = self.span();
        let opener = self.innermost();
        let fits = opener.is_some_and(|opener| closer_of(opener.kind) == self.logos.slice());
        if !fits && self.lexed.imbalance.is_none() {
            let closer = self.logos.slice();
            let error = match opener {
                Some(opener) => self.unclosed(opener).with_label(span, format!("this `{closer}` does not match it")),
                None => Diagnostic::error(span, format!("this `{closer}` closes nothing"))
                    .with_label(span, "no bracket is open here"),
            };
            self.unbalanced(error, false);
        }
        self.push_closer(kind, span);
        if opener.is_some_and(|opener| opener.kind == Kind::HoleOpen) {
            self.format_text();
        }
    }

    fn unclosed(&self, opener: Token) -> Diagnostic {
        let message = format!("this `{}` is never closed", self.text.under(opener.span));
        let error = Diagnostic::error(opener.span, message)
            .with_label(opener.span, format!("it needs a `{}`", closer_of(opener.kind)));
        match opener.kind {
            Kind::HoleOpen => error.with_help("in an f-string, write `{{` for a brace that is only text"),
            Kind::BlockOpen if self.lexed.imbalance.is_none() => match self.misaligned_brace(opener) {
                Some(brace) => error.with_label(brace, "by its indentation, this may be the one that lacks its `}`"),
                None => error,
            },
            _ => error,
        }
    }

    /// The last `{` after `outer` whose `}` starts a line that is indented less than its own.
    fn misaligned_brace(&self, outer: Token) -> Option<Span> {
        let tokens = &self.lexed.tokens;
        let indent_of = |token: &Token| self.text.indent_of(token.span);
        let mut indent = 0;
        let mut suspect = None;
        for (index, token) in tokens.iter().enumerate() {
            if token.starts_line {
                indent = indent_of(token);
            }
            let closer = &tokens[index + token.reach as usize];
            let is_inside = token.kind == Kind::BlockOpen && token.span.start > outer.span.start;
            if is_inside && token.reach > 0 && closer.starts_line && indent_of(closer) < indent {
                suspect = Some(token.span);
            }
        }
        suspect
    }
}

fn closer_of(opener: Kind) -> &'static str {
    match opener {
        Kind::ParenOpen => ")",
        Kind::BracketOpen => "]",
        _ => "}",
    }
}
