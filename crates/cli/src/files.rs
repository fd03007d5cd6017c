//! The files that the user names. No more of one is read than could be used, so an endless one is refused too, and one
//! that is rewritten is never seen half written.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use tollgate::{Journal, Limits, Program};
use walkdir::{DirEntry, WalkDir};

use crate::options::most_input_bytes;
use crate::problem::Problem;
use crate::yaml::{self, Document, Use};

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new(STANDARD_INPUT)
}

/// What messages call a file.
pub fn name(path: &Path) -> String {
    if is_standard_input(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// All that a folder holds, at any depth and in order of name, apart from what is hidden or in `node_modules`.
pub fn within(folder: &Path) -> impl Iterator<Item = Result<PathBuf, Problem>> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name();
        entry.depth() == 0 || !name.as_encoded_bytes().starts_with(b".") && name != "node_modules"
    };
    WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_searched).map(move |entry| {
        let entry = entry.map_err(|error| {
            let name = name(error.path().unwrap_or(folder));
            Problem::unreadable(&name, &error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into()))
        })?;
        Ok(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned())
    })
}

/// An open file, or standard input.
pub struct Source {
    pub name: String,
    pub reader: Box<dyn Read + Send>,
    /// Known for a regular file.
    pub length: Option<u64>,
    /// Whether someone is typing it.
    pub is_terminal: bool,
    is_yaml: bool,
}

pub fn open(path: &Path) -> Result<Source, Problem> {
    let name = name(path);
    if is_standard_input(path) {
        return Ok(Source {
            name,
            reader: Box::new(io::stdin()),
            length: None,
            is_terminal: io::stdin().is_terminal(),
            is_yaml: false,
        });
    }
    let file = File::open(path).map_err(|error| Problem::unreadable(&name, &error))?;
    let about = file.metadata().ok();
    // Opening one succeeds, and a batch would learn of it only once it had begun.
    if about.as_ref().is_some_and(|about| about.is_dir()) {
        return Err(Problem::unreadable(&name, &io::ErrorKind::IsADirectory.into()));
    }
    let length = about.filter(|about| about.is_file()).map(|about| about.len());
    Ok(Source { name, reader: Box::new(file), length, is_terminal: false, is_yaml: yaml::is_yaml(path) })
}

impl Source {
    /// The one value that it holds, as JSON, unless it has more than `most` bytes.
    pub fn value_up_to(self, most: usize, purpose: Use) -> Result<Option<Vec<u8>>, Problem> {
        self.json_up_to(most, purpose, |name, all| {
            let message =
                format!("a second of {} YAML documents starts here; for a run on each, use run --lines", all.len());
            Err(Problem::unusable(&message, name, Some(all[1].line), None))
        })
    }

    /// The same, where several YAML documents are a list.
    pub fn values_up_to(self, most: usize, purpose: Use) -> Result<Option<Vec<u8>>, Problem> {
        self.json_up_to(most, purpose, |_, all| {
            let items: Vec<_> = all.into_iter().map(|document| document.json).collect();
            Ok([b"[", &items.join(&b',')[..], b"]"].concat())
        })
    }

    fn json_up_to(
        self,
        most: usize,
        purpose: Use,
        several: impl FnOnce(&str, Vec<Document>) -> Result<Vec<u8>, Problem>,
    ) -> Result<Option<Vec<u8>>, Problem> {
        let (name, is_yaml) = (self.name.clone(), self.is_yaml);
        let Some(text) = self.read_text(most)? else { return Ok(None) };
        if !is_yaml {
            return Ok(Some(text.into_bytes()));
        }
        let mut all = yaml::documents(&name, &text, purpose)?;
        match all.len() {
            0 => Err(Problem::unusable("the file holds no YAML document", &name, None, None)),
            1 => Ok(all.pop().map(|only| only.json)),
            _ => several(&name, all).map(Some),
        }
    }

    /// The same as JSON Lines. Each document of a YAML file is put on the line that it starts on, so reports give that line.
    pub fn into_lines(self, most: usize) -> Result<Self, Problem> {
        if !self.is_yaml {
            return Ok(self);
        }
        let name = self.name.clone();
        let text = self.read_text(most)?.ok_or_else(|| Problem::oversized_input(&name, None))?;
        let (mut lines, mut reached) = (Vec::new(), 1);
        for Document { line, json } in yaml::documents(&name, &text, Use::Input)? {
            lines.extend(std::iter::repeat_n(b'\n', line - reached).chain(json));
            reached = line;
        }
        let length = Some(lines.len() as u64);
        Ok(Self { name, reader: Box::new(io::Cursor::new(lines)), length, is_terminal: false, is_yaml: false })
    }

    /// All that it holds, unless that is more than `most` bytes.
    fn read_bytes(self, most: usize) -> Result<Option<Vec<u8>>, Problem> {
        let Some(expected) = usize::try_from(self.length.unwrap_or(0)).ok().filter(|&length| length <= most) else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        let read = bytes.try_reserve_exact(expected).map_err(io::Error::from);
        let read = read.and_then(|()| self.reader.take((most as u64).saturating_add(1)).read_to_end(&mut bytes));
        read.map_err(|error| Problem::unreadable(&self.name, &error))?;
        Ok(Some(bytes).filter(|bytes| bytes.len() <= most))
    }

    /// Its text, unless it has more than `most` bytes.
    pub fn read_text(self, most: usize) -> Result<Option<String>, Problem> {
        let name = self.name.clone();
        let Some(bytes) = self.read_bytes(most)? else { return Ok(None) };
        String::from_utf8(bytes).map(Some).map_err(|error| {
            let before = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            let on_line = before.trim_start_matches('\u{feff}').rsplit('\n').next().unwrap_or_default();
            Problem::not_utf8(&name, before.matches('\n').count() + 1, on_line.chars().count() + 1)
        })
    }
}

/// Refuses a file that is named as data. JSON and much YAML would pass for a script, and be spoilt by a tool that
/// rewrites it as one.
pub fn expect_script(path: &Path) -> Result<(), Problem> {
    let ends_in = |known: &str| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(known));
    if yaml::is_yaml(path) || ["json", "jsonl", "ndjson"].into_iter().any(ends_in) {
        return Err(Problem::usage(&format!("{} is data, not a script, so it is left as it is", path.display())));
    }
    Ok(())
}

/// Gives a file that exists a new content in one step, so that a failure or a crash leaves the old. Its permissions are
/// kept, a link to it stays a link, and a read-only file is refused.
pub fn rewrite(path: &Path, content: &[u8]) -> Result<(), Problem> {
    let replace = || {
        let real = path.canonicalize()?;
        let permissions = fs::metadata(&real)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        let mut fresh = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        fresh.write_all(content)?;
        fresh.as_file().set_permissions(permissions)?;
        fresh.as_file().sync_all()?;
        fresh.persist(&real).map(drop).map_err(|refusal| refusal.error)
    };
    replace().map_err(|error| Problem::usage(&format!("cannot write {}: {error}", path.display())))
}

/// The text of a script.
pub struct Script {
    pub name: String,
    pub text: String,
    /// Its file, if it has one.
    pub path: Option<PathBuf>,
}

impl Script {
    pub fn from_code(code: &str) -> Self {
        Self { name: "<code>".to_owned(), text: code.to_owned(), path: None }
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let name = name(path);
        let text = open(path)?.read_text(Program::MAX_SOURCE_BYTES)?.ok_or_else(|| Problem::oversized_script(&name))?;
        Ok(Self { name, text, path: (!is_standard_input(path)).then(|| path.to_owned()) })
    }
}

/// A journal, which may be as long as a run's memory limit allows, and some more for its last answers.
pub fn read_journal(path: &Path, limits: Limits) -> Result<Journal, Problem> {
    let (name, most) = (name(path), most_input_bytes(limits).saturating_mul(2));
    let bytes = open(path)?.read_bytes(most)?.ok_or_else(|| Problem::oversized_input(&name, None))?;
    Journal::parse(bytes).map_err(|error| Problem::bad_journal(&error, &name))
}
