//! Guesses what a text with an unpaired bracket or quote was meant to be, so that it still has a tree.
//!
//! A missing quote is taken to belong at the end of its line. A missing bracket is taken to belong before the first line
//! that is indented no further than the line that opened it, and a closer that closes nothing is left out. Each closer
//! that is added has an empty span.

use crate::Span;
use crate::lexer::{self, Lexed};
use crate::token::{Kind, Text, Token};
use crate::tree::{Expr, Pattern, Statement, Tree};

/// What had to be guessed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Guess {
    /// Where brackets end. Every name was seen, though perhaps in the wrong scope.
    Brackets,
    /// Where a string or a comment ends, and so which words are names at all.
    Quotes,
}

/// Lexes the text again if a missing quote has turned its strings inside out.
pub(crate) fn quotes(text: Text<'_>, lexed: &mut Lexed) -> Guess {
    if !lexed.unclosed.iter().any(|&opener| text.under(opener).ends_with(['"', '\'', '*'])) {
        return Guess::Brackets;
    }
    *lexed = lexer::lex_with_short_strings(text);
    Guess::Quotes
}

/// The tokens, with a partner for every bracket.
pub(crate) fn brackets(text: Text<'_>, tokens: &[Token]) -> Vec<Token> {
    let mut pairing = Pairing { output: Vec::with_capacity(tokens.len()), ..Pairing::default() };
    for token in tokens {
        match token.kind {
            Kind::EndOfFile => {}
            kind if kind.opens() => pairing.tally(kind.closer()).lacking += 1,
            kind if kind.closes() => pairing.tally(kind).lacking -= 1,
            _ => {}
        }
    }
    let mut indent = 0;
    for (index, &token) in tokens.iter().enumerate() {
        if token.kind == Kind::EndOfFile {
            let end = text.end();
            while pairing.add_closer(end) {}
            pairing.output.push(Token { span: Span { start: end, end }, ..token });
            break;
        }
        if token.starts_line || index == 0 {
            indent = text.indent_of(token.span);
            pairing.close_before_line(token, indent);
        }
        pairing.place(token, indent);
    }
    pairing.output
}

/// The counts for one kind of bracket.
#[derive(Clone, Copy, Default)]
struct Tally {
    open: usize,
    /// By how many its openers still outnumber its closers, in the whole text.
    lacking: isize,
}

struct Opener {
    /// Its place in the output.
    index: usize,
    closer: Kind,
    /// The indentation of its line.
    indent: usize,
}

#[derive(Default)]
struct Pairing {
    output: Vec<Token>,
    open: Vec<Opener>,
    tallies: [Tally; 4],
}

impl Pairing {
    fn tally(&mut self, closer: Kind) -> &mut Tally {
        &mut self.tallies[match closer {
            Kind::ParenClose => 0,
            Kind::BracketClose => 1,
            Kind::BraceClose => 2,
            _ => 3,
        }]
    }

    fn close_before_line(&mut self, first: Token, indent: usize) {
        while let Some(&Opener { closer, indent: opened_at, .. }) = self.open.last()
            && self.tally(closer).lacking > 0
            && (indent < opened_at || indent == opened_at && first.kind != closer)
        {
            self.add_closer(first.span.start - indent as u32 - 1);
        }
    }

    fn place(&mut self, token: Token, indent: usize) {
        if token.kind.opens() {
            let closer = token.kind.closer();
            self.tally(closer).open += 1;
            self.open.push(Opener { index: self.output.len(), closer, indent });
        }
        if !token.kind.closes() {
            return self.output.push(token);
        }
        let fits = |pairing: &Self| pairing.open.last().is_some_and(|opener| opener.closer == token.kind);
        let Tally { open, lacking } = *self.tally(token.kind);
        if open == 0 || lacking < 0 && !fits(self) {
            self.tally(token.kind).lacking += 1;
            return;
        }
        while !fits(self) {
            self.add_closer(token.span.start);
        }
        self.close(token);
    }

    /// Closes the innermost bracket at an offset, if any is open.
    fn add_closer(&mut self, offset: u32) -> bool {
        let Some(&Opener { closer: kind, .. }) = self.open.last() else { return false };
        self.tally(kind).lacking -= 1;
        let end = self.output.last().map_or(offset, |last| last.span.end.max(offset));
        self.close(Token { kind, starts_line: false, reach: 0, span: Span { start: end, end } });
        true
    }

    fn close(&mut self, closer: Token) {
        self.tally(closer.kind).open -= 1;
        if let Some(Opener { index, .. }) = self.open.pop() {
            self.output[index].reach = (self.output.len() - index) as u32;
        }
        self.output.push(closer);
    }
}

/// Marks as doubtful each name that a wrong guess could have put out of scope.
pub(crate) fn doubt(tree: &mut Tree, guess: Guess) {
    let doubtful = tree.doubtful.get_or_insert_with(|| vec![false; tree.symbols.len()]);
    if guess == Guess::Quotes {
        return doubtful.fill(true);
    }
    let bound = tree.patterns.iter().filter_map(|(pattern, _)| match pattern {
        Pattern::Bind(symbol) => Some(*symbol),
        _ => None,
    });
    let blocks = tree.exprs.iter().filter_map(|(expr, _)| match expr {
        Expr::Block(block) => Some(block),
        _ => None,
    });
    let statements = blocks.chain([&tree.top]).flat_map(|block| &block.statements);
    let declared = statements.filter_map(|statement| match statement {
        Statement::Function(function) => Some(function.name.symbol),
        Statement::LazyLet { name, .. } | Statement::Struct { name, .. } => Some(name.symbol),
        Statement::Import { alias, .. } => Some(alias.symbol),
        Statement::Let { .. } | Statement::Expr(_) => None,
    });
    bound.chain(declared).for_each(|symbol| doubtful[symbol.0 as usize] = true);
}
