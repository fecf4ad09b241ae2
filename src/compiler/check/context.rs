//! All that a topic may ask of the checker, while it builds the tree of one of its built-ins or statements.

use std::path::PathBuf;
use std::sync::Arc;

use super::arguments::Options;
use super::form::Form;
use super::memory::{Memory, Start};
use super::settings::Setting;
use super::table::{Scale, Table};
use super::tree::{CodeId, Expr, Kind, LocalId};
use super::{Checker, CodeUnit, Role};
use crate::base::{Assets, Diagnostic, FileId, Pass, Span, forward};
use crate::compiler::syntax::ast;
use crate::ir::{Accepts, ActorId, Core, Helper, NativeId, Type};

pub(crate) struct CheckContext<'a>(pub(super) &'a mut Checker);

/// Checking what the script wrote.
impl CheckContext<'_> {
    forward! { &mut Self:
        fn value(expr: &ast::Expr) -> Expr;
        fn argument(arg: &ast::Expr, accepts: &Accepts, name: &str) -> Expr;
        fn typed_argument(arg: &ast::Expr, ty: Type, name: &str) -> Expr;
        fn along_each_axis(arg: &ast::Expr, what: &str) -> Expr;
        fn wanted_function(expr: &ast::Expr) -> Expr;
        fn held_function(name: &str, span: Span) -> Option<Expr>;
        fn as_callback(function: Expr, takes: &[Type], gives: &Type, param: &str) -> Expr;
        fn own_value(name: &str, span: Span) -> Option<Expr>;
        fn conform(value: Expr, wanted: &Type, what: &str) -> Expr;
        fn common_type(first: &Expr, second: &Expr, rule: &str) -> Option<Type>;
        fn check_alike(first: &Expr, second: &Expr);
        fn note_scale(span: Span, scale: Scale);
        fn enclosed(open: Expr, body: &ast::Block, close: Expr) -> Expr;
        fn repeated(count: Expr, open: Expr, body: &ast::Block, close: Expr, span: Span) -> Expr;
        fn declare_node(name: &ast::Name) -> Vec<Expr>;
        fn enclosing_node(span: Span) -> Option<Expr>;
        fn has_pen(span: Span) -> bool;
        fn report(diagnostic: Diagnostic);
        fn fail(error: Diagnostic) -> Expr;
    }

    forward! { &Self:
        fn quote(span: Span) -> &str;
        fn is_excused(name: &str, file: FileId, by_any_use: bool) -> bool;
        fn functions_to_suggest(file: FileId) -> Vec<&str>;
        fn can_take(function: &Expr, count: usize) -> bool;
        fn check_node_name(name: &ast::Name) -> Result<(), Diagnostic>;
    }

    pub fn options<'a, const N: usize>(
        &mut self,
        callee: &str,
        names: [&str; N],
        args: &'a [ast::Arg],
        span: Span,
    ) -> Options<'a, N> {
        self.0.options(callee, names, args, span)
    }

    /// Whether the script has a function of this name, which then hides any built-in.
    pub fn defines(&self, function: &str, file: FileId) -> bool {
        self.0.function_named(function, file).is_some()
    }

    pub fn is_in_function(&self) -> bool {
        self.0.scope.role == Role::Function
    }

    /// Whether this is written in the block of a `graph`, and not merely called from one.
    pub fn is_in_graph(&self) -> bool {
        self.0.scope.is_in_graph
    }

    pub fn in_graph(&mut self, check: impl FnOnce(&mut CheckContext) -> Expr) -> Expr {
        let outer = std::mem::replace(&mut self.0.scope.is_in_graph, true);
        let block = check(self);
        self.0.scope.is_in_graph = outer;
        block
    }

    /// Whether this place is written in the block of an `overlay`, even in a function there.
    pub fn is_in_overlay(&self, span: Span) -> bool {
        self.0.overlays.iter().any(|it| it.file == span.file && (it.start..it.end).contains(&span.start))
    }

    pub fn note_overlay(&mut self, statement: Span) {
        self.0.overlays.push(statement);
    }

    pub fn result_of(&self, function: CodeId) -> &Type {
        &self.0.entries[function.0].body.result
    }

    pub fn table(&self) -> &'static Table {
        self.0.table
    }

    /// Runs `check` for code that runs only if `condition` says so.
    pub fn under<T>(&mut self, condition: &Expr, check: impl FnOnce(&mut CheckContext) -> T) -> T {
        self.0.under(condition, |checker| check(&mut CheckContext(checker)))
    }
}

/// Building trees.
impl CheckContext<'_> {
    forward! { &mut Self:
        fn apply_named(name: &str, args: Vec<Expr>, span: Span) -> Expr;
        fn each_result(function: Expr, list: Expr, span: Span) -> Expr;
        fn prelude_value(text: &'static str, span: Span) -> Expr;
        fn binary(op: ast::BinaryOp, left: Expr, right: Expr, span: Span) -> Expr;
        fn field(whole: Expr, name: &ast::Name, span: Span) -> Expr;
        fn list(items: Vec<Expr>, rule: &str, span: Span) -> Expr;
        fn look(native: Helper, pass: Pass, args: Vec<Expr>, span: Span) -> Expr;
        fn key_type(keys: &Type, key: &Expr) -> Option<Type>;
        fn has_key(map: &Expr, key: Expr, span: Span) -> Expr;
        fn value_or_default(args: Vec<Expr>, span: Span) -> Expr;
        fn once(expr: Expr) -> Expr;
        fn setting(setting: Setting, span: Span) -> Expr;
        fn frame(span: Span) -> Expr;
        fn dt(span: Span) -> Expr;
        fn own_dt(span: Span) -> Expr;
        fn as_frames(seconds: Expr) -> Expr;
        fn at_frame(body: Expr, frame: Expr, callee: &str, span: Span) -> Expr;
        fn over_frames(body: Expr, frames: Expr, callee: &str, span: Span) -> Expr;
        fn steadily_random(value: Expr) -> Expr;
    }

    forward! { &Self:
        fn share_of_step(span: Span) -> Expr;
        fn core(core: Core, args: Vec<Expr>, span: Span) -> Expr;
    }

    /// Evaluates each of `values` once, for a tree that reads them more than once or in another order.
    pub fn with_locals(
        &mut self,
        values: Vec<Expr>,
        span: Span,
        build: impl FnOnce(&mut CheckContext, &[Expr]) -> Expr,
    ) -> Expr {
        self.0.with_locals(values, span, |checker, known| build(&mut CheckContext(checker), known))
    }

    /// The same for one value, which is left in its place if it is a top-level one, so that it stays a constant there.
    pub fn with_shared(
        &mut self,
        value: Expr,
        span: Span,
        build: impl FnOnce(&mut CheckContext, Expr) -> Expr,
    ) -> Expr {
        match value.kind {
            Kind::Global(_) | Kind::Literal(_) => build(self, value),
            _ => self.with_locals(vec![value], span, |context, known| build(context, known[0].clone())),
        }
    }
}

/// Actors and memories.
impl CheckContext<'_> {
    forward! { &mut Self:
        fn read_field(actor: ActorId, individual: Expr, field: usize, span: Span) -> Expr;
        fn read_shapes(actor: ActorId, span: Span) -> Expr;
        fn spawn(args: &[ast::Arg], span: Span) -> Result<Expr, Diagnostic>;
        fn remembered(args: Vec<Expr>, callee: &str) -> Option<Vec<Expr>>;
        fn recall(memory: Memory, field: usize, span: Span) -> Expr;
    }

    /// The one whose code this is.
    pub fn actor(&self) -> Option<ActorId> {
        self.0.scope.actor
    }

    pub fn name_of(&self, actor: ActorId) -> &str {
        &self.0.actors[actor.0].name.text
    }

    pub fn form_of(&self, actor: ActorId) -> Option<&'static Form> {
        self.0.actors[actor.0].form
    }

    /// Sets up the memory written at `span`. `next` is given reads of its fields, and packs their next values.
    pub fn memory(
        &mut self,
        span: Span,
        starts: Vec<Start>,
        next: impl FnOnce(&mut CheckContext, &[Expr]) -> Expr,
    ) -> Memory {
        self.0.memory(span, starts, |checker, fields| next(&mut CheckContext(checker), fields))
    }
}

/// Files.
impl CheckContext<'_> {
    forward! { &mut Self:
        fn path_argument(path: &ast::Expr) -> Option<PathBuf>;
        fn watch(path: PathBuf);
    }

    forward! { &Self:
        fn written_text(expr: &ast::Expr) -> Option<String>;
        fn resolve_path(text: &str, file: FileId) -> PathBuf;
    }

    /// The value of some files together, read in the way that `how` names. `read` is asked for it only the first time.
    /// An error with no place is put at `span`.
    pub fn load_once(
        &mut self,
        paths: &[PathBuf],
        how: &str,
        span: Span,
        read: impl FnOnce(&mut CheckContext, &Arc<Assets>) -> Result<Expr, Diagnostic>,
    ) -> Expr {
        let assets = self.0.assets.clone();
        self.0.load_once(paths, how, span, |checker| read(&mut CheckContext(checker), &assets))
    }
}

/// The whole script, once it is checked.
pub(crate) struct Review<'a>(pub(super) &'a Checker);

impl<'a> Review<'a> {
    forward! { &Self:
        fn field_names(ty: &Type) -> Vec<String>;
    }

    pub fn signature(&self, native: NativeId) -> Helper {
        self.0.table.signature(native)
    }

    pub fn code(&self, id: CodeId) -> &'a CodeUnit {
        &self.0.entries[id.0].body
    }

    pub fn all(&self) -> impl Iterator<Item = (CodeId, &'a CodeUnit)> + use<'a> {
        self.0.entries.iter().enumerate().map(|(at, entry)| (CodeId(at), &entry.body))
    }

    pub fn is_parameter(&self, local: LocalId) -> bool {
        self.all().any(|(_, code)| code.params.iter().any(|(param, _)| *param == local))
    }
}
