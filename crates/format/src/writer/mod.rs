//! From a tree and its tokens to a layout.
//!
//! The tree says what comes next, and [`Writer::word`] copies the next token, whatever it is. So every token keeps its
//! spelling and its order. Comments are written by the *gap* before the next token, wherever they are:
//!
//! | a comment that | is written |
//! |---|---|
//! | follows code and ends its line | after that code and its comma, and the line ends there |
//! | has a line of its own | on a line of its own |
//! | has code after it on its line | just before that code |

mod chains;
mod expressions;
mod lists;
mod patterns;
mod statements;

use tollgate_syntax::tree::Tree;
use tollgate_syntax::{Span, Token, TokenKind};

use crate::layout::{Break, Item, Layout};
use crate::printer::columns;
use crate::words::{self, Comment, Spacing, Word};

pub(crate) fn write(text: &str, tree: &Tree, tokens: &[Token]) -> Layout {
    let (words, comments) = words::split(text, tokens);
    let mut writer = Writer { text, tree, words, comments, next: 0, next_comment: 0, layout: Layout::default() };
    writer.statements(&tree.top.statements);
    writer.gap(Gap::Item(Break::Hard));
    writer.layout
}

/// What the style puts between two words, unless a comment there ends the line.
#[derive(Clone, Copy, PartialEq)]
enum Gap {
    Nothing,
    /// A break inside an expression.
    Inner(Break),
    /// A break before a statement, an arm or an item, where a blank line is kept.
    Item(Break),
    /// The break before a closing bracket, where the indentation ends.
    Closing(Break),
}

struct Writer<'a> {
    text: &'a str,
    tree: &'a Tree,
    words: Vec<Word>,
    comments: Vec<Comment>,
    /// The first word that is not yet written.
    next: usize,
    next_comment: usize,
    layout: Layout,
}

impl Writer<'_> {
    /// The word so many on from the next, or the end of the file.
    fn ahead(&self, count: usize) -> Word {
        self.words[(self.next + count).min(self.words.len() - 1)]
    }

    fn is_at(&self, kind: TokenKind) -> bool {
        self.ahead(0).kind == kind
    }

    fn previous(&self) -> Option<TokenKind> {
        self.next.checked_sub(1).map(|last| self.words[last].kind)
    }

    /// How far on the first word at or after an offset is.
    fn distance_to(&self, offset: u32) -> usize {
        self.words[self.next..].partition_point(|word| word.span.start < offset)
    }

    /// The unwritten comments between the word so many on and the one before it.
    fn comments_before(&self, count: usize) -> &[Comment] {
        let start = count.checked_sub(1).map_or(self.next_comment, |last| self.ahead(last).comments_before as usize);
        &self.comments[start..self.ahead(count).comments_before as usize]
    }

    /// Whether the author ended a line before the word so many on.
    fn starts_line(&self, count: usize) -> bool {
        let comments = self.comments_before(count).iter().map(|comment| comment.spacing);
        comments.chain([self.ahead(count).spacing]).any(|spacing| spacing != Spacing::SameLine)
    }

    /// How many of the comments before the next word have no code after them on their line. A closer counts as none.
    fn loose_comments(&self) -> usize {
        let (comments, word) = (self.comments_before(0), self.ahead(0));
        if word.kind.closes() || word.spacing != Spacing::SameLine {
            return comments.len();
        }
        comments.iter().rposition(|comment| comment.spacing != Spacing::SameLine).unwrap_or(0)
    }

    fn copy(&mut self, span: Span, takes_room: bool) {
        let width = if takes_room { columns(&self.text[span.start as usize..span.end as usize]) } else { 0 };
        self.layout.push(Item::Text { span, width });
    }

    fn space(&mut self) {
        self.layout.push(Item::Space);
    }

    /// Writes the next comment, after a space unless it is the first thing in a bracket.
    fn comment(&mut self) {
        let Comment { span, is_block, .. } = self.comments[self.next_comment];
        let is_first = self.next.checked_sub(1).map(|last| self.words[last]).is_some_and(|last| {
            last.kind.opens() && last.kind != TokenKind::BlockOpen && last.comments_before as usize == self.next_comment
        });
        if !(is_block && is_first) {
            self.space();
        }
        self.copy(span, is_block);
        self.next_comment += 1;
    }

    /// Writes the next comment. If its further lines all start with `*`, they are aligned with its first.
    fn comment_on_own_lines(&mut self, end_line: impl Fn(&mut Self)) {
        let Span { mut start, end } = self.comments[self.next_comment].span;
        let lines = self.text[start as usize..end as usize].split('\n');
        if !lines.clone().skip(1).all(|line| line.trim_start().starts_with('*')) {
            return self.comment();
        }
        for (index, line) in lines.enumerate() {
            if index > 0 {
                end_line(self);
                self.layout.push(Item::Sign { sign: ' ', if_flat: true, if_broken: true });
            }
            let [before, through] = [line.len() - line.trim_start().len(), line.trim_end().len()];
            self.copy(Span { start: start + before as u32, end: start + through as u32 }, false);
            start += line.len() as u32 + 1;
        }
        self.next_comment += 1;
    }

    /// Writes the next word, and any comments before it that no gap has taken.
    fn word(&mut self) {
        self.gap(Gap::Nothing);
        let word = self.ahead(0);
        while self.next_comment < word.comments_before as usize {
            self.comment();
            self.space();
        }
        self.copy(word.span, true);
        self.next = (self.next + 1).min(self.words.len() - 1);
    }

    fn word_then_space(&mut self) {
        self.word();
        self.space();
    }

    fn spaced_word(&mut self) {
        self.space();
        self.word_then_space();
    }

    /// Writes all the words that start before an offset, with nothing between them.
    fn words_up_to(&mut self, end: u32) {
        while self.ahead(0).span.start < end && !self.is_at(TokenKind::EndOfFile) {
            self.word();
        }
    }

    /// Opens a group. Comments that end their lines are written first, or they would break it.
    fn open(&mut self) {
        self.gap(Gap::Nothing);
        self.layout.open();
    }

    /// Opens a group whose further lines are all indented if it is broken.
    fn open_indented(&mut self) {
        self.layout.open();
        self.layout.push(Item::Indent);
    }

    /// Writes a comma or a semicolon for a flat group, a broken one or both.
    fn separator(&mut self, sign: char, if_flat: bool, if_broken: bool) {
        while self.comments_before(0).first().is_some_and(|comment| comment.precedes_separator) {
            self.comment();
        }
        if if_flat || if_broken {
            self.layout.push(Item::Sign { sign, if_flat, if_broken });
        }
    }

    /// Writes what stands before the next word, except for comments on that word's own line.
    fn gap(&mut self, gap: Gap) {
        let (loose, word) = (self.loose_comments(), self.ahead(0));
        let must_end_line = loose > 0 && self.starts_line(0);
        let is_body = matches!(word.kind, TokenKind::BlockOpen | TokenKind::Else | TokenKind::Catch);
        let hard = if gap != Gap::Nothing || is_body || word.kind.closes() { Break::Hard } else { Break::Continued };
        let is_row = gap == Gap::Inner(Break::Row);
        let add_break = |this: &mut Self, kind, leaves_blank| match is_row {
            true => this.layout.end_row(kind),
            false => this.layout.add_break(kind, leaves_blank),
        };
        // A blank line is kept only between two things of a list.
        let is_list = matches!(gap, Gap::Item(_) | Gap::Closing(_));
        let mut keeps_blank = is_list && !self.previous().is_some_and(TokenKind::opens);
        for _ in 0..loose {
            let spacing = self.comments[self.next_comment].spacing;
            if spacing == Spacing::SameLine {
                self.comment();
            } else {
                add_break(self, hard, keeps_blank && spacing == Spacing::AfterBlank);
                keeps_blank = is_list;
                self.comment_on_own_lines(|this| add_break(this, hard, false));
            }
        }
        if let Gap::Closing(_) = gap {
            self.layout.push(Item::Outdent);
        }
        let spacing = self.comments_before(0).first().map_or(word.spacing, |comment| comment.spacing);
        let leaves_blank = keeps_blank && spacing == Spacing::AfterBlank && !word.kind.closes();
        match gap {
            _ if must_end_line => add_break(self, hard, leaves_blank),
            Gap::Nothing => {}
            Gap::Inner(kind) | Gap::Item(kind) | Gap::Closing(kind) => add_break(self, kind, leaves_blank),
        }
    }

    /// Whether the author ended a line on either side of the next word, an operator or a dot.
    fn is_at_line_end(&self) -> bool {
        self.starts_line(0) || self.starts_line(1)
    }

    /// Writes the break before an operator or a dot. It is taken if the author ended a line on either side of that word.
    fn gap_before_operator(&mut self, kind: Break) {
        if self.is_at_line_end() {
            self.layout.spread();
        }
        // The operator will start its line, so the comments that followed it go before it.
        if self.starts_line(1) && !self.comments_before(1).is_empty() {
            let (operator, operand) = (self.ahead(0), self.ahead(1));
            let first = &mut self.comments[operator.comments_before as usize];
            first.spacing = first.spacing.max(operator.spacing);
            self.words[self.next] =
                Word { spacing: operand.spacing, comments_before: operand.comments_before, ..operator };
            self.words[self.next + 1].spacing = Spacing::SameLine;
        }
        self.gap(Gap::Inner(kind));
    }
}

/// Runs one level of the recursion over a tree, which in a debug build can be deeper than a small stack holds.
fn with_stack(recurse: impl FnOnce()) {
    stacker::maybe_grow(128 << 10, 1 << 20, recurse);
}
