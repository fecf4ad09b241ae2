//! What the table of built-ins holds, and the ways to add to it.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::Checker;
use super::tree::Expr;
use crate::base::pass::Pass;
use crate::base::source::Span;
use crate::compiler::syntax::ast;
use crate::exec::Native;
use crate::exec::data::Data;
use crate::exec::native::{Accepts, Args, Handler, Shortcut};
use crate::ir::value::Type;
use crate::ir::{BinaryOp, Effects, UnaryOp};

#[derive(Default)]
pub(crate) struct Table {
    entries: Vec<Builtin>,
    by_name: HashMap<&'static str, Vec<usize>>,
    topic: &'static str,
    /// What only the prelude can call.
    private: Vec<Builtin>,
}

/// Several may share a name; a call takes the first that its arguments fit.
pub(crate) struct Builtin {
    /// One that starts with `.` is a field of its first parameter. `.*` is any other field, by name, and `[]`
    /// is indexing.
    pub name: &'static str,
    pub signature: &'static str,
    pub topic: &'static str,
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

type Senses = Vec<(Sense, &'static [&'static str])>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sense {
    /// They are all in seconds or all in frames.
    Alike,
    /// The same, and so is the result.
    LikeResult,
    On(Scale),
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
    Native(Native, Pass),
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// Written in Anim, and inlined.
    Script(&'static str),
    /// Builds its own tree from checked arguments, one for each parameter.
    Generic(fn(&mut Checker, Vec<Expr>, Span) -> Expr),
    /// Checks its own arguments.
    Raw(fn(&mut Checker, &[ast::Arg], Span) -> Expr),
    /// A name that is not called.
    Value(fn(&mut Checker, Span) -> Expr),
    /// A part of the language that is here only for its manual entry.
    Construct,
}

/// An entry that still needs to be told how it runs.
#[must_use]
pub(crate) struct NewBuiltin<'a> {
    table: &'a mut Table,
    signature: &'static str,
    doc: &'static str,
    example: &'static str,
    senses: Senses,
}

impl Default for &Table {
    fn default() -> Self {
        static EMPTY: LazyLock<Table> = LazyLock::new(Table::default);
        &EMPTY
    }
}

impl Table {
    /// The heading of the entries added from here on.
    pub fn topic(&mut self, topic: &'static str) {
        self.topic = topic;
    }

    pub fn add(
        &mut self,
        signature: &'static str,
        doc: &'static str,
        example: &'static str,
    ) -> NewBuiltin<'_> {
        NewBuiltin { table: self, signature, doc, example, senses: Vec::new() }
    }

    /// Adds a helper for the built-ins that are written in Anim.
    pub fn private(&mut self, signature: &'static str) -> NewBuiltin<'_> {
        self.add(signature, "", "")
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

    /// Gives the drawing built-in of this name a shortcut.
    pub fn shortcut(&mut self, name: &str, shortcut: Shortcut) {
        if let [only] = self.by_name[name][..]
            && let How::Native(native, _) = &mut self.entries[only].how
        {
            native.shortcut = Some(shortcut);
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
        !matches!(self.how, How::Value(_) | How::Construct) && !self.name.starts_with(['.', '['])
    }

    pub fn is_value(&self) -> bool {
        matches!(self.how, How::Value(_))
    }

    /// Of one argument for each parameter, those for these names.
    pub fn arguments<'a>(&'a self, names: &'a [&str], args: &'a [Expr]) -> impl Iterator<Item = &'a Expr> {
        self.params.iter().zip(args).filter(|(param, _)| names.contains(&param.name)).map(|(_, arg)| arg)
    }
}

impl NewBuiltin<'_> {
    /// These parameters must not mix seconds and frames.
    pub fn alike(self, names: &'static [&'static str]) -> Self {
        self.sense(Sense::Alike, names)
    }

    /// The same, and the result counts what they count.
    pub fn like(self, names: &'static [&'static str]) -> Self {
        self.sense(Sense::LikeResult, names)
    }

    /// These parameters get a warning if they are written on another scale.
    pub fn on(self, scale: Scale, names: &'static [&'static str]) -> Self {
        self.sense(Sense::On(scale), names)
    }

    fn sense(mut self, sense: Sense, names: &'static [&'static str]) -> Self {
        let has = |name: &&str| parameters(self.signature).any(|(own, _)| own == *name);
        assert!(names.iter().all(has), "the parameters of `{}`", self.signature);
        self.senses.push((sense, names));
        self
    }

    /// Depends only on its arguments, so a call with constants is made once.
    pub fn pure<M>(self, run: impl Handler<M>) {
        self.native(Effects::empty(), run);
    }

    /// Depends on, or does, what `effects` says.
    pub fn native<M>(self, effects: Effects, run: impl Handler<M>) {
        self.finish_native(Pass::Place, run, |native| native.effects = effects);
    }

    /// Moves the pen.
    pub fn transform<M>(self, run: impl Handler<M>) {
        self.drawing(Pass::Place, Effects::MOVES_PEN, run);
    }

    /// Draws something. It is not called inside an invisible node.
    pub fn shape<M>(self, run: impl Handler<M>) {
        self.drawing(Pass::Measure, Effects::empty(), run);
    }

    /// Sets a style, the camera or a light: nothing that reading a node needs.
    pub fn style<M>(self, run: impl Handler<M>) {
        self.drawing(Pass::Draw, Effects::empty(), run);
    }

    fn drawing<M>(self, pass: Pass, effects: Effects, run: impl Handler<M>) {
        self.finish_native(pass, run, |native| {
            native.effects = Effects::DRAWS | effects;
            (native.wants_finite, native.is_shape) = (true, pass == Pass::Measure);
        });
    }

    pub fn finish_native<M, H: Handler<M>>(self, pass: Pass, run: H, adjust: impl FnOnce(&mut Native)) {
        let mut native = Native::new(run);
        native.params = parameters(self.signature).map(|(name, _)| name).collect();
        adjust(&mut native);
        self.finish(H::Args::accepts(), native.result.clone(), How::Native(native, pass));
    }

    /// One instruction on each number of a `T`.
    pub fn unary<T: Data>(self, op: UnaryOp) {
        self.finish(<(T,)>::accepts(), T::ty(), How::Unary(op));
    }

    pub fn binary<T: Data>(self, op: BinaryOp) {
        self.finish(<(T, T)>::accepts(), T::ty(), How::Binary(op));
    }

    /// `body` is the inside of a function written in Anim, which takes `A` and gives `R`.
    pub fn script<A: Args, R: Data>(self, body: &'static str) {
        self.finish(A::accepts(), R::ty(), How::Script(body));
    }

    /// For one whose result's type depends on its arguments', or that is not a plain call at all.
    pub fn generic<A: Args>(self, build: fn(&mut Checker, Vec<Expr>, Span) -> Expr) {
        self.finish(A::accepts(), Type::Unknown, How::Generic(build));
    }

    /// For one whose argument names are not fixed.
    pub fn raw(self, build: fn(&mut Checker, &[ast::Arg], Span) -> Expr) {
        self.finish_untyped(Type::Unknown, How::Raw(build));
    }

    pub fn value<T: Data>(self, build: fn(&mut Checker, Span) -> Expr) {
        self.finish(Vec::new(), T::ty(), How::Value(build));
    }

    pub fn construct(self) {
        self.finish_untyped(Type::Nothing, How::Construct);
    }

    fn finish_untyped(self, result: Type, how: How) {
        let accepts = parameters(self.signature).map(|_| (Accepts::Any, true)).collect();
        self.finish(accepts, result, how);
    }

    fn finish(self, accepts: Vec<(Accepts, bool)>, result: Type, how: How) {
        let NewBuiltin { table, signature, doc, example, senses } = self;
        assert_eq!(parameters(signature).count(), accepts.len(), "the parameters of `{signature}`");
        let param = |((name, default), (accepts, is_optional))| Param { name, default, accepts, is_optional };
        let params = parameters(signature).zip(accepts).map(param).collect();
        let name = signature.split(['(', ' ']).next().unwrap_or(signature);
        let builtin =
            Builtin { name, signature, topic: table.topic, doc, example, params, result, how, senses };
        if doc.is_empty() {
            return table.private.push(builtin);
        }
        table.by_name.entry(name).or_default().push(table.entries.len());
        table.entries.push(builtin);
    }
}

/// The names and defaults between a signature's first bracket and its partner.
fn parameters(signature: &'static str) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let inside = signature
        .split_once('(')
        .and_then(|(_, rest)| rest.rsplit_once(')'))
        .map_or("", |(inside, _)| inside);
    let mut depth = 0;
    let outer_comma = move |letter| {
        depth += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
        letter == ',' && depth == 0
    };
    inside
        .split(outer_comma)
        .map(str::trim)
        .filter(|param| !param.is_empty())
        .map(|param| param.split_once(" = ").map_or((param, None), |(name, default)| (name, Some(default))))
}
