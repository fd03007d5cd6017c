//! One pass over balanced tokens that settles what the grammar would otherwise have to backtrack for: where a
//! statement ends, whether a `{` opens a map, whether a lambda starts, and whether a keyword is a field's name.
//!
//! Afterwards one token decides each choice of the grammar, and exactly one separator stands between two statements.

use crate::token::{Kind, Text, Token};

/// What a pair of brackets holds.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Statements,
    /// The arms of a `match`, before an arm's `=>`.
    ArmHead,
    /// The arms of a `match`, after an arm's `=>`.
    ArmBody,
    Entries,
    Expressions,
}

struct Frame {
    content: Content,
    /// How many of [`Layout::due`] belong to the frames around this one.
    due_outside: usize,
    /// Whether it holds a struct's fields or methods.
    has_members: bool,
    /// Whether the arm in hand has come to its guard.
    has_guard: bool,
}

struct Layout<'a> {
    text: Text<'a>,
    input: &'a [Token],
    output: Vec<Token>,
    frame: Frame,
    outer: Vec<Frame>,
    /// The keywords whose body has yet to open.
    due: Vec<Kind>,
}

pub(crate) fn lay_out(text: Text<'_>, input: &[Token]) -> Vec<Token> {
    let mut layout = Layout {
        text,
        input,
        output: Vec::with_capacity(input.len() + input.len() / 4),
        frame: Frame { content: Content::Statements, due_outside: 0, has_members: false, has_guard: false },
        outer: Vec::new(),
        due: Vec::new(),
    };
    for index in 0..input.len() {
        layout.place(index);
    }
    layout.output
}

/// Whether a statement goes on past a line that ends with this token.
pub(crate) fn needs_more(kind: Kind) -> bool {
    kind.precedence().is_some()
        || kind.assigns()
        || matches!(kind, Kind::Comma | Kind::Dot | Kind::QuestionDot | Kind::Arrow | Kind::Else)
}

impl Layout<'_> {
    fn kind_at(&self, index: usize) -> Kind {
        self.input.get(index).map_or(Kind::EndOfFile, |token| token.kind)
    }

    fn after_partner(&self, index: usize) -> Kind {
        self.kind_at(index + self.input[index].reach as usize + 1)
    }

    fn previous(&self) -> Kind {
        self.output.last().map_or(Kind::LineEnd, |token| token.kind)
    }

    fn is_between_statements(&self) -> bool {
        self.previous().ends_statement() || self.previous() == Kind::BlockOpen
    }

    fn place(&mut self, index: usize) {
        let mut token = self.input[index];
        if token.starts_line && self.ends_statement(index) {
            let end = self.output.last().map_or(token.span.start, |last| last.span.end);
            let span = crate::Span { start: end, end };
            self.output.push(Token { kind: Kind::LineEnd, starts_line: false, reach: 0, span });
            self.start_afresh();
        }
        let previous = self.previous();
        let may_be_lambda = self.frame.content != Content::ArmHead
            && !previous.ends_operand()
            && !matches!(previous, Kind::Dot | Kind::QuestionDot);
        match token.kind {
            kind if kind.is_keyword() && self.is_field_name(index) => token.kind = Kind::Name,
            Kind::Name if may_be_lambda && self.kind_at(index + 1) == Kind::Arrow => token.kind = Kind::LoneParameter,
            Kind::ParenOpen if may_be_lambda && self.after_partner(index) == Kind::Arrow => {
                token.kind = Kind::ParametersOpen;
                self.enter(Content::Expressions);
            }
            Kind::BlockOpen if self.is_body(index) => {
                let keyword = if matches!(previous, Kind::Else | Kind::Try) { None } else { self.due.pop() };
                self.enter(if keyword == Some(Kind::Match) { Content::ArmHead } else { Content::Statements });
                self.frame.has_members = keyword == Some(Kind::Struct);
            }
            Kind::ParenOpen if self.output.iter().nth_back(1).is_some_and(|token| token.kind == Kind::Struct) => {
                self.enter(Content::Expressions);
                self.frame.has_members = true;
            }
            Kind::BlockOpen if self.is_map(index) => {
                token.kind = Kind::MapOpen;
                self.enter(Content::Entries);
            }
            Kind::BlockOpen => self.enter(Content::Statements),
            kind if kind.opens() => self.enter(Content::Expressions),
            kind if kind.closes() => self.leave(),
            // An `if` after a pattern or an operand is a guard, which has no body.
            Kind::If if self.frame.content == Content::ArmHead && !self.frame.has_guard => self.frame.has_guard = true,
            Kind::If if previous.ends_operand() => {}
            Kind::If | Kind::While | Kind::For | Kind::Fn | Kind::Catch | Kind::Match | Kind::Struct => {
                self.due.push(token.kind);
            }
            Kind::Arrow if self.frame.content == Content::ArmHead => self.frame.content = Content::ArmBody,
            Kind::Semicolon if self.is_between_statements() => return,
            Kind::Semicolon | Kind::Comma => self.start_afresh(),
            _ => {}
        }
        self.output.push(token);
    }

    fn enter(&mut self, content: Content) {
        self.outer.push(std::mem::replace(
            &mut self.frame,
            Frame { content, due_outside: self.due.len(), has_members: false, has_guard: false },
        ));
    }

    fn leave(&mut self) {
        self.due.truncate(self.frame.due_outside);
        if let Some(outer) = self.outer.pop() {
            self.frame = outer;
        }
    }

    /// Prepares for the next statement, arm or item.
    fn start_afresh(&mut self) {
        self.due.truncate(self.frame.due_outside);
        self.frame.has_guard = false;
        if self.frame.content == Content::ArmBody {
            self.frame.content = Content::ArmHead;
        }
    }

    /// Whether the line that ends before this token ends a statement or an arm.
    fn ends_statement(&self, index: usize) -> bool {
        let previous = self.previous();
        let has_lines = matches!(self.frame.content, Content::Statements | Content::ArmBody);
        if !has_lines || self.is_between_statements() || needs_more(previous) {
            return false;
        }
        let token = self.input[index];
        let goes_on = match token.kind {
            Kind::EndOfFile => return false,
            Kind::BlockOpen => return !self.is_body(index),
            Kind::Comma => return self.frame.content == Content::Statements,
            Kind::Dot | Kind::QuestionDot | Kind::Else | Kind::Catch => true,
            Kind::Minus => self.text.after(token.span).starts_with([' ', '\t', '\n']),
            Kind::Range | Kind::RangeInclusive if self.frame.content == Content::ArmBody => !self.starts_arm(index),
            kind => kind.precedence().is_some(),
        };
        !(goes_on && previous.ends_operand())
    }

    /// Whether a line that begins with `..` holds a pattern and its `=>` or guard, rather than the rest of a range.
    fn starts_arm(&self, index: usize) -> bool {
        use Kind::*;
        let is_in_pattern = |pair: &[Token]| match pair[1].kind {
            Bar => true,
            Number | Minus | Range | RangeInclusive | String | RawString | Null | True | False => {
                !pair[1].starts_line || pair[0].kind == Bar
            }
            _ => false,
        };
        let last = index + self.input[index..].windows(2).take_while(|pair| is_in_pattern(pair)).count();
        let is_whole = self.kind_at(last).ends_operand() || last > index && self.kind_at(last) == Range;
        self.kind_at(last + 1) == Arrow || self.kind_at(last + 1) == If && is_whole
    }

    fn is_body(&self, index: usize) -> bool {
        match (self.previous(), self.due[self.frame.due_outside..].last()) {
            (Kind::Else | Kind::Try | Kind::Catch, _) => true,
            // A struct needs no body, so a brace on a later line is its own only if it looks like one.
            (_, Some(Kind::Struct)) if self.input[index].starts_line => {
                matches!(self.kind_at(index + 1), Kind::Fn | Kind::BraceClose) && self.kind_at(index + 2) != Kind::Colon
            }
            (previous, keyword) => keyword.is_some() && previous.ends_operand(),
        }
    }

    fn is_map(&self, index: usize) -> bool {
        match (self.kind_at(index + 1), self.kind_at(index + 2)) {
            (Kind::BraceClose | Kind::Ellipsis, _) | (Kind::Name, Kind::Comma | Kind::BraceClose) => true,
            (Kind::BracketOpen | Kind::FormatOpen, _) => self.after_partner(index + 1) == Kind::Colon,
            (Kind::Minus, Kind::Number) => self.kind_at(index + 3) == Kind::Colon,
            (_, second) => second == Kind::Colon,
        }
    }

    fn is_field_name(&self, index: usize) -> bool {
        match self.previous() {
            // After a dot that was left hanging, `let x` on the next line is no field.
            Kind::Dot | Kind::QuestionDot => {
                let [token, next] = [self.input[index], self.input[index + 1]];
                !(token.starts_line && token.kind.declares() && next.kind == Kind::Name && !next.starts_line)
            }
            Kind::ParenOpen | Kind::Comma | Kind::Fn if self.frame.has_members => true,
            Kind::MapOpen | Kind::Comma if self.frame.content == Content::Entries => {
                self.kind_at(index + 1) == Kind::Colon
                    && !matches!(self.kind_at(index), Kind::True | Kind::False | Kind::Null)
            }
            _ => false,
        }
    }
}
