//! `tollgate check`

use std::path::PathBuf;

use clap::Args;

use crate::files::Script;
use crate::options::EngineOptions;
use crate::problem::{Problem, Status};
use crate::{Ended, terminal};

const EXAMPLES: &str = "\
Examples:
  tollgate check rules/*.toll
  tollgate check -e 'let total = 1; totl'";

/// Compile scripts without running them, and report their errors and warnings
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
    engine: EngineOptions,
}

impl Check {
    pub fn execute(self) -> Ended {
        let code = self.code.as_deref().map(|code| Ok(Script::from_code(code)));
        let scripts = code.into_iter().chain(self.files.iter().map(|path| Script::read(path)));
        let statuses = scripts.map(|script| self.check(script).unwrap_or_else(Problem::tell));
        Ok(statuses.max().unwrap_or(Status::Success))
    }

    fn check(&self, script: Result<Script, Problem>) -> Ended {
        for warning in self.engine.compile(&script?)?.warnings() {
            terminal::tell(&(warning.render(terminal::color()) + "\n"));
        }
        Ok(Status::Success)
    }
}
