//! Columns of text for a terminal. Whoever fills a cell with a user's text makes it harmless first.

use std::fmt;

use tollgate_syntax::{SourceFile, one_line};
use unicode_width::UnicodeWidthStr;

/// The most characters that are shown of a line of source.
const SOURCE_CHARACTERS: usize = 100;

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

pub(crate) struct Table {
    columns: Vec<Align>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub(crate) fn new(columns: impl Into<Vec<Align>>) -> Self {
        Self { columns: columns.into(), rows: Vec::new() }
    }

    /// Adds a row, with a cell for each column.
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column: usize| self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.columns.len()).map(widest).collect();
        for row in &self.rows {
            let pad = |((cell, align), width): ((&String, &Align), &usize)| {
                let space = " ".repeat(width - cell.width());
                match align {
                    Align::Left => format!("{cell}{space}"),
                    Align::Right => format!("{space}{cell}"),
                }
            };
            let cells: Vec<_> = row.iter().zip(&self.columns).zip(&widths).map(pad).collect();
            writeln!(out, "{}", cells.join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// A line of source for a cell.
pub(crate) fn source_line(file: &SourceFile, number: u32) -> String {
    let start: String = file.line(number).unwrap_or_default().chars().take(SOURCE_CHARACTERS + 1).collect();
    one_line(&start.replace('\t', "    "), SOURCE_CHARACTERS)
}
