//! The open documents, each with its newest snapshot. Whatever a snapshot depends on changes by making another.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{DidChangeTextDocumentParams, TextDocumentContentChangeEvent as Change, Uri};
use walkdir::{DirEntry, WalkDir};

use super::client::Abilities;
use super::lines::Lines;
use super::snapshot::{Buffers, SchemaFile, Snapshot, Stamp, Surroundings, real};
use super::{Files, uri};
use crate::service::Settings;

/// The most files and folders that are looked through for the scripts that import a module.
const MOST_ENTRIES: usize = 100_000;

pub(super) struct Workspace {
    pub abilities: Abilities,
    pub folders: BTreeSet<PathBuf>,
    files: Arc<dyn Files>,
    settings: Arc<Settings>,
    buffers: Arc<Buffers>,
    open: HashMap<Uri, Arc<Snapshot>>,
    unpublished: Vec<Arc<Snapshot>>,
    /// Whether a document's bounds may have changed though its text has not, which an editor cannot know.
    has_outdated_hints: bool,
}

impl Workspace {
    pub fn new(files: Arc<dyn Files>) -> Self {
        let (abilities, folders, settings, buffers, open, unpublished) = Default::default();
        Self { abilities, folders, files, settings, buffers, open, unpublished, has_outdated_hints: false }
    }

    pub fn take_unpublished(&mut self) -> Vec<Arc<Snapshot>> {
        std::mem::take(&mut self.unpublished)
    }

    pub fn take_outdated_hints(&mut self) -> bool {
        std::mem::take(&mut self.has_outdated_hints)
    }

    /// The snapshot of an open document. Its files are looked at first, since not every editor watches them.
    pub fn current(&mut self, uri: &Uri) -> Option<Arc<Snapshot>> {
        let snapshot = Arc::clone(self.open.get(uri)?);
        if self.is_outdated(&snapshot) {
            self.renew(&snapshot);
        }
        self.open.get(uri).cloned()
    }

    pub fn set_text(&mut self, uri: Uri, version: i32, text: String) {
        let text = Arc::<str>::from(text);
        self.set_buffer(&uri, Some(Arc::clone(&text)));
        self.install(uri, Some(version), text);
    }

    /// The server asks for whole texts, but takes changes of a range too.
    pub fn change(
        &mut self,
        DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams,
    ) {
        let uri = text_document.text_document_identifier.uri;
        let Some(mut text) = self.open.get(&uri).map(|snapshot| snapshot.text.to_string()) else { return };
        for change in content_changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    text.replace_range(Lines::new(&text, self.abilities.encoding).bytes(part.range), &part.text);
                }
            }
        }
        self.set_text(uri, text_document.version, text);
    }

    pub fn close(&mut self, uri: &Uri) {
        if let Some(closed) = self.open.remove(uri) {
            closed.retire();
            self.set_buffer(uri, None);
        }
    }

    /// Reads a file of declarations, whose path may start from a folder of the workspace.
    pub fn declarations(&self, named: &str) -> Result<Vec<u8>, String> {
        let mut paths = self.folders.iter().map(|folder| folder.join(named));
        let first = paths.clone().next().unwrap_or_else(|| named.into());
        self.files.declarations(&paths.find(|path| path.exists()).unwrap_or(first))
    }

    pub fn configure(&mut self, settings: Settings) {
        self.settings = Arc::new(settings);
        self.renew_those(|_, _| true);
    }

    /// Takes in whatever has changed on disk.
    pub fn look_at_files(&mut self) {
        self.renew_those(|this, snapshot| snapshot.has_missed_a_module() || this.is_outdated(snapshot));
    }

    fn set_buffer(&mut self, uri: &Uri, text: Option<Arc<str>>) {
        let Some(path) = uri::to_path(uri).map(|path| real(&path)) else { return };
        let buffers = Arc::make_mut(&mut self.buffers);
        match text {
            Some(text) => buffers.insert(path.clone(), text),
            None => buffers.remove(&path),
        };
        self.renew_those(|_, snapshot| snapshot.uri != *uri && snapshot.may_import(&path));
    }

    fn is_outdated(&self, snapshot: &Snapshot) -> bool {
        let schema = snapshot.schema.as_ref().map(|file| &file.stamp);
        schema != self.schema_stamp(snapshot.path.as_deref()).as_ref() || snapshot.has_a_changed_module()
    }

    fn renew_those(&mut self, is_affected: impl Fn(&Self, &Snapshot) -> bool) {
        let affected: Vec<_> = self.open.values().filter(|snapshot| is_affected(self, snapshot)).cloned().collect();
        affected.iter().for_each(|snapshot| self.renew(snapshot));
    }

    fn renew(&mut self, snapshot: &Snapshot) {
        self.install(snapshot.uri.clone(), snapshot.version, Arc::clone(&snapshot.text));
        self.has_outdated_hints = true;
    }

    fn schema_stamp(&self, script: Option<&Path>) -> Option<Stamp> {
        self.files.schema_beside(script?).map(Stamp::of)
    }

    fn install(&mut self, uri: Uri, version: Option<i32>, text: Arc<str>) {
        let path = uri::to_path(&uri);
        let schema = self.schema_stamp(path.as_deref()).map(|stamp| {
            let earlier =
                self.open.get(&uri).and_then(|earlier| earlier.schema.clone()).filter(|file| file.stamp == stamp);
            earlier.unwrap_or_else(|| Arc::new(SchemaFile { read: self.files.schema(&stamp.path), stamp }))
        });
        let snapshot = Arc::new(Snapshot::new(uri.clone(), version, path, text, schema, self.surroundings()));
        self.unpublished.push(Arc::clone(&snapshot));
        if let Some(earlier) = self.open.insert(uri, snapshot) {
            earlier.retire();
        }
    }

    fn surroundings(&self) -> Surroundings {
        let (files, settings, buffers) =
            (Arc::clone(&self.files), Arc::clone(&self.settings), Arc::clone(&self.buffers));
        Surroundings { files, settings, buffers, abilities: self.abilities }
    }

    /// The script at a real path: as it is open, or else as it is saved.
    pub fn script(&self, path: &Path) -> Option<Arc<Snapshot>> {
        if self.buffers.contains_key(path) {
            return self
                .open
                .values()
                .find(|snapshot| snapshot.path.as_ref().is_some_and(|own| real(own) == path))
                .cloned();
        }
        let text = self.files.script(path)?.into();
        Some(Arc::new(Snapshot::new(
            uri::from_path(path),
            None,
            Some(path.to_owned()),
            text,
            None,
            self.surroundings(),
        )))
    }

    /// The real paths of the scripts that may import a module: those that are open, beside it, or in the editor's folders.
    pub fn scripts_around(&self, module: &Path) -> Result<BTreeSet<PathBuf>, String> {
        let is_passed_over = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() > 0 && (name.starts_with('.') || name == "node_modules" || name == "target")
        };
        let walks =
            self.folders.iter().map(WalkDir::new).chain(module.parent().map(|own| WalkDir::new(own).max_depth(1)));
        let mut entries =
            walks.flat_map(|walk| walk.into_iter().filter_entry(|entry| !is_passed_over(entry))).flatten();
        let paths = entries.by_ref().take(MOST_ENTRIES).map(DirEntry::into_path);
        let scripts =
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "toll") && path.is_file());
        let scripts = scripts.map(|path| real(&path)).chain(self.buffers.keys().cloned()).collect();
        match entries.next() {
            Some(_) => Err(format!(
                "the workspace has over {MOST_ENTRIES} files to search for importers; open a smaller folder"
            )),
            None => Ok(scripts),
        }
    }
}
