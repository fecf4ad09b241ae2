//! The three values that have a memory.

use std::f64::consts::TAU;

use super::crossfade::{crossfade, shift};
use crate::geometry::rotation::axis_angle;
use crate::ir::Part;
use crate::library::prelude::*;
use crate::library::rotations;

pub(super) fn declare(library: &mut Library) {
    let step = Native::new(spring_step).params(&["frequency", "damping"]).marked(Traits::WANTS_FINITE);
    let turned =
        Native::new(|rotation: DQuat, by: DVec3| (axis_angle(by, by.length()) * rotation).normalize());
    let springing = [step, rotations::change(), turned].map(|native| library.helper(native));
    let shift = library.helper(Native::new(shift));
    library.heading("Values with a memory");
    library
        .add(
            "spring(value, frequency = 2, damping = 0.5)",
            "Chases a value from rest at its first: follow-through in one word. `frequency` is in hertz; a `damping` \
             of 1 does not overshoot. For numbers, vectors, colours, rotations, and records of numbers and vectors.",
            "lid = spring(if frame < 10 { 0 } else { 1 }, damping: 0.2)\nat(lid, frame: 25) > 1.4",
        )
        .sense(Sense::Remembered, &["value"]).generic::<(Typed, f64, f64)>(move |context, args, span| spring(context, args, span, springing));
    library
        .add(
            "since(value)",
            "The seconds since a value last changed, or since the start.",
            "waited = since(frame >= 60)\nat(waited, frame: 90) ~= 0.5s",
        )
        .sense(Sense::Remembered, &["value"])
        .generic::<(Typed,)>(since);
    library
        .add(
            "crossfade(value, on, seconds = 0.25)",
            "The value, but whenever `on` changes, the jump that it makes is spread over `seconds`. It moves on meanwhile.",
            "is_lit = frame >= 60\nlamp = crossfade(if is_lit { 1 } else { 0 }, on: is_lit, seconds: 1)\nat(lamp, frame: 90) ~= 0.5",
        )
        .sense(Sense::Remembered, &["value"]).generic::<(Typed, Typed, Seconds)>(move |context, args, span| crossfade(context, args, span, shift));
}

fn spring(
    context: &mut CheckContext,
    args: Vec<Expr>,
    span: Span,
    [solve, change, turned]: [Helper; 3],
) -> Expr {
    let ty = args[0].ty.plain();
    let is_rotation = ty == Type::Rotation;
    if !is_rotation
        && ty.any(&|ty| !matches!(ty, Type::Number(_) | Type::Vector | Type::Color | Type::Record(_)))
    {
        let error = Diagnostic::error(format!("{} cannot be on a spring", ty.described())).at(args[0].span);
        return context.fail(error.hint("spring a number, and choose or blend by that"));
    }
    let Some(args) = context.remembered(args, "spring") else { return Expr::unknown(span) };
    let speed = if is_rotation { Type::Vector } else { ty.clone() };
    let at_rest = Expr::literal(Value::zeroed(speed.layout()), speed, span);
    let memory = context.memory(span, vec![(args[0].clone(), true), (at_rest, false)], |context, fields| {
        let step = vec![args[1].clone(), args[2].clone(), context.own_dt(span)];
        let step = Expr::native(solve, step, span).typed(Type::Color);
        context.with_locals(vec![args[0].clone(), step], span, |context, known| {
            let (target, place, speed) = (known[0].clone(), fields[0].clone(), fields[1].clone());
            let offset = match is_rotation {
                true => Expr::native(change, vec![target.clone(), place], span),
                false => place - target.clone(),
            };
            context.with_locals(vec![offset], span, |_, offset| {
                let term = |value: &Expr, at: usize| {
                    let factor =
                        Kind::Part(Box::new(known[1].clone()), Part { nums: at..at + 1, refs: 0..0 });
                    value.clone() * Expr::new(factor, Type::NUMBER, span)
                };
                let [moved, speed] = [0, 2].map(|row| term(&offset[0], row) + term(&speed, row + 1));
                let place = if is_rotation {
                    Expr::native(turned, vec![target, moved], span)
                } else {
                    target + moved
                };
                pack(vec![place, speed], span)
            })
        })
    });
    context.recall(memory, 0, span).typed(args[0].ty.passed())
}

fn since(context: &mut CheckContext, args: Vec<Expr>, span: Span) -> Expr {
    let Some(args) = context.remembered(args, "since") else { return Expr::unknown(span) };
    let starts = vec![(args[0].clone(), false), (Expr::number(0.0, span), true)];
    let memory = context.memory(span, starts, |context, fields| {
        let steps = unless_changed(context, &args[0], &fields[0], fields[1].clone(), Expr::number(0.0, span));
        pack(vec![args[0].clone(), steps + context.share_of_step(span)], span)
    });
    let [last, steps] = [0, 1].map(|field| context.recall(memory, field, span));
    let steps = unless_changed(context, &args[0], &last, steps, Expr::number(0.0, span));
    (steps * context.dt(span)).typed(Type::SECONDS)
}

/// The values one after another, as a record whose fields are in that order.
pub(super) fn pack(values: Vec<Expr>, span: Span) -> Expr {
    let ty = Type::record(values.iter().enumerate().map(|(at, value)| (at.to_string(), value.ty.plain())));
    Expr::new(Kind::Pack(values), ty, span)
}

pub(super) fn unless_changed(
    context: &mut CheckContext,
    now: &Expr,
    last: &Expr,
    same: Expr,
    changed: Expr,
) -> Expr {
    let is_same =
        context.binary(ast::BinaryOp::Equal, now.clone().typed(now.ty.plain()), last.clone(), now.span);
    Expr::choice(is_same, same, changed)
}

/// One step of a damped spring, solved exactly: the four numbers that take an offset from rest and a velocity to the next
/// offset (the first two) and the next velocity (the last two).
fn spring_step(frequency: f64, damping: f64, dt: f64) -> Outcome<Value> {
    for (name, amount) in [("frequency", frequency), ("damping", damping)] {
        if amount < 0.0 {
            return Err(Fault::new(format!("`{name}` cannot be negative")).arg(name));
        }
    }
    let natural = TAU * frequency;
    let (decay, ringing) = (natural * damping, natural * (1.0 - damping * damping).abs().sqrt());
    // The two solutions, each with its decay: like cos(ringing t), and like sin(ringing t) / ringing.
    let (even, odd) = if ringing * dt < 1e-6 {
        (libm::exp(-decay * dt), libm::exp(-decay * dt) * dt)
    } else if damping < 1.0 {
        let (sin, cos) = libm::sincos(ringing * dt);
        (libm::exp(-decay * dt) * cos, libm::exp(-decay * dt) * sin / ringing)
    } else {
        let (slow, fast) =
            (libm::exp(-natural * natural / (decay + ringing) * dt), libm::exp(-(decay + ringing) * dt));
        ((slow + fast) / 2.0, (slow - fast) / (2.0 * ringing))
    };
    Ok(Value::of_numbers(&[even + decay * odd, odd, -natural * natural * odd, even - decay * odd]))
}
