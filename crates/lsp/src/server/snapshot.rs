//! One version of a document, with the settings, the schema and the other documents as they were then.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use gen_lsp_types::Uri;
use tollgate::{Resolver, Schema};

use super::Files;
use super::client::Abilities;
use super::lines::Lines;
use crate::service::{Analysis, Settings};

/// Enough of a file's state to tell that it has changed.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Stamp {
    pub path: PathBuf,
    state: Option<(SystemTime, u64)>,
}

impl Stamp {
    pub fn of(path: PathBuf) -> Self {
        let state = path.metadata().and_then(|about| Ok((about.modified()?, about.len()))).ok();
        Self { path, state }
    }
}

/// The schema beside a script, or why it cannot be used.
pub(super) struct SchemaFile {
    pub stamp: Stamp,
    pub read: Result<Schema, String>,
}

/// The text of each open document that is a file, by its [`real`] path.
pub(super) type Buffers = HashMap<PathBuf, Arc<str>>;

/// The one path of a file, however it was reached.
pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// What a snapshot has in common with those of other documents.
#[derive(Clone)]
pub(super) struct Surroundings {
    pub files: Arc<dyn Files>,
    pub settings: Arc<Settings>,
    pub buffers: Arc<Buffers>,
    pub abilities: Abilities,
}

pub(super) struct Snapshot {
    pub uri: Uri,
    /// A file that is not open has none.
    pub version: Option<i32>,
    pub path: Option<PathBuf>,
    /// As the editor has it.
    pub text: Arc<str>,
    pub schema: Option<Arc<SchemaFile>>,
    surroundings: Surroundings,
    imported: Arc<Mutex<Imported>>,
    view: OnceLock<Result<View, String>>,
    is_retired: AtomicBool,
}

/// The modules that an analysis has read.
#[derive(Default)]
struct Imported {
    /// With real paths.
    stamps: Vec<Stamp>,
    /// Whether it looked for one in vain.
    has_missed: bool,
}

/// A snapshot, analysed.
pub(super) struct View {
    pub uri: Uri,
    pub path: Option<PathBuf>,
    pub shown: Arc<str>,
    pub analysis: Analysis,
    /// Of the analysis's text.
    pub lines: Lines,
    pub abilities: Abilities,
    pub schema: Option<Arc<SchemaFile>>,
}

impl Snapshot {
    pub fn new(
        uri: Uri,
        version: Option<i32>,
        path: Option<PathBuf>,
        text: Arc<str>,
        schema: Option<Arc<SchemaFile>>,
        surroundings: Surroundings,
    ) -> Self {
        let (imported, view, is_retired) = Default::default();
        Self { uri, version, path, text, schema, surroundings, imported, view, is_retired }
    }

    /// The analysis, or why the text is refused.
    pub fn view(&self) -> Result<&View, &str> {
        self.view.get_or_init(|| self.analyse()).as_ref().map_err(String::as_str)
    }

    fn analyse(&self) -> Result<View, String> {
        let Surroundings { files, settings, buffers, abilities } = self.surroundings.clone();
        let name = self.path.as_ref().map_or("<unsaved>".to_owned(), |path| path.display().to_string());
        let modules =
            Modules { disk: files.imports(&name, self.path.as_deref()), buffers, imported: Arc::clone(&self.imported) };
        let schema = self.schema.as_ref().and_then(|file| file.read.clone().ok());
        let analysis = Analysis::new(&name, &self.text, settings, schema, modules)?;
        Ok(View {
            uri: self.uri.clone(),
            path: self.path.clone(),
            shown: Arc::clone(&self.text),
            lines: Lines::of_clean(analysis.text(), &self.text, abilities.encoding),
            analysis,
            abilities,
            schema: self.schema.clone(),
        })
    }

    /// Says that a newer one has taken its place, which ends the work on it.
    pub fn retire(&self) {
        self.is_retired.store(true, Ordering::SeqCst);
        if let Some(Ok(view)) = self.view.get() {
            view.analysis.cancel();
        }
    }

    /// The result of some work, unless the snapshot is retired before it is done.
    pub fn while_current<T>(&self, work: impl FnOnce(Result<&View, &str>) -> T) -> Option<T> {
        let is_current = || !self.is_retired.load(Ordering::SeqCst);
        let view = is_current().then(|| self.view())?;
        is_current().then(|| work(view)).filter(|_| is_current())
    }

    fn imported<T>(&self, read: impl FnOnce(&Imported) -> T) -> T {
        read(&self.imported.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether it imports a file, or is yet to be analysed and may.
    pub fn may_import(&self, real: &Path) -> bool {
        match self.view.get() {
            Some(_) => self.imported(|imported| imported.stamps.iter().any(|stamp| stamp.path == real)),
            None => self.text.contains("import"),
        }
    }

    pub fn has_missed_a_module(&self) -> bool {
        self.imported(|imported| imported.has_missed)
    }

    pub fn has_a_changed_module(&self) -> bool {
        self.imported(|imported| imported.stamps.iter().any(|stamp| Stamp::of(stamp.path.clone()) != *stamp))
    }
}

/// Modules from their files, or from the editor if they are open there.
struct Modules {
    disk: Box<dyn Resolver>,
    buffers: Arc<Buffers>,
    imported: Arc<Mutex<Imported>>,
}

impl Resolver for Modules {
    fn locate(&self, path: &str, importer: &str) -> io::Result<String> {
        let located = self.disk.locate(path, importer);
        self.imported.lock().unwrap_or_else(PoisonError::into_inner).has_missed |= located.is_err();
        located
    }

    fn load(&self, name: &str) -> io::Result<String> {
        let stamp = Stamp::of(real(Path::new(name)));
        let open = self.buffers.get(&stamp.path);
        self.imported.lock().unwrap_or_else(PoisonError::into_inner).stamps.push(stamp);
        open.map_or_else(|| self.disk.load(name), |text| Ok(text.to_string()))
    }
}
