//! Statements, functions and patterns: all that brings names into scope.

use std::collections::HashSet;

use tollgate_syntax::tree::{self, Expr, ExprId, Name, Pattern, PatternId, Statement};
use tollgate_syntax::{Diagnostic, Span};

use super::additions::{FunctionName, NewStruct};
use super::{Body, Declared, DefinitionKind, Enclosing, Meaning, PatternMeaning, Resolver, ScopeId, Usage, VariableId};
use crate::{Constant, Export, FunctionId, FunctionKind, StructId, Test};

impl Resolver<'_> {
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
                    self.reserve(value, FunctionName::Own(name.symbol), FunctionKind::Thunk, name.span);
                    self.body(value, &[], None);
                    let variable = self.declare(name, Declared::Lazy);
                    self.body_mut(value).variable = Some(variable);
                    self.describe(name, value);
                }
                Statement::Function(function) => {
                    let variable = self.body_mut(function.body).variable;
                    used_early |= variable.is_some_and(|id| self.out.variables[id.index()].read);
                    self.named_body(function, variable.is_some());
                }
                Statement::Struct { methods, .. } => {
                    methods.iter().for_each(|method| self.named_body(method, false));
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
        let first = self.out.variables.len();
        self.patterns(&[pattern], if mutable { Declared::Var } else { Declared::Let });
        if let Some(index) = &mut self.index {
            let whole = self.tree.pattern_span(pattern).to(self.tree.span(value));
            let value = matches!(self.tree[pattern], Pattern::Bind(_)).then_some(value);
            self.out.variables[first..].iter().for_each(|bound| index.describe(bound.name.span.start, whole, value));
        }
        if let (&Expr::Lambda { body, .. }, PatternMeaning::Binds(id)) = (&self.tree[value], self.out.pattern(pattern))
        {
            let function = self.body_mut(body).id;
            self.additions.function(function).name = FunctionName::Own(self.out.variables[id.index()].name.symbol);
            // A host may call it by name, so it is not unused.
            if self.scope == ScopeId::TOP {
                self.global(id);
                self.out.variables[id.index()].read = true;
            }
        }
    }

    /// Tells the index that the declaration of a name ends with its value or body.
    fn describe(&mut self, name: Name, value: ExprId) {
        let end = self.tree.span(value);
        self.record(|index| index.describe(name.span.start, end, Some(value)));
    }

    /// Declares a `fn` or a struct ahead of its block's statements.
    fn hoist(&mut self, statement: &Statement) {
        match statement {
            Statement::Function(tree::Function { name, body, .. }) => {
                let top = self.scope == ScopeId::TOP;
                let kind = if top { FunctionKind::Function } else { FunctionKind::Closure };
                let id = self.reserve(*body, FunctionName::Own(name.symbol), kind, name.span);
                if top {
                    self.bind(
                        *name,
                        Meaning::Export(Export::Constant(Constant::Function(id))),
                        DefinitionKind::Function,
                    );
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
        self.expect_distinct(fields.iter().copied(), "field");
        self.expect_distinct(methods.iter().map(|method| method.name), "method");
        let functions = methods.iter().map(|method| {
            if method.parameters.is_empty() {
                let error = Diagnostic::error(method.name.span, "a method needs a parameter for its receiver");
                self.error(error.with_help("write `self` as its first parameter"));
            }
            let called = FunctionName::Method { owner: name.symbol, name: method.name.symbol };
            (method.name.symbol, self.reserve(method.body, called, FunctionKind::Function, method.name.span))
        });
        let (functions, symbols) = (functions.collect(), fields.iter().map(|field| field.symbol).collect());
        let id = self.additions.add_struct(NewStruct { name: name.symbol, fields: symbols, methods: functions });
        if id.index() == Test::MOST_STRUCTS {
            let message = format!("a program may declare {} structs", Test::MOST_STRUCTS);
            self.error(Diagnostic::error(name.span, message));
        }
        self.bind(name, Meaning::Export(Export::Constant(Constant::Struct(id))), DefinitionKind::Struct);
        let tree = self.tree;
        self.record(|index| {
            let last = methods.last().map(|method| tree.span(method.body)).or(fields.last().map(|field| field.span));
            index.describe(name.span.start, last.unwrap_or(name.span), None);
            index.enter(name);
            let fields = fields.iter().map(|&field| (field, DefinitionKind::Field));
            for (member, kind) in fields.chain(methods.iter().map(|method| (method.name, DefinitionKind::Method))) {
                index.define(member, &tree[member.symbol], kind, None);
            }
            index.leave();
        });
    }

    fn import(&mut self, path: Name, alias: Name) {
        self.expect_top_level(path.span, "an import");
        let module = self.outer.imports.get(&alias.span.start);
        let meaning = module.map_or(Meaning::Unknown, |&module| Meaning::Export(Export::Module(module)));
        self.bind(alias, meaning, DefinitionKind::Module);
        self.record(|index| index.describe(alias.span.start, path.span, None));
    }

    fn expect_top_level(&mut self, span: Span, what: &str) {
        if self.scope != ScopeId::TOP {
            self.error(Diagnostic::error(span, format!("{what} must stand at the top level")));
        }
    }

    fn expect_distinct(&mut self, names: impl Iterator<Item = Name>, what: &str) {
        let mut seen = HashSet::with_hasher(tollgate_syntax::hashing::RandomState::default());
        for name in names.filter(|name| !seen.insert(name.symbol)) {
            let message = format!("the {what} {} is declared twice", self.quoted(name.symbol));
            self.error(Diagnostic::error(name.span, message));
        }
    }

    /// Gives a body its place among the program's functions.
    pub(super) fn reserve(&mut self, body: ExprId, name: FunctionName, kind: FunctionKind, span: Span) -> FunctionId {
        let id = self.additions.add_function(name, kind, span);
        self.out.body_places.insert(body, self.out.bodies.len() as u32);
        self.out.bodies.push(Body { id, captures: Box::default(), variable: None, own: None, hoisted: false });
        id
    }

    fn body_mut(&mut self, body: ExprId) -> &mut Body {
        &mut self.out.bodies[self.out.body_places[&body] as usize]
    }

    /// Resolves the body of a `fn` or a method.
    fn named_body(&mut self, function: &tree::Function, is_inner: bool) {
        self.describe(function.name, function.body);
        self.record(|index| index.enter(function.name));
        self.body(function.body, &function.parameters, is_inner.then_some(function.name));
        self.record(|index| index.leave());
    }

    /// Resolves a body that has been reserved. `own` is the name by which an inner `fn` calls itself.
    pub(super) fn body(&mut self, body: ExprId, parameters: &[PatternId], own: Option<Name>) {
        let id = self.body_mut(body).id;
        let function = self.additions.function(id);
        function.parameters = parameters.len() as u32;
        self.functions.push(Enclosing::new(function.kind));
        let own = self.scoped(self.tree.span(body), |this| {
            let own = own.map(|name| this.declare(name, Declared::Own));
            this.patterns(parameters, Declared::Parameter);
            this.expr(body);
            own
        });
        let captures = self.functions.pop().map(|function| function.captures).unwrap_or_default();
        self.additions.function(id).captures = captures.len() as u32;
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
                    self.error(Diagnostic::error(span, format!("{} is bound twice", self.quoted(symbol))));
                }
                self.out.patterns[id.0 as usize] = PatternMeaning::Binds(self.declare(Name { symbol, span }, declared));
            }
            Pattern::List { before, rest, after } => {
                if before.len() + after.len() > Test::MOST_ITEMS {
                    let message = format!("a list pattern may have {} items", Test::MOST_ITEMS);
                    self.error(Diagnostic::error(span, message));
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
        let found = match (module, self.look_up(module.unwrap_or(name), Usage::Reads)) {
            (_, Meaning::Unknown) => return None,
            (Some(_), Meaning::Export(Export::Module(module))) => Some(self.member(module, name)?),
            (None, Meaning::Export(export)) => Some(export),
            _ => None,
        };
        let quoted = self.quoted(name.symbol);
        let Some(Export::Constant(Constant::Struct(id))) = found else {
            self.error(Diagnostic::error(name.span, format!("{quoted} is not a struct")));
            return None;
        };
        let fields = self.additions.fields(self.outer.program, id);
        if fields != given {
            let message = format!("the pattern must have one part for each field of {quoted}: {fields}, not {given}");
            self.error(Diagnostic::error(name.span, message).with_help("write `_` for a field that is not needed"));
        }
        Some(id)
    }
}
