//! Declaring names and looking them up.

use std::collections::BTreeMap;
use std::sync::Arc;

use tollgate_cost::Builtin;
use tollgate_syntax::tree::Name;
use tollgate_syntax::{Diagnostic, Span};

use super::{Binding, Declared, DefinitionKind, Meaning, Resolver, Role, ScopeId, Target, Usage, Variable, VariableId};
use crate::{Constant, Export, GlobalId, GlobalSource, HostName, ModuleId, Namespace, Program};

/// A capture is passed down through every function between, so without a cap their count could be quadratic.
const MOST_CAPTURES: usize = 1 << 20;

/// Each takes an operation at every `return` of its entry.
const MOST_LEFT_ON_RETURN: usize = 8;

impl Resolver<'_> {
    pub(super) fn bind(&mut self, name: Name, meaning: Meaning, kind: DefinitionKind) {
        let (tree, item) = (self.tree, kind.is_hoisted() && !self.is_own(meaning));
        self.record(|index| index.bind(name, &tree[name.symbol], kind));
        let earlier = self.binding(name.symbol).filter(|earlier| earlier.scope == self.scope);
        if let Some(earlier) = earlier.filter(|earlier| earlier.item || item) {
            let (first, second) = (earlier.name.span.min(name.span), earlier.name.span.max(name.span));
            let error =
                Diagnostic::error(second, format!("{} is declared twice in one block", self.quoted(name.symbol)))
                    .with_label(first, "first declared here")
                    .with_help("a `fn` or a struct is visible in its whole block, so nothing there can shadow it");
            self.error(error);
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
        self.bind(name, Meaning::Variable(id, None), declared.into());
        id
    }

    fn is_own(&self, meaning: Meaning) -> bool {
        matches!(meaning, Meaning::Variable(id, _) if self.out.variables[id.index()].declared == Declared::Own)
    }

    /// The global of a top-level variable.
    pub(super) fn global(&mut self, id: VariableId) -> GlobalId {
        let variable = &mut self.out.variables[id.index()];
        *variable.global.get_or_insert_with(|| self.additions.add_global(variable.name.symbol, GlobalSource::Script))
    }

    /// What a name stands for here.
    pub(super) fn look_up(&mut self, name: Name, usage: Usage) -> Meaning {
        if let Some(binding) = self.innermost[name.symbol.0 as usize] {
            self.record(|index| index.mention(name.span, index.target_of(binding), usage));
            return match self.bindings[binding as usize].meaning {
                Meaning::Variable(id, _) => Meaning::Variable(id, self.capture(id, name)),
                meaning => meaning,
            };
        }
        let (meaning, target) = self.outside(name).unwrap_or_else(|| {
            self.report_unknown(name);
            (Meaning::Unknown, Target::Unknown)
        });
        self.record(|index| index.mention(name.span, target, usage));
        meaning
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
                self.reports.error(Diagnostic::error(name.span, message));
                break;
            }
            let next = function.captures.len() as u32;
            function.captures.push((id, index.replace(next)));
            function.capture_of.insert(id, next);
        }
        index
    }

    /// A name that the unit does not declare: an earlier entry's, the host's, `input` or a builtin.
    pub(super) fn outside(&mut self, name: Name) -> Option<(Meaning, Target)> {
        let text = &self.tree[name.symbol];
        let fixed = |id| Export::Global { id, mutable: false, lazy: false };
        let (export, target) = match self.outer.host.name(text) {
            _ if let Role::Entry(earlier) = self.outer.role
                && let Some(&export) = earlier.get(text) =>
            {
                (export, Target::Unknown)
            }
            Some(host @ HostName::Function(id)) => (Export::Constant(Constant::Host(id)), Target::Host(host)),
            Some(host @ HostName::Value(id)) => {
                (fixed(self.additions.host_global(self.outer.program, name.symbol, id)), Target::Host(host))
            }
            None if text == "input" => (fixed(Program::INPUT), Target::Input),
            None => match Builtin::function(text) {
                Some(builtin) => (Export::Constant(Constant::Builtin(builtin)), Target::Builtin(builtin)),
                None => (Export::Constant(Constant::Float(Builtin::constant(text)?)), Target::Constant),
            },
        };
        Some((Meaning::Export(export), target))
    }

    /// What `module.name` stands for.
    pub(super) fn member(&mut self, module: ModuleId, name: Name) -> Option<Export> {
        let (text, module) = (&self.tree[name.symbol], &self.outer.program.modules[module.index()]);
        let found = module.exports.get(text).copied();
        let found = found.filter(|found| !matches!(found, Export::Module(_)) && !text.starts_with('_'));
        if !text.is_empty() {
            let target = || found.and(module.places.get(text)).map_or(Target::Unknown, |&place| Target::Member(place));
            self.record(|index| index.mention(name.span, target(), Usage::Reads));
        }
        if found.is_none() {
            self.report_no_member(module, name);
        }
        found
    }

    /// The top-level names, once the whole unit is resolved, and for a module their places.
    pub(super) fn exports(&mut self) -> (Namespace, BTreeMap<Arc<str>, Span>) {
        let (mut exports, mut places) = (Namespace::new(), BTreeMap::new());
        for index in 0..self.bindings.len() {
            let Binding { name, meaning, .. } = self.bindings[index];
            if self.innermost[name.symbol.0 as usize] != Some(index as u32) {
                continue;
            }
            let export = match meaning {
                Meaning::Variable(id, _) => {
                    let variable = &mut self.out.variables[id.index()];
                    let (mutable, lazy) = (variable.declared == Declared::Var, variable.declared == Declared::Lazy);
                    // A failed entry defines nothing, so until it returns only its own functions could see a change.
                    let is_private =
                        matches!(self.outer.role, Role::Entry(_)) && variable.assigned && variable.global.is_none();
                    match self.outer.role {
                        Role::Script if self.outer.program.keeps_variables => variable.read = true,
                        Role::Script if variable.global.is_none() => continue,
                        Role::Script => {}
                        Role::Module => variable.read = true,
                        Role::Entry(_) => (variable.read, variable.assigned) = (true, mutable),
                    }
                    let global = self.global(id);
                    if is_private && self.out.left_on_return.len() < MOST_LEFT_ON_RETURN {
                        self.out.variables[id.index()].global = None;
                        self.out.left_on_return.push((id, global));
                    }
                    Export::Global { id: global, mutable, lazy }
                }
                Meaning::Export(export) => export,
                Meaning::Unknown | Meaning::Member(_) => continue,
            };
            let text = Arc::<str>::from(&self.tree[name.symbol]);
            if let Role::Module = self.outer.role {
                places.insert(Arc::clone(&text), name.span);
            }
            exports.insert(text, export);
        }
        (exports, places)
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
                self.reports.warn(
                    Diagnostic::warning(variable.name.span, message)
                        .with_label(variable.name.span, "declared here")
                        .with_help(help),
                );
            }
        }
    }
}
