//! The parser's state: the tree so far, the errors so far, and the checks that need no more than one node.

use std::borrow::Cow;
use std::ops::Range;

use super::MOST_ERRORS;
use super::rule::Taken;
use crate::explain::{Expected, Failure, clip};
use crate::hashing::HashMap;
use crate::layout::needs_more;
use crate::literal::{self, Flaw};
use crate::stack::Level;
use crate::token::{Kind, Text, Token};
use crate::tree::{
    BinaryOperator, Block, Expr, ExprId, Literal, Name, Pattern, PatternId, Step, StepKind, Symbol, Tree,
};
use crate::{Diagnostic, Span};

/// With more tokens than this, a tree's memory matters more than the time that it takes to trim it.
const LONG_TEXT_TOKENS: usize = 1 << 15;

/// After this many failures the rest of the text is skipped, since each leaves placeholders in the tree.
const MOST_FAILURES: usize = 10_000;

/// The innermost statement or arm.
#[derive(Clone, Copy, Default)]
pub(super) struct Current {
    /// The index of its first token.
    start: usize,
    /// Whether it, or one around it, has failed. Nothing more is then reported, as it may follow from that.
    has_failed: bool,
}

pub(super) struct Builder<'src> {
    pub text: Text<'src>,
    pub tree: Tree,
    pub depth: usize,
    pub level: Level,
    /// The greatest weight of a level for which the stack has had room.
    pub heaviest: usize,
    /// Whether the first error is that the text ends in a statement that would go on past a line's end.
    pub cut_short: bool,
    tokens: &'src [Token],
    symbols: HashMap<Cow<'src, str>, Symbol>,
    errors: Vec<Diagnostic>,
    current: Current,
    is_stalled: bool,
    was_too_deep: bool,
    failures: usize,
    /// The tokens of each statement and arm that has failed, in order and apart.
    damaged: Vec<Range<usize>>,
}

/// Adds a node that covers all that a rule has taken.
pub(super) trait Build {
    fn covered(&mut self) -> Span;
    fn expr(&mut self, expr: Expr) -> ExprId;
    fn pattern(&mut self, pattern: Pattern) -> PatternId;
}

impl Build for Taken<'_, '_> {
    fn covered(&mut self) -> Span {
        let taken = self.span();
        let builder = self.state();
        if taken.start == taken.end {
            return builder.gap(taken.end);
        }
        let last = if builder.is_stalled { builder.gap(taken.end) } else { builder.tokens[taken.end - 1].span };
        builder.tokens[taken.start].span.to(last)
    }

    fn expr(&mut self, expr: Expr) -> ExprId {
        let span = self.covered();
        self.state().expr(expr, span)
    }

    fn pattern(&mut self, pattern: Pattern) -> PatternId {
        let span = self.covered();
        self.state().pattern(pattern, span)
    }
}

impl<'src> Builder<'src> {
    pub fn new(text: Text<'src>, tokens: &'src [Token]) -> Self {
        let tree = Tree { exprs: Vec::with_capacity(tokens.len() / 2), ..Tree::default() };
        let symbols = HashMap::with_capacity_and_hasher(tokens.len().min(1024) / 4, Default::default());
        Self {
            text,
            tree,
            depth: 0,
            level: Level::default(),
            heaviest: 0,
            cut_short: false,
            tokens,
            symbols,
            errors: Vec::new(),
            current: Current::default(),
            is_stalled: false,
            was_too_deep: false,
            failures: 0,
            damaged: Vec::new(),
        }
    }

    pub fn finish(self, top: Block) -> (Tree, Vec<Diagnostic>) {
        let doubtful = (self.failures > 0).then(|| {
            let mut doubtful = vec![self.failures >= MOST_FAILURES; self.symbols.len()];
            let words = self.damaged.iter().flat_map(|tokens| &self.tokens[tokens.clone()]);
            let symbols = words.filter_map(|token| self.symbols.get(self.text.under(token.span)));
            symbols.for_each(|symbol| doubtful[symbol.0 as usize] = true);
            doubtful
        });
        let mut symbols = vec![Box::default(); self.symbols.len()];
        for (spelling, symbol) in self.symbols {
            symbols[symbol.0 as usize] = spelling.into();
        }
        (Tree { top, symbols, doubtful, ..self.tree }, self.errors)
    }

    #[inline]
    pub fn ahead(&self, position: usize) -> &'src [Token] {
        if self.is_stalled { &[] } else { &self.tokens[position..] }
    }

    /// The white space before the token at a position.
    pub fn gap(&self, position: usize) -> Span {
        let next = self.tokens.get(position).filter(|next| next.kind != Kind::EndOfFile);
        let start = position.checked_sub(1).map_or(self.text.start, |last| self.tokens[last].span.end);
        Span { start, end: next.map_or(self.text.end(), |next| next.span.start) }
    }

    fn has_room(&self) -> bool {
        !self.current.has_failed && self.errors.len() < MOST_ERRORS
    }

    /// Reports an error that parsing can go straight on from.
    pub fn report(&mut self, error: Diagnostic) {
        if self.has_room() {
            self.errors.push(error);
        }
    }

    /// Reports that the token at a position does not fit, and stalls.
    pub fn fail(&mut self, at: usize, expected: Expected) {
        if self.has_room() {
            self.cut_short = self.errors.is_empty()
                && self.tokens[at].kind == Kind::EndOfFile
                && (matches!(expected, Expected::Body | Expected::Catch) || needs_more(self.tokens[at - 1].kind));
            let start = self.current.start;
            self.errors.push(Failure { text: self.text, tokens: self.tokens, start, at, expected }.explain());
        }
        self.stall();
    }

    pub fn too_deep(&mut self, position: usize, most: usize) {
        if !std::mem::replace(&mut self.was_too_deep, true) {
            let span = self.tokens[position].span;
            let error = Diagnostic::error(span, format!("the source nests more than {most} deep"))
                .with_label(span, format!("this opens level {}", most + 1))
                .with_help("give the inner parts names with `let` or `fn`");
            self.report(error);
        }
        self.stall();
    }

    fn stall(&mut self) {
        self.failures += usize::from(!self.is_stalled);
        (self.is_stalled, self.current.has_failed) = (true, true);
    }

    pub fn resume(&mut self) {
        self.is_stalled = self.failures >= MOST_FAILURES;
    }

    /// The first token from a position on, outside any inner bracket, that closes the present one or is `wanted`; and
    /// how far off it is. There is none if that is over `most`.
    pub fn seek(&self, position: usize, most: usize, wanted: impl Fn(&Token) -> bool) -> Option<(usize, Token)> {
        let mut depth = 0_usize;
        self.tokens[position..].iter().copied().enumerate().take(most).find(|(_, token)| {
            let is_found = depth == 0 && (token.kind.closes() || wanted(token));
            depth = (depth + usize::from(token.kind.opens())).saturating_sub(usize::from(token.kind.closes()));
            is_found
        })
    }

    /// Whether a token can only be the start of the statement after the present one.
    pub fn starts_next_statement(&self, token: &Token) -> bool {
        token.starts_line && token.kind.declares() && token.span != self.tokens[self.current.start].span
    }

    /// Begins a statement or an arm, and gives the one around it.
    pub fn begin(&mut self, start: usize) -> Current {
        let outer = self.current;
        self.current.start = start;
        outer
    }

    /// Ends a statement or an arm before the token at `end`.
    pub fn end(&mut self, outer: Current, end: usize) {
        let Current { start, has_failed } = std::mem::replace(&mut self.current, outer);
        if has_failed && !outer.has_failed {
            self.damaged.truncate(self.damaged.partition_point(|inner| inner.start < start));
            self.damaged.push(start..end);
        }
        // A parser that has given up reports nothing more.
        self.current.has_failed |= self.is_stalled;
    }

    /// A list for the tree. A vector starts with room for four items, and most lists have one, so in a long text the
    /// rest is given back.
    pub fn fitted<T>(&self, mut items: Vec<T>) -> Vec<T> {
        if self.tokens.len() > LONG_TEXT_TOKENS {
            items.shrink_to_fit();
        }
        items
    }

    pub fn expr(&mut self, expr: Expr, span: Span) -> ExprId {
        self.tree.exprs.push((expr, span));
        ExprId(self.tree.exprs.len() as u32 - 1)
    }

    pub fn pattern(&mut self, pattern: Pattern, span: Span) -> PatternId {
        self.tree.patterns.push((pattern, span));
        PatternId(self.tree.patterns.len() as u32 - 1)
    }

    pub fn symbol(&mut self, spelling: impl Into<Cow<'src, str>>) -> Symbol {
        let next = Symbol(self.symbols.len() as u32);
        *self.symbols.entry(spelling.into()).or_insert(next)
    }

    pub fn name(&mut self, token: Token) -> Name {
        Name { symbol: self.symbol(self.text.under(token.span)), span: token.span }
    }

    /// The pattern that a name stands for.
    pub fn binding(&mut self, token: Token) -> PatternId {
        let pattern = match self.text.under(token.span) {
            "_" => Pattern::Wildcard,
            spelling => Pattern::Bind(self.symbol(spelling)),
        };
        self.pattern(pattern, token.span)
    }

    fn report_flaw(&mut self, spelling: Span, flaw: Flaw) {
        let span =
            Span { start: spelling.start + flaw.bytes.start as u32, end: spelling.start + flaw.bytes.end as u32 };
        self.report(Diagnostic::error(span, flaw.message).with_help(flaw.help));
    }

    pub fn number(&mut self, token: Token, negative: bool) -> Literal {
        literal::number(self.text.under(token.span), negative).unwrap_or_else(|flaw| {
            self.report_flaw(token.span, flaw);
            Literal::Int(0)
        })
    }

    /// The value of a string token, or of an f-string's text.
    pub fn string(&mut self, Token { kind, span, .. }: Token) -> Symbol {
        // In a text with errors, the closing quote may be missing.
        let text = self.text;
        let inside = |prefix: u32| {
            let (opener, rest) = text.under(span).as_bytes().split_at(prefix as usize);
            Span { start: span.start + prefix, end: span.end - u32::from(rest.last() == opener.last()) }
        };
        let spelling = match kind {
            Kind::RawString => return self.symbol(self.text.under(inside(2))),
            Kind::String => inside(1),
            _ => span,
        };
        let value = literal::string(self.text.under(spelling), kind == Kind::FormatText).unwrap_or_else(|flaw| {
            self.report_flaw(spelling, flaw);
            Cow::Borrowed("")
        });
        self.symbol(value)
    }

    /// Checks a literal that stands before a `:`.
    pub fn key(&mut self, key: Literal, span: Span) -> Literal {
        if matches!(key, Literal::Float(_) | Literal::Decimal(_)) {
            let error = Diagnostic::error(span, "a map's key must be null, a bool, an int or a string");
            self.report(error.with_help("put it in quotes to make it a string"));
        }
        key
    }

    pub fn binary(&mut self, lhs: ExprId, operator: Token, rhs: ExprId) -> ExprId {
        let span = self.tree.span(lhs).to(self.tree.span(rhs));
        let at = operator.span;
        let expr = match (operator.kind, &mut self.tree.exprs[lhs.0 as usize]) {
            (Kind::And, (Expr::And(operands), whole))
            | (Kind::Or, (Expr::Or(operands), whole))
            | (Kind::Coalesce, (Expr::Coalesce(operands), whole)) => {
                operands.push(rhs);
                *whole = span;
                return lhs;
            }
            (Kind::And, _) => Expr::And(vec![lhs, rhs]),
            (Kind::Or, _) => Expr::Or(vec![lhs, rhs]),
            (Kind::Coalesce, _) => Expr::Coalesce(vec![lhs, rhs]),
            (kind, &mut (Expr::Binary { operator: first, at: first_at, .. }, _))
                if compares(first)
                    && let Some(operator) = binary_operator(kind).filter(|&second| compares(second)) =>
            {
                let error = Diagnostic::error(at, "comparisons do not chain")
                    .with_label(first_at, "the first comparison")
                    .with_label(at, "the second")
                    .with_help("join them with `&&`, as in `a < b && b < c`, or put one in parentheses");
                self.report(error);
                Expr::Binary { operator, at, lhs, rhs }
            }
            (kind, _) => binary_operator(kind).map_or(Expr::Error, |operator| Expr::Binary { operator, at, lhs, rhs }),
        };
        self.expr(expr, span)
    }

    pub fn assignment(&mut self, place: ExprId, operator: Token, value: ExprId) -> Expr {
        let assignment = Expr::Assign { operator: binary_operator(operator.kind), at: operator.span, place, value };
        let help = match &self.tree[place] {
            Expr::Chain { steps, .. } if steps.iter().any(|step| step.optional) => {
                "a place cannot have `?.` in it: test for null first, and use `.`"
            }
            Expr::Lazy(_) => "to name a thunk, write `lazy let name = value`",
            Expr::List(_) | Expr::Map(_) => "only `let` and `var` take a pattern: assign each variable on its own",
            Expr::Chain { steps, .. }
                if matches!(steps.last(), Some(Step { kind: StepKind::Call(_) | StepKind::Method(..), .. })) =>
            {
                "a call gives a value, not a place; to compare, write `==`"
            }
            Expr::Name(_) | Expr::Chain { .. } => return assignment,
            _ => "a place is a variable, `a.b` or `a[i]`; to compare, write `==`",
        };
        self.report(Diagnostic::error(self.tree.span(place), "this cannot be assigned to").with_help(help));
        // The place may be a pattern that was meant to declare its names.
        self.failures += 1;
        self.current.has_failed = true;
        assignment
    }

    /// Refuses `{name}` as the start of what follows a `=>` or a `lazy`.
    pub fn refuse_lone_name(&mut self, following: &[Token]) {
        if let [open, name, close, ..] = following
            && (open.kind, name.kind, close.kind) == (Kind::MapOpen, Kind::Name, Kind::BraceClose)
        {
            let name = clip(self.text.under(name.span));
            let error = Diagnostic::error(open.span.to(close.span), format!("`{{{name}}}` could be a block or a map"));
            self.report(
                error.with_help(format!("write `{name}` for the value, or `{{{name},}}` for a map that holds it")),
            );
        }
    }
}

fn compares(operator: BinaryOperator) -> bool {
    use BinaryOperator::*;
    matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | In | NotIn)
}

/// The operator that a token applies, alone or as part of an assignment.
fn binary_operator(kind: Kind) -> Option<BinaryOperator> {
    Some(match kind {
        Kind::StarStar => BinaryOperator::Power,
        Kind::Star | Kind::StarAssign => BinaryOperator::Multiply,
        Kind::Slash | Kind::SlashAssign => BinaryOperator::Divide,
        Kind::Percent | Kind::PercentAssign => BinaryOperator::Remainder,
        Kind::Plus | Kind::PlusAssign => BinaryOperator::Add,
        Kind::Minus | Kind::MinusAssign => BinaryOperator::Subtract,
        Kind::ShiftLeft => BinaryOperator::ShiftLeft,
        Kind::ShiftRight => BinaryOperator::ShiftRight,
        Kind::Ampersand => BinaryOperator::BitAnd,
        Kind::Caret => BinaryOperator::BitXor,
        Kind::Bar => BinaryOperator::BitOr,
        Kind::Range => BinaryOperator::Range,
        Kind::RangeInclusive => BinaryOperator::RangeInclusive,
        Kind::Equal => BinaryOperator::Equal,
        Kind::NotEqual => BinaryOperator::NotEqual,
        Kind::Less => BinaryOperator::Less,
        Kind::LessEqual => BinaryOperator::LessEqual,
        Kind::Greater => BinaryOperator::Greater,
        Kind::GreaterEqual => BinaryOperator::GreaterEqual,
        Kind::In => BinaryOperator::In,
        Kind::NotIn => BinaryOperator::NotIn,
        _ => return None,
    })
}
