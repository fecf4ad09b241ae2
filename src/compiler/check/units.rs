//! Follows seconds and frames through arithmetic and built-ins, and reports where one passes for the other.

use super::table::{Builtin, Sense};
use super::tree::Expr;
use super::{Checker, Role};
use crate::base::random::hash_text;
use crate::base::{Diagnostic, PRELUDE, Span};
use crate::compiler::syntax::ast::BinaryOp;
use crate::ir::{Effects, Measure, Type, Unit};

/// Frames times a number above this are still frames, at another speed. A smaller one makes seconds, an angle or a
/// distance of them.
const LEAST_SPEED: f64 = 0.1;

/// Whether mixing these two is an error. Otherwise it gets a warning.
fn is_refused(a: Unit, b: Unit) -> bool {
    matches!((a, b), (Unit::SECONDS, Unit::FRAMES) | (Unit::FRAMES, Unit::SECONDS))
}

fn complaint(is_error: bool, message: impl Into<String>) -> Diagnostic {
    if is_error { Diagnostic::error(message) } else { Diagnostic::warning(message) }
}

impl Checker {
    /// The unit of an operation on two numbers.
    pub(super) fn unit_of(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Unit {
        let (a, b) = (left.ty.unit(), right.ty.unit());
        match op {
            BinaryOp::Multiply if a.measure == Measure::Plain || b.measure == Measure::Seconds => {
                self.unit_of_product(right, left)
            }
            BinaryOp::Multiply => self.unit_of_product(left, right),
            BinaryOp::Divide => self.unit_of_quotient(left, right),
            BinaryOp::Power => Unit::PLAIN,
            _ => {
                self.report_mixture(left, right, is_refused(a, b));
                a.join(b)
            }
        }
    }

    /// If either is in seconds, that is `amount`; and if either is plain, that is `factor`.
    fn unit_of_product(&self, amount: &Expr, factor: &Expr) -> Unit {
        use Measure::{Frames, Plain, Rate, ScaledFrames, Seconds, SecondsOrFrames};
        let (a, b) = (amount.ty.unit(), factor.ty.unit());
        match (a.measure, b.measure.known()) {
            (Seconds, Plain) if self.is_frame_rate(factor) => Unit::inferred(SecondsOrFrames),
            (Seconds, Plain | Frames) | (Rate, Plain) => a,
            (Seconds, Rate) => Unit::inferred(Frames),
            (Frames, Plain) if factor.written_number().is_some_and(|it| it > LEAST_SPEED) => {
                Unit::inferred(Frames)
            }
            (Frames, Plain) => Unit::inferred(ScaledFrames(None)),
            (ScaledFrames(Some(divisor)), Plain) if divisor == hash_text(self.quote(factor.span)) => {
                Unit::inferred(Frames)
            }
            (ScaledFrames(_) | SecondsOrFrames, Rate) => Unit::inferred(Rate),
            _ => Unit::PLAIN,
        }
    }

    fn unit_of_quotient(&mut self, left: &Expr, right: &Expr) -> Unit {
        use Measure::{Frames, Plain, Rate, ScaledFrames, Seconds};
        let (a, b) = (left.ty.unit(), right.ty.unit());
        match (a.measure.known(), b.measure.known()) {
            (Seconds | Rate, Plain) => a,
            (Frames, Rate) => Unit { measure: Seconds, is_certain: a.is_certain && b.is_certain },
            (Plain, Rate) => Unit::inferred(Seconds),
            (Frames, Plain) if self.is_frame_rate(right) => Unit::PLAIN,
            (Frames, Plain) if right.written_number().is_some_and(|it| it * LEAST_SPEED < 1.0) => {
                Unit::inferred(Frames)
            }
            (Frames, Plain) => Unit::inferred(ScaledFrames(Some(hash_text(self.quote(right.span))))),
            // One length over another is a rate, but a clock over a length is meant as a share of it.
            (Frames, Seconds) | (Seconds, Frames) if left.effects.intersects(Effects::VARIES) => {
                self.report_mixture(left, right, false);
                Unit::PLAIN
            }
            _ => Unit::PLAIN,
        }
    }

    /// Whether it is written as the scene's `fps` is, so that it may be converting by hand.
    fn is_frame_rate(&self, number: &Expr) -> bool {
        self.quote(number.span) == self.written_fps()
    }

    /// Warns if one is in seconds and the other in frames.
    pub(super) fn check_alike(&mut self, first: &Expr, second: &Expr) {
        self.report_mixture(first.last_step(), second.last_step(), false);
    }

    fn report_mixture(&mut self, first: &Expr, second: &Expr, is_error: bool) {
        let units = || first.ty.unit().clash(second.ty.unit());
        let Some(is_first_in_seconds) = first.ty.clash(&second.ty).or_else(units) else { return };
        let (seconds, frames) = if is_first_in_seconds { (first, second) } else { (second, first) };
        if seconds.span.file == PRELUDE || frames.span.file == PRELUDE {
            return;
        }
        let hint = match (&seconds.ty, self.quote(frames.span)) {
            (Type::Number(_), "frame") => {
                format!(
                    "write `{}` for frames, or use `time` in place of `frame`",
                    self.in_frames(seconds.span)
                )
            }
            _ => "multiply seconds by `fps` for frames, or use `time` in place of `frame`".into(),
        };
        let mixture = complaint(is_error, "seconds and frames are mixed here")
            .label(seconds.span, "this is in seconds")
            .label(frames.span, "this is in frames");
        self.report(mixture.hint(hint));
    }

    /// What is wrong, if `what` counts in one of the two units and `value` in the other.
    pub(super) fn wrong_unit(&self, value: &Expr, wanted: &Type, what: &str) -> Option<Diagnostic> {
        let (span, is_in_seconds) = (value.span, value.ty.clash(wanted)?);
        let is_error = value.ty.depth() == 0 && is_refused(value.ty.unit(), wanted.unit());
        if !is_in_seconds {
            let mistake = complaint(is_error, format!("{what} counts seconds, not frames"));
            return Some(
                mistake
                    .label(span, "this is in frames")
                    .hint("use `time` in place of `frame`, or divide by `fps`"),
            );
        }
        let (quoted, frames) = (self.quote(span), self.in_frames(span));
        let hint = match (what, wanted) {
            (_, Type::Range(_)) => "multiply each end by `fps`, as in `0..2s * fps`".into(),
            (_, Type::List(_) | Type::Record(_)) => "multiply the seconds in it by `fps`".into(),
            ("`frames`", _) => format!("write `duration: {quoted}`, or `frames: {frames}`"),
            ("`frame`", _) if self.scope.role != Role::Constant("a test's frame") => {
                format!("write `time: {quoted}`, or `frame: {frames}`")
            }
            _ => format!("write `{frames}`"),
        };
        let mistake = complaint(is_error, format!("{what} counts frames, not seconds"));
        Some(mistake.label(span, "this is in seconds").hint(hint))
    }

    /// Checks the arguments that a built-in wants alike, and gives the unit of its result if that follows theirs.
    pub(super) fn unit_of_call(&mut self, builtin: &Builtin, args: &[Expr]) -> Option<Unit> {
        let mut result = None;
        for (sense, names) in
            builtin.senses.iter().filter(|it| matches!(it.0, Sense::Alike | Sense::LikeResult))
        {
            let group: Vec<&Expr> = builtin.arguments(names, args).collect();
            self.check_all_alike(&group);
            if *sense == Sense::LikeResult {
                result = group.iter().map(|arg| arg.ty.unit()).reduce(Unit::join);
            }
        }
        result.map(|unit| Unit::inferred(unit.measure))
    }

    /// Warns of the first that does not count as those before it do.
    pub(super) fn check_all_alike(&mut self, all: &[&Expr]) {
        let has_unit = |ty: &Type| ty.unit().measure.known() != Measure::Plain;
        let mut counted = all.iter().filter(|it| it.ty.any(&has_unit));
        let Some(first) = counted.next() else { return };
        let differs = |it: &&&Expr| first.ty.clash(&it.ty).or(first.ty.unit().clash(it.ty.unit())).is_some();
        if let Some(other) = counted.find(differs) {
            self.check_alike(first, other);
        }
    }

    /// How to write the seconds at `span` as frames.
    pub(super) fn in_frames(&self, span: Span) -> String {
        let seconds = self.quote(span);
        let mut depth = 0;
        let is_one_term = seconds.chars().all(|letter| {
            depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
            depth > 0 || !" +-".contains(letter)
        });
        if is_one_term { format!("{seconds} * fps") } else { format!("({seconds}) * fps") }
    }
}
