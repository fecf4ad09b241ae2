//! The top level of a file: declares its names, and sets up a body for each item.

use std::rc::Rc;

use super::inner_nodes::collect_node_names;
use super::names::Named;
use super::table::Construct;
use super::tree::{CodeId, Expr};
use super::{Checker, Role};
use crate::base::{Diagnostic, FileId, random};
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::{ExprKind, Stmt, StmtKind};
use crate::ir::{Core, RootName, Type};

/// A top-level statement that draws.
pub(super) struct TopStatement {
    pub body: CodeId,
    pub stack: StackEffect,
    pub is_drawn: bool,
    pub file: FileId,
    pub source: Option<Rc<Stmt>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StackEffect {
    None,
    Push,
    Pop,
}

impl Checker {
    /// Returns the file's `use` statements.
    pub(super) fn declare_items(
        &mut self,
        file: FileId,
        statements: Vec<Stmt>,
        is_main: bool,
    ) -> Vec<ast::Declare> {
        let defines_scene =
            statements.iter().any(|it| matches!(&it.kind, StmtKind::Define(it) if it.name.text == "scene"));
        let (mut uses, mut pushes, mut unnamed) = (Vec::new(), Vec::new(), 0);
        statements.iter().for_each(|statement| collect_node_names(statement, &mut self.node_names));
        for Stmt { kind, span } in statements {
            match kind {
                StmtKind::Define(define) => self.declare_function(define),
                StmtKind::Assign { target, op, value } => self.declare_value(&target, op, value),
                StmtKind::Bind(bind) if bind.kind.text == "param" => self.declare_param(bind),
                StmtKind::Bind(bind) => {
                    self.diagnostics.push(super::declarations::misplaced_binding(&bind));
                    self.declare_name(&bind.name, Named::Broken);
                }
                StmtKind::Declare(declare) if declare.kind.text == "use" => uses.push(declare),
                StmtKind::Declare(declare)
                    if let Some(Construct::Definition(example, build)) =
                        self.table.construct(&declare.kind.text) =>
                {
                    self.declare_definition(declare, example, build)
                }
                StmtKind::Declare(declare) if declare.kind.text == "test" => {
                    self.declare_test(declare, is_main)
                }
                StmtKind::Declare(declare) if self.is_actor(&declare.kind.text) => {
                    if let Some(body) = self.declare_actor(declare, span) {
                        self.add_statement(body, StackEffect::None, is_main, None);
                    }
                }
                StmtKind::Expr(ast::Expr { kind: ExprKind::Call { ref name, ref args }, .. })
                    if name.text == "scene" && !defines_scene =>
                {
                    if is_main {
                        self.declare_settings(args, name.span);
                    }
                }
                StmtKind::Push => {
                    pushes.push(span);
                    let body = self.add_built(Role::Statement, None, self.core(Core::Push, Vec::new(), span));
                    self.add_statement(body, StackEffect::Push, is_main, None);
                }
                StmtKind::Pop if pushes.pop().is_none() => {
                    self.diagnostics.push(super::stmt::unmatched_pop(span))
                }
                StmtKind::Pop => {
                    let body = self.add_built(Role::Statement, None, self.core(Core::Pop, Vec::new(), span));
                    self.add_statement(body, StackEffect::Pop, is_main, None);
                }
                StmtKind::Error { defines } => {
                    let is_use = self.sources.text(span).starts_with("use ");
                    self.files[file.0 as usize].is_incomplete |= is_use;
                    self.files[file.0 as usize].broken.extend(defines.map(|name| name.text));
                }
                kind => self.declare_statement(Stmt { kind, span }, &mut unnamed, is_main),
            }
        }
        self.diagnostics.extend(pushes.into_iter().map(super::stmt::unmatched_push));
        uses
    }

    fn declare_value(&mut self, target: &ast::Expr, op: Option<ast::BinaryOp>, value: ast::Expr) {
        let (ExprKind::Name(text), None) = (&target.kind, op) else {
            let error = match &target.kind {
                ExprKind::Error => return,
                ExprKind::Call { name, .. } => {
self.files[name.span.file.0 as usize].broken.insert(name.text.clone());
Diagnostic::error("a function is made with `define`").hint(format!("write `define {} = ...`", self.quote(target.span)))
}
ExprKind::Field(owner, field) if self.node_names.contains(self.quote(owner.span)) => {
Diagnostic::error("a node is placed where it is declared, and cannot be changed from outside")
.hint(format!("write `node {}({}: ...) {{ ... }}`, with a value that depends on `time`", self.quote(owner.span),
if matches!(&*field.text, "rotation" | "scale") { &field.text } else { "position" }))
}
                ExprKind::Index(..) => Diagnostic::error("a top-level value cannot be changed").hint(
                    "build it in a function, where its items can be assigned: \
                     `define built() { xs = [0, 0]; xs[1] = 5; xs }`, then `xs = built()`",
                ),
                _ => Diagnostic::error("a top-level value cannot be changed").hint(
                    "it is defined once, as a function of time, such as `x = 0.1 * frame`; what must build up from \
                     frame to frame is an actor's `state`",
                ),
            };
            return self.diagnostics.push(error.at(target.span));
        };
        let (value, next) = (Rc::new(value), CodeId(self.entries.len()));
        self.written_values.push((next, value.clone()));
        let id = self.add_body(Role::Value, None, target.span, move |checker| {
            let value = checker.value(&value);
            if matches!(value.ty, Type::Object(kind) if kind.is_made_early) {
                checker.once(value)
            } else {
                value
            }
        });
        self.set_name(id, text);
        self.declare_name(&ast::Name { text: text.clone(), span: target.span }, Named::Value(id));
    }

    fn declare_statement(&mut self, statement: Stmt, unnamed: &mut u64, is_main: bool) {
        let statement = Rc::new(statement);
        let source = statement.clone();
        let body = self.add_body(Role::Statement, None, statement.span, move |checker| {
            let step = checker.statement(&source);
            checker.dropped(step)
        });
        self.entries[body.0].body.stream = match &statement.kind {
            StmtKind::Declare(declare @ ast::Declare { name: Some(name), .. }) if declare.is_node() => {
                let root = self.root_named(name, true);
                // Top-level nodes may share a name, and should not share random numbers.
                let namesakes = root.map_or(0, |root| self.roots[root].statements.len());
                root.into_iter().for_each(|root| self.roots[root].statements.push(self.statements.len()));
                self.set_name(body, &name.text);
                random::combine(random::hash_text(&name.text), namesakes as u64)
            }
            StmtKind::Declare(ast::Declare { name: Some(name), .. }) => {
                self.files[name.span.file.0 as usize].broken.insert(name.text.clone());
                0
            }
            _ => {
                *unnamed += 1;
                random::combine(0, *unnamed)
            }
        };
        self.add_statement(body, StackEffect::None, is_main, Some(statement));
    }

    fn add_statement(&mut self, body: CodeId, stack: StackEffect, is_drawn: bool, source: Option<Rc<Stmt>>) {
        let file = self.entries[body.0].body.span.file;
        self.statements.push(TopStatement { body, stack, is_drawn, file, source });
    }

    /// The index of a top-level node's name. A node that is only reached through a block or a call gives way to
    /// anything else of that name.
    pub(super) fn root_named(&mut self, name: &ast::Name, is_direct: bool) -> Option<usize> {
        match self.files[name.span.file.0 as usize].values.get(&name.text) {
            Some((Named::Root(root), _)) => return Some(*root),
            Some(_) if !is_direct => return None,
            _ => {}
        }
        self.roots.push(RootName { name: name.text.clone(), statements: Vec::new() });
        self.declare_name(name, Named::Root(self.roots.len() - 1));
        Some(self.roots.len() - 1)
    }

    /// An expression that must give a value.
    pub fn value(&mut self, expr: &ast::Expr) -> Expr {
        let value = self.expr(expr);
        self.unless_nothing(value, expr)
    }

    fn unless_nothing(&mut self, value: Expr, expr: &ast::Expr) -> Expr {
        if value.ty != Type::Nothing {
            return value;
        }
        let hint = match &expr.kind {
            ExprKind::If { otherwise: None, .. } => "an `if` has a value only with an `else`".into(),
            _ if value.effects.contains(crate::ir::Effects::DRAWS) => {
                let call = Some(self.quote(expr.span)).filter(|it| it.len() <= 40 && !it.contains('\n'));
                format!(
                    "for what it draws as a flat shape, write `shape({})`; to name it in the scene, `node name {{ ... }}`",
                    call.unwrap_or("...")
                )
            }
            _ => "a function's value is its last line, which must be an expression".into(),
        };
        self.fail(Diagnostic::error("this gives no value").at(expr.span).hint(hint))
    }
}
