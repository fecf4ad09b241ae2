//! The words and signs of the language.

use logos::Logos;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn new(kind: Kind, start: usize, end: usize) -> Token {
        Token { kind, start: start as u32, end: end as u32 }
    }

    /// A token that is not in the text, put in to mend an error.
    pub fn missing(kind: Kind, at: u32) -> Token {
        Token { kind, start: at, end: at }
    }

    pub fn text(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\x0c\u{a0}\u{2000}-\u{200b}\u{202f}\u{205f}\u{3000}\u{feff}]+")]
#[rustfmt::skip]
pub(crate) enum Kind {
    /// The lexer extends a name over letters beyond ASCII, which keeps this automaton small.
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")] Name,
    /// The lexer adds the unit.
    #[regex(r"([0-9][0-9_]*(\.[0-9][0-9_]*)?|\.[0-9][0-9_]*)([eE][+-]?[0-9]+)?")] Number,
    #[regex(r"#[A-Za-z0-9_]*")] Color,
    #[token("\n")] LineEnd,
    /// The lexer extends it to its end.
    #[token("//")] #[token("/*")] Comment,

    // A string is its quotes around runs of characters and `{holes}`. One between backticks has no holes.
    #[token("\"")] #[token("`")] OpenQuote,
    CloseQuote, Characters, OpenHole, CloseHole,

    #[token("define")] Define,
    #[token("keyframes")] Keyframes,
    #[token("via")] Via,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("for")] For,
    #[token("in")] In,
    #[token("while")] While,
    #[token("return")] Return,
    #[token("break")] Break,
    #[token("continue")] Continue,
    #[token("push")] Push,
    #[token("pop")] Pop,
    #[token("and")] And,
    #[token("or")] Or,
    #[token("not")] Not,
    #[token("true")] True,
    #[token("false")] False,
    #[token("self")] SelfValue,
    #[token("expect")] Expect,
    #[token("within")] Within,

    #[token("(")] OpenRound,
    #[token(")")] CloseRound,
    #[token("[")] OpenSquare,
    #[token("]")] CloseSquare,
    #[token("{")] OpenCurly,
    #[token("}")] CloseCurly,
    /// The `{` of a keyframe block.
    OpenKeys,

    #[token(",")] Comma,
    /// The `,` between an `expect`'s condition and its reason.
    ReasonComma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("..")] DotDot,
    #[token("=>")] Arrow,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("^")] Caret,
    #[token("=")] Assign,
    #[token("+=")] PlusAssign,
    #[token("-=")] MinusAssign,
    #[token("*=")] StarAssign,
    #[token("/=")] SlashAssign,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("~=")] Near,
    #[token("<")] Less,
    #[token("<=")] LessEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterEqual,

    /// A sign of some other language. The lexer reports it and puts ours in its place.
    #[regex(r"&&|\|\||\*\*|\+\+|===|!==|<>|=<|->|:=|\.\.\.|\.\.=|%=|\^=")] Foreign,
    /// Text that was reported, and parses as a value.
    Unreadable,
    /// A statement that was reported.
    Broken,
}

pub(crate) const RESERVED_WORDS: [&str; 21] = [
    "define",
    "keyframes",
    "via",
    "if",
    "else",
    "for",
    "in",
    "while",
    "return",
    "break",
    "continue",
    "push",
    "pop",
    "and",
    "or",
    "not",
    "true",
    "false",
    "self",
    "expect",
    "within",
];

impl Kind {
    pub fn is_reserved(self) -> bool {
        (Kind::Define as u8..=Kind::Within as u8).contains(&(self as u8))
    }

    pub fn is_comparison(self) -> bool {
        (Kind::Equal as u8..=Kind::GreaterEqual as u8).contains(&(self as u8))
    }

    pub fn is_assignment(self) -> bool {
        (Kind::Assign as u8..=Kind::SlashAssign as u8).contains(&(self as u8))
    }

    fn is_binary_operator(self) -> bool {
        use Kind::*;
        self.is_comparison()
            || matches!(self, And | Or | DotDot | Plus | Minus | Star | Slash | Percent | Caret)
    }

    /// Whether a line that ends with this goes on.
    pub fn continues_line(self) -> bool {
        use Kind::*;
        self.is_binary_operator()
            || self.is_assignment()
            || matches!(self, Arrow | Colon | Via | Within | In | ReasonComma)
    }

    /// Whether a value can end with this, so that a `-` after it subtracts.
    pub fn ends_value(self) -> bool {
        use Kind::*;
        matches!(self, Name | Number | Color | True | False | SelfValue | Unreadable)
            || matches!(self, CloseQuote | CloseRound | CloseSquare | CloseCurly)
    }

    /// What closes this, if it is a bracket, a quote or a hole.
    pub fn closer(self) -> Option<Kind> {
        match self {
            Kind::OpenRound => Some(Kind::CloseRound),
            Kind::OpenSquare => Some(Kind::CloseSquare),
            Kind::OpenCurly | Kind::OpenKeys => Some(Kind::CloseCurly),
            Kind::OpenQuote => Some(Kind::CloseQuote),
            Kind::OpenHole => Some(Kind::CloseHole),
            _ => None,
        }
    }

    pub fn opens(self) -> bool {
        self.closer().is_some()
    }

    pub fn closes(self) -> bool {
        use Kind::*;
        matches!(self, CloseRound | CloseSquare | CloseCurly | CloseQuote | CloseHole)
    }
}
