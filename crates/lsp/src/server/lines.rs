//! Between byte offsets and the protocol's positions, which are a line and a column in the agreed encoding.

use std::ops::Range;

use gen_lsp_types::{self as lsp, Position};

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub const ALL: [Self; 3] = [Self::Utf8, Self::Utf16, Self::Utf32];

    pub fn name(self) -> &'static str {
        ["utf-8", "utf-16", "utf-32"][self as usize]
    }

    fn units(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// A character that is not ASCII, by where it starts and ends in the whole text.
struct Wide {
    bytes: Range<usize>,
    units: Range<usize>,
}

/// An index of a text. Each conversion is a binary search, however long a line is.
pub(super) struct Lines {
    /// The bytes of each line, without its end.
    lines: Vec<Range<usize>>,
    wide: Vec<Wide>,
    /// The columns that the first line has in the editor and not in the text: those of a BOM.
    lead: usize,
}

impl Lines {
    /// A line ends in LF, CRLF or CR.
    pub fn new(text: &str, encoding: Encoding) -> Self {
        let (mut lines, mut wide, mut start, mut units) = (Vec::new(), Vec::new(), 0, 0);
        for (at, character) in text.char_indices() {
            let width = encoding.units(character);
            if !character.is_ascii() {
                wide.push(Wide { bytes: at..at + character.len_utf8(), units: units..units + width });
            } else if matches!(character, '\n' | '\r') && at >= start {
                lines.push(start..at);
                start = at + if text[at..].starts_with("\r\n") { 2 } else { 1 };
            }
            units += width;
        }
        lines.push(start..text.len());
        Self { lines, wide, lead: 0 }
    }

    /// The index of `text`, which is what the editor `shows` but with no BOM and with LF for each line end.
    pub fn of_clean(text: &str, shows: &str, encoding: Encoding) -> Self {
        let lead = if shows.starts_with('\u{feff}') { encoding.units('\u{feff}') } else { 0 };
        Self { lead, ..Self::new(text, encoding) }
    }

    fn lead_of(&self, line: usize) -> usize {
        if line == 0 { self.lead } else { 0 }
    }

    fn units_before(&self, offset: usize) -> usize {
        let last = self.wide[..self.wide.partition_point(|wide| wide.bytes.end <= offset)].last();
        last.map_or(offset, |wide| wide.units.end + offset - wide.bytes.end)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.lines.partition_point(|line| line.start <= offset) - 1;
        let Range { start, end } = self.lines[line];
        let column = self.lead_of(line) + self.units_before(offset.min(end)) - self.units_before(start);
        Position { line: line as u32, character: column as u32 }
    }

    /// A position past the end of its line or of the text means that end, and one inside a character its start.
    pub fn offset(&self, position: Position) -> usize {
        let Some(line) = self.lines.get(position.line as usize) else {
            return self.lines.last().map_or(0, |last| last.end);
        };
        let column = (position.character as usize).saturating_sub(self.lead_of(position.line as usize));
        let units = self.units_before(line.start).saturating_add(column.min(line.len()));
        let offset = match self.wide[..self.wide.partition_point(|wide| wide.units.start <= units)].last() {
            Some(wide) if units < wide.units.end => wide.bytes.start,
            Some(wide) => wide.bytes.end + units - wide.units.end,
            None => units,
        };
        offset.min(line.end)
    }

    pub fn range(&self, bytes: &Range<usize>) -> lsp::Range {
        lsp::Range { start: self.position(bytes.start), end: self.position(bytes.end) }
    }

    pub fn bytes(&self, range: lsp::Range) -> Range<usize> {
        let [start, end] = [range.start, range.end].map(|position| self.offset(position));
        start.min(end)..start.max(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_in_each_encoding() {
        let text = "a\r\né😀x\r\rz";
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)] {
            let lines = Lines::new(text, encoding);
            assert_eq!(lines.position(text.find('x').unwrap()), Position::new(1, column));
            assert_eq!(lines.position(text.len()), Position::new(3, 1));
            for (at, _) in text.char_indices().filter(|&(_, character)| character != '\n') {
                assert_eq!(lines.offset(lines.position(at)), at);
            }
        }
    }

    #[test]
    fn a_position_that_is_nowhere_moves_to_the_nearest_that_is() {
        let lines = Lines::new("😀x\r\ny", Encoding::Utf16);
        let offsets =
            [(0, 1), (0, u32::MAX), (u32::MAX, 0)].map(|(line, column)| lines.offset(Position::new(line, column)));
        assert_eq!(offsets, [0, 5, 8]);
    }

    #[test]
    fn a_bom_takes_a_column_of_the_first_line() {
        let lines = Lines::of_clean("ab\nc", "\u{feff}ab\r\nc", Encoding::Utf16);
        assert_eq!([lines.position(1), lines.position(3)], [Position::new(0, 2), Position::new(1, 0)]);
        assert_eq!([0, 1, 2].map(|column| lines.offset(Position::new(0, column))), [0, 0, 1]);
    }
}
