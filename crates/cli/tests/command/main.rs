//! The command, as a user drives it. No test here depends on the numbers in the price list.

mod cases;
mod check;
mod diagnostics;
mod door;
mod estimate;
mod explain;
mod files;
mod fmt;
mod guide;
mod hosts;
mod inspect;
#[cfg(unix)]
mod interrupt;
mod lines;
#[cfg(unix)]
mod lsp;
mod manual;
mod prices;
mod profile;
mod reference;
mod repl;
mod run;
mod update;
mod yaml;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A working directory with some files in it.
struct Folder(TempDir);

/// What one use of the command gave.
#[derive(Debug)]
struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tollgate"));
        command.current_dir(&self.0).args(words);
        command
    }

    fn piping(&self, words: &[&str], stdin: impl Into<Vec<u8>>) -> Ran {
        let output = assert_cmd::Command::from_std(self.command(words)).write_stdin(stdin).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    fn tollgate(&self, words: &[&str]) -> Ran {
        self.piping(words, "")
    }
}

fn tollgate(words: &[&str]) -> Ran {
    Folder::new().tollgate(words)
}

impl Ran {
    #[track_caller]
    fn prints(&self, out: &str) {
        assert_eq!((self.status, &*self.out, &*self.err), (0, out, ""));
    }

    #[track_caller]
    fn fails(&self, status: i32, words: &[&str]) {
        assert!(self.status == status && words.iter().all(|part| self.err.contains(part)), "{self:#?}");
    }

    fn report(&self) -> Value {
        assert_eq!((self.out.lines().count(), &*self.err), (1, ""));
        serde_json::from_str(&self.out).unwrap()
    }
}
