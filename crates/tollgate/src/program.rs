//! A compiled script. It never changes, so clones and VMs share it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use tollgate_ir::{Constant, FunctionId, HostId, Namespace, Operand, Unit, namespace_bytes, vec_bytes};
use tollgate_syntax::Arrange;
use tollgate_vm::heap::HandleMember;

use crate::door::Door;
use crate::journal::Identity;
use crate::{Diagnostic, Engine, Error, Result};

/// A script and its imports, compiled by [`Engine::compile`]. It is cheap to clone, and threads may share it.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Compiled>);

#[derive(Clone)]
pub(crate) struct Compiled {
    pub(crate) engine: Engine,
    pub(crate) code: Arc<tollgate_bytecode::Program>,
    /// The top level of the newest unit.
    pub(crate) entry: FunctionId,
    pub(crate) exports: Namespace,
    /// What its data is checked against, if the host has tied it to a schema.
    pub(crate) door: Option<Door>,
    /// Worked out when a run of it is first recorded or restored.
    pub(crate) identity: OnceLock<Identity>,
    name: String,
    warnings: Vec<Diagnostic>,
}

impl Program {
    /// The most bytes of source that a script and its imports may hold together.
    pub const MAX_SOURCE_BYTES: usize = tollgate_syntax::SourceMap::MOST_BYTES;

    /// Emits the unit that was last added to `code`, or reports why it could not be added.
    pub(crate) fn assemble(
        engine: &Engine,
        name: &str,
        mut code: tollgate_bytecode::Program,
        unit: Result<Unit, Vec<tollgate_syntax::Diagnostic>>,
    ) -> Result<Self> {
        let unit = Self::emit(&mut code, unit)?;
        code.shrink_to_fit();
        Ok(Self::of_unit(engine, name, Arc::new(code), unit))
    }

    pub(crate) fn emit(
        code: &mut tollgate_bytecode::Program,
        unit: Result<Unit, Vec<tollgate_syntax::Diagnostic>>,
    ) -> Result<Unit> {
        let emitted = unit.and_then(|unit| code.emit().map(|()| unit).map_err(|error| vec![error]));
        emitted.map_err(|errors| Error::compile(Diagnostic::all(errors, &code.ir.sources)))
    }

    pub(crate) fn of_unit(engine: &Engine, name: &str, code: Arc<tollgate_bytecode::Program>, unit: Unit) -> Self {
        let Unit { entry, exports, warnings } = unit;
        let warnings = Diagnostic::all(warnings, &code.ir.sources);
        Self(Arc::new(Compiled {
            engine: engine.clone(),
            code,
            entry,
            exports,
            door: None,
            identity: OnceLock::new(),
            name: name.to_owned(),
            warnings,
        }))
    }

    /// The name that it was compiled under.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What its author probably did not mean, in the order of the source: 50 at most.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// The name of each module that it imports, directly or not, as its [`Resolver`](crate::Resolver) gave it. Each
    /// comes once, after the modules that it imports itself.
    pub fn imports(&self) -> impl ExactSizeIterator<Item = &str> {
        self.ir().module_names()
    }

    /// Whether a [`Vm`](crate::Vm) can reach this top-level name: that of a function, a struct, or a variable that is kept.
    /// So a misspelt name, as for [`with_call_schemas`](Self::with_call_schemas), can be refused before any run.
    ///
    /// ```
    /// let program = tollgate::Engine::new().compile("a.toll", "fn total(items) { let sum = items.sum(); sum }")?;
    /// assert!(program.exposes("total") && !program.exposes("sum"));
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn exposes(&self, name: &str) -> bool {
        self.0.exports.contains_key(name)
    }

    /// The bytes of its script and imports together, less any BOM and with one byte for each line's end.
    pub fn source_bytes(&self) -> usize {
        self.ir().sources.text_bytes()
    }

    /// About how much memory it holds, as a weight for a cache of programs. Its engine and its VMs are not counted.
    ///
    /// It takes time in proportion to the program. That of a script of thousands of lines grows at its first
    /// [`estimate`](Self::estimate).
    pub fn memory_bytes(&self) -> usize {
        let Compiled { code, exports, name, warnings, .. } = &*self.0;
        let warning = |warning: &Diagnostic| {
            warning.message().len() + warning.help().map_or(0, str::len) + warning.location().file.len()
        };
        let warnings = vec_bytes(warnings) + warnings.iter().map(warning).sum::<usize>();
        size_of::<Compiled>()
            + size_of_val(&**code)
            + code.memory_bytes()
            + namespace_bytes(exports)
            + name.len()
            + warnings
    }

    /// The functions of the newest unit and the modules that it added, in the order of the source.
    pub(crate) fn own_functions(&self) -> impl Iterator<Item = FunctionId> {
        let mut functions: Vec<_> = (self.0.entry.0..self.ir().functions.len() as u32).map(FunctionId).collect();
        functions.arrange_by_key(|&id| self.ir()[id].span.start);
        functions.into_iter()
    }

    /// The host functions that it mentions.
    pub(crate) fn host_functions(&self) -> BTreeSet<HostId> {
        let mut found = BTreeSet::new();
        let host = |it: &Operand| if let Operand::Constant(Constant::Host(id)) = *it { Some(id) } else { None };
        for function in self.ir().functions.iter().filter(|_| !self.0.engine.0.functions.is_empty()) {
            function.blocks.visit(|_, block| {
                found.extend(block.ops.iter().flat_map(|op| &op.operands).chain(&block.exit.operands).filter_map(host));
            });
        }
        found
    }

    /// The members of the host's types whose names it mentions.
    pub(crate) fn handle_members(&self) -> impl Iterator<Item = HostId> {
        let members = self.0.engine.0.handle_kinds.iter().flat_map(|kind| &kind.members);
        let mentioned = members.filter(|(name, _)| self.ir().find_text(name).is_some());
        mentioned.map(|(_, &(HandleMember::Method(id) | HandleMember::Field(id)))| id)
    }

    /// The names of the host functions that it mentions, in order.
    pub(crate) fn host_function_names(&self) -> Vec<String> {
        let names = self.host_functions().into_iter().map(|id| self.0.engine.0.functions[id.index()].name().to_owned());
        BTreeSet::from_iter(names).into_iter().collect()
    }

    pub(crate) fn ir(&self) -> &tollgate_ir::Program {
        &self.0.code.ir
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Program").field("name", &self.name()).finish_non_exhaustive()
    }
}
