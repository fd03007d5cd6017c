//! The parts that every rule is made of: tokens, expectations, brackets, the nesting limit and recovery.
//!
//! Chumsky's own errors are empty. What went wrong is kept in the [`Builder`], which costs a correct script nothing.

use chumsky::extra::{Full, SimpleState};
use chumsky::input::{InputRef, MapExtra};
use chumsky::prelude::*;

use super::MOST_NESTING;
use super::builder::Builder;
use crate::Span;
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

/// How many tokens ahead a stalled rule looks for a keyword or a sign of its own. Unlike a closer, that may not be there,
/// and every open rule would then search the same tokens.
const MOST_SOUGHT: usize = 64;

fn position(cursor: &Cursor<'_, '_>) -> usize {
    *cursor.cursor().inner()
}

/// The tokens from here on; none while the parser is stalled.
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

/// Stalls, and gives the gap in which something is missing.
#[cold]
pub(super) fn fail(cursor: &mut Cursor<'_, '_>, expected: Expected) -> Span {
    let position = position(cursor);
    cursor.state().fail(position, expected);
    cursor.state().gap(position)
}

fn resume_after(cursor: &mut Cursor<'_, '_>, skipped: usize) {
    (0..skipped).for_each(|_| cursor.skip());
    cursor.state().resume();
}

/// Takes a token that must be there, or else the next such in this statement or item. Says whether there was one.
fn demand(cursor: &mut Cursor<'_, '_>, kind: Kind, expected: Expected) -> bool {
    if take(cursor, |found| found == kind).is_ok() {
        return true;
    }
    fail(cursor, expected);
    let (position, builder) = (position(cursor), &*cursor.state());
    // The comma of `for key, value in map` ends no item.
    let ends_item = |token: &Token| token.kind.ends_statement() || token.kind == Kind::Comma && kind != Kind::In;
    let stops = |token: &Token| token.kind == kind || ends_item(token) || builder.starts_next_statement(token);
    let found = builder.seek(position, MOST_SOUGHT, stops).filter(|(_, token)| token.kind == kind);
    found.map(|(distance, _)| resume_after(cursor, distance + 1)).is_some()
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

/// A keyword or a sign that must be there.
pub(super) fn expect<'src>(kind: Kind, expected: Expected) -> impl Parses<'src, bool> {
    custom(move |cursor| Ok(demand(cursor, kind, expected)))
}

/// An opening bracket that must be there, and if it is, all that `rest` takes after it.
pub(super) fn opened<'src, T: 'src>(
    opener: Kind,
    expected: Expected,
    rest: impl Parses<'src, T>,
) -> impl Parses<'src, Option<T>> {
    custom(
        move |cursor: &mut Cursor<'src, '_>| {
            if demand(cursor, opener, expected) { cursor.parse(&rest).map(Some) } else { Ok(None) }
        },
    )
}

/// The last of a choice that must be made. It gives the gap.
pub(super) fn missing<'src>(expected: Expected) -> impl Parses<'src, Span> {
    custom(move |cursor| Ok(fail(cursor, expected)))
}

/// Stands for a name that is not there.
pub(super) fn missing_name<'src>(expected: Expected) -> impl Parses<'src, Name> {
    missing(expected).map_with(|span, extra| Name { symbol: extra.state().symbol(""), span })
}

/// A name that must be there.
pub(super) fn name<'src>(expected: Expected) -> impl Parses<'src, Name> {
    token(Kind::Name).map_with(|token, extra| extra.state().name(token)).or(missing_name(expected))
}

/// The end of a bracket, which must come next. The lexer has seen to it that there is one, and of the right kind.
pub(super) fn closer<'src>(expected: Expected) -> impl Parses<'src, ()> {
    custom(move |cursor: &mut Cursor<'src, '_>| {
        if take(cursor, Kind::closes).is_err() {
            fail(cursor, expected);
            let position = position(cursor);
            let found = cursor.state().seek(position, usize::MAX, |_| false);
            resume_after(cursor, found.map_or(0, |(distance, _)| distance + 1));
        }
        Ok(())
    })
}

/// Parses one level deeper. The token just before is the one that is blamed for going too deep.
pub(super) fn nested<'src, T: 'src>(inner: Rule<'src, T>) -> impl Parses<'src, T> {
    custom(move |cursor: &mut Cursor<'src, '_>| {
        let (position, depth, outer) = (position(cursor), cursor.state().depth, cursor.state().level);
        let level = outer.within(position);
        if depth >= MOST_NESTING || level.lacks_stack(depth, &mut cursor.state().heaviest) {
            // Stalled, the inner rule takes no token that would lead deeper.
            cursor.state().too_deep(position - 1, depth);
        }
        cursor.state().level = level;
        cursor.state().depth = depth + 1;
        let result = if depth < SHALLOW {
            cursor.parse(&inner)
        } else {
            stacker::maybe_grow(STACK_RESERVE, STACK_SEGMENT, || cursor.parse(&inner))
        };
        cursor.state().depth = depth;
        cursor.state().level = outer;
        result
    })
}

fn has_more(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|token| !token.kind.closes())
}

/// Takes a separator, unless a closer makes it needless. After a failure, it skips to the next item.
fn separator<'src>(separates: fn(Kind) -> bool, expected: Expected) -> impl Parses<'src, ()> {
    custom(move |cursor: &mut Cursor<'src, '_>| {
        if ahead(cursor).first().is_some_and(|token| token.kind.closes()) || take(cursor, separates).is_ok() {
            return Ok(());
        }
        fail(cursor, expected);
        let (position, builder) = (position(cursor), &*cursor.state());
        let has_statements = separates(Kind::Semicolon);
        let stops = |token: &Token| separates(token.kind) || has_statements && builder.starts_next_statement(token);
        let found = builder.seek(position, usize::MAX, stops);
        resume_after(cursor, found.map_or(0, |(distance, token)| distance + usize::from(separates(token.kind))));
        Ok(())
    })
}

/// What follows an opening bracket: items with commas between, and the closer.
pub(super) fn comma_list<'src, T: 'src>(item: Rule<'src, T>, after_item: Expected) -> Rule<'src, Vec<T>> {
    let item = before(has_more).ignore_then(item).then_ignore(separator(|kind| kind == Kind::Comma, after_item));
    nested(item.repeated().collect().then_ignore(closer(after_item)).boxed()).boxed()
}

/// Statements or arms, and the closer. Each may report one failure.
pub(super) fn statement_list<'src, T: 'src>(
    item: Rule<'src, T>,
    separates: fn(Kind) -> bool,
    after_item: Expected,
) -> Rule<'src, Vec<T>> {
    let begin = custom(|cursor: &mut Cursor<'src, '_>| {
        let start = position(cursor);
        if has_more(ahead(cursor)) { Ok(cursor.state().begin(start)) } else { Err(EmptyErr::default()) }
    });
    let item = begin.then(item).then_ignore(separator(separates, after_item)).map_with(|(outer, item), extra| {
        let end = extra.span().end;
        extra.state().end(outer, end);
        item
    });
    let items = item.repeated().collect::<Vec<_>>();
    items.map_with(|items, extra| extra.state().fitted(items)).then_ignore(closer(after_item)).boxed()
}
