//! Columns of text for a terminal. Whoever fills a cell with a user's text makes it harmless first.

use std::fmt::{self, Write};
use std::iter::repeat_n;

use tollgate_syntax::{SourceFile, one_line};
use unicode_width::UnicodeWidthStr;

/// The most characters that are shown of a line of source.
const SOURCE_CHARACTERS: usize = 100;

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

/// Its cells lie end to end in one text, since a table may have a row for every two bytes of a script.
pub(crate) struct Table {
    /// Each with the width of its widest cell.
    columns: Vec<(Align, usize)>,
    /// Each cell is followed by [`CELL_END`].
    cells: String,
}

/// No harmless text has it.
const CELL_END: char = '\0';

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = Align>) -> Self {
        Self { columns: columns.into_iter().map(|align| (align, 0)).collect(), cells: String::new() }
    }

    /// Adds a row, with a cell for each column.
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = impl fmt::Display>) {
        for (cell, (_, widest)) in cells.into_iter().zip(&mut self.columns) {
            let start = self.cells.len();
            _ = write!(self.cells, "{cell}");
            *widest = width(&self.cells[start..]).max(*widest);
            self.cells.push(CELL_END);
        }
    }
}

fn width(cell: &str) -> usize {
    if cell.is_ascii() { cell.len() } else { cell.width() }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut row = String::new();
        for (cell, (index, &(align, widest))) in
            self.cells.split_terminator(CELL_END).zip(self.columns.iter().enumerate().cycle())
        {
            let space = widest - width(cell);
            let (before, after) = match align {
                Align::Left => (0, space),
                Align::Right => (space, 0),
            };
            row.extend(repeat_n(' ', before));
            row.push_str(cell);
            row.extend(repeat_n(' ', after + 2));
            if index + 1 == self.columns.len() {
                writeln!(out, "{}", row.trim_end())?;
                row.clear();
            }
        }
        Ok(())
    }
}

/// A line of source for a cell.
pub(crate) fn source_line(file: &SourceFile, number: u32) -> String {
    let start: String = file.line(number).unwrap_or_default().chars().take(SOURCE_CHARACTERS + 1).collect();
    one_line(&start.replace('\t', "    "), SOURCE_CHARACTERS)
}
