//! Draws a diagnostic for a terminal.
//!
//! Ariadne never sees a user's text, only an excerpt of it: the marked lines, clipped around their marks, with every
//! character that could steer a terminal made visible. So the output is small whatever the source is like.

use std::fmt::{self, Write};
use std::ops::Range;

use ariadne::{Cache, Color, Config, Fmt, IndexType, Label, Report, ReportKind, Source};

use crate::{Arrange, Diagnostic, FileId, Severity, SourceMap, Span};

/// A line of up to this many characters is shown whole.
const WHOLE_LINE: usize = 120;
/// In a longer line, how many characters are shown on each side of a mark's start and of its end.
const CONTEXT: usize = 24;
const MOST_LABELS: usize = 12;
/// The most characters that are shown of a message, a label, a note or a file's name.
const MOST_CHARACTERS: usize = 1000;
/// Ends a file's heading. Ariadne follows it with a position in the excerpt, which is cut out.
const HEADING_END: char = '\0';

/// Draws a diagnostic: its message, its place as `name:line:column`, the marked source, the help and the notes.
/// The text ends with a line's end. A span of several lines is marked on its first.
pub fn render(diagnostic: &Diagnostic, sources: &SourceMap, colour: bool) -> String {
    let (title, tint) = match diagnostic.severity {
        Severity::Error => ("error:", Color::Red),
        Severity::Warning => ("warning:", Color::Yellow),
    };
    let paint = |word: &'static str, tint: Color| word.fg(colour.then_some(tint));
    let mut out = format!("{} {}\n", paint(title, tint), harmless(&diagnostic.message));
    out += &draw(&marks(diagnostic, sources, tint), sources, colour);
    if let Some(help) = &diagnostic.help {
        let _ = writeln!(out, "{} {}", paint("help:", Color::Cyan), harmless(help));
    }
    for note in &diagnostic.notes {
        let _ = writeln!(out, "  {}", harmless(note));
    }
    out
}

/// A label, brought within one line of one file.
struct Mark<'a> {
    file: FileId,
    line: u32,
    /// Bytes of the line, at the boundaries of characters.
    bytes: Range<usize>,
    /// The offset in the map of the first of them.
    offset: u32,
    text: &'a str,
    tint: Color,
}

/// The marks of a diagnostic, its own place first.
fn marks<'a>(diagnostic: &'a Diagnostic, sources: &SourceMap, tint: Color) -> Vec<Mark<'a>> {
    let own = diagnostic.labels.iter().position(|(span, _)| *span == diagnostic.span);
    // Ariadne underlines only what has a text.
    let first = (diagnostic.span, own.map_or("here", |index| &diagnostic.labels[index].1), tint);
    let others = diagnostic.labels.iter().enumerate().filter(|&(index, _)| Some(index) != own);
    let others = others.map(|(_, (span, text))| (*span, text.as_str(), Color::Blue));
    let mark = |(span, text, tint): (Span, &'a str, Color)| {
        let id = sources.file_of(span);
        let file = sources.get(id)?;
        let line = file.line_of(span.start);
        let (line_start, content) = (file.line_start(line)?, file.line(line)?);
        let start = content.floor_char_boundary(span.start.saturating_sub(line_start) as usize);
        let end = content.ceil_char_boundary(span.end.saturating_sub(line_start) as usize).max(start);
        Some(Mark { file: id, line, bytes: start..end, offset: line_start + start as u32, text, tint })
    };
    std::iter::once(first).chain(others).take(MOST_LABELS).filter_map(mark).collect()
}

/// The excerpts of the marked files, each with its heading.
struct Excerpts(Vec<(String, Source)>);

impl Cache<usize> for Excerpts {
    type Storage = String;

    fn fetch(&mut self, id: &usize) -> Result<&Source, impl fmt::Debug> {
        self.0.get(*id).map(|(_, source)| source).ok_or(())
    }

    fn display<'a>(&self, id: &'a usize) -> Option<impl fmt::Display + 'a> {
        self.0.get(*id).map(|(heading, _)| heading.clone())
    }
}

fn draw(marks: &[Mark<'_>], sources: &SourceMap, colour: bool) -> String {
    let config = Config::new().with_color(colour).with_index_type(IndexType::Char);
    let mut report = Report::build(ReportKind::Error, (0, 0..0)).with_config(config);
    let mut excerpts = Excerpts(Vec::new());
    let (mut order, mut numbers, mut most_rows) = (0, Vec::new(), 1);
    for (index, first) in marks.iter().enumerate() {
        if marks[..index].iter().any(|earlier| earlier.file == first.file) {
            continue;
        }
        let file = sources.file(first.file);
        let mut in_file: Vec<_> = marks.iter().filter(|mark| mark.file == first.file).collect();
        // Along a line, the rightmost label comes first, so that no two pointers cross.
        in_file.arrange_by_key(|mark| (mark.line, std::cmp::Reverse(mark.bytes.start)));
        let mut excerpt = Excerpt::default();
        for on_line in in_file.chunk_by(|a, b| a.line == b.line) {
            let number = on_line[0].line;
            numbers.push(number);
            let places = excerpt.add_line(number, file.line(number).unwrap_or_default(), on_line);
            for (mark, place) in on_line.iter().zip(places) {
                let label = Label::new((excerpts.0.len(), place)).with_message(harmless(mark.text));
                report.add_label(label.with_color(mark.tint).with_order(order));
                order += 1;
            }
        }
        let column = sources.position(Span { start: first.offset, end: first.offset }).column;
        let heading = format!("{}:{}:{column}{HEADING_END}", harmless(file.name()), first.line);
        most_rows = most_rows.max(excerpt.rows);
        excerpts.0.push((heading, Source::from(excerpt.text)));
    }
    let mut drawn = Vec::new();
    let _ = report.finish().write(excerpts, &mut drawn);
    let mut out = String::new();
    let digits = |number: u32| number.ilog10() as usize + 1;
    let widths = [most_rows, numbers.iter().copied().max().unwrap_or(1)].map(digits);
    let mut numbers = numbers.into_iter();
    // The first line is ariadne's own title.
    for line in String::from_utf8_lossy(&drawn).lines().skip(1) {
        let line = renumber(line, widths, &mut numbers);
        let _ = match line.split_once(HEADING_END) {
            Some((heading, rest)) => writeln!(out, "{heading} {}", rest.split_once(' ').unwrap_or_default().1),
            None => writeln!(out, "{}", line.trim_end()),
        };
    }
    out
}

/// Widens the margin of a drawn line from `narrow` digits to `wide`. If it has a row's number there, which is only that
/// of the excerpt, the next of `numbers` takes its place.
fn renumber(line: &str, [narrow, wide]: [usize; 2], numbers: &mut impl Iterator<Item = u32>) -> String {
    let (margin, rest) = line.split_at(line.find(|character: char| !character.is_ascii()).unwrap_or(0));
    if margin.strip_suffix(' ').is_some_and(|margin| margin.ends_with(|last: char| last.is_ascii_digit())) {
        let number = numbers.next().unwrap_or_default();
        return format!("{}{number:>wide$} {rest}", &margin[..margin.len() - 1 - narrow]);
    }
    let fill = if rest.starts_with('─') { "─" } else { " " };
    format!("{margin}{}{rest}", fill.repeat(wide - narrow))
}

/// The marked lines of a file, with one empty row wherever lines between them are left out.
#[derive(Default)]
struct Excerpt {
    text: String,
    /// The number in the file of the last line.
    line: u32,
    rows: u32,
    characters: usize,
}

impl Excerpt {
    fn push(&mut self, character: char) {
        self.text.push(character);
        self.characters += 1;
    }

    /// Adds a line, and says which characters of the excerpt each of its marks covers.
    fn add_line(&mut self, number: u32, content: &str, marks: &[&Mark<'_>]) -> Vec<Range<usize>> {
        if self.rows > 0 && number > self.line + 1 {
            self.push('\n');
            self.rows += 1;
        }
        (self.line, self.rows) = (number, self.rows + 1);
        let mut places = vec![0..0; marks.len()];
        let mut shown = 0;
        let mut arrive = |excerpt: &Self, byte: usize| {
            for (mark, place) in marks.iter().zip(&mut places) {
                if mark.bytes.start == byte {
                    place.start = excerpt.characters;
                }
                if mark.bytes.end == byte {
                    place.end = excerpt.characters.max(place.start + 1);
                }
            }
        };
        for window in windows(content, marks) {
            if window.start > shown {
                self.push('…');
            }
            let start = window.start.max(shown);
            shown = window.end.max(shown);
            for (offset, character) in content[start..shown].char_indices() {
                arrive(self, start + offset);
                self.push(if character == '\t' { character } else { visible(character) });
            }
        }
        arrive(self, shown);
        // The space gives a mark at the line's end something to point at.
        self.push(if shown < content.len() { '…' } else { ' ' });
        self.push('\n');
        places
    }
}

/// The parts of a line to show, in order of their starts.
fn windows(content: &str, marks: &[&Mark<'_>]) -> Vec<Range<usize>> {
    let around = |byte: usize| {
        let start = content[..byte].char_indices().nth_back(CONTEXT - 1).map_or(0, |(start, _)| start);
        start..content[byte..].char_indices().nth(CONTEXT).map_or(content.len(), |(length, _)| byte + length)
    };
    let is_short = content.chars().nth(WHOLE_LINE).is_none();
    let ends = marks.iter().flat_map(|mark| [mark.bytes.start, mark.bytes.end]);
    let mut windows: Vec<_> = ends.map(|byte| if is_short { 0..content.len() } else { around(byte) }).collect();
    windows.arrange_by_key(|window| window.start);
    windows
}

/// A stand-in for a character that would move the cursor, start an escape sequence or reorder the text.
pub(crate) fn visible(character: char) -> char {
    match character {
        '\0'..' ' => char::from_u32('␀' as u32 + character as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\u{7f}' => '␡',
        '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => char::REPLACEMENT_CHARACTER,
        // XML has no way to spell these.
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

fn harmless(text: &str) -> String {
    one_line(text, MOST_CHARACTERS)
}

/// A text as one line that cannot steer a terminal, cut short with an ellipsis after `most` characters.
pub fn one_line(text: &str, most: usize) -> String {
    let mut characters = text.chars().map(visible);
    let mut line: String = characters.by_ref().take(most).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

/// Two texts, each as by [`one_line`]. If that would hide where they first differ, both start a little before there.
pub fn contrasted(texts: [&str; 2], most: usize) -> [String; 2] {
    let shared = texts[0].chars().zip(texts[1].chars()).take_while(|(left, right)| left == right).count();
    if shared < most || texts[0] == texts[1] {
        return texts.map(|text| one_line(text, most));
    }
    let start: usize = texts[0].chars().take(shared - most / 4).map(char::len_utf8).sum();
    texts.map(|text| format!("…{}", one_line(&text[start..], most)))
}
