//! Expressions. Every rule that can hold itself goes through `nested`; every other chain is a loop.

use chumsky::pratt::{infix, left};
use chumsky::prelude::*;

use super::builder::Build;
use super::pattern::{key, literal, shorthand};
use super::rule::{
    Cursor, Parses, Rule, Taken, ahead, before, closer, comma_list, expect, missing, name, nested, opened,
    statement_list, token, token_where,
};
use super::statement::{Rules, action};
use crate::Span;
use crate::explain::Expected;
use crate::token::{Kind, Token};
use crate::tree::{Arm, Entry, Expr, ExprId, Item, Literal, Name, PatternId, Piece, Step, StepKind, UnaryOperator};

pub(super) fn expression<'src>(pattern: Rule<'src, PatternId>, block: Rule<'src, ExprId>) -> Rule<'src, ExprId> {
    recursive(|expression| {
        let rules = Rules::new(expression.boxed(), pattern, block);
        // `??` groups to the right, but it is associative, so its operands are gathered from the left like the rest.
        let level = |precedence| {
            let operator = token_where(move |kind| kind.precedence() == Some(precedence));
            infix(left(precedence), operator, |lhs, operator, rhs, extra: &mut Taken<'src, '_>| {
                extra.state().binary(lhs, operator, rhs)
            })
        };
        operand(&rules).pratt((0..Kind::POWER_PRECEDENCE).map(level).collect::<Vec<_>>())
    })
    .boxed()
}

/// All that binds tighter than `*`, and the forms that take all that follows.
fn operand<'src>(rules: &Rules<'src>) -> Rule<'src, ExprId> {
    let body = no_lone_name().ignore_then(action(rules)).boxed();
    recursive(|operand| {
        let operand = nested(operand.boxed());
        let power = chain(rules, body.clone()).then(token(Kind::StarStar).then(operand.clone()).or_not()).map_with(
            |(base, exponent), extra| match exponent {
                Some((operator, exponent)) => extra.state().binary(base, operator, exponent),
                None => base,
            },
        );
        let number = literal().map(Expr::Literal).boxed();
        let negative_number = before(is_negative_number).ignore_then(nested_sign(number));
        let prefixed = token_where(|kind| matches!(kind, Kind::Minus | Kind::Bang | Kind::Tilde)).then(operand).map(
            |(token, operand)| {
                let operator = match token.kind {
                    Kind::Minus => UnaryOperator::Negate,
                    Kind::Bang => UnaryOperator::Not,
                    _ => UnaryOperator::Complement,
                };
                Expr::Unary { operator, at: token.span, operand }
            },
        );
        let others =
            choice((negative_number, prefixed, open_ended(rules, body), missing(Expected::Expression).to(Expr::Error)));
        let is_unsigned = |tokens: &[Token]| tokens.first().is_some_and(|token| token.kind != Kind::Minus);
        before(is_unsigned).ignore_then(power).or(others.map_with(|expr, extra| extra.expr(expr)).boxed())
    })
    .boxed()
}

/// A sign counts towards the nesting limit even when it is part of a number.
fn nested_sign<'src>(number: Rule<'src, Expr>) -> impl Parses<'src, Expr> {
    token(Kind::Minus).then(nested(empty().boxed())).rewind().ignore_then(number)
}

fn is_negative_number(tokens: &[Token]) -> bool {
    let [sign, number, next, ..] = tokens else { return false };
    sign.kind == Kind::Minus && number.kind == Kind::Number && next.kind != Kind::StarStar && !starts_step(next.kind)
}

fn starts_step(kind: Kind) -> bool {
    matches!(kind, Kind::Dot | Kind::QuestionDot | Kind::ParenOpen | Kind::BracketOpen)
}

fn no_lone_name<'src>() -> impl Parses<'src, ()> {
    custom(|cursor: &mut Cursor<'src, '_>| {
        let following = ahead(cursor);
        cursor.state().refuse_lone_name(following);
        Ok(())
    })
}

/// Lambdas, thunks and jumps.
fn open_ended<'src>(rules: &Rules<'src>, body: Rule<'src, ExprId>) -> Rule<'src, Expr> {
    let lone = token(Kind::LoneParameter).map_with(|token, extra| vec![extra.state().binding(token)]);
    let lambda = lone
        .or(token(Kind::ParametersOpen).ignore_then(rules.parameters.clone()))
        .then_ignore(expect(Kind::Arrow, Expected::Arrow))
        .then(nested(body))
        .map(|(parameters, body)| Expr::Lambda { parameters, body });
    let thunk = token(Kind::Lazy).ignore_then(no_lone_name()).ignore_then(rules.deeper.clone()).map(Expr::Lazy);
    let throw = token(Kind::Throw).then(rules.deeper.clone()).map(|(at, value)| Expr::Throw { at: at.span, value });
    let has_value = |tokens: &[Token]| {
        tokens
            .first()
            .is_some_and(|next| !next.kind.closes() && !next.kind.ends_statement() && next.kind != Kind::Comma)
    };
    let value = before(has_value).ignore_then(rules.deeper.clone()).or_not();
    let leave = token(Kind::Return).ignore_then(value).map(Expr::Return);
    choice((lambda, thunk, throw, leave, token(Kind::Break).to(Expr::Break), token(Kind::Continue).to(Expr::Continue)))
        .boxed()
}

fn chain<'src>(rules: &Rules<'src>, arm_body: Rule<'src, ExprId>) -> Rule<'src, ExprId> {
    let variable = token(Kind::Name).map_with(|token, extra| Expr::Name(extra.state().name(token).symbol));
    let group =
        token(Kind::ParenOpen).ignore_then(rules.deeper.clone()).then_ignore(closer(Expected::Paren)).map(Expr::Group);
    let compound = choice([
        group.boxed(),
        list(rules),
        map(rules),
        format(rules),
        conditional(rules),
        matching(rules, arm_body),
        attempt(rules),
    ]);
    let block = before(|tokens| tokens.first().is_some_and(|token| token.kind == Kind::BlockOpen))
        .ignore_then(rules.block.clone());
    let head = choice((variable, literal().map(Expr::Literal), compound)).map_with(|expr, extra| extra.expr(expr));
    let steps = before(|tokens| tokens.first().is_some_and(|token| starts_step(token.kind))).ignore_then(step(rules));
    head.or(block)
        .then(steps.repeated().collect::<Vec<_>>())
        .map_with(|(head, steps), extra| {
            if steps.is_empty() {
                head
            } else {
                let steps = extra.state().fitted(steps);
                extra.expr(Expr::Chain { head, steps })
            }
        })
        .boxed()
}

fn step<'src>(rules: &Rules<'src>) -> Rule<'src, Step> {
    let arguments = token(Kind::ParenOpen).ignore_then(comma_list(rules.expression.clone(), Expected::CommaOrParen));
    let member = name(Expected::Field).then(arguments.clone().or_not()).map(|(Name { symbol, span }, arguments)| {
        let kind = arguments.map_or(StepKind::Field(symbol), |arguments| StepKind::Method(symbol, arguments));
        Step { kind, optional: false, span }
    });
    let member = member.boxed();
    let index = bracketed(rules)
        .map_with(|index, extra| Step { kind: StepKind::Index(index), optional: false, span: extra.covered() })
        .boxed();
    let call = arguments.map_with(|arguments, extra| Step {
        kind: StepKind::Call(arguments),
        optional: false,
        span: extra.covered(),
    });
    let optional = token(Kind::QuestionDot).ignore_then(index.clone().or(member.clone()));
    choice((token(Kind::Dot).ignore_then(member), call, index, optional.map(|step| Step { optional: true, ..step })))
        .boxed()
}

/// `[e]`, as an index or a key.
fn bracketed<'src>(rules: &Rules<'src>) -> impl Parses<'src, ExprId> + use<'src> {
    token(Kind::BracketOpen).ignore_then(rules.deeper.clone()).then_ignore(closer(Expected::Bracket))
}

fn list<'src>(rules: &Rules<'src>) -> Rule<'src, Expr> {
    let spread = token(Kind::Ellipsis).ignore_then(rules.expression.clone()).map(Item::Spread);
    let item = spread.or(rules.expression.clone().map(Item::One)).boxed();
    token(Kind::BracketOpen).ignore_then(comma_list(item, Expected::CommaOrBracket)).map(Expr::List).boxed()
}

fn map<'src>(rules: &Rules<'src>) -> Rule<'src, Expr> {
    let spread = token(Kind::Ellipsis).ignore_then(rules.expression.clone()).map(Entry::Spread);
    let short = shorthand().map_with(|token, extra| {
        let symbol = extra.state().name(token).symbol;
        Entry::Pair { key: extra.expr(Expr::Literal(Literal::String(symbol))), value: extra.expr(Expr::Name(symbol)) }
    });
    let pair = bracketed(rules)
        .or(key().map_with(|key, extra| extra.expr(Expr::Literal(key))))
        .then_ignore(expect(Kind::Colon, Expected::Colon))
        .then(rules.expression.clone())
        .map(|(key, value)| Entry::Pair { key, value });
    let entry = choice((spread, short, pair)).boxed();
    token(Kind::MapOpen).ignore_then(comma_list(entry, Expected::CommaOrBrace)).map(Expr::Map).boxed()
}

fn format<'src>(rules: &Rules<'src>) -> Rule<'src, Expr> {
    let text = token(Kind::FormatText).map_with(|token, extra| Piece::Text(extra.state().string(token)));
    let format = token(Kind::FormatSpec).map_with(|token, extra| {
        extra.state().name(Token { span: Span { start: token.span.start + 1, ..token.span }, ..token })
    });
    let hole = token(Kind::HoleOpen)
        .ignore_then(rules.deeper.clone())
        .then(format.or_not())
        .then_ignore(closer(Expected::HoleEnd))
        .map(|(value, format)| Piece::Hole { value, format });
    let pieces = text.or(hole).repeated().collect();
    token(Kind::FormatOpen).ignore_then(pieces).then_ignore(closer(Expected::HoleEnd)).map(Expr::Format).boxed()
}

fn conditional<'src>(rules: &Rules<'src>) -> Rule<'src, Expr> {
    let branch = token(Kind::If).ignore_then(rules.deeper.clone()).then(rules.block.clone());
    let otherwise = token(Kind::Else).ignore_then(rules.block.clone());
    branch
        .separated_by(token(Kind::Else))
        .at_least(1)
        .collect()
        .then(otherwise.or_not())
        .map(|(branches, otherwise)| Expr::If { branches, otherwise })
        .boxed()
}

fn matching<'src>(rules: &Rules<'src>, body: Rule<'src, ExprId>) -> Rule<'src, Expr> {
    let arm = (rules.pattern.clone())
        .then(token(Kind::If).ignore_then(rules.expression.clone()).or_not())
        .then_ignore(expect(Kind::Arrow, Expected::Arrow))
        .then(body)
        .map(|((pattern, guard), body)| Arm { pattern, guard, body });
    let arms = statement_list(arm.boxed(), |kind| matches!(kind, Kind::Comma | Kind::LineEnd), Expected::ArmEnd);
    token(Kind::Match)
        .then(rules.deeper.clone())
        .then(opened(Kind::BlockOpen, Expected::Body, nested(arms)))
        .map(|((at, subject), arms)| Expr::Match { at: at.span, subject, arms: arms.unwrap_or_default() })
        .boxed()
}

fn attempt<'src>(rules: &Rules<'src>) -> Rule<'src, Expr> {
    let binding = token(Kind::Name).map_with(|token, extra| extra.state().binding(token));
    token(Kind::Try)
        .then(rules.block.clone())
        .then_ignore(expect(Kind::Catch, Expected::Catch))
        .then(binding.or_not())
        .then(rules.block.clone())
        .map(|(((at, body), binding), handler)| Expr::Try { at: at.span, body, binding, handler })
        .boxed()
}
