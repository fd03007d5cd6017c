//! Which `let`s a new version defines anew.
//!
//! A `let` may hold state, as `let seen = {}` does, or a setting, as `let SPEED = 5` does. An author who edits a setting
//! expects the new value, so a `let` is kept only while its tokens are the same, and so are those of each `let` that it names.

use std::collections::{BTreeMap, BTreeSet};

use tollgate_syntax::tree::{Expr, Statement};
use tollgate_syntax::{SourceFile, Span, TokenKind, parse_with_tokens};

use super::names::Unit;

/// A top-level `let`.
struct Let<'a> {
    /// The names in its pattern.
    names: Vec<&'a str>,
    tokens: Vec<(TokenKind, &'a str)>,
    is_lambda: bool,
}

fn lets(file: &SourceFile) -> Vec<Let<'_>> {
    let (tree, tokens, _) = parse_with_tokens(file);
    let within = |span: Span| {
        let [first, end] =
            [span.start, span.end].map(|offset| tokens.partition_point(|token| token.span.start < offset));
        let is_layout = |kind: TokenKind| {
            kind.is_comment() || matches!(kind, TokenKind::LineEnd | TokenKind::Semicolon | TokenKind::Comma)
        };
        let text = |span: Span| &file.text()[(span.start - file.start()) as usize..(span.end - file.start()) as usize];
        tokens[first..end]
            .iter()
            .filter(move |token| !is_layout(token.kind))
            .map(move |token| (token.kind, text(token.span)))
    };
    let declaration = |statement: &Statement| {
        let (pattern, value) = match *statement {
            Statement::Let { mutable: false, pattern, value } => (tree.pattern_span(pattern), value),
            Statement::LazyLet { name, value } => (name.span, value),
            _ => return None,
        };
        Some(Let {
            names: within(pattern).filter(|token| token.0 == TokenKind::Name).map(|token| token.1).collect(),
            tokens: within(pattern.to(tree.span(value))).collect(),
            is_lambda: matches!(tree[value], Expr::Lambda { .. }),
        })
    };
    tree.top.statements.iter().filter_map(declaration).collect()
}

/// The module and the name of each `let` of the new version that must take its new value.
pub(super) fn edited<'a>(old: &[Unit<'_>], new: &[Unit<'a>]) -> BTreeSet<(Option<&'a str>, &'a str)> {
    let (mut edited, mut in_modules) = (BTreeSet::new(), BTreeSet::new());
    for unit in new {
        let before = old.iter().find(|old| old.module == unit.module).map(|old| lets(old.file)).unwrap_or_default();
        let before: BTreeSet<_> = before.iter().map(|old| texts(&old.tokens)).collect();
        let mut own = BTreeMap::new();
        for declaration in lets(unit.file) {
            let tokens = &declaration.tokens;
            let names_an_edit =
                |at: usize| match (at.checked_sub(1).map(|at| tokens[at].0), tokens[at], tokens.get(at + 1)) {
                    (_, (TokenKind::Name, _), Some((TokenKind::Colon, _))) => false,
                    (Some(TokenKind::Dot), (TokenKind::Name, name), _) => in_modules.contains(name),
                    (_, (TokenKind::Name, name), _) => own.get(name) == Some(&true),
                    _ => false,
                };
            // A function's new code is no reason to build anew what it once built.
            let is_edited =
                !declaration.is_lambda && (!before.contains(&texts(tokens)) || (0..tokens.len()).any(names_an_edit));
            own.extend(declaration.names.iter().map(|&name| (name, is_edited)));
        }
        let names = own.iter().filter(|&(_, &is_edited)| is_edited).map(|(&name, _)| name);
        in_modules.extend(names.clone());
        edited.extend(names.map(|name| (unit.module, name)));
    }
    edited
}

fn texts<'a>(tokens: &[(TokenKind, &'a str)]) -> Vec<&'a str> {
    tokens.iter().map(|token| token.1).collect()
}
