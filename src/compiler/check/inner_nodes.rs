//! Finds the top-level nodes that a statement may open inside loops, branches, calls and function values.
//!
//! Their names must be known before anything is checked, so this goes by what the text mentions.

use std::collections::{BTreeSet, HashMap};

use super::Checker;
use super::tree::CodeId;
use crate::base::Span;
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::{Clause, ExprKind, Node, Stmt, StmtKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Item {
    Function(usize),
    /// It may hold a function.
    Value(CodeId),
}

/// What some code has outside any `node`.
#[derive(Default)]
struct Outline {
    nodes: Vec<ast::Name>,
    mentions: BTreeSet<Item>,
}

fn node_name(node: Node<'_>) -> Option<&ast::Name> {
    match node {
        Node::Stmt(Stmt { kind: StmtKind::Declare(declare), .. }) if declare.is_node() => {
            declare.name.as_ref()
        }
        _ => None,
    }
}

pub(super) fn collect_node_names(statement: &Stmt, names: &mut BTreeSet<String>) {
    Node::Stmt(statement).walk(&mut |node| {
        names.extend(node_name(node).map(|name| name.text.clone()));
        true
    });
}

/// The locals that this makes.
fn locals_of(node: Node<'_>) -> Vec<&str> {
    match node {
        Node::Stmt(Stmt { kind: StmtKind::For { variable, .. }, .. }) => vec![&variable.text],
        Node::Stmt(Stmt {
            kind: StmtKind::Assign { target: ast::Expr { kind: ExprKind::Name(name), .. }, .. },
            ..
        }) => vec![name],
        Node::Expr(ast::Expr { kind: ExprKind::Lambda { params, .. }, .. }) => {
            params.iter().map(|it| &*it.text).collect()
        }
        Node::Expr(ast::Expr { kind: ExprKind::Comprehension { clauses, .. }, .. }) => clauses
            .iter()
            .filter_map(|it| if let Clause::For(name, _) = it { Some(&*name.text) } else { None })
            .collect(),
        _ => Vec::new(),
    }
}

impl Checker {
    /// All files must be declared first.
    pub(super) fn declare_inner_roots(&mut self) {
        if self.node_names.is_empty() {
            return;
        }
        let outlines = self.outlines_with_nodes();
        for index in 0..self.statements.len() {
            let Some(statement) = self.statements[index].source.clone() else { continue };
            let Outline { mut nodes, mentions: mut seen } =
                self.outline([Node::Stmt(&statement)], Vec::new());
            let mut pending = Vec::from_iter(seen.clone());
            while let Some(item) = pending.pop() {
                let Some(outline) = outlines.get(&item) else { continue };
                nodes.extend_from_slice(&outline.nodes);
                pending.extend(outline.mentions.iter().filter(|it| seen.insert(**it)));
            }
            for name in nodes {
                let name =
                    ast::Name { span: Span { file: self.statements[index].file, ..statement.span }, ..name };
                if let Some(root) = self.root_named(&name, false)
                    && let Err(at) = self.roots[root].statements.binary_search(&index)
                {
                    self.roots[root].statements.insert(at, index);
                }
            }
        }
    }

    /// Of the functions and values that lead to a node. Without the others, no statement has far to look.
    fn outlines_with_nodes(&self) -> HashMap<Item, Outline> {
        let functions = self.functions.iter().enumerate().map(|(at, define)| {
            let defaults = define.params.iter().flat_map(|param| &param.default).map(Node::Expr);
            let params = define.params.iter().map(|param| &*param.name.text).collect();
            (
                Item::Function(at),
                self.outline(define.body.statements.iter().map(Node::Stmt).chain(defaults), params),
            )
        });
        let values = self
            .written_values
            .iter()
            .map(|(id, value)| (Item::Value(*id), self.outline([Node::Expr(value)], Vec::new())));
        let all: Vec<(Item, Outline)> = functions.chain(values).collect();
        let mut users: HashMap<Item, Vec<Item>> = HashMap::new();
        for (item, outline) in &all {
            outline.mentions.iter().for_each(|used| users.entry(*used).or_default().push(*item));
        }
        let mut pending: Vec<Item> =
            all.iter().filter(|(_, it)| !it.nodes.is_empty()).map(|(item, _)| *item).collect();
        let mut kept = BTreeSet::from_iter(pending.clone());
        while let Some(item) = pending.pop() {
            pending.extend(users.get(&item).into_iter().flatten().filter(|user| kept.insert(**user)));
        }
        all.into_iter().filter(|(item, _)| kept.contains(item)).collect()
    }

    fn outline<'a>(&self, code: impl IntoIterator<Item = Node<'a>>, mut locals: Vec<&'a str>) -> Outline {
        let mut outline = Outline::default();
        let mut visit = |node: Node<'a>| {
            locals.extend(locals_of(node));
            outline.nodes.extend(node_name(node).cloned());
            if let Node::Expr(expr) = node {
                outline.mentions.extend(self.mentioned(expr, &locals).into_iter().flatten());
            }
            node_name(node).is_none()
        };
        code.into_iter().for_each(|node| node.walk(&mut visit));
        outline
    }

    /// The value and the function that `expr` itself names.
    fn mentioned(&self, expr: &ast::Expr, locals: &[&str]) -> [Option<Item>; 2] {
        let (name, file) = match &expr.kind {
            ExprKind::Call { name, .. } => (&name.text, expr.span.file),
            ExprKind::Name(name) if !locals.contains(&&**name) && !self.node_names.contains(name) => {
                (name, expr.span.file)
            }
            ExprKind::Field(whole, name) if let Some(library) = self.library(whole) => (&name.text, library),
            _ => return [None; 2],
        };
        let value = self.value_of(file, name).map(Item::Value);
        let is_hidden = value.is_some() && matches!(expr.kind, ExprKind::Name(_));
        [value, self.function_named(name, file).filter(|_| !is_hidden).map(Item::Function)]
    }
}
