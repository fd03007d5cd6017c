//! The texts of a program, laid end to end so that one offset names a file and a place in it.
//!
//! A stored text has no BOM, and LF for every line end, so no later phase knows how it was saved.

use std::fmt;
use std::sync::Arc;

/// A range of bytes in a [`SourceMap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// A file of a [`SourceMap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A place as people count: from 1, with columns in code points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The file.
    pub file: FileId,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// One script, module or session entry.
#[derive(Debug)]
pub struct SourceFile {
    name: String,
    text: String,
    start: u32,
    line_starts: Vec<u32>,
}

impl SourceFile {
    /// The name that diagnostics show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset of the text's first byte in the map.
    pub fn start(&self) -> u32 {
        self.start
    }

    /// The line, from 1, that holds an offset of the map.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset.saturating_sub(self.start)) as u32
    }

    /// The offset in the map at which a line, counted from 1, starts.
    pub fn line_start(&self, number: u32) -> Option<u32> {
        Some(self.start + self.line_starts.get(number.checked_sub(1)? as usize)?)
    }

    /// The text of a line, counted from 1, without its end.
    pub fn line(&self, number: u32) -> Option<&str> {
        let start = *self.line_starts.get(number.checked_sub(1)? as usize)?;
        let end = self.line_starts.get(number as usize).map_or(self.text.len(), |&next| next as usize - 1);
        self.text.get(start as usize..end)
    }
}

/// A text would take its program past [`SourceMap::MOST_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceTooLarge;

impl fmt::Display for SourceTooLarge {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the source is too large: a script and its imports may hold {} MiB", SourceMap::MOST_BYTES >> 20)
    }
}

impl std::error::Error for SourceTooLarge {}

/// Every text of a program.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<Arc<SourceFile>>,
}

impl SourceMap {
    /// The most text that one program may hold, imports included.
    pub const MOST_BYTES: usize = 4 << 20;

    /// Stores a text.
    pub fn add(&mut self, name: &str, text: &str) -> Result<FileId, SourceTooLarge> {
        // The gap of one byte keeps the end of a file apart from the start of the next.
        let start = self.files.last().map_or(0, |last| last.start as usize + last.text.len() + 1);
        if start - self.files.len() + text.len() > Self::MOST_BYTES {
            return Err(SourceTooLarge);
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        self.files.push(Arc::new(SourceFile { name: name.to_owned(), text, start: start as u32, line_starts }));
        Ok(FileId(self.files.len() as u32 - 1))
    }

    /// A file that [`add`](Self::add) stored.
    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    /// A file, if the map has it.
    pub(crate) fn get(&self, id: FileId) -> Option<&SourceFile> {
        self.files.get(id.0 as usize).map(|file| &**file)
    }

    /// The file that holds a span.
    pub fn file_of(&self, span: Span) -> FileId {
        FileId(self.files.partition_point(|file| file.start <= span.start).saturating_sub(1) as u32)
    }

    /// Where a span starts. Takes time in proportion to the column; [`SourceFile::line_of`] does not.
    pub fn position(&self, span: Span) -> Position {
        let id = self.file_of(span);
        let file = self.file(id);
        let line = file.line_of(span.start);
        let before = file.line_starts[line as usize - 1] as usize..(span.start - file.start) as usize;
        let column = file.text.get(before).map_or(0, |text| text.chars().count()) as u32 + 1;
        Position { file: id, line, column }
    }

    /// The text under a span.
    pub fn text(&self, span: Span) -> &str {
        let file = self.file(self.file_of(span));
        file.text.get((span.start - file.start) as usize..(span.end - file.start) as usize).unwrap_or_default()
    }
}
