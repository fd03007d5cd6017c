//! Finds what each name stands for, and which variables need a cell or a global.
//!
//! [`resolve`] is a pure function. It reads a tree and the program so far, into which the tree's imports have been
//! compiled, and changes neither. The functions, structs and globals that the tree needs come back as [`Additions`],
//! numbered on from the program's own. A tool can also ask for an [`Index`] of every declaration and use of a name.
//!
//! A broken tree is resolved like any other. Only its unknown names are reported, and only those that the broken part
//! cannot have declared: any other complaint might be the fault of the parser's guess.
//!
//! A variable is captured by value unless it is assigned, or a hoisted function captures it before its `let` has run.
//! A top-level variable is never captured: if a function uses it, it is a global.

mod additions;
mod calls;
mod declarations;
mod expressions;
mod index;
mod names;
mod unknown;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tollgate_syntax::hashing::RandomState;
use tollgate_syntax::tree::{ExprId, Name, PatternId, Symbol, Tree};
use tollgate_syntax::{Diagnostic, Span};

use self::additions::Additions;
pub(crate) use self::index::Index;
pub use self::index::{Definition, DefinitionId, DefinitionKind, Occurrence, Target, Usage};
use crate::reports::Reports;
use crate::{Export, FunctionId, FunctionKind, GlobalId, Host, ModuleId, Namespace, Program, StructId};

/// What a unit is compiled as.
#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    Script,
    Module,
    /// An entry that sees the names of those before it.
    Entry(&'a Namespace),
}

/// The module of each import that has one, by where its alias starts.
pub(crate) type Imports = HashMap<u32, ModuleId, RandomState>;

/// All that a tree's names can stand for outside it.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) program: &'a Program,
    pub(crate) host: &'a dyn Host,
    pub(crate) role: Role<'a>,
    pub(crate) imports: &'a Imports,
}

/// All that resolving a tree gives.
pub(crate) struct Resolved {
    pub(crate) resolution: Resolution,
    pub(crate) additions: Additions,
    pub(crate) exports: Namespace,
    /// For a module, where each export is declared.
    pub(crate) places: BTreeMap<Arc<str>, Span>,
}

crate::index! {
    /// A variable of a [`Resolution`].
    VariableId;
}

/// How a variable was declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    Let,
    Var,
    Lazy,
    Parameter,
    LoopItem,
    /// In the pattern of an arm.
    Matched,
    Caught,
    /// An inner `fn`, in its block.
    Function,
    /// An inner `fn`, in its own body.
    Own,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: Name,
    pub(crate) declared: Declared,
    pub(crate) global: Option<GlobalId>,
    pub(crate) assigned: bool,
    captured: bool,
    captured_early: bool,
    read: bool,
    scope: ScopeId,
    /// How many functions enclose its own.
    level: usize,
}

impl Variable {
    pub(crate) fn needs_cell(&self) -> bool {
        self.captured_early || self.captured && self.assigned
    }
}

/// What a name in an expression stands for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Meaning {
    /// Nothing: an error has been reported.
    #[default]
    Unknown,
    /// A variable of this unit, which the function reaches through this capture if it is neither its own nor a global.
    Variable(VariableId, Option<u32>),
    /// A function, a struct, a builtin, or a variable from elsewhere.
    Export(Export),
    /// The name is a module's, and together with the first step of its chain it stands for this.
    Member(Export),
}

/// What a pattern needs beyond its syntax.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum PatternMeaning {
    #[default]
    Plain,
    Binds(VariableId),
    Struct(StructId),
}

/// A function, lambda or thunk.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub(crate) id: FunctionId,
    /// Each with the enclosing function's capture of it, unless it is that function's own.
    pub(crate) captures: Box<[(VariableId, Option<u32>)]>,
    /// The variable of an inner `fn` or a `lazy let`.
    pub(crate) variable: Option<VariableId>,
    /// The variable by which an inner `fn` calls itself.
    pub(crate) own: Option<VariableId>,
    /// Whether an inner `fn` is made on entry to its block, because some `fn` there is used above its declaration.
    pub(crate) hoisted: bool,
}

/// What the lowering needs to know of a tree's names.
pub(crate) struct Resolution {
    pub(crate) variables: Vec<Variable>,
    /// Variables of a session's entry that live in slots, and go to their globals only when it returns.
    pub(crate) left_on_return: Vec<(VariableId, GlobalId)>,
    bodies: Vec<Body>,
    /// By the expression that is its body, the place of each in `bodies`.
    body_places: HashMap<ExprId, u32, RandomState>,
    names: Vec<Meaning>,
    patterns: Vec<PatternMeaning>,
}

impl Resolution {
    /// The function, lambda or thunk that has this body.
    pub(crate) fn body(&self, body: ExprId) -> &Body {
        &self.bodies[self.body_places[&body] as usize]
    }

    pub(crate) fn name(&self, id: ExprId) -> Meaning {
        self.names[id.0 as usize]
    }

    pub(crate) fn pattern(&self, id: PatternId) -> PatternMeaning {
        self.patterns[id.0 as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct ScopeId(u32);

impl ScopeId {
    const TOP: Self = Self(0);
}

/// A name in scope.
#[derive(Clone, Copy)]
struct Binding {
    name: Name,
    meaning: Meaning,
    scope: ScopeId,
    /// Whether it is a `fn` or a struct, which no other name in its block may repeat.
    item: bool,
    /// The binding that it shadows.
    shadows: Option<u32>,
}

/// A function whose body is being resolved.
struct Enclosing {
    kind: FunctionKind,
    captures: Vec<(VariableId, Option<u32>)>,
    capture_of: HashMap<VariableId, u32, RandomState>,
    loops: u32,
}

impl Enclosing {
    fn new(kind: FunctionKind) -> Self {
        Self { kind, captures: Vec::new(), capture_of: HashMap::default(), loops: 0 }
    }
}

struct Resolver<'a> {
    tree: &'a Tree,
    outer: Surroundings<'a>,
    reports: &'a mut Reports,
    index: Option<&'a mut Index>,
    additions: Additions,
    out: Resolution,
    bindings: Vec<Binding>,
    /// By symbol, an index into `bindings`.
    innermost: Vec<Option<u32>>,
    scope: ScopeId,
    scopes: u32,
    functions: Vec<Enclosing>,
    captures: usize,
    calls: Vec<calls::KnownCall>,
    /// The parameters of lambdas that were written without `=>`, whose uses are no further errors.
    excused: Vec<Symbol>,
}

/// Resolves a unit. Its errors and warnings go to `reports`, and what tools ask about goes to `index`.
pub(crate) fn resolve(
    tree: &Tree,
    outer: Surroundings<'_>,
    reports: &mut Reports,
    index: Option<&mut Index>,
) -> Resolved {
    let out = Resolution {
        variables: Vec::new(),
        left_on_return: Vec::new(),
        bodies: Vec::new(),
        body_places: HashMap::default(),
        names: vec![Meaning::Unknown; tree.exprs.len()],
        patterns: vec![PatternMeaning::Plain; tree.patterns.len()],
    };
    let mut resolver = Resolver {
        tree,
        outer,
        reports,
        index,
        additions: Additions::after(outer.program),
        out,
        bindings: Vec::new(),
        innermost: vec![None; tree.symbols.len()],
        scope: ScopeId::TOP,
        scopes: 0,
        functions: vec![Enclosing::new(FunctionKind::Script)],
        captures: 0,
        calls: Vec::new(),
        excused: Vec::new(),
    };
    resolver.statements(&tree.top.statements);
    let (exports, places) = resolver.exports();
    if tree.is_whole() {
        resolver.warn_of_wrong_counts();
        resolver.warn_of_unused();
    }
    Resolved { resolution: resolver.out, additions: resolver.additions, exports, places }
}

impl Resolver<'_> {
    /// Resolves something in a scope of its own, whose names can be used within `span`.
    fn scoped<T>(&mut self, span: Span, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, bindings) = (self.scope, self.bindings.len());
        self.scopes += 1;
        self.scope = ScopeId(self.scopes);
        self.record(|index| index.open_scope(span));
        let result = resolve(self);
        for binding in self.bindings.drain(bindings..).rev() {
            self.innermost[binding.name.symbol.0 as usize] = binding.shadows;
        }
        self.record(|index| index.close_scope(bindings));
        self.scope = outer;
        result
    }

    /// Tells the index something, if there is one.
    fn record(&mut self, tell: impl FnOnce(&mut Index)) {
        if let Some(index) = &mut self.index {
            tell(index);
        }
    }

    /// Reports an error, unless it may be the parser's guesses that are wrong.
    fn error(&mut self, error: Diagnostic) {
        if self.tree.is_whole() {
            self.reports.error(error);
        }
    }

    fn binding(&self, symbol: Symbol) -> Option<Binding> {
        self.innermost[symbol.0 as usize].map(|index| self.bindings[index as usize])
    }

    /// A name as messages quote it.
    fn quoted(&self, symbol: Symbol) -> String {
        format!("`{}`", tollgate_primitives::clip(&self.tree[symbol]))
    }
}
