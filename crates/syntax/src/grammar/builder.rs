//! The parser's state: the tree so far, the errors so far, and the checks that need no more than one node.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};

use super::rule::Taken;
use super::{MOST_ERRORS, MOST_NESTING};
use crate::explain::{Expected, Failure, clip};
use crate::layout::needs_more;
use crate::literal::{self, Flaw};
use crate::token::{Kind, Text, Token};
use crate::tree::{
    BinaryOperator, Block, Expr, ExprId, Literal, Name, Pattern, PatternId, Step, StepKind, Symbol, Tree,
};
use crate::{Diagnostic, Span};

/// With more tokens than this, a tree's memory matters more than the time that it takes to trim it.
const LONG_TEXT_TOKENS: usize = 1 << 15;

#[derive(Clone, Copy)]
enum Progress {
    Parsing,
    /// The token at this index does not fit, and that has yet to be reported.
    Failed(usize, Expected),
    GivenUp,
}

pub(super) struct Builder<'src> {
    pub text: Text<'src>,
    pub tree: Tree,
    pub depth: usize,
    /// Whether the first error is that the text ends in a statement that would go on past a line's end.
    pub cut_short: bool,
    tokens: &'src [Token],
    symbols: HashMap<Cow<'src, str>, Symbol>,
    errors: Vec<Diagnostic>,
    progress: Progress,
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
        let tokens = self.state().tokens;
        tokens[taken.start].span.to(tokens[taken.end - 1].span)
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
        let symbols = HashMap::with_capacity(tokens.len().min(1024) / 4);
        Self {
            text,
            tree,
            depth: 0,
            cut_short: false,
            tokens,
            symbols,
            errors: Vec::new(),
            progress: Progress::Parsing,
        }
    }

    pub fn finish(mut self, top: Block, errors: &mut Vec<Diagnostic>) -> Tree {
        let mut symbols = vec![Box::default(); self.symbols.len()];
        for (spelling, symbol) in self.symbols {
            symbols[symbol.0 as usize] = spelling.into();
        }
        errors.append(&mut self.errors);
        Tree { top, symbols, ..self.tree }
    }

    #[inline]
    pub fn ahead(&self, position: usize) -> &'src [Token] {
        if matches!(self.progress, Progress::Parsing) { &self.tokens[position..] } else { &[] }
    }

    /// Reports an error that parsing can go straight on from.
    pub fn report(&mut self, error: Diagnostic) {
        if matches!(self.progress, Progress::Parsing) {
            self.errors.push(error);
            if self.errors.len() == MOST_ERRORS {
                self.progress = Progress::GivenUp;
            }
        }
    }

    pub fn fail(&mut self, position: usize, expected: Expected) {
        if matches!(self.progress, Progress::Parsing) {
            self.progress = Progress::Failed(position, expected);
        }
    }

    pub fn too_deep(&mut self, position: usize) {
        let span = self.tokens[position].span;
        let error = Diagnostic::error(span, format!("the source nests more than {MOST_NESTING} deep"))
            .with_label(span, format!("this opens level {}", MOST_NESTING + 1))
            .with_help("give the inner parts names with `let` or `fn`");
        self.report(error);
        self.progress = Progress::GivenUp;
    }

    /// Reports the failure of the statement or arm at `start`, and says how many tokens to skip to reach the next.
    pub fn recover(&mut self, start: usize, separates: fn(Kind) -> bool) -> Option<usize> {
        let Progress::Failed(at, expected) = self.progress else { return None };
        self.progress = Progress::Parsing;
        self.cut_short = self.errors.is_empty()
            && self.tokens[at].kind == Kind::EndOfFile
            && (matches!(expected, Expected::Body | Expected::Catch) || needs_more(self.tokens[at - 1].kind));
        self.report(Failure { text: self.text, tokens: self.tokens, start, at, expected }.explain());
        let mut depth = 0_usize;
        for (length, token) in self.tokens[start..].iter().enumerate() {
            match token.kind {
                kind if kind.opens() => depth += 1,
                kind if kind.closes() && depth == 0 => return Some(length),
                kind if kind.closes() => depth -= 1,
                kind if separates(kind) && depth == 0 => return Some(length + 1),
                _ => {}
            }
        }
        None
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
        let inside = |prefix| Span { start: span.start + prefix, end: span.end - 1 };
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
                if compares(first) && binary_operator(kind).is_some_and(compares) =>
            {
                let error = Diagnostic::error(at, "comparisons do not chain")
                    .with_label(first_at, "the first comparison")
                    .with_label(at, "the second")
                    .with_help("join them with `&&`, as in `a < b && b < c`, or put one in parentheses");
                self.report(error);
                Expr::Error
            }
            (kind, _) => binary_operator(kind).map_or(Expr::Error, |operator| Expr::Binary { operator, at, lhs, rhs }),
        };
        self.expr(expr, span)
    }

    pub fn assignment(&mut self, place: ExprId, operator: Token, value: ExprId) -> Expr {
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
            Expr::Name(_) | Expr::Chain { .. } => {
                return Expr::Assign { operator: binary_operator(operator.kind), at: operator.span, place, value };
            }
            _ => "a place is a variable, `a.b` or `a[i]`; to compare, write `==`",
        };
        self.report(Diagnostic::error(self.tree.span(place), "this cannot be assigned to").with_help(help));
        Expr::Error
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
