//! In the block that opens a node, and below it there, its name means that very node: this call's, or this turn's.

use super::Checker;
use super::names::Named;
use super::tree::{Expr, Kind, LocalId};
use crate::base::{Diagnostic, PRELUDE, Span};
use crate::compiler::syntax::ast;
use crate::ir::{Core, Type};

#[derive(Clone)]
pub(super) struct OwnNode {
    name: ast::Name,
    /// The node, and the frame on the code's clock when it was opened. They are kept only if it is read.
    kept: Option<[LocalId; 2]>,
}

impl Checker {
    pub(super) fn check_node_name(&self, name: &ast::Name) -> Result<(), Diagnostic> {
        if self.is_node_field(&name.text) && !self.scope.closers.is_empty() {
            return Err(Diagnostic::error(format!("a child node cannot be called `{}`", name.text))
                .at(name.span)
                .hint(format!("`.{}` already reads its parent's", name.text)));
        }
        Ok(())
    }

    /// Gives the steps that go just after the node is opened.
    pub(super) fn declare_node(&mut self, name: &ast::Name) -> Vec<Expr> {
        // No node in an actor can be read.
        if self.scope.actor.is_some() {
            return Vec::new();
        }
        let span = name.span;
        let values = [self.core(Core::NewestNode, Vec::new(), span), self.frame(span)];
        let is_read = self.read_nodes.contains(&span);
        let kept = is_read.then(|| [Type::Node, Type::NUMBER].map(|ty| self.hidden_local(ty, false, span)));
        self.scope.nodes.push(OwnNode { name: name.clone(), kept });
        let keep = |(local, value): (LocalId, Expr)| Expr::statement(Kind::Let(local, Box::new(value)), span);
        kept.into_iter().flatten().zip(values).map(keep).collect()
    }

    /// The innermost node whose block this is in.
    pub(super) fn enclosing_node(&mut self, span: Span) -> Option<Expr> {
        // What closes a node has the place of its head, which ends with its name.
        let is_open =
            |own: &&OwnNode| self.scope.closers.iter().any(|close| close.span.end == own.name.span.end);
        let own = self.scope.nodes.iter().rfind(is_open)?.clone();
        Some(self.read_own_node(&own, span))
    }

    /// Such a node gives way to anything of its name but another node.
    pub(super) fn own_node(&mut self, name: &str, span: Span) -> Option<Expr> {
        let own = self.scope.nodes.iter().rfind(|own| own.name.text == name && span.file != PRELUDE)?.clone();
        match self.top_level(name, span.file) {
            Some(Named::Root(_)) => {}
            None if !self.is_built_in_value(name) => {}
            _ => return None,
        }
        Some(self.read_own_node(&own, span))
    }

    fn read_own_node(&mut self, own: &OwnNode, span: Span) -> Expr {
        let Some([node, then]) = own.kept else {
            self.read_nodes.insert(own.name.span);
            self.scope.needs_retry = true;
            return Expr::unknown(span);
        };
        let args =
            vec![self.read_local(node, span), Expr::text(&own.name.text, span), self.read_local(then, span)];
        self.core(Core::NodeNow, args, span)
    }
}
