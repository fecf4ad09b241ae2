//! `spring`, `since` and `crossfade`. Each one written is some hidden fields: of the actor whose code it is in, or
//! else of a hidden actor of its own. So they are stepped, kept and blended as all state is.

use super::actors::{Access, Declared, Field};
use super::mix::mix;
use super::tree::{CodeId, Expr, Kind};
use super::{Checker, Role};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::compiler::syntax::ast;
use crate::ir::value::{ActorId, Flat, Part, Type, Value};
use crate::ir::{BinaryOp, Effects, Var};
use crate::library::actors::springs::{SHIFT, SPRING, TURNED};
use crate::library::rotations::operators as rotations;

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
    pub next: CodeId,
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

/// The fields of a `crossfade`. The state of a step has what the step before it saw.
struct Fade<'a> {
    key: &'a Expr,
    /// What was shown, one and two steps ago.
    shown: [&'a Expr; 2],
    /// When the key last changed, what would have been shown, and the value. Their difference is what fades.
    gap: [&'a Expr; 2],
    steps: &'a Expr,
    /// How often the key has changed: as it holds, and blended towards the next step's count.
    changes: [&'a Expr; 2],
    /// The same as `gap`, blended towards the next step's.
    coming_gap: [&'a Expr; 2],
}

impl Fade<'_> {
    const FIELDS: usize = 10;

    fn of(fields: &[Expr]) -> Fade<'_> {
        let pair = |at: usize| [&fields[at], &fields[at + 1]];
        let (key, steps) = (&fields[0], &fields[5]);
        Fade { key, shown: pair(1), gap: pair(3), steps, changes: pair(6), coming_gap: pair(8) }
    }

    /// What would be shown if it carried on as it was going, `into` of the way through this step.
    fn carried_on(&self, checker: &mut Checker, into: Expr) -> Expr {
        let span = into.span;
        let ahead = Expr::binary(BinaryOp::Add, into, Expr::number(2.0, span));
        mix(checker, vec![self.shown[1].clone(), self.shown[0].clone(), ahead], span)
    }

    /// `args` are those of the call.
    fn shown(&self, checker: &mut Checker, args: &[Expr], into: Expr) -> Expr {
        let span = into.span;
        let progress = |checker: &mut Checker, steps: Expr| {
            let elapsed = Expr::binary(BinaryOp::Multiply, steps, checker.dt(span));
            checker.apply_named("smoothstep", vec![Expr::number(0.0, span), args[2].clone(), elapsed], span)
        };
        let one = || Expr::number(1.0, span);
        let rest = |share: &Expr| Expr::binary(BinaryOp::Subtract, one(), share.clone());
        let shifted = |value: Expr, from: &Expr, to: &Expr, share: Expr| {
            let ty = value.ty.clone();
            Expr::native(&SHIFT, vec![value, from.clone(), to.clone(), share], span).typed(ty)
        };
        let going_on = progress(checker, Expr::binary(BinaryOp::Add, self.steps.clone(), into.clone()));
        let going_on = checker.with_locals(vec![args[0].clone(), going_on], span, |_, known| {
            let fading = shifted(known[0].clone(), self.gap[1], self.gap[0], rest(&known[1]));
            Expr::choice(Expr::binary(BinaryOp::Less, known[1].clone(), one()), fading, known[0].clone())
        });

        // In the step of the change, the old motion hands over to the new one with the gap that the next step will
        // have. A key that changed after the start of this step has not begun to fade.
        let since = Expr::binary(BinaryOp::Subtract, self.changes[1].clone(), self.changes[0].clone());
        let known = vec![self.carried_on(checker, into), rest(&progress(checker, since.clone())), since];
        let beginning = checker.with_locals(known, span, |checker, known| {
            let [old, left, since] = [0, 1, 2].map(|at| known[at].clone());
            let of_old = Expr::binary(BinaryOp::Multiply, left.clone(), rest(&since));
            let blend = mix(checker, vec![old, args[0].clone(), rest(&of_old)], span);
            checker.with_locals(vec![blend], span, |_, blend| {
                // The blended gap still has a share of the last one in it.
                let both = shifted(blend[0].clone(), self.coming_gap[1], self.coming_gap[0], left);
                let handed_over = shifted(both, self.gap[0], self.gap[1], of_old);
                let has_begun = Expr::binary(BinaryOp::Less, Expr::number(0.0, span), since);
                Expr::choice(has_begun, handed_over, blend[0].clone())
            })
        });
        checker.unless_changed(&args[1], self.key, going_on, beginning)
    }
}

pub(crate) fn crossfade(checker: &mut Checker, args: Vec<Expr>, span: Span) -> Expr {
    // `mix` says what is wrong with a value that cannot blend.
    if !args[0].ty.is_keyable() || !Flat::has_channels(&args[0].ty) {
        return mix(checker, vec![args[0].clone(), args[0].clone(), args[2].clone()], span);
    }
    let Some(args) = checker.remembered(args, "crossfade") else { return Expr::unknown(span) };
    let (value, key, number) = (&args[0], &args[1], |number: f64| Expr::number(number, span));
    let long_ago = number(1e15);
    let starts =
        [key, value, value, value, value, &long_ago, &number(0.0)].map(|start| (start.clone(), false));
    let starts =
        starts.into_iter().chain([&number(0.0), value, value].map(|start| (start.clone(), true))).collect();
    let memory = checker.memory(span, starts, |checker, fields| {
        let fade = Fade::of(fields);
        let (shown, old) = (fade.shown(checker, &args, number(0.0)), fade.carried_on(checker, number(0.0)));
        let mut either =
            |same: &Expr, changed: Expr| checker.unless_changed(key, fade.key, same.clone(), changed);
        let plus_one = |count: Expr| Expr::binary(BinaryOp::Add, count, number(1.0));
        let changes = either(fade.changes[0], plus_one(fade.changes[0].clone()));
        let gap = [either(fade.gap[0], old), either(fade.gap[1], value.clone())];
        let steps = plus_one(either(fade.steps, number(0.0)));
        let next = [key.clone(), shown, fade.shown[0].clone()].into_iter().chain(gap.clone());
        pack(next.chain([steps, changes.clone(), changes]).chain(gap).collect(), span)
    });
    let fields: Vec<Expr> = (0..Fade::FIELDS).map(|field| checker.recall(memory, field, span)).collect();
    let into = checker.share_of_step(span);
    let shown = Fade::of(&fields).shown(checker, &args, into);
    if shown.ty.is_void() { shown } else { shown.typed(value.ty.passed()) }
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
