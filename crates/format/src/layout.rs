//! A script as a flat list of text and *breaks*, the places where a line may end.
//!
//! Breaks belong to *groups*, which nest. A group is *flat*, with none of its own breaks taken, or *broken*, with all of
//! them taken. It is flat if it fits on what is left of the line, together with the text after it up to the next break.
//! A line end that must be there breaks every group around it. Each group is measured here, once, as it is closed.
//!
//! A group may have a *tail*, which can run over several lines while the group stays flat. In
//!
//! ```text
//! items.each(item => {
//!   print(item)
//! })
//! ```
//!
//! the block is the tail of the arguments, which are measured only as far as its `{`.

use tollgate_syntax::Span;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Break {
    /// Nothing if flat.
    Soft,
    /// A space if flat.
    Line,
    /// Always taken.
    Hard,
    /// Always taken, in the middle of something that has no break of its own, so the next line is indented further.
    Continued,
    /// Between the rows of a table: taken if flat, and a space if broken.
    Row,
    /// Before the `{` of a body: taken only if what it follows ends on an indented line. Otherwise a space.
    Body,
}

#[derive(Clone, Copy)]
pub(crate) enum Item {
    Text {
        span: Span,
        width: u16,
    },
    /// A sign that is written if its group is flat, if it is broken, or both.
    Sign {
        sign: char,
        if_flat: bool,
        if_broken: bool,
    },
    Space,
    Break {
        kind: Break,
        leaves_blank: bool,
    },
    /// Starts the next of [`Layout::groups`].
    Open,
    Close,
    /// Indents the lines from here to `Outdent`, if the group is broken.
    Indent,
    Outdent,
}

/// When a group is broken.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Breaks {
    Always,
    Never,
    IfTooLong,
    /// If it is too long, and moving to a line of its own would make it fit.
    IfThatHelps,
    /// If it would fit on lines of its own.
    IfThatFits,
}

#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub breaks: Breaks,
    /// Its width when flat, or that of its widest row.
    pub width: u32,
    /// The first item that `width` does not count.
    pub end: u32,
}

/// When the last part of a group is a tail.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tail {
    Always,
    /// Only if it has a line end that must be there.
    IfSpread,
}

/// A group that is still open.
#[derive(Default)]
struct Frame {
    group: usize,
    /// The value of [`Layout::position`] at its start, or at that of its present row.
    start: u32,
    is_table: bool,
    widest_row: u32,
    /// With the group's width and end, should it count as a tail.
    tail: Option<(Tail, u32, u32)>,
    is_in_tail: bool,
    is_tail_spread: bool,
    is_spread: bool,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub items: Vec<Item>,
    /// In the order in which they open.
    pub groups: Vec<Group>,
    frame: Frame,
    outer: Vec<Frame>,
    /// The width of all the items so far, were they on one line.
    position: u32,
}

impl Item {
    /// Its width in a flat group.
    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Text { width, .. } => width.into(),
            Self::Sign { if_flat, .. } => if_flat.into(),
            Self::Space | Self::Break { kind: Break::Line | Break::Body, .. } => 1,
            Self::Break { .. } | Self::Open | Self::Close | Self::Indent | Self::Outdent => 0,
        }
    }
}

impl Layout {
    pub(crate) fn push(&mut self, item: Item) {
        self.position += item.width();
        self.items.push(item);
    }

    pub(crate) fn add_break(&mut self, kind: Break, leaves_blank: bool) {
        if matches!(kind, Break::Hard | Break::Continued) {
            self.spread();
        }
        self.push(Item::Break { kind, leaves_blank });
    }

    /// Ends a row of the open group, which makes it a table: a group that is flat if each of its rows fits on a line.
    pub(crate) fn end_row(&mut self, kind: Break) {
        let frame = &mut self.frame;
        frame.widest_row = frame.widest_row.max(self.position - std::mem::replace(&mut frame.start, self.position));
        frame.is_table = true;
        self.push(Item::Break { kind, leaves_blank: false });
    }

    /// Notes that what is being written cannot stay on one line.
    pub(crate) fn spread(&mut self) {
        let frame = &mut self.frame;
        *(if frame.is_in_tail { &mut frame.is_tail_spread } else { &mut frame.is_spread }) = true;
    }

    pub(crate) fn open(&mut self) {
        let frame = Frame { group: self.groups.len(), start: self.position, ..Frame::default() };
        self.outer.push(std::mem::replace(&mut self.frame, frame));
        self.groups.push(Group { breaks: Breaks::Never, width: 0, end: 0 });
        self.push(Item::Open);
    }

    pub(crate) fn begin_tail(&mut self, tail: Tail) {
        self.frame.tail = Some((tail, self.position - self.frame.start, self.items.len() as u32));
        self.frame.is_in_tail = true;
    }

    pub(crate) fn end_tail(&mut self) {
        self.frame.is_in_tail = false;
    }

    pub(crate) fn close(&mut self) {
        self.close_as(|_, frame, whole| match frame.tail {
            _ if frame.is_spread => Group { breaks: Breaks::Always, ..whole },
            Some((tail, width, end)) if tail == Tail::Always || frame.is_tail_spread => Group { width, end, ..whole },
            _ => whole,
        });
    }

    /// Closes a group that is one break and a tail: a value, which *hangs* on the next line if it fits only there.
    pub(crate) fn close_hanging(&mut self, is_table: bool) {
        self.close_as(|layout, frame, whole| match layout.groups.get(frame.group + 1) {
            _ if frame.is_spread => Group { breaks: Breaks::Always, ..whole },
            Some(&table) if is_table && table.breaks != Breaks::Always => {
                Group { breaks: Breaks::IfThatFits, width: table.width, ..whole }
            }
            _ if frame.is_tail_spread => Group { breaks: Breaks::Never, ..whole },
            _ => Group { breaks: Breaks::IfThatHelps, ..whole },
        });
    }

    fn close_as(&mut self, measure: impl FnOnce(&Self, &Frame, Group) -> Group) {
        let outer = self.outer.pop().unwrap_or_default();
        let frame = std::mem::replace(&mut self.frame, outer);
        let width = frame.widest_row.max(self.position - frame.start);
        let whole = Group { breaks: Breaks::IfTooLong, width, end: self.items.len() as u32 };
        self.groups[frame.group] = measure(self, &frame, whole);
        self.push(Item::Close);
        if frame.is_spread || frame.is_tail_spread || frame.is_table {
            self.spread();
        }
    }
}
