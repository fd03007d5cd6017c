//! From a layout to text, deciding each group as it comes.

use unicode_width::UnicodeWidthStr;

use crate::layout::{Break, Breaks, Group, Item, Layout};

/// The columns that a line may fill, unless a comment or a single token is longer.
const WIDTH: u32 = 120;

/// The columns of one level of indentation.
const INDENT: u32 = 2;

/// The columns that a text takes. One of several lines counts as its first and its last, which share lines with others.
pub(crate) fn columns(text: &str) -> u16 {
    let width = match (text.split_once('\n'), text.rsplit_once('\n')) {
        (Some((first, _)), Some((_, last))) => first.width() + last.width(),
        _ => text.width(),
    };
    width.min(2 * WIDTH as usize) as u16
}

#[derive(Default)]
struct Printer {
    out: String,
    /// The indentation that the next line would get.
    indent: u32,
    /// The indentation of this line, which is written only with its first text.
    line_indent: u32,
    column: u32,
    has_text: bool,
    owes_space: bool,
}

/// The text, unless it has more than `most_bytes`.
pub(crate) fn print(source: &str, layout: &Layout, most_bytes: usize) -> Option<String> {
    let mut printer = Printer { out: String::with_capacity(source.len()), ..Printer::default() };
    let (mut groups, mut outer, mut is_broken) = (layout.groups.iter(), Vec::new(), true);
    for &item in &layout.items {
        match item {
            Item::Text { span, width } => printer.text(&source[span.start as usize..span.end as usize], width.into()),
            Item::Sign { sign, if_flat, if_broken } if if is_broken { if_broken } else { if_flat } => {
                printer.text(sign.encode_utf8(&mut [0; 4]), 1);
            }
            Item::Space => printer.space(),
            Item::Break { kind, leaves_blank } => printer.take_or_leave(kind, leaves_blank, is_broken),
            Item::Open => {
                outer.push(is_broken);
                is_broken = printer.breaks(*groups.next()?, &layout.items, &outer);
            }
            Item::Close => is_broken = outer.pop()?,
            Item::Indent if is_broken => printer.indent += INDENT,
            Item::Outdent if is_broken => printer.indent -= INDENT,
            Item::Sign { .. } | Item::Indent | Item::Outdent => {}
        }
        if printer.out.len() > most_bytes {
            return None;
        }
    }
    Some(printer.out)
}

impl Printer {
    fn breaks(&self, group: Group, items: &[Item], outer: &[bool]) -> bool {
        let fits_from = |column: u32| fits(column + group.width, &items[group.end as usize..], outer);
        let fits_here = || fits_from(self.column + u32::from(self.owes_space));
        match group.breaks {
            Breaks::Always => true,
            Breaks::Never => false,
            Breaks::IfTooLong => !fits_here(),
            // The width counts the break's space, which would not be written.
            Breaks::IfThatHelps => !fits_here() && fits_from(self.indent + INDENT - 1),
            Breaks::IfThatFits => fits_from(self.indent + INDENT),
        }
    }

    fn take_or_leave(&mut self, kind: Break, leaves_blank: bool, is_broken: bool) {
        let is_taken = match kind {
            Break::Soft | Break::Line => is_broken,
            Break::Hard | Break::Continued => true,
            Break::Row => !is_broken,
            Break::Body => is_broken && self.line_indent > self.indent,
        };
        if !is_taken {
            return if kind != Break::Soft {
                self.space()
            };
        }
        if self.has_text {
            self.out.push_str(if leaves_blank { "\n\n" } else { "\n" });
        }
        self.line_indent = self.indent + if kind == Break::Continued { INDENT } else { 0 };
        (self.column, self.has_text, self.owes_space) = (self.line_indent, false, false);
    }

    fn space(&mut self) {
        self.owes_space = self.has_text;
    }

    fn text(&mut self, text: &str, width: u32) {
        let spaces = if self.has_text { self.owes_space.into() } else { self.line_indent };
        self.out.extend(std::iter::repeat_n(' ', spaces as usize));
        self.out.push_str(text);
        self.column = match text.rsplit_once('\n') {
            Some((_, last)) => columns(last).into(),
            None => self.column + u32::from(self.owes_space) + width,
        };
        (self.has_text, self.owes_space) = (true, false);
    }
}

/// Whether the items up to the first place where the line can end fit on it, starting at a column. They start in a flat
/// group, and `outer` says which of those around it are broken.
fn fits(mut column: u32, items: &[Item], mut outer: &[bool]) -> bool {
    // A group that opens among the items is yet to be decided, so it can break.
    let (mut opened, mut is_broken) = (0, false);
    for (index, &item) in items.iter().enumerate() {
        match item {
            _ if column > WIDTH => break,
            Item::Break { kind: Break::Hard | Break::Continued | Break::Row, .. } => break,
            Item::Break { kind: Break::Soft | Break::Line, .. } if is_broken || opened > 0 => break,
            Item::Open => opened += 1,
            Item::Close if opened > 0 => opened -= 1,
            Item::Close => is_broken = outer.split_off_last().is_none_or(|&is_broken| is_broken),
            // A line comment takes no room, and nor does the space before it.
            Item::Space if matches!(items.get(index + 1), Some(Item::Text { width: 0, .. })) => {}
            Item::Sign { if_broken, .. } if is_broken => column += u32::from(if_broken),
            _ => column += item.width(),
        }
    }
    column <= WIDTH
}
