//! The language services. An [`Analysis`] is one text, and each of its methods is one question about it.
//!
//! Offsets count the bytes of [`Analysis::text`], and any offset may be asked about. There are three sources of answers:
//!
//! | source | gives | works on |
//! |---|---|---|
//! | the front end's [`Document`] | names, symbols, scopes | any text |
//! | the checker, on a *draft* in which whatever is broken is left out | types, for completion and hover | any text |
//! | the checker and the estimator, on the program | warnings, bounds | a text that compiles |
//!
//! The first is made with the analysis. The second has a small allowance, and the third is kept once it has been found.
//!
//! ```
//! use tollgate_lsp::service::Analysis;
//!
//! let no_modules = |_: &str| Err(std::io::ErrorKind::NotFound.into());
//! let analysis = Analysis::new("rule.toll", "let total = 1\ntotal + total", Default::default(), None, no_modules)?;
//! assert_eq!(analysis.uses(4).len(), 3);
//! # Ok::<(), String>(())
//! ```

mod completion;
mod excerpt;
mod help;
mod hints;
mod hover;
mod names;
mod problems;
mod settings;
mod symbols;
mod types;

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tollgate::{CancelHandle, Checker, Compiler, Estimator, Program, Resolver, Schema};
pub use tollgate_ir::Usage;
use tollgate_ir::{DefinitionKind, Document};
use tollgate_syntax::Span;
use tollgate_syntax::hashing::HashMap;

pub use self::completion::Completion;
pub use self::help::Help;
pub use self::hints::Hint;
pub use self::names::{Place, Use};
pub use self::problems::{Fix, Problem};
pub use self::settings::Settings;
pub use self::symbols::Symbol;

/// A change of the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// What goes.
    pub range: Range<usize>,
    /// What takes its place.
    pub text: String,
}

impl Edit {
    /// A text after some edits, which are in order and do not overlap.
    pub fn apply(edits: &[Self], text: &str) -> String {
        let (mut edited, mut reached) = (String::with_capacity(text.len()), 0);
        for edit in edits {
            edited.extend([&text[reached..edit.range.start], &edit.text]);
            reached = edit.range.end;
        }
        edited + &text[reached..]
    }
}

/// What sort of thing a name is, for choosing its icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the language reference defines each")]
pub enum Kind {
    Variable,
    Constant,
    Function,
    Struct,
    Field,
    Method,
    Module,
    Keyword,
}

impl From<DefinitionKind> for Kind {
    fn from(kind: DefinitionKind) -> Self {
        use DefinitionKind::*;
        match kind {
            Let | Var | Lazy | Parameter | LoopItem | Matched | Caught => Self::Variable,
            Function => Self::Function,
            Struct => Self::Struct,
            Field => Self::Field,
            Method => Self::Method,
            Module => Self::Module,
        }
    }
}

/// One text, and all that is known of it. Threads may share it.
pub struct Analysis {
    name: String,
    document: Document,
    settings: Arc<Settings>,
    input: Schema,
    modules: Modules,
    checker: Checker,
    estimator: Estimator,
    cancel: [CancelHandle; 2],
    program: OnceLock<tollgate::Result<Program>>,
    problems: OnceLock<Vec<Problem>>,
    hints: OnceLock<Vec<Hint>>,
}

impl Analysis {
    /// Reads a script, whose input fits `schema`, and its imports. It fails only if the text is too large to compile.
    pub fn new(
        name: &str,
        text: &str,
        settings: Arc<Settings>,
        schema: Option<Schema>,
        modules: impl Resolver,
    ) -> Result<Self, String> {
        let modules = Modules { resolver: Box::new(modules), texts: Mutex::default() };
        let document = settings.engine.compiler().resolver(&modules).document(name, text);
        let (mut checker, mut estimator) = (Checker::new(), Estimator::new());
        Ok(Self {
            name: name.to_owned(),
            document: document.map_err(|refusal| refusal.to_string())?,
            input: settings.input(schema),
            settings,
            modules,
            cancel: [checker.cancel_handle(), estimator.cancel_handle()],
            checker,
            estimator,
            program: OnceLock::new(),
            problems: OnceLock::new(),
            hints: OnceLock::new(),
        })
    }

    /// The text, with no BOM and with LF for each line end. Its lines are those of the text that was given.
    pub fn text(&self) -> &str {
        self.document.text()
    }

    /// Ends the work in progress, from any thread. Warnings, bounds and types are incomplete from then on.
    pub fn cancel(&self) {
        self.cancel.iter().for_each(CancelHandle::cancel);
    }

    /// What formats the text: one edit, or none if it is tidy. There is no answer if it does not parse.
    pub fn format(&self) -> Option<Vec<Edit>> {
        let (old, new) = (self.text(), tollgate_format::format(self.text()).ok()?);
        // What is alike at either end is left alone, and with it the cursor.
        let [old_lines, new_lines] = [old, &new].map(|text| text.split_inclusive('\n'));
        let head: usize =
            old_lines.zip(new_lines).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum();
        let [old_lines, new_lines] = [old, &new].map(|text| text[head..].split_inclusive('\n').rev());
        let tail: usize =
            old_lines.zip(new_lines).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum();
        let edit = Edit { range: head..old.len() - tail, text: new[head..new.len() - tail].to_owned() };
        Some(if old == new { Vec::new() } else { vec![edit] })
    }

    fn compiler(&self) -> Compiler<'_> {
        self.settings.engine.compiler().resolver(&self.modules)
    }

    fn program(&self) -> &tollgate::Result<Program> {
        self.program.get_or_init(|| self.compiler().compile(&self.name, self.text()))
    }

    /// An offset as the front end takes it: within the text, and not inside a character.
    fn place(&self, offset: usize) -> u32 {
        self.text().floor_char_boundary(offset) as u32
    }

    /// The bytes of a span, unless it lies in a module.
    fn own(&self, span: Span) -> Option<Range<usize>> {
        (span.end as usize <= self.text().len()).then(|| bytes(span))
    }
}

fn bytes(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// Reads each module once, so that the document, the program and every draft agree on their offsets.
struct Modules {
    resolver: Box<dyn Resolver>,
    texts: Mutex<HashMap<String, Result<String, String>>>,
}

impl Resolver for Modules {
    fn locate(&self, path: &str, importer: &str) -> io::Result<String> {
        self.resolver.locate(path, importer)
    }

    fn load(&self, name: &str) -> io::Result<String> {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        let load = || self.resolver.load(name).map_err(|error| error.to_string());
        texts.entry(name.to_owned()).or_insert_with(load).clone().map_err(io::Error::other)
    }
}
