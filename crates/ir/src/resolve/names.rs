//! Declaring names and looking them up.

use std::ops::Bound::{Excluded, Included, Unbounded};

use tollgate_cost::Builtin;
use tollgate_primitives::clip;
use tollgate_syntax::tree::Name;
use tollgate_syntax::{Diagnostic, SourceMap, Span, closest};

use super::{Binding, Declared, Meaning, Resolver, ScopeId, Variable, VariableId};
use crate::unit::{Export, HostName, ModuleId, Namespace, Role};
use crate::{Constant, GlobalId, GlobalSource, Program};

/// A capture is passed down through every function between, so without a cap their count could be quadratic.
const MOST_CAPTURES: usize = 1 << 20;

/// The most names, innermost first, that are compared with an unknown one for a suggestion.
const MOST_CANDIDATES: usize = 1000;

/// What to write instead of a name that other languages have.
fn habit(name: &str) -> Option<&'static str> {
    Some(match name {
        "nil" | "None" | "undefined" | "NULL" | "none" => "the value for nothing is `null`",
        "True" => "write `true`",
        "False" => "write `false`",
        "len" | "length" | "size" => "the length is a method: `x.len()`",
        "console" | "println" | "puts" | "echo" => "write `print(…)`",
        "this" | "self" => "a method names its receiver as its first parameter: `fn total(self) { … }`",
        "Math" | "math" => "the maths functions stand alone: `sqrt(x)`, `max(a, b)`",
        "JSON" | "json" => "write `parse_json(text)` or `to_json(value)`",
        "tostring" | "String" => "write `str(x)`",
        "tonumber" | "Number" | "parseInt" | "parseFloat" => "write `int(x)`, `float(x)` or `decimal(x)`",
        "typeof" => "write `type(x)`",
        "pairs" | "ipairs" | "enumerate" => "walk `list.enumerate()` or `map.entries()`",
        "map" | "filter" | "sum" | "sorted" | "reversed" | "any" | "all" | "zip" => {
            "this is a method of lists, as in `items.sum()`"
        }
        "pow" => "write `a ** b`",
        "not" => "write `!`",
        "end" => "a body stands in braces, and needs no `end`",
        "pass" => "leave it out: a body may be empty",
        "Object" => "a map has methods of its own: `map.keys()`, `map.values()`, `map.entries()`",
        "Error" | "Exception" | "ValueError" | "Err" | "error" | "panic" => "any value can be thrown: `throw \"why\"`",
        "isinstance" => "write `type(x) == \"int\"`",
        "require" => "write `import \"tax.toll\" as tax`",
        "list" | "Array" | "Vec" => "a list is written `[1, 2]`, and `(0..n).to_list()` makes one of a range",
        "dict" | "Map" | "HashMap" => "a map is written `{key: value}`",
        "Date" | "datetime" | "now" => "a script has no clock: take the time from `input`, as in `time(input.at)`",
        "random" => "a script has no randomness: take a seed from `input`",
        "_" => "`_` only stands in a pattern, where it ignores a value",
        "Infinity" => "write `INF`",
        "Some" | "Ok" => "there is no wrapper: write the value itself, or `null`",
        _ => return None,
    })
}

/// The names that are compared with an unknown one for a suggestion: those on each side of it in the alphabet.
fn neighbours<'a>(names: &'a Namespace, unknown: &str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    let before = names.range::<str, _>((Unbounded, Excluded(unknown))).rev().take(MOST_CANDIDATES);
    let first = before.last().map_or(unknown, |(name, _)| name);
    names.range::<str, _>((Included(first), Unbounded)).take(2 * MOST_CANDIDATES).map(|(name, _)| &**name)
}

/// Whether a name follows `--`, so that a comment of one word has been read as a double negation.
fn follows_dashes(sources: &SourceMap, span: Span) -> bool {
    let file = sources.file(sources.file_of(span));
    file.text()[..(span.start - file.start()) as usize].trim_end_matches(' ').ends_with("--")
}

/// Whether some struct has a field or method of this name.
fn is_member(program: &Program, name: &str) -> bool {
    program.structs.iter().any(|declared| {
        let mut members = declared.fields.iter().chain(declared.methods.iter().map(|(method, _)| method));
        members.any(|&member| *program[member] == *name)
    })
}

impl Resolver<'_, '_> {
    pub(super) fn bind(&mut self, name: Name, meaning: Meaning, item: bool) {
        let earlier = self.binding(name.symbol).filter(|earlier| earlier.scope == self.scope);
        if let Some(earlier) = earlier.filter(|earlier| earlier.item || item) {
            let (first, second) = (earlier.name.span.min(name.span), earlier.name.span.max(name.span));
            let error =
                Diagnostic::error(second, format!("{} is declared twice in one block", self.quoted(name.symbol)))
                    .with_label(first, "first declared here")
                    .with_help("a `fn` or a struct is visible in its whole block, so nothing there can shadow it");
            self.compiler.error(error);
        }
        let shadows = self.innermost[name.symbol.0 as usize].replace(self.bindings.len() as u32);
        self.bindings.push(Binding { name, meaning, scope: self.scope, item, shadows });
    }

    pub(super) fn declare(&mut self, name: Name, declared: Declared) -> VariableId {
        let id = VariableId(self.out.variables.len() as u32);
        self.out.variables.push(Variable {
            name,
            declared,
            global: None,
            assigned: false,
            captured: false,
            captured_early: false,
            read: false,
            scope: self.scope,
            level: self.functions.len() - 1,
        });
        self.bind(name, Meaning::Variable(id, None), declared == Declared::Function);
        id
    }

    /// The global of a top-level variable.
    pub(super) fn global(&mut self, id: VariableId) -> GlobalId {
        let variable = &mut self.out.variables[id.index()];
        let name = &self.tree[variable.name.symbol];
        *variable.global.get_or_insert_with(|| self.compiler.program.add_global(name, GlobalSource::Script))
    }

    /// What a name stands for here.
    pub(super) fn look_up(&mut self, name: Name) -> Meaning {
        match self.binding(name.symbol).map(|binding| binding.meaning) {
            Some(Meaning::Variable(id, _)) => Meaning::Variable(id, self.capture(id, name)),
            Some(meaning) => meaning,
            None => self.outside(name).map_or_else(
                || {
                    self.unknown(name);
                    Meaning::Unknown
                },
                Meaning::Export,
            ),
        }
    }

    fn capture(&mut self, id: VariableId, name: Name) -> Option<u32> {
        let variable = &mut self.out.variables[id.index()];
        if variable.level + 1 == self.functions.len() {
            return None;
        }
        if variable.scope == ScopeId::TOP {
            self.global(id);
            return None;
        }
        variable.captured = true;
        if self.captures > MOST_CAPTURES {
            return None;
        }
        // The functions that have it already are the outer ones.
        let between = &mut self.functions[variable.level + 1..];
        let have = between.iter().rposition(|function| function.capture_of.contains_key(&id));
        let mut index = have.map(|at| between[at].capture_of[&id]);
        for function in &mut between[have.map_or(0, |at| at + 1)..] {
            self.captures += 1;
            if self.captures > MOST_CAPTURES {
                let message = format!("a script's functions may capture {MOST_CAPTURES} variables in all");
                self.compiler.error(Diagnostic::error(name.span, message));
                break;
            }
            let next = function.captures.len() as u32;
            function.captures.push((id, index.replace(next)));
            function.capture_of.insert(id, next);
        }
        index
    }

    /// A name that the unit does not declare: an earlier entry's, the host's, `input` or a builtin.
    fn outside(&mut self, name: Name) -> Option<Export> {
        let text = &self.tree[name.symbol];
        if let Role::Entry(earlier) = self.role
            && let Some(&export) = earlier.get(text)
        {
            return Some(export);
        }
        let fixed = |id| Export::Global { id, mutable: false, lazy: false };
        Some(match self.compiler.host.name(text) {
            Some(HostName::Function(id)) => Export::Constant(Constant::Host(id)),
            Some(HostName::Value(id)) => fixed(self.compiler.program.host_global(text, id)),
            None if text == "input" => fixed(Program::INPUT),
            None => {
                let builtin = Builtin::function(text).map(Constant::Builtin);
                Export::Constant(builtin.or_else(|| Builtin::constant(text).map(Constant::Float))?)
            }
        })
    }

    fn unknown(&mut self, name: Name) {
        let (tree, role, bindings, quoted) = (self.tree, self.role, &self.bindings, self.quoted(name.symbol));
        let variables = &self.out.variables;
        self.compiler.report(|compiler| {
            let text = &tree[name.symbol];
            let error =
                Diagnostic::error(name.span, format!("unknown name {quoted}")).with_label(name.span, "not declared");
            let is_in_method = bindings.iter().rev().take(MOST_CANDIDATES).any(|one| &tree[one.name.symbol] == "self");
            if is_in_method && is_member(compiler.program, text) {
                return error
                    .with_help(format!("a field or method is reached through its struct: `self.{}`", clip(text)));
            }
            if let Some(ended) = variables.iter().rfind(|variable| variable.name.symbol == name.symbol) {
                return error.with_label(ended.name.span, "this one ends with its block");
            }
            if follows_dashes(&compiler.program.sources, name.span) {
                return error.with_help("a comment starts with `//`, not `--`");
            }
            let earlier = if let Role::Entry(earlier) = role { Some(neighbours(earlier, text)) } else { None };
            let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
            let declared = (bindings.iter().rev().take(MOST_CANDIDATES).map(|binding| &tree[binding.name.symbol]))
                .chain(earlier.into_iter().flatten());
            // Beside a variable `sizes`, `size` is a slip and no habit. Shorter names are near too many to tell.
            if let Some(help) = habit(text).filter(|_| text.len() < 4 || closest(text, declared.clone()).is_none()) {
                return error.with_help(help);
            }
            let known = declared
                .chain(compiler.host.names())
                .chain(Builtin::CONSTANTS.iter().map(|constant| -> &str { constant.name }))
                .chain(["input"])
                .chain(builtins.filter(|name| Builtin::function(name).is_some()).map(|name| -> &str { name }));
            match closest(text, known) {
                Some(close) => error.with_help(format!("did you mean `{close}`?")),
                None => error.with_help("declare it above this place, with `let` or `var`"),
            }
        });
    }

    /// What `module.name` stands for.
    pub(super) fn member(&mut self, module: ModuleId, name: Name) -> Option<Export> {
        let (text, quoted) = (&self.tree[name.symbol], self.quoted(name.symbol));
        let found = self.compiler.program.modules[module.index()].exports.get(text).copied();
        if found.is_some_and(|found| !matches!(found, Export::Module(_))) && !text.starts_with('_') {
            return found;
        }
        self.compiler.report(|compiler| {
            let error = Diagnostic::error(name.span, format!("the module has no member {quoted}"));
            let members = neighbours(&compiler.program.modules[module.index()].exports, text);
            match (found, closest(text, members.filter(|member| !member.starts_with('_')))) {
                (Some(Export::Module(_)), _) => error.with_help("a module does not pass on its imports"),
                (Some(_), _) => error.with_help("a name that starts with `_` is private to its module"),
                (None, Some(close)) => error.with_help(format!("did you mean `{close}`?")),
                (None, None) => error,
            }
        });
        None
    }

    /// The top-level names, once the whole unit is resolved.
    pub(super) fn exports(&mut self) -> Namespace {
        let mut exports = Namespace::new();
        for index in 0..self.bindings.len() {
            let Binding { name, meaning, .. } = self.bindings[index];
            if self.innermost[name.symbol.0 as usize] != Some(index as u32) {
                continue;
            }
            let export = match meaning {
                Meaning::Variable(id, _) => {
                    let variable = &mut self.out.variables[id.index()];
                    let (mutable, lazy) = (variable.declared == Declared::Var, variable.declared == Declared::Lazy);
                    match self.role {
                        Role::Script if variable.global.is_none() => continue,
                        Role::Script => {}
                        Role::Module => variable.read = true,
                        Role::Entry(_) => (variable.read, variable.assigned) = (true, mutable),
                    }
                    Export::Global { id: self.global(id), mutable, lazy }
                }
                Meaning::Export(export) => export,
                Meaning::Unknown | Meaning::Member(_) => continue,
            };
            exports.insert(self.tree[name.symbol].into(), export);
        }
        exports
    }

    pub(super) fn warn_of_unused(&mut self) {
        for variable in &self.out.variables {
            let text = &self.tree[variable.name.symbol];
            let exempt = matches!(variable.declared, Declared::Parameter | Declared::Caught | Declared::Own);
            if !(variable.read || exempt || text.starts_with('_')) {
                let message = format!("{} is never used", self.quoted(variable.name.symbol));
                let help = match variable.declared {
                    Declared::Matched => {
                        "a name in a pattern fits any value: write `_`, or compare in a guard, as in `x if x == y`"
                    }
                    _ => "remove it, or start its name with `_`",
                };
                self.compiler.warn(
                    Diagnostic::warning(variable.name.span, message)
                        .with_label(variable.name.span, "declared here")
                        .with_help(help),
                );
            }
        }
    }
}
