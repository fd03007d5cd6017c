//! Statements and blocks, and the knot that ties them to expressions.
//!
//! Rules refer to themselves only through `recursive`, whose references are weak, so a parser frees itself.

use chumsky::prelude::*;

use super::builder::Build;
use super::expression::expression;
use super::pattern::pattern;
use super::rule::{
    Cursor, Rule, ahead, comma_list, expect, fail, missing, missing_name, name, nested, opened, statement_list, token,
    token_where,
};
use crate::explain::Expected;
use crate::token::Kind;
use crate::tree::{Block, Expr, ExprId, Function, Name, PatternId, Statement};

/// The rules that many others are built from.
pub(super) struct Rules<'src> {
    pub expression: Rule<'src, ExprId>,
    /// An expression that counts towards the nesting limit.
    pub deeper: Rule<'src, ExprId>,
    pub pattern: Rule<'src, PatternId>,
    /// What follows the `(` of a function or a lambda.
    pub parameters: Rule<'src, Vec<PatternId>>,
    pub block: Rule<'src, ExprId>,
}

impl<'src> Rules<'src> {
    pub fn new(expression: Rule<'src, ExprId>, pattern: Rule<'src, PatternId>, block: Rule<'src, ExprId>) -> Self {
        let deeper = nested(expression.clone()).boxed();
        let parameters = comma_list(pattern.clone(), Expected::CommaOrParen);
        Self { expression, deeper, pattern, parameters, block }
    }
}

/// Statements up to the end of the file.
pub(super) fn file<'src>() -> Rule<'src, Vec<Statement>> {
    recursive(|statements| {
        let block = opened(Kind::BlockOpen, Expected::Body, nested(statements.boxed()))
            .map_with(|statements, extra| {
                let span = extra.covered();
                extra.expr(statements.map_or(Expr::Error, |statements| Expr::Block(Block { statements, span })))
            })
            .boxed();
        let pattern = pattern();
        let rules = Rules::new(expression(pattern.clone(), block.clone()), pattern, block);
        statement_list(statement(&rules), Kind::ends_statement, Expected::StatementEnd)
    })
    .boxed()
}

fn statement<'src>(rules: &Rules<'src>) -> Rule<'src, Statement> {
    let binding = token_where(|kind| matches!(kind, Kind::Let | Kind::Var))
        .then(rules.pattern.clone())
        .then_ignore(expect(Kind::Assign, Expected::Value))
        .then(rules.expression.clone())
        .map(|((keyword, pattern), value)| Statement::Let { mutable: keyword.kind == Kind::Var, pattern, value });
    let lazy_binding = token(Kind::Lazy)
        .ignore_then(token(Kind::Let))
        .ignore_then(name(Expected::Name))
        .then_ignore(expect(Kind::Assign, Expected::Value))
        .then(rules.deeper.clone())
        .map(|(name, value)| Statement::LazyLet { name, value });
    let function = token(Kind::Fn)
        .ignore_then(name(Expected::FunctionName))
        .then(opened(Kind::ParenOpen, Expected::Parameters, rules.parameters.clone()))
        .then(rules.block.clone())
        .map(|((name, parameters), body)| Function { name, parameters: parameters.unwrap_or_default(), body })
        .boxed();
    choice([
        binding.boxed(),
        lazy_binding.boxed(),
        function.clone().map(Statement::Function).boxed(),
        structure(function),
        import(),
        action(rules).map(Statement::Expr).boxed(),
    ])
    .boxed()
}

fn structure<'src>(function: Rule<'src, Function>) -> Rule<'src, Statement> {
    let method = function.map(Some).or(missing(Expected::Method).map(|_| None)).boxed();
    let methods = statement_list(method, Kind::ends_statement, Expected::StatementEnd);
    let fields = comma_list(name(Expected::Name).boxed(), Expected::CommaOrParen);
    token(Kind::Struct)
        .ignore_then(name(Expected::Name))
        .then(opened(Kind::ParenOpen, Expected::Fields, fields))
        .then(token(Kind::BlockOpen).ignore_then(nested(methods)).or_not())
        .map(|((name, fields), methods)| Statement::Struct {
            name,
            fields: fields.unwrap_or_default(),
            methods: methods.into_iter().flatten().flatten().collect(),
        })
        .boxed()
}

fn import<'src>() -> Rule<'src, Statement> {
    let path = token_where(|kind| matches!(kind, Kind::String | Kind::RawString))
        .map_with(|token, extra| Name { symbol: extra.state().string(token), span: token.span });
    // `as` is an ordinary name everywhere else.
    let word_as = custom(|cursor: &mut Cursor<'src, '_>| match ahead(cursor).first() {
        Some(token) if cursor.state().text.under(token.span) == "as" => {
            cursor.skip();
            Ok(())
        }
        _ => {
            fail(cursor, Expected::As);
            Ok(())
        }
    });
    token(Kind::Import)
        .ignore_then(path.or(missing_name(Expected::Path)))
        .then_ignore(word_as)
        .then(name(Expected::Name))
        .map(|(path, alias)| Statement::Import { path, alias })
        .boxed()
}

/// An expression, an assignment or a loop: a statement, or the body of a lambda or an arm.
pub(super) fn action<'src>(rules: &Rules<'src>) -> Rule<'src, ExprId> {
    let repeat = token(Kind::While)
        .then(rules.deeper.clone())
        .then(rules.block.clone())
        .map(|((at, condition), body)| Expr::While { at: at.span, condition, body });
    let walk = token(Kind::For)
        .then(rules.pattern.clone())
        .then_ignore(expect(Kind::In, Expected::In))
        .then(rules.deeper.clone())
        .then(rules.block.clone())
        .map(|(((at, pattern), source), body)| Expr::For { at: at.span, pattern, source, body });
    let assigned = token_where(Kind::assigns).then(rules.expression.clone());
    let plain = rules.expression.clone().then(assigned.or_not()).map_with(|(place, assigned), extra| {
        let Some((operator, value)) = assigned else { return place };
        let assignment = extra.state().assignment(place, operator, value);
        extra.expr(assignment)
    });
    repeat.or(walk).map_with(|expr, extra| extra.expr(expr)).or(plain).boxed()
}
