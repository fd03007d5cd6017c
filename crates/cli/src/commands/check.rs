//! `tollgate check`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tollgate::{Checker, Diagnostic, Fix, Report, Schema};

use crate::files::{self, Script};
use crate::options::EngineOptions;
use crate::problem::{Problem, Status};
use crate::schema::{self, SchemaOptions};
use crate::{Ended, report, terminal};

const EXAMPLES: &str = "\
Examples:
  tollgate check rules/*.toll
  tollgate check discount.toll --schema order.schema.json --strict
  tollgate check discount.toll --schema order.schema.json --fix
  tollgate check -e 'let total = 1; totl'";

/// The most times that a file is fixed and checked again, since one mistake can hide the next.
const MOST_ROUNDS: usize = 8;

/// Report the errors and the likely mistakes of scripts, without running them
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// The scripts; - is standard input
    #[arg(value_name = "FILE", required_unless_present = "code")]
    files: Vec<PathBuf>,
    /// Check this code
    #[arg(short = 'e', long = "eval", value_name = "CODE", allow_hyphen_values = true)]
    code: Option<String>,
    #[command(flatten)]
    schema: SchemaOptions,
    /// A JSON Schema, in JSON or YAML, that the result must fit; FILE#/pointer is a part of one
    #[arg(long, value_name = "FILE")]
    result_schema: Option<PathBuf>,
    /// Exit with status 3 if there is any warning
    #[arg(long)]
    strict: bool,
    /// Rewrite each file where the mend is certain, and report what is left
    #[arg(long, conflicts_with = "code")]
    fix: bool,
    /// Write one line of JSON on standard output, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

/// What there is to say of one script.
type Checked = Result<Report, Problem>;

fn diagnostics(checked: &Checked) -> &[Diagnostic] {
    match checked {
        Ok(report) => report.diagnostics(),
        Err(Problem::Script(error, _)) => error.diagnostics(),
        Err(_) => &[],
    }
}

impl Check {
    pub fn execute(self) -> Ended {
        let (mut status, mut all, mut fixed) = (Status::Success, Vec::new(), 0);
        let mut take = |name: &str, checked: Checked| {
            status = status.max(match &checked {
                Ok(report) if self.strict && !report.diagnostics().is_empty() => Status::Compile,
                Ok(_) => Status::Success,
                Err(problem) => problem.status(),
            });
            if self.json { all.push(checked) } else { tell(name, checked, self.strict || self.schema.are_given()) }
        };
        match self.prepare() {
            Ok((checker, input)) => {
                let code = self.code.as_deref().map(|code| Ok(Script::from_code(code)));
                for script in code.into_iter().chain(self.files.iter().map(|path| Script::read(path))) {
                    let name = script.as_ref().map(|script| script.name.clone()).unwrap_or_default();
                    take(&name, script.and_then(|script| self.check(script, &checker, &input, &mut fixed)));
                }
            }
            Err(problem) => take("", Err(problem)),
        }
        match self.json.then(|| self.write(status, &all, fixed)) {
            Some(Err(error)) => Ok(status.max(Problem::from(error).tell())),
            _ => Ok(status),
        }
    }

    fn prepare(&self) -> Result<(Checker, Schema), Problem> {
        let is_piped = self.files.iter().any(|path| files::is_standard_input(path));
        let piped_schemas = [self.schema.file(), self.result_schema.as_deref()].into_iter().flatten();
        if usize::from(is_piped) + piped_schemas.filter(|path| files::is_standard_input(path)).count() > 1 {
            return Err(Problem::usage("only one of the script and its schemas can come from standard input"));
        } else if is_piped && self.fix {
            return Err(Problem::usage("--fix rewrites files, so the script cannot come from standard input"));
        }
        let result = self.result_schema.as_deref().map(schema::read_part).transpose()?;
        Ok((result.into_iter().fold(Checker::new(), Checker::result), self.schema.read(None, false)?))
    }

    fn check(&self, mut script: Script, checker: &Checker, input: &Schema, fixed: &mut usize) -> Checked {
        let check = |script: &Script| self.engine.compile(script).map(|program| checker.check(&program, input));
        let (mut checked, mut count) = (check(&script), 0);
        for _ in (0..MOST_ROUNDS).take_while(|_| self.fix) {
            let fixes = diagnostics(&checked).iter().filter_map(Diagnostic::fix);
            let (text, applied) = Fix::apply(&script.text, fixes.filter(|fix| fix.start.file == script.name));
            if applied == 0 {
                break;
            }
            let earlier = std::mem::replace(&mut script.text, text);
            match check(&script) {
                // A script that compiled is never left in a state that does not.
                Err(_) if checked.is_ok() => {
                    script.text = earlier;
                    break;
                }
                next => (checked, count) = (next, count + applied),
            }
        }
        if let Some(path) = script.path.as_ref().filter(|_| count > 0) {
            files::expect_script(path)?;
            files::rewrite(path, script.text.as_bytes())?;
            *fixed += count;
            if !self.json {
                let line = format!("{}: fixed {count} mistake{}", script.name, if count == 1 { "" } else { "s" });
                terminal::tell(&(line.replace(char::is_control, "\u{fffd}") + "\n"));
            }
        }
        checked
    }

    fn write(&self, status: Status, all: &[Checked], fixed: usize) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        write!(out, r#"{{"ok":{},"diagnostics":["#, status == Status::Success)?;
        let mut separator = "";
        for checked in all {
            for diagnostic in diagnostics(checked) {
                out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
                serde_json::to_writer(&mut out, diagnostic)?;
            }
            let (Err(problem), []) = (checked, diagnostics(checked)) else { continue };
            let (message, file, line, column) = match problem {
                Problem::Outside(it) => (it.message.clone(), it.file.as_ref(), it.line, it.column),
                _ => (problem.to_string(), None, None, None),
            };
            let row = json!({
                "severity": "error", "message": message, "help": null, "file": file,
                "line": line, "column": column, "end_line": line, "end_column": column,
            });
            write!(out, "{}{row}", std::mem::replace(&mut separator, ","))?;
        }
        out.write_all(b"]")?;
        if self.fix {
            report::member(&mut out, "fixed", &fixed)?;
        }
        if all.iter().flatten().any(|report| !report.is_complete()) {
            report::member(&mut out, "complete", &false)?;
        }
        writeln!(out, "}}")?;
        out.flush()
    }
}

/// With `is_thorough`, the user has asked for more than that the script compiles.
fn tell(name: &str, checked: Checked, is_thorough: bool) {
    let Ok(report) = checked.map_err(Problem::tell) else { return };
    for warning in report.diagnostics() {
        terminal::tell(&(warning.render(terminal::color()) + "\n"));
    }
    if is_thorough && !report.is_complete() {
        let note = format!("note: {name} is too much work to follow in full, so some mistakes may have been missed");
        terminal::tell(&(note.replace(char::is_control, "\u{fffd}") + "\n"));
    }
}
