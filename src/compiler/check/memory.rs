//! Values with a memory. Each one written is some hidden fields: of the actor whose code it is in, or else of a hidden
//! actor of its own. So they are stepped, kept and blended as all state is.

use super::actors::{Access, Declared, Field};
use super::tree::{CodeId, Expr, Kind};
use super::{Checker, Role};
use crate::base::{Diagnostic, Span};
use crate::compiler::syntax::ast;
use crate::ir::{ActorId, Effects, Type, Var};

/// Where one is kept.
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    actor: ActorId,
    /// Whether the actor is the one whose code it is in.
    is_own: bool,
    /// Its fields follow one another from this one.
    first_field: usize,
    /// Its place among the actor's memories.
    index: usize,
}

/// Gives all the next values of some fields, packed, from the state before a step.
#[derive(Clone)]
pub(super) struct Update {
    pub fields: std::ops::Range<usize>,
    pub next: CodeId,
}

/// A field's first value, and whether it blends between steps.
pub(crate) type Start = (Expr, bool);

impl Checker {
    /// The arguments as calls that a birth and a step can make too, if they mention only what those can see.
    pub(super) fn remembered(&mut self, args: Vec<Expr>, callee: &str) -> Option<Vec<Expr>> {
        let mut remember = |arg: Expr| {
            let error = if let Some((local, mention)) = arg.outer_local(|_| true) {
                let name = &self.locals[local.0].name;
                Diagnostic::error(format!("`{callee}` cannot remember `{name}`, which is a local"))
                    .at(mention)
                    .hint(format!(
                        "each `{callee}` written has one memory, so use only top-level names and `self` in it"
                    ))
            } else if arg.effects.intersects(
                Effects::DRAWS | Effects::ACTS | Effects::PIXELS | Effects::EXPECTS | Effects::JUMPS,
            ) {
                Diagnostic::error(format!("`{callee}` cannot remember this"))
                    .at(arg.span)
                    .hint("give it a plain value, with no pixels or drawing")
            } else if arg.ty.holds_individual() || arg.ty.any(&|ty| *ty == Type::Node) {
                Diagnostic::error(format!("`{callee}` cannot remember {}", arg.ty.described()))
                    .at(arg.span)
                    .hint("give it a field, such as `.position`")
            } else {
                let (span, arg) = (arg.span, self.steadily_random(arg));
                let body = self.add_built(Role::Function, self.scope.actor, arg);
                return Some(self.call_body(body, Vec::new(), span));
            };
            self.report(error);
            None
        };
        args.into_iter().map(&mut remember).collect()
    }

    pub(super) fn memory(
        &mut self,
        span: Span,
        starts: Vec<Start>,
        next: impl FnOnce(&mut Checker, &[Expr]) -> Expr,
    ) -> Memory {
        let memory = self.memories.get(&(span, self.scope.actor)).copied().unwrap_or_else(|| {
            let actor = self.scope.actor.unwrap_or_else(|| {
                self.actors.push(Declared::new(ast::Name { text: self.quote(span).into(), span }));
                ActorId(self.actors.len() - 1)
            });
            let declared = &self.actors[actor.0];
            let memory = Memory {
                actor,
                is_own: self.scope.actor.is_some(),
                first_field: declared.fields.len(),
                index: declared.updates.len(),
            };
            self.memories.insert((span, self.scope.actor), memory);
            memory
        });
        // A body may be checked more than once, and the last time is the one that counts.
        let fields = memory.first_field..memory.first_field + starts.len();
        for (at, (start, blends)) in fields.clone().zip(starts) {
            let field = Field::new(self.quote(span), Some(start.ty.plain()), Access::Memory);
            let first = Some(self.add_built(Role::Function, Some(memory.actor), start));
            let field = Field { first, blends, is_read: true, ..field };
            put(&mut self.actors[memory.actor.0].fields, at, field);
        }
        let own: Vec<Expr> = (0..fields.len())
            .map(|field| self.recall(Memory { is_own: true, ..memory }, field, span))
            .collect();
        let next = next(self, &own);
        let next = self.add_built(Role::Function, Some(memory.actor), next);
        put(&mut self.actors[memory.actor.0].updates, memory.index, Update { fields, next });
        memory
    }

    pub(super) fn recall(&mut self, memory: Memory, field: usize, span: Span) -> Expr {
        let individual = match memory.is_own {
            true => Expr::new(Kind::Get(Var::Index), Type::Myself(memory.actor), span),
            false => self.actor_value(memory.actor, span),
        };
        self.read_field(memory.actor, individual, memory.first_field + field, span)
    }
}

fn put<T>(list: &mut Vec<T>, at: usize, item: T) {
    match list.get_mut(at) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}
