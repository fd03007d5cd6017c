//! Patterns, and the literals that they share with expressions.

use chumsky::prelude::*;

use super::builder::{Build, Builder};
use super::rule::{Cursor, Parses, Rule, ahead, before, comma_list, expect, missing, name, opened, token, token_where};
use crate::explain::{Expected, range_ends};
use crate::token::{Kind, Token};
use crate::tree::{Literal, Pattern, PatternId};
use crate::{Diagnostic, Span};

/// A scalar, with its `-` if it is a number that has one.
pub(super) fn literal<'src>() -> impl Parses<'src, Literal> {
    custom(|cursor: &mut Cursor<'src, '_>| {
        let [first, rest @ ..] = ahead(cursor) else { return Err(EmptyErr::default()) };
        let literal = match (first.kind, rest.first()) {
            (Kind::Null, _) => Literal::Null,
            (Kind::True, _) => Literal::Bool(true),
            (Kind::False, _) => Literal::Bool(false),
            (Kind::String | Kind::RawString, _) => Literal::String(cursor.state().string(*first)),
            (Kind::Number, _) => cursor.state().number(*first, false),
            (Kind::Minus, Some(number)) if number.kind == Kind::Number => {
                cursor.skip();
                cursor.state().number(*number, true)
            }
            _ => return Err(EmptyErr::default()),
        };
        cursor.skip();
        Ok(literal)
    })
}

/// A name with no `:` after it, which in a map is both key and value.
pub(super) fn shorthand<'src>() -> impl Parses<'src, Token> {
    before(|tokens| tokens.get(1).is_some_and(|next| next.kind != Kind::Colon)).ignore_then(token(Kind::Name))
}

/// A key that is written as a name or a literal.
pub(super) fn key<'src>() -> Rule<'src, Literal> {
    let bare = token(Kind::Name).map_with(|token, extra| Literal::String(extra.state().name(token).symbol));
    let scalar = literal().map_with(|key, extra| {
        let span = extra.covered();
        extra.state().key(key, span)
    });
    choice((bare, scalar, missing(Expected::Key).to(Literal::Null))).boxed()
}

pub(super) fn pattern<'src>() -> Rule<'src, PatternId> {
    recursive(|pattern| {
        let pattern = pattern.boxed();
        let starts_struct =
            |tokens: &[Token]| matches!(tokens.get(1).map(|next| next.kind), Some(Kind::ParenOpen | Kind::Dot));
        let structure = before(starts_struct)
            .ignore_then(token(Kind::Name))
            .then(token(Kind::Dot).ignore_then(name(Expected::Name)).or_not())
            .then(opened(Kind::ParenOpen, Expected::Fields, comma_list(pattern.clone(), Expected::CommaOrParen)))
            .map_with(|((first, second), fields), extra| {
                let (first, fields) = (extra.state().name(first), fields.unwrap_or_default());
                extra.pattern(Pattern::Struct { module: second.map(|_| first), name: second.unwrap_or(first), fields })
            });
        let binding = token(Kind::Name).map_with(|token, extra| extra.state().binding(token));
        let single =
            choice((structure, binding, scalar(), list(pattern.clone()), map(pattern), no_pattern(Expected::Pattern)))
                .boxed();
        let others = token(Kind::Bar).ignore_then(single.clone()).repeated().collect::<Vec<_>>();
        single.then(others).map_with(|(first, mut others), extra| {
            if others.is_empty() {
                return first;
            }
            others.insert(0, first);
            check_alternatives(extra.state(), &others);
            extra.pattern(Pattern::Alternatives(others))
        })
    })
    .boxed()
}

/// Stands for a pattern that is not there.
fn no_pattern<'src>(expected: Expected) -> impl Parses<'src, PatternId> {
    missing(expected).map_with(|gap, extra| extra.state().pattern(Pattern::Wildcard, gap))
}

fn check_alternatives(builder: &mut Builder<'_>, alternatives: &[PatternId]) {
    let is_other = |&&id: &&PatternId| !matches!(builder.tree[id], Pattern::Literal(_) | Pattern::Range { .. });
    if let Some(&other) = alternatives.iter().find(is_other) {
        let error = Diagnostic::error(builder.tree.pattern_span(other), "only literals and ranges can be alternatives");
        builder.report(error.with_help("give it an arm of its own, or test it in a guard: `x if x == a || x == b`"));
    }
}

/// A literal or a range.
fn scalar<'src>() -> Rule<'src, PatternId> {
    let dots = token_where(|kind| matches!(kind, Kind::Range | Kind::RangeInclusive));
    let high = dots.then(literal().or(missing(Expected::RangeEnd).to(Literal::Int(0))).map(Some));
    let no_high = token(Kind::Range).then(before(follows_pattern).to(None));
    let no_low = before(starts_with_open_range).ignore_then(high.clone()).map(|rest| (None, Some(rest)));
    let scalar = literal().map(Some).then(no_high.or(high).or_not()).or(no_low).map_with(|(low, rest), extra| {
        let Some((dots, high)) = rest else { return extra.pattern(low.map_or(Pattern::Wildcard, Pattern::Literal)) };
        let is_number = |end: &Literal| matches!(end, Literal::Int(_) | Literal::Float(_) | Literal::Decimal(_));
        if !low.iter().chain(&high).all(is_number) {
            let error = range_ends(extra.covered());
            extra.state().report(error);
        }
        extra.pattern(Pattern::Range { low, high, inclusive: dots.kind == Kind::RangeInclusive })
    });
    scalar.boxed()
}

fn follows_pattern(tokens: &[Token]) -> bool {
    use Kind::{Arrow, Assign, Bar, Comma, If, In};
    tokens.first().is_some_and(|next| next.kind.closes() || matches!(next.kind, Arrow | If | Bar | Comma | Assign | In))
}

/// Without a number after it, `..` is more likely meant as the rest of a list.
fn starts_with_open_range(tokens: &[Token]) -> bool {
    tokens.get(1).is_some_and(|end| matches!(end.kind, Kind::Number | Kind::Minus))
}

fn list<'src>(pattern: Rule<'src, PatternId>) -> Rule<'src, PatternId> {
    let binding = token(Kind::Name).map_with(|token, extra| extra.state().binding(token));
    let rest = token(Kind::Ellipsis)
        .ignore_then(binding.or(no_pattern(Expected::RestName)))
        .map_with(|rest, extra| (rest, Some(extra.covered())));
    let item = rest.or(pattern.map(|pattern| (pattern, None::<Span>))).boxed();
    let list = token(Kind::BracketOpen).ignore_then(comma_list(item, Expected::CommaOrBracket));
    list.map_with(|items, extra| {
        let mut rests = items.iter().filter_map(|&(_, rest)| rest);
        if let (Some(first), Some(second)) = (rests.next(), rests.next()) {
            let error = Diagnostic::error(second, "a list pattern can have only one rest");
            extra.state().report(error.with_label(first, "the first").with_label(second, "the second"));
        }
        let count_before = items.iter().take_while(|(_, rest)| rest.is_none()).count();
        let mut items = items.into_iter().map(|(pattern, _)| pattern);
        let before = items.by_ref().take(count_before).collect();
        extra.pattern(Pattern::List { before, rest: items.next(), after: items.collect() })
    })
    .boxed()
}

fn map<'src>(pattern: Rule<'src, PatternId>) -> Rule<'src, PatternId> {
    let short = shorthand().map_with(|token, extra| {
        let builder = extra.state();
        (Literal::String(builder.name(token).symbol), builder.binding(token))
    });
    let entry = short.or(key().then_ignore(expect(Kind::Colon, Expected::Colon)).then(pattern)).boxed();
    token(Kind::MapOpen)
        .ignore_then(comma_list(entry, Expected::CommaOrBrace))
        .map_with(|entries, extra| extra.pattern(Pattern::Map(entries)))
        .boxed()
}
