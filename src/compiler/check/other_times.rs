//! `at`, `delay` and `velocity`.

use super::Checker;
use super::settings::Setting;
use super::tree::{Expr, Kind};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::ir::value::Type;
use crate::ir::{BinaryOp, Effects, UnaryOp, Var};
use crate::library::rotations::operators as rotations;

/// How many frames either side `velocity` looks. Its error from curvature and its error from rounding are then
/// both near 1e-10 of the value, and a power of two adds to a frame number exactly.
const REACH: f64 = 1.0 / 1024.0;
/// Motion changes about as much across a moment as on its two sides together. This many times as much is a jump.
const JUMP: f64 = 8.0;

pub(crate) fn at(checker: &mut Checker, args: Vec<Expr>, span: Span) -> Expr {
    let Ok([body, frame, time]) = <[Expr; 3]>::try_from(args) else {
        unreachable!("`at` has three parameters")
    };
    let frame = match (frame.ty == Type::Nothing, time.ty == Type::Nothing) {
        (false, true) => frame,
        (true, false) => checker.as_frames(time),
        _ => {
            let error = Diagnostic::error("`at` takes either a `frame` or a `time`").at(span);
            return checker.fail(error.hint("write `at(x, frame: 30)` or `at(x, time: 0.5s)`"));
        }
    };
    checker.at_frame(body, frame, "at", span)
}

pub(crate) fn delay(checker: &mut Checker, mut args: Vec<Expr>, span: Span) -> Expr {
    let (body, seconds) = (args.remove(0), args.remove(0));
    let place = seconds.span;
    let frame = Expr::binary(BinaryOp::Subtract, checker.frame(span), checker.as_frames(seconds));
    checker.at_frame(body, frame.at(place), "delay", span)
}

pub(crate) fn velocity(checker: &mut Checker, mut args: Vec<Expr>, span: Span) -> Expr {
    let body = args.remove(0);
    let (ty, is_random) = (body.ty.plain(), body.effects.contains(Effects::RANDOM));
    if ty != Type::Rotation && ty.any(&|ty| !matches!(ty, Type::Number(_) | Type::Vector | Type::Record(_))) {
        let error = Diagnostic::error(format!("{} has no velocity", ty.described())).at(body.span);
        return checker
            .fail(error.hint("`velocity` takes a number, a vector or a rotation, such as `car.position`"));
    }
    let mut side = |offset: f64| {
        let frame = Expr::binary(BinaryOp::Add, checker.frame(span), Expr::number(offset, span));
        checker.at_frame(body.clone(), frame, "velocity", span)
    };
    let samples = [-2.0, -1.0, 1.0, 2.0].map(|reaches| side(reaches * REACH));
    if samples[0].ty.is_void() {
        return samples[0].clone();
    }
    // All of them must make the same random draws.
    let draws =
        if is_random { Expr::new(Kind::Get(Var::Draws), Type::NUMBER, span) } else { Expr::nothing(span) };
    let change = checker.with_locals(vec![draws], span, |checker, draws| {
        let rewind =
            is_random.then(|| Expr::statement(Kind::Set(Var::Draws, Box::new(draws[0].clone())), span));
        let samples =
            samples.map(|sample| Expr::block(rewind.iter().cloned().chain([sample]).collect(), span));
        checker.with_locals(samples.into(), span, |checker, known| {
            let change = |pair: &[Expr]| match ty {
                Type::Rotation => Expr::native(&rotations::CHANGE, pair.to_vec(), span),
                _ => Expr::binary(BinaryOp::Subtract, pair[1].clone(), pair[0].clone()),
            };
            checker
                .with_locals(known.windows(2).map(change).collect(), span, |_, changes| without_jump(changes))
        })
    });
    let per_second =
        Expr::binary(BinaryOp::Divide, checker.setting(Setting::Fps, span), Expr::number(2.0 * REACH, span));
    Expr::binary(BinaryOp::Multiply, change, per_second)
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

impl Checker {
    /// `body` at another frame, on behalf of `callee`.
    pub fn at_frame(&mut self, body: Expr, frame: Expr, callee: &str, span: Span) -> Expr {
        let is_stuck = |mention: &Expr| match mention.kind {
            Kind::Local(local) => self.locals[local.0].varies || self.locals[local.0].ty.holds_individual(),
            _ => false,
        };
        if let Some((local, mention)) = body.outer_local(is_stuck) {
            let local = &self.locals[local.0];
            let hint =
                match self.scope.params.iter().any(|(param, _)| self.locals[param.0].span == local.span) {
                    true => format!("use `{callee}` where the function is called, on the argument itself"),
                    false if callee == "shot" => format!("give `{}` its value inside the shot", local.name),
                    false => format!(
                        "write its expression inside `{callee}`, or make `{}` a top-level value",
                        local.name
                    ),
                };
            let error = Diagnostic::error(format!(
                "`{}` changes with time, and `{callee}` cannot work it out again",
                local.name
            ))
            .at(mention)
            .label(local.span, "this holds only its value for the current frame");
            return self.fail(error.hint(hint));
        }
        let problem = if body.effects.intersects(Effects::JUMPS) {
            Some(("`return`, `break` and `continue` cannot leave", "put what should be skipped in an `if`"))
        } else if body.effects.contains(Effects::ACTS) {
            Some((
                "an actor cannot be changed inside",
                "work out the value at the other time, and use it outside",
            ))
        } else if body.ty.holds_individual() {
            Some((
                "an individual cannot be taken out of",
                "read its fields inside, as in `at(rex.position, frame: 0)`",
            ))
        } else {
            None
        };
        if let Some((problem, hint)) = problem {
            return self.fail(Diagnostic::error(format!("{problem} `{callee}`")).at(span).hint(hint));
        }
        let ty = body.ty.clone();
        Expr::new(Kind::At { frame: Box::new(frame), body: Box::new(body), is_shot: false }, ty, span)
    }
}
