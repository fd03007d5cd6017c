//! The syntax tree. Nodes live in arenas and name each other by index, so that dropping a tree never recurses.
//!
//! Only the left spine of [`Expr::Binary`] can be deeper than the nesting limit allows: every other chain is a `Vec`.
//!
//! A text with errors has a tree too. What is missing from it is an [`Expr::Error`], a [`Pattern::Wildcard`] or a name
//! with no letters, whose span is the gap where it should stand. What is said below of a node's parts holds only if
//! there was no error.

use std::ops::Index;

use rust_decimal::Decimal;
use smallvec::SmallVec;

use crate::Span;

/// An expression of a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExprId(pub u32);

/// A pattern of a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PatternId(pub u32);

/// A spelling. Within a [`Tree`], equal spellings have equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub u32);

/// One file, parsed.
#[derive(Debug, Default)]
pub struct Tree {
    /// The top-level statements.
    pub top: Block,
    /// Every expression with its whole span, by [`ExprId`].
    pub exprs: Vec<(Expr, Span)>,
    /// Every pattern with its whole span, by [`PatternId`].
    pub patterns: Vec<(Pattern, Span)>,
    /// Every name and string, by [`Symbol`].
    pub symbols: Vec<Box<str>>,
    /// If the parser had to guess, what [`Self::is_doubtful`] says of each symbol.
    pub(crate) doubtful: Option<Vec<bool>>,
}

/// An operator, its place and its right operand.
pub type Link = (BinaryOperator, Span, ExprId);

impl Tree {
    /// Whether the parser skipped nothing and guessed at nothing.
    pub fn is_whole(&self) -> bool {
        self.doubtful.is_none()
    }

    /// Whether a part of the text that could not be parsed may have been meant to declare this name.
    pub fn is_doubtful(&self, symbol: Symbol) -> bool {
        self.doubtful.as_ref().is_some_and(|doubtful| doubtful[symbol.0 as usize])
    }

    /// The leftmost operand of a chain of operators, and each operator with its right operand, in order of evaluation.
    pub fn spine(&self, mut id: ExprId) -> (ExprId, SmallVec<[Link; 4]>) {
        let mut rest = SmallVec::new();
        while let Expr::Binary { operator, at, lhs, rhs } = self[id] {
            rest.push((operator, at, rhs));
            id = lhs;
        }
        rest.reverse();
        (id, rest)
    }

    /// The whole of an expression.
    pub fn span(&self, id: ExprId) -> Span {
        self.exprs[id.0 as usize].1
    }

    /// The whole of a pattern.
    pub fn pattern_span(&self, id: PatternId) -> Span {
        self.patterns[id.0 as usize].1
    }
}

impl Index<ExprId> for Tree {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize].0
    }
}

impl Index<PatternId> for Tree {
    type Output = Pattern;

    fn index(&self, id: PatternId) -> &Pattern {
        &self.patterns[id.0 as usize].0
    }
}

impl Index<Symbol> for Tree {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol.0 as usize]
    }
}

/// A name where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    /// The spelling.
    pub symbol: Symbol,
    /// The place.
    pub span: Span,
}

/// Statements with a scope of their own.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The statements, in order.
    pub statements: Vec<Statement>,
    /// From brace to brace.
    pub span: Span,
}

/// A statement. The parser accepts a struct or an import in any block; the resolver refuses those below the top level.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's syntax names its fields")]
pub enum Statement {
    /// `let pattern = value`, or `var` if it is mutable.
    Let { mutable: bool, pattern: PatternId, value: ExprId },
    /// `lazy let name = value`
    LazyLet { name: Name, value: ExprId },
    /// `fn name(parameters) { … }`
    Function(Function),
    /// `struct name(fields) { methods }`
    Struct { name: Name, fields: Vec<Name>, methods: Vec<Function> },
    /// `import "path" as alias`
    Import { path: Name, alias: Name },
    /// An expression, an assignment or a loop.
    Expr(ExprId),
}

/// A `fn` declaration or a method.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: Name,
    /// Its parameters, a method's `self` among them.
    pub parameters: Vec<PatternId>,
    /// An [`Expr::Block`].
    pub body: ExprId,
}

/// A scalar as it is written. A `-` straight before a number is part of it, unless `**` or a postfix step follows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants are the types' names")]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Decimal(Decimal),
    String(Symbol),
}

/// An expression. Assignments and loops are here too, but the parser allows them only as a statement or as the body of
/// a lambda or an arm. Every `body`, `handler` and `otherwise` that the syntax puts in braces is an [`Expr::Block`].
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's syntax names its fields; `at` is the operator or keyword")]
pub enum Expr {
    /// What could not be parsed. An error has been reported.
    Error,
    /// `1`, `"a"`, `null`
    Literal(Literal),
    /// `x`
    Name(Symbol),
    /// `f"…"`
    Format(Vec<Piece>),
    /// `[a, ...b]`
    List(Vec<Item>),
    /// `{a: 1, ...b}`
    Map(Vec<Entry>),
    /// `(e)`, which ends a chain.
    Group(ExprId),
    /// `{ … }`
    Block(Block),
    /// `head.a(b)[c]`, with one step or more.
    Chain { head: ExprId, steps: Vec<Step> },
    /// `-operand`
    Unary { operator: UnaryOperator, at: Span, operand: ExprId },
    /// `lhs + rhs`
    Binary { operator: BinaryOperator, at: Span, lhs: ExprId, rhs: ExprId },
    /// `a && b && c`, with two operands or more.
    And(Vec<ExprId>),
    /// `a || b || c`, with two operands or more.
    Or(Vec<ExprId>),
    /// `a ?? b ?? c`, with two operands or more.
    Coalesce(Vec<ExprId>),
    /// `(parameters) => body`
    Lambda { parameters: Vec<PatternId>, body: ExprId },
    /// `lazy e`
    Lazy(ExprId),
    /// `if a { … } else if b { … } else { … }`, as pairs of condition and body.
    If { branches: Vec<(ExprId, ExprId)>, otherwise: Option<ExprId> },
    /// `match subject { arms }`
    Match { at: Span, subject: ExprId, arms: Vec<Arm> },
    /// `try body catch binding handler`, where the binding is a name or `_`.
    Try { at: Span, body: ExprId, binding: Option<PatternId>, handler: ExprId },
    /// `throw value`
    Throw { at: Span, value: ExprId },
    /// `return e`
    Return(Option<ExprId>),
    /// `break`
    Break,
    /// `continue`
    Continue,
    /// `place = value` or `place += value`. The place is a name, or a chain with no `?.` that ends in a field or index.
    Assign { operator: Option<BinaryOperator>, at: Span, place: ExprId, value: ExprId },
    /// `while condition body`
    While { at: Span, condition: ExprId, body: ExprId },
    /// `for pattern in source body`
    For { at: Span, pattern: PatternId, source: ExprId, body: ExprId },
}

/// A part of an f-string.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variant's syntax names its fields")]
pub enum Piece {
    /// Text, with its escapes read. Never empty, and never beside other text.
    Text(Symbol),
    /// `{value:format}`. The format is not yet checked.
    Hole { value: ExprId, format: Option<Name> },
}

/// An item of a list literal.
#[derive(Clone, Copy, Debug)]
pub enum Item {
    /// `e`
    One(ExprId),
    /// `...e`
    Spread(ExprId),
}

/// An entry of a map literal.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variant's syntax names its fields")]
pub enum Entry {
    /// `key: value` or `[key]: value`. A bare name as a key is a string literal, and `name` alone is `name: name`.
    Pair { key: ExprId, value: ExprId },
    /// `...e`
    Spread(ExprId),
}

/// A postfix step of a chain.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it does.
    pub kind: StepKind,
    /// Whether it is written with `?.`.
    pub optional: bool,
    /// The name of a field or method, or the brackets of an index or call with all between them.
    pub span: Span,
}

/// What a [`Step`] does.
#[derive(Clone, Debug)]
pub enum StepKind {
    /// `.name`
    Field(Symbol),
    /// `[index]`
    Index(ExprId),
    /// `(arguments)`
    Call(Vec<ExprId>),
    /// `.name(arguments)`
    Method(Symbol, Vec<ExprId>),
}

/// `pattern if guard => body`
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the syntax names the fields")]
pub struct Arm {
    pub pattern: PatternId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

/// A pattern.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's syntax names its fields")]
pub enum Pattern {
    /// `_`, or what could not be parsed.
    Wildcard,
    /// `name`
    Bind(Symbol),
    /// `1`, `"a"`, `null`
    Literal(Literal),
    /// `low..high` or `low..=high`, between number literals, of which one may be left out.
    Range { low: Option<Literal>, high: Option<Literal>, inclusive: bool },
    /// `1 | 2..5`: two or more literals and ranges.
    Alternatives(Vec<PatternId>),
    /// `[before, ...rest, after]`, where the rest is a name or `_`. With no rest, `after` is empty.
    List { before: Vec<PatternId>, rest: Option<PatternId>, after: Vec<PatternId> },
    /// `{key: pattern}`; `{name}` is `{name: name}`. A key is null, a bool, an int or a string.
    Map(Vec<(Literal, PatternId)>),
    /// `Name(fields)` or `module.Name(fields)`
    Struct { module: Option<Name>, name: Name, fields: Vec<PatternId> },
}

/// A prefix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    /// `-`
    Negate,
    /// `!`
    Not,
    /// `~`
    Complement,
}

/// An operator that evaluates both its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "`symbol` spells each")]
pub enum BinaryOperator {
    Power,
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitXor,
    BitOr,
    Range,
    RangeInclusive,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    In,
    NotIn,
}

impl BinaryOperator {
    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Power => "**",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::BitAnd => "&",
            Self::BitXor => "^",
            Self::BitOr => "|",
            Self::Range => "..",
            Self::RangeInclusive => "..=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessEqual => "<=",
            Self::Greater => ">",
            Self::GreaterEqual => ">=",
            Self::In => "in",
            Self::NotIn => "!in",
        }
    }
}
