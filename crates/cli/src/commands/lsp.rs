//! `tollgate lsp`

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use tollgate::{Resolver, Schema};
use tollgate_lsp::server::{self, Ending, Files};

use crate::files::Script;
use crate::imports::Imports;
use crate::problem::{Problem, Status};
use crate::{Ended, declarations, schema};

const NOTES: &str = "\
An editor starts this, and speaks the Language Server Protocol with it on standard input and output.
The schema of NAME.toll is NAME.schema.json or NAME.schema.yaml beside it.";

/// Serve an editor: mistakes as you type, completion, hover, rename, formatting and each line's bound
#[derive(Args)]
#[command(after_help = NOTES)]
pub struct Lsp {
    /// Changes nothing; some editors pass it
    #[arg(long = "stdio")]
    _stdio: bool,
}

impl Lsp {
    pub fn execute(self) -> Ended {
        match server::serve(io::stdin().lock(), io::stdout(), Disk) {
            Ok(Ending::Orderly) => Ok(Status::Success),
            Ok(Ending::Abrupt) => Ok(Status::Failed),
            Err(error) => Err(Problem::usage(&format!("cannot read the editor's messages: {error}"))),
        }
    }
}

/// Files as every other subcommand reads them.
struct Disk;

impl Files for Disk {
    fn schema_beside(&self, script: &Path) -> Option<PathBuf> {
        schema::beside(script)
    }

    fn schema(&self, path: &Path) -> Result<Schema, String> {
        schema::read_file(path).map_err(|problem| problem.to_string())
    }

    fn declarations(&self, path: &Path) -> Result<Vec<u8>, String> {
        declarations::json(path).map_err(|problem| problem.to_string())
    }

    fn script(&self, path: &Path) -> Option<String> {
        Script::read(path).ok().map(|script| script.text)
    }

    fn imports(&self, name: &str, script: Option<&Path>) -> Box<dyn Resolver> {
        Box::new(Imports::around(&Script {
            name: name.to_owned(),
            text: String::new(),
            path: script.map(Path::to_owned),
        }))
    }
}
