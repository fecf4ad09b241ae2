//! The actions of the grammar: builds the nodes of the tree.

use super::ast::*;
use super::{literal, raw};
use crate::base::limits::NESTING;
use crate::base::{Diagnostic, FileId, Span};

pub(super) type Operand = Box<Expr>;

/// One `if condition { }` of an `else if` chain.
pub(super) struct Branch {
    pub start: u32,
    pub condition: Operand,
    pub then: Block,
}

pub(super) fn unbox<T>(items: impl IntoIterator<Item = Box<T>>) -> Vec<T> {
    items.into_iter().map(|item| *item).collect()
}

pub(super) struct Builder<'t> {
    pub file: FileId,
    pub text: &'t str,
    pub errors: Vec<Diagnostic>,
}

impl Builder<'_> {
    pub fn span(&self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    fn slice(&self, start: u32, end: u32) -> &str {
        &self.text[start as usize..end as usize]
    }

    pub fn expr(&self, start: u32, kind: ExprKind, end: u32) -> Operand {
        Box::new(Expr { kind, span: self.span(start, end) })
    }

    pub fn name(&self, start: u32, end: u32) -> Name {
        Name { text: self.slice(start, end).to_owned(), span: self.span(start, end) }
    }

    pub fn number(&self, start: u32, end: u32) -> Operand {
        let number = literal::number(self.slice(start, end));
        self.expr(start, number.map_or(ExprKind::Error, |(value, unit)| ExprKind::Number(value, unit)), end)
    }

    pub fn color(&self, start: u32, end: u32) -> Operand {
        self.expr(start, literal::color(self.slice(start, end)).map_or(ExprKind::Error, ExprKind::Color), end)
    }

    pub fn characters(&self, start: u32, end: u32) -> String {
        let (contents, is_raw) = (self.slice(start, end), self.slice(0, start).ends_with('`'));
        if is_raw { raw::value(contents) } else { literal::characters(contents) }
    }

    pub fn binary(&self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        let (start, end) = (left.span.start, right.span.end);
        self.expr(start, ExprKind::Binary(op, left, right), end)
    }

    /// Tells a group, a vector and a record apart.
    pub fn brackets(&mut self, start: u32, mut parts: Vec<Arg>, end: u32) -> Operand {
        let unnamed = parts.iter().find(|part| part.name.is_none()).map(|part| part.value.span);
        let named = parts.iter().find_map(|part| part.name.as_ref()).map(|name| name.span);
        let kind = match (unnamed, named) {
            (Some(_), None) if parts.len() == 1 => ExprKind::Group(Box::new(parts.remove(0).value)),
            (Some(_), None) => ExprKind::Vector(parts.into_iter().map(|part| part.value).collect()),
            (None, Some(_)) => ExprKind::Record(
                parts.into_iter().filter_map(|part| Some((part.name?, part.value))).collect(),
            ),
            (Some(unnamed), Some(named)) => self.reject(
                Diagnostic::error("some parts in these brackets have names and some do not")
                    .label(unnamed, "this has no name")
                    .label(named, "this has one")
                    .hint("a vector is `(1, 2, 3)`, and a record is `(lean: 1, lift: 2)`"),
            ),
            (None, None) => self.reject(
                Diagnostic::error("there is nothing in these brackets")
                    .at(self.span(start, end))
                    .hint("the zero vector is `(0, 0, 0)`, and the empty list is `[]`"),
            ),
        };
        self.expr(start, kind, end)
    }

    /// `open` is where the arguments start.
    pub fn apply(&mut self, function: Operand, open: u32, args: Vec<Arg>, end: u32) -> Operand {
        let start = function.span.start;
        let kind = if open > function.span.end && !matches!(function.kind, ExprKind::Field(..)) {
            let error = Diagnostic::error("a comma or an operator is missing before this")
                .at(self.span(open, open + 1));
            self.reject(
                error.hint("split values with commas; to call what comes before, leave out the space"),
            )
        } else {
            ExprKind::Apply { function, args }
        };
        self.expr(start, kind, end)
    }

    pub fn lambda(&mut self, start: u32, params: Vec<Name>, body: Block) -> Operand {
        // Brackets have been counted already, but `a => b => c` has none.
        let inner = std::iter::successors(Some(&body), |body| match &body.only_expression()?.kind {
            ExprKind::Lambda { body, .. } => Some(body),
            _ => None,
        });
        let end = body.span.end;
        let kind = if inner.count() > NESTING.get() {
            let error = Diagnostic::error(format!("this is nested more than {NESTING} deep"))
                .at(self.span(start, start + 1));
            self.reject(error.hint(NESTING.or_raise("give the inner parts names of their own")))
        } else {
            ExprKind::Lambda { params, body }
        };
        self.expr(start, kind, end)
    }

    /// The parameters have been parsed as a vector would be.
    pub fn lambda_of_several(&mut self, start: u32, params: Vec<Arg>, body: Block) -> Operand {
        let name = |param: &Arg| match (&param.name, &param.value.kind) {
            (None, ExprKind::Name(text)) => Ok(Name { text: text.clone(), span: param.value.span }),
            (name, _) => Err(name.as_ref().map_or(param.value.span, |name| name.span.to(param.value.span))),
        };
        match params.iter().map(name).collect() {
            Ok(params) => self.lambda(start, params, body),
            Err(span) => {
                let error = Diagnostic::error("only names can come before `=>`").at(span);
                let kind = self.reject(error.hint(
                    "a function is `(a, b) => a + b`, with no types or defaults; \"at least\" is `>=`",
                ));
                self.expr(start, kind, body.span.end)
            }
        }
    }

    fn reject(&mut self, error: Diagnostic) -> ExprKind {
        self.errors.push(error);
        ExprKind::Error
    }

    /// Nests an `else if` chain, from its last branch outwards.
    pub fn choice(&self, mut branches: Vec<Branch>, mut otherwise: Option<Block>) -> Operand {
        loop {
            let Branch { start, condition, then } = branches.pop().expect("the grammar gives at least one");
            let end = otherwise.as_ref().unwrap_or(&then).span.end;
            let choice = self.expr(start, ExprKind::If { condition, then, otherwise }, end);
            if branches.is_empty() {
                return choice;
            }
            otherwise = Some(Block::of(*choice));
        }
    }

    pub fn declare(
        &mut self,
        kind: Name,
        name: Option<Name>,
        title: Option<Expr>,
        args: Option<Vec<Arg>>,
        body: Option<Block>,
    ) -> Box<StmtKind> {
        let title = match title.as_ref().map(|title| (plain_text(title), title.span)) {
            Some((Some(text), span)) => Some(Name { text, span }),
            Some((None, span)) => {
                let error = Diagnostic::error(format!("the string after `{}` cannot hold values", kind.text));
                let hint = format!("write `\\{{` for the bracket itself; a call is `{}(\"…\")`", kind.text);
                self.errors.push(error.at(span).hint(hint));
                return Box::new(StmtKind::Error { defines: None });
            }
            None => None,
        };
        Box::new(StmtKind::Declare(Declare { kind, name, title, args: args.unwrap_or_default(), body }))
    }
}

/// The characters of a string that has no holes.
fn plain_text(string: &Expr) -> Option<String> {
    let ExprKind::Text(parts) = &string.kind else { return None };
    match parts.as_slice() {
        [] => Some(String::new()),
        [TextPart::Literal(text)] => Some(text.clone()),
        _ => None,
    }
}
