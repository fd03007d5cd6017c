//! What tools ask about names: every declaration, every use, and where each name can be used.
//!
//! The resolver fills an index only if it is given one, so compiling pays nothing for it.

use std::collections::HashMap;

use tollgate_cost::Builtin;
use tollgate_syntax::Span;
use tollgate_syntax::hashing::RandomState;
use tollgate_syntax::tree::{ExprId, Name, Symbol};

use super::Declared;
use crate::HostName;

crate::index! {
    /// A [`Definition`] of a [`Document`](crate::Document).
    DefinitionId;
}

/// What declares a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    /// `let`
    Let,
    /// `var`
    Var,
    /// `lazy let`
    Lazy,
    /// The parameters of a function or a lambda.
    Parameter,
    /// The pattern of a `for`.
    LoopItem,
    /// The pattern of an arm.
    Matched,
    /// `catch`
    Caught,
    /// `fn`, outside a struct.
    Function,
    /// `struct`
    Struct,
    /// The fields of a struct.
    Field,
    /// `fn`, in a struct.
    Method,
    /// `import`
    Module,
}

impl From<Declared> for DefinitionKind {
    fn from(declared: Declared) -> Self {
        match declared {
            Declared::Let => Self::Let,
            Declared::Var => Self::Var,
            Declared::Lazy => Self::Lazy,
            Declared::Parameter => Self::Parameter,
            Declared::LoopItem => Self::LoopItem,
            Declared::Matched => Self::Matched,
            Declared::Caught => Self::Caught,
            Declared::Function | Declared::Own => Self::Function,
        }
    }
}

impl DefinitionKind {
    /// Whether its name is visible in its whole block, where nothing else may have that name.
    pub(super) fn is_hoisted(self) -> bool {
        matches!(self, Self::Function | Self::Struct)
    }
}

/// The declaration of one name.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Its spelling.
    pub name: Symbol,
    /// What declares it.
    pub kind: DefinitionKind,
    /// The place of the name.
    pub span: Span,
    /// The whole statement or method that declares it; otherwise just the name.
    pub whole: Span,
    /// The innermost function, method or struct that it is declared in.
    pub parent: Option<DefinitionId>,
    /// The value of `let name = value` or `lazy let`, or the body of a function or a method.
    pub value: Option<ExprId>,
    /// Where it is in scope, both ends included. A field or a method never is.
    pub(crate) visible: Option<Span>,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Something that this file declares.
    Definition(DefinitionId),
    /// A module's member, which is declared at this place in the module's file.
    Member(Span),
    /// A function or a value of the host's.
    Host(HostName),
    /// `input`
    Input,
    /// A built-in function.
    Builtin(Builtin),
    /// A built-in constant, such as `PI`.
    Constant,
    /// Nothing.
    Unknown,
}

/// What is done with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// It is declared.
    Declares,
    /// It is read or called.
    Reads,
    /// It is assigned.
    Assigns,
}

/// A name where it is written. The name after a dot is one only if a module stands before the dot.
#[derive(Clone, Copy, Debug)]
pub struct Occurrence {
    /// The place.
    pub span: Span,
    /// What it stands for.
    pub target: Target,
    /// What is done with it.
    pub usage: Usage,
    /// Whether it is also a key, as in the map or pattern `{name}`.
    pub is_shorthand: bool,
}

#[derive(Default)]
pub(crate) struct Index {
    /// In the order of their binding, so that each comes after any that it shadows.
    pub(crate) definitions: Vec<Definition>,
    pub(crate) occurrences: Vec<Occurrence>,
    /// By where the name starts.
    places: HashMap<u32, DefinitionId, RandomState>,
    /// The target of each of the resolver's bindings.
    bound: Vec<Target>,
    /// The open scopes, apart from the top level.
    scopes: Vec<Span>,
    /// The open functions, methods and structs.
    parents: Vec<Option<DefinitionId>>,
}

impl Index {
    pub(super) fn open_scope(&mut self, span: Span) {
        self.scopes.push(span);
    }

    /// Ends a scope, after which so many bindings are left.
    pub(super) fn close_scope(&mut self, bindings: usize) {
        self.scopes.pop();
        self.bound.truncate(bindings);
    }

    /// Makes the definition of this name the parent of what follows.
    pub(super) fn enter(&mut self, name: Name) {
        self.parents.push(self.places.get(&name.span.start).copied());
    }

    pub(super) fn leave(&mut self) {
        self.parents.pop();
    }

    /// Adds a definition, unless the name is missing from a broken statement.
    pub(super) fn define(&mut self, name: Name, spelling: &str, kind: DefinitionKind, visible: Option<Span>) -> Target {
        if spelling.is_empty() {
            return Target::Unknown;
        }
        // An inner `fn` is bound a second time, in its own body.
        let next = DefinitionId(self.definitions.len() as u32);
        let id = *self.places.entry(name.span.start).or_insert(next);
        if id == next {
            let (Name { symbol, span }, parent) = (name, self.parents.last().copied().flatten());
            self.definitions.push(Definition { name: symbol, kind, span, whole: span, parent, value: None, visible });
            self.mention(span, Target::Definition(id), Usage::Declares);
        }
        Target::Definition(id)
    }

    /// Adds a definition that is the resolver's next binding.
    pub(super) fn bind(&mut self, name: Name, spelling: &str, kind: DefinitionKind) {
        let mut visible = self.scopes.last().copied().unwrap_or(Span { start: 0, end: u32::MAX });
        if !kind.is_hoisted() {
            visible.start = visible.start.max(name.span.end + 1);
        }
        let target = self.define(name, spelling, kind, Some(visible));
        self.bound.push(target);
    }

    /// Gives the rest of the declaration of the name that starts at an offset.
    pub(super) fn describe(&mut self, name_start: u32, whole: Span, value: Option<ExprId>) {
        let Some(id) = self.places.get(&name_start) else { return };
        let definition = &mut self.definitions[id.index()];
        (definition.whole, definition.value) = (whole.to(definition.span), value);
        // A variable is not in scope in its own value.
        if let Some(visible) = definition.visible.as_mut().filter(|_| !definition.kind.is_hoisted()) {
            visible.start = definition.whole.end + 1;
        }
    }

    /// The target of one of the resolver's bindings.
    pub(super) fn target_of(&self, binding: u32) -> Target {
        self.bound[binding as usize]
    }

    pub(super) fn mention(&mut self, span: Span, target: Target, usage: Usage) {
        self.occurrences.push(Occurrence { span, target, usage, is_shorthand: false });
    }
}
