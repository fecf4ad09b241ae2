//! Names, types and effects: from the syntax tree to the checked [`tree`]. Knows nothing of bytecode.
//!
//! Everything is checked on demand, as a [`CodeUnit`]: a top-level value when it is first mentioned, a function once
//! for each list of argument types it is called with. Whatever is wrong has the type `Unknown`, which fits
//! everywhere, so one mistake makes one error. What needs the whole script, such as cycles, is left to `graph`.

mod access;
mod actor_fields;
mod actors;
mod arguments;
mod bodies;
mod builtin_calls;
mod calls;
mod closure_calls;
mod closures;
mod context;
mod declarations;
mod effects;
mod expr;
mod files;
mod finish;
mod form;
mod graph;
mod growth;
mod inner_nodes;
mod items;
mod itemwise;
mod keyed;
mod kinds;
mod length;
mod libraries;
mod lifecycle;
mod locals;
mod maps;
mod memory;
mod names;
mod operators;
mod other_times;
mod own_nodes;
mod params;
mod performers;
mod places;
mod probe;
mod settings;
mod slips;
mod solids;
mod spawn;
mod stmt;
pub(crate) mod table;
pub(crate) mod tree;
mod units;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use arguments::bind;
pub(crate) use bodies::CodeUnit;
use bodies::{CodeEntry, Role, Scope};
pub(crate) use context::{CheckContext, Review};
pub(crate) use declarations::{points_of, shape};
pub(crate) use finish::{Checked, CheckedQuery, Definition, DefinitionKind, tidy};
pub(crate) use form::{Form, Property, When};
pub(crate) use params::Param;
pub(crate) use probe::Probed;
pub(crate) use settings::Setting;
use table::Table;
use tree::{CodeId, Expr};

use crate::base::{Assets, Diagnostic, FileId, SourceFile, Sources, Span};
use crate::compiler::syntax::ast;
use crate::ir::{Core, RootName, Type};

/// What to check.
pub(crate) struct Request<'a> {
    pub table: &'static Table,
    pub assets: Arc<Assets>,
    pub main: SourceFile,
    /// Names of params, and the text of their new values.
    pub overrides: &'a [(String, String)],
    /// Expressions to check as if they were at the end of the script.
    pub queries: &'a [String],
    /// A byte of the main file to say more about.
    pub probe: Option<usize>,
}

pub(crate) struct Report {
    pub sources: Sources,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
    /// Every file that was read or could not be.
    pub files: Vec<PathBuf>,
    /// These two are known whatever the errors.
    pub definitions: Vec<Definition>,
    pub probed: Option<Probed>,
    /// `None` if there is an error.
    pub checked: Option<Checked>,
}

#[derive(Default)]
struct Checker {
    table: &'static Table,
    assets: Arc<Assets>,
    probe: Option<probe::Probe>,
    sources: Sources,
    /// Those found outside any body.
    diagnostics: Vec<Diagnostic>,
    errors_reported: usize,
    files: Vec<names::FileScope>,
    files_read: Vec<PathBuf>,
    loaded: HashMap<(Vec<PathBuf>, String), Expr>,
    overrides: Vec<params::Override>,
    entries: Vec<CodeEntry>,
    progress: bodies::Progress,
    scope: Scope,
    locals: Vec<locals::Local>,
    functions: Vec<Rc<ast::Define>>,
    written_values: Vec<(CodeId, Rc<ast::Expr>)>,
    closures: closures::Closures,
    instances: HashMap<calls::Instance, CodeId>,
    /// How many of those each of `functions` has.
    instance_counts: HashMap<usize, usize>,
    /// Parsed pieces of the prelude, by their text.
    prelude: HashMap<&'static str, Rc<ast::Block>>,
    statements: Vec<items::TopStatement>,
    roots: Vec<RootName>,
    /// The name of every node anywhere in the script.
    node_names: std::collections::BTreeSet<String>,
    /// The places of the nodes that their own blocks read.
    read_nodes: std::collections::HashSet<Span>,
    /// The calls that have asked whether there is a pen, and are in code that draws.
    pen_readers: std::collections::HashSet<Span>,
    /// The `overlay` statements that have been met.
    overlays: Vec<Span>,
    actors: Vec<actors::Declared>,
    /// By where each is written, and the actor whose code that is.
    memories: HashMap<(Span, Option<crate::ir::ActorId>), memory::Memory>,
    tests: Vec<declarations::Test>,
    params: Vec<params::Param>,
    /// What the names of params start with, in a file that is used under a name: "tools.".
    param_prefix: String,
    settings: settings::Given,
}

pub(crate) fn check(request: Request) -> Report {
    let overrides = request.overrides.iter().map(params::Override::new).collect();
    let (table, assets, probe) = (request.table, request.assets, request.probe.map(probe::Probe::at));
    let mut checker = Checker { table, assets, probe, overrides, ..Checker::default() };
    let main = checker.add_file(request.main, &mut Vec::new());
    checker.declare_length();
    let queries = request.queries.iter().map(|text| checker.add_query(text, main)).collect();
    checker.finish(main, queries)
}

impl Checker {
    /// Reports a mistake in the body being checked.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.errors_reported += usize::from(diagnostic.is_error());
        self.scope.findings.diagnostics.push(diagnostic);
    }

    /// A search for the nearest name reads them all, and few errors are shown. Some are found more than once.
    fn is_worth_a_hint(&self) -> bool {
        self.errors_reported < 2 * crate::base::limits::MESSAGES
    }

    /// Reports an error, and gives what stands in the tree for it.
    pub fn fail(&mut self, error: Diagnostic) -> Expr {
        let span = error.labels.first().map_or(Span::default(), |label| label.span);
        self.report(error);
        Expr::unknown(span)
    }

    /// The source of `span`, for a hint, or `...` if it is long.
    pub fn quote(&self, span: Span) -> &str {
        let text = if span.file == crate::base::PRELUDE { "..." } else { self.sources.text(span) };
        if text.len() > 40 || text.contains('\n') { "..." } else { text }
    }

    fn core(&self, core: Core, args: Vec<Expr>, span: Span) -> Expr {
        Expr::native(self.table.core(core), args, span)
    }

    /// Has `expr` worked out while the script loads, if it is a constant.
    fn once(&mut self, expr: Expr) -> Expr {
        if expr.is_constant() { self.eagerly(expr) } else { expr }
    }

    fn file(&self, file: FileId) -> Option<&names::FileScope> {
        self.files.get(file.0 as usize)
    }
}

/// Stands for an expression one of whose parts has no value to check. It keeps the parts, so that what they
/// mention still counts.
pub(crate) fn void(parts: Vec<Expr>, span: Span) -> Expr {
    let is_unknown = parts.iter().any(|part| part.ty.is_unknown());
    Expr::block(parts, span).typed(if is_unknown { Type::Unknown } else { Type::Never })
}

pub(crate) fn any_void(parts: &[Expr]) -> bool {
    parts.iter().any(|part| part.ty.is_void())
}
