//! Blocks and the statements in them.

use super::bodies::Role;
use super::tree::{Expr, Kind};
use super::{Checker, void};
use crate::base::{Diagnostic, Span};
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::{BinaryOp, ExprKind, StmtKind};
use crate::ir::{Core, Effects, Type};

pub(super) fn unmatched_pop(span: Span) -> Diagnostic {
    Diagnostic::error("this `pop` has no `push`")
        .at(span)
        .hint("each `pop` undoes a `push` above it in the same block")
}

pub(super) fn unmatched_push(span: Span) -> Diagnostic {
    Diagnostic::error("this `push` has no `pop`").at(span).hint("add a `pop` below it, in the same block")
}

impl Checker {
    /// Its value is its last statement's.
    pub fn block(&mut self, block: &ast::Block) -> Expr {
        self.statements(&block.statements.iter().collect::<Vec<_>>(), block.span)
    }

    /// A block that is run for what it does.
    pub fn actions(&mut self, block: &ast::Block) -> Expr {
        let block = self.block(block);
        self.dropped(block)
    }

    pub(super) fn statements(&mut self, statements: &[&ast::Stmt], span: Span) -> Expr {
        self.scoped(|checker| {
            let (mut steps, mut pushes) = (Vec::new(), Vec::new());
            for (index, statement) in statements.iter().enumerate() {
                let mut step = match statement.kind {
                    StmtKind::Push => {
                        pushes.push(statement.span);
                        let pop = checker.core(Core::Pop, Vec::new(), statement.span);
                        checker.scope.closers.push(pop);
                        checker.core(Core::Push, Vec::new(), statement.span)
                    }
                    StmtKind::Pop if pushes.pop().is_some() => {
                        checker.scope.closers.pop().expect("its push added one")
                    }
                    _ => checker.statement(statement),
                };
                if index + 1 < statements.len() {
                    step = checker.dropped(step);
                }
                if !pushes.is_empty() {
                    step.effects -= Effects::MOVES_PEN;
                }
                steps.push(step);
            }
            for push in pushes {
                checker.scope.closers.pop();
                checker.report(unmatched_push(push));
            }
            Expr::block(steps, span)
        })
    }

    /// An error if `step` has a value, since nothing will use it.
    pub(super) fn dropped(&mut self, step: Expr) -> Expr {
        if step.ty == Type::Nothing || step.ty == Type::Never {
            return step;
        }
        if let Type::Function(_) = step.ty {
            self.report(self.not_called(&step));
        } else if !step.ty.is_void() {
            let last = step.last_step();
            let hint = match &last.kind {
                Kind::Unary(..) if self.quote(last.span).starts_with('-') => {
                    "to go on from the line above, end that line with the operator".into()
                }
                Kind::Binary(crate::ir::BinaryOp::Equal, ..) if self.scope.role != Role::Test => {
                    "to assign, write a single `=`".into()
                }
                _ if last.ty == Type::Bool && self.scope.role == Role::Test => {
                    "to check it, write `expect` before it".into()
                }
                _ if last.ty == Type::Color => {
                    format!("to draw in this colour, write `color({})`", self.quote(last.span))
                }
                _ if last.ty.is_shape() => {
                    format!("to show it, write `fill({0})` or `draw({0})`", self.quote(last.span))
                }
                _ if last.ty == Type::Rotation => {
                    format!("to turn the pen, write `rotate({})`", self.quote(last.span))
                }
                _ => format!(
                    "give it a name, as in `name = {0}`, or show it with `print({0})`",
                    self.quote(last.span)
                ),
            };
            self.report(last.mistyped("this value is computed and then dropped").hint(hint));
        }
        let span = step.span;
        Expr::block(vec![step, Expr::nothing(span)], span)
    }

    pub(super) fn statement(&mut self, statement: &ast::Stmt) -> Expr {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::Assign { target, op, value } => self.assignment(target, *op, value, span),
            StmtKind::For { variable, over, body } => {
                self.for_loop(variable, over, span, |checker| checker.actions(body))
            }
            StmtKind::While { condition, body } => self.while_loop(condition, body, span),
            StmtKind::Return(value) => self.return_value(value.as_ref(), span),
            StmtKind::Break => self.leave_turn(Kind::Break, "break", span),
            StmtKind::Continue => self.leave_turn(Kind::Continue, "continue", span),
            StmtKind::Expect { condition, reason } => self.expect(condition, reason.as_ref()),
            StmtKind::Declare(declare) => self.declaration(declare, span),
            StmtKind::Push => self.fail(unmatched_push(span)),
            StmtKind::Pop => self.fail(unmatched_pop(span)),
            StmtKind::Bind(bind) => {
                self.declare_local(&bind.name, Type::Unknown, false);
                self.fail(super::declarations::misplaced_binding(bind))
            }
            StmtKind::Define(define) => {
                self.files[span.file.0 as usize].broken.insert(define.name.text.clone());
                let error =
                    Diagnostic::error("a function cannot be defined inside a block").at(define.name.span);
                self.fail(error.hint("move it to the top level, and pass it what it needs"))
            }
            StmtKind::Error { defines } => {
                defines.iter().for_each(|name| _ = self.declare_local(name, Type::Unknown, false));
                Expr::unknown(span)
            }
        }
    }

    pub(super) fn for_loop(
        &mut self,
        variable: &ast::Name,
        over: &ast::Expr,
        span: Span,
        body: impl FnOnce(&mut Checker) -> Expr,
    ) -> Expr {
        let over = self.value(over);
        let over = if let Type::Map(_) = over.ty { self.keys_of(over) } else { over };
        // How far a count goes says nothing of what it counts, nor of whether its first few numbers vary.
        let source =
            if let (Type::Range(_), Kind::Pack(ends)) = (&over.ty, &over.kind) { &ends[0] } else { &over };
        let item = match &over.ty {
            Type::Range(_) => Type::Number(source.ty.unit()).passed(),
            ty if let Some(item) = ty.item() => item,
            ty if ty.is_void() => ty.clone(),
            ty => {
                let hint = match ty {
                    Type::Number(_) => format!("to count, write a range: `0..{}`", self.quote(over.span)),
                    Type::Text => format!("for its letters, write `split({}, \"\")`", self.quote(over.span)),
                    Type::Record(_) => {
                        format!("for its fields' names, write `keys({})`", self.quote(over.span))
                    }
                    _ if ty.is_shape() => format!("for its parts, write `parts({})`", self.quote(over.span)),
                    _ => "write a range such as `0..10`, or a list such as `[1, 2, 3]`".into(),
                };
                let error =
                    Diagnostic::error(format!("`for` goes over a range or a list, not {}", ty.described()));
                self.fail(error.at(over.span).hint(hint)).ty
            }
        };
        let varies = source.effects.intersects(Effects::VARIES);
        let (variable, body) = self.under(&over, |checker| {
            checker.scoped(|checker| (checker.declare_local(variable, item, varies), checker.in_loop(body)))
        });
        Expr::statement(Kind::For { variable, over: Box::new(over), body: Box::new(body) }, span)
    }

    fn in_loop(&mut self, body: impl FnOnce(&mut Checker) -> Expr) -> Expr {
        let outer = self.scope.in_loop.replace(self.scope.closers.len());
        let body = body(self);
        self.scope.in_loop = outer;
        body
    }

    fn while_loop(&mut self, condition: &ast::Expr, body: &ast::Block, span: Span) -> Expr {
        let is_endless = matches!(condition.kind, ExprKind::Bool(true));
        let head = span.to(condition.span);
        let condition = self.condition(condition);
        let body = self.under(&condition, |checker| checker.in_loop(|checker| checker.actions(body)));
        let ty =
            if is_endless && !body.effects.contains(Effects::BREAKS) { Type::Never } else { Type::Nothing };
        Expr::new(Kind::While { condition: Box::new(condition), body: Box::new(body) }, ty, head)
    }

    /// `jump`, after undoing what is open from the `from`th closer on.
    fn leave(&self, from: usize, jump: Kind, span: Span) -> Expr {
        let closers = self.scope.closers[from..].iter().rev().cloned();
        Expr::block(closers.chain([Expr::new(jump, Type::Never, span)]).collect(), span)
    }

    fn leave_turn(&mut self, jump: Kind, word: &str, span: Span) -> Expr {
        match self.scope.in_loop {
            Some(from) => self.leave(from, jump, span),
            None => self.fail(
                Diagnostic::error(format!("`{word}` works only in a loop"))
                    .at(span)
                    .hint("to leave a function, write `return`"),
            ),
        }
    }

    fn return_value(&mut self, value: Option<&ast::Expr>, span: Span) -> Expr {
        let earlier = self.scope.returned.as_ref().map_or(Type::Never, |(ty, _)| ty.clone());
        let value = value.map_or(Expr::nothing(span), |written| {
            let value = self.expr(written);
            self.as_like(written, value, &earlier)
        });
        match self.scope.role {
            Role::Function => {}
            Role::Rules | Role::Look | Role::Test if value.ty == Type::Nothing => {}
            Role::Rules | Role::Look | Role::Test => {
                return self.fail(
                    Diagnostic::error("only a function can return a value")
                        .at(span)
                        .hint("write `return` alone"),
                );
            }
            _ => {
                let error = Diagnostic::error("`return` works only in a function").at(span);
                return self.fail(error.hint("put what should be skipped in an `if`"));
            }
        }
        let (earlier, first) = self.scope.returned.take().unwrap_or((Type::Never, span));
        let joined = earlier.join(&value.ty).unwrap_or_else(|| {
            let error = Diagnostic::error("this function must give the same type of value on every path")
                .label(span, format!("but this returns {}", value.ty.described()))
                .label(first, format!("this returns {}", earlier.described()));
            self.report(error);
            earlier
        });
        self.scope.returned = Some((joined, first));
        if value.ty == Type::Nothing {
            let jump = self.leave(0, Kind::Return(Box::new(Expr::nothing(span))), span);
            return Expr::block(vec![value, jump], span);
        }
        self.with_locals(vec![value], span, |checker, value| {
            checker.leave(0, Kind::Return(Box::new(value[0].clone())), span)
        })
    }

    /// Each side of a comparison is kept, to be shown if it fails.
    fn expect(&mut self, condition: &ast::Expr, reason: Option<&ast::Expr>) -> Expr {
        let span = condition.span;
        let native = self.table.core(Core::Expect);
        let check = |checker: &mut Checker, holds: Expr, details: &[Expr]| {
            let verdict = checker.with_locals(vec![holds], span, |checker, holds| {
                let no_reason = || Expr::text("", span);
                let reason = reason.map_or_else(no_reason, |reason| {
                    Expr::choice(holds[0].clone(), no_reason(), checker.reason(reason, span))
                });
                let args: Vec<Expr> =
                    [holds[0].clone(), reason].into_iter().chain(details.iter().cloned()).collect();
                if super::any_void(&args) { void(args, span) } else { Expr::native(native, args, span) }
            });
            verdict.with(Effects::EXPECTS)
        };
        match &condition.kind {
            ExprKind::Group(inner) => self.expect(inner, reason),
            ExprKind::Vector(parts)
                if matches!(&parts[..], [_, ast::Expr { kind: ExprKind::Text(_), .. }]) =>
            {
                let error =
                    Diagnostic::error("`expect` takes no brackets round its condition and its reason");
                self.fail(error.at(span).hint("write `expect condition, \"reason\"`"))
            }
            ExprKind::Binary(BinaryOp::And, left, right) => self.deeper(span, |checker| {
                let both = vec![checker.expect(left, reason), checker.expect(right, reason)];
                Expr::block(both, span)
            }),
            ExprKind::Binary(op, left, right) if super::operators::is_comparison(*op) => {
                let sides = vec![self.value(left), self.value(right)];
                self.with_locals(sides, span, |checker, sides| {
                    let holds = checker.binary(*op, sides[0].clone(), sides[1].clone(), span);
                    check(checker, holds, sides)
                })
            }
            ExprKind::Near { left, right, within } => {
                let parts =
                    vec![self.value(left), self.value(right), self.tolerance(within.as_deref(), span)];
                self.with_locals(parts, span, |checker, parts| {
                    let apart = checker.difference(parts[0].clone(), parts[1].clone(), span);
                    checker.with_locals(vec![apart], span, |checker, apart| {
                        let holds = super::operators::is_within(apart[0].clone(), parts[2].clone());
                        check(
                            checker,
                            holds,
                            &[parts[0].clone(), parts[1].clone(), apart[0].clone(), parts[2].clone()],
                        )
                    })
                })
            }
            _ => {
                let holds = self.condition(condition);
                check(self, holds, &[])
            }
        }
    }

    fn reason(&mut self, reason: &ast::Expr, condition: Span) -> Expr {
        let reason = self.value(reason);
        let hint = match reason.ty {
            _ if reason.ty.fits(&Type::Text) => return reason,
            Type::Bool => "to expect both, join them with `and`".into(),
            Type::Number(_) if reason.span.start == condition.end + 1 => {
                "a fraction takes a point, not a comma: `1.5`".into()
            }
            _ => format!("to show this value, write `\"it is {{{}}}\"`", self.quote(reason.span)),
        };
        self.fail(reason.mistyped("the reason of an `expect` must be a string").hint(hint))
    }
}
