//! The table of built-ins and statements, which is all that the checker knows of the language's topics.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::form::Form;
use super::tree::{CodeId, Expr};
use super::{CheckContext, Review};
use crate::base::{Diagnostic, Pass, Span};
use crate::compiler::syntax::ast;
use crate::ir::{Accepts, BinaryOp, Core, Helper, NativeId, Type, UnaryOp};

#[derive(Default)]
pub(crate) struct Table {
    /// By [`NativeId`].
    pub signatures: Vec<Helper>,
    pub core: Vec<(Core, Helper)>,
    /// Checks that a topic makes of the whole script. Each error goes with the code that it is in.
    pub reviews: Vec<Box<CheckWhole>>,
    pub commonest_statements: &'static [&'static str],
    entries: Vec<Builtin>,
    by_name: HashMap<&'static str, Vec<usize>>,
    /// What only the prelude can call.
    private: Vec<Builtin>,
}

/// Several may share a name; a call takes the first that its arguments fit.
pub(crate) struct Builtin {
    /// One that starts with `.` is a field of its first parameter. `.*` is any other field, by name, and `[]`
    /// is indexing.
    pub name: &'static str,
    pub signature: &'static str,
    pub heading: &'static str,
    pub doc: &'static str,
    /// A whole script. If its last line is a comparison, that holds.
    pub example: &'static str,
    pub params: Vec<Param>,
    /// `Unknown` where it depends on the arguments.
    pub result: Type,
    pub how: How,
    /// What the checker may assume of the parameters of these names.
    pub senses: Senses,
}

pub(crate) type Senses = Vec<(Sense, &'static [&'static str])>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sense {
    /// They are all in seconds or all in frames.
    Alike,
    /// The same, and so is the result.
    LikeResult,
    On(Scale),
    /// It may be a call that draws.
    MayDraw,
    /// It is worked out in births and steps, where the node of one call cannot be read.
    Remembered,
    /// Nobody wants it to be 0.
    Size,
    /// It must be given by name, since other programs have something else in its place.
    ByName,
}

/// A scale that other tools have in other units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scale {
    /// Radians, not degrees.
    Angle,
    /// The same, but any number may be meant, as a wave's or a hash's argument.
    Phase,
    /// From 0 to 1, not to 100.
    Share,
    /// From 0 to 1, not to 255.
    Channel,
}

pub(crate) struct Param {
    pub name: &'static str,
    /// As a script would write it.
    pub default: Option<&'static str>,
    pub accepts: Accepts,
    /// Whether it may be left out although it has no default.
    pub is_optional: bool,
}

pub(crate) enum How {
    /// A Rust function, skipped before this pass.
    Native(Helper, Pass),
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// Written in Anim, and inlined.
    Script(&'static str),
    /// Builds its own tree from checked arguments, one for each parameter.
    Generic(Box<Build<Vec<Expr>>>),
    /// Checks its own arguments.
    Raw(Box<BuildFrom<[ast::Arg]>>),
    /// A name that is not called.
    Value(Box<Build<()>>),
    Construct(Construct),
}

/// What has a syntax of its own.
pub(crate) enum Construct {
    /// The checker knows it itself, and it is here only for its manual entry.
    Core,
    /// `word name(arguments) { }`, wherever a statement can be.
    Statement(Box<BuildFrom<ast::Declare, Result<Expr, Diagnostic>>>),
    /// `word name { }` at the top level, as in this example. The name's value is built from the block, as a function.
    Definition(&'static str, Box<Build<Expr>>),
    /// `word name(arguments) { }` at the top level: an actor with more fields.
    Simulated(Form),
    Keyframes(Box<BuildKeys>),
}

type Build<From> = dyn Fn(&mut CheckContext, From, Span) -> Expr + Send + Sync;
type BuildFrom<Syntax, Made = Expr> = dyn Fn(&mut CheckContext, &Syntax, Span) -> Made + Send + Sync;
type CheckWhole = dyn Fn(&Review) -> Vec<(CodeId, Diagnostic)> + Send + Sync;
type BuildKeys = dyn Fn(&mut CheckContext, &[ast::Arg], &[ast::Key], Span) -> Expr + Send + Sync;

impl Default for &Table {
    fn default() -> Self {
        static EMPTY: LazyLock<Table> = LazyLock::new(Table::default);
        &EMPTY
    }
}

impl Table {
    /// One with no `doc` is a helper for the built-ins that are written in Anim.
    pub fn add(&mut self, builtin: Builtin) {
        if builtin.doc.is_empty() {
            return self.private.push(builtin);
        }
        self.by_name.entry(builtin.name).or_default().push(self.entries.len());
        self.entries.push(builtin);
    }

    pub fn signature(&self, native: NativeId) -> Helper {
        self.signatures[native.0 as usize]
    }

    pub fn core(&self, core: Core) -> Helper {
        self.core.iter().find(|(own, _)| *own == core).expect("a topic provides it").1
    }

    /// How the statement that starts with this word is checked.
    pub fn construct(&self, word: &str) -> Option<&Construct> {
        self.named(word)
            .find_map(|it| if let How::Construct(construct) = &it.how { Some(construct) } else { None })
    }

    /// The words that a statement can start with, the commonest first.
    pub fn statement_words(&self) -> impl Iterator<Item = &'static str> {
        let is_statement = |it: &&Builtin| {
            matches!(
                it.how,
                How::Construct(Construct::Statement(_) | Construct::Definition(..) | Construct::Simulated(_))
            )
        };
        let all = self.entries.iter().filter(is_statement).map(|it| it.name);
        let others = all.filter(|it| !self.commonest_statements.contains(it));
        self.commonest_statements.iter().copied().chain(others)
    }

    /// The functions of this name that the prelude can call.
    pub fn for_prelude<'a>(&'a self, name: &str) -> Vec<&'a Builtin> {
        let private: Vec<&Builtin> = self.private.iter().filter(|builtin| builtin.name == name).collect();
        if private.is_empty() {
            self.named(name).filter(|builtin| builtin.is_function()).collect()
        } else {
            private
        }
    }

    pub fn all(&self) -> &[Builtin] {
        &self.entries
    }

    pub fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Builtin> + use<'a> {
        self.by_name.get(name).into_iter().flatten().map(|at| &self.entries[*at])
    }
}

impl Builtin {
    pub fn is_function(&self) -> bool {
        !matches!(self.how, How::Value(_) | How::Construct(_)) && !self.name.starts_with(['.', '['])
    }

    pub fn has(&self, sense: Sense) -> bool {
        self.senses.iter().any(|(own, _)| *own == sense)
    }

    pub fn is_value(&self) -> bool {
        matches!(self.how, How::Value(_))
    }

    /// Of one argument for each parameter, those for these names.
    pub fn arguments<'a>(&'a self, names: &'a [&str], args: &'a [Expr]) -> impl Iterator<Item = &'a Expr> {
        self.params.iter().zip(args).filter(|(param, _)| names.contains(&param.name)).map(|(_, arg)| arg)
    }
}
