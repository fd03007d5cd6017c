//! The check that formatting kept a script as it was.
//!
//! A line end or a comma can change how the same tokens are parsed, so the shape of the tree is compared too.

use std::mem::{Discriminant, discriminant};

use tollgate_syntax::tree::{Expr, Tree};
use tollgate_syntax::{SourceMap, Token, TokenKind, parse_with_tokens};

/// All of a script that formatting must not change.
#[derive(PartialEq)]
pub(crate) struct Outline<'a> {
    code: Vec<&'a str>,
    /// Line by line, without their indentation.
    comments: Vec<&'a str>,
    statements: usize,
    /// Each expression's kind and how many parts it has, in the order in which the parser made them.
    nodes: Vec<(Discriminant<Expr>, usize)>,
}

impl<'a> Outline<'a> {
    pub(crate) fn of(text: &'a str, tree: &Tree, tokens: &[Token]) -> Self {
        let spelling = |token: &Token| &text[token.span.start as usize..token.span.end as usize];
        let is_code = |kind: TokenKind| !kind.is_comment() && !matches!(kind, TokenKind::Comma | TokenKind::Semicolon);
        Self {
            code: tokens.iter().filter(|token| is_code(token.kind)).map(spelling).collect(),
            comments: tokens
                .iter()
                .filter(|token| token.kind.is_comment())
                .map(spelling)
                .flat_map(str::lines)
                .map(str::trim)
                .collect(),
            statements: tree.top.statements.len(),
            nodes: tree.exprs.iter().map(|(expr, _)| (discriminant(expr), parts(expr))).collect(),
        }
    }

    pub(crate) fn is_that_of(&self, text: &str) -> bool {
        let mut sources = SourceMap::default();
        sources.add("", text).is_ok_and(|id| {
            let file = sources.file(id);
            let (tree, tokens, errors) = parse_with_tokens(file);
            errors.is_empty() && *self == Outline::of(file.text(), &tree, &tokens)
        })
    }
}

fn parts(expr: &Expr) -> usize {
    match expr {
        Expr::Block(block) => block.statements.len(),
        Expr::Chain { steps, .. } => steps.len(),
        Expr::List(items) => items.len(),
        Expr::Map(entries) => entries.len(),
        Expr::Match { arms, .. } => arms.len(),
        _ => 0,
    }
}
