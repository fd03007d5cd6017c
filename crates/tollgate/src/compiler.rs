//! Compiling with settings that are not the engine's, such as those of one tenant.

use std::{fmt, io};

use tollgate_ir::{Arity, Document, Host, HostId, HostName};
use tollgate_syntax::SourceTooLarge;

use crate::engine::{Environment, refusal};
use crate::{Engine, Program, Resolver, Result};

/// Compiles scripts for an [`Engine`], under a limit on source or with modules of its own.
///
/// It costs nothing to make, and its programs keep no hold on what it borrows.
///
/// ```
/// use std::collections::HashMap;
/// use std::io::ErrorKind::NotFound;
///
/// let engine = tollgate::Engine::new();
/// let library = HashMap::from([("tax", "let rate = 25".to_owned())]);
/// let compiler = engine.compiler().source_limit(64 << 10).modules(|name| library.get(name).cloned().ok_or(NotFound.into()));
/// let program = compiler.compile("rule.toll", "import 'tax' as tax\ntax.rate")?;
/// assert!(program.imports().eq(["tax"]));
/// assert!(compiler.compile("long.toll", &" ".repeat(100_000)).is_err());
/// # Ok::<(), tollgate::Error>(())
/// ```
#[must_use]
pub struct Compiler<'a> {
    engine: &'a Engine,
    source_limit: usize,
    modules: Modules<'a>,
    explains: bool,
    keeps_variables: bool,
}

type Load<'a> = dyn Fn(&str) -> io::Result<String> + 'a;

/// Where a compiler's imports come from.
enum Modules<'a> {
    Engine,
    Resolver(&'a dyn Resolver),
    Closure(Box<Load<'a>>),
}

impl Engine {
    /// A compiler that does as [`compile`](Self::compile) does, until it is told otherwise.
    pub fn compiler(&self) -> Compiler<'_> {
        Compiler {
            engine: self,
            source_limit: Program::MAX_SOURCE_BYTES,
            modules: Modules::Engine,
            explains: false,
            keeps_variables: false,
        }
    }
}

impl<'a> Compiler<'a> {
    /// Limits a script and its imports together to this many bytes, which bounds the time and memory that compiling
    /// takes. A text that would pass the limit is a compile error, and is not read.
    ///
    /// A limit above [`Program::MAX_SOURCE_BYTES`] counts as that.
    pub fn source_limit(self, bytes: usize) -> Self {
        Self { source_limit: bytes, ..self }
    }

    /// Lets scripts `import` what `resolver` finds, and nothing that the engine's own resolver does.
    pub fn resolver(self, resolver: &'a dyn Resolver) -> Self {
        Self { modules: Modules::Resolver(resolver), ..self }
    }

    /// As [`resolver`](Self::resolver), for a closure from a module's name to its text. Unlike a [`Resolver`], it may
    /// borrow, and need not be `Send` or `Sync`.
    pub fn modules(self, load: impl Fn(&str) -> io::Result<String> + 'a) -> Self {
        Self { modules: Modules::Closure(Box::new(load)), ..self }
    }

    /// Makes programs whose every run leaves an [`explanation`](crate::Vm::explanation). Their results and costs are
    /// those of the ordinary program, but they run several times slower, so compile one for the run in question.
    pub fn explain(self, on: bool) -> Self {
        Self { explains: on, ..self }
    }

    /// Makes programs that keep every top-level variable for [`Vm::variable`](crate::Vm::variable), and not only those that
    /// a function uses. Results and costs are the same, but the top level runs more slowly, and frees none of them early.
    pub fn keep_variables(self, on: bool) -> Self {
        Self { keeps_variables: on, ..self }
    }

    /// As [`Engine::compile`].
    pub fn compile(&self, name: &str, source: &str) -> Result<Program> {
        let engine = &self.engine.0;
        let mut code = tollgate_bytecode::Program::new(engine.prices.table(), engine.options);
        (code.ir.has_probes, code.ir.keeps_variables) = (self.explains, self.keeps_variables);
        let unit = code.ir.add_script(name, source, &Setting { engine: Environment(engine), compiler: self });
        Program::assemble(self.engine, name, code, unit)
    }

    /// A script as the language server reads it.
    #[doc(hidden)]
    pub fn document(&self, name: &str, source: &str) -> Result<Document, SourceTooLarge> {
        Document::new(name, source, &Setting { engine: Environment(&self.engine.0), compiler: self })
    }

    /// A script with its errors left out, for the language server to check. It has no bytecode, so it must not be run.
    #[doc(hidden)]
    pub fn draft(&self, name: &str, source: &str) -> Option<Program> {
        let engine = &self.engine.0;
        let mut code = tollgate_bytecode::Program::new(engine.prices.table(), engine.options);
        let unit = code.ir.add_draft(name, source, &Setting { engine: Environment(engine), compiler: self })?;
        Some(Program::of_unit(self.engine, name, code.into(), unit))
    }
}

impl fmt::Debug for Compiler<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Compiler").field("source_limit", &self.source_limit).finish_non_exhaustive()
    }
}

/// An engine as one compilation sees it.
struct Setting<'a> {
    engine: Environment<'a>,
    compiler: &'a Compiler<'a>,
}

impl Host for Setting<'_> {
    fn name(&self, name: &str) -> Option<HostName> {
        self.engine.name(name)
    }

    fn names(&self) -> Vec<&str> {
        self.engine.names()
    }

    fn arity(&self, function: HostId) -> Option<Arity> {
        self.engine.arity(function)
    }

    fn source_limit(&self) -> usize {
        self.compiler.source_limit
    }

    fn locate(&self, path: &str, importer: &str) -> Result<String, String> {
        match &self.compiler.modules {
            Modules::Engine => self.engine.locate(path, importer),
            Modules::Resolver(resolver) => resolver.locate(path, importer).map_err(refusal),
            Modules::Closure(_) => Ok(path.to_owned()),
        }
    }

    fn load(&self, name: &str) -> Result<String, String> {
        match &self.compiler.modules {
            Modules::Engine => self.engine.load(name),
            Modules::Resolver(resolver) => resolver.load(name).map_err(refusal),
            Modules::Closure(load) => load(name).map_err(refusal),
        }
    }
}
