//! `at`, `delay` and `velocity`.

use crate::library::prelude::*;
use crate::library::rotations;

/// How many frames either side `velocity` looks. Its error from curvature and its error from rounding are then
/// both near 1e-10 of the value, and a power of two adds to a frame number exactly.
const REACH: f64 = 1.0 / 1024.0;
/// Motion changes about as much across a moment as on its two sides together. This many times as much is a jump.
const JUMP: f64 = 8.0;

pub(super) fn declare(library: &mut Library) {
    let turn_between = library.helper(rotations::change());
    library
        .add(
            "at(expression, frame, time)",
            "The expression at another `frame` or `time`, fractions included. It may be a call that draws.",
            "angle = frame * 2deg\nat(angle, time: 1s) ~= 120deg",
        )
        .sense(Sense::MayDraw, &["expression"])
        .generic::<(Typed, Option<Frames>, Option<Seconds>)>(at);
    library
        .add(
            "delay(expression, seconds)",
            "The expression as it was some seconds ago. It may be a call that draws.",
            "lead = 3 * time\ndelay(lead, 500ms) == -1.5",
        )
        .sense(Sense::MayDraw, &["expression"])
        .generic::<(Typed, Seconds)>(delay);
    library
        .add(
            "velocity(expression)",
            "How much a number, a vector or a record of them changes per second. For a rotation, its axis times \
             its radians per second.",
            "velocity((3 * time, 0, 0)) ~= (3, 0, 0)",
        )
        .generic::<(Typed,)>(move |context, args, span| velocity(context, args, span, turn_between));
}

fn at(context: &mut CheckContext, args: Vec<Expr>, span: Span) -> Expr {
    let Ok([body, frame, time]) = <[Expr; 3]>::try_from(args) else {
        unreachable!("`at` has three parameters")
    };
    let frame = match (frame.ty == Type::Nothing, time.ty == Type::Nothing) {
        (false, true) => frame,
        (true, false) => context.as_frames(time),
        _ => {
            let error = Diagnostic::error("`at` takes either a `frame` or a `time`").at(span);
            return context.fail(error.hint("write `at(x, frame: 30)` or `at(x, time: 0.5s)`"));
        }
    };
    context.at_frame(body, frame, "at", span)
}

fn delay(context: &mut CheckContext, mut args: Vec<Expr>, span: Span) -> Expr {
    let (body, seconds) = (args.remove(0), args.remove(0));
    let place = seconds.span;
    let frame = context.frame(span) - context.as_frames(seconds);
    context.at_frame(body, frame.at(place), "delay", span)
}

fn velocity(context: &mut CheckContext, mut args: Vec<Expr>, span: Span, turn_between: Helper) -> Expr {
    let body = args.remove(0);
    let (ty, is_random) = (body.ty.plain(), body.effects.contains(Effects::RANDOM));
    if ty != Type::Rotation && ty.any(&|ty| !matches!(ty, Type::Number(_) | Type::Vector | Type::Record(_))) {
        let error = Diagnostic::error(format!("{} has no velocity", ty.described())).at(body.span);
        return context
            .fail(error.hint("`velocity` takes a number, a vector or a rotation, such as `car.position`"));
    }
    let mut side = |offset: f64| {
        let frame = context.frame(span) + Expr::number(offset, span);
        context.at_frame(body.clone(), frame, "velocity", span)
    };
    let samples = [-2.0, -1.0, 1.0, 2.0].map(|reaches| side(reaches * REACH));
    if samples[0].ty.is_void() {
        return samples[0].clone();
    }
    // All of them must make the same random draws.
    let draws =
        if is_random { Expr::new(Kind::Get(Var::Draws), Type::NUMBER, span) } else { Expr::nothing(span) };
    let change = context.with_locals(vec![draws], span, |context, draws| {
        let rewind =
            is_random.then(|| Expr::statement(Kind::Set(Var::Draws, Box::new(draws[0].clone())), span));
        let samples =
            samples.map(|sample| Expr::block(rewind.iter().cloned().chain([sample]).collect(), span));
        context.with_locals(samples.into(), span, |context, known| {
            let change = |pair: &[Expr]| match ty {
                Type::Rotation => Expr::native(turn_between, pair.to_vec(), span),
                _ => pair[1].clone() - pair[0].clone(),
            };
            context
                .with_locals(known.windows(2).map(change).collect(), span, |_, changes| without_jump(changes))
        })
    });
    let per_second = context.setting(Setting::Fps, span) / Expr::number(2.0 * REACH, span);
    change * per_second
}

/// Of the changes before, across and after a moment: the middle one, or where that is a jump, the sum of the others.
fn without_jump(changes: &[Expr]) -> Expr {
    let [before, across, after] = [0, 1, 2].map(|at| move || changes[at].clone());
    let (ty, span) = (changes[1].ty.clone(), changes[1].span);
    // Number by number, which a comparison's own type would not be.
    let each = |op: BinaryOp, a: Expr, b: Expr| {
        Expr::new(Kind::Binary(op, Box::new(a), Box::new(b)), ty.clone(), span)
    };
    let size = |change: Expr| Expr::unary(UnaryOp::Abs, change);
    let most = || {
        each(BinaryOp::Multiply, each(BinaryOp::Add, size(before()), size(after())), Expr::number(JUMP, span))
    };
    let smooth = each(BinaryOp::Multiply, across(), each(BinaryOp::LessEqual, size(across()), most()));
    let around = each(BinaryOp::Add, before(), after());
    each(
        BinaryOp::Add,
        smooth,
        each(BinaryOp::Multiply, around, each(BinaryOp::Less, most(), size(across()))),
    )
}
