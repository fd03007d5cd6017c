//! Two ways to name a place. The language services count the bytes of a text with no BOM and with LF for each line end, and
//! JavaScript counts the UTF-16 units of the text as it was given.

/// For each byte of the one, and for its end, the offset of its character in the other.
pub struct Offsets(Vec<u32>);

impl Offsets {
    pub fn of(given: &str) -> Self {
        let text = given.strip_prefix('\u{feff}').unwrap_or(given);
        let (mut table, mut units) = (Vec::with_capacity(text.len() + 1), u32::from(text.len() < given.len()));
        for (at, character) in text.char_indices() {
            if !(character == '\n' && text[..at].ends_with('\r')) {
                table.extend(std::iter::repeat_n(units, character.len_utf8()));
            }
            units += character.len_utf16() as u32;
        }
        table.push(units);
        Self(table)
    }

    pub fn units(&self, byte: usize) -> u32 {
        self.0[byte.min(self.0.len() - 1)]
    }

    /// A byte of the character that holds a unit. The services take any of them for the first.
    pub fn byte(&self, unit: usize) -> usize {
        self.0.partition_point(|&start| start as usize <= unit).saturating_sub(1)
    }
}
