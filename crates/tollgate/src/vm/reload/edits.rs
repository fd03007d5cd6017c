//! Which `let`s a new version defines anew.
//!
//! A `let` may hold state, as `let seen = {}` does, or a setting, as `let SPEED = 5` does. An author who edits a setting
//! expects the new value, so a `let` is kept only while its tokens are the same, and so are those of each `let` that it names.

use std::collections::{BTreeMap, BTreeSet};

use tollgate_syntax::tree::{Expr, Statement};
use tollgate_syntax::{Arrange, SourceFile, Span, TokenKind, parse_with_tokens};

use super::names::Unit;

/// A top-level `let` or `var`.
struct Let<'a> {
    /// The names in its pattern.
    names: Vec<&'a str>,
    tokens: Vec<(TokenKind, &'a str)>,
    /// The first token and the end of each expression, among those. Line ends count only as far as they change these.
    shape: Vec<[usize; 2]>,
    is_lambda: bool,
    is_mutable: bool,
}

impl<'a> Let<'a> {
    fn spelling(&self) -> (Vec<(bool, &'a str)>, &[[usize; 2]]) {
        // The formatter may change a string's quotes.
        let word = |&(kind, text): &(TokenKind, &'a str)| match kind {
            TokenKind::String => (true, text.get(1..text.len() - 1).unwrap_or(text)),
            _ => (false, text),
        };
        (self.tokens.iter().map(word).collect(), &self.shape)
    }
}

fn lets(file: &SourceFile) -> Vec<Let<'_>> {
    let (tree, mut tokens, _) = parse_with_tokens(file);
    tokens.retain(|token| {
        !token.kind.is_comment() && !matches!(token.kind, TokenKind::LineEnd | TokenKind::Semicolon | TokenKind::Comma)
    });
    let extent = |span: Span| [span.start, span.end].map(|offset| tokens.partition_point(|it| it.span.start < offset));
    let mut extents: Vec<_> = tree.exprs.iter().map(|&(_, span)| extent(span)).collect();
    extents.arrange();
    let within = |[first, end]: [usize; 2]| {
        let text = |span: Span| &file.text()[(span.start - file.start()) as usize..(span.end - file.start()) as usize];
        tokens[first..end].iter().map(move |token| (token.kind, text(token.span)))
    };
    let declaration = |statement: &Statement| {
        let (is_mutable, pattern, value) = match *statement {
            Statement::Let { mutable, pattern, value } => (mutable, tree.pattern_span(pattern), value),
            Statement::LazyLet { name, value } => (false, name.span, value),
            _ => return None,
        };
        let whole = extent(pattern.to(tree.span(value)));
        let [first, end] = whole.map(|token| extents.partition_point(|extent| extent[0] < token));
        Some(Let {
            names: within(extent(pattern)).filter(|token| token.0 == TokenKind::Name).map(|token| token.1).collect(),
            tokens: within(whole).collect(),
            shape: extents[first..end].iter().map(|extent| extent.map(|token| token - whole[0])).collect(),
            is_mutable,
            is_lambda: matches!(tree[value], Expr::Lambda { .. }),
        })
    };
    tree.top.statements.iter().filter_map(declaration).collect()
}

/// A module, or none for the script, and a name in it.
type Name<'a> = (Option<&'a str>, &'a str);

/// The top-level variables of the new version.
pub(super) struct Declared<'a> {
    /// All of them, in the order in which they get their values.
    pub(super) in_order: Vec<Name<'a>>,
    /// The `let`s that must take their new values.
    pub(super) edited: BTreeSet<Name<'a>>,
}

pub(super) fn compare<'a>(old: &[Unit<'_>], new: &[Unit<'a>]) -> Declared<'a> {
    let (mut in_order, mut edited, mut in_modules) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for unit in new {
        let before = old.iter().find(|old| old.module == unit.module).map(|old| lets(old.file)).unwrap_or_default();
        let before: BTreeSet<_> = before.iter().filter(|old| !old.is_mutable).map(Let::spelling).collect();
        let (all, mut own) = (lets(unit.file), BTreeMap::new());
        in_order.extend(all.iter().flat_map(|declaration| &declaration.names).map(|&name| (unit.module, name)));
        for declaration in all.iter().filter(|declaration| !declaration.is_mutable) {
            let tokens = &declaration.tokens;
            let names_an_edit =
                |at: usize| match (at.checked_sub(1).map(|at| tokens[at].0), tokens[at], tokens.get(at + 1)) {
                    (_, (TokenKind::Name, _), Some((TokenKind::Colon, _))) => false,
                    (Some(TokenKind::Dot), (TokenKind::Name, name), _) => in_modules.contains(name),
                    (_, (TokenKind::Name, name), _) => own.get(name) == Some(&true),
                    _ => false,
                };
            // A function's new code is no reason to build anew what it once built.
            let is_edited = !declaration.is_lambda
                && (!before.contains(&declaration.spelling()) || (0..tokens.len()).any(names_an_edit));
            own.extend(declaration.names.iter().map(|&name| (name, is_edited)));
        }
        let names = own.iter().filter(|&(_, &is_edited)| is_edited).map(|(&name, _)| name);
        in_modules.extend(names.clone());
        edited.extend(names.map(|name| (unit.module, name)));
    }
    Declared { in_order, edited }
}
