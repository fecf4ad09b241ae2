//! The ways to add to the language: a built-in, a statement or a simulated kind, each with its entry in the manual.

use crate::base::{Diagnostic, Pass, Span};
use crate::compiler::check::table::{Builtin, Construct, How, Param, Scale, Sense, Senses};
use crate::compiler::check::tree::Expr;
use crate::compiler::check::{CheckContext, Form};
use crate::compiler::syntax::ast;
use crate::exec::Native;
use crate::exec::derivatives::{Rule, Tracing};
use crate::exec::native::{Handler, Shortcut};
use crate::ir::actor::KindId;
use crate::ir::args::Args;
use crate::ir::{
    Accepts, BinaryOp, Core, Data, Effects, Helper, NativeId, Sublanguage, Traits, Type, UnaryOp,
};
use crate::runtime::Language;
use crate::runtime::simulated::{Simulated, SimulatedKind};

/// The language, while its topics are declared. What it is given lasts as long as the program does.
#[derive(Default)]
pub(crate) struct Library {
    pub language: Language,
    heading: &'static str,
}

/// An entry that still needs to be told how it runs.
#[must_use]
pub(crate) struct NewEntry<'a> {
    library: &'a mut Library,
    signature: &'static str,
    doc: &'static str,
    example: &'static str,
    senses: Senses,
    shortcut: Option<Shortcut>,
    tracing: Tracing,
    sublanguage: Option<Sublanguage>,
}

impl Library {
    /// The heading, in the manual, of the entries added from here on.
    pub fn heading(&mut self, heading: &'static str) {
        self.heading = heading;
    }

    pub fn add(&mut self, signature: &'static str, doc: &'static str, example: &'static str) -> NewEntry<'_> {
        NewEntry {
            library: self,
            signature,
            doc,
            example,
            senses: Vec::new(),
            shortcut: None,
            tracing: Tracing::Differences,
            sublanguage: None,
        }
    }

    /// Adds what only the built-ins that are written in Anim can call.
    pub fn private(&mut self, signature: &'static str) -> NewEntry<'_> {
        self.add(signature, "", "")
    }

    /// Adds a native that has no name, for the tree of a statement or a generic built-in to call.
    pub fn helper(&mut self, mut native: Native) -> Helper {
        native.signature.id = NativeId(self.language.natives.len() as u32);
        let native: &Native = Box::leak(Box::new(native));
        self.language.natives.push(native);
        self.language.table.signatures.push(&native.signature);
        &native.signature
    }

    pub fn provide(&mut self, core: Core, native: Native) {
        let helper = self.helper(native);
        self.language.table.core.push((core, helper));
    }
}

impl NewEntry<'_> {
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

    pub fn sense(mut self, sense: Sense, names: &'static [&'static str]) -> Self {
        let has = |name: &&str| parameters(self.signature).any(|(own, _)| own == *name);
        assert!(names.iter().all(has), "the parameters of `{}`", self.signature);
        self.senses.push((sense, names));
        self
    }

    /// For one that reads a string as a language of its own.
    pub fn reading(self, sublanguage: Sublanguage) -> Self {
        NewEntry { sublanguage: Some(sublanguage), ..self }
    }

    /// For what crowds draw by the hundred thousand.
    pub fn shortcut(self, shortcut: Shortcut) -> Self {
        NewEntry { shortcut: Some(shortcut), ..self }
    }

    /// For `minimize`: it only copies the numbers of these arguments, and a small change to the others changes nothing.
    pub fn moving(self, args: &'static [usize]) -> Self {
        NewEntry { tracing: Tracing::Moves(args), ..self }
    }

    /// For `minimize`, which without one takes differences.
    pub fn rule(self, rule: Rule) -> Self {
        NewEntry { tracing: Tracing::Rule(rule), ..self }
    }

    /// Depends only on its arguments, so a call with constants is made once.
    pub fn pure<M>(self, run: impl Handler<M>) {
        self.native(Effects::empty(), run);
    }

    /// Depends on, or does, what `effects` says.
    pub fn native<M>(self, effects: Effects, run: impl Handler<M>) {
        self.in_pass(Pass::Place, effects, Traits::empty(), run);
    }

    /// Moves the pen.
    pub fn transform<M>(self, run: impl Handler<M>) {
        self.in_pass(Pass::Place, Effects::DRAWS | Effects::MOVES_PEN, Traits::WANTS_FINITE, run);
    }

    /// Draws something. It is not called inside an invisible node.
    pub fn shape<M>(self, run: impl Handler<M>) {
        self.in_pass(Pass::Measure, Effects::DRAWS, Traits::WANTS_FINITE | Traits::SHAPE, run);
    }

    /// The same for what has no surface for a ray to hit.
    pub fn mark<M>(self, run: impl Handler<M>) {
        self.in_pass(Pass::Measure, Effects::DRAWS, Traits::WANTS_FINITE | Traits::SHAPE | Traits::MARK, run);
    }

    /// Sets a style, the camera or a light: nothing that reading a node needs.
    pub fn style<M>(self, run: impl Handler<M>) {
        self.in_pass(Pass::Draw, Effects::DRAWS, Traits::WANTS_FINITE, run);
    }

    /// The passes before `pass` skip it.
    pub fn in_pass<M, H: Handler<M>>(self, pass: Pass, effects: Effects, traits: Traits, run: H) {
        self.finish_native(H::Args::accepts(), Native::new(run), pass, effects, traits);
    }

    /// Apart from the above, so that it is compiled once and not for each built-in.
    fn finish_native(
        self,
        accepts: Vec<(Accepts, bool)>,
        mut native: Native,
        pass: Pass,
        effects: Effects,
        traits: Traits,
    ) {
        native.signature.params = parameters(self.signature).map(|(name, _)| name).collect();
        native.signature.sublanguage = self.sublanguage;
        (native.shortcut, native.tracing) = (self.shortcut, self.tracing);
        let helper = self.library.helper(native.with(effects).marked(traits));
        self.finish(accepts, helper.result.clone(), How::Native(helper, pass));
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
    pub fn generic<A: Args>(
        self,
        build: impl Fn(&mut CheckContext, Vec<Expr>, Span) -> Expr + Send + Sync + 'static,
    ) {
        self.finish(A::accepts(), Type::Unknown, How::Generic(Box::new(build)));
    }

    /// For one whose argument names are not fixed.
    pub fn raw(self, build: impl Fn(&mut CheckContext, &[ast::Arg], Span) -> Expr + Send + Sync + 'static) {
        self.finish_untyped(Type::Unknown, How::Raw(Box::new(build)));
    }

    /// A name that is not called.
    pub fn value<T: Data>(self, build: impl Fn(&mut CheckContext, Span) -> Expr + Send + Sync + 'static) {
        self.finish(Vec::new(), T::ty(), How::Value(Box::new(move |context, (), span| build(context, span))));
    }

    /// `word name(arguments) { }`, wherever a statement can be.
    pub fn statement(
        self,
        check: impl Fn(&mut CheckContext, &ast::Declare, Span) -> Result<Expr, Diagnostic> + Send + Sync + 'static,
    ) {
        self.construct(Construct::Statement(Box::new(check)));
    }

    /// The statement of a simulated kind.
    pub fn simulated<T: Simulated>(self) {
        let mut form = Form::new(self.name(), KindId(self.library.language.kinds.len()));
        self.library.language.kinds.push(SimulatedKind::of::<T>(&mut form));
        self.construct(Construct::Simulated(form));
    }

    pub fn construct(self, construct: Construct) {
        self.finish_untyped(Type::Nothing, How::Construct(construct));
    }

    fn name(&self) -> &'static str {
        self.signature.split(['(', ' ']).next().unwrap_or(self.signature)
    }

    fn finish_untyped(self, result: Type, how: How) {
        let accepts = parameters(self.signature).map(|_| (Accepts::Any, true)).collect();
        self.finish(accepts, result, how);
    }

    fn finish(self, accepts: Vec<(Accepts, bool)>, result: Type, how: How) {
        let (name, NewEntry { library, signature, doc, example, senses, .. }) = (self.name(), self);
        assert_eq!(parameters(signature).count(), accepts.len(), "the parameters of `{signature}`");
        let param = |((name, default), (accepts, is_optional))| Param { name, default, accepts, is_optional };
        let params = parameters(signature).zip(accepts).map(param).collect();
        let (heading, table) = (library.heading, &mut library.language.table);
        table.add(Builtin { name, signature, heading, doc, example, params, result, how, senses });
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
