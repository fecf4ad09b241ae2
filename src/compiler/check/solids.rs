//! Cuts an actor's drawing down to what its solid shapes depend on, which is all that a ray needs. So its colours, lines and
//! labels may depend on rays that are cast at it, and cost them nothing.

use std::collections::{HashMap, HashSet};

use super::tree::{CodeId, Expr, Kind, LocalId};
use super::{Checker, Role};
use crate::base::{Diagnostic, Pass, Span};
use crate::ir::{ActorId, Effects, Traits, Type, Value};

struct Pruner<'a> {
    checker: &'a mut Checker,
    /// The locals that what is kept mentions.
    needed: HashSet<LocalId>,
    /// `None` for one of which nothing is left.
    functions: HashMap<CodeId, Option<CodeId>>,
    has_solids: bool,
}

impl Checker {
    /// A statement that says that the code reads this actor's shapes.
    pub fn read_shapes(&mut self, actor: ActorId, span: Span) -> Expr {
        self.actors[actor.0].seen_at.get_or_insert(span);
        Expr::statement(Kind::Reads(actor, Box::new(Expr::statement(Kind::Shapes(actor), span))), span)
    }

    /// What draws one individual's solids, if any code reads them.
    pub(super) fn build_solids(&mut self, id: ActorId) -> Option<CodeId> {
        let (span, drawing) = self.actors[id.0].seen_at.zip(self.actors[id.0].drawing)?;
        let mut pruner =
            Pruner { checker: self, needed: HashSet::new(), functions: HashMap::new(), has_solids: false };
        let solids = pruner.function(drawing).filter(|_| pruner.has_solids);
        if solids.is_none() && self.entries[drawing.0].findings.diagnostics.is_empty() {
            let name = &self.actors[id.0].name;
            let error =
                Diagnostic::error(format!("`{}` draws nothing that a ray can hit", name.text)).at(span);
            let hint = "rays pass through lines, sprites and text: add a solid such as `sphere(0.1)`, under `opacity(0)` to hide it";
            self.diagnostics.push(error.label(name.span, "").hint(hint));
        }
        solids
    }
}

impl Pruner<'_> {
    fn function(&mut self, id: CodeId) -> Option<CodeId> {
        if let Some(known) = self.functions.get(&id) {
            return *known;
        }
        let (entry, mut needed) = (&self.checker.entries[id.0], usize::MAX);
        let (value, actor, params, name) =
            (entry.body.value.clone(), entry.actor, entry.body.params.clone(), entry.body.name.clone());
        let mut kept = None;
        // Keeping one statement may need another, above or below it.
        while std::mem::replace(&mut needed, self.needed.len()) != needed {
            kept = self.statement(&value);
        }
        let pruned = kept.map(|kept| {
            let pruned = self.checker.add_built(Role::Function, actor, kept.typed(Type::Nothing));
            let body = &mut self.checker.entries[pruned.0].body;
            (body.params, body.name) = (params, name);
            pruned
        });
        self.functions.insert(id, pruned);
        pruned
    }

    /// What is left of an expression whose value is not wanted.
    fn statement(&mut self, expr: &Expr) -> Option<Expr> {
        let boxed = |kept: Option<Expr>| Box::new(kept.unwrap_or_else(|| Expr::nothing(expr.span)));
        let kind = match &expr.kind {
            Kind::Look(Pass::Draw, _) => return None,
            Kind::Look(_, call) if self.is_mark(call) => return None,
            Kind::Reads(_, body) if matches!(body.kind, Kind::Look(..) | Kind::Block(_)) => {
                self.statement(body)?;
                return Some(self.keep(expr));
            }
            Kind::Let(local, value) | Kind::Assign(local, _, value) | Kind::Append(local, _, value) => {
                return if self.needed.contains(local) {
                    Some(self.keep(expr))
                } else {
                    self.statement(value)
                };
            }
            Kind::Block(steps) => {
                let steps: Vec<Expr> = steps.iter().rev().filter_map(|step| self.statement(step)).collect();
                let last = steps.first().map(|_| Expr::nothing(expr.span))?;
                Kind::Block(steps.into_iter().rev().chain([last]).collect())
            }
            Kind::If { condition, then, otherwise } => match [then, otherwise].map(|it| self.statement(it)) {
                [None, None] => return self.statement(condition),
                [then, otherwise] => Kind::If {
                    condition: Box::new(self.keep(condition)),
                    then: boxed(then),
                    otherwise: boxed(otherwise),
                },
            },
            Kind::For { variable, over, body } => match self.statement(body) {
                None => return self.statement(over),
                body => Kind::For { variable: *variable, over: Box::new(self.keep(over)), body: boxed(body) },
            },
            Kind::Call(id, args) if self.can_prune(*id) && !args.iter().any(must_run) => {
                let pruned = self.function(*id)?;
                let params = self.checker.entries[id.0].body.params.clone();
                let args =
                    args.iter().zip(params).map(|(arg, (param, ty))| match self.needed.contains(&param) {
                        true => self.keep(arg),
                        false => Expr::literal(Value::zeroed(ty.layout()), ty, arg.span),
                    });
                let args = args.collect();
                return Some(self.checker.call_body(pruned, args, expr.span));
            }
            _ => return must_run(expr).then(|| self.keep(expr)),
        };
        Some(Expr::statement(kind, expr.span))
    }

    fn keep(&mut self, expr: &Expr) -> Expr {
        expr.walk(&mut |part| match &part.kind {
            Kind::Local(local) | Kind::Assign(local, ..) | Kind::Append(local, ..) => {
                _ = self.needed.insert(*local)
            }
            Kind::Look(Pass::Measure, _) => self.has_solids = true,
            Kind::Call(..) => self.has_solids |= part.effects.contains(Effects::DRAWS),
            _ => {}
        });
        expr.clone()
    }

    fn is_mark(&self, call: &Expr) -> bool {
        matches!(call.kind, Kind::Native(id, _) if self.checker.table.signature(id).traits.contains(Traits::MARK))
    }

    fn can_prune(&self, function: CodeId) -> bool {
        let entry = &self.checker.entries[function.0];
        entry.effects.contains(Effects::DRAWS)
            && !entry.body.is_recursive
            && entry.body.result == Type::Nothing
    }
}

/// Whether leaving it out could change what comes after. Skipping a random draw would.
fn must_run(expr: &Expr) -> bool {
    expr.effects.intersects(Effects::DRAWS | Effects::RANDOM | Effects::JUMPS)
        || expr.outer_local(|it| !matches!(it.kind, Kind::Local(_))).is_some()
}
