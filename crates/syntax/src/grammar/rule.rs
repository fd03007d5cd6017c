//! The parts that every rule is made of: tokens, expectations, brackets, the nesting limit and recovery.
//!
//! Chumsky's own errors are empty. What went wrong is kept in the [`Builder`], which costs a correct script nothing.

use chumsky::extra::{Full, SimpleState};
use chumsky::input::{InputRef, MapExtra};
use chumsky::prelude::*;

use super::MOST_NESTING;
use super::builder::Builder;
use crate::explain::Expected;
use crate::token::{Kind, Token};
use crate::tree::Name;

pub(super) type Tokens<'src> = &'src [Token];
pub(super) type Extra<'src> = Full<EmptyErr, SimpleState<Builder<'src>>, ()>;
pub(super) type Cursor<'src, 'parse> = InputRef<'src, 'parse, Tokens<'src>, Extra<'src>>;
pub(super) type Taken<'src, 'parse> = MapExtra<'src, 'parse, Tokens<'src>, Extra<'src>>;

/// A rule whose type is erased, which keeps the crate quick to build.
pub(super) type Rule<'src, T> = Boxed<'src, 'src, Tokens<'src>, T, Extra<'src>>;

/// Any parser of tokens.
pub(super) trait Parses<'src, T>: Parser<'src, Tokens<'src>, T, Extra<'src>> + Clone + 'src {}

impl<'src, T, P: Parser<'src, Tokens<'src>, T, Extra<'src>> + Clone + 'src> Parses<'src, T> for P {}

/// Up to this depth the stack is not measured, since the first measurement on a thread can take longer than a parse.
const SHALLOW: usize = 8;
/// Well above what one level of nesting takes in a debug build.
const STACK_RESERVE: usize = 256 << 10;
const STACK_SEGMENT: usize = 2 << 20;

fn position(cursor: &Cursor<'_, '_>) -> usize {
    *cursor.cursor().inner()
}

/// The tokens from here on; none while a failure waits to be reported.
#[inline]
pub(super) fn ahead<'src>(cursor: &mut Cursor<'src, '_>) -> &'src [Token] {
    let position = position(cursor);
    cursor.state().ahead(position)
}

#[inline]
fn take(cursor: &mut Cursor<'_, '_>, wanted: impl Fn(Kind) -> bool) -> Result<Token, EmptyErr> {
    let token = *ahead(cursor).first().filter(|token| wanted(token.kind)).ok_or(EmptyErr::default())?;
    cursor.skip();
    Ok(token)
}

#[cold]
pub(super) fn fail(cursor: &mut Cursor<'_, '_>, expected: Expected) -> EmptyErr {
    let position = position(cursor);
    cursor.state().fail(position, expected);
    EmptyErr::default()
}

/// A token that may be absent.
pub(super) fn token<'src>(kind: Kind) -> impl Parses<'src, Token> {
    token_where(move |found| found == kind)
}

pub(super) fn token_where<'src>(wanted: impl Fn(Kind) -> bool + Copy + 'src) -> impl Parses<'src, Token> {
    custom(move |cursor| take(cursor, wanted))
}

/// Succeeds, and takes nothing, if the tokens ahead pass a test.
pub(super) fn before<'src>(test: fn(&[Token]) -> bool) -> impl Parses<'src, ()> {
    custom(move |cursor| if test(ahead(cursor)) { Ok(()) } else { Err(EmptyErr::default()) })
}

/// A token that must be there.
pub(super) fn expect<'src>(kind: Kind, expected: Expected) -> impl Parses<'src, Token> {
    custom(move |cursor| take(cursor, |found| found == kind).map_err(|_| fail(cursor, expected)))
}

/// The last of a choice that must be made.
pub(super) fn missing<'src, T: 'src>(expected: Expected) -> impl Parses<'src, T> {
    custom(move |cursor| Err(fail(cursor, expected)))
}

/// A name that must be there.
pub(super) fn name<'src>(expected: Expected) -> impl Parses<'src, Name> {
    expect(Kind::Name, expected).map_with(|token, extra| extra.state().name(token))
}

/// The end of a bracket. The lexer has seen to it that it is of the right kind.
pub(super) fn closer<'src>() -> impl Parses<'src, Token> {
    token_where(Kind::closes)
}

/// Parses one level deeper. The token just before is the one that is blamed for going too deep.
pub(super) fn nested<'src, T: 'src>(inner: Rule<'src, T>) -> impl Parses<'src, T> {
    custom(move |cursor: &mut Cursor<'src, '_>| {
        let depth = cursor.state().depth;
        if depth == MOST_NESTING {
            let position = position(cursor);
            cursor.state().too_deep(position - 1);
            return Err(EmptyErr::default());
        }
        cursor.state().depth = depth + 1;
        let result = if depth < SHALLOW {
            cursor.parse(&inner)
        } else {
            stacker::maybe_grow(STACK_RESERVE, STACK_SEGMENT, || cursor.parse(&inner))
        };
        cursor.state().depth = depth;
        result
    })
}

fn has_more(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|token| !token.kind.closes())
}

/// Takes a separator, unless a closer makes it needless.
fn separator<'src>(separates: fn(Kind) -> bool, expected: Expected) -> impl Parses<'src, ()> {
    custom(move |cursor| match ahead(cursor).first() {
        Some(token) if token.kind.closes() => Ok(()),
        _ => take(cursor, separates).map(drop).map_err(|_| fail(cursor, expected)),
    })
}

/// What follows an opening bracket: items with commas between, and the closer.
pub(super) fn comma_list<'src, T: 'src>(item: Rule<'src, T>, after_item: Expected) -> Rule<'src, Vec<T>> {
    let item = before(has_more).ignore_then(item).then_ignore(separator(|kind| kind == Kind::Comma, after_item));
    nested(item.repeated().collect().then_ignore(closer()).boxed()).boxed()
}

/// Statements or arms, and the closer. One that fails is reported and left out.
pub(super) fn recovering_list<'src, T: 'src>(
    item: Rule<'src, T>,
    separates: fn(Kind) -> bool,
    after_item: Expected,
) -> Rule<'src, Vec<T>> {
    let skip = custom(move |cursor: &mut Cursor<'src, '_>| {
        let start = position(cursor);
        let length = cursor.state().recover(start, separates).ok_or(EmptyErr::default())?;
        (0..length).for_each(|_| cursor.skip());
        Ok(None)
    });
    let item = item.then_ignore(separator(separates, after_item)).map(Some).recover_with(via_parser(skip));
    let items = before(has_more).ignore_then(item).repeated().collect::<Vec<_>>();
    items
        .map_with(|items, extra| extra.state().fitted(items.into_iter().flatten().collect()))
        .then_ignore(closer())
        .boxed()
}
