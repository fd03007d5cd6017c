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

/// A text would take its program past its limit on source, which is this many bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceTooLarge(usize);

impl fmt::Display for SourceTooLarge {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit =
            [("MiB", 20), ("KiB", 10)].into_iter().find(|&(_, bits)| self.0 > 0 && self.0.trailing_zeros() >= bits);
        let (unit, bits) = unit.unwrap_or(("bytes", 0));
        write!(out, "the source is too large: a script and its imports may hold {} {unit}", self.0 >> bits)
    }
}

impl std::error::Error for SourceTooLarge {}

/// Every text of a program. A clone takes constant time, however many entries a session has had.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Arc<Vec<Arc<SourceFile>>>,
}

impl SourceMap {
    /// The most text that one program may hold, imports included.
    pub const MOST_BYTES: usize = 4 << 20;

    /// Stores a text.
    pub fn add(&mut self, name: &str, text: &str) -> Result<FileId, SourceTooLarge> {
        self.add_within(name, text, Self::MOST_BYTES)
    }

    /// Stores a text, unless all of them would then hold more than `limit` bytes, or than [`Self::MOST_BYTES`].
    pub fn add_within(&mut self, name: &str, text: &str, limit: usize) -> Result<FileId, SourceTooLarge> {
        let limit = limit.min(Self::MOST_BYTES);
        if self.text_bytes() + text.len() > limit {
            return Err(SourceTooLarge(limit));
        }
        // The gap of one byte keeps the end of a file apart from the start of the next.
        let start = self.text_bytes() + self.files.len();
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        Arc::make_mut(&mut self.files).push(Arc::new(SourceFile {
            name: name.to_owned(),
            text,
            start: start as u32,
            line_starts,
        }));
        Ok(FileId(self.files.len() as u32 - 1))
    }

    /// Every text, in the order in which they were added.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &SourceFile> {
        self.files.iter().map(|file| &**file)
    }

    /// The length of all the texts together.
    pub fn text_bytes(&self) -> usize {
        self.files.last().map_or(0, |last| last.start as usize + last.text.len() + 1) - self.files.len()
    }

    /// The memory that it holds.
    pub fn memory_bytes(&self) -> usize {
        let held =
            |file: &SourceFile| file.name.len() + file.text.capacity() + file.line_starts.capacity() * size_of::<u32>();
        self.files.iter().map(|file| size_of::<SourceFile>() + held(file)).sum()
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

    /// Where each of these spans starts. If they are in order, a line is counted through once, however many share it.
    pub fn positions(&self, spans: impl Iterator<Item = Span>) -> impl Iterator<Item = Position> {
        let mut last: Option<(u32, Position)> = None;
        spans.map(move |span| {
            let (id, start) = (self.file_of(span), span.start);
            let line = (id, self.file(id).line_of(start));
            let position = match last.filter(|&(offset, before)| (before.file, before.line) == line && offset <= start)
            {
                Some((offset, before)) => {
                    let between = self.text(Span { start: offset, end: start });
                    Position { column: before.column + between.chars().count() as u32, ..before }
                }
                None => self.position(span),
            };
            last.insert((start, position)).1
        })
    }

    /// The text under a span.
    pub fn text(&self, span: Span) -> &str {
        let file = self.file(self.file_of(span));
        file.text.get((span.start - file.start) as usize..(span.end - file.start) as usize).unwrap_or_default()
    }
}
