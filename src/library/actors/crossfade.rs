//! `crossfade`, which spreads a jump over time.

use super::memory::{pack, unless_changed};
use crate::ir::{Flat, value};
use crate::library::prelude::*;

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
    fn carried_on(&self, context: &mut CheckContext, into: Expr) -> Expr {
        let span = into.span;
        let ahead = into + Expr::number(2.0, span);
        context.apply_named("mix", vec![self.shown[1].clone(), self.shown[0].clone(), ahead], span)
    }

    /// `args` are those of the call.
    fn shown(&self, context: &mut CheckContext, args: &[Expr], into: Expr, shift: Helper) -> Expr {
        let span = into.span;
        let progress = |context: &mut CheckContext, steps: Expr| {
            let elapsed = steps * context.dt(span);
            context.apply_named("smoothstep", vec![Expr::number(0.0, span), args[2].clone(), elapsed], span)
        };
        let one = || Expr::number(1.0, span);
        let rest = |share: &Expr| one() - share.clone();
        let shifted = |value: Expr, from: &Expr, to: &Expr, share: Expr| {
            let ty = value.ty.clone();
            Expr::native(shift, vec![value, from.clone(), to.clone(), share], span).typed(ty)
        };
        let going_on = progress(context, self.steps.clone() + into.clone());
        let going_on = context.with_locals(vec![args[0].clone(), going_on], span, |_, known| {
            let fading = shifted(known[0].clone(), self.gap[1], self.gap[0], rest(&known[1]));
            Expr::choice(Expr::binary(BinaryOp::Less, known[1].clone(), one()), fading, known[0].clone())
        });

        // In the step of the change, the old motion hands over to the new one with the gap that the next step will
        // have. A key that changed after the start of this step has not begun to fade.
        let since = self.changes[1].clone() - self.changes[0].clone();
        let known = vec![self.carried_on(context, into), rest(&progress(context, since.clone())), since];
        let beginning = context.with_locals(known, span, |context, known| {
            let [old, left, since] = [0, 1, 2].map(|at| known[at].clone());
            let of_old = left.clone() * rest(&since);
            let blend = context.apply_named("mix", vec![old, args[0].clone(), rest(&of_old)], span);
            context.with_locals(vec![blend], span, |_, blend| {
                // The blended gap still has a share of the last one in it.
                let both = shifted(blend[0].clone(), self.coming_gap[1], self.coming_gap[0], left);
                let handed_over = shifted(both, self.gap[0], self.gap[1], of_old);
                let has_begun = Expr::binary(BinaryOp::Less, Expr::number(0.0, span), since);
                Expr::choice(has_begun, handed_over, blend[0].clone())
            })
        });
        unless_changed(context, &args[1], self.key, going_on, beginning)
    }
}

pub(super) fn crossfade(context: &mut CheckContext, args: Vec<Expr>, span: Span, shift: Helper) -> Expr {
    if value::has_morphs(&args[0].ty) {
        let error = Diagnostic::error("`crossfade` does not keep shapes").at(args[0].span);
        return context.fail(error.hint(
            "crossfade a number and morph by that, as in `mix(a, b, crossfade(if is_on { 1 } else { 0 }, on: is_on))`",
        ));
    }
    // `mix` says what is wrong with a value that cannot blend.
    if !args[0].ty.is_keyable() || !Flat::has_channels(&args[0].ty) {
        return context.apply_named("mix", vec![args[0].clone(), args[0].clone(), args[2].clone()], span);
    }
    let Some(args) = context.remembered(args, "crossfade") else { return Expr::unknown(span) };
    let (value, key, number) = (&args[0], &args[1], |number: f64| Expr::number(number, span));
    let long_ago = number(1e15);
    let starts =
        [key, value, value, value, value, &long_ago, &number(0.0)].map(|start| (start.clone(), false));
    let starts =
        starts.into_iter().chain([&number(0.0), value, value].map(|start| (start.clone(), true))).collect();
    let memory = context.memory(span, starts, |context, fields| {
        let fade = Fade::of(fields);
        let (shown, old) =
            (fade.shown(context, &args, number(0.0), shift), fade.carried_on(context, number(0.0)));
        let mut either =
            |same: &Expr, changed: Expr| unless_changed(context, key, fade.key, same.clone(), changed);
        let plus_one = |count: Expr| count + number(1.0);
        let changes = either(fade.changes[0], plus_one(fade.changes[0].clone()));
        let gap = [either(fade.gap[0], old), either(fade.gap[1], value.clone())];
        let steps = plus_one(either(fade.steps, number(0.0)));
        let next = [key.clone(), shown, fade.shown[0].clone()].into_iter().chain(gap.clone());
        pack(next.chain([steps, changes.clone(), changes]).chain(gap).collect(), span)
    });
    let fields: Vec<Expr> = (0..Fade::FIELDS).map(|field| context.recall(memory, field, span)).collect();
    let into = share_of_step(context, span);
    let shown = Fade::of(&fields).shown(context, &args, into, shift);
    if shown.ty.is_void() { shown } else { shown.typed(value.ty.passed()) }
}

/// A value, moved by a share of the way from one other to a third.
pub(super) fn shift(Typed { ty, value }: Typed, from: Typed, to: Typed, share: f64) -> Outcome<Value> {
    let mut shifted = Value::default();
    value::shift(&ty, value.view(), [from.value.view(), to.value.view()], share, &mut shifted)
        .map(|()| shifted)
        .map_err(Fault::new)
}

/// How far through a step of the simulation this moment is. It has not begun before frame 0.
fn share_of_step(context: &mut CheckContext, span: Span) -> Expr {
    let frame = Expr::binary(BinaryOp::Max, context.frame(span), Expr::number(0.0, span));
    let steps = frame * context.setting(Setting::Substeps, span);
    Expr::binary(BinaryOp::Remainder, Expr::unary(UnaryOp::Snap, steps), Expr::number(1.0, span))
}
