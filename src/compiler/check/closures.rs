//! Making function values: of a lambda, with what it captures, or of a function's name.
//!
//! The type of a function value is the set of closures that it may be, so a call of one is a plain call, checked for its
//! arguments like any other. At run time it is the number of its closure, and a reference to what that has captured.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::calls::shape_of;
use super::names::Named;
use super::tree::{CodeId, Expr, Kind};
use super::{Checker, any_void, void};
use crate::base::{Diagnostic, Span};
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::{ExprKind, Node, StmtKind};
use crate::ir::{ClosureId, Ref, Type, Value};

/// A function that wraps its own kind, as in `f = compose(f, g)` in a loop, would have a new type each time. Beyond this
/// depth they share one.
const MOST_WRAPPINGS: usize = 3;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Closure {
    pub source: Source,
    /// The type of each value that it has captured, and whether that varies with time.
    pub captures: Vec<(Type, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// A lambda is a function whose first parameters are what it captures.
    Script(usize),
    Builtin(&'static str),
}

#[derive(Default)]
pub(super) struct Closures {
    pub all: Vec<Closure>,
    ids: HashMap<Closure, ClosureId>,
    /// By closure, how deeply each lambda is wrapped in itself there.
    wrappings: Vec<BTreeMap<usize, usize>>,
    /// Those that stand for many, and whose captures widen.
    shared: Vec<ClosureId>,
    /// The function of each lambda, by its place and the names that it captures.
    lambdas: HashMap<(Span, Vec<String>), usize>,
    /// By function, how many of its parameters are captures.
    pub capture_counts: HashMap<usize, usize>,
    /// Top-level values that share a name with a function, and whether each has been found to hold one. Looking at a
    /// value's type on meeting the call could make a cycle where there is none.
    namesakes: BTreeMap<CodeId, bool>,
    /// Something has been learnt that code which is already checked did not know.
    is_stale: bool,
    /// Whether any body has wanted a function, and been given another value.
    pub is_any_lacked: bool,
}

impl Closures {
    fn id(&mut self, closure: Closure) -> ClosureId {
        if let Some(id) = self.ids.get(&closure) {
            return *id;
        }
        let mut wrappings: BTreeMap<usize, usize> = BTreeMap::new();
        for inner in closure.captures.iter().flat_map(|(ty, _)| ty.closures()) {
            for (function, depth) in &self.wrappings[inner.0] {
                let most = wrappings.entry(*function).or_default();
                *most = (*depth).max(*most);
            }
        }
        let mut is_shared = false;
        if let Source::Script(function) = closure.source {
            let depth = wrappings.entry(function).or_default();
            *depth += 1;
            is_shared = *depth > MOST_WRAPPINGS;
        }
        if is_shared && let Some(id) = self.widen_shared(&closure) {
            return id;
        }
        let id = ClosureId(self.all.len());
        self.shared.extend(is_shared.then_some(id));
        self.ids.insert(closure.clone(), id);
        self.all.push(closure);
        self.wrappings.push(wrappings);
        id
    }

    fn widen_shared(&mut self, closure: &Closure) -> Option<ClosureId> {
        let joined = |id: &ClosureId| {
            let known = Some(&self.all[id.0]).filter(|known| known.source == closure.source)?;
            let both = known.captures.iter().zip(&closure.captures);
            let captures = both.map(|(a, b)| Some((a.0.join(&b.0)?.plain(), a.1 || b.1)));
            Some((*id, captures.collect::<Option<Vec<_>>>()?))
        };
        let (id, captures) = self.shared.iter().find_map(joined)?;
        self.is_stale |= captures != self.all[id.0].captures;
        self.all[id.0].captures = captures;
        Some(id)
    }
}

/// The names that a lambda's body mentions, each with its first place. A field of `self` is "self.field".
#[derive(Default)]
struct Mentions {
    read: BTreeMap<String, Span>,
    called: BTreeMap<String, Span>,
    /// The fields of `self` that it assigns, which it must therefore read as they are.
    assigned: BTreeSet<String>,
}

/// The name under which a field of `self` is captured.
pub(super) fn own_field_name(expr: &ast::Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Field(whole, name) if matches!(whole.kind, ExprKind::SelfValue) => {
            Some(format!("self.{}", name.text))
        }
        _ => None,
    }
}

impl Mentions {
    fn of(body: &ast::Block) -> Mentions {
        let mut found = Mentions::default();
        let mut note = |node| match node {
            Node::Expr(ast::Expr { kind: ExprKind::Name(name), span }) => {
                _ = found.read.entry(name.clone()).or_insert(*span)
            }
            Node::Expr(ast::Expr { kind: ExprKind::Call { name, .. }, .. }) => {
                found.called.entry(name.text.clone()).or_insert(name.span);
            }
            Node::Expr(expr) => {
                if let Some(name) = own_field_name(expr) {
                    found.read.entry(name).or_insert(expr.span);
                }
            }
            Node::Stmt(ast::Stmt { kind: StmtKind::Assign { target, .. }, .. }) => {
                let wholes = std::iter::successors(Some(target), |place| match &place.kind {
                    ExprKind::Field(whole, _) | ExprKind::Index(whole, _) => Some(whole),
                    _ => None,
                });
                found.assigned.extend(wholes.filter_map(own_field_name));
            }
            Node::Stmt(_) => {}
        };
        for statement in &body.statements {
            Node::Stmt(statement).walk(&mut |node| {
                note(node);
                true
            });
        }
        found
    }
}

impl Checker {
    pub(super) fn lambda(&mut self, params: &[ast::Name], body: &ast::Block, span: Span) -> Expr {
        let (names, values): (Vec<ast::Name>, Vec<Expr>) = self.captures(params, body).into_iter().unzip();
        let key = (span, names.iter().map(|name| name.text.clone()).collect());
        let function = self.closures.lambdas.get(&key).copied().unwrap_or_else(|| {
            let text = match self.quote(span) {
                // It was made for the argument of `shape`, and has no head.
                "..." if body.span.start == span.start => "shape(...)".into(),
                "..." => {
                    format!("{} ...", self.sources.text(Span { end: body.span.start, ..span }).trim_end())
                }
                text => text.into(),
            };
            let all = names.iter().chain(params).map(|name| ast::Param { name: name.clone(), default: None });
            let define =
                ast::Define { name: ast::Name { text, span }, params: all.collect(), body: body.clone() };
            self.check_parameter_names(&define);
            self.functions.push(Rc::new(define));
            self.functions.len() - 1
        });
        self.closures.lambdas.insert(key, function);
        self.closures.capture_counts.insert(function, names.len());
        if any_void(&values) {
            return void(values, span);
        }
        self.closure(Source::Script(function), values, span)
    }

    /// What a lambda mentions of the locals, nodes and `self` around it, in the order of the names.
    fn captures(&mut self, params: &[ast::Name], body: &ast::Block) -> Vec<(ast::Name, Expr)> {
        let Mentions { mut read, called, assigned } = Mentions::of(body);
        let is_own = |name: &str| params.iter().any(|param| param.text == name);
        for (name, span) in called.into_iter().filter(|(name, _)| !is_own(name)) {
            let Some(local) = self.local(&name) else { continue };
            if !self.locals[local.0].ty.may_be_function() {
                if self.function_source(&name, span).is_some() {
                    continue;
                }
                self.note_lacked_function();
            }
            read.entry(name).or_insert(span);
        }
        let wanted = read.into_iter().filter(|(name, _)| !is_own(name) && !assigned.contains(name));
        let capture = |(text, span): (String, Span)| {
            let value = match (self.local(&text), text.strip_prefix("self.")) {
                (Some(local), _) => self.read_local(local, span),
                (None, Some(field)) => {
                    let actor = self.scope.actor?;
                    let field = self.actors[actor.0].field(&ast::Name { text: field.into(), span })?;
                    self.read_field(actor, Expr::nothing(span).typed(Type::Myself(actor)), field, span)
                }
                (None, None) => self.own_node(&text, span)?,
            };
            Some((ast::Name { text, span }, value))
        };
        wanted.filter_map(capture).collect()
    }

    pub(super) fn closure(&mut self, source: Source, captured: Vec<Expr>, span: Span) -> Expr {
        let id = self.closures.id(Closure { source, captures: captured.iter().map(shape_of).collect() });
        let captured = match captured.is_empty() {
            true => nothing_captured(span),
            false => Expr::new(Kind::Enclose(captured), Type::CAPTURES, span),
        };
        Expr::new(
            Kind::Pack(vec![Expr::number(id.0 as f64, span), captured]),
            Type::Function([id].into()),
            span,
        )
    }

    /// The function of this name, the script's or a built-in.
    pub(super) fn function_source(&self, name: &str, span: Span) -> Option<Source> {
        let built_in =
            || self.table.named(name).find(|it| it.is_function()).map(|it| Source::Builtin(it.name));
        self.function_named(name, span.file).map(Source::Script).or_else(built_in)
    }

    pub(super) fn named_function(&mut self, name: &str, span: Span) -> Option<Expr> {
        let source = self.function_source(name, span)?;
        self.check_function_ambiguity(name, span);
        Some(self.closure(source, Vec::new(), span))
    }

    /// The value of this name, if it holds a function and so is what a call of the name goes to.
    pub(super) fn held_function(&mut self, name: &str, span: Span) -> Option<Expr> {
        if let Some(local) = self.local(name).filter(|local| self.locals[local.0].ty.may_be_function()) {
            return Some(self.read_local(local, span));
        }
        let files = self.visible_files(span.file);
        let nearest =
            files.iter().find(|it| it.values.contains_key(name) || it.functions.contains_key(name))?;
        let &(Named::Value(id), _) = nearest.values.get(name)? else { return None };
        if self.function_source(name, span).is_some() && !self.is_known_to_hold_function(id) {
            return None;
        }
        self.check_value_ambiguity(name, span);
        Some(self.global(id, span)).filter(|value| value.ty.may_be_function())
    }

    /// For a value with the name of a function. In its own definition, the name is the function's.
    pub(super) fn is_known_to_hold_function(&mut self, value: CodeId) -> bool {
        *self.closures.namesakes.entry(value).or_default() && self.scope.id != Some(value)
    }

    /// Takes in what a pass over the whole script has shown. Returns whether it must be checked again.
    pub(super) fn learn_of_closures(&mut self) -> bool {
        for (value, holds_function) in self.closures.namesakes.iter_mut().filter(|(_, known)| !**known) {
            *holds_function = matches!(self.entries[value.0].body.result, Type::Function(_));
            self.closures.is_stale |= *holds_function;
        }
        std::mem::take(&mut self.closures.is_stale)
    }

    /// An expression where a function is wanted, so that a name which is also a value means the function.
    pub(super) fn wanted_function(&mut self, expr: &ast::Expr) -> Expr {
        let span = expr.span;
        let function = match &expr.kind {
            ExprKind::Name(name) => {
                self.held_function(name, span).or_else(|| self.named_function(name, span))
            }
            ExprKind::Field(whole, name) => {
                self.library(whole).and_then(|file| self.function_of(file, name, span))
            }
            ExprKind::Group(inner) => Some(self.wanted_function(inner)),
            ExprKind::List(items) => {
                let items = items.iter().map(|item| self.wanted_function(item)).collect();
                Some(self.list(items, super::expr::ONE_TYPE_OF_ITEM, span))
            }
            _ => None,
        };
        function.unwrap_or_else(|| self.value(expr))
    }

    /// Whether [`Checker::wanted_function`] could find a function where `value` is what this gives otherwise.
    pub(super) fn may_mean_function(&self, expr: &ast::Expr, value: &Expr) -> bool {
        !value.ty.holds_function()
            && match &expr.kind {
                ExprKind::Name(name) => self.function_source(name, expr.span).is_some(),
                ExprKind::Field(whole, name) => {
                    self.library(whole).is_some_and(|file| self.function_named(&name.text, file).is_some())
                }
                ExprKind::Group(inner) => self.may_mean_function(inner, value),
                ExprKind::List(items) => items.iter().any(|item| self.may_mean_function(item, value)),
                _ => false,
            }
    }

    /// `value`, which is what `expr` gives; or the function that it also names, if it must go with `other`.
    pub(super) fn as_like(&mut self, expr: &ast::Expr, value: Expr, other: &Type) -> Expr {
        if other.holds_function() && self.may_mean_function(expr, &value) {
            self.wanted_function(expr)
        } else {
            value
        }
    }

    /// Whether `body` has a call of this name that could go to nothing but the parameter.
    pub(super) fn is_only_called(&self, param: &ast::Name, body: &ast::Block) -> bool {
        self.function_source(&param.text, param.span).is_none()
            && Mentions::of(body).called.contains_key(&param.text)
    }

    pub(super) fn note_lacked_function(&mut self) {
        (self.scope.findings.lacks_function, self.closures.is_any_lacked) = (true, true);
    }
}

pub(super) fn nothing_captured(span: Span) -> Expr {
    Expr::literal(Value::of_ref(Ref::Empty), Type::CAPTURES, span)
}

/// The error for a function that is kept from step to step.
pub(super) fn function_in_state(span: Span) -> Diagnostic {
    Diagnostic::error("a state cannot hold a function")
        .at(span)
        .hint("keep a number or a string there, and choose the function by it, as in `moves[self.which]`")
}
