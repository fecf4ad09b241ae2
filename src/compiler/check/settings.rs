//! `scene(...)`, and the names that follow from it. Each setting is a constant like any other, so one may be
//! written in terms of another.

use glam::DVec3;

use super::tree::{CodeId, Expr, Kind, literal};
use super::{Checker, Role};
use crate::base::{Diagnostic, PRELUDE, Span};
use crate::compiler::syntax::ast;
use crate::geometry::color::{Color, Tone};
use crate::ir::args::{Words, words};
use crate::ir::{Accepts, Effects, ObjectKind, Ref, Type, UnaryOp, Unit, Value, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Fps,
    Frames,
    Size,
    Background,
    Samples,
    Shadows,
    Seed,
    Substeps,
    Gravity,
    Duration,
    Tone,
    Flat,
    Font,
}

words!(Tone: "neutral" Neutral, "none" None, "filmic" Filmic);

const NAMES: [&str; 13] = [
    "fps",
    "frames",
    "size",
    "background",
    "samples",
    "shadows",
    "seed",
    "substeps",
    "gravity",
    "duration",
    "tone",
    "flat",
    "font",
];
const FONT: Type = Type::Object(ObjectKind::FONT);
/// How long an export is, at least, if the script does not say.
const DEFAULT_SECONDS: f64 = 5.0;

#[derive(Default)]
pub(super) struct Given {
    place: Option<Span>,
    /// By [`Setting`].
    pub bodies: [Option<CodeId>; NAMES.len()],
    /// The number of frames when the script gives no length. It is filled in last.
    default_length: Option<CodeId>,
}

impl Setting {
    pub const ALL: [Setting; 13] = {
        use Setting::{Background, Duration, Fps, Frames, Gravity, Samples, Seed, Shadows, Size, Substeps};
        [
            Fps,
            Frames,
            Size,
            Background,
            Samples,
            Shadows,
            Seed,
            Substeps,
            Gravity,
            Duration,
            Setting::Tone,
            Setting::Flat,
            Setting::Font,
        ]
    };

    /// For the length, this gives only the type.
    fn default(self, span: Span) -> Expr {
        match self {
            Setting::Fps => Expr::number(60.0, span).typed(Type::Number(Unit::RATE)),
            Setting::Frames => Expr::number(0.0, span).typed(Type::Number(Unit::FRAMES)),
            Setting::Duration => Expr::number(0.0, span).typed(Type::SECONDS),
            Setting::Size => literal(DVec3::new(1280.0, 720.0, 0.0), span),
            Setting::Background => literal(
                Color::from_slice(&[0x1d, 0x20, 0x29, 0xff].map(|byte| f64::from(byte) / 255.0)),
                span,
            ),
            Setting::Samples => Expr::number(4.0, span),
            Setting::Shadows => Expr::bool(true, span),
            Setting::Flat => Expr::bool(false, span),
            Setting::Font => Expr::literal(Value::of_ref(Ref::Empty), Type::list(FONT), span),
            Setting::Seed | Setting::Tone => Expr::number(0.0, span),
            Setting::Substeps => Expr::number(1.0, span),
            Setting::Gravity => literal(DVec3::new(0.0, -9.81, 0.0), span),
        }
    }
}

impl Checker {
    pub(super) fn declare_settings(&mut self, args: &[ast::Arg], span: Span) {
        if let Some(first) = self.settings.place.replace(span) {
            let error = Diagnostic::error("a script has only one `scene`")
                .label(span, "again here")
                .label(first, "first here");
            return self.diagnostics.push(error.hint("put all the settings in one"));
        }
        let args = self.options("scene", NAMES, args, span);
        if let (Some(frames), Some(duration)) =
            (args[Setting::Frames as usize], args[Setting::Duration as usize])
        {
            let error = Diagnostic::error("the length is given twice")
                .label(duration.span, "as a duration")
                .label(frames.span, "and in frames");
            self.diagnostics.push(error.hint("remove one of them"));
        }
        for (setting, arg) in Setting::ALL.into_iter().zip(args) {
            let Some(arg) = arg.cloned() else { continue };
            let name = NAMES[setting as usize];
            let accepts = match setting {
                Setting::Tone => Accepts::Words(Tone::words()),
                Setting::Font => Accepts::OneOrList(FONT),
                _ => Accepts::Type(setting.default(span).ty),
            };
            let role = Role::Constant("a setting of the scene");
            let id =
                self.add_body(role, None, arg.span, move |checker| checker.argument(&arg, &accepts, name));
            self.set_name(id, name);
            self.settings.bodies[setting as usize] = Some(id);
        }
    }

    pub(super) fn declare_length(&mut self) {
        let unsettled = Expr::number(0.0, Span::new(PRELUDE, 0, 0)).with(Effects::LENGTH);
        self.settings.default_length = Some(self.add_built(Role::Value, None, unsettled));
    }

    /// Fills in the length of a film that gives none, from what these top-level items play. Gives the place of a
    /// clock that it cannot follow.
    pub(super) fn settle_length(&mut self, items: &[CodeId]) -> Option<Span> {
        let span = Span::new(PRELUDE, 0, 0);
        let least = Expr::unary(UnaryOp::Ceil, self.as_frames(Expr::number(DEFAULT_SECONDS, span)));
        let (frames, unfollowed) = self.frames_to_play(items, least);
        self.set_built(self.settings.default_length.expect("it was declared"), frames.with(Effects::LENGTH));
        unfollowed
    }

    /// The text that gives the frame rate.
    pub(super) fn written_fps(&self) -> &str {
        self.settings.bodies[Setting::Fps as usize]
            .map_or("60", |id| self.quote(self.entries[id.0].body.span))
    }

    pub(super) fn has_length(&self) -> bool {
        [Setting::Frames, Setting::Duration].iter().any(|it| self.settings.bodies[*it as usize].is_some())
    }

    pub fn setting(&mut self, setting: Setting, span: Span) -> Expr {
        let (given, default) = (self.settings.bodies, setting.default(span));
        let value = match (given[setting as usize], setting) {
            (Some(id), _) => self.global(id, span),
            (None, Setting::Frames) if self.has_length() => {
                let duration = self.setting(Setting::Duration, span);
                Expr::unary(UnaryOp::Ceil, Expr::unary(UnaryOp::Snap, self.as_frames(duration)))
            }
            (None, Setting::Frames) => {
                self.global(self.settings.default_length.expect("it was declared"), span)
            }
            (None, Setting::Duration) => {
                self.setting(Setting::Frames, span) / self.setting(Setting::Fps, span)
            }
            (None, _) => return default,
        };
        if value.ty.is_void() { value } else { value.typed(default.ty) }
    }

    pub fn frame(&mut self, span: Span) -> Expr {
        Expr::new(Kind::Get(Var::Frame), Type::Number(Unit::FRAMES), span)
    }

    pub fn dt(&mut self, span: Span) -> Expr {
        let steps = self.setting(Setting::Fps, span) * self.setting(Setting::Substeps, span);
        (Expr::number(1.0, span) / steps).typed(Type::SECONDS)
    }

    /// How much of a whole step the code here is run for.
    pub fn share_of_step(&self, span: Span) -> Expr {
        match self.scope.actor.is_some_and(|actor| self.actors[actor.0].has_first_step()) {
            true => Expr::new(Kind::ShareOfStep, Type::NUMBER, span),
            false => Expr::number(1.0, span),
        }
    }

    /// The seconds that the code here is run for.
    pub fn own_dt(&mut self, span: Span) -> Expr {
        let (dt, share) = (self.dt(span), self.share_of_step(span));
        if share.written_number().is_some() { dt } else { (dt * share).typed(Type::SECONDS) }
    }

    /// Seconds as a number of frames.
    pub fn as_frames(&mut self, seconds: Expr) -> Expr {
        let fps = self.setting(Setting::Fps, seconds.span);
        seconds * fps
    }
}
