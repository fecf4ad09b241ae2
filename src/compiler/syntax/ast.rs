//! The syntax tree.

pub(crate) use super::walk::Node;
use crate::base::Span;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Block {
    pub statements: Vec<Stmt>,
    pub span: Span,
}

impl Block {
    /// A block that holds only `value`.
    pub fn of(value: Expr) -> Block {
        let span = value.span;
        Block { statements: vec![Stmt { kind: StmtKind::Expr(value), span }], span }
    }

    pub fn only_expression(&self) -> Option<&Expr> {
        if let [Stmt { kind: StmtKind::Expr(only), .. }] = &self.statements[..] { Some(only) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StmtKind {
    Expr(Expr),
    /// `target = value`, or with `op`, `target += value`. The checker decides what may be a target.
    Assign {
        target: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    Define(Define),
    For {
        variable: Name,
        over: Expr,
        body: Block,
    },
    While {
        condition: Expr,
        body: Block,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    Push,
    Pop,
    Expect {
        condition: Expr,
        reason: Option<Expr>,
    },
    Declare(Declare),
    Bind(Bind),
    /// Did not parse, and was reported. `defines` is the name it seemed to introduce, so that uses of
    /// that name raise no second error.
    Error {
        defines: Option<Name>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Define {
    pub name: Name,
    pub params: Vec<Param>,
    /// For `define f() = expr`, a block of that one expression.
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Param {
    pub name: Name,
    pub default: Option<Expr>,
}

/// `KIND name(args) { }`, `KIND "title" (args) { }`, `KIND(args) { }` and `KIND { }`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Declare {
    pub kind: Name,
    pub name: Option<Name>,
    /// Without its quotes and with escapes resolved; the span includes the quotes.
    pub title: Option<Name>,
    pub args: Vec<Arg>,
    pub body: Option<Block>,
}

impl Declare {
    /// Whether its name, if it has one, is that of a node.
    pub fn is_node(&self) -> bool {
        matches!(&*self.kind.text, "node" | "graph")
    }
}

/// `KIND name = value`, perhaps with `in range`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Bind {
    pub kind: Name,
    pub name: Name,
    pub value: Expr,
    pub range: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Arg {
    pub name: Option<Name>,
    pub value: Expr,
}

/// A long sum or `else if` chain is a tree as deep as it is long, so whatever recurses over
/// expressions does so inside [`with_stack`].
#[derive(Debug, PartialEq)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// Runs one level of a recursion, on a new piece of stack if this one is nearly used up.
pub(crate) fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}

impl Clone for Expr {
    fn clone(&self) -> Expr {
        with_stack(|| Expr { kind: self.kind.clone(), span: self.span })
    }
}

impl Drop for Expr {
    fn drop(&mut self) {
        if !matches!(self.kind, ExprKind::Number(..) | ExprKind::Name(_)) {
            with_stack(|| self.kind = ExprKind::Error);
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ExprKind {
    /// Already scaled to radians or seconds.
    Number(f64, Suffix),
    Bool(bool),
    Text(Vec<TextPart>),
    /// sRGB and alpha, in 0..1.
    Color([f64; 4]),
    Name(String),
    SelfValue,
    /// `(expr)`
    Group(Box<Expr>),
    /// Two or more unnamed parts in brackets. The checker allows two or three.
    Vector(Vec<Expr>),
    Record(Vec<(Name, Expr)>),
    List(Vec<Expr>),
    /// `[item for a in xs for b in ys if condition]`; the first clause is a `for`.
    Comprehension {
        item: Box<Expr>,
        clauses: Vec<Clause>,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `left ~= right within tolerance`
    Near {
        left: Box<Expr>,
        right: Box<Expr>,
        within: Option<Box<Expr>>,
    },
    Call {
        name: Name,
        args: Vec<Arg>,
    },
    /// A call of what is more than a name: `moves[i](x)`, `tools.double(x)`.
    Apply {
        function: Box<Expr>,
        args: Vec<Arg>,
    },
    /// `x => e` has a block of that one expression.
    Lambda {
        params: Vec<Name>,
        body: Block,
    },
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    /// `else if` is an `otherwise` block that holds only the next `if`.
    If {
        condition: Box<Expr>,
        then: Block,
        otherwise: Option<Block>,
    },
    Keyframes {
        options: Vec<Arg>,
        keys: Vec<Key>,
    },
    /// Did not parse, and was reported.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Suffix {
    None,
    Degrees,
    /// `s` or `ms`
    Seconds,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TextPart {
    Literal(String),
    Value(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Clause {
    For(Name, Expr),
    If(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Key {
    /// Any expression parses. The checker allows a number, perhaps negative, or a group.
    pub time: Expr,
    pub value: Expr,
    pub via: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Range,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Or => "or",
            BinaryOp::And => "and",
            BinaryOp::Equal => "==",
            BinaryOp::NotEqual => "!=",
            BinaryOp::Less => "<",
            BinaryOp::LessEqual => "<=",
            BinaryOp::Greater => ">",
            BinaryOp::GreaterEqual => ">=",
            BinaryOp::Range => "..",
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::Remainder => "%",
            BinaryOp::Power => "^",
        }
    }
}
