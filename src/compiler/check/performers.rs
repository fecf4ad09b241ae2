//! An actor that is given `clips`: its further fields, and the end of its step, in which the clips move it.

use std::collections::BTreeSet;

use super::actors::{Access, Declared, Field};
use super::arguments::Options;
use super::lifecycle::set_field;
use super::table::Scale;
use super::tree::{CodeId, Expr, Kind};
use super::{Checker, Role, When};
use crate::base::{Diagnostic, Span};
use crate::compiler::syntax::ast;
use crate::ir::actor::fields;
use crate::ir::{ActorId, Effects, Type, Var};

/// Read like fields, but worked out when they are read.
pub(super) const DERIVED: [&str; 3] = ["pose", "progress", "finished"];

/// Its fields follow those that every actor has. The two after `PLAYING` and `PACE` are what their arguments last gave.
const PERFORMANCE: usize = super::actors::COMMON.len();
const PLAYING: usize = PERFORMANCE + 1;
const PACE: usize = PERFORMANCE + 2;

const STEP: &str = "
    stride = stridden(self.performance, self.heading, self.velocity, self.acceleration, self.fastest_turn, dt)
    self.heading = stride.heading; self.velocity = stride.velocity
    self.position += self.velocity * dt
    self.performance = cued(stride.performance, self.playing, self.pace, self.max_speed)
    self.playing = clip_playing(self.performance)";

#[derive(Clone, Copy)]
pub(super) struct Performer {
    /// The constant that holds its clips, studied.
    repertoire: CodeId,
}

impl Checker {
    /// `given`, or else the prelude's `default`.
    fn given_or(
        &mut self,
        given: &Option<ast::Expr>,
        name: &str,
        ty: Type,
        default: &'static str,
        span: Span,
    ) -> Expr {
        match given {
            Some(given) => self.typed_argument(given, ty, name),
            None => self.prelude_value(default, span),
        }
    }

    pub(super) fn declare_performer(&mut self, id: ActorId, declared: &mut Declared, args: Options<8>) {
        let [clips, once, hold, blend, playing, pace, scale, turning] = args.map(Option::<&_>::cloned);
        let Some(clips) = clips else {
            let stray = args.into_iter().flatten().next();
            let error =
                |arg: &ast::Expr| Diagnostic::error("this is for an actor that plays clips").at(arg.span);
            let hint = "give it some, as in `clips: load(\"Fox.glb\")`";
            return self.diagnostics.extend(stray.map(|arg| error(arg).hint(hint)));
        };
        let (span, head) = (clips.span, declared.name.span);
        let repertoire = self.add_body(
            Role::Constant("each of `clips`, `once`, `hold` and `blend`"),
            None,
            span,
            move |checker| {
                let args = vec![
                    checker.value(&clips),
                    checker.given_or(&once, "once", Type::list(Type::Text), "[]", span),
                    checker.given_or(&hold, "hold", Type::list(Type::Text), "[]", span),
                    checker.given_or(&blend, "blend", Type::SECONDS, "0.25s", span),
                ];
                checker.apply_named("repertoire", args, span)
            },
        );
        let playing = self.add_body(Role::Birth, Some(id), head, move |checker| {
            let name = match &playing {
                Some(playing) => checker.typed_argument(playing, Type::Text, "playing"),
                None => {
                    let repertoire = checker.global(repertoire, span);
                    checker.apply_named("first_clip", vec![repertoire], span)
                }
            };
            checker.steadily_random(name)
        });
        let mut number = |given: Option<ast::Expr>, name: &'static str, default: &'static str| {
            self.add_body(Role::Birth, Some(id), head, move |checker| {
                let value = checker.given_or(&given, name, Type::NUMBER, default, head);
                if name == "turning" && given.is_some() {
                    checker.note_scale(value.span, Scale::Angle);
                }
                checker.steadily_random(value)
            })
        };
        let (pace, turning) = (number(pace, "pace", "1"), number(turning, "turning", "270deg"));
        let is_single = declared.is_single();
        let performance = self.add_body(Role::Birth, Some(id), head, move |checker| {
            let args = vec![
                checker.global(repertoire, span),
                checker.prelude_value("self.playing", head),
                checker.prelude_value("self.pace", head),
                checker.prelude_value("self.max_speed", head),
                checker.given_or(&scale, "scale", Type::NUMBER, "1", head),
                checker.prelude_value(if is_single { "0" } else { "self.quirk" }, head),
            ];
            checker.apply_named("performance", args, head)
        });
        let own = [
            ("performance", None, Access::Prelude, performance),
            ("playing", Some(Type::Text), Access::Write, playing),
            ("pace", Some(Type::NUMBER), Access::Write, pace),
            ("given_playing", Some(Type::Text), Access::Prelude, playing),
            ("given_pace", Some(Type::NUMBER), Access::Prelude, pace),
            ("fastest_turn", Some(Type::NUMBER), Access::Prelude, turning),
        ];
        declared.fields.extend(own.map(|(name, ty, access, first)| Field {
            first: Some(first),
            when: if name == "fastest_turn" { When::Live } else { When::Start },
            blends: name == "pace",
            ..Field::new(name, ty, access)
        }));
        declared.performer = Some(Performer { repertoire });
    }

    /// What follows the rules. An argument that varies sets its field whenever it changes, and so the rules may too.
    pub(super) fn performer_step(&mut self, id: ActorId, performer: Performer, span: Span) -> Vec<Expr> {
        self.check_clip_names(id, performer);
        let mut steps = Vec::new();
        for field in [PLAYING, PACE] {
            let given = self.call_in_place(self.actors[id.0].fields[field].first.expect("it has a default"));
            if given.effects.intersects(Effects::VARIES) {
                let myself = Expr::new(Kind::Get(Var::Index), Type::Myself(id), span);
                let last = self.read_field(id, myself, field + 2, span);
                steps.push(self.with_locals(vec![given], span, |checker, given| {
                    let has_changed = checker.binary(ast::BinaryOp::NotEqual, given[0].clone(), last, span);
                    let stores = [field, field + 2].map(|field| set_field(id, field, given[0].clone()));
                    Expr::when(has_changed, Expr::block(stores.into(), span))
                }));
            }
        }
        steps.push(self.prelude_step(STEP));
        steps
    }

    /// Has each name that is written out for `playing`, or for a state that it follows, looked up as the script loads.
    fn check_clip_names(&mut self, id: ActorId, performer: Performer) {
        let (mut names, mut seen) = (Vec::new(), BTreeSet::new());
        let playing = Expr::new(Kind::Own(id, PLAYING), Type::Text, Span::default());
        let mut waiting = vec![&playing];
        while let Some(expr) = waiting.pop() {
            match &expr.kind {
                Kind::Literal(_) if expr.ty == Type::Text => names.push(expr.clone()),
                Kind::If { then, otherwise, .. } => waiting.extend([&**then, &**otherwise]),
                Kind::Block(steps) => waiting.extend(steps.last()),
                Kind::Own(_, field) if seen.insert(*field) => {
                    let first = self.actors[id.0].fields[*field].first;
                    waiting.extend(first.map(|first| &self.entries[first.0].body.value));
                    for entry in self.entries.iter().filter(|entry| entry.actor == Some(id)) {
                        entry.body.value.walk(&mut |expr| match &expr.kind {
                            Kind::SetOwn { field: set, value, .. } if set == field => waiting.push(value),
                            _ => {}
                        });
                    }
                }
                _ => {}
            }
        }
        for name in names {
            let (span, repertoire) = (name.span, self.global(performer.repertoire, name.span));
            let lookup = self.apply_named("clip_number", vec![repertoire, name], span);
            self.once(lookup);
        }
    }

    /// One of [`DERIVED`], or its `cruising_speed`.
    pub(super) fn performed(&mut self, actor: ActorId, individual: Expr, name: &str, span: Span) -> Expr {
        self.with_locals(vec![individual], span, |checker, known| {
            let mut read = |field: usize| checker.read_field(actor, known[0].clone(), field, span);
            let (performance, velocity, steps) =
                (read(PERFORMANCE), read(fields::VELOCITY), read(fields::STEPS));
            let other = if name == "cruising_speed" { velocity } else { steps * checker.dt(span) };
            checker.apply_named(&format!("performed_{name}"), vec![performance, other], span)
        })
    }
}
