//! Finds what each name stands for, and which variables need a cell or a global.
//!
//! A variable is captured by value unless it is assigned, or a hoisted function captures it before its `let` has run.
//! A top-level variable is never captured: if a function uses it, it is a global.

mod calls;
mod declarations;
mod expressions;
mod names;

use std::collections::HashMap;

use foldhash::fast::RandomState;
use tollgate_syntax::tree::{ExprId, Name, PatternId, Symbol, Tree};

use crate::unit::{Compiler, Export, ModuleId, Namespace, Role};
use crate::{Function, FunctionId, FunctionKind, GlobalId, StructId};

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
    pub(crate) entry: FunctionId,
    pub(crate) variables: Vec<Variable>,
    bodies: Vec<Body>,
    /// By the expression that is its body, the place of each in `bodies`.
    body_places: HashMap<ExprId, u32, RandomState>,
    /// By where the alias starts.
    pub(crate) imports: HashMap<u32, ModuleId, RandomState>,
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

struct Resolver<'a, 'b> {
    compiler: &'a mut Compiler<'b>,
    tree: &'a Tree,
    role: Role<'a>,
    out: Resolution,
    bindings: Vec<Binding>,
    /// By symbol, an index into `bindings`.
    innermost: Vec<Option<u32>>,
    scope: ScopeId,
    scopes: u32,
    functions: Vec<Enclosing>,
    captures: usize,
    calls: Vec<calls::KnownCall>,
}

/// Resolves a unit, and gives the names that it exports.
pub(crate) fn resolve(compiler: &mut Compiler<'_>, tree: &Tree, role: Role<'_>, name: &str) -> (Resolution, Namespace) {
    let entry = FunctionId(compiler.program.functions.len() as u32);
    let name = compiler.program.intern(if matches!(role, Role::Module) { name } else { "<script>" });
    compiler.program.functions.push(Function::empty(name, FunctionKind::Script, tree.top.span));
    let out = Resolution {
        entry,
        variables: Vec::new(),
        bodies: Vec::new(),
        body_places: HashMap::default(),
        imports: HashMap::default(),
        names: vec![Meaning::Unknown; tree.exprs.len()],
        patterns: vec![PatternMeaning::Plain; tree.patterns.len()],
    };
    let mut resolver = Resolver {
        compiler,
        tree,
        role,
        out,
        bindings: Vec::new(),
        innermost: vec![None; tree.symbols.len()],
        scope: ScopeId::TOP,
        scopes: 0,
        functions: vec![Enclosing::new(FunctionKind::Script)],
        captures: 0,
        calls: Vec::new(),
    };
    resolver.statements(&tree.top.statements);
    let exports = resolver.exports();
    resolver.warn_of_wrong_counts();
    resolver.warn_of_unused();
    (resolver.out, exports)
}

impl Resolver<'_, '_> {
    /// Resolves something in a scope of its own.
    fn scoped<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, bindings) = (self.scope, self.bindings.len());
        self.scopes += 1;
        self.scope = ScopeId(self.scopes);
        let result = resolve(self);
        for binding in self.bindings.drain(bindings..).rev() {
            self.innermost[binding.name.symbol.0 as usize] = binding.shadows;
        }
        self.scope = outer;
        result
    }

    fn binding(&self, symbol: Symbol) -> Option<Binding> {
        self.innermost[symbol.0 as usize].map(|index| self.bindings[index as usize])
    }

    /// A name as messages quote it.
    fn quoted(&self, symbol: Symbol) -> String {
        format!("`{}`", tollgate_primitives::clip(&self.tree[symbol]))
    }
}
