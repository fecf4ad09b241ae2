//! `spring`, `since` and `crossfade`. Each one written is some hidden fields: of the actor whose code it is in, or
//! else of a hidden actor of its own. So they are stepped, kept and blended as all state is.

use super::actors::{Access, Declared, Field};
use super::mix::mix;
use super::tree::{BodyId, Expr, Kind};
use super::{Checker, Role};
use crate::diagnostic::Diagnostic;
use crate::intrinsics::memory::{SPRING, TURNED};
use crate::intrinsics::rotations;
use crate::ir::{BinaryOp, Effects, Var};
use crate::source::Span;
use crate::syntax::ast;
use crate::value::{ActorId, Part, Type, Value};

/// Where one is kept.
#[derive(Clone, Copy)]
pub(super) struct Memory {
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
    pub next: BodyId,
}

/// A field's first value, and whether it blends between steps.
type Start = (Expr, bool);

pub(crate) fn spring(checker: &mut Checker, args: Vec<Expr>, span: Span) -> Expr {
    let ty = args[0].ty.plain();
    let is_rotation = ty == Type::Rotation;
    if !is_rotation
        && ty.any(&|ty| !matches!(ty, Type::Number(_) | Type::Vector | Type::Color | Type::Record(_)))
    {
        let error = Diagnostic::error(format!("{} cannot be on a spring", ty.described())).at(args[0].span);
        return checker.fail(error.hint("spring a number, and choose or blend by that"));
    }
    let Some(args) = checker.remembered(args, "spring") else { return Expr::unknown(span) };
    let speed = if is_rotation { Type::Vector } else { ty.clone() };
    let at_rest = Expr::literal(Value::zeroed(speed.layout()), speed, span);
    let memory = checker.memory(span, vec![(args[0].clone(), true), (at_rest, false)], |checker, fields| {
        let step = vec![args[1].clone(), args[2].clone(), checker.dt(span)];
        let step = Expr::native(&SPRING, step, span).typed(Type::Color);
        checker.with_locals(vec![args[0].clone(), step], span, |checker, known| {
            let (target, place, speed) = (known[0].clone(), fields[0].clone(), fields[1].clone());
            let offset = match is_rotation {
                true => Expr::native(&rotations::CHANGE, vec![target.clone(), place], span),
                false => Expr::binary(BinaryOp::Subtract, place, target.clone()),
            };
            checker.with_locals(vec![offset], span, |_, offset| {
                let term = |value: &Expr, at: usize| {
                    let factor =
                        Kind::Part(Box::new(known[1].clone()), Part { nums: at..at + 1, refs: 0..0 });
                    Expr::binary(BinaryOp::Multiply, value.clone(), Expr::new(factor, Type::NUMBER, span))
                };
                let [moved, speed] = [0, 2]
                    .map(|row| Expr::binary(BinaryOp::Add, term(&offset[0], row), term(&speed, row + 1)));
                let place = if is_rotation {
                    Expr::native(&TURNED, vec![target, moved], span)
                } else {
                    Expr::binary(BinaryOp::Add, target, moved)
                };
                pack(vec![place, speed], span)
            })
        })
    });
    checker.recall(memory, 0, span).typed(args[0].ty.passed())
}

pub(crate) fn since(checker: &mut Checker, args: Vec<Expr>, span: Span) -> Expr {
    let Some(args) = checker.remembered(args, "since") else { return Expr::unknown(span) };
    let starts = vec![(args[0].clone(), false), (Expr::number(0.0, span), true)];
    let memory = checker.memory(span, starts, |checker, fields| {
        let steps = checker.unless_changed(&args[0], &fields[0], fields[1].clone(), Expr::number(0.0, span));
        pack(vec![args[0].clone(), Expr::binary(BinaryOp::Add, steps, Expr::number(1.0, span))], span)
    });
    let [last, steps] = [0, 1].map(|field| checker.recall(memory, field, span));
    let steps = checker.unless_changed(&args[0], &last, steps, Expr::number(0.0, span));
    Expr::binary(BinaryOp::Multiply, steps, checker.dt(span)).typed(Type::SECONDS)
}

pub(crate) fn crossfade(checker: &mut Checker, args: Vec<Expr>, span: Span) -> Expr {
    let Some(args) = checker.remembered(args, "crossfade") else { return Expr::unknown(span) };
    let (value, key) = (args[0].clone(), args[1].clone());
    // The fields are: the key, what was last shown, what is being faded from, and the steps since the key changed.
    let shown = |checker: &mut Checker, fields: &[Expr]| {
        let elapsed = Expr::binary(BinaryOp::Multiply, fields[3].clone(), checker.dt(span));
        let progress =
            checker.apply_named("smoothstep", vec![Expr::number(0.0, span), args[2].clone(), elapsed], span);
        let fading = checker.with_locals(vec![progress, value.clone()], span, |checker, known| {
            let blend = mix(checker, vec![fields[2].clone(), known[1].clone(), known[0].clone()], span);
            Expr::choice(
                Expr::binary(BinaryOp::Less, known[0].clone(), Expr::number(1.0, span)),
                blend,
                known[1].clone(),
            )
        });
        checker.unless_changed(&key, &fields[0], fading, fields[1].clone())
    };
    let long_ago = Expr::number(1e15, span);
    let starts =
        vec![(key.clone(), false), (value.clone(), false), (value.clone(), false), (long_ago, false)];
    let memory = checker.memory(span, starts, |checker, fields| {
        let from = checker.unless_changed(&key, &fields[0], fields[2].clone(), fields[1].clone());
        let steps = checker.unless_changed(&key, &fields[0], fields[3].clone(), Expr::number(0.0, span));
        pack(
            vec![
                key.clone(),
                shown(checker, fields),
                from,
                Expr::binary(BinaryOp::Add, steps, Expr::number(1.0, span)),
            ],
            span,
        )
    });
    let fields = [0, 1, 2, 3].map(|field| checker.recall(memory, field, span));
    shown(checker, &fields)
}

/// The values one after another, as a record whose fields are in that order.
fn pack(values: Vec<Expr>, span: Span) -> Expr {
    let ty = Type::record(values.iter().enumerate().map(|(at, value)| (at.to_string(), value.ty.plain())));
    Expr::new(Kind::Pack(values), ty, span)
}

impl Checker {
    /// The arguments as calls that a birth and a step can make too, if they mention only what those can see.
    fn remembered(&mut self, args: Vec<Expr>, callee: &str) -> Option<Vec<Expr>> {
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

    /// Sets up the memory written at `span`. `next` is given reads of its fields, and packs their next values.
    fn memory(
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

    fn recall(&mut self, memory: Memory, field: usize, span: Span) -> Expr {
        let individual = match memory.is_own {
            true => Expr::new(Kind::Get(Var::Index), Type::Myself(memory.actor), span),
            false => self.actor_value(memory.actor, span),
        };
        self.read_field(memory.actor, individual, memory.first_field + field, span)
    }

    fn unless_changed(&mut self, now: &Expr, last: &Expr, same: Expr, changed: Expr) -> Expr {
        let is_same =
            self.binary(ast::BinaryOp::Equal, now.clone().typed(now.ty.plain()), last.clone(), now.span);
        Expr::choice(is_same, same, changed)
    }
}

fn put<T>(list: &mut Vec<T>, at: usize, item: T) {
    match list.get_mut(at) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}
