//! Adds a script, module or session entry to a program: parse, add its imports, resolve, lower.

use std::collections::BTreeMap;
use std::sync::Arc;

use tollgate_syntax::tree::{Statement, Tree};
use tollgate_syntax::{Arrange, Diagnostic, FileId, Span};

use crate::exports::Module;
use crate::reports::Reports;
use crate::resolve::{Imports, Resolved, Role, Surroundings, resolve};
use crate::{Function, FunctionId, FunctionKind, GlobalSource, Host, ModuleId, Namespace, Program, lower};

/// The most modules of a program.
const MOST_MODULES: usize = 1024;

/// The longest chain of imports.
const MOST_IMPORT_DEPTH: usize = 32;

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

/// One compilation, across all its imports.
pub(crate) struct Compiler<'a> {
    program: &'a mut Program,
    host: &'a dyn Host,
    pub(crate) reports: Reports,
    /// The units being compiled, importers first.
    importing: Vec<String>,
    is_draft: bool,
}

struct Compiled {
    file: FileId,
    entry: FunctionId,
    exports: Namespace,
    places: BTreeMap<Arc<str>, Span>,
    is_whole: bool,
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

    /// Adds a script in spite of its errors, with null for whatever is broken or unknown. Such a *draft* is only for an
    /// editor to analyse, and must not be emitted. There is none if an error leaves some graph invalid.
    pub fn add_draft(&mut self, name: &str, text: &str, host: &dyn Host) -> Option<Unit> {
        let mut compiler = Compiler { is_draft: true, ..Compiler::new(self, host) };
        let Compiled { entry, exports, .. } = compiler.unit(name, text, Role::Script, None)?;
        self.constructs.arrange_by_key(|&(span, _)| span);
        let is_valid = self.functions.iter().all(|function| crate::validate(function).is_ok());
        is_valid.then_some(Unit { entry, exports, warnings: Vec::new() })
    }

    fn add_unit(&mut self, name: &str, text: &str, host: &dyn Host, role: Role<'_>) -> Result<Unit, Vec<Diagnostic>> {
        let before = (self.functions.len(), self.structs.len(), self.globals.len(), self.modules.len());
        let constructs = self.constructs.len();
        let mut compiler = Compiler::new(self, host);
        let compiled = compiler.unit(name, text, role, None);
        let (errors, warnings) = compiler.reports.finish(&self.sources);
        match compiled {
            Some(Compiled { entry, exports, .. }) if errors.is_empty() => {
                // These lie after those of earlier units, as their files do.
                self.constructs[constructs..].arrange_by_key(|&(span, _)| span);
                Ok(Unit { entry, exports, warnings })
            }
            _ => {
                self.functions.truncate(before.0);
                self.structs.truncate(before.1);
                self.globals.truncate(before.2);
                self.host_globals.retain(|(_, global)| global.index() < before.2);
                self.modules.truncate(before.3);
                self.constructs.truncate(constructs);
                Err(errors)
            }
        }
    }
}

impl<'a> Compiler<'a> {
    pub(crate) fn new(program: &'a mut Program, host: &'a dyn Host) -> Self {
        Self { program, host, reports: Reports::default(), importing: Vec::new(), is_draft: false }
    }

    fn unit(&mut self, name: &str, text: &str, role: Role<'_>, import: Option<Span>) -> Option<Compiled> {
        let file = match self.program.sources.add_within(name, text, self.host.source_limit()) {
            Ok(file) => file,
            Err(refusal) => {
                // The refusal needs a file to be reported in.
                let stand_in = self.program.sources.add(name, "").ok();
                let start = stand_in.map_or(0, |file| self.program.sources.file(file).start());
                let mut error = Diagnostic::error(import.unwrap_or(Span { start, end: start }), refusal.to_string());
                if matches!(role, Role::Entry(_)) {
                    error = error
                        .with_help("all the entries of a session count together, failed ones too: begin a new one");
                }
                self.reports.error(error);
                return None;
            }
        };
        let (tree, errors) = tollgate_syntax::parse(self.program.sources.file(file));
        self.reports.syntax_errors(errors);
        let entry = FunctionId(self.program.functions.len() as u32);
        let name = self.program.intern(if matches!(role, Role::Module) { name } else { "<script>" });
        self.program.functions.push(Function::empty(name, FunctionKind::Script, tree.top.span));
        let imports = self.imports(file, &tree);
        let surroundings = Surroundings { program: self.program, host: self.host, role, imports: &imports };
        let Resolved { resolution, additions, exports, places } = resolve(&tree, surroundings, &mut self.reports, None);
        // Even after an error, an importer is resolved against what this unit declares.
        additions.add_to(self.program, &tree);
        let is_whole = tree.is_whole();
        if self.is_draft || !self.reports.has_errors() {
            let packing = lower::lower(self.program, &mut self.reports, entry, &tree, &resolution, &imports);
            // What follows can have their memory.
            drop((tree, resolution));
            let source_bytes = self.program.sources.file(file).text().len();
            packing.finish(self.program, source_bytes);
            for function in self.program.functions[entry.index()..].iter().filter(|_| !self.is_draft) {
                crate::validate::debug_check(function, "lowering");
            }
        }
        Some(Compiled { file, entry, exports, places, is_whole })
    }

    /// Adds the modules that a file imports.
    pub(crate) fn imports(&mut self, file: FileId, tree: &Tree) -> Imports {
        let mut imports = Imports::default();
        self.importing.push(self.program.sources.file(file).name().to_owned());
        for statement in &tree.top.statements {
            // In a broken statement the alias is missing, or the path and so the alias too.
            if let Statement::Import { path, alias } = statement
                && !tree[alias.symbol].is_empty()
            {
                imports.extend(self.import(&tree[path.symbol], path.span).map(|module| (alias.span.start, module)));
            }
        }
        self.importing.pop();
        imports
    }

    /// The module at `path`, compiled if it is new.
    fn import(&mut self, path: &str, span: Span) -> Option<ModuleId> {
        if self.reports.room() == 0 {
            return None;
        }
        let importer = self.importing.last().map_or("", String::as_str);
        let refuse = |compiler: &mut Self, reason: &str| {
            let path = tollgate_primitives::clip(path);
            compiler.reports.error(Diagnostic::error(span, format!("cannot import \"{path}\": {reason}")));
        };
        let name = self.host.locate(path, importer).map_err(|reason| refuse(self, &reason)).ok()?;
        if let Some(known) = self.program.modules.iter().position(|module| *module.name == *name) {
            return Some(ModuleId(known as u32));
        }
        let problem = if let Some(first) = self.importing.iter().position(|importer| *importer == name) {
            Some(format!("the imports form a cycle, {} → {name}", self.importing[first..].join(" → ")))
        } else if self.importing.len() > MOST_IMPORT_DEPTH {
            Some(format!("imports may nest {MOST_IMPORT_DEPTH} deep"))
        } else if self.program.modules.len() >= MOST_MODULES {
            Some(format!("a program may have {MOST_MODULES} modules"))
        } else {
            None
        };
        if let Some(problem) = problem {
            refuse(self, &problem);
            return None;
        }
        let text = self.host.load(&name).map_err(|reason| refuse(self, &reason)).ok()?;
        let Compiled { file, entry, exports, places, is_whole } =
            crate::with_stack(|| self.unit(&name, &text, Role::Module, Some(span)))?;
        let ran = self.program.add_global(&name, GlobalSource::Script);
        self.program.modules.push(Module { name: name.into(), file, entry, ran, exports, places, is_whole });
        Some(ModuleId(self.program.modules.len() as u32 - 1))
    }
}
