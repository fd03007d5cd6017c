//! The tokens. Logos finds those that need no context; the lexer and the layout pass give out the other kinds.

use logos::Logos;

use crate::Span;

/// A token where it is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token {
    /// What it is.
    pub kind: Kind,
    /// Whether a line ends between the previous token and this one.
    pub starts_line: bool,
    /// For an opening bracket, how many of the lexer's tokens further on it is closed.
    pub(crate) reach: u32,
    /// The place.
    pub span: Span,
}

/// Declares each keyword once, for the lexer and for [`KEYWORDS`].
macro_rules! kinds {
    (keywords { $($word:tt $keyword:ident)* } $($others:tt)*) => {
        /// The words that cannot be names.
        pub const KEYWORDS: &[&str] = &[$($word),*];

        /// What a token is.
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
        #[logos(skip r"[ \t\r]+")]
        #[expect(missing_docs, reason = "each variant's spelling stands beside it")]
        pub enum Kind {
            $(#[token($word)] $keyword,)*
            $($others)*
        }

        impl Kind {
            /// Whether it is one of [`KEYWORDS`].
            pub fn is_keyword(self) -> bool {
                matches!(self, $(Self::$keyword)|*)
            }
        }
    };
}

kinds! {
    keywords {
        "let" Let  "var" Var  "fn" Fn  "struct" Struct  "lazy" Lazy  "if" If  "else" Else  "match" Match
        "while" While  "for" For  "in" In  "break" Break  "continue" Continue  "return" Return  "throw" Throw
        "try" Try  "catch" Catch  "import" Import  "true" True  "false" False  "null" Null
    }

    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")] Name,
    /// Takes in any letters that follow, so that `0xff` is one token and `12px` is one error.
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-][0-9])?[0-9A-Za-z_]*")] Number,
    #[regex(r#"["']"#)] String,
    #[regex(r#"r["']"#)] RawString,
    #[regex(r#"f["']"#)] FormatOpen,
    #[token("//")] LineComment,
    #[token("/*")] BlockComment,
    #[token("\n")] LineEnd,

    #[token("(")] ParenOpen,
    #[token(")")] ParenClose,
    #[token("[")] BracketOpen,
    #[token("]")] BracketClose,
    #[token("{")] BlockOpen,
    #[token("}")] BraceClose,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("?.")] QuestionDot,
    #[token("...")] Ellipsis,
    #[token("=>")] Arrow,

    #[token("=")] Assign,
    #[token("+=")] PlusAssign,
    #[token("-=")] MinusAssign,
    #[token("*=")] StarAssign,
    #[token("/=")] SlashAssign,
    #[token("%=")] PercentAssign,

    #[token("!")] Bang,
    #[token("~")] Tilde,
    #[token("**")] StarStar,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("<<")] ShiftLeft,
    #[token(">>")] ShiftRight,
    #[token("&")] Ampersand,
    #[token("^")] Caret,
    #[token("|")] Bar,
    #[token("..")] Range,
    #[token("..=")] RangeInclusive,
    #[token("??")] Coalesce,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("<")] Less,
    #[token("<=")] LessEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterEqual,
    #[token("&&")] And,
    #[token("||")] Or,

    /// Text that no rule takes. Operators of other languages are kept whole, so that a hint can name them.
    #[regex(r"===|!==|~=|\+\+|->|<>|(\*\*|\?\?|<<|>>|&&|\|\||[&|^])=")] Foreign,

    NotIn,
    FormatText,
    HoleOpen,
    /// What follows the `:` in a hole, with the `:`.
    FormatSpec,
    FormatClose,
    MapOpen,
    /// The name in `name => …`.
    LoneParameter,
    /// The `(` in `(…) => …`.
    ParametersOpen,
    EndOfFile,
}

impl Kind {
    /// Whether it is a comment. A `#!` line counts as a line comment.
    pub fn is_comment(self) -> bool {
        matches!(self, Self::LineComment | Self::BlockComment)
    }

    /// Whether it opens a bracket, an f-string or a hole.
    pub fn opens(self) -> bool {
        use Kind::*;
        matches!(self, ParenOpen | ParametersOpen | BracketOpen | BlockOpen | MapOpen | HoleOpen | FormatOpen)
    }

    /// Whether it closes a bracket, an f-string or the file.
    pub fn closes(self) -> bool {
        matches!(self, Self::ParenClose | Self::BracketClose | Self::BraceClose | Self::FormatClose | Self::EndOfFile)
    }

    /// The kind that closes this opener.
    pub(crate) fn closer(self) -> Self {
        match self {
            Self::ParenOpen | Self::ParametersOpen => Self::ParenClose,
            Self::BracketOpen => Self::BracketClose,
            Self::FormatOpen => Self::FormatClose,
            _ => Self::BraceClose,
        }
    }

    /// Whether it is a keyword that can only start a statement.
    pub(crate) fn declares(self) -> bool {
        matches!(self, Self::Let | Self::Var | Self::Fn | Self::Struct | Self::Import)
    }

    pub(crate) fn ends_statement(self) -> bool {
        matches!(self, Self::LineEnd | Self::Semicolon)
    }

    /// Whether an operator may come next.
    pub(crate) fn ends_operand(self) -> bool {
        use Kind::*;
        self.closes() || matches!(self, Name | Number | String | RawString | True | False | Null | Break | Continue)
    }

    pub(crate) fn assigns(self) -> bool {
        use Kind::*;
        matches!(self, Assign | PlusAssign | MinusAssign | StarAssign | SlashAssign | PercentAssign)
    }

    /// How tightly a binary operator binds: the higher, the tighter.
    pub fn precedence(self) -> Option<u16> {
        use Kind::*;
        Some(match self {
            Or => 0,
            And => 1,
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | In | NotIn => 2,
            Coalesce => 3,
            Range | RangeInclusive => 4,
            Bar => 5,
            Caret => 6,
            Ampersand => 7,
            ShiftLeft | ShiftRight => 8,
            Plus | Minus => 9,
            Star | Slash | Percent => 10,
            StarStar => Self::POWER_PRECEDENCE,
            _ => return None,
        })
    }

    /// The precedence of `**`, the one binary operator that binds tighter than the prefix operators.
    pub(crate) const POWER_PRECEDENCE: u16 = 11;
}

/// A text, and the offset that spans give to its first byte.
#[derive(Clone, Copy)]
pub(crate) struct Text<'src> {
    pub whole: &'src str,
    pub start: u32,
}

impl<'src> Text<'src> {
    pub(crate) fn span(self, bytes: std::ops::Range<usize>) -> Span {
        Span { start: self.start + bytes.start as u32, end: self.start + bytes.end as u32 }
    }

    pub(crate) fn under(self, span: Span) -> &'src str {
        &self.whole[(span.start - self.start) as usize..(span.end - self.start) as usize]
    }

    pub(crate) fn end(self) -> u32 {
        self.start + self.whole.len() as u32
    }

    /// How many spaces and tabs stand just before a span.
    pub(crate) fn indent_of(self, span: Span) -> usize {
        let before = &self.whole[..(span.start - self.start) as usize];
        before.bytes().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }

    pub(crate) fn after(self, span: Span) -> &'src str {
        &self.whole[(span.end - self.start) as usize..]
    }
}
