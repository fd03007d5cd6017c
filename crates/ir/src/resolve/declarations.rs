//! Statements, functions and patterns: all that brings names into scope.

use std::collections::HashSet;

use tollgate_syntax::tree::{self, Expr, ExprId, Name, Pattern, PatternId, Statement};
use tollgate_syntax::{Diagnostic, Span};

use super::{Body, Declared, Enclosing, Meaning, PatternMeaning, Resolver, ScopeId, VariableId};
use crate::unit::Export;
use crate::{Constant, Function, FunctionId, FunctionKind, StructId, StructType, Test};

impl Resolver<'_, '_> {
    /// The statements of the scope that has just been opened.
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.hoist(statement);
        }
        let mut used_early = false;
        for statement in statements {
            match statement {
                &Statement::Let { mutable, pattern, value } => self.binding_statement(mutable, pattern, value),
                &Statement::LazyLet { name, value } => {
                    self.reserve(value, &self.tree[name.symbol], FunctionKind::Thunk, name.span);
                    self.body(value, &[], None);
                    let variable = self.declare(name, Declared::Lazy);
                    self.body_mut(value).variable = Some(variable);
                }
                Statement::Function(function) => {
                    let variable = self.body_mut(function.body).variable;
                    used_early |= variable.is_some_and(|id| self.out.variables[id.index()].read);
                    self.body(function.body, &function.parameters, variable.map(|_| function.name));
                }
                Statement::Struct { methods, .. } => {
                    methods.iter().for_each(|method| self.body(method.body, &method.parameters, None));
                }
                &Statement::Import { path, alias } => self.import(path, alias),
                &Statement::Expr(expr) => self.expr(expr),
            }
        }
        if used_early {
            self.hoist_closures(statements);
        }
    }

    fn binding_statement(&mut self, mutable: bool, pattern: PatternId, value: ExprId) {
        self.expr(value);
        self.patterns(&[pattern], if mutable { Declared::Var } else { Declared::Let });
        if let (&Expr::Lambda { body, .. }, PatternMeaning::Binds(id)) = (&self.tree[value], self.out.pattern(pattern))
        {
            let function = self.body_mut(body).id;
            let name = self.compiler.program.intern(&self.tree[self.out.variables[id.index()].name.symbol]);
            self.compiler.program.functions[function.index()].name = name;
            // A host may call it by name, so it is not unused.
            if self.scope == ScopeId::TOP {
                self.global(id);
                self.out.variables[id.index()].read = true;
            }
        }
    }

    /// Declares a `fn` or a struct ahead of its block's statements.
    fn hoist(&mut self, statement: &Statement) {
        match statement {
            Statement::Function(tree::Function { name, body, .. }) => {
                let top = self.scope == ScopeId::TOP;
                let kind = if top { FunctionKind::Function } else { FunctionKind::Closure };
                let id = self.reserve(*body, &self.tree[name.symbol], kind, name.span);
                if top {
                    self.bind(*name, Meaning::Export(Export::Constant(Constant::Function(id))), true);
                } else {
                    self.body_mut(*body).variable = Some(self.declare(*name, Declared::Function));
                }
            }
            Statement::Struct { name, fields, methods } => self.struct_type(*name, fields, methods),
            _ => {}
        }
    }

    /// Has a block's functions made on entry, with cells for what they capture before it is defined.
    fn hoist_closures(&mut self, statements: &[Statement]) {
        for statement in statements {
            let Statement::Function(function) = statement else { continue };
            let body = &mut self.out.bodies[self.out.body_places[&function.body] as usize];
            body.hoisted = true;
            for &(id, _) in &body.captures {
                let variable = &mut self.out.variables[id.index()];
                let made_first = variable.declared == Declared::Function && Some(id) < body.variable;
                variable.captured_early |= variable.scope == self.scope && !made_first;
            }
        }
    }

    fn struct_type(&mut self, name: Name, fields: &[Name], methods: &[tree::Function]) {
        self.expect_top_level(name.span, "a struct");
        let id = StructId(self.compiler.program.structs.len() as u32);
        if id.index() == Test::MOST_STRUCTS {
            let message = format!("a program may declare {} structs", Test::MOST_STRUCTS);
            self.compiler.error(Diagnostic::error(name.span, message));
        }
        self.expect_distinct(fields.iter().copied(), "field");
        self.expect_distinct(methods.iter().map(|method| method.name), "method");
        let tree = self.tree;
        let owner = tollgate_primitives::clip(&tree[name.symbol]);
        let methods = methods.iter().map(|method| {
            if method.parameters.is_empty() {
                let error = Diagnostic::error(method.name.span, "a method needs a parameter for its receiver");
                self.compiler.error(error.with_help("write `self` as its first parameter"));
            }
            let text = &tree[method.name.symbol];
            let function =
                self.reserve(method.body, &format!("{owner}.{text}"), FunctionKind::Function, method.name.span);
            (self.compiler.program.intern(text), function)
        });
        let methods = methods.collect();
        let program = &mut *self.compiler.program;
        let fields = fields.iter().map(|field| program.intern(&tree[field.symbol])).collect();
        let declaration = StructType { name: program.intern(&tree[name.symbol]), fields, methods };
        program.structs.push(declaration);
        self.bind(name, Meaning::Export(Export::Constant(Constant::Struct(id))), true);
    }

    fn import(&mut self, path: Name, alias: Name) {
        let top = self.expect_top_level(path.span, "an import");
        let module = if top { self.compiler.import(&self.tree[path.symbol], path.span) } else { None };
        self.out.imports.extend(module.map(|module| (alias.span.start, module)));
        self.bind(alias, module.map_or(Meaning::Unknown, |module| Meaning::Export(Export::Module(module))), false);
    }

    fn expect_top_level(&mut self, span: Span, what: &str) -> bool {
        if self.scope != ScopeId::TOP {
            self.compiler.error(Diagnostic::error(span, format!("{what} must stand at the top level")));
        }
        self.scope == ScopeId::TOP
    }

    fn expect_distinct(&mut self, names: impl Iterator<Item = Name>, what: &str) {
        let mut seen = HashSet::with_hasher(foldhash::fast::RandomState::default());
        for name in names.filter(|name| !seen.insert(name.symbol)) {
            let message = format!("the {what} {} is declared twice", self.quoted(name.symbol));
            self.compiler.error(Diagnostic::error(name.span, message));
        }
    }

    /// Gives a body its place among the program's functions.
    pub(super) fn reserve(&mut self, body: ExprId, name: &str, kind: FunctionKind, span: Span) -> FunctionId {
        let program = &mut *self.compiler.program;
        let (id, name) = (FunctionId(program.functions.len() as u32), program.intern(name));
        program.functions.push(Function::empty(name, kind, span));
        self.out.body_places.insert(body, self.out.bodies.len() as u32);
        self.out.bodies.push(Body { id, captures: Box::default(), variable: None, own: None, hoisted: false });
        id
    }

    fn body_mut(&mut self, body: ExprId) -> &mut Body {
        &mut self.out.bodies[self.out.body_places[&body] as usize]
    }

    /// Resolves a body that has been reserved. `own` is the name by which an inner `fn` calls itself.
    pub(super) fn body(&mut self, body: ExprId, parameters: &[PatternId], own: Option<Name>) {
        let id = self.body_mut(body).id;
        let function = &mut self.compiler.program.functions[id.index()];
        function.parameters = parameters.len() as u32;
        self.functions.push(Enclosing::new(function.kind));
        let own = self.scoped(|this| {
            let own = own.map(|name| this.declare(name, Declared::Own));
            this.patterns(parameters, Declared::Parameter);
            this.expr(body);
            own
        });
        let captures = self.functions.pop().map(|function| function.captures).unwrap_or_default();
        self.compiler.program.functions[id.index()].captures = captures.len() as u32;
        let body = self.body_mut(body);
        (body.captures, body.own) = (captures.into(), own);
    }

    /// Declares the names of patterns that bind together, so that none may repeat.
    pub(super) fn patterns(&mut self, patterns: &[PatternId], declared: Declared) {
        let first = VariableId(self.out.variables.len() as u32);
        patterns.iter().for_each(|&pattern| self.pattern(pattern, declared, first));
    }

    fn pattern(&mut self, id: PatternId, declared: Declared, first: VariableId) {
        let (tree, span) = (self.tree, self.tree.pattern_span(id));
        let each = |this: &mut Self, parts: &mut dyn Iterator<Item = &PatternId>| {
            crate::with_stack(|| parts.for_each(|&part| this.pattern(part, declared, first)));
        };
        match &tree[id] {
            Pattern::Wildcard | Pattern::Literal(_) | Pattern::Range { .. } | Pattern::Alternatives(_) => {}
            &Pattern::Bind(symbol) => {
                let earlier = self.binding(symbol).map(|binding| binding.meaning);
                if matches!(earlier, Some(Meaning::Variable(earlier, _)) if earlier >= first) {
                    self.compiler.error(Diagnostic::error(span, format!("{} is bound twice", self.quoted(symbol))));
                }
                self.out.patterns[id.0 as usize] = PatternMeaning::Binds(self.declare(Name { symbol, span }, declared));
            }
            Pattern::List { before, rest, after } => {
                if before.len() + after.len() > Test::MOST_ITEMS {
                    let message = format!("a list pattern may have {} items", Test::MOST_ITEMS);
                    self.compiler.error(Diagnostic::error(span, message));
                }
                each(self, &mut before.iter().chain(rest).chain(after));
            }
            Pattern::Map(entries) => each(self, &mut entries.iter().map(|(_, part)| part)),
            Pattern::Struct { module, name, fields } => {
                if let Some(declaration) = self.struct_pattern(*module, *name, fields.len()) {
                    self.out.patterns[id.0 as usize] = PatternMeaning::Struct(declaration);
                }
                each(self, &mut fields.iter());
            }
        }
    }

    fn struct_pattern(&mut self, module: Option<Name>, name: Name, given: usize) -> Option<StructId> {
        let found = match (module, self.look_up(module.unwrap_or(name))) {
            (_, Meaning::Unknown) => return None,
            (Some(_), Meaning::Export(Export::Module(module))) => Some(self.member(module, name)?),
            (None, Meaning::Export(export)) => Some(export),
            _ => None,
        };
        let quoted = self.quoted(name.symbol);
        let Some(Export::Constant(Constant::Struct(id))) = found else {
            self.compiler.error(Diagnostic::error(name.span, format!("{quoted} is not a struct")));
            return None;
        };
        let fields = self.compiler.program[id].fields.len();
        if fields != given {
            let message = format!("the pattern must have one part for each field of {quoted}: {fields}, not {given}");
            self.compiler
                .error(Diagnostic::error(name.span, message).with_help("write `_` for a field that is not needed"));
        }
        Some(id)
    }
}
