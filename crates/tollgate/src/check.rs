//! What is wrong with a program, and what it can use, found without running it.

use std::collections::BTreeMap;

use tollgate_estimate::{Checked, InputPath, Inquiry, Known, Parameter, Parameters};
use tollgate_syntax::Arrange;

use crate::{CancelHandle, Diagnostic, Estimator, Program, Schema};

/// Finds the mistakes of programs, with a limit on its own work. [`Program::check`] uses the default one.
///
/// ```
/// use tollgate::{Checker, Engine, Schema};
///
/// let program = Engine::new().compile("rule.toll", r#"if input > 100 { "blok" } else { "accept" }"#)?;
/// let verdict = Schema::parse(r#"{"enum": ["accept", "block"]}"#)?;
/// let report = Checker::new().result(verdict).check(&program, &Schema::any());
/// assert_eq!(report.diagnostics()[0].help(), Some(r#"did you mean "block"?"#));
/// # Ok::<(), tollgate::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checker {
    estimator: Estimator,
    result: Option<Schema>,
}

/// What a check has found.
#[derive(Clone, Debug)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    is_complete: bool,
}

impl Report {
    /// The program's [warnings](Program::warnings) and its first 50 mistakes, in the order of the source.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether all of the program was followed. If the allowance ran out first, few kinds of mistake were looked for.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}

/// What a program can use of its input and its host, from [`Program::uses`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uses {
    /// The parts of the input, each with all that lies under it, in order. Where a path goes on by a field and the input
    /// has something other than a map, that counts as a part too.
    pub input: Vec<InputPath>,
    /// The names of the host functions that the script or its imports mention, in order, with the members of handles
    /// as `Type.name`. It can call no other.
    pub functions: Vec<String>,
}

impl Checker {
    /// One with the default allowance, of three million steps.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same, where a check may take so many steps. Its time and memory are in proportion to them.
    #[must_use]
    pub fn allowance(self, steps: u64) -> Self {
        Self { estimator: self.estimator.allowance(steps), ..self }
    }

    /// The same, which also warns of each place where the top level gives a result that cannot fit `schema`.
    #[must_use]
    pub fn result(self, schema: Schema) -> Self {
        Self { result: Some(schema), ..self }
    }

    /// A handle that ends, from any thread, the check in progress and every later one. They are then not complete.
    pub fn cancel_handle(&mut self) -> CancelHandle {
        self.estimator.cancel_handle()
    }

    /// As [`Program::check`].
    pub fn check(&self, program: &Program, input: &Schema) -> Report {
        let Checked { mistakes, is_complete, .. } = self.inquire(program, input, None);
        let mut diagnostics = program.warnings().to_vec();
        // The compiler has warned of a wrong number of arguments where it knows the callee.
        let is_new = |mistake: &tollgate_syntax::Diagnostic| {
            !program
                .warnings()
                .iter()
                .any(|known| known.found.span.end == mistake.span.end && known.found.message == mistake.message)
        };
        diagnostics.extend(Diagnostic::all(mistakes.into_iter().filter(is_new).collect(), &program.ir().sources));
        diagnostics.arrange_by_key(|diagnostic| diagnostic.found.span.start);
        Report { diagnostics, is_complete }
    }

    /// As [`Program::uses`].
    pub fn uses(&self, program: &Program) -> Uses {
        let input = self.estimator.put(program, &Schema::any(), |question, effort| {
            tollgate_estimate::input_paths(question, &program.0.exports, effort)
        });
        let members = program.handle_members().map(|id| program.0.engine.0.functions[id.index()].name().to_owned());
        let mut functions: Vec<_> = members.chain(program.host_function_names()).collect();
        functions.arrange();
        Uses { input, functions }
    }

    /// What is known of the values at a place of the script, counted as a [`Location`](crate::Location) is. This is for
    /// the language server.
    #[doc(hidden)]
    pub fn known_at(&self, program: &Program, input: &Schema, line: usize, column: usize) -> Known {
        let sources = &program.ir().sources;
        let file = sources.file(sources.file_of(program.ir()[program.0.entry].span));
        let offset = u32::try_from(line).ok().and_then(|line| {
            let (within, _) = file.line(line)?.char_indices().nth(column.checked_sub(1)?)?;
            Some(file.line_start(line)? + within as u32)
        });
        offset.map(|offset| self.inquire(program, input, Some(offset)).known).unwrap_or_default()
    }

    fn inquire(&self, program: &Program, input: &Schema, place: Option<u32>) -> Checked {
        let engine = &*program.0.engine.0;
        let used = program.host_functions().into_iter().chain(program.handle_members());
        let declared: Vec<_> = used.map(|id| (id, engine.functions[id.index()].in_full())).collect();
        let parameters = declared.iter().map(|(id, declared)| {
            let each = declared.parameters.iter().map(|it| Parameter {
                name: Some(&*it.name).filter(|name| !name.is_empty()),
                outline: it.schema.outline(),
            });
            (*id, Parameters { each: each.collect(), arity: declared.arity })
        });
        let parameters: BTreeMap<_, _> = parameters.collect();
        let inquiry = Inquiry { result: self.result.as_ref().map(Schema::outline), parameters: &parameters, place };
        self.estimator.put(program, input, |question, effort| tollgate_estimate::check(question, inquiry, effort))
    }
}

impl Program {
    /// Finds, without running it, what is knowably wrong with this program for an input that fits `input`: in any branch,
    /// lambda or function. What it finds may change in any release.
    ///
    /// ```
    /// use tollgate::{Engine, Schema};
    ///
    /// let program = Engine::new().compile("rule.toll", "input.totl > 100")?;
    /// let order = Schema::parse(r#"{"type": "object", "properties": {"total": {"type": "number"}}}"#)?;
    /// assert_eq!(program.check(&order).diagnostics()[0].help(), Some("did you mean `total`?"));
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn check(&self, input: &Schema) -> Report {
        Checker::new().check(self, input)
    }

    /// The parts of its input and the host functions that this program can use, so that a host need fetch or allow no
    /// others. It covers a run, and a [call](crate::Vm::call) of any function that the script does not call itself.
    /// Where the analysis loses track, it names more than is used, and at worst the whole input.
    ///
    /// ```
    /// let program = tollgate::Engine::new().compile("rule.toll", "input.items.sum(item => item.qty) > input.limit")?;
    /// let paths: Vec<_> = program.uses().input.iter().map(|path| path.to_string()).collect();
    /// assert_eq!(paths, ["input.items[].qty", "input.limit"]);
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn uses(&self) -> Uses {
        Checker::new().uses(self)
    }
}
