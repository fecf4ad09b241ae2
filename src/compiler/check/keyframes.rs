//! Keyframe blocks, spelt out as calls that sort, bake and sample their keys.

use std::sync::Arc;

use super::arguments::bind;
use super::tree::{Expr, Kind, literal};
use super::{Checker, any_void, void};
use crate::base::diagnostic::{Diagnostic, nearest};
use crate::base::source::Span;
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::ExprKind;
use crate::exec::native::{Accepts, Words};
use crate::geometry::easing::Easing;
use crate::geometry::track::{Curve, Repeat};
use crate::ir::value::{Flat, Measure, Type};
use crate::ir::{Effects, UnaryOp};
use crate::library::keyframes::baked as keys;
use crate::library::keyframes::baked::{Via, Written, WrittenKey};

/// For the built-ins that mean something only in a key.
pub(crate) fn misplaced(checker: &mut Checker, _: &[ast::Arg], span: Span) -> Expr {
    let error = Diagnostic::error("this belongs in a key of a `keyframes` block").at(span);
    checker.fail(error.hint("a key is written `10: knot(value, slope: 0)`, or `10: value via steps(4)`"))
}

/// The parts of all the keys, in the order they are written.
#[derive(Default)]
struct Parts {
    written: Vec<WrittenKey>,
    times: Vec<Expr>,
    values: Vec<Expr>,
    slopes: Vec<Expr>,
    easing_args: Vec<Expr>,
    /// Of the script's easing functions, which run when the block is sampled and not when it is baked.
    easing_effects: Effects,
}

impl Checker {
    pub(super) fn keyframes(&mut self, options: &[ast::Arg], keys: &[ast::Key], span: Span) -> Expr {
        let head = Span { end: span.start + "keyframes".len() as u32, ..span };
        let [curve, repeat, along] = self.options("keyframes", ["curve", "repeat", "along"], options, head);
        let mut word = |arg: Option<&ast::Expr>, words, name| {
            arg.map_or(Expr::number(0.0, head), |arg| self.argument(arg, &Accepts::Words(words), name))
        };
        let (curve, repeat) = (word(curve, Curve::words(), "curve"), word(repeat, Repeat::words(), "repeat"));
        let is_in_frames = along.is_none();
        let along = match along {
            Some(along) => self.typed_argument(along, Type::NUMBER, "along"),
            None => self.frame(head),
        };
        if keys.is_empty() {
            let error = Diagnostic::error("this block has no keys").at(span);
            return self
                .fail(error.hint("write keys as `frame: value`, such as `keyframes { 0: 0, 60: 1 }`"));
        }
        let mut parts = Parts::default();
        keys.iter().for_each(|key| self.key(key, &along, &mut parts));

        let Parts { written, times, values, slopes, easing_args, easing_effects } = parts;
        let first = values[0].clone();
        let values = self.list(values, "the keys of a block must have one type", head);
        let slopes = self.slopes(slopes, &first, head);
        let numbers = |items: Vec<Expr>| {
            if any_void(&items) {
                void(items, head)
            } else {
                Expr::new(Kind::List(items), Type::list(Type::NUMBER), head)
            }
        };
        let args = vec![numbers(times), values, slopes, numbers(easing_args), curve, repeat.clone(), along];
        let (Type::List(ty), false) = (args[1].ty.passed(), any_void(&args)) else { return void(args, span) };
        if !ty.is_keyable() {
            let error = Diagnostic::error(format!("{} cannot be keyframed", ty.described())).at(first.span);
            return self.fail(error.hint("key one of its fields, such as `.position`"));
        }

        let mut args = args;
        let (along, times) = (args.remove(6), args.remove(0));
        let written = literal(Arc::new(Written { keys: written, is_in_frames }), head);
        let times = self.once(Expr::native(&keys::SORT, vec![written, times], head));
        let is_personal =
            easing_effects.intersects(Effects::SELF | Effects::RANDOM | Effects::PRINTS | Effects::DRAWS);
        let sample = if is_personal { &keys::SAMPLE_WITH_EFFECTS } else { &keys::SAMPLE };
        let value = self.with_shared(times, span, |checker, times| {
            let extent = Expr::native(&keys::EXTENT, vec![times.clone(), repeat], head);
            args.insert(0, times);
            let baked = checker.once(Expr::native(&keys::BAKE, args, head));
            Expr::native(sample, vec![baked, along.playing(extent)], span).typed((*ty).clone())
        });
        value.with(easing_effects)
    }

    /// Has `expr` worked out while the script loads, if it is a constant.
    pub fn once(&mut self, expr: Expr) -> Expr {
        if expr.is_constant() { self.eagerly(expr) } else { expr }
    }

    fn key(&mut self, key: &ast::Key, along: &Expr, parts: &mut Parts) {
        parts.times.push(self.key_time(&key.time, along));
        let mut slopes = [false; 2];
        let value = match self.builtin_call(&key.value, "knot") {
            Some(args) => self.knot(args, key.value.span, &mut slopes, &mut parts.slopes),
            None => self.value(&key.value),
        };
        let earlier_args = parts.easing_args.len();
        let via = key.via.as_ref().and_then(|via| self.via(via, parts).map(|how| (how, via.span)));
        let via_args = parts.easing_args[earlier_args..].iter().map(|arg| arg.span).collect();
        let keeps_turns =
            ["euler", "axis_angle"].iter().any(|name| self.builtin_call(&key.value, name).is_some());
        parts.written.push(WrittenKey {
            time: key.time.span,
            value: key.value.span,
            via,
            via_args,
            slopes,
            keeps_turns,
        });
        parts.values.push(value);
    }

    /// The arguments of `expr`, if it calls this built-in.
    fn builtin_call<'a>(&self, expr: &'a ast::Expr, builtin: &str) -> Option<&'a [ast::Arg]> {
        match &expr.kind {
            ExprKind::Call { name, args }
                if name.text == builtin && self.function_named(builtin, name.span.file).is_none() =>
            {
                Some(args)
            }
            _ => None,
        }
    }

    fn key_time(&mut self, time: &ast::Expr, along: &Expr) -> Expr {
        let unsigned =
            if let ExprKind::Unary(ast::UnaryOp::Negate, inner) = &time.kind { inner } else { time };
        let value = self.value(time);
        let value =
            match &unsigned.kind {
                ExprKind::Number(..) | ExprKind::Error => value,
                ExprKind::Group(_) if value.effects.intersects(Effects::VARIES | Effects::LIVE) => {
                    let error = Diagnostic::error("a key's time must be a constant")
                        .label(time.span, "this can change");
                    self.fail(error.hint(
                        "to shift or stretch the keys, write `keyframes(along: frame - start) { ... }`",
                    ))
                }
                ExprKind::Group(_) => self.conform(value, &Type::NUMBER, "a key's time"),
                _ if value.ty.is_void() => value,
                _ => {
                    let error = Diagnostic::error("a key's time is a number, or a constant in brackets")
                        .at(time.span);
                    self.fail(error.hint(format!("write `({}): ...`", self.quote(time.span))))
                }
            };
        self.counted_as(value, along)
    }

    /// A key's time in the unit of `along`.
    fn counted_as(&mut self, time: Expr, along: &Expr) -> Expr {
        let warning = match (time.ty.unit().measure, along.ty.unit().measure) {
            (Measure::Seconds, Measure::Frames) => return Expr::unary(UnaryOp::Snap, self.as_frames(time)),
            (Measure::Seconds, Measure::ScaledFrames(_)) => {
                Diagnostic::warning("these keys are in seconds, and what drives them is made from frames")
                    .label(along.span, "`1s` is 1 of this")
                    .hint("use `time` in place of `frame`, or write the keys as plain numbers")
            }
            (Measure::Seconds, Measure::SecondsOrFrames) => {
                Diagnostic::warning("these keys are in seconds, and what drives them looks like frames")
                    .label(along.span, "`1s` is 1 of this")
                    .hint("for frames, write `fps` in place of the number")
            }
            (Measure::SecondsOrFrames, Measure::Frames) => Diagnostic::warning(
                "this key's time could be seconds or frames, and is taken as frames",
            )
            .at(time.span)
            .hint("for frames, write `fps` in place of the number; for seconds, put `* fps` after it all"),
            _ => {
                self.check_alike(&time, along);
                return time;
            }
        };
        self.report(warning);
        time
    }

    fn knot(&mut self, args: &[ast::Arg], span: Span, has: &mut [bool; 2], slopes: &mut Vec<Expr>) -> Expr {
        let [value, both, into, out_of] =
            self.options("knot", ["value", "slope", "slope_in", "slope_out"], args, span);
        let (Some(value), true) = (value, both.or(into).or(out_of).is_some()) else {
            return self.fail(
                Diagnostic::error("`knot` takes a value and a slope")
                    .at(span)
                    .hint("write `knot(2, slope: 0.1)`"),
            );
        };
        for (has, slope) in has.iter_mut().zip([into.or(both), out_of.or(both)]) {
            *has = slope.is_some();
            slopes.extend(slope.map(|slope| self.value(slope)));
        }
        self.value(value)
    }

    fn slopes(&mut self, slopes: Vec<Expr>, value: &Expr, span: Span) -> Expr {
        if let Some(slope) = slopes.first()
            && (value.ty.any(&|ty| matches!(ty, Type::Color | Type::Rotation | Type::Object(_)))
                || !Flat::has_channels(&value.ty))
            && !value.ty.is_void()
        {
            let error =
                Diagnostic::error(format!("{} has no slope to set", value.ty.described())).at(slope.span);
            return self.fail(
                error.hint("slopes are for numbers and vectors; shape this segment with `via` instead"),
            );
        }
        if slopes
            .iter()
            .any(|slope| self.common_type(value, slope, "a slope has the type of its key's value").is_none())
        {
            return Expr::unknown(span);
        }
        self.list(slopes, "the slopes of a block must have one type", span)
    }

    fn via(&mut self, via: &ast::Expr, parts: &mut Parts) -> Option<Via> {
        for (name, how) in [("cubic_bezier", Via::CubicBezier), ("steps", Via::Steps)] {
            let Some(args) = self.builtin_call(via, name) else { continue };
            let params: Vec<(&str, bool)> =
                self.table.named(name).flat_map(|it| &it.params).map(|it| (it.name, true)).collect();
            let slots = bind(name, &params, args, via.span).map_err(|error| self.report(error)).ok()?;
            for (slot, (param, _)) in slots.into_iter().flatten().zip(params) {
                parts.easing_args.push(self.typed_argument(&args[slot].value, Type::NUMBER, param));
            }
            return Some(how);
        }
        let hint = match &via.kind {
            ExprKind::Name(name) if self.function_named(name, via.span.file).is_some() => {
                let mut function = self.callback(name, &[Type::NUMBER], &Type::NUMBER, "via", via.span);
                parts.easing_effects |= std::mem::take(&mut function.effects);
                parts.easing_args.push(function);
                return Some(Via::Function);
            }
            ExprKind::Name(name) if self.is_excused(name, via.span.file, false) => return None,
            ExprKind::Name(name) => {
                if let Some(easing) = Easing::named(name) {
                    return Some(Via::Named(easing));
                }
                let files = self.visible_files(via.span.file).into_iter().filter(|_| self.is_worth_a_hint());
                let own = files.flat_map(|file| file.functions.keys());
                match nearest(name, own.map(String::as_str).chain(Easing::names().collect::<Vec<_>>())) {
                    _ if name == "linear" => {
                        Some("leave out `via`: a segment is linear unless it says otherwise".into())
                    }
                    _ if name == "step" => Some("write `via hold`".into()),
                    _ if Curve::words().contains(&name.as_str()) => {
                        Some(format!("write `keyframes(curve: {name}) {{ ... }}`"))
                    }
                    nearest => nearest.map(|nearest| format!("did you mean `{nearest}`?")),
                }
            }
            ExprKind::Call { name, .. }
                if Easing::named(&name.text).is_some()
                    || self.function_named(&name.text, via.span.file).is_some() =>
            {
                Some(format!("leave out the brackets: `via {}`", name.text))
            }
            ExprKind::Error => return None,
            _ => None,
        };
        let hint = hint.unwrap_or_else(|| {
            "write an easing such as `ease_in_out`, or the name of a function of one number".into()
        });
        self.report(
            Diagnostic::error(format!("`{}` is not an easing", self.quote(via.span))).at(via.span).hint(hint),
        );
        None
    }
}
