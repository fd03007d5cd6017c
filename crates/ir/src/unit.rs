//! Adds a script, module or session entry to a program: parse, resolve (which adds its imports first), lower.

use std::collections::BTreeMap;
use std::sync::Arc;

use tollgate_syntax::{Diagnostic, Severity, SourceMap, Span};

use crate::{Constant, FunctionId, GlobalId, GlobalSource, HostId, Program, lower, resolve};

/// The most diagnostics that one compilation keeps of each severity.
const MOST_DIAGNOSTICS: usize = tollgate_syntax::MOST_ERRORS;

/// The longest chain of imports.
const MOST_IMPORT_DEPTH: usize = 32;

/// What a name from the host is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostName {
    /// A function.
    Function(HostId),
    /// A value, which the host gives to each run.
    Value(HostId),
}

/// What a compilation asks of the host. The defaults give a script no names and no modules.
pub trait Host {
    /// What a name that the script does not declare stands for.
    fn name(&self, _name: &str) -> Option<HostName> {
        None
    }

    /// Every name that [`name`](Self::name) knows.
    fn names(&self) -> Vec<&str> {
        Vec::new()
    }

    /// How many arguments a function of the host's takes.
    fn parameters(&self, _function: HostId) -> Option<usize> {
        None
    }

    /// The most bytes that the script and its imports may hold. It cannot raise [`SourceMap::MOST_BYTES`].
    fn source_limit(&self) -> usize {
        SourceMap::MOST_BYTES
    }

    /// The one name of the module that `importer` calls `path`, or why there is none.
    fn locate(&self, _path: &str, _importer: &str) -> Result<String, String> {
        Err("this host allows no imports".to_owned())
    }

    /// The text of a module that [`locate`](Self::locate) named, or why it cannot be had.
    fn load(&self, name: &str) -> Result<String, String> {
        Err(format!("there is no module {name}"))
    }
}

/// The host that gives nothing.
impl Host for () {}

/// What a top-level name stands for outside its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variant's description names its fields")]
pub enum Export {
    /// A variable in global `id`: a `var` if it is `mutable`, and a thunk to force if it is `lazy`.
    Global { id: GlobalId, mutable: bool, lazy: bool },
    /// A function or a struct.
    Constant(Constant),
    /// An imported module.
    Module(ModuleId),
}

crate::index! {
    /// A module of a [`Program`].
    ModuleId;
}

/// Top-level names.
pub type Namespace = BTreeMap<Arc<str>, Export>;

/// A unit that has been added to a program.
#[derive(Clone, Debug)]
pub struct Unit {
    /// Its top level, as a function of no arguments.
    pub entry: FunctionId,
    /// The names that it declares. A script keeps only its functions and structs, and the variables that a function
    /// uses or that `let` gives a lambda.
    pub exports: Namespace,
    /// What is probably not meant.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub(crate) struct Module {
    pub(crate) name: Arc<str>,
    pub(crate) entry: FunctionId,
    /// Defined once the module has run.
    pub(crate) ran: GlobalId,
    pub(crate) exports: Namespace,
}

/// What a unit is compiled as.
#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    Script,
    Module,
    /// An entry that sees the names of those before it.
    Entry(&'a Namespace),
}

/// One compilation, across all its imports.
pub(crate) struct Compiler<'a> {
    pub(crate) program: &'a mut Program,
    pub(crate) host: &'a dyn Host,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// The units being compiled, importers first.
    importing: Vec<String>,
}

impl Program {
    /// Adds a script with its imports. After an error, only the sources have changed.
    pub fn add_script(&mut self, name: &str, text: &str, host: &dyn Host) -> Result<Unit, Vec<Diagnostic>> {
        self.add_unit(name, text, host, Role::Script)
    }

    /// As [`add_script`](Self::add_script), for an entry of a session: it sees `earlier` names and exports all its own.
    pub fn add_entry(
        &mut self,
        name: &str,
        text: &str,
        host: &dyn Host,
        earlier: &Namespace,
    ) -> Result<Unit, Vec<Diagnostic>> {
        self.add_unit(name, text, host, Role::Entry(earlier))
    }

    /// The names that a module exports.
    pub fn exports(&self, module: ModuleId) -> impl Iterator<Item = (&Arc<str>, &Export)> {
        self.modules[module.index()].exports.iter().filter(|(name, _)| !name.starts_with('_'))
    }

    /// The name of each module, after those of the modules that it imports.
    pub fn module_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.modules.iter().map(|module| &*module.name)
    }

    fn add_unit(&mut self, name: &str, text: &str, host: &dyn Host, role: Role<'_>) -> Result<Unit, Vec<Diagnostic>> {
        let before = (self.functions.len(), self.structs.len(), self.globals.len(), self.modules.len());
        let mut compiler = Compiler { program: self, host, errors: vec![], warnings: vec![], importing: vec![] };
        let compiled = compiler.unit(name, text, role, None);
        let (errors, warnings) = (in_order(compiler.errors, "errors"), in_order(compiler.warnings, "warnings"));
        match compiled {
            Some((entry, exports)) if errors.is_empty() => Ok(Unit { entry, exports, warnings }),
            _ => {
                self.functions.truncate(before.0);
                self.structs.truncate(before.1);
                self.globals.truncate(before.2);
                self.host_globals.retain(|(_, global)| global.index() < before.2);
                self.modules.truncate(before.3);
                Err(errors)
            }
        }
    }
}

/// Sorts diagnostics by place. If there was room for no more, the last one says so.
fn in_order(mut diagnostics: Vec<Diagnostic>, what: &str) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    if let Some(last) = diagnostics.get_mut(MOST_DIAGNOSTICS - 1) {
        last.notes.push(format!("at most {MOST_DIAGNOSTICS} {what} are reported, so there may be more"));
    }
    diagnostics
}

impl Compiler<'_> {
    /// Keeps a diagnostic. It is made only if there is room for it, since a suggestion takes time.
    pub(crate) fn report(&mut self, diagnostic: impl FnOnce(&Self) -> Diagnostic) {
        if self.errors.len() < MOST_DIAGNOSTICS {
            self.errors.push(diagnostic(self));
        }
    }

    pub(crate) fn error(&mut self, diagnostic: Diagnostic) {
        self.report(|_| diagnostic);
    }

    pub(crate) fn warn(&mut self, diagnostic: Diagnostic) {
        if self.warnings.len() < MOST_DIAGNOSTICS {
            self.warnings.push(diagnostic);
        }
    }

    fn unit(
        &mut self,
        name: &str,
        text: &str,
        role: Role<'_>,
        import: Option<Span>,
    ) -> Option<(FunctionId, Namespace)> {
        let file = match self.program.sources.add_within(name, text, self.host.source_limit()) {
            Ok(file) => file,
            Err(refusal) => {
                // The refusal needs a file to be reported in.
                let stand_in = self.program.sources.add(name, "").ok();
                let start = stand_in.map_or(0, |file| self.program.sources.file(file).start());
                self.error(Diagnostic::error(import.unwrap_or(Span { start, end: start }), refusal.to_string()));
                return None;
            }
        };
        let (tree, diagnostics) = tollgate_syntax::parse(self.program.sources.file(file));
        let parsed = diagnostics.iter().all(|diagnostic| diagnostic.severity == Severity::Warning);
        for diagnostic in diagnostics {
            if diagnostic.severity == Severity::Warning { self.warn(diagnostic) } else { self.error(diagnostic) }
        }
        // What a broken statement declared is unknown, so resolving would report names that are not at fault.
        if !parsed {
            return None;
        }
        self.importing.push(name.to_owned());
        let (resolution, exports) = resolve::resolve(self, &tree, role, name);
        self.importing.pop();
        let entry = resolution.entry;
        if self.errors.is_empty() {
            let packing = lower::lower(self, &tree, &resolution);
            // What follows can have their memory.
            drop((tree, resolution));
            let source_bytes = self.program.sources.file(file).text().len();
            packing.finish(self.program, source_bytes);
            for function in &self.program.functions[entry.index()..] {
                crate::validate::debug_check(function, "lowering");
            }
        }
        Some((entry, exports))
    }

    /// The module at `path`, compiled if it is new.
    pub(crate) fn import(&mut self, path: &str, span: Span) -> Option<ModuleId> {
        let importer = self.importing.last().map_or("", String::as_str);
        let refuse = |compiler: &mut Self, reason: &str| {
            let path = tollgate_primitives::clip(path);
            compiler.error(Diagnostic::error(span, format!("cannot import \"{path}\": {reason}")));
        };
        let name = self.host.locate(path, importer).map_err(|reason| refuse(self, &reason)).ok()?;
        if let Some(known) = self.program.modules.iter().position(|module| *module.name == *name) {
            return Some(ModuleId(known as u32));
        }
        let problem = if let Some(first) = self.importing.iter().position(|importer| *importer == name) {
            Some(format!("the imports form a cycle, {} → {name}", self.importing[first..].join(" → ")))
        } else if self.importing.len() > MOST_IMPORT_DEPTH {
            Some(format!("imports may nest {MOST_IMPORT_DEPTH} deep"))
        } else if self.program.modules.len() >= Module::MOST {
            Some(format!("a program may have {} modules", Module::MOST))
        } else {
            None
        };
        if let Some(problem) = problem {
            refuse(self, &problem);
            return None;
        }
        // Otherwise a module with an error would be compiled, and reported, at each of its imports.
        if !self.errors.is_empty() {
            return None;
        }
        let text = self.host.load(&name).map_err(|reason| refuse(self, &reason)).ok()?;
        let (entry, exports) = crate::with_stack(|| self.unit(&name, &text, Role::Module, Some(span)))?;
        let ran = self.program.add_global(&name, GlobalSource::Script);
        self.program.modules.push(Module { name: name.into(), entry, ran, exports });
        Some(ModuleId(self.program.modules.len() as u32 - 1))
    }
}

impl Module {
    const MOST: usize = 1024;
}
