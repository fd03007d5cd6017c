//! `tollgate fmt`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use tollgate_syntax::{Diagnostic, SourceMap, render};

use crate::files::{self, Script};
use crate::problem::{Problem, Status};
use crate::{Ended, terminal};

const EXAMPLES: &str = "\
Examples:
  tollgate fmt rules/*.toll
  tollgate fmt --check rules
  tollgate fmt - < discount.toll";

/// Rewrite scripts in the one standard style
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fmt {
    /// The scripts, or folders to search for .toll files; - is standard input, which goes to standard output
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Change nothing, but name each script that would change, and exit with 1 if there is one
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn execute(self) -> Ended {
        let paths = self.files.iter().flat_map(|path| scripts(path));
        let statuses = paths.map(|path| path.and_then(|path| self.format(&path)).unwrap_or_else(Problem::tell));
        Ok(statuses.max().unwrap_or(Status::Success))
    }

    fn format(&self, path: &Path) -> Ended {
        files::expect_script(path)?;
        let script = Script::read(path)?;
        let formatted = match tollgate_format::format(&script.text) {
            Ok(formatted) => formatted,
            Err(errors) => return refuse(&script, &errors),
        };
        match &script.path {
            _ if self.check && formatted != script.text => {
                let same = script.text.bytes().zip(formatted.bytes()).take_while(|(old, new)| old == new);
                let line = same.filter(|&(byte, _)| byte == b'\n').count() + 1;
                terminal::warn(&format!("{}:{line}: not formatted", script.name));
                return Ok(Status::Failed);
            }
            None if !self.check => {
                let mut out = io::stdout().lock();
                out.write_all(formatted.as_bytes()).and_then(|()| out.flush())?;
            }
            Some(path) if formatted != script.text => files::rewrite(path, formatted.as_bytes())?,
            _ => {}
        }
        Ok(Status::Success)
    }
}

/// The scripts that an argument stands for.
fn scripts(path: &Path) -> Vec<Result<PathBuf, Problem>> {
    if files::is_standard_input(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_script = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "toll") && path.is_file();
    files::within(path).filter(|found| found.as_ref().map_or(true, is_script)).collect()
}

fn refuse(script: &Script, errors: &[Diagnostic]) -> Ended {
    let mut sources = SourceMap::default();
    sources.add(&script.name, &script.text).map_err(|_| Problem::oversized_script(&script.name))?;
    errors.iter().for_each(|error| terminal::tell(&(render(error, &sources, terminal::color()) + "\n")));
    Ok(Status::Compile)
}
