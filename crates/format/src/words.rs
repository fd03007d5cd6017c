//! The tokens as the writer takes them: without commas and semicolons, which it puts back where the style wants them,
//! and with the comments in a list of their own.

use tollgate_syntax::{Span, Token, TokenKind};

/// What stands between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spacing {
    SameLine,
    NextLine,
    AfterBlank,
}

/// A token that is no comment and no separator. An f-string is one word, holes and all.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub kind: TokenKind,
    pub span: Span,
    pub spacing: Spacing,
    /// How many comments come before it in the whole text.
    pub comments_before: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Comment {
    pub span: Span,
    pub spacing: Spacing,
    pub is_block: bool,
    /// Whether it stands between an item and its separator, all on one line: `a /* this */, b`.
    pub precedes_separator: bool,
}

/// The words, of which the last is the end of the file, and the comments.
pub(crate) fn split(text: &str, tokens: &[Token]) -> (Vec<Word>, Vec<Comment>) {
    let (mut words, mut comments) = (Vec::<Word>::with_capacity(tokens.len() + 1), Vec::<Comment>::new());
    // How many comments there were at the last word, until a line ends or a separator comes.
    let mut on_this_line = None;
    let (mut spacing, mut end, mut open_formats) = (Spacing::NextLine, 0, 0_usize);
    for &Token { kind, span, .. } in tokens {
        let between = &text[std::mem::replace(&mut end, span.end as usize)..span.start as usize];
        let is_in_format = open_formats > 0;
        open_formats += usize::from(kind == TokenKind::FormatOpen);
        open_formats -= usize::from(kind == TokenKind::FormatClose);
        if let Some(format) = words.last_mut().filter(|_| is_in_format) {
            format.span.end = span.end;
            continue;
        }
        let line_ends = between.bytes().filter(|&byte| byte == b'\n').count();
        spacing = spacing.max([Spacing::SameLine, Spacing::NextLine, Spacing::AfterBlank][line_ends.min(2)]);
        on_this_line = on_this_line.filter(|_| line_ends == 0);
        if matches!(kind, TokenKind::Comma | TokenKind::Semicolon) {
            let first = on_this_line.take().unwrap_or(comments.len());
            comments[first..].iter_mut().for_each(|comment| comment.precedes_separator = true);
            continue;
        }
        let spacing = std::mem::replace(&mut spacing, Spacing::SameLine);
        if kind.is_comment() {
            let length = text[span.start as usize..end].trim_end().len() as u32;
            let (span, is_block) = (Span { end: span.start + length, ..span }, kind == TokenKind::BlockComment);
            comments.push(Comment { span, spacing, is_block, precedes_separator: false });
        } else {
            words.push(Word { kind, span, spacing, comments_before: comments.len() as u32 });
            on_this_line = Some(comments.len());
        }
    }
    let (span, comments_before) = (Span { start: end as u32, end: end as u32 }, comments.len() as u32);
    words.push(Word { kind: TokenKind::EndOfFile, span, spacing: Spacing::NextLine, comments_before });
    (words, comments)
}
